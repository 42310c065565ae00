"""From a formula's text to its tree.

Numbers, dice and names are read first and masked, so Python's parser sees only the operators.
"""

import ast
import re
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from simcore.dice import GROUP, parse_dice
from simcore.errors import InputError, marked, unknown
from simcore.formulas.tree import Figure, Formula, Literal, Name, Node, Operation, Throw
from simcore.whole import LIMIT

MAX_LENGTH = 1_000
MAX_DEPTH = 50

TRUTHS = {"true": 1, "yes": 1, "false": 0, "no": 0}
RESERVED = ("and", "or", "not", "min", "max", "if", "roll", *TRUTHS)

_TOKEN = re.compile(
    rf"(?P<dice>{GROUP})(?![\w.])"
    r"|(?P<number>(?:[0-9][0-9_]*(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]{1,2})?)(?![\w.])"
    r"(?P<percent> *%(?= *(?:$|[)<>=!,]|and\b|or\b)))?"
    r"|(?P<word>p[0-9]+\.[0-9]+|\w+)"
)
_TYPED = {"≤": "<=", "≥": ">=", "≠": "!=", "×": "*", "–": "-", "−": "-", "=<": "<=", "=>": ">="}
_SIGNS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
    ast.And: "and", ast.Or: "or", ast.Not: "not",
}  # fmt: skip
_GRAMMAR = "Use numbers, names, + - * // %, comparisons, and, or, not, min, max and brackets."


@dataclass(frozen=True)
class Language:
    """What a formula may use where it stands."""

    names: Collection[str]
    dice: bool = False
    fractions: bool = True
    #: In a goal, the language inside `mean(...)` and its like.
    figures: "Language | None" = None
    #: Names that exist but are out of bounds here, each with the reason.
    barred: Mapping[str, str] = field(default_factory=dict)


def parse_formula(text: str, language: Language) -> Formula:
    if len(text) > MAX_LENGTH:
        raise InputError(f"the formula is too long. The limit is {MAX_LENGTH:,} characters.")
    if not text.strip():
        raise InputError(f"the formula is empty. {_GRAMMAR}")
    return Formula(" ".join(text.split()), _Parser(_tidied(text, language), language).parse())


def _tidied(text: str, language: Language) -> str:
    text = " ".join(text.lower().split())
    for typed, meant in _TYPED.items():
        text = text.replace(typed, meant)
    names = {*language.names, *(language.figures.names if language.figures else ())}
    for name in sorted(names, key=len, reverse=True):
        words = name.split("_")
        if len(words) > 1 and words[0] in text:
            # `a-b` is a subtraction when both are names.
            gap = "[ _]" if names.issuperset(words) else "[ _-]"
            text = re.sub(rf"\b{gap.join(map(re.escape, words))}\b", name, text)
    return re.sub(r"(?<![<>=!])=(?!=)", "==", text)


class _Parser:
    def __init__(self, text: str, language: Language) -> None:
        self.text = text
        self.language = language
        self.tokens = {token.start(): token for token in _TOKEN.finditer(text)}

    def parse(self) -> Node:
        masked = _TOKEN.sub(
            lambda token: token[0] if token[0] in ("and", "or", "not") else "x" * len(token[0]),
            self.text,
        )
        if stray := re.search(r"[^a-z ()+*/%<>=!,-]", masked):
            raise marked(f"a formula cannot hold this sign. {_GRAMMAR}", self.text, stray.start())
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._node(ast.parse(masked, mode="eval").body, 0)
        except SyntaxError as error:
            at = min((error.offset or len(masked) + 1) - 1, len(masked))
            unpaired = masked.count("(") != masked.count(")")
            problem = "the brackets do not pair up" if unpaired else "the formula breaks off here"
            raise marked(f"{problem}. {_GRAMMAR}", self.text, at) from None
        except (RecursionError, MemoryError):
            raise InputError(f"the formula is nested more than {MAX_DEPTH} deep.") from None

    def _error(self, message: str, node: ast.expr) -> InputError:
        return marked(message, self.text, node.col_offset, node.end_col_offset)

    def _node(self, node: ast.expr, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise InputError(f"the formula is nested more than {MAX_DEPTH} deep. Simplify it.")
        signs: list[str | None]
        match node:
            case ast.Name():
                return self._operand(node)
            case ast.UnaryOp(op=ast.UAdd() | ast.USub()):
                signed = self._node(node.operand, depth + 1)
                if isinstance(node.op, ast.UAdd):
                    return signed
                if isinstance(signed, Literal):
                    return Literal(-signed.value)
                return Operation(("-",), (Literal(0), signed))
            case ast.UnaryOp():
                signs, parts = [_SIGNS.get(type(node.op))], [node.operand]
            case ast.BinOp():
                signs, parts = [_SIGNS.get(type(node.op))], [node.left, node.right]
            case ast.BoolOp():
                signs, parts = [_SIGNS.get(type(node.op))], node.values
            case ast.Compare():
                signs = [_SIGNS.get(type(op)) for op in node.ops]
                parts = [node.left, *node.comparators]
            case ast.Call(func=ast.Name(), keywords=[]):
                function = self.tokens[node.func.col_offset][0]
                if function not in ("min", "max"):
                    return self._figure(function, node)
                if len(node.args) < 2:
                    raise self._error(f"{function} needs two values or more.", node)
                signs, parts = [function], node.args
            case _:
                signs, parts = [None], []
        if None in signs:
            raise self._error(f"a formula cannot do this. {_GRAMMAR}", node)
        if "/" in signs and not self.language.fractions:
            raise self._error("counts are whole numbers. Use // to divide and round down.", node)
        return Operation(tuple(map(str, signs)), tuple(self._node(p, depth + 1) for p in parts))

    def _figure(self, function: str, node: ast.Call) -> Figure:
        inner = self.language.figures
        percentile = re.fullmatch(r"p([0-9]{1,3}(?:\.[0-9]+)?)", function)
        if inner is None or not (function in ("mean", "chance") or percentile):
            known = ["min", "max", *(["mean", "chance", "p95"] if inner else [])]
            raise self._error(unknown("function", function, known), node.func)
        texts = [self.text[a.col_offset : a.end_col_offset] for a in node.args]
        pairs = [text.partition("==") for text in texts[1:]]
        if not texts or not all(sign for _, sign, _ in pairs):
            raise self._error(f"{function} takes one thing, as in {function}(days).", node)
        if percentile and not 0 < float(percentile[1]) < 100:
            raise self._error("a percentile lies between 0 and 100, as in p95(days).", node.func)
        outer, self.language = self.language, inner
        self._node(node.args[0], 0)
        self.language = outer
        return Figure(function, texts[0], tuple((k.strip(), v.strip()) for k, _, v in pairs))

    def _operand(self, node: ast.Name) -> Node:
        token = self.tokens.get(node.col_offset)
        if token is None or token.end() != node.end_col_offset:
            raise self._error(f"this is not a number, dice or a name. {_GRAMMAR}", node)
        if token["dice"]:
            if not self.language.dice:
                raise self._error("dice cannot be rolled here. Use a number.", node)
            try:
                return Throw(parse_dice(token["dice"]))
            except InputError as error:
                raise self._error(str(error), node) from None
        if token["number"]:
            value = float(token["number"].replace("_", "")) / (100 if token["percent"] else 1)
            if value > LIMIT:
                raise self._error(f"this number is too big. The limit is {LIMIT:,}.", node)
            if not value.is_integer() and not self.language.fractions:
                raise self._error("counts are whole numbers. Use a whole number here.", node)
            return Literal(int(value) if value.is_integer() else value)
        word = token["word"]
        if word in self.language.names:
            return Name(word)
        if word in TRUTHS:
            return Literal(TRUTHS[word])
        reason = self.language.barred.get(word)
        raise self._error(reason or unknown("name", word, self.language.names), node)
