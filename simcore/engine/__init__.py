"""The names that a system in Python is written with, as docs/python-systems.md shows them.

It defines nothing. The declarations come from `model`, and the rest from `runtime/python_api.py`.
"""

from simcore.errors import InputError
from simcore.model.settings import Choice, Condition, Flag, Number, PerTraveller, Setting
from simcore.model.system import (
    Cascade,
    Computed,
    Credit,
    Derived,
    Ladder,
    Max,
    Policies,
    Reading,
    Repeat,
    State,
    Sum,
    System,
)
from simcore.runtime.python_api import Roll, Rows, Values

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
