"""Finding the tables in a grid of cells: stacked, side by side, in halves or sideways."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest

from simcore.errors import canonical, quoted
from simcore.tables.notation import (
    RollRange,
    dice_in,
    is_certainty,
    is_in_order,
    looks_like_roll,
    role_of,
    spans_of,
    split_roll,
)
from simcore.tables.readers.blocks import NOTHING, GridRow, TableBlock, tidied
from simcore.tables.readers.columns import block_draft
from simcore.tables.readers.dice import is_title
from simcore.tables.readers.lists import TextLine, list_drafts, starts_with_roll, unnumbered_draft
from simcore.tables.table import MAX_ROWS, Draft

MAX_COLUMNS = 200


def grid_drafts(lines: Sequence[GridRow], blank: Draft, above: Sequence[str] = ()) -> list[Draft]:
    """`blank` with each table that the lines hold. `above` is the text before them."""
    lines = tidied(lines)
    if len(lines) > MAX_ROWS + 100 or any(len(line.filled) > MAX_COLUMNS for line in lines):
        limit = f"The limit is {MAX_ROWS:,} rows and {MAX_COLUMNS} columns."
        return [replace(blank, problem=f"{blank.place} is too big. {limit}")]
    if not lines:
        return []
    if all(len(line.filled) == 1 for line in lines):
        return _one_column(lines, blank, above)
    is_prose = lines[0].is_header and not _is_header(lines[0])
    is_prose = is_prose and not any(
        re.match(r"\W?\d", cell) for line in lines for cell in line.filled
    )
    blocks = [] if is_prose else list(_stacked(_upright(_without_margin(lines))))
    if not blocks and (listed := _lists_in_columns(lines)):
        return list_drafts(listed, blank, above, is_table=True)[0]
    if not blocks:
        why = "what starts here has no column of rolls or weights."
        return [replace(blank, problem=f"{blank.place}, {lines[0].place}: {why}", is_aside=True)]
    parts = [
        (name, part, () if n else above)
        for n, block in enumerate(blocks)
        for beside in _beside(block)
        for group, rows in _groups(beside)
        for column, part in each_roll_column(rows)
        for name in [" ".join(filter(None, (group, column)))]
    ]
    return [
        block_draft(part, _titled(blank, name, part) if len(parts) > 1 else blank, text)
        for name, part, text in parts
    ]


def _beside(block: TableBlock) -> list[TableBlock]:
    """Each table that stands beside another may have more below it."""
    tables = [block] if block.second_roll else side_by_side(block)
    if len(tables) == 1:
        return tables
    return [
        each
        for n, table in enumerate(tables)
        for each in _stacked(_with_own_titles(table, n, len(tables)))
    ]


def _titled(blank: Draft, name: str, block: TableBlock) -> Draft:
    """One of several tables in a grid goes by its title, or else by its results' heading."""
    titles = [line.text for line in block.titles if is_title(line.text)]
    headings = [heading for heading in block.header if heading and not role_of(heading)]
    return replace(blank, name=name or next(iter([*titles[-1:], *headings]), blank.name))


def _one_column(lines: Sequence[GridRow], blank: Draft, above: Sequence[str]) -> list[Draft]:
    text_lines = [TextLine(line.place, line.filled[0], line.is_apart) for line in lines]
    numbered = [
        text for text in text_lines if split_roll(text.words) or looks_like_roll(text.words)
    ]
    is_amounts = lines[0].is_header and all(text.words.isdecimal() for text in text_lines[1:])
    if len(numbered) > 1 and 2 * len(numbered) >= len(text_lines) and not is_amounts:
        return list_drafts(text_lines, blank, above, is_table=True)[0]
    heads = [n for n, line in enumerate(lines[:5]) if role_of(line.text) in ("result", "roll")]
    if lines[0].is_header:
        heads = [0]
    if heads and text_lines[heads[0] + 1 :]:
        titles = [*above, *(text.words for text in text_lines[: heads[0]])]
        return [
            unnumbered_draft(text_lines[heads[0] + 1 :], blank, text_lines[heads[0]].words, titles)
        ]
    if lines[0].is_apart and lines[0].place.startswith("line"):  # under an empty header
        return [unnumbered_draft(text_lines, blank, "", above)]
    why = (
        f"{quoted(lines[0].text)} starts a single column with no rolls. If each line is a row, "
        "put the heading result above them."
    )
    return [replace(blank, problem=f"{blank.place}, {lines[0].place}: {why}", is_aside=True)]


def _lists_in_columns(lines: Sequence[GridRow]) -> list[TextLine]:
    """The cells, a column at a time, if each has its own roll, as `1. Deer` does."""
    if (
        not all(starts_with_roll(cell) for line in lines[1:] for cell in line.filled)
        or len(lines) < 2
    ):
        return []
    columns = range(max(len(line.cells) for line in lines))
    return [TextLine(line.place, line.at(n), True) for n in columns for line in lines if line.at(n)]


def _without_margin(lines: Sequence[GridRow]) -> list[GridRow]:
    wide = [line for line in lines if len(line.filled) > 1]
    margin = min((line.cells.index(line.filled[0]) for line in wide), default=0)
    return [
        replace(line, cells=line.cells[margin:] if any(line.cells[margin:]) else line.filled)
        for line in lines
    ]


def _upright(lines: list[GridRow]) -> list[GridRow]:
    """A table that lies sideways, turned."""
    start = next(n for n, line in enumerate(lines) if len(line.filled) > 1)
    titles, rest = lines[:start], lines[start:]
    if len(rest) == 2 and _is_rolls_across(rest[1]) and not _is_header(rest[0]):
        rest = rest if _is_rolls_across(rest[0]) else rest[::-1]
    if len(rest) < 2 or not _is_rolls_across(rest[0]) or looks_like_roll(rest[1].at(0)):
        return lines
    # A long one is printed in strips, each with its own line of rolls.
    label = rest[0].at(0)
    starts = [
        n
        for n, line in enumerate(rest)
        if _is_rolls_across(line) and (line.at(0) == label or looks_like_roll(line.at(0)))
    ]
    for start, stop in pairwise([*starts, len(rest)]):
        columns = zip_longest(*(line.cells for line in rest[start:stop]), fillvalue="")
        titles += [GridRow(f"column {n}", c) for n, c in enumerate(columns, start=1) if any(c)]
    return titles


def _is_rolls_across(line: GridRow) -> bool:
    first, *across = line.filled
    rolls = sum(map(looks_like_roll, across))
    if role_of(first) == "roll" or looks_like_roll(first):
        return bool(across) and looks_like_roll(across[0]) and 2 * rolls > len(across)
    return rolls == len(across) > 1 and is_in_order(spans_of(across))


def _stacked(lines: Sequence[GridRow]) -> Iterator[TableBlock]:
    """Each table, from the top down."""
    while block := _first_block(lines):
        end = _end_of(block)
        yield _without_empty_columns(replace(block, body=block.body[:end]))
        lines = block.body[end:]


def _first_block(lines: Sequence[GridRow]) -> TableBlock | None:
    """The titles and header of the first table, with all the lines below."""
    first_roll = None
    for n, line in enumerate(lines):
        if len(line.filled) < 2:
            continue
        if looks_like_roll(line.cells[0]):
            if first_roll is not None:
                break  # two rows of rolls, so the table has begun
            first_roll = n
        elif _is_header(line):
            # A title such as "Roll on this, when lost" can pass for a header. The real one follows.
            following = (m for m in range(n + 1, len(lines)) if len(lines[m].filled) > 1)
            after = lines[next(following, n)]
            is_row = any(map(looks_like_roll, after.filled))
            if first_roll is not None and not is_row:
                break  # a row such as "Roll again" that has lost its roll
            is_sure = "result" in map(role_of, line.filled)
            has_rolls = any(
                looks_like_roll(c) for below in lines[n + 1 : n + 9] for c in below.filled
            )
            if after is line or is_sure or is_row or not (_is_header(after) and has_rolls):
                return TableBlock(lines[:n], line.cells, lines[n + 1 :])
    if first_roll is None:
        start = next((n for n, line in enumerate(lines) if len(line.filled) > 1), None)
        if start is None:
            return None
        block = TableBlock(lines[:start], lines[start].cells, lines[start + 1 :])
        return block if block.may_hold_key(block.key[1]) or block.key[0] == "weight" else None
    # A first row with a mistyped roll must be refused, not dropped as though it were a header.
    start = first_roll
    while start and _is_spoilt_row(lines[start - 1], lines[start]):
        start -= 1
    if start and any(lines[start - 1].cells[1:]) and not _is_dice_line(lines[start - 1]):
        return TableBlock(lines[: start - 1], lines[start - 1].cells, lines[start:])
    return TableBlock(lines[:start], [], lines[start:])


def _is_spoilt_row(line: GridRow, below: GridRow) -> bool:
    first = line.at(0)
    is_apart = below.is_apart and len(line.filled) == 1
    may_be_dice = dice_in(first) or re.match(r"\d+(?:[^\W\d]\d+$|[dD](?:[+-]\d+)?$| dice)", first)
    return (first[:1].isdigit() or first in NOTHING[1:]) and not (is_apart or may_be_dice)


def _is_header(line: GridRow) -> bool:
    roles = {role_of(cell) for cell in line.filled if len(cell) <= 100}
    is_keyed = not roles.isdisjoint({"roll", "number", "weight", "chance", "low", "dice"})
    return is_keyed and not _is_dice_line(line)


def _is_dice_line(line: GridRow) -> bool:
    """`Dice: | 2d6`, above the header."""
    first, *rest = line.filled
    return len(rest) == 1 and role_of(first) == "dice" and bool(dice_in(rest[0]))


def _end_of(block: TableBlock) -> int:
    """Where the next table starts: its rolls begin again, under a header or after a break."""
    role, column = replace(block, body=block.body[:6]).key
    seen: list[RollRange] = []
    last_row = -1
    for n, line in enumerate(block.body):
        between = block.body[last_row + 1 : n]
        headers = [b for b in between[-1:] if len(b.filled) > 1 and _is_header(b)]
        at = replace(block, header=headers[0].cells, body=[line]).key[1] if headers else column
        is_broken_off = (
            line.is_apart or len(between) > len(headers) or any(b.is_apart for b in headers)
        )
        spans = spans_of([line.at(at).rstrip("%")]) if len(line.filled) > 1 else []
        if not spans:
            continue
        if seen:
            is_restart = role != "weight" and spans[0].low == seen[0].low
            is_below = role != "weight" and (spans[0].low or 0) <= (seen[-1].high or 0)
            if (
                (is_broken_off or is_below)
                if headers
                else (is_restart and (between or line.is_apart))
            ):
                gaps = (m for m in range(last_row + 1, n + 1) if block.body[m].is_apart)
                return min(next(gaps, last_row + 1), n - len(headers))
        seen += spans
        last_row = n
    return len(block.body)


def _without_empty_columns(block: TableBlock) -> TableBlock:
    used = [n for n in range(block.width) if block.heading(n) or any(block.cells(n))]
    return block if len(used) == block.width else block.only(used)


def _with_own_titles(table: TableBlock, place: int, count: int) -> list[GridRow]:
    """The lines of one of several tables that stand side by side."""
    titles = [
        replace(line, cells=[line.filled[place] if len(line.filled) == count else line.text])
        for line in table.titles
    ]
    return [*titles, *([GridRow("header", table.header)] if table.header else []), *table.body]


def side_by_side(block: TableBlock) -> list[TableBlock]:
    """Rolls that carry on in a later column are more of this table. Others start a new one."""
    role, key = block.key
    starts, is_more = [key], [False]
    seen = spans_of(block.cells(key))
    for column in (
        range(_roll_columns(block)[-1] + 2, block.width) if role == "roll" and seen else ()
    ):
        has_results = key or column + 1 < block.width
        if column > starts[-1] + 1 and has_results and block.holds_rolls(column):
            spans = spans_of(block.cells(column))
            carries_on = _carries_on(block, starts[-1], column, seen, spans)
            if carries_on is not None:
                starts.append(column)
                is_more.append(carries_on)
                seen = [*seen, *spans] if carries_on else spans
    if len(starts) == 1:
        return [block]
    tables: list[TableBlock] = []
    edges = pairwise([*(start - key for start in starts), block.width])
    for (left, right), more in zip(edges, is_more, strict=True):
        part = block.only(range(left, right))
        if more:
            tables[-1] = replace(tables[-1], body=_in_order([*tables[-1].body, *part.body], key))
        else:
            tables.append(part)
    return tables


def _in_order(lines: list[GridRow], key: int) -> list[GridRow]:
    """The halves may have been numbered across the page."""
    spans = spans_of(line.at(key) for line in lines)
    if len(spans) < len(lines) or is_in_order(spans):
        return lines
    return [line for _, line in sorted(zip(spans, lines, strict=True), key=lambda p: p[0].low or 0)]


def _carries_on(
    block: TableBlock,
    before: int,
    column: int,
    seen: Sequence[RollRange],
    spans: Sequence[RollRange],
) -> bool | None:
    """None if the column's numbers are not rolls at all."""
    if not spans:
        return None
    heading, earlier = block.heading(column), block.heading(before)
    restarts = spans[0].low == seen[0].low
    is_repeat = block.heading(column + 1) == block.heading(before + 1) != ""
    if heading and (role_of(heading) == "roll" or heading == earlier or is_repeat):
        dice, earlier_dice = dice_in(heading), dice_in(earlier)
        return not restarts and not (
            dice and earlier_dice and dice[0].formula != earlier_dice[0].formula
        )
    if heading:
        return None
    if restarts:
        return False if len(spans) > 1 and is_in_order(spans) else None
    new = set(spans) - set(seen)
    top = max(span.high or 0 for span in seen)
    # The widest step between rolls is that of a d666, from 166 to 211.
    is_near = (spans[0].low or 0) <= top + (45 if top > 100 else 5)
    return True if is_near and 2 * len(new) > len(spans) else None


def each_roll_column(block: TableBlock) -> list[tuple[str, TableBlock]]:
    """Columns of rolls that share one list of results, such as by day and by night."""
    rolls = _roll_columns(block)
    rest = [n for n in range(block.width) if n not in rolls]
    if len(rolls) == 1 or not rest or block.second_roll:
        return [("", block)]
    parts = []
    for column in rolls:
        body = [
            line for line in block.body if len(line.filled) < 2 or line.at(column) not in NOTHING
        ]
        part = replace(block, body=body).only([column, *rest])
        if any(part.cells(0)):
            parts.append((block.heading(column), part))
    return parts


def _roll_columns(block: TableBlock) -> list[int]:
    """The first column of rolls, and those next to it that share its results."""
    role, key = block.key
    rolls = [key]
    while role == "roll" and _is_other_roll(block, key, rolls[-1] + 1):
        rolls.append(rolls[-1] + 1)
    # One with a mistake in it was passed over for the key. It must be refused, not lost.
    while len(rolls) > 1 and rolls[0] > 1 and _is_spoilt_roll(block, rolls[0] - 1):
        rolls.insert(0, rolls[0] - 1)
    return rolls


def _is_spoilt_roll(block: TableBlock, column: int) -> bool:
    is_plain = bool(block.heading(column)) and not role_of(block.heading(column))
    return is_plain and block.holds_rolls(column) and is_in_order(spans_of(block.cells(column)))


def _is_other_roll(block: TableBlock, key: int, column: int) -> bool:
    heading, cells = block.heading(column), block.cells(column)
    if not heading or role_of(heading) not in ("roll", None):
        return False
    if all(cell in NOTHING for cell in cells):
        return any(cells) and block.holds_rolls(column + 1)
    if role_of(heading):
        return block.holds_rolls(column)
    # A column for each place, with the results first or dashes for those that are not met there.
    has_dashes = any(cell in NOTHING[1:] for cell in (*cells, *block.cells(key)))
    if (key or has_dashes) and not role_of(block.heading(key)):
        return block.may_hold_key(column) or (has_dashes and block.holds_rolls(column))
    spans, first = spans_of(cells), spans_of(block.cells(key))
    if not (block.holds_rolls(column) and spans and first and is_in_order(spans)):
        return False
    return (spans[0].low, spans[-1].high) == (first[0].low, first[-1].high) and spans != first


def _groups(block: TableBlock) -> list[tuple[str, TableBlock]]:
    """A table for each value of a column such as Region, if each has a whole roll."""
    role, key = block.key
    is_chance = role_of(block.heading(key)) == "chance" or "%" in "".join(block.cells(key)[:1])
    for column in range(block.width) if block.header and block.width > 2 else ():
        # Right of the rolls, a blank or a repeated word may only be a note on some rows.
        is_label = column < key or (is_chance and all(block.cells(column)))
        if column == key or role_of(block.heading(column)) or not is_label:
            continue
        parts = _grouped_by(block, column)
        if role == "weight":
            is_whole = is_chance and any(is_certainty(part.cells(key)) for _, part in parts)
        else:
            starts = [spans_of(part.cells(key))[:1] for _, part in parts]
            is_whole = all(starts) and len({start[0].low for start in starts}) == 1
        if is_whole and len(block.body) > len(parts) > 1:
            rest = [n for n in range(block.width) if n != column]
            return [(name, part.only(rest)) for name, part in parts]
    return [("", block)]


def _grouped_by(block: TableBlock, column: int) -> list[tuple[str, TableBlock]]:
    """A blank cell is in the group above it."""
    groups: dict[str, tuple[str, list[GridRow]]] = {}
    name = ""
    for line in block.body:
        name = line.at(column) or name
        spelling = canonical(unicodedata.normalize("NFKC", name)).rstrip(".")
        groups.setdefault(spelling, (name, []))[1].append(line)
    return [(name, replace(block, body=lines)) for name, lines in groups.values()]
