"""Racing cards against one another, with the most journeys spent on the most promising."""

from collections.abc import Sequence

import numpy as np

from simcore.analysis.strategy.cards import Card
from simcore.analysis.strategy.trials import Record, Trials
from simcore.arrays import Floats, floats


class Entry:
    """A card in a race against a record, and what it has gained so far."""

    def __init__(self, card: Card, record: Record, price: float, start: int) -> None:
        changed = record.changed_by(card)
        self.card, self.share = card, len(changed) / len(record.journeys)
        #: The journeys that are still to be tried.
        self.waiting = np.roll(changed, -int(np.searchsorted(changed, start)))
        self.charge = price * (card.bulk - record.card.bulk)
        self._sums = np.zeros(3)

    def add(self, changes: Floats) -> None:
        self._sums += floats([len(changes), changes.sum(), np.square(changes).sum()])

    @property
    def gain(self) -> float:
        return float(self.share * self._sums[1] / max(1, self._sums[0]))

    @property
    def doubt(self) -> float:
        """The standard error of the gain."""
        n, total, squares = self._sums.tolist()
        if not n or not np.isfinite(total):
            return 0
        return self.share * float(np.sqrt(max(0, squares - self.share * total**2 / n))) / n

    def merit(self, doubts: float = 0) -> float:
        """Its gain, less the price of what it adds to read, so many standard errors from that."""
        return self.gain - self.charge + doubts * self.doubt


def raced(
    trials: Trials, record: Record, cards: Sequence[Card], price: float, size: int, rounds: int = 3
) -> list[Entry]:
    """The cards that last, best first. Each round shares `size` journeys among those left."""
    start = int(trials.random.integers(len(record.journeys)))
    entries = [Entry(card, record, price, start) for card in cards]
    entries = [entry for entry in entries if entry.share or entry.charge < 0]
    for left in reversed(range(rounds)):
        if going := [entry for entry in entries if len(entry.waiting)]:
            going.sort(key=lambda entry: entry.card.differences(record.card))
            tried = [entry.waiting[: max(30, size // len(going))] for entry in going]
            scores = trials.scores([e.card for e in going], [record.journeys[t] for t in tried])
            for entry, places, own in zip(going, tried, scores, strict=True):
                entry.add(own - record.scores[places])
                entry.waiting = entry.waiting[len(places) :]
        if left:
            entries.sort(key=lambda entry: -entry.merit(1))
            entries = [e for e in entries[: max(6, len(entries) // 3)] if e.merit(2) > 0]
    return sorted(entries, key=lambda entry: -entry.merit(-1))
