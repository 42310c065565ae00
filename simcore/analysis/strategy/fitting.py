"""Wording lines to cover the decisions that gain by another answer, and spare those that lose."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

import numpy as np

from simcore.analysis.strategy.cards import (
    MAX_LABELS,
    MAX_TESTS,
    Card,
    CardLine,
    Membership,
    Test,
    Threshold,
    all_hold,
    answers_of,
    constant_card,
    is_truth,
    neighbours,
)
from simcore.analysis.strategy.facts import Observations
from simcore.analysis.strategy.rollouts import Advantages
from simcore.arrays import Floats, Ints, Mask, floats
from simcore.runtime.scenario import Scenario

#: A fact, and another that is added to it so many times.
Scale = tuple[str, str, int]

_BINS, _MOST_ROWS = 96, 4_000
#: A result is named only for what it gains beyond so many standard errors.
_STDERRS = 1.5
_SLOPES = (1, -1, 2, -2, 3, -3, 4, -4)
#: Of the facts, so many are tried in pairs; and so many pairs are kept.
_PAIRED, _MOST_PAIRS = 7, 16
#: A line's first test may count losses for this little, since the next can shut them out.
_LENIENCIES = (1, 0.3)


class _Scales:
    """Where each decision falls on each of some scales, so that all cuts are weighed at once."""

    def __init__(self, known: Observations, scales: Sequence[Scale]) -> None:
        self.scales = scales
        values = floats([known.plus(fact, slope, other) for fact, other, slope in scales])
        values = values.reshape(len(scales), known.size)
        lowest = values.min(axis=1, keepdims=True)
        span = values.max(axis=1, keepdims=True) - lowest
        stride = 10 ** np.ceil(np.log10(np.maximum(span, 1e-3) / (_BINS - 2)))
        is_whole = (values == np.floor(values)).all(axis=1, keepdims=True)
        self._stride = np.where(is_whole, np.maximum(1, np.ceil(span / (_BINS - 2))), stride)
        self._first = np.floor(lowest / self._stride) * self._stride
        bins = np.ceil((values - self._first) / self._stride).astype(np.intp)
        self._bins = (bins + _BINS * np.arange(len(scales))[:, None]).T.copy()

    def best_cuts(self, places: Ints, gain: Floats) -> tuple[Floats, Ints]:
        """For each scale, the most that one side of a cut gains, and which side of which cut."""
        count = len(self.scales)
        sums = np.bincount(self._bins[places].ravel(), gain.repeat(count), count * _BINS)
        below = sums.reshape(count, _BINS).cumsum(axis=1)
        sides = np.hstack([below, below[:, -1:] - below])
        return sides.max(axis=1), sides.argmax(axis=1)

    def bound(self, scale: int, cut: int) -> Threshold:
        fact, other, slope = self.scales[scale]
        limit = float(self._first[scale, 0] + self._stride[scale, 0] * (cut % _BINS))
        return Threshold(fact, cut >= _BINS, round(limit, 9) + 0.0, other, slope)


class Fitter:
    """For one choice."""

    def __init__(
        self, choice: str, advantages: Advantages, card: Card, limited: Sequence[str]
    ) -> None:
        """The facts in `limited` are the goal's own, so they are always tried in pairs."""
        self.choice, self.advantages = choice, _condensed(advantages)
        #: What each unit of complexity must earn.
        self.price = 0.0
        known = self.advantages.known
        self._is_empty = not known.size
        if self._is_empty:
            return
        singles = [(fact, "", 0) for fact in known.numbers]
        used = [
            t for line in card[choice] for t in line.tests if isinstance(t, Threshold) and t.other
        ]
        pairs = [*self._pairs(singles, card, limited), *((t.fact, t.other, t.slope) for t in used)]
        self._scales = _Scales(known, scales := [*singles, *dict.fromkeys(pairs)])
        self._complexities = floats(
            [self._scales.bound(at, 0).complexity for at in range(len(scales))]
        )

    def _pairs(self, singles: Sequence[Scale], card: Card, limited: Sequence[str]) -> list[Scale]:
        known = self.advantages.known
        counts = [s for s in singles if not is_truth(s[0]) and len(np.unique(known[s[0]])) > 2]
        if len(counts) < 2:
            return []
        promise = self._promise(counts, card)
        promise[[fact in limited for fact, _, _ in counts]] = np.inf
        facts = [counts[place][0] for place in np.argsort(-promise, kind="stable")[:_PAIRED]]
        pairs = [
            (fact, other, slope)
            for fact, other in permutations(facts, 2)
            for slope in _SLOPES
            if abs(slope) > 1 or facts.index(fact) > facts.index(other)
            if fact.endswith(".worth") == other.endswith(".worth")
        ]
        if not pairs:
            return []
        order = np.argsort(-self._promise(pairs, card), kind="stable")
        return [pairs[place] for place in order[:_MOST_PAIRS]]

    def _promise(self, scales: Sequence[Scale], card: Card) -> Floats:
        """How well each scale tells yes from no, and where the card is wrong."""
        own, ranged = self.advantages, _Scales(self.advantages.known, scales)
        everyone = np.arange(own.known.size)
        gains = [own.gain, *(self._stakes(yes, (), card[self.choice]) for yes in (True, False))]
        return floats(sum(ranged.best_cuts(everyone, gain)[0] for gain in gains))

    def worth(self, card: Card) -> float:
        own = self.advantages
        return float(own.gain @ answers_of(card[self.choice], own.known, own.usual))

    def _stakes(
        self, answer: bool, before: Sequence[CardLine], after: Sequence[CardLine]
    ) -> Floats:
        """What each decision gains if a line between these covers it."""
        own = self.advantages
        is_open: Mask = answers_of(after, own.known, own.usual) != answer
        for line in before:
            is_open &= ~all_hold(line.tests, own.known)
        return np.where(is_open, own.gain if answer else -own.gain, 0)

    def proposals(self, card: Card) -> Iterator[Card]:
        """The card with a line added, or with one reworded."""
        if self._is_empty:
            return
        lines = card[self.choice]
        ends = dict.fromkeys([0, sum(bool(line.tests) for line in lines)])
        gaps = [(lines[:end], yes, lines[end:], None) for end in ends for yes in (True, False)]
        olds = [(lines[:at], own.answer, lines[at + 1 :], own) for at, own in enumerate(lines)]
        alone = [((), yes, (CardLine(self.choice, not yes),), None) for yes in (True, False)]
        for before, answer, after, old in (*gaps, *olds, *alone):
            stakes = self._stakes(answer, before, after)
            for tests in self._wordings(old.tests if old else (), stakes):
                line = CardLine(self.choice, answer, tests)
                yield card.with_lines(self.choice, (*before, line, *after))

    def _wordings(self, tests: tuple[Test, ...], stakes: Floats) -> Iterator[tuple[Test, ...]]:
        yield ()
        for place in range(len(tests)):
            yield self._refitted(tests, place, stakes)
        for leniency in _LENIENCIES:
            grown, lenient = tests, np.where(stakes < 0, stakes * leniency, stakes)
            while len(grown) < MAX_TESTS:
                weighed = lenient if grown == tests else stakes
                more = self._refitted(grown, len(grown), weighed)
                if len(more) == len(grown):
                    break
                for place in range(len(more) if len(more) > 1 else 0):
                    more = self._refitted(more, place, stakes)
                yield more
                if len(more) <= len(grown):
                    break
                grown = more

    def _refitted(self, tests: tuple[Test, ...], place: int, stakes: Floats) -> tuple[Test, ...]:
        """With the best test at one place, given the others; or with none, if none helps."""
        known, price = self.advantages.known, self.price
        before, after = tests[:place], tests[place + 1 :]
        places = (all_hold(before + after, known) & (stakes != 0)).nonzero()[0]
        gain = stakes[places]
        found: list[tuple[float, tuple[Test, ...]]] = [(max(0, float(gain.sum())), ())]
        if self._scales.scales:
            most, cuts = self._scales.best_cuts(places, gain)
            scale = int(np.argmax(most := most - price * self._complexities))
            found.append((most[scale], (self._scales.bound(scale, int(cuts[scale])),)))
        for result in known.results:
            for total, among in _best_sets(self.advantages, result, places, gain):
                found.append((total - price * among.complexity, (among,)))
        return before + max(found, key=lambda pair: pair[0])[1] + after


def _best_sets(
    advantages: Advantages, result: str, places: Ints, gain: Floats
) -> Iterator[tuple[float, Membership]]:
    """The results that gain most, and all but those that lose most, in lists of each length."""
    labels, met = advantages.known.rows.labels, advantages.known.labels(result)[places]
    sums = floats(np.bincount(met, gain, len(labels)))
    # Of many results, some are bound to look good by luck.
    stderrs = _STDERRS * np.sqrt(np.bincount(met, advantages.noise[places], len(labels)))
    for is_in, own in ((True, sums - stderrs), (False, -sums - stderrs)):
        order = np.argsort(-own, kind="stable")[:MAX_LABELS].tolist()
        order = [at for at in order if own[at] > 0 and _can_be_quoted(labels[at])]
        for count in range(1, len(order) + 1):
            some = sorted(order[:count])
            total = float(own[some].sum() + (0 if is_in else sums.sum()))
            yield total, Membership(result, is_in, tuple(labels[at] for at in some), tuple(some))


def _can_be_quoted(label: str) -> bool:
    return bool(label) and label.isprintable() and len(set(label) & set("\"'“”„‘’")) <= 1


def _condensed(advantages: Advantages) -> Advantages:
    """Like decisions as one. If there are still too many, the slight ones stand for each other."""
    places = advantages.gain.nonzero()[0]
    known, random = advantages.known.at(places), np.random.default_rng(0)
    likeness = advantages.usual[places] + sum(
        (own * random.random() for own in known.columns.values()), np.zeros(len(places))
    )
    _, first, group = np.unique(likeness, return_index=True, return_inverse=True)
    gain = floats(np.bincount(group, advantages.gain[places], len(first)))
    noise = floats(np.bincount(group, advantages.noise[places], len(first)))
    if len(gain) > _MOST_ROWS:
        step = np.abs(gain).sum() / _MOST_ROWS
        rounded = np.diff(np.floor(np.abs(gain).cumsum() / step), prepend=0)
        gain = np.sign(gain) * rounded * step
        noise = np.maximum(noise, step**2 * (noise > 0))
    first, gain, noise = first[gain != 0], gain[gain != 0], noise[gain != 0]
    return Advantages(known.at(first), advantages.usual[places][first], gain, noise)


def fitted(
    scenario: Scenario, advantages: Mapping[str, Advantages], limited: Sequence[str], price: float
) -> Card:
    """The card that best follows exact advantages, at a price for each unit of complexity."""
    fitters = [Fitter(choice, own, Card(), limited) for choice, own in advantages.items()]
    while True:
        card = Card()
        for fitter in fitters:
            fitter.price = price
            card = card.with_lines(fitter.choice, afresh(scenario, fitter)[0].lines)
        if card.fits(scenario):
            return card
        price *= 2


def afresh(scenario: Scenario, fitter: Fitter) -> list[Card]:
    """Cards for one choice, best first, grown from as set, from never and from always."""

    def merit(card: Card) -> float:
        return fitter.worth(card) - fitter.price * card.complexity

    found: dict[Card, float] = {}
    for card in (Card(), *(constant_card({fitter.choice: yes}) for yes in (False, True))):
        while card not in found:
            found[card] = merit(card)
            others = dict.fromkeys([card, *fitter.proposals(card), *neighbours(card)])
            ranked = sorted(others, key=merit, reverse=True)
            card = next((other for other in ranked if other.fits(scenario)), card)
    return sorted(found, key=found.__getitem__, reverse=True)
