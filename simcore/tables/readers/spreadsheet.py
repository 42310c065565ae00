"""Excel and OpenDocument workbooks, as tables or as house rules."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from pathlib import PurePath
from string import ascii_uppercase
from xml.etree.ElementTree import Element, ParseError, fromstring
from zipfile import ZipFile

import tomlkit
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from simcore.errors import InputError, canonical, located, pick, quoted
from simcore.tables.build import refusal
from simcore.tables.escaping import from_spreadsheet
from simcore.tables.house import HouseRules, house_rules_from_text, load_toml
from simcore.tables.readers.blocks import BrokenCell, GridRow, Worksheet, spread, tidied
from simcore.tables.readers.document import gathered
from simcore.tables.readers.grid import grid_drafts
from simcore.tables.table import Draft
from simcore.tables.writers import HEADER, SHEET_NAME

MAX_UNPACKED_BYTES = 50_000_000
MAX_CELLS = 2_000_000

_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, RuntimeError, EOFError)

_KINDS = ("note", "format", "system", "tally", "setting", "table", "toml")


@dataclass
class SheetLayout:
    """What calamine does not tell of a sheet. Rows and columns count from 0."""

    height: int = 0
    width: int = 0
    uncalculated: list[tuple[int, int]] = field(default_factory=list)
    #: The top, left, height and width of each merged cell.
    merges: list[tuple[int, int, int, int]] = field(default_factory=list)

    def reach(self, height: int, width: int) -> None:
        self.height, self.width = max(self.height, height), max(self.width, width)


def _layouts(packed: ZipFile) -> dict[str, SheetLayout]:
    """By the name of the sheet."""
    is_open_document = "content.xml" in packed.namelist()
    return dict(_open_document(packed) if is_open_document else _excel(packed))


def _attributes(element: Element) -> dict[str, str]:
    """By name, without namespaces."""
    return {name.rpartition("}")[2]: value for name, value in element.attrib.items()}


def _excel(packed: ZipFile) -> Iterator[tuple[str, SheetLayout]]:
    book = fromstring(packed.read("xl/workbook.xml"))
    parts = {
        r.get("Id"): r.get("Target", "")
        for r in fromstring(packed.read("xl/_rels/workbook.xml.rels"))
    }
    # A program that writes formulas and cannot work them out stores 0, and asks for this.
    is_stale = any(c.get("fullCalcOnLoad") in ("1", "true") for c in book.iterfind("{*}calcPr"))
    for sheet in map(_attributes, book.iterfind(".//{*}sheet")):
        part = parts[sheet["id"]]
        cells = fromstring(packed.read(part[1:] if part.startswith("/") else f"xl/{part}"))
        layout, top = SheetLayout(), -1
        for row in cells.iterfind("{*}sheetData/{*}row"):
            top, left = int(row.get("r", top + 2)) - 1, -1
            for cell in row:
                top, left = _position(cell.get("r", "")) if cell.get("r") else (top, left + 1)
                if len(cell):
                    layout.reach(top + 1, left + 1)
                value = cell.findtext("{*}v")
                is_empty_text = value == "" and cell.get("t") == "str"
                is_missing = (not value and not is_empty_text) or (is_stale and value == "0")
                if cell.find("{*}f") is not None and is_missing and cell.find("{*}is") is None:
                    layout.uncalculated.append((top, left))
        for merge in cells.iterfind("{*}mergeCells/{*}mergeCell"):
            first, _, last = merge.get("ref", "").partition(":")
            (top, left), (bottom, right) = _position(first), _position(last or first)
            layout.merges.append((top, left, bottom - top + 1, right - left + 1))
        yield sheet["name"], layout


def _position(name: str) -> tuple[int, int]:
    letters = re.sub(r"[\d$]", "", name.upper())
    column = sum((ord(letter) - 64) * 26**n for n, letter in enumerate(reversed(letters)))
    return int(re.sub(r"\D", "", name)) - 1, column - 1


def _open_document(packed: ZipFile) -> Iterator[tuple[str, SheetLayout]]:
    for sheet in fromstring(packed.read("content.xml")).iterfind(".//{*}spreadsheet/{*}table"):
        layout, top = SheetLayout(), 0
        for row in sheet.iterfind(".//{*}table-row"):
            bottom, left = top + int(_attributes(row).get("number-rows-repeated", 1)), 0
            for cell in row:
                given = _attributes(cell)
                right = left + int(given.get("number-columns-repeated", 1))
                if len(cell) or "value-type" in given or "formula" in given:
                    layout.reach(bottom, right)
                has_value = len(cell) or any(name.endswith("value") for name in given)
                if "formula" in given and not has_value:
                    layout.uncalculated.append((top, left))
                size = [int(given.get(f"number-{way}-spanned", 1)) for way in ("rows", "columns")]
                if size != [1, 1]:
                    layout.merges.append((top, left, size[0], size[1]))
                left = right
            top = bottom
        yield _attributes(sheet)["name"], layout


def read_sheets(data: bytes, source: str) -> list[Worksheet]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as packed:
            if sum(part.file_size for part in packed.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{source} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB.")
            layouts = _layouts(packed)
        # The library fills in every cell up to the farthest.
        if sum(sheet.height * sheet.width for sheet in layouts.values()) > MAX_CELLS:
            raise InputError(
                f"the sheets of {source} span over {MAX_CELLS:,} cells. "
                "Delete any stray cell far from a table."
            )
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [
            Worksheet(
                s.name, _lines(book, s.name, layouts[s.name]), s.visible != SheetVisibleEnum.Visible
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


def workbook_drafts(sheets: Sequence[Worksheet], source: str) -> list[Draft]:
    drafts = []
    for sheet in filterfalse(is_rules_sheet, sheets):
        title = sheet.name if len(sheets) > 1 else PurePath(source).stem
        found = grid_drafts(sheet.lines, Draft(title, source=source, headings=(sheet.name,)))
        drafts += [replace(d, is_hidden=sheet.is_hidden) for d in found]
    return drafts


def _lines(book: CalamineWorkbook, name: str, layout: SheetLayout) -> list[GridRow]:
    if not layout.height:
        return []
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows = [[""] * layout.width for _ in range(layout.height)]
    values: Sequence[Sequence[object]] = sheet.to_python(
        skip_empty_area=False, preserve_errors=True
    )
    for top, cells in enumerate(values):
        for left, cell in enumerate(cells):
            if cell != "":
                rows[top][left] = _text(cell, top, left)
    for top, left in layout.uncalculated:
        rows[top][left] = BrokenCell(
            f"cell {_name(top, left)} holds a formula with no stored value. Open the workbook "
            "in a spreadsheet program, recalculate it and save it."
        )
    for merge in layout.merges:
        spread(rows, *merge)
    return [GridRow(f"row {number}", row) for number, row in enumerate(rows, start=1)]


def _text(cell: object, top: int, left: int) -> str:
    """A date comes out as 2027-03-05, which is later named as the cause of a bad roll."""
    if isinstance(cell, CellError):
        return BrokenCell(
            f"cell {_name(top, left)} shows an error, {cell.value}. Put it right, or type it as "
            "text with an apostrophe first."
        )
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _name(top: int, left: int) -> str:
    before = _name(0, left // 26 - 1)[:-1] if left >= 26 else ""
    return f"{before}{ascii_uppercase[left % 26]}{top + 1}"


def is_rules_sheet(sheet: Worksheet) -> bool:
    return _header_at(sheet) is not None


def workbook_rules(sheets: Sequence[Worksheet], source: str, known: Collection[str]) -> HouseRules:
    """`known` are the names of the system's tables. No sheet is passed over in silence."""
    house, listed = rules_beside_tables(sheets, source)
    tables: dict[str, Draft] = {}
    notes, strangers = [], []
    for sheet in (sheet for sheet in sheets if not is_rules_sheet(sheet)):
        name = canonical(sheet.name)
        blank = Draft(sheet.name, source=source, headings=(sheet.name,))
        found = gathered(grid_drafts(sheet.lines, blank))
        is_expected = name in known or name in listed
        drafts = [
            d
            for d in found
            if not d.is_aside
            and (is_expected or not sheet.is_hidden or canonical(d.name) in listed)
        ]
        if not drafts and (is_expected or (name == SHEET_NAME and found)):
            wanted = "a table" if is_expected else f"the headings {', '.join(HEADER)}"
            why = f" {refusal(found[0])}" if found and is_expected else ""
            raise InputError(f"{source}: the sheet {quoted(sheet.name)} needs {wanted}.{why}")
        if not drafts and found:
            why = "is hidden" if sheet.is_hidden else "holds no table"
            notes.append(f"{source}: the sheet {quoted(sheet.name)} {why}, so it is not used.")
        if found and not any(canonical(d.name) in listed for d in drafts):
            strangers.append(sheet.name)
        if is_expected and len(drafts) > 1 and not any(canonical(d.name) == name for d in drafts):
            raise InputError(
                f"{source}: the sheet {quoted(sheet.name)} holds {len(drafts)} tables. "
                "Give each a sheet of its own."
            )
        for draft in drafts:
            table_name = canonical(draft.name)
            if table_name in tables:
                raise InputError(f"{source} has the table {table_name} twice. Keep one.")
            tables[table_name] = replace(draft, name=table_name)
    missing = [name for name in listed if name not in tables]
    if missing and strangers:
        raise InputError(
            f"{source} has no sheet for the table {missing[0]}, but has one called "
            f"{quoted(strangers[0])}. If it was renamed, name it {missing[0]} again. If not, "
            f"delete the row for {missing[0]} on the sheet {SHEET_NAME}."
        )
    if missing:
        notes.append(
            f"{source} has no sheet for {', '.join(missing)}, so it changes nothing there."
        )
    if not tables and (notes or not any(map(is_rules_sheet, sheets))):
        raise InputError(
            f"{source} holds no table. Start from: simcore export SYSTEM --out book.xlsx"
        )
    drafts = list(tables.values())
    drafts[:1] = [replace(first, notes=(*notes, *first.notes)) for first in drafts[:1]]
    return replace(house, tables=tuple(drafts))


def rules_beside_tables(sheets: Sequence[Worksheet], source: str) -> tuple[HouseRules, list[str]]:
    """All but the tables, and the names of the tables that were exported."""
    rows: dict[str, list[tuple[str, str]]] = {kind: [] for kind in _KINDS}
    for sheet in sheets:
        top, left = _header_at(sheet) or (len(sheet.lines), 0)
        for line in (line for line in sheet.lines[top + 1 :] if line.text.strip()):
            kind, name, value = (line.at(left + n) for n in range(len(HEADER)))
            with located(f"{source}, sheet {sheet.name}, {line.place}"):
                kind = pick("kind", kind, _KINDS)
                if broken := [cell for cell in line.cells if isinstance(cell, BrokenCell)]:
                    raise InputError(str(broken[0]))
                if kind != "note" and any(
                    cell.strip() for cell in line.cells[left + len(HEADER) :]
                ):
                    raise InputError("there are more cells than headings.")
                if kind == "setting" and canonical(name) in (canonical(n) for n, _ in rows[kind]):
                    raise InputError(f"{quoted(name)} is set twice. Keep one.")
            rows[kind].append((name.strip(), from_spreadsheet(value)))
    with located(source):
        document = load_toml("\n".join(value for _, value in rows["toml"]))
    for key in ("format", "system"):
        for name, value in rows[key]:
            text = (value or name).strip()
            document[key] = int(text) if key == "format" and text.isdecimal() else text
    if rows["tally"]:
        document["tallies"] = [name or value for name, value in rows["tally"]]
    if isinstance(settings := document.setdefault("settings", {}), dict):
        settings.update(rows["setting"])
    house = house_rules_from_text(tomlkit.dumps(document), source)
    return house, [canonical(name or value) for name, value in rows["table"]]


def _header_at(sheet: Worksheet) -> tuple[int, int] | None:
    for top, line in enumerate(sheet.lines[:20]):
        for header in tidied([line]):
            if tuple(map(canonical, header.filled)) == HEADER:
                return top, header.cells.index(header.filled[0])
    return None
