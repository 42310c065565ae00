"""House rules as one workbook: a sheet for each table, and one for everything else."""

import io
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import TypeAlias

import tomlkit
from openpyxl import Workbook
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from simcore.errors import InputError, canonical, quoted
from simcore.tables.escaping import for_spreadsheet, from_spreadsheet, printable
from simcore.tables.house import load_toml
from simcore.tables.readers.rules_sheet import HEADER, SHEET_NAME
from simcore.tables.table import Table
from simcore.tables.writers import rows_of, rule_text

_Rows: TypeAlias = Sequence[Sequence[str | float]]
_LONGEST_NAME = 31
_LONGEST_CELL = 32_000
_WIDEST = 60
#: The same rules give the same bytes, so that an export can tell its own file from an edited one.
_DATE = (2000, 1, 1, 0, 0, 0)


def workbook_bytes(rules: str, tables: Iterable[Table], shipped: Mapping[str, Table]) -> bytes:
    """`rules` is the text of a house-rule file that has all but the tables."""
    sheets: dict[str, _Rows] = {}
    names = []
    for table in tables:
        name = _sheet_name(table.name, sheets)
        extra = {} if name == table.name else {"table": table.name}
        rows = [row | extra for row in rows_of(table, shipped.get(table.name), with_dice=True)]
        sheets[name] = [list(rows[0]), *(list(row.values()) for row in rows)]
        names.append(table.name)
    sheets[SHEET_NAME] = [HEADER, *_rule_rows(rules), *(("table", name, "") for name in names)]
    book = Workbook()
    book.remove(book.worksheets[0])
    for name, cells in sheets.items():
        _add_sheet(book, name, cells)
    return _saved(book)


def _sheet_name(name: str, taken: Iterable[str]) -> str:
    """Excel limits a sheet's name, and keeps History for itself."""
    used = {canonical(other) for other in (*taken, SHEET_NAME, "history")}
    plain = re.sub(r"[^\w ]", "_", name)[:_LONGEST_NAME]
    numbered = (f"{plain[: _LONGEST_NAME - 5]}_{n}" for n in range(2, len(used) + 3))
    return next(option for option in (plain, *numbered) if canonical(option) not in used)


def _rule_rows(rules: str) -> _Rows:
    rest = load_toml(rules)
    rows = [("note", "", line[2:]) for line in re.findall(r"\A(?:# .*\n)*", rules)[0].splitlines()]
    rows += [(key, "", str(rest.pop(key))) for key in ("format", "system") if key in rest]
    if isinstance(tallies := rest.get("tallies"), list):
        rows += [("tally", name, "") for name in tallies]
        del rest["tallies"]
    settings = rest.pop("settings", {})
    assert isinstance(settings, dict)
    for name, value in settings.items():
        if isinstance(value, str | int | float):
            rows.append(
                ("setting", name, str(value).lower() if isinstance(value, bool) else str(value))
            )
    if added := {n: value for n, value in settings.items() if isinstance(value, dict | list)}:
        rest["settings"] = added
    if isinstance(changed := rest.get("rules"), dict):
        rest["rules"] = {heading: rule_text(text) for heading, text in changed.items()}
    return [*rows, *(("toml", "", line) for line in tomlkit.dumps(rest).splitlines())]


def _add_sheet(book: Workbook, name: str, rows: _Rows) -> None:
    sheet = book.create_sheet(name)
    sheet.freeze_panes = "A2"
    heading, wrapped = Font(bold=True), Alignment(wrap_text=True, vertical="top")
    for left, column in enumerate(zip(*rows, strict=True), start=1):
        # In a cell formatted as text, a range that is typed later stays a range.
        form = "General" if column[0] == "worth" else "@"
        whole = sheet.column_dimensions[get_column_letter(left)]
        whole.width = min(max(len(str(value)) for value in column) + 3, _WIDEST)
        whole.number_format = form
        for top, value in enumerate(column, start=1):
            cell = sheet.cell(top, left)
            if isinstance(value, str) or float(f"{value:.15g}") != value:
                cell.value = _as_text(str(value)) or None
                cell.data_type = "s"  # and not a formula, whatever it starts with
            else:
                cell.value = value
            cell.number_format, cell.alignment = form, wrapped
        sheet.cell(1, left).font = heading


def _as_text(text: str) -> str:
    """Escape only what the reader would otherwise take for an escape."""
    if len(text) > _LONGEST_CELL:
        raise InputError(f"{quoted(text)} is too long for a cell. Export to .toml instead.")
    text = text if from_spreadsheet(text) == text else for_spreadsheet(text)
    return re.sub("_(?=x[0-9a-fA-F]{4}_)", "_x005F_", re.sub("[\ufffe\uffff]", "", printable(text)))


def _saved(book: Workbook) -> bytes:
    book.properties.creator = "simcore"
    book.properties.created = book.properties.modified = datetime(*_DATE)
    dated, undated = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, zipfile.ZipFile(dated, "w")).save()
    with zipfile.ZipFile(dated) as old, zipfile.ZipFile(undated, "w") as new:
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name, _DATE), old.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()
