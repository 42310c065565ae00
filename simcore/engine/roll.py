"""A roll whose total matters only through its outcome, such as a table row or a grade."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from simcore.dice import Dice, parse_dice
from simcore.whole import Values, fitting, reach

Grade = Callable[[Values, Values], Values]


class Roll:
    """`grade(total, level)` gives the outcome, a whole number, for arrays of both.

    The level is whatever varies between journeys: a skill, a target or a modifier. Sampling
    looks outcomes up instead of calling `grade`, and the exact solver branches once for each
    outcome instead of once for each total. `says(total, level, outcome)` words a told roll.
    """

    def __init__(
        self,
        dice: str | Dice,
        grade: Grade | None = None,
        says: Callable[[int, int, int], str] | None = None,
    ) -> None:
        self.dice = parse_dice(dice) if isinstance(dice, str) else dice
        self.totals = np.array(self.dice.totals)
        self.says = says
        self._grade = grade

    def outcomes(self, totals: Values, levels: Values) -> Values:
        totals, levels = np.broadcast_arrays(totals, np.asarray(levels, np.int64))
        graded = np.asarray(self._grade(totals, levels) if self._grade else totals)
        return graded.astype(fitting(reach(graded)))


@lru_cache(maxsize=512)
def plain_roll(dice: str | Dice) -> Roll:
    return Roll(dice)
