"""Markdown, and plain text, as headings, lines and grids."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from simcore.errors import InputError
from simcore.tables.notation import looks_like_roll
from simcore.tables.readers.blocks import BrokenCell, GridRow
from simcore.tables.readers.document import Anchor, CellGrid, Piece, SectionHeading, Skipped
from simcore.tables.readers.lists import TextLine, starts_with_roll
from simcore.tables.table import MAX_ROWS

# Its table rule drops the cells of a row past the header's, so grids are split here. Indented
# lines are text, as they are to the people who paste them.
_PARSER = MarkdownIt("js-default", {"html": True, "maxNesting": 24}).disable(
    ["table", "code", "reference"]
)
_FRONT_MATTER = re.compile(r"\A---\n[\w-]+:.*\n(?:.*\n){0,200}?---$", re.M)
_COMMENT = re.compile(
    r"(?P<code>`[^`\n]*`)|^ *<!--[\s\S]*?(?:-->|\Z)|<!--(?:(?!<!--)[\s\S])*?-->"
    r"|(?<!\S)%%[\s\S]*?%%",
    re.M,
)
_LINK_WITHIN = re.compile(r"\[[^\[\]]*\]\(#[^()]*\)|\[\[#[^\[\]]*\]\]")
_CELL = re.compile(r"(?:\\.|\[\[[^\[\]]*\]\]|`[^`|]*`|[^|])*\|")
_RULE = re.compile(r"(?=.*[-–—=])[-–—:=+|\s]+")
_ANCHOR = re.compile(r"(?:^|\s)\^([\w-]+)$")
_BLOCK_TAG = re.compile(r"<(table|[ou]l|h[1-6])\b", re.I)
_TAG = re.compile(
    r"</?(?:a|b|i|u|em|strong|span|su[bp]|small|mark|code|kbd|img|font|p|div|center|details"
    r"|summary|br|(?P<struck>del|s|strike))\b",
    re.I,
)
#: Past this many brackets in a line, the parser slows sharply, and they are surely not links.
_MOST_LINKS = 100
_SHIFTED = BrokenCell(r"there are more cells than headings. Write a | inside a cell as \|.")


def markdown_pieces(text: str) -> Iterator[Piece]:
    if text.count("\n") > 5 * MAX_ROWS:
        raise InputError(f"it is too long. The limit is {5 * MAX_ROWS:,} lines.")
    if front := _FRONT_MATTER.match(text):
        yield from (
            TextLine("line 2", line) for line in re.findall(r"^(?:dice|roll):.*", front[0], re.M)
        )
        text = "\n" * front[0].count("\n") + text[front.end() :]
    text = _COMMENT.sub(lambda found: found["code"] or "\n" * found[0].count("\n"), text)
    text = text.replace("│", "|")
    # A rule under a header, with no bar at its start, would begin a list.
    text = re.sub(r"^([> ]*)(?=- *\|[-:| ]*$)", r"\1-", text, flags=re.M)
    tokens: list[Token] = []
    _PARSER.block.parse(text, _PARSER, {}, tokens)
    yield from _MarkdownWalker(text.split("\n")).blocks(SyntaxTreeNode(tokens).children)


class _MarkdownWalker:
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        #: The lines before this have been read as HTML.
        self.done = 0

    def blocks(self, nodes: Sequence[SyntaxTreeNode]) -> Iterator[Piece]:
        for node in nodes:
            start = _start(node)
            if start < self.done:
                continue
            if node.type == "heading":
                words = node.children[0].content
                if node.markup.startswith("#") or not ("|" in words or "\n" in words):
                    yield SectionHeading(int(node.tag[1]), _plain(_ANCHOR.sub("", words)))
                else:  # a rule of dashes under a header, or under the last row
                    yield from _paragraph(words, start)
            elif node.type == "blockquote":
                yield from self.blocks(node.children)
            elif node.type == "fence":
                rows = [
                    line for line in node.content.split("\n") if starts_with_roll(line.strip("| "))
                ]
                if len(rows) > 1:
                    yield Skipped(f"line {start + 1}: a block of code is not read as a table.")
            elif node.type == "html_block" and (tag := _BLOCK_TAG.search(node.content)):
                yield from self._html(node, tag[1].lower())
            elif node.type in ("paragraph", "html_block"):
                content = node.children[0].content if node.children else node.content
                yield from self._paragraph(content, start)
            elif node.type in ("ordered_list", "bullet_list"):
                yield from self._items(node)

    def _paragraph(self, content: str, start: int) -> Iterator[Piece]:
        for piece in _paragraph(content, start):
            if isinstance(piece, TextLine):
                line = self.lines[int(piece.place.split()[1]) - 1].expandtabs(4)
                piece = replace(piece, indent=len(line) - len(line.lstrip(" >")))
            yield piece

    def _items(self, node: SyntaxTreeNode) -> Iterator[Piece]:
        """What is nested in a numbered item is part of it, unless it is a grid."""
        all_alike = len({item.info for item in node.children}) == 1
        for place, item in enumerate(node.children):
            has_text = bool(item.children) and item.children[0].type == "paragraph"
            words = item.children[0].children[0].content if has_text else ""
            if _LINK_WITHIN.fullmatch(words):
                continue  # a table of contents
            if item.info:
                words = f"{int(item.info) + place if all_alike else item.info}. {words}"
            first, *rest = [*self._paragraph(words, _start(item))] or [TextLine("", "")]
            if isinstance(first, TextLine):
                is_apart = not place and self._is_apart(item)
                first = replace(first, is_item=True, is_bullet=not item.info, is_apart=is_apart)
            yield from [first, *rest]
            is_row = isinstance(first, TextLine) and starts_with_roll(first.words)
            for piece in self.blocks(item.children[has_text:]):
                if isinstance(piece, CellGrid) or not is_row:
                    yield piece

    def _is_apart(self, node: SyntaxTreeNode) -> bool:
        return not self.lines[_start(node) - 1].strip()

    def _html(self, node: SyntaxTreeNode, tag: str) -> Iterator[Piece]:
        """Markdown ends a block of HTML at an empty line, but a table may go on past it."""
        from simcore.tables.readers.html import html_pieces

        assert node.map is not None
        start, self.done = node.map
        unclosed = node.content.lower().count(f"<{tag}") - node.content.lower().count(f"</{tag}")
        while unclosed > 0 and self.done < len(self.lines):
            line = self.lines[self.done].lower()
            unclosed += line.count(f"<{tag}") - line.count(f"</{tag}")
            self.done += 1
        markup = "\n".join([node.content.rstrip("\n"), *self.lines[node.map[1] : self.done]])
        yield from html_pieces(markup, start)


def _start(node: SyntaxTreeNode) -> int:
    return node.map[0] if node.map else 0


def _paragraph(content: str, start: int) -> Iterator[Piece]:
    """Its lines of text, and any grid that bars or tabs make of some of them."""
    lines = [(n, line.strip(" ")) for n, line in enumerate(content.rstrip().split("\n"), start + 1)]
    anchor = _ANCHOR.search(lines[-1][1])
    lines[-1] = lines[-1][0], _ANCHOR.sub("", lines[-1][1])
    split = [n for n, (_, line) in enumerate(lines) if _is_split(line)]
    is_grid = split and (lines[split[0]][1].startswith("|") or 2 * len(split) > len(lines) > 1)
    first = split[0] if is_grid else len(lines)
    for n, (number, line) in enumerate(lines[:first]):
        if (words := _plain(line)) and not _RULE.fullmatch(words):
            yield TextLine(f"line {number}", words, is_apart=not n)
    if is_grid:
        yield from _grids(lines[first:])
    if anchor:
        yield Anchor(anchor[1])


def _is_split(line: str) -> bool:
    return len(_cells(line)) > 1 or line.startswith("|")


def _cells(line: str) -> list[str]:
    if "|" not in line:
        return re.sub(r"^(\d+[.)])\t", r"\1 ", line).split("\t")
    inner = line.strip().removeprefix("|")
    cells = [
        cell[:-1] for cell in _CELL.findall(f"{inner}|" if inner[-1:] != "\\" else f"{inner} |")
    ]
    return cells[:-1] if len(cells) > 1 and not cells[-1] else cells


def _grids(lines: Sequence[tuple[int, str]]) -> Iterator[Piece]:
    """An anchor ends a grid, even with no empty line after it."""
    for is_anchor, run in groupby(lines, lambda line: bool(_ANCHOR.fullmatch(line[1]))):
        part = list(run)
        yield Anchor(part[0][1][1:]) if is_anchor else CellGrid(_rows(part))


def _rows(lines: Sequence[tuple[int, str]]) -> list[GridRow]:
    rows: list[GridRow] = []
    width = 0
    for number, line in lines:
        raw = _cells(line)
        if _RULE.fullmatch(line):
            if len(rows) == 1:
                rows[0], width = replace(rows[0], is_header=True), len(rows[0].cells)
                width = width if width == len(raw) else 0
            continue
        cells = [_plain(cell) for cell in raw]
        if 0 < width < len(cells) and any(cells[width - 1 :]):
            cells = [*cells[:width], _SHIFTED]
        if "~~" in line and not any(cells):
            cells = ["(struck out)"]
        rows.append(GridRow(f"line {number}", cells))
    return rows


def _plain(markup: str) -> str:
    """The words that a reader sees, less any that are struck out."""
    markup = markup.strip()
    if looks_like_roll(markup) and "*" not in markup and "_" not in markup and "`" not in markup:
        return markup
    markup = re.sub(r"!?\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]|\[\^\w+\]|^\[!\w+\][+-]?", r"\1", markup)
    if not re.search(r"[\\`*_~<\[&]", markup) or markup.count("[") > _MOST_LINKS:
        return markup.strip()
    words, struck = [], 0
    tokens = _PARSER.parseInline(markup)[0].children or []
    for token in tokens:
        tag = _TAG.match(token.content) if token.type == "html_inline" else None
        if token.tag == "s" or (tag and tag["struck"]):
            struck += token.nesting or (-1 if token.content.startswith("</") else 1)
        elif struck > 0 or token.type == "image":
            continue
        elif tag:
            words.append(" " if tag[0].lower() in ("<br", "<p") else "")
        elif token.tag == "em" and re.search(r"=|\d\*\d", markup):
            words.append(token.markup)  # in `x += 2*1d6*party`, the stars multiply
        else:
            words.append(
                token.content.replace("\\|", "|") if token.tag == "code" else token.content
            )
    return "".join(words).strip()
