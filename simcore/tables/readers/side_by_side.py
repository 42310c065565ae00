"""Columns of rolls past the first: more of one table, other tables, or other ways to roll it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from simcore.tables.ranges import Span, is_in_order, spans_of
from simcore.tables.readers.blocks import Block
from simcore.tables.readers.cells import NOTHING, Line
from simcore.tables.readers.headers import role_of
from simcore.tables.wording import find_dice


def side_by_side(block: Block) -> list[Block]:
    """Rolls that carry on in a later column are more of this table. Others start a new one."""
    role, key = block.key
    starts, is_more = [key], [False]
    seen = spans_of(block.cells(key))
    for column in range(key + 2, block.width) if role == "roll" and seen else ():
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
    tables: list[Block] = []
    edges = pairwise([*(start - key for start in starts), block.width])
    for (left, right), more in zip(edges, is_more, strict=True):
        part = block.only(range(left, right))
        if more:
            tables[-1] = replace(tables[-1], body=_in_order([*tables[-1].body, *part.body], key))
        else:
            tables.append(part)
    return tables


def _in_order(lines: list[Line], key: int) -> list[Line]:
    """The halves may have been numbered across the page."""
    spans = spans_of(line.at(key) for line in lines)
    if len(spans) < len(lines) or is_in_order(spans):
        return lines
    return [line for _, line in sorted(zip(spans, lines, strict=True), key=lambda p: p[0].low or 0)]


def _carries_on(
    block: Block, before: int, column: int, seen: Sequence[Span], spans: Sequence[Span]
) -> bool | None:
    """None if the column's numbers are not rolls at all."""
    if not spans:
        return None
    heading, earlier = block.heading(column), block.heading(before)
    restarts = spans[0].low == seen[0].low
    is_repeat = block.heading(column + 1) == block.heading(before + 1) != ""
    if heading and (role_of(heading) == "roll" or heading == earlier or is_repeat):
        dice, earlier_dice = find_dice(heading), find_dice(earlier)
        return not restarts and not (dice and earlier_dice and dice.formula != earlier_dice.formula)
    if heading:
        return None
    if restarts:
        return False if len(spans) > 1 and is_in_order(spans) else None
    new = set(spans) - set(seen)
    top = max(span.high or 0 for span in seen)
    # The widest step between rolls is that of a d666, from 166 to 211.
    is_near = (spans[0].low or 0) <= top + (45 if top > 100 else 5)
    return True if is_near and 2 * len(new) > len(spans) else None


def each_roll_column(block: Block) -> list[tuple[str, Block]]:
    """Columns of rolls that share one list of results, such as by day and by night."""
    role, key = block.key
    rolls = [key]
    while role == "roll" and _is_other_roll(block, key, rolls[-1] + 1):
        rolls.append(rolls[-1] + 1)
    rest = [n for n in range(block.width) if n not in rolls]
    if len(rolls) == 1 or not rest:
        return [("", block)]
    parts = []
    for column in rolls:
        body = [
            line for line in block.body if len(line.filled) < 2 or line.at(column) not in NOTHING
        ]
        part = replace(block, body=body).only([column, *rest])
        parts.append((block.heading(column), part))
    return parts


def _is_other_roll(block: Block, key: int, column: int) -> bool:
    role = role_of(block.heading(column))
    spans, first = spans_of(block.cells(column)), spans_of(block.cells(key))
    is_all_rolls = len(spans) == sum(c not in NOTHING for c in block.cells(column))
    if not (block.heading(column) and spans and first and is_all_rolls and is_in_order(spans)):
        return False
    is_alike = (spans[0].low, spans[-1].high) == (first[0].low, first[-1].high) and spans != first
    return (role == "roll" and len(spans) > 1) or (role is None and is_alike)
