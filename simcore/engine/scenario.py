"""A scenario is a rulebook with one value for each setting. A sweep is a grid of them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

from simcore.engine.rulebook import Rulebook
from simcore.engine.settings import PerTraveller, Setting, written
from simcore.errors import InputError, located, marked, pick, quoted

MAX_SCENARIOS = 20_000

_RANGE = re.compile(r"([+-]?\d{1,18})\s*\.\.\s*([+-]?\d{1,18})")


@dataclass(frozen=True, eq=False)
class Scenario:
    rulebook: Rulebook
    #: The settings that the user named.
    given: Mapping[str, Any]
    #: Every setting, and whatever the system's `prepare` adds.
    values: Mapping[str, Any]

    def changed(self, **settings: object) -> "Scenario":
        return scenario_of(self.rulebook, {**self.given, **self.rulebook.parsed(settings)})

    def under(self, rulebook: Rulebook) -> "Scenario":
        return scenario_of(rulebook, self.given)

    def __str__(self) -> str:
        return spelled(self.given)


def idle_settings(scenario: Scenario) -> set[str]:
    """The settings that cannot matter under the others."""
    idle = scenario.rulebook.system.idle
    return set(idle(scenario.values) if idle else ())


def spelled(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={written(value)}" for name, value in settings.items())


def scenario_of(rulebook: Rulebook, given: Mapping[str, Any]) -> Scenario:
    """`given` holds parsed values."""
    system = rulebook.system
    values = rulebook.usual | dict(given)
    for setting in system.settings:
        if isinstance(setting, PerTraveller) and values[setting.name] is not None:
            values[setting.name] = _for_each(
                setting.name, values[setting.name], values[system.party]
            )
    if system.prepare:
        values |= system.prepare(values, given.keys())
    return Scenario(rulebook, given, values)


def _for_each(name: str, value: int | tuple[int, ...], party: int) -> tuple[int, ...]:
    if not isinstance(value, tuple):
        return (value,) * party
    if len(value) != party:
        text = f"{name}={written(value)}"
        at = len(f"{name}={written(value[:party])}") + (len(value) > party)
        problem = f"{len(value)} values for a party of {party}."
        advice = f"Give one value for all, or {party} with / between them."
        raise marked(f"{name}: {problem} {advice}", text, at, len(text))
    return value


@dataclass(frozen=True, eq=False)
class Sweep:
    rulebook: Rulebook
    #: The settings with one value, and the values of those that are swept.
    fixed: Mapping[str, Any]
    swept: Mapping[str, list[Any]]
    #: In order, with the last swept setting changing fastest.
    scenarios: list[Scenario]

    def only(self, command: str) -> Scenario:
        """The one scenario of a command that does not sweep."""
        for name, values in self.swept.items():
            if len(values) > 1:
                each = isinstance(self.rulebook.settings[name], PerTraveller)
                raise InputError(
                    f"{name}: {command} takes one value, not {len(values)}. To try several, use "
                    "sweep." + (" For one per traveller, put / between them." if each else "")
                )
        return self.scenarios[0]


def sweep_of(
    rulebook: Rulebook, settings: Mapping[str, object], under: Mapping[str, Any] | None = None
) -> Sweep:
    """`under` holds parsed settings that stand wherever `settings` is silent."""
    axes: dict[str, list[Any]] = {}
    swept = {}
    for spelling, value in settings.items():
        name = pick("setting", spelling, rulebook.settings)
        if name in axes:
            raise InputError(f"{name} is given twice. For several values, write {name}=a,b.")
        with located(name):
            axes[name], sweeps = _values(rulebook.settings[name], value)
        if sweeps:
            swept[name] = axes[name]
    if (cells := prod(map(len, axes.values()))) > MAX_SCENARIOS:
        raise _too_many(cells)
    scenarios = [
        scenario_of(rulebook, {**(under or {}), **dict(zip(axes, cell, strict=True))})
        for cell in product(*axes.values())
    ]
    fixed = {name: values[0] for name, values in axes.items() if name not in swept}
    return Sweep(rulebook, fixed, swept, scenarios)


def _too_many(cells: int) -> InputError:
    return InputError(
        f"that makes a grid of {cells:,} cells, and the limit is {MAX_SCENARIOS:,}. "
        "Sweep fewer values."
    )


def _values(setting: Setting, value: object) -> tuple[list[Any], bool]:
    """The values given, and whether they were given as a list or a range."""
    listed = isinstance(value, Iterable) and not isinstance(value, str)
    items: Iterable[object] = value if listed else split_list(str(value))  # type: ignore[assignment]
    values: list[Any] = []
    for item in items:
        if found := _RANGE.fullmatch(str(item).strip()):
            low, high, listed = int(found[1]), int(found[2]), True
            if low > high:
                raise InputError(f"{quoted(item)} runs backwards. Write {high}..{low}.")
            if high - low >= MAX_SCENARIOS:
                raise _too_many(high - low + 1)
            values += map(setting.parse, range(low, high + 1))
        else:
            values.append(setting.parse(item))
        if len(values) > MAX_SCENARIOS:
            raise InputError(f"too many values. The limit is {MAX_SCENARIOS:,} cells in a grid.")
    if not values:
        raise InputError(f"the list is empty. Use {setting.allowed}.")
    return list(dict.fromkeys(values)), listed or len(values) > 1


def split_list(text: str) -> list[str]:
    """Split at the commas that are outside brackets."""
    parts, depth = [""], 0
    for piece in re.split(r"([(),])", text):
        depth += {"(": 1, ")": -1}.get(piece, 0)
        if piece == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += piece
    return parts
