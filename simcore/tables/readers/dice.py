"""Which dice a file names for a table."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from simcore.dice.distribution import Dice, parse_dice
from simcore.errors import InputError, quoted
from simcore.tables.build import fits, infer_dice
from simcore.tables.notation import Span, Wording, changes_dice, find_dice, hints_at_dice, spans_of
from simcore.tables.readers.blocks import role_of
from simcore.tables.table import Draft

_ROLLING = re.compile(r"\b(?:roll|throw|w[üu]rf|wirf|lanc|jet|tir[ae]|rzu|hoď|slå|брос)", re.I)
_CONDITION = re.compile(r"\b(?:if|when|unless|may|can|while|instead|on an? \d)\b", re.I)
_OPTION = re.compile(r"\b(?:if|unless|instead|optional\w*|alternative\w*|damage)\b", re.I)
_PHRASE = re.compile(
    r"(?:with|at) (?:dis)?advantage|\b(?:roll two|keep|drop|take|twice|explod|re-?roll).*", re.I
)
#: How an order to everyone starts, and words that would limit it to some rolls.
_COMMAND = re.compile(
    r"\W*(?:(?:(?:each|every|once (?:an?|per)) \w+|always|then),? )*"
    r"(?:(?:you|we|the (?:gm|dm|referee|party)) )?(?:always )?(?:(?:re-?)?roll|throw)",
    re.I,
)
_ONLY_SOME = re.compile(
    r"\b(?:in|during|against|near|after|by|for(?! (?:the|this|each|every)\b)"
    r"|(?:at|with)(?! (?:dis)?adv)|on(?! th\w+ table))\b",
    re.I,
)
_REROLL = re.compile(r"re-?roll.*(?:\d|\bones|\bdoubles)", re.I)
#: Words beside the dice in a header that say when they are rolled, or how Obsidian shows them.
_HARMLESS = re.compile(
    r"rolls?|rolled|die|dice|results?|total|sum|score|range|table|wurf|würfel|by|at|day|daily|night"
    r"|(?:encounter|event|weather)s?|nodice|(?:no)?(?:form|render)"
)
_MOST_LINES = 20


class _Clue(NamedTuple):
    text: str
    #: None if they cannot be made out at all.
    dice: Dice | None
    #: The words around them are understood, or cannot matter.
    is_clear: bool = True
    modifier: str = ""
    is_prose: bool = False


def with_dice(draft: Draft, header: str, above: Sequence[str]) -> Draft:
    """`header` heads the rolls, and `above` is the text since the last heading or table."""
    spans = spans_of(row.roll for row in draft.rows)
    above = above[-_MOST_LINES:]
    titles = [line for line in reversed(above) if is_title(line)] + [*draft.headings[-1:]]
    named = [c for title in titles if (c := _clue(title, spans)) and not _is_label(c, spans)]
    said = [clue for line in reversed(above) for clue in _in_prose(line, spans)]
    own = _in_header(header, spans)
    clues = [own] if own else named or said
    if not clues:
        return _with_stray_words(draft, titles, above)
    fitting = [clue for clue in clues if _fits(clue, spans) or not clue.is_clear]
    clue = (fitting or clues)[0]
    if clue.is_clear and (phrase := _lone_phrase(titles)):
        clue, fitting = _clue(f"{clue.dice} {phrase}", spans) or clue, []
    elif clue.is_clear and (phrase := _lone_phrase(_for_every_roll(above))):
        # Of such sentences, "Roll twice" may only ask for two results.
        changed = _clue(f"{clue.dice} {phrase}", spans)
        if changed and (changed.is_clear or _REROLL.match(phrase)):
            clue, fitting = changed, []
    if not (own or fitting) and clue.dice and fits(spans, clue.dice) and not _fits(clue, spans):
        return replace(draft, doubt=f"its rolls run past the dice in {quoted(clue.text)}.")
    sure = [clue for clue in said[:1] if not _CONDITION.search(clue.text)]
    return _decided(draft, clue, [*fitting, *named[:1], *sure], spans)


def with_dice_from_afar(draft: Draft, texts: Sequence[str], is_faint: bool = False) -> Draft:
    """Dice in an outer heading, or in text below, count only if the rolls are just theirs.

    An open end fits almost any dice, so for it a sentence, or any text that `is_faint`, is no sign.
    """
    if draft.dice or draft.doubt or draft.problem or draft.weighted or draft.is_aside:
        return draft
    spans = spans_of(row.roll for row in draft.rows)
    clues = [
        clue
        for text in texts[-_MOST_LINES:]
        for clue in ([_clue(text, spans)] if is_title(text) else _in_prose(text, spans))
        if clue and _fits(clue, spans)
    ]
    if any(None in span for span in spans):
        clues = [clue for clue in clues if not (clue.is_prose or is_faint)]
    if not (clues and spans):
        return draft
    clue = next((clue for clue in clues if not clue.is_clear), clues[0])
    return _decided(draft, clue._replace(is_prose=True), clues, spans)


def with_text_below(draft: Draft, below: Sequence[str]) -> Draft:
    """An order just under a table may be for it, or for some other roll."""
    for order in _for_every_roll(below[:1]):
        if draft.weighted or draft.doubt or not (phrase := _PHRASE.search(order)):
            continue
        changed = _clue(f"{draft.dice or 'd6'} {phrase[0]}", [])
        is_other = changed and changed.is_clear and str(changed.dice) != (draft.dice or "1d6")
        if is_other or _REROLL.match(phrase[0]):
            return replace(draft, doubt=f"{quoted(order)}, below it, may change its dice.")
    return draft


def is_title(line: str) -> bool:
    return len(line.split()) <= 8 and not re.search(r"[^\W\d]{2}[.!?](?:\s|$)|\d\.(?:\s|$)", line)


def _decided(draft: Draft, clue: _Clue, rivals: Sequence[_Clue], spans: Sequence[Span]) -> Draft:
    if not clue.is_clear:
        return replace(draft, doubt=f"the dice in {quoted(clue.text)} are not understood.")
    for rival in rivals if _fits(clue, spans) else ():
        if rival.is_clear and rival.dice != clue.dice and _fits(rival, spans):
            return replace(draft, doubt=f"its rolls fit both {clue.dice} and {rival.dice}.")
    if clue.is_prose and spans and _OPTION.search(clue.text):
        usual = infer_dice(spans[0].low, spans[-1].high)
        if usual and usual != clue.dice and _fits(clue, spans):
            return replace(draft, doubt=f"its rolls fit both {usual} and {clue.dice}.")
    notes = []
    if clue.is_prose:
        notes.append(f"{draft.place}: {clue.dice} is inferred from {quoted(clue.text)}.")
    if clue.modifier:
        notes.append(
            f"{draft.place}: {quoted(clue.modifier)} counts as 0, unless a rule or --modifier "
            "gives it."
        )
    return replace(
        draft, dice=str(clue.dice), has_modifier=bool(clue.modifier), notes=(*draft.notes, *notes)
    )


def _fits(clue: _Clue, spans: Sequence[Span]) -> bool:
    """Whether the rolls cover the dice and, unless something is added, run no further."""
    if clue.dice is None or not fits(spans, clue.dice):
        return False
    lowest, highest = clue.dice.totals[0], clue.dice.totals[-1]
    ends = (end for span in spans for end in span if end is not None)
    return bool(clue.modifier) or all(lowest <= end <= highest for end in ends)


def _is_label(clue: _Clue, spans: Sequence[Span]) -> bool:
    """T6 is a Swedish d6, but over rolls past 6 it is the name of the table after T5."""
    wording = find_dice(clue.text)
    lone = wording and re.fullmatch(r"[wkt](\d+)", wording.formula)
    return bool(lone and any((span.low or 0) > int(lone[1]) for span in spans))


def _in_header(header: str, spans: Sequence[Span]) -> _Clue | None:
    """Here any number may be dice in a notation that we lack."""
    with suppress(InputError):
        # Games that use only six-sided dice write 3d6 as 3d.
        return _Clue(header, parse_dice(re.sub(r"^(\d[dD])(?=$|[+-])", r"\g<1>6", header)))
    has_words = changes_dice(header) or (hints_at_dice(header) and not role_of(header))
    looks_like_dice = has_words or re.search(r"\d", header)
    return _clue(header, spans, strict=True) or (
        _Clue(header, None, False) if looks_like_dice else None
    )


def _sentences(line: str) -> list[str]:
    return re.split(r"(?<=[.!?]) +", line[-2_000:])


def _in_prose(line: str, spans: Sequence[Span]) -> Iterator[_Clue]:
    """The dice in each sentence that tells us to roll, read with the sentences after it."""
    sentences = [] if is_title(line) else _sentences(line)
    for n, sentence in enumerate(sentences):
        if (wording := find_dice(sentence)) is None:
            continue
        rest = [s for s in sentences[n + 1 :] if not _CONDITION.search(s) and not find_dice(s)]
        clue = _clue(" ".join([sentence, *rest]), spans, is_prose=True)
        is_order = bool(_ROLLING.search(sentence)) or not wording.before
        # "On a 6, roll 1d4 wolves" is about something else, unless the rolls say otherwise.
        if clue and ((is_order and not _CONDITION.search(sentence)) or _fits(clue, spans)):
            yield clue


def _clue(
    text: str, spans: Sequence[Span], strict: bool = False, is_prose: bool = False
) -> _Clue | None:
    wording = find_dice(text)
    if wording is None:
        return None
    try:
        dice = parse_dice(wording.formula)
    except InputError:
        return _Clue(text, None, False)
    second = find_dice(wording.after)
    is_unclear = (
        wording.is_cut_short
        or (second and (not is_prose or _is_rival(second, dice, spans)))
        or (strict and not _is_only_titled(wording, text))
        or (
            (wording.may_be_changed or (strict and wording.other_words))
            and not _needs_every_die(wording, dice, spans)
        )
    )
    return _Clue(text, dice, not is_unclear, wording.modifier, is_prose)


def _is_only_titled(wording: Wording, header: str) -> bool:
    """Over the rolls, `d6 Weather` is a die and a title, but `d20 (lucky)` is some other roll."""
    if re.search(r"\d", wording.before + wording.after) or hints_at_dice(wording.after):
        return False
    unknown = [word for word in re.findall(r"\w+", wording.after) if not _HARMLESS.fullmatch(word)]
    if unknown and re.search(r"[(\[,]", wording.after):
        return False
    return not any(
        re.search(rf"\b{word}\b", header) and word != word.upper() for word in unknown[:1]
    )


def _is_rival(other: Wording, dice: Dice, spans: Sequence[Span]) -> bool:
    """As in "roll a d20 by day, and a d12 by night"."""
    with suppress(InputError):
        rival = parse_dice(other.formula)
        return rival != dice and _fits(_Clue(other.formula, rival), spans)
    return False


def _needs_every_die(wording: Wording, dice: Dice, spans: Sequence[Span]) -> bool:
    """Whether the rolls run so high that other words cannot mean keeping only some dice."""
    sides = max(map(int, re.findall(r"[dwkt](\d+)", wording.formula)), default=100)
    highest = max((end for span in spans for end in span if end is not None), default=0)
    return highest > dice.totals[-1] - sides


def _orders(above: Sequence[str]) -> list[str]:
    """The text just above the table, if it says how to roll in every case."""
    return [line for line in above[-1:] if _ROLLING.search(line) and not _CONDITION.search(line)]


def _for_every_roll(lines: Sequence[str]) -> list[str]:
    """Orders such as "Roll with advantage", but not "Rangers roll with advantage"."""
    sentences = (sentence for line in _orders(lines) for sentence in _sentences(line))
    return [s for s in sentences if _COMMAND.match(s) and not _ONLY_SOME.search(s)]


def _lone_phrase(titles: Sequence[str]) -> str:
    """A title's words for the dice that the header names, as in `Luck (with advantage)`."""
    lone = (title for title in titles if changes_dice(title) and not find_dice(title))
    found = (_PHRASE.search(t) for t in lone if re.search(r"[(,:]|\broll|\bwith\b", t, re.I))
    return next((phrase[0] for phrase in found if phrase), "")


def _with_stray_words(draft: Draft, titles: Sequence[str], above: Sequence[str]) -> Draft:
    """Words of dice without the dice rule out inferring them."""
    telling = _orders(above)
    for text in [*titles, *telling]:
        if (changes_dice(text) and (text in telling or _lone_phrase([text]))) or re.search(
            r"(?<![\w.])\d[^\W\d]\d{1,3}\b|\b(?:\d|two|three|four) dice\b", text, re.I
        ):
            return replace(draft, doubt=f"the dice in {quoted(text)} are not understood.")
    return draft
