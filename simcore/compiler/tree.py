"""The typed tree: rule text with every name resolved, and every value's type known.

`check` makes it, once for a game. It holds no setting's value, so each scenario is lowered from
the same tree. Whatever is left unsaid in the text is spelled out here: a named formula stands
where it is read, and a traveller's name with nobody in view is an `Aggregate` over the party.

Every value is one number, or two. A word is its number among all the game's words. Rows are
numbered on from one table to the next, and a table is the number of its first row. A result is
its row, and the modifier with which it was rolled.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from dataclasses import field as attribute
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, TypeAlias

from simcore.compiler.ir import Operator, Symbol
from simcore.dice.pools import Pool
from simcore.model.settings import Condition, Options, RouteSetting, Setting
from simcore.model.system import Max, State, Sum
from simcore.syntax.ast import Node, Site
from simcore.syntax.source import Span


class Kind(StrEnum):
    NUMBER = "number"
    WORD = "word"
    RESULT = "result"
    TABLE = "table"
    #: A name that is both is whichever its use asks for.
    NUMBER_OR_TABLE = "number or table"
    #: What is never worked out, such as the values of a rule that nothing plays.
    ANY = "anything"


class Type(NamedTuple):
    kind: Kind
    #: The words that a word can be, or the tables that a table or a result can be of.
    members: frozenset[str] = frozenset()
    #: The declared options that a word comes from, whose values it has.
    origins: frozenset[Options] = frozenset()

    @property
    def width(self) -> int:
        """How many numbers hold a value of this type."""
        return _WIDTHS.get(self.kind, 1)


_WIDTHS = {Kind.RESULT: 2, Kind.NUMBER_OR_TABLE: 2, Kind.ANY: 0}
NUMBER, ANY = Type(Kind.NUMBER), Type(Kind.ANY)


@dataclass(eq=False, repr=False)
class TypedExpr:
    """A formula. Each kind says what its operands are."""

    type: Type
    operands: tuple["TypedExpr", ...]

    @cached_property
    def may_play(self) -> bool:
        """Whether working it out can play a rule."""
        is_call = isinstance(self, FunctionCall | TypedChoose)
        return is_call or any(operand.may_play for operand in self.operands)


@dataclass(eq=False, repr=False)
class TypedStmt:
    """A statement."""

    #: What was written; None for what the checker has added.
    source: Node | None


TypedBlock: TypeAlias = list[TypedStmt]


# Declarations


@dataclass(eq=False, repr=False)
class Variable:
    """State or a tally. A word is stored as its place among the state's options."""

    field: State | Sum | Max
    #: A house rule's tally is kept apart from anything of the system's with the same name.
    is_house_tally: bool
    #: Each traveller has their own.
    each: bool
    start: TypedExpr
    floor: TypedExpr | None = None
    ceiling: TypedExpr | None = None
    #: The rule that is played after each change.
    after: str = ""
    #: The state whose bounds read this.
    dependants: list["Variable"] = attribute(default_factory=list)
    has_moving_bound: bool = False

    @property
    def name(self) -> str:
        return self.field.name


@dataclass(eq=False, repr=False)
class Function:
    """A rule for values of certain types, or a table's effects; for one traveller, or for all."""

    name: str
    is_rule: bool
    parameters: tuple[tuple[str, Type], ...]
    in_view: bool
    body: TypedBlock = attribute(default_factory=list)
    result: Type = ANY
    #: What playing it takes from a journey's allowance of steps.
    cost: int = 1


# Expressions. Each docstring names the operands.


@dataclass(eq=False, repr=False)
class Constant(TypedExpr):
    """A number, a word or a table that is written out."""

    value: float


@dataclass(eq=False, repr=False)
class Unreachable(TypedExpr):
    """The value of its operand, a rule that never returns."""


@dataclass(eq=False, repr=False)
class Pair(TypedExpr):
    """A value of width two, from its two operands."""


@dataclass(eq=False, repr=False)
class Component(TypedExpr):
    """One of the two numbers of its operand."""

    index: int


@dataclass(eq=False, repr=False)
class Operation(TypedExpr):
    """An operator, applied from left to right."""

    operator: Operator
    at: Span


@dataclass(eq=False, repr=False)
class Conditional(TypedExpr):
    """A test and two values, of which only one is played."""


@dataclass(eq=False, repr=False)
class WholeCast(TypedExpr):
    """Its operand, which is refused if it has a fraction."""

    at: Span
    advice: str


@dataclass(eq=False, repr=False)
class Subscript(TypedExpr):
    """The one of `numbers`, counted from `first`, that its operand picks."""

    numbers: Sequence[float]
    first: int


@dataclass(eq=False, repr=False)
class Binding(TypedExpr):
    """Its operand, which a `BindingRead` reads again, as the `x` of `1 < x < 5`."""

    key: Hashable
    #: A rule may be played between the two readings.
    is_held: bool


@dataclass(eq=False, repr=False)
class BindingRead(TypedExpr):
    """What a `Binding` has kept, or a value that a policy is handed."""

    key: Hashable


@dataclass(eq=False, repr=False)
class LocalRead(TypedExpr):
    """A local, or a value that its rule is handed."""

    name: str


@dataclass(eq=False, repr=False)
class VariableRead(TypedExpr):
    """State or a tally; that of the traveller in view, if each has their own."""

    variable: Variable


@dataclass(eq=False, repr=False)
class SymbolRead(TypedExpr):
    """What the runtime provides: the journey's fate, or a figure in a goal."""

    symbol: Symbol


@dataclass(eq=False, repr=False)
class SettingRead(TypedExpr):
    """A setting; that of the traveller in view, if each has their own."""

    name: str
    each: bool
    #: For a setting with options, the number that each stands for.
    numbers: Mapping[str, float] | None
    at: Span


@dataclass(eq=False, repr=False)
class IsGiven(TypedExpr):
    """`given(name)`."""

    name: str


@dataclass(eq=False, repr=False)
class Along(TypedExpr):
    """A terrain at a step of the route. The operands are the step, and the value with no route."""

    route: RouteSetting
    setting: Setting
    numbers: Mapping[str, float] | None
    at: Span


@dataclass(eq=False, repr=False)
class TravellerNumber(TypedExpr):
    """That of the traveller in view, from 1."""


@dataclass(eq=False, repr=False)
class IsPresent(TypedExpr):
    """Whether the traveller in view is still in the party."""


@dataclass(eq=False, repr=False)
class InView(TypedExpr):
    """Its operand, with this traveller in view."""

    who: int


@dataclass(eq=False, repr=False)
class Aggregate(TypedExpr):
    """The sum, highest or lowest of a value, over the travellers who pass a test.

    The operands are those two, each read with every traveller in view in turn.
    """

    operator: Operator
    site: Site
    at: Span


@dataclass(eq=False, repr=False)
class AtSite(TypedExpr):
    """Its operand, with dice of its own: a named formula, at one place where it is read."""

    site: Site


@dataclass(eq=False, repr=False)
class MetricRead(TypedExpr):
    """Its operand, whose dice are rolled once however many figures read it."""

    name: str


@dataclass(eq=False, repr=False)
class StageTotal(TypedExpr):
    """In a trip of stages: `value` is worked out in each, and joined as `join` says."""

    name: str
    value: TypedExpr
    join: str
    #: It is worked out for each traveller, and this is the one in view's.
    each: bool


@dataclass(eq=False, repr=False)
class DiceRoll(TypedExpr):
    """The operands are the three numbers that the pool takes."""

    pool: Pool
    site: Site
    at: Span


@dataclass(eq=False, repr=False)
class TableDraw(TypedExpr):
    """The operands are a table and a modifier; or a result, to be drawn again."""

    site: Site
    at: Span


@dataclass(eq=False, repr=False)
class TableIndex(TypedExpr):
    """The operands are a table, and a total or a word."""

    #: For a word: in each table, the row that each word names, counted from 0.
    rows: Mapping[str, Mapping[int, int]] | None


@dataclass(eq=False, repr=False)
class FunctionCall(TypedExpr):
    """A rule is played, and handed the operands."""

    function: Function
    site: Site
    at: Span


@dataclass(eq=False, repr=False)
class PythonCall(TypedExpr):
    """A rule or a formula that is written in Python."""

    function: Callable[..., object]


@dataclass(eq=False, repr=False)
class TypedChoose(TypedExpr):
    """The players' answer: 1 or 0, or an option's place. A scenario gives the policy."""

    choice: Condition
    in_view: bool
    site: Site


# Statements


@dataclass(eq=False, repr=False)
class LocalStore(TypedStmt):
    """`let x = value`, or any later change to a local."""

    name: str
    value: TypedExpr


@dataclass(eq=False, repr=False)
class VariableStore(TypedStmt):
    """A change to state or a tally. With nobody in view, it falls on every traveller."""

    variable: Variable
    adds: bool
    value: TypedExpr
    site: Site
    at: Span


@dataclass(eq=False, repr=False)
class Evaluation(TypedStmt):
    """A rule is played, and whatever it returns is dropped."""

    value: TypedExpr


@dataclass(eq=False, repr=False)
class TypedIf(TypedStmt):
    """`if`, with any `elif` as an `if` within its `else`."""

    test: TypedExpr
    then: TypedBlock
    otherwise: TypedBlock


@dataclass(eq=False, repr=False)
class TypedWhile(TypedStmt):
    """`while`, or `each day while`."""

    test: TypedExpr
    body: TypedBlock
    #: In `each day while`, the word for one round.
    step: str
    cost: int
    at: Span


@dataclass(eq=False, repr=False)
class TypedRepeat(TypedStmt):
    """`repeat`."""

    times: TypedExpr
    body: TypedBlock
    cost: int
    at: Span


@dataclass(eq=False, repr=False)
class TypedFor(TypedStmt):
    """`for each traveller if test by key`."""

    #: "each", "first" or "random".
    which: str
    test: TypedExpr | None
    #: The highest goes first.
    key: TypedExpr | None
    key_site: Site
    body: TypedBlock
    cost: int
    site: Site
    at: Span


@dataclass(eq=False, repr=False)
class TypedRemove(TypedStmt):
    """`remove traveller`."""


@dataclass(eq=False, repr=False)
class TypedReturn(TypedStmt):
    """`return`."""

    value: TypedExpr | None


@dataclass(eq=False, repr=False)
class TypedStop(TypedStmt):
    """`stop`."""

    fate: str


@dataclass(eq=False, repr=False)
class TypedTake(TypedStmt):
    """`take`; or `roll`, which takes what it draws."""

    result: TypedExpr
    #: The effects of each table that the result can be of.
    effects: Mapping[str, Function]
    site: Site
    at: Span


@dataclass(eq=False, repr=False)
class TypedShuffle(TypedStmt):
    """`shuffle`."""

    table: TypedExpr
    at: Span


@dataclass(eq=False, repr=False)
class TypedSay(TypedStmt):
    """`say`: words, and the formulas between them."""

    parts: Sequence[str | TypedExpr]


class RowEffect(NamedTuple):
    """What a run of rows does, from the first to the last, counted within their table."""

    first: int
    last: int
    body: TypedBlock


@dataclass(eq=False, repr=False)
class TableEffects(TypedStmt):
    """The whole body of a table's function."""

    table: str
    #: The table's own effect, which comes before any row's.
    common: TypedBlock
    rows: Sequence[RowEffect]
