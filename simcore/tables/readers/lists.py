"""Lists as tables, with instructions told from results."""

import re
from collections.abc import Sequence
from dataclasses import replace

from simcore.dice.distribution import parse_dice, plain_die
from simcore.errors import quoted
from simcore.tables.coverage import USUAL_SIDES, fits
from simcore.tables.draft import MAX_ROWS, Draft, DraftRow
from simcore.tables.readers.columns import with_lost_start
from simcore.tables.readers.items import Item, Text, find_lists
from simcore.tables.readers.naming import is_title, with_dice
from simcore.tables.wording import find_dice

_STEPS = re.compile(
    r"\b(?:steps?|procedures?|how to|instructions?|contents|sequence|checklist|in order"
    r"|order of|references|footnotes|credits|changelog)\b",
    re.I,
)
_SENTENCE = re.compile(r"[.。]$|^(?:the|each|every) (?:party|gm|referee|player|character)", re.I)
_ORDER = re.compile(
    r"(?:first|then|next|finally|choose|pick|select|decide|determine|set|roll|check|consult|make"
    r"|mark|note|record|add|subtract|apply|resolve|repeat|describe|declare|assign|compare|use"
    r"|look up|write|calculate|ask|move|spend|draw|read|go to)\b,? \w",
    re.I,
)


def list_drafts(
    lines: Sequence[Text], blank: Draft, above: Sequence[str] = (), is_table: bool = False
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
        own = _named(blank, lead) if len(lists) > 1 else blank
        draft = _draft(items, own, lead, is_table)
        if before and not items[0].line.is_apart:
            draft = with_lost_start(draft, before[-1].words)
        elif not before and re.search(r"\d\W+\w", blank.name):
            draft = with_lost_start(draft, blank.name)
        drafts.append(draft)
        lead = []
    drafts += _bullets(prose, blank, () if lists else above)
    return drafts, [*lead, *paragraphs(prose)]


def unnumbered_draft(
    lines: Sequence[Text], blank: Draft, header: str, above: Sequence[str]
) -> Draft:
    """Rows with no rolls take one total each."""

    def numbered(totals: Sequence[int]) -> Draft:
        rows = (
            DraftRow(str(total), line.words, place=f"{blank.place}, {line.place}")
            for total, line in zip(totals, lines, strict=True)
        )
        return replace(blank, rows=tuple(rows))

    draft = with_dice(
        numbered(range(1, len(lines) + 1)), header if find_dice(header) else "", above
    )
    if not (draft.dice or draft.doubt):
        die = plain_die(min(len(lines), MAX_ROWS))
        note = f"{draft.place}: it has no rolls, so {die} is inferred, with a face for each row."
        return replace(draft, dice=str(die), notes=(note,))
    totals = parse_dice(draft.dice).totals if draft.dice else ()
    return replace(draft, rows=numbered(totals).rows) if len(totals) == len(lines) else draft


def paragraphs(lines: Sequence[Text]) -> list[str]:
    """With a sentence that was wrapped put together again."""
    joined: list[list[str]] = []
    for line in lines:
        starts_with_dice = (found := find_dice(line.words)) and not found.before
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


def _bullets(prose: Sequence[Text], blank: Draft, above: Sequence[str]) -> list[Draft]:
    """A list with no numbers is a table if dice are named that have a total for each item."""
    start = next((n for n, line in enumerate(prose) if line.is_item), len(prose))
    items: list[list[Text]] = []
    for line in prose[start:]:
        if line.is_item:
            items.append([line])
        elif line.is_apart:
            break
        else:
            items[-1].append(line)
    lead = [*above, *paragraphs(prose[:start])]
    if len(items) < 2 or not any(map(find_dice, [*lead[-1:], *blank.headings[-1:]])):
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


def _draft(items: Sequence[Item], blank: Draft, lead: Sequence[str], is_table: bool) -> Draft:
    rows = [DraftRow(i.roll, i.words, place=f"{blank.place}, {i.line.place}") for i in items]
    draft = replace(blank, rows=tuple(rows), unread=_unread(items, blank))
    draft = with_dice(draft, "", lead)
    spans = [item.span for item in items]
    is_rolled = is_table or any(span.low != span.high for span in spans)
    is_named = any(map(find_dice, [*filter(is_title, lead[-2:]), *blank.headings[-1:]]))
    is_fitted = bool(draft.dice) and fits(spans, parse_dice(draft.dice or ""))
    is_orders = 2 * sum(bool(_ORDER.match(item.words)) for item in items) > len(items)
    if is_rolled or (is_fitted and (is_named or not is_orders)):
        return draft
    if is_orders or _STEPS.search(" ".join([*blank.headings[-1:], *lead[-1:]])):
        why = f"the list at {items[0].line.place} reads as instructions, not results."
        return replace(draft, doubt=why, is_aside=True)
    if is_named or draft.dice or draft.doubt:
        return draft
    # Steps are few, and results are as many as a die has sides.
    is_prose = 2 * sum(bool(_SENTENCE.search(item.words)) for item in items) > len(items)
    is_labels = all(" " not in item.words for item in items) and len(items) > 1
    is_die = (
        len(items) in USUAL_SIDES[1:] or len(items) > 12 or (len(items) in (2, 4) and not is_prose)
    )
    return replace(draft, is_plain_list=True, is_aside=not (is_die or (is_labels and not is_prose)))


def _unread(items: Sequence[Item], blank: Draft) -> str:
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
