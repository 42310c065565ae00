"""Policy search: improving a card a step at a time, each step on fresh dice."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from simcore import progress
from simcore.analysis.strategy.cards import Card, CardLine, Threshold, constant_card, neighbours
from simcore.analysis.strategy.fitting import Fitter, afresh
from simcore.analysis.strategy.rollouts import Record, Rollouts
from simcore.arrays import Floats, floats


class Contender:
    """A card in a race against a record, and what it has gained so far."""

    def __init__(self, card: Card, record: Record, price: float, start: int) -> None:
        changed = record.changed_by(card)
        self.card, self.share = card, len(changed) / len(record.journeys)
        #: The journeys that are still to be tried.
        self.waiting = np.roll(changed, -int(np.searchsorted(changed, start)))
        self.charge = price * (card.complexity - record.card.complexity)
        self._sums = np.zeros(3)

    def add(self, changes: Floats) -> None:
        self._sums += floats([len(changes), changes.sum(), np.square(changes).sum()])

    @property
    def gain(self) -> float:
        return float(self.share * self._sums[1] / max(1, self._sums[0]))

    @property
    def stderr(self) -> float:
        """The standard error of the gain."""
        n, total, squares = self._sums.tolist()
        if not n or not np.isfinite(total):
            return 0
        return self.share * float(np.sqrt(max(0, squares - self.share * total**2 / n))) / n

    def merit(self, stderrs: float = 0) -> float:
        """Its gain, less the price of what it adds to read, so many standard errors from that."""
        return self.gain - self.charge + stderrs * self.stderr


def successive_halving(
    rollouts: Rollouts,
    record: Record,
    cards: Sequence[Card],
    price: float,
    size: int,
    rounds: int = 3,
) -> list[Contender]:
    """The cards that last, best first. Each round shares `size` journeys among those left."""
    start = int(rollouts.random.integers(len(record.journeys)))
    entries = [Contender(card, record, price, start) for card in cards]
    entries = [entry for entry in entries if entry.share or entry.charge < 0]
    for left in reversed(range(rounds)):
        if going := [entry for entry in entries if len(entry.waiting)]:
            going.sort(key=lambda entry: entry.card.differences(record.card))
            tried = [entry.waiting[: max(30, size // len(going))] for entry in going]
            scores = rollouts.scores([e.card for e in going], [record.journeys[t] for t in tried])
            for entry, places, own in zip(going, tried, scores, strict=True):
                entry.add(own - record.scores[places])
                entry.waiting = entry.waiting[len(places) :]
        if left:
            entries.sort(key=lambda entry: -entry.merit(1))
            entries = [e for e in entries[: max(6, len(entries) // 3)] if e.merit(2) > 0]
    return sorted(entries, key=lambda entry: -entry.merit(-1))


#: Each unit of a card's complexity must earn this share of all that the card gains.
_PRICE = 0.002
#: A test fitted to sampled decisions must earn this share of their standard error.
_NOISE = 0.1
#: A batch costs about as much as this many decisions, but has at least so many journeys.
_BATCH, _FEWEST = 1_600_000, 500
_MOST_OPENINGS, _CUTS, _PROPOSED, _REWRITTEN = 243, 7, 14, 5
#: The search ends after this many steps, or so many in a row that gain next to nothing.
_STEPS, _IDLE_STEPS, _LITTLE = 14, 3, 0.004
_WHAT = "Searching for a good play"


class Search:
    def __init__(self, rollouts: Rollouts) -> None:
        self._rollouts, self._scenario = rollouts, rollouts.scenario
        self._as_set = rollouts.record(Card(), self._size(Card()))
        #: What the card has gained so far.
        self._gain = 0.0

    def _size(self, card: Card) -> int:
        return max(_FEWEST, int(_BATCH / self._rollouts.cost(card)))

    def could_gain(self, card: Card) -> float:
        """What it gains on the policy in force, with the benefit of the stderr."""
        entries = successive_halving(
            self._rollouts, self._as_set, [card], 0, self._size(card), rounds=1
        )
        return entries[0].merit(1) if entries else 0

    def opening(self, draft: Card) -> Card:
        """The best of a draft and many plain cards.

        A goal may be out of reach of any one changed decision, where no small step could find it.
        """
        progress.report(_WHAT, 0, _STEPS)
        record, constants = self._as_set, list(self._constants())
        cards = self._fitting([draft, *constants, *self._thresholds(constants)])
        entries = successive_halving(
            self._rollouts, record, cards, 0, len(record.journeys), rounds=4
        )
        for entry in entries:
            if entry.merit(-2) > 0:
                self._gain = entry.gain
                return entry.card
        return Card()

    def _constants(self) -> Iterator[Card]:
        choices, ways = self._rollouts.features.choices, (None, True, False)
        if len(ways) ** len(choices) <= _MOST_OPENINGS:
            picks = np.array([*product(range(3), repeat=len(choices))])
        else:
            alone = [np.eye(len(choices), dtype=int) * way for way in (1, 2)]
            some = self._rollouts.random.integers(3, size=(_MOST_OPENINGS, len(choices)))
            picks = np.vstack([*alone, some])
        for pick in picks.tolist():
            answers = {c: ways[way] is True for c, way in zip(choices, pick, strict=True) if way}
            yield constant_card(
                {c: yes for c, yes in answers.items() if self._scenario.values[c] is not yes}
            )

    def _thresholds(self, constants: Sequence[Card]) -> Iterator[Card]:
        """One answer on one side of a cut, among the values that always or never leads to."""
        cards = []
        for card in (c for c in dict.fromkeys(constants) if len(c.lines) == 1):
            (line,) = card.lines
            if not (seen := self._rollouts.seen(card).get(line.choice)):
                continue
            for fact in seen.known.numbers:
                values = np.unique(floats(seen.known[fact]))[:-1]
                places = np.geomspace(1, len(values), _CUTS).round().astype(int) - 1
                for limit, is_above in product(np.unique(values[places]).tolist(), (True, False)):
                    test = Threshold(fact, is_above, round(limit, 6))
                    cards.append(Card((CardLine(line.choice, line.answer, (test,)),)))
        yield from (
            cards[at] for at in self._rollouts.random.permutation(len(cards))[:_MOST_OPENINGS]
        )

    def _fitting(self, cards: Sequence[Card]) -> list[Card]:
        return [card for card in dict.fromkeys(cards) if card.fits(self._scenario)]

    def improved(self, card: Card) -> Card:
        idle, is_fine = 0, False
        for step in range(_STEPS):
            progress.report(_WHAT, step + 1, _STEPS + 1)
            size = self._size(card) * (1 + is_fine)
            record = self._rollouts.record(card, size)
            found = self._step(record, _PRICE * self._gain, size, bool(idle))
            idle = 0 if found and found.gain > _LITTLE * self._gain else idle + 1
            is_fine |= bool(idle)  # smaller gains need more journeys to show
            if found:
                card, self._gain = found.card, self._gain + found.gain
            if idle == _IDLE_STEPS:
                break
        return card

    def _step(self, record: Record, price: float, size: int, is_stuck: bool) -> Contender | None:
        rollouts, card = self._rollouts, record.card
        cards = list(neighbours(card))
        for choice, advantages in rollouts.advantages(record, size).items():
            fitter = Fitter(choice, advantages, card, list(rollouts.features.limits))
            fitter.price = max(price, _NOISE * float(np.sqrt(advantages.noise.sum())))
            rewritten = afresh(self._scenario, fitter)[:_REWRITTEN] if is_stuck else []
            cards += [card.with_lines(choice, other.lines) for other in rewritten]
            now, own = fitter.worth(card), self._fitting(list(fitter.proposals(card)))
            merits = {
                c: fitter.worth(c) - now - price * (c.complexity - card.complexity) for c in own
            }
            cards += sorted((c for c in own if merits[c] > 0), key=lambda c: -merits[c])[:_PROPOSED]
        entries = successive_halving(rollouts, record, self._fitting(cards), price, size // 2)
        sure = [entry for entry in entries if entry.merit(-2 if entry.charge >= 0 else 0) > 0]
        # Changes to different choices often add up, so they are tried together too.
        joint = [entry.card for entry in sure[:1]]
        for entry in sure[1:]:
            (choice,) = entry.card.differences(card)
            if joint[-1][choice] == card[choice]:
                joint.append(joint[-1].with_lines(choice, entry.card[choice]))
        if len(joint := self._fitting(joint)) > 1:
            sure = successive_halving(rollouts, record, joint, price, size, rounds=1)
        return sure[0] if sure else None

    def trimmed(self, card: Card) -> Card:
        """Without the lines that are not clearly worth their place."""
        record = None
        while card.lines:
            if not record or record.card != card:
                record = self._rollouts.record(card, size := self._size(card))
            price = _PRICE * self._gain
            shorter = [
                card.without(some) for some in dict.fromkeys([*card.sayings, *zip(card.lines)])
            ]
            entries = successive_halving(
                self._rollouts, record, shorter, price or 1e-12, 2 * size, rounds=1
            )
            idle = [e for e in entries if e.merit() > 0 or e.gain + 2 * e.stderr >= 0]
            if not idle:
                break
            card = max(idle, key=Contender.merit).card
        return card

    def closed(self, card: Card) -> Card:
        """With "when" made "only when", wherever the policy in force is left nothing to add."""
        record = self._rollouts.record(card, self._size(card))
        for choice, (line, *more) in card.by_choice.items():
            other = card.with_lines(choice, [line, CardLine(choice, not line.answer)])
            if not more and other.fits(self._scenario) and not len(record.changed_by(other)):
                card = other
        return card
