"""Working out a formula for many journeys at once, with no number ever wrapping."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from simcore.errors import InputError, quoted
from simcore.formulas.tree import COMPARISONS, Formula, Literal, Node, Operation
from simcore.whole import LIMIT, Values, anyone, at_least, at_most, counted, fitting, number, reach

#: Gives the value of a name, a throw of dice or a figure.
Lookup = Callable[[Any], Values]

_FUNCTIONS: dict[str, np.ufunc] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.true_divide,
    "//": np.floor_divide, "%": np.remainder, "<": np.less, "<=": np.less_equal,
    ">": np.greater, ">=": np.greater_equal, "==": np.equal, "!=": np.not_equal,
}  # fmt: skip


def evaluate(formula: Formula, lookup: Lookup) -> Values:
    if isinstance(formula.tree, Literal):
        return number(formula.tree.value)
    try:
        return _value(formula.tree, lookup, np.True_)
    except ArithmeticError as error:
        raise InputError(f"{quoted(formula)} {error}") from None


def holds(formula: Formula, lookup: Lookup) -> Values:
    return _truth(evaluate(formula, lookup))


def _truth(values: Values) -> Values:
    return values if values.dtype.kind == "b" else values != 0


def _value(node: Node, lookup: Lookup, reached: Values) -> Values:
    """`reached` marks the journeys that `and` and `or` have not already settled."""
    if isinstance(node, Literal):
        return number(node.value)
    if not isinstance(node, Operation):
        return lookup(node)
    sign = node.signs[0]
    if sign in ("and", "or"):
        so_far = _truth(_value(node.parts[0], lookup, reached))
        for part in node.parts[1:]:
            unsettled = so_far if sign == "and" else ~so_far
            more = _truth(_value(part, lookup, reached & unsettled))
            so_far = so_far & more if sign == "and" else so_far | more
        return so_far
    parts = [counted(_value(part, lookup, reached)) for part in node.parts]
    if sign in COMPARISONS:
        links = (_FUNCTIONS[s](a, b) for s, a, b in zip(node.signs, parts, parts[1:], strict=False))
        return reduce(np.logical_and, links)
    if sign == "not":
        return parts[0] == 0
    if sign in ("min", "max"):
        return reduce(at_least if sign == "max" else at_most, parts)
    if sign == "endless":
        time, never = parts
        return np.where(never, np.inf, time) if anyone(never) else time
    return _arithmetic(sign, parts[0], parts[1], reached)


def _arithmetic(sign: str, left: Values, right: Values, reached: Values) -> Values:
    if sign in ("/", "//", "%") and anyone(zero := right == 0):
        if (zero & reached).any():
            raise ZeroDivisionError("divides by zero. Guard it, as in x // max(1, y).")
        right = right + zero
    function = _FUNCTIONS[sign]
    if sign == "/" or "f" in (left.dtype.kind, right.dtype.kind):
        with np.errstate(all="ignore"):  # the time of a journey that never arrives is infinite
            return function(left, right, dtype=np.float64)
    a, b = reach(left), reach(right)
    bound = max(a * b, a, b) if sign == "*" else a + b
    if bound <= LIMIT:
        return function(left, right, dtype=np.result_type(left, right, fitting(bound)))
    result = function(left, right, dtype=np.float64) * reached
    if np.abs(result).max() > LIMIT:
        raise OverflowError(f"gives too big a number. The limit is {LIMIT:,}.")
    return result.astype(np.int64)
