"""Lowering rules and calls. A function is lowered when a reachable statement first calls it."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from simcore.compiler import ir, tree
from simcore.compiler.check import TypedGame
from simcore.compiler.check.functions import MAX_FUNCTIONS, MAX_NESTING, TOO_MANY_FUNCTIONS
from simcore.compiler.ir import DType, Expr, Procedure, Symbol, Term, Var
from simcore.compiler.lower.builder import (
    Builder,
    Emitter,
    LoweredFunction,
    Terms,
    in_order,
    lower,
    lower_block,
    lower_expression,
    lower_statement,
    scalar,
)
from simcore.compiler.tree import Function, Kind, Type, TypedExpr
from simcore.syntax.source import NOWHERE, Span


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
    builder, within = caller.builder, caller.within
    if function.is_rule and function.name in builder.game.after_rules:
        within |= {function.name}
    if known := builder.functions.get((function, within)):
        return known
    if len(builder.functions) >= MAX_FUNCTIONS or len(builder.stack) >= MAX_NESTING:
        raise at.error(TOO_MANY_FUNCTIONS)

    def fill(emit: Emitter) -> None:
        emit.within, size = within, builder.own_size
        emit.procedure.steps = function.cost
        lower_block(function.body, emit)
        if function.is_rule:
            emit.procedure.steps = builder.cost(function.cost, size)
            if function.name in builder.watch.after:
                show("after", function.name, builder.watch.then, emit)

    return new_procedure((function, within), function.name, function.in_view, fill, builder)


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
    ours = [emit.temporary(own.dtype) for own in theirs]
    call.results = [(a.symbol, b.symbol) for a, b in zip(ours, theirs, strict=True)]
    return tuple(ours)


@lower_expression.register
def _call(node: tree.FunctionCall, emit: Emitter) -> Terms:
    values, site = in_order(node.operands, emit), emit.site_for(node.site, " played")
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
    emit.is_over = True


@lower_expression.register
def _local(node: tree.LocalRead, emit: Emitter) -> Terms:
    return tuple(locals_for(node.name, node.type, emit.procedure))


@lower_statement.register
def _store_local(node: tree.LocalStore, emit: Emitter) -> None:
    value = lower(node.value, emit)
    value = value[:1] + tuple(map(emit.hold, value[1:]))
    for own, term in zip(
        locals_for(node.name, node.value.type, emit.procedure), value, strict=False
    ):
        emit.assign(own, term)


def show(event: str, about: object, names: Iterable[str], emit: Emitter) -> None:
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
        return tree.Aggregate(tree.NUMBER, (read,), ir.Operator.MAX, ("", 0), NOWHERE)
    return read
