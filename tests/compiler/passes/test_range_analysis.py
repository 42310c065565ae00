from math import inf

import pytest

from simcore.compiler import ir
from simcore.compiler.passes.range_analysis import largest_answers
from tests.compiler.passes.text import read


@pytest.mark.parametrize(
    ("body", "largest"),
    [
        ("t1 = roll(2, 6); x += t1 * 100", 1201),
        ("x = x * 2", inf),
        ("t1 = min(x, 5); x += t1", 5),
        ("t1 += x > 3; x += t1", 1),
        ("t1 = x // 2; x += t1", inf),
        ("x = min(x * 2, 500)", 500),
        ("x += 0 - x // 4", 1),
    ],
)
def test_how_large_an_answer_can_get(body, largest):
    stage = read(f"x = 1\ndef main():\n    while going: {body}\nwant(x)")
    program = ir.Program([stage], {}, [ir.Var(total) for total in stage.terms], frozenset())
    assert largest_answers(program, None) == [pytest.approx(largest, abs=1)]
