"""One-at-a-time sensitivity analysis: each setting is changed alone, and each row muted."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import inf, isnan
from typing import NamedTuple

from simcore.analysis.advice import RELIABLE
from simcore.analysis.robustness import playable
from simcore.compiler.measure import Measure
from simcore.errors import InputError
from simcore.model.settings import Number, fixed_values, written
from simcore.model.system import Computed
from simcore.runtime.scenario import Scenario
from simcore.stats.estimation import Method
from simcore.stats.paired import Arrival, Difference, Matchup, all_paired, pairing_of
from simcore.syntax.parser import parse_formula
from simcore.syntax.source import Text

MAX_ROWS = 500
REMOVED = "removed"


class Perturbation(NamedTuple):
    #: "setting" or "row".
    kind: str
    name: str
    #: "+1", "-1", "removed", or the setting's new value.
    step: str
    scenario: Scenario

    def __str__(self) -> str:
        if self.kind == "row":
            return f"without {self.name}"
        return f"{self.name} {self.step}" if self.is_numeric else f"{self.name}={self.step}"

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.scenario.rulebook.settings.get(self.name), Number)


@dataclass(frozen=True)
class Influence:
    change: Perturbation
    difference: Difference
    arrival: Arrival
    #: It holds by definition, so nobody needs a simulation to learn it.
    is_tautology: bool

    @property
    def strands_all(self) -> bool:
        return self.arrival.base > 0 and self.arrival.variant == 0

    @property
    def size(self) -> float:
        """A change after which nobody arrives is the biggest of all."""
        change = self.difference.change.value
        return (inf if self.strands_all else 0) if isnan(change) else abs(change)


class Influences(NamedTuple):
    #: The biggest first.
    found: list[Influence]
    #: The changes that could not be played, and why.
    refused: dict[str, InputError]
    method: Method


def influences(base: Scenario, measure: Measure, method: Method) -> Influences:
    if sum(bool(row.effect) for t in base.rulebook.tables.values() for row in t.rows) > MAX_ROWS:
        raise InputError(f"sensitivity can try at most {MAX_ROWS} rows with effects. Use compare.")
    changes = [*_steps(base), *_removals(base)]
    if not changes:
        raise InputError("this system has no setting or table effect to change.")
    pairing_of(base, base, [measure], method.with_n(1))  # a fault in the base is refused at once
    ((pairings,), method), refused = playable(
        [change.scenario for change in changes],
        base,
        [measure],
        lambda some: all_paired([Matchup(base, some)], [measure], method),
    )
    played = [change for place, change in enumerate(changes) if place not in refused]
    found = [
        Influence(change, it, pairing.arrival, _is_tautology(base, change, measure, it))
        for change, pairing in zip(played, pairings, strict=True)
        for it in [pairing.differences[measure.name]]
    ]
    found.sort(key=lambda influence: influence.size, reverse=True)
    return Influences(found, {str(changes[p]): error for p, error in refused.items()}, method)


def settings_that_raise(base: Scenario, measure: Measure, method: Method) -> dict[str, object]:
    """Each setting's value that raises a figure most while about as many arrive, biggest first.

    Those that leave it to the dice come before those that make it certain.
    """
    raising: dict[str, object] = {}
    with suppress(InputError):  # there is nothing to change, or too much
        found = influences(base, measure, method).found
        for it in sorted(found, key=lambda it: it.difference.is_constant):
            arrives = it.arrival.variant >= RELIABLE * it.arrival.base
            if it.change.kind == "setting" and it.difference.change.sign > 0 and arrives:
                raising.setdefault(it.change.name, it.change.scenario.given[it.change.name])
    return raising


def _is_tautology(
    base: Scenario, change: Perturbation, measure: Measure, found: Difference
) -> bool:
    """A setting that is a term of the figure's own formula, or the one row that counts the figure.

    A longer planned trip takes longer, and without Encounters there are no encounters.
    """
    if change.kind == "row":
        table, place = change.scenario.muted or ("", 0)
        effect = base.rulebook.tables[table].rows[place].effect
        return (
            bool(found.base)
            and not found.value
            and (not measure.is_share or measure.name in effect)
        )
    return change.name in _terms(base, measure)


def _terms(base: Scenario, measure: Measure) -> set[str]:
    """The settings that the figure's formula reads, as they stand or through other formulas."""
    book = base.rulebook
    if measure.is_share:
        return set()
    names = list(measure.reads)
    for name in names:  # which grows
        if isinstance(field := book.fields.get(name), Computed) and isinstance(field.value, Text):
            names += [n for n in parse_formula(field.value, book.names).names if n not in names]
    return set(names) & book.settings.keys() - book.fields.keys()


def _steps(base: Scenario) -> Iterator[Perturbation]:
    for name, setting in base.rulebook.settings.items():
        value = base.values[name]
        each = value if isinstance(value, tuple) else (value,)
        tries = {word: word for word in fixed_values(setting) if {word} != set(map(written, each))}
        if isinstance(setting, Number) and value is not None:
            tries = {f"{step:+}": written(tuple(v + step for v in each)) for step in (1, -1)}
        for step, typed in tries.items():
            with suppress(InputError):  # a step that the game does not allow is not taken
                yield Perturbation("setting", name, step, base.changed(**{name: typed}))


def _removals(base: Scenario) -> Iterator[Perturbation]:
    for table in base.rulebook.tables.values():
        for place, row in enumerate(table.rows):
            if row.effect:
                name = f"{table.name} {row.roll}: {row.result}"
                yield Perturbation("row", name, REMOVED, base.without(table.name, place))
