"""From an expression to a closure that works it out for every row at once.

Both sides of a choice are worked out for all rows. So an error, such as dividing by zero, is
raised only if it befalls a row that needs that value.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from simcore.compiler import ir
from simcore.compiler.ir import Expr, Operator, Term
from simcore.dice.pools import MAX_SPAN
from simcore.errors import InputError
from simcore.runtime.frame import Environment, Evaluate
from simcore.vector.columns import (
    Column,
    LookupTable,
    Value,
    array_of,
    array_or_number,
    lookup_table,
    truth_of,
    value_of,
    with_bounds,
)
from simcore.vector.operations import (
    BINARY,
    UNARY,
    UndefinedError,
    add,
    collapse,
    equals,
    multiply,
    select,
    subtract,
    total,
    truth,
)

_ADD = Operator.ADD
#: An expression with so many operations is worth tabulating, if it has so few different inputs.
_WORTH_TABULATING, _MAX_ENTRIES = 14, 256
_MAX_TABLES, _ROUNDING = 64, 8


def evaluator(term: Term, depth: int = 0) -> Evaluate:
    """`depth` is that of the call whose locals it reads, in a procedure that calls itself."""
    if not isinstance(term, Expr):
        return lambda rows: term
    if term.size >= _WORTH_TABULATING and len(term.reads) == 2 and not _reads_tables(term):
        return _Tabulated(term, depth)
    return _BUILDERS[type(term)](term, depth)


def _reads_tables(term: Term) -> bool:
    if isinstance(term, ir.Op):
        return any(map(_reads_tables, term.operands))
    if isinstance(term, ir.Lookup):
        return _reads_tables(term.index)
    return isinstance(term, ir.RowAt | ir.Pick)


class _Tabulated:
    """A long expression of two small numbers, such as the grade of a roll against a skill.

    It is worked out once for each pair that they can be, and then looked up.
    """

    def __init__(self, term: Expr, depth: int) -> None:
        self._symbols = [symbol.at_depth(depth) for symbol in sorted(term.reads)]
        self._evaluate = _BUILDERS[type(term)](term, depth)
        self._tables: dict[tuple[float, ...], LookupTable | None] = {}

    def __call__(self, rows: Environment) -> Value:
        a, b = map(rows.read, self._symbols)
        is_outermost = not isinstance(rows, _TableInputs)
        if not (is_outermost and rows.size and Column in (type(a), type(b))):
            return self._evaluate(rows)
        if _pairs(a, b) > _MAX_ENTRIES:
            for column in (value for value in (a, b) if isinstance(value, Column)):
                column.tighten()
            if _pairs(a, b) > _MAX_ENTRIES:
                return self._evaluate(rows)
        (_, low, high), (_, least, most) = with_bounds(a), with_bounds(b)
        # Round the second range outwards, so that one table serves as it drifts.
        below, above = least - least % _ROUNDING, most - most % _ROUNDING + _ROUNDING - 1
        if (high - low + 1) * (above - below + 1) <= _MAX_ENTRIES:
            least, most = below, above
        key = (low, high, least, most)
        if key not in self._tables and len(self._tables) < _MAX_TABLES:
            self._tables[key] = self._table(rows, *map(int, key))
        if not (table := self._tables.get(key)):
            return self._evaluate(rows)
        return table.at(add(multiply(subtract(a, low), most - least + 1), subtract(b, least)))

    def _table(
        self, rows: Environment, low: int, high: int, least: int, most: int
    ) -> LookupTable | None:
        """None if some pair is an error, which no row may have."""
        pairs = np.mgrid[low : high + 1, least : most + 1].reshape(2, -1)
        columns = dict(zip(self._symbols, map(value_of, pairs), strict=True))
        grid = _TableInputs(rows.rulebook, pairs.shape[1], columns)
        try:
            return LookupTable(array_of(self._evaluate(grid), grid.size).tolist())
        except InputError:
            return None


class _TableInputs(Environment):
    """The inputs of a table that is being made."""


def _pairs(a: Value, b: Value) -> float:
    (_, low, high), (_, least, most) = with_bounds(a), with_bounds(b)
    return (high - low + 1) * (most - least + 1)


def _variable(term: ir.Var, depth: int) -> Evaluate:
    symbol = term.symbol.at_depth(depth)
    return lambda rows: rows.read(symbol)


def _operation(term: ir.Op, depth: int) -> Evaluate:
    if term.operator is _ADD and len(addends := _addends(term)) > 2:
        return _sum(term, [evaluator(addend, depth) for addend in addends])
    if term.operator in BINARY:
        return _binary(term, depth)
    operands = [evaluator(operand, depth) for operand in term.operands]
    if len(operands) == 3:
        return _conditional(*operands)
    if len(operands) == 2:
        return _logical(term.operator is Operator.AND, *operands)
    function, (operand,) = UNARY[term.operator], operands

    def unary(rows: Environment) -> Value:
        try:
            return function(operand(rows))
        except UndefinedError as error:
            return _raise_if_needed(error, term, rows)

    return unary


def _raise_if_needed(error: UndefinedError, term: ir.Op, rows: Environment) -> Value:
    if rows.is_affected_by(error):
        raise term.at.error(f"this {error.message}") from None
    return error.result


def _binary(term: ir.Op, depth: int) -> Evaluate:
    function, (first, second) = BINARY[term.operator], term.operands
    if isinstance(first, ir.Var) and not isinstance(second, Expr):  # the commonest, by far
        symbol = first.symbol.at_depth(depth)

        def with_constant(rows: Environment) -> Value:
            try:
                return function(rows.read(symbol), second)
            except UndefinedError as error:
                return _raise_if_needed(error, term, rows)

        return with_constant
    left, right = evaluator(first, depth), evaluator(second, depth)

    def binary(rows: Environment) -> Value:
        try:
            return function(left(rows), right(rows))
        except UndefinedError as error:
            return _raise_if_needed(error, term, rows)

    return binary


def _addends(term: Term) -> list[Term]:
    if isinstance(term, ir.Op) and term.operator is _ADD:
        return [*_addends(term.operands[0]), term.operands[1]]
    return [term]


def _sum(term: ir.Op, addends: list[Evaluate]) -> Evaluate:
    def summed(rows: Environment) -> Value:
        values = [addend(rows) for addend in addends]
        try:
            return total(values)
        except UndefinedError:
            so_far: Value = 0
            for value in values:
                try:
                    so_far = add(so_far, value)
                except UndefinedError as error:
                    so_far = _raise_if_needed(error, term, rows)
            return so_far

    return summed


def _where(rows: Environment, test: Column, wanted: bool, operand: Evaluate) -> Value:
    """An operand that only the rows with this result of the test need."""
    try:
        return operand(rows)
    except InputError:
        needing = rows.only(test if wanted else truth_of(test.values == 0))
        return operand(needing) if needing else 0


def _conditional(test: Evaluate, then: Evaluate, otherwise: Evaluate) -> Evaluate:
    def conditional(rows: Environment) -> Value:
        holds = test(rows)
        if not (isinstance(holds, Column) and isinstance(holds := collapse(holds), Column)):
            return then(rows) if holds else otherwise(rows)
        return select(holds, _where(rows, holds, True, then), _where(rows, holds, False, otherwise))

    return conditional


def _logical(is_and: bool, first: Evaluate, second: Evaluate) -> Evaluate:
    join = np.bitwise_and if is_and else np.bitwise_or

    def logical(rows: Environment) -> Value:
        a = collapse(first(rows))
        if not isinstance(a, Column):
            return truth(second(rows)) if a == is_and else a
        b = truth(_where(rows, a, is_and, second))
        if not isinstance(b, Column):
            return a if b == is_and else b
        return Column(join(a.values, b.values), 0, 1)

    return logical


def _pick(term: ir.Pick, depth: int) -> Evaluate:
    index, options = (
        evaluator(term.index, depth),
        [evaluator(option, depth) for option in term.options],
    )
    last = len(options) - 1

    def pick(rows: Environment) -> Value:
        which = index(rows)
        if not isinstance(which, Column):
            return options[int(which) if 0 <= which <= last else last * (which > 0)](rows)
        found = options[0](rows)
        for place in range(max(1, int(which.low)), min(int(which.high), last) + 1):
            is_this = equals(which, place)
            if isinstance(is_this, Column):
                found = select(is_this, _where(rows, is_this, True, options[place]), found)
            elif is_this:
                return options[place](rows)
        return found

    return pick


def _lookup(term: ir.Lookup, depth: int) -> Evaluate:
    at = lookup_table(tuple(term.numbers), term.first, term.dtype).at
    index = evaluator(term.index, depth)
    return lambda rows: at(index(rows))


def _row_at(term: ir.RowAt, depth: int) -> Evaluate:
    name, rolled, reaches = term.table, evaluator(term.total, depth), BINARY[Operator.GE]

    def row_at(rows: Environment) -> Value:
        book, total = rows.rulebook, rolled(rows)
        if name not in book.versions:
            return _row_finder(book.tables[name].cuts, term.first)(total)
        # Each scenario has its own draft of the table, in which a row may begin elsewhere.
        row: Value = term.first
        for cuts in zip(*(table.cuts for table in book.versions[name]), strict=True):
            row = add(row, reaches(total, lookup_table(cuts).at(rows.read(ir.CELL))))
        return row

    return row_at


@lru_cache(maxsize=1_024)
def _row_finder(cuts: tuple[int, ...], first: int) -> Callable[[Value], Value]:
    """`cuts` has the total at which each row but the first begins."""
    if not cuts or cuts[-1] - cuts[0] <= MAX_SPAN:
        totals = range(cuts[0] - 1, cuts[-1] + 1) if cuts else range(1)
        return LookupTable((np.searchsorted(cuts, totals, "right") + first).tolist(), totals[0]).at
    edges = np.array(cuts)
    return lambda rolled: value_of(edges.searchsorted(array_or_number(rolled), "right") + first)


def _fail(term: ir.Fail, depth: int) -> Evaluate:
    def fail(rows: Environment) -> Value:
        if rows.size:
            raise term.at.error(term.message)
        return 0

    return fail


_BUILDERS: dict[type, Callable[[Any, int], Evaluate]] = {
    ir.Var: _variable,
    ir.Op: _operation,
    ir.Pick: _pick,
    ir.Lookup: _lookup,
    ir.RowAt: _row_at,
    ir.Fail: _fail,
}
