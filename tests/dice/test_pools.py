"""The ways to throw a group of dice, against listing every throw."""

from itertools import product

import pytest

from simcore.dice.pools import Pool
from simcore.syntax.ast import DiceExpr
from tests.compiler.plain import ways_of


@pytest.mark.parametrize("keep", ["kh", "kl", "dh", "dl"])
@pytest.mark.parametrize(("kind", "sides"), [("plain", 1), ("plain", 4), ("fate", 3)])
def test_kept_dice_are_what_every_throw_gives(keep, kind, sides):
    for count, kept in product(range(1, 6), range(7)):
        thrown = dict(ways_of(DiceExpr(None, None, kind, keep=keep), count, sides, kept, None))
        ways = Pool(kind, keep=keep).ways(count, sides, kept)
        assert {total: n / sum(ways.values()) for total, n in ways.items()} == pytest.approx(
            {total: n / sides**count for total, n in thrown.items()}
        )
