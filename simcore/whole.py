"""Whole numbers kept in the narrowest type that holds them, so that none ever wraps."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

#: An array with an entry for each journey, or one NumPy number that holds for all of them.
Values: TypeAlias = Any
Index: TypeAlias = NDArray[np.intp]

#: Below this, whole numbers are exact even as floats.
LIMIT = 10**15

_TYPES = [(np.iinfo(kind).max, np.dtype(kind)) for kind in (np.int8, np.int16, np.int32)]


def fitting(size: int) -> np.dtype[Any]:
    """The narrowest integer type that holds both `size` and `-size`."""
    for most, dtype in _TYPES:
        if size <= most:
            return dtype
    return np.dtype(np.int64)


def ends(values: Values) -> tuple[int, int]:
    """The lowest and highest of some whole numbers."""
    if not isinstance(values, np.ndarray):
        return int(values), int(values)
    if values.size < 24:  # where NumPy's overhead is most of the work
        few = values.ravel().tolist() or [0]
        return int(min(few)), int(max(few))
    return int(np.minimum.reduce(values, axis=None)), int(np.maximum.reduce(values, axis=None))


def reach(values: Values) -> int:
    """How far from 0 the values go."""
    low, high = ends(values)
    return max(-low, high)


def ranked(values: Values) -> tuple[Values, Values]:
    """A short list that holds all the values, and each one's place in it."""
    low, high = ends(values)
    if high - low < 64:  # no need to sort
        return np.arange(low, high + 1), np.subtract(values, low, dtype=np.intp)
    return np.unique(values, return_inverse=True)


def counted(values: Values) -> Values:
    """The same values with true as 1 and false as 0, at no cost."""
    if isinstance(values, np.ndarray):
        return values.view(np.int8) if values.dtype.kind == "b" else values
    return np.int8(values) if isinstance(values, bool | np.bool_) else values


def anyone(truths: Values) -> bool:
    """`np.any`, which is slow on a single truth."""
    return bool(np.count_nonzero(truths) if isinstance(truths, np.ndarray) else truths)


def number(value: float) -> Values:
    """A Python number as a NumPy one."""
    return np.float64(value) if isinstance(value, float) else fitting(abs(value)).type(value)


def at_least(values: Values, floor: Values) -> Values:
    """`np.maximum`, which is ten times slower when one side is a single number."""
    return np.maximum(_spread(values, floor), _spread(floor, values))


def at_most(values: Values, ceiling: Values) -> Values:
    return np.minimum(_spread(values, ceiling), _spread(ceiling, values))


def _spread(value: Values, beside: Values) -> Values:
    if isinstance(beside, np.ndarray) and not isinstance(value, np.ndarray):
        return np.full(beside.shape, value, np.result_type(value, beside))
    return value


def or_all(index: Index | None) -> Index | slice:
    return slice(None) if index is None else index
