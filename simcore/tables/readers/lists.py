"""Finding the lists in lines of text, and reading them as tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from simcore.dice.distribution import parse_dice, plain_die
from simcore.errors import quoted
from simcore.tables.build import USUAL_SIDES
from simcore.tables.notation import RollRange, dice_in, looks_like_roll, spans_of, split_roll
from simcore.tables.readers.columns import with_lost_start
from simcore.tables.readers.dice import is_title, with_dice
from simcore.tables.table import MAX_ROWS, Draft, DraftRow

_MARKED = re.compile(r"[(\[]?([^.:)\]]{1,20})[.:)\]]+(?:\s+|$|(?=[^\d\s]))(.*)", re.DOTALL)


@dataclass(frozen=True)
class TextLine:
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
class ListItem:
    line: TextLine
    roll: str
    result: str
    span: RollRange
    #: Its roll ends in a point, a colon or a bracket.
    is_marked: bool
    wrapped: list[TextLine] = field(default_factory=list)
    #: A line next to it that may be a row.
    stray: TextLine | None = None

    @property
    def words(self) -> str:
        return " ".join([self.result, *(line.words for line in self.wrapped)]).strip()

    def follows(self, other: "ListItem") -> bool:
        low, top = self.span.low, other.span.high
        return low is not None and top is not None and low - top in (1, 5 if top % 10 == 6 else 1)


def starts_with_roll(words: str) -> bool:
    return _item(TextLine("", words)) is not None


def find_lists(
    lines: Sequence[TextLine],
) -> tuple[list[tuple[list[TextLine], list[ListItem]]], list[TextLine]]:
    """Each list with the text before it, and then the text after the last."""
    found = [_item(line) for line in lines]
    coming = _next_items(found)
    lists: list[tuple[list[TextLine], list[ListItem]]] = []
    prose: list[TextLine] = []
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


def _item(line: TextLine) -> ListItem | None:
    marked = _MARKED.fullmatch(line.words)
    is_marked = bool(marked and looks_like_roll(marked[1]))
    if marked and is_marked:
        parts: tuple[str, str] | None = marked[1], marked[2]
    else:
        parts = (line.words, "") if looks_like_roll(line.words) else split_roll(line.words)
    if parts is None or not re.search(r"\d", parts[0]):
        return None
    return ListItem(line, *parts, next(iter(spans_of(parts[:1])), RollRange(None, None)), is_marked)


def _next_items(found: Sequence[ListItem | None]) -> list[ListItem | None]:
    coming: list[ListItem | None] = [None]
    for item in reversed(found):
        coming.append(item or coming[-1])
    return coming[-2::-1] if found else []


def _is_nested(
    line: TextLine, item: ListItem | None, items: Sequence[ListItem], was_nested: bool
) -> bool:
    """A list within a row is part of that row."""
    first = items[0]
    is_deeper = line.indent > first.line.indent + 1 or (line.is_bullet and not first.line.is_bullet)
    if not (is_deeper and first.is_marked):
        return False
    return was_nested or (
        not item.follows(items[-1]) and (item.is_marked or line.is_item) if item else line.is_item
    )


def _is_row(
    item: ListItem, items: Sequence[ListItem], after: ListItem | None, is_wrapped: bool
) -> bool:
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


def _restarts(
    item: ListItem, items: Sequence[ListItem], after: ListItem | None, is_after_prose: bool
) -> bool:
    last = items[-1]
    if is_after_prose and item.is_marked != last.is_marked:
        return True
    if item.follows(last) or last.follows(item):
        return item.span.low == items[0].span.low
    if len(items) == 1 and not last.is_marked:
        return is_after_prose or item.line.is_apart or bool(after and after.follows(item))
    is_lower = (item.span.low or 0) <= (last.span.high or 0)
    is_titled = is_after_prose or any(dice_in(line.words) for line in last.wrapped[-1:])
    return item.span.low == items[0].span.low or (is_lower and is_titled)


def _titles_off(item: ListItem) -> list[TextLine]:
    """In pasted text, the next table's title comes straight under the last row."""
    titles: list[TextLine] = []
    while item.wrapped and is_title(words := item.wrapped[-1].words):
        if words[:1].islower() and not dice_in(words):
            break
        titles.insert(0, item.wrapped.pop())
    return titles


def _unfolded(items: list[ListItem]) -> list[ListItem]:
    """A list printed in columns is pasted with a row of each on every line: `1 Deer 4 Boar`."""
    left: list[ListItem] = []
    right: list[ListItem] = []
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


def list_drafts(
    lines: Sequence[TextLine], blank: Draft, above: Sequence[str] = (), is_table: bool = False
) -> tuple[list[Draft], list[str]]:
    """Each list among the lines, and the text after the last. `is_table` rules out steps."""
    lists, prose = find_lists(lines)
    drafts: list[Draft] = []
    lead = list(above)
    for n, (before, items) in enumerate(lists):
        lead += paragraphs(before)
        bullets = _bullets(before, blank, above if n == 0 else ())
        drafts += bullets
        if len(items) == 1 and not (items[0].is_marked and (items[0].span.low or 0) > 1):
            lead += paragraphs([items[0].line, *items[0].wrapped])
            for between, (first, *_) in lists[n + 1 : n + 2]:
                is_next = not (between or items[0].wrapped or first.line.is_apart)
                first.stray = items[0].line if is_next else first.stray
            continue
        named = _named(blank, lead) if len(lists) > 1 else blank
        draft = _draft(items, named, lead, is_table)
        if before and not items[0].line.is_apart:
            draft = with_lost_start(draft, before[-1].words)
        elif not before and re.search(r"\d\W+\w", blank.name):
            draft = with_lost_start(draft, blank.name)
        drafts.append(draft)
        lead = []
    drafts += _bullets(prose, blank, () if lists else above)
    return drafts, [*lead, *paragraphs(prose)]


def unnumbered_draft(
    lines: Sequence[TextLine], blank: Draft, header: str, above: Sequence[str]
) -> Draft:
    """Rows with no rolls take one total each."""

    def numbered(totals: Sequence[int]) -> Draft:
        rows = (
            DraftRow(str(total), line.words, place=f"{blank.place}, {line.place}")
            for total, line in zip(totals, lines, strict=True)
        )
        return replace(blank, rows=tuple(rows))

    draft = with_dice(numbered(range(1, len(lines) + 1)), header if dice_in(header) else "", above)
    if not (draft.dice or draft.doubt):
        die = plain_die(min(len(lines), MAX_ROWS))
        note = f"{draft.place}: it has no rolls, so {die} is inferred, with a face for each row."
        return replace(draft, dice=str(die), notes=(note,))
    totals = parse_dice(draft.dice).totals if draft.dice else ()
    return replace(draft, rows=numbered(totals).rows) if len(totals) == len(lines) else draft


def paragraphs(lines: Sequence[TextLine]) -> list[str]:
    """With a sentence that was wrapped put together again."""
    joined: list[list[str]] = []
    for line in lines:
        starts_with_dice = (found := dice_in(line.words)) and not found[0].before
        goes_on = line.words[:1].islower() and not starts_with_dice
        if (
            joined
            and not (line.is_apart or line.is_item)
            and (goes_on or not is_title(joined[-1][-1]))
        ):
            joined[-1].append(line.words)
        else:
            joined.append([line.words])
    return [" ".join(parts) for parts in joined]


def _named(blank: Draft, lead: Sequence[str]) -> Draft:
    """One of several lists under a heading goes by its own title."""
    titles = [line.strip(": ") for line in lead[-2:] if is_title(line)]
    return replace(blank, name=titles[0]) if titles else blank


def _bullets(prose: Sequence[TextLine], blank: Draft, above: Sequence[str]) -> list[Draft]:
    """A list with no numbers is a table if dice are named that have a total for each item."""
    start = next((n for n, line in enumerate(prose) if line.is_item), len(prose))
    items: list[list[TextLine]] = []
    for line in prose[start:]:
        if line.is_item:
            items.append([line])
        elif line.is_apart:
            break
        else:
            items[-1].append(line)
    lead = [*above, *paragraphs(prose[:start])]
    if len(items) < 2 or not any(map(dice_in, [*lead[-1:], *blank.headings[-1:]])):
        return []
    lines = [replace(item[0], words=" ".join(line.words for line in item)) for item in items]
    draft = unnumbered_draft(lines, blank, "", lead[-1:])
    if (
        draft.dice
        and len(parse_dice(draft.dice).totals) == len(lines)
        and "no rolls" not in "".join(draft.notes)
    ):
        return [draft]
    why = f"the list at {lines[0].place} has {len(lines)} items, too many or few for its dice."
    return [replace(draft, doubt=why, is_aside=True)]


def _draft(items: Sequence[ListItem], blank: Draft, lead: Sequence[str], is_table: bool) -> Draft:
    rows = [DraftRow(i.roll, i.words, place=f"{blank.place}, {i.line.place}") for i in items]
    draft = replace(blank, rows=tuple(rows), unread=_unread(items, blank))
    draft = with_dice(draft, "", lead)
    spans = [item.span for item in items]
    is_rolled = is_table or any(span.low != span.high for span in spans)
    is_named = any(map(dice_in, [*filter(is_title, lead[-2:]), *blank.headings[-1:]]))
    if is_rolled or is_named or draft.dice or draft.doubt:
        return draft
    # Steps are few, and results are as many as a die has sides.
    is_prose = 2 * sum(item.words.endswith((".", "。")) for item in items) > len(items)
    is_labels = all(" " not in item.words for item in items) and len(items) > 1
    is_die = (
        len(items) in USUAL_SIDES[1:] or len(items) > 12 or (len(items) in (2, 4) and not is_prose)
    )
    return replace(draft, is_plain_list=True, is_aside=not (is_die or (is_labels and not is_prose)))


def _unread(items: Sequence[ListItem], blank: Draft) -> str:
    """A sign that the list has more rows than were found."""
    last = items[-1]
    is_capitalised = not items[0].result[:1].islower()
    for item in items:
        if item.stray:
            return f"{blank.place}, {item.stray.place}: {quoted(item.stray.words)} may be a row"
        for line in item.wrapped:
            goes_on = line.words[:1].islower() and is_capitalised
            if (item is last and not goes_on) or (line.words[:1].isdigit() and not goes_on):
                return f"{blank.place}, {line.place}: {quoted(line.words)} may be a row of its own"
    if not last.is_marked and is_capitalised and last.result[:1].islower():
        return f"{blank.place}, {last.line.place}: {quoted(last.line.words)} may not be a row"
    if last.span.high is not None:
        roll = rf"(?<!\bd)(?<!\dd){last.span.high + 1}(?:[-–]\d+)?(?:[.:)]\s*\S|\s+[^\Wa-z])"
        for item in items:
            if re.search(rf".{roll}" if item is last else rf"\s{roll}", item.words):
                return f"{blank.place}, {item.line.place}: this line may hold two rows"
    return ""
