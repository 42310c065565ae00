"""Which dice a file names for a table: in its header, its titles or the text above it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from simcore.dice import Dice, parse_dice
from simcore.errors import InputError, quoted
from simcore.tables.coverage import fits
from simcore.tables.draft import Draft
from simcore.tables.ranges import Span, spans_of
from simcore.tables.wording import Wording, changes_dice, find_dice

_ROLLING = re.compile(r"\b(?:roll|throw|w[üu]rf|wirf|lanc|jet|tir[ae]|rzu|hoď|slå|брос)", re.I)
_CONDITION = re.compile(r"\b(?:if|when|unless|may|can|while|instead|on an? \d)\b", re.I)
_PHRASE = re.compile(
    r"(?:with|at) (?:dis)?advantage|\b(?:keep|drop|take|twice|explod|re-?roll).*", re.I
)
_MOST_LINES = 20


class _Clue(NamedTuple):
    text: str
    #: None if some of the words are not understood.
    dice: Dice | None
    modifier: str = ""
    is_prose: bool = False


def with_dice(draft: Draft, header: str, above: Sequence[str]) -> Draft:
    """`header` heads the rolls, and `above` is the text since the last heading or table."""
    spans = spans_of(row.roll for row in draft.rows)
    above = above[-_MOST_LINES:]
    titles = [line for line in reversed(above) if is_title(line)] + [*draft.headings[-1:]]
    named = list(filter(None, (_clue(title, spans) for title in titles)))
    said = [clue for line in reversed(above) for clue in _in_prose(line, spans)]
    own = _in_header(header, spans)
    outer = filter(None, (_clue(heading, spans) for heading in draft.headings[-2::-1]))
    clues = [own] if own else named or said or [c for c in outer if _fits(c, spans)]
    if not clues:
        return _with_stray_words(draft, titles, above)
    fitting = [clue for clue in clues if _fits(clue, spans) or clue.dice is None]
    clue = (fitting or clues)[0]
    if clue.dice and (phrase := _lone_phrase(titles)):
        clue, fitting = _clue(f"{clue.dice} {phrase}", spans) or clue, []
    if clue.dice is None:
        return replace(draft, doubt=f"the dice in {quoted(clue.text)} are not understood.")
    rivals = [*fitting, *named[:1], *(c for c in said[:1] if not _CONDITION.search(c.text))]
    for rival in rivals:
        if rival.dice != clue.dice and _fits(rival, spans) and _fits(clue, spans):
            return replace(draft, doubt=f"its rolls fit both {clue.dice} and {rival.dice}.")
    notes = []
    if clue.is_prose:
        notes.append(f"{draft.place}: {clue.dice} is inferred from the text above the table.")
    if clue.modifier:
        notes.append(
            f"{draft.place}: {quoted(clue.modifier)} counts as 0, unless a rule or --modifier "
            "gives it."
        )
    return replace(
        draft, dice=str(clue.dice), has_modifier=bool(clue.modifier), notes=(*draft.notes, *notes)
    )


def is_title(line: str) -> bool:
    return len(line.split()) <= 8 and not re.search(r"[^\W\d]{2}[.!?](?:\s|$)|\d\.(?:\s|$)", line)


def _fits(clue: _Clue, spans: Sequence[Span]) -> bool:
    return clue.dice is not None and fits(spans, clue.dice)


def _in_header(header: str, spans: Sequence[Span]) -> _Clue | None:
    """Here any number may be dice in a notation that we lack."""
    with suppress(InputError):
        return _Clue(header, parse_dice(header))
    looks_like_dice = re.search(r"\d", header) or changes_dice(header)
    return _clue(header, spans, strict=True) or (_Clue(header, None) if looks_like_dice else None)


def _in_prose(line: str, spans: Sequence[Span]) -> Iterator[_Clue]:
    """The dice in each sentence that tells us to roll, read with the sentences after it."""
    sentences = [] if is_title(line) else re.split(r"(?<=[.!?]) +", line[-2_000:])
    for n, sentence in enumerate(sentences):
        if (wording := find_dice(sentence)) is None:
            continue
        rest = [s for s in sentences[n + 1 :] if not _CONDITION.search(s) and not find_dice(s)]
        clue = _clue(" ".join([sentence, *rest]), spans, is_prose=True)
        if clue and (_ROLLING.search(sentence) or not wording.before or _fits(clue, spans)):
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
        return _Clue(text, None)
    is_unclear = (
        wording.is_cut_short
        or (not is_prose and find_dice(wording.after))
        or (strict and re.search(r"\d", wording.before + wording.after))
        or (
            (wording.may_be_changed or (strict and wording.other_words))
            and not _needs_every_die(wording, dice, spans)
        )
    )
    return _Clue(text, None if is_unclear else dice, wording.modifier, is_prose)


def _needs_every_die(wording: Wording, dice: Dice, spans: Sequence[Span]) -> bool:
    """Whether the rolls run so high that other words cannot mean keeping only some dice."""
    sides = max(map(int, re.findall(r"[dwkt](\d+)", wording.formula)), default=100)
    highest = max((end for span in spans for end in span if end is not None), default=0)
    return highest > dice.totals[-1] - sides


def _lone_phrase(titles: Sequence[str]) -> str:
    """A title's words for the dice that the header names, as in `Luck (with advantage)`."""
    lone = (title for title in titles if changes_dice(title) and not find_dice(title))
    found = (_PHRASE.search(t) for t in lone if re.search(r"[(,:]|\broll|\bwith\b", t, re.I))
    return next((phrase[0] for phrase in found if phrase), "")


def _with_stray_words(draft: Draft, titles: Sequence[str], above: Sequence[str]) -> Draft:
    """Words of dice without the dice rule out inferring them."""
    telling = [line for line in above[-1:] if _ROLLING.search(line) and not _CONDITION.search(line)]
    for text in [*titles, *telling]:
        if (changes_dice(text) and (text in telling or _lone_phrase([text]))) or re.search(
            r"(?<![\w.])\d[^\W\d]\d{1,3}\b|\b(?:\d|two|three|four) dice\b", text, re.I
        ):
            return replace(draft, doubt=f"the dice in {quoted(text)} are not understood.")
    return draft
