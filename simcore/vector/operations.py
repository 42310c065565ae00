"""Arithmetic for many journeys at once, in which nothing wraps and rounding decides nothing."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import lru_cache, reduce
from math import inf
from typing import Any

import numpy as np

from simcore.arrays import LIMIT, Array, Mask, fitting
from simcore.syntax.ast import COMPARISONS, OPERATORS
from simcore.vector.columns import (
    INT8,
    SMALL,
    Column,
    Value,
    dtype_for,
    mask_of,
    truth_of,
    value_of,
    with_bounds,
)

#: Decimals that agree to this share of their size are equal.
_SAME = 1e-13
#: A result this near a fraction with so round a denominator is that fraction.
_GRID, _NEAR = 504_000_000.0, 4e-15
#: A sum that is not on that grid can still be a fraction, with a denominator up to this.
_MAX_PARTS = 100_000
_ZERO = SMALL[0]
_WORTH_FILLING = 500
_TOO_BIG = f"too big a number. The limit is {LIMIT:,}."


class Operator(StrEnum):
    """Each has the sign that rule text writes it with."""

    ADD, SUB, MUL, DIV, FLOOR_DIV, MOD = "+", "-", "*", "/", "//", "%"
    LT, LE, GT, GE, EQ, NE = "<", "<=", ">", ">=", "==", "!="
    MIN, MAX, ABS = "min", "max", "abs"
    AND, OR, NOT = "and", "or", "not"
    #: `(test, a, b)` gives `a` where the test holds, and otherwise `b`.
    SELECT = "if"
    #: Casts: to 1 or 0; and to a whole number, which a fraction fails.
    TRUTH, WHOLE = "truth", "whole"


class UndefinedError(ArithmeticError):
    """Some journeys, or all if `where` is None, have no answer. `result` has 0 for them."""

    def __init__(self, message: str, where: Mask | None = None, result: Value = 0) -> None:
        self.message, self.where, self.result = message, where, result


# Adding and multiplying


def add(a: Value, b: Value) -> Value:
    if not isinstance(a, Column):
        if not isinstance(b, Column):
            return _plain("+", a, b)
        a, b = b, a
    if isinstance(b, Column):
        low, high = a.low + b.low, a.high + b.high
        if low > -128 and high < 128:
            return Column(a.values + b.values, low, high)
    elif not b:
        return a
    elif type(b) is int and a.low + b > -128 and a.high + b < 128 and -128 < b < 128:
        return Column(a.values + SMALL[b], a.low + b, a.high + b)
    return _widened("+", a, b)


def subtract(a: Value, b: Value) -> Value:
    if not isinstance(b, Column):
        return add(a, -b)
    values, low, high = with_bounds(a)
    if low - b.high > -128 and high - b.low < 128 and -128 < low < 128:
        return Column(values - b.values, low - b.high, high - b.low)
    return _widened("-", a, b)


def multiply(a: Value, b: Value) -> Value:
    if not isinstance(a, Column):
        if not isinstance(b, Column):
            return _plain("*", a, b)
        a, b = b, a
    if not isinstance(b, Column) and b in (0, 1):
        return a if b else 0
    values, low, high = with_bounds(b)
    if a.high < 128 and -128 < low <= high < 128:
        low, high = _product(a.low, a.high, low, high)
        if low > -128 and high < 128:
            return Column(a.values * values, low, high) if low < high else low
    return _widened("*", a, b)


def _product(a: float, b: float, c: float, d: float) -> tuple[float, float]:
    corners = (a * c, a * d, b * c, b * d)
    return min(corners), max(corners)


_BOUNDS: dict[str, Callable[[float, float, float, float], tuple[float, float]]] = {
    "+": lambda a, b, c, d: (a + c, b + d),
    "-": lambda a, b, c, d: (a - d, b - c),
    "*": _product,
}
_UFUNCS: dict[str, np.ufunc] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.true_divide, "//": np.floor_divide,
    "%": np.remainder, "min": np.minimum, "max": np.maximum,
}  # fmt: skip


def _plain(sign: str, a: float, b: float) -> Value:
    if type(a) is float or type(b) is float:
        return _decimal(sign, a, b)
    result: int = OPERATORS[sign](a, b)
    if not -LIMIT <= result <= LIMIT:
        raise UndefinedError(f"gives {_TOO_BIG}")
    return result


def _widened(sign: str, a: Value, b: Value) -> Value:
    """Bounds grow faster than the numbers do, so they are measured before a type is widened."""
    (x, *first), (y, *second) = with_bounds(a), with_bounds(b)
    if inf in (first[1], second[1]):
        return _decimal(sign, a, b)
    columns = [value for value in (a, b) if isinstance(value, Column)]
    low, high = _BOUNDS[sign](*first, *second)
    size = max(-low, high)
    if size > LIMIT or fitting(size).itemsize > max(c.values.itemsize for c in columns):
        for column in columns:
            column.tighten()
        first, second = [*with_bounds(a)[1:]], [*with_bounds(b)[1:]]
        low, high = _BOUNDS[sign](*first, *second)
    size = max(-low, high, *map(abs, first), *map(abs, second))
    if size <= LIMIT:
        return Column(_UFUNCS[sign](x, y, dtype=fitting(size), casting="unsafe"), low, high)
    rough = _UFUNCS[sign](x, y, dtype=np.float64)
    over = np.abs(rough) > LIMIT
    result = value_of(np.where(over, 0, rough).astype(np.int64))
    if over.any():
        raise UndefinedError(f"gives {_TOO_BIG}", over, result)
    return result


def _decimal(sign: str, a: Value, b: Value) -> Value:
    """The time of a journey that never arrives is infinite, and none of it is 0."""
    x, y = (np.asarray(with_bounds(value)[0], np.float64) for value in (a, b))
    with np.errstate(all="ignore"):
        if sign in ("//", "%"):
            times = np.floor(_snapped(x / y, x / y))
            rough, size = (times, times) if sign == "//" else (x - y * times, x)
        else:
            rough = _UFUNCS[sign](x, y)
            size = np.abs(x) + np.abs(y) if sign in "+-" else rough
        result = _snapped(rough, size, is_sum=sign in ("+", "-"))
        if not (np.abs(result) <= LIMIT).all():
            lost = np.isnan(result)
            result = np.where(lost, np.where((sign == "*") & ((x == 0) | (y == 0)), 0, inf), result)
            over = (np.abs(result) > LIMIT) & np.isfinite(x) & np.isfinite(y)
            if over.any():
                where = over if over.ndim else None
                raise UndefinedError(
                    f"gives {_TOO_BIG}", where, value_of(np.where(over, 0.0, result))
                )
    return value_of(result)


def _snapped(rough: Any, size: Any, is_sum: bool = False) -> Any:
    """The simple fraction that it is within rounding error of, if any, so errors never build up."""
    near, error = np.rint(rough * _GRID) / _GRID, _NEAR * np.abs(size)
    is_off = ~(np.abs(near - rough) <= error)
    if not is_off.any():
        return near + 0.0
    found = np.where(is_off, rough, near) + 0.0
    if is_sum:
        found = np.array(found)
        found[is_off] = _simplest(found[is_off], np.asarray(error)[is_off])
    return found


def _simplest(values: Array, errors: Array) -> Array:
    """The first convergent of each one's continued fraction that is within its error, or itself."""
    found, places = values.copy(), np.arange(len(values))
    # Each row is a convergent's numerator and denominator.
    before, last = np.array([[0.0], [1.0]]), np.array([[1.0], [0.0]])
    rest = values
    while len(places):
        term = np.floor(rest)
        before, last = np.broadcast_to(last, (2, len(places))), term * last + before
        fraction, is_simple = last[0] / last[1], last[1] <= _MAX_PARTS
        is_found = is_simple & (np.abs(fraction - values[places]) <= errors[places])
        found[places[is_found]] = fraction[is_found]
        going = is_simple & ~is_found
        places, rest = places[going], 1 / (rest - term)[going]
        before, last = before[:, going], last[:, going]
    return found


# Dividing


def _dividing(sign: str) -> Callable[[Value, Value], Value]:
    def divide(a: Value, b: Value) -> Value:
        (x, low, high), (y, least, most) = with_bounds(a), with_bounds(b)
        if least <= 0 <= most and np.any(zero := y == 0):
            message = "divides by zero. Guard it, as in x // max(1, y)."
            if not isinstance(b, Column):
                raise UndefinedError(message)
            raise UndefinedError(message, zero, divide(a, add(b, truth_of(zero))))
        if sign == "/" or inf in (high, most):
            return _decimal(sign, a, b)
        if not isinstance(b, Column):
            if not isinstance(a, Column):
                return _plain(sign, a, b)
            x = x.astype(fitting(max(-low, high, abs(b))), copy=False)
            if sign == "%":  # NumPy's own is thirty times slower
                return Column(x - x // b * b, min(0, b + 1), max(0, b - 1)) if abs(b) > 1 else 0
            low, high = sorted((low // b, high // b))
            return Column(x // b, low, high) if low < high else low
        kind = fitting(max(-low, high, -least, most))
        return value_of(_UFUNCS[sign](x, y, dtype=kind, casting="unsafe"))

    return divide


def whole(value: Value) -> Value:
    if with_bounds(value)[2] != inf:
        return value
    values = np.asarray(with_bounds(value)[0])
    near = np.rint(values)
    broken = np.abs(near - values) > _SAME * np.abs(near)
    result = value_of(near.astype(np.int64))
    if broken.any():
        message = (
            "is not a whole number, and one is needed here. Round it down, as in (x / 2) // 1. If "
            "it goes into state or a tally, you can give that decimals = true instead."
        )
        raise UndefinedError(message, broken if broken.ndim else None, result)
    return result


# Comparing and choosing


def _comparing(sign: str) -> Callable[[Value, Value], Value]:
    compare, is_order = OPERATORS[sign], sign not in ("==", "!=")

    def compared(a: Value, b: Value) -> Value:
        if type(a) is int and type(b) is int:
            return 1 if compare(a, b) else 0
        (x, low, high), (y, least, most) = with_bounds(a), with_bounds(b)
        if high == inf or most == inf:
            with np.errstate(invalid="ignore"):
                same = np.abs(x - y) <= _SAME * np.minimum(np.abs(x), np.abs(y))
            held = (compare(x, y) | same) if compare(0, 0) else (compare(x, y) & ~same)
            return truth_of(held) if np.ndim(held) else int(held)
        if is_order:
            if (sure := compare(low, most)) == compare(high, least):
                return 1 if sure else 0
        elif high < least or most < low:
            return 1 if sign == "!=" else 0
        return Column(compare(x, y).view(INT8), 0, 1)

    return compared


def truth(value: Value) -> Value:
    """1 or 0."""
    if not isinstance(value, Column):
        return 1 if value else 0
    if value.low >= 0 and value.high <= 1 and value.values.itemsize == 1:
        return value
    return 1 if value.low > 0 or value.high < 0 else truth_of(value.values != _ZERO)


def collapse(value: Value) -> Value:
    """Its truth, as a plain number if that is the same in every row."""
    held = truth(value)
    if not isinstance(held, Column):
        return held
    count = np.count_nonzero(mask_of(held))
    return held if 0 < count < len(held.values) else int(count > 0)


def negation(value: Value) -> Value:
    if not isinstance(value, Column):
        return 0 if value else 1
    return 0 if value.low > 0 or value.high < 0 else truth_of(value.values == _ZERO)


def _extreme(sign: str) -> Callable[[Value, Value], Value]:
    pick, ufunc, is_max = OPERATORS[sign], _UFUNCS[sign], sign == "max"

    def extreme(a: Value, b: Value) -> Value:
        if not isinstance(a, Column):
            if not isinstance(b, Column):
                picked: float = pick(a, b)
                return picked
            a, b = b, a
        y, least, most = with_bounds(b)
        if a.high == inf or most == inf:
            return value_of(ufunc(a.values, y, dtype=np.float64))
        if a.low >= most or a.high <= least:
            return a if (a.low >= most) == is_max else b
        if not isinstance(b, Column) and len(a.values) > _WORTH_FILLING:
            # Against one number, NumPy's is fifteen times slower for each row.
            y = _filled(b, a.values.dtype, len(a.values).bit_length())[: len(a.values)]
        return Column(ufunc(a.values, y), pick(a.low, least), pick(a.high, most))

    return extreme


minimum, maximum = _extreme("min"), _extreme("max")


@lru_cache(maxsize=12)
def _filled(number: int, kind: np.dtype[Any], bits: int) -> Array:
    return np.full(2**bits, number, kind)


def total(values: Sequence[Value], may_measure: bool = True) -> Value:
    """Their sum, made in one array where a byte is sure to hold every partial sum."""
    arrays: list[Array] = []
    constant = low = high = reach = 0.0
    for value in values:
        if isinstance(value, Column):
            arrays.append(value.values)
            low, high = low + value.low, high + value.high
            reach += value.high if value.high > -value.low else -value.low
        else:
            constant += value if type(value) is int else inf
    if len(arrays) < 2 or reach + abs(constant) >= 128:
        if may_measure and arrays[1:] and all(array.itemsize == 1 for array in arrays):
            for column in (value for value in values if isinstance(value, Column)):
                column.tighten()
            return total(values, may_measure=False)
        return reduce(add, values)
    found = arrays[0] + arrays[1]
    for more in arrays[2:]:
        found += more
    if constant:
        found += SMALL[int(constant)]
    return Column(found, int(low + constant), int(high + constant))


def select(test: Column, a: Value, b: Value) -> Value:
    """`a` where the truth `test` holds, and otherwise `b`."""
    if a is b:
        return a
    (x, low, high), (y, least, most) = with_bounds(a), with_bounds(b)
    if high == inf or most == inf:
        return Column(np.where(mask_of(test), x, y).astype(np.float64, copy=False), -inf, inf)
    if least == most == 0 and low == high == 1:
        return test
    is_b_zero = least == most == 0
    low, high = (least if least < low else low), (most if most > high else high)
    if low == high:
        return low
    # Arithmetic beats np.where forty times over. Any wrap on the way is undone by the end.
    dtype = dtype_for(low, high)
    if is_b_zero:
        return Column(np.multiply(x, test.values, dtype=dtype, casting="unsafe"), low, high)
    values = np.subtract(x, y, dtype=dtype, casting="unsafe") * test.values
    values += y
    return Column(values, low, high)


def equals(column: Column, number: int) -> Value:
    """Its truth, as a plain number if that is the same in every row."""
    mask = column.values == SMALL.get(number, number)
    count = np.count_nonzero(mask)
    return truth_of(mask) if 0 < count < len(mask) else int(count > 0)


def absolute(value: Value) -> Value:
    return maximum(value, subtract(0, value))


#: `AND`, `OR` and `SELECT` are the interpreter's, as they need not evaluate every operand.
BINARY: dict[Operator, Callable[[Value, Value], Value]] = {
    Operator.ADD: add,
    Operator.SUB: subtract,
    Operator.MUL: multiply,
    Operator.MIN: minimum,
    Operator.MAX: maximum,
    **{Operator(sign): _dividing(sign) for sign in ("/", "//", "%")},
    **{Operator(sign): _comparing(sign) for sign in COMPARISONS},
}
UNARY: dict[Operator, Callable[[Value], Value]] = {
    Operator.NOT: negation,
    Operator.TRUTH: truth,
    Operator.ABS: absolute,
    Operator.WHOLE: whole,
}
