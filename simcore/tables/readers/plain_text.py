"""CSV and TSV files, and the weighted lists of random generators."""

import csv
import io
import re
from dataclasses import replace
from itertools import islice
from pathlib import PurePath

from simcore.errors import InputError, quoted
from simcore.tables.escaping import SPREADSHEET_ERROR
from simcore.tables.notation import looks_like_roll, role_of
from simcore.tables.readers.blocks import BrokenCell, GridRow
from simcore.tables.readers.grid import grid_drafts
from simcore.tables.readers.lists import starts_with_roll
from simcore.tables.table import Draft, DraftRow

_QUOTES = 'Write a double quote inside a cell twice, with the cell in quotes: "6"" spike".'

_NAME = re.compile(r";([^;\n]+)")
_ENTRY = re.compile(r"(\d+) *,(.*)")


def delimited_drafts(text: str, source: str) -> list[Draft]:
    text = re.sub(r"\Asep=.$|^```\w*$", "", text, flags=re.M)
    separator = _separator(text)
    # Spaces that line up the columns may follow a closing quote.
    text = re.sub(rf'(?<=[^"{separator} \n]") +(?=[{separator}]|$)', "", text, flags=re.M)
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    lines: list[GridRow] = []
    try:
        for cells in rows:
            checked = [_checked(cell, separator) for cell in cells]
            lines.append(GridRow(f"row {len(lines) + 1}", checked))
    except csv.Error as error:
        cause = "a quote is never closed" if "end of data" in str(error) else "a quote is misplaced"
        cause = "a cell is too long" if "limit" in str(error) else cause
        raise InputError(f"{source}, row {len(lines) + 1}: {cause}. {_QUOTES}") from None
    return grid_drafts(lines, Draft(PurePath(source).stem, source=source))


def is_delimited(text: str) -> bool:
    """Whether more of a text's lines are rows of cells than are items of a list."""
    separator = _separator(text)
    cells = items = 0
    for line in _sample(text):
        first, split, rest = (part.strip(' "') for part in line.partition(separator))
        is_row = split and (looks_like_roll(first) or looks_like_roll(rest.rstrip("%")))
        is_row = is_row or (split and any(role_of(c) == "result" for c in line.split(separator)))
        cells += bool(is_row)
        items += not is_row and (starts_with_roll(line) or line.startswith(("|", "## ")))
    return separator != "|" and cells > items


def _checked(cell: str, separator: str) -> str:
    if SPREADSHEET_ERROR.fullmatch(cell.strip()):
        return BrokenCell(
            f"a cell shows the error {cell.strip()}. Put it right in the spreadsheet."
        )
    # Two stray quotes pair up, and make one cell of the rows between them.
    for line in cell.split("\n")[1:]:
        cells = [part.strip().rstrip("%") for part in line.split(separator)]
        if len(cells) > 1 and (looks_like_roll(cells[0]) or cells[-1].strip('"').isdigit()):
            return BrokenCell(f"a cell in quotes runs on into the next row. {_QUOTES}")
    return cell


def _sample(text: str) -> list[str]:
    return [line[:2_000] for line in islice(filter(str.strip, text[:200_000].split("\n")), 200)]


def _separator(text: str) -> str:
    """Effects hold commas and semicolons, so it is the one that lays bare the rolls."""

    def rolls_seen(separator: str) -> int:
        rows = csv.reader(_sample(text), delimiter=separator, skipinitialspace=True)
        wide = [row[:10] for row in rows if len(row) > 1]
        headings = sum(bool(role_of(cell)) for row in wide[:5] for cell in row if len(cell) < 20)
        return 3 * headings + sum(looks_like_roll(cell) for row in wide for cell in row)

    # In a tie the comma loses, being common in text and in rolls such as "1, 2".
    return max("\t;|,", key=lambda separator: (rolls_seen(separator), separator in text))


def is_hex_describe(text: str) -> bool:
    lines = [line for _, line in _lines(text)]
    starts = (n for n, line in enumerate(lines) if _NAME.fullmatch(line))
    return any(_ENTRY.fullmatch(line) for n in starts for line in lines[n + 1 : n + 3]) and not any(
        re.match(r"[\d-]+;", line) for line in lines
    )


def hex_describe_drafts(text: str, source: str) -> list[Draft]:
    tables: list[tuple[str, list[tuple[int, str]]]] = [("", [])]
    for number, line in _lines(text):
        if name := _NAME.fullmatch(line):
            tables.append((name[1].strip(), []))
        else:
            tables[-1][1].append((number, line))
    return [_weighted_draft(name, lines, source) for name, lines in tables if name or lines]


def _lines(text: str) -> list[tuple[int, str]]:
    lines = enumerate((line.strip() for line in text.split("\n")), start=1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]


def _weighted_draft(name: str, lines: list[tuple[int, str]], source: str) -> Draft:
    rows = []
    for number, line in lines:
        place = f"{Draft(name, source=source).place}, line {number}"
        entry = _ENTRY.fullmatch(line)
        if re.search(r"\d,\S", name):
            why = f"{source}, line {number - 1}: {quoted(name)} runs into its first row."
            return Draft(name, source=source, problem=why)
        if not name:
            why = f"{place}: {quoted(line)} comes before any table's ;name."
            return Draft(name, source=source, problem=why, is_aside=True)
        if (
            entry is None
            or not entry[2].strip()
            or re.search(r"[^\s\d]\d+,[^\d\s]|\S;\w+$", entry[2])
        ):
            why = f"{place}: {quoted(line)} is not one weight, a comma and a result."
            return Draft(name, source=source, problem=why)
        rows.append(DraftRow("", entry[2], weight=entry[1], place=place))
    return Draft(name, rows=tuple(rows), source=source, weighted=True)


def is_perchance(text: str) -> bool:
    return bool(
        re.search(r"^\S.*\n(?:[ \t].*\n|\n)*?[ \t]+\S.*\^[\d./]+ *(?://.*)?$", text[:20_000], re.M)
    )


def perchance_drafts(text: str, source: str) -> list[Draft]:
    """A name, then indented items. `Fog^3` has the weight 3, and a plain item 1."""
    lists: list[tuple[Draft, list[tuple[int, str]]]] = []
    for number, line in enumerate(text.expandtabs(2).split("\n"), start=1):
        line = line.partition("//")[0].rstrip()
        if line and not (lists and line.startswith(" ")):
            lists.append((Draft(line.strip(), source=source, weighted=True), []))
        elif line:
            lists[-1][1].append((number, line))
    drafts = []
    for blank, items in (found for found in lists if found[1]):
        rows = []
        for number, line in items:
            result, _, weight = (part.strip() for part in line.partition("^"))
            place = f"{blank.place}, line {number}"
            rows.append(DraftRow("", result, weight=weight or "1", place=place))
        is_nested = len({len(line) - len(line.lstrip()) for _, line in items}) > 1
        problem = f"{blank.place} has lists within it. Give each a name of its own, not indented."
        drafts.append(replace(blank, rows=tuple(rows), problem=problem if is_nested else ""))
    return drafts
