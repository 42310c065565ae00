"""Results that no rule can tell apart, which are drawn as one to keep the states few."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

import numpy as np

from simcore.arrays import Index
from simcore.compiler import ir
from simcore.compiler.ir import Expr, Stage, Statement, Symbol, Term, Update, Var
from simcore.compiler.watch import ROW
from simcore.model.rulebook import Rulebook
from simcore.runtime.expressions import evaluator
from simcore.runtime.frame import Environment, Rollable
from simcore.solvers.exact.weighted import summed
from simcore.syntax.ast import COMPARISONS
from simcore.vector.columns import LookupTable, Value, array_of, value_of
from simcore.vector.rng import Categorical, dice_odds

#: The weight of a row that only a modifier can reach.
_BARELY = 1e-3


@dataclass(frozen=True)
class _Folded:
    roll: Rollable
    fold: Callable[[Categorical], Categorical]
    is_one_die = False

    def odds(self, rulebook: Rulebook, numbers: tuple[int, ...]) -> Categorical:
        return self.fold(self.roll.odds(rulebook, numbers))


class Lumping:
    """Rows are numbered on from one table to the next, as in compiled rules."""

    def __init__(self, rulebook: Rulebook, stages: Sequence[Stage]) -> None:
        #: The table that each name is drawn from; the names that each is copied to; and the terms
        #: that read each, of which None tells every row apart.
        self._drawn: list[tuple[Symbol, str]] = []
        self._copies: dict[Symbol, set[Symbol]] = {}
        self._uses: dict[Symbol, list[Expr | None]] = {}
        #: The names that are set in some other way than by builder a result.
        self._others: set[Symbol] = set()
        for stage in stages:
            for statement in stage.statements(with_start=True):
                self._statement(statement)
            for term in stage.terms.values():
                self._read(term)
        counts = [len(table.rows) for table in rulebook.tables.values()]
        #: For each row, the first that is like it.
        self.first: Index = np.arange(sum(counts))
        ways = np.ones(sum(counts))
        for table, end in zip(rulebook.tables.values(), accumulate(counts), strict=True):
            rows = np.arange(end - len(table.rows), end)
            self.first[rows] = rows[self._likeness(rulebook, table.name, rows)]
            if table.dice:
                odds = dice_odds(table.dice, table.cuts)
                ways[rows] = _BARELY
                ways[rows.take(odds.outcomes)] = odds.chances
        #: Each row's share of the rolls, with no modifier, that land on one like it.
        self.share = ways / summed(self.first, ways).take(self.first)
        self._listed, self._folded = LookupTable(self.first.tolist(), 0), cache(self._fold)
        self._results = {name for name, _ in self._drawn} - self._others

    def as_first(self, name: Symbol, value: Value) -> Value:
        """If the name only ever holds a result just drawn, the first that is like it."""
        return self._listed.at(value) if name.at_depth(0) in self._results else value

    def folded(self, name: Symbol, roll: Rollable) -> Rollable:
        return _Folded(roll, self._folded) if name.at_depth(0) in self._results else roll

    def _fold(self, odds: Categorical) -> Categorical:
        pairs = sorted(zip(self.first.take(odds.outcomes).tolist(), odds.ways, strict=True))
        return Categorical([row for row, _ in pairs], [ways for _, ways in pairs])

    def _likeness(self, rulebook: Rulebook, table: str, rows: Index) -> Index:
        waiting = [name for name, own in self._drawn if own == table]
        holders = set(waiting)
        while waiting:
            waiting += (more := self._copies.get(waiting.pop(), set()) - holders)
            holders |= more
        uses = [use for name in holders for use in self._uses.get(name, ())]
        if not holders or None in uses:
            return np.arange(len(rows))
        numbers = Environment(rulebook, len(rows), dict.fromkeys(holders, value_of(rows)))
        seen = [array_of(evaluator(use or 0)(numbers), len(rows)) for use in (0, *uses)]
        _, first, kind = np.unique(np.stack(seen, 1), True, True, axis=0)
        return first.take(kind.ravel())

    def _statement(self, statement: Statement) -> None:
        match statement:
            case ir.Draw(target, ir.TableDice(table, int())):
                self._drawn.append((target, table))
                return
            case ir.Assign(target, ir.RowAt(table=table, total=total), Update.SET):
                self._drawn.append((target, table))
                self._read(total)
                return
        self._others.update(statement.writes())
        match statement:
            case ir.Assign(target, value, Update.SET):
                self._copied(value, target)
            case ir.Call():
                for name, term in statement.arguments:
                    self._others.add(name)
                    self._copied(term, name)
                for ours, theirs in statement.results:
                    self._copied(Var(theirs), ours)
            case ir.Decide():
                self._read(statement.usual)
                for fact, term in statement.facts.items():
                    self._copied(term, ir.internal("fact")) if fact.endswith(ROW) else self._read(
                        term
                    )
            case _:
                for term in statement.terms():
                    self._read(term)

    def _copied(self, term: Term, target: Symbol) -> None:
        match term:
            case Var():
                self._copies.setdefault(term.symbol, set()).add(target)
            case ir.Op(operator=ir.Operator.SELECT, operands=(test, then, otherwise)):
                self._read(test)
                self._copied(then, target)
                self._copied(otherwise, target)
            case _:
                self._read(term)

    def _read(self, term: Term) -> None:
        match term:
            case ir.Lookup(index=Var(symbol=name)):
                self._uses.setdefault(name, []).append(term)
            case ir.Op(operands=(Var(symbol=name), int())) if term.operator in COMPARISONS:
                self._uses.setdefault(name, []).append(term)
            case ir.Op():
                for part in term.operands:
                    self._read(part)
            case Expr():
                for name in term.reads:
                    self._uses.setdefault(name, []).append(None)
