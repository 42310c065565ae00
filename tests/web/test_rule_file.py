"""Edits go into the visitor's text as typed, and its comments stay."""

import re
import tomllib

from hypothesis import given, settings
from hypothesis import strategies as st

from simcore.web import rule_file
from simcore.web.rule_file import CELLS, EditorTable
from tests.web.asking import asked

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
