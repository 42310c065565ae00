"""Deleting a separator or a cell from a good file gives the same odds, or a refusal."""

import re
from contextlib import suppress
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from simcore import InputError
from simcore.dice.distribution import parse_dice
from tests.tables.reading import chances, table, tables

WORDS = ["Rain", "Mud", "a boot", "Two wolves", "2 wolves", "1d4 crows", "Roll again", "Sun"]
INFERRED = ["d4", "d6", "d8", "d12", "d20", "2d6", "3d6", "d100"]


def markdown(rows):
    lines = ["| " + " | ".join(row) + " |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]]) + "\n"


def html(rows):
    lines = ["<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>\n" for row in rows]
    return f"<table>\n{''.join(lines)}</table>\n"


def separated_by(separator):
    return lambda rows: "".join(separator.join(row) + "\n" for row in rows)


#: The file's name, how its cells are written, and what separates them.
FORMS = [
    ("t.csv", separated_by(","), "[,\n]"),
    ("t.csv", separated_by(";"), "[;\n]"),
    ("t.txt", separated_by("\t"), "[\t\n]"),
    ("t.md", markdown, "[|\n]"),
    ("t.html", html, "</td><td>|</tr>\n<tr>"),
]


@st.composite
def good_rows(draw):
    layout = draw(st.sampled_from(["dice", "roll", "bare", "weights", "halves", "sideways"]))
    dice = draw(st.sampled_from(INFERRED + ["d4+d8", "3d6dl1", "d66"] * (layout == "dice")))
    totals = parse_dice(dice).totals
    cuts = draw(st.sets(st.integers(1, len(totals) - 1), min_size=2, max_size=5))
    spans = [(totals[a], totals[b - 1]) for a, b in pairwise([0, *sorted(cuts), len(totals)])]
    rows = [
        [str(low) if low == high else f"{low}-{high}", draw(st.sampled_from(WORDS))]
        for low, high in spans
    ]
    if layout == "weights":
        return [["weight", "result"], *([str(n + 2), row[1]] for n, row in enumerate(rows[::-1]))]
    if layout == "halves" and len(rows) % 2 == 0:
        halves = zip(rows[: len(rows) // 2], rows[len(rows) // 2 :], strict=True)
        return [[dice, "Find"] * 2, *(left + right for left, right in halves)]
    if layout == "sideways":
        return [list(column) for column in zip([dice, "Find"], *rows, strict=True)]
    rows = rows if layout == "bare" else [[dice if layout == "dice" else "Roll", "Find"], *rows]
    is_wide = layout != "bare" and draw(st.booleans())
    return [row + ["Notes" if not n else "wet"] * is_wide for n, row in enumerate(rows)]


def damaged(rows, write, separators):
    text = write(rows)
    for found in re.finditer(separators, text):
        yield text[: found.start()] + text[found.end() :]
    for top, row in enumerate(rows):
        for left in range(len(row)):
            for gap in ([""], []):
                yield write([*rows[:top], row[:left] + gap + row[left + 1 :], *rows[top + 1 :]])


@settings(max_examples=80)
@given(good_rows(), st.sampled_from(FORMS))
def test_a_lost_separator_or_cell_never_changes_the_odds(rows, form):
    name, write, separators = form
    right = chances(table(name, write(rows)))
    for text in damaged(rows, write, separators):
        with suppress(InputError):
            assert [chances(made) for made in tables(name, text)] == [right], text


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from([w for w in WORDS if w[0].isupper()]), min_size=3, max_size=12),
    st.sampled_from(
        [
            ("", "{}. {}"),
            ("## Finds\n", "- **{}:** {}"),
            ("Finds\n", "{} {}"),
            (";finds\n", "{},{}"),
        ]
    ),
)
def test_nor_does_one_lost_from_a_list(results, form):
    title, line = form
    rows = [[str(n), result] for n, result in enumerate(results, start=1)]

    def write(rows):
        return title + "".join(
            (line.format(*row) if len(row) == 2 else row[0]) + "\n" for row in rows
        )

    with suppress(InputError):  # some are taken for instructions
        right = chances(table("t.txt", write(rows)))
        for text in damaged(rows, write, "[.,: \n]"):
            with suppress(InputError):
                assert [chances(made) for made in tables("t.txt", text)] == [right], text
