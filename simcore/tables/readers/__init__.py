"""The tables in a file of any kind that we read. `FILE#Heading#Column` picks one out."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from simcore.errors import InputError, canonical, located, quoted
from simcore.files import PathLike, decode, read_bytes
from simcore.tables.house import HouseRules, parse_house_rules
from simcore.tables.table import Draft

SPREADSHEETS = (".xlsx", ".xlsm", ".ods")
_DELIMITED = (".csv", ".tsv")
_PAGES = (".html", ".htm")
_FOUNDRY = (".json", ".db")
SUFFIXES = (*_DELIMITED, ".txt", ".md", ".markdown", *_PAGES, *_FOUNDRY, ".toml", *SPREADSHEETS)
RULE_SUFFIXES = (".toml", *SPREADSHEETS)
#: How a note starts, if it names something that is not taken for a table.
LEFT_OUT = "left out:"
_MOST_NOTES = 5


def split_choice(place: PathLike) -> tuple[str, list[str]]:
    """The file, and the names after its `#`. A file may have `#` in its own name."""
    parts = str(place).split("#")
    named = (
        n for n in range(len(parts), 0, -1) if Path("#".join(parts[:n])).suffix.lower() in SUFFIXES
    )
    cut = next(named, len(parts))
    return "#".join(parts[:cut]), parts[cut:]


def parse_rules(data: bytes, source: str, known: Collection[str] = ()) -> HouseRules:
    """House rules from TOML or a workbook. `known` are the names of the system's tables."""
    suffix = Path(source).suffix.lower()
    if suffix not in RULE_SUFFIXES:
        raise InputError(
            f"{source} is not a house-rule file, which ends in .toml, or a workbook. For one "
            f"table from another kind of file, use --table NAME={source}."
        )
    if suffix == ".toml":
        return parse_house_rules(data, source)
    from simcore.tables.readers.spreadsheet import read_sheets, workbook_rules

    return workbook_rules(read_sheets(data, source), source, known)


def system_named(path: str) -> str | None:
    """The system that a file of house rules says it is for: "" if any, or None if it is not one."""
    if path.lower().endswith(".toml"):
        return parse_house_rules(read_bytes(path), path).system or ""
    if not path.lower().endswith(SPREADSHEETS):
        return None
    from simcore.tables.readers.spreadsheet import read_sheets, rules_beside_tables

    return rules_beside_tables(read_sheets(read_bytes(path), path), path)[0].system


def read_drafts(place: PathLike, column: str | None = None) -> list[Draft]:
    path, names = split_choice(place)
    return parse_drafts(read_bytes(path), path, [*names, *filter(None, [column])])


def parse_drafts(data: bytes, source: str, names: Sequence[str] = ()) -> list[Draft]:
    """Each of `names` is a heading or sheet to keep, or else a column to take results from.

    A table that cannot be read is there too, and `build_table` refuses it.
    """
    drafts = _every_draft(data, source)
    for name in names if drafts else ():
        drafts = _picked(drafts, name)
    tables = [draft for draft in drafts if not (draft.is_aside or draft.is_hidden)]
    tables = tables or [draft for draft in drafts if not draft.is_aside]
    if not tables and any(not draft.problem for draft in drafts):
        return [draft for draft in drafts if not draft.problem]  # naming the dice settles these
    if not tables:
        raise InputError(
            f"{source}: no table was found. It needs a column of rolls, such as 1 or 3 to 5, and "
            "a column of results; or a numbered list."
            + "".join(f"\n{draft.problem}" for draft in drafts[:_MOST_NOTES])
        )
    kept = set(map(id, tables))
    notes = [_left_out(draft) for draft in drafts if id(draft) not in kept]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"{LEFT_OUT} {len(notes) - _MOST_NOTES} more in {source}."]
    return [replace(tables[0], notes=(*notes, *tables[0].notes)), *tables[1:]]


def _left_out(draft: Draft) -> str:
    if draft.is_aside:
        return f"{LEFT_OUT} {draft.problem or f'{draft.place}: {draft.doubt}'}"
    return f"{LEFT_OUT} {draft.place}: it is hidden. Name it to see it."


def _picked(drafts: list[Draft], name: str) -> list[Draft]:
    wanted = canonical(name)
    headed = [d for d in drafts if wanted in map(canonical, (d.name, *d.headings, *d.anchors))]
    columned = [
        d.from_column(c) for d in drafts for c in d.result_columns if canonical(c) == wanted
    ]
    tables = [draft for draft in drafts if not draft.is_aside] or drafts
    if chosen := (headed if len(tables) > 1 else []) or columned or headed:
        return chosen
    if len(tables) == 1 and tables[0].problem:
        raise InputError(tables[0].problem)
    known = [n for d in tables for n in ([d.name] if len(tables) > 1 else [*d.result_columns])]
    raise InputError(
        f"{drafts[0].source} has no table or column called {quoted(name)}. "
        f"Choose from: {', '.join(known) or tables[0].name}."
    )


def only_draft(drafts: Sequence[Draft], replacing: str) -> Draft:
    """In a workbook or a house-rule file, the table with the right name is the one meant."""
    source = drafts[0].source
    if Path(source).suffix.lower() in RULE_SUFFIXES:
        drafts = [draft for draft in drafts if canonical(draft.name) == replacing] or drafts
    if len(drafts) > 1:
        raise InputError(
            f"{source} holds {len(drafts)} tables. Say which: "
            + " or ".join(f'"{source}#{draft.name}"' for draft in drafts[:12])
        )
    return drafts[0]


def _every_draft(data: bytes, source: str) -> list[Draft]:
    suffix = Path(source).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{source} is not a kind of file we read. Use {', '.join(SUFFIXES)}.")
    if suffix == ".toml":
        return list(parse_house_rules(data, source).tables)
    # Each reader is imported only when it is used, to keep commands quick to start.
    from simcore.tables.readers.document import gathered

    if suffix in SPREADSHEETS:
        from simcore.tables.readers.spreadsheet import read_sheets, workbook_drafts

        return gathered(workbook_drafts(read_sheets(data, source), source))
    text = decode(data, source)
    if suffix in _FOUNDRY or (suffix == ".txt" and re.match(r'\s*\[?\s*\{\s*"', text)):
        from simcore.tables.readers.foundry import foundry_drafts

        return foundry_drafts(text, source)
    return gathered(_text_drafts(text, source, suffix))


def _text_drafts(text: str, source: str, suffix: str) -> list[Draft]:
    from simcore.tables.readers.document import document_drafts
    from simcore.tables.readers.plain_text import (
        delimited_drafts,
        hex_describe_drafts,
        is_delimited,
        is_hex_describe,
        is_perchance,
        perchance_drafts,
    )

    if suffix in _PAGES:
        from simcore.tables.readers.html import html_pieces

        with located(source):
            return document_drafts(html_pieces(text), source)
    if is_hex_describe(text):
        return hex_describe_drafts(text, source)
    if suffix == ".txt" and is_perchance(text):
        return perchance_drafts(text, source)
    if suffix in _DELIMITED or (suffix == ".txt" and is_delimited(text)):
        return delimited_drafts(text, source)
    from simcore.tables.readers.markdown import markdown_pieces

    with located(source):
        return document_drafts(markdown_pieces(text), source)
