"""Notes on text that can be played, but is unlikely to mean what its author did."""

from collections.abc import Iterator
from itertools import islice, pairwise

from simcore.compiler.names import is_tally
from simcore.model.rulebook import Rulebook
from simcore.model.system import JOURNEY
from simcore.syntax.ast import (
    AssignStmt,
    Block,
    CallExpr,
    DiceExpr,
    Formula,
    IfStmt,
    Node,
    NumberExpr,
    RepeatStmt,
    ReturnStmt,
    StopStmt,
    WhileStmt,
    walk,
)
from simcore.syntax.lint import lint_formula, lint_node
from simcore.syntax.parser import parse_formula
from simcore.syntax.source import Span, Text

_MOST = 10


def slips(book: Rulebook, before: Rulebook | None) -> list[str]:
    """Those in what is new since `before`."""
    return [str(at.error(words)) for at, words in islice(_found(book, before), _MOST)]


def _found(book: Rulebook, before: Rulebook | None) -> Iterator[tuple[Span, str]]:
    old = {rule.text for rule in before.system.rules.values()} if before else set()
    for rule in book.system.rules.values():
        if rule.text not in old:
            yield from _in_text(book, book.statements(rule.text), is_repeated=False)
            if rule.name == JOURNEY:
                yield from _unkept(book.statements(rule.text))
    for table in book.tables.values():
        if not before or table is not before.tables.get(table.name):
            for text in dict.fromkeys(book.effects(table)):
                yield from _in_text(book, book.statements(text, True), is_repeated=True)
    for name, policy in book.usual.items():
        if isinstance(policy, Formula) and not (before and policy == before.usual.get(name)):
            yield from lint_formula(policy, is_policy=True)
    for name, field in book.fields.items():
        if not before or field is not before.fields.get(name):
            for own in vars(field).values():
                if isinstance(own, Text):
                    yield from lint_formula(parse_formula(own, book.names))


def _unkept(journey: Block) -> Iterator[tuple[Span, str]]:
    for node in (node for statement in journey for node in walk(statement)):
        if isinstance(node, ReturnStmt) and node.value:
            yield node.value.at, "no figure comes of this. To measure it, put it in a tally."


def _in_text(book: Rulebook, block: Block, is_repeated: bool) -> Iterator[tuple[Span, str]]:
    nodes = [node for statement in block for node in walk(statement)]
    loops = [node for node in nodes if isinstance(node, WhileStmt | RepeatStmt)]
    repeated = {id(node) for loop in loops for node in walk(loop)}
    for node in nodes:
        if words := _slip(book, node, is_repeated or id(node) in repeated):
            yield node.at, words
    parts = ("then", "otherwise", "body")
    for own in [block, *(getattr(node, part, ()) for node in nodes for part in parts)]:
        for first, second in pairwise(own):
            if isinstance(first, ReturnStmt | StopStmt):
                yield second.at, f"this is never played, as it comes after {first.at.words}."


def _slip(book: Rulebook, node: Node, is_repeated: bool) -> str:
    match node:
        case AssignStmt(target, "=", NumberExpr(amount)) if is_repeated and amount:
            if is_tally(book.fields.get(name := target.name)):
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
