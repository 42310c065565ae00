import pytest

import simcore
from tests.helpers import house

GAME = """
tallies = ["days"]
[credit]
work = "Snow Roads"
author = "Nobody"
licence = "CC BY 4.0"
notice = "This includes material from Snow Roads."
[choices.pace]
default = "slow"
options = { slow = { miles = 9 }, fast = { miles = 15 } }
[state]
to_go = { start = 30, decimals = true }
sky = { options = ["Fair", "Snow"], start = "Fair" }
[fates]
frozen = "froze"
[rules]
journey = '''
each day while to_go > 0:
    days += 1
    let gait = choose pace
    to_go -= gait.miles
    if sky == "Snow": stop frozen
'''
"""


def test_it_shows_words_decimals_options_fates_and_the_licence():
    text = " ".join(simcore.describe(house(GAME)).text().split())
    for words in (
        "CC BY 4.0",
        "includes material",
        "Fair or Snow",
        "decimals",
        "pace=fast miles 15",
        "frozen they froze",
    ):
        assert words in text


def test_a_swept_option_is_named_in_words():
    verdict = simcore.sweep(house(GAME), pace=["slow", "fast"], n=100).verdict()
    assert verdict == "The mean of days runs from 2 (pace fast) to 4 (pace slow)."


def test_only_a_shipped_games_tables_are_called_built_in():
    table = "[tables.omens]\ndice = '1d2'\nrows = [{ result = 'Owl' }, { result = 'Crow' }]"
    assert "2 rows, from house.toml" in simcore.describe(house(GAME + table)).text()
    assert "6 rows, built in" in simcore.describe("cairn").text()


def test_a_table_file_that_is_named_as_the_game_is_told_apart():
    with pytest.raises(simcore.InputError, match=r"is not a game\. If it holds a table"):
        simcore.describe("marsh.md")
