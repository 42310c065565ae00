"""However a table is laid out, each line and cell is understood or named."""

import json

import pytest

import simcore
from simcore import InputError
from simcore.tables.build import build_table
from simcore.tables.readers import parse_drafts
from tests.tables.reading import table, tables, ways, workbook


def short(value):
    return "bytes" if isinstance(value, bytes) else str(value)[:30]


def summary(name, content):
    """As `1d4 a3 b1; 1d2 c1 d1`: each table's dice, and its results with their ways."""
    return "; ".join(
        " ".join([str(made.dice), *(f"{result}{count}" for result, count in ways(made))])
        for made in tables(name, content)
    )


def merging(*ranges):
    return lambda book: [book.active.merge_cells(cells) for cells in ranges]


def foundry(formula, *results, **more):
    rows = [{"text": text, "range": [low, high], **rest} for text, low, high, rest in results]
    return json.dumps({"name": "T", "formula": formula, "results": rows, **more})


FOUR = "1d4 a1 b1 c1 d1"
TWO = "1d4 a3 b1; 1d6 c2 d4"


@pytest.mark.parametrize(
    ("name", "content", "right"),
    [
        # In halves, or cut in two
        ("t.csv", "1,a,3,c\n2,b,4,d", FOUR),
        ("t.csv", "1,a,2,b\n3,c,4,d", FOUR),
        ("t.csv", "d4,Find,,Roll,Find\n1,a,,3,c\n2,b,,4,d", FOUR),
        ("t.csv", "Find,d4,Find,d4\na,1,c,3\nb,2,d,4", FOUR),
        ("t.csv", "1,a,3,c,5,e\n2,b,4,d,,", "1d5 a1 b1 c1 d1 e1"),
        ("t.csv", "11-16,a,41-56,c\n21-36,b,61-66,d", "d66 a6 b12 c12 d6"),
        ("t.csv", "Roll,Find\n1,a\n2,b\n\nRoll,Find\n3,c\n4,d", FOUR),
        ("t.csv", "d4,1,2\nFind,a,b\nd4,3,4\nFind,c,d", FOUR),
        ("t.csv", "a,b,c,d\n1,2,3,4", FOUR),
        ("t.md", "|Roll|x|\n|-|-|\n|1|a|\n|2|b|\n|3|c|\n\n|4|d|", FOUR),
        ("t.md", "|Roll|x|\n|-|-|\n|1|a|\n|2|b|\n<!-- rare -->\n|3|c|\n|4|d|", FOUR),
        (
            "t.md",
            "|Roll|x|\n|-|-|\n|1|a|\n|2|b|\n\n## Page two\n|Roll|x|\n|-|-|\n|3|c|\n|4|d|",
            FOUR,
        ),
        ("t.md", "## Common\n1. a\n2. b\n\n## Rare\n3. c\n4. d", FOUR),
        ("t.md", "|d4 finds||\n|-|-|\n|1. a|3. c|\n|2. b|4. d|", FOUR),
        # Several in one grid
        ("t.csv", "d4,Sky\n1-3,a\n4,b\n\nd6,Road\n1-2,c\n3-6,d", TWO),
        ("t.csv", "Sky\n1-3,a\n4,b\n\nRoad\n1-2,c\n3-6,d", TWO),
        ("t.csv", "d4,Sky,,d6,Road\n1-3,a,,1-2,c\n4,b,,3-6,d", TWO),
        ("t.csv", "d2,Sky,d2,Road\n1,a,1,c\n2,b,2,d", "1d2 a1 b1; 1d2 c1 d1"),
        ("t.csv", "weight,Sky\n3,a\n1,b\n\nweight,Road\n2,c\n4,d", TWO),
        ("t.csv", "Day d4,Night d6,Meet\n1-3,1,a\n4,2,b\n—,3-6,c", "1d4 a3 b1; 1d6 a1 b1 c4"),
        ("t.csv", "Meet,Day d4,Night d6\na,1-3,—\nb,4,1-2\nc,,3-6", "1d4 a3 b1; 1d6 b2 c4"),
        ("t.csv", "Meet,Day,Night\na,1-3,1\nb,4,2-4", "1d4 a3 b1; 1d4 a1 b3"),
        ("t.md", "Roll two d2 and take the lower.\n\n1. a\n2. b", "2d2kl1 a3 b1"),
        ("t.md", "Roll d4 - Mud\n\n|d4|x|\n|-|-|\n|0|a|\n|1-4|b|", "1d4 a0 b4"),
        ("t.csv", "d2,result\n1,a\0\x1bb\n2,c\n", "1d2 a\0\x1bb1 c1"),
        ("t.csv", "Meet,Wood,Moor\na,1-3,1\nb,4,2-4", "1d4 a3 b1; 1d4 a1 b3"),
        (
            "t.csv",
            "Tier,Wald,Moor,See\na,1,—,—\nb,2,1,—\nc,3,2-6,1\nd,4,—,2-4",
            "1d4 a1 b1 c1 d1; 1d6 b1 c5; 1d4 c1 d3",
        ),
        (
            "t.csv",
            "Bête;d4 Bois;d4 Mer;d4 Mont\na;4;;1\nb;1-3;;\nc;;1-4;2-4",
            "1d4 b3 a1; 1d4 c4; 1d4 a1 c3",
        ),
        (
            "t.csv",
            "k4 Las,k4 Góry,k6 Bagno,Co\n1-3,-,-,a\n4,1,-,b\n-,2-4,1-6,c",
            "1d4 a3 b1; 1d4 b1 c3; 1d6 c6",
        ),
        ("t.csv", "Gegend,W4,Fund\nMoor,1-3,a\n,4,b\nWald,1,c\n,2-4,d", "1d4 a3 b1; 1d4 c1 d3"),
        ("t.csv", "Zona,%,Qué\nRío,75,a\nRío,25,b\nMar,100,c", "1d100 a75 b25; 1d100 c100"),
        ("t.txt", "cielo\n\ta^3 // común\n\tb\n\nvia\n\tc^2\n\td^4", TWO),
        ("t.csv", "See,Wald,Tier\n—,1-3,a\n1-6,4,b", "1d6 b6; 1d4 a3 b1"),
        (
            "t.csv",
            "Find,Chance,Region\na,75,Fen\nb,25,fen\nc,100,Moor",
            "1d100 a75 b25; 1d100 c100",
        ),
        # Numbers that are not rolls
        ("t.csv", "1,a,20,gold\n2,b,50,silver", "1d2 a1 b1"),
        ("t.csv", "#,d6,Find\n1,1-2,c\n2,3-6,d", "1d6 c2 d4"),
        ("t.csv", "d4,Find,Number,Mood\n1-3,a,5,x\n4,b,6,y", "1d4 a3 b1"),
        ("t.csv", "Find,Chance\na,75%\nb,25%", "1d100 a75 b25"),
        ("t.csv", "Frequency,Find\n3,a\n1,b\n2,c", "1d6 a3 b1 c2"),
        ("t.csv", "Dice:,d4+d8\nroll,result\n2,a\n3-12,b", "1d4+1d8 a1 b31"),
        ("t.csv", "Von,Bis,Fund\n1,1,a\n2,2,b\n3,6,c", "1d6 a1 b1 c4"),
        ("t.csv", "Find,Chance\na,1 in 6\nb,5/6", "1d6 a1 b5"),
        ("t.csv", "weight,Find\n0.333333333333333,a\n0.666666666666667,b", "1d3 a1 b2"),
        ("t.csv", "```csv\nweight,Find\n３,a\n１,b\n```", "1d4 a3 b1"),
        ("t.csv", "d10,result,effect,worth\n1-5,a,—,—\n6-0,b,,1", "1d10 a5 b5"),
        # No rolls
        ("t.md", "|Gold|\n|-|\n|10|\n|50|", "1d2 101 501"),
        ("t.csv", "Birds\nresult\na\nb\nc\nd", FOUR),
        ("t.md", "| |\n|-|\n|a|\n|b|\n|c|\n|d|", FOUR),
        ("t.md", "|2d2|\n|-|\n|a|\n|b|\n|c|", "2d2 a1 b2 c1"),
        ("t.md", "|Find|\n|-|\n|1-3 a|\n|4 b|", "1d4 a3 b1"),
        ("t.md", "## d4 birds\n- a\n- b\n- c\n- d", FOUR),
        ("t.md", "|Bird|\n|-|\n|a|\n|b|\n\n|d4|x|\n|-|-|\n|1-3|a|\n|4|b|", "1d2 a1 b1; 1d4 a3 b1"),
        ("t.txt", "# sky\n;sky\n1,a\n2,b\n3,c\n\n;road\n1,d\n1,e", "1d6 a1 b2 c3; 1d2 d1 e1"),
        # Markdown
        ("t.md", "<!--\n1. x\n2. y\n-->\n%%\n1. x\n2. y\n%%\n1. a\n2. b\n3. c\n4. d", FOUR),
        ("t.md", "---\ntags:\n  - 1. x\n  - 2. y\n---\n1. a\n2. b\n3. c\n4. d", FOUR),
        ("t.md", "> [!note] Finds\n> |d4|x|\n> |-|-|\n> |1-3|a|\n> |4|b|", "1d4 a3 b1"),
        ("t.md", "d4 | x\n- | -\n1-3 | a\n4 | b", "1d4 a3 b1"),
        ("t.md", "|d4|x|\n|1-3|a|\n|4|b|", "1d4 a3 b1"),
        ("t.md", "|d4|x|\n|-|-|\n|1-3|a|\n|4|b|\n---", "1d4 a3 b1"),
        ("t.md", "|d4|x|\n|-|-|\n|1-3|[[Ants|a]]|\n|4|b \\| c|", "1d4 a3 b | c1"),
        ("t.md", "|d4|x|\n|-|-|\n|~~1-2~~ 1-3|<del>x</del>a|\n|4|b|", "1d4 a3 b1"),
        ("t.md", "- Finds\n  1. a\n  2. b\n  3. c\n  4. d", FOUR),
        ("t.md", "## Sky\n1. Roll a die.\n2. Read the row.\n\n1-3. a\n4. b", "1d4 a3 b1"),
        (
            "t.md",
            "## Lager\n1. Platz suchen.\n2. Wache stellen.\n## Nacht\n1-3: a\n4: b",
            "1d4 a3 b1",
        ),
        (
            "t.md",
            "|Level|XP|\n|-|-|\n|1|none|\n|2|some|\n\n|d4|x|\n|-|-|\n|1-3|a|\n|4|b|",
            "1d4 a3 b1",
        ),
        ("t.md", "1-2. a\n3. b\n   1. x\n   2. y\n4. c", "1d4 a2 b1 c1"),
        ("t.md", "1. a\n2. b\n- 3-4. c", "1d4 a1 b1 c2"),
        ("t.md", "|Roll|x|\n|-|-|\n|1|`<!--`|\n|2|b|", "1d2 <!--1 b1"),
        ("t.md", "1. [Sky](#sky)\n2. [Sea](#sea)\n## Sky\n1-3: a\n4: b", "1d4 a3 b1"),
        ("t.md", "## Camp\n1. Light a fire\n2. Eat\n3. Sleep\n## Sky\n1-3: a\n4: b", "1d4 a3 b1"),
        ("t.md", "|Item|Cost|Weight|\n|-|-|-|\n|Rope|1|5|\n\n1-3: a\n4: b", "1d4 a3 b1"),
        # Pasted text
        (
            "t.txt",
            "1. a\n2. b\n\nNow roll a d4 for the sky:\n3+ = c\n2- = d",
            "1d2 a1 b1; 1d4 d2 c2",
        ),
        ("t.txt", "d4 Find\n1-3 A pack of\n12 wolves\n4 B", "1d4 A pack of 12 wolves3 B1"),
        ("t.txt", "d2 Find\n1 A pack of\n2 wolves\n2 B", "1d2 A pack of 2 wolves1 B1"),
        ("t.txt", "d4\n1-3\na\n4\nb", "1d4 a3 b1"),
        ("t.txt", "Sky\nd4 Sky\n1-3 a\n4 b\nRoad\nd6 Road\n1-2 c\n3-6 d", TWO),
        ("t.txt", "2d6 Sky\n6 or less - a\n7+ - b", "2d6 a15 b21"),
        ("t.txt", "d4\tFind\n1-3\ta\n4\tb", "1d4 a3 b1"),
        ("t.txt", "d4 Find\n1 a 3 c\n2 b 4 d", FOUR),
        # HTML
        (
            "t.html",
            "<table><tr><th>d4<th>x<tr><td>1-3<td><b>a</b><tr><td>4<td>b</table>",
            "1d4 a3 b1",
        ),
        ("t.html", "<h2>d4 finds</h2><ol><li>a<li>b<!-- <li>x --><li>c<li>d</ol>", FOUR),
        (
            "t.html",
            "<table><caption>Sky (d4+d8)</caption><tr><td>2</td><td rowspan=2>a</td></tr>"
            "<tr><td>3<sup><a href='#n'>1</a></sup></td></tr>"
            "<tr><td>4-12</td><td><s>x</s>b</td></tr></table>",
            "1d4+1d8 a1 a2 b29",
        ),
        (
            "t.md",
            "<table>\n<tr><td>1-3</td><td>a</td></tr>\n\n<tr><td>4</td><td>b</td></tr>\n</table>",
            "1d4 a3 b1",
        ),
        ("t.md", "<details>\n|d4|x|\n|-|-|\n|1-3|a|\n|4|b|\n</details>", "1d4 a3 b1"),
        # Workbooks
        ("t.xlsx", workbook([[1, "a"], [2], ["3-4", "b"]], edit=merging("B1:B2")), "1d4 a1 a1 b2"),
        (
            "t.xlsx",
            workbook([["1-3", "a"], [None, "c"], [4, "b"]], edit=merging("A1:A2")),
            "1d4 a; c3 b1",
        ),
        (
            "t.xlsx",
            workbook([["Sky (d4)"], ["1-3", "a"], [4, "b"]], edit=merging("A1:B1")),
            "1d4 a3 b1",
        ),
        (
            "t.xlsx",
            workbook(
                [["1-3", "a"], [4, "b"]],
                ("Sums", [[1, "#REF!"], [2, "=1/0"]]),
                edit=lambda book: setattr(book["Sums"], "sheet_state", "hidden"),
            ),
            "1d4 a3 b1",
        ),
        # Foundry
        ("t.json", foundry("", ("a", 1, 1, {"weight": 9}), ("b", 2, 2, {})), "1d10 a9 b1"),
        ("t.json", foundry("1d6", ("a", 1, 4, {}), ("b", 3, 6, {})), "1d6 a4 b4"),
        (
            "t.json",
            foundry("2d4", ("a", 2, 3, {}), ("b", 4, 5, {"drawn": True}), ("c", 6, 8, {})),
            "1d9 a3 c6",
        ),
        (
            "t.db",
            "\n".join(
                [
                    foundry("1d2", ("x", 1, 2, {}), _id="1"),
                    foundry("1d2", ("y", 1, 2, {}), _id="2"),
                    foundry("1d4", ("a", 1, 3, {}), ("b", 4, 4, {}), _id="1"),
                    '{"$$deleted": true, "_id": "2"}',
                ]
            ),
            "1d4 a3 b1",
        ),
    ],
    ids=short,
)
def test_the_layout_is_understood(name, content, right):
    assert summary(name, content) == right


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        (
            "t.csv",
            'roll,result\n1,"6 spike\n2,rope\n3,2" nail\n4,tar',
            "row 2: a quote is misplaced",
        ),
        ("t.csv", 'roll,result\n1,rope\n2,"spike\n3,nail"', "row 3: a cell in quotes runs on"),
        ("t.csv", 'roll,result\n1,"6" spike\n2,rope', "row 2: a quote is misplaced"),
        ("t.csv", "roll,result\n1,a\n2,b\nc", "row 4: 'c' has no roll"),
        ("t.csv", "roll,result\n1,a\n2,b\n3c", "row 4: '3c' starts like a row"),
        ("t.csv", "roll,result,worth\n1,a,#REF!\n2,b,1", "row 2: a cell shows the error #REF!"),
        ("t.csv", "3,a\n1,b\n2,c", "may be weights"),
        ("t.csv", "Chance,Find\n1,a\n2,b\n3,c", "add up to 6, not to 100%"),
        ("t.csv", "#,Find,Weight\n1,a,9\n2,b,1", "'Weight' may be what gives the chances"),
        ("t.csv", "Heron\nCrow\nWren", "put the heading result above them"),
        ("t.csv", "1,a,3,c\n2,b,3,d\n,,4,e", "overlaps"),
        (
            "t.csv",
            "roll,result,effect,worth\n1,a,x += 1,2\n2,b,x += 1-2\n3,c,,0",
            "row 3: this row has fewer cells",
        ),
        ("t.md", "|d2|result|effect|\n|-|-|-|\n|1|a|b|x += 1|\n|2|c||", r"line 3: .* as \\\|"),
        ("t.md", "|d2|result|effect|\n|-|-|-|\n|1|a|b||\n|2|c||", "line 3: there are more cells"),
        ("t.md", "|Roll|x|\n|-|-|\n|1|a|\n|2|b|\n|~~3~~|~~c~~|", "line 5"),
        ("t.md", "<!--\n1. a\n2. b\n-->", "no table was found"),
        ("t.md", "|Roll|x|\n|-|-|\n|1|a|\n|2|b|\n\n3 | c", "line 6: .* may be one more row"),
        ("t.md", "- **1-2** a\n- **3** b\n- c", "line 3: 'c' may be a row"),
        ("t.txt", "3 heather\n1 peat\n2 stone", "'3 heather' may be a row"),
        ("t.csv", "result;weight\na;1.200\nb;2,5", "could be 1200 or 1.2000"),
        ("t.html", "<div>" * 2_000, "nested too deeply"),
        ("t.md", "```\n1. a\n2. b\n```", "a block of code"),
        ("t.csv", "W4,W2,Fund\n1-3,,a\n4,1,b\n4,2,c", "two rolls, 'W4' and then 'W2'"),
        ("t.csv", "d2,Genre,d2,Vue\n1,x,1,a\n,,2,b\n2,y,1,c\n,,2,d", "two rolls"),
        ("t.csv", "1.º d2,2.º d2,Vista\n1,1,a\n,2,b\n2,1,c\n,2,d", "two rolls"),
        ("t.csv", "Region,Chance,Find\nFen,60,a\nFen,40,b\nMoor,70,c\nMoor,20,d", "Moor: .* 90"),
        ("t.csv", "Tier,A,B,C\na,1,1,1\nb,n/a,2,2-3\nc,3-4,3-4,4", "'n/a' is not a roll"),
        ("t.csv", "Area (d2),Sight (d3),x\n1,-,a\n2,1,b\n-,2,c\n-,3,d", "two rolls"),
        ("t.csv", "Area,Sight,x\n1,-,a\n2,1,b\n,2,c\n,3,d", "two rolls"),
        ("t.csv", "d6,d6,x\n1-3,1-2,a\n,3-6,b\n4-6,1-6,c", "two rolls"),
        ("t.txt", "sky\n  Fog^3\n    thick\n  Rain", "lists within it"),
        ("t.md", "1. Mud\n2. Rain\nSnow", "line 3: 'Snow' may be a row"),
        ("t.md", "1. Mud\n2. Rain3. Snow", "line 2: this line may hold two rows"),
        ("t.md", "|d6|\n|-|\n|a|\n|b|", "3 to 6 have no row"),
        ("t.txt", ";sky\n3,a\nb\n1,c", "line 3: 'b' is not one weight"),
        ("t.xlsx", workbook([["d1", "x", "worth"], [1, "a", "=1+1"]]), "C2 holds a formula"),
        ("t.json", foundry("1d6cs>3", ("a", 1, 6, {})), "1d6cs>3"),
        ("t.json", foundry("1d2", ("a", 1, 2, {"drawn": True})), "every result is marked drawn"),
    ],
    ids=short,
)
def test_what_is_not_understood_is_named(name, content, says):
    with pytest.raises(InputError, match=says):
        tables(name, content)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.md", "|d2|x|efect|\n|-|-|-|\n|1-2|c||\n\n|d4|x|\n|-|-|\n|1-3|a|\n|4|b|"),
        ("t.csv", "d2,x\n1,c,d\n2,e\n\nd4,x\n1-3,a\n4,b"),
        ("t.txt", ";bad\n1,c\nd\n;good\n3,a\n1,b"),
        ("t.db", '{"name": "cut\n' + foundry("1d4", ("a", 1, 3, {}), ("b", 4, 4, {}))),
        ("t.xlsx", workbook([["1-2", "#REF!"]], ("Good", [["1-3", "a"], [4, "b"]]))),
        (
            "t.toml",
            '[tables.bad]\nrows = [{ roll = "3-1" }]\n[tables.good]\n'
            'rows = [{ roll = "1-3", result = "a" }, { roll = "4", result = "b" }]',
        ),
    ],
    ids=short,
)
def test_one_bad_table_does_not_hide_another(name, content, write):
    odds = simcore.odds(write(name, content))
    assert [ways(made) for made in odds.tables] == [[("a", 3), ("b", 1)]]
    assert len(odds.refusals) == 1


def test_a_struck_out_effect_is_not_played():
    text = "|d1|result|effect|\n|-|-|-|\n|1|a|~~delay += 5~~ delay += 1|"
    assert table("t.md", text).rows[0].effect == "delay += 1"


def test_an_inch_mark_is_text():
    assert (
        summary("t.csv", '1,6" spike\n2,2" nail\n3,"1"" pin"') == '1d3 6" spike1 2" nail1 1" pin1'
    )


def test_results_that_share_a_roll_are_all_played():
    results = (
        ("a", 1, 4, {"effect": "x += 1", "worth": 1}),
        ("b", 3, 6, {"effect": "y += 1", "worth": 2}),
    )
    made = table("t.json", foundry("1d6", *results))
    assert [(row.roll, row.effect, row.worth) for row in made.rows] == [
        ("1 to 2", "x += 1", 1),
        ("3 to 4", "x += 1; y += 1", 3),
        ("5 to 6", "y += 1", 2),
    ]


def test_without_replacement_is_a_deck_only_where_each_result_has_one_face():
    cards = foundry("1d2", ("a", 1, 1, {}), ("b", 2, 2, {}), replacement=False)
    assert table("t.json", cards).deck
    wide = foundry("1d4", ("a", 1, 3, {}), ("b", 4, 4, {}), replacement=False)
    (draft,) = parse_drafts(wide.encode(), "t.json")
    assert "first draw" in build_table(draft, for_odds=True)[1][0]
    with pytest.raises(InputError, match="replacement off"):
        build_table(draft)


@pytest.mark.parametrize(
    ("encoding", "results"),
    [
        ("cp1250", "Mgła|Śnieg|Słońce|Burza"),
        ("cp1250", "Déšť|Mlha|Bouřka|Slunečno"),
        ("cp1251", "Дождь|Туман|Снег|Ясно"),
        ("shift_jis", "雨|晴れ|雪|ゴブリン"),
        ("cp1252", "Forêt|Rivière|Été|Crème"),
        ("cp1252", "Piège|Mystère|Tempête|Pluie"),
        ("shift_jis", "狼|熊|霧|嵐"),
        ("cp1252", "a|b|c|20°"),
        ("cp1252", "Köhler|Zöllner|Straße|Bär"),
    ],
)
def test_other_encodings(encoding, results):
    text = "d4,result\n" + "".join(f"{n},{r}\n" for n, r in enumerate(results.split("|"), start=1))
    assert "|".join(row.result for row in table("t.csv", text.encode(encoding)).rows) == results
