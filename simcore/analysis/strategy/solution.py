"""The best play, where it can be solved, and the card that follows it most closely."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from simcore.analysis.strategy.cards import Card
from simcore.analysis.strategy.facts import Known, Outlook, TableRows, is_own
from simcore.analysis.strategy.fitting import fitted
from simcore.analysis.strategy.objective import Objective
from simcore.analysis.strategy.trials import Leanings
from simcore.arrays import Array
from simcore.runtime.scenario import Scenario
from simcore.solvers.mdp.optimum import Standing
from simcore.solvers.mdp.points import Points
from simcore.solvers.mdp.solver import BestPlay

#: A card strays from the best play, so where the policy in force leads counts for this much too.
_STRAYING = 0.15
#: The share of the gain that each unit of a card's bulk must earn, at each try.
_PRICES = (0.008, 0.002)
#: A fact is not used if it is unknown at points that hold more than this share of the stakes.
_FORGOTTEN = 0.3
#: Exact figures that differ by less than this share are the same.
_SAME = 1e-7
#: So are two that differ by this share of the solver's bound, which is a generous one.
_BLUR = 0.25


@dataclass(frozen=True)
class Solution:
    play: BestPlay
    stake: Objective
    as_set: Standing

    @property
    def arrives_more(self) -> bool:
        """Whether it puts arriving before the goal's own figure."""
        more = self.play.best.arrives - self.as_set.arrives
        return not self.stake.measure.counts_all and more > _SAME + self.play.pruned

    @property
    def gain(self) -> float:
        """All that any play can gain on the one in force."""
        best, as_set = self.play.best.score, self.as_set.score
        gain = self.stake.sign * (best - as_set)
        if math.isnan(gain):  # under one of them, none arrive
            return 0.0
        return gain if gain > max(_BLUR * self.play.bound, _SAME * abs(best)) else 0.0

    @property
    def is_as_set(self) -> bool:
        return self.gain <= 0 and not self.arrives_more

    def cards(self, scenario: Scenario, outlook: Outlook) -> Iterator[Card]:
        """Cards that follow it ever more closely."""
        rows, facts = TableRows(scenario.rulebook), list(dict.fromkeys(f for _, f in outlook.facts))
        leanings = {}
        for choice in (choice for choice in outlook.choices if choice in self.play.choices):
            points = self.play.points(choice, facts)
            readable = [
                fact
                for fact in points.known
                if (choice, fact) in outlook.facts or is_own(scenario.rulebook, choice, fact)
            ]
            leanings[choice] = _leanings(points, readable, rows)
        astray = sum(
            float(np.maximum(0, np.where(own.usual, -own.gain, own.gain)).sum())
            for own in leanings.values()
        )
        for price in _PRICES if astray else ():
            yield fitted(scenario, leanings, list(outlook.limits), price * astray)


def _leanings(points: Points, facts: list[str], rows: TableRows) -> Leanings:
    points = points.at((np.isfinite(points.advantage) & (points.advantage != 0)).nonzero()[0])
    gain = points.advantage * ((1 - _STRAYING) * points.met + _STRAYING * points.met_as_set)
    stakes = np.abs(gain)
    # The solver forgets a fact where it cannot matter. Most often it has not been set there yet.
    columns: dict[str, Array] = {
        fact: np.nan_to_num(points.known[fact])
        for fact in facts
        if stakes[np.isnan(points.known[fact])].sum() <= _FORGOTTEN * stakes.sum()
    }
    return Leanings(Known(rows, columns, len(gain)), points.usual, gain, np.zeros(len(gain)))
