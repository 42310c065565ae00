"""The kinds of array, and when two decimals count as equal.

Whole numbers take the narrowest type that holds them, and never wrap.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Wholes: TypeAlias = NDArray[np.signedinteger]
Floats: TypeAlias = NDArray[np.float64]
#: Whole numbers or decimals.
Array: TypeAlias = NDArray[np.signedinteger | np.float64]
#: Places in another array; and counts, or other whole numbers of that type.
Index: TypeAlias = NDArray[np.intp]
Ints: TypeAlias = Index
Mask: TypeAlias = NDArray[np.bool_]

#: Below this, whole numbers are exact even as floats.
LIMIT = 10**15

_INT8, _INT16 = np.dtype(np.int8), np.dtype(np.int16)
_INT32, _INT64 = np.dtype(np.int32), np.dtype(np.int64)


def fitting(size: float) -> np.dtype[np.signedinteger]:
    """The narrowest integer type that holds both `size` and `-size`."""
    if size < 2**7:
        return _INT8
    return _INT16 if size < 2**15 else _INT32 if size < 2**31 else _INT64


def ends(values: Array) -> tuple[int, int]:
    """The lowest and highest of some whole numbers."""
    if values.size < 24:  # where NumPy's overhead is most of the work
        few = values.ravel().tolist() or [0]
        return int(min(few)), int(max(few))
    return int(np.minimum.reduce(values, axis=None)), int(np.maximum.reduce(values, axis=None))


def reach(values: Array) -> int:
    """How far from 0 the values go."""
    low, high = ends(values)
    return max(-low, high)


#: The share of a number's size that may be only the error of binary fractions.
ROUNDING = 1e-12


def floats(values: ArrayLike) -> Floats:
    return np.asarray(values, np.float64)


def rounding_of(values: ArrayLike) -> Floats:
    """How far the values may be off by rounding. Whole numbers are never off."""
    sizes = np.abs(floats(values))
    return np.where(np.isfinite(sizes) & (sizes != np.floor(sizes)), sizes * ROUNDING, 0)


def same(some: ArrayLike, others: ArrayLike) -> Mask:
    """Equal, but for rounding."""
    some, others = floats(some), floats(others)
    with np.errstate(invalid="ignore"):
        is_near = np.abs(some - others) <= np.maximum(rounding_of(some), rounding_of(others))
    return np.asarray((some == others) | is_near)
