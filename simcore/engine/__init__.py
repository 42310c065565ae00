"""The engine, which knows no game. These are the names that a rule system is written with."""

from simcore.engine.fields import Computed, Derived, Max, State, Sum
from simcore.engine.procedure import Repeat
from simcore.engine.roll import Roll
from simcore.engine.rows import Rows
from simcore.engine.settings import Choice, Condition, Flag, Number, PerTraveller, Setting
from simcore.engine.system import Cascade, Credit, Ladder, Policies, Reading, System
from simcore.errors import InputError, canonical, marked, unknown
from simcore.whole import Values, anyone, at_least, at_most, counted

__all__ = [
    "Cascade",
    "Choice",
    "Computed",
    "Condition",
    "Credit",
    "Derived",
    "Flag",
    "InputError",
    "Ladder",
    "Max",
    "Number",
    "PerTraveller",
    "Policies",
    "Reading",
    "Repeat",
    "Roll",
    "Rows",
    "Setting",
    "State",
    "Sum",
    "System",
    "Values",
    "anyone",
    "at_least",
    "at_most",
    "canonical",
    "counted",
    "marked",
    "unknown",
]
