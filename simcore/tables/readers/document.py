"""The tables in a document of headings, text and grids, whether Markdown or HTML."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import PurePath
from typing import TypeAlias

from simcore.errors import quoted
from simcore.tables.draft import Draft
from simcore.tables.ranges import spans_of
from simcore.tables.readers.cells import Line
from simcore.tables.readers.grid import grid_drafts
from simcore.tables.readers.items import Text, starts_with_roll
from simcore.tables.readers.lists import list_drafts, paragraphs
from simcore.tables.readers.naming import with_dice_from_afar, with_text_below
from simcore.tables.wording import find_dice


@dataclass(frozen=True)
class Heading:
    level: int
    words: str


@dataclass(frozen=True)
class Grid:
    lines: Sequence[Line]
    caption: str = ""


@dataclass(frozen=True)
class Anchor:
    """A name for the table before it, as Obsidian's `^river` is."""

    name: str


@dataclass(frozen=True)
class Skipped:
    """Something that looks like a table, but is not read."""

    why: str


Piece: TypeAlias = Heading | Text | Grid | Anchor | Skipped


def document_drafts(pieces: Iterable[Piece], source: str) -> list[Draft]:
    drafts: list[Draft] = []
    blank = Draft(PurePath(source).stem, source=source)
    headings: dict[int, str] = {}
    #: The lines that speak of dice, under each of the headings in force.
    context: dict[int, list[str]] = {0: []}
    for is_heading, run in groupby(pieces, lambda piece: isinstance(piece, Heading)):
        part = list(run)
        for heading in (piece for piece in part if isinstance(piece, Heading)):
            headings = {n: words for n, words in headings.items() if n < heading.level}
            context = {n: lines for n, lines in context.items() if n < heading.level}
            headings[heading.level], context[heading.level] = heading.words, [heading.words]
            blank = Draft(heading.words, source=source, headings=tuple(headings.values()))
        if not is_heading:
            found = _section(part, blank)
            used = {row.place.rpartition(", ")[2] for draft in found for row in draft.rows}
            texts = [p for p in part if isinstance(p, Text)]
            loose = [t for t in texts if t.place not in used or not starts_with_roll(t.words)]
            context[max(context)] += filter(find_dice, paragraphs(loose))
            around = [line for lines in context.values() for line in lines]
            strays = {int(n[0]): t for t in loose if (n := re.match(r"[0-9]{1,4}\b", t.words))}
            drafts += [with_dice_from_afar(_with_stray(d, strays), around) for d in found]
    return drafts


def _section(pieces: Sequence[Piece], blank: Draft) -> list[Draft]:
    drafts: list[Draft] = []
    above: list[str] = []
    has_grid = False
    for is_text, run in groupby(pieces, lambda piece: isinstance(piece, Text)):
        if is_text:
            found, above = list_drafts([p for p in run if isinstance(p, Text)], blank, above)
            drafts += found
            continue
        for piece in run:
            match piece:
                case Grid(lines, caption):
                    own = replace(blank, name=caption or blank.name)
                    found = grid_drafts(lines, own, [*above, *filter(None, [caption])])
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


def _with_stray(draft: Draft, strays: Mapping[int, Text]) -> Draft:
    """A line of text that starts with the next roll may be a row that has come adrift."""
    for last in spans_of(row.roll for row in draft.rows[-1:]):
        if last.high is not None and (line := strays.get(last.high + 1)):
            unread = f"{draft.place}, {line.place}: {quoted(line.words)} may be one more row"
            return replace(draft, unread=draft.unread or unread)
    return draft


def _anchored(draft: Draft, name: str) -> Draft:
    own = draft.name if draft.headings else re.sub("[-_]", " ", name)
    if draft.is_plain_list:  # it is named in order to be rolled on
        draft = replace(draft, is_plain_list=False, is_aside=False)
    return replace(draft, name=own, anchors=(name, f"^{name}"))
