"""Text that can be played, but probably means something else, gets a note or a refusal."""

import pytest

from simcore import InputError, run
from tests.compiler.games import game, loaded
from tests.compiler.test_loading import WORLD, marked_in


@pytest.mark.parametrize(
    ("text", "mark", "advice"),
    [
        ("repeat 3: y = 1", "y = 1", "write y += 1"),
        ("if 1d6 == 1 or 2: y += 1", "1d6 == 1 or 2", "or x == 2"),
        ("if 1d6 == 1-3: y += 1", "1d6 == 1-3", "1 <= x <= 3"),
        ("if 1d100 <= 30%: y += 1", "1d100 <= 30%", "Leave out the %"),
        ("if y != 1 and 2: y += 1", "y != 1 and 2", "and x != 2"),
        ("if 25%: y += 1", "if 25%", "1d100 <= 25"),
        ("y += highest(2d6)", "highest(2d6)", "2d6kh1"),
        ("return 3d6", "3d6", "put it in a tally"),
        ("return\ny += 1", "y += 1", "never played"),
    ],
)
def test_a_likely_slip_gets_a_note(text, mark, advice):
    first, found = marked_in(loaded(game(text, WORLD)).notes[-1])
    assert advice in first
    assert found == mark


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ({"chance": "turns = 5 or 6"}, "or x == 6"),
        ({"chance": "turns = 5-7"}, "5 <= x <= 7"),
        ({"dim": "die == 4 or 6"}, "or x == 6"),
        ({"dim": "1d100 <= 30%"}, "Leave out the %"),
        ({"dim": "50%"}, "1d100 <= 50"),
    ],
)
def test_a_question_or_a_policy_that_would_be_misread_is_refused(given, advice):
    with pytest.raises(InputError, match=advice):
        run("lantern", n=10, **given)


@pytest.mark.parametrize(
    ("more", "advice"),
    [
        ("[choices]\nrest = '50%'", "1d100 <= 50"),
        ("[formulas]\nlow = 'x == 1 or 2'", "or x == 2"),
        ("[metrics]\nlow = 'x == 1-2'", "1 <= x <= 2"),
    ],
)
def test_a_declaration_that_would_be_misread_gets_a_note(more, advice):
    assert advice in loaded(game("x += 1", more)).notes[-1]
