"""A recursive-descent parser, from the text of a formula or a rule to its syntax tree.

It checks no names and no types: a rule may use a name that a later file declares.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import takewhile
from typing import TypeVar

from simcore.arrays import LIMIT
from simcore.errors import InputError, canonical
from simcore.syntax.ast import (
    COMPARISONS,
    DIGIT_DICE,
    AssignStmt,
    CallExpr,
    CallStmt,
    ChooseExpr,
    CountExpr,
    DiceExpr,
    FigureExpr,
    Formula,
    ForStmt,
    IfStmt,
    IndexExpr,
    MemberExpr,
    NameExpr,
    Node,
    NumberExpr,
    OpExpr,
    RemoveStmt,
    RepeatStmt,
    Reroll,
    ReturnStmt,
    RollStmt,
    SayStmt,
    ShuffleStmt,
    Site,
    StmtList,
    StopStmt,
    StringExpr,
    TakeStmt,
    WhileStmt,
)
from simcore.syntax.lexer import (
    ASSIGNMENTS,
    DICE,
    KEYWORDS,
    OPENERS,
    RESERVED,
    SUFFIX,
    Token,
    tokenize,
)
from simcore.syntax.source import Span, Text


class TokenCursor:
    """A parser's place among the tokens. `at_any` tests the next; `accept` consumes a match."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens, self.place = tokens, 0

    @property
    def next(self) -> Token:
        return self.tokens[self.place]

    @property
    def last(self) -> Token:
        return self.tokens[self.place - 1]

    def peek(self) -> Token:
        return self.tokens[min(self.place + 1, len(self.tokens) - 1)]

    def at_any(self, *spellings: str) -> bool:
        token = self.tokens[self.place]
        return token.text in spellings and token.kind != "quoted"

    def accept(self, *spellings: str) -> bool:
        found = self.at_any(*spellings)
        self.place += found
        return found

    def touches(self) -> bool:
        """Whether the next token follows the last with no space."""
        return self.next.at.start == self.last.at.end


MAX_LENGTH = 1_000
MAX_DEPTH = 50
TRUTHS = {"true": 1, "yes": 1, "false": 0, "no": 0}
GRAMMAR = "Use numbers, dice, names, + - * // %, comparisons, and, or, not, min, max and brackets."

_RANGE = "For a range, write 1 <= x <= 3."
_SIZED = "To count or size dice by a name, put it in brackets: (n)d6, or 1d(size)."
_SUFFIX = re.compile(rf"{SUFFIX}(?![\w.])", re.IGNORECASE)
_FIGURE = re.compile(r"mean|chance|p([0-9]{1,3}(?:\.[0-9]+)?)")

T = TypeVar("T")


def parse_formula(text: Text | str, names: Collection[str] = (), goal: bool = False) -> Formula:
    """Only a goal can hold figures. No name is checked here."""
    text = Text(" ".join(text.split())) if isinstance(text, str) else text
    whole = Span(text, 0, len(text.words))
    if len(text.words) > MAX_LENGTH:
        raise whole.error(f"the formula is too long. The limit is {MAX_LENGTH:,} characters.")
    return Formula(" ".join(text.words.split()), FormulaParser(whole, names, goal).whole_formula())


class FormulaParser(TokenCursor):
    def __init__(self, span: Span, names: Collection[str], goal: bool = False) -> None:
        super().__init__(tokenize(span, names))
        self.names, self._goal = names, goal
        self._depth = 0
        #: How often each label has been used, and the label that dice now take.
        self.sites: Counter[str] = Counter()
        self.purpose = ""

    def whole_formula(self) -> Node:
        """A formula with nothing after it."""
        self.tokens = [token for token in self.tokens if token.kind != "line"]
        if self.next.kind == "end":
            raise self.next.at.error(f"the formula is empty. {GRAMMAR}")
        node = self.formula()
        if self.next.kind != "end":
            raise self.unexpected()
        return node

    # Names, nesting and the sites of rolls

    def word(self, what: str) -> NameExpr:
        token = self.next
        if token.kind != "word":
            raise token.at.error(f"write {what} here.")
        if token.text in RESERVED:
            raise token.at.error(f"{token.text} means something already, so it cannot be a name.")
        return self.name()

    def name(self) -> NameExpr:
        self.place += 1
        return NameExpr(self.last.text, at=self.last.at, site=self.site(self.last.text))

    def unexpected(self) -> InputError:
        token = self.next
        if token.kind == "dice" and not token.text[0].isdigit():
            return token.at.error(f"dice are written with no space, as in 2d6. {_SIZED}")
        if self.at_any("is", "equals"):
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
        return self.nested(self._conditional)

    def _conditional(self) -> Node:
        first = self._joined("or", lambda: self._joined("and", self._negation))
        if not self.accept("if"):
            return first
        test = self._joined("or", lambda: self._joined("and", self._negation))
        if not self.accept("else"):
            raise self.next.at.error(
                "this needs its else, as in a if c else b. To guard a statement, write if c: first."
            )
        other = self.formula()
        return OpExpr(("if",), (test, first, other), at=first.at.to(other.at))

    def _joined(self, sign: str, part: Callable[[], Node]) -> Node:
        parts = [part()]
        while self.accept(sign):
            if len(parts) > MAX_DEPTH:
                raise self.last.at.error(f"this has more than {MAX_DEPTH} parts. Simplify it.")
            parts.append(part())
        return _operation([sign], parts) if len(parts) > 1 else parts[0]

    def _negation(self) -> Node:
        start = self.next.at
        if not self.accept("not"):
            return self._comparison()
        part = self.nested(self._negation)
        return OpExpr(("not",), (part,), at=start.to(part.at))

    def _comparison(self) -> Node:
        signs, parts = [], [self.sum()]
        while self.accept(*COMPARISONS, "=", "in", "not"):
            sign = self.last.text
            if sign == "not" and not self.accept("in"):
                raise self.last.at.error("put and or or before this not, or compare with !=.")
            if sign in ("in", "not") and self.at_any("(", "[") and self.peek().kind == "quoted":
                name, word = parts[-1].at.words, self.peek().at.words
                test, join = ("==", "or") if sign == "in" else ("!=", "and")
                raise self.next.at.error(
                    f"test each word in turn: {name} {test} {word} {join} {name} {test} ..."
                )
            self._deeper()
            signs.append({"=": "==", "not": "not in"}.get(sign, sign))
            parts.append(self.sum())
        self._depth -= len(signs)
        return _operation(signs, parts) if signs else parts[0]

    def sum(self, first: Node | None = None) -> Node:
        return self._chained(("+", "-"), self._product, first)

    def _product(self) -> Node:
        return self._chained(("*", "/", "//", "%"), self._unary)

    def _chained(
        self, signs: tuple[str, ...], part: Callable[[], Node], first: Node | None = None
    ) -> Node:
        depth, node = self._depth, first or part()
        while self.accept(*signs):
            self._deeper()
            node = _operation([self.last.text], [node, part()])
        self._depth = depth
        return node

    def _unary(self) -> Node:
        if not self.accept("-", "+"):
            return self.operand()
        sign = self.last
        part = self.nested(self._unary)
        at = sign.at.to(part.at)
        if sign.text == "+":
            return part
        if isinstance(part, NumberExpr):
            return NumberExpr(-part.value, at=at)
        return OpExpr(("-",), (NumberExpr(0), part), at=at)

    # Operands

    def operand(self) -> Node:
        depth, node = self._depth, self._primary()
        while self.accept(".", "["):
            self._deeper()
            if self.last.text == ".":
                node = MemberExpr(node, self.word("a name").name, at=node.at.to(self.last.at))
            else:
                node = IndexExpr(node, self._closed("]"), at=node.at.to(self.last.at))
        self._depth = depth
        return node

    def _closed(self, bracket: str) -> Node:
        node = self.formula()
        if not self.accept(bracket):
            raise self.unexpected()
        return node

    def _primary(self) -> Node:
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
            return StringExpr(token.text, at=token.at)
        if token.kind == "dice":
            return self._dice(token, None, token.at)
        if token.kind == "word":
            return self._named(token)
        inner = self._closed(")")
        if self.next.kind == "dice" and self.touches() and not self.next.text[0].isdigit():
            self.place += 1
            return self._dice(self.last, inner, token.at)
        return replace(inner, at=token.at.to(self.last.at))

    def _named(self, token: Token) -> Node:
        word = token.text
        if word in TRUTHS:
            return NumberExpr(TRUTHS[word], at=token.at)
        if word == "choose" and self.next.kind == "word" and self.next.text not in RESERVED:
            name = self.word("a choice")
            values = self.values() if self.at_any("(") else ()
            return ChooseExpr(name.name, values, at=token.at.to(self.last.at), site=name.site)
        if self.at_any("("):
            return self._called(token)
        if word == "roll" and (word not in self.names or self.next.kind == "dice"):
            raise token.at.error("in a formula, write the dice alone, or draw(TABLE).")
        if word in RESERVED:
            raise token.at.error(f"the formula breaks off here: a value is missing. {GRAMMAR}")
        if word[0].isdigit() and word not in self.names:
            advice = _RANGE if self.at_any(".") else _SIZED if re.match(r"\d+d", word) else GRAMMAR
            raise token.at.error(f"this is not a number, dice or a name. {advice}")
        return NameExpr(word, at=token.at, site=self.site(word))

    def values(self) -> tuple[Node, ...]:
        """What stands in brackets after a name."""
        self.place += 1
        values = [] if self.at_any(")") else [self.formula()]
        while self.accept(","):
            values.append(self.formula())
        if not self.accept(")"):
            raise self.unexpected()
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
            if len(values) == 1 and isinstance(values[0], DiceExpr):
                kept = values[0].at.words + ("kh1" if name == "max" else "kl1")
                raise at.error(f"to keep one of these dice, write {kept}.")
            if not 2 <= len(values) <= MAX_DEPTH:
                raise at.error(f"{name} needs two values or more, and at most {MAX_DEPTH}.")
            return OpExpr((name,), values, at=at)
        if name == "count" and (count := _count(values, at)):
            return count
        if name == "draw" and values and isinstance(values[0], NameExpr):
            return CallExpr(name, values, at=at, site=values[0].site)
        return CallExpr(name, values, at=at, site=self.site(name))

    def _figure(self, token: Token) -> FigureExpr:
        self.place += 1
        self._goal = False
        of, settings = self.formula(), []
        self._goal = True
        while self.accept(","):
            first, depth = self.next.at, 0
            while depth or not self.at_any(",", ")"):
                depth += self.at_any("(") - self.at_any(")")
                self.place += 1
            name, _, value = first.to(self.last.at).words.partition("=")
            if not value.strip():
                raise first.error(
                    f"{token.text} takes one thing, and then any settings, as in "
                    f"{token.text}(days, skill=10)."
                )
            settings.append((canonical(name), value.strip().strip("\"'")))
        if not self.accept(")"):
            raise self.unexpected()
        at = token.at.to(self.last.at)
        return FigureExpr(token.text, of.at.words.lower(), tuple(settings), at=at)

    def _dice(self, token: Token, count: Node | None, start: Span) -> DiceExpr:
        words = token.at.text.words
        found = DICE.match(words, token.at.start)
        assert found
        size, kind = found["sides"], "fate" if found["fate"] else "plain"
        faces = () if found["faces"] is None else _faces(found["faces"], token)
        count = count or NumberExpr(_whole(found["count"] or "1", token))
        sides: Node = NumberExpr(
            len(faces) or (100 if size in ("%", "00") else _whole(size or "3", token))
        )
        if not (size or faces) and kind == "plain":
            self.place += 1
            sides = self._closed(")")
            if (more := _SUFFIX.match(words, self.last.at.end)) and more[0]:
                found = more
                while self.next.at.start < more.end() and self.next.kind != "end":
                    self.place += 1
        keep = {"k": "kh"}.get(keep := (found["keep"] or "").lower(), keep)
        kept: Node = NumberExpr(_whole(found["kept"] or "1", token))
        if keep and not found["kept"] and self.touches() and self.accept("("):
            kept = self._closed(")")
        end = self.peek().text
        if not keep and self.at_any("-") and end in ("l", "h") and end not in self.names:
            keep, self.place = f"d{end}", self.place + 2
        if found[0].endswith("!") and self.touches() and self.at_any("<", ">", ">=", "<="):
            raise self.next.at.error(
                "dice explode only on their highest face. To compare the total, put a space first."
            )
        reroll = _reroll(found, token) if found["reroll"] else None
        is_bare = not (keep or found["explodes"] or reroll)
        if size in DIGIT_DICE and count == NumberExpr(1) and is_bare:
            count, sides, kind = NumberExpr(len(size)), NumberExpr(6), "digits"
        elif size in DIGIT_DICE:
            faces = DIGIT_DICE[size]
            sides = NumberExpr(len(faces))
        return DiceExpr(
            count,
            sides,
            kind,
            bool(found["explodes"]),
            keep,
            kept,
            found["explodes"] == "!!",
            reroll,
            faces,
            at=start.to(self.last.at),
            site=self.site(f"dice for {self.purpose}"),
        )


def _faces(listed: str, token: Token) -> tuple[int, ...]:
    faces = [face.strip().replace("−", "-") for face in listed.split(",")]
    if not all(re.fullmatch(r"[-+]?[0-9]{1,6}", face) for face in faces):
        raise token.at.error(
            "list every face as a whole number below a million, with commas between, as in "
            "d{1,1,2,3}. For words or fractions, use a table."
        )
    return tuple(map(int, faces))


def _reroll(found: re.Match[str], token: Token) -> Reroll:
    letters, face = found["reroll"].lower(), _whole(found["face"], token)
    sign = {None: "==", "=": "==", "≤": "<=", "≥": ">="}.get(found["test"], found["test"])
    if sign in ("<", ">"):
        short = face + (-1 if sign == "<" else 1)
        raise token.at.error(
            f"dice rollers disagree on whether {letters}{sign}{face} rerolls a {face}. Write "
            f"{letters}{sign}={face} if it does, or {letters}{sign}={short} if it does not."
        )
    return Reroll(sign, face, once=letters == "ro")


def _operation(signs: list[str], parts: list[Node]) -> OpExpr:
    return OpExpr(tuple(signs), tuple(parts), at=parts[0].at.to(parts[-1].at))


def _count(values: tuple[Node, ...], at: Span) -> CountExpr | None:
    match values:
        case (OpExpr((sign,), (DiceExpr() as throw, target)),) if sign in COMPARISONS:
            if throw.keep or throw.kind == "digits":
                raise throw.at.error("count looks at every die, so none can be dropped or joined.")
            return CountExpr(throw, sign, target, at=at, site=throw.site)
    return None


def _whole(digits: str, token: Token) -> int:
    if len(digits) > 15:
        raise token.at.error(f"this number is too big. The limit is {LIMIT:,}.")
    return int(digits)


def _number(token: Token) -> NumberExpr:
    digits = token.text.replace("_", "")
    value = float(digits.rstrip(" %"))
    value = float(f"{value / 100:.15g}") if digits.endswith("%") else value
    if value > LIMIT:
        raise token.at.error(f"this number is too big. The limit is {LIMIT:,}.")
    return NumberExpr(int(value) if value.is_integer() else value, at=token.at)


MAX_RULE_LENGTH = 20_000
MAX_BRANCHES = 200
FORMS = "name += x, name -= x, name = x, roll TABLE, if CONDITION: STATEMENT, or a rule's name"

_LET = re.compile(r"\blet[ \t]+(\w+)", re.IGNORECASE)
_ROLL = re.compile(r"(\broll +)([^;\n]*[^\w\s;][^;\n]*)", re.IGNORECASE)
#: What to write for a line that starts with one of these words.
_MEANT = {
    "until": "Write while not (CONDITION):.",
    "unless": "Write if not (CONDITION):.",
    "choose": "Use the players' answer, as in if choose rest:, or let gait = choose pace.",
    **dict.fromkeys(
        ("remove", "kill"), "Write remove traveller, in a block such as for random traveller:."
    ),
    "draw": "Write roll TABLE, which takes the result too, or let result = draw(TABLE).",
    **dict.fromkeys(("def", "function"), "Each rule has an entry of its own under [rules]."),
}
_TRAVELLER = ("traveller", "traveler")
_WHICH = ("each", "first", "random")
_ORDERS = ("lowest", "highest")


def parse_rule(
    text: Text, names: Collection[str], tables: Collection[str] = (), is_effect: bool = False
) -> StmtList:
    """In an effect, `if c: a; b` guards only `a`, and stray indents mean nothing."""
    whole = Span(text, 0, len(text.words))
    if len(text.words) > MAX_RULE_LENGTH:
        raise whole.error(f"this is too long. The limit is {MAX_RULE_LENGTH:,} characters.")
    if local_names := _LET.findall(text.words.lower()):
        names = {*names, *local_names}
    return _RuleParser(whole, names, tables, is_effect).rule()


class _RuleParser(FormulaParser):
    def __init__(
        self, span: Span, names: Collection[str], tables: Collection[str], is_effect: bool
    ) -> None:
        # A table's name can hold any sign, which is kept from the tokens.
        odd = {
            found.start(2): canonical(found[2]).removeprefix("on_")
            for found in _ROLL.finditer(span.words)
            if canonical(found[2]).removeprefix("on_") in tables
        }
        if odd:
            words = _ROLL.sub(
                lambda m: m[1] + "_" * len(m[2]) if m.start(2) in odd else m[0], span.words
            )
            span = Span(Text(words, span.text.place), 0, len(words))
        super().__init__(span, names)
        self._tables, self._is_effect = tables, is_effect
        first = span.words[: len(span.words) - len(span.words.lstrip(" \t"))]
        tokens = [Token("line", first, Span(span.text, 0, 0)), *self.tokens]
        self.tokens = [
            token._replace(text=odd[token.at.start]) if token.at.start in odd else token
            for token, after in zip(tokens, [*tokens[1:], tokens[-1]], strict=True)
            if token.kind != "line" or after.kind not in ("line", "end")
        ]

    def rule(self) -> StmtList:
        lines = [
            (t.text, self.tokens[i + 1]) for i, t in enumerate(self.tokens) if t.kind == "line"
        ]
        kinds: set[str] = set()
        for indent, first in lines:
            kinds.update(indent)
            if {" ", "\t"} <= kinds and not self._is_effect:
                raise first.at.error("this rule is indented with both tabs and spaces. Use spaces.")
        statements = self._block(min((len(indent) for indent, _ in lines), default=0))
        while self.next.kind != "end":
            statements += self._block(0)
        return statements

    # Lines and blocks

    def _block(self, indent: int) -> StmtList:
        statements: list[Node] = []
        while self.next.kind == "line" and len(self.next.text) >= indent:
            line_indent = len(self.next.text)
            self.place += 1
            if line_indent > indent and not self._is_effect:
                raise self.next.at.error(
                    "this line does not line up with those around it. Indent only under a line "
                    "that ends in a colon, and keep each block's lines level."
                )
            while self.next.kind not in ("line", "end"):
                is_dash = self.at_any("-") and self.peek().text.strip() in ("", "-", ";")
                if not (self.accept(";") or (is_dash and self.accept("-"))):
                    statements.append(self._statement(line_indent))
                    if not self._at_end():
                        raise self.unexpected()
        return tuple(statements)

    def _at_end(self) -> bool:
        return self.next.kind in ("line", "end") or self.at_any(";")

    def _body(self, opener: Token, indent: int | None) -> StmtList:
        """What follows a colon. `indent` is that of the opener's line, if it begins one."""
        if not self.accept(":"):
            if not (self._at_end() or self.next.kind == "word") or self.at_any("is", "equals"):
                raise self.unexpected()
            if self.at_any("times", "then", "do"):
                meant = opener.at.to(self.last.at).words
                raise self.next.at.error(f"leave this word out, and end with a colon: {meant}:")
            at = Span(opener.at.text, self.last.at.end, self.last.at.end + 1)
            what = f"{opener.at.to(self.last.at).words}:"
            raise at.error(f"a colon is missing. Write {what}")
        if self.next.kind == "line" and indent is not None and len(self.next.text) > indent:
            return self.nested(lambda: self._block(len(self.next.text)))
        if self._at_end():
            raise opener.at.to(self.last.at).error(
                "this is unfinished. Put a statement after the colon, or indent the lines below."
            )
        statement = self.nested(lambda: self._statement(None))
        more = self.peek()
        is_followed = self.at_any(";") and more.kind not in ("line", "end")
        if is_followed and not self._is_effect and more.text not in ("else", "elif"):
            raise more.at.error(
                f"it is unclear whether this belongs to the {opener.text}. Give it a line of its "
                "own, indented if it does."
            )
        return (statement,)

    # Statements

    def _statement(self, indent: int | None) -> Node:
        first, second = self.next, self.peek()
        if self.at_any("//", "/"):
            raise first.at.error("a comment starts with #.")
        if first.kind != "word":
            raise first.at.error(f"this is not a statement. Write {FORMS}.")
        if second.kind == "sign" and second.text in ASSIGNMENTS:
            return self._assignment(self.word("a name"), "")
        self.purpose = ""
        if first.text in OPENERS:
            self.place += 1
            return self._compound(first, indent)
        if self.accept("let"):
            return self._assignment(self.word("the new local's name"), "let")
        if self.accept("return"):
            return ReturnStmt(None if self._at_end() else self.formula(), at=first.at)
        if self.accept("roll"):
            return self._roll(first)
        if self.accept("take"):
            return TakeStmt(self.formula(), at=first.at.to(self.last.at), site=self.site("take"))
        if self.accept("shuffle"):
            return ShuffleStmt(self.word("a deck's name"), at=first.at)
        if self.accept("stop"):
            if self._at_end():
                raise first.at.error(
                    "name a fate from [fates], as in stop lost. To end a rule well, write return."
                )
            return StopStmt(self.word("a fate from [fates]"), at=first.at)
        if first.text == "remove" and second.text in _TRAVELLER:
            self.place += 2
            return RemoveStmt(at=first.at.to(second.at))
        if self.accept("say"):
            return self._say()
        return self._call_statement()

    def _assignment(self, target: NameExpr, let: str) -> AssignStmt:
        sign = self.next
        if not (self.accept("=") if let else self.accept(*ASSIGNMENTS)):
            raise sign.at.error(f"a local starts with a value. Write let {target.name} = 0.")
        after_sign = self.next
        is_loose = after_sign.at.start == sign.at.end and self.peek().at.start > after_sign.at.end
        if sign.text == "=" and (self.at_any("+") or (self.at_any("-") and is_loose)):
            raise sign.at.to(after_sign.at).error(
                f"to change {target.name}, write {after_sign.text}=. To set it, write "
                f"{target.name} = {after_sign.text.strip('+')}1."
            )
        self.purpose = target.name
        amount = self.formula()
        return AssignStmt(target, let or sign.text, amount, at=target.at.to(amount.at))

    def _call_statement(self) -> CallStmt:
        name = self.word("a statement")
        values = self.values() if self.at_any("(") else ()
        if self.at_any("+", "-", "==", "<", ">", "<=", ">="):
            sign, amount = self.next.text, self.peek().at.words
            meant = f"{name.name} {sign}= {amount}" if sign in "+-" else f"{name.name} = {amount}"
            raise name.at.to(self.peek().at).error(f"this changes nothing. Write {meant}.")
        if not (self._at_end() or self.at_any("else", "elif")):
            while not self._at_end():
                self.place += 1
            advice = _MEANT.get(name.name, f"Write {FORMS}.")
            raise name.at.to(self.last.at).error(f"this is not a statement. {advice}")
        return CallStmt(name, values, at=name.at.to(self.last.at), site=name.site)

    def _roll(self, first: Token) -> RollStmt:
        if self.at_any("on") and self.peek().kind in ("word", "dice"):
            self.place += 1
        if self.next.kind == "dice" and self.next.text not in self._tables:
            dice = self.next.text
            raise self.next.at.error(
                f"roll takes a table. To use these dice, write let result = {dice}, or "
                f"if {dice} >= 4:."
            )
        if self.at_any("("):
            raise self.next.at.error(
                "roll takes a name. Work the table out first, as in let events = FORMULA, and "
                "then write roll events."
            )
        # A table can be called anything, even `no` or `d6`.
        is_known = self.next.kind != "quoted" and self.next.text in self._tables
        table: Node = self.name() if is_known else self.word("a table's name")
        site = table.site
        if self.accept("."):  # as in `roll season.sky`
            table = MemberExpr(table, self.word("a name").name, at=table.at.to(self.last.at))
        modifier = self.sum(NumberExpr(0, at=self.next.at))
        return RollStmt(table, modifier, at=first.at.to(self.last.at), site=site)

    def _say(self) -> SayStmt:
        token = self.next
        if token.kind != "quoted":
            raise token.at.error('put the words in quotes, as in say "Camp at {hexes_left}".')
        self.place += 1
        parts: list[str | Node] = []
        start = token.at.start + 1
        for number, piece in enumerate(re.split(r"\{([^{}]*)\}", token.text)):
            at = Span(token.at.text, start, start + len(piece))
            if not number % 2 and re.search("[{}]", piece):
                raise at.error("the braces do not pair up. Write {name} round each value.")
            parts.append(FormulaParser(at, self.names).whole_formula() if number % 2 else piece)
            start += len(piece) + 1
        return SayStmt(tuple(parts), at=token.at)

    def _compound(self, opener: Token, indent: int | None) -> Node:
        at = opener.at
        match opener.text:
            case "if":
                return self._if(opener, indent, 0)
            case "while":
                return WhileStmt(self.formula(), self._body(opener, indent), at=at)
            case "repeat":
                return RepeatStmt(self.formula(), self._body(opener, indent), at=at)
            case "each":
                step = self.next.at.words if self.next.kind == "word" else ""
                self.place += bool(step)
                if not self.accept("while"):
                    raise at.error("write each day while CONDITION:, or for each traveller:.")
                return WhileStmt(self.formula(), self._body(opener, indent), step.lower(), at=at)
            case "for":
                return self._for(opener, indent)
        raise at.error(f"this {opener.text} has no if. Line it up under the if that it belongs to.")

    def _for(self, opener: Token, indent: int | None) -> ForStmt:
        which, _, joined = self.next.text.partition("_")  # if a name reads `first traveller`
        self.place += which in _WHICH
        if not (which in _WHICH and (joined in _TRAVELLER or self.accept(*_TRAVELLER))):
            raise opener.at.error(
                "write for each traveller:, for first traveller:, for random traveller: or "
                "repeat 3:."
            )
        site = self.site("random traveller") if which == "random" else ("", 0)
        if self.at_any("where", "with", "when", "who", "whose", "while"):
            raise self.next.at.error(f"write if, as in for {which} traveller if hunger > 0:.")
        test = self.formula() if self.accept("if") else None
        if which == "random" and self.at_any("by"):
            raise self.next.at.error(
                "a random traveller is in no order. Leave out the by, or write for first traveller."
            )
        by = self._sort_key() if self.accept("by") else None
        return ForStmt(which, test, by, self._body(opener, indent), at=opener.at, site=site)

    def _sort_key(self) -> Node:
        """What follows `by`. The highest goes first, so `by lowest x` becomes `0 - x`."""
        ahead = takewhile(lambda t: t.kind != "line" and t.text != ":", self.tokens[self.place :])
        words = [token.text for token in ahead if token.kind == "word"]
        if words.count("if") > words.count("else"):
            raise self.last.at.error(
                "put the if before the by, as in for first traveller if hunger > 0 by hunger:."
            )
        order, after = self.next, self.peek()
        if order.text in self.names:
            is_order = after.kind == "word" and after.text not in KEYWORDS - {"min", "max"}
        else:  # `highest(x) - x` starts with the function
            is_order = after.text != "(" or after.at.start > order.at.end
        direction = order.text if is_order and self.accept(*_ORDERS) else ""
        if direction and self.at_any(":"):
            raise order.at.error(f"say what is {direction}, as in by {direction} hunger.")
        key = self.formula()
        match key:
            case CallExpr(name, (part,)) if name in _ORDERS and name not in self.names:
                if not direction:  # as a function, it would be the same for all
                    direction, key = name, part
        return OpExpr(("-",), (NumberExpr(0), key), at=key.at) if direction == "lowest" else key

    def _if(self, opener: Token, indent: int | None, earlier: int) -> IfStmt:
        if earlier > MAX_BRANCHES:
            raise opener.at.error(f"an if has at most {MAX_BRANCHES} branches. Use a table.")
        self.purpose = ""
        test = self.formula()
        # Only one branch is played, so branches share their sites. That pairs variants closely.
        before = self.sites.copy()
        then = self._body(opener, indent)
        after, self.sites = self.sites, before
        otherwise: StmtList = ()
        is_level = self.next.kind == "line" and len(self.next.text) == indent
        is_parted = is_level or self.at_any(";")
        branch = self.peek() if is_parted else self.next
        if branch.kind == "word" and branch.text in ("elif", "else"):
            place, self.place = self.place, self.place + 1 + is_parted
            if self.at_any(*ASSIGNMENTS):  # a tally of that name
                self.place = place
            elif branch.text == "elif":
                otherwise = (self._if(branch, indent, earlier + 1),)
            elif self.at_any("if"):
                raise branch.at.to(self.next.at).error("write elif, as one word.")
            elif not (self.at_any(":") or self._at_end()):
                raise branch.at.error("else takes no condition. Write else:, or elif CONDITION:.")
            else:
                otherwise = self._body(branch, indent)
        self.sites |= after
        return IfStmt(test, then, otherwise, at=opener.at.to(test.at))
