"""Range analysis: what can be known of a program's numbers without playing it.

    days += 1d6          `days` never falls, so once it is 9, `days <= 7` is in the range (0, 0)
    gold += 50 * 1d4     one roll can move `gold` by 200

`never_falling` and `value_range` are sound: they are interval arithmetic (Moore, "Interval
Analysis", 1966). `largest_answers` is only a guide to size, since a loop need have no bound.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from graphlib import TopologicalSorter
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simcore.arrays import LIMIT
from simcore.compiler import ir
from simcore.compiler.ir import Expr, Operator, Program, Stage, Symbol, Term, Update, Var
from simcore.model.rulebook import Rulebook

#: Decimals this near may count as equal.
_NEAR = 1e-9
#: These give nothing negative unless an operand is negative.
_KEEPING_SIGN = frozenset(
    [Operator.ADD, Operator.MUL, Operator.DIV, Operator.FLOOR_DIV, Operator.MOD, Operator.MIN]
)

# Variables that never fall


def never_falling(stage: Stage) -> frozenset[Symbol]:
    """The variables that, after their first value, are only raised or added to by 0 or more."""
    # The update is None for a first value.
    changes: list[tuple[Symbol, Update | None, Term]] = []
    for statement in stage.statements(with_start=True):
        match statement:
            case ir.Assign() | ir.AssignAt():
                update = None if statement in stage.start else statement.update
                changes += [(symbol, update, statement.value) for symbol in statement.writes()]
            case ir.Call():
                changes += [(symbol, Update.SET, term) for symbol, term in statement.arguments]
                changes += [(ours, Update.SET, Var(theirs)) for ours, theirs in statement.results]
            case ir.Draw(symbol, dice):
                is_signed = isinstance(dice, ir.TableDice) or dice.kind == "fate" or dice.faces
                changes.append((symbol, Update.SET, -1 if is_signed else 0))
            case ir.Decide(symbol):
                changes.append((symbol, Update.SET, 0))
    signed: set[Symbol] = set()
    while more := {s for s, _, term in changes if _may_be_negative(term, signed)} - signed:
        signed |= more
    falling = {
        symbol
        for symbol, update, term in changes
        if update is Update.SET or (update is Update.ADD and _may_be_negative(term, signed))
    }
    return frozenset(symbol for symbol, _, _ in changes) - falling


def _may_be_negative(term: Term, signed: Set[Symbol]) -> bool:
    match term:
        case Var(symbol):
            return symbol in signed
        case ir.Lookup():
            return min(term.numbers) < 0
        case ir.Op(Operator.MAX, operands):
            return all(_may_be_negative(operand, signed) for operand in operands)
        case ir.Op(Operator.SELECT, (_, *operands)) | ir.Op(Operator.WHOLE, [*operands]):
            return any(_may_be_negative(operand, signed) for operand in operands)
        case ir.Op(operator, operands) if operator in _KEEPING_SIGN:
            return any(_may_be_negative(operand, signed) for operand in operands)
    return term.dtype is not ir.DType.BOOL if isinstance(term, Expr) else term < 0


# Interval arithmetic


class ValueRange(NamedTuple):
    """Each end is one number, or an array with a number for each of many states."""

    low: NDArray[np.floating] | float = -inf
    high: NDArray[np.floating] | float = inf


def value_range(term: Term, range_of: Callable[[Symbol], ValueRange]) -> ValueRange:
    """A range that holds the term's value, given one for each variable. An end may be NaN."""
    match term:
        case Var(symbol):
            return range_of(symbol)
        case ir.Op(operator, operands):
            ranges = [value_range(operand, range_of) for operand in operands]
            with np.errstate(all="ignore"):
                return _applied(operator, *ranges)
    return ValueRange() if isinstance(term, Expr) else ValueRange(term, term)


def _applied(operator: Operator, *operands: ValueRange) -> ValueRange:
    left, right = operands[0], operands[-1]
    match operator:
        case Operator.WHOLE:
            return left
        case Operator.ADD:
            return ValueRange(left.low + right.low, left.high + right.high)
        case Operator.SUB:
            return ValueRange(left.low - right.high, left.high - right.low)
        case Operator.MIN | Operator.MAX:
            pick = np.minimum if operator is Operator.MIN else np.maximum
            return ValueRange(pick(left.low, right.low), pick(left.high, right.high))
        case Operator.MUL | Operator.DIV | Operator.FLOOR_DIV if _is_positive_constant(right):
            factor = right.high if operator is Operator.MUL else 1 / right.high
            rounding = operator is Operator.FLOOR_DIV
            return ValueRange(left.low * factor - rounding, left.high * factor)
        case Operator.MUL if _is_positive_constant(left):
            return _applied(operator, right, left)
        case Operator.LT | Operator.LE:
            surely, surely_not = left.high < right.low - _NEAR, left.low > right.high + _NEAR
            return ValueRange(1.0 * surely, 1 - 1.0 * surely_not)
        case Operator.GT | Operator.GE:
            return _applied(Operator.LT, right, left)
        case Operator.EQ:
            below, above = _applied(Operator.LE, left, right), _applied(Operator.GE, left, right)
            return ValueRange(0.0, below.high * above.high)
        case Operator.NE:
            return ValueRange(1 - _applied(Operator.EQ, left, right).high, 1.0)
        case Operator.TRUTH:
            surely, surely_not = (
                (left.low > 0) | (left.high < 0),
                (left.low == 0) & (left.high == 0),
            )
            return ValueRange(1.0 * surely, 1 - 1.0 * surely_not)
        case Operator.NOT:
            truth = _applied(Operator.TRUTH, left)
            return ValueRange(1 - truth.high, 1 - truth.low)
        case Operator.AND | Operator.OR:
            truths = (_applied(Operator.TRUTH, operand) for operand in operands)
            return _applied(Operator.MIN if operator is Operator.AND else Operator.MAX, *truths)
        case Operator.SELECT:
            (surely_then, maybe_then), (_, then, other) = _applied(Operator.TRUTH, left), operands
            lows = np.where(maybe_then, then.low, inf), np.where(surely_then, inf, other.low)
            highs = np.where(maybe_then, then.high, -inf), np.where(surely_then, -inf, other.high)
            return ValueRange(np.minimum(*lows), np.maximum(*highs))
    return ValueRange()


def _is_positive_constant(bounds: ValueRange) -> bool:
    is_number = isinstance(bounds.high, int | float) and 0 < bounds.high < inf
    return is_number and bool(np.all(bounds.low == bounds.high))


# How large an answer can get

#: Stands for a variable that has grown past every constant in the rules, and past any product.
_HUGE = 1e100


#: The lowest and the highest.
_Ends = tuple[float, float]
_ZERO: _Ends = (0, 0)


def _hull(*intervals: _Ends) -> _Ends:
    return (min(interval[0] for interval in intervals), max(interval[1] for interval in intervals))


def largest_answers(program: Program, rulebook: Rulebook) -> list[float]:
    """For each answer, the size that one step of the rules can give it, or infinity.

    It ignores the order of statements, and their tests. A variable that only grows step by step
    is given the range of one step. One that compounds, as in `x = x * 2`, has no bound.
    """
    sources: dict[Symbol, list[Term]] = defaultdict(list)
    for symbol, term in _assignments(program, rulebook):
        sources[symbol].append(term)
    ranges: dict[Symbol, _Ends] = defaultdict(lambda: _ZERO)

    def assigned(symbols: frozenset[Symbol], own_value: float, targets: Iterable[Symbol]) -> _Ends:
        """All that can be put in the targets, while each of `symbols` holds `own_value`."""

        def read(symbol: Symbol) -> _Ends:
            return (own_value, own_value) if symbol in symbols else ranges[symbol]

        return _hull(
            _ZERO, *(_range_of(term, read) for target in targets for term in sources[target])
        )

    for component in _components({target: _flowing(*terms) for target, terms in sources.items()}):
        # One that stays small however large the others get is no part of any compounding.
        while len(component) > 1:
            ends = {member: assigned(component, _HUGE, [member]) for member in component}
            if not (
                capped := {member for member in component if _magnitude(ends[member]) < _HUGE**0.5}
            ):
                break
            ranges.update(
                {member: _hull(ends[member], assigned(component, 0, [member])) for member in capped}
            )
            component -= capped
        one_step, grown = (assigned(component, start, component) for start in (0, _HUGE))
        if _magnitude(grown) > 1.000001 * _HUGE:
            one_step = (-_HUGE if min(one_step[0], grown[0]) < 0 else 0, _HUGE)
        elif _magnitude(grown) < _HUGE**0.5:  # it is held within bounds, which it may reach
            one_step = _hull(one_step, grown)
        ranges.update(dict.fromkeys(component, one_step))
    sizes = (_magnitude(_range_of(answer, ranges.__getitem__)) for answer in program.answers)
    return [size if size < _HUGE**0.5 else inf for size in sizes]


def _assignments(program: Program, rulebook: Rulebook) -> Iterator[tuple[Symbol, Term]]:
    """Each variable with each value that it can be given. A roll gives its highest."""
    for stage in program.stages:
        yield from stage.terms.items()
        for statement in stage.statements(with_start=True):
            match statement:
                case ir.Assign(value=value) | ir.AssignAt(value=value):
                    for symbol in statement.writes():
                        adds = statement.update is Update.ADD
                        yield symbol, ir.op(Operator.ADD, Var(symbol), value) if adds else value
                case ir.Call():
                    yield from statement.arguments
                    yield from ((target, Var(source)) for target, source in statement.results)
                case ir.Draw(target, ir.TableDice(table)):
                    dice = rulebook.tables[table].dice
                    yield target, max(dice.totals) if dice else 1
                case ir.Draw(target, _, (count, sides, *_)):
                    yield target, ir.op(Operator.MUL, count, sides)
                case ir.Decide():
                    yield statement.target, statement.options - 1


def _flowing(*terms: Term) -> ir.Symbols:
    """The variables whose size can pass into these terms, which a test's or an index's cannot."""
    found = ir.NOTHING
    for term in terms:
        match term:
            case Var():
                found |= term.reads
            case ir.Pick():
                found |= _flowing(*term.options)
            case ir.Op(_, operands) if term.dtype is not ir.DType.BOOL:
                found |= _flowing(*operands[-2:])
    return found


def _components(reads: dict[Symbol, ir.Symbols]) -> Iterator[frozenset[Symbol]]:
    """The strongly connected components of the graph of reads, in topological order."""
    reached = {
        symbol: set(ir.reachable([symbol], lambda other: reads.get(other, ()))) for symbol in reads
    }
    component_of = {
        symbol: frozenset(other for other in found if symbol in reached.get(other, ()))
        for symbol, found in reached.items()
    }
    order: TopologicalSorter[frozenset[Symbol]] = TopologicalSorter()
    for symbol, component in component_of.items():
        order.add(
            component,
            *(component_of[other] for other in reads[symbol] - component if other in reads),
        )
    return iter(order.static_order())


def _range_of(term: Term, read: Callable[[Symbol], _Ends]) -> _Ends:
    match term:
        case int() | float():  # past the limit, it marks a journey that is in no mean
            return (term, term) if abs(term) <= LIMIT else _ZERO
        case Var(symbol):
            return read(symbol)
        case ir.Lookup(numbers=options) | ir.Pick(options=options):
            return _hull(*(_range_of(option, read) for option in options))
        case ir.Op(operator, operands) if term.dtype is not ir.DType.BOOL:
            ranges = [_range_of(operand, read) for operand in operands[-2:]]
            low, high = _operation(operator, ranges[0], ranges[-1])
            return (max(low, -10 * _HUGE**1.5), min(high, 10 * _HUGE**1.5))
    return (0, 1)


def _operation(operator: Operator, left: _Ends, right: _Ends) -> _Ends:
    match operator:
        case Operator.ADD | Operator.SUB | Operator.MIN | Operator.MAX:
            low, high = _applied(operator, ValueRange(*left), ValueRange(*right))
            return float(low), float(high)
        case Operator.MUL:
            corners = [a * b for a in left for b in right]
            return min(corners), max(corners)
        case Operator.DIV | Operator.FLOOR_DIV if right[0] > 0 or right[1] < 0:
            return _operation(Operator.MUL, left, (1 / right[1], 1 / right[0]))
        case Operator.DIV | Operator.FLOOR_DIV:  # the divisor is taken to be 1 or more
            return _hull(left, _ZERO)
        case Operator.MOD:
            return _hull(right, _ZERO)
        case Operator.ABS:
            return 0, _magnitude(left)
    return _hull(left, right)


def _magnitude(ends: _Ends) -> float:
    return max(-ends[0], ends[1])
