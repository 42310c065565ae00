"""Type-checking formulas: operators, dice, tables, members, functions and choices."""

from collections.abc import Sequence
from dataclasses import replace

from simcore.compiler import tree
from simcore.compiler.check.functions import call, note_change
from simcore.compiler.check.names import (
    aggregate,
    read_setting,
    reads_totals,
    rolls_dice,
    stage_total,
    table_named,
)
from simcore.compiler.check.scope import (
    Scope,
    by_row,
    by_word,
    check_expression,
    coerce,
    constant,
    expression,
    join,
    number,
    operation,
    option_at,
    place_among,
    whole,
    wrong_count,
)
from simcore.compiler.ir import Operator
from simcore.compiler.tree import ANY, NUMBER, Kind, Type, TypedExpr
from simcore.dice.distribution import pool_of
from simcore.errors import InputError, canonical, quoted, unknown
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Choice, Condition, Options, RouteSetting, Setting
from simcore.model.system import PARTY
from simcore.syntax import ast
from simcore.syntax.ast import COMPARISONS, Formula, NameExpr, Node
from simcore.syntax.parser import MAX_DEPTH
from simcore.syntax.source import Span
from simcore.tables.table import Table

#: Each function, with the least and most values that it takes.
FUNCTIONS = {
    "abs": (1, 1), "total": (1, 1), "highest": (1, 1), "lowest": (1, 1), "given": (1, 1),
    "draw": (1, 2), "redraw": (1, 1), "along": (2, 2), "count": (1, 1),
}  # fmt: skip
_NO_SUCH = {
    **dict.fromkeys(("floor", "int"), "to round down, write //, as in x // 1, or x // 2 to halve."),
    "ceil": "to round up, write -(-x // 1). To halve and round up, write (x + 1) // 2.",
    "round": "to round to the nearest, write (x + 0.5) // 1.",
    **dict.fromkeys(("chance", "random"), "luck comes from dice. For 25%, write 1d100 <= 25."),
    "sum": "to add up over the travellers, write total(x).",
}
_NOT_FORMULAS = (ast.WhileStmt, ast.RepeatStmt, ast.ForStmt)
_NO_FORMULA = (
    "a trip in stages has its totals only when it is over, and only a short rule can be played "
    "then. Write it with let, if and return alone, or keep its result in a tally."
)
_AGGREGATES = {"total": Operator.ADD, "highest": Operator.MAX, "lowest": Operator.MIN}


@check_expression.register
def _number(node: ast.NumberExpr, scope: Scope) -> TypedExpr:
    return constant(node.value)


@check_expression.register
def _string(node: ast.StringExpr, scope: Scope) -> TypedExpr:
    return constant(scope.context.word(node.words), Type(Kind.WORD, frozenset([node.words])))


# Operators


def _conditional(test: TypedExpr, sides: Sequence[TypedExpr], at: Span, scope: Scope) -> TypedExpr:
    type = join(sides[0].type, sides[1].type, at, scope.context)
    return tree.Conditional(type, (test, *(coerce(s, type.kind, at, scope) for s in sides)))


@check_expression.register
def _operation(node: ast.OpExpr, scope: Scope) -> TypedExpr:
    sign, parts, at = node.signs[0], node.parts, node.at
    if sign == "if":
        test = number(parts[0], scope)
        sides = [
            expression(part, narrowed(parts[0], holds, scope))
            for part, holds in zip(parts[1:], (True, False), strict=True)
        ]
        return _conditional(test, sides, at, scope)
    if sign in (*COMPARISONS, "in", "not in"):
        return _comparisons(node, scope)
    operands = []
    for part in parts:
        operands.append(number(part, scope))
        if sign in ("and", "or"):
            scope = narrowed(part, sign == "and", scope)
    return operation(Operator(sign), operands, at)


def narrowed(test: Node, holds: bool, scope: Scope) -> Scope:
    """Type narrowing: where `result in sky` holds, that local is a result of `sky` alone."""
    match test:
        case ast.OpExpr(("in" | "not in" as sign,), (NameExpr(name), NameExpr(table))):
            local = scope.assigned.get(name)
            is_table = table in scope.context.book.tables and table not in scope.assigned
            if local and local.type.kind is Kind.RESULT and is_table:
                is_in, members = holds == (sign == "in"), local.type.members
                type = Type(Kind.RESULT, members & {table} if is_in else members - {table})
                return replace(scope, assigned={**scope.assigned, name: replace(local, type=type)})
        case ast.OpExpr(("not",), (part,)):
            return narrowed(part, not holds, scope)
        case ast.OpExpr(("and" | "or" as sign,), parts) if holds == (sign == "and"):
            for part in parts:
                scope = narrowed(part, holds, scope)
    return scope


def _comparisons(node: ast.OpExpr, scope: Scope) -> TypedExpr:
    """`a < b < c` is `a < b and b < c`, with `b` worked out once."""
    context, tests = scope.context, []
    left = expression(node.parts[0], scope)
    for link, sign in enumerate(node.signs):
        (first, second), size_before = node.parts[link : link + 2], context.size
        is_membership = sign in ("in", "not in")
        if is_membership and left.type.kind is Kind.WORD:
            raise first.at.error(
                'only a result is in a table. Test a word in full, as in x == "Rain" or '
                'x == "Snow".'
            )
        right = again = table(second, scope) if is_membership else expression(second, scope)
        if link + 1 < len(node.signs):
            context.grow(second.at, context.size - size_before)
            may_play = scope.is_playing and not scope.no_dice_message
            right = tree.Binding(right.type, (right,), key := object(), may_play)
            again = tree.BindingRead(right.type, (), key)
        if is_membership:
            context.tables_used |= right.type.members
            result = coerce(left, Kind.RESULT, first.at, scope)
            its_table = by_row(result, NUMBER, lambda of, _: context.first_rows[of.name], scope)
            operator = Operator.EQ if sign == "in" else Operator.NE
            tests.append(operation(operator, [its_table, right], node.at))
        else:
            tests.append(_compared(Operator(sign), [(left, first), (right, second)], node, scope))
        left = again
    return tests[0] if len(tests) == 1 else operation(Operator.AND, tests, node.at)


def _compared(
    operator: Operator, sides: list[tuple[TypedExpr, Node]], node: Node, scope: Scope
) -> TypedExpr:
    kinds = {value.type.kind for value, _ in sides}
    if Kind.ANY in kinds:
        return tree.Unreachable(NUMBER, tuple(value for value, _ in sides))
    kind = Kind.NUMBER
    if operator in (Operator.EQ, Operator.NE):
        if kinds <= {Kind.WORD, Kind.RESULT}:
            kind = Kind.WORD
            for (value, _), (_, other) in (sides, sides[::-1]):
                if isinstance(other, ast.StringExpr):
                    _check_spelling(value, other, scope)
        elif kinds == {Kind.TABLE}:
            kind = Kind.TABLE
    left, right = (coerce(value, kind, part.at, scope) for value, part in sides)
    if kind is Kind.WORD and isinstance(left, tree.Subscript) and isinstance(right, tree.Constant):
        places = [n for n, word in enumerate(left.numbers, left.first) if word == right.value]
        if len(places) == 1:  # then its place will do, with no lookup
            left, right = left.operands[0], constant(places[0])
    return operation(operator, [left, right], node.at)


def _check_spelling(value: TypedExpr, text: ast.StringExpr, scope: Scope) -> None:
    """One rule can be handed several kinds of word or result, and so can ask for any of them."""
    book, type, spelt = scope.context.book, value.type, canonical(text.words)
    if type.kind is Kind.RESULT:
        results = {row.result for table in book.tables.values() for row in table.rows}
        if spelt not in map(canonical, results):
            raise text.at.error(unknown("result", text.words, sorted(results)[:200]))
    elif type.origins and spelt not in map(canonical, type.members):
        function = scope.inference and scope.inference.function
        is_handed = isinstance(value, tree.LocalRead) and function and function.parameters
        if not (is_handed and any(options.find(text.words) for options in book.options.values())):
            raise text.at.error(unknown("option", text.words, sorted(type.members)[:200]))


# Dice and tables


@check_expression.register(ast.CountExpr)
@check_expression.register(ast.DiceExpr)
def _dice(node: ast.DiceExpr | ast.CountExpr, scope: Scope) -> TypedExpr:
    if scope.no_dice_message:
        raise node.at.error(scope.no_dice_message)
    if scope.is_whole_trip:
        return _in_last_stage(node, scope)
    try:
        pool, sizes = pool_of(node)
        known = [int(size.value) for size in sizes if isinstance(size, ast.NumberExpr)]
        if len(known) == len(sizes):
            pool.ways(*known)
    except InputError as error:
        raise node.at.error(str(error)) from None
    if scope.inference:
        scope.inference.rolls = True
    numbers = tuple(whole(number(size, scope), size.at) for size in sizes)
    return tree.DiceRoll(NUMBER, numbers, pool, node.site, node.at)


def _in_last_stage(node: Node, scope: Scope) -> TypedExpr:
    value = expression(node, replace(scope, is_whole_trip=False))
    name = f"{' '.join(scope.reading)} {node.at.words} {node.at.start}"
    return stage_total(name, tree.AtSite(value.type, (value,), (name, 0)), "last", scope.in_view)


def table(node: Node, scope: Scope) -> TypedExpr:
    """Where only a table makes sense, its name beats any other but a local's."""
    book = scope.context.book
    if (
        isinstance(node, NameExpr)
        and node.name not in scope.maybe_assigned
        and node.name not in scope.assigned
    ):
        if node.name in book.tables:
            return table_named(node.name, scope.context)
        if node.name not in book.fields and node.name not in book.options:
            raise node.at.error(unknown("table", node.name, book.tables))
    value = expression(node, scope)
    for options in value.type.origins:
        for part, declared in options.values.get(options.words[0], {}).items():
            if isinstance(declared, str):
                raise node.at.error(f"this is a word. For its table, write {node.at.words}.{part}.")
    return coerce(value, Kind.TABLE, node.at, scope)


def draw(operands: Sequence[TypedExpr], node: Node, scope: Scope) -> TypedExpr:
    if scope.no_dice_message:
        raise node.at.error(scope.no_dice_message)
    members = operands[0].type.members
    scope.context.tables_used |= members
    for source in scope.context.tables_of(operands[0].type):
        if not source.dice and len(members) == 1:
            raise node.at.error(no_dice(source.name))
        if source.deck:
            note_change(scope)
    return tree.TableDraw(Type(Kind.RESULT, members), tuple(operands), node.site, node.at)


def no_dice(table: str) -> str:
    return f"{table} has no dice, so it cannot be rolled on. Write take {table}[1]."


def table_and_number(of: Node, amount: Node, scope: Scope) -> tuple[TypedExpr, TypedExpr]:
    return table(of, scope), whole(number(amount, scope), amount.at)


@check_expression.register
def _index(node: ast.IndexExpr, scope: Scope) -> TypedExpr:
    of, total, at = table(node.table, scope), expression(node.total, scope), node.total.at
    scope.context.tables_used |= of.type.members
    type = Type(Kind.RESULT, of.type.members)
    if total.type.kind in (Kind.WORD, Kind.RESULT):
        word = coerce(total, Kind.WORD, at, scope)
        rows = {
            source.name: _rows_named(source, word.type, at, scope)
            for source in scope.context.tables_of(type)
        }
        return tree.TableIndex(type, (of, word), rows)
    return tree.TableIndex(type, (of, whole(coerce(total, Kind.NUMBER, at, scope), at)), None)


def _rows_named(of: Table, words: Type, at: Span, scope: Scope) -> dict[int, int]:
    """For each word, the first row that has it as its roll, or else as its result."""
    names = [row.outcome for row in of.rows] + [row.result for row in of.rows]
    spellings, rows = list(map(canonical, names)), {}
    for word in sorted(words.members):
        if canonical(word) not in spellings:
            raise at.error(unknown(f"row of {of.name}", word, dict.fromkeys(filter(None, names))))
        rows[scope.context.word(word)] = spellings.index(canonical(word)) % len(of.rows)
    return rows


# Members: `result.worth`, `today.speed`, `pace.miles` and `season.sky`


@check_expression.register
def _member(node: ast.MemberExpr, scope: Scope) -> TypedExpr:
    of, part, book = node.of, node.part, scope.context.book
    is_free = isinstance(of, NameExpr) and of.name not in {
        *scope.assigned,
        *scope.maybe_assigned,
        *book.fields,
    }
    if (
        is_free
        and isinstance(book.settings.get(name := of.at.words), Condition)
        and scope.is_playing
    ):
        raise node.at.error(
            f"{name} is a choice. Ask the players with let answer = choose {name}, and then read "
            f"answer.{part}."
        )
    value = expression(of, scope)
    kind = value.type.kind
    if kind is Kind.WORD:
        return _value_of_word(value, node, scope)
    if kind is Kind.ANY:
        return tree.Unreachable(ANY, (value,))
    if kind is Kind.NUMBER and node.of.at.words.lower() == "traveller":
        raise node.at.error(f"write {part} alone. With a traveller in view, it is theirs.")
    result = coerce(value, Kind.RESULT, node.of.at, scope)
    tables = scope.context.tables_of(result.type)
    if part == "worth":
        return by_row(result, NUMBER, lambda _, row: row.worth, scope)
    if part == "has_worth":
        return by_row(result, NUMBER, lambda of, _: int(of.name in book.rated), scope)
    lacking = [source.name for source in tables if part not in source.columns]
    if not lacking:
        return by_row(result, NUMBER, lambda of, row: row.values[of.columns.index(part)], scope)
    if len(lacking) == len(tables) and _options_with(part, book):
        word = coerce(result, Kind.WORD, node.of.at, scope)
        if all(_declared_values(member, part, word.type, scope) for member in word.type.members):
            return _value_of_word(word, node, scope)
    known = ["worth", "has_worth", *(column for source in tables for column in source.columns)]
    problem = (
        f"the table {lacking[0]} has no column {part}."
        if part in known
        else unknown("part of a result", part, dict.fromkeys(known))
    )
    columns = ", ".join(f'"{column}"' for column in (*book.tables[lacking[0]].columns, part))
    raise node.at.error(
        f"{problem} To add it, give the table {lacking[0]} columns = [{columns}], and each of its "
        f"rows a number, as in {part} = 1."
    )


def _value_of_word(word: TypedExpr, node: ast.MemberExpr, scope: Scope) -> TypedExpr:
    context, part = scope.context, node.part
    values: dict[int, float | str] = {}
    for member in sorted(word.type.members):
        found = _declared_values(member, part, word.type, scope)
        if not found:
            raise node.at.error(_why_no_value(member, node, word.type, scope))
        if len(found) > 1:
            advice = (
                f"Rename one {part}."
                if _options_with(part, context.book)
                else f"Read it from the row, as in let row = draw(TABLE), and then row.{part}."
            )
            raise node.at.error(
                f"{quoted(member)} has a {part} in more than one place, and they differ. {advice}"
            )
        values[context.word(member)] = found.pop()
    tables = {key: value for key, value in values.items() if isinstance(value, str)}
    if not tables:
        numbers = {key: value + 0 for key, value in values.items() if not isinstance(value, str)}
        return by_word(word, NUMBER if values else ANY, numbers)
    if len(tables) < len(values):
        raise node.at.error(f"{part} is a table for some words, and a number for others.")
    for name in tables.values():
        if name not in context.first_rows:
            raise node.at.error(unknown("table", name, context.first_rows))
    type = Type(Kind.TABLE, frozenset(tables.values()))
    return by_word(
        word, type, {key: context.first_rows[table_name] for key, table_name in tables.items()}
    )


def _declared_values(word: str, part: str, type: Type, scope: Scope) -> set[float | str]:
    """By the options that the word comes from; or else by any options, or rows, that it names."""
    book = scope.context.book
    declared = _options_with(part, book)
    covering = [options for options in declared if all(map(options.find, type.members))]
    for candidates in (type.origins, covering, declared):
        spellings = (
            (options, options.find(word)) for options in candidates if _values_in(options, part)
        )
        if found := {options.values[spelling][part] for options, spelling in spellings if spelling}:
            return found
    return {
        row.values[source.columns.index(part)]
        for source in book.tables.values()
        if part in source.columns
        for row in source.rows
        if canonical(row.result) == canonical(word)
    }


def _options_with(part: str, book: Rulebook) -> list[Options]:
    """Those of settings and choices too, whose names state may hide."""
    settings = (
        setting.options
        for setting in book.settings.values()
        if isinstance(setting, Choice | Condition)
    )
    return [
        options
        for options in (*book.options.values(), *settings)
        if options and _values_in(options, part)
    ]


def _values_in(options: Options, part: str) -> bool:
    return part in options.values.get(options.words[0], ())


def _why_no_value(word: str, node: ast.MemberExpr, type: Type, scope: Scope) -> str:
    options = scope.context.book.options
    owner = next((name for name, declared in options.items() if declared in type.origins), "")
    known = [part for options in type.origins for part in options.values.get(options.words[0], ())]
    if known and node.part not in known:
        return unknown(f"value of {owner or node.of.at.words}", node.part, known)
    key = word if word.isidentifier() else f'"{word}"'
    return (
        f"{quoted(word)} has no {node.part}. Give {f'each option of {owner}' if owner else 'it'} "
        f"one, as in options.{key} = {{ {node.part} = 1 }}."
    )


# Functions


@check_expression.register
def _call(node: ast.CallExpr, scope: Scope) -> TypedExpr:
    name, values, at, book = node.name, node.values, node.at, scope.context.book
    if name in book.system.rules:
        handed = [expression(value, scope) for value in values]
        played = call(name, handed, node, scope, True)
        return _after_last_stage(node, handed, scope) if scope.is_whole_trip else played
    if name not in FUNCTIONS:
        if isinstance(book.settings.get(name), Condition):
            raise at.error(f"{name} is a choice. To ask the players, write choose {at.words}.")
        known = ["min", "max", *FUNCTIONS, *book.system.rules]
        raise at.error(_NO_SUCH.get(name) or unknown("rule or function", name, known))
    least, most = FUNCTIONS[name]
    if name == "count":
        raise at.error(
            "count takes dice and a test, as in count(5d6 >= 5). "
            "To count travellers, write total(hp > 0)."
        )
    if not least <= len(values) <= most:
        raise at.error(wrong_count(name, most, len(values)))
    if scope.is_whole_trip and rolls_dice(node):
        return _in_last_stage(node, scope)
    first = values[0]
    match name:
        case "total" | "highest" | "lowest":
            if isinstance(first, ast.DiceExpr) and PARTY not in book.settings:
                dice = first.at.words + ("" if name == "total" else f"k{name[0]}1")
                raise at.error(f"{name} is over travellers. For these dice, write {dice}.")
            each = number(first, replace(scope, in_view=True))
            return aggregate(_AGGREGATES[name], each, node.site, at, scope)
        case "abs":
            return operation(Operator.ABS, [number(first, scope)], at)
        case "given":
            return tree.IsGiven(NUMBER, (), _setting_named(first, scope).name)
        case "along":
            return _along(_setting_named(first, scope), number(values[1], scope), at, scope)
        case "redraw":
            return draw(
                [coerce(expression(first, scope), Kind.RESULT, first.at, scope)], node, scope
            )
    amount = values[1] if values[1:] else ast.NumberExpr(0)
    return draw(table_and_number(first, amount, scope), node, scope)


def _after_last_stage(node: ast.CallExpr, handed: Sequence[TypedExpr], scope: Scope) -> TypedExpr:
    """A rule that a metric plays. No stage knows the trip's totals, so it becomes a formula."""
    book, called = scope.context.book, f"{node.name}()"
    if not (scope.assigned or reads_totals(book, node)):
        return _in_last_stage(node, scope)
    rule = book.system.rules[node.name]
    statements = book.statements(rule.text)
    if called in scope.reading or any(
        rolls_dice(part) or isinstance(part, _NOT_FORMULAS)
        for statement in statements
        for part in ast.walk(statement)
    ):
        raise node.at.error(_NO_FORMULA)
    inner = replace(scope.without_locals(), cut_off=True, reading=(*scope.reading, called))
    inner.assigned = dict(zip(rule.takes, handed, strict=True))
    return _returned(statements, inner)


def _returned(statements: Sequence[Node], scope: Scope) -> TypedExpr:
    """What statements give back, by symbolic execution."""
    for place, statement in enumerate(statements):
        match statement:
            case ast.ReturnStmt(value) if value:
                return expression(value, scope)
            case ast.AssignStmt(target, sign, amount, at=at):
                if sign in ("+=", "-="):
                    amount = ast.OpExpr((sign[0],), (target, amount), at=at)
                scope.assigned[target.name] = expression(amount, scope)
                _count_parts(scope.assigned[target.name], at, scope)
            case ast.IfStmt(test, then, otherwise, at=at):
                rest = statements[place + 1 :]
                sides = [
                    _returned([*side, *rest], narrowed(test, holds, scope).branch())
                    for side, holds in ((then, True), (otherwise, False))
                ]
                return _conditional(number(test, scope), sides, at, scope)
    raise AssertionError("a rule whose result is used returns on every way through it")


def _count_parts(value: TypedExpr, at: Span, scope: Scope) -> None:
    """A local is written out wherever it is read, so its size can double with each line."""
    level = [value]
    for _ in range(MAX_DEPTH):
        scope.context.grow(at, len(level))
        level = [operand for part in level for operand in part.operands]
    if level:
        raise at.error(_NO_FORMULA)


def _setting_named(node: Node, scope: Scope) -> Setting:
    name = node.name if isinstance(node, NameExpr) else node.at.words
    settings = scope.context.book.settings
    if name not in settings:
        raise node.at.error(unknown("setting", name, settings))
    scope.context.settings_read.add(name)
    return settings[name]


def _along(setting: Setting, step: TypedExpr, at: Span, scope: Scope) -> TypedExpr:
    for route in scope.context.book.settings.values():
        if isinstance(route, RouteSetting) and setting.name in route.replaces:
            scope.context.settings_read.add(route.name)
            plain = read_setting(setting, at, scope)
            numbers = plain.numbers if isinstance(plain, tree.SettingRead) else None
            return tree.Along(plain.type, (step, plain), route, setting, numbers, at)
    raise at.error(f"{quoted(setting.name)} is not the terrain of any route.")


# Choices


@check_expression.register
def _choose(node: ast.ChooseExpr, scope: Scope) -> TypedExpr:
    book = scope.context.book
    choices = {
        name: setting for name, setting in book.settings.items() if isinstance(setting, Condition)
    }
    if node.name not in choices:
        raise node.at.error(f"{unknown('choice', node.name, choices)} List it under [choices].")
    if scope.no_dice_message or not scope.is_playing:
        message = scope.no_dice_message or "the players choose only in a rule or an effect."
        raise node.at.error(message)
    choice = choices[node.name]
    if len(node.values) != len(choice.takes):
        raise node.at.error(wrong_count(choice.name, len(choice.takes), len(node.values)))
    values = tuple(expression(value, scope) for value in node.values)
    policy(choice, book.default_values[choice.name], [value.type for value in values], scope)
    answer = tree.TypedChoose(NUMBER, values, choice, scope.in_view, node.site)
    return option_at(answer, choice.options, scope) if choice.options else answer


def policy(choice: Condition, answer: object, types: Sequence[Type], scope: Scope) -> TypedExpr:
    """What a policy answers: 1 or 0, or an option's place."""
    key = f"choose {choice.name}"
    if key in scope.reading:
        raise InputError(f"{choice.name}: a policy cannot ask its own choice.")
    scope.context.settings_read.add(choice.name)
    if type(answer) is tuple:  # one for each stage, which are lowered apart
        first, *_ = [policy(choice, formula, types, scope) for formula in answer]
        return first
    if not isinstance(answer, Formula):
        return constant(
            choice.options.words.index(str(answer)) if choice.options else int(bool(answer))
        )
    inner = scope.without_locals()
    inner.reading, inner.is_shipped = (*scope.reading, key), False
    for name, taken_type in zip(choice.takes, types, strict=True):
        inner.assigned[name] = tree.BindingRead(taken_type, (), name)
    if choice.options:
        return place_among(choice.options, choice.name, answer.tree, inner)
    return operation(Operator.TRUTH, [number(answer.tree, inner)], answer.tree.at)
