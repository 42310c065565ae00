"""Each roll has random numbers of its own, which an edit elsewhere leaves alone."""

import pytest

from tests.compiler.games import (
    check_odds,
    game,
    played,
)


def test_editing_one_rule_leaves_the_luck_of_the_others():
    def xs(first, journey="first; second"):
        return played(game(journey, rules=f'first = "{first}"\nsecond = "x += 1d100"'), n=50)

    assert xs("y += 1d6") == xs("y += 2d8 + 1d4") == xs("", "y = 1d4; first; first; second")
    assert len(set(xs(""))) > 25


@pytest.mark.parametrize(
    "text",
    [
        "x += 1d2; x += 1d2",
        "repeat 2: x += 1d2",
        "x = gust + gust",
        "x = total(1d2)",
        "x = total(own)",
        "x = 2 + choose rest + choose rest",
        "roll both",
        "again(2)",
        "for each traveller: x += gust",
    ],
)
def test_no_two_rolls_share_their_luck(text):
    more = """[settings]\nparty = 2\n[formulas]\ngust = "1d2"\n[choices]\nrest = "1d2 == 1"
[state]\nown = { start = "1d2", each = true }
[tables.both]\ndice = "d1"\neffect = "x += 1d2"\nrows = [{ roll = "1", effect = "x += 1d2" }]"""
    rules = '"again(n)" = """\nx += 1d2\nif n > 1: again(1)"""'
    check_odds(game(text, more, rules), {2: 0.25, 3: 0.5, 4: 0.25})
