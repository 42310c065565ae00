"""From a term to a function that works it out for every row at once."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from simcore.compiler import ir
from simcore.compiler.ir import Term
from simcore.dice.pools import MAX_SPAN
from simcore.errors import InputError
from simcore.runtime.frame import Evaluate, Numbers
from simcore.vector.columns import Column, Value, array_or_number, truth_of, value_of
from simcore.vector.lookups import Listed
from simcore.vector.operations import OPERATIONS, UNARY, FaultError, add, select, total, truth

Naming = Callable[[str], str]


def evaluator(term: Term, naming: Naming = str) -> Evaluate:
    """`naming` gives the column that stands for each name."""
    if not isinstance(term, ir.Expr):
        return lambda rows: term
    if isinstance(term, ir.Var):
        name = naming(term.name)
        return lambda rows: rows.read(name)
    if isinstance(term, ir.Op):
        if term.sign == "+" and len(addends := _addends(term)) > 2:
            each = [evaluator(part, naming) for part in addends]
            return _summed(term, each)
        parts = [evaluator(part, naming) for part in term.parts]
        if term.sign == "if":
            return _either(*parts)
        if term.sign in ("and", "or"):
            return _joined(term.sign == "and", *parts)
        return _operation(term, parts, naming)
    if isinstance(term, ir.Pick):
        return _picked(evaluator(term.number, naming), [evaluator(p, naming) for p in term.parts])
    if isinstance(term, ir.Lookup):
        listed, index = Listed(term.numbers, term.first), evaluator(term.index, naming)
        return lambda rows: listed.at(index(rows))
    if isinstance(term, ir.RowAt):
        return _row_at(term.table, term.first, evaluator(term.total, naming))
    assert isinstance(term, ir.Fail)

    def fail(rows: Numbers) -> Value:
        if rows.size:
            raise term.at.error(term.words)
        return 0

    return fail


def _addends(term: Term) -> list[Term]:
    if isinstance(term, ir.Op) and term.sign == "+":
        return [*_addends(term.parts[0]), term.parts[1]]
    return [term]


def _summed(term: ir.Op, parts: list[Evaluate]) -> Evaluate:
    def summed(rows: Numbers) -> Value:
        values = [part(rows) for part in parts]
        try:
            return total(values)
        except FaultError:
            so_far: Value = 0
            for value in values:
                try:
                    so_far = OPERATIONS["+"](so_far, value)
                except FaultError as fault:
                    so_far = _mended(term, rows, fault)
            return so_far

    return summed


def _mended(term: ir.Op, rows: Numbers, fault: FaultError) -> Value:
    if rows.minds(fault):
        raise term.at.error(f"this {fault.words}") from None
    return fault.result


def _operation(term: ir.Op, parts: list[Evaluate], naming: Naming) -> Evaluate:
    first, last = parts[0], parts[-1]
    if term.sign in UNARY:
        unary = UNARY[term.sign]

        def of_one(rows: Numbers) -> Value:
            try:
                return unary(first(rows))
            except FaultError as fault:
                return _mended(term, rows, fault)

        return of_one
    binary, (left, right) = OPERATIONS[term.sign], term.parts
    if isinstance(left, ir.Var) and not isinstance(right, ir.Expr):
        name = naming(left.name)

        def with_number(rows: Numbers) -> Value:
            try:
                return binary(rows.read(name), right)
            except FaultError as fault:
                return _mended(term, rows, fault)

        return with_number

    def of_two(rows: Numbers) -> Value:
        try:
            return binary(first(rows), last(rows))
        except FaultError as fault:
            return _mended(term, rows, fault)

    return of_two


def _where(rows: Numbers, test: Column, wanted: bool, part: Evaluate) -> Value:
    """Both sides are worked out for every row. A refusal stands only if a row needs its side."""
    try:
        return part(rows)
    except InputError:
        needing = rows.only(test if wanted else truth_of(test.values == 0))
        return part(needing) if needing else 0


def _either(test: Evaluate, then: Evaluate, otherwise: Evaluate) -> Evaluate:
    def either(rows: Numbers) -> Value:
        held = truth(test(rows))
        if not isinstance(held, Column):
            return then(rows) if held else otherwise(rows)
        return select(held, _where(rows, held, True, then), _where(rows, held, False, otherwise))

    return either


def _joined(is_and: bool, first: Evaluate, second: Evaluate) -> Evaluate:
    join = np.bitwise_and if is_and else np.bitwise_or

    def joined(rows: Numbers) -> Value:
        a = truth(first(rows))
        if not isinstance(a, Column):
            return truth(second(rows)) if a == is_and else a
        b = truth(_where(rows, a, is_and, second))
        if not isinstance(b, Column):
            return a if b == is_and else b
        return Column(join(a.values, b.values), 0, 1)

    return joined


def _picked(number: Evaluate, parts: list[Evaluate]) -> Evaluate:
    def picked(rows: Numbers) -> Value:
        which = number(rows)
        if not isinstance(which, Column):
            return parts[min(max(int(which), 0), len(parts) - 1)](rows)
        found = parts[0](rows)
        for place in range(max(1, int(which.low)), min(int(which.high) + 1, len(parts))):
            is_this = truth_of(which.values == place)
            found = select(is_this, _where(rows, is_this, True, parts[place]), found)
        return found

    return picked


def _row_at(name: str, first: int, rolled: Evaluate) -> Evaluate:
    def row_at(rows: Numbers) -> Value:
        book, total = rows.rulebook, rolled(rows)
        if name not in book.versions:
            return _row_finder(book.tables[name].cuts, first)(total)
        # Each cut is met or not by each journey's own version of it.
        row: Value = first
        for cuts in zip(*(table.cuts for table in book.versions[name]), strict=True):
            row = add(row, OPERATIONS[">="](total, _listed(cuts).at(rows.read(ir.CELL))))
        return row

    return row_at


_listed = lru_cache(maxsize=256)(Listed)


@lru_cache(maxsize=1_024)
def _row_finder(cuts: tuple[int, ...], first: int) -> Callable[[Value], Value]:
    if not cuts or cuts[-1] - cuts[0] <= MAX_SPAN:
        totals = range(cuts[0] - 1, cuts[-1] + 1) if cuts else range(1)
        return Listed((np.searchsorted(cuts, totals, "right") + first).tolist(), totals[0]).at
    edges = np.array(cuts)
    return lambda rolled: value_of(edges.searchsorted(array_or_number(rolled), "right") + first)
