"""Playing a run's journeys again from its seed, to see what its histograms do not keep.

That is each journey's own figures, the state round by round, and how often each table row stands.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain
from operator import and_
from typing import Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from simcore.arrays import Array, Floats, Mask, floats, same
from simcore.compiler.measure import Measure
from simcore.compiler.watch import Event, Watch, Watcher
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.model.system import Computed, Derived, State
from simcore.runtime.histogram import Histogram, merged, tallied
from simcore.runtime.runner import Sampling, each_block, play_block
from simcore.runtime.scenario import Scenario
from simcore.stats.estimation import Answers, none_meet
from simcore.stats.summary import Estimates, mean_of, moments, percentiles

T = TypeVar("T")
#: Some journeys, by their numbers.
Numbers: TypeAlias = NDArray[np.uint32]

MAX_LISTED = 10_000_000
_MOST_COMPARED = 20_000
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


def _replayed(
    scenario: Scenario, sampling: Sampling, where: Measure | None, work: Callable[[Numbers], T]
) -> Iterator[T]:
    """`work` done on the numbers of the journeys that meet `where`, a block at a time."""

    def narrowed(journeys: range) -> list[T]:
        numbers = np.arange(journeys.start, journeys.stop, dtype=np.uint32)
        if where:
            numbers = numbers[play_block([scenario], journeys, sampling.seed, [where])[where] != 0]
        return [work(numbers)] if len(numbers) else []

    return chain.from_iterable(each_block(scenario, sampling, narrowed))


def each_journey(
    scenario: Scenario,
    sampling: Sampling,
    measures: Sequence[Measure],
    where: Measure | None = None,
) -> tuple[Array, dict[str, Array]]:
    """The journeys' numbers, and each measure's value for each."""
    if sampling.n > MAX_LISTED:
        raise InputError(f"at most {MAX_LISTED:,} journeys can be listed. Ask for the first n.")

    def play(journeys: Numbers) -> list[Array]:
        played = play_block([scenario], journeys, sampling.seed, measures)
        return [journeys.astype(np.int64), *(played[measure] for measure in measures)]

    blocks = list(_replayed(scenario, sampling, where, play))
    if where and not blocks:
        raise none_meet(where, sampling.n)
    numbers, *columns = map(np.concatenate, zip(*blocks, strict=True))
    return numbers, {
        measure.name: column.astype(np.promote_types(column.dtype, np.int64))
        for measure, column in zip(measures, columns, strict=True)
    }


def first_journey(scenario: Scenario, sampling: Sampling, where: Measure) -> int:
    """The first of the sampling's journeys that meets the condition."""
    for numbers in _replayed(scenario, sampling, where, lambda journeys: journeys[:1]):
        return int(numbers[0])
    raise none_meet(where, sampling.n)


def journey_at(answers: Answers, measure: Measure, share: float) -> int:
    """The first journey whose measure is at this percentile: 0.5 for the median, 1 the highest."""
    (scenario,), method = answers.scenarios, answers.method
    wanted = answers.percentile(measure.name, share).value[0]

    def find(journeys: Numbers) -> Numbers:
        values = play_block([scenario], journeys, method.sampling.seed, [measure])[measure]
        # Adding 1 lets a sum that should have come to 0 be taken for it.
        return journeys[same(values, wanted) | same(values + 1.0, wanted + 1)][:1]

    found = _replayed(scenario, method.sampling, method.where, find)
    return int(next(chain.from_iterable(found)))


def typical_journey(answers: Answers, measure: Measure, others: Sequence[Measure]) -> int:
    """A journey with the median of the measure, and as near as any to the medians of the others."""
    first, method = journey_at(answers, measure, 0.5), answers.method
    if first >= _MOST_COMPARED:
        return first
    some = replace(method.sampling, n=min(method.sampling.n, _MOST_COMPARED))
    numbers, columns = each_journey(answers.scenarios[0], some, [measure, *others], method.where)
    column, middle = columns[measure.name], len(numbers) / 2
    alike = (column == column[numbers.searchsorted(first)]).nonzero()[0]
    distance = np.zeros(len(alike))
    for values in columns.values():
        # By rank, so that neither units nor infinite times matter. The median's own rank is 0.
        ordered = np.sort(values)
        below, up_to = (ordered.searchsorted(values[alike], side) for side in _SIDES)
        distance += np.maximum(np.maximum(below - middle, middle - up_to), 0) ** 2
    return int(numbers[alike[distance.argmin()]])


def joint_limits(columns: Mapping[str, Array], share: float) -> dict[str, float]:
    """Low limits for the columns, which at least this share of the rows keep to all at once.

    All start at the lowest percentile that is enough. Each is then lowered as far as the others
    allow, the rarest first, so that what seldom comes up drops out of the list.
    """
    ordered = {name: np.sort(values) for name, values in columns.items()}
    rows = len(next(iter(ordered.values())))
    needed = max(1, math.ceil(rows * share - 1e-9))

    def within(limits: Mapping[str, float]) -> Mask:
        return reduce(and_, (columns[n] <= at for n, at in limits.items()), np.ones(rows, bool))

    def at_rank(rank: int) -> dict[str, float]:
        return {name: float(values[rank]) for name, values in ordered.items()}

    limits = at_rank(
        bisect_left(range(rows), needed, key=lambda rank: int(within(at_rank(rank)).sum()))
    )
    for name in sorted(columns, key=lambda name: float(columns[name].mean())):
        others = within({other: limit for other, limit in limits.items() if other != name})
        limits[name] = float(np.partition(columns[name][others], needed - 1)[needed - 1])
    return limits


PERCENTS = (5, 25, 50, 75, 95)
#: Rounds that fewer of the journeys play than this are left off.
_FEW = 0.01


@dataclass(frozen=True)
class Steps:
    """Counts of one piece of state. Each histogram's "scenario" is the round, and 0 the start."""

    playing: Histogram
    #: The last values, by the last round played.
    ended: Histogram

    def plus(self, other: "Steps") -> "Steps":
        return Steps(merged([self.playing, other.playing]), merged([self.ended, other.ended]))


class StepRecorder(Watcher):
    """Counts the values of some state after each round of the main loop."""

    def __init__(self, names: Sequence[str], size: int) -> None:
        self.watch = Watch(each_round=tuple(names))
        self._seen: dict[str, list[Histogram]] = {name: [] for name in names}
        self._last = {name: np.zeros(size) for name in names}
        self._rounds = np.full(size, -1)

    def sees(self, seen: Event) -> None:
        if seen.event not in ("start", "round"):
            return
        # A later stage goes on counting from where the last left off.
        counts = self._rounds[seen.slots] < 0 if seen.event == "start" else slice(None)
        slots = seen.slots[counts]
        self._rounds[slots] = steps = self._rounds[slots] + 1
        for name, parts in self._seen.items():
            self._last[name][slots] = values = seen.values[name][counts]
            if len(steps) and steps.min() == steps.max():
                parts.append(tallied(values, 1).placed(steps[:1]))
            else:
                parts.append(merged([Histogram(steps, floats(values), np.ones(len(steps), int))]))

    def steps(self, name: str) -> Steps:
        came = (self._rounds >= 0).nonzero()[0]
        ended = Histogram(self._rounds[came], self._last[name][came], np.ones(len(came), np.int64))
        return Steps(merged(self._seen[name] or [ended]), merged([ended]))


@dataclass(frozen=True)
class Bands:
    """One piece of state after each round, over every journey.

    One that has ended keeps its last value. Were it dropped, the late rounds would show only
    the journeys that were long or hard from the start.
    """

    #: The share of journeys that played each round.
    playing: Floats
    mean: Floats
    #: A row for each of PERCENTS.
    percentiles: Floats


def bands(steps: Steps, n: int) -> Bands:
    if not len(steps.playing.value):
        raise InputError("there are no steps to record, since no each ... while loop is played.")
    playing = np.bincount(steps.playing.scenario, steps.playing.weight) / n
    rounds = max(1, int(np.count_nonzero(playing >= _FEW)))
    parts, ended = [], steps.ended.of(-1)
    for step in range(rounds):
        parts.append(merged([steps.playing.of(step), ended]).placed([step]))
        ended = merged([ended, steps.ended.of(step)])
    every, shares = merged(parts), np.array(PERCENTS)[:, None] / 100
    return Bands(playing[:rounds], moments(every, rounds)[1], percentiles(every, rounds, shares))


def watchable(rulebook: Rulebook) -> list[str]:
    """State and formulas; then any tally that has a name of its own."""
    fields = sorted(rulebook.fields.values(), key=lambda f: not isinstance(f, State | Computed))
    return [f.name for f in fields if f.help and not isinstance(f, Derived)]


def record_steps(
    scenario: Scenario, sampling: Sampling, name: str, where: Measure | None = None
) -> Bands:
    def play(journeys: Numbers) -> tuple[Steps, int]:
        recorder = partial(StepRecorder, [name], len(journeys))
        played = play_block([scenario], journeys, sampling.seed, [], recorder)
        return played.watcher.steps(name), len(journeys)

    steps, sizes = zip(*_replayed(scenario, sampling, where, play), strict=True)
    return bands(reduce(Steps.plus, steps), sum(sizes))


class _RowCounter(Watcher):
    def __init__(self, tables: Iterable[str], size: int) -> None:
        self.watch, self._size = Watch(tables=frozenset(tables)), size
        #: For each table, each standing as its row times the batch's size, plus its journey.
        self.standings: dict[str, list[Histogram]] = {}

    def sees(self, seen: Event) -> None:
        if seen.event != "row":
            return
        codes = floats(seen.values["row"]) * self._size + seen.slots
        parts = self.standings.setdefault(str(seen.about), [])
        parts.append(Histogram(np.zeros(len(codes), np.intp), codes, np.ones(len(codes), np.int32)))
        if len(parts) > 64:
            parts[:] = [merged(parts)]


def row_rates(
    scenario: Scenario, sampling: Sampling, where: Measure | None = None
) -> dict[str, Estimates]:
    """For each table that is used, how many times a journey takes each row, to its cut-off."""
    tables = scenario.rulebook.tables

    def play(journeys: Numbers) -> tuple[dict[str, Histogram], int]:
        size = len(journeys)
        watcher = partial(_RowCounter, tables, size)
        counter = play_block([scenario], journeys, sampling.seed, [], watcher).watcher
        found = {}
        for name, parts in counter.standings.items():
            times = merged(parts)
            row = times.value.astype(np.int64) // size
            found[name] = merged(
                [Histogram(row, floats(times.weight), np.ones(len(row), np.int64))]
            )
        return found, size

    seen: dict[str, Histogram] = {}
    n = 0
    for block, size in _replayed(
        scenario, Sampling(sampling.n, sampling.seed, 1, 2**15), where, play
    ):
        n += size
        seen |= {t: merged([h, seen[t]]) if t in seen else h for t, h in block.items()}
    rates = {}
    for name in filter(seen.__contains__, tables):
        rows = len(tables[name].rows)
        never = n - np.bincount(seen[name].scenario, seen[name].weight, rows)
        rate = mean_of(
            merged([seen[name], Histogram(np.arange(rows), np.zeros(rows), never)]), rows
        )
        rates[name] = Estimates(rate.value, np.maximum(rate.low, 0), rate.high)
    return rates
