"""The best policy on a state graph, which never wins by failing to arrive.

States are numbered in the order that play meets them. So on a graph with no cycles, one backward
pass of value iteration is enough. With cycles it is modified policy iteration. See Puterman,
"Markov Decision Processes" (1994), sections 4.5 and 6.5.

For a chance, a journey that never arrives is the bad outcome. For a mean, the policy first arrives
as often as it can, and only then minds the mean. A goal that names `arrived` says for itself what a
stopped journey is worth. Play that never ends always fails.

Pruned states are given a low value to find the policy, and a high one to bound every other policy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, nan

import numpy as np
from numpy.typing import NDArray

from simcore.arrays import Floats, Index, Mask
from simcore.solvers.exact.weighted import Budget, summed
from simcore.solvers.mdp.state_graph import (
    BackEdges,
    ChanceNodes,
    NoBestError,
    Policy,
    RewardModel,
    StateGraph,
)
from simcore.vector.columns import array_of

#: Values that differ by less than this share of their size are a tie.
_TIE = 1e-10
#: The most passes of value iteration between two full evaluations of a policy.
_PASSES = 20
#: Chances of arriving that differ by less than this count as equal.
_AS_SAFE = 1e-8
#: A chance that is surely more than rounding.
_SOME = 1e-6
#: An answer that has no bearing on the goal is changed only if this many more then arrive.
_PLAINLY_SAFER = 1e-3
#: As shares of the solution's norm: the residual that GMRES aims for, the one that it settles for
#: once it stalls, and the error that is allowed for in any one value.
_RESIDUAL, _STALLED_RESIDUAL, _CYCLE_ERROR = 1e-14, 1e-11, 1e-12
#: Limits on the Krylov basis: its vectors, and the numbers in all of them.
_MAX_VECTORS, _MAX_NUMBERS = 300, 10_000_000


@dataclass(frozen=True)
class Performance:
    """How one policy does, over the journeys that meet no pruned state."""

    #: The goal's figure as `run` gives it, and the share of journeys that arrive.
    value: float
    arrives: float
    #: The figure again, but with never arriving as the bad outcome of a chance.
    score: float
    #: The chance of meeting a pruned state while the goal is still open.
    pruned: float


@dataclass(frozen=True)
class EvaluatedPolicy:
    policy: Policy
    #: How often in a journey each state is met.
    visits: Floats
    performance: Performance


@dataclass(frozen=True)
class _Bounded:
    policy: Policy
    #: For each answer and each decision, the loss against the best answer, as a negative number.
    advantages: Floats
    #: Bounds on the best score that any policy can have.
    low: float
    high: float
    #: The gap between the best and the worst score that a pruned journey could have.
    span: float = 1


class Optimum:
    """The best policy, and how far pruning leaves it from the true optimum."""

    def __init__(self, graph: StateGraph, model: RewardModel, budget: Budget) -> None:
        self.graph, self._model, self._passes = graph, model, ValueIteration(graph, budget)
        measure, is_finite = model.measure, np.isfinite(graph.values)
        #: The ends that are no failure, and the ends that the goal's mean is over.
        self._succeeds = (graph.arrived | measure.names_arrival) & is_finite
        self._counts = self._succeeds if measure.is_share or measure.is_time else is_finite
        self._scores = model.sign * np.where(self._counts, graph.values, 0)
        self._bad = min(0, model.sign) if measure.is_share else -inf
        found = self._for_chance() if measure.is_share else self._for_mean()
        self.advantages, self.span = found.advantages, found.span
        self.best = self.evaluated(found.policy)
        score = model.sign * self.best.performance.score
        #: How far the true optimum can lie from the best policy's score.
        self.bound = (
            max(found.high - score, score - found.low, 0) if found.high > found.low else 0.0
        )
        if np.isnan(self.bound):  # no journey was seen to arrive
            self.bound = inf

    def evaluated(self, policy: Policy) -> EvaluatedPolicy:
        graph, passes, measure = self.graph, self._passes, self._model.measure
        visits = passes.visits(policy)
        ends, cuts = visits[graph.ends], visits[graph.pruned]
        pruned = float(cuts[graph.upper_bounds > self._bad].sum())
        followed, counted = max(1 - pruned, _TIE), float(ends[self._counts].sum())
        total = float(ends[self._counts] @ graph.values[self._counts])
        if measure.is_share:
            good = (total if self._model.sign > 0 else counted - total) / followed
            score = good if self._model.sign > 0 else 1 - good
            lost = float(cuts.sum()) - pruned
            value = (float(ends @ graph.values) - self._bad * lost) / followed
        else:
            if graph.rewarding:
                counting = passes.values(policy, passes.at_states((graph.ends, self._counts)))
                total += float(visits @ passes.rewards(counting))
            value = score = total / counted if counted > _TIE else nan
            if measure.names_arrival and ends[~self._counts].sum() > _TIE:
                value = score = inf
        arrives = min(1.0, float(ends[graph.arrived].sum() / max(1 - cuts.sum(), _TIE)))
        return EvaluatedPolicy(policy, visits, Performance(value, arrives, score, pruned))

    def _for_chance(self) -> _Bounded:
        graph, passes, bad = self.graph, self._passes, self._bad
        good = (graph.ends, self._counts * (self._scores - bad))
        policy = graph.default
        if graph.has_cycles or not graph.arrived.all() or (graph.upper_bounds <= bad).any():
            # Where the goal is lost whatever they do, the players should still get home.
            home = passes.at_states((graph.ends, graph.arrived))
            policy = passes.improved(policy, home, _PLAINLY_SAFER)[0]
        policy, low = passes.improved(policy, passes.at_states(good), _TIE)
        high = low
        if len(graph.pruned):
            at_best = (graph.pruned, (graph.upper_bounds - bad).clip(0, 1))
            high = passes.improved(policy, passes.at_states(good, at_best), _TIE)[1]
        return _Bounded(policy, passes.advantages(low, policy), low[0] + bad, high[0] + bad)

    def _for_mean(self) -> _Bounded:
        """A mean has no worst or best value of its own, so pruned states borrow them.

        They are taken to lie within the values of the states that were followed, widened on both
        sides by any larger effect that the rules hold, and on the good side by their whole span.
        """
        graph, passes = self.graph, self._passes
        policy, allowed, arriving, unsure = self._safest()
        counted = arriving
        if (self._counts != self._succeeds).any():
            ending = passes.at_states((graph.ends, self._counts), (graph.pruned, 1))
            policy, counted = passes.improved(policy, ending, _TIE, allowed)
        gains = self._model.sign * passes.rewards(counted)
        gains[graph.ends] = self._scores
        rewards = [self._model.sign * array_of(nodes.reward, 1) for nodes in graph.rewarding]
        least_reward = min((float(reward.min(initial=0)) for reward in rewards), default=0)
        most_reward = max((float(reward.max(initial=0)) for reward in rewards), default=0)

        def refuse_endless(policy: Policy) -> None:
            if most_reward and (passes.ending(policy)[counted > _SOME] < _TIE).any():
                raise NoBestError(
                    "there is no best play: the longer the players go on, the better the figure."
                )

        def extremes(values: Floats) -> tuple[float, float]:
            means = values[counted > _SOME] / counted[counted > _SOME]
            return means.min(initial=0) + least_reward, means.max(initial=0) + most_reward

        worst, top = extremes(passes.values(policy, gains))
        margin = _TIE * min(top - worst or 1, 1)
        effect = self._model.largest_effect if len(graph.pruned) else 0
        # Gains that compound have no largest step, but they show in the states that were followed.
        unseen = top - worst if effect == inf else effect * (effect > top - worst)
        gains[graph.pruned] = worst = worst - unseen
        policy, low = passes.improved(policy, gains, margin, allowed, refuse_endless)
        high, span = low, extremes(low)[1] - worst or 1
        if len(graph.pruned):
            at_best = graph.upper_bounds + (span if most_reward or unseen else 0)
            gains[graph.pruned] = at_best.clip(worst, worst + 2 * span)
            high = passes.improved(policy, gains, margin, allowed, refuse_endless)[1]
        advantages = passes.advantages(low, policy)
        if allowed is not None:
            unsafe = span * passes.advantages(arriving, policy) - np.abs(advantages)
            advantages = np.where(allowed, advantages, unsafe)
        if counted[0] <= _TIE:
            return _Bounded(policy, advantages, 0, 0, span)
        slack = span * (unsure * self._model.measure.is_time + _CYCLE_ERROR * graph.has_cycles)
        ends = (low[0] - slack) / counted[0], (high[0] + slack) / counted[0]
        return _Bounded(policy, advantages, *ends, 2 * span)

    def _safest(self) -> tuple[Policy, Mask | None, Floats, float]:
        """A policy that arrives most often, and the answers that are as safe (None if all are).

        Then each state's chance of arriving, and how much of the first state's is down to pruning.
        """
        graph, passes = self.graph, self._passes
        arrivals = (graph.ends, self._succeeds)
        hopeful = passes.at_states(arrivals, (graph.pruned, 1))
        policy, high = passes.improved(graph.default, hopeful, _TIE)
        if high.min() > 1 - _AS_SAFE:
            return policy, None, high, 0
        low = high
        if len(graph.pruned):
            policy, low = passes.improved(graph.default, passes.at_states(arrivals), _TIE)
            policy, high = passes.improved(policy, hopeful, _TIE)
        allowed = passes.action_values(high) >= passes.action_values(low).max(axis=0) - _AS_SAFE
        return policy, allowed, high, float(high[0] - low[0])


class ValueIteration:
    """Passes over a graph: backward for the states' values, and forward for their visits.

    Wherever it appears, `gains` is what each state itself adds to the value.
    """

    def __init__(self, graph: StateGraph, budget: Budget) -> None:
        self.graph, self._budget = graph, budget
        self._work = sum(3_500 + 6 * len(step.origin) for step in graph.steps)

    def at_states(self, *parts: tuple[Index, Floats | Mask | float]) -> Floats:
        """A number for every state: these for some, and 0 for the rest."""
        numbers = np.zeros(self.graph.size)
        for states, numbered in parts:
            numbers[states] = numbered
        return numbers

    def rewards(self, counted: Floats) -> Floats:
        """Each state's expected reward, given each state's chance of an end that counts."""
        gains = self.at_states()
        for nodes in self.graph.rewarding:
            reward = array_of(nodes.reward, len(nodes.origin))
            np.add.at(gains, nodes.origin, reward * nodes.chance * counted.take(nodes.target))
        return gains

    def values(self, policy: Policy, gains: Floats) -> Floats:
        """Policy evaluation."""
        heads = self.graph.loop_heads
        values = self._backward(policy, gains.copy(), np.zeros(len(heads)))
        if not self.graph.has_cycles:
            return values
        again = fixed_point(
            values[heads], lambda x: self._backward(policy, self.at_states(), x)[heads]
        )
        return self._backward(policy, gains.copy(), again)

    def improved(
        self,
        policy: Policy,
        gains: Floats,
        margin: float,
        allowed: Mask | None = None,
        check: Callable[[Policy], None] | None = None,
    ) -> tuple[Policy, Floats]:
        """The best policy among the `allowed` answers, and its values.

        An answer is changed only for a gain above `margin`. So a tie keeps the answer that it had,
        and the policy never comes to idle in a cycle.
        """
        policy, heads = policy.copy(), self.graph.loop_heads
        if not self.graph.has_cycles:
            return policy, self._backward(policy, gains.copy(), np.zeros(0), margin, allowed)
        last_values: Floats | float = -np.inf
        while True:
            values, evaluated = self.values(policy, gains), policy.copy()
            # A better policy has no lower value anywhere, so any fall shows the size of rounding.
            margin, last_values = max(margin, 4 * float((last_values - values).max())), values
            for _ in range(_PASSES):
                before = policy.copy()
                values = self._backward(policy, gains.copy(), values[heads], margin, allowed)
                if (policy == before).all():
                    break
            if (policy == evaluated).all():
                return policy, values
            if check:
                check(policy)

    def _backward(
        self,
        policy: Policy,
        values: Floats,
        at_loop_heads: Floats,
        margin: float | None = None,
        allowed: Mask | None = None,
    ) -> Floats:
        """One Bellman backup of every state, in place. With a `margin`, it improves the policy."""
        self._budget.spend(self._work)
        for step in reversed(self.graph.steps):
            if isinstance(step, ChanceNodes):
                np.add.at(values, step.origin, values.take(step.target) * step.chance)
            elif isinstance(step, BackEdges):
                values[step.origin] = at_loop_heads[step.places]
            else:
                answers, by_answer = policy[step.places], step.by_answer(values)
                chosen = _chosen(by_answer, answers)
                for answer, worth in enumerate(by_answer if margin is not None else ()):
                    is_better = worth - chosen > (margin or 0) + _TIE * np.abs(chosen)
                    if allowed is not None:
                        is_better &= allowed[answer, step.places]
                    answers[is_better], chosen[is_better] = answer, worth[is_better]
                values[step.origin] = chosen
        return values

    def ending(self, policy: Policy) -> Floats:
        """Each state's chance of not going on for ever."""
        return self.values(policy, self.at_states((self.graph.ends, 1), (self.graph.pruned, 1)))

    def visits(self, policy: Policy) -> Floats:
        """How often each state is met. Play that can no longer end is not followed round."""
        graph, start = self.graph, self.at_states((np.zeros(1, np.intp), 1))
        visits, going_back = self._forward(policy, start.copy())
        if not graph.has_cycles:
            return visits
        can_end = self.ending(policy)[graph.loop_heads] > _TIE

        def revisits(going_back: Floats) -> Floats:
            return summed(graph.loop_heads, going_back, graph.size)

        going_back = fixed_point(
            going_back * can_end, lambda x: self._forward(policy, revisits(x))[1] * can_end
        )
        return self._forward(policy, start + revisits(going_back))[0].clip(0)

    def _forward(self, policy: Policy, visits: Floats) -> tuple[Floats, Floats]:
        """Carry visits on through the graph, in place. Also gives the flow along each back edge."""
        self._budget.spend(self._work)
        going_back = np.zeros(len(self.graph.loop_heads))
        for step in self.graph.steps:
            here = visits.take(step.origin)
            if isinstance(step, ChanceNodes):
                np.add.at(visits, step.target, here * step.chance)
            elif isinstance(step, BackEdges):
                going_back[step.places] = here
            else:
                for answer, answer_visits in enumerate(step.by_answer(visits)):
                    answer_visits[:] = here * (policy[step.places] == answer)
        return visits, going_back

    def action_values(self, values: Floats) -> Floats:
        """A row for each answer, and a column for each decision. Spare rows repeat the first."""
        decisions = self.graph.decisions
        table = np.empty((max((d.options for d in decisions), default=1), len(self.graph.default)))
        for nodes in decisions:
            by_answer = nodes.by_answer(values)
            table[: nodes.options, nodes.places], table[nodes.options :, nodes.places] = (
                by_answer,
                by_answer[0],
            )
        return table

    def advantages(self, values: Floats, policy: Policy) -> Floats:
        """Action values, less the value of the policy's own answer."""
        table = self.action_values(values)
        return table - _chosen(table, policy)


def _chosen(by_answer: Floats, answers: NDArray[np.integer]) -> Floats:
    chosen: Floats = by_answer[0].copy()
    for answer in range(1, len(by_answer)):
        np.copyto(chosen, by_answer[answer], where=answers == answer)
    return chosen


def fixed_point(start: Floats, linear_map: Callable[[Floats], Floats]) -> Floats:
    """The x that equals `start + linear_map(x)`, by restarted GMRES (Saad and Schultz, 1986).

    It is 0 wherever repeating the map on `start` never reaches, so a cycle with no way out is safe.
    """
    found, residual = np.zeros(len(start)), start
    while (size := np.linalg.norm(residual)) > 10 * _RESIDUAL * np.linalg.norm(found):
        found = found + _gmres(residual, linear_map, float(np.linalg.norm(found)))
        residual = start + linear_map(found) - found
        if np.linalg.norm(residual) > size / 2:
            if size < _STALLED_RESIDUAL * np.linalg.norm(found):
                break
            for _ in range(_MAX_VECTORS):  # it has stalled, but plain iteration always gets nearer
                found, residual = found + residual, linear_map(residual)
    return found


def _gmres(residual: Floats, linear_map: Callable[[Floats], Floats], scale: float) -> Floats:
    """One cycle of GMRES: the correction in the Krylov space that leaves the least residual."""
    most = min(len(residual), _MAX_VECTORS, max(10, _MAX_NUMBERS // len(residual)))
    size = float(np.linalg.norm(residual))
    basis, hessenberg = np.empty((most, len(residual))), np.zeros((most + 1, most))
    # `normal` is orthogonal to the columns of `hessenberg`, so its length gives the residual's.
    vector, normal = residual / size, np.ones(most + 1)
    for last in range(most):
        basis[last] = vector
        vector = vector - linear_map(vector)
        for _ in range(2):  # Gram-Schmidt, twice, since once leaves too much rounding
            along = basis[: last + 1] @ vector
            vector -= along @ basis[: last + 1]
            hessenberg[: last + 1, last] += along
        hessenberg[last + 1, last] = length = np.linalg.norm(vector)
        if length < _RESIDUAL:
            break
        normal[last + 1] = -(normal[: last + 1] @ hessenberg[: last + 1, last]) / length
        if size / np.linalg.norm(normal[: last + 2]) < _RESIDUAL * max(size, scale):
            break
        vector /= length
    wanted = np.append(size, np.zeros(last + 1))
    weights = np.linalg.lstsq(hessenberg[: last + 2, : last + 1], wanted)[0]
    return np.asarray(weights @ basis[: last + 1], np.float64)
