"""Hex Describe's tables: a line `;name`, then lines of `weight,result`."""

import re

from simcore.errors import quoted
from simcore.tables.draft import Draft, DraftRow

_NAME = re.compile(r";([^;\n]+)")
_ENTRY = re.compile(r"(\d+) *,(.*)")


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
    return [_draft(name, lines, source) for name, lines in tables if name or lines]


def _lines(text: str) -> list[tuple[int, str]]:
    lines = enumerate((line.strip() for line in text.split("\n")), start=1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]


def _draft(name: str, lines: list[tuple[int, str]], source: str) -> Draft:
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
