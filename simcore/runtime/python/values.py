"""The numbers that a rule in Python is handed. They mean for many journeys what they do for one."""

import operator
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np

from simcore.dice.distribution import Dice, parse_dice
from simcore.errors import InputError, unknown
from simcore.model.rulebook import Rulebook
from simcore.vector.rng import Categorical

_LOGIC: dict[np.ufunc, np.ufunc] = {
    np.invert: np.logical_not,
    np.bitwise_and: np.logical_and,
    np.bitwise_or: np.logical_or,
    np.bitwise_xor: np.logical_xor,
}
USE_WHERE = (
    "A rule plays many journeys at once, so use trip.where(test) in place of if, any and all; "
    "&, | and ~ in place of and, or and not; and np.maximum(a, b) in place of max."
)


class Values(np.ndarray[Any, Any]):
    """A NumPy array in which true counts as 1, and `&`, `|` and `~` are and, or and not."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **how: Any) -> Any:
        # With a Python whole number, as in roll & 1, the bits are meant.
        has_bits = any(type(value) is int for value in inputs)
        if ufunc is np.bitwise_or:
            inputs = tuple(map(as_test, inputs))
        is_logic = ufunc in _LOGIC and not has_bits
        inputs = tuple(map(_bare if is_logic else _counted, inputs))
        into = how.pop("out", ())
        if into and into[0].ndim and (into[0].dtype != bool or "where" in how):
            how["out"] = tuple(map(_bare, into))
        if "where" in how:
            how["where"] = _bare(how["where"])
        result = getattr(_LOGIC[ufunc] if is_logic else ufunc, method)(*inputs, **how)
        return _wrapped(result)

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        result = super().__array_function__(func, types, args, kwargs)
        return result.view(Values) if isinstance(result, np.ndarray) else result

    def _shared(self) -> Any:
        """Python's own `if`, `range` and lookups are right while all the journeys agree."""
        values = np.asarray(self).ravel()
        if (values != values[:1]).any():
            raise InputError(f"this differs from one journey to the next. {USE_WHERE}")
        return values.item(0) if values.size else 0

    def __bool__(self) -> bool:
        return bool(_wrapped(np.asarray(self) != 0)._shared())

    def __int__(self) -> int:
        return int(self._shared())

    def __index__(self) -> int:
        return operator.index(self._shared() + 0)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(self._shared())

    def __format__(self, spec: str) -> str:
        """Words are only ever shown for one journey."""
        return format(self.item(0) if self.size else 0, spec)

    def __str__(self) -> str:
        return format(self) if self.size == 1 else str(np.asarray(self))


def _bare(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, Values) else value


def _counted(value: Any) -> Any:
    value = _bare(value)
    return value.astype(np.int64) if getattr(value, "dtype", None) == np.bool_ else value


def _wrapped(result: Any) -> Any:
    if isinstance(result, tuple):
        return tuple(map(_wrapped, result))
    return None if result is None else np.asarray(result).view(Values)


def widened(values: Any) -> Values:
    """A copy, with room for any arithmetic."""
    return np.array(values, np.result_type(values, np.int64)).view(Values)


def as_test(value: Any) -> Any:
    if type(value) is int and value in (-1, -2):
        raise InputError("~ turns Python's own True and False into -2 and -1. Write not there.")
    return value


class Whole(int):
    """A setting, for which `~` is not."""

    def __invert__(self) -> "Truth":
        return Truth(not self)


class Truth(Whole):
    def __repr__(self) -> str:
        return repr(bool(self))

    def __and__(self, other: Any) -> Any:
        return Truth(bool(self and other)) if isinstance(other, int) else NotImplemented

    def __or__(self, other: Any) -> Any:
        return Truth(bool(self or other)) if isinstance(other, int) else NotImplemented


def _as_truth(compare: Callable[[int, Any], Any]) -> Callable[[int, Any], Any]:
    return lambda a, b: held if (held := compare(a, b)) is NotImplemented else Truth(held)


for _name in ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"):
    setattr(Whole, _name, _as_truth(getattr(int, _name)))


class OptionWord(str):
    """A choice's word. Comparing it with a word that it can never be is a mistake."""

    options: Sequence[str]

    def among(self, options: Sequence[str]) -> Self:
        self.options = options
        return self

    def __eq__(self, other: object) -> Any:
        if isinstance(other, str) and str(other) not in self.options:
            raise InputError(unknown("option", other, self.options))
        return Truth(str(self) == other)

    def __ne__(self, other: object) -> Any:
        return ~(self == other)

    __hash__ = str.__hash__


class Roll:
    """`grade(total, level)` gives the outcome, a whole number, for arrays of both.

    The level is whatever varies between journeys: a skill, a target or a modifier. Sampling
    looks outcomes up instead of calling `grade`, and the exact solver branches once for each
    outcome instead of once for each total. `says(total, level, outcome)` words a told roll.
    """

    is_one_die = False

    def __init__(
        self,
        dice: str | Dice,
        grade: Callable[[Values, Values], Any] | None = None,
        says: Callable[[int, int, int], str] | None = None,
    ) -> None:
        self.dice = parse_dice(dice) if isinstance(dice, str) else dice
        self.says, self._grade = says, grade
        self._odds: dict[int, Categorical] = {}

    def outcomes(self, level: int) -> list[int]:
        """One for each total."""
        totals = widened(np.array(self.dice.totals))
        graded = self._grade(totals, totals * 0 + level) if self._grade else totals
        outcomes = np.broadcast_to(np.asarray(graded), totals.shape)
        if (outcomes != outcomes // 1).any():
            raise InputError("a grade is a whole number. Use // to divide and round down.")
        return list(map(int, outcomes))

    def odds(self, rulebook: Rulebook, numbers: tuple[int, ...]) -> Categorical:
        (level,) = numbers
        if level not in self._odds:
            self._odds[level] = Categorical(self.outcomes(level), self.dice.ways)
        return self._odds[level]


@lru_cache(maxsize=512)
def plain_roll(dice: str | Dice) -> Roll:
    return Roll(dice)
