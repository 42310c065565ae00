"""Editing tables and rules in the page. Nothing that was typed is ever lost."""

import re
from pathlib import Path

import pytest

from tests.helpers import shell
from tests.web.visitor import expect, printed_chance

SLOWER = "delay += 3"
OMENS = """
tallies = ["omens"]
[tables.true_peril]
dice = "1d6"
rows = [{ roll = "1-6", result = "An omen", effect = "omens += 1; peril += 1", worth = 0 }]
"""


@pytest.mark.long
def test_typing_goes_on_while_a_mistake_comes_and_goes(you, write):
    you.edit("events", "Row 2 effect", "dealy += 1")
    you.box("Row 4 result").fill("")
    you.page.keyboard.type("A long")
    you.sees(re.compile("row 2.*dealy"))
    you.sees("dealy", "#row-2 .problem")
    you.page.keyboard.type(" wait")
    you.type("Row 2 effect", "delay += 1")
    you.box("Row 4 result").press("End")
    you.page.keyboard.type(" in")
    expect(you.page.locator("#problems")).to_be_empty()
    you.page.keyboard.type(" the rain")
    assert b'"A long wait in the rain"' in you.download("Download the rules")


def test_a_typo_stops_the_figures_everywhere_and_loses_no_edit(you, write):
    you.edit("events", "Row 3 effect", SLOWER)
    you.type("Row 4 effect", "dealy += 1")
    you.page.locator("#table").select_option("threats")
    you.upload("Upload rules", "omens.toml", OMENS)
    you.sees("omens.toml is in play")
    assert all(text in you.download("Download the rules") for text in (b"+= 3", b"dealy", b"omen"))
    you.press("Share")
    you.sees(re.compile("events, row 4.*dealy"))
    you.has_no_figures()
    you.page.get_by_role("button", name="Figures").click()
    you.sees("nothing to take away")
    you.press("Go to the table")
    expect(you.box("Row 3 effect")).to_have_value(SLOWER)
    you.type("Row 4 effect", "")
    rules = you.saved_rules(write)
    you.has_chance(printed_chance("journeys", "--rules", rules))
    you.sees("Omens", "#changes .moved")


@pytest.mark.on("app")
def test_a_refused_upload_changes_no_table_then_or_later(you):
    you.edit("threats", "Row 1 result", "Mine")
    you.page.locator("#table").select_option("events")
    before = you.download("Download the rules")
    you.upload("Upload a table", "gappy.csv", "roll,result,effect,worth\n3-8,A,,0\n12-18,B,,0\n")
    you.sees(re.compile("Nothing was changed.*gappy.csv"))
    you.page.locator("#table").select_option("threats")
    expect(you.box("Row 1 result")).to_have_value("Mine")
    assert you.download("Download the rules") == before


@pytest.mark.on("app")
def test_going_back_to_the_rules_as_written_can_be_undone(you, write):
    you.edit("events", "Row 3 effect", SLOWER)
    edited = printed_chance("journeys", "--rules", you.saved_rules(write))
    you.press("Back to the rules as written")
    you.has_chance(printed_chance("journeys"))
    you.page.locator("header").get_by_role("button", name="Undo").click()
    expect(you.box("Row 3 effect")).to_have_value(SLOWER)
    you.has_chance(edited)
    you.page.keyboard.press("Control+y")
    you.has_chance(printed_chance("journeys"))


def test_every_metric_that_moved_is_shown_beside_what_was_changed(you):
    you.edit("events", "Row 3 effect", "side_adventures += 5")
    expect(you.page.locator(".moved h3")).to_have_text(["Side adventures"])
    before, after = map(float, you.page.inner_text(".moved .help").split("→"))
    assert 4.7 < after / before < 5.3
    you.sees("side_adventures += 1", "#changes del")
    you.sees("side_adventures += 5", "#changes ins")


def test_a_table_is_added_pasted_and_rolled_on(you, write):
    you.press("Tables")
    you.type("Counts for effects to add to", "storms")
    you.type("Name of the new table", "Bad weather")
    you.press("Add the table")
    you.sees("nothing rolls on the", "#changes")
    you.type("From a blog, a spreadsheet or Markdown", "1-2\tStorm\n3-6\tDrizzle\n")
    you.press("Use these rows")
    expect(you.box("Row 2 result")).to_have_value("Drizzle")
    you.sees("33.3%", "#row-1")
    you.type("Row 1 effect", "storms += 1; delay += 4")
    you.edit("events", "Row 4 effect", "roll bad_weather")
    you.has_chance(printed_chance("journeys", "--rules", you.saved_rules(write)))
    you.sees("Storms", "#changes .moved")


def test_a_workbook_a_web_page_and_an_old_encoding_are_read(you, write):
    shell("export", "journeys", "--rules", write("omens.toml", OMENS), "--out", "book.xlsx")
    you.press("Tables")
    you.upload("Upload rules", "book.xlsx", Path("book.xlsx").read_bytes())
    you.has_chance(printed_chance("journeys", "--rules", "omens.toml"))
    you.type("Name of the new table", "skies")
    you.press("Add the table")
    rows = [("d2", "Summer", "Winter"), (1, "Sun", "Sleet"), (2, "Haze", "Snow")]
    cells = "".join("<tr><td>{}<td>{}<td>{}".format(*row) for row in rows)
    you.upload("Upload a table", "skies.html", f"<table>{cells}</table>")
    you.page.locator("#dock").get_by_role("button", name="Winter").click()
    expect(you.box("Row 2 result")).to_have_value("Snow")
    french = "d2;résultat\n1;Tempête de neige\n2;Brouillard épais\n"
    you.upload("Upload a table", "ciel.csv", french.encode("cp1252"))
    expect(you.box("Row 2 result")).to_have_value("Brouillard épais")


@pytest.mark.on("app")
def test_table_edits_go_on_in_the_rule_text(you):
    you.edit("events", "Row 3 effect", SLOWER)
    you.press("Rules")
    text = you.box("Rule text")
    expect(text).to_have_value(re.compile(r"delay \+= 3"))
    text.fill(text.input_value().replace(SLOWER, "delay += 4"))
    you.press("Tables")
    expect(you.box("Row 3 effect")).to_have_value("delay += 4")


@pytest.mark.on("app")
def test_a_sound_table_is_only_offered_if_another_in_the_file_was_refused(you):
    you.edit("threats", "Row 1 result", "Mine")
    notes = "# Threats\n\nd6\n1-2 Wolves\n5-6 Bears\n\n# Weather\n\nd6\n1-3 Rain\n4-6 Sun\n"
    you.upload("Upload a table", "notes.md", notes)
    you.sees("Which table of notes.md")
    expect(you.box("Row 1 result")).to_have_value("Mine")


@pytest.mark.on("app")
@pytest.mark.long
def test_a_column_is_added_and_read_by_a_rule(you, write):
    you.press("Rules")
    you.press("A blank game")
    expect(you.box("Rule text")).to_have_value(re.compile("roll weather"))
    you.press("Tables")
    you.type("Name of the new column", "Speed")
    you.press("Add the column")
    you.type("Row 1 speed", "7")
    you.type("Row 2 speed", "30")
    you.press("Rules")
    text = you.box("Rule text")
    expect(text).to_have_value(re.compile("speed = 30"))
    farther = text.input_value().replace("default = 60", "default = 200")
    text.fill(farther.replace("roll weather", "miles_left -= draw(weather).speed"))
    you.has_chance(re.compile(r"^(27\.[5-9]|28\.[0-3])%"))  # no storm in 7 days: 27.9%
