"""Advice without a goal: a ladder of difficulty, or the policies that nothing beats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from simcore.analysis.advice import ARRIVAL_BLUR, RELIABLE
from simcore.analysis.robustness import Replay, quick_look, replayed
from simcore.arrays import Floats, Ints, Mask, floats
from simcore.compiler.measure import Measure, declared
from simcore.model.rulebook import Rulebook
from simcore.model.system import Ladder
from simcore.runtime.scenario import Scenario
from simcore.stats.estimation import Answers, Method, answer
from simcore.stats.paired import NOTABLE
from simcore.stats.summary import Estimates

_SECOND_LOOK = 4
#: Under another reading, each policy gets no more journeys than if there were this many.
_FEWEST_SHARING = 25
#: Below this share of the surest policy's arrivals, luck is no excuse for falling short.
_NEARLY_RELIABLE = 2 * RELIABLE - 1
#: Policies are nearly alike within this share of what the whole front spans.
_NEARLY_ALIKE = 0.08
#: Costs that agree to this many decimals differ only by rounding or pruning.
_DECIMALS = 7


def declared_figures(rulebook: Rulebook, figures: Mapping[str, str]) -> list[Measure]:
    return [declared(rulebook, heading, formula) for heading, formula in figures.items()]


def rungs(answers: Answers, ladder: Ladder) -> list[str]:
    """The easiest label whose thresholds each scenario keeps within."""
    means = [answers.blurred_mean(name).low for name in ladder.figures]
    return [list(ladder.rungs)[rung] for rung in _rungs_at(means, answers.arrival, ladder)]


def _rungs_at(means: Sequence[Floats], arrival: Floats, ladder: Ladder) -> Ints:
    within = floats(means).T[:, None] <= floats(list(ladder.rungs.values()))
    earned = np.logical_and.reduce(within, axis=2) & (arrival + ARRIVAL_BLUR >= RELIABLE)[:, None]
    return np.where(earned.any(axis=1), earned.argmax(axis=1), len(ladder.rungs) - 1)


def relabelled(answers: Answers, ladder: Ladder) -> list[Replay[dict[int, str]]]:
    """Under each other reading, the scenarios whose label clearly changes, with the new label."""
    labels, quick = list(ladder.rungs), quick_look(len(answers.scenarios), answers.method)
    measures = [answers.measures[name] for name in ladder.figures]

    as_set = rungs(answers, ladder)

    def extremes(found: Answers) -> tuple[Ints, Ints]:
        """The easiest and hardest rungs that the intervals allow."""
        means, arrival = [found.mean(name) for name in ladder.figures], found.share(found.arrival)
        easiest = _rungs_at([mean.low for mean in means], arrival.high, ladder)
        return easiest, _rungs_at([mean.high for mean in means], arrival.low, ladder)

    def relabel(others: Sequence[Scenario]) -> dict[int, str]:
        found = answer(others, measures, quick)
        (easiest, hardest), (was_easiest, was_hardest) = extremes(found), extremes(answers)
        moved = ((easiest > was_hardest) | (hardest < was_easiest)).nonzero()[0].tolist()
        now = rungs(found, ladder) if moved else labels
        return {place: now[place] for place in moved if now[place] != as_set[place]}

    journeys = quick.sampling.n * len(answers.scenarios)
    return replayed(answers.scenarios, relabel, journeys, quick.sampling.workers)


def reliable(arrival: Floats) -> Mask:
    """Those that arrive about as surely as the surest."""
    return np.asarray((arrival + ARRIVAL_BLUR >= RELIABLE * arrival.max()) & (arrival > 0))


def pareto_front(costs: Floats, arrival: Floats) -> Mask:
    """Which rows of costs no other row beats on every one. Of equals, the first stands."""
    costs = costs.round(_DECIMALS)
    front: Mask = reliable(arrival) & ~np.isnan(costs).any(axis=1)
    for place in np.lexsort(costs.T[::-1]):
        if front[place]:
            front &= ~(costs >= costs[place]).all(axis=1)
            front[place] = True
    return front


@dataclass(frozen=True)
class TradeOff:
    """Each has an entry for every scenario."""

    costs: dict[str, Estimates]
    arrival: Floats
    on_front: Mask
    n: Ints

    def least(self, cost: str) -> int:
        """The scenario on the front that has the least of this cost."""
        return int(np.where(self.on_front, self.costs[cost].value, np.inf).argmin())

    def is_beaten(self, place: int, cost: Measure) -> bool:
        """Whether another has notably less of this cost, or clearly too few arrive under it."""
        strands = self.arrival[place] < _NEARLY_RELIABLE * self.arrival.max()
        here, least = (self.costs[cost.name][p] for p in (place, self.least(cost.name)))
        return bool(
            strands or (least.high < here.low and NOTABLE.is_met(cost, here.value, least.value))
        )

    def distinct_front(self, complexity: Sequence[int]) -> Mask:
        """The front, less each that is nowhere much better than another. Simple ones stay."""
        costs = floats([cost.value for cost in self.costs.values()]).T
        margin = floats([cost.half_width for cost in self.costs.values()]).T
        front = self.on_front.copy()
        if front.any():
            margin = np.maximum(margin, _NEARLY_ALIKE * np.ptp(costs[front], axis=0))
        winners = set(map(self.least, self.costs))
        for place in np.argsort(complexity, kind="stable")[::-1]:
            if front[place] and place not in winners:
                front[place] = False
                front[place] = not (costs[front] <= costs[place] + margin[place]).all(axis=1).any()
        return front


def trade_off(
    scenarios: Sequence[Scenario],
    costs: Sequence[Measure],
    method: Method,
    only_least: bool = False,
) -> TradeOff:
    """Every candidate is played once, and those that could be on the front again, for longer.

    With `only_least`, the second look is only for those that could have the least of some cost.
    """

    def look(some: Sequence[Scenario], method: Method) -> tuple[Floats, Floats, Ints]:
        answers = answer(some, costs, method)
        means = [answers.mean(cost.name) for cost in costs]
        n = np.full(len(some), answers.method.sampling.n)
        return floats([[m.value, m.low, m.high] for m in means]).T, answers.arrival, n

    figures, arrival, n = look(scenarios, method)
    if not method.exact:
        sure = figures[pareto_front(figures[:, 0], arrival), 2]
        sure = sure.min(axis=0, keepdims=True, initial=np.inf) if only_least else sure
        beaten = np.logical_and.reduce(sure[None] < figures[:, None, 1], axis=2).any(axis=1)
        could_count = (arrival >= _NEARLY_RELIABLE * arrival.max()) & (arrival > 0)
        close = (~beaten & could_count).nonzero()[0]
        if len(close) > 1:
            again = look([scenarios[i] for i in close], method.with_n(int(n[0]) * _SECOND_LOOK))
            figures[close], arrival[close], n[close] = again
    means = {cost.name: Estimates(*figures[:, :, i].T) for i, cost in enumerate(costs)}
    return TradeOff(means, arrival, pareto_front(figures[:, 0], arrival), n)


def retraded(
    scenarios: Sequence[Scenario], costs: Sequence[Measure], method: Method
) -> list[Replay[TradeOff]]:
    """The trade-off under each other reading, well enough to tell what has the least of a cost."""
    quick = quick_look(max(len(scenarios), _FEWEST_SHARING), method)
    journeys = 2 * quick.sampling.n * len(scenarios)
    return replayed(
        scenarios,
        lambda others: trade_off(others, costs, quick, True),
        journeys,
        quick.sampling.workers,
    )
