"""One field of many journeys, which widens its type before it can overflow."""

import numpy as np

from simcore.errors import InputError
from simcore.whole import LIMIT, Index, Values, at_least, fitting, reach


class Column:
    """`values` stays a single number for as long as every journey shares it.

    `room` is the factor by which the type must exceed the values, so that rules can do sums
    with what they read. An `index` of None means every journey.
    """

    __slots__ = ("_bound", "_most", "name", "room", "size", "values")
    values: Values
    #: No value is further from 0 than `_bound`, and the type has room up to `_most`.
    _bound: int
    _most: int

    def __init__(self, name: str, values: Values, size: int, room: int) -> None:
        self.name, self.size, self.room = name, size, room
        self._hold(values, reach(values))

    def read(self, index: Index | None) -> Values:
        values = self.values
        if not values.ndim:
            return values
        if index is not None:
            return values.take(index)
        values.flags.writeable = False  # now lent out, so the next change copies it first
        return values

    def keep(self, index: Index) -> None:
        """Drop every journey but these."""
        self.values, self.size = self.read(index), len(index)

    def add(self, index: Index | None, amount: Values, step: int) -> None:
        """`step` is the reach of `amount`."""
        if self._bound + step > self._most:
            self._check(step)
            self._bound = reach(self.values)
            if self._bound + step > self._most:
                self._widen(self._bound + step)
        self._bound += step
        amount = self._typed(amount)
        if index is None:
            self.values = self.values + amount
        else:
            np.add.at(self._own(), index, amount)
        if self._bound > LIMIT:
            self._hold(self.values, reach(self.values))

    def set(self, index: Index | None, values: Values) -> None:
        bound = reach(values)
        if index is None:
            self._hold(values, bound)
        elif self.values.ndim or np.ndim(values) or values != self.values:
            self._admit(bound)
            self._own()[index] = self._typed(values)

    def raise_to(self, index: Index | None, floor: Values) -> None:
        self._admit(reach(floor))
        raised = at_least(self.read(index), self._typed(floor))
        if index is None:
            self.values = raised
        else:
            self._own()[index] = raised

    def _hold(self, values: Values, bound: int) -> None:
        self._check(bound)
        self.values, self._bound = np.asarray(values)[()], bound
        self._widen(bound)

    def _admit(self, bound: int) -> None:
        self._check(bound)
        self._bound = max(self._bound, bound)
        if bound > self._most:
            self._widen(self._bound)

    def _check(self, bound: int) -> None:
        if bound > LIMIT:
            raise InputError(f"{self.name} grows too big to count. The limit is {LIMIT:,}.")

    def _widen(self, bound: int) -> None:
        dtype = fitting(max(bound, 1) * self.room)
        self.values = self.values.astype(dtype)
        most = 2 ** (8 * dtype.itemsize - 1) - 1
        self._most = most if dtype.itemsize == 8 else most // self.room

    def _typed(self, values: Values) -> Values:
        dtype = self.values.dtype
        if isinstance(values, np.ndarray):
            return values.astype(dtype, copy=False)
        return dtype.type(values)

    def _own(self) -> Values:
        """The values as an array that can be changed in place."""
        if not self.values.ndim:
            self.values = np.full(self.size, self.values)
        elif not self.values.flags.writeable:
            self.values = self.values.copy()
        return self.values
