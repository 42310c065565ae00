"""Looking up a list of numbers for many journeys, by the quickest way that its shape allows."""

import operator
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcore.arrays import Array, Mask, fitting
from simcore.vector.columns import Column, Value, value_of

#: With no more changes of value than this, comparisons beat a lookup.
FEW_STEPS = 5


class Listed:
    """`numbers[i]` for an index `first + i`. An index past either end takes the end."""

    def __init__(self, numbers: Sequence[float], first: int = 0) -> None:
        self.numbers, self.first = numbers, first
        self._stretches: dict[tuple[int, int], _Stretch] = {}

    def at(self, index: Value) -> Value:
        last = self.first + len(self.numbers) - 1
        if not isinstance(index, Column):
            return self.numbers[min(max(int(index), self.first), last) - self.first]
        low, high = (int(min(max(end, self.first), last)) for end in (index.low, index.high))
        stretch = self._stretches.get((low, high))
        if stretch is None:
            numbers = self.numbers[low - self.first : high - self.first + 1]
            stretch = self._stretches[low, high] = _Stretch(numbers, low)
        return stretch.at(index)


class _Stretch:
    def __init__(self, numbers: Sequence[float], first: int) -> None:
        self.first, self.last = first, first + len(numbers) - 1
        self.values = value_of(np.array(numbers)) if len(set(numbers)) > 1 else numbers[0]

    @cached_property
    def _quick(self) -> Callable[[Array], Array] | None:
        """Comparisons, where few enough will do."""
        assert isinstance(self.values, Column)
        numbers = self.values.values
        if numbers.dtype.kind == "f":
            return None
        rises = np.diff(numbers)
        steps = [(self.first + 1 + int(place), rises[place]) for place in rises.nonzero()[0]]
        odd = (numbers != numbers[0]).nonzero()[0]
        if numbers[-1] == numbers[0] and len(odd) < min(len(steps), FEW_STEPS):
            above = numbers - numbers[0]
            spikes = [(self.first + int(place), above[place]) for place in odd]
            return lambda places: climbed(places, numbers[0], spikes, operator.eq)
        return (
            (lambda places: climbed(places, numbers[0], steps)) if len(steps) <= FEW_STEPS else None
        )

    def at(self, index: Column) -> Value:
        listed = self.values
        if not isinstance(listed, Column):
            return listed
        numbers, places = listed.values, index.values
        if self._quick:
            found = self._quick(places)
        elif index.low < self.first or index.high > self.last:
            found = numbers.take(np.subtract(places, self.first, dtype=np.intp), mode="clip")
        elif places.itemsize == numbers.itemsize == 1:
            found = translated(places.view(np.uint8), self._bytes)
        else:
            kind = fitting(max(abs(self.first), abs(self.last)) * 2)
            found = numbers.take(np.subtract(places, self.first, dtype=kind, casting="unsafe"))
        return Column(found, listed.low, listed.high)

    @cached_property
    def _bytes(self) -> bytes:
        assert isinstance(self.values, Column)
        return np.roll(np.resize(self.values.values, 256), self.first).tobytes()


def climbed(
    places: NDArray[np.number],
    start: Array,
    steps: Sequence[tuple[object, Array]],
    reaches: Callable[[Any, Any], Mask] = operator.ge,
) -> Array:
    """`start`, plus each rise whose edge has been reached."""
    found: Array | None = None
    for edge, rise in steps:
        past = reaches(places, edge).view(np.int8)
        if start.itemsize > 1:
            past = np.multiply(past, rise, dtype=start.dtype)
        elif rise == -1 and found is not None:
            np.subtract(found, past, out=found)
            continue
        elif rise != 1:
            np.multiply(past, rise, out=past)
        found = past if found is None else np.add(found, past, out=found)
    assert found is not None
    if start:
        np.add(found, start, out=found)
    return found


def translated(places: NDArray[np.uint8], table: bytes) -> NDArray[np.int8]:
    """A lookup from bytes to bytes, twice as quick as `take`."""
    return np.frombuffer(bytearray(places.data).translate(table), np.int8)
