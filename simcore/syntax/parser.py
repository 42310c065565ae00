"""From a formula's text to its tree."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TypeVar

from simcore.arrays import LIMIT
from simcore.errors import InputError, canonical
from simcore.syntax.ast import (
    COMPARISONS,
    Call,
    Choose,
    Count,
    Dotted,
    Figure,
    Formula,
    Literal,
    Name,
    Node,
    Operation,
    Quoted,
    RowFor,
    Site,
    Throw,
)
from simcore.syntax.cursor import Cursor
from simcore.syntax.lexer import DICE, RESERVED, SUFFIX, Token, tokens_of
from simcore.syntax.source import Span, Text

MAX_LENGTH = 1_000
MAX_DEPTH = 50
TRUTHS = {"true": 1, "yes": 1, "false": 0, "no": 0}
GRAMMAR = "Use numbers, dice, names, + - * // %, comparisons, and, or, not, min, max and brackets."

_RANGE = "For a range, write 1 <= x <= 3."
_SIZED = "To count or size dice by a name, put it in brackets: (n)d6, or 1d(size)."
_DIGIT_DICE = {"66": 2, "666": 3}
_SUFFIX = re.compile(rf"{SUFFIX}(?![\w.])", re.IGNORECASE)
_FIGURE = re.compile(r"mean|chance|p([0-9]{1,3}(?:\.[0-9]+)?)")

T = TypeVar("T")


def parse_formula(text: Text | str, names: Collection[str] = (), goal: bool = False) -> Formula:
    """Only a goal can hold figures. No name is checked here."""
    text = Text(" ".join(text.split())) if isinstance(text, str) else text
    whole = Span(text, 0, len(text.words))
    if len(text.words) > MAX_LENGTH:
        raise whole.error(f"the formula is too long. The limit is {MAX_LENGTH:,} characters.")
    return Formula(" ".join(text.words.split()), FormulaParser(whole, names, goal).alone())


class FormulaParser(Cursor):
    def __init__(self, span: Span, names: Collection[str], goal: bool = False) -> None:
        super().__init__(tokens_of(span, names))
        self.names, self._goal = names, goal
        self._depth = 0
        #: How often each label has been used, and the label that dice now take.
        self.sites: Counter[str] = Counter()
        self.purpose = ""

    def alone(self) -> Node:
        """A formula with nothing after it."""
        self.tokens = [token for token in self.tokens if token.kind != "line"]
        if self.next.kind == "end":
            raise self.next.at.error(f"the formula is empty. {GRAMMAR}")
        node = self.formula()
        if self.next.kind != "end":
            raise self.stray()
        return node

    # Names, depth and luck

    def word(self, what: str) -> Name:
        token = self.next
        if token.kind != "word":
            raise token.at.error(f"write {what} here.")
        if token.text in RESERVED:
            raise token.at.error(f"{token.text} means something already, so it cannot be a name.")
        return self.name()

    def name(self) -> Name:
        self.place += 1
        return Name(self.last.text, at=self.last.at, site=self.site(self.last.text))

    def stray(self) -> InputError:
        token = self.next
        if token.kind == "dice" and not token.text[0].isdigit():
            return token.at.error(f"dice are written with no space, as in 2d6. {_SIZED}")
        if self.sees("is", "equals"):
            return token.at.error("compare with a sign: ==, !=, <, <=, > or >=.")
        if token.kind in ("word", "number", "dice") or token.text == "(":
            return token.at.error("a sign is missing before this, such as + or *, or a comma.")
        return token.at.error(f"the formula breaks off here. {GRAMMAR}")

    def site(self, label: str) -> Site:
        self.sites[label] += 1
        return label, self.sites[label] - 1

    def nested(self, parse: Callable[[], T]) -> T:
        depth = self._depth
        self._deeper()
        found = parse()
        self._depth = depth
        return found

    def _deeper(self) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self.next.at.error(f"this is nested more than {MAX_DEPTH} deep. Simplify it.")

    # Operators, loosest first

    def formula(self) -> Node:
        return self.nested(self._either)

    def _either(self) -> Node:
        first = self._joined("or", lambda: self._joined("and", self._negated))
        if not self.takes("if"):
            return first
        test = self._joined("or", lambda: self._joined("and", self._negated))
        if not self.takes("else"):
            raise self.next.at.error(
                "this needs its else, as in a if c else b. To guard a statement, write if c: first."
            )
        other = self.formula()
        return Operation(("if",), (test, first, other), at=first.at.to(other.at))

    def _joined(self, sign: str, part: Callable[[], Node]) -> Node:
        parts = [part()]
        while self.takes(sign):
            if len(parts) > MAX_DEPTH:
                raise self.last.at.error(f"this has more than {MAX_DEPTH} parts. Simplify it.")
            parts.append(part())
        return _operation([sign], parts) if len(parts) > 1 else parts[0]

    def _negated(self) -> Node:
        start = self.next.at
        if not self.takes("not"):
            return self._compared()
        part = self.nested(self._negated)
        return Operation(("not",), (part,), at=start.to(part.at))

    def _compared(self) -> Node:
        signs, parts = [], [self.sum()]
        while self.takes(*COMPARISONS, "=", "in", "not"):
            sign = self.last.text
            if sign == "not" and not self.takes("in"):
                raise self.last.at.error("put and or or before this not, or compare with !=.")
            self._deeper()
            signs.append({"=": "==", "not": "not in"}.get(sign, sign))
            parts.append(self.sum())
        self._depth -= len(signs)
        return _operation(signs, parts) if signs else parts[0]

    def sum(self, first: Node | None = None) -> Node:
        return self._chained(("+", "-"), self._product, first)

    def _product(self) -> Node:
        return self._chained(("*", "/", "//", "%"), self._signed)

    def _chained(
        self, signs: tuple[str, ...], part: Callable[[], Node], first: Node | None = None
    ) -> Node:
        depth, node = self._depth, first or part()
        while self.takes(*signs):
            self._deeper()
            node = _operation([self.last.text], [node, part()])
        self._depth = depth
        return node

    def _signed(self) -> Node:
        if not self.takes("-", "+"):
            return self.operand()
        sign = self.last
        part = self.nested(self._signed)
        at = sign.at.to(part.at)
        if sign.text == "+":
            return part
        if isinstance(part, Literal):
            return Literal(-part.value, at=at)
        return Operation(("-",), (Literal(0), part), at=at)

    # Operands

    def operand(self) -> Node:
        depth, node = self._depth, self._plain_operand()
        while self.takes(".", "["):
            self._deeper()
            if self.last.text == ".":
                node = Dotted(node, self.word("a name").name, at=node.at.to(self.last.at))
            else:
                node = RowFor(node, self._closed("]"), at=node.at.to(self.last.at))
        self._depth = depth
        return node

    def _closed(self, bracket: str) -> Node:
        node = self.formula()
        if not self.takes(bracket):
            raise self.stray()
        return node

    def _plain_operand(self) -> Node:
        token = self.next
        if token.kind in ("end", "line") or (token.kind == "sign" and token.text != "("):
            advice = {"!": "Write not, as a word.", "[": _RANGE}.get(token.text, GRAMMAR)
            if token.text in COMPARISONS and self.last.text in ("and", "or"):
                advice = "Name it again, as in x >= 2 and x <= 4."
            raise token.at.error(f"the formula breaks off here: a value is missing. {advice}")
        self.place += 1
        if token.kind == "number":
            return _number(token)
        if token.kind == "quoted":
            return Quoted(token.text, at=token.at)
        if token.kind == "dice":
            return self._throw(token, None, token.at)
        if token.kind == "word":
            return self._named(token)
        inner = self._closed(")")
        if self.next.kind == "dice" and self.touches() and not self.next.text[0].isdigit():
            self.place += 1
            return self._throw(self.last, inner, token.at)
        return replace(inner, at=token.at.to(self.last.at))

    def _named(self, token: Token) -> Node:
        word = token.text
        if word in TRUTHS:
            return Literal(TRUTHS[word], at=token.at)
        if word == "choose" and self.next.kind == "word" and self.next.text not in RESERVED:
            name = self.word("a choice")
            values = self.values() if self.sees("(") else ()
            return Choose(name.name, values, at=token.at.to(self.last.at), site=name.site)
        if self.sees("("):
            return self._called(token)
        if word == "roll" and (word not in self.names or self.next.kind == "dice"):
            raise token.at.error("in a formula, write the dice alone, or draw(TABLE).")
        if word in RESERVED:
            raise token.at.error(f"the formula breaks off here: a value is missing. {GRAMMAR}")
        if word[0].isdigit() and word not in self.names:
            advice = _RANGE if self.sees(".") else _SIZED if re.match(r"\d+d", word) else GRAMMAR
            raise token.at.error(f"this is not a number, dice or a name. {advice}")
        return Name(word, at=token.at, site=self.site(word))

    def values(self) -> tuple[Node, ...]:
        """What stands in brackets after a name."""
        self.place += 1
        values = [] if self.sees(")") else [self.formula()]
        while self.takes(","):
            values.append(self.formula())
        if not self.takes(")"):
            raise self.stray()
        return tuple(values)

    def _called(self, token: Token) -> Node:
        name = token.text
        if self._goal and (figure := _FIGURE.fullmatch(name)):
            if figure[1] and not 0 < float(figure[1]) < 100:
                raise token.at.error("a percentile lies between 0 and 100, as in p95(days).")
            return self._figure(token)
        values = self.values()
        at = token.at.to(self.last.at)
        if name in ("min", "max"):
            if len(values) == 1 and isinstance(values[0], Throw):
                kept = values[0].at.words + ("kh1" if name == "max" else "kl1")
                raise at.error(f"to keep one of these dice, write {kept}.")
            if not 2 <= len(values) <= MAX_DEPTH:
                raise at.error(f"{name} needs two values or more, and at most {MAX_DEPTH}.")
            return Operation((name,), values, at=at)
        if name == "count" and (count := _count(values, at)):
            return count
        if name == "draw" and values and isinstance(values[0], Name):
            return Call(name, values, at=at, site=values[0].site)
        return Call(name, values, at=at, site=self.site(name))

    def _figure(self, token: Token) -> Figure:
        self.place += 1
        self._goal = False
        of, settings = self.formula(), []
        self._goal = True
        while self.takes(","):
            first, depth = self.next.at, 0
            while depth or not self.sees(",", ")"):
                depth += self.sees("(") - self.sees(")")
                self.place += 1
            name, _, value = first.to(self.last.at).words.partition("=")
            if not value.strip():
                raise first.error(
                    f"{token.text} takes one thing, and then any settings, as in "
                    f"{token.text}(days, skill=10)."
                )
            settings.append((canonical(name), value.strip().strip("\"'")))
        if not self.takes(")"):
            raise self.stray()
        at = token.at.to(self.last.at)
        return Figure(token.text, of.at.words.lower(), tuple(settings), at=at)

    def _throw(self, token: Token, count: Node | None, start: Span) -> Throw:
        words = token.at.text.words
        found = DICE.match(words, token.at.start)
        assert found
        size, kind = found["sides"], "fate" if found["fate"] else "plain"
        count = count or Literal(_whole(found["count"] or "1", token))
        sides: Node = Literal(100 if size in ("%", "00") else _whole(size or "3", token))
        if not size and kind == "plain":
            self.place += 1
            sides = self._closed(")")
            if (more := _SUFFIX.match(words, self.last.at.end)) and more[0]:
                found = more
                while self.next.at.start < more.end() and self.next.kind != "end":
                    self.place += 1
        keep = {"k": "kh"}.get(keep := (found["keep"] or "").lower(), keep)
        kept: Node = Literal(_whole(found["kept"] or "1", token))
        if keep and not found["kept"] and self.touches() and self.takes("("):
            kept = self._closed(")")
        end = self.peek().text
        if not keep and self.sees("-") and end in ("l", "h") and end not in self.names:
            keep, self.place = f"d{end}", self.place + 2
        if found["explodes"] and self.touches() and self.sees("<", ">", ">=", "<="):
            raise self.next.at.error(
                "dice explode only on their highest face. To compare the total, put a space first."
            )
        if size in _DIGIT_DICE and count == Literal(1) and not (keep or found["explodes"]):
            count, sides, kind = Literal(_DIGIT_DICE[size]), Literal(6), "digits"
        return Throw(
            count,
            sides,
            kind,
            bool(found["explodes"]),
            keep,
            kept,
            at=start.to(self.last.at),
            site=self.site(f"dice for {self.purpose}"),
        )


def _operation(signs: list[str], parts: list[Node]) -> Operation:
    return Operation(tuple(signs), tuple(parts), at=parts[0].at.to(parts[-1].at))


def _count(values: tuple[Node, ...], at: Span) -> Count | None:
    match values:
        case (Operation((sign,), (Throw() as throw, target)),) if sign in COMPARISONS:
            if throw.keep or throw.kind == "digits":
                raise throw.at.error("count looks at every die, so none can be dropped or joined.")
            return Count(throw, sign, target, at=at, site=throw.site)
    return None


def _whole(digits: str, token: Token) -> int:
    if len(digits) > 15:
        raise token.at.error(f"this number is too big. The limit is {LIMIT:,}.")
    return int(digits)


def _number(token: Token) -> Literal:
    digits = token.text.replace("_", "")
    value = float(digits.rstrip(" %"))
    value = float(f"{value / 100:.15g}") if digits.endswith("%") else value
    if value > LIMIT:
        raise token.at.error(f"this number is too big. The limit is {LIMIT:,}.")
    return Literal(int(value) if value.is_integer() else value, at=token.at)
