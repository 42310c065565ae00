"""Ranking and selection: the best candidate by a goal, with more journeys for close calls.

It is sequential elimination: every candidate is played once, and those whose intervals leave the
matter open are played again for longer. A Bonferroni correction allows for the repeated looks.
"""

import math
import operator
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from simcore.analysis.goals import (
    Feasibility,
    Goal,
    evidence_for,
    figures_of,
    settings_read,
    taken_at,
)
from simcore.analysis.robustness import Replay, quick_look, replayed
from simcore.arrays import Mask
from simcore.compiler.measure import metric
from simcore.compiler.watch import Event, Watch, Watcher
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.runtime.runner import Sampling, play_block
from simcore.runtime.scenario import Scenario, unused_settings
from simcore.stats.estimation import Method, answer
from simcore.stats.intervals import widening
from simcore.stats.paired import Robustness
from simcore.stats.summary import Estimate, Estimates
from simcore.syntax.ast import FigureExpr

_FEW, _TRIAL_JOURNEYS = 4, 20_000
#: The journeys watched to see which choices come next.
_WATCHED_N = 200


@dataclass(frozen=True)
class Plan:
    scenario: Scenario
    #: The swept settings that make no difference to it.
    unused: frozenset[str]


def distinct_plans(
    scenarios: Sequence[Scenario], swept: Collection[str], goals: Sequence[Goal] = ()
) -> list[Plan]:
    """One for each plan, in order. The one kept has its unused settings most as usual."""
    foldable = set(swept) - settings_read(goals)
    elsewhere = [figure for figure in figures_of(goals) if figure.settings]
    alike: dict[tuple[object, ...], list[Plan]] = {}
    to_check = _possible_duplicates(scenarios) if foldable else set()
    for scenario in scenarios:
        played = [scenario, *(taken_at(figure, scenario) for figure in elsewhere)]
        unused = frozenset(
            foldable.intersection(*map(unused_settings, played)) if scenario in to_check else ()
        )
        key = tuple((name, scenario.given[name]) for name in swept if name not in unused)
        alike.setdefault(key, []).append(Plan(scenario, unused))
    return [min(plans, key=_unusual) for plans in alike.values()]


def _possible_duplicates(scenarios: Sequence[Scenario]) -> set[Scenario]:
    """Those that give the same results as another in a short trial.

    Only they are checked for unused settings, which takes far longer.
    """
    if len(scenarios) <= _FEW:
        return set(scenarios)
    rulebook = scenarios[0].rulebook
    measures = [metric(rulebook, name, cut_off=True) for name in rulebook.system.headline]
    n = max(_TRIAL_JOURNEYS // len(scenarios), 2)
    answers = answer(scenarios, measures, Method(Sampling(n, workers=1)))
    marks = [
        row.tobytes() for row in np.column_stack([answers.mean(m.name).value for m in measures])
    ]
    counts = Counter(marks)
    return {scenario for scenario, mark in zip(scenarios, marks, strict=True) if counts[mark] > 1}


def _unusual(plan: Plan) -> int:
    defaults = plan.scenario.rulebook.default_values
    return sum(plan.scenario.given[name] != defaults[name] for name in plan.unused)


#: The share of parties that must arrive, where failing to could improve a figure.
RELIABLE = 0.99
#: More than rounding or pruning can take off a share of arrivals.
ARRIVAL_BLUR = 1e-7
_GROWTH, _MOST_LOOKS = 4, 4
#: Close calls get at most this many journeys in all, or as many again as the first look took.
_SPARE_JOURNEYS = 1_500_000
_SPARE_FOR_A_READING = 250_000


@dataclass(frozen=True)
class Criteria:
    """What the best candidate must do."""

    requirements: Sequence[Goal]
    objective: Goal | None
    maximize: bool

    @property
    def goals(self) -> list[Goal]:
        return [*self.requirements, *filter(None, [self.objective])]


@dataclass(frozen=True)
class Candidate:
    #: Which of the scenarios it is.
    place: int
    #: How many journeys it was played for: infinite, if it was solved.
    n: float
    arrival: Estimate
    figures: dict[FigureExpr, Estimate]
    #: The objective, signed so that lower is better; and how far rounding may have moved it.
    cost: Estimate
    blur: Estimate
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
    has_objective: bool

    @property
    def winner(self) -> Candidate | None:
        """None too where even the best has no figure, since too few arrive to give one."""
        best = self.candidates[0]
        return best if self.meets(best) and _cost(best) < math.inf else None

    @property
    def by_place(self) -> dict[int, Candidate]:
        return {candidate.place: candidate for candidate in self.candidates}

    def arrives(self, candidate: Candidate) -> bool:
        return candidate.arrival.value + ARRIVAL_BLUR >= self.least_arrival

    def meets(self, candidate: Candidate) -> bool:
        return candidate.passes and self.arrives(candidate)

    def is_open(self, candidate: Candidate) -> bool:
        """Whether more journeys could change whether it meets the requirements."""
        arrival = candidate.arrival.widened(widening(_MOST_LOOKS))
        could_arrive, must_arrive = (
            end + ARRIVAL_BLUR >= self.least_arrival for end in (arrival.high, arrival.low)
        )
        if candidate.is_unsure:
            return could_arrive
        return candidate.passes and could_arrive and not must_arrive

    def close_calls(self) -> list[Candidate]:
        """The candidates that more journeys could move into, or out of, first place."""
        if not self.has_objective:
            return list(filter(self.is_open, self.candidates))
        best = self.candidates[0]
        ceiling = best.cost.high if self.meets(best) else math.inf
        rivals = [
            other
            for other in self.candidates[1:]
            if (self.meets(other) or self.is_open(other)) and other.cost.low < ceiling
        ]
        is_contested = bool(rivals) and best.cost.low < best.cost.high
        return [best] * (self.is_open(best) or is_contested) + rivals


def ranked(scenarios: Sequence[Scenario], criteria: Criteria, method: Method) -> Ranking:
    seen = evaluated(scenarios, range(len(scenarios)), criteria, method)
    if method.exact:
        return ranking_of(seen, criteria)
    spare = max(_SPARE_JOURNEYS, method.sampling.n * len(scenarios))
    return refined(scenarios, seen, criteria, method, spare)


def refined(
    scenarios: Sequence[Scenario],
    seen: Mapping[int, Candidate],
    criteria: Criteria,
    method: Method,
    spare: int,
) -> Ranking:
    """The ranking, once up to `spare` more journeys have been spent on its close calls."""
    for look in range(1, _MOST_LOOKS):
        n = method.sampling.n * _GROWTH**look
        close = [c.place for c in ranking_of(seen, criteria).close_calls() if c.n < n][: spare // n]
        if close:
            spare -= n * len(close)
            seen = {**seen, **evaluated(scenarios, close, criteria, method.with_n(n))}
    return ranking_of(seen, criteria)


def evaluated(
    scenarios: Sequence[Scenario], places: Sequence[int], criteria: Criteria, method: Method
) -> dict[int, Candidate]:
    evidence = evidence_for(criteria.goals, [scenarios[place] for place in places], method)
    # A candidate is looked at several times, and any one look may end the matter.
    judgements = (evidence.judged(goal, widening(_MOST_LOOKS)) for goal in criteria.requirements)
    always = np.ones(len(places), bool)
    judged = reduce(
        operator.and_, judgements, Feasibility(always, always, always, np.zeros(len(places)))
    )
    cost = blur = Estimates.sure(np.zeros(len(places)))
    if criteria.objective:
        cost, blur = evidence.estimate(criteria.objective), evidence.blur(criteria.objective)
    arrival = evidence.arrival
    return {
        place: Candidate(
            place,
            math.inf if method.exact else method.sampling.n,
            arrival[i],
            {figure: found[i] for figure, found in evidence.figures.items()},
            -cost[i] if criteria.maximize else cost[i],
            -blur[i] if criteria.maximize else blur[i],
            bool(judged.holds[i]),
            bool(judged.could[i] and not judged.must[i]),
            float(judged.shortfall[i]),
        )
        for i, place in enumerate(places)
    }


def ranking_of(seen: Mapping[int, Candidate], criteria: Criteria) -> Ranking:
    candidates = _with_ties(list(seen.values()))
    unsorted = Ranking(
        candidates, _least_arrival(candidates, criteria), criteria.objective is not None
    )

    def order(candidate: Candidate) -> tuple[float, ...]:
        cost = _cost(candidate)
        last = cost, -candidate.arrival.value * (cost == math.inf), candidate.place
        if not unsorted.arrives(candidate):
            return 2, -candidate.arrival.value, *last
        return (0, *last) if candidate.passes else (1, candidate.shortfall, *last)

    return replace(unsorted, candidates=sorted(candidates, key=order))


def _cost(candidate: Candidate) -> float:
    return math.inf if math.isnan(candidate.cost.value) else candidate.cost.value


def _with_ties(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Costs that only rounding or pruning could tell apart are made equal."""
    tied: list[Candidate] = []
    leader = None
    for candidate in sorted(candidates, key=_cost):
        if leader and candidate.blur.low <= leader.blur.high:
            tied.append(replace(candidate, cost=leader.cost))
        else:
            tied.append(leader := candidate)
    return tied


def _least_arrival(candidates: Sequence[Candidate], criteria: Criteria) -> float:
    """The share that must arrive, so that no candidate wins by failing to."""
    requirements, objective = criteria.requirements, criteria.objective
    if any(goal.names_arrival for goal in requirements):
        return 0  # the user has set their own bar
    if any(goal.rewards_failure() for goal in requirements):
        return max(0, RELIABLE - sum(goal.failures_allowed for goal in requirements))
    has_figures = any(goal.measures for goal in criteria.goals)
    if (objective and objective.rewards_failure(criteria.maximize)) or not has_figures:
        passing = [c.arrival.value for c in candidates if c.passes]
        return RELIABLE * max(passing, default=0) or RELIABLE
    return 0


def reranked(
    scenarios: Sequence[Scenario], criteria: Criteria, ranking: Ranking, method: Method
) -> list[Replay[Ranking]]:
    """The ranking under each other reading. An exact one solves only the close calls."""
    quick, places = quick_look(len(scenarios), method), range(len(scenarios))
    as_set, known = evaluated(scenarios, places, criteria, quick), ranking.by_place
    spare = max(_SPARE_FOR_A_READING, method.sampling.n * len(scenarios) // 2)

    def rerank(others: Sequence[Scenario]) -> Ranking:
        seen = evaluated(others, places, criteria, quick)
        for place, candidate in seen.items():
            # Where the reading changed nothing on the same dice, the surer figures still stand.
            if candidate.figures == as_set[place].figures and known[place].n > candidate.n:
                is_alike = candidate.arrival == as_set[place].arrival
                arrival = known[place].arrival if is_alike else candidate.arrival
                seen[place] = replace(known[place], arrival=arrival)
        other = refined(others, seen, criteria, quick, spare)
        with suppress(InputError):  # a reading may have too many states to solve
            while method.exact and (close := [c for c in other.close_calls() if c.n < np.inf]):
                solved = evaluated(others, [c.place for c in close], criteria, method)
                other = ranking_of(other.by_place | solved, criteria)
        return other

    return replayed(
        scenarios, rerank, quick.sampling.n * len(scenarios) + spare // 2, method.sampling.workers
    )


def robustness_of_choice(as_set: Ranking, other: Ranking) -> Robustness:
    """A call that is close already, with the rules as they are set, is not laid to the reading."""
    now = other.by_place
    if not (as_set.winner and as_set.has_objective):
        moved = [c for c in as_set.candidates if as_set.meets(c) != other.meets(now[c.place])]
        is_sure = any(not (as_set.is_open(c) or other.is_open(now[c.place])) for c in moved)
        return Robustness.REVERSES if is_sure else Robustness.HOLDS
    winner, rival = now[as_set.winner.place], other.winner
    if not other.meets(winner) and not other.is_open(winner):
        return Robustness.REVERSES
    surely_met = (c for c in other.candidates if other.meets(c) and not other.is_open(c))
    if any(c.cost.high < winner.cost.low for c in surely_met):
        return Robustness.REVERSES
    if not other.meets(winner):
        return Robustness.HOLDS if as_set.is_open(as_set.winner) else Robustness.UNSETTLED
    if not rival:
        return Robustness.REVERSES
    was_close = rival.place in {candidate.place for candidate in as_set.close_calls()}
    return (
        Robustness.UNSETTLED
        if rival.cost.value < winner.cost.value and not was_close
        else Robustness.HOLDS
    )


class ChoicesAhead(Watcher):
    """For a journey under way: which choices are past, and the answers to those that come next."""

    watch = Watch(choices=True, standing=True)

    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook, self._rounds = rulebook, 0
        self._before: set[str] = set()
        self._after: set[str] = set()
        self._first: dict[str, set[int]] = {}
        self._has_met: dict[str, Mask] = {}

    def sees(self, seen: Event) -> None:
        self._rounds += seen.event == "standing"
        if seen.event != "decision":
            return
        choice = str(seen.about)
        (self._after if self._rounds else self._before).add(choice)
        if self._rounds == 1:
            has_met = self._has_met.setdefault(choice, np.zeros(_WATCHED_N, bool))
            self._first.setdefault(choice, set()).update(
                seen.values[""][~has_met[seen.slots]].tolist()
            )
            has_met[seen.slots] = True

    @property
    def past(self) -> set[str]:
        """Those that are made on setting out, and never again."""
        return self._before - self._after

    @property
    def now(self) -> dict[str, bool | str]:
        """The first answer to each choice of the coming round, where no dice can alter it."""
        options = self._rulebook.options
        return {
            choice: options[choice].words[int(first)] if choice in options else bool(first)
            for choice, (first, *others) in self._first.items()
            if not others and self._has_met[choice].all()
        }


def choices_ahead(scenario: Scenario) -> ChoicesAhead:
    book = scenario.rulebook
    every = [metric(book, name) for name in book.metrics]
    return play_block([scenario], range(_WATCHED_N), 0, every, lambda: ChoicesAhead(book)).watcher
