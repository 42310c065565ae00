"""Name resolution: what a name means where it stands, and the declarations that it leads to.

A local comes first; then state, a tally or a formula; then a setting; and last the names that
rule text provides, so that a game's own names always keep their meaning.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from simcore.compiler import ir, tree
from simcore.compiler.check.functions import field_named
from simcore.compiler.check.scope import (
    Mode,
    Scope,
    SymbolTables,
    check_expression,
    coerce,
    constant,
    expression,
    number,
    operation,
    option_at,
    place_among,
    row_of,
    whole,
    word_type,
)
from simcore.compiler.ir import Operator
from simcore.compiler.tree import NUMBER, Kind, Type, TypedExpr, Variable
from simcore.errors import canonical, quoted, unknown
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Choice, Condition, RouteSetting, Setting, is_per_traveller
from simcore.model.system import (
    ARRIVED,
    FATE,
    LASTED,
    PARTY,
    TRAVELLERS,
    Computed,
    Derived,
    Field,
    Max,
    State,
    Sum,
)
from simcore.syntax.ast import (
    CallExpr,
    CountExpr,
    DiceExpr,
    FigureExpr,
    NameExpr,
    Node,
    NumberExpr,
    walk,
)
from simcore.syntax.parser import MAX_DEPTH, parse_formula
from simcore.syntax.source import Span, Text

_THE_FATE = tree.SymbolRead(NUMBER, (), ir.FATE)


@check_expression.register
def _name(node: NameExpr, scope: Scope) -> TypedExpr:
    name = node.name
    if scope.mode is Mode.GOAL:
        return _figure(node, scope)
    if name in scope.assigned:
        return scope.assigned[name]
    if name in scope.maybe_assigned:
        raise node.at.error(
            f"{name} may not be set here, since its let is not on every way to this line. "
            f"Write let {name} = 0 before the if or the loop, or give the local another name."
        )
    found = _declared(node, scope)
    if name in scope.context.book.tables and scope.is_playing:
        table = table_named(name, scope.context)
        if found is None:
            return table
        if found.type.kind is Kind.NUMBER:
            return tree.Pair(table.type._replace(kind=Kind.NUMBER_OR_TABLE), (found, table))
    if found := found or _builtin(node, scope):
        return found
    raise node.at.error(_why_unknown(name, scope))


@check_expression.register(FigureExpr)
def _figure(node: Node, scope: Scope) -> TypedExpr:
    return tree.SymbolRead(NUMBER, (), goal_symbol(node))


def goal_symbol(node: Node) -> ir.Symbol:
    """What holds a figure, or a setting, that a goal names."""
    return ir.internal(repr(node))


def table_named(name: str, context: SymbolTables) -> TypedExpr:
    return constant(context.first_rows[name], Type(Kind.TABLE, frozenset([name])))


def _declared(node: NameExpr, scope: Scope) -> TypedExpr | None:
    name, book = node.name, scope.context.book
    field = field_named(name, scope)
    is_formula = isinstance(field, Computed) and isinstance(field.value, Text)
    if scope.mode is Mode.SETTINGS and (
        scope.no_dice_message or name in book.settings or not is_formula
    ):
        field = None
    if scope.is_at_end:
        if name == ARRIVED:
            return operation(Operator.EQ, [_THE_FATE, constant(0)], node.at)
        if name == FATE:
            return _THE_FATE
        if name not in scope.reading:
            field = book.derived.get(name, field)
        if field and (field.help or scope.mode is Mode.METRIC):
            return _at_end(field, node, scope)
        field = None
    is_own_bound = scope.bound_of is not None and scope.bound_of.name == name
    if field and not isinstance(field, Derived) and not is_own_bound:
        return _field(field, node, scope)
    setting = book.settings.get(name)
    if setting and not isinstance(setting, Condition | RouteSetting):
        return read_setting(setting, node.at, scope)
    if book.system.prepare and name in scope.context.prepared:
        return tree.SettingRead(NUMBER, (), name, False, None, node.at)
    if name in ("traveller", "traveler") and PARTY in book.settings:
        return _own_or_highest(tree.TravellerNumber(NUMBER, ()), node.at, scope)
    return None


def _builtin(node: NameExpr, scope: Scope) -> TypedExpr | None:
    book = scope.context.book
    if scope.is_at_end and node.name in book.system.fates:
        fate = constant([*book.system.fates].index(node.name) + 1)
        return operation(Operator.EQ, [_THE_FATE, fate], node.at)
    if scope.is_at_end and node.name == LASTED and LASTED not in book.names:
        return _declared(replace(node, name=book.duration), replace(scope, cut_off=True))
    if node.name in (TRAVELLERS, "travelers"):
        return aggregate(Operator.ADD, constant(1), ("", 0), node.at, scope)
    return None


def _known_words(book: Rulebook) -> dict[str, tuple[str, str]]:
    results = (row.result for table in book.tables.values() for row in table.rows)
    options = (word for options in book.options.values() for word in options.words)
    return {canonical(word): ("A result", word) for word in results} | {
        canonical(word): ("An option", word) for word in options
    }


def _how_to_read_part(name: str, scope: Scope) -> str:
    """For an option's value or a table's column, which is named without its owner."""
    book = scope.context.book
    for owner, options in book.options.items():
        if name in options.values.get(options.words[0], ()):
            if owner not in book.fields and isinstance(book.settings.get(owner), Condition):
                return (
                    f"{name} is a value of the choice {owner}. Ask with let answer = choose "
                    f"{owner}, and then read answer.{name}."
                )
            return f"{name} is a value of {owner}. Write {owner}.{name}."
    in_effect = scope.mode is Mode.EFFECT
    tables = [table for table in book.tables.values() if name in table.columns]
    if tables or (in_effect and name in ("result", "row")):
        table, part = (tables[0].name, name) if len(tables) == 1 else ("TABLE", "COLUMN")
        problem = "an effect cannot read its own row" if in_effect else f"{name} is a column"
        return (
            f"{problem}. In a rule, write let row = draw({table}), and then read "
            f"row.{name if tables else part}. To do the row's effect too, add take row."
        )
    return ""


def _why_unknown(name: str, scope: Scope) -> str:
    book = scope.context.book
    if scope.mode is Mode.SETTINGS and name in book.fields:
        return f"{name} changes as the journey goes on. Here a formula can use only settings."
    if name in book.metrics:
        return f"{name} is a result, worked out at the end, so no rule can read it."
    if isinstance(book.settings.get(name), Condition):
        if scope.is_at_end:
            return f"{name} is a choice. To ask about it, count its answers in a tally."
        return f"{name} is a choice. To ask the players, write choose {name}."
    if name in book.system.rules and not scope.is_at_end:
        return f"{name} is a rule. For what it gives back, write {name}()."
    if name in book.system.fates:
        return f"{name} is a fate, which no rule can read. To end so, write stop {name}."
    if found := _known_words(book).get(name):
        kind, word = found
        # Any text but a rule is itself typed between double quotes.
        is_rule = scope.mode is Mode.RULE and not scope.reading
        mark = '"' if is_rule or "'" in word else "'"
        return f"unknown name {quoted(name)}. {kind} goes in quotes: {mark}{word}{mark}."
    if scope.is_playing and (advice := _how_to_read_part(name, scope)):
        return advice
    if re.fullmatch(r"\w+d\d+", name) and name.rpartition("d")[0] in {*book.names, *scope.assigned}:
        return "to count dice by a name, put it in brackets: ({})d{}.".format(*name.rsplit("d", 1))
    numbers = [n for n, s in book.settings.items() if not isinstance(s, Condition)]
    fields = [f.name for f in book.fields.values() if f.help and scope.mode is not Mode.SETTINGS]
    known = [*scope.assigned, *(book.metrics if scope.is_at_end else ()), *fields, *numbers]
    return unknown("name", name, dict.fromkeys(known))


# Travellers


def check_party(at: Span, context: SymbolTables) -> None:
    if PARTY not in context.book.settings:
        raise at.error(f"travellers need a setting {PARTY}. Add {PARTY} = 4 under [settings].")


def aggregate(
    operator: Operator, value: TypedExpr, site: tuple[str, int], at: Span, scope: Scope
) -> TypedExpr:
    check_party(at, scope.context)
    if scope.bound_of and scope.bound_of not in scope.context.party_dependants:
        scope.context.party_dependants.append(scope.bound_of)
        scope.bound_of.has_moving_bound = True
    is_present: TypedExpr = tree.IsPresent(NUMBER, ())
    if scope.is_whole_trip:
        is_present = stage_total("is present", is_present, "last", each=True)
    return tree.Aggregate(NUMBER, (value, is_present), operator, site, at)


def _own_or_highest(
    value: TypedExpr, at: Span, scope: Scope, site: tuple[str, int] = ("", 0)
) -> TypedExpr:
    """The value for the traveller in view, or else the highest."""
    if scope.in_view:
        return value
    if value.type.kind is Kind.WORD:
        name, word = at.words, min(value.type.members, default="")
        advice = "Use for each traveller:, or" if scope.is_playing else "To"
        raise at.error(
            f"each traveller has their own {name}. {advice} count them, "
            f'{"as in" if scope.is_playing else "write"} total({name} == "{word}").'
        )
    if scope.inference and not scope.inference.reads_highest and not scope.reading:
        scope.inference.reads_highest = at
    return aggregate(Operator.MAX, coerce(value, Kind.NUMBER, at, scope), site, at, scope)


# Settings, state and tallies


def read_setting(setting: Setting, at: Span, scope: Scope) -> TypedExpr:
    context, each = scope.context, is_per_traveller(setting)
    context.settings_read.add(setting.name)
    read = tree.SettingRead(NUMBER, (), setting.name, each, None, at)
    if isinstance(setting, Choice):
        read.type = word_type(setting.options)
        read.numbers = {word: context.word(word) for word in setting.choices}
    return _own_or_highest(read, at, scope) if each else read


def _field(field: Field, node: NameExpr, scope: Scope) -> TypedExpr:
    if isinstance(field, Computed):
        return _formula(field, node, scope)
    assert isinstance(field, State | Sum | Max)
    variable = variable_of(field, scope.context)
    if scope.bound_of and scope.bound_of not in variable.dependants:
        variable.dependants.append(scope.bound_of)
        scope.bound_of.has_moving_bound = True
    read: TypedExpr = tree.VariableRead(NUMBER, (), variable)
    if isinstance(field, State) and field.options:
        read = option_at(read, field.options, scope)
    return _own_or_highest(read, node.at, scope) if variable.each else read


def variable_of(field: State | Sum | Max, context: SymbolTables) -> Variable:
    """With its start and its bounds, which are checked when it is first named."""
    key = (field.name, isinstance(field, Sum) and field.name in context.book.tallies)
    if key not in context.variables:
        each = isinstance(field, State) and field.per_traveller
        variable = context.variables[key] = Variable(field, key[1], each, constant(0))
        if isinstance(field, State):
            _check_state(field, variable, context)
    return context.variables[key]


def _check_state(state: State, variable: Variable, context: SymbolTables) -> None:
    book, name = context.book, state.name
    start = formula_tree(book, state.start, f"the start of {name}")
    if variable.each:
        formulas = (Span(value, 0, 0) for value in vars(state).values() if isinstance(value, Text))
        check_party(next(formulas, start.at), context)
    is_bare_word = isinstance(start, NameExpr) and start.name not in book.names
    if is_bare_word and not state.options and canonical(start.at.words) in _known_words(book):
        raise start.at.error(
            f"to have {name} hold words, list them all: "
            f'{name} = {{ options = ["{start.at.words}", ...], start = "{start.at.words}" }}.'
        )
    variable.start = as_stored(variable, start, Scope(context, Mode.SETTINGS, None, variable.each))

    def bound(text: int | str | Text | None) -> TypedExpr | None:
        if text is None:
            return None
        scope = Scope(context, Mode.RULE, None, variable.each, bound_of=variable)
        scope.no_dice_message = "a bound cannot roll dice, or play a rule."
        scope.is_shipped = context.is_shipped(text)
        return as_stored(variable, formula_tree(book, text, f"a bound of {name}"), scope)

    variable.ceiling, variable.floor = bound(state.ceiling), bound(state.floor)
    low, high = (_plain_bound(limit) for limit in (variable.floor, variable.ceiling))
    if low is not None and high is not None and low > high:
        at = formula_tree(book, state.floor or 0).at
        raise at.error(f"the min of {name} is more than its max, {high}. Swap them.")
    if state.after:
        variable.after, rules = canonical(state.after.words), context.system.rules
        if variable.after not in rules:
            at = Span(state.after, 0, len(state.after.words))
            raise at.error(unknown("rule", variable.after, rules))


def _plain_bound(bound: TypedExpr | None) -> float | None:
    inner = bound.operands[0] if isinstance(bound, tree.WholeCast) else bound
    return inner.value if isinstance(inner, tree.Constant) else None


def as_stored(variable: Variable, node: Node, scope: Scope) -> TypedExpr:
    """The value of `node`, as the variable holds it."""
    field, name = variable.field, variable.name
    if isinstance(field, State) and field.options:
        return place_among(field.options, name, node, scope)
    if isinstance(field, State):
        value = expression(node, scope)
        if value.type.kind is Kind.WORD or (value.type.kind is Kind.RESULT and not scope.bound_of):
            words = coerce(value, Kind.WORD, node.at, scope).type.members
            listed = ", ".join(f'"{word}"' for word in sorted(words)[:20])
            tables = scope.context.tables_of(value.type) if value.type.kind is Kind.RESULT else []
            or_worth = "".join(f" Or read its .{(*of.columns, 'worth')[0]}." for of in tables[:1])
            raise node.at.error(
                f"this is a {value.type.kind}, and {name} holds a number. To have it hold words, "
                f"write {name} = {{ options = [{listed}] }} under [state].{or_worth}"
            )
        value = coerce(value, Kind.NUMBER, node.at, scope)
        advice = f" To keep fractions, give {name} decimals = true under [state]."
    else:
        value = number(node, scope)
        advice = (
            f" To keep fractions, list the tallies under [tallies], with "
            f"{name} = {{ decimals = true }}."
        )
    return value if field.decimals else whole(value, node.at, advice)


# Formulas and metrics


def _formula(field: Computed, node: NameExpr, scope: Scope) -> TypedExpr:
    text, context = field.value, scope.context
    if not isinstance(text, Text):
        return tree.PythonCall(NUMBER, (), text)
    if field.name in scope.reading or len(scope.reading) >= MAX_DEPTH:
        raise node.at.error(f"the formula {field.name} is worked out from itself. Use a rule.")
    inner = scope.without_locals()
    inner.reading, inner.is_shipped = (*scope.reading, field.name), context.is_shipped(text)
    inner.mode = Mode.METRIC if scope.mode is Mode.QUESTION else scope.mode
    inner.in_view |= field.per_traveller
    value, (label, count) = expression(formula_tree(context.book, text), inner), node.site
    if inner.in_view and not scope.in_view:
        return _own_or_highest(value, node.at, scope, (f"{label} ", count))
    return tree.AtSite(value.type, (value,), (label if scope.in_view else f"{label} None", count))


def _at_end(field: Field, node: NameExpr, scope: Scope) -> TypedExpr:
    book, name = scope.context.book, field.name
    if scope.is_whole_trip and is_by_stage(book, field):
        in_stage = replace(scope, is_whole_trip=False, cut_off=True)
        key = f"{name} at the end" if isinstance(field, Derived) else name
        each = scope.in_view and not isinstance(field, Sum | Max | Derived)
        value = stage_total(key, _at_end(field, node, in_stage), join_of(book, field), each)
    elif isinstance(field, Derived):
        value = _metric(field, node, scope)
    else:
        value = _field(field, node, scope)
    if name in book.times and book.system.fates and not scope.cut_off:
        time = coerce(value, Kind.NUMBER, node.at, scope)
        return tree.Conditional(NUMBER, (_THE_FATE, constant(float("inf")), time))
    return value


def stage_total(name: str, value: TypedExpr, join: str, each: bool = False) -> TypedExpr:
    if value.type.kind is Kind.RESULT:
        return tree.Pair(value.type, (stage_total(name, row_of(value), join, each), constant(0)))
    return tree.StageTotal(value.type, (), name, value, join, each)


def _metric(field: Derived, node: NameExpr, scope: Scope) -> TypedExpr:
    context, name = scope.context, field.name
    key, size_before = (name, scope.is_whole_trip), context.size
    if key in context.metrics:
        context.grow(node.at, context.metrics[key][1])
        return context.metrics[key][0]
    if len(scope.reading) >= MAX_DEPTH:
        raise node.at.error(f"metrics rest on each other more than {MAX_DEPTH} deep.")
    inner = Scope(context, Mode.METRIC, is_whole_trip=scope.is_whole_trip)
    inner.reading, inner.cut_off = (*scope.reading, name), name in context.book.times
    inner.is_shipped = context.is_shipped(field.formula)
    value = number(formula_tree(context.book, field.formula, f"the metric {name}"), inner)
    read = tree.MetricRead(NUMBER, (value,), name)
    context.metrics[key] = read, context.size - size_before
    return read


# Trips in stages. A ratio of two tallies must be worked out once, from their totals. A figure that
# reads a staged setting, or state that starts afresh, has no one value, so its values are joined.


def formula_tree(book: Rulebook, text: Text | str | float, place: str = "") -> Node:
    """The tree of a declared formula. `place` is where one from Python is said to stand."""
    if isinstance(text, int | float):
        return NumberExpr(text)
    text = Text(text, place) if isinstance(text, str) else text
    return _parsed(text, text.place, text.after, book.names)


@lru_cache(maxsize=4_096)
def _parsed(text: Text, _place: str, _after: int, names: frozenset[str]) -> Node:
    return parse_formula(text, names).tree


def is_by_stage(book: Rulebook, field: Field) -> bool:
    if field.name in book.system.stages.joined:
        return True
    if isinstance(field, Derived):
        return rests_on_stage(book, formula_tree(book, field.formula), field.name)
    if isinstance(field, Computed) and isinstance(field.value, Text):
        return rests_on_stage(book, formula_tree(book, field.value))
    return True


def join_of(book: Rulebook, field: Field) -> str:
    """How its values in the stages are joined: "+", "highest", "first" or "last"."""
    stages = book.system.stages
    is_added = isinstance(field, Sum | Derived) or (
        isinstance(field, State) and field.metric and field.name not in stages.carried
    )
    default = "highest" if isinstance(field, Max) else "+" if is_added else "last"
    return stages.joined.get(field.name, default)


def rests_on_stage(book: Rulebook, tree: Node, metric: str = "") -> bool:
    """Another metric that it reads is joined already, so only formulas are looked into."""
    for node in _walk_through_formulas(book, tree):
        if isinstance(node, NameExpr):
            if (node.name == metric or node.name not in book.derived) and _varies(book, node.name):
                return True
        elif rolls_dice(node) and reads_totals(book, node):
            return True
    return False


def rolls_dice(node: Node) -> bool:
    is_call = isinstance(node, CallExpr) and node.name in ("draw", "redraw")
    return is_call or isinstance(node, DiceExpr | CountExpr)


def reads_totals(book: Rulebook, tree: Node) -> bool:
    names = (node.name for node in _walk_through_formulas(book, tree) if isinstance(node, NameExpr))
    return any(
        name in book.derived or isinstance(book.fields.get(name), Sum | Max) for name in names
    )


def _walk_through_formulas(book: Rulebook, tree: Node) -> Iterator[Node]:
    """The nodes of a formula, and of each named formula that it reads or rule that it plays."""
    seen, waiting, unplayed = set(), [tree], dict(book.system.rules)
    while waiting:
        for node in walk(waiting.pop()):
            yield node
            if isinstance(node, CallExpr) and node.name in unplayed:
                waiting += book.statements(unplayed.pop(node.name).text)
            elif isinstance(node, NameExpr) and node.name not in seen:
                seen.add(node.name)
                field = book.fields.get(node.name)
                if isinstance(field, Computed) and isinstance(field.value, Text):
                    waiting.append(formula_tree(book, field.value))


def _varies(book: Rulebook, name: str) -> bool:
    field, stages = book.fields.get(name), book.system.stages
    if isinstance(field, State):
        return name not in stages.carried
    if isinstance(field, Computed):
        return not isinstance(field.value, Text)
    setting = None if isinstance(field, Sum | Max) else book.settings.get(name)
    while setting and not (setting.staged or setting.name in stages.first_only):
        setting = book.settings.get(setting.stand_in)
    return setting is not None
