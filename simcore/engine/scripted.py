"""Scripted dice, for testing a rule: they throw the totals that they are given."""

from collections.abc import Iterable

import numpy as np

from simcore.engine.roll import Roll
from simcore.engine.rows import Rows
from simcore.errors import InputError
from simcore.whole import Values


class ScriptedDice:
    def __init__(self, totals: Iterable[int]) -> None:
        self.left = list(totals)
        self.last_total = 0

    def end_phase(self) -> None:
        pass

    def draw(self, rows: Rows, roll: Roll, level: Values, site: int) -> Values:
        if not self.left:
            raise InputError(f"the script has no total left for a roll of {roll.dice}.")
        self.last_total = self.left.pop(0)
        if self.last_total not in roll.dice.totals:
            raise InputError(f"the script gives {self.last_total} to a roll of {roll.dice}.")
        return roll.outcomes(np.full(len(rows), self.last_total), level)
