"""From the text of a rule, or of a row's effect, to its statements."""

import re
from collections.abc import Collection

from simcore.errors import canonical
from simcore.syntax.ast import Literal, Name, Node
from simcore.syntax.lexer import ASSIGNMENTS, OPENERS, Token
from simcore.syntax.parser import FormulaParser
from simcore.syntax.source import Span, Text
from simcore.syntax.statements import (
    Block,
    Change,
    ForTravellers,
    If,
    Play,
    Repeat,
    Return,
    RollOn,
    Say,
    Shuffle,
    Stop,
    Take,
    While,
)

MAX_RULE_LENGTH = 20_000
MAX_BRANCHES = 200
FORMS = "name += x, name -= x, name = x, roll TABLE, if CONDITION: STATEMENT, or a rule's name"

_LET = re.compile(r"\blet[ \t]+(\w+)", re.IGNORECASE)
_ROLL = re.compile(r"(\broll +)([^;\n]*[^\w\s;][^;\n]*)", re.IGNORECASE)
#: What to write for a line that starts with one of these words.
_MEANT = {
    "until": "Write while not (CONDITION):.",
    "unless": "Write if not (CONDITION):.",
    "choose": "Test the players' answer, as in if choose rest:.",
    "draw": "Write roll TABLE, which takes the result too, or let result = draw(TABLE).",
    **dict.fromkeys(("def", "function"), "Each rule has an entry of its own under [rules]."),
}
_TRAVELLER = ("traveller", "traveler")


def parse_rule(
    text: Text, names: Collection[str], tables: Collection[str] = (), is_effect: bool = False
) -> Block:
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

    def rule(self) -> Block:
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

    def _block(self, indent: int) -> Block:
        statements: list[Node] = []
        while self.next.kind == "line" and len(self.next.text) >= indent:
            own = len(self.next.text)
            self.place += 1
            if own > indent and not self._is_effect:
                raise self.next.at.error(
                    "this line does not line up with those around it. Indent only under a line "
                    "that ends in a colon, and keep each block's lines level."
                )
            while self.next.kind not in ("line", "end"):
                is_dash = self.sees("-") and self.peek().text.strip() in ("", "-", ";")
                if not (self.takes(";") or (is_dash and self.takes("-"))):
                    statements.append(self._statement(own))
                    if not self._at_end():
                        raise self.stray()
        return tuple(statements)

    def _at_end(self) -> bool:
        return self.next.kind in ("line", "end") or self.sees(";")

    def _body(self, opener: Token, indent: int | None) -> Block:
        """What follows a colon. `indent` is that of the opener's line, if it begins one."""
        if not self.takes(":"):
            if not (self._at_end() or self.next.kind == "word") or self.sees("is", "equals"):
                raise self.stray()
            if self.sees("times", "then", "do"):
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
        is_followed = self.sees(";") and more.kind not in ("line", "end")
        if is_followed and not self._is_effect and more.text not in ("else", "elif"):
            raise more.at.error(
                f"it is unclear whether this belongs to the {opener.text}. Give it a line of its "
                "own, indented if it does."
            )
        return (statement,)

    # Statements

    def _statement(self, indent: int | None) -> Node:
        first, second = self.next, self.peek()
        if self.sees("//", "/"):
            raise first.at.error("a comment starts with #.")
        if first.kind != "word":
            raise first.at.error(f"this is not a statement. Write {FORMS}.")
        if second.kind == "sign" and second.text in ASSIGNMENTS:
            return self._change(self.word("a name"), "")
        self.purpose = ""
        if first.text in OPENERS:
            self.place += 1
            return self._opened(first, indent)
        if self.takes("let"):
            return self._change(self.word("the new local's name"), "let")
        if self.takes("return"):
            return Return(None if self._at_end() else self.formula(), at=first.at)
        if self.takes("roll"):
            return self._roll(first)
        if self.takes("take"):
            return Take(self.formula(), at=first.at.to(self.last.at), site=self.site("take"))
        if self.takes("shuffle"):
            return Shuffle(self.word("a deck's name"), at=first.at)
        if self.takes("stop"):
            if self._at_end():
                raise first.at.error(
                    "name a fate from [fates], as in stop lost. To end a rule well, write return."
                )
            return Stop(self.word("a fate from [fates]"), at=first.at)
        if self.takes("say"):
            return self._say()
        return self._play()

    def _change(self, target: Name, let: str) -> Change:
        sign = self.next
        if not (self.takes("=") if let else self.takes(*ASSIGNMENTS)):
            raise sign.at.error(f"a local starts with a value. Write let {target.name} = 0.")
        slip = self.next
        is_loose = slip.at.start == sign.at.end and self.peek().at.start > slip.at.end
        if sign.text == "=" and (self.sees("+") or (self.sees("-") and is_loose)):
            raise sign.at.to(slip.at).error(
                f"to change {target.name}, write {slip.text}=. To set it, write "
                f"{target.name} = {slip.text.strip('+')}1."
            )
        self.purpose = target.name
        amount = self.formula()
        return Change(target, let or sign.text, amount, at=target.at.to(amount.at))

    def _play(self) -> Play:
        name = self.word("a statement")
        values = self.values() if self.sees("(") else ()
        if self.sees("+", "-", "==", "<", ">", "<=", ">="):
            sign, amount = self.next.text, self.peek().at.words
            meant = f"{name.name} {sign}= {amount}" if sign in "+-" else f"{name.name} = {amount}"
            raise name.at.to(self.peek().at).error(f"this changes nothing. Write {meant}.")
        if not (self._at_end() or self.sees("else", "elif")):
            while not self._at_end():
                self.place += 1
            advice = _MEANT.get(name.name, f"Write {FORMS}.")
            raise name.at.to(self.last.at).error(f"this is not a statement. {advice}")
        return Play(name, values, at=name.at.to(self.last.at), site=name.site)

    def _roll(self, first: Token) -> RollOn:
        if self.sees("on") and self.peek().kind in ("word", "dice"):
            self.place += 1
        if self.next.kind == "dice" and self.next.text not in self._tables:
            dice = self.next.text
            raise self.next.at.error(
                f"roll takes a table. To use these dice, write let result = {dice}, or "
                f"if {dice} >= 4:."
            )
        # A table can be called anything, even `no` or `d6`.
        is_known = self.next.kind != "quoted" and self.next.text in self._tables
        table = self.name() if is_known else self.word("a table's name")
        modifier = self.sum(Literal(0, at=self.next.at))
        return RollOn(table, modifier, at=first.at.to(self.last.at), site=table.site)

    def _say(self) -> Say:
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
            parts.append(FormulaParser(at, self.names).alone() if number % 2 else piece)
            start += len(piece) + 1
        return Say(tuple(parts), at=token.at)

    def _opened(self, opener: Token, indent: int | None) -> Node:
        at = opener.at
        match opener.text:
            case "if":
                return self._if(opener, indent, 0)
            case "while":
                return While(self.formula(), self._body(opener, indent), at=at)
            case "repeat":
                return Repeat(self.formula(), self._body(opener, indent), at=at)
            case "each":
                step = self.next.at.words if self.next.kind == "word" else ""
                self.place += bool(step)
                if not self.takes("while"):
                    raise at.error("write each day while CONDITION:, or for each traveller:.")
                return While(self.formula(), self._body(opener, indent), step.lower(), at=at)
            case "for":
                only_first = self.sees("first")
                if not (self.takes("each", "first") and self.takes(*_TRAVELLER)):
                    raise at.error("write for each traveller:, for first traveller: or repeat 3:.")
                by = self.formula() if self.takes("by") else None
                return ForTravellers(only_first, by, self._body(opener, indent), at=at)
        raise at.error(f"this {opener.text} has no if. Line it up under the if that it belongs to.")

    def _if(self, opener: Token, indent: int | None, earlier: int) -> If:
        if earlier > MAX_BRANCHES:
            raise opener.at.error(f"an if has at most {MAX_BRANCHES} branches. Use a table.")
        self.purpose = ""
        test = self.formula()
        # Only one branch is played, so they can share their luck, which pairs variants closely.
        before = self.sites.copy()
        then = self._body(opener, indent)
        after, self.sites = self.sites, before
        otherwise: Block = ()
        is_level = self.next.kind == "line" and len(self.next.text) == indent
        is_parted = is_level or self.sees(";")
        branch = self.peek() if is_parted else self.next
        if branch.kind == "word" and branch.text in ("elif", "else"):
            place, self.place = self.place, self.place + 1 + is_parted
            if self.sees(*ASSIGNMENTS):  # a tally of that name
                self.place = place
            elif branch.text == "elif":
                otherwise = (self._if(branch, indent, earlier + 1),)
            elif self.sees("if"):
                raise branch.at.to(self.next.at).error("write elif, as one word.")
            elif not (self.sees(":") or self._at_end()):
                raise branch.at.error("else takes no condition. Write else:, or elif CONDITION:.")
            else:
                otherwise = self._body(branch, indent)
        self.sites |= after
        return If(test, then, otherwise, at=opener.at.to(test.at))
