"""Formulas that parse, but mean something other than they seem to."""

import re
from collections.abc import Iterator

from simcore.syntax.ast import (
    COMPARISONS,
    DiceExpr,
    Formula,
    ForStmt,
    NameExpr,
    Node,
    NumberExpr,
    OpExpr,
    walk,
)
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
        case OpExpr((sign,), (DiceExpr() as dice, NumberExpr(target) as right)):
            if sign in COMPARISONS and right.at.words.endswith("%"):
                return f"{right.at.words} is {target:g}, and dice are whole. Leave out the %."
            if sign in COMPARISONS and _is_below_every_total(dice, sign, target):
                answer = "true" if sign in (">", ">=", "!=") else "false"
                return (
                    f"this compares the total, and so is always {answer}. "
                    f"To count the dice that pass, write count({dice.at.words} {sign} {target})."
                )
        case DiceExpr(NumberExpr(count), NumberExpr(sides)) if count > sides or count == sides != 6:
            if re.fullmatch(r"\d+k\d+", node.at.words, re.IGNORECASE) and count <= 10:
                return (
                    f"{node.at.words} is read as {count}d{sides}, since k is the Polish d. For "
                    f"roll and keep, write {count}d10!!kh{sides}."
                )
        case ForStmt(by=NameExpr(name) as key) if re.match(r"(?i)lowest ", key.at.words):
            rest = key.at.words.partition(" ")[2]
            return f"this is the name {name}. For the lowest {rest} first, write by -{rest}."
    return ""


def _is_below_every_total(dice: DiceExpr, sign: str, target: float) -> bool:
    """Whether it is a face of one die, and too low for the comparison to tell totals apart."""
    match dice:
        case DiceExpr(NumberExpr(count), NumberExpr(sides), "plain", keep="", faces=()):
            return count > 1 and 1 <= target <= min(sides, count - (sign not in (">=", "<")))
    return False
