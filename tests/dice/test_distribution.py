import re
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simcore import InputError
from simcore.dice.distribution import dice_notes, parse_dice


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


@given(st.text("0123456789dkhlfro!*(){},<=%+- ", max_size=12))
def test_any_text_is_dice_or_a_clear_refusal(text):
    with suppress(InputError):
        dice = parse_dice(text)
        assert dice.chances.sum() == pytest.approx(1)
        assert parse_dice(dice.text).totals == dice.totals


def odds_of(text):
    dice = parse_dice(text)
    assert parse_dice(dice.text) == dice
    return {t: Fraction(w, dice.all_ways) for t, w in zip(dice.totals, dice.ways, strict=True)}


ONCE = [1, 2] * 2 + [3, 4, 5, 6] * 8  # of 36 pairs of throws, 2 end on each low face


@pytest.mark.parametrize(
    ("text", "die", "count", "total"),
    [
        ("4d6r1", [2, 3, 4, 5, 6], 4, sum),
        ("2d6r<=2", [3, 4, 5, 6], 2, sum),
        ("2D6R>=5", [1, 2, 3, 4], 2, sum),
        ("2d6ro<=2", ONCE, 2, sum),
        ("d6ro1", [1] + [2, 3, 4, 5, 6] * 7, 1, sum),
        ("4d6r1dl1", [2, 3, 4, 5, 6], 4, lambda dice: sum(dice) - min(dice)),
        ("3d6ro<=2kl2", ONCE, 3, lambda dice: sum(dice) - max(dice)),
        ("2d(6)r<=2kh1", [3, 4, 5, 6], 2, max),
        ("count(3d6ro<=2 >= 5)", ONCE, 3, lambda dice: sum(die >= 5 for die in dice)),
        ("d{1,1,2,2,3,4}", [1, 1, 2, 2, 3, 4], 1, sum),
        ("3d{0,0,1}", [0, 0, 1], 3, sum),
        ("3d{ -1, 5, 5, 100 }kh2", [-1, 5, 5, 100], 3, lambda dice: sum(dice) - min(dice)),
        ("2d{0,0,1,2}r0", [1, 2], 2, sum),
        ("2dFr-1", [0, 1], 2, sum),
        ("d66r<=55", [56, 61, 62, 63, 64, 65, 66], 1, sum),
        ("2d66kh1", [10 * a + b for a, b in product(range(1, 7), repeat=2)], 2, max),
        ("2d066", range(1, 67), 2, sum),
    ],
)
def test_rerolls_and_listed_faces(text, die, count, total):
    ways = Counter(map(total, product(die, repeat=count)))
    assert odds_of(text) == {t: Fraction(w, len(die) ** count) for t, w in ways.items()}


@pytest.mark.parametrize("text", ["2d66", "2d666kl1", "2d066", "1d66r11"])
def test_digit_dice_are_written_as_they_were_typed(text):
    assert str(parse_dice(text)) == text


def test_compounding_dice_explode_before_some_are_kept():
    kept = odds_of("6d10!!kh3")
    assert sum(total * chance for total, chance in kept.items()) == pytest.approx(26.5418, abs=5e-5)
    # The better of two d6 is 7 when one makes 6 + 1, and the other no more.
    assert odds_of("2d6!!kh1")[7] == pytest.approx((31 / 36) ** 2 - (30 / 36) ** 2)
    assert odds_of("count(2d6!! >= 7)")[2] == pytest.approx(1 / 36)
    assert odds_of("2d6!!") == odds_of("2d6!")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("5d6cs>=5", "count(5d6 >= 5)"),
        ("5d10cs8", "count(5d10 == 8)"),
        ("1+6d6cf<2", "count(6d6 < 2)"),
        ("{d8!,d6!}kh1", "max(d8!, d6!)"),
        ("{1d20,1d12}kl", "min(1d20, 1d12)"),
        ("8d6/2", "8d6//2"),
        ("floor(8d6/2)", "-(-8d6//2)"),
        ("4d6rr1", "4d6r1"),
        ("4d6r", "4d6r1"),
        ("4d6r1r2", "4d6r<=2"),
        ("4d6kh3r1", "4d6r1kh3"),
        ("5d10!kh3", "5d10!!kh3"),
        ("5d10kh3!", "5d10!!kh3"),
        ("3d6x", "3d6!"),
        ("3d6e6", "3d6!"),
        ("3d6x10", "3d6*10"),
        ("1d6!>4", "1d6!"),
        ("1d6!p", "d6"),
        ("2d6min3", "2d{3,3,3,4,5,6}"),
        ("4d6d1", "4d6dl1"),
        ("4d6b3", "4d6kh3"),
        ("d20adv", "2d20kh1"),
        ("5d6>=5f1", "5d{-1,0,0,0,1,1}"),
        ("d[1,2,2]", "d{1,2,2}"),
        ("d{1..4}", "d{1,1,2,3}"),
        ("[highest 3 of 4d6]", "4d6kh3"),
        ("/r 2d6+1", "2d6+1"),
        ("2d6[fire]", "2d6"),
    ],
)
def test_a_refusal_says_how_to_write_it_here(text, advice):
    with pytest.raises(InputError, match=re.escape(advice)):
        parse_dice(text)
    parse_dice(advice)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("2d6r<2", "r<=2 if it does, or r<=1"),
        ("2d6ro>5", "ro>=5 if it does, or ro>=6"),
        ("2d6r<=6", "for ever"),
        ("2d6r1!", "unclear"),
        ("d{1,2}!", "Only numbered dice"),
        ("100d100r1", "too many totals"),
        ("100d2!!kh99", "too many totals"),
    ],
)
def test_unclear_or_endless_dice(text, says):
    with pytest.raises(InputError, match=says):
        parse_dice(text)


@pytest.mark.parametrize(
    ("text", "says"),
    [("10d10>7", "always true.*count\\(10d10 > 7\\)"), ("3d6>=5", "count"), ("5k3", "5d10!!kh3")],
)
def test_dice_that_mean_something_else_to_other_rollers(text, says):
    assert re.search(says, *dice_notes(text))
    assert dice_notes("3k6 >= 10") == []
