"""The best play on a graph, which never wins by failing to arrive.

For a chance, a journey that never arrives is the bad outcome. For a mean, arriving comes first.
A goal that names `arrived` says for itself what a stopped journey is worth. Play that never ends
always fails.

What was cut is taken at its worst to find the play, and at its best to bound any other. A mean has
no worst or best of its own: one that was cut is taken to do no worse than any state that was
followed, and to beat them by no more than their whole span.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf, nan

import numpy as np

from simcore.arrays import Floats, Index, Mask
from simcore.solvers.exact.weighted import Budget, summed
from simcore.solvers.mdp.state_graph import (
    BackEdges,
    ChanceNodes,
    DecisionNodes,
    NoBestError,
    RewardModel,
    StateGraph,
)
from simcore.vector.columns import array_of

#: What may be left over, as a share of the answer's size.
_CLOSE = 1e-14
#: The same, once it is only rounding that is left.
_ROUNDING = 1e-11
_MOST_DIRECTIONS, _MOST_NUMBERS = 300, 10_000_000


def fixed_point(start: Floats, once_round: Callable[[Floats], Floats]) -> Floats:
    """The x that equals `start + once_round(x)`, by restarted GMRES.

    It stays 0 wherever going round from `start` never reaches, so a cycle with no way out is safe.
    """
    found, left = np.zeros(len(start)), start
    while (size := np.linalg.norm(left)) > 10 * _CLOSE * np.linalg.norm(found):
        found = found + _step(left, once_round, float(np.linalg.norm(found)))
        left = start + once_round(found) - found
        if np.linalg.norm(left) > size / 2:
            if size < _ROUNDING * np.linalg.norm(found):
                break
            for _ in range(_MOST_DIRECTIONS):  # it has stalled, but plain rounds always get nearer
                found, left = found + left, once_round(left)
    return found


def _step(left: Floats, once_round: Callable[[Floats], Floats], so_far: float) -> Floats:
    most = min(len(left), _MOST_DIRECTIONS, max(10, _MOST_NUMBERS // len(left)))
    size = float(np.linalg.norm(left))
    basis, moved = np.empty((most, len(left))), np.zeros((most + 1, most))
    # `unmet` is at right angles to every column of `moved`, so its length gives what is left over.
    direction, unmet = left / size, np.ones(most + 1)
    for last in range(most):
        basis[last] = direction
        direction = direction - once_round(direction)
        for _ in range(2):  # once leaves too much rounding
            along = basis[: last + 1] @ direction
            direction -= along @ basis[: last + 1]
            moved[: last + 1, last] += along
        moved[last + 1, last] = length = np.linalg.norm(direction)
        if length < _CLOSE:
            break
        unmet[last + 1] = -(unmet[: last + 1] @ moved[: last + 1, last]) / length
        if size / np.linalg.norm(unmet[: last + 2]) < _CLOSE * max(size, so_far):
            break
        direction /= length
    wanted = np.append(size, np.zeros(last + 1))
    shares = np.linalg.lstsq(moved[: last + 2, : last + 1], wanted)[0]
    return np.asarray(shares @ basis[: last + 1], np.float64)


#: Answers that differ by less than this share of the stakes are as good as each other.
TIE = 1e-10
#: How often to look for better answers before working out in full what they are worth.
_LOOKS = 20


@dataclass(frozen=True)
class Improving:
    #: An answer is changed only for more than this, and only where `is_free`.
    margin: float
    is_free: Mask | None = None


class ValueIteration:
    def __init__(self, graph: StateGraph, budget: Budget) -> None:
        self.graph, self._budget = graph, budget
        self._work = sum(3_500 + 6 * len(step.origin) for step in graph.steps)

    def placed(self, *parts: tuple[Index, Floats | Mask | float]) -> Floats:
        """Numbers for some states, and 0 for the rest."""
        numbers = np.zeros(self.graph.size)
        for states, own in parts:
            numbers[states] = own
        return numbers

    def rewards(self, counted: Floats) -> Floats:
        """What each state's moves add to the goal, given each one's chance of coming to count."""
        gains = self.placed()
        for moves in self.graph.rewarding:
            reward = array_of(moves.reward, len(moves.origin))
            np.add.at(gains, moves.origin, reward * moves.chance * counted.take(moves.target))
        return gains

    def worth(self, play: Mask, gains: Floats) -> Floats:
        earlier = self.graph.earlier
        worth = self._back(play, gains.copy(), np.zeros(len(earlier)))
        if not self.graph.has_cycles:
            return worth
        returns = fixed_point(worth[earlier], lambda x: self._back(play, self.placed(), x)[earlier])
        return self._back(play, gains.copy(), returns)

    def improved(
        self, play: Mask, gains: Floats, how: Improving, check: Callable[[Mask], None] | None = None
    ) -> tuple[Mask, Floats]:
        """The best play and its worths. Ties keep their answers, so it never idles in a cycle."""
        play, earlier = play.copy(), self.graph.earlier
        if not self.graph.has_cycles:
            return play, self._back(play, gains.copy(), np.zeros(0), how)
        so_far: Floats | float = -np.inf
        while True:
            worth, was = self.worth(play, gains), play.copy()
            # A better play is worth no less anywhere, so any fall is rounding, not to be chased.
            how = replace(how, margin=max(how.margin, 4 * float((so_far - worth).max())))
            so_far = worth
            for _ in range(_LOOKS):
                before = play.copy()
                worth = self._back(play, gains.copy(), worth[earlier], how)
                if (play == before).all():
                    break
            if (play == was).all():
                return play, worth
            if check:
                check(play)

    def _back(
        self, play: Mask, worth: Floats, returns: Floats, how: Improving | None = None
    ) -> Floats:
        self._budget.spend(self._work)
        for step in reversed(self.graph.steps):
            if isinstance(step, ChanceNodes):
                np.add.at(worth, step.origin, worth.take(step.target) * step.chance)
            elif isinstance(step, BackEdges):
                worth[step.origin] = returns[step.places]
            else:
                yes, no, answers = worth[step.yes], worth[step.no], play[step.places]
                if how:
                    changes = np.where(answers, no - yes, yes - no) > how.margin
                    answers ^= (
                        changes if how.is_free is None else changes & how.is_free[step.places]
                    )
                worth[step.origin] = np.where(answers, yes, no)
        return worth

    def ending(self, play: Mask) -> Floats:
        """Each state's chance of not going on for ever."""
        return self.worth(play, self.placed((self.graph.ends, 1), (self.graph.cuts, 1)))

    def met(self, play: Mask) -> Floats:
        """How often each state is met. Play that can no longer end is not followed round."""
        graph, start = self.graph, self.placed((np.zeros(1, np.intp), 1))
        met, returning = self._on(play, start.copy())
        if not graph.has_cycles:
            return met
        can_end = self.ending(play)[graph.earlier] > TIE

        def again(returning: Floats) -> Floats:
            return summed(graph.earlier, returning, graph.size)

        returns = fixed_point(returning * can_end, lambda x: self._on(play, again(x))[1] * can_end)
        return self._on(play, start + again(returns))[0].clip(0)

    def _on(self, play: Mask, met: Floats) -> tuple[Floats, Floats]:
        self._budget.spend(self._work)
        returning = np.zeros(len(self.graph.earlier))
        for step in self.graph.steps:
            here = met.take(step.origin)
            if isinstance(step, ChanceNodes):
                np.add.at(met, step.target, here * step.chance)
            elif isinstance(step, BackEdges):
                returning[step.places] = here
            else:
                met[step.yes], met[step.no] = here * play[step.places], here * ~play[step.places]
        return met, returning

    def sides(self, numbers: Floats) -> tuple[Floats, Floats]:
        """For each decision, the numbers of the states that yes and no lead to."""
        forks: list[DecisionNodes] = self.graph.forks
        return (
            np.concatenate([numbers[:0], *(numbers[fork.yes] for fork in forks)]),
            np.concatenate([numbers[:0], *(numbers[fork.no] for fork in forks)]),
        )


#: Chances of arriving that differ by less than this count as equal.
_AS_SAFE = 1e-8
#: A chance of arriving that is surely more than rounding.
_SOME = 1e-6
#: Only for this much more is an answer changed that has no bearing on the goal.
_PLAINLY_SAFER = 1e-3


@dataclass(frozen=True)
class Performance:
    """How one play does."""

    #: The goal's figure as a run gives it, and the share of journeys that arrive.
    value: float
    arrives: float
    #: The same, but that a chance counts every failure as the bad outcome.
    score: float
    #: The chance of meeting a state that was cut while the goal was still open.
    pruned: float


@dataclass(frozen=True)
class EvaluatedPolicy:
    play: Mask
    met: Floats
    standing: Performance


class Optimum:
    def __init__(self, graph: StateGraph, goal: RewardModel, budget: Budget) -> None:
        self.graph, self._goal, self._sweeps = graph, goal, ValueIteration(graph, budget)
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

    def played(self, play: Mask) -> EvaluatedPolicy:
        """Its standing is of the journeys that were not cut."""
        graph, sweeps, measure = self.graph, self._sweeps, self._goal.measure
        met = sweeps.met(play)
        ends, cuts = met[graph.ends], met[graph.cuts]
        pruned = float(cuts[graph.upper_bounds > self._bad].sum())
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
        return EvaluatedPolicy(play, met, Performance(value, arrives, score, pruned))

    def _for_chance(self) -> tuple[Mask, Floats, float, float]:
        graph, sweeps, how, bad = self.graph, self._sweeps, Improving(TIE), self._bad
        good = (graph.ends, self._counts * (self._scores - bad))
        play = graph.usual
        if graph.has_cycles or not graph.arrived.all() or (graph.upper_bounds <= bad).any():
            # Where the goal is lost whatever they do, the players should still get home.
            home = sweeps.placed((graph.ends, graph.arrived))
            play = sweeps.improved(play, home, Improving(_PLAINLY_SAFER))[0]
        play, low = sweeps.improved(play, sweeps.placed(good), how)
        high = low
        if len(graph.cuts):
            hoped = (graph.cuts, (graph.upper_bounds - bad).clip(0, 1))
            high = sweeps.improved(play, sweeps.placed(good, hoped), how)[1]
        return play, np.subtract(*sweeps.sides(low)), low[0] + bad, high[0] + bad

    def _for_mean(self) -> tuple[Mask, Floats, float, float]:
        graph, sweeps = self.graph, self._sweeps
        play, is_free, arriving, uncertainty = self._safest()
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
        play, low = sweeps.improved(play, gains, how, check)
        high, span = low, stakes(low)[1] - worst
        if len(graph.cuts):
            upper_bounds = graph.upper_bounds + (span if richest else 0)
            gains[graph.cuts] = upper_bounds.clip(worst, worst + 2 * span)
            high = sweeps.improved(play, gains, how, check)[1]
        advantage = np.subtract(*sweeps.sides(low))
        if is_free is not None:
            safer = np.subtract(*sweeps.sides(arriving))
            priced = np.sign(safer) * np.abs(advantage) + (span or 1) * safer
            advantage = np.where(is_free, advantage, priced)
        if arriving[0] <= TIE:
            return play, advantage, 0, 0
        slack = uncertainty * (span or 1)
        return play, advantage, (low[0] - slack) / arriving[0], (high[0] + slack) / arriving[0]

    def _safest(self) -> tuple[Mask, Mask | None, Floats, float]:
        """A play that arrives most often, and the decisions that make no difference to that.

        Also each state's chance of arriving, and by how much that from the start is in uncertainty.
        """
        graph, sweeps, how = self.graph, self._sweeps, Improving(TIE)
        ends = (graph.ends, self._counts)
        play, may = sweeps.improved(graph.usual, sweeps.placed(ends, (graph.cuts, 1)), how)
        if may.min() > 1 - _AS_SAFE:
            return play, None, may, 0
        surely = may
        if len(graph.cuts):
            play, surely = sweeps.improved(graph.usual, sweeps.placed(ends), how)
            play, may = sweeps.improved(play, sweeps.placed(ends, (graph.cuts, 1)), how)
        (yes_may, no_may), (yes_surely, no_surely) = sweeps.sides(may), sweeps.sides(surely)
        is_free = (yes_may >= no_surely - _AS_SAFE) & (no_may >= yes_surely - _AS_SAFE)
        return play, is_free, may, float(may[0] - surely[0])
