"""The best play on a graph, which never wins by failing to arrive.

For a chance, a journey that never arrives is the bad outcome. For a mean, arriving comes first.
A goal that names `arrived` says for itself what a stopped journey is worth. Play that never ends
always fails.

What was cut is taken at its worst to find the play, and at its best to bound any other. A mean has
no worst or best of its own: one that was cut is taken to do no worse than any state that was
followed, and to beat them by no more than their whole span.
"""

from dataclasses import dataclass
from math import inf, nan

import numpy as np

from simcore.arrays import Floats, Mask
from simcore.solvers.exact.weighted import Budget
from simcore.solvers.mdp.goal import Goal
from simcore.solvers.mdp.graph import Graph, NoBestError
from simcore.solvers.mdp.value_iteration import TIE, Improving, Sweeps
from simcore.vector.columns import array_of

#: Chances of arriving that differ by less than this count as equal.
_AS_SAFE = 1e-8
#: A chance of arriving that is surely more than rounding.
_SOME = 1e-6
#: Only for this much more is an answer changed that has no bearing on the goal.
_PLAINLY_SAFER = 1e-3


@dataclass(frozen=True)
class Standing:
    """How one play does."""

    #: The goal's figure as a run gives it, and the share of journeys that arrive.
    value: float
    arrives: float
    #: The same, but that a chance counts every failure as the bad outcome.
    score: float
    #: The chance of meeting a state that was cut while the goal was still open.
    pruned: float


@dataclass(frozen=True)
class Played:
    play: Mask
    met: Floats
    standing: Standing


class Optimum:
    def __init__(self, graph: Graph, goal: Goal, budget: Budget) -> None:
        self.graph, self._goal, self._sweeps = graph, goal, Sweeps(graph, budget)
        self._counts = (graph.arrived | goal.measure.names_arrival) & np.isfinite(graph.values)
        self._scores = goal.sign * np.where(self._counts, graph.values, 0)
        self._bad = min(0, goal.sign) if goal.measure.is_share else -inf
        find = self._for_chance if goal.measure.is_share else self._for_mean
        #: For each decision, how much better yes is than no.
        play, self.advantage, low, high = find()
        self.best = self.played(play)
        score = goal.sign * self.best.standing.score
        #: How far the true optimum can lie from the best play's score.
        self.bound = max(high - score, score - low, 0) if len(graph.cuts) else 0.0
        if np.isnan(self.bound):  # none was seen to arrive
            self.bound = inf if high > low else 0.0

    def played(self, play: Mask) -> Played:
        """Its standing is of the journeys that were not cut."""
        graph, sweeps, measure = self.graph, self._sweeps, self._goal.measure
        met = sweeps.met(play)
        ends, cuts = met[graph.ends], met[graph.cuts]
        pruned = float(cuts[graph.hopes > self._bad].sum())
        whole, counted = max(1 - pruned, TIE), float(ends[self._counts].sum())
        total = float(ends[self._counts] @ graph.values[self._counts])
        if measure.is_share:
            good = (total if self._goal.sign > 0 else counted - total) / whole
            score = good if self._goal.sign > 0 else 1 - good
            lost = float(cuts.sum()) - pruned
            value = (float(ends @ graph.values) - self._bad * lost) / whole
        else:
            if graph.rewarding:
                counting = sweeps.worth(play, sweeps.placed((graph.ends, self._counts)))
                total += float(met @ sweeps.rewards(counting))
            value = score = total / counted if counted > TIE else nan
            if measure.names_arrival and ends[~self._counts].sum() > TIE:
                value = score = inf
        arrives = min(1.0, float(ends[graph.arrived].sum() / max(1 - cuts.sum(), TIE)))
        return Played(play, met, Standing(value, arrives, score, pruned))

    def _for_chance(self) -> tuple[Mask, Floats, float, float]:
        graph, sweeps, how, bad = self.graph, self._sweeps, Improving(TIE), self._bad
        good = (graph.ends, self._counts * (self._scores - bad))
        play = graph.usual
        if graph.has_cycles or not graph.arrived.all() or (graph.hopes <= bad).any():
            # Where the goal is lost whatever they do, the players should still get home.
            home = sweeps.placed((graph.ends, graph.arrived))
            play = sweeps.bettered(play, home, Improving(_PLAINLY_SAFER))[0]
        play, low = sweeps.bettered(play, sweeps.placed(good), how)
        high = low
        if len(graph.cuts):
            hoped = (graph.cuts, (graph.hopes - bad).clip(0, 1))
            high = sweeps.bettered(play, sweeps.placed(good, hoped), how)[1]
        return play, np.subtract(*sweeps.sides(low)), low[0] + bad, high[0] + bad

    def _for_mean(self) -> tuple[Mask, Floats, float, float]:
        graph, sweeps = self.graph, self._sweeps
        play, is_free, arriving, doubt = self._safest()
        gains = self._goal.sign * sweeps.rewards(arriving)
        gains[graph.ends] = self._scores
        rewards = [self._goal.sign * array_of(moves.reward, 1) for moves in graph.rewarding]
        dearest = min((float(own.min(initial=0)) for own in rewards), default=0)
        richest = max((float(own.max(initial=0)) for own in rewards), default=0)

        def check(play: Mask) -> None:
            if richest and (sweeps.ending(play)[arriving > _SOME] < TIE).any():
                raise NoBestError(
                    "there is no best play: the longer the players go on, the better the figure."
                )

        def stakes(worth: Floats) -> tuple[float, float]:
            means = worth[arriving > _SOME] / arriving[arriving > _SOME]
            return float(means.min(initial=0)) + dearest, float(means.max(initial=0)) + richest

        worst, top = stakes(sweeps.worth(play, gains))
        how = Improving(TIE * (top - worst or 1), is_free)
        gains[graph.cuts] = worst
        play, low = sweeps.bettered(play, gains, how, check)
        high, span = low, stakes(low)[1] - worst
        if len(graph.cuts):
            hopes = graph.hopes + (span if richest else 0)
            gains[graph.cuts] = hopes.clip(worst, worst + 2 * span)
            high = sweeps.bettered(play, gains, how, check)[1]
        advantage = np.subtract(*sweeps.sides(low))
        if is_free is not None:
            safer = np.subtract(*sweeps.sides(arriving))
            priced = np.sign(safer) * np.abs(advantage) + (span or 1) * safer
            advantage = np.where(is_free, advantage, priced)
        if arriving[0] <= TIE:
            return play, advantage, 0, 0
        slack = doubt * (span or 1)
        return play, advantage, (low[0] - slack) / arriving[0], (high[0] + slack) / arriving[0]

    def _safest(self) -> tuple[Mask, Mask | None, Floats, float]:
        """A play that arrives most often, and the decisions that make no difference to that.

        Also each state's chance of arriving, and by how much that from the start is in doubt.
        """
        graph, sweeps, how = self.graph, self._sweeps, Improving(TIE)
        ends = (graph.ends, self._counts)
        play, may = sweeps.bettered(graph.usual, sweeps.placed(ends, (graph.cuts, 1)), how)
        if may.min() > 1 - _AS_SAFE:
            return play, None, may, 0
        surely = may
        if len(graph.cuts):
            play, surely = sweeps.bettered(graph.usual, sweeps.placed(ends), how)
            play, may = sweeps.bettered(play, sweeps.placed(ends, (graph.cuts, 1)), how)
        (yes_may, no_may), (yes_surely, no_surely) = sweeps.sides(may), sweeps.sides(surely)
        is_free = (yes_may >= no_surely - _AS_SAFE) & (no_may >= yes_surely - _AS_SAFE)
        return play, is_free, may, float(may[0] - surely[0])
