"""Which figures of a trip in stages are worked out in each stage, and which once, at the end.

A ratio of two tallies must be worked out once, from their totals. A figure that reads a staged
setting, or state that starts afresh, has no one value for the trip, so its values are joined.
"""

from collections.abc import Iterator
from functools import lru_cache

from simcore.model.rulebook import Rulebook
from simcore.model.system import Computed, Derived, Field, Max, State, Sum
from simcore.syntax.ast import CallExpr, CountExpr, DiceExpr, NameExpr, Node, NumberExpr, walk
from simcore.syntax.parser import parse_formula
from simcore.syntax.source import Text

_PLAYED = ("total", "highest", "lowest", "draw", "redraw")


def parsed(book: Rulebook, text: Text | str | float, place: str = "") -> Node:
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
        return rests_on_stage(book, parsed(book, field.formula), field.name)
    if isinstance(field, Computed) and isinstance(field.value, Text):
        return field.per_traveller or rests_on_stage(book, parsed(book, field.value))
    return True


def join_of(book: Rulebook, field: Field) -> str:
    """How its values in the stages are joined: "+", "highest", "first" or "last"."""
    stages = book.system.stages
    is_added = isinstance(field, Sum | Derived) or (
        isinstance(field, State) and field.metric and field.name not in stages.carried
    )
    usual = "highest" if isinstance(field, Max) else "+" if is_added else "last"
    return stages.joined.get(field.name, usual)


def rests_on_stage(book: Rulebook, tree: Node, metric: str = "") -> bool:
    """Another metric that it reads is joined already, so only formulas are looked into."""
    for node in _expanded(book, tree):
        if isinstance(node, NameExpr):
            if (node.name == metric or node.name not in book.derived) and _varies(book, node.name):
                return True
        elif (isinstance(node, CallExpr) and node.name in book.system.rules) or (
            is_played(node) and reads_totals(book, node)
        ):
            return True
    return False


def is_played(node: Node) -> bool:
    """Dice, and readings over the travellers, can be had only within a stage."""
    is_call = isinstance(node, CallExpr) and node.name in _PLAYED
    return is_call or isinstance(node, DiceExpr | CountExpr)


def reads_totals(book: Rulebook, tree: Node) -> bool:
    names = (node.name for node in _expanded(book, tree) if isinstance(node, NameExpr))
    return any(isinstance(book.fields.get(name), Sum | Max | Derived) for name in names)


def _expanded(book: Rulebook, tree: Node) -> Iterator[Node]:
    """The nodes of a formula, and of each named formula that it reads."""
    seen, waiting = set(), [tree]
    while waiting:
        for node in walk(waiting.pop()):
            yield node
            if isinstance(node, NameExpr) and node.name not in seen:
                seen.add(node.name)
                field = book.fields.get(node.name)
                if isinstance(field, Computed) and isinstance(field.value, Text):
                    waiting.append(parsed(book, field.value))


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
