"""How well a journey could still end, given that some numbers never fall."""

from collections.abc import Set
from math import inf

import numpy as np
from numpy.typing import NDArray

from simcore.arrays import Floats
from simcore.compiler import ir
from simcore.compiler.ir import FATE, Expr, Stage, Symbol, Term, Update, Var
from simcore.runtime.frame import Environment
from simcore.vector.columns import array_of

Range = tuple[NDArray[np.floating] | float, NDArray[np.floating] | float]
#: Decimals this near may count as equal.
_NEAR = 1e-9


def rising(stage: Stage) -> frozenset[Symbol]:
    """The names that are only ever raised, or added to by 0 or more."""
    changes: list[tuple[Symbol, str, Term]] = []
    for own in stage.statements(with_start=True):
        match own:
            case ir.Assign() | ir.AssignAt():
                how = "start" if own in stage.start else own.update
                changes += [(name, how, own.value) for name in own.writes()]
            case ir.Call():
                changes += [(name, "=", term) for name, term in own.arguments]
                changes += [(ours, "=", Var(theirs)) for ours, theirs in own.results]
            case ir.Draw(name, dice):
                is_plain = not isinstance(dice, ir.TableDice) and dice.kind != "fate"
                changes.append((name, "=", 0 if is_plain else -1))
            case ir.Decide(name):
                changes.append((name, "=", 0))
    signed: set[Symbol] = set()
    while more := {n for n, _, term in changes if _may_be_negative(term, signed)} - signed:
        signed |= more
    falling = {
        name
        for name, how, term in changes
        if how == "=" or (how == Update.ADD and _may_be_negative(term, signed))
    }
    return frozenset(name for name, _, _ in changes) - falling


def _may_be_negative(term: Term, signed: Set[Symbol]) -> bool:
    match term:
        case Var():
            return term.symbol in signed
        case ir.Lookup():
            return min(term.numbers) < 0
        case ir.Op(operator=ir.Operator.MAX):
            return all(_may_be_negative(part, signed) for part in term.operands)
        case ir.Op(
            operator=ir.Operator.ADD
            | ir.Operator.MUL
            | ir.Operator.DIV
            | ir.Operator.FLOOR_DIV
            | ir.Operator.MOD
            | ir.Operator.MIN
            | ir.Operator.WHOLE
            | ir.Operator.SELECT
        ):
            return any(_may_be_negative(p, signed) for p in term.operands[term.operator == "if" :])
    return term.dtype is not ir.DType.BOOL if isinstance(term, Expr) else term < 0


def score_at_most(
    term: Term, sign: int, rows: Environment, floors: Set[Symbol], must_arrive: bool
) -> Floats | float:
    def range_of(term: Term) -> Range:
        match term:
            case Var() if term.symbol in floors:
                return array_of(rows.read(term.symbol), rows.size).astype(np.float64), inf
            case Var() if term.symbol == FATE and must_arrive:
                return 0.0, 0.0
            case ir.Op():
                return _range(term.operator, [range_of(part) for part in term.operands])
        return (-inf, inf) if isinstance(term, Expr) else (term, term)

    with np.errstate(all="ignore"):
        low, high = range_of(term)
    best = np.asarray(high if sign > 0 else -low, np.float64)
    return np.where(np.isnan(best), inf, best)


def _range(sign: str, parts: list[Range]) -> Range:
    (low, high), (least, most) = parts[0], parts[-1]
    match sign:
        case "whole":
            return low, high
        case "+":
            return low + least, high + most
        case "-":
            return low - most, high - least
        case "min" | "max":
            pick = np.minimum if sign == "min" else np.maximum
            return pick(low, least), pick(high, most)
        case "*" | "/" | "//" if isinstance(most, int | float) and 0 < most < inf:
            if np.all(least == most):
                by = most if sign == "*" else 1 / most
                return low * by - (sign == "//"), high * by
        case "*" if isinstance(high, int | float) and 0 < high < inf:
            return _range(sign, parts[::-1])
        case "<" | "<=":
            return 1.0 * (high < least - _NEAR), 1 - 1.0 * (low > most + _NEAR)
        case ">" | ">=":
            return _range("<", parts[::-1])
        case "==":
            return 0.0, _range("<", parts)[1] * _range(">", parts)[1]
        case "!=":
            return 1 - _range("==", parts)[1], 1.0
        case "truth":
            return 1.0 * ((low > 0) | (high < 0)), 1 - 1.0 * ((low == 0) & (high == 0))
        case "not":
            surely, maybe = _range("truth", parts)
            return 1 - maybe, 1 - surely
        case "and" | "or":
            return _range("min" if sign == "and" else "max", [_range("truth", [p]) for p in parts])
        case "if":
            (surely, maybe), (low, high) = _range("truth", parts[:1]), parts[1]
            return (
                np.minimum(np.where(maybe, low, inf), np.where(surely, inf, least)),
                np.maximum(np.where(maybe, high, -inf), np.where(surely, -inf, most)),
            )
    return -inf, inf
