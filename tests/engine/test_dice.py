from collections import Counter
from contextlib import suppress
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simcore import InputError
from simcore.dice import parse_dice


@pytest.mark.parametrize(
    ("text", "sides", "total"),
    [
        ("d6", [6], sum),
        ("2D6", [6, 6], sum),
        ("3d6 + 1", [6, 6, 6], lambda dice: sum(dice) + 1),
        ("d%", [100], sum),
        ("d66", [6, 6], lambda dice: 10 * dice[0] + dice[1]),
        ("2d6kh1", [6, 6], max),
        ("2d20kl1", [20, 20], min),
        ("4d6kh3", [6, 6, 6, 6], lambda dice: sum(dice) - min(dice)),
        ("1d8-1d4", [8, 4], lambda dice: dice[0] - dice[1]),
    ],
)
def test_ways_match_a_count_of_every_throw(text, sides, total):
    dice = parse_dice(text)
    throws = product(*(range(1, size + 1) for size in sides))
    assert dict(zip(dice.totals, dice.ways, strict=True)) == Counter(map(total, throws))


@pytest.mark.parametrize("text", ["", "6", "d", "d0", "0d6", "2d6kh3", "9999999d9999999", "d6d6"])
def test_what_cannot_be_rolled_is_refused(text):
    with pytest.raises(InputError):
        parse_dice(text)


@given(st.text("0123456789dkhl%+- ", max_size=12))
def test_any_text_is_dice_or_a_clear_refusal(text):
    with suppress(InputError):
        dice = parse_dice(text)
        assert dice.chances.sum() == pytest.approx(1)
        assert parse_dice(dice.text).totals == dice.totals
