"""The abstract syntax tree: expressions, then statements."""

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

from simcore.syntax.source import NOWHERE, Span

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
#: The faces of the dice that are several d6, read as digits.
DIGIT_DICE = {
    "6" * digits: tuple(int("".join(face)) for face in product("123456", repeat=digits))
    for digits in (2, 3)
}
#: What each sign does to two plain numbers.
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "//": operator.floordiv, "%": operator.mod, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
    "min": min, "max": max,
    "and": lambda a, b: bool(a and b), "or": lambda a, b: bool(a or b),
}  # fmt: skip

#: Names a roll within its rule: a label, and how many earlier rolls have that label. The random
#: stream of a roll is keyed by its site, so an edit elsewhere leaves its dice as they were.
Site = tuple[str, int]


@dataclass(frozen=True)
class Node:
    at: Span = field(default=NOWHERE, compare=False, repr=False, kw_only=True)
    site: Site = field(default=("", 0), compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class NumberExpr(Node):
    value: float


@dataclass(frozen=True)
class StringExpr(Node):
    words: str


@dataclass(frozen=True)
class NameExpr(Node):
    name: str


@dataclass(frozen=True)
class MemberExpr(Node):
    """`result.worth`, or `distance.hours`."""

    of: Node
    part: str


class Reroll(NamedTuple):
    """In `2d6ro<=2`: a die that meets the comparison is thrown again."""

    sign: str
    face: int
    #: The second throw stands, whatever it shows.
    once: bool

    def __str__(self) -> str:
        return f"r{'o' * self.once}{self.sign.replace('==', '')}{self.face}"


@dataclass(frozen=True)
class DiceExpr(Node):
    """A group of like dice, such as `4d6kh3`."""

    count: Node
    sides: Node
    #: "plain"; "fate"; or "digits", which are read side by side, as in d66.
    kind: str = "plain"
    explodes: bool = False
    #: kh, kl, dh or dl: keep or drop the highest or lowest `kept`.
    keep: str = ""
    kept: Node = NumberExpr(1)
    #: With `!!`, an explosion is added to the die that made it, and is no new die.
    compounds: bool = False
    reroll: Reroll | None = None
    #: The faces of a die such as `d{1,1,2}`.
    faces: tuple[int, ...] = ()


@dataclass(frozen=True)
class CountExpr(Node):
    """`count(5d6 >= 5)`."""

    throw: DiceExpr
    sign: str
    target: Node


@dataclass(frozen=True)
class CallExpr(Node):
    """A rule, or a function such as `draw`."""

    name: str
    values: tuple[Node, ...]


@dataclass(frozen=True)
class ChooseExpr(Node):
    name: str
    values: tuple[Node, ...]


@dataclass(frozen=True)
class IndexExpr(Node):
    """`TABLE[total]`."""

    table: Node
    total: Node


@dataclass(frozen=True)
class FigureExpr(Node):
    """In a goal: `mean(x)`, `chance(x)` or a percentile such as `p95(x)`."""

    kind: str
    of: str
    #: The other settings at which it is taken, as typed.
    settings: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        return f"{self.kind}({', '.join([self.of, *map('='.join, self.settings)])})"


@dataclass(frozen=True)
class OpExpr(Node):
    """`signs` holds one operator, or those of a chain of comparisons such as `1 < x <= 3`.

    The parts of "if" are the test and its two answers.
    """

    signs: tuple[str, ...]
    parts: tuple[Node, ...]


@dataclass(frozen=True)
class Formula:
    text: str
    tree: Node = field(repr=False, hash=False)

    def __str__(self) -> str:
        return self.text

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(n.name for n in walk(self.tree) if isinstance(n, NameExpr)))

    @property
    def figures(self) -> list[FigureExpr]:
        return list(dict.fromkeys(n for n in walk(self.tree) if isinstance(n, FigureExpr)))

    @property
    def is_condition(self) -> bool:
        tree = self.tree
        tests = (*COMPARISONS, "in", "not in", "and", "or", "not")
        return isinstance(tree, OpExpr) and tree.signs[0] in tests


def walk(node: Node) -> Iterator[Node]:
    """The node and all within it, statements too."""
    yield node
    for value in vars(node).values():
        for part in value if type(value) is tuple else (value,):
            if isinstance(part, Node):
                yield from walk(part)


StmtList = tuple[Node, ...]


def walk_block(block: Iterable[Node]) -> list[Node]:
    return [node for statement in block for node in walk(statement)]


@dataclass(frozen=True)
class AssignStmt(Node):
    target: NameExpr
    #: "=", "+=" or "-="; or "let".
    sign: str
    amount: Node


@dataclass(frozen=True)
class IfStmt(Node):
    test: Node
    then: StmtList
    otherwise: StmtList = ()


@dataclass(frozen=True)
class WhileStmt(Node):
    test: Node
    body: StmtList
    #: In `each leg while`, the word for one round.
    step: str = ""


@dataclass(frozen=True)
class RepeatStmt(Node):
    times: Node
    body: StmtList


@dataclass(frozen=True)
class ForStmt(Node):
    """`for each traveller if test by key:`. The highest key goes first."""

    #: "each", "first" or "random".
    which: str
    test: Node | None
    by: Node | None
    body: StmtList


@dataclass(frozen=True)
class RemoveStmt(Node):
    """`remove traveller`."""


@dataclass(frozen=True)
class CallStmt(Node):
    name: NameExpr
    values: tuple[Node, ...]


@dataclass(frozen=True)
class ReturnStmt(Node):
    value: Node | None


@dataclass(frozen=True)
class RollStmt(Node):
    table: Node
    modifier: Node


@dataclass(frozen=True)
class TakeStmt(Node):
    result: Node


@dataclass(frozen=True)
class ShuffleStmt(Node):
    table: Node


@dataclass(frozen=True)
class StopStmt(Node):
    fate: NameExpr


@dataclass(frozen=True)
class SayStmt(Node):
    #: Words as they stand, and the formulas between them.
    parts: tuple[str | Node, ...]
