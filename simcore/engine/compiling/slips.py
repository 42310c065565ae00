"""Notes on text that can be played, but is unlikely to mean what its author did."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from simcore.engine.compiling.names import is_tally
from simcore.engine.rulebook import Rulebook
from simcore.language.statements import Block, Change, If, Repeat, Return, Stop, While
from simcore.language.text import Span
from simcore.language.tree import COMPARISONS, Call, Literal, Node, Operation, Throw, walk

_MOST = 10


def slips(book: Rulebook, before: Rulebook | None) -> list[str]:
    """Those in what is new since `before`."""
    return [str(at.error(words)) for at, words in islice(_found(book, before), _MOST)]


def _found(book: Rulebook, before: Rulebook | None) -> Iterator[tuple[Span, str]]:
    old = {rule.text for rule in before.system.rules.values()} if before else set()
    for rule in book.system.rules.values():
        if rule.text not in old:
            yield from _in_text(book, book.statements(rule.text), is_repeated=False)
    for table in book.tables.values():
        if not before or table is not before.tables.get(table.name):
            for text in dict.fromkeys(book.effects(table)):
                yield from _in_text(book, book.statements(text, True), is_repeated=True)


def _in_text(book: Rulebook, block: Block, is_repeated: bool) -> Iterator[tuple[Span, str]]:
    nodes = [node for statement in block for node in walk(statement)]
    loops = [node for node in nodes if isinstance(node, While | Repeat)]
    repeated = {id(node) for loop in loops for node in walk(loop)}
    for node in nodes:
        if words := _slip(book, node, is_repeated or id(node) in repeated):
            yield node.at, words
    parts = ("then", "otherwise", "body")
    for own in [block, *(getattr(node, part, ()) for node in nodes for part in parts)]:
        for first, second in pairwise(own):
            if isinstance(first, Return | Stop):
                yield second.at, f"this is never played, as it comes after {first.at.words}."


def _slip(book: Rulebook, node: Node, is_repeated: bool) -> str:
    match node:
        case Change(target, "=", Literal(amount)) if is_repeated and amount:
            if is_tally(book.fields.get(name := target.name)):
                return (
                    f"this sets {name} to {amount} each time. To count, write {name} += {amount}."
                )
        case Operation(("or",), (Operation((sign,), _), *_, Literal(value))):
            if sign in COMPARISONS and value and node.parts[-1].at.words.isdigit():
                return f"this is always true. Test each in full: ... or x {sign} {value}."
        case Operation(("==",), (_, Operation(("-",), (Literal(low), Literal(high))) as right)):
            if low < high and re.fullmatch(r"\d+\D\d+", right.at.words):
                return (
                    f"{right.at.words} is a subtraction. For a range, write {low} <= x <= {high}."
                )
        case If(Literal(share)) if 0 < share < 1:
            return f"this is always true. For a chance, write if 1d100 <= {100 * share:g}:."
        case Call("highest" | "lowest" as name, (Throw(Literal(count), keep="") as dice,)):
            if count > 1 and name not in book.system.rules:
                return (
                    f"here each traveller rolls {dice.at.words}. For the {name} of the dice, "
                    f"write {dice.at.words}k{name[0]}1."
                )
    return ""
