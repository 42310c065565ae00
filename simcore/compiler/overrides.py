"""A journey that is under way: the values that `--from` gives, read and checked.

`lower/overrides.py` puts them in place.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from simcore.arrays import LIMIT
from simcore.errors import InputError, canonical, located, pick, quoted, unknown
from simcore.model.rulebook import Rulebook
from simcore.model.settings import TRUTHS
from simcore.model.system import TRAVELLERS, WIPED_OUT, Max, State, Sum

#: Among a stage's settings: its overrides.
OVERRIDES = "_overrides"

#: As typed, or by name.
GivenState: TypeAlias = str | Mapping[str, object]
#: Each name's number or word. State that each traveller has gets a tuple of them.
KnownState: TypeAlias = Mapping[str, float | str | tuple[float | str, ...]]

_BEFORE_A_NAME = re.compile(r"[\s,;]+(?=[^\s=,;/]+\s*=)")
_NUMBER = re.compile(r"[+-]?(\d{1,30}(\.\d{0,30})?|\.\d{1,30})(e-\d{1,2})?")


@dataclass(frozen=True)
class Override:
    """Values that are put in place just before one test of the game's `each` loop."""

    #: Both count from 0.
    stage: int
    test: int
    #: The items of a `KnownState`.
    values: tuple[tuple[str, float | str | tuple[float | str, ...]], ...]


def settable(rulebook: Rulebook) -> dict[str, State | Sum | Max]:
    """The state and the tallies."""
    return {n: own for n, own in rulebook.fields.items() if isinstance(own, State | Sum | Max)}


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
    known = [own.name for own in settable(rulebook).values() if own.help]
    if name in rulebook.settings:
        return f"{name} is a setting. Give it with the other settings, as {name}=VALUE."
    if name in rulebook.fields or name in rulebook.metrics:
        return f"the rules work out {name}. Give state or tallies: {', '.join(known)}."
    return unknown("state or tally", name, known)


def _parse_travellers(text: str, party: int) -> int | tuple[int, ...]:
    """How many are left; or, for each who set out, whether they are."""
    numbers = tuple(int(_number(part, False)) for part in re.split(r"[/,]", text.strip("()[],")))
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
    number = _number(text, field.decimals)
    if isinstance(field, Max) and number < 0:
        raise InputError("a peak is never below 0.")
    return number


def _number(text: str, decimals: bool) -> float:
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
