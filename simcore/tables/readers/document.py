"""The tables in a document of headings, text and grids, with their parts joined."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby
from pathlib import PurePath
from typing import TypeAlias

from simcore.errors import InputError, quoted
from simcore.tables.build import fits, infer_dice
from simcore.tables.notation import RollRange, dice_in, read_dice, spans_of
from simcore.tables.readers.blocks import GridRow
from simcore.tables.readers.dice import with_dice_from_afar, with_text_below
from simcore.tables.readers.grid import grid_drafts
from simcore.tables.readers.lists import TextLine, list_drafts, paragraphs, starts_with_roll
from simcore.tables.table import Draft


@dataclass(frozen=True)
class SectionHeading:
    level: int
    words: str


@dataclass(frozen=True)
class CellGrid:
    lines: Sequence[GridRow]
    caption: str = ""


@dataclass(frozen=True)
class Anchor:
    """A name for the table before it, as Obsidian's `^river` is."""

    name: str


@dataclass(frozen=True)
class Skipped:
    """Something that looks like a table, but is not read."""

    why: str


Piece: TypeAlias = SectionHeading | TextLine | CellGrid | Anchor | Skipped


def document_drafts(pieces: Iterable[Piece], source: str) -> list[Draft]:
    drafts: list[Draft] = []
    blank = Draft(PurePath(source).stem, source=source)
    headings: dict[int, str] = {}
    #: The lines that speak of dice, under each of the headings in force.
    context: dict[int, list[str]] = {0: []}
    for is_heading, run in groupby(pieces, lambda piece: isinstance(piece, SectionHeading)):
        part = list(run)
        for heading in (piece for piece in part if isinstance(piece, SectionHeading)):
            headings = {n: words for n, words in headings.items() if n < heading.level}
            context = {n: lines for n, lines in context.items() if n < heading.level}
            headings[heading.level], context[heading.level] = heading.words, [heading.words]
            blank = Draft(heading.words, source=source, headings=tuple(headings.values()))
        if not is_heading:
            found = _section(part, blank)
            used = {row.place.rpartition(", ")[2] for draft in found for row in draft.rows}
            text_lines = [p for p in part if isinstance(p, TextLine)]
            loose = [t for t in text_lines if t.place not in used or not starts_with_roll(t.words)]
            context[max(context)] += filter(dice_in, paragraphs(loose))
            around = [line for lines in context.values() for line in lines]
            strays = {int(n[0]): t for t in loose if (n := re.match(r"[0-9]{1,4}\b", t.words))}
            drafts += [with_dice_from_afar(_with_stray(d, strays), around) for d in found]
    return drafts


def _section(pieces: Sequence[Piece], blank: Draft) -> list[Draft]:
    drafts: list[Draft] = []
    above: list[str] = []
    has_grid = False
    for is_text, run in groupby(pieces, lambda piece: isinstance(piece, TextLine)):
        if is_text:
            found, above = list_drafts([p for p in run if isinstance(p, TextLine)], blank, above)
            drafts += found
            continue
        for piece in run:
            match piece:
                case CellGrid(lines, caption):
                    captioned = replace(blank, name=caption or blank.name)
                    found = grid_drafts(lines, captioned, [*above, *filter(None, [caption])])
                    has_grid = has_grid or any(not draft.is_aside for draft in found)
                    drafts += found
                    above = []
                case Anchor(name) if drafts:
                    drafts[-1] = _anchored(drafts[-1], name)
                case Skipped(why):
                    drafts.append(replace(blank, problem=f"{blank.place}, {why}", is_aside=True))
    if drafts:
        drafts[-1] = with_text_below(drafts[-1], above)
    # Beside a table, a plain numbered list is taken to be its instructions.
    return [replace(d, is_aside=True) if has_grid and d.is_plain_list else d for d in drafts]


def _with_stray(draft: Draft, strays: Mapping[int, TextLine]) -> Draft:
    """A line of text that starts with the next roll may be a row that has come adrift."""
    for last in spans_of(row.roll for row in draft.rows[-1:]):
        if last.high is not None and (line := strays.get(last.high + 1)):
            unread = f"{draft.place}, {line.place}: {quoted(line.words)} may be one more row"
            return replace(draft, unread=draft.unread or unread)
    return draft


def _anchored(draft: Draft, name: str) -> Draft:
    title = draft.name if draft.headings else re.sub("[-_]", " ", name)
    if draft.is_plain_list:  # it is named in order to be rolled on
        draft = replace(draft, is_plain_list=False, is_aside=False)
    return replace(draft, name=title, anchors=(name, f"^{name}"))


def gathered(drafts: Sequence[Draft]) -> list[Draft]:
    titled = (
        with_dice_from_afar(d, [PurePath(d.source).stem.replace("_", " ")], is_file_name=True)
        for d in joined(drafts)
    )
    return _told_apart(_with_lists_judged(list(titled)))


def joined(drafts: Sequence[Draft]) -> list[Draft]:
    """A table that a page break, a paragraph or a subheading has cut in two, as one."""
    whole: list[Draft] = []
    last = None
    for draft in drafts:
        if last is not None and _carries_on(whole[last], draft):
            whole[last] = _join(whole[last], draft)
        else:
            last = len(whole) if draft.rows else last
            whole.append(draft)
    return whole


def _spans(draft: Draft) -> list[RollRange]:
    return [] if draft.weighted else spans_of(row.roll for row in draft.rows)


def _carries_on(first: Draft, second: Draft) -> bool:
    before, after = spans_of(row.roll for row in first.rows[-1:]), _spans(second)
    if first.weighted or not (before and after) or before[0].high is None or after[0].low is None:
        return False
    step = after[0].low - before[0].high
    if step < 1 or (first.dice and second.dice and first.dice != second.dice):
        return False
    if _is_complete(first) or _is_complete(second):
        return False
    is_near = first.headings == second.headings and not (first.is_aside or second.is_aside)
    return step == 1 or (not infer_dice(after[0].low, after[-1].high) and (is_near or step == 5))


def _is_complete(draft: Draft) -> bool:
    try:
        return bool(draft.dice) and fits(_spans(draft), read_dice(draft.dice or ""))
    except InputError:
        return False


def _join(first: Draft, second: Draft) -> Draft:
    columns = {
        name: cells + second.result_columns.get(name, more)
        for (name, cells), more in zip(
            first.result_columns.items(), second.result_columns.values(), strict=False
        )
    }
    problem = first.problem or second.problem
    if (first.has_effects, first.has_worths) != (second.has_effects, second.has_worths):
        problem = problem or (
            f"{second.rows[0].place}: this carries on the table above, but not under the same "
            "headings. Join the two, with nothing between them."
        )
    is_plain_list = first.is_plain_list and second.is_plain_list
    return replace(
        first,
        dice=first.dice or second.dice,
        rows=first.rows + second.rows,
        columns=tuple(name for name in first.columns or () if name in (second.columns or ())),
        result_columns=columns if len(columns) == len(first.result_columns) else {},
        anchors=first.anchors + second.anchors,
        problem=problem,
        unread=first.unread or second.unread,
        is_plain_list=is_plain_list,
        is_aside=first.is_aside and (is_plain_list or not first.is_plain_list),
    )


def _with_lists_judged(drafts: Sequence[Draft]) -> list[Draft]:
    """A plain list that may be steps is a table only in a file that has no surer one."""
    has_table = any(not (draft.is_aside or draft.is_plain_list) for draft in drafts)
    judged = []
    for draft in drafts:
        if draft.is_plain_list and draft.is_aside:
            if len(draft.rows) == 1:
                continue
            start = draft.rows[0].place.rpartition(", ")[2]
            doubt = f"the list at {start} names no dice, so it is taken as instructions."
            draft = replace(draft, is_aside=has_table, doubt=doubt if has_table else "")
        judged.append(draft)
    return judged


def _under_headings(drafts: Sequence[Draft]) -> list[Draft]:
    """Tables of one name go by the headings in which they differ too: `Wet season / Sky`."""
    namesakes: dict[str, set[tuple[str, ...]]] = {}
    for draft in (draft for draft in drafts if not draft.is_aside):
        namesakes.setdefault(draft.name, set()).add(draft.headings)
    shared = {name: set.intersection(*map(set, every)) for name, every in namesakes.items()}
    named = []
    for draft in drafts:
        distinct = [h for h in draft.headings if h not in shared.get(draft.name, draft.headings)]
        name = " / ".join([*(h for h in distinct if h != draft.name), draft.name])
        named.append(
            replace(draft, name=name, anchors=(*draft.anchors, draft.name)) if distinct else draft
        )
    return named


def _told_apart(drafts: Sequence[Draft]) -> list[Draft]:
    """Tables of one name under the very same headings go by their anchors, or are numbered."""
    drafts = _under_headings(drafts)
    sharing = Counter((d.name, d.headings) for d in drafts if not d.is_aside)
    numbers = {key: count(1) for key in sharing}
    named = []
    for draft in drafts:
        key = draft.name, draft.headings
        if sharing[key] > 1 and not draft.is_aside:
            number = next(numbers[key])
            name = f"{draft.name} {draft.anchors[0] if draft.anchors else number}"
            draft = replace(draft, name=name, anchors=(*draft.anchors, draft.name))
        named.append(draft)
    return named
