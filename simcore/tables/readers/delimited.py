"""CSV and TSV files."""

import csv
import io
from itertools import islice
from pathlib import PurePath

from simcore.errors import InputError
from simcore.tables.draft import Draft
from simcore.tables.ranges import looks_like_roll
from simcore.tables.readers.grid import Line, grid_draft
from simcore.tables.readers.headers import role_of


def delimited_drafts(text: str, source: str) -> list[Draft]:
    # Effects hold commas and semicolons, so the separator is the one that lays bare the rolls.
    separator = max(",;\t|", key=lambda separator: _rolls_seen(text, separator))
    try:
        rows = enumerate(_rows(text, separator, strict=True), start=1)
        lines = [Line(f"row {number}", cells) for number, cells in rows if any(cells)]
    except csv.Error as error:
        raise InputError(f"{source}: {error}. Check that its double quotes pair up.") from None
    draft = grid_draft(lines, Draft(PurePath(source).stem, source=source))
    return [draft] if draft else []


def _rows(text: str, separator: str, strict: bool = False) -> list[list[str]]:
    rows = list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
    if strict and rows and any("\n" in cell for cell in rows[-1]) and text.count('"') % 2:
        raise csv.Error(f"a quote opened in row {len(rows)} is never closed")
    return rows


def _rolls_seen(text: str, separator: str) -> int:
    sample = "\n".join(islice(filter(str.strip, text[:100_000].split("\n")), 200))
    rows = (row for row in _rows(sample, separator) if len(row) > 1)
    return sum(
        3 * bool(role_of(cell)) + looks_like_roll(cell) for row in rows for cell in row[:10] if cell
    )
