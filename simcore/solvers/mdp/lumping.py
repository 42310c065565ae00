"""Lumping: results that no rule can tell apart are drawn as one, which keeps the states few.

Two rows of a table are alike if every term that reads a drawn result gives the same for both. The
lumped chain then has the same odds (Kemeny and Snell, "Finite Markov Chains", 1960, section 6.3).
"""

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
_UNREACHED = 1e-3


@dataclass(frozen=True)
class _LumpedRoll:
    roll: Rollable
    lump: Callable[[Categorical], Categorical]
    is_one_die = False

    def odds(self, rulebook: Rulebook, numbers: tuple[int, ...]) -> Categorical:
        return self.lump(self.roll.odds(rulebook, numbers))


class Lumping:
    """Rows are numbered on from one table to the next, as in compiled rules."""

    def __init__(self, rulebook: Rulebook, stages: Sequence[Stage]) -> None:
        #: Each variable that a result is drawn into, with the table.
        self._drawn: list[tuple[Symbol, str]] = []
        #: For each variable, those that it is copied to.
        self._copies: dict[Symbol, set[Symbol]] = {}
        #: For each variable, the terms that read it. None stands for one that tells all rows apart.
        self._uses: dict[Symbol, list[Expr | None]] = {}
        #: The variables that are set in some other way than by drawing a result.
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
            self.first[rows] = rows[self._partition(rulebook, table.name, rows)]
            if table.dice:
                odds = dice_odds(table.dice, table.cuts)
                ways[rows] = _UNREACHED
                ways[rows.take(odds.outcomes)] = odds.chances
        #: Each row's share of its lump, on a roll with no modifier.
        self.share = ways / summed(self.first, ways).take(self.first)
        self._firsts, self._lumped_odds = LookupTable(self.first.tolist(), 0), cache(self._lump)
        self._results = {symbol for symbol, _ in self._drawn} - self._others

    def representative(self, symbol: Symbol, value: Value) -> Value:
        """The first row that is like it, if the variable only ever holds a result just drawn."""
        return self._firsts.at(value) if symbol.at_depth(0) in self._results else value

    def lumped(self, symbol: Symbol, roll: Rollable) -> Rollable:
        return _LumpedRoll(roll, self._lumped_odds) if symbol.at_depth(0) in self._results else roll

    def _lump(self, odds: Categorical) -> Categorical:
        pairs = sorted(zip(self.first.take(odds.outcomes).tolist(), odds.ways, strict=True))
        return Categorical([row for row, _ in pairs], [ways for _, ways in pairs])

    def _partition(self, rulebook: Rulebook, table: str, rows: Index) -> Index:
        """For each row of a table, the place of the first that is like it."""
        drawn = [symbol for symbol, source in self._drawn if source == table]
        holders = ir.reachable(drawn, lambda symbol: self._copies.get(symbol, ()))
        uses = [use for symbol in holders for use in self._uses.get(symbol, ())]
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
                for symbol, term in statement.arguments:
                    self._others.add(symbol)
                    self._copied(term, symbol)
                for ours, theirs in statement.results:
                    self._copied(Var(theirs), ours)
            case ir.Decide():
                self._read(statement.default)
                for fact, term in statement.facts.items():
                    if not fact.endswith(ROW):
                        self._read(term)
                    else:  # a card may tell the rows apart, but the rules do not
                        self._copied(term, ir.internal("fact"))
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
            case ir.Lookup(index=Var(symbol=symbol)):
                self._uses.setdefault(symbol, []).append(term)
            case ir.Op(operands=(Var(symbol=symbol), int())) if term.operator in COMPARISONS:
                self._uses.setdefault(symbol, []).append(term)
            case ir.Op():
                for part in term.operands:
                    self._read(part)
            case Expr():
                for symbol in term.reads:
                    self._uses.setdefault(symbol, []).append(None)
