"""A table made ready to play: its roll, its worths and its parsed effects."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simcore.engine.roll import Roll
from simcore.errors import InputError, located
from simcore.formulas.effects import Change, Statement, Vocabulary, parse_effect
from simcore.tables.table import Table
from simcore.whole import Values, fitting, reach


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

    def matters(self, tracked: Collection[str]) -> bool:
        return self.only_sums is None or not self.only_sums.isdisjoint(tracked)


class Ruling:
    def __init__(self, table: Table, words: Vocabulary) -> None:
        self.table = table
        self.effects: list[Effect] = []
        for number, row in enumerate(table.rows):
            with located(row.place):
                statements = parse_effect(row.effect, words)
            first, place = number, row.place
            if self.effects and self.effects[-1].statements == statements:
                same = self.effects.pop()
                first, place = same.first, same.place
            sums = [s.target for s in statements if isinstance(s, Change) and s.target in words.sums]
            only_sums = frozenset(sums) if len(sums) == len(statements) else None
            self.effects.append(Effect(statements, first, number, place, only_sums))
        runs = [effect.last - effect.first + 1 for effect in self.effects]
        self.effect_of_row = np.arange(len(runs), dtype=fitting(len(runs))).repeat(runs)
        worths = np.array([row.worth for row in table.rows])
        # Room for two worths to be added.
        self.worths = worths.astype(fitting(2 * reach(worths)) if worths.dtype.kind == "i" else float)

    @cached_property
    def roll(self) -> Roll:
        table = self.table
        if table.dice is None:
            raise InputError(f"{table.name} has no dice, so it cannot be rolled on.")

        def says(total: int, modifier: int, landed: int) -> str:
            rolled = f"{total}{modifier:+} = {total + modifier}" if modifier else total
            return f"{rolled}, {table.rows[landed].result}"

        return Roll(table.dice, lambda total, modifier: table.row_at(total + modifier), says)
