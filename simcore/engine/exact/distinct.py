"""Finding equal rows of numbers fast, by a 64-bit hash that adds as the numbers do."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from simcore.engine.rows import sited
from simcore.whole import Index, Values


@cache
def factor(column: int) -> np.int64:
    return np.uint64(sited(column, "column", None) | 1).astype(np.int64)


def hashed(columns: Iterable[tuple[int, Values]], size: int) -> Values:
    """One number for each row, from (place, column) pairs. It is meant to wrap."""
    total = np.zeros(size, np.int64)
    for place, column in columns:
        total += np.broadcast_to(column, size) * factor(place)
    return total


def distinct(codes: Values) -> tuple[Index, Index]:
    """A place where each different code stands, in rising order, and each code's rank."""
    order = codes.argsort()
    ordered = codes.take(order)
    new = np.ones(len(codes), bool)
    new[1:] = ordered[1:] != ordered[:-1]
    rank = np.empty(len(codes), np.intp)
    rank[order] = new.cumsum() - 1
    return order[new], rank


def distinct_rows(matrix: Values) -> tuple[Index, Index]:
    return distinct(hashed(enumerate(matrix.T), len(matrix)))


def runs(first: Index, count: Index) -> Index:
    """`count` numbers up from each `first`, end to end."""
    ends = count.cumsum()
    return np.asarray(np.arange(count.sum()) + (first - ends + count).repeat(count))
