"""Advice without a goal: a ladder of difficulty, or the policies that nothing beats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from simcore.analysis.advice import RELIABLE
from simcore.analysis.answers import Answers, Method, answer
from simcore.analysis.summary import Estimate
from simcore.engine.measure import Measure, declared
from simcore.engine.rulebook import Rulebook
from simcore.engine.scenario import Scenario
from simcore.engine.system import Ladder
from simcore.whole import Values

_SECOND_LOOK = 4


def declared_figures(rulebook: Rulebook, figures: Mapping[str, str]) -> list[Measure]:
    return [declared(rulebook, heading, formula) for heading, formula in figures.items()]


def rungs(answers: Answers, ladder: Ladder) -> list[str]:
    """The easiest label whose thresholds each scenario keeps within."""
    means = np.array([answers.mean(name).value for name in ladder.figures]).T
    hardest = list(ladder.rungs)[-1]
    return [
        next((label for label, most in ladder.rungs.items() if (figures <= most).all()), hardest)
        if arrival >= RELIABLE
        else hardest
        for figures, arrival in zip(means, answers.arrival, strict=True)
    ]


def reliable(arrival: Values) -> Values:
    """Those that arrive about as surely as the surest."""
    return (arrival >= RELIABLE * arrival.max()) & (arrival > 0)


def pareto_front(costs: Values, arrival: Values) -> Values:
    """Which rows of costs no other row beats on every one. Of equals, the first stands."""
    front = reliable(arrival) & ~np.isnan(costs).any(axis=1)
    for place in np.lexsort(costs.T[::-1]):
        if front[place]:
            front &= ~(costs >= costs[place]).all(axis=1)
            front[place] = True
    return front


@dataclass(frozen=True)
class TradeOff:
    scenarios: Sequence[Scenario]
    costs: dict[str, Estimate]
    arrival: Values
    on_front: Values
    n: Values

    def distinct_front(self, complexity: Sequence[int]) -> Values:
        """The front, less each that is nowhere clearly better than another. Simple ones stay."""
        costs = np.array([cost.value for cost in self.costs.values()]).T
        doubt = np.array([cost.half_width for cost in self.costs.values()]).T
        front = self.on_front.copy()
        winners = np.where(front[:, None], costs, np.inf).argmin(axis=0)
        for place in np.argsort(complexity, kind="stable")[::-1]:
            if front[place] and place not in winners:
                front[place] = False
                front[place] = not (costs[front] <= costs[place] + doubt[place]).all(axis=1).any()
        return front


def trade_off(scenarios: Sequence[Scenario], costs: Sequence[Measure], method: Method) -> TradeOff:
    """Every candidate is played once, and those that could be on the front again, for longer."""

    def look(some: Sequence[Scenario], method: Method) -> tuple[Values, Values, Values]:
        answers = answer(some, costs, method)
        means = [answers.mean(cost.name) for cost in costs]
        n = np.full(len(some), answers.method.sampling.n)
        return np.array([[m.value, m.low, m.high] for m in means]).T, answers.arrival, n

    figures, arrival, n = look(scenarios, method)
    if not method.exact:
        sure = figures[pareto_front(figures[:, 0], arrival), 2]
        beaten = (sure[None] < figures[:, None, 1]).all(axis=2).any(axis=1)
        close = (~beaten & (arrival >= 0.98 * arrival.max()) & (arrival > 0)).nonzero()[0]
        if len(close) > 1:
            again = look([scenarios[i] for i in close], method.with_n(int(n[0]) * _SECOND_LOOK))
            figures[close], arrival[close], n[close] = again
    means = {cost.name: Estimate(*figures[:, :, i].T) for i, cost in enumerate(costs)}
    return TradeOff(scenarios, means, arrival, pareto_front(figures[:, 0], arrival), n)
