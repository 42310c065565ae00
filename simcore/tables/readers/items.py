"""Finding the numbered lists in lines of text, with wrapped lines joined."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from simcore.tables.ranges import Span, looks_like_roll, spans_of, split_roll
from simcore.tables.readers.naming import is_title
from simcore.tables.wording import find_dice

_MARKED = re.compile(r"[(\[]?([^.:)\]]{1,20})[.:)\]]+(?:\s+|$|(?=[^\d\s]))(.*)", re.DOTALL)


@dataclass(frozen=True)
class Text:
    """A line of text."""

    place: str
    words: str
    #: It starts a paragraph.
    is_apart: bool = False
    #: It starts an item of a list.
    is_item: bool = False
    is_bullet: bool = False
    indent: int = 0


@dataclass
class Item:
    line: Text
    roll: str
    result: str
    span: Span
    #: Its roll ends in a point, a colon or a bracket.
    is_marked: bool
    wrapped: list[Text] = field(default_factory=list)
    #: A line next to it that may be a row.
    stray: Text | None = None

    @property
    def words(self) -> str:
        return " ".join([self.result, *(line.words for line in self.wrapped)]).strip()

    def follows(self, other: "Item") -> bool:
        low, top = self.span.low, other.span.high
        return low is not None and top is not None and low - top in (1, 5 if top % 10 == 6 else 1)


def starts_with_roll(words: str) -> bool:
    return _item(Text("", words)) is not None


def find_lists(lines: Sequence[Text]) -> tuple[list[tuple[list[Text], list[Item]]], list[Text]]:
    """Each list with the text before it, and then the text after the last."""
    found = [_item(line) for line in lines]
    coming = _next_items(found)
    lists: list[tuple[list[Text], list[Item]]] = []
    prose: list[Text] = []
    is_nested = False
    for line, item, after in zip(lines, found, coming, strict=True):
        items = lists[-1][1] if lists else []
        is_nested = bool(items) and not prose and _is_nested(line, item, items, is_nested)
        if is_nested:
            continue
        if items and not (prose or item) and line.is_bullet and not line.is_apart:
            items[-1].stray = line
        is_wrapped = bool(items) and not (prose or line.is_apart or line.is_item)
        if item and items and not _is_row(item, items, after, is_wrapped):
            item = None
        if item is None:
            (items[-1].wrapped if is_wrapped else prose).append(line)
        elif items and not _restarts(item, items, after, bool(prose)):
            items.append(item)
            prose = []
        else:
            lists.append(([*(_titles_off(items[-1]) if items else []), *prose], [item]))
            prose = []
    return [(before, _unfolded(items)) for before, items in lists], prose


def _item(line: Text) -> Item | None:
    marked = _MARKED.fullmatch(line.words)
    is_marked = bool(marked and looks_like_roll(marked[1]))
    if marked and is_marked:
        parts: tuple[str, str] | None = marked[1], marked[2]
    else:
        parts = (line.words, "") if looks_like_roll(line.words) else split_roll(line.words)
    if parts is None or not re.search(r"\d", parts[0]):
        return None
    return Item(line, *parts, next(iter(spans_of(parts[:1])), Span(None, None)), is_marked)


def _next_items(found: Sequence[Item | None]) -> list[Item | None]:
    coming: list[Item | None] = [None]
    for item in reversed(found):
        coming.append(item or coming[-1])
    return coming[-2::-1] if found else []


def _is_nested(line: Text, item: Item | None, items: Sequence[Item], was_nested: bool) -> bool:
    """A list within a row is part of that row."""
    first = items[0]
    is_deeper = line.indent > first.line.indent + 1 or (line.is_bullet and not first.line.is_bullet)
    if not (is_deeper and first.is_marked):
        return False
    return was_nested or (
        not item.follows(items[-1]) and (item.is_marked or line.is_item) if item else line.is_item
    )


def _is_row(item: Item, items: Sequence[Item], after: Item | None, is_wrapped: bool) -> bool:
    """Whether a line's number is its roll, or just its first word, as in `12 turnips`."""
    last = items[-1]
    if item.line.is_item or (item.is_marked and not is_wrapped):
        return True
    if after and after.follows(last) and not after.follows(item) and not item.is_marked:
        return False
    if item.follows(last) or item.is_marked or (after and after.follows(item)):
        return True
    is_range = item.span.low != item.span.high
    return is_range or not (last.is_marked or item.result[:1].islower())


def _restarts(item: Item, items: Sequence[Item], after: Item | None, is_after_prose: bool) -> bool:
    last = items[-1]
    if is_after_prose and item.is_marked != last.is_marked:
        return True
    if item.follows(last) or last.follows(item):
        return item.span.low == items[0].span.low
    if len(items) == 1 and not last.is_marked:
        return is_after_prose or item.line.is_apart or bool(after and after.follows(item))
    is_lower = (item.span.low or 0) <= (last.span.high or 0)
    is_titled = is_after_prose or any(find_dice(line.words) for line in last.wrapped[-1:])
    return item.span.low == items[0].span.low or (is_lower and is_titled)


def _titles_off(item: Item) -> list[Text]:
    """In pasted text, the next table's title comes straight under the last row."""
    titles: list[Text] = []
    while item.wrapped and is_title(words := item.wrapped[-1].words):
        if words[:1].islower() and not find_dice(words):
            break
        titles.insert(0, item.wrapped.pop())
    return titles


def _unfolded(items: list[Item]) -> list[Item]:
    """A list printed in columns is pasted with a row of each on every line: `1 Deer 4 Boar`."""
    left: list[Item] = []
    right: list[Item] = []
    for item in items:
        gaps = re.finditer(r"\s+(?=\d)", item.result[:500])
        parts = ((gap, _item(replace(item.line, words=item.result[gap.end() :]))) for gap in gaps)
        last = right[-1] if right else items[-1]
        found = next(((g, p) for g, p in parts if p and p.result and p.follows(last)), None)
        if found is None or item.wrapped:
            break
        left.append(replace(item, result=item.result[: found[0].start()]))
        right.append(found[1])
    if len(right) < max(2, len(items) - 1):
        return items
    return [*left, *items[len(left) :], *_unfolded(right)]
