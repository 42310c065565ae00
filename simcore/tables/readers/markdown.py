"""Markdown: its tables, and its numbered lists."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import PurePath

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from simcore.errors import InputError
from simcore.tables.draft import MAX_ROWS, Draft, DraftRow
from simcore.tables.ranges import looks_like_roll
from simcore.tables.readers.grid import Line, grid_draft
from simcore.tables.readers.headers import dice_in

_ITEM = re.compile(r"([^.:)]{1,20})[.:)]\s+(.*)")


@dataclass
class _Section:
    """What lies under one heading."""

    blank: Draft
    tables: list[Draft] = field(default_factory=list)
    lists: list[list[DraftRow]] = field(default_factory=list)

    def add_item(self, roll: str, text: str, line: int) -> None:
        if not self.lists or (self.lists[-1] and roll == self.lists[-1][0].roll):
            self.lists.append([])
        self.lists[-1].append(DraftRow(roll, text, place=f"{self.blank.place}, line {line}"))

    def drafts(self) -> list[Draft]:
        """Beside a table, a numbered list is taken to be its instructions."""
        dice = dice_in(" ".join(self.blank.headings[-1:]))
        lists = [replace(self.blank, dice=dice, rows=tuple(r)) for r in self.lists if len(r) > 1]
        return self.tables or lists


def markdown_drafts(text: str, source: str) -> list[Draft]:
    if text.count("\n") > 5 * MAX_ROWS:
        raise InputError(f"{source} is too long. The limit is {5 * MAX_ROWS:,} lines.")
    tree = SyntaxTreeNode(MarkdownIt("js-default").parse(text))
    sections = [_Section(Draft(PurePath(source).stem, source=source))]
    headings: dict[int, str] = {}
    in_item = False
    for node in tree.children:
        section = sections[-1]
        if node.type == "heading":
            level, name = int(node.tag[1]), _text(node)
            headings = {n: h for n, h in headings.items() if n < level} | {level: name}
            sections.append(_Section(Draft(name, source=source, headings=tuple(headings.values()))))
        elif node.type == "table":
            rows = [row for part in node.children for row in part.children]
            lines = [Line(f"line {_line(r)}", [_text(c) for c in r.children]) for r in rows]
            section.tables += filter(None, [grid_draft(lines, section.blank)])
        elif not (node.type == "bullet_list" and in_item):  # bullets belong to the item above
            items = list(_items(node))
            for item in items:
                section.add_item(*item)
            in_item = bool(items)
            continue
        in_item = False
    drafts = [draft for section in sections for draft in section.drafts()]
    return _told_apart(drafts)


def _told_apart(drafts: Sequence[Draft]) -> list[Draft]:
    """Tables under the very same heading are numbered."""
    sharing = Counter(draft.headings for draft in drafts)
    numbers = {headings: count(1) for headings in sharing}
    return [
        replace(draft, name=f"{draft.name} {next(numbers[draft.headings])}")
        if sharing[draft.headings] > 1
        else draft
        for draft in drafts
    ]


def _items(node: SyntaxTreeNode) -> Iterator[tuple[str, str, int]]:
    """The roll, text and line of each numbered line, leaving out nested lists."""
    if node.type == "paragraph":
        yield from _numbered(_text(node).split("\n"), _line(node))
    if node.type in ("ordered_list", "bullet_list"):
        all_alike = len({item.info for item in node.children}) == 1
        for place, item in enumerate(node.children):
            lines = _text(item.children[0]).split("\n") if item.children else [""]
            if node.type == "ordered_list":
                number = int(item.info) + place if all_alike and place else item.info
                lines[0] = f"{number}. {lines[0]}"
            yield from _numbered(lines, _line(item))


def _numbered(lines: Sequence[str], first: int) -> Iterator[tuple[str, str, int]]:
    for number, line in enumerate(lines, start=first):
        if (found := _ITEM.match(line)) and looks_like_roll(found[1]):
            yield found[1], found[2], number


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 0


def _text(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    if node.type in ("text", "code_inline"):
        return re.sub(r"<br ?/?>", " ", node.content)
    inner = "".join(map(_text, node.children))
    # In an effect such as `x += 2*1d6*party`, the stars multiply.
    is_product = node.type == "em" and node.parent and "=" in node.parent.content
    return f"{node.markup}{inner}{node.markup}" if is_product else inner
