"""What a system keeps for each journey. A field without help is private to its rules."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from simcore.syntax.source import Text

#: The state that says why a journey stopped short: 0, or a place in the system's `fates`.
FATE = "_fate"
ARRIVED = "arrived"


@dataclass(frozen=True)
class Field:
    name: str
    help: str = ""


@dataclass(frozen=True)
class State(Field):
    """A whole number that rules and effects can read and change."""

    _: KW_ONLY
    #: A number, or a formula such as a setting's name. Every change is held within the next two.
    start: int | str | Text = 0
    floor: int | str | Text | None = None
    ceiling: int | str | Text | None = None
    per_traveller: bool = False
    #: Its last value is a metric.
    metric: bool = False
    #: Effects may read it, but not change it.
    fixed: bool = False
    #: The rule that is played after each change, and handed the value before it.
    after: Text | None = None


@dataclass(frozen=True)
class Sum(Field):
    """A tally, which starts at 0. A rule in Python can only add to it."""


@dataclass(frozen=True)
class Max(Field):
    """A tally of the highest that something has been, and at least 0."""


@dataclass(frozen=True)
class Computed(Field):
    """A reading of the state, by a formula or a function, worked out whenever it is named."""

    _: KW_ONLY
    value: Text | Callable[[Any], Any]
    per_traveller: bool = False


@dataclass(frozen=True)
class Derived(Field):
    """A metric worked out at the journey's end, by a formula over fields and settings."""

    _: KW_ONLY
    formula: str | Text
    #: It is infinite for a journey that never arrives.
    is_time: bool = False
