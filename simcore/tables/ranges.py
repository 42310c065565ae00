"""The totals that a roll cell covers, as people write them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from simcore.errors import InputError, quoted

_N = r"([+-]?\d{1,9})(?:[.,]0{1,2})?"
_BETWEEN = re.compile(rf"{_N} ?(?:--??|to|through|thru|bis|à|\.{{2,3}}|…|~) ?{_N}%?", re.ASCII)
_SINGLE = re.compile(rf"=? ?{_N}[.):]?", re.ASCII)
_LESS = "less|lower|under|below|fewer|down"
_MORE = "more|higher|over|above|greater|up"
#: Each way to write an open end: which end the number is, and the step from it to that end.
_OPEN = [
    (re.compile(pattern, re.ASCII), end, step)
    for pattern, end, step in [
        (rf"{_N} ?(?:-|(?:or|and|&) (?:{_LESS}))", "high", 0),
        (rf"(?:<=|=<|≤|⩽|up to|at most) ?{_N}", "high", 0),
        (rf"(?:<|under|below|less than) ?{_N}", "high", -1),
        (rf"{_N} ?(?:\+|(?:or|and|&) (?:{_MORE}))", "low", 0),
        (rf"(?:>=|=>|≥|⩾|at least) ?{_N}", "low", 0),
        (rf"(?:>|over|above|more than) ?{_N}", "low", 1),
    ]
]
_MONTH = (
    r"(?:jan|ene|gen|f[eé][bv]|m[aä]r|mrz|mrt|a[pbv]r|ma[yigj]|mei|ju[nli]|giu|lug|a[ug][gso]|ao[uû]"
    r"|se[pt]|o[cktu]t|nov|d[eéi][cz](?!e\b))[a-zéû]{0,6}\.?"
)
_DATE = re.compile(
    rf"\d{{1,2}}\.?[ /-]?{_MONTH}(?:[ /-]\d{{2,4}})?|{_MONTH}[ /-]\d{{1,4}}(?:,? \d{{4}})?"
    r"|\d{1,4}([./-])\d{1,2}\1\d{1,4}(?:[ t][\d:]+(?: [ap]m)?)?|\d{1,2}/\d{1,4}"
)
DATE_ADVICE = (
    "A spreadsheet turns a range such as 3-5 into a date. Type it as 3 to 5, "
    "or format the column as text first."
)


class Span(NamedTuple):
    """Inclusive. An end is None when it is open."""

    low: int | None
    high: int | None


@lru_cache(maxsize=32_768)
def parse_range(cell: str) -> Span:
    """Read `4`, `3-5`, `86-00`, `13+`, `5 or less`, `<3`, `1, 2` or `any`."""
    text = _tidy(cell)
    if not text:
        raise InputError("the roll is blank. Write it like 4, 3 to 5, 13+ or 5 or less.")
    if _DATE.fullmatch(text):
        raise InputError(f"the roll {quoted(cell)} is a date. {DATE_ADVICE}")
    span = _span(text) or _listed(text)
    if span is None:
        raise InputError(
            f"{quoted(cell)} is not a roll. Write it like 4, 3 to 5, 13+ or 5 or less, "
            "with whole numbers, and give totals that are apart a row each."
        )
    if span.low is not None and span.high is not None and span.low > span.high:
        raise InputError(
            f"the roll {quoted(cell)} runs backwards. Write it as {span.high} to {span.low}."
        )
    return span


@lru_cache(maxsize=32_768)
def looks_like_roll(cell: str) -> bool:
    """Whether a cell was meant as a roll, even one that `parse_range` will refuse."""
    if len(cell) > 200 or not re.search(r"\d|any", cell, re.I):
        return False
    text = _tidy(cell)
    return bool(_DATE.fullmatch(text) or _span(text) or _listed(text))


def spans_of(cells: Iterable[str]) -> list[Span]:
    """Those of the cells that are good rolls."""
    spans = []
    for cell in filter(looks_like_roll, cells):
        with suppress(InputError):
            spans.append(parse_range(cell))
    return spans


def is_in_order(spans: Sequence[Span]) -> bool:
    """Whether the rolls rise, or fall, with no overlap."""
    return any(
        all(a.high is not None and b.low is not None and a.high < b.low for a, b in pairwise(way))
        for way in (spans, spans[::-1])
    )


def split_roll(line: str) -> tuple[str, str] | None:
    """The roll that a line starts with, and the rest: `5-6 Ditch`, `3 or less - Rain`."""
    words = list(re.finditer(r"\S+", line[:60]))[:7] if re.search(r"\d", line[:20]) else []
    for word in reversed(words):
        roll, rest = line[: word.end()], line[word.end() :].strip()
        is_dashed = re.search(r"\s[-–—]$", roll)  # the dash leads to the result
        # "1 - 2 wolves" could be either, but dates such as "3 March" are surely a roll and a word.
        if rest and not is_dashed and spans_of([roll]) and not re.search(r"\d \d", roll):
            return roll, re.sub(r"^[-–—=:|]+\s+", "", rest)
    return None


def _tidy(cell: str) -> str:
    bare = unicodedata.normalize("NFKC", re.sub("[*_`†¹²³⁴-⁹\u200b\ufeff]", "", cell[:1000]))
    text = re.sub("[‐-―−]", "-", bare.replace("〜", "~"))
    text = " ".join(text.lower().split()).lstrip("'")
    return text if len(text) <= 200 else "?"


def _number(digits: str) -> int:
    """Percentile dice show 100 as `00`."""
    return 10 ** len(digits) if digits in ("00", "000") else int(digits)


def _span(text: str) -> Span | None:
    if text == "any":
        return Span(None, None)
    if found := _SINGLE.fullmatch(text):
        return Span(_number(found[1]), _number(found[1]))
    if found := _BETWEEN.fullmatch(text):
        low = int(found[1])
        # `3--5` is a typed dash, where `-5--3` ends on a negative number.
        typed_dash = low >= 0 and "--" in text
        high = _number(found[2].lstrip("-") if typed_dash else found[2])
        return Span(low, 10 if high == 0 and 1 < low < 10 else high)  # a d10 shows 10 as 0
    for pattern, end, step in _OPEN:
        if found := pattern.fullmatch(text):
            edge = _number(found[1]) + step
            return Span(edge, None) if end == "low" else Span(None, edge)
    return None


def _listed(text: str) -> Span | None:
    """`1, 2 or 3`: parts that follow on from each other."""
    parts = [_span(part.strip()) for part in re.split(r",? or |,? and |[,&]", text)]
    spans = [part for part in parts if part]
    if len(spans) < len(parts):
        return None
    if any(a.high is None or b.low != a.high + 1 for a, b in pairwise(spans)):
        return None
    return Span(spans[0].low, spans[-1].high)
