"""How rows and dice fit: which dice the rows imply, and that each total has just one row."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from simcore.dice.distribution import Dice, parse_dice, plain_die
from simcore.dice.pools import MAX_SPAN
from simcore.errors import InputError
from simcore.tables.draft import MAX_ROWS
from simcore.tables.ranges import DATE_ADVICE, Span
from simcore.tables.table import Row

USUAL_SIDES = (4, 6, 8, 10, 12, 20, 100)
#: Spreadsheets count days from 1900, so a date of this century shown as a number falls here.
_DATE_SERIALS = range(36_526, 73_051)


def infer_dice(low: int | None, high: int | None) -> Dice | None:
    """The usual dice for rolls that run from `low` to `high`, if those point to any."""
    if low is None or high is None or high < low:
        return None
    if low == 1 and high <= MAX_SPAN:
        return plain_die(high)
    if low == 0 and high in (9, 99):
        return parse_dice(f"1d{high + 1}-1")
    if (low, high) in ((11, 66), (111, 666)):
        return parse_dice(f"d{high}")
    if 2 <= low <= 4 and high % low == 0 and high // low in USUAL_SIDES[:-1]:
        return parse_dice(f"{low}d{high // low}")
    return None


def totals_in(span: Span, dice: Dice) -> range:
    """The places in `dice.totals` of those that the span holds."""
    start = 0 if span.low is None else bisect_left(dice.totals, span.low)
    stop = len(dice.totals) if span.high is None else bisect_right(dice.totals, span.high)
    return range(start, stop)


def fits(spans: Sequence[Span], dice: Dice) -> bool:
    """Whether every roll can come up, and between them they have room for every total."""
    sizes = [len(totals_in(span, dice)) for span in spans]
    return all(sizes) and sum(sizes) >= len(dice.totals)


def drawn_together(rows: Sequence[Row]) -> list[Row]:
    """Rows that overlap, cut into ones that do not. Each does all that its parts do."""
    starts: dict[int, list[Row]] = {}
    for row in rows:
        if row.low is None or row.high is None:
            return list(rows)
        starts.setdefault(row.low, []).append(row)
        starts.setdefault(row.high + 1, [])
    cut: list[Row] = []
    parts: list[Row] = []
    size = 0
    for low, end in pairwise(sorted(starts)):
        parts = [part for part in parts if (part.high or 0) >= low] + starts[low]
        if (size := size + len(parts)) > 10 * MAX_ROWS:
            raise InputError(f"{parts[0].place}: too many results share their rolls.")
        if parts:
            result = " and ".join(part.result for part in parts)
            effect = "; ".join(part.effect for part in parts if part.effect)
            worth = sum(part.worth for part in parts)
            values = tuple(map(sum, zip(*(part.values for part in parts), strict=True)))
            place = parts[0].place
            cut.append(Row(low, end - 1, result, effect, worth, "", place, tuple(parts), values))
    return cut


def check_overlaps(rows: Sequence[Row]) -> None:
    for before, row in pairwise(rows):
        if before.high is None or row.low is None or row.low <= before.high:
            raise InputError(
                f"{row.place}: the roll {row.roll} overlaps {before.roll} "
                f"({_row_name(before)}). Give each total to one row only."
            )


def check_date_serials(rows: Sequence[Row], dice: Dice | None) -> None:
    for row in rows:
        is_serial = row.low is not None and row.low == row.high and row.low in _DATE_SERIALS
        if is_serial and not (dice and _can_come_up(row, dice)):
            raise InputError(
                f"{row.place}: the roll {row.roll} looks like a date shown as a number. "
                + DATE_ADVICE
            )


def check_gaps(rows: Sequence[Row], dice: Dice, takes_modifiers: bool, advice: str) -> None:
    """Every total of the dice needs a row; with modifiers, so does any total between rows."""
    for before, after in pairwise([None, *rows, None]):
        last = before.high if before else dice.totals[0] - 1
        first = after.low if after else dice.totals[-1] + 1
        if last is None or first is None or first - last <= 1:
            continue
        missed = dice.totals[bisect_right(dice.totals, last) : bisect_left(dice.totals, first)]
        if missed:
            totals, cause = _totals(missed[0], missed[-1]), f"on {dice}"
        elif takes_modifiers and before and after:
            totals, cause = _totals(last + 1, first - 1), f"on {dice} with a modifier"
        else:
            continue
        row = before or rows[0]
        fix = "" if missed and before and after else advice
        raise InputError(
            f"{row.place}: {totals} no row, but can come up {cause}. Add a row "
            f"{'after' if before else 'before'} this one ({row.roll}) or widen a range.{fix}"
        )


def unreachable(rows: Sequence[Row], dice: Dice) -> list[Row]:
    return [row for row in rows if not _can_come_up(row, dice)]


def overhanging(rows: Sequence[Row], dice: Dice) -> list[Row]:
    """Rows that can come up, but also name totals beyond the dice."""
    return [
        row
        for row in rows
        if _can_come_up(row, dice)
        and any(
            end is not None and not dice.totals[0] <= end <= dice.totals[-1]
            for end in (row.low, row.high)
        )
    ]


def _can_come_up(row: Row, dice: Dice) -> bool:
    return bool(totals_in(Span(row.low, row.high), dice))


def _totals(low: int, high: int) -> str:
    return f"{low} has" if low == high else f"{low} to {high} have"


def _row_name(row: Row) -> str:
    return row.place.rpartition(", ")[2]
