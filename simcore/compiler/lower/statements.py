"""Lowering branches, loops and `say`. A branch that the settings rule out is never looked at."""

from functools import partial, reduce
from itertools import accumulate

from simcore.compiler import ir, tree
from simcore.compiler.ir import Expr, Operator, Term, Update, op
from simcore.compiler.lower.builder import (
    Builder,
    Emitter,
    emit_if,
    emit_note,
    lower,
    lower_block,
    lower_statement,
    scalar,
    scalar_if,
)
from simcore.compiler.lower.state import (
    is_present,
    lower_overrides,
    note_standing,
    stop,
    stop_if_wiped_out,
    take_turn,
)
from simcore.compiler.tree import Kind, Type
from simcore.compiler.watch import Placeholder
from simcore.dice.pools import Pool
from simcore.syntax import ast
from simcore.syntax.source import Span


@lower_statement.register
def _if(node: tree.TypedIf, emit: Emitter) -> None:
    test = scalar(node.test, emit)
    if not isinstance(test, Expr):
        lower_block(node.then if test else node.otherwise, emit)
        return
    then, otherwise = emit.branch(), emit.branch()
    lower_block(node.then, then)
    lower_block(node.otherwise, otherwise)
    emit.out.append(ir.If(test, then.out, otherwise.out))
    emit.has_exited = then.has_exited and otherwise.has_exited


@lower_statement.register
def _stop(node: tree.TypedStop, emit: Emitter) -> None:
    stop(node.fate, emit)


# Loops


@lower_statement.register
def _while(node: tree.TypedWhile, emit: Emitter) -> None:
    builder, size = emit.builder, emit.builder.own_size
    before, body = emit.branch(), emit.branch()
    gone_by = lower_overrides(node.step, emit, before) if node.step else {}
    if node.step and builder.watch.standing:
        note_standing(before)
    test = scalar(node.test, before)
    note_round("start", node.step, emit)
    if test == 0:
        emit.out += before.out
        return
    if node.step:
        body.tell("step", node.step, **gone_by)
    lower_block(node.body, body)
    note_round("round", node.step, body)
    cost = builder.cost(node.cost, size)
    emit.out.append(ir.Loop(before.out, test, body.out, cost, node.at, step=node.step))
    if node.step:
        emit.tell("end", node.step)
    emit.has_exited = not isinstance(test, Expr)


def note_round(event: str, step: str, emit: Emitter) -> None:
    if step and emit.builder.watch.each_round:
        emit_note(event, step, emit.builder.watch.each_round, emit)


@lower_statement.register
def _repeat(node: tree.TypedRepeat, emit: Emitter) -> None:
    times = scalar(node.times, emit)
    if ir.dtype_of(times) is ir.DType.REAL:
        times = op(Operator.WHOLE, op(Operator.FLOOR_DIV, times, 1))
    if isinstance(times, Expr) or times >= 1:
        body, size = emit.branch(), emit.builder.own_size
        lower_block(node.body, body)
        count_down(times, body.out, emit.builder.cost(node.cost, size), node.at, emit)
        emit.has_exited = body.has_exited and not isinstance(times, Expr)


def count_down(times: Term, body: ir.Block, cost: int, at: Span, emit: Emitter) -> None:
    left = emit.temporary()
    emit.assign(left, times)
    body = [ir.Assign(left.symbol, -1, Update.ADD), *body]
    emit.out.append(ir.Loop([], op(Operator.GT, left, 0), body, cost, at, left.symbol))


# Travellers


@lower_statement.register
def _for(node: tree.TypedFor, emit: Emitter) -> None:
    builder, removals = emit.builder, emit.builder.removals
    passes = [is_present(who, builder) for who in builder.cells.party]
    if node.test:
        views = [
            emit.view(who, emit.site_for(node.site, f"if {who}")) for who in range(len(passes))
        ]
        passes = [
            emit.hold(op(Operator.TRUTH, scalar_if(is_there, node.test, 0, view)))
            for is_there, view in zip(passes, views, strict=True)
        ]
    inner = emit.view(emit.who, emit.site)
    inner.cleanups += (stop_if_wiped_out,)
    (_for_each if node.which == "each" else _for_one)(node, passes, inner)
    emit.has_exited = inner.has_exited
    if builder.removals > removals and not emit.has_exited:
        stop_if_wiped_out(emit)


def _for_each(node: tree.TypedFor, passes: list[Term], emit: Emitter) -> None:
    builder, everyone = emit.builder, list[Term]([1] * len(passes))
    places = _ranks(_keys(node, passes, emit), everyone, node.at, emit)
    turn, body, size = emit.temporary(), emit.branch(), builder.own_size
    emit.assign(turn, -1)
    body.assign(turn, 1, Update.ADD)
    who = body.hold(_traveller_at(turn, places, everyone))
    plays = is_present(who, builder)
    if node.test:
        plays = op(Operator.AND, ir.pick(passes, who), plays)
    emit_if(plays, partial(take_turn, who, partial(lower_block, node.body), node.at), body)
    count_down(len(passes), body.out, builder.cost(node.cost, size), node.at, emit)
    emit.has_exited = body.has_exited


def _for_one(node: tree.TypedFor, passes: list[Term], emit: Emitter) -> None:
    places = _ranks(_keys(node, passes, emit), passes, node.at, emit)
    count = emit.hold(reduce(partial(op, Operator.ADD), passes))

    def play(inner: Emitter) -> None:
        place: Term = 0
        if node.which == "random":
            die = inner.temporary()
            inner.out.append(
                ir.Draw(die.symbol, Pool(), (1, count, 1), inner.site_for(node.site), node.at)
            )
            place = op(Operator.SUB, die, 1)
        who = inner.hold(_traveller_at(place, places, passes))
        if node.which == "random":
            inner.tell("picked", who=who)
        take_turn(who, partial(lower_block, node.body), node.at, inner)

    emit_if(op(Operator.GT, count, 0), play, emit)


def _keys(node: tree.TypedFor, passes: list[Term], emit: Emitter) -> list[Term]:
    return [
        emit.hold(
            scalar_if(
                is_counted, node.key, 0, emit.view(who, emit.site_for(node.key_site, f"by {who}"))
            )
        )
        for who, is_counted in enumerate(passes)
        if node.key
    ]


def _ranks(keys: list[Term], counted: list[Term], at: Span, emit: Emitter) -> list[Term]:
    """How many come before each traveller: those with a higher key, and those level but earlier."""
    if not keys:
        return list(accumulate([0, *counted[:-1]], partial(op, Operator.ADD)))
    emit.builder.grow(at, len(keys) ** 2)
    places: list[Term] = []
    for who, rival_key in enumerate(keys):
        ahead: Term = 0
        for other, key in enumerate(keys):
            if other != who:
                is_ahead = op(Operator.GE if other < who else Operator.GT, key, rival_key)
                ahead = op(Operator.ADD, ahead, op(Operator.AND, counted[other], is_ahead))
        places.append(emit.hold(ahead))
    return places


def _traveller_at(place: Term, places: list[Term], counted: list[Term]) -> Term:
    if places == list(range(len(places))) and all(count == 1 for count in counted):
        return place
    who: Term = 0
    for traveller in range(1, len(places)):
        has_it = op(Operator.AND, counted[traveller], op(Operator.EQ, places[traveller], place))
        who = op(Operator.ADD, who, op(Operator.SELECT, has_it, traveller, 0))
    return who


# Telling


@lower_statement.register
def _say(node: tree.TypedSay, emit: Emitter) -> None:
    if not emit.is_told:
        return
    parts: list[str | Placeholder] = []
    values: dict[str, Term] = {}
    for part in node.parts:
        if isinstance(part, str):
            parts.append(part)
        else:
            parts.append(Placeholder(key := str(len(values)), _labels(part.type, emit.builder)))
            values[key] = (*lower(part, emit), 0)[0]
    assert node.source
    names = frozenset(
        inner.name for inner in ast.walk(node.source) if isinstance(inner, ast.NameExpr)
    )
    emit.tell("say", (tuple(parts), names), **values)


def _labels(type: Type, builder: Builder) -> tuple[tuple[int, str], ...]:
    members, first_rows = sorted(type.members), builder.first_rows
    if type.kind is Kind.WORD:
        return tuple((builder.game.context.word(word), word.replace("_", " ")) for word in members)
    if type.kind is Kind.TABLE:
        return tuple((first_rows[name], name.replace("_", " ")) for name in members)
    return tuple(
        (first_rows[name] + place, row.result)
        for name in (members if type.kind is Kind.RESULT else ())
        for place, row in enumerate(builder.book.tables[name].rows)
    )
