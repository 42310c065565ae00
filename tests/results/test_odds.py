"""Files that are easy to misread, through the `odds` command."""

from pathlib import Path

import pytest

import simcore
from tests.helpers import csv_rows, shell

FILES = Path(__file__).with_name("table_files")


@pytest.mark.parametrize(
    ("name", "ways"),
    [
        ("dice-cut-short.md", {"Slow": 42, "Steady": 97, "Fast": 77}),
        ("keep-highest.md", {"low": 100, "high": 300}),
        ("drop-dice.md", {"Slow": 42, "Steady": 97, "Fast": 77}),
        ("dice-header.md", {"Rockfall": 1, "Scree": 13, "Cairn": 4, "Clear": 14}),
        ("foreign-dice.md", {"Lindwurm": 3, "Köhler": 25, "Hirten": 40, "Zöllner": 28}),
        ("halves.md", dict.fromkeys(["Ford", "Rope", "Raft", "Ferry", "Bridge", "Swim"], 1)),
        ("halves-headed.md", dict.fromkeys(["Deer", "Fox", "Hare", "Boar", "Bear", "Lynx"], 1)),
        ("lost-last-row.md", {"Barn": 1, "Inn": 1, "Ditch": 1}),
        ("steps-as-table.md", {"Quiet": 3, "Visitor": 1}),
        ("one-column.md", dict.fromkeys(["Heron", "Crow", "Wren", "Kite"], 1)),
        ("hex-describe.txt", {"heather": 3, "a peat cutter": 1, "a standing stone": 1}),
        ("digit-heading.md", {"Regen": 10, "Wolken": 16, "Sonne": 10}),
        ("one-bad-table.md", {"Light": 3, "Strong": 1}),
        (
            "pdf-paste.txt",
            {
                "A cart wheel, split along the grain and left against a milestone.": 1,
                "A boot.": 1,
                "A crate of turnips, half of them still good.": 1,
                "A signpost turned the wrong way.": 1,
            },
        ),
        ("html.md", {"Reeds": 2, "Leeches": 1}),
        ("fate-dice.md", {"Bog": 15, "Meadow": 51, "Crag": 15}),
        ("foundry-formula.json", {"Snow": 12, "Open": 24}),
        ("foundry-pack.db#Fog", {"Thin": 3, "Thick": 1}),
        ("foundry-pack.db#Ice", {"Cracks": 1, "Holds": 2}),
        ("terrain-columns.csv#d6 Shore", {"Crab": 4, "Gull": 2}),
        ("terrain-columns.csv#d6 Peaks", {"Wolf": 2, "Bear": 4}),
        ("result-first.csv#Shore", {"Wolf": 4, "Bear": 2}),
        (
            "result-first.csv#Hills",
            dict.fromkeys(["Boar", "Deer", "Fox", "Owl", "Wolf", "Bear"], 1),
        ),
        ("region-chance.csv#Heath", {"1d6 ponies": 3, "1d3 adders": 1}),
        ("weights.txt", {"Fog": 3, "Rain": 2, "Hail": 1}),
        ("same-titles.md#Wet season / Sky", {"Rain": 1, "Flood": 1}),
        ("same-titles.md#Dry season#Sky", {"Clear": 1, "Dust": 1}),
        ("block-id.md#^river", {"Rapids": 1, "Pools": 2}),
    ],
)
def test_the_odds_are_right(name, ways):
    found = [(row["result"], float(row["chance"])) for row in csv_rows("odds", FILES / name)]
    assert found == [(result, pytest.approx(n / sum(ways.values()))) for result, n in ways.items()]


def test_foundry_draws_every_result_that_holds_the_roll():
    found = simcore.odds(FILES / "foundry-shared-range.json").summary()
    assert list(found.result) == ["Empty", "Rope", "Lamp"]
    assert list(found.chance) == pytest.approx([2 / 3, 1 / 3, 1 / 3])


@pytest.mark.parametrize("form", ["table", "csv", "json", "markdown"])
def test_a_bad_table_is_reported_once_beside_the_good_one(form):
    result = shell("odds", FILES / "one-bad-table.md", "--format", form)
    assert result.exit_code == 0
    assert "Light" in result.stdout
    assert " ".join((result.stdout + result.stderr).split()).count("3 to 6 overlaps 1 to 3") == 1


def test_a_bad_table_is_refused_when_it_is_the_one_asked_for():
    result = shell("odds", FILES / "one-bad-table.md#Tide")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "line 11" in result.stderr


def test_what_is_not_taken_for_a_table_is_named():
    assert "Making camp" in shell("odds", FILES / "steps-as-table.md").stderr
    steps = simcore.odds(f"{FILES}/steps-as-table.md#Making camp", dice="d3")
    assert list(steps.summary().chance) == pytest.approx([1 / 3] * 3)


def test_an_open_document_workbook_as_libreoffice_saves_it():
    """Weather has merged cells and formulas, Road shows #NAME?, and a hidden sheet #DIV/0!."""
    odds = simcore.odds(FILES / "book.ods")
    (weather,) = odds.tables
    assert [(row.result, row.effect, row.worth) for row in weather.rows] == [
        ("Rain", "delay += 1", -2),
        ("Rain", "delay += 1", 2),
        ("Sun", "", 0),
    ]
    (refusal,) = odds.refusals
    assert "table Road, row 2: cell C2 shows an error, #NAME?" in refusal


@pytest.mark.parametrize(
    ("source", "says"),
    [
        (FILES / "two-dice.md", "two rolls, 'd2' and then 'd3'"),
        (FILES / "lower-of-two.md", "both 1d4 and 2d4"),
        (FILES / "price-list.md", "no column holds rolls"),
        (FILES / "die-plus-rating.md", "--modifier"),
        ("10d10>7", r"count\("),
    ],
)
def test_a_refusal_names_the_true_cause(source, says):
    with pytest.raises(simcore.InputError, match=says):
        simcore.odds(source)


def test_dice_that_could_not_give_the_rows_do_not_matter(write):
    text = (FILES / "stat-line.md").read_text()
    for content in (text, text.replace("### Raider bands", ""), text.replace("or d6", "or d10")):
        chances = simcore.odds(write("t.md", content)).summary().chance
        assert list(chances) == pytest.approx([1 / 6] * 6)


def test_rows_need_only_cover_the_modified_roll():
    chances = simcore.odds(FILES / "die-plus-rating.md", modifier=2).summary().chance
    assert list(chances) == [0.25, 0.75, 0]


def test_polish_dice_that_could_be_roll_and_keep_get_a_note():
    assert "5d10!!kh3" in simcore.odds("5k3").notes[0]


@pytest.mark.parametrize("form", ["table", "csv", "json", "markdown"])
@pytest.mark.parametrize("cell", ["a\0b", "a\x1b[31mb", "a\x1b]0;b\x07"])
def test_control_codes_in_a_cell_are_never_printed(cell, form, write):
    rows = "".join(f"{n},Rain and wind\n" for n in range(2, 7))
    result = shell("odds", write("t.csv", f"d6,result\n1,{cell}\n{rows}"), "--format", form)
    assert result.exit_code == 0
    assert not set(result.stdout + result.stderr) & set("\0\x1b\x07")
