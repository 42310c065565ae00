"""What all of lowering shares: the stage being built, the place of new code, and calls."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial, singledispatch
from typing import TypeAlias

from simcore.compiler import ir, tree
from simcore.compiler.cells import Cells
from simcore.compiler.check import TypedGame
from simcore.compiler.check.functions import MAX_FUNCTIONS, MAX_NESTING, TOO_MANY_FUNCTIONS
from simcore.compiler.check.scope import MAX_SIZE, TOO_BIG
from simcore.compiler.ir import Block, DType, Expr, Operator, Procedure, Symbol, Term, Var
from simcore.compiler.tree import (
    Function,
    Kind,
    LocalStore,
    StageTotal,
    Type,
    TypedBlock,
    TypedExpr,
    TypedStmt,
    Variable,
)
from simcore.compiler.watch import StatementInfo, Watch
from simcore.model.system import Field
from simcore.syntax import ast
from simcore.syntax.ast import Site
from simcore.syntax.source import NOWHERE, Span
from simcore.vector.rng import site_of

#: The one or two numbers that hold a value. See `tree.py`.
Terms: TypeAlias = tuple[Term, ...]


@dataclass
class LoweredFunction:
    procedure: Procedure
    #: What its returns give back. If that is one constant, the callers fold it.
    results: set[Terms] = field(default_factory=set)
    is_done: bool = False
    may_remove: bool = False


@dataclass
class PythonLinks:
    """What every rule in Python is handed. See `ir.Python`."""

    state: ir.Symbols
    fields: dict[str, Field]
    callbacks: dict[tuple[str, str, bool], Procedure] = field(default_factory=dict)
    mentions: Counter[Hashable] = field(default_factory=Counter)


class Builder:
    """The code of one stage, as it grows."""

    def __init__(
        self,
        game: TypedGame,
        cells: Cells,
        watch: Watch,
        changing: Collection[Variable] = (),
        carried_in: Iterable[Variable] = (),
    ) -> None:
        self.game, self.book, self.cells, self.watch = game, game.book, cells, watch
        self.first_rows = game.context.first_rows
        #: The state that is not constant; and bounded state from an earlier stage.
        self.changing, self.carried_in = changing, set(carried_in)
        #: Travellers can leave in this game, and how many statements so far may make one do so.
        self.removes, self.removals = False, 0
        #: The tables whose results a rule can tell apart by their words.
        self.tables_read_as_words = frozenset(game.context.tables_read_as_words)
        self.main = Procedure("", 0, 0)
        self.procedures: list[Procedure] = []
        self.functions: dict[Hashable, LoweredFunction] = {}
        self.stack: list[LoweredFunction] = []
        #: What sets up the variables that are used, and what works out the metrics.
        self.start: Block = []
        self.finish: Block = []
        self.declared: set[Symbol] = set()
        #: For each variable that has been used, its symbols and their first values.
        self.symbols: dict[Variable, list[Var]] = {}
        self.starts: dict[Variable, list[Term]] = {}
        self.metrics: dict[str, Term] = {}
        self.stage_totals: dict[Symbol, StageTotal] = {}
        self.python: PythonLinks | None = None
        #: Tells apart the effects of a table, which share a procedure.
        self.current_effect = 0
        #: How many nodes have been lowered: in all, and in the current function.
        self.size = self.own_size = 0
        self.temporaries = 0

    def emitter(self, out: Block, who: Term | None = None, site: int = 0) -> "Emitter":
        """For code outside any rule, which is never told."""
        return Emitter(self, self.main, out, who, site, frozenset(), {}, (), False)

    def declare(self, symbols: Sequence[Symbol]) -> None:
        """Variables of the compiler's own, which start at 0."""
        if symbols[0] not in self.declared:
            self.declared.add(symbols[0])
            self.start += [ir.Assign(symbol, 0) for symbol in symbols]

    def grow(self, at: Span, size: int = 1) -> None:
        self.size += size
        self.own_size += size
        if self.size > MAX_SIZE:
            raise at.error(TOO_BIG)

    def cost(self, as_written: int, size_before: int) -> int:
        """Formulas, travellers and decks can make code much longer than its text."""
        return max(as_written, 1 + (self.own_size - size_before) // 4)


@dataclass(slots=True)
class Emitter:
    """A place in the code: the block that statements are added to, and what holds there."""

    builder: Builder
    procedure: Procedure
    out: Block
    #: The traveller in view, from 0.
    who: Term | None
    #: Mixed into the site of each roll here, so that no two readings of a formula share dice.
    site: int
    #: The `after` rules that are being played, and so are not entered again.
    open_after_rules: frozenset[str]
    bindings: dict[Hashable, Terms]
    #: What a `return` here must first do, outermost first, as a `finally` would.
    cleanups: tuple[Callable[["Emitter"], None], ...]
    is_told: bool
    #: Every path here has returned or stopped.
    has_exited: bool = False

    def copy(self, out: Block, who: Term | None, site: int) -> "Emitter":
        return Emitter(
            self.builder, self.procedure, out, who, site, self.open_after_rules, self.bindings,
            self.cleanups, self.is_told,
        )  # fmt: skip

    def branch(self) -> "Emitter":
        """For a block that may not be played."""
        return self.copy([], self.who, self.site)

    def view(self, who: Term | None, site: int) -> "Emitter":
        """The same block, with this traveller in view and this site."""
        return self.copy(self.out, who, site)

    def site_for(self, site: Site, more: str = "") -> int:
        return site_of(site[0] + more, site[1], self.site)

    def temporary(self, dtype: DType = DType.INT) -> Var:
        self.builder.temporaries += 1
        return Var(ir.temporary(self.builder.temporaries, self.procedure), dtype)

    def assign(self, target: Var, value: Term, update: ir.Update = ir.Update.SET) -> None:
        self.out.append(ir.Assign(target.symbol, value, update))

    def hold(self, term: Term, place: int | None = None) -> Term:
        """Copy the term to a temporary, here or at an earlier place, so later changes miss it."""
        if not isinstance(term, Expr) or (isinstance(term, Var) and term.symbol.kind in _HIDDEN):
            return term
        held = self.temporary(term.dtype)
        self.out.insert(len(self.out) if place is None else place, ir.Assign(held.symbol, term))
        return held

    def tell(self, event: str, about: Hashable = None, **values: Term) -> None:
        """A note for a told journey. `watch.py` lists the events."""
        if not self.is_told:
            return
        if self.who is not None:
            values.setdefault("who", self.who)
        for place, (when, _) in enumerate(self.builder.book.system.telling.rewordings):
            test = self.builder.game.observation(when, self.who is not None)
            values[f"reword {place}"] = scalar(test, self)
        self.out.append(ir.Note(event, about, values))


#: No rule can change these.
_HIDDEN = (ir.Storage.TEMPORARY, ir.Storage.INTERNAL)


# The two walks. Each kind of node registers its own function.


@singledispatch
def lower_expression(node: TypedExpr, emit: Emitter) -> Terms:
    raise NotImplementedError(type(node))


@singledispatch
def lower_statement(node: TypedStmt, emit: Emitter) -> None:
    raise NotImplementedError(type(node))


#: Looking here is quicker than calling the dispatcher.
_EXPRESSIONS = lower_expression.registry


def lower(node: TypedExpr, emit: Emitter) -> Terms:
    """Its value. The statements that its dice and rules need are emitted first."""
    emit.builder.size += 1
    emit.builder.own_size += 1
    return lower_expression.registry[type(node)](node, emit)  # a dispatch, without its cost


def scalar(node: TypedExpr, emit: Emitter) -> Term:
    return lower(node, emit)[0]


def lower_block(block: TypedBlock, emit: Emitter) -> None:
    for statement in block:
        if emit.has_exited:
            return
        if emit.is_told and statement.source:
            emit.tell("statement", _statement_info(statement))
            lower_statement(statement, emit)
            emit.tell("done")
        else:
            lower_statement(statement, emit)


def _statement_info(statement: TypedStmt) -> StatementInfo:
    node = head = statement.source
    assert node and head
    if isinstance(node, ast.IfStmt):
        head = node.test
    elif isinstance(node, ast.AssignStmt):
        head = node.amount
    reads = () if isinstance(node, ast.WhileStmt | ast.RepeatStmt | ast.ForStmt) else ast.walk(head)
    names = frozenset(inner.name for inner in reads if isinstance(inner, ast.NameExpr))
    local = statement.name if isinstance(statement, LocalStore) else ""
    return StatementInfo(names, local, isinstance(node, ast.IfStmt))


# The order of evaluation


def _hold_earlier(earlier: Terms, mark: int, emit: Emitter) -> Terms:
    """Values that were read before the statements from `mark` on, as they were then.

    After dice alone, only what rests on earlier dice is held: then the solver can forget those.
    """
    is_only_dice = all(isinstance(statement, ir.Draw) for statement in emit.out[mark:])
    if is_only_dice and not any(
        symbol.kind is ir.Storage.TEMPORARY for symbol in ir.reads(*earlier)
    ):
        return earlier
    return tuple(emit.hold(term, mark) for term in earlier)


def lower_in_order(nodes: Sequence[TypedExpr], emit: Emitter) -> list[Terms]:
    """Left to right: a rule that is played for one cannot change what was read before it."""
    values: list[Terms] = []
    for node in nodes:
        mark = len(emit.out)
        value = lower(node, emit)
        if len(emit.out) > mark:
            values = [_hold_earlier(earlier, mark, emit) for earlier in values]
        values.append(value)
    return values


def fold(
    operator: Operator, readings: Iterable[Callable[[], Term]], at: Span, emit: Emitter
) -> Term:
    """The numbers joined by an operator, each as soon as it is read."""
    first, *others = readings
    so_far = first()
    for read in others:
        mark = len(emit.out)
        term = read()
        if len(emit.out) > mark:
            (so_far,) = _hold_earlier((so_far,), mark, emit)
        so_far = ir.op(operator, so_far, term, at=at)
    return so_far


def emit_conditional(
    test: Term,
    then: Callable[[Emitter], Terms],
    otherwise: Callable[[Emitter], Terms],
    emit: Emitter,
) -> Terms:
    """The one value or the other. Only the side that is needed is played."""
    if not isinstance(test, Expr):
        return (then if test else otherwise)(emit)
    yes, no = emit.branch(), emit.branch()
    pairs = list(zip(then(yes), otherwise(no), strict=False))
    if not (yes.out or no.out):
        return tuple(ir.op(Operator.SELECT, test, *pair) for pair in pairs)
    terms: list[Term] = []
    for first, second in pairs:
        if first == second and not isinstance(first, Expr):
            terms.append(first)
            continue
        terms.append(held := emit.temporary(max(ir.dtype_of(first), ir.dtype_of(second))))
        yes.assign(held, first)
        no.assign(held, second)
    emit.out.append(ir.If(test, yes.out, no.out))
    return tuple(terms)


def emit_binary_search(
    subject: Term, cases: Sequence[tuple[int, Callable[[Emitter], Terms]]], emit: Emitter
) -> Terms:
    """Play the case that `subject` falls in. They rise, and each has the value where it begins."""
    if len(cases) == 1:
        return cases[0][1](emit)
    low, high = cases[: len(cases) // 2], cases[len(cases) // 2 :]
    halves = partial(emit_binary_search, subject, low), partial(emit_binary_search, subject, high)
    return emit_conditional(ir.op(Operator.LT, subject, high[0][0]), *halves, emit)


def scalar_if(test: Term, node: TypedExpr, otherwise: Term, emit: Emitter) -> Term:
    return emit_conditional(test, partial(lower, node), lambda _: (otherwise,), emit)[0]


def emit_if(test: Term, play: Callable[[Emitter], object], emit: Emitter) -> None:
    if isinstance(test, Expr):
        play(inner := emit.branch())
        emit.out.append(ir.If(test, inner.out, []))
    elif test:
        play(emit)


# Rules and calls. A function is lowered when a reachable statement first calls it.


def locals_for(name: str, type: Type, procedure: Procedure) -> list[Var]:
    dtype = DType.REAL if type.kind in (Kind.NUMBER, Kind.NUMBER_OR_TABLE) else DType.INT
    return [Var(ir.local(name + "'" * part, procedure), dtype) for part in range(type.width)]


def _results_of(type: Type, procedure: Procedure) -> list[Var]:
    return locals_for(ir.answer_of(procedure).name, type, procedure)


def new_procedure(
    key: Hashable, name: str, in_view: bool, fill: Callable[[Emitter], None], builder: Builder
) -> LoweredFunction:
    procedure = Procedure(name, len(builder.procedures) + 1, 1)
    builder.procedures.append(procedure)
    lowered = builder.functions[key] = LoweredFunction(procedure)
    who = Var(ir.traveller_of(procedure), DType.INT) if in_view else None
    size, removals = builder.own_size, builder.removals
    builder.stack.append(lowered)
    fill(
        Emitter(
            builder, procedure, procedure.body, who, 0, frozenset(), {}, (), builder.watch.tells
        )
    )
    builder.stack.pop()
    builder.own_size, lowered.is_done = size, True
    lowered.may_remove = builder.removals > removals
    return lowered


def procedure_for(function: Function, at: Span, caller: Emitter) -> LoweredFunction:
    """Within an `after` rule, a function has a copy of its own that does not set that rule off."""
    builder, open_after_rules = caller.builder, caller.open_after_rules
    if function.is_rule and function.name in builder.game.after_rules:
        open_after_rules |= {function.name}
    if known := builder.functions.get((function, open_after_rules)):
        return known
    if len(builder.functions) >= MAX_FUNCTIONS or len(builder.stack) >= MAX_NESTING:
        raise at.error(TOO_MANY_FUNCTIONS)

    def fill(emit: Emitter) -> None:
        emit.open_after_rules, size = open_after_rules, builder.own_size
        emit.procedure.steps = function.cost
        lower_block(function.body, emit)
        if function.is_rule:
            emit.procedure.steps = builder.cost(function.cost, size)
            if function.name in builder.watch.after:
                emit_note("after", function.name, builder.watch.then, emit)

    return new_procedure(
        (function, open_after_rules), function.name, function.in_view, fill, builder
    )


def emit_call(
    callee: LoweredFunction,
    arguments: Iterable[tuple[Symbol, Term]],
    site: int,
    at: Span,
    emit: Emitter,
) -> ir.Call:
    call = ir.Call(callee.procedure, list(arguments), [], site, at)
    if emit.who is not None:
        call.arguments.append((ir.traveller_of(callee.procedure), emit.who))
    emit.builder.removals += callee.may_remove or not callee.is_done
    emit.out.append(call)
    return call


def play(
    function: Function, values: Sequence[Terms], site: int, at: Span, emit: Emitter, is_used: bool
) -> Terms:
    callee = procedure_for(function, at, emit)
    arguments = [
        (parameter.symbol, term)
        for (name, type), value in zip(function.parameters, values, strict=True)
        for parameter, term in zip(
            locals_for(f"{name} given", type, callee.procedure), value, strict=False
        )
    ]
    emit.tell("open", (function.name, is_used))
    call = emit_call(callee, arguments, site, at, emit)
    emit.tell("close")
    if not is_used:
        return ()
    if callee.is_done and len(callee.results) == 1:
        (only,) = callee.results
        if not any(isinstance(term, Expr) for term in only):
            return only
    theirs = _results_of(function.result, callee.procedure)
    ours = [emit.temporary(var.dtype) for var in theirs]
    call.results = [(a.symbol, b.symbol) for a, b in zip(ours, theirs, strict=True)]
    return tuple(ours)


@lower_expression.register
def _call(node: tree.FunctionCall, emit: Emitter) -> Terms:
    values, site = lower_in_order(node.operands, emit), emit.site_for(node.site, " played")
    return play(node.function, values, site, node.at, emit, node.type.kind is not Kind.ANY)


@lower_statement.register
def _evaluation(node: tree.Evaluation, emit: Emitter) -> None:
    lower(node.value, emit)


@lower_statement.register
def _return(node: tree.TypedReturn, emit: Emitter) -> None:
    if node.value:
        value = lower(node.value, emit)
        emit.builder.stack[-1].results.add(value)
        for result, term in zip(_results_of(node.value.type, emit.procedure), value, strict=False):
            emit.assign(result, term)
    for clean_up in reversed(emit.cleanups):
        clean_up(emit)
    emit.out.append(ir.Exit(stops=False))
    emit.has_exited = True


@lower_expression.register
def _local(node: tree.LocalRead, emit: Emitter) -> Terms:
    return tuple(locals_for(node.name, node.type, emit.procedure))


@lower_statement.register
def _store_local(node: tree.LocalStore, emit: Emitter) -> None:
    value = lower(node.value, emit)
    value = value[:1] + tuple(map(emit.hold, value[1:]))
    for target, term in zip(
        locals_for(node.name, node.value.type, emit.procedure), value, strict=False
    ):
        emit.assign(target, term)


def emit_note(event: str, about: object, names: Iterable[str], emit: Emitter) -> None:
    """A note with the values of these names. State that holds a word shows its place."""
    game, party = emit.builder.game, emit.view(None, 0)
    values = {name: scalar(_watched(name, game), party) for name in names}
    emit.out.append(ir.Note(event, about, values))


def _watched(name: str, game: TypedGame) -> TypedExpr:
    variable = game.variables.get(name)
    if variable is None:
        return game.reading(name)
    read = tree.VariableRead(tree.NUMBER, (), variable)
    if variable.each:
        return tree.Aggregate(
            tree.NUMBER, (read, tree.IsPresent(tree.NUMBER, ())), ir.Operator.MAX, ("", 0), NOWHERE
        )
    return read
