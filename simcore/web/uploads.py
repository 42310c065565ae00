"""Laying a file, a rule or a play over a visitor's work. A file's name is never opened."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from simcore.answers.exported import changed_tables, house_rules_text
from simcore.errors import InputError
from simcore.files import MAX_FILE_BYTES
from simcore.questions.house_rules import laid_over
from simcore.tables.build import build_table
from simcore.tables.decoding import decode
from simcore.tables.draft import Draft
from simcore.tables.house import house_rules_from_text
from simcore.tables.readers import parse_drafts, parse_rules
from simcore.web import rule_file
from simcore.web.shelf import Shelf
from simcore.web.work import Edited, Work


def upload(shelf: Shelf, edited: Edited, name: str, data: bytes, table: str) -> dict[str, Any]:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{name} is too big. The limit is {MAX_FILE_BYTES // 10**6} MB.")
    if name.lower().endswith(".toml"):
        return laid_on(edited, decode(data, name), name)
    if table:
        return _tables(edited, name, data, table)
    written = edited.game.written
    book = laid_over(written, [parse_rules(data, name, written.tables)], None)
    laid = laid_on(edited, house_rules_text(book, changed_tables(book)), name)
    return laid | {"notes": book.notes}


def laid_on(edited: Edited, text: str, source: str) -> dict[str, Any]:
    """House rules over the edits that are there. Their new defaults then hold."""
    house = house_rules_from_text(text, source)
    try:
        book = edited.rulebook
    except InputError:
        # A typo elsewhere stays as it is, and is no reason to refuse this file.
        book = edited.game.written
    notes = laid_over(replace(book, notes=()), [house], None).notes
    has_edits = rule_file.entries(edited.text)
    merged = rule_file.stacked(edited.text, text) if has_edits else text
    decided = {name for section, name in rule_file.entries(text) if section in _DEFAULTS}
    settings = {name: value for name, value in edited.work.settings.items() if name not in decided}
    return {"work": with_text(replace(edited.work, settings=settings), merged), "notes": notes}


_DEFAULTS = ("settings", "choices")


def with_text(work: Work, text: str) -> dict[str, Any]:
    """The work for the page, with all its edits now in this text."""
    return replace(work, text=text, tables={}, tallies=None).as_sent()


def _tables(edited: Edited, name: str, data: bytes, table: str) -> dict[str, Any]:
    written = edited.game.written
    found, refusals = [], []
    notes: list[str] = []
    for title, draft in _choices(parse_drafts(data, name)):
        try:
            made, said = build_table(
                draft,
                old=written.tables.get(table),
                takes_modifiers=table in written.system.modified_tables,
            )
        except InputError as error:
            refusals.append(error)
        else:
            found.append({"name": title, "sheet": asdict(rule_file.sheet_of(made))})
            notes += [*draft.notes, *said]
    if not found:
        raise refusals[0]
    return {"found": found, "notes": list(dict.fromkeys([*notes, *map(str, refusals)]))[:5]}


def _choices(drafts: Sequence[Draft]) -> Iterator[tuple[str, Draft]]:
    """Each table, and of one with a column of results for each season or place, each column."""
    for draft in [draft for draft in drafts if not draft.is_aside] or drafts:
        if len(draft.columns) > 1:
            yield from ((f"{draft.name}: {c}", draft.from_column(c)) for c in draft.columns)
        else:
            yield draft.name, draft
