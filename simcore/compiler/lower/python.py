"""Lowering a system in Python: its phases, and the small texts through which they change things.

Going through rule text gives Python the same bounds, decks and telling as any other game.
"""

from collections.abc import Callable, Sequence
from functools import partial

from simcore.compiler import ir, tree
from simcore.compiler.check import ARGUMENT
from simcore.compiler.check.names import variable_of
from simcore.compiler.ir import Operator, Term, Var, op
from simcore.compiler.lower.builder import (
    Builder,
    Emitter,
    PythonLinks,
    Terms,
    emit_note,
    lower_expression,
    lower_statement,
    new_procedure,
    scalar,
)
from simcore.compiler.lower.expressions import answer_by_policy
from simcore.compiler.lower.state import symbols_of
from simcore.compiler.lower.statements import count_down, note_round
from simcore.compiler.lower.tables import draw, take
from simcore.model.settings import Condition
from simcore.model.system import PARTY, Computed, Max, Phase, Repeat, State, Sum
from simcore.syntax.ast import AssignStmt, NameExpr, Node, OpExpr
from simcore.syntax.source import NOWHERE, Span, Text
from simcore.tables.table import Table
from simcore.vector.rng import site_of

#: What a round of phases takes from a journey's allowance, which then has 10,000 rounds or more.
_COST_OF_A_ROUND = 250


def lower_procedure(emit: Emitter) -> None:
    _phases(emit.builder.book.system.procedure, emit)
    _make_callbacks(emit.builder)


def _links(builder: Builder) -> PythonLinks:
    if builder.python is None:
        book, context = builder.book, builder.game.context
        shipped = {n: context.shipped_fields.get(n) for n in book.tallies}
        fields = {name: field for name, field in (book.fields | shipped).items() if field}
        state = [
            variable_of(field, context) for field in fields.values() if isinstance(field, State)
        ]
        symbols = [var.symbol for variable in state for var in symbols_of(variable, builder)]
        builder.python = PythonLinks(frozenset([ir.FATE, ir.CELL, *symbols]), fields)
    return builder.python


def _call(function: Phase, emit: Emitter, is_used: bool, stops: bool = False) -> Terms:
    links, name = _links(emit.builder), getattr(function, "__name__", "")
    target = emit.temporary(ir.DType.REAL) if is_used else None
    links.mentions[place := (name, emit.procedure, emit.builder.current_effect, emit.site)] += 1
    site = site_of(name, links.mentions[place], emit.site)
    known = links.state, links.callbacks, links.fields, emit.builder.cells.settings
    emit.out.append(
        ir.Python(function, emit.who, site, *known, target.symbol if target else None, stops)
    )
    return (target,) if target else ()


@lower_expression.register
def _python_call(node: tree.PythonCall, emit: Emitter) -> Terms:
    return _call(node.function, emit, is_used=bool(node.type.width))


def _phases(phases: Sequence[Phase | Repeat], outer: Emitter) -> None:
    watch, can_stop = outer.builder.watch, bool(outer.builder.book.system.fates)
    for place, phase in enumerate(phases):
        emit = outer.view(None, site_of("step", place, outer.site))
        if isinstance(phase, Repeat):
            _rounds(phase, emit)
            continue
        emit.tell("open", (getattr(phase, "__name__", "rule"), False))
        _call(phase, emit, is_used=False, stops=can_stop)
        emit.tell("close")
        if phase in watch.after:
            emit_note("after", phase, watch.then, emit)


def _rounds(loop: Repeat, emit: Emitter) -> None:
    name = loop.name or getattr(loop.steps[0], "__name__", "step")
    at = Span(Text(f"Repeat({name})", emit.builder.book.system.name), 0, len(name) + 8)
    before, body = emit.branch(), emit.branch()
    if loop.name:
        body.tell("step", loop.name)
    _phases(loop.steps, body)
    note_round("start", loop.name, emit)
    note_round("round", loop.name, body)
    if loop.until:
        test = op(Operator.NOT, *_call(loop.until, before, is_used=True))
        emit.out.append(ir.Loop(before.out, test, body.out, _COST_OF_A_ROUND, at))
    elif isinstance(loop.times, str):
        times = scalar(emit.builder.game.reading(loop.times, at=at), emit)
        count_down(times, body.out, _COST_OF_A_ROUND, at, emit)
    else:
        count_down(loop.times or 0, body.out, _COST_OF_A_ROUND, at, emit)
    if loop.name:
        emit.tell("end", loop.name)


def _make_callbacks(builder: Builder) -> None:
    book, links = builder.book, _links(builder)

    def text(verb: str, name: str, is_each: bool, play: Callable[[Emitter], Term | None]) -> None:
        def fill(emit: Emitter) -> None:
            emit.bindings[ARGUMENT] = (Var(ir.argument_of(emit.procedure)),)
            if (answer := play(emit)) is not None:
                emit.out.append(ir.Assign(ir.answer_of(emit.procedure), answer))

        for in_view in {False, is_each and PARTY in book.settings}:
            key = (verb, name, in_view)
            links.callbacks[key] = new_procedure(key, name, in_view, fill, builder).procedure

    for name, field in links.fields.items():
        is_each = isinstance(field, State) and field.per_traveller
        target, value = NameExpr(name), NameExpr(ARGUMENT)
        if isinstance(field, State | Sum):
            text("add", name, is_each, partial(_written, AssignStmt(target, "+=", value)))
        if isinstance(field, State):
            text("set", name, is_each, partial(_written, AssignStmt(target, "=", value)))
        elif isinstance(field, Max):
            raised = AssignStmt(target, "=", OpExpr(("max",), (target, value)))
            text("raise", name, False, partial(_written, raised))
        elif isinstance(field, Computed) and isinstance(field.value, Text):
            text("read", name, True, partial(_written, target))
    for name, table in book.tables.items():
        text("apply", name, True, partial(_apply, table))
        if table.dice:
            text("draw", name, True, partial(_draw_row, table, False))
            text("draw with", name, True, partial(_draw_row, table, True))
    for name, choice in book.settings.items():
        if isinstance(choice, Condition) and not choice.takes:
            text("decide", name, True, partial(answer_by_policy, choice, [], []))


def _written(node: Node, emit: Emitter) -> Term | None:
    typed = emit.builder.game.python_text(node, emit.who is not None)
    if isinstance(typed, tree.TypedExpr):
        return scalar(typed, emit)
    lower_statement(typed, emit)
    return None


def _apply(table: Table, emit: Emitter) -> None:
    row = op(Operator.ADD, *emit.bindings[ARGUMENT], emit.builder.first_rows[table.name])
    take(emit.builder.game.effects(table, emit.who is not None), row, 0, NOWHERE, emit)


def _draw_row(table: Table, is_modified: bool, emit: Emitter) -> Term:
    modifier = emit.bindings[ARGUMENT][0] if is_modified else 0
    row, _ = draw(modifier, emit.site_for(("", 0)), NOWHERE, table, emit)
    return op(Operator.SUB, row, emit.builder.first_rows[table.name])
