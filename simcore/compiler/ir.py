"""The intermediate representation (IR): rules as structured code over numbered variables.

Expressions are pure and typed. Only statements roll dice, ask a choice or change a variable. There
are no jumps, so code written for one journey can be played for many at once. Sampling, telling,
solving and finding the best play all run this same code. `printer.py` shows it as text.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from dataclasses import field as attribute
from enum import IntEnum, StrEnum, auto
from typing import ClassVar, Self, TypeAlias, TypeVar

from simcore.dice.pools import Pool
from simcore.model.system import Field, Phase
from simcore.syntax.ast import COMPARISONS
from simcore.syntax.source import NOWHERE, Span
from simcore.vector.columns import Column
from simcore.vector.operations import BINARY, UNARY, UndefinedError
from simcore.vector.operations import Operator as Operator

T = TypeVar("T")

# Symbols


class Storage(IntEnum):
    """What a variable stands for."""

    #: State or a tally.
    FIELD = auto()
    #: A house rule's tally, which may share its name with one of the game's own fields.
    HOUSE_TALLY = auto()
    #: How many cards of one kind have been dealt.
    DECK = auto()
    LOCAL = auto()
    #: A local that the compiler made up.
    TEMPORARY = auto()
    #: Several tallies kept as one. See `passes/merge_tallies.py`.
    ACCUMULATOR = auto()
    #: The engine's own bookkeeping.
    INTERNAL = auto()


class Symbol:
    """A variable. Symbols are interned, so equal ones are one object, and quick to look up."""

    __slots__ = ("depth", "is_local", "key", "kind", "name", "procedure", "traveller")
    _interned: ClassVar[dict[Hashable, "Symbol"]] = {}
    key: tuple[str, int, int, int, int]
    name: str
    kind: Storage
    #: For a local, the number of the procedure that owns it.
    procedure: int | None
    is_local: bool
    #: For state that each traveller has, whose it is, from 0.
    traveller: int | None
    #: A procedure that calls itself has other locals at each depth. In the IR this is always 0.
    depth: int

    def __new__(
        cls,
        name: str,
        kind: Storage,
        procedure: int | None = None,
        traveller: int | None = None,
        depth: int = 0,
    ) -> "Symbol":
        owner, who = -1 if procedure is None else procedure, -1 if traveller is None else traveller
        key = (name, kind, owner, who, depth)
        if known := cls._interned.get(key):
            return known
        self = super().__new__(cls)
        self.key, self.name, self.kind, self.depth = key, name, kind, depth
        self.procedure, self.is_local, self.traveller = procedure, procedure is not None, traveller
        if not self.is_local:
            GLOBALS.add(self)
        return cls._interned.setdefault(key, self)

    def at_depth(self, depth: int) -> "Symbol":
        if depth == self.depth or not self.is_local:
            return self
        return Symbol(self.name, self.kind, self.procedure, self.traveller, depth)

    def __lt__(self, other: Self) -> bool:
        return self.key < other.key

    def __repr__(self) -> str:
        prefix = _PREFIXES.get(self.kind, "")
        return prefix + self.name + ("" if self.traveller is None else f"[{self.traveller}]")


#: Every symbol that is not a local, so that `symbols & GLOBALS` leaves the locals out.
GLOBALS: set[Symbol] = set()
_PREFIXES = {Storage.HOUSE_TALLY: "house.", Storage.TEMPORARY: "t", Storage.INTERNAL: "_"}

Symbols: TypeAlias = frozenset[Symbol]
NOTHING: Symbols = frozenset()


def field(name: str, traveller: int | None = None) -> Symbol:
    return Symbol(name, Storage.FIELD, None, traveller)


def local(name: str, procedure: "Procedure") -> Symbol:
    return Symbol(name, Storage.LOCAL, procedure.number)


def temporary(number: int, procedure: "Procedure") -> Symbol:
    return Symbol(str(number), Storage.TEMPORARY, procedure.number)


def internal(name: str, procedure: "Procedure | None" = None) -> Symbol:
    return Symbol(name, Storage.INTERNAL, procedure.number if procedure else None)


#: Why a journey was stopped, counted from 1 among the game's fates; 0 while it goes on.
FATE = internal("fate")
#: How many steps a journey has taken, towards the limit that ends an endless loop.
STEPS = internal("steps")
#: Which of the batch's scenarios a journey belongs to.
CELL = internal("cell")


def answer_of(procedure: "Procedure") -> Symbol:
    """Where a procedure leaves the number that it returns."""
    return local("return", procedure)


def traveller_of(procedure: "Procedure") -> Symbol:
    """The parameter that says which traveller is in view."""
    return internal("who", procedure)


def argument_of(procedure: "Procedure") -> Symbol:
    """The parameter in which a rule in Python hands a value to one of its texts."""
    return internal("value", procedure)


# Expressions


class DType(IntEnum):
    """The numbers that an expression can give. Each type holds those before it."""

    BOOL = auto()
    INT = auto()
    REAL = auto()


class Expr:
    """A term that is not the same for every journey."""

    __slots__ = ("dtype", "reads", "size")
    dtype: DType
    reads: Symbols
    #: Roughly, how many operations it takes.
    size: int

    def _summarize(self, dtype: DType, children: Sequence["Term"]) -> None:
        symbols, size = NOTHING, 1
        for child in children:
            if isinstance(child, Expr):
                symbols = symbols | child.reads if symbols else child.reads
                size += child.size
        self.dtype, self.reads, self.size = dtype, symbols, size


#: A constant or an expression.
Term: TypeAlias = float | Expr


class Var(Expr):
    __slots__ = ("symbol",)
    __match_args__ = ("symbol",)

    def __init__(self, symbol: Symbol, dtype: DType = DType.REAL) -> None:
        self.symbol, self.dtype, self.reads, self.size = symbol, dtype, frozenset([symbol]), 0


class Op(Expr):
    __slots__ = ("at", "operands", "operator")
    __match_args__ = ("operator", "operands")

    def __init__(self, operator: Operator, operands: tuple[Term, ...], at: Span) -> None:
        self.operator, self.operands, self.at = operator, operands, at
        self._summarize(_RESULT_TYPES.get(operator) or _result_type(operator, operands), operands)


class Pick(Expr):
    """`options[index]`, such as one traveller's own state."""

    __slots__ = ("index", "options")

    def __init__(self, options: Sequence[Term], index: Expr) -> None:
        self.options, self.index = options, index
        self._summarize(max(map(dtype_of, options)), (index, *options))


class Lookup(Expr):
    """`numbers[index - first]`. An index past either end takes the end."""

    __slots__ = ("first", "index", "numbers")

    def __init__(self, numbers: Sequence[float], first: int, index: Expr) -> None:
        self.numbers, self.first, self.index = numbers, first, index
        self._summarize(DType.REAL if float in map(type, numbers) else DType.INT, (index,))


class RowAt(Expr):
    """The row on which a total lands, counted from `first`.

    The table is named and not copied in, so that drafts of it with other odds share this code.
    """

    __slots__ = ("first", "table", "total")

    def __init__(self, table: str, first: int, total: Term) -> None:
        self.table, self.first, self.total = table, first, total
        self._summarize(DType.INT, (total,))


class Fail(Expr):
    """An error, raised only if some journey needs this value."""

    __slots__ = ("at", "message")

    def __init__(self, message: str, at: Span) -> None:
        self.message, self.at = message, at
        self._summarize(DType.REAL, ())


_LOGICAL = (Operator.AND, Operator.OR, Operator.NOT, Operator.TRUTH)
_CASTS = (Operator.TRUTH, Operator.WHOLE)
_INT, _REAL = DType.INT, DType.REAL
_RESULT_TYPES = {
    **dict.fromkeys((*map(Operator, COMPARISONS), *_LOGICAL), DType.BOOL),
    Operator.WHOLE: DType.INT,
    Operator.DIV: DType.REAL,
}


def _result_type(operator: Operator, operands: tuple[Term, ...]) -> DType:
    # The last two operands are the values of a SELECT, and all those of any other operator.
    return _REAL if _REAL in map(dtype_of, operands[-2:]) else _INT


def dtype_of(term: Term) -> DType:
    if isinstance(term, Expr):
        return term.dtype
    return _REAL if isinstance(term, float) else _INT


def reads(*terms: Term) -> Symbols:
    symbols = NOTHING
    for term in terms:
        if isinstance(term, Expr):
            symbols = symbols | term.reads if symbols else term.reads
    return symbols


def size_of(term: Term) -> int:
    return term.size if isinstance(term, Expr) else 0


# Constructors that fold constants, and apply algebraic identities


def op(operator: Operator, *operands: Term, at: Span = NOWHERE) -> Term:
    """An operation, simplified as far as its constant operands allow."""
    if len(operands) != 2:
        return _select(operands, at) if operands[1:] else _unary(operator, operands[0], at)
    left, right = operands
    if isinstance(left, Expr) and isinstance(right, Expr):
        return Op(operator, operands, at)
    constant, other = (right, left) if isinstance(left, Expr) else (left, right)
    if operator in _LOGICAL:
        is_neutral = bool(constant) == (operator is Operator.AND)
        return _unary(Operator.TRUTH, other, at) if is_neutral else int(bool(constant))
    if not isinstance(other, Expr):
        return _folded(BINARY[operator], operands, at)
    if operator not in _IDENTITIES:
        return Op(operator, operands, at)
    if constant == _IDENTITIES[operator] and (other is left or operator in _COMMUTATIVE):
        return other
    match operator, left, right:
        case (Operator.MUL, 0, _) | (Operator.MUL, _, 0):
            return 0
        # x * 168 / 24 is x * 7, which needs no decimals.
        case Operator.DIV, Op(Operator.MUL, (factor, int(times))) as product, int(divisor):
            if divisor and not times % divisor:
                return op(Operator.MUL, factor, times // divisor, at=product.at)
    return Op(operator, operands, at)


_IDENTITIES = {Operator.ADD: 0, Operator.SUB: 0, Operator.MUL: 1, Operator.DIV: 1}
_COMMUTATIVE = (Operator.ADD, Operator.MUL)


def _unary(operator: Operator, operand: Term, at: Span) -> Term:
    if not isinstance(operand, Expr):
        return _folded(UNARY[operator], (operand,), at)
    if operator in _CASTS and operand.dtype <= _RESULT_TYPES[operator]:
        return operand
    return Op(operator, (operand,), at)


def _select(operands: tuple[Term, ...], at: Span) -> Term:
    test, then, otherwise = operands
    if not isinstance(test, Expr):
        return then if test else otherwise
    if type(then) is type(otherwise) is int and (then, otherwise) == (1, 0):
        return _unary(Operator.TRUTH, test, at)
    if not isinstance(otherwise, Expr) and then == otherwise:
        return otherwise
    return Op(Operator.SELECT, operands, at)


def _folded(function: Callable[..., float | Column], constants: Sequence[Term], at: Span) -> Term:
    try:
        value = function(*constants)
    except UndefinedError as error:
        return Fail(f"this {error.message}", at)
    assert not isinstance(value, Column)
    return value


def pick(options: Sequence[Term], index: Term) -> Term:
    if not isinstance(index, Expr):
        return options[int(index)]
    return options[0] if all(option == options[0] for option in options) else Pick(options, index)


def lookup(numbers: Sequence[float], first: int, index: Term) -> Term:
    if not isinstance(index, Expr):
        return numbers[min(max(int(index) - first, 0), len(numbers) - 1)]
    return numbers[0] if len(set(numbers)) == 1 else Lookup(numbers, first, index)


def map_children(term: Term, function: Callable[[Term], Term]) -> Term:
    """The same kind of term, with `function` applied to each of its children."""
    match term:
        case Op():
            return op(term.operator, *map(function, term.operands), at=term.at)
        case Pick():
            return pick([function(option) for option in term.options], function(term.index))
        case Lookup():
            return lookup(term.numbers, term.first, function(term.index))
        case RowAt():
            return RowAt(term.table, term.first, function(term.total))
    return term


# Statements


@dataclass(eq=False, repr=False)
class Statement:
    #: The variables that may yet be read after it. `passes/dead_code.py` fills in every live set.
    live: Symbols = attribute(default=NOTHING, kw_only=True)

    def terms(self) -> Sequence[Term]:
        """What it evaluates itself, apart from its blocks."""
        return ()

    def writes(self) -> Sequence[Symbol]:
        """What it changes itself, apart from its blocks and the procedures that it calls."""
        return ()

    def blocks(self) -> Sequence["Block"]:
        return ()

    def callees(self) -> Sequence["Procedure"]:
        return ()


Block: TypeAlias = list[Statement]


class Update(StrEnum):
    """How an assignment combines with the old value. Adding and raising do not count as reading."""

    SET = "="
    ADD = "+="
    MAX = "max="


@dataclass(eq=False, repr=False)
class Assign(Statement):
    target: Symbol
    value: Term
    update: Update = Update.SET

    def terms(self) -> Sequence[Term]:
        return (self.value,)

    def writes(self) -> Sequence[Symbol]:
        return (self.target,)


@dataclass(eq=False, repr=False)
class AssignAt(Statement):
    """Set or add to `targets[index]`."""

    targets: tuple[Symbol, ...]
    index: Expr
    value: Term
    update: Update = Update.SET

    def terms(self) -> Sequence[Term]:
        return self.index, self.value

    def writes(self) -> Sequence[Symbol]:
        return self.targets


@dataclass(frozen=True)
class TableDice:
    """A table's dice. With `first`, they give the row and not the total, counted from there."""

    table: str
    first: int | None = None


@dataclass(eq=False, repr=False)
class Draw(Statement):
    """A chance node."""

    target: Symbol
    dice: Pool | TableDice
    #: For a pool: how many dice, their sides, and how many are kept or what they must reach.
    parameters: tuple[Term, ...]
    #: Its place in the rules, from which its random numbers are made.
    site: int
    at: Span

    def terms(self) -> Sequence[Term]:
        return self.parameters

    def writes(self) -> Sequence[Symbol]:
        return (self.target,)


@dataclass(eq=False, repr=False)
class Decide(Statement):
    """A decision node. The answer is an option's number from 0, so no is 0 and yes is 1."""

    target: Symbol
    choice: str
    #: The answer under the policy in force.
    default: Term
    #: What the players know, by name.
    facts: dict[str, Term]
    site: int = 0
    options: int = 2
    #: The traveller in view, if any.
    who: Term | None = None

    def terms(self) -> Sequence[Term]:
        return self.default, *self.facts.values(), *([] if self.who is None else [self.who])

    def writes(self) -> Sequence[Symbol]:
        return (self.target,)


@dataclass(eq=False, repr=False)
class If(Statement):
    test: Term
    then: Block
    otherwise: Block
    live_before: Symbols = NOTHING

    def terms(self) -> Sequence[Term]:
        return (self.test,)

    def blocks(self) -> Sequence[Block]:
        return self.then, self.otherwise


#: The first and last of a run of values, and the block for them.
Case: TypeAlias = tuple[int, int, Block]


@dataclass(eq=False, repr=False)
class Switch(Statement):
    """Its cases are in rising order, and leave no gaps."""

    subject: Term
    cases: list[Case]

    def terms(self) -> Sequence[Term]:
        return (self.subject,)

    def blocks(self) -> Sequence[Block]:
        return [block for _, _, block in self.cases]


@dataclass(eq=False, repr=False)
class Loop(Statement):
    """Each round plays `before`, and then `body` if the test holds."""

    before: Block
    test: Term
    body: Block
    #: The steps that a round counts for, and the text to blame if the loop never ends.
    steps: int
    at: Span
    #: Where the number of rounds is known on entering, the variable that counts them down.
    countdown: Symbol | None = None
    #: For the game's `each` loop, its word for a round, such as "day".
    step: str = ""
    #: What is live at the top of `before`, and at the top of `body`.
    live_before: Symbols = NOTHING
    live_within: Symbols = NOTHING

    def terms(self) -> Sequence[Term]:
        return (self.test,)

    def blocks(self) -> Sequence[Block]:
        return self.before, self.body


@dataclass(eq=False, repr=False)
class Procedure:
    """A rule, or the effects of a table, specialised to the types of its arguments."""

    name: str
    number: int
    #: The steps that a call counts for.
    steps: int
    body: Block = attribute(default_factory=list)
    #: From `passes/call_graph.py`.
    is_recursive: bool = False
    may_stop: bool = False
    #: From `passes/dead_code.py`: what it and its callees can read, set and add to.
    reads: Symbols = NOTHING
    sets: Symbols = NOTHING
    adds: Symbols = NOTHING
    live_in: Symbols = NOTHING
    live_out: Symbols = NOTHING
    #: It is watched, or might never end, so it is called even if nothing that it changes is live.
    has_side_effects: bool = False


@dataclass(eq=False, repr=False)
class Call(Statement):
    procedure: Procedure
    #: The callee's parameters, with their values.
    arguments: list[tuple[Symbol, Term]]
    #: The caller's variables, with the callee's that are copied to them afterwards.
    results: list[tuple[Symbol, Symbol]]
    site: int
    at: Span

    def terms(self) -> Sequence[Term]:
        return [term for _, term in self.arguments]

    def writes(self) -> Sequence[Symbol]:
        return [target for target, _ in self.results]

    def callees(self) -> Sequence[Procedure]:
        return (self.procedure,)


@dataclass(eq=False, repr=False)
class Exit(Statement):
    """`return`, or with `stops` the end of the journey. `passes/eliminate_exits.py` removes it."""

    stops: bool


@dataclass(eq=False, repr=False)
class Note(Statement):
    """An event for a watcher."""

    event: str
    about: Hashable
    values: dict[str, Term]

    def terms(self) -> Sequence[Term]:
        return list(self.values.values())


@dataclass(eq=False, repr=False)
class Python(Statement):
    """A rule written in Python. It may read or change `state`, and call any of `callbacks`."""

    function: Phase
    who: Term | None
    site: int
    state: Symbols
    #: By what is done, to which field, table or choice, and whether for one traveller.
    callbacks: Mapping[tuple[str, str, bool], Procedure]
    fields: Mapping[str, Field]
    #: The settings of each scenario.
    cells: Sequence[Mapping[str, object]]
    #: Where what it returns is put, if anywhere.
    target: Symbol | None = None
    #: A journey that it stops plays nothing after it.
    stops: bool = False
    live_before: Symbols = NOTHING

    def terms(self) -> Sequence[Term]:
        return () if self.who is None else (self.who,)

    def writes(self) -> Sequence[Symbol]:
        return [*self.state, self.target] if self.target else [*self.state]

    def callees(self) -> Sequence[Procedure]:
        return list(self.callbacks.values())


def walk(block: Block) -> Iterator[Statement]:
    """Every statement in order, nested ones included, but not those of its callees."""
    for statement in block:
        yield statement
        for inner in statement.blocks():
            yield from walk(inner)


def reachable(starts: Iterable[T], successors: Callable[[T], Iterable[T]]) -> list[T]:
    """The starts and all that they lead to, in breadth-first order."""
    order = list(dict.fromkeys(starts))
    seen = set(order)
    for node in order:  # which grows
        for successor in successors(node):
            if successor not in seen:
                seen.add(successor)
                order.append(successor)
    return order


def callees_of(procedure: Procedure) -> list[Procedure]:
    return [callee for statement in walk(procedure.body) for callee in statement.callees()]


def update_of(statement: Statement) -> Update:
    """How a statement changes what it writes."""
    return statement.update if isinstance(statement, Assign | AssignAt) else Update.SET


# Whole programs


@dataclass(eq=False, repr=False)
class Stage:
    """The code for one stage of a trip. Most trips have just one."""

    #: What gives the state its first values.
    start: Block
    main: Procedure
    procedures: list[Procedure]
    #: What the trip needs of this stage, once it is over.
    terms: Mapping[Symbol, Term]
    #: The state that the next stage takes over.
    carried: Symbols = NOTHING
    #: What works out the metrics, even of a journey that was stopped. The passes move it to `main`.
    finish: Block = attribute(default_factory=list)
    site: int = 0
    #: From `passes/merge_tallies.py`: the tallies that no rule reads, and how each is updated.
    write_only: Mapping[Symbol, Update] = attribute(default_factory=dict)

    @property
    def body(self) -> Block:
        return self.main.body

    def statements(self, with_start: bool = False) -> Iterator[Statement]:
        """All that it can play, in its procedures too."""
        if with_start:
            yield from walk(self.start)
        for procedure in (self.main, *self.procedures):
            yield from walk(procedure.body)


@dataclass(frozen=True)
class Program:
    stages: Sequence[Stage]
    #: How each term joins those of earlier stages: "+", "highest", "first" or "last".
    joins: Mapping[Symbol, str]
    #: Each answer, over the joined terms.
    answers: Sequence[Term]
    settings_read: frozenset[str]
