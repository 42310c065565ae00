"""What the formulas in a game's declarations read: for bounds that move, and trips in stages."""

from collections.abc import Iterator
from functools import lru_cache

from simcore.model.rulebook import Rulebook
from simcore.model.system import Computed, Max, State, Sum
from simcore.syntax.ast import CallExpr, CountExpr, DiceExpr, NameExpr, Node, NumberExpr, walk
from simcore.syntax.parser import parse_formula
from simcore.syntax.source import Text

OVER_TRAVELLERS = {"total": "+", "highest": "max", "lowest": "min"}


def parsed(book: Rulebook, text: Text | str | float, place: str = "") -> Node:
    """The tree of a declared formula. `place` is where one from Python is said to stand."""
    if isinstance(text, int | float):
        return NumberExpr(text)
    text = Text(text, place) if isinstance(text, str) else text
    return _parsed(text, text.place, text.after, book.names)


@lru_cache(maxsize=4_096)
def _parsed(text: Text, _place: str, _after: int, names: frozenset[str]) -> Node:
    return parse_formula(text, names).tree


def expanded(book: Rulebook, tree: Node) -> Iterator[Node]:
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


def bounded_by(book: Rulebook) -> dict[str, list[State]]:
    """For each name, the state whose bounds read it."""
    found: dict[str, list[State]] = {}
    for state in (field for field in book.fields.values() if isinstance(field, State)):
        bounds = [bound for bound in (state.floor, state.ceiling) if bound is not None]
        trees = [parsed(book, bound, f"a bound of {state.name}") for bound in bounds]
        nodes = (node for tree in trees for node in expanded(book, tree))
        for name in {node.name for node in nodes if isinstance(node, NameExpr)} - {state.name}:
            found.setdefault(name, []).append(state)
    return found


def is_by_stage(book: Rulebook, tree: Node, own_name: str = "") -> bool:
    """Whether a figure of a trip in stages has to be worked out in each, and then joined.

    Otherwise it is worked out once, from the trip's totals and the state that it ends with.
    """
    for node in expanded(book, tree):
        match node:
            case NameExpr(name) if name == own_name or name not in book.derived:
                if _starts_afresh(book, name):
                    return True
            case CallExpr(name) if name in book.system.rules:
                return True
            case CallExpr() | DiceExpr() | CountExpr() if is_played(node):
                if reads_totals(book, node):
                    return True
    return False


def is_played(node: Node) -> bool:
    """Dice, and readings over the travellers, can be had only within a stage."""
    is_call = isinstance(node, CallExpr) and node.name in (*OVER_TRAVELLERS, "draw", "redraw")
    return is_call or isinstance(node, DiceExpr | CountExpr)


def reads_totals(book: Rulebook, tree: Node) -> bool:
    names = (node.name for node in expanded(book, tree) if isinstance(node, NameExpr))
    return any(n in book.derived or isinstance(book.fields.get(n), Sum | Max) for n in names)


def _starts_afresh(book: Rulebook, name: str) -> bool:
    field, stages = book.fields.get(name), book.system.stages
    if isinstance(field, State):
        return name not in stages.carried
    if isinstance(field, Computed):
        return not isinstance(field.value, Text)
    setting = None if isinstance(field, Sum | Max) else book.settings.get(name)
    while setting and not (setting.staged or setting.name in stages.first_only):
        setting = book.settings.get(setting.stand_in)
    return setting is not None
