"""The frame that draws a game's graph: dice split its rows by chance, and decisions both ways."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Self

import numpy as np

from simcore import progress
from simcore.arrays import Floats, Index, Mask
from simcore.compiler.ir import FATE, Symbol, Symbols, internal
from simcore.model.rulebook import Rulebook
from simcore.runtime.frame import MAX_DEPTH, Decision, LoopPlan, Play, Rollable, Routine
from simcore.solvers.exact.paths import PathFrame, SolveContext
from simcore.solvers.exact.replay import replayed
from simcore.solvers.exact.weighted import (
    Budget,
    Hashes,
    TooBigError,
    WeightedFrame,
    distinct,
    hash_rows,
    summed,
)
from simcore.solvers.mdp.goal import ANSWER, Counting, Goal
from simcore.solvers.mdp.graph import Fork, Graph, Moves, NoBestError, Return, States
from simcore.solvers.mdp.lumping import Alike
from simcore.syntax.source import Span
from simcore.vector.columns import Value, array_of, truth_of
from simcore.vector.operations import multiply

_REWARD = internal("reward")
#: Each decision takes this much off a path's reach, so that even one with no dice in it fades.
_FADING = 0.8
#: A state is followed again, to less likely ones, once its reach is this many times greater.
_SLACK = 30
_ROUNDING = 1e-14
#: See `Solving.depth_power`.
_DEEP = 0.2


def explored(
    rulebook: Rulebook, goal: Goal, alike: Alike, least: float, most: int, budget: Budget
) -> Graph:
    """The graph, cut wherever a state's reach is below `least`, and of `most` states at most."""
    drawing = _Drawing(goal, alike, least, most)
    rows = _Explorer(rulebook, budget, drawing)
    (answer,) = goal.trip.play(rows)
    rows.columns = {ANSWER: answer, FATE: rows.read(FATE)}
    rows.settle(is_end=True)
    graph = drawing.graph
    graph.ends = rows.origin.astype(np.intp)
    graph.values = array_of(rows.read(ANSWER), rows.size).astype(np.float64)
    graph.arrived = array_of(rows.read(FATE), rows.size) == 0
    graph.usual = np.concatenate([graph.usual, *drawing.usual])
    graph.earlier = np.concatenate([graph.earlier, *drawing.earlier])
    graph.cuts = np.concatenate([graph.cuts, *drawing.cuts])
    graph.hopes = np.concatenate([graph.hopes, *drawing.hopes])
    return graph


class _Drawing:
    """What all the frames of one search share."""

    def __init__(self, goal: Goal, alike: Alike, least: float, most: int) -> None:
        self.goal, self.alike, self.least, self.most = goal, alike, least, most
        self.graph = Graph()
        #: A state's reach is the greater of its chance for players who toss a coin, and that of
        #: the likeliest single path to it. It only says what to cut: the bound does not rest on it.
        self.tossing, self.likeliest = np.ones(1), np.ones(1)
        self.usual: list[Mask] = []
        self.earlier: list[States] = []
        self.cuts: list[States] = []
        self.hopes: list[Floats] = []
        self.decisions = self.returns = 0
        #: For each stage, the odds of its rules that have been worked out.
        self.solving: dict[int, SolveContext] = {}

    def states(self, tossing: Floats, likeliest: Floats) -> States:
        first, end = self.graph.size, self.graph.size + len(tossing)
        if end > self.most:
            raise TooBigError
        if end > len(self.tossing):
            room = np.empty(end)
            self.tossing = np.append(self.tossing[:first], room)
            self.likeliest = np.append(self.likeliest[:first], room)
        self.tossing[first:end], self.likeliest[first:end] = tossing, likeliest
        self.graph.size = end
        return np.arange(first, end, dtype=np.int32)

    def cut(self, hope: Floats | float) -> States:
        """Those with the same hope share a state."""
        hopes, which = np.unique(hope, return_inverse=True)
        self.cuts.append(self.states(np.zeros(len(hopes)), np.zeros(len(hopes))))
        self.hopes.append(hopes)
        return self.cuts[-1].take(which)

    def reach(self, states: States) -> Floats:
        return np.maximum(self.tossing.take(states), self.likeliest.take(states))


class _Seen:
    """The states in which rounds of one loop have started."""

    def __init__(self) -> None:
        self._codes: Hashes = np.empty(0, np.uint64)
        self._states: States = np.empty(0, np.int32)

    def __len__(self) -> int:
        return len(self._codes)

    def find(self, codes: Hashes) -> States:
        """The latest with each code, or -1."""
        if not len(self):
            return np.full(len(codes), -1, np.int32)
        near = self._codes.searchsorted(codes, "right") - 1
        return np.where(self._codes.take(near) == codes, self._states.take(near), np.int32(-1))

    def learn(self, codes: Hashes, states: States) -> None:
        order = codes.argsort()
        places = self._codes.searchsorted(codes.take(order), "right")
        self._codes = np.insert(self._codes, places, codes.take(order))
        self._states = np.insert(self._states, places, states.take(order))


class _Explorer(WeightedFrame):
    """A row is a path from a state of the graph, with its chance from there."""

    def __init__(self, rulebook: Rulebook, budget: Budget, drawing: _Drawing) -> None:
        super().__init__(rulebook, budget, {}, 1)
        self.drawing = drawing
        self.origin: States = np.zeros(1, np.int32)
        self._enter(1)

    # Stages, and tallies that no rule reads

    def _enter(self, stage: int) -> None:
        goal = self.drawing.goal
        self.stage, self.held = stage, frozenset([_REWARD, FATE, *goal.trip.program.joins])
        self.forget(goal.trip.kept)
        self.counting: Counting = goal.counting[stage - 1]
        self.held |= self.counting.axes.symbols

    def note(self, event: str, about: Hashable, values: Mapping[str, Value]) -> None:
        if event == "stage" and isinstance(about, int):
            self._enter(about)

    def write(self, name: Symbol, value: Value) -> None:
        if name in self.counting.axes.into:  # only ever on setting out
            self.add(name, value)
        else:
            super().write(name, self.drawing.alike.as_first(name, value))

    def add(self, name: Symbol, amount: Value) -> None:
        axes, rewards = self.counting.axes, self.counting.rewards
        for count, times in axes.into.get(name, [(name, 1)]):
            if count in rewards:
                super().add(_REWARD, multiply(amount, times * rewards[count]))
            elif count in axes.maxima:
                super().raise_to(count, amount)
            else:
                self.columns[count] = self.summed(name, self.read(count), multiply(amount, times))

    def raise_to(self, name: Symbol, value: Value) -> None:
        (self.add if name in self.counting.axes.into else super().raise_to)(name, value)

    # Splitting and merging

    def rows(self, index: Index) -> Self:
        twin = super().rows(index)
        twin.origin = self.origin.take(index)
        return twin

    def unite(self, parts: Sequence[Self]) -> None:
        origin = np.concatenate([part.origin for part in parts])
        super().unite(parts)
        self.origin = origin

    def draw(self, name: Symbol, roll: Rollable, numbers: list[Value], site: int) -> None:
        if self.size:
            rows, outcomes, chances = self.outcomes(self.drawing.alike.folded(name, roll), numbers)
            self.become(self.rows(rows))
            self.chance *= chances
            self.is_split = True
            self.write(name, outcomes)

    def gather(self, live: Symbols) -> None:
        self.forget(live)
        if self.is_split:
            self.settle()

    def settle(self, is_end: bool = False) -> None:
        """The paths that agree in everything lead to one new state."""
        if not self.size:
            return
        drawing = self.drawing
        self.budget.spend(100_000 + self.size * (50 + 2 * len(self.columns)))
        examples, target = distinct(hash_rows(self.columns.items(), self.size))
        likeliest = np.zeros(len(examples))
        np.maximum.at(likeliest, target, drawing.likeliest.take(self.origin) * self.chance)
        tossing = summed(target, drawing.tossing.take(self.origin) * self.chance)
        is_kept = np.maximum(tossing, likeliest) >= (0 if is_end else drawing.least)
        states = np.empty(len(examples), np.int32)
        states[is_kept] = drawing.states(tossing[is_kept], likeliest[is_kept])
        if not is_kept.all():
            states[~is_kept] = drawing.cut(drawing.goal.hope(self.rows(examples[~is_kept])))
        reward = self.added.pop(_REWARD, 0)
        drawing.graph.steps.append(Moves(self.origin, states.take(target), self.chance, reward))
        examples, states = examples[is_kept], states[is_kept]
        self.become(self.rows(examples))
        self.origin, self.chance, self.is_split = states, np.ones(self.size), False

    def decide(self, name: Symbol, decision: Decision) -> None:
        """Each row stands alone for its state, having just been gathered."""
        drawing, size = self.drawing, self.size
        if not size:
            return
        first, done = drawing.graph.size, drawing.decisions
        yes, no = slice(first, first + size), slice(first + size, first + 2 * size)
        places, columns = slice(done, done + size), dict(self.columns)
        drawing.graph.steps.append(
            Fork(
                self.origin,
                yes,
                no,
                places,
                decision.choice,
                self.stage,
                name,
                decision.facts,
                columns,
            )
        )
        drawing.usual.append(array_of(decision.usual, size) != 0)
        drawing.decisions += size
        self.become(self.rows(np.tile(np.arange(size), 2)))
        self.origin = drawing.states(
            drawing.tossing.take(self.origin) / 2, drawing.likeliest.take(self.origin) * _FADING
        )
        self.is_split = True
        self.write(name, truth_of(np.arange(2 * size) < size))

    # Loops and rules

    def loop(self, rounds: LoopPlan, site: int) -> None:
        rows, left, seen = self, [], _Seen()
        while True:
            rounds.before(rows, site)
            going = array_of(rounds.test(rows), rows.size) != 0
            if not going.all():
                left.append(rows.rows((~going).nonzero()[0]))
                left[-1].forget(rounds.live)
                rows = rows.rows(going.nonzero()[0])
            rows.forget(rounds.live_within)
            if not rounds.countdown:
                rows._leave_out(seen)
            if not rows.size:
                break
            self.budget.spend(2_000 * rounds.steps)
            progress.report("Finding the best play", self.budget.spent / self.budget.whole, 1)
            rounds.body.play(rows, site)
        self.unite([*left, rows])

    def _leave_out(self, seen: _Seen) -> None:
        """Those in a state that has been followed already go back to it."""
        self.settle()
        drawing, codes = self.drawing, hash_rows(self.columns.items(), self.size)
        self.budget.spend(100_000 + 150 * self.size + 4 * len(seen))
        earlier = seen.find(codes)
        is_old = earlier >= 0
        if drawing.least:
            is_old &= drawing.reach(self.origin) <= _SLACK * drawing.reach(earlier.clip(0))
        seen.learn(codes[~is_old], self.origin[~is_old])
        if count := int(np.count_nonzero(is_old)):
            places = slice(drawing.returns, drawing.returns + count)
            drawing.graph.steps.append(Return(self.origin[is_old], places))
            drawing.earlier.append(earlier[is_old])
            drawing.returns += count
            self.become(self.rows((~is_old).nonzero()[0]))

    def call(self, routine: Routine, live: Symbols, site: int, at: Span) -> None:
        if routine.depth > MAX_DEPTH:
            self.become(self.rows(np.empty(0, np.intp)))
        elif self.size and routine.depth and routine.name not in self.counting.deciding:
            self._by_odds(routine, live, site, at)
        elif self.size:
            self.budget.spend(4_000 * routine.steps)
            self.play_holding(routine.play, live, site)

    def _by_odds(self, routine: Routine, live: Symbols, site: int, at: Span) -> None:
        """A rule that plays itself, with no choice in it, has too many ways to draw each."""
        drawing, inputs = self.drawing, routine.inputs.difference(self.counting.axes.into)
        self.gather(live | inputs)
        if not self.size:
            return
        solving = drawing.solving.setdefault(
            self.stage,
            SolveContext(self.counting.axes, self.budget, dict, dict, replayed, depth_power=_DEEP),
        )
        given = {name: self.read(name) for name in inputs}
        paths = PathFrame(self.rulebook, solving, given, np.ones(self.size))
        paths.call(routine, routine.outputs, site, at)
        lost = 1 - summed(paths.origin, paths.chance, self.size)
        if lost.max() > _ROUNDING:
            cut = drawing.cut(np.full(self.size, np.inf))
            drawing.graph.steps.append(Moves(self.origin, cut, lost.clip(0), 0))
        self.become(self.rows(paths.origin))
        self.chance, self.is_split = paths.chance, True
        for name, value in paths.columns.items():
            self.write(name, value)
        for name, value in paths.added.items():
            self.add(name, value)

    def python(self, play: Play, inputs: Symbols, site: int) -> None:
        raise NoBestError("the best play can be found only for a game in rule text.")
