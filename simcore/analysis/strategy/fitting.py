"""Fitting a decision list to the advantages of some decisions.

This is cost-sensitive classification, as in Lagoudakis and Parr, "Reinforcement learning as
classification" (2003). A line should cover the decisions that gain by its answer, and spare those
that lose. Lines are grown greedily, one test at a time, and each must pay for its complexity.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from simcore.analysis.strategy.cards import (
    MAX_LABELS,
    MAX_TESTS,
    Card,
    CardLine,
    Clock,
    DecisionList,
    MembershipTest,
    ResultRanking,
    ScheduleTest,
    Test,
    ThresholdTest,
    all_hold,
    answers_of,
    can_be_quoted,
    complexity_of,
    neighbours,
    tidied,
)
from simcore.analysis.strategy.facts import Observations
from simcore.analysis.strategy.rollouts import Advantages
from simcore.arrays import Floats, Index, floats
from simcore.runtime.scenario import Scenario

_BINS, _MOST_ROWS = 96, 4_000
#: A result is named only for what it gains beyond this many standard errors.
_STDERRS = 1.5
#: A schedule's slope is one of these, or one of these multiples of the fact's own trend.
_SLOPES, _TRENDS = (1, -1), (0.6, 0.8, 1, 1.2, 1.5)
_MOST_SCHEDULES = 12
#: The first test of a line may count its losses at these rates, as the next can shut them out.
_LOSS_RATES = (1, 0.3)
_MOST_RANKED = 12


@dataclass(frozen=True)
class _Scale:
    """A number on which a test can set a limit: a fact, less so much for each tick of a clock."""

    fact: str
    clock: Clock | None = None
    slope: float = 0

    def values(self, known: Observations) -> Floats:
        ticks = self.clock.ticks(known) if self.clock else 0
        return floats(known[self.fact]) - self.slope * ticks

    def test(self, is_above: bool, limit: float) -> ThresholdTest | ScheduleTest:
        if self.clock:
            return ScheduleTest(self.fact, is_above, limit, self.clock, self.slope)
        return ThresholdTest(self.fact, is_above, limit)


class _Histograms:
    """Decisions binned on some scales, so that one pass weighs every limit on every scale."""

    def __init__(self, known: Observations, scales: Sequence[_Scale]) -> None:
        self.scales = scales
        values = floats([scale.values(known) for scale in scales]).reshape(len(scales), known.size)
        lowest = values.min(axis=1, keepdims=True)
        span = values.max(axis=1, keepdims=True) - lowest
        decimal = 10 ** np.ceil(np.log10(np.maximum(span, 1e-3) / (_BINS - 2)))
        is_whole = (values == np.floor(values)).all(axis=1, keepdims=True)
        is_whole |= np.array([bool(scale.clock) for scale in scales], np.bool_)[:, None]
        self._width = np.where(is_whole, np.maximum(1, np.ceil(span / (_BINS - 2))), decimal)
        self._first = np.floor(lowest / self._width) * self._width
        bins = np.ceil((values - self._first) / self._width).astype(np.intp)
        self._bins = (bins + _BINS * np.arange(len(scales))[:, None]).T.copy()

    def best_splits(self, places: Index, gains: Floats) -> tuple[Floats, Index]:
        """For each scale, the most that one side of a limit gains, and which split that is."""
        count = len(self.scales)
        sums = np.bincount(self._bins[places].ravel(), gains.repeat(count), count * _BINS)
        below = sums.reshape(count, _BINS).cumsum(axis=1)
        sides = np.hstack([below, below[:, -1:] - below])
        return sides.max(axis=1), sides.argmax(axis=1)

    def test(self, scale: int, split: int) -> ThresholdTest | ScheduleTest:
        limit = float(self._first[scale, 0] + self._width[scale, 0] * (split % _BINS))
        return self.scales[scale].test(split >= _BINS, round(limit, 9) + 0.0)


class Fitter:
    """Fits the list of one choice. `start` is the list from which it will work."""

    def __init__(
        self, advantages: Advantages, start: DecisionList, clock: Clock | None, price: float
    ) -> None:
        self._advantages, self._known = (condensed := _condensed(advantages)), condensed.known
        self._everyone = np.arange(condensed.known.size)
        #: What each unit of complexity must earn.
        self.price = price
        self._refits: dict[tuple[bytes, tuple[Test, ...]], tuple[Test, ...]] = {}
        if condensed.known.size:
            scales = [*map(_Scale, condensed.known.numbers), *self._schedules(start, clock)]
            self._histograms = _Histograms(condensed.known, scales)
            self._complexities = floats([scale.test(True, 0).complexity for scale in scales])

    def _schedules(self, start: DecisionList, clock: Clock | None) -> list[_Scale]:
        """The most promising scales that move with the clock, and any that `start` has."""
        known, numbers = self._known, self._known.numbers
        tests = (test for clause in start for line in clause.lines for test in line.tests)
        used = [_Scale(t.fact, t.clock, t.slope) for t in tests if isinstance(t, ScheduleTest)]
        if not clock or clock.fact not in numbers:
            return used
        scales = [
            _Scale(fact, clock, slope)
            for fact in numbers
            if fact in clock.paced
            for slope in dict.fromkeys([*_SLOPES, *slopes_near(trend(known, fact, clock))])
        ]
        return list(dict.fromkeys([*self._most_telling(scales, start, _MOST_SCHEDULES), *used]))

    def _most_telling(self, scales: list[_Scale], start: DecisionList, most: int) -> list[_Scale]:
        """The scales that best tell one answer from the others, and where `start` is wrong."""
        if len(scales) <= most:
            return scales
        gains, histograms = self._advantages.gains, _Histograms(self._known, scales)
        splits = [*(gains - gains.mean(axis=0)), *(gains - self._gains(start))]
        promise = floats(sum(histograms.best_splits(self._everyone, split)[0] for split in splits))
        return [scales[place] for place in np.argsort(-promise, kind="stable")[:most]]

    def _gains(self, clauses: DecisionList) -> Floats:
        """What each decision gains by the answer that a list gives it."""
        answers = answers_of(clauses, self._known, self._advantages.default)
        return floats(self._advantages.gains[answers, self._everyone])

    def merit(self, clauses: DecisionList) -> float:
        return float(self._gains(clauses).sum()) - self.price * complexity_of(clauses)

    def _if_covered(self, answer: int, before: DecisionList, after: DecisionList) -> Floats:
        """What each decision would gain from a line with this answer between these clauses."""
        gains: Floats = self._advantages.gains[answer] - self._gains(after)
        for line in (line for clause in before for line in clause.lines):
            gains[all_hold(line.tests, self._known)] = 0
        return gains

    def proposals(self, clauses: DecisionList) -> Iterator[DecisionList]:
        """The list with a line added or refitted, and lists of one line and a default."""
        if not self._known.size:
            return
        answers = range(len(self._advantages.gains))
        ends = dict.fromkeys([0, sum(not clause.is_final for clause in clauses)])
        gaps = [(clauses[:end], CardLine(a), clauses[end:]) for end in ends for a in answers]
        lines = [(clauses[:at], clause, clauses[at + 1 :]) for at, clause in enumerate(clauses)]
        alone = [((), CardLine(a), (CardLine(b),)) for a, b in permutations(answers, 2)]
        for before, line, after in (*gaps, *lines, *alone):
            if isinstance(line, CardLine):
                gains = self._if_covered(line.answer, before, after)
                for tests in self._conjunctions(line.tests, gains):
                    yield tidied((*before, CardLine(line.answer, tests), *after))
        if self._known.rivals and len(answers) == 2:
            yield self._with_ranking(
                tuple(clause for clause in clauses if not clause.reads_only_results)
            )

    def _conjunctions(self, tests: tuple[Test, ...], gains: Floats) -> Iterator[tuple[Test, ...]]:
        """No tests; these tests with one refitted; and these with more, added one at a time."""
        yield ()
        if not (gains > 0).any():
            return
        for place in range(len(tests)):
            yield self._refitted(tests, place, gains)
        for rate in _LOSS_RATES:
            grown, lenient = tests, np.where(gains < 0, gains * rate, gains)
            while len(grown) < MAX_TESTS:
                more = self._refitted(grown, len(grown), lenient if grown == tests else gains)
                if len(more) == len(grown):
                    break
                for place in range(len(more) if len(more) > 1 else 0):
                    more = self._refitted(more, place, gains)
                yield more
                if len(more) <= len(grown):
                    break
                grown = more

    def _refitted(self, tests: tuple[Test, ...], place: int, gains: Floats) -> tuple[Test, ...]:
        """With the best test at one place, given the others; or with none there, if none helps."""
        before, after = tests[:place], tests[place + 1 :]
        if (key := (gains.tobytes(), before + after)) not in self._refits:
            places = (all_hold(before + after, self._known) & (gains != 0)).nonzero()[0]
            self._refits[key] = self._best_test(places, gains[places])
        return before + self._refits[key] + after

    def _best_test(self, places: Index, gains: Floats) -> tuple[Test, ...]:
        found: list[tuple[float, tuple[Test, ...]]] = [(max(0, float(gains.sum())), ())]
        if self._histograms.scales:
            most, splits = self._histograms.best_splits(places, gains)
            scale = int(np.argmax(most := most - self.price * self._complexities))
            found.append((most[scale], (self._histograms.test(scale, int(splits[scale])),)))
        for result in self._known.results:
            for total, test in self._memberships(result, places, gains):
                found.append((total - self.price * test.complexity, (test,)))
        return max(found, key=lambda pair: pair[0])[1]

    def _memberships(
        self, result: str, places: Index, gains: Floats
    ) -> Iterator[tuple[float, MembershipTest]]:
        """The results that gain most, and all but those that lose most, in lists of each length."""
        labels, met = self._known.rows.labels, self._known.labels_of(result)[places]
        sums = floats(np.bincount(met, gains, len(labels)))
        # Of many results, some are bound to look good by luck.
        luck = _STDERRS * np.sqrt(np.bincount(met, self._advantages.variance[places], len(labels)))
        for is_in, gain in ((True, sums - luck), (False, -sums - luck)):
            order = np.argsort(-gain, kind="stable")[:MAX_LABELS].tolist()
            order = [at for at in order if gain[at] > 0 and can_be_quoted(labels[at])]
            for count in range(1, len(order) + 1):
                some = sorted(order[:count])
                total = float(gain[some].sum() + (0 if is_in else sums.sum()))
                yield total, MembershipTest(result, is_in, tuple(labels[at] for at in some))

    def _with_ranking(self, before: DecisionList) -> DecisionList:
        """These clauses, and then a ranking that is built by greedy insertion."""
        labels, (first, second) = self._known.rows.labels, self._known.rivals
        both = np.stack([self._known.labels_of(first), self._known.labels_of(second)])
        met, pairs = np.unique(both, return_inverse=True)
        # What each answer gains on the policy in force, for each first and second result.
        gains = np.zeros((2, len(met), len(met)))
        for answer in (0, 1):
            np.add.at(
                gains[answer], tuple(pairs.reshape(2, -1)), self._if_covered(answer, before, ())
            )
        gains *= 1 - np.eye(len(met))

        def total(extremes: Sequence[tuple[int, bool]]) -> float:
            is_left, gained = np.ones(len(met), np.bool_), 0.0
            for at, is_highest in extremes:
                is_left[at] = False
                gained += float(gains[int(is_highest), :, at] @ is_left)
                gained += float(gains[int(not is_highest), at] @ is_left)
            return gained

        extremes: list[tuple[int, bool]] = []
        swing = np.abs(gains).sum(axis=(0, 1)) + np.abs(gains).sum(axis=(0, 2))
        unranked = np.argsort(-swing, kind="stable")[: 2 * _MOST_RANKED].tolist()
        unranked = [at for at in unranked if can_be_quoted(labels[met[at]])]
        while unranked and len(extremes) < _MOST_RANKED:
            longer = (
                ([*extremes[:place], (at, is_highest), *extremes[place:]], at)
                for at in unranked
                for is_highest in (False, True)
                for place in range(len(extremes) + 1)
            )
            best, added = max(longer, key=lambda pair: total(pair[0]))
            if total(best) - total(extremes) <= 0.15 * self.price:
                break
            extremes = best
            unranked.remove(added)
        named = tuple((labels[met[at]], is_highest) for at, is_highest in extremes)
        return tidied((*before, ResultRanking(first, second, named)))

    def local_optima(self, scenario: Scenario, choice: str) -> list[DecisionList]:
        """The lists met by hill climbing from no line and from each fixed answer, best first."""
        found: dict[DecisionList, float] = {}
        fixed = ((CardLine(answer),) for answer in range(len(self._advantages.gains)))
        clauses: DecisionList
        for clauses in ((), *fixed):
            while clauses not in found:
                found[clauses] = self.merit(clauses)
                others = dict.fromkeys([clauses, *self.proposals(clauses), *neighbours(clauses)])
                ranked = sorted(others, key=self.merit, reverse=True)
                clauses = next(o for o in ranked if Card().with_list(choice, o).fits(scenario))
        return sorted(found, key=found.__getitem__, reverse=True)


def fitted_card(
    scenario: Scenario, advantages: Mapping[str, Advantages], clock: Clock | None, price: float
) -> Card:
    """The card that best follows solved advantages, at a price for each unit of complexity."""
    while True:
        card = Card()
        for choice, of_choice in advantages.items():
            best = Fitter(of_choice, (), clock, price).local_optima(scenario, choice)[0]
            card = card.with_list(choice, best)
        if card.fits(scenario):
            return card
        price *= 2


def trend(known: Observations, fact: str, clock: Clock) -> float:
    """How much a fact changes with each tick, by least squares."""
    some = slice(None, None, 1 + known.size // _MOST_ROWS)
    ticks = np.minimum(floats(known[clock.fact][some]), clock.last)
    ticks -= ticks.mean()
    return float((ticks * known[fact][some]).sum() / max(np.square(ticks).sum(), 1e-9))


def slopes_near(slope: float) -> list[float]:
    """Some multiples of a slope, rounded to halves if it is small and to whole numbers if not."""
    unit = 0.5 if abs(slope) < 6 else 1
    return [near for times in _TRENDS if (near := unit * round(times * slope / unit))]


def _condensed(advantages: Advantages) -> Advantages:
    """Decisions that look alike become one. If many are left, systematic resampling thins them."""
    places = np.ptp(advantages.gains, axis=0).nonzero()[0]
    known, random = advantages.known.at(places), np.random.default_rng(0)
    hashes = floats(advantages.default[places]) + sum(
        known[f] * random.random() for f in known.columns
    )
    _, first, group = np.unique(hashes, return_index=True, return_inverse=True)
    gains = floats([np.bincount(group, row[places], len(first)) for row in advantages.gains])
    variance = floats(np.bincount(group, advantages.variance[places], len(first)))
    weight = np.ptp(gains, axis=0)
    if len(first) > _MOST_ROWS:
        step = weight.sum() / _MOST_ROWS
        resampled = np.diff(np.floor(weight.cumsum() / step), prepend=0) * step
        gains, weight = gains * resampled / np.where(weight, weight, 1), resampled
        variance = np.maximum(variance, step**2 * (variance > 0))
    kept = weight.nonzero()[0]
    return replace(
        advantages,
        known=known.at(first[kept]),
        default=advantages.default[places][first[kept]],
        gains=gains[:, kept],
        variance=variance[kept],
    )
