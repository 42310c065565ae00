"""A table made ready to play: its roll, its worths and its parsed effects."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from simcore.engine.roll import Roll
from simcore.errors import InputError, located
from simcore.formulas.effects import Change, Statement, Vocabulary, parse_effect
from simcore.formulas.tree import Literal
from simcore.tables.table import Table
from simcore.whole import Values, fitting, reach

#: It pays to count a table's rows, and add up their fixed amounts once at the end, when at least
#: this many rows have any. Each row costs a byte a journey, so big tables are left out.
_WORTH_COUNTING, _MOST_COUNTED = 3, 20


@dataclass(frozen=True)
class Effect:
    """What a run of neighbouring rows all do."""

    statements: tuple[Statement, ...]
    first: int
    last: int
    place: str
    #: The sums that it adds to, if it does nothing else.
    only_sums: frozenset[str] | None

    def covers(self, landed: Values) -> Values:
        if self.first == self.last:
            return landed == self.first
        return (landed >= self.first) & (landed <= self.last)

    def is_among(self, rows: set[int]) -> bool:
        return not rows.isdisjoint(range(self.first, self.last + 1))

    def matters(self, tracked: Collection[str]) -> bool:
        return self.only_sums is None or not self.only_sums.isdisjoint(tracked)


class Ruling:
    def __init__(self, table: Table, words: Vocabulary) -> None:
        self.table, self._sums = table, words.sums
        rows = []
        for row in table.rows:
            with located(row.place):
                rows.append(parse_effect(row.effect, words))
        #: Every row's effect in full, and what is left of it without the `fixed` amounts.
        self.effects = self.rest = self._runs(rows)
        #: For each sum, the rows that add a plain number to it, and that number.
        self.fixed: dict[str, list[tuple[int, int]]] = {}
        counted = sum(any(map(self._is_fixed, statements)) for statements in rows)
        if counted >= _WORTH_COUNTING and len(rows) <= _MOST_COUNTED:
            self.rest = self._runs([tuple(s for s in r if not self._is_fixed(s)) for r in rows])
            for number, statements in enumerate(rows):
                for change in filter(self._is_fixed, statements):
                    assert isinstance(change, Change) and isinstance(change.amount.tree, Literal)
                    amount = int(change.amount.tree.value)
                    self.fixed.setdefault(change.target, []).append((number, amount))
        worths = np.array([row.worth for row in table.rows])
        is_whole = worths.dtype.kind == "i"
        self.worths = worths.astype(fitting(2 * reach(worths)) if is_whole else float)  # two add up

    def _is_fixed(self, statement: Statement) -> bool:
        return (
            isinstance(statement, Change)
            and statement.target in self._sums
            and isinstance(statement.amount.tree, Literal)
        )

    def _runs(self, rows: Sequence[tuple[Statement, ...]]) -> list[Effect]:
        effects = []
        for statements, run in groupby(range(len(rows)), key=rows.__getitem__):
            first, *others = run
            sums = [
                s.target for s in statements if isinstance(s, Change) and s.target in self._sums
            ]
            only_sums = frozenset(sums) if len(sums) == len(statements) else None
            place = self.table.rows[first].place
            effects.append(Effect(statements, first, first + len(others), place, only_sums))
        return effects

    @cached_property
    def roll(self) -> Roll:
        table = self.table
        if table.dice is None:
            raise InputError(f"{table.name} has no dice, so it cannot be rolled on.")

        def says(total: int, modifier: int, landed: int) -> str:
            rolled = f"{total}{modifier:+} = {total + modifier}" if modifier else total
            return f"{rolled}, {table.rows[landed].result}"

        return Roll(table.dice, lambda total, modifier: table.row_at(total + modifier), says)
