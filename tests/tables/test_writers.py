"""`export --out book.xlsx`, and `--rules book.xlsx`."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simcore
from simcore import InputError
from simcore.dice.distribution import parse_dice
from simcore.tables.build import build_table
from simcore.tables.readers import parse_rules
from simcore.tables.table import Row, Table
from simcore.tables.writers import table_csv, table_markdown, workbook_bytes
from tests.helpers import csv_rows, house, scenario, shell
from tests.tables.reading import table, workbook

HOUSE = """
tallies = ["storms"]
[settings]
reroll_at = -3
move_faster = true
base_time = 7.4
peril = "2/5/3"
gale = { default = 2, min = 0, max = 9, help = "days lost to a gale" }
[rules]
blow = '''
if gale > 1:

    delay += gale
'''
[tables.falling_prey]
dice = "3d6dl1"
effect = "blow"
rows = [
  { roll = "2-5", result = "=1+1", effect = "storms += 1; roll history", worth = -2.5 },
  { roll = "6-12", result = "3-5", effect = "roll what_the_storm_leaves_on_the_road", worth = 0 },
]
[tables.history]
dice = "4dF"
rows = [{ roll = "-4 to -1", result = "#N/A" }, { roll = "0+", result = "007" }]
[tables.what_the_storm_leaves_on_the_road]
dice = "d66"
deck = true
rows = [{ roll = "11-66", result = "'=x", effect = "delay += 1" }]
"""


def in_force(system, rules):
    book = scenario(system, rules).rulebook
    return book.tables, book.tallies, book.default_values, simcore.export(system, rules=rules)


@pytest.fixture
def edited(write):
    """Exports journeys, and changes the workbook."""

    def edited(change):
        simcore.export("journeys", out="book.xlsx")
        book = openpyxl.load_workbook("book.xlsx")
        change(book)
        book.save("book.xlsx")
        return "book.xlsx"

    return edited


@pytest.mark.parametrize(("system", "text"), [("hexcrawl", ""), ("journeys", HOUSE)])
def test_everything_reads_back_the_same(system, text, write):
    simcore.export(system, rules=house(text), out="book.xlsx")
    assert in_force(system, "book.xlsx") == in_force(system, house(text))


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_it_survives_a_spreadsheet_program(kind, write, tmp_path):
    simcore.export("journeys", rules=house(HOUSE), out="book.xlsx")
    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    subprocess.run([*office, "--convert-to", kind, "--outdir", "saved", "book.xlsx"], check=True)
    assert in_force("journeys", f"saved/book.{kind}") == in_force("journeys", house(HOUSE))


def test_rolls_and_users_text_are_in_cells_of_text(write):
    simcore.export("journeys", rules=house(HOUSE), out="book.xlsx")
    sheet = openpyxl.load_workbook("book.xlsx")["falling_prey"]
    cells = [sheet[name] for name in ("A2", "B2", "B3")]
    assert [(c.value, c.data_type, c.number_format) for c in cells] == [
        (text, "s", "@") for text in ("2 to 5", "=1+1", "3-5")
    ]
    assert sheet.column_dimensions["A"].number_format == "@"


TEXTS = st.sampled_from(
    ["Total", "d6", "1", "roll", "Roll again", "'", "'+1", "_x0041_", "#REF!", "TRUE", "a\\b", "雨"]
) | st.text("ab1 =+-@'\"#,;|<&*~", min_size=1, max_size=6).map(lambda t: " ".join(t.split()) or "a")


@settings(max_examples=60)
@given(
    st.lists(TEXTS, min_size=4, max_size=4),
    st.floats(-1e6, 1e6).map(lambda x: round(x, 14)),
    st.booleans(),
)
def test_any_table_reads_back_the_same(texts, worth, deck):
    rows = Row(None, 3, texts[0], texts[1], worth), Row(4, 6, texts[2], "if x:\n    y += 1")
    made = Table("t", parse_dice("d6"), rows, effect=texts[3], deck=deck)
    (draft,) = parse_rules(workbook_bytes("", [made], {}), "t.xlsx").tables
    assert build_table(draft)[0] == made


@pytest.mark.parametrize(("name", "written"), [("t.csv", table_csv), ("t.md", table_markdown)])
def test_one_table_keeps_its_own_effect_and_its_deck(name, written):
    made = Table("t", parse_dice("d2"), (Row(1, 2, "a"),), effect="x += 1", deck=True)
    assert table(name, written(made, None)) == made
    plain = replace(made, effect="", deck=False)
    assert "deck" in written(plain, made)
    assert table(name, written(plain, made)) == plain


def test_an_edit_is_played_and_compared(edited):
    def delay_every_event(book):
        for (cell,) in book["events"].iter_rows(min_row=2, min_col=3, max_col=3):
            cell.value = "delay += 1"
        book["settings"].append(["setting", "base_time", 50])

    (row,) = csv_rows(
        "compare",
        "journeys",
        "base_time=4",
        "--vs",
        edited(delay_every_event),
        "--metric",
        "days",
        "-n",
        500,
    )[:1]
    assert float(row["difference"]) > 46
    assert simcore.odds("book.xlsx", "events").tables[0].rows[0].effect == "delay += 1"


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (
            lambda book: setattr(book["events"], "title", "Road life"),
            "no sheet for the table events",
        ),
        (lambda book: book["events"].delete_rows(1, 99), "the sheet 'events' needs a table"),
        (lambda book: book["events"].cell(2, 1, "6"), "overlaps"),
        (lambda book: book["events"].cell(2, 5, "2d6"), "the dice column has both"),
        (lambda book: book["settings"].delete_rows(1), "needs the headings kind, name, value"),
        (lambda book: book["settings"].append(["seting", "peril", 2]), "Did you mean 'setting'"),
        (lambda book: book["settings"].append(["setting", "perl", 2]), "unknown setting 'perl'"),
    ],
)
def test_a_spoilt_workbook_is_refused(edited, change, says):
    with pytest.raises(InputError, match=says):
        simcore.describe("journeys", rules=edited(change))


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda book: book.create_sheet("Ideas").append(["more rain"]), "'Ideas' holds no table"),
        (lambda book: book.copy_worksheet(book["threats"]).__setattr__("title", "omens"), "omens"),
        (lambda book: book.remove(book["threats"]), "no sheet for threats"),
    ],
)
def test_a_sheet_that_is_not_used_is_named(edited, change, says):
    assert says in shell("describe", "journeys", "--rules", edited(change)).stderr


def test_a_workbook_made_by_hand_needs_only_sheets_named_for_tables(write):
    rows = [["roll", "result", "effect", "worth"], ["1-6", "Fog", "delay += 1", -1]]
    write("mine.xlsx", workbook([], ("Getting Lost", rows)))
    assert in_force("journeys", "mine.xlsx")[0]["getting_lost"].rows[0].result == "Fog"


def test_export_replaces_its_own_workbook_but_not_an_edited_one(edited):
    for _ in range(2):
        assert shell("export", "journeys", "--out", "book.xlsx").exit_code == 0
    before = Path(edited(lambda book: book["events"].cell(2, 2, "Mine"))).read_bytes()
    assert shell("export", "journeys", "--out", "book.xlsx").exit_code == 2
    assert Path("book.xlsx").read_bytes() == before
