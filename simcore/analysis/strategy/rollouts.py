"""Rollouts: playing cards on common random numbers, to score them and their decisions.

Only the journeys in which a card would answer differently are played again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from simcore.analysis.strategy.cards import Card, answers_of
from simcore.analysis.strategy.facts import Features, Observations, TableRows
from simcore.arrays import Array, Floats, Ints, Mask, floats
from simcore.compiler.measure import FATES, Measure
from simcore.compiler.watch import Seen, Watcher
from simcore.errors import InputError
from simcore.runtime.batch import JourneyRows, SamplingDice
from simcore.runtime.frame import MAX_STEPS, Rollable
from simcore.runtime.runner import play_block
from simcore.runtime.scenario import Scenario
from simcore.vector.columns import Value

#: A journey that never arrives is first charged this many times the usual size of a mean.
_FORFEIT = 10


@dataclass(frozen=True)
class Objective:
    measure: Measure
    maximize: bool
    #: The score of a journey that never arrives, or that a play would keep going for ever.
    forfeit: float = 0

    @property
    def sign(self) -> int:
        return 1 if self.maximize else -1

    def scores(self, values: Array, arrived: Mask) -> Floats:
        """Higher is better. A goal that names `arrived` says for itself what failing is worth."""
        scores = self.sign * floats(values)
        counts = np.isfinite(scores) & (arrived | self.measure.names_arrival)
        return np.where(counts, scores, self.forfeit)

    def sized_by(self, values: Array) -> "Objective":
        """With a forfeit to suit these journeys. For a chance, it is a miss."""
        if self.measure.is_share:
            return replace(self, forfeit=min(0, self.sign))
        scores = self.sign * floats(values)
        scores = scores[np.isfinite(scores)]
        size = max(1.0, float(np.sqrt(np.mean(scores**2)))) if len(scores) else 100.0
        return replace(self, forfeit=float(np.floor(scores.min(initial=0) - _FORFEIT * size)))

    def stricter(self) -> "Objective":
        return replace(self, forfeit=self.forfeit * _FORFEIT)


#: A play is taken to go on for ever once it makes this many more decisions than it did as set.
_ENDLESS = 500
#: The same for the rounds of one loop, which need hold no decision.
_ENDLESS_ROUNDS = 5_000
#: So many rolls cost as much as one decision; and a journey costs as much as so many decisions.
_ROLLS, _OVERHEAD = 5, 12


class _EndlessError(Exception):
    def __init__(self, slots: Ints) -> None:
        self.slots = slots


class _CountedDice(SamplingDice):
    rolled = 0

    def draw(self, rows: JourneyRows, roll: Rollable, numbers: list[Value], site: int) -> Value:
        self.rolled += rows.size
        return super().draw(rows, roll, numbers, site)


@dataclass(frozen=True)
class Decisions:
    """Those of one choice, with a row for each."""

    known: Observations
    #: What the policy in force would answer.
    usual: Mask
    #: The journey's place in the batch, and how many decisions it had made before.
    slot: Ints
    turn: Ints


@dataclass(frozen=True)
class Advantages:
    """For some decisions of one choice, how much a yes adds to the mean score, over a no."""

    known: Observations
    usual: Mask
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
    def answers(self) -> dict[str, Mask]:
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
    """They play each run of slots by its own card, but for one deviation in each slot.

    Once a slot has made too many `turns`, it is left to the policy in force.
    """

    def __init__(
        self, rollouts: "Rollouts", cards: Sequence[Card], edges: Ints, turns: Ints
    ) -> None:
        self.watch, self._rollouts = rollouts.features.watch, rollouts
        self._cards, self._edges, self.turns = cards, edges, turns
        self.deviations: Ints | None = None
        self.records, self.rounds = False, 0
        self.seen: dict[str, list[tuple[Seen, Ints]]] = {}
        self._runs = {choice: self._runs_of(choice) for choice in rollouts.features.choices}

    def _runs_of(self, choice: str) -> Ints:
        """Where the cards begin to answer this choice differently, and where they end."""
        pairs = enumerate(pairwise(self._cards), start=1)
        return np.array([0, *(at for at, (a, b) in pairs if a[choice] != b[choice]), -1])

    def decides(self, seen: Seen) -> Mask | None:
        choice, usual, turn = str(seen.about), seen.values[""] != 0, self.turns[seen.slots]
        self.turns[seen.slots] = turn + 1
        if choice not in self._runs:
            return None
        if self.records:
            self.seen.setdefault(choice, []).append((seen, turn))
        runs, answers = self._runs[choice], usual.copy()
        known = Observations(self._rollouts.rows, seen.values, len(usual))
        ends = np.searchsorted(seen.slots, self._edges[runs]).tolist()
        for first, (start, end) in zip(runs.tolist(), pairwise(ends), strict=False):
            if start < end and (lines := self._cards[first][choice]):
                part = slice(start, end)
                answers[part] = answers_of(lines, known.at(part), usual[part])
        if self.deviations is not None:
            answers ^= self.deviations[seen.slots] == turn
        np.copyto(answers, usual, where=turn >= self._rollouts.patience)
        return np.asarray(answers)

    def lingers(self, slots: Ints, rounds: int) -> None:
        self.rounds = rounds
        if (
            rounds > self._rollouts.most_rounds
            and (self.turns[slots] <= self._rollouts.patience).any()
        ):
            raise _EndlessError(slots)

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
            Observations(self._rollouts.rows, columns, len(usual)),
            usual,
            slots,
            np.concatenate(turns),
        )


class Rollouts:
    """Where cards are tried. Each record is of journeys that no earlier one has played."""

    def __init__(
        self, scenario: Scenario, features: Features, objective: Objective, seed: int
    ) -> None:
        self.scenario, self.features, self.objective, self._seed = (
            scenario,
            features,
            objective,
            seed,
        )
        self.rows, self.random = TableRows(scenario.rulebook), np.random.default_rng(seed)
        self._dealt, self.patience, self.most_rounds = 0, MAX_STEPS, MAX_STEPS
        as_set = self._played([Card()], [np.arange(200)])[1]
        self.patience = 4 * int(as_set.turns.max()) + _ENDLESS
        self.most_rounds = 20 * as_set.rounds + _ENDLESS_ROUNDS

    def _played(
        self,
        cards: Sequence[Card],
        journeys: Sequence[Ints],
        deviations: Ints | None = None,
        records: bool = False,
        dice: SamplingDice | None = None,
    ) -> tuple[Floats, _Players]:
        edges, measure = np.cumsum([0, *map(len, journeys)]), self.objective.measure
        numbers, turns = np.concatenate(journeys).astype(np.uint32), np.zeros(edges[-1], np.intp)

        def players() -> _Players:
            made = _Players(self, cards, edges, turns.copy())
            made.deviations, made.records = deviations, records
            return made

        while True:
            try:
                played = play_block([self.scenario], numbers, self._seed, [measure], players, dice)
            except _EndlessError as endless:
                turns[endless.slots] = self.patience + 1
                continue
            scores = self.objective.scores(played[measure], played[FATES] == 0)
            is_endless = played.watcher.turns > self.patience
            return np.where(is_endless, self.objective.forfeit, scores), played.watcher

    def cost(self, card: Card) -> float:
        """Of one journey, in decisions."""
        _, players = self._played([card], [np.arange(100)], dice=(dice := _CountedDice()))
        return max(float(players.turns.mean()) + _OVERHEAD, dice.rolled / 100 / _ROLLS)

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

    def advantages(self, record: Record, most: int) -> dict[str, Advantages]:
        """Some decisions are each played again with the other answer, and all else the same."""
        share = most // max(1, len(record.decisions))
        picked = {
            choice: self.random.choice(own.known.size, min(share, own.known.size), replace=False)
            for choice, own in record.decisions.items()
        }
        if not picked:
            return {}
        slots = np.concatenate([record.decisions[c].slot[some] for c, some in picked.items()])
        deviations = np.concatenate([record.decisions[c].turn[some] for c, some in picked.items()])
        try:
            scores, _ = self._played([record.card], [record.journeys[slots]], deviations)
        except InputError:
            return {}
        changes, found = scores - record.scores[slots], {}
        for choice, some in picked.items():
            own, change, changes = record.decisions[choice], *np.split(changes, [len(some)])
            weight = own.known.size / len(some) / len(record.journeys)
            gain = np.where(record.answers[choice][some], -change, change) * weight
            found[choice] = Advantages(own.known.at(some), own.usual[some], gain, gain**2)
        return found
