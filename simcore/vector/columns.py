"""A number for each of many journeys.

A value is a plain number for as long as every journey shares it. Otherwise it is a column, which
carries bounds by interval arithmetic, and so can use the narrowest type that holds them.
"""

import operator
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from math import inf
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from simcore.arrays import LIMIT, Array, Index, Mask, ends, fitting

#: The largest number for each size of type, in bytes.
_MAX_BY_SIZE = {1: 2**7 - 1, 2: 2**15 - 1, 4: 2**31 - 1, 8: LIMIT}
INT8, _BOOL, _FLOAT = np.dtype(np.int8), np.dtype(np.bool_), np.dtype(np.float64)
#: Small numbers as arrays of no dimensions. NumPy takes twice as long over a Python number.
SMALL: dict[float, Array] = {number: np.array(number, INT8) for number in range(-127, 128)}
#: With fewer rows than this, what counts is the number of NumPy calls, and not their work.
FEW_ROWS = 2_000


class Column:
    """No value lies outside `low` to `high`, which are infinite for decimals."""

    __slots__ = ("high", "low", "values")

    def __init__(self, values: Any, low: float, high: float) -> None:
        self.values: Array = values
        self.low, self.high = low, high

    def tighten(self) -> None:
        """Measure its bounds, which arithmetic only ever estimates."""
        if self.high != inf:
            self.low, self.high = ends(self.values)

    def makes_room(self, amount: "Value", to_all: bool = True) -> bool:
        """Whether the amount can be added in place without overflow. If so, the bounds move."""
        _, low, high = with_bounds(amount)
        most = _MAX_BY_SIZE[self.values.itemsize]
        if not to_all:
            low, high = (low if low < 0 else 0), (high if high > 0 else 0)
        if self.high == inf or not -most < low <= high < most:
            return False
        if self.high + high > most or self.low + low < -most:
            self.tighten()
            if self.high + high > most or self.low + low < -most:
                return False
        self.low, self.high = self.low + low, self.high + high
        return True


Value: TypeAlias = float | Column


def value_of(values: ArrayLike) -> Value:
    """From a NumPy array or a number."""
    array = np.asarray(values)
    if array.dtype.kind == "f":
        return Column(array, -inf, inf) if array.ndim else float(array)
    low, high = ends(array)
    if low == high:
        return low
    return Column(array.astype(fitting(max(-low, high)), copy=False), low, high)


def array_of(value: Value, size: int) -> Array:
    """Not to be changed in place."""
    if isinstance(value, Column):
        return value.values
    return np.broadcast_to(np.array(value, _kind(value)), size)


def array_or_number(value: Value) -> Array | float:
    return value.values if isinstance(value, Column) else value


def nonzero(mask: Mask, count: int) -> Index:
    """As NumPy's `nonzero`, but up to three times as quick where 1 to 10 in a hundred are true."""
    if len(mask) < 20_000 or not 0.012 * len(mask) < count <= 0.1 * len(mask):
        return mask.nonzero()[0]
    eights = np.packbits(mask, bitorder="little")
    filled = (eights != 0).nonzero()[0]
    bits = np.unpackbits(eights.take(filled), bitorder="little").view(np.bool_).nonzero()[0]
    places: Index = filled.take(bits >> 3)
    places <<= 3
    places |= np.bitwise_and(bits, 7, out=bits)
    return places


def dtype_for(low: float, high: float) -> np.dtype[Any]:
    """The narrowest type that holds every number within these bounds."""
    if -128 < low <= high < 128:
        return INT8
    return _FLOAT if high == inf else fitting(max(-low, high))


def mask_of(truth: Column) -> Mask:
    return truth.values.view(_BOOL)


def truth_of(mask: Any) -> Column:
    return Column(mask.view(INT8), 0, 1)


def gather(value: Value, index: Index) -> Value:
    if isinstance(value, Column):
        return Column(value.values.take(index, mode="wrap"), value.low, value.high)
    return value


def scatter(base: Value, size: int, parts: Sequence[tuple[Index | slice, Value]]) -> Value:
    """`base`, with other values at some places."""
    old, low, high = with_bounds(base)
    for _, part in parts:
        _, least, most = with_bounds(part)
        low, high = (least if least < low else low), (most if most > high else high)
    if low == high:
        return base
    if isinstance(base, Column):
        values = old.astype(dtype_for(low, high))
    else:
        values = np.zeros(size, dtype_for(low, high))
        if base:
            values.fill(base)
    for index, part in parts:
        values[index] = part.values if isinstance(part, Column) else part
    return Column(values, low, high)


def _kind(number: float) -> DTypeLike:
    return np.float64 if type(number) is float else fitting(abs(number))


def with_bounds(value: Value) -> tuple[Any, float, float]:
    """Its form as an operand for NumPy, and its bounds."""
    if isinstance(value, Column):
        return value.values, value.low, value.high
    return (value, -inf, inf) if type(value) is float else (SMALL.get(value, value), value, value)


#: With no more changes of value than this, comparisons beat a lookup.
FEW_STEPS = 5


# Lookups


class LookupTable:
    """`numbers[i]` for an index `first + i`. An index past either end takes the end."""

    def __init__(self, numbers: Sequence[float], first: int = 0) -> None:
        self.numbers, self.first = numbers, first
        self._whole, self._first = value_of(numbers), np.array(first, np.intp)
        self._slices: dict[tuple[int, int], _TableSlice] = {}

    def at(self, index: Value) -> Value:
        last = self.first + len(self.numbers) - 1
        if not isinstance(index, Column):
            return self.numbers[min(max(int(index), self.first), last) - self.first]
        if len(index.values) < FEW_ROWS and isinstance(whole := self._whole, Column):
            places = np.subtract(index.values, self._first, dtype=np.intp, casting="unsafe")
            return Column(whole.values.take(places, mode="clip"), whole.low, whole.high)
        low, high = (int(min(max(end, self.first), last)) for end in (index.low, index.high))
        reached = self._slices.get((low, high))
        if reached is None:
            numbers = self.numbers[low - self.first : high - self.first + 1]
            reached = self._slices[low, high] = _TableSlice(numbers, low)
        return reached.at(index)


@lru_cache(maxsize=2_048)
def lookup_table(numbers: tuple[float, ...], first: int = 0, _type: object = None) -> LookupTable:
    """Tables are shared between programs. `_type` keeps 1.0 apart from 1, which equals it."""
    return LookupTable(numbers, first)


class _TableSlice:
    """The part of a table that an index with certain bounds can reach."""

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
            return lambda places: step_function(places, numbers[0], spikes, operator.eq)
        return (
            (lambda places: step_function(places, numbers[0], steps))
            if len(steps) <= FEW_STEPS
            else None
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
            found = translate_bytes(places.view(np.uint8), self._bytes)
        else:
            kind = fitting(max(abs(self.first), abs(self.last)) * 2)
            found = numbers.take(np.subtract(places, self.first, dtype=kind, casting="unsafe"))
        return Column(found, listed.low, listed.high)

    @cached_property
    def _bytes(self) -> bytes:
        assert isinstance(self.values, Column)
        return np.roll(np.resize(self.values.values, 256), self.first).tobytes()


def step_function(
    places: NDArray[np.number],
    start: Array,
    steps: Sequence[tuple[object, Array]],
    reaches: Callable[[Any, Any], Mask] = operator.ge,
) -> Array:
    """`start`, plus each rise whose edge has been reached."""
    found: Array | None = None
    for edge, rise in steps:
        past = reaches(places, edge).view(INT8)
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


def translate_bytes(places: NDArray[np.uint8], table: bytes) -> NDArray[np.int8]:
    """A lookup from bytes to bytes, twice as quick as `take`."""
    return np.frombuffer(bytearray(places.data).translate(table), np.int8)
