"""Finding equal rows of numbers fast, by a 64-bit hash."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from simcore.arrays import Array, Floats, Index
from simcore.vector.columns import Column, Value
from simcore.vector.rng import site_of

Codes = NDArray[np.uint64]


@lru_cache(maxsize=16_384)
def _factor(name: str) -> np.uint64:
    return np.uint64(site_of(name) | 1)


def hashed(columns: Iterable[tuple[str, Value | Array]], size: int) -> Codes:
    """One number for each row, whichever columns are plain numbers. It is meant to wrap."""
    total, part, shared = np.zeros(size, np.uint64), np.empty(size, np.uint64), 0
    for name, value in columns:
        values = value.values if isinstance(value, Column) else value
        if type(values) is int:
            shared += values * int(_factor(name))
            continue
        values = np.asarray(values)
        if values.dtype.kind == "f":  # a decimal's bits, folded so that the low ones vary
            bits = (values + 0.0).view(np.uint64)
            values = bits ^ (bits >> np.uint64(31))
        total += np.multiply(values, _factor(name), out=part, dtype=np.uint64, casting="unsafe")
    return total + np.uint64(shared % 2**64) if shared else total


def distinct(codes: Codes) -> tuple[Index, Index]:
    """A place where each different code stands, in rising order; and each code's rank."""
    size = len(codes)
    like = np.empty(size, np.intp)
    places, factor = np.arange(size), np.uint64(0x9E3779B97F4A7C15)
    # A hash table, filled all at once. Those that clash in it go round again.
    while len(places):
        bits = min(len(places).bit_length() + 1, 22)
        codes = (codes ^ (codes >> np.uint64(29))) * factor
        slots = (codes >> np.uint64(64 - bits)).view(np.int64)
        table = np.empty(1 << bits, np.int32)
        table[slots] = np.arange(len(places), dtype=np.int32)
        winners = table.take(slots)
        clashed = (codes.take(winners) != codes).nonzero()[0]
        if len(places) == size:
            like[:] = winners
        else:
            like[places] = places.take(winners)
        places, codes = places.take(clashed), codes.take(clashed)
    examples = (like == np.arange(size)).nonzero()[0]
    rank = np.empty(size, np.intp)
    rank[examples] = np.arange(len(examples))
    return examples, rank.take(like)


def distinct_rows(matrix: Array) -> tuple[Index, Index]:
    return distinct(hashed(((str(n), column) for n, column in enumerate(matrix.T)), len(matrix)))


def summed(places: Index, weights: Floats, size: int = 0) -> Floats:
    """The total weight at each place."""
    return np.asarray(np.bincount(places, weights, size), np.float64)


def runs(first: Index, count: Index) -> Index:
    """`count` numbers up from each `first`, end to end."""
    ends = count.cumsum()
    return np.asarray(np.arange(count.sum()) + (first - ends + count).repeat(count))
