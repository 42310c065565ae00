"""Tally merging: tallies that no rule reads, and that are only wanted as a sum, become one.

traps += 1; wards += 1          traps += 1; traps += 1
want(traps + wards)        =>   want(traps + wards)         # wards stays at 0
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from simcore.compiler import ir
from simcore.compiler.ir import Expr, Operator, Stage, Symbol, Term, Update, Var


@dataclass(frozen=True, order=True)
class Accumulator:
    """One number that stands for write-only tallies: a weighted sum of some, or a maximum."""

    weights: tuple[tuple[Symbol, int], ...]
    is_max: bool = False

    @cached_property
    def symbol(self) -> Symbol:
        parts = (f"{weight} * " * (weight != 1) + repr(tally) for tally, weight in self.weights)
        return ir.Symbol(" + ".join(parts), ir.Storage.ACCUMULATOR)


def merge_tallies(stage: Stage) -> None:
    write_only = find_write_only(stage)
    accumulators: set[Accumulator] = set()
    for term in stage.terms.values():
        over_accumulators(term, write_only, accumulators)
    mergeable = {s.target for s in stage.start if isinstance(s, ir.Assign) and s.value == 0}
    statements = list(stage.statements())
    for statement in statements:
        if not isinstance(statement, ir.Assign):
            mergeable.difference_update(statement.writes())
    first_with_uses: dict[object, Symbol] = {}
    renamed = {}
    for tally in sorted(tally for tally in mergeable if write_only.get(tally) is Update.ADD):
        uses = frozenset(
            (a, weight) for a in accumulators for weighted, weight in a.weights if weighted is tally
        )
        renamed[tally] = first_with_uses.setdefault(uses, tally)
    for statement in statements:
        if isinstance(statement, ir.Assign):
            statement.target = renamed.get(statement.target, statement.target)
    # A rule in Python is played twice to check it, so its updates cannot be put off.
    has_python = any(isinstance(statement, ir.Python) for statement in statements)
    stage.write_only = {} if has_python else write_only


def find_write_only(stage: Stage) -> dict[Symbol, Update]:
    """The whole numbers that no rule reads, and that are only added to or only raised from 0."""
    updates: dict[Symbol, set[Update]] = {}
    read = {ir.FATE, *stage.carried}
    fractional: set[Symbol] = set()
    for statement in ir.walk(stage.start):
        read |= ir.reads(*statement.terms())
    for statement in stage.statements():
        read |= ir.reads(*statement.terms())
        if isinstance(statement, ir.Python):
            read |= statement.state
        for symbol in statement.writes():
            updates.setdefault(symbol, set()).add(ir.update_of(statement))
        if (
            isinstance(statement, ir.Assign | ir.AssignAt)
            and ir.dtype_of(statement.value) is ir.DType.REAL
        ):
            fractional.update(statement.writes())
    starts = {s.target: s.value for s in stage.start if isinstance(s, ir.Assign)}
    return {
        symbol: min(kinds)
        for symbol, kinds in updates.items()
        if symbol not in read
        and symbol not in fractional
        and symbol in starts  # what is carried over from an earlier stage has no start
        and (kinds == {Update.ADD} or (kinds == {Update.MAX} and starts[symbol] == 0))
    }


def over_accumulators(
    term: Term, write_only: Mapping[Symbol, Update], found: set[Accumulator]
) -> Term:
    """The term, reading accumulators in place of write-only tallies. They are added to `found`."""
    if not isinstance(term, Expr) or term.reads.isdisjoint(write_only):
        return term
    weights: dict[Symbol, int] = {}

    def without_sums(part: Term, weight: int) -> Term:
        match part:
            case Var(symbol) if write_only.get(symbol) is Update.ADD:
                weights[symbol] = weights.get(symbol, 0) + weight
                return 0
            case ir.Op(Operator.ADD | Operator.SUB as operator, (left, right)):
                left = without_sums(left, weight)
                right = without_sums(right, weight if operator is Operator.ADD else -weight)
                return ir.op(operator, left, right, at=part.at)
        return part

    rest = without_sums(term, 1)
    if weights:
        found.add(total := Accumulator(tuple(sorted(weights.items()))))
        return ir.op(Operator.ADD, Var(total.symbol), over_accumulators(rest, write_only, found))
    if isinstance(term, Var):
        found.add(peak := Accumulator(((term.symbol, 1),), is_max=True))
        return Var(peak.symbol)
    return ir.map_children(term, lambda child: over_accumulators(child, write_only, found))
