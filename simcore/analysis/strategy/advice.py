"""The advised play: a card that is fitted to the solution or found by search, and then measured.

Where the game is solved, the policy in force, the card and the best play are all solved. Otherwise
the first two are sampled, on dice that the search never saw.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simcore.analysis.robustness import Replay, recompared, replayed
from simcore.analysis.strategy.cards import Card, Clock, Instruction
from simcore.analysis.strategy.facts import Observations, features_of, subject_of, values_handed
from simcore.analysis.strategy.fitting import fitted_card
from simcore.analysis.strategy.rollouts import Advantages, Rollouts
from simcore.analysis.strategy.search import Search
from simcore.arrays import Array
from simcore.compiler.measure import Measure, metric, quantity
from simcore.model.system import ARRIVED
from simcore.runtime.scenario import Scenario
from simcore.solvers.exact.weighted import TooBigError
from simcore.solvers.mdp.solver import BestPlay, DecisionPoints, best_play
from simcore.solvers.mdp.state_graph import NoBestError
from simcore.stats.estimation import Method, answer
from simcore.stats.paired import (
    Matchup,
    Pairing,
    Robustness,
    all_paired,
    pairing_of,
    robustness_of,
)
from simcore.stats.summary import Estimate

#: No seed that a user can give is this far from another, so the search never sees their dice.
_SEARCH_SEED = 2 * 10**15
#: For a mean, a card may lose no more than this share of arrivals, tested on this many journeys.
_MOST_LOST, _ARRIVAL_N = 0.001, 50_000
#: How many times the search is run, each with a larger forfeit, to find a card that loses no more.
_TRIES = 3
#: A worker starts with all the memory that solving took, so on fewer journeys none is started.
_WORTH_WORKERS = 2_000_000
#: Side effects and the worth of each line are sampled on this share of `n`, and at least this many.
_SIDE_SHARE, _FEWEST = 0.2, 5_000
#: What each unit of a fitted card's complexity must earn at each try, as a share of the whole gain.
_PRICES = (0.01, 0.004)
#: What a card pays, as a share of the whole gain, for departing from the policy in force at every
#: decision of one choice where that makes no difference to the goal.
_NEEDLESS_PRICE = 0.2
#: A choice that comes up less often than this in a journey pays less, in proportion.
_SELDOM = 0.2
#: A fitted card that keeps this share of the gain is not made longer, and one that keeps this
#: share needs no search.
_PLENTY, _ENOUGH = 0.995, 0.92
#: A card strays from the best play, so the states of the policy in force get this much weight too.
_STRAYING = 0.15
#: A fact is not used if the solver has forgotten it at more than this share of what is at stake.
_FORGOTTEN = 0.3
#: As shares of a figure: a difference that is only rounding, and a gain too small to need a card.
_SAME, _TRIVIAL = 1e-7, 1e-3
#: A line is not worth reading if it adds less than this to a chance, and less than this share of
#: the card's gain.
_UNSEEN_CHANCE, _UNSEEN_SHARE = 0.0005, 0.03
#: The solver's figure for the policy in force stands if pruning can move it by less than this.
_NEGLIGIBLE = 1e-4


@dataclass(frozen=True)
class PlayFigures:
    """How one play does."""

    #: The goal's figure, as `run` gives it. If it is solved, its interval is what pruning can hide.
    figure: Estimate
    arrival: float
    #: The figure again, but with never arriving as the bad outcome of a chance.
    score: float
    is_solved: bool


class AdvisedPlay:
    def __init__(
        self, scenario: Scenario, measure: Measure, maximize: bool, method: Method
    ) -> None:
        if method.sampling.n < _WORTH_WORKERS and not method.sampling.workers:
            method = replace(method, sampling=replace(method.sampling, workers=1))
        self.scenario, self.measure, self.method = scenario, measure, method
        self.sign, self.arrived = 1 if maximize else -1, metric(scenario.rulebook, ARRIVED)
        self.features = features_of(scenario, measure, maximize)
        self._seed = method.sampling.seed + _SEARCH_SEED
        self._rollouts = Rollouts(scenario, self.features, measure, maximize, self._seed)
        self.solution: BestPlay | None = None
        #: Why there is no solution, if it is not for the number of states.
        self.why_unsolved = ""
        try:
            self.solution = best_play(scenario, measure, maximize)
        except TooBigError as error:
            self.why_unsolved = str(error) if isinstance(error, NoBestError) else ""
        self._solved: dict[Card, PlayFigures] = {}
        self._can_solve = bool(self.solution)
        is_settled = not self.features.choices or self.is_best_as_set
        self.card = Card() if is_settled else self._safe_card()
        self.played = self.card.played_in(scenario)

    # The three plays

    @cached_property
    def scored(self) -> Measure:
        """The goal's measure, with a journey that never arrives as the bad outcome of a chance."""
        measure, book = self.measure, self.scenario.rulebook
        if not (measure.is_share and book.system.fates) or measure.names_arrival:
            return measure
        guard = "and arrived" if self.sign > 0 else "or not arrived"
        return quantity(book, f"({measure.name}) {guard}")

    def _measured(self, cards: Sequence[Card], is_exact: bool) -> list[PlayFigures]:
        scenarios = [card.played_in(self.scenario) for card in cards]
        found = answer(scenarios, [self.measure, self.scored], replace(self.method, exact=is_exact))
        figures, scores = found.mean(self.measure.name), found.mean(self.scored.name)
        return [
            PlayFigures(figures[place], float(found.arrival[place]), scores[place].value, is_exact)
            for place in range(len(cards))
        ]

    def _exactly(self, card: Card) -> PlayFigures | None:
        """None if the game is not solved, or if this card or an earlier one has too many states."""
        if self._can_solve and card not in self._solved:
            try:
                self._solved[card] = self._measured([card], is_exact=True)[0]
            except TooBigError:
                self._can_solve = False
        return self._solved.get(card)

    @cached_property
    def _sampled(self) -> list[PlayFigures]:
        return self._measured(list(dict.fromkeys([Card(), self.card])), is_exact=False)

    @cached_property
    def as_set(self) -> PlayFigures:
        if not self.solution:
            return self._sampled[0]
        solved, bound = self.solution.as_set, self.solution.bound_as_set
        if max(solved.pruned, bound / max(1, abs(solved.value))) <= _NEGLIGIBLE:
            return PlayFigures(_within(solved.value, bound), solved.arrives, solved.score, True)
        return self._exactly(Card()) or self._measured([Card()], is_exact=False)[0]

    @cached_property
    def advised(self) -> PlayFigures:
        if not self.card:
            return self.as_set
        if solved := self._exactly(self.card):
            return solved
        sampled, best = self._sampled[-1], self.solution and self.solution.best
        is_lucky = best and self.sign * (sampled.score - best.score) > 0
        if (
            best
            and is_lucky
            and sampled.score == sampled.figure.value
            and sampled.arrival >= best.arrives
        ):
            # No card beats the best play, so the truth lies on this side of it.
            low, high = min(sampled.figure.low, best.value), max(sampled.figure.high, best.value)
            return replace(sampled, figure=Estimate(best.value, low, high), score=best.score)
        return sampled

    @cached_property
    def best(self) -> PlayFigures | None:
        if not self.solution:
            return None
        solved, bound = self.solution.best, self.solution.bound
        best = PlayFigures(_within(solved.value, bound), solved.arrives, solved.score, True)
        ahead = self.sign * (self.advised.score - solved.score)
        if self.advised.is_solved and 0 < ahead <= bound + _SAME * abs(solved.score):
            # The card's own figure is then the better bound on the optimum.
            figure = replace(best.figure, value=self.advised.figure.value)
            return replace(best, figure=figure, score=self.advised.score)
        return best

    @property
    def arrives_more(self) -> bool:
        """Whether the best play puts arriving before the goal's own figure."""
        if not self.solution or self.measure.prices_failure:
            return False
        best = self.solution.best
        return (
            best.arrives - self.as_set.arrival > _SAME + best.pruned + self.solution.as_set.pruned
        )

    def _gain(self, score: float, arrival: float) -> float:
        """What a play gains on the policy in force: in arrivals, where those come first."""
        if self.arrives_more:
            return arrival - self.as_set.arrival
        gain = self.sign * (score - self.as_set.score)
        return 0.0 if math.isnan(gain) else gain  # a time is NaN if nobody arrives

    @property
    def possible_gain(self) -> float:
        return (
            self._gain(self.solution.best.score, self.solution.best.arrives) if self.solution else 0
        )

    @property
    def is_best_as_set(self) -> bool:
        """Whether it is known that no play beats the policy in force."""
        if not self.solution or self.arrives_more:
            return False
        blur = max(self.solution.bound / 4, _SAME * abs(self.solution.best.score))
        return not self.possible_gain > (blur if math.isfinite(blur) else 0)

    @property
    def kept(self) -> float | None:
        """The card's share of all that could be gained, where that is known."""
        if not (self.card and self.is_confirmed and self.possible_gain > 0):
            return None
        gain = self._gain(self.advised.score, self.advised.arrival)
        return min(1.0, max(0.0, gain / self.possible_gain))

    # Finding the card

    def _safe_card(self) -> Card:
        """A card that does not buy a better mean by leaving more on the road."""
        for is_stricter in map(bool, range(_TRIES)):
            card = self._found(is_stricter)
            if not self._loses_arrivals(card):
                return Card() if self._is_trivial(card) else self._without_trivia(card)
            self._rollouts.objective = self._rollouts.objective.stricter()
        return Card()

    def _found(self, must_search: bool) -> Card:
        search, draft, share = Search(self._rollouts), Card(), 0.0
        for card in self._fitted_cards(search.clock):
            card = search.closed(card)
            if (kept := self._share_kept(card, search)) > share:
                draft, share = card, kept
            if share >= _PLENTY:
                break
        if share >= _ENOUGH and not must_search:
            return draft
        found = search.closed(search.best_card(draft))
        is_no_better = draft and not must_search and self._share_kept(found, search) <= share
        return draft if is_no_better else found

    def _share_kept(self, card: Card, search: Search) -> float:
        if not (solved := self._exactly(card)):
            return 0 if self.arrives_more else search.gain_of(card) / self.possible_gain
        share = self._gain(solved.score, solved.arrival) / self.possible_gain
        if self.arrives_more and self.solution:
            # Of two cards that arrive as often, the one whose mean is nearer the best is better.
            best = self.solution.best.score
            share -= max(0, self.sign * (best - solved.score)) / max(abs(best), 1e-9)
        return share

    def _fitted_cards(self, clock: Clock | None) -> Iterator[Card]:
        """Cards that follow the solution ever more closely."""
        if not self.solution:
            return
        facts, choices = self.features.facts, self.solution.choices
        points = {c: self.solution.points(c, facts) for c in self.features.choices if c in choices}
        regret = sum(
            float(-point.advantages[point.default, np.arange(len(point.default))] @ _weights(point))
            for point in points.values()
        )
        if regret > 0:
            advantages = {c: self._advantages(c, point, regret) for c, point in points.items()}
            for price in _PRICES:
                yield fitted_card(self.scenario, advantages, clock, price * regret)

    def _advantages(self, choice: str, points: DecisionPoints, regret: float) -> Advantages:
        """`regret` is what the policy in force loses, over all its decisions."""
        points = points.at(np.flatnonzero(np.isfinite(points.advantages).all(axis=0)))
        weights, advantages = _weights(points), points.advantages
        gains = advantages - advantages[points.default, np.arange(len(weights))]
        is_departure = points.default != np.arange(len(gains))[:, None]
        is_needless = is_departure & (np.abs(gains) <= _SAME * regret)
        at_stake = np.abs(gains).max(axis=0) * weights
        gains -= is_needless * _NEEDLESS_PRICE * regret / max(weights.sum(), _SELDOM)
        handed = values_handed(self.scenario.rulebook, choice)
        # The solver forgets a fact where it cannot matter, which is mostly before it is set.
        columns: dict[str, Array] = {
            fact: np.nan_to_num(values)
            for fact, values in points.known.items()
            if (choice, fact) in self.features.facts or subject_of(fact) in handed
            if at_stake[np.isnan(values)].sum() <= _FORGOTTEN * at_stake.sum()
        }
        known = Observations(self._rollouts.rows, columns, len(weights))
        return Advantages(known, points.default, gains * weights, np.zeros(len(weights)))

    @property
    def _least_gain(self) -> float:
        """Any less is not worth a card."""
        size = abs(self.as_set.score)
        size = min(size, 1 - size) if self.measure.is_share else size
        return 0 if self.arrives_more else _TRIVIAL * size

    def _is_trivial(self, card: Card) -> bool:
        if not (card and (solved := self._exactly(card))):
            return False
        return self._gain(solved.score, solved.arrival) <= self._least_gain

    def _without_trivia(self, card: Card) -> Card:
        """If it is solved, without any line that adds too little to show in the figures."""
        if not (card and (whole := self._exactly(card))) or self.arrives_more:
            return card
        gain = self._gain(whole.score, whole.arrival)
        least = min(_UNSEEN_CHANCE, _UNSEEN_SHARE * gain) if self.measure.is_share else gain / 200
        for instruction in card.instructions:
            shorter = card.without(instruction.choice, instruction.clauses)
            solved = self._exactly(shorter) if shorter.fits(self.scenario) else None
            is_as_safe = solved and solved.arrival >= whole.arrival - _SAME
            if solved and is_as_safe and self.sign * (whole.score - solved.score) < least:
                card = shorter
        return card

    def _loses_arrivals(self, card: Card) -> bool:
        if self.measure.prices_failure or not (card and self.scenario.rulebook.system.fates):
            return False
        if solved := self._exactly(card):
            return solved.arrival < self.as_set.arrival - _MOST_LOST
        method = Method(replace(self.method.sampling, n=_ARRIVAL_N, seed=self._seed + 1))
        played = card.played_in(self.scenario)
        return self.strands(pairing_of(self.scenario, played, [self.arrived], method))

    def strands(self, pairing: Pairing) -> bool:
        """Whether a mean is bought by leaving more on the road."""
        change = pairing.differences[ARRIVED].change
        return not self.measure.prices_failure and change.high < 0 and change.value < -_MOST_LOST

    # What the card does

    @cached_property
    def instructions(self) -> list[Instruction]:
        """The card's numbered lines, in the order of the game's choices."""
        order = list(self.features.choices)
        return sorted(
            self.card.instructions, key=lambda instruction: order.index(instruction.choice)
        )

    @cached_property
    def _side_method(self) -> Method:
        n = self.method.sampling.n
        return self.method.with_n(min(n, max(_FEWEST, int(n * _SIDE_SHARE))))

    @cached_property
    def metrics(self) -> list[Measure]:
        book = self.scenario.rulebook
        return [metric(book, name) for name in book.metrics]

    @cached_property
    def pairing(self) -> Pairing:
        """The card against the policy in force, in the goal and in every metric."""
        goals = list(dict.fromkeys([self.measure, self.scored, self.arrived]))
        measures = list({measure.name: measure for measure in (*self.metrics, *goals)}.values())
        found = pairing_of(self.scenario, self.played, measures, self._side_method)
        if found.differences[self.scored.name].change.sign != self.sign:
            closer = pairing_of(self.scenario, self.played, goals, self.method)
            return replace(closer, differences=found.differences | closer.differences)
        return found

    @cached_property
    def judged_by(self) -> tuple[Measure, int]:
        """What the card is for, and which way is better: the goal, or else arriving."""
        is_better = self.sign * (self.advised.score - self.as_set.score) > 0
        if self.measure.prices_failure or is_better:
            return self.scored, self.sign
        is_safer = self.advised.arrival > self.as_set.arrival
        return (self.arrived, 1) if is_safer else (self.scored, self.sign)

    @property
    def is_confirmed(self) -> bool:
        measure, sign = self.judged_by
        is_solved = self.as_set.is_solved and self.advised.is_solved
        return is_solved or self.pairing.differences[measure.name].change.sign == sign

    @cached_property
    def worths(self) -> list[tuple[Estimate, Estimate]]:
        """What each line adds to the goal, and to arrivals, over the card without that line."""
        # A list that must stay closed can only be left out whole.
        shorter = [
            card if card.fits(self.scenario) else card.with_list(instruction.choice, ())
            for instruction in self.instructions
            for card in [self.card.without(instruction.choice, instruction.clauses)]
        ]
        whole, solved = self.advised, [self._exactly(card) for card in shorter]
        if whole.is_solved and all(solved):
            return [
                (
                    _within(whole.score - without.score, 0),
                    _within(whole.arrival - without.arrival, 0),
                )
                for without in filter(None, solved)
            ]
        scenarios = [card.played_in(self.scenario) for card in shorter]
        measures = list(dict.fromkeys([self.scored, self.arrived]))
        (pairings,), _ = all_paired([Matchup(self.played, scenarios)], measures, self._side_method)
        return [
            (-pairing.differences[self.scored.name].change, -pairing.differences[ARRIVED].change)
            for pairing in pairings
        ]

    @cached_property
    def sources(self) -> dict[str, list[dict[str, str]]]:
        """For each choice that comes up, the tables that its results were seen to come from."""
        is_handed = any(values_handed(self.scenario.rulebook, c) for c in self.features.choices)
        record = self._rollouts.record([self.card, Card()], 2 * _FEWEST if is_handed else 200)
        return {choice: decisions.known.sources() for choice, decisions in record.decisions.items()}

    @cached_property
    def first_answers(self) -> dict[str, int]:
        """The card's answers to the choices that come first, as far as no dice can alter them."""
        record = self._rollouts.record([self.card], 1_000)
        answers: dict[str, int] = {}
        for turn in range(len(record.decisions)):
            asked = {c: decisions.turn == turn for c, decisions in record.decisions.items()}
            asked = {c: is_now for c, is_now in asked.items() if is_now.any()}
            if len(asked) != 1:
                break
            ((choice, is_now),) = asked.items()
            if choice in answers or values_handed(self.scenario.rulebook, choice):
                break
            given = np.unique(record.answers[choice][is_now])
            if len(given) > 1 or choice in self.features.personal:
                break
            answers[choice] = int(given[0])
        return answers

    # Other readings of the rules

    @cached_property
    def replays(self) -> list[Replay[Pairing]]:
        """The card against the policy in force, under each other reading."""
        if not self.card:
            return []
        measures = list(dict.fromkeys([self.judged_by[0], self.arrived]))
        method = self.method.with_n(max(self.method.sampling.n // 4, self._side_method.sampling.n))
        replays = recompared([self.scenario], [self.played], [self.pairing], measures, method)
        return [Replay(replay.reading, replay.found[0]) for replay in replays]

    @cached_property
    def cards_elsewhere(self) -> list[Replay[bool]]:
        """Where there is no card: whether some play would gain under each other reading."""
        measure, maximize = self.measure, self.sign > 0

        def has_card(others: Sequence[Scenario]) -> bool:
            (other,) = others
            if self.solution:
                with suppress(TooBigError):
                    found = best_play(other, measure, maximize)
                    gain = self.sign * (found.best.score - found.as_set.score)
                    return gain > max(found.bound + found.bound_as_set, self._least_gain)
            features = features_of(other, measure, maximize)
            if not features.choices:
                return False
            search = Search(Rollouts(other, features, measure, maximize, self._seed))
            return bool(search.pruned(search.fixed_elite(Card())[0]))

        # One at a time, since each may fill much memory in solving.
        return [] if self.card else replayed([self.scenario], has_card, 0, 1)

    def robustness_under(self, other: Pairing) -> Robustness:
        name = self.judged_by[0].name
        return robustness_of(
            *(pairing.differences[name].change for pairing in (self.pairing, other))
        )


def _weights(points: DecisionPoints) -> Array:
    return (1 - _STRAYING) * points.visits + _STRAYING * points.visits_as_set


def _within(value: float, bound: float) -> Estimate:
    return Estimate(value, value - bound, value + bound)
