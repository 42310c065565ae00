"""Dice as rulebooks word them: `Roll 4d6, drop the lowest`, `d20 with advantage`, `2d6 + Wits`."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from simcore.dice.distribution import Dice, parse_dice
from simcore.errors import InputError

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
    text = _tidy(text)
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


def _tidy(text: str) -> str:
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
