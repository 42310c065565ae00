"""Picking travellers, and travellers who leave."""

import pytest

from simcore import InputError
from tests.compiler.games import check, check_odds, game, loaded

WORLD = """
[settings]
party = 4
wit = { default = "2/5/1/5", each = true }
leg = { default = 1, staged = true }
[state]
hp = { start = "wit", each = true, after = "wound" }
load = { start = 9, max = "3 * travellers" }
[stages]
carried = ["hp"]
[fates]
slain = "were slain"
[metrics]
left = "travellers"
health = "total(hp)"
wisest = "wit"
[tables.doom]
dice = "1d1"
rows = [{ roll = 1, effect = "remove traveller; y += 1" }]
"""
RULES = """
wound = "if hp <= 0: remove traveller"
save = "return 1d20 + wit >= 11"
cull = '''
for each traveller:
    remove traveller
    if traveller == 2: return
'''
last = '''
for first traveller:
    remove traveller
    return
'''
"""


def in_world(text):
    return game(text, WORLD, RULES)


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("for each traveller if wit > 1 by lowest wit: x = 10 * x + traveller", 124),
        ("for each traveller by highest wit: x = 10 * x + traveller", 2413),
        ("for each traveller if y == 0:\n    y += 1\n    x += 1", 4),
        ("for first traveller if wit < 5 by wit: x = traveller", 1),
        ("for first traveller if wit == 5: x = traveller", 2),
        ("for first traveller if hp > 9: x = 1\nfor random traveller if hp > 9: x = 2", 0),
        ("for random traveller if hp == 1: x = traveller", 3),
        (
            "for first traveller:\n    remove traveller\n    x = travellers\nx += 10 * travellers",
            34,
        ),
        ("for each traveller if wit == 5: roll doom\nx = 100 * total(hp) + 10 * hp + party", 324),
        ("for first traveller by lowest wit: remove traveller\nx = lowest(hp) + 10 * wit", 52),
        ("for first traveller: remove traveller\nfor first traveller: let z = traveller\nx = z", 2),
        ("hp -= 2; x = 10 * travellers + total(hp)", 26),
        ("hp -= 2; hp += 9; x = total(hp)", 24),
        ("hp -= 2; x = load", 6),
        ("cull; x = travellers", 2),
        ("x = 1; hp -= 5; x = 2", 1),
        ("repeat 9:\n    last\n    x += 1", 3),
        ("for each traveller:\n    x += 1\n    for first traveller by wit: remove traveller", 2),
        (
            "for first traveller:\n    remove traveller\n    for each traveller: y += hp\n"
            "    x = y + 100 * travellers",
            413,
        ),
    ],
)
def test_a_sure_thing(text, x):
    check(in_world(text), x)


def test_none_left_is_a_fate_and_a_stop_keeps_its_own():
    check(in_world("for each traveller: remove traveller"), 1, "wiped_out and hp + health == 0")
    text = in_world("for first traveller:\n    remove traveller\n    stop slain")
    check(text, 1, "slain and left == 3 and health == 11")


def test_the_random_traveller_is_any_who_passes_and_is_left():
    text = "hp -= 1\nfor random traveller: x = traveller\n"
    text += "for random traveller if wit == 5: y = traveller"
    odds = {10 * x + y: 1 / 6 for x in (1, 2, 4) for y in (2, 4)}
    check_odds(in_world(text), odds, "10 * x + y")


def test_each_traveller_has_their_own_dice_in_the_test():
    text = in_world("for each traveller if 1d2 == 1: remove traveller")
    check_odds(text, {n: ways / 16 for n, ways in enumerate([1, 4, 6, 4, 1])}, "left")


def test_those_who_left_stay_gone_in_later_stages():
    text = in_world("x += travellers; hp -= leg")
    check(text, 4 + 3 + 2, leg="1/1/1")
    check(text, 24, "10 * left + health", leg="1/1/1")
    check(text, 1, "wiped_out and x == 7 and travellers + wisest == 0", leg="1/9/1")


def test_a_game_s_own_names_keep_their_meaning():
    own = "[settings]\nparty = 2\ntravellers = 7\nrandom = 1\n[state]\nwiped_out = 3"
    check(game("remove; x += travellers + wiped_out + random", own, "remove = 'x = 100'"), 111)


@pytest.mark.parametrize("text", ["remove traveller", "travellers -= 1", "party -= 1"])
def test_a_mistake_has_advice_that_works(text):
    with pytest.raises(InputError, match="for random traveller: remove traveller"):
        loaded(in_world(text))
    check(in_world("for random traveller: remove traveller"), 3, "left")


@pytest.mark.parametrize(
    ("text", "is_noted"),
    [
        ("if 1d20 + wit < 11: hp += 1", True),
        ("let save = 1d20 + wit\nif save < 11: hp += 1", True),
        ("hp += 1d6 - wit", True),
        ("if not save(): hp += 1", True),
        ("if 1d20 + highest(wit) < 11: hp += 1", False),
        ("for each traveller:\n    if 1d20 + wit < 11: hp += 1", False),
        ("if 1d20 + wit < 11: x += 1", False),
    ],
)
def test_one_save_for_the_whole_party_gets_a_note(text, is_noted):
    assert ("for each traveller:" in "".join(loaded(in_world(text)).notes)) == is_noted
