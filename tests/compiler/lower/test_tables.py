"""Decks: dealing, shuffling, and handing one to a rule."""

from collections import Counter
from itertools import product
from math import comb

import pytest

from tests.compiler.games import (
    check_odds,
    game,
)


def deck(faces, effects):
    rows = ", ".join(f'{{ roll = "{n}", effect = "{effects(n)}" }}' for n in range(1, faces + 1))
    return f"[tables.cards]\ndice = '1d{faces}'\ndeck = true\nrows = [{rows}]"


ACES = deck(52, lambda face: "y += 1" * (face % 13 == 1))


DIGITS = deck(3, lambda face: f"x += {10 ** (face - 1)}")


def test_no_card_comes_twice_until_all_have_or_it_is_shuffled():
    check_odds(game("repeat 4: roll cards", DIGITS), dict.fromkeys([112, 121, 211], 1 / 3))
    twice = Counter(a + b for a, b in product([1, 10, 100], repeat=2))
    text = game("roll cards; shuffle cards; roll cards", DIGITS)
    check_odds(text, {total: ways / 9 for total, ways in twice.items()})


def test_the_last_ace_of_a_deck_listed_by_suit():
    odds = {n: comb(n - 1, 3) / comb(52, 4) for n in range(4, 53)}
    check_odds(game("while y < 4:\n    x += 1\n    roll cards", ACES), odds)


@pytest.mark.parametrize("text", ["deal(cards)", "let own = cards; roll own + 1"])
def test_a_deck_that_is_handed_about_keeps_its_faces(text):
    cards = deck(3, lambda face: "x = 1" * (face == 3))
    check_odds(game(text, cards, '"deal(own)" = "roll own + 1"'), {0: 1 / 3, 1: 2 / 3})
