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
from simcore.arrays import Floats, Index, Mask, fitting
from simcore.compiler import ir
from simcore.compiler.ir import (
    FATE,
    Expr,
    Operator,
    Program,
    Stage,
    Symbol,
    Symbols,
    Term,
    Var,
    internal,
)
from simcore.compiler.measure import Measure
from simcore.compiler.passes.range_analysis import (
    ValueRange,
    largest_answers,
    never_falling,
    value_range,
)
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
from simcore.runtime.scenario import Scenario
from simcore.runtime.trip import CompiledTrip
from simcore.solvers.exact.joints import TallyAxes
from simcore.solvers.exact.paths import PathFrame, Pruning, SolveContext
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
from simcore.vector.columns import Column, Value, array_of
from simcore.vector.operations import multiply

States = NDArray[np.int32]
#: An answer for each of a graph's decisions.
Policy = NDArray[np.int16]

_ANSWER, _REWARD = internal("answer"), internal("reward")
#: Each decision multiplies a path's reach by this, so that even a loop with no dice is pruned.
_DISCOUNT = 0.8
#: A known state is followed again, and further, if its reach is now this many times greater.
_REVISIT = 30
#: A graph is given up early if one more round of a loop, branching as the last did, would have this
#: many paths. That is many times what there is time for, and merging seldom saves so much.
_HOPELESS_PATHS = 3e8
#: How the exact solver prunes a recursive rule for us.
_PRUNING = Pruning(depth_power=0.2)


class NoBestError(TooBigError):
    """The best play cannot be given, for some other reason than the number of states."""


# The graph


@dataclass(frozen=True)
class ChanceNodes:
    """Edges that the dice take, each with its chance and with what it adds to the goal."""

    origin: States
    target: States
    chance: Floats
    reward: Value


@dataclass(frozen=True)
class DecisionNodes:
    """One `choose`, in each of some states."""

    origin: States
    options: int
    #: The states that the answers lead to are numbered from here, one answer after another.
    first_state: int
    #: Their places among all of the graph's decisions.
    places: slice
    choice: str
    stage: int
    #: The variable that takes the answer.
    target: Symbol
    #: The values that the choice is handed, and every live variable.
    facts: Mapping[str, Value]
    columns: Mapping[Symbol, Value]

    def by_answer(self, numbers: Floats) -> Floats:
        """Of a number for every state, a view of those that the answers lead to: a row for each."""
        end = self.first_state + self.options * len(self.origin)
        return numbers[self.first_state : end].reshape(self.options, -1)


@dataclass(frozen=True)
class BackEdges:
    """States in which a loop has been before. `places` is among the graph's `loop_heads`."""

    origin: States
    places: slice


@dataclass(frozen=True)
class StateGraph:
    """Play starts in state 0. States are numbered as they are met, so only a back edge leads down.

    A state with no edge out, which is neither an end nor pruned, stands for play that never ends.
    """

    size: int
    steps: list[ChanceNodes | DecisionNodes | BackEdges]
    #: The policy in force.
    default: Policy
    #: The state to which each back edge leads.
    loop_heads: Index
    #: The states in which journeys end, with the goal's value there, less any rewards on the way.
    ends: Index
    values: Floats
    arrived: Mask
    #: The states that were too unlikely to follow, each with a score that its end could not beat.
    pruned: Index
    upper_bounds: Floats

    @cached_property
    def decisions(self) -> list[DecisionNodes]:
        return [step for step in self.steps if isinstance(step, DecisionNodes)]

    @cached_property
    def rewarding(self) -> list[ChanceNodes]:
        return [step for step in self.steps if isinstance(step, ChanceNodes) and step.reward]

    @property
    def has_cycles(self) -> bool:
        return len(self.loop_heads) > 0


# The goal, as rewards


@dataclass(frozen=True)
class StageRewards:
    """How one stage keeps the tallies that no rule reads."""

    axes: TallyAxes
    #: Those that are rewards and so no part of the state, each with its weight in the goal.
    rewards: dict[Symbol, float]
    #: The rules that ask a choice, or play a rule that does.
    deciding: frozenset[str]


class RewardModel:
    """A goal, split into rewards on the way and a value at the end.

    A tally that a mean only adds up becomes a reward, which keeps the states far fewer. A score is
    the goal's value, with its sign turned so that more is better.
    """

    def __init__(
        self, program: Program, scenario: Scenario, measure: Measure, maximize: bool
    ) -> None:
        self.measure, self.sign = measure, 1 if maximize else -1
        self._program, self._rulebook = program, scenario.rulebook
        #: The choices of the first stage that are no longer open.
        self.gone_by = choices_gone_by(program.stages[0]) if scenario.from_ else frozenset()
        weights: dict[Symbol, float] = {} if measure.is_share else {_ANSWER: 1}
        totals = self._linear_weights({_ANSWER: program.answers[0]}, weights)
        totals = {
            total: weight for total, weight in totals.items() if program.joins.get(total) == "+"
        }
        self.stages: list[StageRewards] = []
        stages = []
        for stage in program.stages:
            axes = TallyAxes(stage, [list(stage.terms.values())])
            terms = dict(zip(stage.terms, axes.questions[0][1], strict=True))
            linear, counts = self._linear_weights(terms, totals), axes.symbols - axes.maxima
            rewards = {count: linear[count] for count in counts & linear.keys()}
            self.stages.append(StageRewards(axes, rewards, _deciding(stage)))
            stages.append(replace(stage, terms=terms))
        #: Its answer leaves the rewards out.
        self.trip = CompiledTrip(replace(program, stages=stages))

    def _linear_weights(
        self, terms: Mapping[Symbol, Term], weights: Mapping[Symbol, float]
    ) -> dict[Symbol, float]:
        """The coefficient of each variable in the weighted sum of some terms.

        A variable is left out if it is read in any other way, or by a term that has no weight.
        """
        coefficients: dict[Symbol, float] = {}
        nonlinear: set[Symbol] = set()

        def add(term: Term, weight: float) -> None:
            match term:
                case Var(symbol):
                    coefficients[symbol] = coefficients.get(symbol, 0) + weight
                case ir.Op(Operator.ADD | Operator.SUB, (left, right)):
                    add(left, weight)
                    add(right, weight if term.operator is Operator.ADD else -weight)
                case ir.Op(Operator.MUL, (int(n) | float(n), other) | (other, int(n) | float(n))):
                    add(other, weight * n)
                case ir.Op(Operator.DIV, (left, int(n) | float(n))) if n:
                    add(left, weight / n)
                case ir.Op(Operator.SELECT, (Var(symbol), _, if_arrived)) if (
                    symbol is FATE and self.measure.is_time
                ):
                    add(if_arrived, weight)
                case Expr():
                    nonlinear.update(term.reads)

        for total, term in terms.items():
            add(term, weights[total]) if total in weights else nonlinear.update(ir.reads(term))
        return {
            symbol: coefficient
            for symbol, coefficient in coefficients.items()
            if symbol not in nonlinear
        }

    @cached_property
    def largest_effect(self) -> float:
        """Roughly how far one rare result could move the goal. It is infinite if gains compound."""
        return largest_answers(self._program, self._rulebook)[0]

    @cached_property
    def _never_falling(self) -> frozenset[Symbol]:
        (stage,), (compiled,) = self.trip.program.stages, self.stages
        rising = never_falling(stage)
        falling = {
            count
            for tally, counts in compiled.axes.into.items()
            for count, times in counts
            if times < 0 or tally not in rising
        }
        return (rising | compiled.axes.symbols) - falling - {FATE}

    def upper_bound(self, states: Environment) -> Floats | float:
        """For each state, a score that no end from there can beat, rewards apart."""
        terms = [term for stage in self.trip.program.stages for term in stage.terms.values()]
        if len(terms) != 1:
            return np.inf

        def range_of(symbol: Symbol) -> ValueRange:
            if symbol in self._never_falling:
                return ValueRange(array_of(states.read(symbol), states.size).astype(np.float64))
            must_arrive = self.measure.is_share or self.measure.is_time
            if symbol is FATE and must_arrive and not self.measure.names_arrival:
                return ValueRange(0.0, 0.0)
            return ValueRange()

        low, high = value_range(terms[0], range_of)
        best = np.asarray(high if self.sign > 0 else -low, np.float64)
        return np.where(np.isnan(best), np.inf, best)


def choices_gone_by(stage: Stage) -> frozenset[str]:
    """The choices that are asked only before the `each` loop. A journey under way has made them."""
    before: set[str] = set()
    later: set[str] = set()
    asked, followed = before, set[tuple[ir.Procedure, bool]]()

    def follow(block: ir.Block) -> None:
        nonlocal asked
        for statement in ir.walk(block):
            if isinstance(statement, ir.Loop) and statement.step:
                asked = later
            elif isinstance(statement, ir.Decide):
                asked.add(statement.choice)
            for procedure in statement.callees():
                if (procedure, asked is later) not in followed:
                    followed.add((procedure, asked is later))
                    follow(procedure.body)

    follow(stage.body)
    return frozenset(before - later)


def _deciding(stage: Stage) -> frozenset[str]:
    found: set[str] = set()
    while (
        more := {
            procedure.name
            for procedure in stage.procedures
            for statement in ir.walk(procedure.body)
            if isinstance(statement, ir.Decide)
            or any(other.name in found for other in statement.callees())
        }
        - found
    ):
        found |= more
    return frozenset(found)


# Building it


def build_graph(
    rulebook: Rulebook,
    model: RewardModel,
    lumping: Lumping,
    least_reach: float,
    most_states: int,
    budget: Budget,
) -> StateGraph:
    """Any state whose reach is below `least_reach` is pruned."""
    builder = _GraphBuilder(model, lumping, least_reach, most_states)
    rows = _GraphFrame(rulebook, budget, builder)
    (answer,) = model.trip.play(rows)
    rows.columns = {_ANSWER: answer, FATE: rows.read(FATE)}
    rows.merge_paths(is_end=True)
    return StateGraph(
        builder.size,
        builder.steps,
        np.concatenate([np.empty(0, np.int16), *builder.default]),
        np.concatenate([np.empty(0, np.intp), *builder.loop_heads]),
        rows.origin.astype(np.intp),
        array_of(rows.read(_ANSWER), rows.size).astype(np.float64),
        array_of(rows.read(FATE), rows.size) == 0,
        np.concatenate([np.empty(0, np.intp), *builder.pruned]),
        np.concatenate([np.empty(0), *builder.upper_bounds]),
    )


@dataclass
class _GraphBuilder:
    """The parts of a graph so far. All the frames that build it share them."""

    model: RewardModel
    lumping: Lumping
    least_reach: float
    most_states: int
    size: int = 1
    steps: list[ChanceNodes | DecisionNodes | BackEdges] = field(default_factory=list)
    default: list[Policy] = field(default_factory=list)
    loop_heads: list[States] = field(default_factory=list)
    pruned: list[States] = field(default_factory=list)
    upper_bounds: list[Floats] = field(default_factory=list)
    decisions: int = 0
    back_edges: int = 0
    #: How many paths have been merged into states.
    paths: int = 0
    #: Each state's chance for players who answer at random, and the chance of the likeliest single
    #: path to it. Its reach is the greater. Reach only picks what to prune: no bound rests on it.
    at_random: Floats = field(default_factory=lambda: np.ones(1))
    likeliest: Floats = field(default_factory=lambda: np.ones(1))
    #: For each stage, what the exact solver has worked out for its recursive rules.
    solved: dict[int, SolveContext] = field(default_factory=dict)

    def new_states(self, at_random: Floats, likeliest: Floats) -> States:
        first, end = self.size, self.size + len(at_random)
        if end > self.most_states:
            raise TooBigError
        if end > len(self.at_random):
            room = np.empty(end)
            self.at_random = np.append(self.at_random[:first], room)
            self.likeliest = np.append(self.likeliest[:first], room)
        self.at_random[first:end], self.likeliest[first:end] = at_random, likeliest
        self.size = end
        return np.arange(first, end, dtype=np.int32)

    def pruned_states(self, upper_bound: Floats | float) -> States:
        """Paths that are pruned with the same bound share a state."""
        bounds, which = np.unique(upper_bound, return_inverse=True)
        self.pruned.append(self.new_states(np.zeros(len(bounds)), np.zeros(len(bounds))))
        self.upper_bounds.append(bounds)
        return self.pruned[-1].take(which)

    def reach(self, states: States) -> Floats:
        return np.maximum(self.at_random.take(states), self.likeliest.take(states))


class _Visited:
    """The states in which rounds of one loop have started, sorted by hash."""

    def __init__(self) -> None:
        self._hashes: Hashes = np.empty(0, np.uint64)
        self._states: States = np.empty(0, np.int32)

    def __len__(self) -> int:
        return len(self._hashes)

    def find(self, hashes: Hashes) -> States:
        """The latest state with each hash, or -1."""
        if not len(self):
            return np.full(len(hashes), -1, np.int32)
        near = self._hashes.searchsorted(hashes, "right") - 1
        return np.where(self._hashes.take(near) == hashes, self._states.take(near), np.int32(-1))

    def add(self, hashes: Hashes, states: States) -> None:
        order = hashes.argsort()
        places = self._hashes.searchsorted(hashes.take(order), "right")
        self._hashes = np.insert(self._hashes, places, hashes.take(order))
        self._states = np.insert(self._states, places, states.take(order))


class _GraphFrame(WeightedFrame):
    """A row is a path that starts from a state of the graph, with its chance from there."""

    def __init__(self, rulebook: Rulebook, budget: Budget, builder: _GraphBuilder) -> None:
        super().__init__(rulebook, budget, {}, 1)
        self.builder = builder
        self.origin: States = np.zeros(1, np.int32)
        self._enter(1)

    # Stages, and tallies that no rule reads

    def _enter(self, stage: int) -> None:
        model = self.builder.model
        self.stage, self.held = stage, frozenset([_REWARD, FATE, *model.trip.program.joins])
        self.forget(model.trip.kept)
        self.tallies: StageRewards = model.stages[stage - 1]
        self.held |= self.tallies.axes.symbols

    def note(self, event: str, about: Hashable, values: Mapping[str, Value]) -> None:
        if event == "stage" and isinstance(about, int):
            self._enter(about)

    def write(self, symbol: Symbol, value: Value) -> None:
        if symbol in self.tallies.axes.into:  # a tally is only ever set on setting out
            self.add(symbol, value)
        else:
            super().write(symbol, self.builder.lumping.representative(symbol, value))

    def add(self, symbol: Symbol, amount: Value) -> None:
        axes, rewards = self.tallies.axes, self.tallies.rewards
        for count, times in axes.into.get(symbol, [(symbol, 1)]):
            if count in rewards:
                super().add(_REWARD, multiply(amount, times * rewards[count]))
            elif count in axes.maxima:
                super().raise_to(count, amount)
            else:
                self.columns[count] = self.summed(symbol, self.read(count), multiply(amount, times))

    def raise_to(self, symbol: Symbol, value: Value) -> None:
        (self.add if symbol in self.tallies.axes.into else super().raise_to)(symbol, value)

    # Splitting and merging

    def rows(self, index: Index) -> Self:
        twin = super().rows(index)
        twin.origin = self.origin.take(index)
        return twin

    def unite(self, parts: Sequence[Self]) -> None:
        origin = np.concatenate([part.origin for part in parts])
        super().unite(parts)
        self.origin = origin

    def draw(self, symbol: Symbol, roll: Rollable, numbers: list[Value], site: int) -> None:
        if self.size:
            lumped = self.builder.lumping.lumped(symbol, roll)
            rows, outcomes, chances = self.outcomes(lumped, numbers)
            self.become(self.rows(rows))
            self.chance *= chances
            self.is_split = True
            self.write(symbol, outcomes)

    def merge_rows(self, live: Symbols) -> None:
        self.forget(live)
        if self.is_split:
            self.merge_paths()

    def merge_paths(self, is_end: bool = False) -> None:
        """Paths that agree in every variable lead to one new state, where a new path starts."""
        if not self.size:
            return
        builder = self.builder
        self.budget.spend(100_000 + self.size * (50 + 2 * len(self.columns)))
        builder.paths += self.size
        examples, target = distinct(hash_rows(self.columns.items(), self.size))
        likeliest = np.zeros(len(examples))
        np.maximum.at(likeliest, target, builder.likeliest.take(self.origin) * self.chance)
        at_random = summed(target, builder.at_random.take(self.origin) * self.chance)
        is_kept = np.maximum(at_random, likeliest) >= (0 if is_end else builder.least_reach)
        states = np.empty(len(examples), np.int32)
        states[is_kept] = builder.new_states(at_random[is_kept], likeliest[is_kept])
        if not is_kept.all():
            bound = builder.model.upper_bound(self.rows(examples[~is_kept]))
            states[~is_kept] = builder.pruned_states(bound)
        reward = self.added.pop(_REWARD, 0)
        builder.steps.append(ChanceNodes(self.origin, states.take(target), self.chance, reward))
        examples, states = examples[is_kept], states[is_kept]
        self.become(self.rows(examples))
        self.origin, self.chance, self.is_split = states, np.ones(self.size), False

    def decide(self, symbol: Symbol, decision: Decision) -> None:
        """The rows have just been merged, so each is a state of its own."""
        builder, size, options = self.builder, self.size, decision.options
        if not size or (self.stage == 1 and decision.choice in builder.model.gone_by):
            self.write(symbol, decision.default)
            return
        nodes = DecisionNodes(
            self.origin,
            options,
            builder.size,
            slice(builder.decisions, builder.decisions + size),
            decision.choice,
            self.stage,
            symbol,
            decision.facts,
            dict(self.columns),
        )
        builder.steps.append(nodes)
        builder.default.append(array_of(decision.default, size).astype(np.int16))
        builder.decisions += size
        self.become(self.rows(np.tile(np.arange(size), options)))
        self.origin = builder.new_states(
            builder.at_random.take(self.origin) / options,
            builder.likeliest.take(self.origin) * _DISCOUNT,
        )
        self.is_split = True
        answers = np.arange(options, dtype=fitting(options)).repeat(size)
        self.write(symbol, Column(answers, 0, options - 1))

    # Loops and rules

    def loop(self, rounds: LoopPlan, site: int) -> None:
        rows, finished, visited = self, [], _Visited()
        builder, paths_per_row = self.builder, 0.0
        while True:
            rounds.before(rows, site)
            going = array_of(rounds.test(rows), rows.size) != 0
            if not going.all():
                finished.append(rows.rows((~going).nonzero()[0]))
                finished[-1].forget(rounds.live)
                rows = rows.rows(going.nonzero()[0])
            rows.forget(rounds.live_within)
            if not rounds.countdown:
                rows._close_cycles(visited)
            if not rows.size:
                break
            if rows.size * paths_per_row > _HOPELESS_PATHS:
                raise TooBigError
            self.budget.spend(2_000 * rounds.steps)
            progress.report("Finding the best play", self.budget.spent / self.budget.whole, 1)
            starting, paths = rows.size, builder.paths
            rounds.body.play(rows, site)
            paths_per_row = (builder.paths - paths) / starting
        self.unite([*finished, rows])

    def _close_cycles(self, visited: _Visited) -> None:
        """A row whose state has been followed already becomes a back edge to it."""
        self.merge_paths()
        builder, hashes = self.builder, hash_rows(self.columns.items(), self.size)
        self.budget.spend(100_000 + 150 * self.size + 4 * len(visited))
        earlier = visited.find(hashes)
        is_old = earlier >= 0
        if builder.least_reach:
            is_old &= builder.reach(self.origin) <= _REVISIT * builder.reach(earlier.clip(0))
        visited.add(hashes[~is_old], self.origin[~is_old])
        if count := int(np.count_nonzero(is_old)):
            places = slice(builder.back_edges, builder.back_edges + count)
            builder.steps.append(BackEdges(self.origin[is_old], places))
            builder.loop_heads.append(earlier[is_old])
            builder.back_edges += count
            self.become(self.rows((~is_old).nonzero()[0]))

    def call(self, routine: Routine, live: Symbols, site: int, at: Span) -> None:
        if routine.depth > MAX_DEPTH:
            self.become(self.rows(np.empty(0, np.intp)))
        elif self.size and routine.depth and routine.name not in self.tallies.deciding:
            self._call_solved(routine, live, site, at)
        elif self.size:
            self.budget.spend(4_000 * routine.steps)
            self.play_keeping_locals(routine.play, live, site)

    def _call_solved(self, routine: Routine, live: Symbols, site: int, at: Span) -> None:
        """A recursive rule has too many paths to list. If it asks no choice, its odds will do."""
        builder, axes = self.builder, self.tallies.axes
        inputs = routine.inputs.difference(axes.into)
        self.merge_rows(live | inputs)
        if not self.size:
            return
        context = builder.solved.setdefault(
            self.stage,
            SolveContext(axes, self.budget, dict, dict, pruning=_PRUNING),
        )
        given = {symbol: self.read(symbol) for symbol in inputs}
        paths = PathFrame(self.rulebook, context, given, np.ones(self.size))
        paths.call(routine, routine.outputs, site, at)
        lost = 1 - summed(paths.origin, paths.chance, self.size)
        if lost.max() > 0:
            pruned = builder.pruned_states(np.full(self.size, np.inf))
            builder.steps.append(ChanceNodes(self.origin, pruned, lost.clip(0), 0))
        self.become(self.rows(paths.origin))
        self.chance, self.is_split = paths.chance, True
        for symbol, value in paths.columns.items():
            self.write(symbol, value)
        for symbol, value in paths.added.items():
            self.add(symbol, value)

    def python(self, play: Play, inputs: Symbols, site: int) -> None:
        raise NoBestError("the best play can be found only for a game in rule text.")
