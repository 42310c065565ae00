"""What one step in each setting does, and what each table row's effect is worth."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import isnan

from simcore.compiler.measure import Measure
from simcore.errors import InputError
from simcore.model.settings import Number, written
from simcore.runtime.scenario import Scenario
from simcore.stats.estimation import Method
from simcore.stats.paired import Arrival, Difference, paired

MAX_ROWS = 500


@dataclass(frozen=True)
class Lever:
    #: "setting" or "row".
    kind: str
    name: str
    #: "+1", "-1" or "removed".
    step: str
    difference: Difference
    arrival: Arrival

    @property
    def strands_all(self) -> bool:
        return self.arrival.base > 0 and self.arrival.variant == 0


def levers(base: Scenario, measure: Measure, method: Method) -> tuple[list[Lever], Method]:
    """Every change, the biggest first."""
    if sum(bool(row.effect) for t in base.rulebook.tables.values() for row in t.rows) > MAX_ROWS:
        raise InputError(f"sensitivity can try at most {MAX_ROWS} rows with effects. Use compare.")
    changes = [*_steps(base), *_removals(base)]
    if not changes:
        raise InputError("this system has no numeric setting or table effect to change.")
    pairings, method = paired(base, [change[-1] for change in changes], [measure], method)
    found = [
        Lever(kind, name, step, pairing.differences[measure.name], pairing.arrival)
        for (kind, name, step, _), pairing in zip(changes, pairings, strict=True)
    ]
    return sorted(found, key=_size, reverse=True), method


def _size(lever: Lever) -> float:
    """A change after which nobody arrives is the biggest of all."""
    change = lever.difference.change.value
    return (float("inf") if lever.strands_all else 0) if isnan(change) else abs(change)


def _steps(base: Scenario) -> Iterator[tuple[str, str, str, Scenario]]:
    for name, setting in base.rulebook.settings.items():
        value = base.values[name]
        if not isinstance(setting, Number) or value is None:
            continue
        for step in (1, -1):
            moved = tuple(v + step for v in value) if isinstance(value, tuple) else value + step
            with suppress(InputError):  # a step out of the setting's range is not taken
                yield "setting", name, f"{step:+}", base.changed(**{name: written(moved)})


def _removals(base: Scenario) -> Iterator[tuple[str, str, str, Scenario]]:
    for table in base.rulebook.tables.values():
        for place, row in enumerate(table.rows):
            if row.effect:
                name = f"{table.name} {row.roll}: {row.result}"
                yield "row", name, "removed", base.without(table.name, place)
