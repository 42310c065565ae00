"""The view for editing tables, and for seeing what the edits do."""

import re
from dataclasses import replace
from typing import Any

import streamlit as st

from simcore.engine.rulebook import Rulebook, built_in
from simcore.errors import InputError
from simcore.questions.house_rules import laid_over
from simcore.tables.escaping import for_markdown
from simcore.tables.house import HouseRules, parse_house_rules
from simcore.tables.readers import SUFFIXES, parse_drafts
from simcore.views.blocks import Heading, Words
from simcore.views.rounding import one_in, percent
from simcore.workbench.question import RULES_FILE, Question, rulebook_in_use, rules_text, use
from simcore.workbench.sheet import CELLS, Sheet, SheetRow
from simcore.workbench.widgets import download, show, show_error

_PAGE = 25
_WIDTHS = (1.3, 2.4, 4.2, 0.9, 1.9, 0.6)


def edit_tables(question: Question) -> None:
    system, tables = question.system, list(question.rulebook.tables)
    if not tables:
        st.text("This system has no tables.")
        return
    choosing, counting = st.columns(2)
    name = choosing.selectbox("Table", tables, key=f"table {system}")
    with counting:
        _tallies(question.rulebook)
    sheets = _sheets(system)
    sheet = sheets.setdefault(name, Sheet.of(question.rulebook.tables[name]))
    rulebook, problems = sheet.laid_over(question.rulebook)
    use(rulebook)
    _grid(sheet, rulebook, problems)
    _files(system, name)
    if problems:
        st.warning("Until that is put right, the last good version of this table is played.")
    if rules_text(rulebook):
        show([Heading("Before and after"), *question.ask("compare").blocks()[2:]])
    else:
        show([Words("Change a cell or upload a table, and what it does is shown here.")])


def _sheets(system: str) -> dict[str, Sheet]:
    sheets: dict[str, Sheet] = st.session_state.setdefault(f"sheets {system}", {})
    return sheets


def _cell(row: SheetRow, cell: str, label: str, **options: Any) -> None:
    key = f"{cell} {row.id}"

    def keep() -> None:
        row.cells[cell] = st.session_state[key]

    st.text_input(label, row.cells[cell], key=key, on_change=keep, **options)


def _grid(sheet: Sheet, rulebook: Rulebook, problems: dict[int, list[str]]) -> None:
    table = rulebook.tables[sheet.name]
    is_fixed = table.dice is None
    _cell(sheet.dice, "dice", "Dice", disabled=is_fixed, width=200)
    for problem in problems.get(0, []):
        show_error(problem)
    first = 0
    if len(sheet.rows) > _PAGE:
        pages = range(0, len(sheet.rows), _PAGE)
        first = st.selectbox("Rows from", pages, format_func=lambda row: str(row + 1), width=200)
    headings = st.container(key="headings").columns(_WIDTHS)
    for heading, column in zip([*CELLS, "odds"], headings, strict=False):
        column.text(heading)
    for number, row in enumerate(sheet.rows[first : first + _PAGE], start=first + 1):
        *cells, odds, remove = st.columns(_WIDTHS, vertical_alignment="center", gap="small")
        for cell, column in zip(CELLS, cells, strict=True):
            with column:
                look = {"label_visibility": "collapsed", "placeholder": cell}
                _cell(
                    row, cell, f"Row {number} {cell}", disabled=is_fixed and cell == "roll", **look
                )
        if not (problems or is_fixed) and (chance := sheet.chance(row, table)) is not None:
            odds.text(f"{percent(chance, 1)}, {one_in(chance)}")
        if not is_fixed:
            remove.button("×", f"remove {row.id}", "Remove this row", sheet.rows.remove, (row,))
        for problem in problems.get(number, []):
            show_error(problem)
    for number in problems.keys() - {0, *range(first + 1, first + _PAGE + 1)}:
        show_error(problems[number][0])
    if not is_fixed:
        st.button("Add a row", on_click=sheet.add_row)


def _tallies(rulebook: Rulebook) -> None:
    shipped = built_in(rulebook.system).tallies
    own = [name for name in rulebook.tallies if name not in shipped]
    text = st.text_input("New counts for effects to add to", ", ".join(own), placeholder="storms")
    names = tuple(filter(None, map(str.strip, re.split("[,;]", text))))
    if list(names) != own:
        try:
            house = HouseRules("New counts", names, {}, (), None)
            use(replace(rulebook, tallies=shipped).with_house_rules(house).checked())
        except InputError as error:
            show_error(error)


def _files(system: str, name: str) -> None:
    uploads = st.session_state.setdefault("uploads", 0)
    kinds = [suffix.lstrip(".") for suffix in SUFFIXES]
    label = for_markdown(f"Upload a table in place of {name}, or a house-rule file")
    upload = st.file_uploader(label, kinds, key=f"upload {uploads}")
    try:
        if upload and (
            loaded := _loaded(rulebook_in_use(system), name, upload.getvalue(), upload.name)
        ):
            use(loaded)
            is_whole = upload.name.lower().endswith(".toml")
            for table in list(_sheets(system)) if is_whole else [name]:
                _sheets(system).pop(table, None)
            st.session_state["uploads"] += 1
            st.session_state["notes"] = loaded.notes
            st.rerun()
    except InputError as error:
        show_error(error)
    for note in st.session_state.pop("notes", ()):
        st.info(for_markdown(note))
    with st.container(horizontal=True):
        rules = rules_text(rulebook_in_use(system))
        download("Download house rules", rules, RULES_FILE, disabled=not rules)
        st.button("Back to the rules as written", on_click=_reset, args=(system,))


def _loaded(rulebook: Rulebook, name: str, data: bytes, source: str) -> Rulebook | None:
    """Only the uploaded bytes are read: the file's name is never opened."""
    rulebook = replace(rulebook, notes=())
    if source.lower().endswith(".toml"):
        return laid_over(rulebook, parse_house_rules(data, source), None)
    drafts = parse_drafts(data, source)
    if len(drafts) > 1:
        places = range(len(drafts))
        place = st.selectbox("Which table?", places, None, format_func=lambda n: drafts[n].name)
        if place is None:
            return None
        drafts = [drafts[place]]
    return rulebook.with_draft(name, drafts[0]).checked()


def _reset(system: str) -> None:
    use(built_in(rulebook_in_use(system).system))
    _sheets(system).clear()
