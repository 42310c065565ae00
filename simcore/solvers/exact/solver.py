"""The top level: each stage is solved alone, the stages are joined, and pruning is checked.

Paths too unlikely to matter are pruned. If what was pruned could still move the digits that are
shown, the solver goes round again and prunes less, and in the end refuses.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial, reduce
from math import inf

import numpy as np

from simcore import progress
from simcore.arrays import LIMIT, Floats
from simcore.compiler import ir
from simcore.compiler.cells import NotUniformError
from simcore.compiler.ir import CELL, FATE, Operator, Program, Symbol
from simcore.compiler.measure import FATES, Measure
from simcore.compiler.passes.merge_tallies import Accumulator, over_accumulators
from simcore.compiler.passes.range_analysis import largest_answers
from simcore.compiler.watch import Watch
from simcore.dice.pools import LAST_EXPLOSION, Pool
from simcore.errors import InputError, quoted
from simcore.runtime.expressions import evaluator
from simcore.runtime.histogram import Histogram, Spread, merged_spreads
from simcore.runtime.parallel import WORTH_A_WORKER, in_parallel
from simcore.runtime.runner import no_cycle_collection, play_block
from simcore.runtime.scenario import Scenario
from simcore.runtime.trip import CompiledStage, CompiledTrip, trip_for
from simcore.solvers.exact.joints import JointDistribution, TallyAxes
from simcore.solvers.exact.paths import PathFrame, Pruning, SolveContext
from simcore.solvers.exact.weighted import Budget, TooBigError, distinct, hash_rows, ranges, summed
from simcore.syntax.source import Span
from simcore.vector.columns import Value, array_of, gather, value_of

#: Measures share the work on states, and scenarios that on rules, but each takes memory.
_MEASURES_AT_ONCE, _CELLS_AT_ONCE = 8, 8
#: If more than this is pruned, rules that play themselves are followed deeper.
_MAX_PRUNED = 1e-7
_DEPTH_POWERS = (1, 0.5, 0.2, 0.05)
#: A sum of chances that falls short of 1 by less than this shows nothing, as it may be rounding.
_ROUNDING = 1e-13
#: The share of a mean, and of a variance, that pruning may move at the very worst. A figure is
#: shown to three digits. One below `_SMALL` is taken to be that large.
_MEAN_TOLERANCE, _VARIANCE_TOLERANCE, _SMALL = 1e-4, 1e-2, 0.1
_REFINEMENTS = 3
_START = ir.internal("start")


def solve(
    scenarios: Sequence[Scenario], measures: Sequence[Measure], workers: int | None = None
) -> dict[str, Spread]:
    """The distribution of each measure, and of the fates. Each sums to 1, less what was pruned."""
    jobs = [
        (
            range(len(scenarios))[first : first + _CELLS_AT_ONCE],
            measures[start : start + _MEASURES_AT_ONCE],
        )
        for first in range(0, len(scenarios), _CELLS_AT_ONCE)
        for start in range(0, max(1, len(measures)), _MEASURES_AT_ONCE)
    ]

    def together(cells: Sequence[int], some: Sequence[Measure]) -> list[tuple[str, Spread]]:
        try:
            with no_cycle_collection():
                spreads = _solve_to_tolerance([scenarios[cell] for cell in cells], some)
        except NotUniformError as differing:
            groups = differing.groups(cells)
        except TooBigError:
            if len(cells) == 1:
                raise
            groups = [[cell] for cell in reversed(cells)]
        else:
            return [
                (measure.name, Spread(spread.every.placed(cells), spread.arrivals.placed(cells)))
                for measure, spread in zip(some, spreads, strict=True)
            ]
        return [part for group in groups for part in together(group, some)]

    def job(part: tuple[range, Sequence[Measure]]) -> list[tuple[str, Spread]]:
        cells, group = part
        return together(cells, [*group, *[FATES] * (group[:1] == measures[:1])])

    found: dict[str, list[Spread]] = {}
    for parts in in_parallel(job, jobs, len(jobs) * WORTH_A_WORKER, workers, "Solving"):
        for name, spread in parts:
            found.setdefault(name, []).append(spread)
    return {name: merged_spreads(parts) for name, parts in found.items()}


def _solve_to_tolerance(scenarios: Sequence[Scenario], measures: Sequence[Measure]) -> list[Spread]:
    """Prune less and less, until what is pruned cannot move any figure."""
    trip = trip_for(scenarios, [measure.asked for measure in measures], Watch())
    if len(trip.stages) > 1:
        trip = CompiledTrip(_sum_before_joining(trip.program))
    trial_run = cache(lambda: play_block(scenarios, range(300), 0, measures).longest)
    solver = _Solver(scenarios, trip, trial_run)
    spreads = solver.solve()
    steps = largest_answers(trip.program, scenarios[0].rulebook)
    for _ in range(_REFINEMENTS):
        allowed = [
            _allowed_loss(spread.every, step) for spread, step in zip(spreads, steps, strict=True)
        ]
        pruned = solver.pruned(spreads)
        # Exploding dice have lost their rarest totals already, however little is pruned here.
        if solver.has_exploding_dice() and any(
            _allowed_loss(spread.every, 0) < LAST_EXPLOSION for spread in spreads
        ):
            break
        if pruned <= min(allowed):
            return spreads
        solver.pruning = replace(
            solver.pruning, scale=solver.pruning.scale * min(allowed) / pruned / 100
        )
        try:
            spreads = solver.solve()
        except InputError:  # the rarest journeys have too many states, or numbers past the limit
            break
    name = measures[allowed.index(min(allowed))].name
    raise TooBigError(
        f"{quoted(name)} cannot be solved exactly: journeys too rare to follow could change the "
        f'answer. If it can grow very large, cap it, as in --metric "min({name}, 1000)".'
    )


def _allowed_loss(histogram: Histogram, largest_step: float) -> float:
    """The chance that may be pruned, if pruned journeys have values as large as any known."""
    allowed = inf
    for scenario in np.unique(histogram.scenario).tolist():
        part = histogram.of(scenario)
        counted = (np.abs(part.value) <= LIMIT) & (part.weight > 0)
        values, weights = part.value[counted], part.weight[counted]
        if len(values):
            mean = float(np.average(values, weights=weights))
            variance = float(np.average((values - mean) ** 2, weights=weights))
            spread = float(np.abs(values - mean).max())
            largest = min(max(largest_step - abs(mean), spread, 1), LIMIT)
            for_mean = _MEAN_TOLERANCE * max(abs(mean), _SMALL) / largest
            for_variance = _VARIANCE_TOLERANCE * max(variance, _SMALL) / largest**2
            allowed = min(allowed, float(weights.sum()) * min(for_mean, for_variance))
    return allowed


def _sum_before_joining(program: Program) -> Program:
    """Totals over the stages that are only wanted added up are added within each stage.

    The stages are then joined by one number, and not by the joint distribution of several.
    """
    added = {total: ir.Update.ADD for total, how in program.joins.items() if how == "+"}
    sums: set[Accumulator] = set()
    answers = [over_accumulators(answer, added, sums) for answer in program.answers]

    def summed_in(stage: ir.Stage) -> ir.Stage:
        terms = {total: term for total, term in stage.terms.items() if total not in added}
        for accumulator in sums:
            parts = (
                ir.op(Operator.MUL, stage.terms[total], times)
                for total, times in accumulator.weights
            )
            terms[accumulator.symbol] = reduce(partial(ir.op, Operator.ADD), parts)
        return replace(stage, terms=terms)

    joins = {**program.joins, **{accumulator.symbol: "+" for accumulator in sums}}
    return replace(program, stages=[*map(summed_in, program.stages)], joins=joins, answers=answers)


class _Solver:
    """Each stage is solved alone, from each state that can be handed to it, and then joined on."""

    def __init__(
        self,
        scenarios: Sequence[Scenario],
        trip: CompiledTrip,
        trial_run: Callable[[], Mapping[Span, int]],
    ) -> None:
        self._book, self._cells = scenarios[0].rulebook, len(scenarios)
        self._trip, self._trial_run, self._budget = trip, trial_run, Budget()
        self._depth_error: InputError | None = None
        self.pruning = Pruning()

    def solve(self) -> list[Spread]:
        """A rule that plays itself splits into very many unlikely paths, so it may need more."""
        stages = self._trip.program.stages
        is_recursive = any(
            procedure.is_recursive for stage in stages for procedure in stage.procedures
        )
        for power in (
            candidate for candidate in _DEPTH_POWERS if candidate <= self.pruning.depth_power
        ):
            self.pruning, self._depth_error = replace(self.pruning, depth_power=power), None
            spreads = self._spreads()
            if self.pruned(spreads) < _MAX_PRUNED or not is_recursive:
                break
            self._trial_run()
        if self.pruned(spreads) > 100 * _MAX_PRUNED:
            raise self._depth_error or TooBigError()
        return spreads

    def pruned(self, spreads: Sequence[Spread]) -> float:
        """The most that any scenario has lost. Where rounding hides that, an estimate of it."""
        kept = [
            np.bincount(spread.every.scenario, spread.every.weight, self._cells)
            for spread in spreads
        ]
        lost = 1 - float(np.min(kept))
        return lost if lost > _ROUNDING else _ROUNDING * self.pruning.scale

    def has_exploding_dice(self) -> bool:
        played = (s for stage in self._trip.program.stages for s in stage.statements(True))
        return any(
            draw.dice.explodes
            if isinstance(draw.dice, Pool)
            else "!" in str(self._book.tables[draw.dice.table].dice)
            for draw in played
            if isinstance(draw, ir.Draw)
        )

    def _spreads(self) -> list[Spread]:
        trip = self._trip
        needs = [
            sorted(ir.reads(term) & trip.program.joins.keys()) for term in trip.program.answers
        ]
        so_far: list[PathFrame] = []
        for compiled in trip.stages:
            context = self._context(compiled, needs)
            if compiled is trip.stages[0]:
                start = {CELL: value_of(np.arange(self._cells))}
                so_far = [
                    PathFrame(self._book, context, dict(start), np.ones(self._cells)) for _ in needs
                ]
            self._join(compiled, context, so_far, needs)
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

    def _context(self, compiled: CompiledStage, needs: Sequence[Sequence[Symbol]]) -> SolveContext:
        axes = TallyAxes(
            compiled.stage,
            [[compiled.stage.terms[symbol] for symbol in symbols] for symbols in needs],
        )
        budget = self._budget

        def report() -> None:
            progress.report("Solving", budget.spent / budget.whole, 1)

        return SolveContext(axes, budget, self._trial_run, report, self._cells, self.pruning)

    def _join(
        self,
        compiled: CompiledStage,
        context: SolveContext,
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
            compiled, context, {n: gather(starts.read(n), examples) for n in handed}, weights
        )
        first = 0
        for place, (rows, symbols) in enumerate(zip(going, needs, strict=True)):
            answered = self._answered(ends, compiled, place, symbols)
            counts = np.bincount(answered.origin, minlength=len(examples))
            start = start_of[first : first + rows.size]
            first += rows.size
            self._budget.hold(4 * int(counts.take(start).sum()))
            onward = ranges((counts.cumsum() - counts).take(start), counts.take(start))
            rows = rows.rows(np.arange(rows.size).repeat(counts.take(start)))
            rows.chance *= (answered.chance / weights.take(answered.origin)).take(onward)
            for symbol, column in answered.columns.items():
                value = gather(column, onward)
                is_joined = symbol in symbols and compiled is not self._trip.stages[0]
                rows.columns[symbol] = (
                    self._trip.joined(rows, symbol, rows.read(symbol), value)
                    if is_joined
                    else value
                )
            rows.unite([rows.rows(np.arange(rows.size)), stopped[place]])
            rows.forget(frozenset([CELL, FATE, *symbols]) | compiled.stage.carried)
            rows.merge()
            so_far[place] = rows

    def _played(
        self,
        compiled: CompiledStage,
        context: SolveContext,
        handed: dict[Symbol, Value],
        weights: Floats,
    ) -> PathFrame:
        columns = {**handed, _START: value_of(np.arange(len(weights)))}
        states = PathFrame(self._book, context, columns, weights)
        states.held |= {_START}
        states.joints = [
            JointDistribution(np.zeros((1, len(axis)), np.int64), weights[:, None])
            for axis in context.axes.axes
        ]
        compiled.start(states, 0)
        compiled.body(states, 0)
        states.is_split = True
        states.merge_rows(
            ir.reads(*compiled.stage.terms.values()) | compiled.stage.carried | {FATE}
        )
        self._depth_error = self._depth_error or context.depth_error
        return states

    def _answered(
        self, ends: PathFrame, compiled: CompiledStage, place: int, symbols: Sequence[Symbol]
    ) -> PathFrame:
        """From each start, in order: the chance of each value of one measure's terms."""
        axes = ends.context.axes
        axis, terms = axes.questions[place]
        rows = ends.rows(np.arange(ends.size))
        rows.forget(ir.reads(*terms) | compiled.stage.carried | {FATE})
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
            symbol: rows.read(symbol) for symbol in (FATE, *sorted(compiled.stage.carried))
        } | found
        rows.merge()
        return rows.rows(rows.origin.argsort(kind="stable"))
