"""Choosing among candidates by a goal, with more journeys spent on the close calls."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simcore.analysis.answers import Answers, Method, answer
from simcore.analysis.goals import Goal, measures_of
from simcore.analysis.summary import Estimate
from simcore.engine.scenario import Scenario
from simcore.formulas.tree import COMPARISONS, Figure, Operation
from simcore.whole import Values

#: The share of parties that must arrive, for figures that leave the others out to be trusted.
RELIABLE = 0.99
_GROWTH, _MOST_GROWTH = 4, 64
#: Close calls get at most this many journeys in all, or as many again as the first look took.
_SPARE_JOURNEYS = 1_500_000


@dataclass(frozen=True)
class Candidate:
    scenario: Scenario
    n: int
    arrival: Estimate
    figures: dict[Figure, Estimate]
    #: The objective, signed so that lower is better.
    cost: Estimate
    #: Whether it meets every requirement, and whether more journeys could change that.
    passes: bool
    is_unsure: bool
    #: How far it falls short of the requirements, as a share of what they ask.
    shortfall: float


@dataclass(frozen=True)
class Ranking:
    #: Best first.
    candidates: list[Candidate]
    #: The share that must arrive for a candidate to count.
    least_arrival: float

    def arrives(self, candidate: Candidate) -> bool:
        return bool(candidate.arrival.value >= self.least_arrival)

    def meets(self, candidate: Candidate) -> bool:
        return candidate.passes and self.arrives(candidate)

    def close_calls(self) -> list[Candidate]:
        """The candidates that more journeys could move into, or out of, first place."""
        best = self.candidates[0]
        ceiling = best.cost.high if self.meets(best) else np.inf
        rivals = []
        for other in self.candidates[1:]:
            could_meet = (
                other.passes or other.is_unsure
            ) and other.arrival.high >= self.least_arrival
            if could_meet and other.cost.low < ceiling:
                rivals.append(other)
        is_blurred = any(rival.cost.low < rival.cost.high for rival in rivals)
        shaky = best.is_unsure or best.arrival.low < self.least_arrival <= best.arrival.high
        return [best] * (shaky or is_blurred) + rivals


def ranked(
    scenarios: Sequence[Scenario],
    requirements: Sequence[Goal],
    objective: Goal | None,
    maximize: bool,
    method: Method,
) -> Ranking:
    goals = [*requirements, *([objective] if objective else [])]

    def look(some: Sequence[Scenario], method: Method) -> dict[Scenario, Candidate]:
        answers = answer(some, measures_of(goals), method)
        return dict(zip(some, _judged(answers, requirements, objective, maximize), strict=True))

    def rank() -> Ranking:
        unsorted = Ranking([], _least_arrival(list(seen.values()), requirements, goals))
        return Ranking(
            sorted(seen.values(), key=lambda c: _order(unsorted, c)), unsorted.least_arrival
        )

    seen = look(scenarios, method)
    n = first = next(iter(seen.values())).n
    spare = max(_SPARE_JOURNEYS, n * len(scenarios))
    while not method.exact and n < first * _MOST_GROWTH and (close := rank().close_calls()):
        n *= _GROWTH
        close = close[: spare // n]
        if not close:
            break
        spare -= n * len(close)
        seen |= look([candidate.scenario for candidate in close], method.with_n(n))
    return rank()


def _least_arrival(
    candidates: Sequence[Candidate], requirements: Sequence[Goal], goals: Sequence[Goal]
) -> float:
    if any(goal.names_arrival for goal in requirements):
        return 0  # the user has set their own bar
    if any(goal.flatters_failure for goal in requirements):
        return RELIABLE
    if any(goal.flatters_failure for goal in goals) or not measures_of(goals):
        passing = [c.arrival.value for c in candidates if c.passes]
        return float(RELIABLE * max(passing, default=0) or RELIABLE)
    return 0


def _order(ranking: Ranking, candidate: Candidate) -> tuple[float, ...]:
    cost = np.nan_to_num(candidate.cost.value, nan=np.inf, posinf=np.inf, neginf=-np.inf)
    if not ranking.arrives(candidate):
        return 2, -candidate.arrival.value, cost
    return (0, cost) if candidate.passes else (1, candidate.shortfall, cost)


def _judged(
    answers: Answers, requirements: Sequence[Goal], objective: Goal | None, maximize: bool
) -> list[Candidate]:
    size = len(answers.scenarios)
    passes, could, must = (np.ones(size, bool) for _ in range(3))
    shortfall = np.zeros(size)
    figures: dict[Figure, Estimate] = {}
    for goal in requirements:
        held, named = goal.estimate(answers), goal.figures(answers)
        known = ~np.any([np.isnan(f.value) for f in named.values()], axis=0)
        passes, could = passes & (held.value > 0) & known, could & (held.high > 0) & known
        must &= held.low > 0
        shortfall += np.where(held.value > 0, 0, _shortfall(goal, answers))
        figures |= named
    cost = Estimate(*np.zeros((3, size)))
    if objective:
        figures |= objective.figures(answers)
        cost = objective.estimate(answers)
        cost = Estimate(-cost.value, -cost.high, -cost.low) if maximize else cost
    arrival = answers.share(answers.arrival)
    return [
        Candidate(
            scenario,
            answers.method.sampling.n,
            arrival[i],
            {figure: estimate[i] for figure, estimate in figures.items()},
            cost[i],
            bool(passes[i]),
            bool(could[i] and not must[i]),
            float(shortfall[i]),
        )
        for i, scenario in enumerate(answers.scenarios)
    ]


def _shortfall(goal: Goal, answers: Answers) -> Values:
    tree = goal.formula.tree
    if not (isinstance(tree, Operation) and len(tree.signs) == 1 and tree.signs[0] in COMPARISONS):
        return 1
    left, right = (goal.part(side).estimate(answers).value for side in (0, 1))
    with np.errstate(all="ignore"):
        return np.nan_to_num(abs(left - right) / np.where(right, abs(right), 1), nan=np.inf)
