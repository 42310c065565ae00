"""The tables in a document of headings, text and grids, whether Markdown or HTML."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import PurePath
from typing import TypeAlias

from simcore.tables.draft import Draft
from simcore.tables.readers.cells import Line
from simcore.tables.readers.grid import grid_drafts
from simcore.tables.readers.lists import Text, list_drafts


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
    for is_heading, run in groupby(pieces, lambda piece: isinstance(piece, Heading)):
        if not is_heading:
            drafts += _section(run, blank)
            continue
        for heading in run:
            assert isinstance(heading, Heading)
            headings = {n: words for n, words in headings.items() if n < heading.level}
            headings[heading.level] = heading.words
            blank = Draft(heading.words, source=source, headings=tuple(headings.values()))
    return drafts


def _section(pieces: Iterator[Piece], blank: Draft) -> list[Draft]:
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
                    drafts, above = [*drafts, *found], []
                case Anchor(name) if drafts:
                    drafts[-1] = _anchored(drafts[-1], name)
                case Skipped(why):
                    drafts.append(replace(blank, problem=f"{blank.place}, {why}", is_aside=True))
    # Beside a table, a plain numbered list is taken to be its instructions.
    return [replace(d, is_aside=True) if has_grid and d.is_plain_list else d for d in drafts]


def _anchored(draft: Draft, name: str) -> Draft:
    own = draft.name if draft.headings else re.sub("[-_]", " ", name)
    return replace(draft, name=own, anchors=(name, f"^{name}"))
