import datetime
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simcore
from simcore import InputError
from simcore.tables.build import build_table
from simcore.tables.readers import parse_drafts
from tests.tables.reading import table, workbook

CLEAN = """roll,result,effect,worth
1-3,Café,delay += 1; roll threats,-1.5
4-5,Mud,,0
6,Sun,delay -= 1,2
"""
ROWS = [
    (1, 3, "Café", "delay += 1; roll threats", -1.5),
    (4, 5, "Mud", "", 0),
    (6, 6, "Sun", "delay -= 1", 2),
]


CELLS = [line.split(",") for line in CLEAN.splitlines()]
SEMICOLONS = """roll;result;effect;worth
1-3;Café;"delay += 1; roll threats";-1,5
4-5;Mud;;0
6;Sun;delay -= 1;2
"""
MARKDOWN = "\n".join(f"| {' | '.join(row)} |" for row in [CELLS[0], ["---"] * 4, *CELLS[1:]])
TOML = (
    "[tables.t]\nrows = [\n"
    + "".join(
        f'{{ roll = "{roll}", result = "{result}", effect = "{effect}", worth = {worth} }},\n'
        for roll, result, effect, worth in CELLS[1:]
    )
    + "]"
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", CLEAN),
        ("t.CSV", SEMICOLONS),
        ("t.csv", "Roll on this, when lost\n" + CLEAN),
        ("t.csv", "sep=;\n" + SEMICOLONS),
        ("t.tsv", CLEAN.replace(",", "\t")),
        *[("t.csv", CLEAN.encode(encoding)) for encoding in ("utf-8-sig", "utf-16", "cp1252")],
        ("t.csv", CLEAN.replace("\n", "\r\n")),
        ("t.csv", "Weather, by me,,\n\n" + CLEAN.replace("\n", "\n,,,\n") + "Last edited in May\n"),
        (
            "t.csv",
            CLEAN.replace("roll,result,effect,worth", " D6 , RESULT,Effect ,Worth").replace(
                ",M", ", M"
            ),
        ),
        ("t.csv", "".join(f",{','.join(row[::-1])}\n" for row in CELLS)),
        ("t.csv", "".join(",".join(column) + "\n" for column in zip(*CELLS, strict=True))),
        (
            "t.csv",
            CLEAN.replace("roll,", "weight,")
            .replace("1-3", "3")
            .replace("4-5", "2")
            .replace("6,", "1,")
            + "6,Total",
        ),
        (
            "t.xlsx",
            workbook(
                [["My table"], [], *CELLS[:3], [6, "Sun", "delay -= 1", 2.0]], ("Notes", [["none"]])
            ),
        ),
        ("t.md", "# Weather\n\nSome words.\n\n" + MARKDOWN.replace("1-3", "**1–3**")),
        *[
            ("t.toml", TOML.encode(encoding))
            for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")
        ],
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else value[:24],
)
def test_every_form_gives_the_clean_table(name, content):
    made = table(name, content)
    assert str(made.dice) == "1d6"
    assert [(r.low, r.high, r.result, r.effect, r.worth) for r in made.rows] == ROWS


def foundry(formula, *results):
    return json.dumps({"name": "T", "formula": formula, "results": results})


@pytest.mark.parametrize(
    ("name", "content", "chances"),
    [
        ("t.md", "|d66|x|\n|-|-|\n|11-12|a|\n|13-21|b|\n|22-66|c|", {"a": 2, "b": 5, "c": 29}),
        ("t.md", "|2d6kh1|x|\n|-|-|\n|1-5|a|\n|6|b|", {"a": 25, "b": 11}),
        ("t.md", "||||\n|-|-|-|\n|2|3-11|12|\n|a|b|c|", {"a": 1, "b": 34, "c": 1}),
        ("t.md", "|||\n|-|-|\n|**d6+mod**|**x**|\n|<=2|a|\n|>=3|b|", {"a": 12, "b": 24}),
        ("t.md", "|d4|x|d4|x|\n|-|-|-|-|\n|1|a|3|c|\n|2|b|4|d|", dict.fromkeys("abcd", 9)),
        ("t.md", "1. a\n1. b\n   - 1-2: inner\n1. c", dict.fromkeys("abc", 12)),
        ("t.md", "**1.** a\n- 1-2: inner\n\n**2-4.** b", {"a": 9, "b": 27}),
        ("t.md", "## Moods (2d4)\n- 2-4: a\n- 5-8: b", {"a": 13.5, "b": 22.5}),
        ("t.csv", "1-25,a\n26-00,b", {"a": 9, "b": 27}),
        ("t.csv", "result,weight\na,25%\nb,75%", {"a": 9, "b": 27}),
        ("t.csv", "min,max,result\n1,1,a\n2,4,b", {"a": 9, "b": 27}),
        (
            "t.json",
            foundry(
                "1d4", {"text": "a", "range": [1, 1], "weight": 9}, {"text": "b", "range": [2, 4]}
            ),
            {"a": 9, "b": 27},
        ),
        (
            "t.json",
            foundry(
                "1d2",
                {"name": "", "description": "<p>a</p>", "range": [1, 1]},
                {"name": "b", "range": [2, 2]},
            ),
            {"a": 18, "b": 18},
        ),
    ],
)
def test_layouts_and_dice(name, content, chances):
    made = table(name, content)
    found = dict(zip((row.result for row in made.rows), made.chances() * 36, strict=True))
    assert found == pytest.approx(chances)


@given(st.text("–−’é…", min_size=1, max_size=2), st.sampled_from(["utf-8", "utf-16", "cp1252"]))
def test_a_few_signs_among_plain_text_are_decoded_rightly(signs, encoding):
    signs = signs.replace("−", "-") if encoding == "cp1252" else signs
    text = CLEAN.replace("Café", f"a{signs}")
    assert table("t.csv", text.encode(encoding)).rows[0].result == f"a{signs}"


def test_stars_in_a_markdown_effect_multiply():
    assert (
        table("t.md", "|d1|result|effect|\n|-|-|-|\n|1|*a*|x += 2*3*4|").rows[0].effect
        == "x += 2*3*4"
    )


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("t.csv", "d6,x\n1-2,a\n4-6,b", "row 2: 3 has no row"),
        ("t.csv", "d6,x\n1-3,a\n3-6,b", r"row 3: the roll 3 to 6 overlaps 1 to 3 \(row 2\)"),
        ("t.csv", "d6,x\n1-6,a\n7,b", "row 3: the roll 7 cannot come up"),
        ("t.csv", "d6,x\n1-2,a\n03-May,b\n6,c", "row 3: .* is a date"),
        ("t.csv", "d6,x\n1-2,a\n46086,b\n6,c", "looks like a date"),
        (
            "t.xlsx",
            workbook([["d6", "x"], [1, "a"], [datetime.date(2027, 2, 6), "b"]]),
            "row 3: .* is a date",
        ),
        ("t.csv", "1,a\n2+,b", "--dice"),
        ("t.csv", "1x,a\n2,b\n3,c", "row 1: '1x' is not a roll"),
        ("t.csv", "roll,result,effect\n1,a,x += max(1,2)", "more cells than headings"),
        ("t.csv", 'roll,result\n1,"a\n2,b', "never closed"),
        ("t.csv", "roll,result,efect\n1,a,x += 1", "Did you mean effect"),
        ("t.csv", "", "no table was found"),
        ("t.csv", "roll,result\n" + "1,a\n" * 11_000, "too big"),
        ("t.json", foundry("1d3", {"text": "a", "range": [1, 2]}), "3 has no row"),
        ("t.json", "[" * 100_000, "not valid JSON"),
        ("t.json", "{}", "not a Foundry RollTable"),
        ("t.xlsx", "words", "not a workbook"),
        ("t.xlsx", workbook([["d1", "x", "effect"], [1, "a", "#NAME?"]]), "cell C2 shows an error"),
        ("t.toml", "format = 2", "newer simcore"),
        ("t.docx", "", "not a kind of file"),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else value[:24],
)
def test_a_fault_is_named(name, content, says):
    with pytest.raises(InputError, match=says):
        table(name, content)


SEASONS = (
    "## Sky\n|d2|Spring|Winter|\n|-|-|-|\n|1|Rain|Snow|\n|2|Sun|Ice|\n\n## Road\n1. Dry\n2. Wet"
)


def test_headings_and_columns_pick_a_table(write):
    write("w.md", SEASONS)
    assert list(simcore.odds("w.md").summary().table) == ["Sky", "Sky", "Road", "Road"]
    assert list(simcore.odds("w.md", column="winter").summary().result) == ["Snow", "Ice"]
    assert list(simcore.odds("w.md#road").summary().result) == ["Dry", "Wet"]
    with pytest.raises(InputError, match=r'Say which: "w.md#Sky" or "w.md#Road"'):
        simcore.run("hexcrawl", table="hazard_thing=w.md")


def test_a_modifier_past_the_end_takes_the_end_row():
    chances = simcore.odds("journeys", "events", modifier=2).summary().chance
    assert list(chances * 216) == pytest.approx([1, 19, 15, 73, 108])
    assert list(simcore.odds("journeys", "threats", modifier=9).summary().chance) == [0, 0, 0, 1]


PIECES = [
    *',;|\n\n"-#* \t',
    "1",
    "2-6",
    "roll",
    "d6",
    "weight",
    "effect",
    "x",
    "|-|-|",
    "1. ",
    "min",
    "max",
    "dice",
]


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from(["t.csv", "t.md"])
)
def test_any_file_is_a_table_or_a_clear_refusal(text, name):
    with suppress(InputError):
        for draft in parse_drafts(text.encode(), name):
            assert build_table(draft)[0].chances().sum() == pytest.approx(1)
