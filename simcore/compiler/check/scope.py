"""What the checker knows, of the game and of the place that it is reading; and the type rules."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from enum import Enum, auto
from functools import cached_property, singledispatch
from itertools import accumulate

from simcore.compiler import ir, tree
from simcore.compiler.ir import Operator
from simcore.compiler.tree import NUMBER, Function, Kind, Type, TypedBlock, TypedExpr, Variable
from simcore.errors import canonical, quoted, unknown
from simcore.model.rulebook import Rulebook, SettingValues, values_of
from simcore.model.settings import Options
from simcore.model.system import Field
from simcore.syntax import ast
from simcore.syntax.ast import Node
from simcore.syntax.source import Span, Text
from simcore.tables.table import Row, Table

MAX_SIZE = 300_000
TOO_BIG = (
    f"written out, these rules come to more than {MAX_SIZE:,} parts. Simplify the formulas that "
    "use each other, or take a smaller party."
)
NOT_WHOLE = "counts are whole numbers. Use // to divide and round down."
_HINTS = {
    (Kind.RESULT, Kind.NUMBER): (
        'Read its .worth, or test it, as in result == "Storm" or result in TABLE.'
    ),
    (Kind.WORD, Kind.NUMBER): (
        'Only options and results go in quotes, each tested as in pace == "fast".'
    ),
    (Kind.TABLE, Kind.NUMBER): "To roll on it, write roll TABLE, or let result = draw(TABLE).",
    (Kind.TABLE, Kind.RESULT): "Write draw(TABLE), or TABLE[total].",
    (Kind.TABLE, Kind.WORD): "For one of its results, write draw(TABLE).",
    (Kind.NUMBER, Kind.RESULT): "A result comes from draw(TABLE), or TABLE[total].",
    (Kind.WORD, Kind.TABLE): (
        'Give each option a table, as in options.winter = { sky = "winter_sky" }, and roll on '
        "season.sky."
    ),
}


@dataclass(eq=False)
class Inference:
    """What has been found out about one function. Its types only ever widen."""

    function: Function
    check_body: Callable[["Scope"], None]
    #: The type that holds all that is put in each local.
    locals: dict[Hashable, Type] = field(default_factory=dict)
    #: The functions that use its result, each with a place where it does.
    users: dict["Inference", Span] = field(default_factory=dict)
    may_return_nothing: bool = False
    has_side_effects: bool = False
    # For the note on one roll that decides for the whole party:
    rolls: bool = False
    reads_highest: Span | None = None
    changes_everyone: bool = False


class SymbolTables:
    """The symbol tables of one game."""

    def __init__(self, book: Rulebook) -> None:
        self.book, self.system = book, book.system
        sizes = accumulate((len(table.rows) for table in book.tables.values()), initial=0)
        self.first_rows = dict(zip(book.tables, sizes, strict=False))
        self.words: dict[str, int] = {}
        self.variables: dict[tuple[str, bool], Variable] = {}
        #: The state whose bounds rest on who is left in the party.
        self.party_dependants: list[Variable] = []
        #: Each metric's tree and size, by its name and whether it is of a trip in stages.
        self.metrics: dict[tuple[str, bool], tuple[TypedExpr, int]] = {}
        self.functions: dict[tuple[object, ...], Inference] = {}
        #: The functions that are being checked, and those to check again as a type has widened.
        self.stack: list[Inference] = []
        self.worklist: dict[Inference, None] = {}
        self.size = 0
        #: What playing each rule or effect takes from a journey's allowance of steps.
        self.costs: dict[Text, int] = {}
        # What the text has been seen to use:
        self.tables_used: set[str] = set()
        self.settings_read: set[str] = set()
        self.tables_read_as_words: set[str] = set()
        self.main_loops: dict[Span, str] = {}
        self.removes_travellers = False
        self.one_roll_for_all: dict[Span, None] = {}

    def word(self, words: str) -> int:
        return self.words.setdefault(canonical(words), len(self.words))

    def grow(self, at: Span, size: int = 1) -> None:
        self.size += size
        if self.size > MAX_SIZE:
            raise at.error(TOO_BIG)

    def tables_of(self, type: Type) -> list[Table]:
        names = sorted(type.members, key=self.first_rows.__getitem__)
        return [self.book.tables[name] for name in names]

    @cached_property
    def prepared(self) -> SettingValues:
        """The settings, with whatever a system in Python works out from them."""
        return values_of(self.book, {})

    @cached_property
    def shipped_fields(self) -> dict[str, Field]:
        return {field.name: field for field in (self.system.original or self.system).fields}

    @cached_property
    def _shipped_texts(self) -> set[object]:
        system = self.system.original or self.system
        declared = (
            v for field in system.fields for v in vars(field).values() if isinstance(v, Text)
        )
        return {*declared, *(rule.text for rule in system.rules.values())}

    def is_shipped(self, text: object) -> bool:
        return bool(self.book.tallies) and text in self._shipped_texts


class Mode(Enum):
    RULE = auto()
    EFFECT = auto()
    #: A name means the setting, as in a start.
    SETTINGS = auto()
    #: A metric's own formula, once the journey is over.
    METRIC = auto()
    #: What the user asks of a journey that is over.
    QUESTION = auto()
    #: Arithmetic on figures that have been found.
    GOAL = auto()


@dataclass
class Scope:
    context: SymbolTables
    mode: Mode = Mode.RULE
    inference: Inference | None = None
    #: A traveller is in view.
    in_view: bool = False
    #: Definite assignment: the locals that are set on every path here, and those set on some.
    assigned: dict[str, TypedExpr] = field(default_factory=dict)
    maybe_assigned: set[str] = field(default_factory=set)
    #: Tells the locals of this text from those of the other rows of its table.
    label: Hashable = None
    #: Every path here has returned or stopped.
    has_exited: bool = False
    #: The text is the system's own, so no tally of a house rule's hides a name from it.
    is_shipped: bool = False
    #: If nothing can be rolled or played here, the message that says so.
    no_dice_message: str = ""
    #: A journey that never arrives has the time at which it was stopped.
    cut_off: bool = False
    #: The figure is of a whole trip in stages, and reads their totals.
    is_whole_trip: bool = False
    #: The state whose bound this is.
    bound_of: Variable | None = None
    #: The formulas, metrics and policies that are being read.
    reading: tuple[str, ...] = ()

    @property
    def is_playing(self) -> bool:
        return self.mode in (Mode.RULE, Mode.EFFECT)

    @property
    def is_at_end(self) -> bool:
        return self.mode in (Mode.METRIC, Mode.QUESTION)

    def branch(self) -> "Scope":
        """For a block that may not be played."""
        return replace(self, assigned=dict(self.assigned), maybe_assigned=set(self.maybe_assigned))

    def without_locals(self) -> "Scope":
        """For another text."""
        return replace(self, assigned={}, maybe_assigned=set())


# The two walks. Each kind of node registers its own function.


@singledispatch
def check_expression(node: Node, scope: Scope) -> TypedExpr:
    raise NotImplementedError(type(node))


@singledispatch
def check_statement(node: Node, scope: Scope) -> tree.TypedStmt:
    raise NotImplementedError(type(node))


def expression(node: Node, scope: Scope) -> TypedExpr:
    scope.context.grow(node.at)
    return check_expression(node, scope)


def number(node: Node, scope: Scope) -> TypedExpr:
    return coerce(expression(node, scope), Kind.NUMBER, node.at, scope)


def block(statements: ast.StmtList, scope: Scope) -> TypedBlock:
    return [check_statement(statement, scope) for statement in statements]


# Types


def coerce(value: TypedExpr, kind: Kind, at: Span, scope: Scope) -> TypedExpr:
    found = value.type
    if found.kind is kind or kind is Kind.ANY:
        return value
    if found.kind is Kind.ANY:
        return tree.Unreachable(Type(kind), (value,))
    if found.kind is Kind.NUMBER_OR_TABLE and kind is Kind.NUMBER:
        return _component(NUMBER, value, 0)
    if found.kind is Kind.NUMBER_OR_TABLE and kind is Kind.TABLE:
        return _component(found._replace(kind=kind), value, 1)
    if found.kind is Kind.RESULT and kind is Kind.WORD:
        context = scope.context
        context.tables_read_as_words |= found.members
        return by_row(
            value, _as_word(found, context), lambda _, row: context.word(row.result), scope
        )
    hint = _HINTS.get((found.kind, kind), "")
    if kind is Kind.NUMBER and found.kind is Kind.RESULT:
        for column in [name for of in scope.context.tables_of(found) for name in of.columns][:1]:
            hint = hint.replace(".worth", f".{column}")
    elif kind is Kind.NUMBER and (options := min(found.origins, key=repr, default=None)):
        word, values = options.words[0], options.values.get(options.words[0], {})
        hint = f'Test it, as in {at.words} == "{word}"'
        for part in [part for part, number in values.items() if not isinstance(number, str)][:1]:
            whole_word = at.words if at.words.isidentifier() else f"({at.words})"
            hint += f", or read one of its values, as in {whole_word}.{part}"
        hint += "."
    raise at.error(f"this is a {found.kind}, where a {kind} is needed. {hint}".strip())


def join(first: Type, second: Type, at: Span, context: SymbolTables) -> Type:
    """The narrowest type that holds both."""
    kinds = {first.kind, second.kind}
    if Kind.ANY in kinds:
        return second if first.kind is Kind.ANY else first
    if kinds == {Kind.WORD, Kind.RESULT}:
        return join(_as_word(first, context), _as_word(second, context), at, context)
    if kinds in ({Kind.NUMBER_OR_TABLE, Kind.NUMBER}, {Kind.NUMBER_OR_TABLE, Kind.TABLE}):
        kinds.remove(Kind.NUMBER_OR_TABLE)
    if len(kinds) > 1:
        raise at.error(f"this is a {second.kind} here but a {first.kind} elsewhere. Use one kind.")
    kind = kinds.pop()
    if kind is Kind.NUMBER:
        return NUMBER
    return Type(kind, first.members | second.members, first.origins | second.origins)


def _as_word(type: Type, context: SymbolTables) -> Type:
    if type.kind is Kind.WORD:
        return type
    rows = (row for table in context.tables_of(type) for row in table.rows)
    return Type(Kind.WORD, frozenset(row.result for row in rows))


def word_type(options: Options) -> Type:
    return Type(Kind.WORD, frozenset(options.words), frozenset([options]))


def wrong_count(name: str, wanted: int, found: int) -> str:
    return f"{name} takes {wanted or 'no'} value{'s' * (wanted != 1)}, not {found}."


# Making nodes


def constant(value: float, type: Type = NUMBER) -> TypedExpr:
    return tree.Constant(type, (), value)


def operation(operator: Operator, operands: Sequence[TypedExpr], at: Span) -> TypedExpr:
    values = [operand.value for operand in operands if isinstance(operand, tree.Constant)]
    folded = ir.op(operator, *values) if len(values) == len(operands) <= 2 else None
    if isinstance(folded, int | float):
        return constant(folded)
    return tree.Operation(NUMBER, tuple(operands), operator, at)


def whole(value: TypedExpr, at: Span, advice: str = "") -> TypedExpr:
    if _has_fraction(value):
        raise at.error(NOT_WHOLE + advice)
    return tree.WholeCast(NUMBER, (value,), at, advice)


_KEEP_FRACTIONS = (
    Operator.ADD,
    Operator.SUB,
    Operator.MUL,
    Operator.MIN,
    Operator.MAX,
    Operator.ABS,
)


def _has_fraction(value: TypedExpr) -> bool:
    match value:
        case tree.Constant(value=literal):
            return isinstance(literal, float) and not literal.is_integer()
        case tree.Operation(operator=Operator.DIV, operands=(left, right)):
            return _has_fraction(left) or not _divides(right, left)
        case tree.Operation(operator=Operator.DIV):
            return True
        case tree.Operation(operator=operator) if operator in _KEEP_FRACTIONS:
            return any(map(_has_fraction, value.operands))
        case tree.Conditional() | tree.AtSite() | tree.Aggregate():
            return any(map(_has_fraction, value.operands[isinstance(value, tree.Conditional) :]))
    return False


def _divides(divisor: TypedExpr, value: TypedExpr) -> bool:
    """As 24 does `x * 168`."""
    match value, divisor:
        case (
            tree.Operation(operator=Operator.MUL, operands=(*_, tree.Constant(value=int(factor)))),
            tree.Constant(value=int(by)),
        ):
            return by != 0 and factor % by == 0
    return False


def _component(type: Type, pair: TypedExpr, index: int) -> TypedExpr:
    if isinstance(pair, tree.Pair):
        return pair.operands[index]
    return tree.Component(type, (pair,), index)


def row_of(result: TypedExpr) -> TypedExpr:
    return _component(NUMBER, result, 0)


def by_row(
    result: TypedExpr, type: Type, read: Callable[[Table, Row], float], scope: Scope
) -> TypedExpr:
    """A number that each row of the result's tables has."""
    first_rows, tables = scope.context.first_rows, scope.context.tables_of(result.type)
    first = first_rows[tables[0].name] if tables else 0
    numbers: list[float] = []
    for table in tables:
        numbers += numbers[-1:] * (first_rows[table.name] - first - len(numbers))
        numbers += [read(table, row) for row in table.rows]
    return tree.Subscript(type, (row_of(result),), numbers or [0], first)


def by_word(word: TypedExpr, type: Type, numbers: dict[int, float]) -> TypedExpr:
    """The one of `numbers` that stands under the word's own number, or else 0."""

    def mapped(code: float) -> float:
        return numbers.get(int(code), 0)

    match word:
        case tree.Constant():
            return constant(mapped(word.value), type)
        case tree.Subscript():
            return tree.Subscript(type, word.operands, list(map(mapped, word.numbers)), word.first)
        case tree.SettingRead() if word.numbers:
            return replace(word, type=type, numbers={w: mapped(n) for w, n in word.numbers.items()})
        case tree.Conditional(operands=(test, *sides)):
            return tree.Conditional(type, (test, *(by_word(s, type, numbers) for s in sides)))
    first, last = min(numbers, default=0), max(numbers, default=0)
    return tree.Subscript(type, (word,), list(map(mapped, range(first, last + 1))), first)


def option_at(place: TypedExpr, options: Options, scope: Scope) -> TypedExpr:
    """The word that has this place among the options."""
    numbers = [scope.context.word(word) for word in options.words]
    return tree.Subscript(word_type(options), (place,), numbers, 0)


def place_among(options: Options, owner: str, node: Node, scope: Scope) -> TypedExpr:
    """The place among the options of the word, or the result, that `node` gives."""
    value, context = expression(node, scope), scope.context
    if value.type.kind is Kind.NUMBER:
        raise node.at.error(
            f"{owner} is one of the words {_in_quotes(options.words)}, and this is a number. To "
            f'pick by a test, write "{options.words[0]}" if TEST else "{options.words[-1]}".'
        )
    word = coerce(value, Kind.WORD, node.at, scope)
    places: dict[int, float] = {context.word(option): n for n, option in enumerate(options.words)}
    if strays := sorted(
        member for member in word.type.members if context.word(member) not in places
    ):
        if isinstance(node, ast.StringExpr):
            raise node.at.error(unknown(f"option of {owner}", node.words, options.words))
        near = get_close_matches(strays[0][:100], options.words, n=1, cutoff=0.75)
        advice = f"Did you mean '{near[0]}'? If not, add" if near else "Add"
        raise node.at.error(
            f"this can be {quoted(strays[0])}, which is not an option of {owner}. {advice} "
            f"{_in_quotes(strays[:20])} to its options."
        )
    return by_word(word, NUMBER, places)


def _in_quotes(words: Iterable[str]) -> str:
    return ", ".join(f'"{word}"' for word in words)
