"""Type-checking statements, and definite assignment analysis of locals."""

from dataclasses import replace

from simcore.compiler import tree
from simcore.compiler.check import functions
from simcore.compiler.check.expressions import draw, narrowed, table, table_and_number
from simcore.compiler.check.functions import call, cost_of, note_change
from simcore.compiler.check.names import as_stored, check_party, variable_of
from simcore.compiler.check.scope import (
    Mode,
    Scope,
    block,
    check_statement,
    coerce,
    constant,
    expression,
    join,
    number,
    operation,
    word_type,
)
from simcore.compiler.ir import Operator
from simcore.compiler.tree import NUMBER, Function, Kind, TypedExpr, TypedStmt, Variable
from simcore.errors import unknown
from simcore.model.settings import Condition
from simcore.model.system import ON_ROLL, PARTY, TRAVELLERS, Max, State, Sum
from simcore.syntax import ast
from simcore.syntax.ast import Node
from simcore.syntax.source import Span

# Assignment


@check_statement.register
def _assign(node: ast.AssignStmt, scope: Scope) -> TypedStmt:
    name, sign = node.target.name, node.sign
    if sign == "let":
        functions.check_local_name(name, node.target.at, scope)
    elif name not in scope.assigned and name not in scope.maybe_assigned:
        return _assign_variable(node, scope)
    if sign in ("+=", "-="):
        operands = [number(node.target, scope), number(node.amount, scope)]
        value = operation(Operator(sign[0]), operands, node.at)
    else:
        value = expression(node.amount, scope)
    return functions.store_local(node, name, value, node.amount.at, scope)


def _assign_variable(node: ast.AssignStmt, scope: Scope) -> TypedStmt:
    field, at = _changeable(node.target, scope), node.target.at
    variable = variable_of(field, scope.context)
    if isinstance(field, State) and field.options and node.sign != "=":
        word = field.options.words[-1]
        raise node.at.error(f'{field.name} holds a word. Set it, as in {field.name} = "{word}".')
    value = as_stored(variable, node.amount, scope)
    if node.sign == "-=":
        value = operation(Operator.SUB, [constant(0), value], node.at)
    note_change(scope, variable.each and not scope.in_view)
    _check_after_rules([variable], at, scope)
    return tree.VariableStore(node, variable, node.sign != "=", value, node.target.site, at)


def _changeable(target: ast.NameExpr, scope: Scope) -> State | Sum | Max:
    name, book = target.name, scope.context.book
    field = functions.field_named(name, scope)
    is_fixed = isinstance(field, State) and field.fixed and scope.mode is Mode.EFFECT
    if isinstance(field, State | Sum | Max) and not is_fixed:
        return field
    if field:
        words = f"the rules work out {name}, so nothing can change it."
    elif name in (PARTY, TRAVELLERS) and PARTY in book.settings:
        meaning = "who set out" if name == PARTY else "who are left"
        words = (
            f"{name} is the number {meaning}, so it cannot be set. To lose one, write "
            "for random traveller: remove traveller."
        )
    elif isinstance(book.settings.get(name), Condition):
        words = (
            f"{name} is a choice. To keep the players' answer, write let answer = choose {name}."
        )
    elif name in book.settings:
        words = (
            f"{name} is a setting, so nothing can change it. To have it change on the way, add "
            f'{name} = "{name}" under [state].'
        )
    else:
        declared = (
            n for n, f in book.fields.items() if isinstance(f, State | Sum | Max) and f.help
        )
        words = (
            f"{unknown('name', name, [*scope.assigned, *declared])} A new count is listed as "
            f'tallies = ["{name}"], and a local starts let {name} = ...'
        )
    raise target.at.error(words)


def _check_after_rules(changed: list[Variable], at: Span, scope: Scope) -> None:
    """Those of these variables, and of all the state whose bounds move with them."""
    reached = list(changed)
    for variable in reached:
        reached += [dependant for dependant in variable.dependants if dependant not in reached]
        if variable.after:
            after_rule(variable, at, scope)


def after_rule(variable: Variable, at: Span, scope: Scope) -> Function:
    rule, field = scope.context.system.rules[variable.after], variable.field
    if len(rule.takes) > 1:
        raise at.error(
            f"{rule.name} is played after {variable.name} changes, and is handed only the old "
            f'value. Write "{rule.name}({rule.takes[0]})".'
        )
    old = word_type(field.options) if isinstance(field, State) and field.options else NUMBER
    view = replace(scope, in_view=scope.in_view or variable.each)
    return functions.rule_for(rule, [old] * len(rule.takes), view, at).function


# Branches and loops


@check_statement.register
def _if(node: ast.IfStmt, scope: Scope) -> TypedStmt:
    test = number(node.test, scope)
    sides = [narrowed(node.test, holds, scope).branch() for holds in (True, False)]
    then, otherwise = block(node.then, sides[0]), block(node.otherwise, sides[1])
    going = [side for side in sides if not side.has_exited]
    scope.has_exited = not going
    first, *others = going or sides
    for side in (first, *others):
        scope.maybe_assigned |= side.maybe_assigned | side.assigned.keys()
    scope.assigned = first.assigned
    for other in others:
        scope.assigned = {
            name: _join_local(local, other.assigned[name], node.at, scope)
            for name, local in first.assigned.items()
            if name in other.assigned
        }
    return tree.TypedIf(node, test, then, otherwise)


def _join_local(first: TypedExpr, second: TypedExpr, at: Span, scope: Scope) -> TypedExpr:
    if first.type == second.type:
        return first
    return replace(first, type=join(first.type, second.type, at, scope.context))


def _enter_loop(body: ast.StmtList, scope: Scope, is_repeated: bool = True) -> Scope:
    """A local that a later line sets is still there in the next round."""
    changes = [n for n in ast.walk_block(body) if isinstance(n, ast.AssignStmt)]
    for target in (change.target for change in changes if is_repeated and change.sign == "let"):
        functions.check_local_name(target.name, target.at, scope)
        scope.maybe_assigned.add(target.name)
    functions.widen_locals({change.target.name for change in changes}, scope)
    return scope.branch()


def _leave_loop(body: Scope, scope: Scope) -> None:
    """For a loop that is sure to play its body."""
    scope.assigned = body.assigned | scope.assigned
    scope.has_exited |= body.has_exited


@check_statement.register
def _while(node: ast.WhileStmt, scope: Scope) -> TypedStmt:
    inner = _enter_loop(node.body, scope)
    test = number(node.test, scope)
    if node.step:
        scope.context.main_loops[node.at] = node.step
    body = block(node.body, inner)
    scope.has_exited |= isinstance(test, tree.Constant) and bool(test.value)
    return tree.TypedWhile(node, test, body, node.step, cost_of([node]), node.at)


@check_statement.register
def _repeat(node: ast.RepeatStmt, scope: Scope) -> TypedStmt:
    times = number(node.times, scope)
    body = block(node.body, inner := _enter_loop(node.body, scope))
    if isinstance(node.times, ast.NumberExpr) and node.times.value >= 1:
        _leave_loop(inner, scope)
    return tree.TypedRepeat(node, times, body, cost_of([node]), node.at)


@check_statement.register
def _for(node: ast.ForStmt, scope: Scope) -> TypedStmt:
    check_party(node.at, scope.context)
    view = replace(scope, in_view=True)
    test, key = (number(part, view) if part else None for part in (node.test, node.by))
    inner = _enter_loop(node.body, scope, is_repeated=node.which == "each")
    inner.in_view = True
    body = block(node.body, inner)
    scope.maybe_assigned |= inner.maybe_assigned | inner.assigned.keys()
    if not node.test:
        _leave_loop(inner, scope)
    key_site = node.by.site if node.by else node.site
    cost = cost_of([node])
    return tree.TypedFor(node, node.which, test, key, key_site, body, cost, node.site, node.at)


@check_statement.register
def _remove(node: ast.RemoveStmt, scope: Scope) -> TypedStmt:
    context = scope.context
    check_party(node.at, context)
    if context.system.procedure:
        raise node.at.error("travellers can leave only in a game that is written in rule text.")
    if not scope.in_view:
        played = [inference.function.name for inference in context.stack]
        how = f" It is reached by way of {', '.join(played)}." * (len(played) > 1)
        raise node.at.error(
            f"no traveller is in view here.{how} Say who leaves, as in for random traveller: "
            "remove traveller."
        )
    note_change(scope)
    context.removes_travellers = True
    _check_after_rules(context.party_dependants, node.at, scope)
    return tree.TypedRemove(node)


# Playing rules, and leaving them


@check_statement.register
def _play(node: ast.CallStmt, scope: Scope) -> TypedStmt:
    values = [expression(value, scope) for value in node.values]
    return tree.Evaluation(node, call(node.name.name, values, node, scope, False))


@check_statement.register
def _return(node: ast.ReturnStmt, scope: Scope) -> TypedStmt:
    assert scope.inference
    value = (
        functions.store_result(expression(node.value, scope), node.at, scope)
        if node.value
        else None
    )
    scope.inference.may_return_nothing |= value is None
    scope.has_exited = True
    return tree.TypedReturn(node, value)


@check_statement.register
def _stop(node: ast.StopStmt, scope: Scope) -> TypedStmt:
    name, fates = node.fate.name, scope.context.system.fates
    if name not in fates:
        words = f'List it under [fates], as {name} = "what befell them".'
        raise node.fate.at.error(f"{unknown('fate', name, fates)} {words}")
    note_change(scope)
    scope.has_exited = True
    return tree.TypedStop(node, name)


# Tables


@check_statement.register
def _roll(node: ast.RollStmt, scope: Scope) -> TypedStmt:
    result = draw(table_and_number(node.table, node.modifier, scope), node, scope)
    if ON_ROLL in scope.context.system.rules:
        return tree.Evaluation(node, call(ON_ROLL, [result], node, scope, False))
    return _taken(result, node, scope)


@check_statement.register
def _take(node: ast.TakeStmt, scope: Scope) -> TypedStmt:
    result = coerce(expression(node.result, scope), Kind.RESULT, node.result.at, scope)
    return _taken(result, node, scope)


def _taken(result: TypedExpr, node: Node, scope: Scope) -> TypedStmt:
    scope.context.tables_used |= result.type.members
    tables = scope.context.tables_of(result.type)
    effects = {table.name: functions.effects_for(table, scope, node.at) for table in tables}
    return tree.TypedTake(node, result, effects, node.site, node.at)


@check_statement.register
def _shuffle(node: ast.ShuffleStmt, scope: Scope) -> TypedStmt:
    deck = table(node.table, scope)
    scope.context.tables_used |= deck.type.members
    for source in scope.context.tables_of(deck.type):
        if not source.deck:
            raise node.table.at.error(f"{source.name} is not a deck. Add deck = true to the table.")
    note_change(scope)
    return tree.TypedShuffle(node, deck, node.table.at)


@check_statement.register
def _say(node: ast.SayStmt, scope: Scope) -> TypedStmt:
    message = "say only shows values. Put this in a local first, with let."
    inner = replace(scope, no_dice_message=message, inference=None)
    parts = [part if isinstance(part, str) else expression(part, inner) for part in node.parts]
    return tree.TypedSay(node, parts)
