from collections import Counter
from contextlib import suppress
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simcore import InputError
from simcore.dice.distribution import parse_dice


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
        ("4d6dl1", [6] * 4, lambda dice: sum(dice) - min(dice)),
        ("4D6DH1", [6] * 4, lambda dice: sum(dice) - max(dice)),
        ("3d6-L", [6] * 3, lambda dice: sum(dice) - min(dice)),
        ("4dF", [3] * 4, lambda dice: sum(dice) - 8),
        ("W8 + W12", [8, 12], sum),
        ("2k6", [6, 6], sum),
        ("3T6k2", [6] * 3, lambda dice: sum(dice) - min(dice)),
        ("1d6*10+1d6", [6, 6], lambda dice: 10 * dice[0] + dice[1]),
        ("(1d4+1)//2", [4], lambda dice: (dice[0] + 1) // 2),
        ("1d8-(1d4-1d2)", [8, 4, 2], lambda dice: dice[0] - dice[1] + dice[2]),
        ("max(d6, d8)", [6, 8], max),
        ("abs(d6-d6)", [6, 6], lambda dice: abs(dice[0] - dice[1])),
        ("count(5d6 >= 5)", [6] * 5, lambda dice: sum(die >= 5 for die in dice)),
        ("(1d2)d3", [2, 3, 3], lambda dice: sum(dice[1 : 1 + dice[0]])),
        ("d4 if d2 == 1 else 0", [2, 4], lambda dice: dice[1] * (dice[0] == 1)),
    ],
)
def test_ways_match_a_count_of_every_throw(text, sides, total):
    dice = parse_dice(text)
    throws = product(*(range(1, size + 1) for size in sides))
    assert dict(zip(dice.totals, dice.ways, strict=True)) == Counter(map(total, throws))
    assert parse_dice(dice.text).ways == dice.ways


def test_exploding_dice_roll_again_on_their_highest_face():
    one, three = parse_dice("1d6!"), parse_dice("3d6!")
    chances = dict(zip(one.totals, one.chances, strict=True))
    assert [chances.get(total, 0) for total in (5, 6, 7, 13)] == pytest.approx(
        [1 / 6, 0, 1 / 36, 1 / 216]
    )
    assert three.chances @ three.totals == pytest.approx(3 * 4.2, abs=1e-9)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "6",
        "d",
        "d0",
        "0d6",
        "2d6kh3",
        "9999999d9999999",
        "d6d6",
        "d1!",
        "2d6 keep",
        "d6!>4",
        "d6/2",
    ],
)
def test_what_cannot_be_rolled_is_refused(text):
    with pytest.raises(InputError):
        parse_dice(text)


@given(st.text("0123456789dkhlf!*()%+- ", max_size=12))
def test_any_text_is_dice_or_a_clear_refusal(text):
    with suppress(InputError):
        dice = parse_dice(text)
        assert dice.chances.sum() == pytest.approx(1)
        assert parse_dice(dice.text).totals == dice.totals
