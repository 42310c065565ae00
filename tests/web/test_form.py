"""What the controls and editors are drawn from."""

import pytest

from simcore.web.rule_file import CELLS
from tests.web.asking import asked


def test_a_mistake_and_the_odds_are_placed_by_the_rows_on_the_screen(catalog):
    cells = [("", "", "", ""), ("2-6", "Often", "", "0"), ("1", "Seldom", "", "0")]
    rows = [dict(zip(CELLS, row, strict=True)) for row in cells]
    work = {"tables": {"threats": {"dice": "1d6", "effect": "", "deck": False, "rows": rows}}}
    odds = asked(catalog, "form", work)["form"]["odds"]["threats"]
    assert [words.partition("%")[0] for words in odds] == ["", "83.3", "16.7"]
    rows[2]["effect"] = "dealy += 1"
    (problem,) = asked(catalog, "form", work)["problems"]
    assert (problem["table"], problem["row"]) == ("threats", 3)
    assert "row 3" in problem["message"]


@pytest.mark.parametrize("system", ["journeys", "hexcrawl", "lantern", "ironsworn", "mausritter"])
def test_tables_sent_back_as_they_came_play_as_they_did(catalog, system):
    work = {"system": system}
    form = asked(catalog, "form", work)["form"]
    again = asked(catalog, "form", work | {"tables": form["sheets"], "tallies": form["tallies"]})
    assert (again["problems"], again["form"]["edited"]) == ([], [])
    assert again["form"]["controls"] == form["controls"]


def test_taking_out_edits_gives_a_whole_game_its_table_back(catalog):
    text = catalog["lantern"].text.replace("A spill", "A flood")
    form = asked(catalog, "form", {"system": "lantern", "text": text, "tables": {"mishaps": None}})
    assert (form["problems"], form["form"]["edited"]) == ([], [])


def test_one_broken_table_hides_no_other_and_broken_text_locks_them_all(catalog):
    text = '[tables.threats]\nrows = [{ roll = "1-6", result = "Mine", effect = "", worth = 0 }]'
    emptied = {"dice": "3d6", "effect": "", "deck": False, "rows": []}
    said = asked(catalog, "form", {"text": text, "tables": {"events": emptied}})
    assert said["problems"][0]["table"] == "events"
    assert said["form"]["sheets"]["threats"]["rows"][0]["result"] == "Mine"
    assert said["form"]["is_readable"]
    said = asked(catalog, "form", {"text": text[:-1]})
    assert (said["form"]["is_readable"], said["form"]["text"]) == (False, text[:-1])


@pytest.mark.parametrize(
    ("typed", "chip"),
    [
        ({"planned_days": "10", "peril": "3/3/3"}, "10 days in each of 3 stages"),
        ({"planned_days": "4//"}, "4 days in stage 1, none in stage 2, none in stage 3"),
        ({"passage": "false/true"}, "no in stage 1, yes in stage 2"),
        ({"research": "2", "peril": "3/4"}, "2 in stage 1"),
        ({"distance": "very_far", "skill": "lots"}, "very far"),
    ],
)
def test_a_chip_says_what_is_played_in_words(catalog, typed, chip):
    assert asked(catalog, "plan", {"settings": typed})["typed"]["chips"][next(iter(typed))] == chip


def test_a_choice_with_options_lists_them_and_its_example_plays(catalog):
    controls = asked(catalog, "form", {"system": "srd5"})["form"]["controls"]
    (pace,) = (control for control in controls if control["name"] == "pace")
    assert {"slow", "normal", "fast"} <= dict(pace["options"]).keys()
    said = asked(catalog, "plan", {"system": "srd5", "settings": {"pace": pace["example"]}})
    assert not said.get("problems")


def test_an_unused_setting_leads_to_the_change_that_makes_it_count(catalog):
    assert asked(catalog, "switch", name="cover")["settings"] == {"move_faster": "true"}
