"""Rolls, numbers, dice and headings, as people write them in a table."""

import difflib
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from simcore.dice.distribution import Dice, parse_dice
from simcore.dice.pools import MAX_SPAN
from simcore.errors import InputError, quoted
from simcore.tables.table import COLUMN_MARK

_N = r"([+-]?\d{1,9})(?:[.,]0{1,2})?"
_BETWEEN = re.compile(rf"{_N} ?(?:--??|to|through|thru|bis|à|\.{{2,3}}|…|~) ?{_N}%?", re.ASCII)
_SINGLE = re.compile(rf"=? ?{_N}[.):]?", re.ASCII)
_LESS = "less|lower|under|below|fewer|down"
_MORE = "more|higher|over|above|greater|up"
#: Each way to write an open end: which end the number is, and the step from it to that end.
_OPEN = [
    (rf"{_N} ?(?:-|(?:or|and|&) (?:{_LESS}))", "high", 0),
    (rf"(?:<=|=<|≤|⩽|up to|at most) ?{_N}", "high", 0),
    (rf"(?:<|under|below|less than) ?{_N}", "high", -1),
    (rf"{_N} ?(?:\+|(?:or|and|&) (?:{_MORE}))", "low", 0),
    (rf"(?:>=|=>|≥|⩾|at least) ?{_N}", "low", 0),
    (rf"(?:>|over|above|more than) ?{_N}", "low", 1),
]
_MONTH = (
    r"(?:jan|ene|gen|f[eé][bv]|m[aä]r|mrz|mrt|a[pbv]r|ma[yigj]|mei|ju[nli]|giu|lug|a[ug][gso]|ao[uû]"
    r"|se[pt]|o[cktu]t|nov|d[eéi][cz](?!e\b))[a-zéû]{0,6}\.?"
)
# The long patterns stay text, which `re` compiles on first use: every command loads this module.
_DATE = (
    rf"\d{{1,2}}\.?[ /-]?{_MONTH}(?:[ /-]\d{{2,4}})?|{_MONTH}[ /-]\d{{1,4}}(?:,? \d{{4}})?"
    r"|\d{1,4}([./-])\d{1,2}\1\d{1,4}(?:[ t][\d:]+(?: [ap]m)?)?|\d{1,2}/\d{1,4}"
)
DATE_ADVICE = (
    "A spreadsheet turns a range such as 3-5 into a date. Type it as 3 to 5, "
    "or format the column as text first."
)

MAX_WORTH = 10**9
_LONGEST_LINE = 2_000

_NUMBER = re.compile(r"[+-]?(?:\d{1,20}(?:\.\d{0,25})?|\.\d{1,25})(?:e[+-]?\d{1,3})?", re.ASCII)

#: A die with all that is stuck to it, so that `parse_dice` sees what it may not understand.
#: A lone K2 or T1 is more likely the name of a place.
_DIE = (
    r"(?<![a-zà-ÿ\d])(?:\d*d(?:\d+|%|f(?![a-z])|\{[-\d, ]+\})|\d+[wkt](?:\d+|%)"
    r"|[wkt](?:666?|100|[12]0|12|30|[3468]|%|(?<=w)2)(?!\d))(?:ro?[<>]?=?\d+|[a-z\d!])*"
)
_OPENING = r"(?:(?:min|max|abs|count)?\( ?){0,4}"
_TERM = rf"{_OPENING}(?:{_DIE}|\d+(?![a-z\d])|[lh]\b)(?: ?\))*"
_SIGN = r" ?(?:[-+*]|//|[<>]=?) ?"
_FORMULA = (
    rf"(?:min|max) ?\((?=[^()]*{_DIE})[^()]*\)(?:{_SIGN}{_TERM})*"
    rf"|(?:\(?\d+(?: ?[+*] ?|-))?(?={_OPENING}{_DIE}){_TERM}(?:{_SIGN}{_TERM})*"
)
_COUNTS = {"one": 1, "two": 2, "three": 3, "four": 4}
_SPELLINGS = [
    (r"[‐-―−]", "-"),
    (r"\*\*|[_`\u200b]|(?<![\w)] )(?<![\w)])\*|\*(?! ?[\w(])", ""),
    (r"(?<![^\W\d])[дк](?=\d)", "d"),
    (r"(?<![\w.])([1-9]) (?=[dw]\d)", r"\1"),
    *((rf"\b{word} (d\d+)s?\b", rf"{count}\1") for word, count in _COUNTS.items()),
    (r"(?<=\d) ?[x×] ?(?=\d)|(?<=d\d) ?[x×] ?(?=d\d)", "*"),
    (r"(?<=\d) plus ", "+"),
    (r"\(\d+ ?(?:-|to) ?\d+\)", ""),  # as in d100 (1-100)
]

_COUNT = rf"\d{{1,3}}|{'|'.join(_COUNTS)}"
#: The words that can follow dice: `keep the highest 3`, `with advantage`, `exploding`.
_PHRASE = (
    r"(?:(?P<twice>twice)\W+(?:and )?)?(?:keep|take|(?P<drop>drop|discard|minus)) (?:the )?"
    rf"(?:(?P<before>{_COUNT}) )?(?:(?P<high>highest|higher|best)|lowest|lower|worst)"
    rf"(?: (?P<after>{_COUNT}))?(?: dice| die| result| roll)?"
    r"|(?:with )?(?P<edge>(?:dis)?advantage)|(?P<exploding>exploding)"
    r"|(?P<reroll>re-?roll(?: any| all)? (?:\d+s?|ones|doubles))"
)
_ORDER = (
    rf"(?P<verb>(?:dice|die|roll|throw)\b:? ?(?:an? )?)?\(?(?P<dice>{_FORMULA})?\)?"
    rf"(?:[ ,.(]*(?:and |then )?(?P<phrase>{_PHRASE})\)?)?"
    # With no verb, a minus is the dash of a title, as in "d6 - Weather".
    r"(?P<modifier> ?(?:\+/?-?|±|(?(verb)-|(?!))) ?(?:[^\W\d][^\d.,;:()]*(?:\([^()]*\))?)?)?"
    r"(?: (?:on|and consult) (?:this|the)(?: following)? table(?: below)?)?[.:!]?"
)


_ROLES = {
    "roll": (
        *("roll", "rolls", "range", "throw"),
        *("hod", "dé", "wurf", "würfel", "jet", "tirada", "rzut", "бросок"),
    ),
    # Headings that may stand over the rolls, but also over a count or the rows' own numbers.
    "number": ("total", "#", "no", "nr", "number"),
    "low": ("min", "from", "low"),
    "high": ("max", "to", "high"),
    "result": ("result", "results", "outcome", "label"),
    "effect": ("effect", "effects"),
    "worth": ("worth", "worths"),
    "weight": ("weight", "weights", "weighting", "frequency"),
    "chance": ("chance", "chances", "probability", "likelihood", "odds", "percent"),
    "dice": ("dice", "die"),
    "table effect": ("table effect",),
    "deck": ("deck",),
    "table": ("table",),
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words} | {"%": "chance"}
#: Columns of numbers that nobody rolls.
_COUNTED = (
    r"(?:step|level|lvl|rank|tier|day|hour|week|month|year|round|turn|page|cost|price|qty"
    r"|quantity|count|amount|gewicht|poids|peso|waga|váha|vikt|вес)s?"
)


class RollRange(NamedTuple):
    """Inclusive. An end is None when it is open."""

    low: int | None
    high: int | None


@lru_cache(maxsize=32_768)
def parse_range(cell: str) -> RollRange:
    """Read `4`, `3-5`, `86-00`, `13+`, `5 or less`, `<3`, `1, 2` or `any`."""
    text = _tidy(cell)
    if not text:
        raise InputError("the roll is blank. Write it like 4, 3 to 5, 13+ or 5 or less.")
    span = _span(text) or _listed(text)
    if span is None and re.fullmatch(_DATE, text):
        raise InputError(f"the roll {quoted(cell)} is a date. {DATE_ADVICE}")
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
    return bool(_span(text) or _listed(text) or re.fullmatch(_DATE, text))


def spans_of(cells: Iterable[str]) -> list[RollRange]:
    """Those of the cells that are good rolls."""
    spans = []
    for cell in filter(looks_like_roll, cells):
        with suppress(InputError):
            spans.append(parse_range(cell))
    return spans


def is_in_order(spans: Sequence[RollRange]) -> bool:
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


def _span(text: str) -> RollRange | None:
    if text == "any":
        return RollRange(None, None)
    if found := _SINGLE.fullmatch(text):
        return RollRange(_number(found[1]), _number(found[1]))
    if found := _BETWEEN.fullmatch(text):
        low = int(found[1])
        # `3--5` is a typed dash, where `-5--3` ends on a negative number.
        typed_dash = low >= 0 and "--" in text
        high = _number(found[2].lstrip("-") if typed_dash else found[2])
        return RollRange(low, 10 if high == 0 and 1 < low < 10 else high)  # a d10 shows 10 as 0
    for pattern, end, step in _OPEN:
        if found := re.fullmatch(pattern, text, re.ASCII):
            edge = _number(found[1]) + step
            return RollRange(edge, None) if end == "low" else RollRange(None, edge)
    return None


def _listed(text: str) -> RollRange | None:
    """`1, 2 or 3`: parts that follow on from each other."""
    parts = [_span(part.strip()) for part in re.split(r",? or |,? and |[,&]", text)]
    spans = [part for part in parts if part]
    if len(spans) < len(parts):
        return None
    if any(a.high is None or b.low != a.high + 1 for a, b in pairwise(spans)):
        return None
    return RollRange(spans[0].low, spans[-1].high)


def parse_number(cell: str | float, column: str) -> float:
    """Read `2`, `0.5`, `0,5` or `1/3`. A whole number comes back as an integer."""
    if ratio := re.fullmatch(r"([+-]?[0-9]{1,9}) ?/ ?([1-9][0-9]{0,8})", str(cell).strip()):
        number = Fraction(int(ratio[1]), int(ratio[2]))
    else:
        number = _fraction(str(cell), column)
    if abs(number) > MAX_WORTH:
        raise InputError(f"the {column} {quoted(cell)} is too big. The limit is {MAX_WORTH:,}.")
    return int(number) if number.denominator == 1 else float(number)


def parse_weight(cell: str) -> Fraction:
    if odds := re.fullmatch(r"([0-9]{1,9}) ?(?:/|in) ?([1-9][0-9]{0,8})", cell.strip()):
        weight = Fraction(int(odds[1]), int(odds[2]))
    else:
        weight = _fraction(cell.strip().removesuffix("%").strip(), "weight")
    # A spreadsheet stores a third as 0.333333333333333.
    near = weight.limit_denominator(MAX_SPAN)
    weight = near if near and abs(near - weight) < 1e-13 else weight
    if weight <= 0:
        raise InputError(
            f"with a weight of {quoted(cell)} this row cannot come up. "
            "Give it a weight above 0, or remove it."
        )
    return weight


def is_certainty(chances: Sequence[str]) -> bool:
    """Whether they add up to 1 or 100%, but for rounding."""
    try:
        total = float(sum(map(parse_weight, chances)))
    except InputError:
        return False
    return any(abs(total / whole - 1) <= 0.011 for whole in (1, 100))


def check_points(weights: Sequence[str]) -> None:
    """Beside 30 or 2,5, a weight of 1.200 may be twelve hundred."""
    for cell in weights if any("." not in other for other in weights) else ():
        if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell):
            raise InputError(
                f"the weight {quoted(cell)} could be {cell.replace('.', '')} or {cell}0. "
                "Write the one you mean."
            )


def whole_faces(weights: Sequence[Fraction]) -> list[int]:
    """How many faces of one die each weight takes."""
    scale = math.lcm(*(weight.denominator for weight in weights))
    faces = [int(weight * scale) for weight in weights]
    if sum(faces) > MAX_SPAN:
        common = math.gcd(*faces)
        faces = [count // common for count in faces]
    if sum(faces) > MAX_SPAN:
        raise InputError(
            f"the weights need too big a die. Use whole numbers that add up to {MAX_SPAN:,} "
            "or less."
        )
    return faces


def _fraction(cell: str, kind: str) -> Fraction:
    tidy = unicodedata.normalize("NFKC", re.sub("[¹²³⁴-⁹]", "?", cell)).strip().lstrip("'").lower()
    text = re.sub(r"^([+-])\s+", r"\1", re.sub("[‐-―−]", "-", tidy))
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise InputError(
            f"the {kind} {quoted(cell)} could be {text.replace(',', '')} or "
            f"{text.replace(',', '.')}. Write the one you mean."
        )
    text = text.replace(",", ".")
    if not _NUMBER.fullmatch(text):
        raise InputError(f"the {kind} {quoted(cell)} is not a number. Write it like 2 or 0.5.")
    return Fraction(text)


class DiceOrder(NamedTuple):
    """What to roll."""

    dice: Dice
    #: What is added to the roll by name, with its sign: `+ terrain`.
    modifier: str = ""


def parse_order(text: str, implied: Dice | None = None) -> DiceOrder | None:
    """The order that the whole text gives, such as `Roll 4d6 and drop the lowest`, if it is one.

    `implied` are the dice of one that names none: `Roll with advantage`. An order for dice that
    cannot be rolled is refused.
    """
    found = re.fullmatch(_ORDER, _respelled(text))
    if not found or not (found["dice"] or (found["phrase"] and implied)):
        return None
    modifier = (found["modifier"] or "").partition("(")[0].strip()
    if has_dice_phrase(modifier) or dice_in(found["modifier"] or ""):
        return None
    formula = _balanced(found["dice"] or str(implied))
    if found["phrase"]:
        formula = _with_phrase(formula, found)
    return DiceOrder(parse_dice(formula), modifier)


def _with_phrase(formula: str, phrase: re.Match[str]) -> str:
    """The formula with the phrase in notation."""
    group = re.fullmatch(r"(\d*)([dwkt](?:\d+|%|f))((?: ?[+-] ?\d+)?)", formula)
    if group and not phrase["reroll"]:
        count, die, bonus = int(group[1] or 1), group[2], group[3]
        if phrase["exploding"]:
            return f"{count}{die}!{bonus}"
        if phrase["edge"] and count == 1:
            return f"2{die}k{'h' if phrase['edge'] == 'advantage' else 'l'}1{bonus}"
        if not phrase["edge"] and bool(phrase["twice"]) == (count == 1):
            number = phrase["before"] or phrase["after"] or "1"
            suffix = ("d" if phrase["drop"] else "k") + ("h" if phrase["high"] else "l")
            return f"{max(count, 2)}{die}{suffix}{_COUNTS.get(number, number)}{bonus}"
    raise InputError(
        f"{quoted(phrase.string)} is not a roll of dice that is understood. Write it like "
        "4d6kh3, 2d6r1 (reroll each 1 until it is not) or 2d6ro1 (reroll it once)."
    )


def read_dice(text: str) -> Dice:
    """Dice in notation, or as an order with no modifier."""
    try:
        return parse_dice(text)
    except InputError:
        order = parse_order(text)
        if order is None or order.modifier:
            raise
        return order.dice


def has_dice_phrase(text: str) -> bool:
    return bool(re.search(rf"\b(?:{_PHRASE})\b", text[:_LONGEST_LINE].lower()))


class DiceMention(NamedTuple):
    """A formula of dice within some text, and the text on each side of it."""

    formula: str
    before: str
    after: str


def dice_in(text: str) -> list[DiceMention]:
    """Each formula of dice in the text, whatever the words around it mean."""
    if not re.search(r"\d|%|df", text[:_LONGEST_LINE], re.I):
        return []
    text = _respelled(text)
    return [
        DiceMention(formula, text[: found.start()] + before, after + text[found.end() :])
        for found in re.finditer(_FORMULA, text)
        for before, formula, after in [found[0].partition(_balanced(found[0]))]
    ]


def _respelled(text: str) -> str:
    text = unicodedata.normalize("NFKC", text[:_LONGEST_LINE].replace("²", "^2")).lower()
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, text)
    return " ".join(text.split())


def _balanced(formula: str) -> str:
    """Without the brackets of the text around it."""
    while formula.count(")") > formula.count("("):
        formula = formula[: formula.rindex(")")].rstrip()
    while formula.count("(") > formula.count(")") and formula.startswith("("):
        formula = formula[1:]
    return formula[1:-1] if re.fullmatch(r"\([^()]*\)", formula) else formula


@lru_cache(maxsize=4_096)
def role_of(heading: str) -> str | None:
    text = _bare_heading(heading)
    if text.endswith(COLUMN_MARK):
        return None
    if role := _ROLE_OF.get(text) or _ROLE_OF.get(re.sub(r" ?(?:\(?%\)?)$|^% ?", "", text)):
        return role
    if re.match(r"(?:die |dice )?roll\b", text):
        return "roll"
    return "roll" if len(heading) <= 100 and dice_in(heading) else None


def is_counted(heading: str) -> bool:
    return bool(re.fullmatch(_COUNTED, _bare_heading(heading)))


def misspelt_role(heading: str) -> str | None:
    """The column that this was surely meant to be, and would be harmful to lose."""
    roles = ("effect", "worth", "table effect")
    near = difflib.get_close_matches(heading.lower()[:20], roles, n=1, cutoff=0.82)
    return near[0] if near and not heading.endswith(COLUMN_MARK) else None


def _bare_heading(heading: str) -> str:
    return " ".join(re.sub(r"[*_`:.]", " ", heading[:100].lower()).split())
