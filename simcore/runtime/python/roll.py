"""A roll whose total matters only through its outcome, such as a grade."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from simcore.dice.distribution import Dice, parse_dice
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.runtime.python.values import Values, widened
from simcore.vector.odds import Odds


class Roll:
    """`grade(total, level)` gives the outcome, a whole number, for arrays of both.

    The level is whatever varies between journeys: a skill, a target or a modifier. Sampling
    looks outcomes up instead of calling `grade`, and the exact solver branches once for each
    outcome instead of once for each total. `says(total, level, outcome)` words a told roll.
    """

    is_one_die = False

    def __init__(
        self,
        dice: str | Dice,
        grade: Callable[[Values, Values], Any] | None = None,
        says: Callable[[int, int, int], str] | None = None,
    ) -> None:
        self.dice = parse_dice(dice) if isinstance(dice, str) else dice
        self.says, self._grade = says, grade
        self._odds: dict[int, Odds] = {}

    def outcomes(self, level: int) -> list[int]:
        """One for each total."""
        totals = widened(np.array(self.dice.totals))
        graded = self._grade(totals, totals * 0 + level) if self._grade else totals
        outcomes = np.broadcast_to(np.asarray(graded), totals.shape)
        if (outcomes != outcomes // 1).any():
            raise InputError("a grade is a whole number. Use // to divide and round down.")
        return list(map(int, outcomes))

    def odds(self, rulebook: Rulebook, numbers: tuple[int, ...]) -> Odds:
        (level,) = numbers
        if level not in self._odds:
            self._odds[level] = Odds(self.outcomes(level), self.dice.ways)
        return self._odds[level]


@lru_cache(maxsize=512)
def plain_roll(dice: str | Dice) -> Roll:
    return Roll(dice)
