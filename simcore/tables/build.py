"""Turning a draft into a table: choosing its dice, and checking that each total has one row."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from simcore.dice.distribution import Dice, parse_dice, plain_die
from simcore.dice.pools import MAX_SPAN
from simcore.errors import InputError, canonical, located, pick, quoted
from simcore.tables.house import check_row_key
from simcore.tables.notation import (
    DATE_ADVICE,
    RollRange,
    check_points,
    parse_number,
    parse_range,
    parse_weight,
    read_dice,
    whole_faces,
)
from simcore.tables.table import MAX_ROWS, NO_DICE, Draft, DraftRow, Row, Table

BLANK_RESULT = "(blank)"
_NAME_DICE = 'with --dice, in a column headed dice, or as dice = "2d6" in a house-rule file'

USUAL_SIDES = (4, 6, 8, 10, 12, 20, 100)
#: Spreadsheets count days from 1900, so a date of this century shown as a number falls here.
_DATE_SERIALS = range(36_526, 73_051)


def build_table(
    draft: Draft,
    *,
    old: Table | None = None,
    dice: str | None = None,
    takes_modifiers: bool = False,
    for_odds: bool = False,
    modifier: int = 0,
) -> tuple[Table, tuple[str, ...]]:
    """The table, and notes on anything assumed. `old` is the table that it replaces.

    The dice are the first of: `dice`, the draft's, those of `old`, those the rolls imply.
    """
    if draft.problem or (draft.doubt and not dice):
        raise InputError(refusal(draft))
    if draft.first_draw_only and not for_odds:
        raise InputError(
            f"{draft.place}: {draft.first_draw_only}, which cannot be played here. Turn "
            "replacement on, or give each result one face to make a deck."
        )
    is_always_modified = draft.has_modifier and (takes_modifiers or bool(modifier))
    takes_modifiers = takes_modifiers or draft.has_modifier or bool(modifier)
    if not 1 <= len(draft.rows) <= MAX_ROWS:
        raise InputError(
            f"{draft.place}: a table needs from 1 to {MAX_ROWS:,} rows, not {len(draft.rows):,}."
        )
    columns = tuple(dict.fromkeys([*(old.columns if old else ()), *(draft.columns or ())]))
    rows = [_row(draft, row, n, columns) for n, row in enumerate(draft.rows, start=1)]
    notes = [*draft.notes, *_check_columns(draft, rows, old)]
    if draft.first_draw_only:
        notes.append(f"{draft.place}: {draft.first_draw_only}. These odds are for the first draw.")
    named = dice or draft.dice
    rolled: Dice | None = None
    if _is_diceless(draft, named, old):
        rows = _with_outcomes(draft, rows, old)
    elif draft.weighted:
        rows, rolled = _with_weights(draft, rows, named, notes)
    else:
        rows = _with_ranges(draft, rows)
        rolled, kept = _choose_dice(draft, rows, named, old, takes_modifiers, notes)
        advice = " The dice are those of the table it replaces." if kept else ""
        advice += f" If the dice are wrong, name others {_NAME_DICE}."
        if draft.has_modifier:
            advice = " If something is always added to the roll, give it with --modifier."
        low, high = rolled.totals[0] + modifier, rolled.totals[-1] + modifier
        is_covered = is_always_modified or (bool(modifier) and _holds(rows, low, high))
        check_gaps(_opened(rows) if is_covered else rows, rolled, takes_modifiers, advice)
        notes += _check_reach(rows, rolled, takes_modifiers, bool(dice), advice)
    effect = (old.effect if old else "") if draft.effect is None else draft.effect
    deck = bool(old and old.deck) if draft.deck is None else draft.deck
    name = old.name if old else draft.name
    return Table(name, rolled, tuple(rows), draft.source, effect, deck, columns), tuple(notes)


def _holds(rows: Sequence[Row], low: int, high: int) -> bool:
    first, last = rows[0].low, rows[-1].high
    return (first is None or first <= low) and (last is None or high <= last)


def _opened(rows: Sequence[Row]) -> list[Row]:
    """With the end rows taking every total beyond them."""
    opened = [replace(rows[0], low=None), *rows[1:]]
    return [*opened[:-1], replace(opened[-1], high=None)]


def refusal(draft: Draft) -> str:
    """Why a draft with a problem or a doubt is not used."""
    return (
        draft.problem or f"{draft.place}: {draft.doubt} To roll on it, name the dice {_NAME_DICE}."
    )


def _row(draft: Draft, row: DraftRow, number: int, columns: tuple[str, ...]) -> Row:
    """A row with all but its roll."""
    place = row.place or f"{draft.place}, row {number}"
    with located(place):
        worth = parse_number(str(row.worth).strip() or 0, "worth")
        for key in row.values if draft.columns is None else ():
            check_row_key(key, columns)
        for column in columns:
            if not row.values.get(column, "").strip():
                raise InputError(
                    f"this row has no {column}. Each row needs a number in that column "
                    f"(in a house-rule file, {column} = 1)."
                )
        values = tuple(parse_number(row.values[column], column) for column in columns)
    result = " ".join(row.result.split()) or BLANK_RESULT
    return Row(None, None, result, row.effect.strip(), worth, place=place, values=values)


def _check_columns(draft: Draft, rows: list[Row], old: Table | None) -> list[str]:
    """Refuse, or at least point out, a replacement that would do nothing."""
    if old is None:
        return []
    notes = []
    for column, needed, present, filled, loss in [
        ("effect", old.has_effects, draft.has_effects, any(r.effect for r in rows), "do"),
        ("worth", old.has_worths, draft.has_worths, any(r.worth for r in rows), "are worth"),
    ]:
        if needed and not present:
            raise InputError(
                f"{draft.place}: the table {old.name} that this replaces has {column}s, but this "
                f"one has no '{column}' column. Add one (in a house-rule file, {column} = ... in "
                f"the rows). To start from the old rows, use: simcore export SYSTEM {old.name}"
            )
        if needed and not filled:
            notes.append(
                f"{draft.place}: the '{column}' column is empty, so these rows {loss} nothing, "
                f"unlike those of the table {old.name} that they replace."
            )
    return notes


def _is_diceless(draft: Draft, named: str | None, old: Table | None) -> bool:
    diceless = canonical(named) == NO_DICE if named else old is not None and old.dice is None
    if old and old.dice and diceless:
        raise InputError(
            f"{draft.place}: {old.name} is rolled on, so it needs dice, such as {old.dice}."
        )
    if old and old.dice is None and (draft.weighted or not diceless):
        raise InputError(
            f"{draft.place}: {old.name} has no dice or weights, since a rule picks its row. "
            f"Its rolls are: {', '.join(row.outcome for row in old.rows)}."
        )
    return diceless


def _with_outcomes(draft: Draft, rows: list[Row], old: Table | None) -> list[Row]:
    wanted = [row.outcome for row in old.rows] if old else []
    found: dict[str, Row] = {}
    for cells, row in zip(draft.rows, rows, strict=True):
        with located(row.place):
            outcome = pick("outcome", cells.roll, wanted) if old else " ".join(cells.roll.split())
            if not outcome:
                raise InputError("the roll is blank. Name the outcome that this row stands for.")
            if canonical(outcome) in found:
                raise InputError(f"{quoted(outcome)} has a row already. Give each outcome one.")
        found[canonical(outcome)] = replace(row, outcome=outcome)
    if missing := [outcome for outcome in wanted if canonical(outcome) not in found]:
        raise InputError(
            f"{draft.place}: there is no row for {', '.join(missing)}. "
            f"It needs one for each of: {', '.join(wanted)}."
        )
    return [found[canonical(outcome)] for outcome in wanted or found]


def _with_weights(
    draft: Draft, rows: list[Row], named: str | None, notes: list[str]
) -> tuple[list[Row], Dice]:
    weights = []
    for cells, row in zip(draft.rows, rows, strict=True):
        with located(row.place):
            weights.append(parse_weight(cells.weight))
    percents = ["%" in cells.weight for cells in draft.rows]
    with located(draft.place):
        if any(percents) and not all(percents):
            raise InputError("only some weights have a % sign. Give it to all of them or none.")
        check_points([cells.weight for cells in draft.rows])
        faces = whole_faces(weights)
        die = plain_die(sum(faces))
        if named and read_dice(named) != die:
            raise InputError(
                f"the weights make this a roll of {die}, not {named}. "
                "Leave the dice out, or give rolls in place of weights."
            )
    notes.append(f"{draft.place}: rolling {die}, shared among the rows by their weights.")
    if all(percents) and sum(weights) != 100:
        notes.append(f"{draft.place}: the percentages do not add up to 100, so they are scaled.")
    return [
        replace(row, low=top - count + 1, high=top)
        for row, count, top in zip(rows, faces, accumulate(faces), strict=True)
    ], die


def _with_ranges(draft: Draft, rows: list[Row]) -> list[Row]:
    ranged = []
    for cells, row in zip(draft.rows, rows, strict=True):
        with located(row.place):
            low, high = parse_range(cells.roll)
        ranged.append(replace(row, low=low, high=high))
    ranged.sort(key=lambda row: -math.inf if row.low is None else row.low)
    ranged = drawn_together(ranged) if draft.shares_rolls else ranged
    check_overlaps(ranged)
    return ranged


def _choose_dice(
    draft: Draft,
    rows: list[Row],
    named: str | None,
    old: Table | None,
    takes_modifiers: bool,
    notes: list[str],
) -> tuple[Dice, bool]:
    """The dice, and whether they were kept from the old table."""
    with located(draft.place):
        given = read_dice(named) if named else old.dice if old else None
    check_date_serials(rows, given)
    implied = infer_dice(rows[0].low, rows[-1].high)
    span = f"{rows[0].low} to {rows[-1].high}"
    if given is None:
        if draft.unread:
            raise InputError(
                f"{draft.unread}, so the dice cannot be inferred. Mend it, or name them "
                f"{_NAME_DICE}."
            )
        if implied is None:
            raise InputError(
                f"{draft.place}: no dice are named, and they cannot be inferred from rolls that "
                f"start at '{rows[0].roll}' and end at '{rows[-1].roll}'. Name them {_NAME_DICE}."
            )
        if rows[0].low != rows[-1].high:  # one total leaves nothing to get wrong
            notes.append(
                f"{draft.place}: no dice are named, so {implied} is inferred from the rolls {span}."
            )
        return implied, False
    if implied and not takes_modifiers and _is_renumbered(given, implied):
        notes.append(f"{draft.place}: the rolls run from {span}, so {given} is read as {implied}.")
        return implied, False
    if not named and implied and implied.totals != given.totals:
        notes.append(
            f"{draft.place}: rolling {given}, as the table it replaces does, though the rolls run "
            f"from {span}. For {implied}, name the dice {_NAME_DICE}."
        )
    return given, not named


def _is_renumbered(given: Dice, implied: Dice) -> bool:
    """A d100 table numbered from 0, or a table of 66 rows on a die with 66 sides."""
    return implied.text == f"{given}-1" or implied.text == f"1d0{given.text[1:]}"


def _check_reach(
    rows: list[Row], dice: Dice, takes_modifiers: bool, chosen: bool, advice: str
) -> list[str]:
    reach = f"{dice}, which gives {dice.totals[0]} to {dice.totals[-1]}"
    notes = []
    for row in unreachable(rows, dice):
        problem = f"{row.place}: the roll {row.roll} cannot come up on {reach}"
        if not (takes_modifiers or chosen):
            raise InputError(f"{problem}. Change its roll or remove the row.{advice}")
        notes.append(f"{problem}, without a modifier.")
    if len(notes) > 3:
        notes[2:] = [f"{notes[2]} Nor can {len(notes) - 3} more."]
    if not takes_modifiers:
        notes += [
            f"{row.place}: only part of the roll {row.roll} can come up on {reach}."
            for row in overhanging(rows, dice)
        ]
    return notes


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


def totals_in(span: RollRange, dice: Dice) -> range:
    """The places in `dice.totals` of those that the span holds."""
    start = 0 if span.low is None else bisect_left(dice.totals, span.low)
    stop = len(dice.totals) if span.high is None else bisect_right(dice.totals, span.high)
    return range(start, stop)


def fits(spans: Sequence[RollRange], dice: Dice) -> bool:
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
    return bool(totals_in(RollRange(row.low, row.high), dice))


def _totals(low: int, high: int) -> str:
    return f"{low} has" if low == high else f"{low} to {high} have"


def _row_name(row: Row) -> str:
    return row.place.rpartition(", ")[2]
