"""Lowering formulas: each gives terms, after any statements that its dice and choices need."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce

from simcore.arrays import LIMIT
from simcore.compiler import ir, tree
from simcore.compiler.check.scope import NOT_WHOLE
from simcore.compiler.ir import DType, Expr, Operator, Term, Var, op
from simcore.compiler.lower.builder import (
    Emitter,
    Terms,
    emit_binary_search,
    emit_conditional,
    fold,
    lower,
    lower_expression,
    lower_in_order,
    scalar,
    scalar_if,
)
from simcore.compiler.lower.state import is_present
from simcore.compiler.tree import Kind, Type
from simcore.compiler.watch import ROW
from simcore.errors import InputError
from simcore.model.settings import Condition
from simcore.vector.rng import site_of

# Values and operators


@lower_expression.register
def _constant(node: tree.Constant, emit: Emitter) -> Terms:
    return (node.value,)


@lower_expression.register
def _unreachable(node: tree.Unreachable, emit: Emitter) -> Terms:
    lower_in_order(node.operands, emit)
    return (0,) * node.type.width


@lower_expression.register
def _pair(node: tree.Pair, emit: Emitter) -> Terms:
    first, second = lower_in_order(node.operands, emit)
    return first + second


@lower_expression.register
def _component(node: tree.Component, emit: Emitter) -> Terms:
    return (lower(node.operands[0], emit)[node.index],)


@lower_expression.register
def _operation(node: tree.Operation, emit: Emitter) -> Terms:
    operator, operands = node.operator, node.operands
    if len(operands) == 1:
        return (op(operator, scalar(operands[0], emit), at=node.at),)
    if operator is Operator.AND or operator is Operator.OR:
        so_far = scalar(operands[0], emit)
        for operand in operands[1:]:
            so_far = _short_circuit(operator, so_far, operand, emit)
        return (so_far,)
    return (
        fold(operator, [partial(scalar, operand, emit) for operand in operands], node.at, emit),
    )


def _short_circuit(operator: Operator, first: Term, second: tree.TypedExpr, emit: Emitter) -> Term:
    settled = int(operator is Operator.OR)
    if not isinstance(first, Expr) and bool(first) == settled:
        return settled
    inner = emit.branch()
    term = scalar(second, inner)
    if not inner.out:
        return op(operator, first, term)

    def played(side: Emitter) -> Terms:
        side.out += inner.out
        return (op(Operator.TRUTH, term),)

    if settled:
        return emit_conditional(first, lambda _: (1,), played, emit)[0]
    return emit_conditional(first, played, lambda _: (0,), emit)[0]


@lower_expression.register
def _conditional(node: tree.Conditional, emit: Emitter) -> Terms:
    test, then, otherwise = node.operands
    return emit_conditional(
        scalar(test, emit), partial(lower, then), partial(lower, otherwise), emit
    )


@lower_expression.register
def _whole(node: tree.WholeCast, emit: Emitter) -> Terms:
    term = scalar(node.operands[0], emit)
    if _has_fraction(term):  # from a setting, which the checker could not see
        raise node.at.error(NOT_WHOLE + node.advice)
    return (op(Operator.WHOLE, term, at=node.at),)


def _has_fraction(term: Term) -> bool:
    if not isinstance(term, ir.Op):
        return isinstance(term, float) and not term.is_integer()
    if term.dtype is not DType.REAL or term.operator in (Operator.FLOOR_DIV, Operator.MOD):
        return False
    return any(map(_has_fraction, term.operands[-2:]))


@lower_expression.register
def _subscript(node: tree.Subscript, emit: Emitter) -> Terms:
    return (ir.lookup(node.numbers, node.first, scalar(node.operands[0], emit)),)


@lower_expression.register
def _binding(node: tree.Binding, emit: Emitter) -> Terms:
    value = lower(node.operands[0], emit)
    emit.bindings[node.key] = value = tuple(map(emit.hold, value)) if node.is_held else value
    return value


@lower_expression.register
def _binding_read(node: tree.BindingRead, emit: Emitter) -> Terms:
    return emit.bindings[node.key]


@lower_expression.register
def _symbol(node: tree.SymbolRead, emit: Emitter) -> Terms:
    return (Var(node.symbol, DType.INT if node.symbol is ir.FATE else DType.REAL),)


# Settings


@lower_expression.register
def _setting(node: tree.SettingRead, emit: Emitter) -> Terms:
    owner = emit.who if node.each and emit.who is not None else 0
    return (ir.pick(emit.builder.cells.terms(node), owner),)


@lower_expression.register
def _is_given(node: tree.IsGiven, emit: Emitter) -> Terms:
    return (emit.builder.cells.is_given(node.name),)


@lower_expression.register
def _along(node: tree.Along, emit: Emitter) -> Terms:
    step, numbers = scalar(node.operands[0], emit), emit.builder.cells.along(node)
    if numbers is None:
        return lower(node.operands[1], emit)
    return (ir.lookup(numbers, 1, op(Operator.WHOLE, step, at=node.at)),)


# Travellers


@lower_expression.register
def _traveller(node: tree.TravellerNumber, emit: Emitter) -> Terms:
    assert emit.who is not None
    return (op(Operator.ADD, emit.who, 1),)


#: What a traveller who has left counts as.
_NEUTRAL = {Operator.ADD: 0, Operator.MAX: -LIMIT, Operator.MIN: LIMIT}


@lower_expression.register
def _aggregate(node: tree.Aggregate, emit: Emitter) -> Terms:
    (value, test), neutral = node.operands, _NEUTRAL[node.operator]
    views = [emit.view(who, emit.site_for(node.site, str(who))) for who in emit.builder.cells.party]
    passes = [scalar(test, view) for view in views]

    def value_for(who: int) -> Term:
        emit.builder.grow(node.at)
        return scalar_if(passes[who], value, neutral, views[who])

    found = fold(
        node.operator, [partial(value_for, who) for who in range(len(views))], node.at, emit
    )
    if neutral:
        found = op(Operator.SELECT, reduce(partial(op, Operator.OR), passes), found, 0)
    return (found,)


@lower_expression.register
def _is_present(node: tree.IsPresent, emit: Emitter) -> Terms:
    assert emit.who is not None
    return (is_present(emit.who, emit.builder),)


@lower_expression.register
def _in_view(node: tree.InView, emit: Emitter) -> Terms:
    return lower(node.operands[0], emit.view(node.who, site_of("traveller", node.who, emit.site)))


# Formulas and metrics


@lower_expression.register
def _at_site(node: tree.AtSite, emit: Emitter) -> Terms:
    return lower(node.operands[0], emit.view(emit.who, emit.site_for(node.site)))


@lower_expression.register
def _metric(node: tree.MetricRead, emit: Emitter) -> Terms:
    builder = emit.builder
    if node.name not in builder.metrics:
        at_end = builder.emitter(builder.finish, None, site_of(f"metric {node.name}"))
        builder.metrics[node.name] = scalar(node.operands[0], at_end)
    return (builder.metrics[node.name],)


@lower_expression.register
def _stage_total(node: tree.StageTotal, emit: Emitter) -> Terms:
    if node.each:
        who = emit.who
        assert isinstance(who, int)
        value = tree.InView(node.type, (node.value,), who)
        node = replace(node, name=f"{node.name} of {who}", value=value)
    symbol = ir.internal(f"total_{node.name}")
    emit.builder.stage_totals[symbol] = node
    return (Var(symbol),)


# Dice and choices


@lower_expression.register
def _roll(node: tree.DiceRoll, emit: Emitter) -> Terms:
    count, sides, extra = (value[0] for value in lower_in_order(node.operands, emit))
    total, site = emit.temporary(), emit.site_for(node.site)
    emit.out.append(ir.Draw(total.symbol, node.pool, (count, sides, extra), site, node.at))
    purpose = node.site[0].removeprefix("dice for ")
    emit.tell("roll", (node.pool, purpose), total=total, count=count, sides=sides, extra=extra)
    return (total,)


@lower_expression.register
def _decision(node: tree.TypedChoose, emit: Emitter) -> Terms:
    choice, site = node.choice, emit.site_for(node.site)
    types, values = [operand.type for operand in node.operands], lower_in_order(node.operands, emit)
    answer = answer_by_policy(choice, types, values, emit.view(emit.who, site))
    if emit.builder.watch.choices:
        decided = emit.temporary(DType.INT if choice.options else DType.BOOL)
        options = len(choice.options.words) if choice.options else 2
        facts = _facts(choice, types, values, emit)
        emit.out.append(
            ir.Decide(decided.symbol, choice.name, answer, facts, site, options, emit.who)
        )
        answer = decided
    emit.tell("chose", (choice.name, bool(choice.takes)), answer=answer)
    return (answer,)


def answer_by_policy(
    choice: Condition, types: Sequence[Type], values: Sequence[Terms], emit: Emitter
) -> Term:
    """Under each scenario's own policy."""
    game, cells, asking = emit.builder.game, emit.builder.cells, f"choose {choice.name}"
    if asking in emit.bindings:
        raise InputError(f"{choice.name}: a policy cannot ask its own choice.")
    emit.bindings = {**emit.bindings, **dict(zip(choice.takes, values, strict=True)), asking: ()}
    policies = cells.policies(choice)
    which = cells.by_cell([policies.index(policy) for policy in cells.values(choice.name)])
    typed = [game.policy(choice, policy, types, emit.who is not None) for policy in policies]
    cases = [(number, partial(lower, policy)) for number, policy in enumerate(typed)]
    return emit_binary_search(which, cases, emit)[0]


def _facts(
    choice: Condition, types: Sequence[Type], values: Sequence[Terms], emit: Emitter
) -> dict[str, Term]:
    """What the players know of a decision, each as a policy would write it.

    A result is known by its `.row`. A formula that rolls dice or plays a rule is left out.
    """
    builder, facts = emit.builder, {}
    for name, type, (handed, *_) in zip(choice.takes, types, values, strict=True):
        members = sorted(type.members)
        if type.kind is Kind.WORD:
            for word in (word for word in members if '"' not in word):
                facts[f'{name} == "{word}"'] = op(
                    Operator.EQ, handed, builder.game.context.word(word)
                )
        elif type.kind is Kind.TABLE:
            for table in members:
                facts[f"{name} == {table}"] = op(Operator.EQ, handed, builder.first_rows[table])
        else:
            facts[name + ROW if type.kind is Kind.RESULT else name] = handed
    for text in (text for name, text in builder.watch.facts if name == choice.name):
        if fact := builder.game.fact(text, emit.who is not None):
            with suppress(InputError):
                term = scalar(fact, inner := emit.branch())
                if not inner.out:
                    facts.setdefault(text, term)
    return facts
