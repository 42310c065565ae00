"""What a phase does, worked out once for each value of the state and settings that it reads."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from simcore.engine.batch import Key
from simcore.engine.exact.axes import Axis
from simcore.engine.exact.budget import Budget
from simcore.engine.exact.distinct import distinct, distinct_rows, factor, hashed
from simcore.engine.exact.paths import Paths, every_path, joined
from simcore.engine.exact.states import States
from simcore.engine.procedure import Phase
from simcore.engine.scenario import Scenario
from simcore.whole import Index, Values


@dataclass
class Edges:
    """For one axis: each way to make a move, with what it adds to the axis and its chance."""

    move: Values
    adds: Values
    chance: Values

    def index(self, first_move: Index) -> None:
        self.first = self.move.searchsorted(first_move)
        stand, self.step = distinct_rows(self.adds)
        self.steps = self.adds[stand]


class Moves:
    """A move is a change of state. Each case, a value of the state read, has a run of moves."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self._axes = axes
        self.cases = np.empty(0, np.int64)
        self.first = np.zeros(1, np.intp)
        self.changes: dict[Key, Values] = {}
        self.edges = [
            Edges(np.empty(0, np.intp), np.empty((0, len(axis)), np.int64), np.empty(0))
            for axis in axes
        ]
        self._order = np.empty(0, np.intp)

    def find(self, cases: Values) -> Index:
        """The number of each case, or -1 where it is new."""
        if not len(self.cases):
            return np.full(len(cases), -1)
        near = self._order.take(self.cases.searchsorted(cases, sorter=self._order), mode="clip")
        return np.asarray(np.where(self.cases.take(near) == cases, near, -1))

    def learn(self, cases: Values, paths: Paths, places: dict[Key, int]) -> None:
        size, known = len(paths.origin), int(self.first[-1])
        outcome = hashed(((places[key], by) for key, by in paths.changes.items()), size)
        stand, rank = distinct(outcome + paths.origin * factor(len(places)))
        by_origin = paths.origin.take(stand).argsort(kind="stable")
        stand, move = stand.take(by_origin), by_origin.argsort().take(rank)

        changes = {key: by.take(stand) for key, by in paths.changes.items()}
        self.changes = joined([self.changes, changes], [known, len(stand)])
        per_case = np.bincount(paths.origin.take(stand), minlength=len(cases))
        self.first = np.concatenate([self.first, known + per_case.cumsum()])
        self.cases = np.concatenate([self.cases, cases])
        self._order = self.cases.argsort()
        self.shift = hashed(((places[k], by) for k, by in self.changes.items()), self.first[-1])

        for axis, edges in zip(self._axes, self.edges, strict=True):
            adds = np.zeros((size, len(axis)), np.int64)
            for place, count in enumerate(axis):
                adds[:, place] = count.of(paths.counts, size)
            example, edge = stand, move
            if adds.any():
                _, step = distinct_rows(adds)
                example, edge = distinct(move * (step.max() + 1) + step)
            edges.move = np.concatenate([edges.move, known + move.take(example)])
            edges.adds = np.concatenate([edges.adds, adds[example]])
            edges.chance = np.concatenate([edges.chance, np.bincount(edge, paths.chance)])
            edges.index(self.first)


class Transitions:
    """What the phase reads is found as it runs, since a dry run would miss branches."""

    def __init__(self, phase: Phase, axes: Sequence[Axis], tracked: Collection[str]) -> None:
        self._phase, self._axes, self._tracked = phase, axes, tracked
        self._state: set[Key] = set()
        self._settings: list[str] = []
        self._by_round = False
        self._known: dict[object, Moves] = {}

    def of(
        self, states: States, scenario: Scenario, round_number: int, budget: Budget
    ) -> tuple[Moves, Index]:
        """The moves, and the case of each state."""
        while True:
            situation = self._situation(states, scenario, round_number)
            if situation not in self._known:
                self._forget_old()
                self._known[situation] = Moves(self._axes)
            moves = self._known[situation]
            cases = states.hashed(self._state)
            case = moves.find(cases)
            new = (case < 0).nonzero()[0]
            if not len(new):
                return moves, case
            new = new.take(distinct(cases.take(new))[0])
            paths = every_path(
                self._phase,
                scenario,
                round_number,
                lambda key, new=new: states.column(key).take(new),  # type: ignore[misc]
                len(new),
                self._tracked,
                budget,
            )
            if self._widen(paths):
                # The paths still hold, each for the wider case of the state that it began from.
                moves, cases = Moves(self._axes), states.hashed(self._state)
                self._known = {self._situation(states, scenario, round_number): moves}
            budget.spend(len(paths.origin) * 60 * len(self._axes))
            moves.learn(cases.take(new), paths, states.places)

    def _situation(self, states: States, scenario: Scenario, round_number: int) -> object:
        settings = tuple(scenario.values[name] for name in self._settings)
        return settings, round_number * self._by_round, len(states.places)

    def _widen(self, paths: Paths) -> bool:
        """Take in whatever the phase was newly seen to read."""
        more = sorted(paths.settings_read.difference(self._settings))
        wider = more or paths.state_read - self._state or paths.round_read > self._by_round
        self._settings += more
        self._state |= paths.state_read
        self._by_round |= paths.round_read
        return bool(wider)

    def _forget_old(self) -> None:
        """Keep the memory of a long sweep bounded."""
        held = sum(len(e.move) for moves in self._known.values() for e in moves.edges)
        if held > 2_000_000 or len(self._known) > 500:
            self._known.clear()
