"""Rollouts: playing cards on common random numbers, to score them and their single decisions.

The game is compiled once, with its choices left open, and a watcher answers them by the cards. So
many cards share one batch. Only the journeys in which a card would answer differently are played
again, and a journey is abandoned as soon as its goal is lost.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from simcore.analysis.strategy.cards import Card, DecisionList, answers_of, facts_read
from simcore.analysis.strategy.facts import Features, Observations, TableRows
from simcore.arrays import Array, Floats, Index, Ints, Mask, floats
from simcore.compiler.measure import FATES, Measure
from simcore.compiler.watch import Event, Watcher
from simcore.errors import InputError
from simcore.runtime.batch import JourneyRows, SamplingDice
from simcore.runtime.frame import MAX_STEPS, Rollable
from simcore.runtime.runner import play_block
from simcore.runtime.scenario import Scenario
from simcore.solvers.mdp.state_graph import Policy
from simcore.vector.columns import Value

#: For a mean, a journey that never arrives is first charged this many times the usual figure.
_FORFEIT = 10
#: A play is taken to go on for ever once it has made this many more decisions than usual, or a loop
#: has had this many more rounds.
_ENDLESS_DECISIONS, _ENDLESS_ROUNDS = 500, 5_000
#: Cost is counted in decisions. This many rolls cost one, and setting out costs this many.
_ROLLS_PER_DECISION, _SETTING_OUT = 5, 12


@dataclass(frozen=True)
class Objective:
    """What a journey scores. A play never wins by failing to arrive."""

    measure: Measure
    maximize: bool
    #: What is added to the score of a journey that never arrives. For a chance, it is the score.
    forfeit: float = 0

    @property
    def sign(self) -> int:
        return 1 if self.maximize else -1

    def scores(self, values: Array, arrived: Mask) -> Floats:
        """Higher is better. A goal that names `arrived` says for itself what failing is worth."""
        scores = self.sign * floats(values)
        is_finite = np.isfinite(scores)
        failed = self.forfeit + (0 if self.measure.is_share else np.where(is_finite, scores, 0))
        return np.where(is_finite & (arrived | self.measure.names_arrival), scores, failed)

    def scaled_to(self, values: Array) -> "Objective":
        """With a forfeit that is large beside these journeys' figures."""
        if self.measure.is_share:
            return replace(self, forfeit=min(0, self.sign))
        scores = self.sign * floats(values)
        scores = scores[np.isfinite(scores)]
        size = max(1.0, float(np.sqrt(np.mean(scores**2)))) if len(scores) else 100.0
        return replace(self, forfeit=float(np.floor(scores.min(initial=0) - _FORFEIT * size)))

    def stricter(self) -> "Objective":
        return replace(self, forfeit=self.forfeit * _FORFEIT)


@dataclass(frozen=True)
class Decisions:
    """The times that one choice was asked, with a row for each."""

    known: Observations
    #: What the policy in force would answer.
    default: Policy
    #: The journey's place in the batch, and how many decisions it had made before.
    slot: Index
    turn: Ints


@dataclass(frozen=True)
class Advantages:
    """For some decisions of one choice, what each answer adds to the mean score of all journeys."""

    known: Observations
    default: Policy
    #: A row for each answer, and a column for each decision. Only differences in a column matter.
    gains: Floats
    #: For each decision, the variance of its gains. It is 0 where they are solved.
    variance: Floats


@dataclass(frozen=True)
class Record:
    """Some journeys that were played under one card, with every decision in them."""

    card: Card
    journeys: Ints
    scores: Floats
    decisions: Mapping[str, Decisions]

    @cached_property
    def answers(self) -> dict[str, Policy]:
        return {c: answers_of(self.card[c], d.known, d.default) for c, d in self.decisions.items()}

    def commonest(self, choice: str) -> int:
        """The answer that was given most often."""
        return int(np.bincount(self.answers[choice]).argmax())

    @cached_property
    def _effects(self) -> dict[tuple[str, DecisionList], tuple[Index, float]]:
        return {}

    def effect_of(self, card: Card) -> tuple[Index, float]:
        """The places of the journeys in which another card would answer differently, and how much
        more often it would depart from the policy in force, as a share of a choice's decisions."""
        is_changed, departures = np.zeros(len(self.journeys), np.bool_), 0.0
        for choice in filter(self.decisions.__contains__, card.differences(self.card)):
            if (key := (choice, card[choice])) not in self._effects:
                decisions, ours = self.decisions[choice], self.answers[choice]
                theirs = answers_of(card[choice], decisions.known, decisions.default)
                more = np.count_nonzero(theirs != decisions.default) - np.count_nonzero(
                    ours != decisions.default
                )
                self._effects[key] = decisions.slot[theirs != ours], more / len(ours)
            slots, share = self._effects[key]
            is_changed[slots], departures = True, departures + share
        return is_changed.nonzero()[0], departures


@dataclass(frozen=True)
class _Deviations:
    """For each slot, the turn at which it leaves its card, and what is added to that answer."""

    turn: Ints
    shift: Ints


class _Players(Watcher):
    """The slots between each two `edges` are played by one card."""

    def __init__(
        self,
        rollouts: "Rollouts",
        cards: Sequence[Card],
        edges: Ints,
        deviations: _Deviations | None,
        keeps_log: bool,
    ) -> None:
        self.watch, self._rollouts, self._deviations = rollouts.features.watch, rollouts, deviations
        self.turns, self.rounds = np.zeros(edges[-1], np.int32), 0
        self.log: dict[str, list[tuple[dict[str, Array], Index, Ints]]] | None
        self.log = {} if keeps_log else None
        #: For each choice, the decision list of each run of slots, and the edges of the runs.
        self._runs: dict[str, tuple[list[DecisionList], Ints]] = {}
        for choice in rollouts.features.choices:
            pairs = enumerate(pairwise(cards), start=1)
            firsts = [0, *(at for at, (a, b) in pairs if a[choice] != b[choice])]
            self._runs[choice] = [cards[at][choice] for at in firsts], edges[[*firsts, -1]]
        self.unread_facts = {} if keeps_log else {c: self._unread(c) for c in self._runs}

    def _unread(self, choice: str) -> frozenset[str]:
        features = self._rollouts.features
        read = {fact for fact, _ in features.deadlines.get(choice, ())}
        read.update(*map(facts_read, self._runs[choice][0]))
        return frozenset(fact for owner, fact in features.facts if owner == choice) - read

    def decides(self, seen: Event) -> Policy | None:
        if (choice := str(seen.about)) not in self._runs:
            return None
        turn = self.turns.take(seen.slots)
        self.turns[seen.slots] = turn + 1
        rollouts, default = self._rollouts, seen.values[""].astype(np.int16)
        known = Observations(rollouts.rows, seen.values, len(default))
        is_over = turn >= rollouts.patience
        for fact, limit in rollouts.features.deadlines.get(choice, ()):
            is_over |= known[fact] > limit
        if is_over.any():
            self._abandon(seen.slots[is_over])
        if self.log is not None:
            going = slice(None) if self.abandoned is None else ~self.abandoned.take(seen.slots)
            facts = {name: values[going] for name, values in seen.values.items()}
            self.log.setdefault(choice, []).append((facts, seen.slots[going], turn[going]))
        (lists, edges), answers = self._runs[choice], default.copy()
        ends = pairwise(seen.slots.searchsorted(edges).tolist())
        for clauses, (start, end) in zip(lists, ends, strict=True):
            if clauses and start < end:
                answers[start:end] = answers_of(
                    clauses, known.window(start, end), default[start:end]
                )
        if self._deviations:
            places = (self._deviations.turn.take(seen.slots) == turn).nonzero()[0]
            shift = self._deviations.shift.take(seen.slots.take(places))
            answers[places] = (answers[places] + shift) % rollouts.features.choices[choice]
        return np.where(is_over, default, answers) if self.abandoned is not None else answers

    def on_long_run(self, slots: Index, rounds: int) -> None:
        self.rounds = rounds
        if rounds > self._rollouts.most_rounds:
            self._abandon(slots)

    def _abandon(self, slots: Index) -> None:
        if self.abandoned is None:
            self.abandoned = np.zeros(len(self.turns), np.bool_)
        self.abandoned[slots] = True

    def decisions(self) -> dict[str, Decisions]:
        found = {}
        for choice, entries in (self.log or {}).items():
            facts, slots, turns = zip(*entries, strict=True)
            columns = {
                name: np.concatenate([batch.get(name, batch[""] * 0) for batch in facts])
                for name in dict.fromkeys(name for batch in facts for name in batch)
            }
            if len(default := columns.pop("").astype(np.int16)):
                known = Observations(self._rollouts.rows, columns, len(default))
                found[choice] = Decisions(known, default, *map(np.concatenate, (slots, turns)))
        return found


class _CountedDice(SamplingDice):
    rolled = 0

    def draw(self, rows: JourneyRows, roll: Rollable, numbers: list[Value], site: int) -> Value:
        self.rolled += rows.size
        return super().draw(rows, roll, numbers, site)


class Rollouts:
    """Plays cards for one scenario and goal."""

    def __init__(
        self, scenario: Scenario, features: Features, measure: Measure, maximize: bool, seed: int
    ) -> None:
        self.scenario, self.features, self._seed = scenario, features, seed
        self.rows, self.random = TableRows(scenario.rulebook), np.random.default_rng(seed)
        #: The decisions, and the rounds of one loop, after which a journey is taken as endless.
        self.patience = self.most_rounds = MAX_STEPS
        #: In the last batch: the cost of a journey, and the decisions in a long one that arrived.
        self.cost, self.longest = 1.0, 0
        self.objective, self._dealt = Objective(measure, maximize), 0
        values, arrived, players = self._play([Card()], [self.fresh(500)], keeps_log=True)
        self.objective = self.objective.scaled_to(values)
        #: A few journeys under the policy in force.
        self.pilot = Record(
            Card(), np.arange(500), self._scores(values, arrived, players), players.decisions()
        )
        self.patience = 4 * int(players.turns.max()) + _ENDLESS_DECISIONS
        #: If every journey lost its goal on the way, they say nothing of how long a good one is.
        self.longest_as_set = self.longest or self.patience
        self.most_rounds = 20 * players.rounds + _ENDLESS_ROUNDS

    def fresh(self, n: int) -> Ints:
        """The numbers of journeys that have not been played yet."""
        self._dealt += n
        return np.arange(self._dealt - n, self._dealt)

    def _play(
        self,
        cards: Sequence[Card],
        journeys: Sequence[Ints],
        deviations: _Deviations | None = None,
        keeps_log: bool = False,
    ) -> tuple[Array, Mask, _Players]:
        edges, measure = np.cumsum([0, *map(len, journeys)]), self.objective.measure
        played = play_block(
            [self.scenario],
            np.concatenate(journeys).astype(np.uint32),
            self._seed,
            [measure],
            lambda: _Players(self, cards, edges, deviations, keeps_log),
            dice := _CountedDice(),
        )
        rolls = dice.rolled / edges[-1] / _ROLLS_PER_DECISION
        self.cost = max(float(played.watcher.turns.mean()) + _SETTING_OUT, rolls)
        return played[measure], played[FATES] == 0, played.watcher

    def _scores(self, values: Array, arrived: Mask, players: _Players) -> Floats:
        scores = self.objective.scores(values, arrived)
        if players.abandoned is not None:
            scores[players.abandoned], arrived = (
                self.objective.forfeit,
                arrived & ~players.abandoned,
            )
        self.longest = int(np.quantile(players.turns[arrived], 0.995)) if arrived.any() else 0
        return scores

    def record(self, cards: Sequence[Card], each: int) -> Record:
        """The same fresh journeys under each card in turn. The record is named for the first."""
        journeys = [self.fresh(each)] * len(cards)
        values, arrived, players = self._play(cards, journeys, keeps_log=True)
        scores = self._scores(values, arrived, players)
        return Record(cards[0], np.concatenate(journeys), scores, players.decisions())

    def scores(self, cards: Sequence[Card], journeys: Sequence[Ints]) -> list[Floats]:
        """Each card's scores on its own journeys. One that leads the rules to an error loses."""
        try:
            scores = self._scores(*self._play(cards, journeys))
        except InputError:
            if len(cards) == 1:
                return [np.full(len(journeys[0]), -np.inf)]
            halves = slice(len(cards) // 2), slice(len(cards) // 2, None)
            return [
                scored for half in halves for scored in self.scores(cards[half], journeys[half])
            ]
        return np.split(scores, np.cumsum([len(some) for some in journeys])[:-1])

    def advantages(self, record: Record, size: int) -> dict[str, Advantages]:
        """Play about `size` decisions again, each with another answer and all else the same.

        This is the rollout estimate of Tesauro and Galperin, "On-line policy improvement using
        Monte-Carlo search" (1996).
        """
        if not record.decisions:
            return {}
        each, options = size // len(record.decisions), self.features.choices
        picked = {
            choice: self.random.choice(
                decisions.known.size, min(each, decisions.known.size), replace=False
            )
            for choice, decisions in record.decisions.items()
        }
        shifts = {c: self.random.integers(1, options[c], len(some)) for c, some in picked.items()}
        slots = np.concatenate([record.decisions[c].slot[some] for c, some in picked.items()])
        turns = np.concatenate([record.decisions[c].turn[some] for c, some in picked.items()])
        deviations = _Deviations(turns, np.concatenate(list(shifts.values())))
        try:
            scores = self._scores(*self._play([record.card], [record.journeys[slots]], deviations))
        except InputError:
            return {}
        changes, found = scores - record.scores[slots], {}
        for choice, some in picked.items():
            of_choice, change, changes = record.decisions[choice], *np.split(changes, [len(some)])
            # Each replay stands for the decisions, and the other answers, that were not picked.
            change *= (
                of_choice.known.size / len(some) / len(record.journeys) * (options[choice] - 1)
            )
            tried = (record.answers[choice][some] + shifts[choice]) % options[choice]
            gains = change * (tried == np.arange(options[choice])[:, None])
            found[choice] = Advantages(
                of_choice.known.at(some), of_choice.default[some], gains, change**2
            )
        return found
