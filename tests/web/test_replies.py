"""The engine's side of the page, with no browser."""

import base64
import json
import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simcore.web import rule_file
from simcore.web.catalog import catalog_of
from simcore.web.replies import reply
from simcore.web.rule_file import CELLS, EditorTable
from tests.helpers import WORD_LADDER


@pytest.fixture(scope="module")
def catalog():
    return catalog_of(["journeys"], None, None)


def asked(catalog, ask, work=(), **options):
    work = {"system": "journeys", "settings": {}, "tables": {}} | dict(work)
    return reply(catalog, json.dumps({"ask": ask, "work": work, **options}), lambda _: None)


def uploaded(catalog, text, **work):
    return asked(
        catalog, "upload", work, name="a.toml", data=base64.b64encode(text.encode()).decode()
    )


CELL = st.text(max_size=8) | st.sampled_from(["'''", '"', "\\", "-3", "\n[rules]"])


@settings(max_examples=60)
@given(CELL, st.lists(st.fixed_dictionaries(dict.fromkeys(CELLS, CELL)), max_size=3))
def test_whatever_is_typed_in_a_table_is_in_the_file(name, rows):
    sheet = EditorTable("1d6", "", False, rows)
    text = rule_file.with_sheets("# Mine.\ntallies = ['a']", {name: sheet}, {})
    written = tomllib.loads(text)["tables"][name]["rows"]
    assert [{k: str(v) for k, v in row.items()} for row in written] == [
        rows[n] for n in sheet.filled
    ]
    assert text.startswith("# Mine.")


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


def test_uploaded_defaults_hold_and_a_games_declarations_stay(catalog):
    text = 'tallies = ["drips"]\n[settings]\noil = 10\n[choices]\ndim = true'
    work = uploaded(catalog, text, system="lantern", settings={"oil": "4"})["work"]
    game = tomllib.loads(work["text"])
    assert (game["settings"]["oil"]["default"], game["settings"]["oil"]["max"]) == (10, 12)
    assert game["tallies"] == ["turns", "stumbles", "drips"]
    assert work["settings"] == {}
    controls = asked(catalog, "form", work)["form"]["controls"]
    assert {c["name"]: c["usual"] for c in controls} == {"oil": "10", "dim": "true"}


@pytest.mark.parametrize("system", ["journeys", "hexcrawl", "lantern", "ironsworn", "cards"])
def test_tables_sent_back_as_they_came_play_as_they_did(catalog, system):
    work = {"system": system}
    form = asked(catalog, "form", work)["form"]
    again = asked(catalog, "form", work | {"tables": form["sheets"], "tallies": form["tallies"]})
    assert (again["problems"], again["form"]["edited"]) == ([], [])
    assert again["form"]["controls"] == form["controls"]


def test_a_page_opens_with_house_rules_and_table_files(write):
    rules = write("house.toml", '[rules]\nevent = "delay += 1"')
    table = write("peril.csv", "roll,result,effect,worth\n3-18,Just so,,0\n")
    form = asked(catalog_of(["journeys"], [rules], [f"true_peril={table}"]), "form")["form"]
    assert form["edited"] == ["true_peril"]
    assert tomllib.loads(form["text"])["rules"]["event"].strip() == "delay += 1"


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


def test_no_message_speaks_of_the_command_lines_options(catalog):
    data = base64.b64encode(b"roll,result\n5-9,Low\n10-23,High\n").decode()
    unsure = asked(catalog, "upload", name="a.csv", data=data, table="new")
    headless = asked(catalog, "form", {"system": "lantern", "text": "tallies = ['a']"})
    for said in (unsure, headless):
        assert "--" not in said["problems"][0]["message"]


@pytest.mark.parametrize(
    ("work", "rungs"),
    [
        ({"system": "climb", "game": WORD_LADDER}, ["soft", "rough", "cliff"]),
        ({"settings": {"peril": "3/2"}}, [f"{n + 1}/{n}" for n in range(1, 9)]),
    ],
)
def test_a_ladder_can_be_of_words_or_of_stages(catalog, work, rungs):
    said = {"more": {}}
    while "more" in said:
        said = asked(catalog, "advice", work, **said["more"])
    assert re.findall(r'id="rung-([^"]+)"', said["html"]["advice"]) == rungs


COMMENTED = """# Above all.
[tables.threats]  # Beside the heading.
# Under the heading.
dice = "1d6"
rows = [
  # Above wolves.
  { roll = "1-2", result = "Wolves # three", effect = "", worth = -1 },  # Beside wolves.
  { roll = "3-4", result = "Bears", effect = "", worth = -1 },  # Beside bears.
  { roll = "5-6", result = "Bats", effect = "", worth = -1 },
]

# Above the rules.
[rules]
event = "delay += 1"
"""


def test_editing_a_cell_changes_that_row_alone(catalog):
    sheet = asked(catalog, "form", {"text": COMMENTED})["form"]["sheets"]["threats"]
    sheet["rows"][1]["result"] = "Boars"
    text = asked(catalog, "form", {"text": COMMENTED, "tables": {"threats": sheet}})["form"]["text"]
    changed = [line for line in COMMENTED.splitlines() if line not in text.splitlines()]
    assert len(changed) == 1
    assert re.search("Boars.*# Beside bears", text)


@settings(max_examples=40, deadline=None)
@given(st.none() | st.lists(st.sampled_from(["Wolves # three", "Bears", "Bats", "A", "B"])))
def test_no_edit_to_a_table_deletes_a_comment(results):
    rows = [dict(zip(CELLS, ("1", result, "", "0"), strict=True)) for result in results or ()]
    sheet = None if results is None else EditorTable("1d6", "", False, rows)
    text = rule_file.with_sheets(COMMENTED, {"threats": sheet}, {})
    assert all(comment in text for comment in re.findall(r"# [A-Z].*", COMMENTED))
    written = tomllib.loads(text).get("tables", {}).get("threats", {"rows": []})["rows"]
    assert [row["result"] for row in written] == (results or [])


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


def test_a_refusal_names_the_stage_at_fault(catalog):
    (problem,) = asked(catalog, "plan", {"settings": {"peril": "4/1", "min_peril": "2"}})[
        "problems"
    ]
    assert (problem["setting"], problem["stage"]) == ("peril", 2)


def test_a_changed_example_is_not_credited_as_its_authors_rules(catalog):
    text = catalog["ironsworn"].text
    work = {"system": "ironsworn", "text": text + "# A comment changes no rule."}
    assert "changed" not in asked(catalog, "form", work)["form"]["credit"]
    work["text"] = re.sub(r'result = "', 'result = "My ', text, count=1)
    assert "A changed version of" in asked(catalog, "form", work)["form"]["credit"]
    for kind in ("svg", "markdown", "rules", "report"):
        assert "changed version" in asked(catalog, "file", work, kind=kind)["file"]["text"], kind
    assert "changed from" in asked(catalog, "file", work, kind="csv")["file"]["name"]


def bars(svg):
    """Each bar's colour, from left to right."""
    return re.findall(r'<rect class="fill-(\w+)"', svg)


def test_with_at_least_the_low_runs_are_the_misses_and_the_worst(catalog):
    work = {"system": "usage_die", "aim": "least", "deadline": "25"}
    colours = bars(asked(catalog, "file", work, kind="svg")["file"]["text"])
    assert (colours[0], colours[-1]) == ("late", "bar")
    assert "with the lowest" in asked(catalog, "story", work, journey="worst")["html"]["story"]


def test_a_last_bar_that_holds_late_parties_shows_them(catalog):
    svg = asked(catalog, "file", {"system": "hexcrawl"}, kind="svg")["file"]["text"]
    last = re.search(r"the last bar is (\d+)", svg)[1]
    svg = asked(catalog, "file", {"system": "hexcrawl", "deadline": last}, kind="svg")
    assert bars(svg["file"]["text"])[-3:] == ["bar", "bar", "late"]


def test_where_no_party_arrives_there_is_no_empty_chart_and_the_counts_stand(catalog):
    work = {"system": "hexcrawl", "settings": {"max_days": "2"}}
    html = asked(catalog, "plan", work)["html"]
    assert "No party arrives" in html["answer"]
    assert "<svg" not in html["answer"]
    assert re.search(r"<b>[\d.]+</b>\s*<h3>Encounters", html["trouble"])


def test_pasted_rolls_and_results_keep_the_effects_of_rows_with_the_same_name(catalog):
    old = asked(catalog, "form")["form"]["sheets"]["events"]["rows"][0]
    data = base64.b64encode(f"3-9\t{old['result']}\n10-18\tA new thing\n".encode()).decode()
    said = asked(catalog, "upload", name="pasted.txt", data=data, table="events")
    rows = said["found"][0]["sheet"]["rows"]
    assert [row["effect"] for row in rows] == [old["effect"], ""]
    assert old["effect"]
    assert "Fill in" in said["notes"][-1]
