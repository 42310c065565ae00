"""Which dice a table has, by one rule that needs no human language.

The header's dice, or else its title's, or else those that the rows imply, are the table's. Other
dice in the text just above matter only if they could give these rows too, summed or with some
kept. The table is then refused, unless their whole line is an order that `parse_order` reads.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from simcore.dice.distribution import Dice, parse_dice, plain_die
from simcore.errors import InputError, quoted
from simcore.tables.build import fits, infer_dice
from simcore.tables.notation import (
    DiceMention,
    DiceOrder,
    RollRange,
    dice_in,
    has_dice_phrase,
    parse_order,
    spans_of,
)
from simcore.tables.table import Draft

_MOST_LINES = 20
_MODIFIER = re.compile(r" ?(?:\+/?-?|±) ?[^\W\d][^\d.,;:()]*")


class _UnsettledError(Exception):
    """The file does not settle the dice. It says why."""


def with_dice(draft: Draft, header: str, above: Sequence[str]) -> Draft:
    """`header` heads the rolls, and `above` is the text since the last heading or table."""
    spans = spans_of(row.roll for row in draft.rows)
    lines = [*draft.headings[-1:], *above[-_MOST_LINES:]]
    try:
        named = _in_header(header, spans, is_label=header == draft.name)
        order = named or _in_titles(lines, draft, spans)
        titled = order
        order, source = _after_orders(order, lines, spans)
        dice = order.dice if order else _implied(spans)
        for line in lines:
            if titled and order != titled and _titled(line, spans) == titled:
                continue  # the title's dice, which an order has changed
            if (found := _check_rivals(line, dice, spans, bool(named))) and not order:
                order, source = found, line
    except _UnsettledError as doubt:
        return replace(draft, doubt=str(doubt))
    notes = [
        f"{draft.place}: {quoted(line)} is not applied. If it is for every roll, name the dice."
        for line in above[-1:]
        if has_dice_phrase(line) and line != source and not dice_in(line)
    ]
    return _settled(replace(draft, notes=(*draft.notes, *notes)), order, source)


def with_dice_from_afar(draft: Draft, lines: Sequence[str], is_file_name: bool = False) -> Draft:
    """Dice in an outer heading, the text below or the file's name count if the rolls are theirs."""
    if draft.dice or draft.doubt or draft.problem or draft.weighted or draft.is_aside:
        return draft
    spans = spans_of(row.roll for row in draft.rows)
    is_open_ended = any(None in span for span in spans)  # which almost any dice fit
    for text in reversed(lines[-_MOST_LINES:]):
        fitting = [m for m in dice_in(text) if (dice := _dice_of(m)) and _is_exact(dice, spans)]
        if not fitting or (is_open_ended and (is_file_name or not is_title(text))):
            continue
        try:
            order = _order(text) or (_titled(text, spans) if is_title(text) else None)
            if order and _is_exact(order.dice, spans):
                return _settled(draft, order, text)
            if _dice_of(fitting[0]) != _implied(spans):
                raise _not_understood(text)
        except _UnsettledError as doubt:
            return replace(draft, doubt=str(doubt))
    return draft


def with_text_below(draft: Draft, below: Sequence[str]) -> Draft:
    """`Roll with advantage` just under a table may be for it, or for some other roll."""
    if not below or draft.weighted or draft.doubt or dice_in(below[0]):
        return draft
    with suppress(InputError):
        if not parse_order(below[0], plain_die(20)):
            return draft
    return replace(draft, doubt=f"{quoted(below[0])}, below it, may change its dice.")


def is_title(line: str) -> bool:
    """Whether it is short, and no sentence ends in it."""
    sentence_end = r"[^\W\d]{2}[.!?](?:\s|$)|\d\.(?:\s|$)|。"
    return len(line.split()) <= 8 and not re.search(sentence_end, line)


def _settled(draft: Draft, order: DiceOrder | None, source: str) -> Draft:
    """`source` is the line that gives the dice, if the header or the title does not."""
    if order is None:
        return draft
    notes = [f"{order.dice} is inferred from {quoted(source)}."] if source else []
    if order.modifier:
        notes.append(f"{quoted(order.modifier)} counts as 0, unless a rule or --modifier gives it.")
    notes = [*draft.notes, *(f"{draft.place}: {note}" for note in notes)]
    return replace(
        draft, dice=str(order.dice), has_modifier=bool(order.modifier), notes=tuple(notes)
    )


def _in_header(header: str, spans: Sequence[RollRange], is_label: bool) -> DiceOrder | None:
    """`is_label` says that its words tell this column of rolls from others."""
    # Games that use only six-sided dice write 3d6 as 3d.
    header = re.sub(r"^(\d[dD])(?=$|[+-])", r"\g<1>6", header)
    with suppress(InputError):
        return DiceOrder(parse_dice(header))
    if order := _order(re.sub(r"\|(?:nodice|(?:no)?(?:form|render))", "", header)):
        return order
    mentions = dice_in(header)
    if not mentions:
        if has_dice_phrase(header) or (re.search(r"\d", header) and not is_label):
            raise _not_understood(header)
        return None
    order = _titled(header, spans)
    if order is None:
        raise _not_understood(header)
    if not is_label and _has_remark(header, order):
        raise _not_understood(header)
    return order


def _has_remark(text: str, order: DiceOrder) -> bool:
    """`d20 Weather` is a die and a title, but `W20 mit Vorteil` and `d20 (lucky)` may not be."""
    mention = dice_in(text)[0]
    if len(_sides(mention)) > 1 or order.modifier or has_dice_phrase(text):
        return False
    words = re.findall(r"\w+", mention.after)
    is_lower_case = len(words) > 1 and words[0] in text.split()
    is_bracketed = mention.before.endswith("(")
    return bool(is_lower_case or re.match(r" ?[(\[,]", mention.after)) and not is_bracketed


def _in_titles(lines: Sequence[str], draft: Draft, spans: Sequence[RollRange]) -> DiceOrder | None:
    """The nearest title whose dice fit the rows, or else one that is surely the table's own."""
    titles = [line for line in reversed(lines) if is_title(line) or line in draft.headings]
    found = [(line, order) for line in titles if (order := _order(line) or _titled(line, spans))]
    if not _implied(spans):
        found = [(line, o) for line, o in found if _order(line) or not _has_remark(line, o)]
    for line, order in found:
        is_own = line in draft.headings or _order(line)
        if _is_exact(order.dice, spans) or (is_own and order.modifier):
            return order
    for line, order in found:
        formula, before, after = dice_in(line)[0]
        is_heading = line in (*draft.headings, draft.name) and not (before and after.strip(") "))
        is_pasted_header = line == lines[-1] and not before and re.match(r"\w+( +[^\Wa-z]|$)", line)
        is_name = re.fullmatch(r"[kt]\d+", formula)  # T6 is a Swedish d6, or the table after T5
        if (is_heading or is_pasted_header) and not is_name:
            return order
    return None


def _titled(text: str, spans: Sequence[RollRange]) -> DiceOrder | None:
    """The dice in a title or header, unless its other words might be about how to read them."""
    mentions = dice_in(text)
    for ending in (r"(?::|\s[-–—]\s)(.+)$", r"[(\[](.+)[)\]]$"):  # Luck: d20, or Luck (d20)
        found = re.search(ending, text[:200]) if len(mentions) == 1 else None
        if found and (order := _order(found[1])):
            return order
    if len(mentions) != 1 or has_dice_phrase(text) or not (dice := _dice_of(mentions[0])):
        return None
    added = _MODIFIER.match(mentions[0].after)
    rest = mentions[0].after[added.end() if added else 0 :]
    goes_on = re.match(r" ?[-*/^<>=×÷]\S| ?[*/×÷]", rest) or re.search(r"\d", rest)
    if (
        goes_on
        or re.search(r"\d ?[x×/] ?$", mentions[0].before)
        or (not added and _could_keep(mentions[0], spans))
    ):
        return None
    return DiceOrder(dice, added[0].strip() if added else "")


def _after_orders(
    stated: DiceOrder | None, lines: Sequence[str], spans: Sequence[RollRange]
) -> tuple[DiceOrder | None, str]:
    """The dice once any order above the table is obeyed, and the line that gives it."""
    order, source = stated, ""
    for line in lines:
        base = order.dice if order else _implied(spans)
        if not dice_in(line):  # as in "Roll with advantage", or the title "Luck (with advantage)"
            words = re.sub(r".*[(:]([^()]+)\)?$", r"\1", line) if is_title(line) else line
            given = _order(words, base or plain_die(20))
            if given and not base:
                raise _not_understood(line)
        elif (given := _order(line)) and stated and not (given.modifier and given.dice == base):
            given = given if _is_exact(given.dice, spans) and given.dice != base else None
        if given:
            if source and dice_in(line) and given.dice != base:
                raise _UnsettledError(f"its rolls fit both {base} and {given.dice}.")
            order, source = given, line
    return order, source


def _check_rivals(
    line: str, dice: Dice | None, spans: Sequence[RollRange], has_header: bool
) -> DiceOrder | None:
    """Refuse other dice that could give the rows. If the line names the table's own, give them."""
    mentions = dice_in(line)
    whole = _order(line) or (_titled(line, spans) if is_title(line) else None)
    if not mentions or (whole and whole.dice == dice):
        return whole
    stated = None
    for mention in mentions:
        other = _dice_of(mention)
        is_exact = other and _is_exact(other, spans)
        could_keep = _could_keep(mention, spans)
        if other and other == dice:
            if has_dice_phrase(line) and not has_header:
                raise _not_understood(line)
            stated = DiceOrder(other)
        elif other and is_exact and dice is None and len(mentions) == 1 and not could_keep:
            # Open-ended rows imply no dice, so a sentence that says what to roll is all there is.
            if has_dice_phrase(line) or not re.search(r"\brolls? (an? )?$", mention.before):
                raise _not_understood(line)
            added = _MODIFIER.match(mention.after)
            stated = DiceOrder(other, added[0].strip() if added else "")
        elif is_exact or could_keep or (not has_header and _could_add_to(mention, spans)):
            both = f"both {dice} and " if dice else ""
            raise _UnsettledError(
                f"its rolls fit {both}{other or mention.formula}"
                f"{'' if is_exact else ', with some dice kept or a number added'}, "
                f"in {quoted(line)}."
            )
    if len(mentions) > 1 and not has_header:  # as in "roll a d4 and add a d8"
        total = _dice_of(DiceMention("+".join(m.formula for m in mentions), "", ""))
        if total and dice and total.ways != dice.ways and _is_exact(total, spans):
            raise _UnsettledError(f"its rolls fit both {dice} and {total}, in {quoted(line)}.")
    return stated


def _order(text: str, implied: Dice | None = None) -> DiceOrder | None:
    try:
        return parse_order(text, implied)
    except InputError:
        raise _not_understood(text) from None


def _not_understood(text: str) -> _UnsettledError:
    return _UnsettledError(f"the dice in {quoted(text)} are not understood.")


def _dice_of(mention: DiceMention) -> Dice | None:
    try:
        return parse_dice(mention.formula)
    except InputError:
        return None


def _implied(spans: Sequence[RollRange]) -> Dice | None:
    if not spans or any(None in span for span in spans):
        return None
    return infer_dice(min(s.low or 0 for s in spans), max(s.high or 0 for s in spans))


def _is_exact(dice: Dice, spans: Sequence[RollRange]) -> bool:
    """Whether the rolls cover the dice, and run no further."""
    ends = (end for span in spans for end in span if end is not None)
    return fits(spans, dice) and all(dice.totals[0] <= end <= dice.totals[-1] for end in ends)


def _sides(mention: DiceMention) -> list[int]:
    """Of each die in it, largest first."""
    groups = re.findall(r"(\d*)[dwkt](\d+)", mention.formula)
    dice = (int(sides) for count, sides in groups for _ in range(min(int(count or 1), 100)))
    return sorted(dice, reverse=True)


def _could_keep(mention: DiceMention, spans: Sequence[RollRange]) -> bool:
    """Whether the rolls are those of some of its dice. Dice that we cannot read may keep all."""
    sides = _sides(mention)
    counts = range(1, len(sides) + (_dice_of(mention) is None))
    ranges = ((kept, sum(sides[:kept])) for kept in counts)
    return any(
        high - low < 1_000 and _is_exact(Dice("", totals, ()), spans)
        for low, high in ranges
        if (totals := tuple(range(low, min(high, low + 1_000) + 1)))
    )


def _could_add_to(mention: DiceMention, spans: Sequence[RollRange]) -> bool:
    """Whether something is added to it by name, and the rolls have room for that."""
    dice = _dice_of(mention)
    if not (dice and _MODIFIER.match(mention.after)):
        return False
    ends = [end for span in spans for end in span if end is not None]
    return bool(ends) and max(ends) - min(ends) >= dice.totals[-1] - dice.totals[0]
