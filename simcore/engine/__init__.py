"""The engine, which knows no game. These are the names that a system in Python is written with."""

from simcore.engine.fields import Computed, Derived, Max, State, Sum
from simcore.engine.procedure import Repeat
from simcore.engine.python.roll import Roll
from simcore.engine.python.rows import Rows
from simcore.engine.python.values import Values
from simcore.engine.settings import Choice, Condition, Flag, Number, PerTraveller, Setting
from simcore.engine.studies import Cascade, Ladder, Policies, Reading
from simcore.engine.system import Credit, System
from simcore.errors import InputError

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
]
