"""Excel and OpenDocument workbooks: a table on each sheet."""

import io
import re
import zipfile
import zlib
from pathlib import PurePath

from python_calamine import CalamineError, CalamineWorkbook

from simcore.errors import InputError
from simcore.tables.draft import Draft
from simcore.tables.readers.grid import Line, grid_draft

MAX_UNPACKED_BYTES = 50_000_000
MAX_CELLS = 2_000_000

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>]{0,200}(?<!/)>')
_ERROR_CELL = re.compile(rb'<c r="([A-Z]{1,3}\d{1,7})"[^>]{0,200} t="e"')


def workbook_drafts(data: bytes, source: str) -> list[Draft]:
    try:
        _check_cells(data, source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError):
        raise InputError(
            f"{source} is not a workbook that can be opened. Save it again as .xlsx or .ods, "
            "with no password."
        ) from None
    drafts = []
    for name, rows in sheets.items():
        lines = [Line(f"row {n}", list(map(_text, row))) for n, row in enumerate(rows, start=1)]
        title = name if len(sheets) > 1 else PurePath(source).stem
        drafts.append(grid_draft(lines, Draft(title, source=source, headings=(name,))))
    return [draft for draft in drafts if draft]


def _text(cell: object) -> str:
    """A date comes out as 2027-03-05, which is later named as the cause of a bad roll."""
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _check_cells(data: bytes, source: str) -> None:
    """Refuse what the library would swell to a vast size, or would silently read as blank."""
    with zipfile.ZipFile(io.BytesIO(data)) as packed:
        if sum(part.file_size for part in packed.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{source} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB.")
        for name in packed.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                sheet = packed.read(name)
                if failed := _ERROR_CELL.search(sheet):
                    raise InputError(
                        f"{source}: cell {failed[1].decode()} shows an error, such as #NAME?. "
                        "Put it right, or type it as text with an apostrophe first."
                    )
                cells = _FILLED_CELL.findall(sheet)
                rows = max((int(row) for _, row in cells), default=0)
                if rows * max(map(_column, {c for c, _ in cells}), default=0) > MAX_CELLS:
                    raise InputError(
                        f"{source} has a sheet that spans over {MAX_CELLS:,} cells. "
                        "Delete any stray cell far from the table."
                    )


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
