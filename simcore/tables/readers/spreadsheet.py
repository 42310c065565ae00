"""Excel and OpenDocument workbooks."""

import io
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse
from pathlib import PurePath
from string import ascii_uppercase
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from simcore.errors import InputError
from simcore.tables.draft import Draft
from simcore.tables.readers.cells import Broken, Line, Sheet, spread
from simcore.tables.readers.grid import grid_drafts
from simcore.tables.readers.rules_sheet import is_rules_sheet
from simcore.tables.readers.sheet_marks import Marks, sheet_marks

MAX_UNPACKED_BYTES = 50_000_000
MAX_CELLS = 2_000_000

_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, RuntimeError, EOFError)


def read_sheets(data: bytes, source: str) -> list[Sheet]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as packed:
            if sum(part.file_size for part in packed.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{source} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB.")
            marks = sheet_marks(packed)
        # The library fills in every cell up to the farthest.
        if sum(sheet.height * sheet.width for sheet in marks.values()) > MAX_CELLS:
            raise InputError(
                f"the sheets of {source} span over {MAX_CELLS:,} cells. "
                "Delete any stray cell far from a table."
            )
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [
            Sheet(
                s.name, _lines(book, s.name, marks[s.name]), s.visible != SheetVisibleEnum.Visible
            )
            for s in book.sheets_metadata
        ]
    except InputError:
        raise
    except (*_DAMAGE, OSError, KeyError, ValueError):
        raise InputError(
            f"{source} is not a workbook that can be opened. Save it again as .xlsx or .ods, "
            "with no password."
        ) from None


def workbook_drafts(sheets: Sequence[Sheet], source: str) -> list[Draft]:
    drafts = []
    for sheet in filterfalse(is_rules_sheet, sheets):
        title = sheet.name if len(sheets) > 1 else PurePath(source).stem
        found = grid_drafts(sheet.lines, Draft(title, source=source, headings=(sheet.name,)))
        drafts += [replace(d, is_hidden=sheet.is_hidden) for d in found]
    return drafts


def _lines(book: CalamineWorkbook, name: str, marks: Marks) -> list[Line]:
    if not marks.height:
        return []
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows = [[""] * marks.width for _ in range(marks.height)]
    values: Sequence[Sequence[object]] = sheet.to_python(
        skip_empty_area=False, preserve_errors=True
    )
    for top, cells in enumerate(values):
        for left, cell in enumerate(cells):
            if cell != "":
                rows[top][left] = _text(cell, top, left)
    for top, left in marks.uncalculated:
        rows[top][left] = Broken(
            f"cell {_name(top, left)} holds a formula with no stored value. Open the workbook "
            "in a spreadsheet program, recalculate it and save it."
        )
    for merge in marks.merges:
        spread(rows, *merge)
    return [Line(f"row {number}", row) for number, row in enumerate(rows, start=1)]


def _text(cell: object, top: int, left: int) -> str:
    """A date comes out as 2027-03-05, which is later named as the cause of a bad roll."""
    if isinstance(cell, CellError):
        return Broken(
            f"cell {_name(top, left)} shows an error, {cell.value}. Put it right, or type it as "
            "text with an apostrophe first."
        )
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _name(top: int, left: int) -> str:
    before = _name(0, left // 26 - 1)[:-1] if left >= 26 else ""
    return f"{before}{ascii_uppercase[left % 26]}{top + 1}"
