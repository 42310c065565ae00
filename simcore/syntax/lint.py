"""Formulas that read as plain English, and come to something else."""

import re
from collections.abc import Iterator

from simcore.syntax.ast import COMPARISONS, DiceExpr, Formula, Node, NumberExpr, OpExpr, walk
from simcore.syntax.source import Span


def lint_formula(formula: Formula, is_policy: bool = False) -> Iterator[tuple[Span, str]]:
    tree = formula.tree
    if is_policy and isinstance(tree, NumberExpr) and tree.value not in (0, 1):
        yield tree.at, "a number alone is always true. For half the time, write 1d100 <= 50."
    yield from ((node.at, words) for node in walk(tree) if (words := lint_node(node)))


def refuse_lint(formula: Formula, is_policy: bool = False) -> None:
    """For what is typed. A file gets a note instead, so that an old one still opens."""
    for at, words in lint_formula(formula, is_policy):
        raise at.error(words)


def lint_node(node: Node) -> str:
    """What is wrong and what to write, or nothing."""
    match node:
        case OpExpr(
            ("or" | "and" as join,),
            (OpExpr(("==" | "!=" as sign,), (left, _)), *_, NumberExpr(value) as last),
        ):
            if value and last.at.words.isdigit() and not isinstance(left, NumberExpr):
                return (
                    f"{value} alone is always true. Test each in full: ... {join} x {sign} {value}."
                )
        case OpExpr(
            ("==" | "!=",), (_, OpExpr(("-",), (NumberExpr(low), NumberExpr(high))) as right)
        ):
            if low < high and re.fullmatch(r"\d+\D\d+", right.at.words):
                return (
                    f"{right.at.words} is a subtraction. For a range, write {low} <= x <= {high}."
                )
        case OpExpr((sign,), (DiceExpr(), NumberExpr(share) as right)):
            if sign in COMPARISONS and right.at.words.endswith("%"):
                return f"{right.at.words} is {share:g}, and dice are whole. Leave out the %."
    return ""
