"""What a system keeps for each journey. A field without help is private to its rules."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from simcore.whole import Values

if TYPE_CHECKING:
    from simcore.engine.rows import Rows

#: The state that says why a journey stopped short: 0, or a place in the system's `fates`.
FATE = "_fate"


@dataclass(frozen=True)
class Field:
    name: str
    help: str = ""


@dataclass(frozen=True)
class State(Field):
    """A whole number that rules and effects can read and change."""

    _: KW_ONLY
    #: A number, or the name of a setting. So is `floor`, below which no change takes it.
    start: int | str = 0
    floor: int | str | None = None
    per_traveller: bool = False
    #: Its last value is a metric.
    metric: bool = False
    #: Effects may read it, but not change it.
    fixed: bool = False
    after_change: "Callable[[Rows], None] | None" = None


@dataclass(frozen=True)
class Sum(Field):
    """A count that is only added to. No rule can read it, which keeps exact answers cheap."""


@dataclass(frozen=True)
class Max(Field):
    """The highest value that `raise_to` has been given, and at least 0."""


@dataclass(frozen=True)
class Computed(Field):
    """A reading of the state, worked out whenever a rule, effect or condition names it."""

    _: KW_ONLY
    value: "Callable[[Rows], Values]"


@dataclass(frozen=True)
class Derived(Field):
    """A metric worked out at the journey's end, by a formula over fields and settings."""

    _: KW_ONLY
    formula: str
    #: It is infinite for a journey that never arrives.
    is_time: bool = False
