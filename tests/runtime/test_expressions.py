"""Expressions are worked out for every row at once, yet each row gets its own answer."""

import pytest

from simcore.errors import InputError
from tests.compiler.games import game, played

GRADE = "(a <= 2 or a == 3 and b > 4) + 2 * (a >= b + 2 or a == 6 and b < 3) - (a * b > 9) + b // 2"


def grade(a, b):
    return eval(GRADE)


@pytest.mark.parametrize(
    "numbers", ["1d6, 1d8", "1d6 - 4, 0 - 1d3", "1d6, 5", "1d60, 1d60", "1d6 / 2, 1d4"]
)
def test_a_long_expression_of_two_numbers_gives_each_row_its_own_value(numbers):
    rules = f'"grade(a, b)" = "x = 2 * a; y = b; return {GRADE}"'
    text = game(f"z = grade({numbers})", "[state]\nz = 0\n[metrics]\ngot = 'z'", rules)
    doubled, second, got = (played(text, name, 300) for name in ("x", "y", "got"))
    assert got == [grade(a / 2, b) for a, b in zip(doubled, second, strict=True)]


def test_a_pair_that_no_row_has_may_be_an_error_but_one_that_a_row_has_may_not():
    text = game(f"let a = 2 * 1d3\nlet b = 1d4\nx = {GRADE} + 12 // (a - 3)")
    assert len(played(text, n=300)) == 300
    with pytest.raises(InputError, match="divides by zero"):
        played(text.replace("a - 3", "a - 4"), n=300)
