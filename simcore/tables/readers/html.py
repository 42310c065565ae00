"""HTML, as headings, lines and grids."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.element import NavigableString

from simcore.errors import InputError
from simcore.tables.readers.blocks import GridRow, spread
from simcore.tables.readers.document import CellGrid, Piece, SectionHeading
from simcore.tables.readers.grid import MAX_COLUMNS
from simcore.tables.readers.lists import TextLine

_UNSEEN = {"head", "script", "style", "template", "nav", "del", "s", "strike"}
_HEADINGS = {f"h{level}" for level in range(1, 7)}
_CELLS = {"td", "th"}
_INLINE = {
    *("a", "abbr", "b", "big", "cite", "code", "em", "font", "i", "img", "ins", "kbd", "mark"),
    *("small", "span", "strong", "sub", "sup", "u", "wbr"),
}
#: The parser slows with the square of the depth of tags like these.
_NESTING = re.compile(r"<(/?)(?:div|span|table|[ou]l|blockquote|section|font|[biu])\b", re.I)
_DEEPEST = 1_000
_HIDDEN = re.compile(r"display:\s*none|line-through")


def html_pieces(markup: str, lines_before: int = 0) -> list[Piece]:
    steps = (-1 if tag[1] else 1 for tag in _NESTING.finditer(markup))
    too_deep = InputError("its HTML is nested too deeply. Save just the table.")
    if max(accumulate(steps), default=0) > _DEEPEST:
        raise too_deep
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        page = BeautifulSoup("\n" * lines_before + markup, "html5lib")
    try:
        return list(_pieces(page))
    except RecursionError:
        raise too_deep from None


def _is_seen(tag: Tag) -> bool:
    is_footnote = tag.name == "sup" and bool(tag.a)
    is_hidden = tag.has_attr("hidden") or _HIDDEN.search(str(tag.get("style", "")))
    return not (tag.name in _UNSEEN or is_hidden or is_footnote)


def _place(tag: Tag) -> str:
    return f"line {tag.sourceline or 1}"


def _pieces(parent: Tag) -> Iterator[Piece]:
    words: list[str] = []
    is_apart = True
    for node in [*parent.children, None]:
        if type(node) is NavigableString:
            words.append(node if parent.name == "pre" else node.replace("\n", " "))
        elif node is not None and not (isinstance(node, Tag) and _is_seen(node)):
            continue
        elif node and node.name in _INLINE and not node.find(["table", "ol", "br", "p"]):
            words.append(_words(node))
        else:
            for line in filter(str.strip, "".join(words).split("\n")):
                yield TextLine(_place(parent), " ".join(line.split()), is_apart)
                is_apart = False
            words = []
            if node and node.name != "br":
                yield from _block(node)
                is_apart = True


def _block(tag: Tag) -> Iterator[Piece]:
    if tag.name in _HEADINGS:
        yield SectionHeading(int(tag.name[1]), _words(tag).strip())
    elif tag.name == "table" and not _is_for_layout(tag):
        yield CellGrid(_lines(tag), _words(tag.caption).strip() if tag.caption else "")
    elif tag.name in ("ol", "ul"):
        number = _whole(tag, "start")
        for n, item in enumerate(filter(_is_seen, tag.find_all("li", recursive=False))):
            number = _whole(item, "value", number)
            inside = list(_pieces(item))
            first = next((p.words for p in inside if isinstance(p, TextLine)), "")
            words = f"{number}. {first}" if tag.name == "ol" else first
            yield TextLine(_place(item), words, not n, is_item=True, is_bullet=tag.name == "ul")
            yield from (piece for piece in inside if isinstance(piece, CellGrid))
            number += 1
    else:
        yield from _pieces(tag)


def _is_for_layout(table: Tag) -> bool:
    """Old pages put their whole text in a table."""
    return (
        bool(table.table)
        and sum(row.find_parent("table") is table and not row.table for row in table("tr")) < 2
    )


def _lines(table: Tag) -> list[GridRow]:
    rows = [row for row in table("tr") if row.find_parent("table") is table]
    grid: list[list[str]] = [[] for _ in rows]
    taken: list[set[int]] = [set() for _ in rows]
    merges = []
    for top, row in enumerate(rows):
        left = 0
        for cell in row.find_all(_CELLS, recursive=False) if _is_seen(row) else []:
            while left in taken[top]:
                left += 1
            height = _whole(cell, "rowspan") or len(rows)
            width = min(max(_whole(cell, "colspan"), 1), MAX_COLUMNS)
            if left > MAX_COLUMNS:
                raise InputError(f"a table is too big. The limit is {MAX_COLUMNS} columns.")
            for cells, columns in zip(
                grid[top : top + height], taken[top : top + height], strict=True
            ):
                columns.update(range(left, left + width))
                cells += [""] * (left + width - len(cells))
            grid[top][left] = _words(cell).strip() if _is_seen(cell) else ""
            if height * width > 1:
                merges.append((top, left, height, width))
        if not any(grid[top]) and row.get_text().strip():
            grid[top] = ["(struck out)"]
    for merge in merges:
        spread(grid, *merge)
    lines = [GridRow(_place(row), cells) for row, cells in zip(rows, grid, strict=True)]
    if rows and (rows[0].th or rows[0].find_parent("thead")):
        lines[0] = replace(lines[0], is_header=True)
    return lines


def _whole(tag: Tag, attribute: str, default: int = 1) -> int:
    value = str(tag.get(attribute, "")).strip()
    return int(value) if re.fullmatch(r"[0-9]{1,9}", value) else default


def _words(tag: Tag) -> str:
    parts = []
    for node in tag.children:
        if type(node) is NavigableString:
            parts.append(str(node))
        elif isinstance(node, Tag) and _is_seen(node):
            # A raised figure is no digit of the number before it.
            is_joined = node.name in _INLINE and node.name != "sup"
            parts.append(_words(node) if is_joined else f" {_words(node)} ")
    return re.sub(r"\s+", " ", "".join(parts))
