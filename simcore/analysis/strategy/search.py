"""Improving a card a step at a time, each step on dice that the last never saw."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from simcore import progress
from simcore.analysis.strategy.cards import Bound, Card, Line, constant_card, neighbours
from simcore.analysis.strategy.fitting import Fitter, afresh
from simcore.analysis.strategy.successive_halving import Entry, raced
from simcore.analysis.strategy.trials import Record, Trials
from simcore.arrays import floats

#: Each unit of a card's bulk must earn this share of all that the card gains.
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
    def __init__(self, trials: Trials) -> None:
        self._trials, self._scenario = trials, trials.scenario
        self._as_set = trials.record(Card(), self._size(Card()))
        #: What the card has gained so far.
        self._gain = 0.0

    def _size(self, card: Card) -> int:
        return max(_FEWEST, int(_BATCH / self._trials.cost(card)))

    def could_gain(self, card: Card) -> float:
        """What it gains on the policy in force, with the benefit of the doubt."""
        entries = raced(self._trials, self._as_set, [card], 0, self._size(card), rounds=1)
        return entries[0].merit(1) if entries else 0

    def opening(self, draft: Card) -> Card:
        """The best of a draft and many plain cards.

        A goal may be out of reach of any one changed decision, where no small step could find it.
        """
        progress.report(_WHAT, 0, _STEPS)
        record, constants = self._as_set, list(self._constants())
        cards = self._fitting([draft, *constants, *self._thresholds(constants)])
        entries = raced(self._trials, record, cards, 0, len(record.journeys), rounds=4)
        for entry in entries:
            if entry.merit(-2) > 0:
                self._gain = entry.gain
                return entry.card
        return Card()

    def _constants(self) -> Iterator[Card]:
        choices, ways = self._trials.outlook.choices, (None, True, False)
        if len(ways) ** len(choices) <= _MOST_OPENINGS:
            picks = np.array([*product(range(3), repeat=len(choices))])
        else:
            alone = [np.eye(len(choices), dtype=int) * way for way in (1, 2)]
            some = self._trials.random.integers(3, size=(_MOST_OPENINGS, len(choices)))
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
            if not (seen := self._trials.seen(card).get(line.choice)):
                continue
            for fact in seen.known.numbers:
                values = np.unique(floats(seen.known[fact]))[:-1]
                places = np.geomspace(1, len(values), _CUTS).round().astype(int) - 1
                for limit, is_above in product(np.unique(values[places]).tolist(), (True, False)):
                    test = Bound(fact, is_above, round(limit, 6))
                    cards.append(Card((Line(line.choice, line.answer, (test,)),)))
        yield from (
            cards[at] for at in self._trials.random.permutation(len(cards))[:_MOST_OPENINGS]
        )

    def _fitting(self, cards: Sequence[Card]) -> list[Card]:
        return [card for card in dict.fromkeys(cards) if card.fits(self._scenario)]

    def improved(self, card: Card) -> Card:
        idle, is_fine = 0, False
        for step in range(_STEPS):
            progress.report(_WHAT, step + 1, _STEPS + 1)
            size = self._size(card) * (1 + is_fine)
            record = self._trials.record(card, size)
            found = self._step(record, _PRICE * self._gain, size, bool(idle))
            idle = 0 if found and found.gain > _LITTLE * self._gain else idle + 1
            is_fine |= bool(idle)  # smaller gains need more journeys to show
            if found:
                card, self._gain = found.card, self._gain + found.gain
            if idle == _IDLE_STEPS:
                break
        return card

    def _step(self, record: Record, price: float, size: int, is_stuck: bool) -> Entry | None:
        trials, card = self._trials, record.card
        cards = list(neighbours(card))
        for choice, leanings in trials.leanings(record, size).items():
            fitter = Fitter(choice, leanings, card, list(trials.outlook.limits))
            fitter.price = max(price, _NOISE * float(np.sqrt(leanings.noise.sum())))
            rewritten = afresh(self._scenario, fitter)[:_REWRITTEN] if is_stuck else []
            cards += [card.with_lines(choice, other.lines) for other in rewritten]
            now, own = fitter.worth(card), self._fitting(list(fitter.proposals(card)))
            merits = {c: fitter.worth(c) - now - price * (c.bulk - card.bulk) for c in own}
            cards += sorted((c for c in own if merits[c] > 0), key=lambda c: -merits[c])[:_PROPOSED]
        entries = raced(trials, record, self._fitting(cards), price, size // 2)
        sure = [entry for entry in entries if entry.merit(-2 if entry.charge >= 0 else 0) > 0]
        # Changes to different choices often add up, so they are tried together too.
        joint = [entry.card for entry in sure[:1]]
        for entry in sure[1:]:
            (choice,) = entry.card.differences(card)
            if joint[-1][choice] == card[choice]:
                joint.append(joint[-1].with_lines(choice, entry.card[choice]))
        if len(joint := self._fitting(joint)) > 1:
            sure = raced(trials, record, joint, price, size, rounds=1)
        return sure[0] if sure else None

    def trimmed(self, card: Card) -> Card:
        """Without the lines that are not clearly worth their place."""
        record = None
        while card.lines:
            if not record or record.card != card:
                record = self._trials.record(card, size := self._size(card))
            price = _PRICE * self._gain
            shorter = [
                card.without(some) for some in dict.fromkeys([*card.sayings, *zip(card.lines)])
            ]
            entries = raced(self._trials, record, shorter, price or 1e-12, 2 * size, rounds=1)
            idle = [e for e in entries if e.merit() > 0 or e.gain + 2 * e.doubt >= 0]
            if not idle:
                break
            card = max(idle, key=Entry.merit).card
        return card

    def closed(self, card: Card) -> Card:
        """With "when" made "only when", wherever the policy in force is left nothing to add."""
        record = self._trials.record(card, self._size(card))
        for choice, (line, *more) in card.by_choice.items():
            other = card.with_lines(choice, [line, Line(choice, not line.answer)])
            if not more and other.fits(self._scenario) and not len(record.changed_by(other)):
                card = other
        return card
