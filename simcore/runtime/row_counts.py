"""Counting the rows that journeys take, to add up their plain amounts once at the end.

Where few journeys take a table, that is one step in place of a copy for each tally.
"""

from collections.abc import Iterator

import numpy as np

from simcore.arrays import Array, Index, Wholes, fitting
from simcore.compiler.ir import RowSums
from simcore.vector.columns import Value, value_of
from simcore.vector.operations import add, multiply


class RowCounts:
    def __init__(self, sums: RowSums, journeys: int) -> None:
        self._sums, self._times = sums, 0
        self._counts: Wholes = np.zeros((sums.rows, journeys), np.int8)

    def count(self, slots: Index, rows: Array) -> None:
        self._times += 1
        if not self._times % 100:
            self._counts = self._counts.astype(fitting(int(self._counts.max()) + 100), copy=False)
        places = np.subtract(rows, self._sums.first, dtype=np.intp, casting="unsafe")
        places *= self._counts.shape[1]
        places += slots
        np.add.at(self._counts.ravel(), places, self._counts.dtype.type(1))

    def totals(self, slots: Index | None) -> Iterator[tuple[str, Value]]:
        """What each tally gains, for the journeys in these slots or for all."""
        times = [value_of(row if slots is None else row.take(slots)) for row in self._counts]
        for name, amounts in self._sums.amounts.items():
            total: Value = 0
            for row, amount in zip(times, amounts, strict=True):
                total = add(total, multiply(row, amount))
            yield name, total
