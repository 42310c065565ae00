"""The state graph of a game: every way that it can go, with chance nodes and decision nodes.

The graph is built by running the compiled rules in a frame whose rows are states. A roll splits a
row by chance, a choice splits it by answer, and rows that agree in every live variable are merged.
States that are too unlikely to follow are pruned, each with a bound on what it could still score.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from simcore import progress
from simcore.arrays import Floats, Index, Mask
from simcore.compiler import ir
from simcore.compiler.ir import FATE, Expr, Program, Stage, Symbol, Symbols, Term, Var, internal
from simcore.compiler.measure import Measure
from simcore.compiler.passes.range_analysis import ValueRange, never_falling, value_range
from simcore.model.rulebook import Rulebook
from simcore.runtime.frame import (
    MAX_DEPTH,
    Decision,
    Environment,
    LoopPlan,
    Play,
    Rollable,
    Routine,
)
from simcore.runtime.trip import CompiledTrip
from simcore.solvers.exact.joints import TallyAxes
from simcore.solvers.exact.paths import PathFrame, Pruning, SolveContext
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
from simcore.solvers.mdp.lumping import Lumping
from simcore.syntax.source import Span
from simcore.vector.columns import Value, array_of, truth_of
from simcore.vector.operations import multiply

States = NDArray[np.int32]


class NoBestError(TooBigError):
    """The best play cannot be given, for some other reason than the number of states."""


@dataclass(frozen=True)
class ChanceNodes:
    origin: States
    target: States
    chance: Floats
    #: What each adds to the goal.
    reward: Value


@dataclass(frozen=True)
class DecisionNodes:
    """One `choose`, in each of some states."""

    origin: States
    #: The states that its answers lead to, and its place among all of the graph's decisions.
    yes: slice
    no: slice
    places: slice
    choice: str
    stage: int
    #: The local that takes the answer.
    name: Symbol
    #: The choice's own values, and all else that can still matter.
    facts: Mapping[str, Value]
    columns: Mapping[Symbol, Value]


@dataclass(frozen=True)
class BackEdges:
    """States that a loop has been in before. `places` is among all of the graph's returns."""

    origin: States
    places: slice


@dataclass
class StateGraph:
    """Play sets out from state 0. One that leads nowhere, and is no end or cut, never ends."""

    size: int = 1
    steps: list[ChanceNodes | DecisionNodes | BackEdges] = field(default_factory=list)
    #: Each decision's answer under the policy as set.
    usual: Mask = field(default_factory=lambda: np.empty(0, np.bool_))
    #: The earlier state that each return comes back to.
    earlier: Index = field(default_factory=lambda: np.empty(0, np.intp))
    #: Where journeys end, with what the goal then comes to, rewards apart.
    ends: Index = field(default_factory=lambda: np.empty(0, np.intp))
    values: Floats = field(default_factory=lambda: np.empty(0))
    arrived: Mask = field(default_factory=lambda: np.empty(0, np.bool_))
    #: States too unlikely to follow, each with a score that its end could not beat.
    cuts: Index = field(default_factory=lambda: np.empty(0, np.intp))
    upper_bounds: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def forks(self) -> list[DecisionNodes]:
        return [step for step in self.steps if isinstance(step, DecisionNodes)]

    @property
    def rewarding(self) -> list[ChanceNodes]:
        return [step for step in self.steps if isinstance(step, ChanceNodes) and step.reward]

    @property
    def has_cycles(self) -> bool:
        return len(self.earlier) > 0


ANSWER = ir.internal("answer")


@dataclass(frozen=True)
class StageRewards:
    """How one stage keeps the tallies that no rule reads, and which of its rules ask choices."""

    axes: TallyAxes
    #: The counts that are rewards, with what one more adds to the goal.
    rewards: dict[Symbol, float]
    deciding: frozenset[str]


class RewardModel:
    """A score is the goal's value, turned so that more is better."""

    def __init__(self, program: Program, measure: Measure, maximize: bool) -> None:
        self.measure, self.sign = measure, 1 if maximize else -1
        totals = self._summed(
            {ANSWER: program.answers[0]}, {ANSWER: 1} if not measure.is_share else {}
        )
        totals = {name: times for name, times in totals.items() if program.joins.get(name) == "+"}
        self.counting: list[StageRewards] = []
        stages = []
        for stage in program.stages:
            axes = TallyAxes(stage, [list(stage.terms.values())])
            terms = dict(zip(stage.terms, axes.questions[0][1], strict=True))
            sums, counts = self._summed(terms, totals), axes.symbols - axes.maxima
            rewards = {name: sums[name] for name in counts & sums.keys()}
            self.counting.append(StageRewards(axes, rewards, _deciding(stage)))
            stages.append(replace(stage, terms=terms))
        #: Its answer leaves the rewards out.
        self.trip = CompiledTrip(replace(program, stages=stages))

    def _summed(
        self, terms: dict[Symbol, Term], weights: dict[Symbol, float]
    ) -> dict[Symbol, float]:
        """The names that are only added up, by the terms that have a weight, and how many times."""
        times: dict[Symbol, float] = {}
        others: set[Symbol] = set()

        def add(term: Term, weight: float) -> None:
            match term:
                case Var():
                    times[term.symbol] = times.get(term.symbol, 0) + weight
                case ir.Op(operator=ir.Operator.ADD | ir.Operator.SUB, operands=(left, right)):
                    add(left, weight)
                    add(right, weight if term.operator == "+" else -weight)
                case ir.Op(
                    operator=ir.Operator.MUL,
                    operands=(int(n) | float(n), part) | (part, int(n) | float(n)),
                ):
                    add(part, weight * n)
                case ir.Op(operator=ir.Operator.DIV, operands=(part, int(n) | float(n))) if n:
                    add(part, weight / n)
                case ir.Op(operator=ir.Operator.SELECT, operands=(Var(symbol=test), _, part)) if (
                    test == FATE and not self.measure.names_arrival
                ):
                    add(part, weight)
                case Expr():
                    others.update(term.reads)

        for name, term in terms.items():
            add(term, weights[name]) if name in weights else others.update(ir.reads(term))
        return {name: count for name, count in times.items() if name not in others}

    @cached_property
    def _floors(self) -> frozenset[Symbol]:
        """The names that never fall."""
        (stage,), (counting,) = self.trip.program.stages, self.counting
        names = never_falling(stage)
        falling = {
            count
            for tally, counts in counting.axes.into.items()
            for count, times in counts
            if times < 0 or tally not in names
        }
        return (names | counting.axes.symbols) - falling - {FATE}

    def upper_bound(self, rows: Environment) -> Floats | float:
        """A score that no end from these states can beat, rewards apart."""
        if len(self.counting) > 1:
            return float("inf")
        (term,) = self.trip.program.stages[0].terms.values()

        def range_of(symbol: Symbol) -> ValueRange:
            if symbol in self._floors:
                return ValueRange(array_of(rows.read(symbol), rows.size).astype(np.float64))
            must_arrive = symbol == FATE and not self.measure.names_arrival
            return ValueRange(0.0, 0.0) if must_arrive else ValueRange()

        low, high = value_range(term, range_of)
        best = np.asarray(high if self.sign > 0 else -low, np.float64)
        return np.where(np.isnan(best), np.inf, best)


def _deciding(stage: Stage) -> frozenset[str]:
    """The rules that ask a choice, or play one that does."""
    found: set[str] = set()
    while (
        more := {
            procedure.name
            for procedure in stage.procedures
            for own in ir.walk(procedure.body)
            if isinstance(own, ir.Decide) or any(other.name in found for other in own.callees())
        }
        - found
    ):
        found |= more
    return frozenset(found)


_REWARD = internal("reward")
#: Each decision takes this much off a path's reach, so that even one with no dice in it fades.
_FADING = 0.8
#: A state is followed again, to less likely ones, once its reach is this many times greater.
_SLACK = 30
_ROUNDING = 1e-14
#: See `Pruning.depth_power`.
_DEEP = 0.2


def build_graph(
    rulebook: Rulebook, goal: RewardModel, lumping: Lumping, least: float, most: int, budget: Budget
) -> StateGraph:
    """The graph, cut wherever a state's reach is below `least`, and of `most` states at most."""
    builder = _GraphBuilder(goal, lumping, least, most)
    rows = _GraphFrame(rulebook, budget, builder)
    (answer,) = goal.trip.play(rows)
    rows.columns = {ANSWER: answer, FATE: rows.read(FATE)}
    rows.settle(is_end=True)
    graph = builder.graph
    graph.ends = rows.origin.astype(np.intp)
    graph.values = array_of(rows.read(ANSWER), rows.size).astype(np.float64)
    graph.arrived = array_of(rows.read(FATE), rows.size) == 0
    graph.usual = np.concatenate([graph.usual, *builder.usual])
    graph.earlier = np.concatenate([graph.earlier, *builder.earlier])
    graph.cuts = np.concatenate([graph.cuts, *builder.cuts])
    graph.upper_bounds = np.concatenate([graph.upper_bounds, *builder.upper_bounds])
    return graph


class _GraphBuilder:
    """What all the frames of one search share."""

    def __init__(self, goal: RewardModel, lumping: Lumping, least: float, most: int) -> None:
        self.goal, self.lumping, self.least, self.most = goal, lumping, least, most
        self.graph = StateGraph()
        #: A state's reach is the greater of its chance for players who toss a coin, and that of
        #: the likeliest single path to it. It only says what to cut: the bound does not rest on it.
        self.tossing, self.likeliest = np.ones(1), np.ones(1)
        self.usual: list[Mask] = []
        self.earlier: list[States] = []
        self.cuts: list[States] = []
        self.upper_bounds: list[Floats] = []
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

    def cut(self, upper_bound: Floats | float) -> States:
        """Those with the same upper_bound share a state."""
        upper_bounds, which = np.unique(upper_bound, return_inverse=True)
        self.cuts.append(self.states(np.zeros(len(upper_bounds)), np.zeros(len(upper_bounds))))
        self.upper_bounds.append(upper_bounds)
        return self.cuts[-1].take(which)

    def reach(self, states: States) -> Floats:
        return np.maximum(self.tossing.take(states), self.likeliest.take(states))


class _Visited:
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


class _GraphFrame(WeightedFrame):
    """A row is a path from a state of the graph, with its chance from there."""

    def __init__(self, rulebook: Rulebook, budget: Budget, builder: _GraphBuilder) -> None:
        super().__init__(rulebook, budget, {}, 1)
        self.builder = builder
        self.origin: States = np.zeros(1, np.int32)
        self._enter(1)

    # Stages, and tallies that no rule reads

    def _enter(self, stage: int) -> None:
        goal = self.builder.goal
        self.stage, self.held = stage, frozenset([_REWARD, FATE, *goal.trip.program.joins])
        self.forget(goal.trip.kept)
        self.counting: StageRewards = goal.counting[stage - 1]
        self.held |= self.counting.axes.symbols

    def note(self, event: str, about: Hashable, values: Mapping[str, Value]) -> None:
        if event == "stage" and isinstance(about, int):
            self._enter(about)

    def write(self, name: Symbol, value: Value) -> None:
        if name in self.counting.axes.into:  # only ever on setting out
            self.add(name, value)
        else:
            super().write(name, self.builder.lumping.as_first(name, value))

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
            rows, outcomes, chances = self.outcomes(
                self.builder.lumping.folded(name, roll), numbers
            )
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
        builder = self.builder
        self.budget.spend(100_000 + self.size * (50 + 2 * len(self.columns)))
        examples, target = distinct(hash_rows(self.columns.items(), self.size))
        likeliest = np.zeros(len(examples))
        np.maximum.at(likeliest, target, builder.likeliest.take(self.origin) * self.chance)
        tossing = summed(target, builder.tossing.take(self.origin) * self.chance)
        is_kept = np.maximum(tossing, likeliest) >= (0 if is_end else builder.least)
        states = np.empty(len(examples), np.int32)
        states[is_kept] = builder.states(tossing[is_kept], likeliest[is_kept])
        if not is_kept.all():
            states[~is_kept] = builder.cut(builder.goal.upper_bound(self.rows(examples[~is_kept])))
        reward = self.added.pop(_REWARD, 0)
        builder.graph.steps.append(
            ChanceNodes(self.origin, states.take(target), self.chance, reward)
        )
        examples, states = examples[is_kept], states[is_kept]
        self.become(self.rows(examples))
        self.origin, self.chance, self.is_split = states, np.ones(self.size), False

    def decide(self, name: Symbol, decision: Decision) -> None:
        """Each row stands alone for its state, having just been gathered."""
        builder, size = self.builder, self.size
        if not size:
            return
        first, done = builder.graph.size, builder.decisions
        yes, no = slice(first, first + size), slice(first + size, first + 2 * size)
        places, columns = slice(done, done + size), dict(self.columns)
        builder.graph.steps.append(
            DecisionNodes(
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
        builder.usual.append(array_of(decision.usual, size) != 0)
        builder.decisions += size
        self.become(self.rows(np.tile(np.arange(size), 2)))
        self.origin = builder.states(
            builder.tossing.take(self.origin) / 2, builder.likeliest.take(self.origin) * _FADING
        )
        self.is_split = True
        self.write(name, truth_of(np.arange(2 * size) < size))

    # Loops and rules

    def loop(self, rounds: LoopPlan, site: int) -> None:
        rows, left, seen = self, [], _Visited()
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

    def _leave_out(self, seen: _Visited) -> None:
        """Those in a state that has been followed already go back to it."""
        self.settle()
        builder, codes = self.builder, hash_rows(self.columns.items(), self.size)
        self.budget.spend(100_000 + 150 * self.size + 4 * len(seen))
        earlier = seen.find(codes)
        is_old = earlier >= 0
        if builder.least:
            is_old &= builder.reach(self.origin) <= _SLACK * builder.reach(earlier.clip(0))
        seen.learn(codes[~is_old], self.origin[~is_old])
        if count := int(np.count_nonzero(is_old)):
            places = slice(builder.returns, builder.returns + count)
            builder.graph.steps.append(BackEdges(self.origin[is_old], places))
            builder.earlier.append(earlier[is_old])
            builder.returns += count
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
        builder, inputs = self.builder, routine.inputs.difference(self.counting.axes.into)
        self.gather(live | inputs)
        if not self.size:
            return
        solving = builder.solving.setdefault(
            self.stage,
            SolveContext(
                self.counting.axes,
                self.budget,
                dict,
                dict,
                replayed,
                pruning=Pruning(depth_power=_DEEP),
            ),
        )
        given = {name: self.read(name) for name in inputs}
        paths = PathFrame(self.rulebook, solving, given, np.ones(self.size))
        paths.call(routine, routine.outputs, site, at)
        lost = 1 - summed(paths.origin, paths.chance, self.size)
        if lost.max() > _ROUNDING:
            cut = builder.cut(np.full(self.size, np.inf))
            builder.graph.steps.append(ChanceNodes(self.origin, cut, lost.clip(0), 0))
        self.become(self.rows(paths.origin))
        self.chance, self.is_split = paths.chance, True
        for name, value in paths.columns.items():
            self.write(name, value)
        for name, value in paths.added.items():
            self.add(name, value)

    def python(self, play: Play, inputs: Symbols, site: int) -> None:
        raise NoBestError("the best play can be found only for a game in rule text.")
