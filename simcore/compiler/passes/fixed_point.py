"""Fixed-point conversion: a variable that only ever holds halves, say, counts them instead.

    left = 72                       left = 144
    left += -0.5 if mud else -1 =>  left += -1 if mud else -2
    want(left)                      want(left / 2)

Whole numbers are exact, and a batch keeps them in an eighth of the memory. A variable whose
denominator can grow without end, as in `x = x / 2`, stays in floating point.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from math import isfinite, lcm

from simcore.compiler import ir
from simcore.compiler.ir import DType, Expr, Operator, Stage, Symbol, Term, Var, op
from simcore.syntax.ast import COMPARISONS

#: In place of a denominator: it is too large, or not known. Any multiple of it is the same.
_FLOATING = 0
_MAX_DENOMINATOR = 1_200
#: Larger constants would come near the limit on numbers once they were multiplied up.
_MAX_CONSTANT = 10**6
#: These give the same result at any scale, if their operands share it.
_LINEAR = (Operator.ADD, Operator.SUB, Operator.MIN, Operator.MAX, Operator.ABS, Operator.MOD)


def convert_to_fixed_point(stage: Stage) -> None:
    statements = list(dict.fromkeys(stage.statements(with_start=True)))
    scales = _Scales(stage, statements)
    for statement in statements:
        scales.rewrite(statement)
    stage.terms = {total: scales.unscaled(term) for total, term in stage.terms.items()}


@lru_cache(maxsize=4_096)
def _denominator(number: float) -> int:
    if not isfinite(number) or abs(number) > _MAX_CONSTANT:
        return _FLOATING
    fraction = Fraction(number).limit_denominator(_MAX_DENOMINATOR)
    return fraction.denominator if float(fraction) == number else _FLOATING


def _capped(denominator: int) -> int:
    return denominator if denominator <= _MAX_DENOMINATOR else _FLOATING


def _flows(statement: ir.Statement) -> Iterator[tuple[Symbol, Term]]:
    """Each variable with a term that it must be able to hold."""
    match statement:
        case ir.Assign(target, value):
            yield target, value
        case ir.AssignAt(targets, _, value):  # they share one scale
            yield from (
                (symbol, ir.pick([value, *map(Var, targets)], Var(symbol))) for symbol in targets
            )
        case ir.Call(_, arguments, results):
            yield from arguments
            for target, source in results:  # so do these two
                yield from ((target, Var(source)), (source, Var(target)))


class _Scales:
    """The denominator of each variable, by which its values are multiplied."""

    def __init__(self, stage: Stage, statements: list[ir.Statement]) -> None:
        started = {symbol for statement in stage.start for symbol in statement.writes()}
        flows = [flow for statement in statements for flow in _flows(statement)]
        flows = [(target, term) for target, term in flows if ir.dtype_of(term) is DType.REAL]
        # What passes from one stage to the next must mean the same in both.
        handed = {symbol for statement in statements for symbol in statement.writes()} - started
        self._known = dict.fromkeys(handed & ir.GLOBALS | stage.carried, _FLOATING)
        self._known[ir.FATE] = 1
        self._started = started
        is_stable = False
        while not is_stable:
            is_stable = True
            for symbol, term in flows:
                old = self._of_symbol(symbol)
                if old != (new := _capped(lcm(old, self.of(term)))):
                    self._known[symbol], is_stable = new, False

    def _of_symbol(self, symbol: Symbol) -> int:
        return self._known.get(
            symbol, 1 if symbol.is_local or symbol in self._started else _FLOATING
        )

    def of(self, term: Term) -> int:
        """A number by which the term can be multiplied to make it whole."""
        if not isinstance(term, Expr):
            return _denominator(term)
        if term.dtype is not DType.REAL:
            return 1
        match term:
            case Var(symbol):
                return self._of_symbol(symbol)
            case ir.Lookup(numbers=options) | ir.Pick(options=options):
                return self._common(*options)
            case ir.Op(Operator.MUL, (left, right)):
                return _capped(self.of(left) * self.of(right))
            case ir.Op(Operator.DIV, (left, int(divisor))) if divisor > 0:
                return _capped(self.of(left) * divisor)
            case ir.Op(Operator.FLOOR_DIV, operands):
                return min(self._common(*operands), 1)
            case ir.Op(operator, operands) if operator in _LINEAR or operator is Operator.SELECT:
                return self._common(*operands[-2:])
        return _FLOATING

    def _common(self, *terms: Term) -> int:
        return _capped(lcm(*map(self.of, terms)))

    def scaled(self, term: Term, scale: int) -> Term:
        """The term times `scale`, which is a multiple of its denominator or else `_FLOATING`."""
        if not scale:
            return self.unscaled(term)
        if not isinstance(term, Expr):
            return round(term * scale)
        if term.dtype is not DType.REAL:
            return op(Operator.MUL, self.unscaled(term), scale)
        match term:
            case Var(symbol):
                return op(Operator.MUL, Var(symbol, DType.INT), scale // self._of_symbol(symbol))
            case ir.Lookup():
                numbers = [round(number * scale) for number in term.numbers]
                return ir.lookup(numbers, term.first, self.unscaled(term.index))
            case ir.Pick():
                options = [self.scaled(option, scale) for option in term.options]
                return ir.pick(options, self.unscaled(term.index))
            case ir.Op(Operator.MUL, (left, right)):
                factors = (
                    self.scaled(left, self.of(left)),
                    self.scaled(right, scale // self.of(left)),
                )
                return op(Operator.MUL, *factors, at=term.at)
            case ir.Op(Operator.DIV, (left, int(divisor))):
                return self.scaled(left, scale // divisor)
            case ir.Op(Operator.FLOOR_DIV, operands):
                return op(Operator.MUL, self._on_common_scale(term, self._common(*operands)), scale)
            case ir.Op(Operator.SELECT, (test, then, otherwise)):
                sides = self.scaled(then, scale), self.scaled(otherwise, scale)
                return op(Operator.SELECT, self._test(test), *sides)
        assert isinstance(term, ir.Op)
        return self._on_common_scale(term, scale)

    def _on_common_scale(self, term: ir.Op, scale: int) -> Term:
        return op(
            term.operator, *(self.scaled(operand, scale) for operand in term.operands), at=term.at
        )

    def _test(self, term: Term) -> Term:
        """Any term that is 0 just where this one is."""
        return self.scaled(term, self.of(term))

    def unscaled(self, term: Term) -> Term:
        """The term's own value, worked out from the scaled variables."""
        if not isinstance(term, Expr):
            return term
        if term.dtype is DType.REAL and (scale := self.of(term)):
            return op(Operator.DIV, self.scaled(term, scale), scale)
        if isinstance(term, ir.Op) and term.dtype is DType.BOOL:
            if term.operator in COMPARISONS:
                return self._on_common_scale(term, self._common(*term.operands))
            return op(term.operator, *map(self._test, term.operands))
        return ir.map_children(term, self.unscaled)

    def _stored(self, symbol: Symbol, term: Term) -> Term:
        return self.scaled(term, self._of_symbol(symbol))

    def rewrite(self, statement: ir.Statement) -> None:
        match statement:
            case ir.Assign():
                statement.value = self._stored(statement.target, statement.value)
            case ir.AssignAt():
                statement.value = self._stored(statement.targets[0], statement.value)
                index = self.unscaled(statement.index)
                statement.index = index if isinstance(index, Expr) else statement.index
            case ir.Call():
                statement.arguments = [
                    (parameter, self._stored(parameter, t)) for parameter, t in statement.arguments
                ]
            case ir.If() | ir.Loop():
                statement.test = self._test(statement.test)
            case ir.Switch():
                statement.subject = self.unscaled(statement.subject)
            case ir.Draw():
                statement.parameters = tuple(map(self.unscaled, statement.parameters))
            case ir.Note():
                statement.values = {name: self.unscaled(t) for name, t in statement.values.items()}
            case ir.Decide() | ir.Python():
                raise AssertionError("their watchers read variables by name, and so unscaled")
