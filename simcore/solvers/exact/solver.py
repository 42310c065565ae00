"""Solving for some measures: the walker's own walk, with chances in place of journeys."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

from simcore import progress
from simcore.arrays import Floats
from simcore.compiler import ir
from simcore.compiler.given import NotUniformError
from simcore.compiler.ir import CELL, FATE, Symbol
from simcore.compiler.measure import FATES, Measure
from simcore.compiler.watch import Watch
from simcore.errors import InputError
from simcore.runtime.histogram import Histogram, Spread, merged_spreads
from simcore.runtime.interpreter import evaluator
from simcore.runtime.parallel import WORTH_A_WORKER, in_parallel
from simcore.runtime.runner import play_block
from simcore.runtime.scenario import Scenario
from simcore.runtime.trip import CompiledStage, CompiledTrip, trip_for
from simcore.solvers.exact.joints import Joint, TallyAxes
from simcore.solvers.exact.paths import PathFrame, SolveContext
from simcore.solvers.exact.replay import replayed
from simcore.solvers.exact.weighted import Budget, TooBigError, distinct, hash_rows, ranges, summed
from simcore.syntax.source import Span
from simcore.vector.columns import Value, array_of, gather, value_of

#: Measures share the work on states, and scenarios that on rules, but each takes memory.
_MEASURES_AT_ONCE, _CELLS_AT_ONCE = 8, 8
#: If more than this is lost, rules that play themselves are followed deeper.
_MOST_LOST = 1e-7
_DEPTH_POWERS = (1, 0.5, 0.2, 0.05)
_START = ir.internal("start")


def solve(
    scenarios: Sequence[Scenario], measures: Sequence[Measure], workers: int | None = None
) -> dict[str, Spread]:
    """The spread of each measure, and of the fates. Each sums to 1, less what was pruned."""
    jobs = [
        (
            range(len(scenarios))[first : first + _CELLS_AT_ONCE],
            measures[own : own + _MEASURES_AT_ONCE],
        )
        for first in range(0, len(scenarios), _CELLS_AT_ONCE)
        for own in range(0, max(1, len(measures)), _MEASURES_AT_ONCE)
    ]

    def together(cells: Sequence[int], own: Sequence[Measure]) -> list[tuple[str, Spread]]:
        some = [scenarios[cell] for cell in cells]
        try:
            spreads = _solved(some, own)
        except NotUniformError as differing:
            groups = differing.groups(cells)
        except TooBigError:
            if len(cells) == 1:
                raise
            groups = [[cell] for cell in reversed(cells)]
        else:
            return [
                (measure.name, Spread(spread.every.placed(cells), spread.arrivals.placed(cells)))
                for measure, spread in zip(own, spreads, strict=True)
            ]
        return [part for group in groups for part in together(group, own)]

    def job(part: tuple[range, Sequence[Measure]]) -> list[tuple[str, Spread]]:
        cells, own = part
        return together(cells, [*own, *[FATES] * (own[:1] == measures[:1])])

    found: dict[str, list[Spread]] = {}
    for parts in in_parallel(job, jobs, len(jobs) * WORTH_A_WORKER, workers, "SolveContext"):
        for symbol, spread in parts:
            found.setdefault(symbol, []).append(spread)
    return {symbol: merged_spreads(parts) for symbol, parts in found.items()}


def _solved(scenarios: Sequence[Scenario], measures: Sequence[Measure]) -> list[Spread]:
    trip = trip_for(scenarios, [measure.asked for measure in measures], Watch())
    is_recursive = any(p.is_recursive for s in trip.program.stages for p in s.procedures)
    budget = Budget()
    scout = cache(lambda: play_block(scenarios, range(300), 0, measures).longest)
    for power in _DEPTH_POWERS:
        solver = _Solver(scenarios, trip, budget, power, scout)
        spreads = solver.spreads()
        kept = np.bincount(spreads[-1].every.scenario, spreads[-1].every.weight, len(scenarios))
        if kept.min() > 1 - _MOST_LOST or not is_recursive:
            break
        scout()
    if kept.min() < 1 - 100 * _MOST_LOST:
        raise solver.cut_short or TooBigError()
    return spreads


class _Solver:
    """Each stage is solved alone, from each state that can be handed to it, and then joined on."""

    def __init__(
        self,
        scenarios: Sequence[Scenario],
        trip: CompiledTrip,
        budget: Budget,
        power: float,
        scout: Callable[[], Mapping[Span, int]],
    ) -> None:
        self._book, self._cells = scenarios[0].rulebook, len(scenarios)
        self._trip, self._budget, self._power = trip, budget, power
        self.scout = scout
        self.cut_short: InputError | None = None

    def spreads(self) -> list[Spread]:
        trip = self._trip
        needs = [
            sorted(ir.reads(term) & trip.program.joins.keys()) for term in trip.program.answers
        ]
        so_far: list[PathFrame] = []
        for ready in trip.stages:
            solving = self._solving(ready, needs)
            if ready is trip.stages[0]:
                start = {CELL: value_of(np.arange(self._cells))}
                so_far = [
                    PathFrame(self._book, solving, dict(start), np.ones(self._cells)) for _ in needs
                ]
            self._join(ready, solving, so_far, needs)
        spreads = []
        for rows, answer in zip(so_far, trip.answers, strict=True):
            cells, values, fates = (
                array_of(value, rows.size)
                for value in (rows.read(CELL), answer(rows), rows.read(FATE))
            )
            every = Histogram(cells.astype(np.intp), values.astype(float), rows.chance)
            spreads.append(
                Spread(every, Histogram(every.scenario, every.value, rows.chance * (fates == 0)))
            )
        return spreads

    def _solving(self, ready: CompiledStage, needs: Sequence[Sequence[Symbol]]) -> SolveContext:
        axes = TallyAxes(
            ready.stage, [[ready.stage.terms[symbol] for symbol in symbols] for symbols in needs]
        )
        budget = self._budget

        def report() -> None:
            progress.report("SolveContext", budget.spent / budget.whole, 1)

        return SolveContext(axes, budget, self.scout, report, replayed, self._cells, self._power)

    def _join(
        self,
        ready: CompiledStage,
        solving: SolveContext,
        so_far: list[PathFrame],
        needs: Sequence[Sequence[Symbol]],
    ) -> None:
        """Each measure's paths so far go on through one more stage."""
        handed = sorted(
            {CELL}
            | (so_far[0].columns.keys() & self._trip.kept) - {FATE, *self._trip.program.joins}
        )
        going, stopped = [], []
        for rows in so_far:
            fates = array_of(rows.read(FATE), rows.size)
            going.append(rows.rows((fates == 0).nonzero()[0]))
            stopped.append(rows.rows(fates.nonzero()[0]))
        starts = going[0].rows(np.empty(0, np.intp))
        starts.unite([rows.rows(np.arange(rows.size)) for rows in going])
        if not starts.size:
            return
        examples, start_of = distinct(hash_rows(((n, starts.read(n)) for n in handed), starts.size))
        weights = summed(start_of, starts.chance) / len(going)
        ends = self._played(
            ready, solving, {n: gather(starts.read(n), examples) for n in handed}, weights
        )
        first = 0
        for place, (rows, symbols) in enumerate(zip(going, needs, strict=True)):
            own = self._answered(ends, ready, place, symbols)
            counts = np.bincount(own.origin, minlength=len(examples))
            start = start_of[first : first + rows.size]
            first += rows.size
            self._budget.hold(4 * int(counts.take(start).sum()))
            onward = ranges((counts.cumsum() - counts).take(start), counts.take(start))
            rows = rows.rows(np.arange(rows.size).repeat(counts.take(start)))
            rows.chance *= (own.chance / weights.take(own.origin)).take(onward)
            for symbol, column in own.columns.items():
                value = gather(column, onward)
                is_joined = symbol in symbols and ready is not self._trip.stages[0]
                rows.columns[symbol] = (
                    self._trip.joined(rows, symbol, rows.read(symbol), value)
                    if is_joined
                    else value
                )
            rows.unite([rows.rows(np.arange(rows.size)), stopped[place]])
            rows.forget(frozenset([CELL, FATE, *symbols]) | ready.stage.carried)
            rows.merge()
            so_far[place] = rows

    def _played(
        self,
        ready: CompiledStage,
        solving: SolveContext,
        handed: dict[Symbol, Value],
        weights: Floats,
    ) -> PathFrame:
        columns = {**handed, _START: value_of(np.arange(len(weights)))}
        states = PathFrame(self._book, solving, columns, weights)
        states.held |= {_START}
        states.joints = [
            Joint(np.zeros((1, len(axis)), np.int64), weights[:, None])
            for axis in solving.axes.axes
        ]
        ready.start(states, 0)
        ready.body(states, 0)
        states.is_split = True
        states.gather(ir.reads(*ready.stage.terms.values()) | ready.stage.carried | {FATE})
        self.cut_short = self.cut_short or solving.cut_short
        return states

    def _answered(
        self, ends: PathFrame, ready: CompiledStage, place: int, symbols: Sequence[Symbol]
    ) -> PathFrame:
        """From each start, in order: the chance of each value of one measure's terms."""
        axes = ends.solving.axes
        axis, terms = axes.questions[place]
        rows = ends.rows(np.arange(ends.size))
        rows.forget(ir.reads(*terms) | ready.stage.carried | {FATE})
        examples, rank = distinct(hash_rows(rows.columns.items(), rows.size))
        if axis is None or not ends.joints:
            chance = summed(rank, ends.mass(), len(examples))[:, None]
        else:
            chance = np.zeros((len(examples), len(ends.joints[axis].values)))
            np.add.at(chance, rank, ends.joints[axis].chance[ends.origin])
        # Only what can happen is worked out, or a guarded division could still fail.
        state, column = chance.nonzero()
        rows = rows.rows(examples.take(state))
        if axis is not None and ends.joints:
            for count, values in zip(axes.axes[axis], ends.joints[axis].values.T, strict=True):
                rows.columns[count.symbol] = value_of(values.take(column))
        rows.chance, rows.origin = (
            chance[state, column],
            array_of(rows.read(_START), rows.size).astype(np.intp),
        )
        found = {symbol: evaluator(term)(rows) for symbol, term in zip(symbols, terms, strict=True)}
        rows.columns = {
            symbol: rows.read(symbol) for symbol in (FATE, *sorted(ready.stage.carried))
        } | found
        rows.merge()
        return rows.rows(rows.origin.argsort(kind="stable"))
