"""What calamine does not tell of a workbook: a sheet's span before it is loaded, the formulas
that have no stored value, and an OpenDocument file's merged cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile


@dataclass
class Marks:
    """Rows and columns count from 0."""

    height: int = 0
    width: int = 0
    uncalculated: list[tuple[int, int]] = field(default_factory=list)
    #: The top, left, height and width of each merged cell.
    merges: list[tuple[int, int, int, int]] = field(default_factory=list)

    def reach(self, height: int, width: int) -> None:
        self.height, self.width = max(self.height, height), max(self.width, width)


def sheet_marks(packed: ZipFile) -> dict[str, Marks]:
    """By the name of the sheet."""
    is_open_document = "content.xml" in packed.namelist()
    return dict(_open_document(packed) if is_open_document else _excel(packed))


def _attributes(element: Element) -> dict[str, str]:
    """By name, without namespaces."""
    return {name.rpartition("}")[2]: value for name, value in element.attrib.items()}


def _excel(packed: ZipFile) -> Iterator[tuple[str, Marks]]:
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
        marks, top = Marks(), -1
        for row in cells.iterfind("{*}sheetData/{*}row"):
            top, left = int(row.get("r", top + 2)) - 1, -1
            for cell in row:
                top, left = _position(cell.get("r", "")) if cell.get("r") else (top, left + 1)
                if len(cell):
                    marks.reach(top + 1, left + 1)
                value = cell.findtext("{*}v")
                is_empty_text = value == "" and cell.get("t") == "str"
                is_missing = (not value and not is_empty_text) or (is_stale and value == "0")
                if cell.find("{*}f") is not None and is_missing and cell.find("{*}is") is None:
                    marks.uncalculated.append((top, left))
        for merge in cells.iterfind("{*}mergeCells/{*}mergeCell"):
            first, _, last = merge.get("ref", "").partition(":")
            (top, left), (bottom, right) = _position(first), _position(last or first)
            marks.merges.append((top, left, bottom - top + 1, right - left + 1))
        yield sheet["name"], marks


def _position(name: str) -> tuple[int, int]:
    letters = re.sub(r"[\d$]", "", name.upper())
    column = sum((ord(letter) - 64) * 26**n for n, letter in enumerate(reversed(letters)))
    return int(re.sub(r"\D", "", name)) - 1, column - 1


def _open_document(packed: ZipFile) -> Iterator[tuple[str, Marks]]:
    for sheet in fromstring(packed.read("content.xml")).iterfind(".//{*}spreadsheet/{*}table"):
        marks, top = Marks(), 0
        for row in sheet.iterfind(".//{*}table-row"):
            bottom, left = top + int(_attributes(row).get("number-rows-repeated", 1)), 0
            for cell in row:
                given = _attributes(cell)
                right = left + int(given.get("number-columns-repeated", 1))
                if len(cell) or "value-type" in given or "formula" in given:
                    marks.reach(bottom, right)
                has_value = len(cell) or any(name.endswith("value") for name in given)
                if "formula" in given and not has_value:
                    marks.uncalculated.append((top, left))
                size = [int(given.get(f"number-{way}-spanned", 1)) for way in ("rows", "columns")]
                if size != [1, 1]:
                    marks.merges.append((top, left, size[0], size[1]))
                left = right
            top = bottom
        yield _attributes(sheet)["name"], marks
