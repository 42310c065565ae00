"""A scenario is a rulebook with one value for each setting. A sweep is a grid of them."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import product
from math import prod
from typing import Any, TypeAlias

from simcore.arrays import LIMIT
from simcore.compiler.cells import ANY_NUMBER
from simcore.compiler.loading import check_policy
from simcore.compiler.program import compiled_condition, settings_that_matter
from simcore.errors import InputError, canonical, located, pick, quoted, unknown
from simcore.model.rulebook import (
    MUTED,
    OVERRIDES,
    Override,
    Rulebook,
    SettingValues,
    stages_of,
    values_of,
)
from simcore.model.settings import (
    TRUTHS,
    RouteSetting,
    Setting,
    fixed_values,
    is_per_traveller,
    written,
)
from simcore.model.system import (
    PARTY,
    TRAVELLERS,
    WIPED_OUT,
    ConditionalMessage,
    Max,
    RefusedSettingsError,
    State,
    Sum,
)
from simcore.runtime.expressions import evaluator
from simcore.runtime.frame import Environment
from simcore.syntax.ast import Formula
from simcore.syntax.parser import parse_formula

MAX_SCENARIOS = 20_000

#: What `--from` gives: as typed, or by name.
GivenState: TypeAlias = str | Mapping[str, object]
#: Each name's number or word. State that each traveller has gets a tuple of them.
KnownState: TypeAlias = Mapping[str, float | str | tuple[float | str, ...]]

_RANGE = re.compile(r"([+-]?\d{1,18})\s*\.\.\s*([+-]?\d{1,18})")


@dataclass(frozen=True, eq=False)
class Scenario:
    rulebook: Rulebook
    #: The settings that the user named.
    given: Mapping[str, Any]
    #: Every setting, and whatever the system's `prepare` adds.
    values: Mapping[str, Any]
    #: The same, with one value for each stage of the trip.
    stages: Sequence[SettingValues]
    muted: tuple[str, int] | None = None
    #: For a journey that is under way, how things stand; and that with any later corrections.
    from_: KnownState = field(default_factory=dict)
    overrides: tuple[Override, ...] = ()

    @property
    def from_text(self) -> str:
        """As it would be typed after `--from`."""
        return " ".join(f"{name}={written(value)}" for name, value in self.from_.items())

    def _parsed_state(self, given: GivenState) -> KnownState:
        return parse_state(self.rulebook, given, self.stages[0].get(PARTY, 1))

    def resumed(self, from_: GivenState | None) -> "Scenario":
        """Under way, with things standing so at the start of a round."""
        if not (from_ or self.from_):
            return self
        with located("from"):
            state = self._parsed_state(from_ or {})
        first = [Override(0, 0, tuple(state.items()))] if state else []
        return replace(self, from_=state)._with_overrides(first)

    def overridden(self, stage: int, test: int, given: GivenState) -> "Scenario":
        """With more values put in place, just before this test of that stage's `each` loop."""
        added = Override(stage, test, tuple(self._parsed_state(given).items()))
        return self._with_overrides([*self.overrides, added])

    def _with_overrides(self, overrides: Sequence[Override]) -> "Scenario":
        stages = [
            {
                **values,
                OVERRIDES: tuple(override for override in overrides if override.stage == number),
            }
            for number, values in enumerate(self.stages)
        ]
        return replace(self, stages=stages, overrides=tuple(overrides))

    @property
    def chosen(self) -> dict[str, Any]:
        """Every setting as it would be typed: before stand-ins, travellers and routes."""
        return self.rulebook.default_values | dict(self.given)

    def messages_that_apply(self, messages: Iterable[ConditionalMessage]) -> list[str]:
        """The words of those that hold, in any stage."""
        book = self.rulebook
        said = (
            _said(book, message, tuple((name, stage[name]) for name in _settings_in(book, message)))
            for message in messages
            for stage in self.stages
        )
        return list(dict.fromkeys(filter(None, said)))

    @property
    def assumptions(self) -> Sequence[str]:
        assumed = self.rulebook.system.assumptions
        notes = filter(None, (self.rulebook.settings[name].note for name in self.given))
        return [
            *notes,
            *(assumed(self.values) if callable(assumed) else self.messages_that_apply(assumed)),
        ]

    def changed(self, **settings: object) -> "Scenario":
        given = {**self.given, **self.rulebook.parse_settings(settings)}
        return self._as_far_along(scenario_of(self.rulebook, given))

    def without(self, table: str, row: int) -> "Scenario":
        """With one row's effect left out. It can share a batch with this one."""
        stages = [{**values, MUTED: (table, row)} for values in self.stages]
        return replace(self, stages=stages, muted=(table, row))

    def under(self, rulebook: Rulebook) -> "Scenario":
        return self._as_far_along(scenario_of(rulebook, self.given))

    def _as_far_along(self, other: "Scenario") -> "Scenario":
        is_only_resumed = len(self.overrides) == bool(self.from_)
        other = other.resumed(self.from_)
        return other if is_only_resumed else other._with_overrides(self.overrides)

    def __str__(self) -> str:
        return spelled(self.given)


def spelled(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={written(value)}" for name, value in settings.items())


def scenario_of(
    rulebook: Rulebook, given: SettingValues, from_: GivenState | None = None
) -> Scenario:
    """`given` holds parsed values."""
    for name, value in given.items():
        if isinstance(value, Formula):
            _check_policy(rulebook, name, value)
    values = values_of(rulebook, given)
    scenario = Scenario(rulebook, given, values, stages_of(rulebook, values))
    for words in scenario.messages_that_apply(rulebook.system.refusals):
        raise RefusedSettingsError(words)
    return scenario.resumed(from_)


_check_policy = lru_cache(maxsize=1_024)(check_policy)


@lru_cache(maxsize=256)
def _settings_in(rulebook: Rulebook, message: ConditionalMessage) -> list[str]:
    names = [PARTY, *parse_formula(message.when, rulebook.names).names]
    names += re.findall(r"\{(\w+)\}", message.say)
    return [name for name in names if name in rulebook.settings]


@lru_cache(maxsize=4_096)
def _said(
    rulebook: Rulebook, message: ConditionalMessage, settings: tuple[tuple[str, Any], ...]
) -> str:
    values = dict(settings)
    test = compiled_condition(rulebook, message.when, values)
    if not evaluator(test)(Environment(rulebook, 1, {})):
        return ""
    return re.sub(r"\{(\w+)\}", lambda name: written(values.get(name[1], name[0])), message.say)


# Sweeps


@dataclass(frozen=True, eq=False)
class Sweep:
    rulebook: Rulebook
    #: The settings with one value, and the values of those that are swept.
    fixed: Mapping[str, Any]
    swept: Mapping[str, list[Any]]
    #: In order, with the last swept setting changing fastest.
    scenarios: list[Scenario]
    #: The cells that the game refuses: each one's swept settings, and the reason.
    left_out: Sequence[tuple[Mapping[str, Any], str]] = ()

    @property
    def has_holes(self) -> bool:
        """Whether it is anything but every combination of the swept values, in order."""
        cells = [tuple(s.given[name] for name in self.swept) for s in self.scenarios]
        size = prod(map(len, self.swept.values()))
        return len(cells) != size or cells != list(product(*self.swept.values()))

    def only(self, command: str) -> Scenario:
        """The one scenario of a command that does not sweep."""
        for _, reason in self.left_out:
            raise RefusedSettingsError(reason)
        for name, values in self.swept.items():
            if len(values) > 1:
                each = is_per_traveller(self.rulebook.settings[name])
                raise InputError(
                    f"{name}: {command} takes one value, not {len(values)}. To try several, use "
                    "sweep."
                    + (" For one per traveller, put / between them." if each else "")
                    + " For a trip in stages, put / between them." * (name in self.rulebook.staged)
                )
        return self.scenarios[0]


def sweep_of(
    rulebook: Rulebook,
    settings: Mapping[str, object],
    under: Mapping[str, Any] | None = None,
    from_: GivenState | None = None,
) -> Sweep:
    """`under` holds parsed settings that stand wherever `settings` is silent."""
    axes: dict[str, list[Any]] = {}
    swept = {}
    for spelling, value in settings.items():
        _refuse_state(rulebook, canonical(spelling), value)
        name = pick("setting", spelling, rulebook.settings)
        if name in axes:
            raise InputError(f"{name} is given twice. For several values, write {name}=a,b.")
        with located(name):
            axes[name], sweeps = _values(rulebook.settings[name], value)
        if sweeps:
            swept[name] = axes[name]
    if (cells := prod(map(len, axes.values()))) > MAX_SCENARIOS:
        raise _too_many(cells)
    fixed = {name: values[0] for name, values in axes.items() if name not in swept}
    given = (dict(zip(axes, cell, strict=True)) for cell in product(*axes.values()))
    return sweep_over(rulebook, fixed, swept, ({**(under or {}), **cell} for cell in given), from_)


def _refuse_state(rulebook: Rulebook, name: str, value: object) -> None:
    if (
        name not in rulebook.settings
        and name in settable(rulebook)
        and not rulebook.system.procedure
    ):
        raise InputError(
            f"{name} changes on the way, so it is not a setting. For a journey that is under way, "
            f'write --from "{name}={value}".'
        )


def sweep_over(
    rulebook: Rulebook,
    fixed: SettingValues,
    swept: Mapping[str, list[Any]],
    cells: Iterable[SettingValues],
    from_: GivenState | None = None,
) -> Sweep:
    """A sweep of these cells, less those that the game refuses, unless it refuses them all."""
    scenarios, left_out = [], []
    for given in cells:
        try:
            scenarios.append(scenario_of(rulebook, given, from_))
        except RefusedSettingsError as error:
            left_out.append(({name: given[name] for name in swept}, str(error)))
    if not scenarios:
        raise RefusedSettingsError(left_out[0][1])
    used = {name: {s.given[name] for s in scenarios} for name in swept}
    swept = {name: [v for v in values if v in used[name]] for name, values in swept.items()}
    return Sweep(rulebook, fixed, swept, scenarios, left_out)


def _too_many(cells: int) -> InputError:
    return InputError(
        f"that makes a grid of {cells:,} cells, and the limit is {MAX_SCENARIOS:,}. "
        "Sweep fewer values."
    )


def _values(setting: Setting, value: object) -> tuple[list[Any], bool]:
    """The values given, and whether they were given as a list or a range."""
    items: Iterable[object]
    if isinstance(value, Iterable) and not isinstance(value, str):
        items, listed = value, True
    else:
        items, listed = _split(str(value)), False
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


def _split(text: str) -> list[str]:
    """Split at the commas that are outside brackets."""
    parts, depth = [""], 0
    for piece in re.split(r"([(),])", text):
        depth += {"(": 1, ")": -1}.get(piece, 0)
        if piece == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += piece
    return parts


# A journey under way: the values that `--from` gives, read and checked


_BEFORE_A_NAME = re.compile(r"[\s,;]+(?=[^\s=,;/]+\s*=)")
_NUMBER = re.compile(r"[+-]?(\d{1,30}(\.\d{0,30})?|\.\d{1,30})(e-\d{1,2})?")


def settable(rulebook: Rulebook) -> dict[str, State | Sum | Max]:
    """The state and the tallies."""
    return {
        n: declared
        for n, declared in rulebook.fields.items()
        if isinstance(declared, State | Sum | Max)
    }


def parse_state(rulebook: Rulebook, given: GivenState, party: int) -> KnownState:
    """The bounds of state are checked later, in play, since they may rest on other state."""
    pairs = _pairs(given) if isinstance(given, str) else list(given.items())
    if pairs and rulebook.system.procedure:
        raise InputError("only a game in rule text can be taken up under way.")
    fields = settable(rulebook)
    can_leave = WIPED_OUT in rulebook.system.fates and TRAVELLERS not in rulebook.names
    typed: dict[str, object] = {}
    for spelling, value in pairs:
        name = canonical(spelling)
        if name not in fields and not (name == TRAVELLERS and can_leave):
            raise InputError(_why_unknown(rulebook, name))
        if name in typed:
            raise InputError(f"{name} is given twice. Give it once.")
        typed[name] = value
    state: dict[str, float | str | tuple[float | str, ...]] = {}
    if TRAVELLERS in typed and TRAVELLERS not in fields:
        with located(TRAVELLERS):
            left = state[TRAVELLERS] = _parse_travellers(str(typed.pop(TRAVELLERS)), party)
        party = left if isinstance(left, int) else party
    for name, value in typed.items():
        with located(name):
            state[name] = _parse_field(fields[name], value, party)
    return state


def _pairs(text: str) -> list[tuple[str, object]]:
    pairs: list[tuple[str, object]] = []
    for part in filter(None, _BEFORE_A_NAME.split(text.strip().strip(",;"))):
        name, sign, value = part.partition("=")
        if not (sign and name.strip() and value.strip()):
            raise InputError(f"{quoted(part)} is not a name and its value. Write NAME=VALUE.")
        pairs.append((name, value))
    return pairs


def _why_unknown(rulebook: Rulebook, name: str) -> str:
    known = [field.name for field in settable(rulebook).values() if field.help]
    if name in rulebook.settings:
        return f"{name} is a setting. Give it with the other settings, as {name}=VALUE."
    if name in rulebook.fields or name in rulebook.metrics:
        return f"the rules work out {name}. Give state or tallies: {', '.join(known)}."
    return unknown("state or tally", name, known)


def _parse_travellers(text: str, party: int) -> int | tuple[int, ...]:
    """How many are left; or, for each who set out, whether they are."""
    numbers = tuple(
        int(_parse_number(part, False)) for part in re.split(r"[/,]", text.strip("()[],"))
    )
    if len(numbers) == 1 and 1 <= numbers[0] <= party:
        return numbers[0]
    if len(numbers) == party and {1} <= {*numbers} <= {0, 1}:
        return numbers
    raise InputError(f"{party} set out, so from 1 to {party} can be left.")


def _parse_field(
    field: State | Sum | Max, given: object, party: int
) -> float | str | tuple[float | str, ...]:
    is_listed = isinstance(given, Iterable) and not isinstance(given, str)
    parts = list(map(str, given)) if is_listed and isinstance(given, Iterable) else [str(given)]
    if not (isinstance(field, State) and field.per_traveller):
        if len(parts) != 1:
            raise InputError("the party has just one. Give one value.")
        return _parse_value(field, parts[0])
    parts = parts if is_listed else parts[0].split("/")
    if len(parts) not in (1, party):
        raise InputError(
            f"there are {party} travellers, but {len(parts)} values. Give one for each, with / "
            "between them, or one for all."
        )
    return tuple(_parse_value(field, part) for part in parts) * (party // len(parts))


def _parse_value(field: State | Sum | Max, text: str) -> float | str:
    if isinstance(field, State) and field.options:
        return field.options.find(text) or pick("option", text.strip(), field.options.words)
    number = _parse_number(text, field.decimals)
    if isinstance(field, Max) and number < 0:
        raise InputError("a peak is never below 0.")
    return number


def _parse_number(text: str, decimals: bool) -> float:
    text = text.strip().lower().replace("−", "-")
    if text in TRUTHS:
        return int(TRUTHS[text])
    if "/" in text:
        raise InputError("the party has just one, so give one value. Write a fraction as 0.5.")
    if not _NUMBER.fullmatch(text):
        raise InputError(f"{quoted(text)} is not a number, or true or false.")
    if abs(number := float(text)) > LIMIT:
        raise InputError(f"that is too big a number. The limit is {LIMIT:,}.")
    if not (number.is_integer() or decimals):
        raise InputError(f"it holds whole numbers, so it cannot be {text}.")
    return int(number) if number.is_integer() else number


# Settings that cannot matter


def unused_settings(scenario: Scenario) -> set[str]:
    """Those that no rule comes to read, under the scenario's other settings."""
    book = scenario.rulebook
    if book.system.procedure:
        return set()
    read = {PARTY}
    for values in scenario.stages:
        abstract = tuple(
            (name, v if name == PARTY else _abstracted(v)) for name, v in values.items()
        )
        read |= _settings_read(book, abstract, len(scenario.stages))
    chosen = scenario.chosen
    for setting in [*book.system.settings] * 2:
        if setting.name in read and chosen[setting.name] is None:
            read.add(setting.stand_in)
        if isinstance(setting, RouteSetting) and chosen[setting.name]:
            read.difference_update(setting.replaces)
    return book.settings.keys() - read


def _abstracted(value: object) -> Hashable:
    """Any number but 0 is taken as unknown, so that a whole sweep is compiled only a few times."""
    if type(value) is tuple:
        return tuple(map(_abstracted, value))
    return ANY_NUMBER if type(value) in (int, float) and value else value


@lru_cache(maxsize=1_024)
def _settings_read(
    book: Rulebook, values: tuple[tuple[str, Hashable], ...], stages: int
) -> set[str]:
    return settings_that_matter(book, dict(values), stages)


def enabling_change(name: str, scenario: Scenario) -> tuple[str, str] | None:
    """Another setting, and a value of it as typed, with which an unused setting would matter."""
    unused = unused_settings(scenario)
    for other, value in scenario.chosen.items():
        setting = scenario.rulebook.settings[other]
        tries = [written(setting.default), *fixed_values(setting), *["1"] * (value == 0)]
        for typed in [] if other in unused else dict.fromkeys(tries):
            with suppress(InputError):
                is_new = typed != written(value)
                if is_new and name not in unused_settings(scenario.changed(**{other: typed})):
                    return other, typed
    return None


def unused_among(names: Sequence[str], scenarios: Sequence[Scenario]) -> list[str]:
    """Those of the settings that matter in none of the scenarios."""
    unused = set(names)
    for scenario in scenarios:
        if unused:
            unused &= unused_settings(scenario)
    return [name for name in names if name in unused]
