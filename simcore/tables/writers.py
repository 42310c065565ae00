"""Tables and house rules written out for editing, in forms that read back the same."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, TypeAlias

from simcore.errors import InputError, canonical, quoted
from simcore.tables.escaping import for_markdown, for_spreadsheet, from_spreadsheet, printable
from simcore.tables.house import FORMAT, load_toml
from simcore.tables.notation import misspelt_role, role_of
from simcore.tables.table import COLUMN_MARK, NO_DICE, Table

if TYPE_CHECKING:
    from openpyxl import Workbook

#: The sheet that holds all but the tables.
SHEET_NAME = "settings"
HEADER = ("kind", "name", "value")
_SheetRows: TypeAlias = Sequence[Sequence[str | float]]
_LONGEST_NAME = 31
_LONGEST_CELL = 32_000
_WIDEST = 60
#: The same rules give the same bytes, so that an export can tell its own file from an edited one.
_DATE = (2000, 1, 1, 0, 0, 0)


def house_rules_text(
    system: str,
    tables: Iterable[Table],
    sections: Mapping[str, object] | None = None,
    rules: Mapping[str, str] | None = None,
    comments: Sequence[str] = (),
    shipped: Mapping[str, Table] | None = None,
) -> str:
    import tomlkit

    document = tomlkit.document()
    for comment in comments:
        document.add(tomlkit.comment(printable(" ".join(comment.split()))))
    document.update({"format": FORMAT, "system": system})
    rule_texts = {heading: rule_text(text) for heading, text in (rules or {}).items()}
    listed = {**(sections or {}), "rules": rule_texts}
    document.update(
        sorted(((k, v) for k, v in listed.items() if v), key=lambda p: type(p[1]) is dict)
    )
    parts = [tomlkit.dumps(document)]
    for table in tables:
        # A row to a line, joined here since tomlkit's arrays slow down as they grow.
        rows = []
        for cells in _rows(table):
            row = tomlkit.inline_table()
            row.update(cells)
            rows.append(f"  {{ {row.as_string()[1:-1].strip()} }},\n")
        facts = {"dice": str(table.dice or NO_DICE)} | _facts(
            table, (shipped or {}).get(table.name)
        )
        columns = {"columns": list(table.columns)} if table.columns else {}
        heading = tomlkit.dumps({"tables": {table.name: {**facts, **columns}}})
        parts.append(f"{heading}rows = [\n{''.join(rows)}]\n")
    return "\n".join(parts)


def rule_text(text: str) -> object:
    import tomlkit

    if "\n" not in text or "'''" in text or not text.replace("\n", "").isprintable():
        return text
    return tomlkit.value(f"'''\n{text}'''")


def table_csv(table: Table, old: Table | None) -> str:
    """The dice are left out where `old`, the table that this will replace, has the same."""
    rows = rows_of(table, old, with_dice=old is None or old.dice != table.dice)
    return csv_text(rows[0], [map(str, row.values()) for row in rows])


def table_markdown(table: Table, old: Table | None) -> str:
    if any("\n" in effect for effect in (table.effect, *(row.effect for row in table.rows))):
        raise InputError(
            f"{table.name} has an effect of several lines, which Markdown cannot hold. "
            "Export it as .toml, .xlsx or .csv."
        )
    rows = rows_of(table, old, with_dice=old is None and table.dice is None)
    header = [str(table.dice or "roll"), *list(rows[0])[1:]]
    cells = [[str(cell) for cell in row.values()] for row in rows]
    return f"## {for_markdown(table.name)}\n\n{markdown_table(header, cells)}"


def rows_of(table: Table, old: Table | None, with_dice: bool) -> list[dict[str, str | float]]:
    """What is true of the whole table is in every row, so that no edit to the rows loses it."""
    facts: dict[str, str | float] = {"dice": str(table.dice or NO_DICE)} if with_dice else {}
    for name, value in _facts(table, old).items():
        facts |= (
            {"table effect": value} if isinstance(value, str) else {name: "yes" if value else "no"}
        )
    marked = {c: c + COLUMN_MARK for c in table.columns if role_of(c) or misspelt_role(c)}
    rows = ({marked.get(key, key): cell for key, cell in row.items()} for row in _rows(table))
    return [{**row, **facts} for row in rows]


def _facts(table: Table, old: Table | None) -> dict[str, str | bool]:
    """The table's own effect and whether it is a deck, if it or the one it replaces has either."""
    return {
        name: getattr(table, name)
        for name in ("effect", "deck")
        if getattr(table, name) or getattr(old, name, None)
    }


def _rows(table: Table) -> list[dict[str, str | float]]:
    return [
        {
            "roll": row.roll,
            "result": row.result,
            "effect": row.effect,
            "worth": row.worth,
            **dict(zip(table.columns, row.values, strict=True)),
        }
        for row in table.rows
    ]


def csv_text(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in [header, *rows])
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return for_spreadsheet(printable(value))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value + 0:.12g}"  # adding 0 turns -0 into 0
    return value


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 99) -> str:
    """The first `left` columns are text, and the others are figures."""
    rule = ["---" if n < left else "---:" for n in range(len(header))]
    header, *body = ([for_markdown(cell) for cell in row] for row in [header, *rows])
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])


def workbook_bytes(rules: str, tables: Iterable[Table], shipped: Mapping[str, Table]) -> bytes:
    """`rules` is the text of a house-rule file that has all but the tables."""
    from openpyxl import Workbook

    sheets: dict[str, _SheetRows] = {}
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


def _rule_rows(rules: str) -> _SheetRows:
    import tomlkit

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


def _add_sheet(book: "Workbook", name: str, rows: _SheetRows) -> None:
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    sheet = book.create_sheet(name)
    sheet.freeze_panes = "A2"
    heading, wrapped = Font(bold=True), Alignment(wrap_text=True, vertical="top")
    for left, column in enumerate(zip(*rows, strict=True), start=1):
        # In a cell formatted as text, a range that is typed later stays a range.
        form = "@" if isinstance(column[-1], str) else "General"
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


def _saved(book: "Workbook") -> bytes:
    import zipfile

    from openpyxl.writer.excel import ExcelWriter

    book.properties.creator = "simcore"
    book.properties.created = book.properties.modified = datetime(*_DATE)
    dated, undated = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, zipfile.ZipFile(dated, "w")).save()
    with zipfile.ZipFile(dated) as old, zipfile.ZipFile(undated, "w") as new:
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name, _DATE), old.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()
