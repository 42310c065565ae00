"""Rules and the effects of tables, each checked once for each set of types that it is handed.

That is monomorphisation. The types of locals and results are inferred with a worklist (Kildall,
1973): each starts as narrow as it can be, and when one widens, its users are checked again.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from simcore.compiler import tree
from simcore.compiler.check.scope import (
    Inference,
    Mode,
    Scope,
    SymbolTables,
    block,
    coerce,
    join,
    wrong_count,
)
from simcore.compiler.tree import ANY, Function, Type, TypedBlock, TypedExpr
from simcore.errors import unknown
from simcore.model.system import Field, Max, Rule, State, Sum
from simcore.syntax import ast
from simcore.syntax.ast import Node
from simcore.syntax.parser import FORMS
from simcore.syntax.source import Span, Text
from simcore.tables.table import Table

MAX_FUNCTIONS, MAX_NESTING = 3_000, 250
TOO_MANY_FUNCTIONS = (
    f"rules and tables play each other more than {MAX_NESTING} deep, or in more than "
    f"{MAX_FUNCTIONS:,} ways. Simplify them."
)
#: A roll, and playing a rule, each take about as long as this many statements.
_COST_OF_DICE, _COST_OF_A_CALL = 8, 4
_INSTEAD = {
    "break": "Test for it in the loop's while, or leave the whole rule with return.",
    "continue": "Put the rest of the round under an if.",
    "pass": "Leave out a branch that does nothing.",
    **dict.fromkeys(("remove", "kill", "die"), "For one who leaves, write remove traveller."),
    "print": 'Write say "some words".',
    **dict.fromkeys(("end", "endif"), "A block ends where its indent does. Leave this out."),
}


def call(
    name: str, values: Sequence[TypedExpr], node: Node, scope: Scope, is_used: bool
) -> TypedExpr:
    """A rule is played. With `is_used`, it must give something back."""
    system, at = scope.context.system, node.at
    if name in system.actions and name not in system.rules and not values:
        return tree.PythonCall(ANY, (), system.actions[name])
    if name not in system.rules:
        raise at.error(_why_no_rule(name, scope.context))
    rule = system.rules[name]
    if len(values) != len(rule.takes):
        raise at.error(f"{wrong_count(name, len(rule.takes), len(values))} Write {rule.heading}.")
    if scope.no_dice_message or scope.mode is Mode.SETTINGS:
        raise at.error(scope.no_dice_message or "here a formula can use only settings.")
    callee = rule_for(rule, [value.type for value in values], scope, at)
    if is_used:
        if scope.inference:
            callee.users[scope.inference] = at
            scope.inference.rolls |= callee.rolls
            scope.inference.reads_highest = scope.inference.reads_highest or callee.reads_highest
        _check_result(callee, at)
    result = callee.function.result if is_used else ANY
    return tree.FunctionCall(result, tuple(values), callee.function, node.site, at)


def rule_for(rule: Rule, types: Sequence[Type], scope: Scope, at: Span) -> Inference:
    function = Function(rule.name, True, tuple(zip(rule.takes, types, strict=True)), scope.in_view)
    return _instantiate(function, partial(_check_rule, rule), scope, at)


def effects_for(table: Table, scope: Scope, at: Span) -> Function:
    function = Function(table.name, False, (), scope.in_view)
    return _instantiate(function, partial(_check_effects, table), scope, at).function


def _instantiate(
    function: Function, check_body: Callable[[Scope], None], caller: Scope, at: Span
) -> Inference:
    context = caller.context
    key = (function.name, function.is_rule, function.parameters, function.in_view)
    callee = context.functions.get(key)
    if callee is None:
        if len(context.functions) >= MAX_FUNCTIONS or len(context.stack) >= MAX_NESTING:
            raise at.error(TOO_MANY_FUNCTIONS)
        callee = context.functions[key] = Inference(function, check_body)
        _infer(callee, context)
        while context.worklist and not context.stack:
            _infer(context.worklist.popitem()[0], context)
    if callee.has_side_effects:
        if not caller.is_playing:
            raise at.error(f"{function.name} changes things, so only a rule can play it.")
        note_change(caller, callee.changes_everyone and not caller.in_view)
    return callee


def _infer(inference: Inference, context: SymbolTables) -> None:
    """Check its body until its locals have all the types that they need."""
    context.stack.append(inference)
    while True:
        context.worklist.pop(inference, None)
        inference.reads_highest = None
        inference.check_body(Scope(context, Mode.RULE, inference, inference.function.in_view))
        if inference not in context.worklist:
            break
    context.stack.pop()
    for at in inference.users.values():
        _check_result(inference, at)


def _check_result(callee: Inference, at: Span) -> None:
    if callee.may_return_nothing:
        raise at.error(
            f"{callee.function.name} can end without giving a value. End every way through it "
            "with return and a value."
        )


def note_change(scope: Scope, is_for_everyone: bool = False) -> None:
    """The function being checked changes the journey; perhaps every traveller at one stroke."""
    if inference := scope.inference:
        inference.has_side_effects = True
        inference.changes_everyone |= is_for_everyone
        if is_for_everyone and inference.rolls and inference.reads_highest:
            scope.context.one_roll_for_all[inference.reads_highest] = None


def _why_no_rule(name: str, context: SymbolTables) -> str:
    if name in context.book.tables:
        return f"{name} is a table. Write roll {name}."
    if name in context.book.fields:
        return f"this changes nothing. Write {name} += 1, or {name} = 1."
    if name in _INSTEAD:
        return f"there is no {name}. {_INSTEAD[name]}"
    known = [*context.system.rules, *context.system.actions]
    return f"{unknown('rule', name, known)} A statement can be {FORMS}."


def _check_rule(rule: Rule, scope: Scope) -> None:
    assert scope.inference
    function, at = scope.inference.function, Span(rule.text, 0, 0)
    scope.is_shipped = scope.context.is_shipped(rule.text)
    statements = scope.context.book.statements(rule.text)
    body: TypedBlock = []
    for name, type in function.parameters:
        check_local_name(name, at, scope)
        body.append(store_local(None, name, tree.LocalRead(type, (), f"{name} given"), at, scope))
    function.body = body + block(statements, scope)
    function.cost = _cost_of_text(rule.text, statements, scope.context)
    scope.inference.may_return_nothing |= not scope.has_exited


def _check_effects(table: Table, outer: Scope) -> None:
    assert outer.inference
    book, function = outer.context.book, outer.inference.function

    def effect(text: Text) -> TypedBlock:
        if not text.words:
            return []
        statements = book.statements(text, is_effect=True)
        function.cost = max(function.cost, _cost_of_text(text, statements, outer.context))
        assert outer.inference
        outer.inference.reads_highest, outer.inference.rolls = None, False
        return block(
            statements,
            replace(outer, mode=Mode.EFFECT, assigned={}, maybe_assigned=set(), label=text),
        )

    table_effect, *row_effects = book.effects(table)
    common, rows = effect(table_effect), []
    for text, run in groupby(range(len(row_effects)), row_effects.__getitem__):
        places = list(run)
        rows.append(tree.RowEffect(places[0], places[-1], effect(text)))
    function.body = [tree.TableEffects(None, table.name, common, rows)]


def _cost_of_text(text: Text, statements: Sequence[Node], context: SymbolTables) -> int:
    if text not in context.costs:
        context.costs[text] = cost_of(statements)
    return context.costs[text]


def cost_of(statements: Sequence[Node]) -> int:
    """What playing these statements takes from a journey's allowance, by their text alone."""
    nodes = ast.walk_block(statements)
    rolls = sum(isinstance(node, (ast.DiceExpr, ast.CountExpr, ast.RollStmt)) for node in nodes)
    calls = sum(isinstance(node, (ast.CallStmt, ast.TakeStmt, ast.CallExpr)) for node in nodes)
    return 1 + len(nodes) // 5 + _COST_OF_DICE * rolls + _COST_OF_A_CALL * calls


# Locals and results


def field_named(name: str, scope: Scope) -> Field | None:
    context = scope.context
    if scope.is_shipped and name in context.book.tallies:
        return context.shipped_fields.get(name)
    return context.book.fields.get(name)


def check_local_name(name: str, at: Span, scope: Scope) -> None:
    field = field_named(name, scope)
    if isinstance(field, State | Sum | Max):
        raise at.error(
            f"{name} is {'state' if isinstance(field, State) else 'a tally'} already, so it cannot "
            f"be a local too. To change it, write {name} = ..., or use another name."
        )


def store_local(
    source: Node | None, name: str, value: TypedExpr, at: Span, scope: Scope
) -> tree.TypedStmt:
    inference, context = scope.inference, scope.context
    assert inference
    known = inference.locals.get((scope.label, name))
    wider = join(known, value.type, at, context) if known else value.type
    inference.locals[scope.label, name] = wider
    if known and wider != known:
        context.worklist[inference] = None
    value = coerce(value, wider.kind, at, scope)
    scope.assigned[name] = tree.LocalRead(value.type, (), name)
    return tree.LocalStore(source, name, value)


def widen_locals(names: set[str], scope: Scope) -> None:
    """On entering a loop that sets these, each may hold whatever it is ever given."""
    assert scope.inference
    for name in names & scope.assigned.keys():
        scope.assigned[name] = tree.LocalRead(scope.inference.locals[scope.label, name], (), name)


def store_result(value: TypedExpr, at: Span, scope: Scope) -> TypedExpr:
    inference, context = scope.inference, scope.context
    assert inference
    known = inference.function.result
    wider = inference.function.result = join(known, value.type, at, context)
    if wider != known:
        context.worklist |= dict.fromkeys(inference.users)
        if known.kind not in (wider.kind, tree.Kind.ANY):  # so the earlier returns must change
            context.worklist[inference] = None
    return coerce(value, wider.kind, at, scope)
