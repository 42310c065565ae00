"""The lexer: from text to tokens, which are words, numbers, dice and signs."""

import re
from collections.abc import Collection
from typing import NamedTuple

from simcore.errors import canonical
from simcore.syntax.lint import translation
from simcore.syntax.source import Span

#: No name can be one of these. Every other keyword gives way to a name that a file declares.
RESERVED = ("and", "or", "not", "min", "max", "if", "true", "yes", "false", "no")
OPENERS = ("if", "elif", "else", "while", "repeat", "each", "for")
COMMANDS = ("let", "return", "roll", "take", "shuffle", "stop", "say")
KEYWORDS = frozenset([*RESERVED, *OPENERS, *COMMANDS, "in", "by", "choose"])
ASSIGNMENTS = ("=", "+=", "-=")

#: What can follow the size of some dice, in this order: `r1`, then `!` or `!!`, then `kh3`.
SUFFIX = (
    r"(?:(?P<reroll>ro?)(?P<test>[<>=]=?|[≤≥])?(?P<face>-?[0-9]+))?"
    r"(?P<explodes>!!?(?!=(?!=)))?(?:(?P<keep>k[hl]?|d[hl])(?P<kept>[0-9]*))?"
)
#: One group of like dice. W, K and T stand for d in German, Polish or Czech, and Swedish.
GROUP = (
    r"(?P<count>[0-9]*)"
    r"(?:[dwkt](?:(?P<sides>[0-9]+|%)|(?=\())|d(?P<fate>f)|d\{(?P<faces>[^{}\n]{0,2000})\})"
    rf"{SUFFIX}"
)
DICE = re.compile(GROUP, re.IGNORECASE)
_TOKEN = re.compile(
    r"(?P<gap>[^\S\n]+|\u200b|#[^\n]*)|(?P<line>\n)"
    rf"|(?P<dice>{GROUP})(?![\w.])"
    r"|(?P<number>(?:[0-9][0-9_]*(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]{1,2})?)(?![\w.])"
    r"(?P<percent> *%(?= *(?:$|[)<>=!,:;\n]|and\b|or\b)))?"
    r"|(?P<word>p[0-9]+\.[0-9]+|\w+)"
    r"""|(?P<quoted>"[^"\n]*"|'[^'\n]*')"""
    r"|(?P<sign>//|<>|\*\*|\+\+|&&|\|\||=[<>]|[-–−+*/<>=!]=|[^\w\s])",
    re.IGNORECASE,
)
_NEXT_WORD = re.compile(r"([ -]+)(\w+)")
_TYPED = {"≤": "<=", "≥": ">=", "≠": "!=", "×": "*", "=<": "<=", "=>": ">="}
_TYPED |= {dash + rest: "-" + rest for dash in "–−—" for rest in ("", "=")}
_CURLY = 'this is a curly quote, as word processors type. Use a straight one: "like this".'
_WRONG = {
    **dict.fromkeys("“”„‘’«»", _CURLY),
    **dict.fromkeys("\"'", "this quote is never closed. Close it on the same line."),
    **dict.fromkeys(("&", "&&"), "write and, as a word."),
    **dict.fromkeys(("|", "||"), "write or, as a word."),
    **dict.fromkeys(("**", "^"), "there are no powers. Write x * x."),
    **dict.fromkeys(
        "{}",
        "there are no braces. End the line with a colon, and indent the block. A die with "
        "faces of your own is written d{1,1,2}.",
    ),
    "<>": "for not equal, write !=.",
    "++": "to add one, write name += 1.",
    "*=": "to multiply, write name = name * 2.",
    "/=": "to divide, write name = name // 2.",
    "÷": "to divide and round down, write //.",
}
_SIGNS = {*"+-*/%()[],:;.<>=!", "//", "<=", ">=", "==", "!=", "+=", "-="}


class Token(NamedTuple):
    #: word, number, dice, quoted or sign; or line, whose `text` is the next line's indent.
    kind: str
    text: str
    at: Span


def tokenize(span: Span, names: Collection[str]) -> list[Token]:
    """The declared `names` settle what is one name: `next event`, `next-event` or `t6`."""
    text, place = span.text, span.start
    words = text.words[: span.end]
    tokens: list[Token] = []
    unclosed: list[Span] = []
    while found := _TOKEN.match(words, place):
        start, place = found.span()
        kind, written = str(found.lastgroup), found[0].lower()
        if kind == "gap" or (kind == "line" and unclosed):
            continue
        if kind == "dice" and written in names:
            kind = "word"
        if kind in ("word", "dice") and written not in names:
            _refuse_foreign_dice(Span(text, start, place), kind)
        if kind == "word":
            written, place = _whole_name(words, start, place, names)
        elif kind == "line":
            written = _indent(words, place)
        elif kind == "percent":
            kind = "number"
        elif kind == "quoted":
            written = found[0][1:-1]
        at = Span(text, start, place)
        if kind == "sign":
            written = _TYPED.get(written, written)
            if written not in _SIGNS:
                advice = _WRONG.get(written, "this sign means nothing here. Leave it out.")
                raise at.error(translation(words[start : start + 200]) or advice)
            if written in "([":
                unclosed.append(at)
            elif written in ")]" and (
                not unclosed or unclosed.pop().words + written in ("(]", "[)")
            ):
                raise at.error("the brackets do not pair up. Open one for this, or leave it out.")
        tokens.append(Token(kind, written, at))
    if unclosed:
        raise unclosed[0].error("the brackets do not pair up. Close this one.")
    return [*tokens, Token("end", "", Span(text, len(words.rstrip()), len(words)))]


def _refuse_foreign_dice(at: Span, kind: str) -> None:
    """`5d6cs>=5` reads as a word, and `1d6!p` as dice and then a word."""
    ahead = at.text.words[at.start : at.start + 200]
    is_cut_short = kind == "word" or re.match(r"[\w!<>]", ahead[len(at.words) :])
    if is_cut_short and re.match(r"\d*d[\d%{]", ahead, re.I) and (advice := translation(ahead)):
        raise at.error(advice)


def _indent(words: str, start: int) -> str:
    line = words[start : start + 200].partition("\n")[0]
    return line[: len(line) - len(line.lstrip())].replace("\u00a0", " ")


def _whole_name(words: str, start: int, end: int, names: Collection[str]) -> tuple[str, int]:
    """The longest name that starts with this word, and where it ends."""
    longest = (words[start:end].lower(), end)
    parts, could_be_apart = [longest[0]], longest[0] in KEYWORDS
    while len(parts) < 8 and (more := _NEXT_WORD.match(words, end)) and len(more[1]) == 1:
        parts.append(more[2].lower())
        end = more.end()
        could_be_apart |= more[1] == "-" or parts[-1] in KEYWORDS
        name = canonical(words[start:end])
        if name not in names:
            continue
        # `a-b` is a subtraction when both are names, and `roll weather` is a roll.
        is_apart = parts[0] in (*OPENERS, *COMMANDS, "choose") or (
            could_be_apart and all(p in names or p in KEYWORDS or p.isdigit() for p in parts)
        )
        if not is_apart or (re.match(r" *[-+]=", words[end : end + 9]) and parts[0] != "let"):
            longest = (name, end)
    return longest
