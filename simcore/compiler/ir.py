"""Compiled rules: terms that change nothing, and statements over named numbers.

Every kind of play walks this same code: sampling, telling, solving and finding the best play.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from simcore.dice.pools import Pool
from simcore.model.system import Field, Phase
from simcore.syntax.ast import COMPARISONS
from simcore.syntax.source import NOWHERE, Span
from simcore.vector.columns import Column
from simcore.vector.operations import OPERATIONS, UNARY, UndefinedError

Names: TypeAlias = frozenset[str]
NOTHING: Names = frozenset()
#: In the name of a number that belongs to one rule, before that rule's number.
LOCAL = "#"
#: How much of its allowance a journey has used.
STEPS = "_steps"
#: Which of the batch's scenarios a journey belongs to.
CELL = "_cell"


# Terms


class Expr:
    """A term that is not the same for every journey."""

    __slots__ = ("reads", "size")
    reads: Names
    #: Roughly, how many operations it takes.
    size: int

    def _of(self, *parts: "Term") -> None:
        self.reads, self.size = NOTHING, 1
        for part in parts:
            if isinstance(part, Expr):
                self.reads |= part.reads
                self.size += part.size


Term: TypeAlias = float | Expr


class Var(Expr):
    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name, self.reads, self.size = name, frozenset([name]), 0


class Op(Expr):
    __slots__ = ("at", "parts", "sign")

    def __init__(self, sign: str, parts: tuple[Term, ...], at: Span) -> None:
        self.sign, self.parts, self.at = sign, parts, at
        self._of(*parts)


class Pick(Expr):
    """The part with this number, such as one traveller's own."""

    __slots__ = ("number", "parts")

    def __init__(self, parts: Sequence[Term], number: Expr) -> None:
        self.parts, self.number = parts, number
        self._of(number, *parts)


class Lookup(Expr):
    __slots__ = ("first", "index", "numbers")

    def __init__(self, numbers: Sequence[float], first: int, index: Expr) -> None:
        self.numbers, self.first, self.index = numbers, first, index
        self._of(index)


class RowAt(Expr):
    """The row on which a total lands, counted from `first`, however the table is cut that day."""

    __slots__ = ("first", "table", "total")

    def __init__(self, table: str, first: int, total: Term) -> None:
        self.table, self.first, self.total = table, first, total
        self._of(total)


class Fail(Expr):
    """A refusal, for any journey that needs this term."""

    __slots__ = ("at", "words")

    def __init__(self, words: str, at: Span) -> None:
        self.words, self.at = words, at
        self._of()


def reads(*terms: Term) -> Names:
    return NOTHING.union(*(term.reads for term in terms if isinstance(term, Expr)))


def op(sign: str, *parts: Term, at: Span = NOWHERE) -> Term:
    """The term for an operation, worked out now as far as it can be."""
    first, last = parts[0], parts[-1]
    if not isinstance(first, Expr):
        if sign == "if":
            return parts[1] if first else last
        if sign in ("and", "or"):
            return op("truth", last) if bool(first) == (sign == "and") else int(bool(first))
        if not isinstance(last, Expr):
            try:
                value = UNARY[sign](first) if sign in UNARY else OPERATIONS[sign](first, last)
            except UndefinedError as fault:
                return Fail(f"this {fault.words}", at)
            assert not isinstance(value, Column)
            return value
    if sign in ("truth", "whole") and is_truth(first):
        return first
    if sign == "if" and parts[1:] == (1, 0) and type(parts[1]) is type(last) is int:
        return op("truth", first)
    if sign == "/" and type(last) is int and last and (whole := _divided(first, last)) is not None:
        return whole
    if sign == "if" and not isinstance(last, Expr) and parts[1] == last:
        return last
    for known, other in ((last, first), (first, last)) if len(parts) == 2 else ():
        if isinstance(known, Expr):
            continue
        if sign in ("and", "or"):
            return op("truth", other) if bool(known) == (sign == "and") else int(bool(known))
        if (sign, known) in (("+", 0), ("*", 1)) or (sign == "-" and last == 0):
            return other
        if (sign, known) == ("*", 0):
            return 0
    return Op(sign, parts, at)


def _divided(term: Term, divisor: int) -> Term | None:
    """`x * 168 / 24` is `x * 7`, which needs no decimals."""
    if isinstance(term, Op) and term.sign == "*":
        factor = term.parts[1]
        if type(factor) is int and not factor % divisor:
            return op("*", term.parts[0], factor // divisor, at=term.at)
    return None


def is_truth(term: Term) -> bool:
    return isinstance(term, Op) and term.sign in (*COMPARISONS, "and", "or", "not", "truth")


def pick(parts: Sequence[Term], number: Term) -> Term:
    if not isinstance(number, Expr):
        return parts[int(number)]
    return parts[0] if all(part == parts[0] for part in parts) else Pick(parts, number)


def lookup(numbers: Sequence[float], first: int, index: Term) -> Term:
    if not isinstance(index, Expr):
        return numbers[min(max(int(index) - first, 0), len(numbers) - 1)]
    return numbers[0] if len(set(numbers)) == 1 else Lookup(numbers, first, index)


# Statements


@dataclass(eq=False)
class Statement:
    #: What may yet be read once it has been played.
    live: Names = field(default=NOTHING, kw_only=True)


Block: TypeAlias = list[Statement]


@dataclass(frozen=True, eq=False)
class RowSums:
    """What each row of a table, counted from `first`, adds to tallies that no rule reads."""

    first: int
    rows: int
    amounts: Mapping[str, Sequence[float]]


@dataclass(eq=False)
class Set(Statement):
    target: str
    value: Term
    #: "=", "+" to add, or "max" to raise.
    how: str = "="
    #: It is one of several lookups that can be made as one.
    among: RowSums | None = None


@dataclass(eq=False)
class Put(Statement):
    """Set or add to the one of `targets` that has this number."""

    targets: tuple[str, ...]
    number: Expr
    value: Term
    how: str = "="


@dataclass(frozen=True)
class TableDice:
    """A table's dice. With `first`, they give the row and not the total, counted from there."""

    table: str
    first: int | None = None


@dataclass(eq=False)
class Draw(Statement):
    target: str
    dice: Pool | TableDice
    #: For a pool, the numbers that it takes.
    numbers: tuple[Term, ...]
    site: int
    at: Span


@dataclass(eq=False)
class Decide(Statement):
    """The players choose. Only a search for their best play keeps this apart from its `usual`."""

    target: str
    choice: str
    usual: Term
    #: What they know of the decision, by name.
    facts: dict[str, Term]


@dataclass(eq=False)
class If(Statement):
    test: Term
    then: Block
    otherwise: Block
    live_before: Names = NOTHING


@dataclass(eq=False)
class Switch(Statement):
    """A block for each run of values, from its first to its last, in rising order."""

    subject: Term
    cases: list[tuple[int, int, Block]]


@dataclass(eq=False)
class Loop(Statement):
    """Each round plays `before`, and then `body` if the test holds."""

    before: Block
    test: Term
    body: Block
    #: What a round takes from a journey's allowance, and the text to blame when that runs out.
    steps: int
    at: Span
    #: Where the number of rounds is known on entering, the name that counts them down.
    countdown: str = ""
    #: What may yet be read before the test, and on starting the body.
    live_before: Names = NOTHING
    live_within: Names = NOTHING


@dataclass(eq=False)
class Procedure:
    """A rule, or the effects of a table, for values of certain kinds."""

    name: str
    number: int
    steps: int
    body: Block = field(default_factory=list)
    is_recursive: bool = False
    may_stop: bool = False
    #: What it, and all that it plays, can read, set and add to.
    reads: Names = NOTHING
    sets: Names = NOTHING
    adds: Names = NOTHING
    live_in: Names = NOTHING
    live_out: Names = NOTHING
    #: It must be played even if nothing that it changes is wanted.
    is_needed: bool = False


@dataclass(eq=False)
class Call(Statement):
    procedure: Procedure
    #: Its locals with their values; and the caller's locals with those of its that they take.
    given: list[tuple[str, Term]]
    taken: list[tuple[str, str]]
    site: int
    at: Span


@dataclass(eq=False)
class Exit(Statement):
    """The rest of the rule, or with `stops` of the journey, is not played. Guards replace it."""

    stops: bool


@dataclass(eq=False)
class Note(Statement):
    """Something for a watcher."""

    event: str
    about: Hashable
    values: dict[str, Term]


@dataclass(eq=False)
class Python(Statement):
    """A rule in Python, which can read any of `state`, and play any of `texts`."""

    function: Phase
    who: Term | None
    site: int
    state: Names
    #: By what is done, to which field, table or choice, and whether for one traveller.
    texts: Mapping[tuple[str, str, bool], Procedure]
    fields: Mapping[str, Field]
    #: The settings of each scenario.
    cells: Sequence[Mapping[str, object]]
    #: Where what it returns is put, if anywhere.
    target: str = ""
    #: A journey that it stops plays nothing after it.
    stops: bool = False
    live_before: Names = NOTHING


def blocks_in(statement: Statement) -> Sequence[Block]:
    if isinstance(statement, If):
        return statement.then, statement.otherwise
    if isinstance(statement, Loop):
        return statement.before, statement.body
    return [block for _, _, block in statement.cases] if isinstance(statement, Switch) else ()


def every_statement(block: Block) -> Iterator[Statement]:
    """Those within too, but not those of the rules that it plays."""
    waiting = block[::-1]
    while waiting:
        yield (statement := waiting.pop())
        for inner in reversed(blocks_in(statement)):
            waiting += inner[::-1]


def terms_in(statement: Statement) -> Sequence[Term]:
    match statement:
        case Set():
            return (statement.value,)
        case If() | Loop():
            return (statement.test,)
        case Call():
            return [term for _, term in statement.given]
        case Draw():
            return statement.numbers
        case Put():
            return statement.number, statement.value
        case Switch():
            return (statement.subject,)
        case Note():
            return list(statement.values.values())
        case Decide():
            return statement.usual, *statement.facts.values()
        case Python() if statement.who is not None:
            return (statement.who,)
    return ()


def targets_of(statement: Statement) -> Sequence[str]:
    match statement:
        case Set() | Draw() | Decide():
            return (statement.target,)
        case Put():
            return statement.targets
        case Call():
            return [target for target, _ in statement.taken]
        case Python():
            return [*statement.state, *filter(None, [statement.target])]
    return ()


def own_key(name: str, who: int) -> str:
    """The name of one traveller's number."""
    return f"{name}@{who}"


def local_key(name: str, procedure: Procedure) -> str:
    return f"{name}{LOCAL}{procedure.number}"
