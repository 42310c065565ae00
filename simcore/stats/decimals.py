"""Figures as arrays of decimals, and when two of them count as the same."""

import numpy as np
from numpy.typing import ArrayLike

from simcore.arrays import Floats, Mask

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
