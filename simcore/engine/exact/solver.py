"""Walking a procedure with probabilities in place of journeys."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from simcore.engine import progress
from simcore.engine.batch import Batch, Key
from simcore.engine.exact.axes import axes_of
from simcore.engine.exact.budget import Budget
from simcore.engine.exact.distinct import distinct, hashed
from simcore.engine.exact.push import pushed
from simcore.engine.exact.states import Joint, States, merged, summed_rows
from simcore.engine.exact.transitions import Transitions
from simcore.engine.fields import FATE, State
from simcore.engine.frame import Frame
from simcore.engine.histogram import Histogram, Spread, merged_spreads
from simcore.engine.measure import FATES, Measure, fields_read, finished
from simcore.engine.procedure import Phase, Repeat, Step
from simcore.engine.rows import Rows
from simcore.engine.scenario import Scenario
from simcore.engine.scripted import ScriptedDice
from simcore.formulas.evaluate import evaluate
from simcore.whole import Values

_WORK_PER_PHASE = 3e5
#: Measures share the work on states, but each takes memory of its own.
_MEASURES_AT_ONCE = 8


def solve(scenarios: Sequence[Scenario], measures: Sequence[Measure]) -> dict[str, Spread]:
    """The spread of each measure, and of the fates. Each sums to 1, less what was pruned."""
    spreads = {}
    starts = range(0, max(1, len(measures)), _MEASURES_AT_ONCE)
    for done, start in enumerate(starts):
        solver = _Solver(scenarios[0], [*measures[start : start + _MEASURES_AT_ONCE], FATES])
        solved = []
        for number, scenario in enumerate(scenarios):
            solver.part = (done * len(scenarios) + number, len(starts) * len(scenarios))
            solved.append(solver.solve(scenario, number))
        for measure, parts in zip(solver.measures, zip(*solved, strict=True), strict=True):
            spreads[measure.name] = merged_spreads(parts)
    return spreads


class _Solver:
    """It keeps each phase's transitions from one scenario to the next."""

    def __init__(self, example: Scenario, measures: Sequence[Measure]) -> None:
        self.measures, self._fields = measures, example.rulebook.fields
        self._axes, self._answers = axes_of(measures, self._fields)
        self._tracked = fields_read(measures)
        self._transitions: dict[Phase, Transitions] = {}
        #: Which part of the whole job it is on, and of how many.
        self.part = (0, 1)

    def solve(self, scenario: Scenario, number: int) -> list[Spread]:
        self._scenario, self._number = scenario, number
        self._budget = Budget(len(self._axes) - 1)
        self._ended: list[list[Spread]] = []
        self._finish(scenario.rulebook.system.procedure, self._start())
        return [merged_spreads(column) for column in zip(*self._ended, strict=True)]

    def _batch(self, size: int) -> Batch:
        return Batch([self._scenario], size, ScriptedDice([]), self._tracked)

    def _start(self) -> States:
        batch, system = self._batch(1), self._scenario.rulebook.system
        keys = [
            Key(field.name, who)
            for field in self._fields.values()
            if isinstance(field, State)
            for who in (range(batch.uniform(system.party)) if field.per_traveller else [None])
        ]
        matrix = np.array([[batch.start(key)] for key in keys], np.int64)
        joints = [Joint(np.zeros((1, len(axis)), np.int64), np.ones((1, 1))) for axis in self._axes]
        places = {key: place for place, key in enumerate(keys)}
        return States(places, matrix, hashed(enumerate(matrix), 1), joints)

    def _finish(self, steps: Sequence[Step], states: States) -> None:
        """Those who leave the main loop go straight on to the end, so they need not be kept."""
        for place, step in enumerate(steps):
            if isinstance(step, Repeat) and step.name == self._scenario.rulebook.system.step:
                for leavers in self._leavers(step, states):
                    self._finish(steps[place + 1 :], leavers)
                return
            states = self._walk([step], states, 0)
        self._fold(states)

    def _walk(self, steps: Sequence[Step], states: States, round_number: int) -> States:
        for step in steps:
            if not len(states):
                break
            if isinstance(step, Repeat):
                states = merged([states.where(False), *self._leavers(step, states)], self._budget)
            else:
                states = self._play(step, states, round_number)
        return states

    def _leavers(self, loop: Repeat, states: States) -> Iterator[States]:
        for round_number in range(loop.limit + 1):
            if not len(states):
                return
            batch = self._batch(len(states))

            def source(key: Key, batch: Batch = batch, states: States = states) -> Values:
                return batch.start(key) if key.is_setting else states.column(key)

            staying = loop.goes_on(Rows(Frame(batch, source), 0, round_number))
            if not np.all(staying):
                yield states.where(np.logical_not(staying))
            states = self._walk(loop.steps, states.where(staying), round_number)

    def _play(self, phase: Phase, states: States, round_number: int) -> States:
        self._budget.spend(_WORK_PER_PHASE * len(self._axes))
        progress.report("Solving", self.part[0] + self._budget.share_spent, self.part[1])
        if phase not in self._transitions:
            self._transitions[phase] = Transitions(phase, self._axes, self._tracked)
        moves, case = self._transitions[phase].of(
            states, self._scenario, round_number, self._budget
        )
        states = pushed(states, moves, case, self._axes, self._budget)
        stopped = states.column(Key(FATE)) != 0
        if stopped.any():
            self._fold(states.where(stopped))
        return states.where(~stopped)

    def _fold(self, states: States) -> None:
        """Count these as journeys that have ended."""
        if not len(states):
            return
        batch, spreads = self._batch(1), []
        for axis, formula in self._answers:
            keys = {Key(name) for name in [FATE, *formula.names]} & states.places.keys()
            stand, rank = distinct(states.hashed(keys))
            joint = states.joints[axis]
            chance = summed_rows(joint.chance, rank, len(stand))
            known = {key.name: states.column(key).take(stand)[:, None] for key in keys}
            known |= {c.name: joint.values[None, :, i] for i, c in enumerate(self._axes[axis])}
            # Only what can happen is worked out, or a guarded division could still fail.
            live = chance > 0
            known = {name: np.broadcast_to(v, live.shape)[live] for name, v in known.items()}

            def lookup(node: Any, known: dict[str, Values] = known) -> Values:
                return known[node.name] if node.name in known else batch.numbers(Key(node.name))

            weight, arrived = chance[live], known[FATE] == 0
            value = np.broadcast_to(finished(evaluate(formula, lookup)), weight.shape)
            number = np.full(len(weight), self._number)
            every = Histogram(number, value, weight)
            spreads.append(Spread(every, Histogram(number, value, weight * arrived)))
        self._ended.append(spreads)
