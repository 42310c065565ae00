"""The advised play: fitted to the solution or found by search, and then measured."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simcore.analysis.robustness import Replay, recompared, replayed
from simcore.analysis.strategy.cards import Card
from simcore.analysis.strategy.facts import Features, Observations, TableRows, features_of, is_own
from simcore.analysis.strategy.fitting import fitted
from simcore.analysis.strategy.rollouts import Advantages, Objective, Rollouts
from simcore.analysis.strategy.search import Search
from simcore.arrays import Array
from simcore.compiler.measure import Measure, metric, quantity
from simcore.model.system import ARRIVED
from simcore.runtime.runner import play_block
from simcore.runtime.scenario import Scenario
from simcore.solvers.exact.weighted import TooBigError
from simcore.solvers.mdp.solver import BestPlay, DecisionPoints, best_play
from simcore.solvers.mdp.state_graph import NoBestError
from simcore.solvers.mdp.value_iteration import Performance
from simcore.stats.estimation import Method, answer
from simcore.stats.paired import Pairing, Robustness, paired, robustness_of
from simcore.stats.summary import Estimate

#: A card strays from the best play, so where the policy in force leads counts for this much too.
_STRAYING = 0.15
#: The share of the gain that each unit of a card's complexity must earn, at each try.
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
    objective: Objective
    as_set: Performance

    @property
    def arrives_more(self) -> bool:
        """Whether it puts arriving before the goal's own figure."""
        more = self.play.best.arrives - self.as_set.arrives
        return not self.objective.measure.prices_failure and more > _SAME + self.play.pruned

    @property
    def gain(self) -> float:
        """All that any play can gain on the one in force."""
        best, as_set = self.play.best.score, self.as_set.score
        gain = self.objective.sign * (best - as_set)
        if math.isnan(gain):  # under one of them, none arrive
            return 0.0
        return gain if gain > max(_BLUR * self.play.bound, _SAME * abs(best)) else 0.0

    @property
    def is_as_set(self) -> bool:
        return self.gain <= 0 and not self.arrives_more

    def cards(self, scenario: Scenario, features: Features) -> Iterator[Card]:
        """Cards that follow it ever more closely."""
        rows, facts = (
            TableRows(scenario.rulebook),
            list(dict.fromkeys(f for _, f in features.facts)),
        )
        advantages = {}
        for choice in (choice for choice in features.choices if choice in self.play.choices):
            points = self.play.points(choice, facts)
            readable = [
                fact
                for fact in points.known
                if (choice, fact) in features.facts or is_own(scenario.rulebook, choice, fact)
            ]
            advantages[choice] = _advantages(points, readable, rows)
        astray = sum(
            float(np.maximum(0, np.where(own.usual, -own.gain, own.gain)).sum())
            for own in advantages.values()
        )
        for price in _PRICES if astray else ():
            yield fitted(scenario, advantages, list(features.limits), price * astray)


def _advantages(points: DecisionPoints, facts: list[str], rows: TableRows) -> Advantages:
    points = points.at((np.isfinite(points.advantage) & (points.advantage != 0)).nonzero()[0])
    gain = points.advantage * ((1 - _STRAYING) * points.met + _STRAYING * points.met_as_set)
    stakes = np.abs(gain)
    # The solver forgets a fact where it cannot matter. Most often it has not been set there yet.
    columns: dict[str, Array] = {
        fact: np.nan_to_num(points.known[fact])
        for fact in facts
        if stakes[np.isnan(points.known[fact])].sum() <= _FORGOTTEN * stakes.sum()
    }
    return Advantages(
        Observations(rows, columns, len(gain)), points.usual, gain, np.zeros(len(gain))
    )


#: No seed that a user can give is this far from another, so the search never sees their dice.
_SEARCH_SEED = 2 * 10**15
#: For a mean, a card may lose no more than this share of arrivals, which is tested on so many.
MOST_LOST, _ARRIVAL_N = 0.001, 100_000
_STRICTER = 3
#: A worker starts with all the memory that solving took, so on fewer journeys none is started.
_WORTH_WORKERS = 2_000_000
#: The solver's figure for the policy in force stands if it leaves out no more journeys than this.
_MOST_PRUNED = 2e-5
#: A card from the solution that keeps this share of the gain needs no search.
_ENOUGH = 0.95


@dataclass(frozen=True)
class Outcome:
    """A play's figure, as `run` gives it, and the share of its journeys that arrive."""

    figure: Estimate
    arrival: float


class AdvisedPlay:
    def __init__(
        self, scenario: Scenario, measure: Measure, maximize: bool, method: Method
    ) -> None:
        if method.sampling.n < _WORTH_WORKERS and not method.sampling.workers:
            method = replace(method, sampling=replace(method.sampling, workers=1))
        self.scenario, self.measure, self.method = scenario, measure, method
        self.arrived = metric(scenario.rulebook, ARRIVED)
        self._seed = method.sampling.seed + _SEARCH_SEED
        values = play_block([scenario], range(2_000), self._seed, [measure])[measure]
        self.objective = Objective(measure, maximize).sized_by(values)
        self.features = features_of(scenario, measure)
        self.solution: Solution | None = None
        #: Why there is no solution, if it is not for the number of states.
        self.why_unsolved = ""
        try:
            self.solution = self._solved(best_play(scenario, measure, maximize))
        except TooBigError as error:
            self.why_unsolved = str(error) if isinstance(error, NoBestError) else ""
            self.as_set = self._sampled(scenario)
        is_settled = not self.features.choices or (self.solution and self.solution.is_as_set)
        self.card = Card() if is_settled else self._safe_card()
        self.played = self.card.played_in(scenario)

    def _solved(self, play: BestPlay) -> Solution:
        """The solver follows the best play, and may have cut off much of where another leads."""
        if play.as_set.pruned <= _MOST_PRUNED:
            as_set = play.as_set
            self.as_set = Outcome(Estimate(*[as_set.value] * 3), as_set.arrives)
            return Solution(play, self.objective, as_set)
        measures = [self.measure, self.scored]
        try:
            answers = answer([self.scenario], measures, replace(self.method, exact=True))
        except TooBigError:
            answers = answer([self.scenario], measures, self.method)
        figure, score = (answers.mean(measure.name)[0] for measure in measures)
        self.as_set = Outcome(figure, float(answers.arrival[0]))
        as_set = Performance(figure.value, self.as_set.arrival, score.value, 0)
        return Solution(play, self.objective, as_set)

    def _safe_card(self) -> Card:
        objective = self.objective
        for _ in range(_STRICTER):
            card = self._found(objective)
            if not self._loses_arrivals(card):
                return card
            objective = objective.stricter()
        return Card()

    def _found(self, objective: Objective) -> Card:
        search = Search(Rollouts(self.scenario, self.features, objective, self._seed))
        draft = Card()
        if solution := self.solution:
            for draft in solution.cards(self.scenario, self.features):
                is_like = not solution.arrives_more and objective is self.objective
                if is_like and search.could_gain(draft) >= _ENOUGH * solution.gain:
                    return search.closed(draft)
        return search.closed(search.trimmed(search.improved(search.opening(draft))))

    def _loses_arrivals(self, card: Card) -> bool:
        if self.measure.prices_failure or not (card.lines and self.scenario.rulebook.system.fates):
            return False
        method = Method(replace(self.method.sampling, n=_ARRIVAL_N, seed=self._seed + 1))
        (pairing,), _ = paired(
            self.scenario, [card.played_in(self.scenario)], [self.arrived], method
        )
        return self.strands(pairing)

    def strands(self, pairing: Pairing) -> bool:
        """Whether a mean is bought by leaving more on the road."""
        change = pairing.differences[ARRIVED].change
        return not self.measure.prices_failure and change.high < 0 and change.value < -MOST_LOST

    @cached_property
    def scored(self) -> Measure:
        """The goal's measure, with a journey that never arrives as the bad outcome of a chance."""
        measure, book = self.measure, self.scenario.rulebook
        if not (measure.is_share and book.system.fates) or measure.names_arrival:
            return measure
        guard = "and arrived" if self.objective.maximize else "or not arrived"
        return quantity(book, f"({measure.name}) {guard}")

    @cached_property
    def others(self) -> list[Measure]:
        """Arriving, and the headline metrics that the goal is not."""
        book = self.scenario.rulebook
        names = dict.fromkeys([ARRIVED, *book.system.headline])
        return [metric(book, name) for name in names if name != self.measure.name]

    @cached_property
    def pairing(self) -> Pairing:
        """The card against the policy in force."""
        measures = list(dict.fromkeys([self.measure, self.scored, *self.others]))
        return paired(self.scenario, [self.played], measures, self.method)[0][0]

    @cached_property
    def judged_by(self) -> tuple[Measure, int]:
        """What the card is for, and which way is better: the goal, or else arriving."""
        goal, arrival = (
            self.pairing.differences[m.name].change for m in (self.scored, self.arrived)
        )
        is_for_arriving = goal.sign != self.objective.sign and arrival.sign > 0
        if is_for_arriving and not self.measure.prices_failure:
            return self.arrived, 1
        return self.scored, self.objective.sign

    @property
    def is_confirmed(self) -> bool:
        measure, sign = self.judged_by
        return self.pairing.differences[measure.name].change.sign == sign

    def _sampled(self, scenario: Scenario) -> Outcome:
        answers = answer([scenario], [self.measure], self.method)
        return Outcome(answers.mean(self.measure.name)[0], float(answers.arrival[0]))

    @cached_property
    def advised(self) -> Outcome:
        return self._sampled(self.played) if self.card.lines else self.as_set

    @property
    def best(self) -> Outcome | None:
        if not self.solution:
            return None
        play, sign = self.solution.play, self.objective.sign
        ends = sorted([play.best.value, play.best.value + sign * play.bound])
        return Outcome(Estimate(play.best.value, *ends), play.best.arrives)

    @property
    def kept(self) -> float | None:
        """The card's share of all that could be gained, where that is known."""
        if not (self.solution and self.card.lines and self.is_confirmed):
            return None
        if self.solution.arrives_more:
            gained = self.pairing.differences[ARRIVED].change.value
            possible = self.solution.play.best.arrives - self.as_set.arrival
        elif self.measure.prices_failure or self.pairing.arrival.both == 1:
            gained = self.objective.sign * self.pairing.differences[self.scored.name].change.value
            possible = self.solution.gain
        else:
            gained = self.objective.sign * (self.advised.figure.value - self.as_set.figure.value)
            possible = self.solution.gain
        return min(1.0, max(0.0, gained / possible)) if possible else None

    @cached_property
    def without_each(self) -> list[Pairing]:
        """The card with each line left out in turn, against the whole of it."""
        shorter = [self.card.without(saying) for saying in self.card.sayings]
        scenarios = [card.played_in(self.scenario) for card in shorter]
        measures = list(dict.fromkeys([self.scored, self.arrived]))
        method = self.method.with_n(-(-self.method.sampling.n // 2))
        return paired(self.played, scenarios, measures, method)[0] if shorter else []

    @cached_property
    def replays(self) -> list[Replay[Pairing]]:
        """The card against the policy in force, under each other reading."""
        if not self.card.lines:
            return []
        measures = list(dict.fromkeys([self.judged_by[0], self.arrived]))
        method = self.method.with_n(-(-self.method.sampling.n // 2))
        replays = recompared([self.scenario], [self.played], [self.pairing], measures, method)
        return [Replay(replay.reading, replay.found[0]) for replay in replays]

    @cached_property
    def rivals(self) -> list[Replay[bool]]:
        """Where there is no card: whether there would be one under each other reading."""

        def has_card(other: Sequence[Scenario]) -> bool:
            method = self.method.with_n(2_000)
            return bool(
                AdvisedPlay(other[0], self.measure, self.objective.maximize, method).card.lines
            )

        # One at a time, since each may fill much memory in solving.
        return [] if self.card.lines else replayed([self.scenario], has_card, 0, 1)

    def turn_under(self, other: Pairing) -> Robustness:
        name = self.judged_by[0].name
        return robustness_of(*(p.differences[name].change for p in (self.pairing, other)))
