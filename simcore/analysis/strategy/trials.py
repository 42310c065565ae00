"""Trying cards on shared dice. Only the journeys that a card would change are played again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from simcore.analysis.arrays import Floats, Ints, Truths, floats
from simcore.analysis.strategy.cards import Card, answers_of
from simcore.analysis.strategy.facts import Known, Outlook, Rows
from simcore.analysis.strategy.scoring import Stake
from simcore.engine.measure import FATES
from simcore.engine.runner import play_block
from simcore.engine.scenario import Scenario
from simcore.engine.watch import Seen, Watcher
from simcore.errors import InputError

#: A play is taken to go on for ever once it makes this many more decisions than it did as set.
_ENDLESS = 500


@dataclass(frozen=True)
class Decisions:
    """Those of one choice, with a row for each."""

    known: Known
    #: What the policy in force would answer.
    usual: Truths
    #: The journey's place in the batch, and how many decisions it had made before.
    slot: Ints
    turn: Ints


@dataclass(frozen=True)
class Leanings:
    """For some decisions of one choice, how much a yes adds to the mean score, over a no."""

    known: Known
    usual: Truths
    gain: Floats
    #: The variance that luck gives it.
    noise: Floats


@dataclass(frozen=True)
class Record:
    """Some journeys under one card."""

    card: Card
    journeys: Ints
    scores: Floats
    decisions: Mapping[str, Decisions]

    @cached_property
    def answers(self) -> dict[str, Truths]:
        return {c: answers_of(self.card[c], d.known, d.usual) for c, d in self.decisions.items()}

    def changed_by(self, card: Card) -> Ints:
        """The places of the journeys in which another card would answer otherwise."""
        is_changed = np.zeros(len(self.journeys), np.bool_)
        for choice in card.differences(self.card):
            if own := self.decisions.get(choice):
                other = answers_of(card[choice], own.known, own.usual)
                is_changed[own.slot[other != self.answers[choice]]] = True
        return is_changed.nonzero()[0]


class _Players(Watcher):
    """They play each run of slots by its own card."""

    def __init__(
        self, table: "Table", cards: Sequence[Card], edges: Ints, whims: Ints | None, records: bool
    ) -> None:
        self.watch, self._table = table.outlook.watch, table
        self._cards, self._edges, self._whims, self._records = cards, edges, whims, records
        self.turns = np.zeros(edges[-1], np.intp)
        self.seen: dict[str, list[tuple[Seen, Ints]]] = {}
        self._runs = {choice: self._runs_of(choice) for choice in table.outlook.choices}

    def _runs_of(self, choice: str) -> Ints:
        """Where the cards begin to answer this choice differently, and where they end."""
        pairs = enumerate(pairwise(self._cards), start=1)
        return np.array([0, *(at for at, (a, b) in pairs if a[choice] != b[choice]), -1])

    def decides(self, seen: Seen) -> Truths | None:
        choice, usual, turn = str(seen.about), seen.values[""] != 0, self.turns[seen.slots]
        self.turns[seen.slots] = turn + 1
        if choice not in self._runs:
            return None
        if self._records:
            self.seen.setdefault(choice, []).append((seen, turn))
        runs, answers = self._runs[choice], usual.copy()
        known = Known(self._table.rows, seen.values, len(usual))
        ends = np.searchsorted(seen.slots, self._edges[runs]).tolist()
        for first, (start, end) in zip(runs.tolist(), pairwise(ends), strict=False):
            if start < end and (lines := self._cards[first][choice]):
                part = slice(start, end)
                answers[part] = answers_of(lines, known.at(part), usual[part])
        if self._whims is not None:
            answers ^= self._whims[seen.slots] == turn
        np.copyto(answers, usual, where=turn >= self._table.patience)
        return np.asarray(answers)

    def decisions(self, choice: str) -> Decisions:
        seen, turns = zip(*self.seen.pop(choice), strict=True)
        columns = {
            name: np.concatenate(
                [s.values.get(name, np.zeros(len(s.slots), np.int8)) for s in seen]
            )
            for name in dict.fromkeys(name for s in seen for name in s.values)
        }
        usual = columns.pop("") != 0
        slots = np.concatenate([s.slots for s in seen])
        return Decisions(
            Known(self._table.rows, columns, len(usual)), usual, slots, np.concatenate(turns)
        )


class Table:
    """Where cards are tried. Each record is of journeys that no earlier one has played."""

    def __init__(self, scenario: Scenario, outlook: Outlook, stake: Stake, seed: int) -> None:
        self.scenario, self.outlook, self.stake, self._seed = scenario, outlook, stake, seed
        self.rows, self.random = Rows(scenario.rulebook), np.random.default_rng(seed)
        self._dealt, self.patience = 0, np.inf
        turns = self._played([Card()], [np.arange(200)])[1].turns
        self.patience = 4 * int(turns.max()) + _ENDLESS

    def _played(
        self,
        cards: Sequence[Card],
        journeys: Sequence[Ints],
        whims: Ints | None = None,
        records: bool = False,
    ) -> tuple[Floats, _Players]:
        edges = np.cumsum([0, *map(len, journeys)])
        played = play_block(
            [self.scenario],
            np.concatenate(journeys).astype(np.uint32),
            self._seed,
            [self.stake.measure],
            lambda: _Players(self, cards, edges, whims, records),
        )
        scores = self.stake.scores(played[self.stake.measure], played[FATES] == 0)
        is_endless = played.watcher.turns > self.patience
        return np.where(is_endless, self.stake.forfeit, scores), played.watcher

    def length(self, card: Card) -> float:
        """How many decisions a journey makes."""
        return float(self._played([card], [np.arange(100)])[1].turns.mean())

    def seen(self, card: Card) -> Mapping[str, Decisions]:
        """The decisions that a card leads to, in a few journeys."""
        try:
            return self.record(card, 200).decisions
        except InputError:
            return {}

    def record(self, card: Card, n: int) -> Record:
        journeys = np.arange(self._dealt, self._dealt + n)
        self._dealt += n
        scores, players = self._played([card], [journeys], records=True)
        return Record(card, journeys, scores, {c: players.decisions(c) for c in [*players.seen]})

    def scores(self, cards: Sequence[Card], journeys: Sequence[Ints]) -> list[Floats]:
        """Each card's, on its own journeys. One that leads the rules into a fault forfeits all."""
        try:
            scores, _ = self._played(cards, journeys)
        except InputError:
            if len(cards) == 1:
                return [np.full(len(journeys[0]), -np.inf)]
            halves = slice(len(cards) // 2), slice(len(cards) // 2, None)
            return [own for half in halves for own in self.scores(cards[half], journeys[half])]
        return np.split(scores, np.cumsum([len(own) for own in journeys])[:-1])

    def leanings(self, record: Record, most: int) -> dict[str, Leanings]:
        """Some decisions are each played again with the other answer, and all else the same."""
        share = most // max(1, len(record.decisions))
        picked = {
            choice: self.random.choice(own.known.size, min(share, own.known.size), replace=False)
            for choice, own in record.decisions.items()
        }
        if not picked:
            return {}
        slots = np.concatenate([record.decisions[c].slot[some] for c, some in picked.items()])
        whims = np.concatenate([record.decisions[c].turn[some] for c, some in picked.items()])
        try:
            scores, _ = self._played([record.card], [record.journeys[slots]], whims)
        except InputError:
            return {}
        changes, found = scores - record.scores[slots], {}
        for choice, some in picked.items():
            own, change, changes = record.decisions[choice], *np.split(changes, [len(some)])
            weight = own.known.size / len(some) / len(record.journeys)
            gain = np.where(record.answers[choice][some], -change, change) * weight
            found[choice] = Leanings(own.known.at(some), own.usual[some], gain, gain**2)
        return found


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
    table: Table, record: Record, cards: Sequence[Card], price: float, size: int, rounds: int = 3
) -> list[Entry]:
    """The cards that last, best first. Each round shares `size` journeys among those left."""
    start = int(table.random.integers(len(record.journeys)))
    entries = [Entry(card, record, price, start) for card in cards]
    entries = [entry for entry in entries if entry.share or entry.charge < 0]
    for left in reversed(range(rounds)):
        if going := [entry for entry in entries if len(entry.waiting)]:
            going.sort(key=lambda entry: entry.card.differences(record.card))
            tried = [entry.waiting[: max(30, size // len(going))] for entry in going]
            scores = table.scores([e.card for e in going], [record.journeys[t] for t in tried])
            for entry, places, own in zip(going, tried, scores, strict=True):
                entry.add(own - record.scores[places])
                entry.waiting = entry.waiting[len(places) :]
        if left:
            entries.sort(key=lambda entry: -entry.merit(1))
            entries = [e for e in entries[: max(6, len(entries) // 3)] if e.merit(2) > 0]
    return sorted(entries, key=lambda entry: -entry.merit(-1))
