"""Frames whose rows are paths, each from some state to another, with its chance.

What a procedure can do is worked out once for each value of its inputs, and then reused. These are
the procedure summaries of Sharir and Pnueli (1981).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from simcore.arrays import Floats, Index
from simcore.compiler.ir import NOTHING, STEPS, Symbol, Symbols
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.runtime.batch import Batch, BatchFrame, JourneyRows, odds_by_row
from simcore.runtime.frame import (
    MAX_DEPTH,
    MAX_STEPS,
    LoopPlan,
    Play,
    Rollable,
    Routine,
    too_deep,
    too_long,
)
from simcore.solvers.exact.joints import (
    JointDistribution,
    SparseTransitions,
    TallyAxes,
    likely,
    propagate,
    stacked,
    trimmed,
)
from simcore.solvers.exact.weighted import (
    MAX_STATES,
    Budget,
    Hashes,
    TooBigError,
    WeightedFrame,
    concatenate,
    distinct,
    hash_rows,
    ranges,
    summed,
)
from simcore.syntax.source import Span
from simcore.vector.columns import Column, Value, array_of, gather, mask_of, value_of
from simcore.vector.operations import maximum, multiply

#: A case is worked out again, to less likely paths, once it matters this many times more.
_SLACK = 30
#: More than the logarithm of any chance that is kept.
_SPAN = 1_024.0


class ProcedureSummary:
    """A case is one value of the inputs. Each has a run of paths, the likeliest first."""

    def __init__(self) -> None:
        #: What each path sets, what it adds, and its chance.
        self.columns: dict[Symbol, Value] = {}
        self.added: dict[Symbol, Value] = {}
        self.chance: Floats = np.empty(0)
        self._keys: Floats = np.empty(0)
        self._hashes: Hashes = np.empty(0, np.uint64)
        self._weights: Floats = np.empty(0)
        self._firsts = np.zeros(1, np.intp)
        self._order = np.empty(0, np.intp)

    def find(self, hashes: Hashes, weights: Floats) -> Index:
        """The number of each case, or -1 if it is not known well enough for its weight."""
        if not len(self._hashes):
            return np.full(len(hashes), -1)
        near = self._order.take(self._hashes.searchsorted(hashes, "right", self._order) - 1)
        known = (self._hashes.take(near) == hashes) & (weights <= _SLACK * self._weights.take(near))
        return np.asarray(np.where(known, near, -1))

    def learn(
        self,
        hashes: Hashes,
        weights: Floats,
        case: Index,
        chance: Floats,
        columns: Mapping[Symbol, Value],
        added: Mapping[Symbol, Value],
    ) -> Index:
        """The paths come in `order_of` their case and chance. Gives the new cases' numbers."""
        known, sizes = len(self._hashes), [len(self.chance), len(chance)]
        self.columns = concatenate([self.columns, columns], sizes) if sizes[0] else dict(columns)
        self.added = concatenate([self.added, added], sizes) if sizes[0] else dict(added)
        self._firsts = np.append(
            self._firsts, sizes[0] + np.bincount(case, None, len(hashes)).cumsum()
        )
        self._keys = np.append(self._keys, _keys_of(case + known, chance))
        self.chance = np.append(self.chance, chance)
        self._hashes, self._weights = (
            np.append(self._hashes, hashes),
            np.append(self._weights, weights),
        )
        self._order = self._hashes.argsort(kind="stable")
        return known + np.arange(len(hashes))

    def paths(self, case: Index, least: Floats, budget: Budget) -> tuple[Index, Index]:
        """For rows of these cases, each path that is at least so likely: its row, and its place."""
        first = self._firsts.take(case)
        ends = self._keys.searchsorted(_keys_of(case, np.clip(least, 1e-300, 1.5)), "right")
        count = np.maximum(ends - first, 0)
        budget.hold(4 * int(count.sum()))
        return np.arange(len(case)).repeat(count), ranges(first, count)


def _keys_of(case: Index, chance: Floats) -> Floats:
    return np.asarray(case * _SPAN - np.log(chance))


def order_of(case: Index, chance: Floats) -> Index:
    return _keys_of(case, chance).argsort()


_MANY_STEPS, _MANY_PARTS = 10_000, 32
#: After a round of so much work, it is worth seeing how many more there will be.
_HEAVY_ROUND = 1e8


@dataclass(frozen=True)
class Pruning:
    """How unlikely a path or a state must be to be left out."""

    #: Multiplies every threshold.
    scale: float = 1
    #: Below 1, a rule that plays itself is followed deeper than any one path deserves.
    depth_power: float = 1

    @property
    def least_path(self) -> float:
        return 4e-16 * self.scale

    def at_merging(self, states: int, scenarios: int) -> float:
        """The total chance of the least likely states, which are dropped each time they merge."""
        return min(2e-14 * (states + 20), 6e-11 * scenarios) * self.scale


@dataclass
class SolveContext:
    """What all the frames of one solve share."""

    axes: TallyAxes
    budget: Budget
    #: Plays a few journeys, which names an endless loop, and gives each loop's most rounds.
    trial_run: Callable[[], Mapping[Span, int]]
    #: Tells how far the work has come.
    report: Callable[[], object]
    #: How many scenarios are solved together.
    cells: int = 1
    pruning: Pruning = field(default_factory=Pruning)
    known: dict[object, ProcedureSummary] = field(default_factory=dict)
    depth_error: InputError | None = None
    steps: int = 0

    def count_steps(self, steps: int) -> None:
        """Sampling names a journey without end much sooner than solving would."""
        self.steps += steps
        if self.steps > _MANY_STEPS:
            self.trial_run()


class PathFrame(WeightedFrame):
    """At the top, a path starts from a state of `joints`. Within a rule, from one of its cases."""

    def __init__(
        self,
        rulebook: Rulebook,
        context: SolveContext,
        columns: dict[Symbol, Value],
        weights: Floats,
    ) -> None:
        super().__init__(rulebook, context.budget, columns, len(weights))
        self.context, self.held = context, context.axes.symbols
        #: Where each path starts, and how likely each such start is.
        self.origin, self.weights = np.arange(self.size), weights
        self.joints: list[JointDistribution] | None = None

    # Tallies that no rule reads

    def write(self, symbol: Symbol, value: Value) -> None:
        if symbol in self.context.axes.into:  # only ever on setting out
            self.add(symbol, value)
        else:
            super().write(symbol, value)

    def add(self, symbol: Symbol, amount: Value) -> None:
        axes = self.context.axes
        if symbol in axes.into:
            for count, times in axes.into[symbol]:
                self.add(count, multiply(amount, times))
        elif symbol in axes.maxima:
            self.added[symbol] = maximum(self.added.get(symbol, 0), amount)
        else:
            super().add(symbol, amount)

    def raise_to(self, symbol: Symbol, value: Value) -> None:
        (self.add if symbol in self.context.axes.into else super().raise_to)(symbol, value)

    # Splitting and merging

    def rows(self, index: Index) -> Self:
        twin = super().rows(index)
        twin.origin = self.origin.take(index, mode="wrap")
        return twin

    def mass(self) -> Floats:
        return self.chance * self.weights.take(self.origin)

    def unite(self, parts: Sequence[Self]) -> None:
        parts = [part for part in parts if part.size] or parts[:1]
        origins, weights, joints = [p.origin for p in parts], parts[0].weights, parts[0].joints
        if any(part.joints is not joints for part in parts):
            used = [np.bincount(part.origin).nonzero()[0] for part in parts]
            tops = np.cumsum([0, *map(len, used)])
            origins = [
                kept.searchsorted(o) + top
                for kept, o, top in zip(used, origins, tops, strict=False)
            ]
            weights = np.concatenate(
                [p.weights.take(kept) for p, kept in zip(parts, used, strict=True)]
            )
            joints = [
                stacked(list(zip(alike, used, strict=True)), self.budget)
                for alike in zip(*(part.joints or () for part in parts), strict=True)
            ]
        super().unite(parts)
        self.origin, self.weights, self.joints = np.concatenate(origins), weights, joints

    def draw(self, symbol: Symbol, roll: Rollable, numbers: list[Value], site: int) -> None:
        if self.size:
            rows, outcomes, chances = self.outcomes(roll, numbers)
            kept = (self.mass().take(rows) * chances >= self.context.pruning.least_path).nonzero()[
                0
            ]
            self.become(self.rows(rows.take(kept)))
            self.chance *= chances.take(kept)
            self.is_split = True
            self.write(symbol, gather(outcomes, kept))

    def merge_rows(self, live: Symbols) -> None:
        self.forget(live)
        if self.is_split and self.size:
            (self.merge if self.joints is None else self.advance)()

    def merge(self) -> None:
        """Paths from the same start that agree in everything become one."""
        keys = [
            *self.columns.items(),
            *((("added", symbol.key), v) for symbol, v in self.added.items()),
        ]
        self.budget.spend(60_000 + self.size * (30 + 2 * len(keys)))
        examples, rank = distinct(hash_rows([("", self.origin), *keys], self.size))
        if len(examples) < self.size:
            chance = summed(rank, self.chance)
            self.become(self.rows(examples))
            self.chance = chance
        self.is_split = False

    def advance(self) -> None:
        """The states that the paths come to become the starts of new ones."""
        assert self.joints is not None
        axes, budget = self.context.axes, self.budget
        for symbol in self.added.keys() - axes.symbols:
            self.read(symbol)
        budget.spend(150_000 + self.size * (50 + 2 * len(self.columns)))
        examples, target = distinct(hash_rows(self.columns.items(), self.size))
        weights = summed(target, self.mass())
        most_lost = self.context.pruning.at_merging(len(weights), self.context.cells)
        is_kept = likely(weights, most_lost)
        states = is_kept.nonzero()[0]
        if len(states) > MAX_STATES:
            raise TooBigError
        paths = is_kept.take(target).nonzero()[0]
        origin = self.origin.take(paths)
        if (origin[1:] < origin[:-1]).any():
            paths = paths.take(origin.argsort(kind="stable"))
        firsts = np.append(0, np.bincount(origin, minlength=len(self.weights)).cumsum())
        targets = (is_kept.cumsum() - 1).take(target.take(paths))
        moves = SparseTransitions(firsts, targets, self.chance.take(paths), len(states))
        joints = []
        for axis, joint in zip(axes.axes, self.joints, strict=True):
            amounts = [gather(self.added.get(count.symbol, 0), paths) for count in axis]
            adds = np.stack([array_of(a, len(paths)) for a in amounts], 1) if any(amounts) else None
            after = propagate(axis, joint, moves, adds if len(paths) else None, budget)
            joints.append(trimmed(after, most_lost) if adds is not None else after)
            budget.hold(sum(joint.chance.size for joint in joints) // 2)
        self.added = {}
        self.become(self.rows(examples.take(states)))
        self.origin, self.chance = np.arange(self.size), np.ones(self.size)
        self.weights, self.joints, self.is_split = weights.take(states), joints, False
        self.context.report()

    # Loops

    def loop(self, plan: LoopPlan, site: int) -> None:
        waiting, left = self._by_rounds_left(plan), []
        rows, number, countdown = self, 0, plan.countdown or STEPS
        while True:
            plan.before(rows, site)
            going = plan.test(rows)
            staying = (
                mask_of(going) if isinstance(going, Column) else np.full(rows.size, bool(going))
            )
            if not staying.all() or not rows.size:
                left.append(rows.rows((~staying).nonzero()[0]))
                left[-1].is_split = True
                left[-1].merge_rows(plan.live)
                rows = rows.rows(staying.nonzero()[0])
            if len(left) > _MANY_PARTS:
                left[0].unite(left[:])
                left[0].merge_rows(plan.live)
                del left[1:]
            if not (rows.size or waiting):
                break
            if waiting and (not rows.size or rows.read(countdown) == waiting[-1][0]):
                count, joining = waiting.pop()
                rows.unite([rows.rows(np.arange(rows.size)), joining])
                rows.write(countdown, count)
            number += 1
            self.context.count_steps(plan.steps)
            if number * plan.steps > MAX_STEPS:
                raise too_long(plan.at)
            self.budget.spend(2_000 * plan.steps)
            rows.forget(plan.live_within)
            before = self.budget.spent
            plan.body.play(rows, site)
            work = self.budget.spent - before
            if self.joints is not None and work > _HEAVY_ROUND:
                is_counted = plan.countdown and not isinstance(rows.read(countdown), Column)
                left_to_play = (
                    rows.read(countdown)
                    if is_counted
                    else self.context.trial_run().get(plan.at, 0) - number
                )
                assert not isinstance(left_to_play, Column)
                self.budget.expect(work * left_to_play)
        self.unite(left)

    def _by_rounds_left(self, plan: LoopPlan) -> list[tuple[int, Self]]:
        """Those with fewer rounds to play wait for the rest, so that all end together and merge."""
        if not plan.countdown:
            return []
        times = self.read(plan.countdown)
        if not isinstance(times, Column) or len(counts := np.unique(times.values.clip(0))) > 200:
            return []
        self.merge_rows(plan.live_within | plan.live)
        left = array_of(self.read(plan.countdown), self.size)
        waiting = [(int(n), self.rows((left == n).nonzero()[0])) for n in counts if n]
        self.become(self.rows((left <= 0).nonzero()[0]))
        return waiting

    # Rules

    def call(self, routine: Routine, live: Symbols, site: int, at: Span) -> None:
        if routine.depth > MAX_DEPTH:
            if not routine.rolls and self.size:
                raise too_deep(routine.name, at)
            self.context.depth_error = too_deep(routine.name, at)
            self.become(self.rows(np.empty(0, np.intp)))
        elif not routine.rolls or (
            routine.is_long and self.joints is not None and not routine.depth
        ):
            self.budget.spend(2_000 * routine.steps)
            self.context.count_steps(routine.steps)
            self.play_keeping_locals(routine.play, live, site)
        else:
            inputs = routine.inputs.difference(self.context.axes.into)
            self.merge_rows(live | inputs)
            power = self.context.pruning.depth_power if routine.depth else 1
            self.apply_summary(
                routine, lambda cases: routine.play(cases, site), inputs, routine.outputs, power
            )

    def python(self, play: Play, inputs: Symbols, site: int) -> None:
        _replay(self, play, inputs, site)

    def apply_summary(
        self,
        key: object,
        play: Callable[["PathFrame"], None],
        inputs: Symbols,
        outputs: Symbols,
        power: float,
    ) -> None:
        """Compose each path with the procedure's summary, which is extended to any new cases."""
        if not self.size:
            return
        known = self.context.known.setdefault(key, ProcedureSummary())
        given = {symbol: self.read(symbol) for symbol in inputs}
        hashes = hash_rows(given.items(), self.size)
        examples, rank = distinct(hashes)
        mass = self.mass()
        weights = summed(rank, mass if power == 1 else mass * self.chance ** (power - 1))
        weights = weights if power == 1 else np.minimum(weights, self.weights.max())
        hashes = hashes.take(examples)
        cases = known.find(hashes, weights)
        if len(new := (cases < 0).nonzero()[0]):
            columns = {symbol: gather(value, examples.take(new)) for symbol, value in given.items()}
            found = PathFrame(self.rulebook, self.context, columns, weights.take(new))
            play(found)
            found.is_split = True
            found.merge_rows(outputs)
            found = found.rows(order_of(found.origin, found.chance))
            cases[new] = known.learn(
                hashes.take(new),
                found.weights,
                found.origin,
                found.chance,
                found.columns,
                found.added,
            )
            self.budget.spend(200_000 + 60 * found.size + len(known.chance) * (4 + len(outputs)))
            self.budget.hold(len(known.chance) * 4)
        self.budget.spend(150_000 + self.size * (120 + 2 * len(inputs)))
        rows, paths = known.paths(
            cases.take(rank), self.context.pruning.least_path / mass, self.budget
        )
        for symbol in known.columns:
            self.columns.pop(symbol, None)
        self.become(self.rows(rows))
        self.chance *= known.chance.take(paths)
        self.is_split = True
        for symbol, value in known.columns.items():
            self.write(symbol, gather(value, paths))
        for symbol, value in known.added.items():
            self.add(symbol, gather(value, paths))


# A rule in Python keeps values of its own, so it cannot be split at a roll. It is replayed down
# every path instead. Each row follows a script of outcomes. Past the script's end it takes one
# outcome, and leaves a longer script for each of the others, for the next pass.

_WORK_PER_PATH, _WORK_PER_PASS = 500, 3e6


class _UnforeseenError(BaseException):
    """The rule wants a name that its cases were not told apart by. No rule may catch this."""

    def __init__(self, symbol: Symbol) -> None:
        self.symbol = symbol


def _replay(paths: PathFrame, play: Play, live: Symbols, site: int) -> None:
    """What a rule reads shows only as it is played, so it starts again whenever it reads more."""
    tried = (key for key in reversed(paths.context.known) if isinstance(key, tuple))
    reads: Symbols = next((key[1] for key in tried if key[0] is play), NOTHING)
    live = live.difference(paths.context.axes.into, [STEPS])
    while True:
        every = partial(_every_path, play, live - reads, site)
        try:
            return paths.apply_summary((play, reads), every, reads, reads, 1)
        except _UnforeseenError as unforeseen:
            reads |= {unforeseen.symbol}


@dataclass
class _Scripts:
    outcomes: NDArray[np.int64]
    length: Index
    #: The case that each starts from, and its chance so far.
    case: Index
    chance: Floats


class _ReplayFrame(BatchFrame):
    unforeseen: Symbols = NOTHING

    def fetch(self, symbol: Symbol) -> Value:
        if symbol in self.unforeseen:
            raise _UnforeseenError(symbol)
        return 0

    def write(self, symbol: Symbol, value: Value) -> None:
        self.fetch(symbol)  # the paths that leave it alone must know what it was
        super().write(symbol, value)


def _every_path(play: Play, unforeseen: Symbols, site: int, cases: PathFrame) -> None:
    size, parts, rng = cases.size, [], np.random.default_rng(0)
    scripts: _Scripts | None = _Scripts(
        np.zeros((size, 1), np.int64), np.zeros(size, np.intp), np.arange(size), np.ones(size)
    )
    while scripts:
        cases.budget.spend(_WORK_PER_PASS)
        dice = _ScriptedDice(
            scripts, cases.weights / cases.context.pruning.least_path, cases.budget, rng
        )
        part = cases.rows(scripts.case)
        keys = np.zeros(part.size, np.uint32)
        batch = Batch(dice, counts_each=True)
        played = _ReplayFrame(batch, cases.rulebook, part.size, dict(part.columns), keys)
        played.unforeseen = unforeseen
        play(played, site)
        part.chance = scripts.chance
        for symbol in played.written - {STEPS}:
            part.write(symbol, played.columns[symbol])
        for symbol in played.added.keys() - {STEPS}:
            part.add(symbol, played.added[symbol])
        part.held |= {*part.added, *(symbol for symbol in part.columns if symbol.is_local)}
        part.merge()
        parts.append(part)
        cases.budget.hold(4 * sum(part.size for part in parts))
        scripts = dice.left()
    cases.unite(parts)
    cases.held = cases.held.union(*(part.held for part in parts))


class _ScriptedDice:
    """Scripted dice. `weights` has each case's chance, in units of the least likely path kept."""

    def __init__(
        self, scripts: _Scripts, weights: Floats, budget: Budget, rng: np.random.Generator
    ) -> None:
        self._scripts, self._weights, self._budget, self._rng = scripts, weights, budget, rng
        self._next = np.zeros(len(scripts.length), np.intp)
        self._left: list[_Scripts] = []
        self._waiting = 0

    def draw(self, rows: JourneyRows, roll: Rollable, numbers: list[Value], site: int) -> Value:
        scripts, slots = self._scripts, rows.slots
        active = np.arange(rows.size) if rows.active is None else rows.active.nonzero()[0]
        who = slots.take(active)
        at = self._next.take(who)
        self._next[who] += 1
        if len(fresh := (at >= scripts.length.take(who)).nonzero()[0]):
            fresh_numbers = [gather(number, active.take(fresh)) for number in numbers]
            self._branch(rows, roll, fresh_numbers, who.take(fresh), at.take(fresh))
        thrown = np.full(rows.size, scripts.outcomes[who[0], at[0]])
        thrown[active] = scripts.outcomes[who, at]
        return value_of(thrown)

    def _branch(
        self, rows: JourneyRows, roll: Rollable, numbers: list[Value], who: Index, at: Index
    ) -> None:
        scripts = self._scripts
        rolls, which = odds_by_row(rows.rulebook, roll, numbers, len(who), None)
        sizes = np.array([len(odds.outcomes) for odds in rolls])
        firsts, counts = (sizes.cumsum() - sizes).take(which), sizes.take(which)
        depth = max(scripts.outcomes.shape[1], int(at.max()) + 1)
        self._budget.hold(max(int(counts.sum()) * 4, len(scripts.length) * depth))
        scripts.outcomes = _padded(scripts.outcomes, depth)
        outcomes = np.concatenate([odds.outcomes for odds in rolls])
        chances = np.concatenate([odds.chances for odds in rolls])

        # A random choice, since the likeliest outcome could be to roll again for ever.
        chosen = chances.cumsum().searchsorted(which + self._rng.random(len(who)))
        chosen = chosen.clip(firsts, firsts + counts - 1)
        way, parent = ranges(firsts, counts), who.repeat(counts)
        chance = scripts.chance.take(parent) * chances.take(way)
        mass = chance * self._weights.take(scripts.case.take(parent))
        others = ((way != chosen.repeat(counts)) & (mass >= 1)).nonzero()[0]
        self._waiting += len(others)
        self._budget.spend(len(others) * _WORK_PER_PATH)
        self._budget.hold(self._waiting * max(depth, 8))
        parent, place = parent.take(others), at.repeat(counts).take(others)
        longer = scripts.outcomes.take(parent, axis=0)
        longer[np.arange(len(others)), place] = outcomes.take(way.take(others))
        self._left.append(_Scripts(longer, place + 1, scripts.case.take(parent), chance[others]))
        scripts.outcomes[who, at] = outcomes.take(chosen)
        scripts.chance[who] *= chances.take(chosen)

    def left(self) -> _Scripts | None:
        if not self._waiting:
            return None
        depth = self._scripts.outcomes.shape[1]
        return _Scripts(
            np.concatenate([_padded(scripts.outcomes, depth) for scripts in self._left]),
            np.concatenate([scripts.length for scripts in self._left]),
            np.concatenate([scripts.case for scripts in self._left]),
            np.concatenate([scripts.chance for scripts in self._left]),
        )


def _padded(outcomes: NDArray[np.int64], depth: int) -> NDArray[np.int64]:
    short = depth - outcomes.shape[1]
    return np.pad(outcomes, ((0, 0), (0, short))) if short else outcomes
