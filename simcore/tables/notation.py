"""Rolls, numbers and dice, as people write them in a table."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from simcore.dice.distribution import Dice, parse_dice
from simcore.dice.pools import MAX_SPAN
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

MAX_WORTH = 10**9

_NUMBER = re.compile(r"[+-]?(?:\d{1,20}(?:\.\d{0,25})?|\.\d{1,25})(?:e[+-]?\d{1,3})?", re.ASCII)

_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: n for n, word in enumerate(_NUMBER_WORDS.split(), start=1)} | {"twenty": 20}
_COUNT = rf"(?:\d{{1,3}}|{'|'.join(_NUMBERS)})"

#: A die with all that is stuck to it, so that `parse_dice` sees what it may not understand.
#: A lone K2 or T1 is more likely the name of a place.
_DIE = (
    r"(?<![a-z\d])(?:\d*d(?:\d+|%|f(?![a-z]))|\d+[wkt](?:\d+|%)"
    r"|[wkt](?:666?|100|[12]0|12|30|[3468]|%)(?!\d))[a-z\d!]*"
)
_TERM = rf"(?:(?:min|max|abs|count)?\( ?){{0,4}}(?:{_DIE}|\d+(?![a-z\d])|[lh]\b)(?: ?\))*"
_SIGN = r" ?(?:[-+*]|//|[<>]=?) ?"
_FORMULA = re.compile(
    rf"(?:min|max) ?\((?=[^()]*{_DIE})[^()]*\)(?:{_SIGN}{_TERM})*"
    rf"|(?:\(?\d+(?: ?[+*] ?|-))?"
    rf"(?=(?:(?:min|max|abs|count)?\( ?){{0,4}}{_DIE}){_TERM}(?:{_SIGN}{_TERM})*"
)
_GROUP = re.compile(r"(\d*)([dwkt](?:\d+|%|f))((?: ?[+-] ?\d+)?)")
_SPELLINGS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"[‐-―−]", "-"),
    (r"\*\*|[_`\u200b]|(?<![\w)] )(?<![\w)])\*|\*(?! ?[\w(])", ""),
    (r"(?<![^\W\d])[дк](?=\d)", "d"),
    (rf"\b({_COUNT}) (?:fate|fudge) dice\b", r"\1df"),
    (rf"\b({_COUNT})[ -]sided (?:die|dice)\b", lambda found: f"d{_count(found[1])}"),
    (r"\bpercentiles?(?: dice| die)?\b(?!.*d(?:100|%))", "d100"),
    (r"\b(\d*d) (\d+)\b", r"\1\2"),
    (r"\b(\d*d\d+)'?s\b", r"\1"),
    (
        rf"(?<!table )(?<!level )(?<![\w.])({_COUNT}) (?=d(?:\d|f\b))",
        lambda found: str(_count(found[1])),
    ),
    (r"(?<=\d) ?[x×] ?(?=\d)|(?<=d\d) ?[x×] ?(?=d\d)", "*"),
    (r"\bkeep (\d+)(?= ?(?:$|[).,]))", r"keep highest \1"),
    (rf"(?<=\d),? (?:plus|(?:and |then )?add) (?:an? )?(?=\d|{_DIE})", "+"),
    (rf"(?<=\d),? (?:minus|(?:and |then )?subtract) (?:an? )?(?=\d|{_DIE})", "-"),
]

_HIGH = "highest|higher|high|best|better|top|largest|larger|greatest|greater"
_LOW = "lowest|lower|low|worst|worse|bottom|smallest|smaller|lesser"
_WHICH = (
    rf"(?:the )?(?:(?P<first>{_COUNT}) )?(?:(?P<high>{_HIGH})|{_LOW})(?: (?P<last>{_COUNT}))?"
    r"(?: (?:dice|die|results?|rolls?))?\b"
)
_KEEP = r"(?:keep|tak|us|pick|choos)(?:e|ing|s|es)?(?: only)? "
_DROP = r"(?:(?:drop|dropp|discard|ignor|remov)(?:e|ing|s|es)? |minus |less |- ?)"
_THEN = r"[ ,;:.(\[]*(?:(?:and|then|but) )*"
_END = r"(?= ?(?:$|[)\].,;:+]))"
_TWICE = rf"{_THEN}(?:(?:roll(?:ed)? )?twice|roll (?:two|2))"
_KEPT = re.compile(rf"(?P<twice>{_TWICE})?{_THEN}(?:(?P<drop>{_DROP})|(?P<keep>{_KEEP}))?{_WHICH}")
_KEPT_OF = re.compile(rf"{_WHICH} (?:of|from) $")
_BEST_OF = re.compile(rf"{_THEN}(?:{_KEEP})?{_WHICH} of (?P<pool>{_COUNT})\b")
_EDGE = re.compile(rf"{_THEN}(?:roll(?:ed)? )?(?:with |at |w/ ?)?(?P<low>dis)?adv(?:antage)?{_END}")
_EXPLODING = re.compile(rf"{_THEN}explod(?:es|ing){_END}")
_MODIFIER = re.compile(
    r"(?: ?(?:\+/?-?|±)|-(?=\S)|,? (?:plus|(?:and |then )?add(?:ing)?)\b) ?[^\W\d][^.,;:()]*"
)
#: Words that change a roll. Dice beside one that has not been understood are never used.
_CHANGES = re.compile(
    rf"\b(?:(?:{_KEEP}|{_DROP}){_WHICH}{_END}|(?:{_HIGH}|{_LOW}) (?:of|die|dice)\b"
    r"|(?:dis)?adv(?:antage)?\b|explod|re-?roll|roll again|open-ended|wild die"
    r"|(?:twice|thrice)(?! (?:per|an?|each|every|daily)\b)"
    r"|(?:vor|nach)teil\b|(?:dés)?avantage\b|(?:des)?ventaja\b|s?vantaggio|(?:des)?vantagem"
    r"|zweimal|deux fois|dos veces)"
)
#: Words that may only be part of a title, as in `2d6 Lower Keep`.
_HINTS = re.compile(
    rf"\b(?:{_HIGH}|{_LOW}|keep|drop|discard|middle|median|difference|digits?|tens|doubles?"
    r"|aces|squared|half|halved|times|minus|subtract|multipl\w+|divided?|success\w*|hits|count|pool"
    r"|max|min)\b"
)
_PLAIN = re.compile(r"\b(?:rolls?|rolled|die|dice|results?|total|sum|score|on|an?|the)\b|\W")
_GOES_ON = re.compile(
    rf" ?(?:[*/^<>=!×÷]|[+-]? ?\d(?! ?[^\W\d]{{2}})|x\b|per\b|[+-] ?\("
    rf"|,? ?(?:and|or|&|,) ?(?:an? )?{_DIE}"
    rf"|,? ?(?:and|or|&|,) ?(?:the )?(?:{_COUNT} )?(?:{_HIGH}|{_LOW})\b)"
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


class Wording(NamedTuple):
    """Dice in notation, and the words around them that are not part of it."""

    formula: str
    #: What is added to the roll by name, with its sign: `+ terrain`.
    modifier: str
    before: str
    after: str

    @property
    def is_cut_short(self) -> bool:
        """Whether the words go on to change the roll, in some way that is not understood."""
        rest = f"{self.before} {self.modifier} {self.after}"
        return bool(
            changes_dice(rest)
            or _GOES_ON.match(self.after)
            or re.search(r"\d ?[x×/] ?$", self.before)
            or re.search(_DIE, self.modifier)
        )

    @property
    def may_be_changed(self) -> bool:
        return self.modifier.startswith("-") or hints_at_dice(f"{self.modifier} {self.after}")

    @property
    def other_words(self) -> list[str]:
        return _PLAIN.sub(" ", f"{self.before} {self.after}").split()


def find_dice(text: str) -> Wording | None:
    """The first dice in the text."""
    if not re.search(r"\d|%|df|dice|die|percent", text[:1000], re.I):
        return None
    text = _respelled(text)
    found = _FORMULA.search(text)
    if found is None:
        return None
    formula = found[0]
    start, end = found.span()
    while formula.count(")") > formula.count("(") and ")" in formula:
        formula = formula[: formula.rindex(")")].rstrip()
        end = start + len(formula)
    while formula.count("(") > formula.count(")") and formula.startswith("("):
        formula = formula[1:]
    formula, before, after = _with_phrases(formula.strip(), text[:start], text[end:])
    after = re.sub(r"^ ?\(\d+ ?(?:-|to) ?\d+\)", "", after)  # as in d100 (1-100)
    if added := _MODIFIER.match(after):
        return Wording(formula, added[0].strip(" ,"), before, after[added.end() :])
    return Wording(formula, "", before, after)


def read_dice(text: str) -> Dice:
    """Dice in notation or in words, all of which must be understood."""
    try:
        return parse_dice(text)
    except InputError:
        found = find_dice(text)
        if found is None or found.modifier or found.other_words or found.is_cut_short:
            raise
        return parse_dice(found.formula)


def changes_dice(text: str) -> bool:
    return bool(_CHANGES.search(text.lower()))


def hints_at_dice(text: str) -> bool:
    return bool(_HINTS.search(text.lower()))


def _respelled(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text[:1000].replace("²", "^2")).lower().split())
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, text)
    return text


def _count(word: str) -> int:
    return _NUMBERS.get(word) or int(word)


def _with_phrases(formula: str, before: str, after: str) -> tuple[str, str, str]:
    """Turn the words that keep, drop or explode dice into notation."""
    group = _GROUP.fullmatch(formula[1:-1] if formula.startswith("(") else formula)
    if group is None:
        return formula, before, after
    count, die, bonus = int(group[1] or 1), group[2], group[3]

    def kept(pool: int, how: str, found: re.Match[str]) -> str:
        number = _count(found["first"] or found["last"] or "1")
        return f"{pool}{die}{how}{'h' if found['high'] else 'l'}{number}{bonus}"

    if count == 1 and (found := _EDGE.match(after)):
        return f"2{die}k{'l' if found['low'] else 'h'}1{bonus}", before, after[found.end() :]
    if count == 1 and (found := _BEST_OF.match(after)):
        return kept(_count(found["pool"]), "k", found), before, after[found.end() :]
    if found := _KEPT.match(after):
        rest = after[found.end() :]
        is_phrase = found["keep"] or re.match(rf"{_END}| (?:and|to|for|on)\b", rest)
        if is_phrase and bool(found["twice"]) == (count == 1) and not rest.startswith(" of "):
            return kept(max(count, 2), "d" if found["drop"] else "k", found), before, rest
    if count > 1 and (found := _KEPT_OF.search(before)):
        verb = re.search(f"(?:{_KEEP}|(?P<drop>{_DROP})|)$", before[: found.start()])
        assert verb is not None
        return kept(count, "d" if verb["drop"] else "k", found), before[: verb.start()], after
    if found := _EXPLODING.match(after):
        return f"{count}{die}!{bonus}", before, after[found.end() :]
    if before.endswith("exploding "):
        return f"{count}{die}!{bonus}", before.removesuffix("exploding "), after
    return formula, before, after
