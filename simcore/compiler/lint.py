"""Notes on text that can be played, but is unlikely to mean what its author did."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

from simcore.errors import InputError, unknown
from simcore.model.rulebook import Rulebook
from simcore.model.system import JOURNEY, PARTY, Sum
from simcore.syntax.ast import (
    AssignStmt,
    CallExpr,
    DiceExpr,
    Formula,
    IfStmt,
    Node,
    NumberExpr,
    RepeatStmt,
    ReturnStmt,
    StmtList,
    StopStmt,
    WhileStmt,
    walk_block,
)
from simcore.syntax.lint import lint_formula, lint_node
from simcore.syntax.parser import parse_formula
from simcore.syntax.source import Span, Text

_MAX_NOTES = 10
_ONE_ROLL = (
    "no traveller is in view, so this is the party's highest {0}, and one roll decides for "
    "everyone. For a roll each, put this under for each traveller:. If one roll is meant, write "
    "highest({0})."
)


def lint(book: Rulebook, before: Rulebook | None, one_roll_for_all: Sequence[Span]) -> list[str]:
    """The notes on what is new since `before`. The checker has found `one_roll_for_all`."""
    old = {rule.text for rule in before.system.rules.values()} if before else set()
    if before:
        old.update(text for table in before.tables.values() for text in before.effects(table))
    for_all = [(at, _ONE_ROLL.format(at.words)) for at in one_roll_for_all if at.text not in old]
    return [
        str(at.error(words))
        for at, words in islice(chain(for_all, _lint_new_text(book, before)), _MAX_NOTES)
    ]


def _lint_new_text(book: Rulebook, before: Rulebook | None) -> Iterator[tuple[Span, str]]:
    old = {rule.text for rule in before.system.rules.values()} if before else set()
    for rule in book.system.rules.values():
        if rule.text not in old:
            yield from _lint_block(book, book.statements(rule.text), is_repeated=False)
            if rule.name == JOURNEY:
                yield from _lint_journey_result(book.statements(rule.text))
    for table in book.tables.values():
        if not before or table is not before.tables.get(table.name):
            for text in dict.fromkeys(book.effects(table)):
                yield from _lint_block(book, book.statements(text, True), is_repeated=True)
    for name, policy in book.default_values.items():
        if isinstance(policy, Formula) and not (
            before and policy == before.default_values.get(name)
        ):
            yield from lint_formula(policy, is_policy=name not in book.options)
    for name, field in book.fields.items():
        if not before or field is not before.fields.get(name):
            for value in vars(field).values():
                if isinstance(value, Text):
                    yield from lint_formula(parse_formula(value, book.names))


def _lint_journey_result(journey: StmtList) -> Iterator[tuple[Span, str]]:
    for node in walk_block(journey):
        if isinstance(node, ReturnStmt) and node.value:
            yield node.value.at, "no figure comes of this. To measure it, put it in a tally."


def _lint_block(book: Rulebook, block: StmtList, is_repeated: bool) -> Iterator[tuple[Span, str]]:
    nodes = walk_block(block)
    loops = [node for node in nodes if isinstance(node, WhileStmt | RepeatStmt)]
    repeated = {id(node) for node in walk_block(loops)}
    for node in nodes:
        if words := _lint_in_game(book, node, is_repeated or id(node) in repeated):
            yield node.at, words
    parts = ("then", "otherwise", "body")
    for statements in [block, *(getattr(node, part, ()) for node in nodes for part in parts)]:
        for first, second in pairwise(statements):
            if isinstance(first, ReturnStmt | StopStmt):
                yield second.at, f"this is never played, as it comes after {first.at.words}."


def _lint_in_game(book: Rulebook, node: Node, is_repeated: bool) -> str:
    match node:
        case AssignStmt(target, "=", NumberExpr(amount)) if is_repeated and amount:
            if isinstance(book.fields.get(name := target.name), Sum):
                return (
                    f"this sets {name} to {amount} each time. To count, write {name} += {amount}."
                )
        case IfStmt(NumberExpr(share)) if 0 < share < 1:
            return f"this is always true. For a chance, write if 1d100 <= {100 * share:g}:."
        case CallExpr(
            "highest" | "lowest" as name, (DiceExpr(NumberExpr(count), keep="") as dice,)
        ):
            if count > 1 and name not in book.system.rules:
                return (
                    f"here each traveller rolls {dice.at.words}. For the {name} of the dice, "
                    f"write {dice.at.words}k{name[0]}1."
                )
    return lint_node(node)


def unused(
    book: Rulebook, before: Rulebook | None, played: set[str], rolled: set[str], read: set[str]
) -> Iterator[str]:
    """Something new that nothing uses changes no result, which its author cannot have meant."""
    rules, old_rules = book.system.rules, before.system.rules if before else {}
    old_tables = before.tables if before else {}
    for name, table in book.tables.items():
        may_be_rolled_in_python = book.system.procedure and (before is None or name in old_tables)
        if not (name in rolled or may_be_rolled_in_python or table is old_tables.get(name)):
            problem = f"{table.source}: nothing rolls on the table {name}, so it changes nothing."
            _refuse_misspelt(problem, name, old_tables)
            yield f"{problem} Put 'roll {name}' in a rule, or in another row's effect."
    for name, rule in rules.items():
        if name not in played and rule is not old_rules.get(name):
            problem = f"{rule.text.place}: nothing plays this rule, so it changes nothing."
            _refuse_misspelt(problem, name, old_rules)
            yield f"{problem} Put '{name}' on a line of another rule."
    read = read | {PARTY} | {s.stand_in for s in book.settings.values()}
    for name in book.settings if before else ():
        if before and name not in before.settings and name not in read:
            raise InputError(
                f"{book.layers[-1].source}: {unknown('setting', name, before.settings)} "
                "A new setting needs a rule or an effect that reads it."
            )


def _refuse_misspelt(problem: str, name: str, old: Iterable[str]) -> None:
    if name not in old and (near := difflib.get_close_matches(name, old, n=1, cutoff=0.8)):
        raise InputError(f"{problem} Did you mean '{near[0]}'?")
