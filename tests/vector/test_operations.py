"""Arithmetic on narrow columns gives what Python's own whole numbers do."""

import itertools
import operator

import numpy as np
import pytest

from simcore.vector.columns import Column, array_of, truth_of, value_of
from simcore.vector.operations import BINARY, Operator, select, total

PLAIN = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "//": operator.floordiv,
    "%": operator.mod, "min": min, "max": max, "<": operator.lt, "==": operator.eq,
}  # fmt: skip
#: Between them, their sums and products land on the edge of each type, and on each side of it.
EDGES = [1, 2, 63, 64, 65, 126, 127, 128, 129, 256, 2**14, 2**15 - 1, 2**15]
SIGNED = [*EDGES, *(-edge for edge in EDGES)]


def operands(number):
    """As a plain number, and as a column whose bounds it just reaches."""
    return [
        number,
        value_of([number, 1 if number < 0 else -1]),
        value_of([number, number // 2 or 2]),
    ]


def listed(value):
    return array_of(value, 2).tolist()


def check(found, expected):
    assert listed(found) == expected
    if isinstance(found, Column):
        assert found.low <= min(expected)
        assert max(expected) <= found.high
        assert max(-found.low, found.high) <= np.iinfo(found.values.dtype).max


@pytest.mark.parametrize("sign", PLAIN)
def test_nothing_wraps_at_the_edge_of_a_type(sign):
    for first, second in itertools.product(SIGNED, SIGNED):
        for a, b in itertools.product(operands(first), operands(second)):
            expected = list(map(PLAIN[sign], listed(a), listed(b)))
            check(BINARY[Operator(sign)](a, b), expected)


@pytest.mark.parametrize("numbers", [(42, 42, 43), (42, 43, 43), (43, 43, 43), (-42, -43, -43)])
def test_nor_does_a_sum_of_several(numbers):
    for values in itertools.product(*map(operands, numbers)):
        check(total(values), [sum(own) for own in zip(*map(listed, values), strict=True)])


def test_nor_does_a_choice_between_far_apart_numbers():
    test = truth_of(np.array([True, False]))
    for first, second in itertools.product(SIGNED, SIGNED):
        for a, b in itertools.product(operands(first), operands(second)):
            check(select(test, a, b), [listed(a)[0], listed(b)[1]])
