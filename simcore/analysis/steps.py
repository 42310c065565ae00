"""Recording journeys on the way: state round by round, and how often each table row stands."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from simcore.analysis.summary import Estimates, mean_of, moments, percentiles
from simcore.engine.fields import Computed, State
from simcore.engine.histogram import Histogram, merged, tallied
from simcore.engine.rows import Rows
from simcore.engine.rulebook import Rulebook
from simcore.engine.runner import Sampling, each_block, play_block
from simcore.engine.scenario import Scenario
from simcore.engine.watch import Watcher
from simcore.errors import InputError
from simcore.whole import Values, counted, or_all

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
        self._seen: dict[str, list[Histogram]] = {name: [] for name in names}
        self._last = {name: np.zeros(size, np.int64) for name in names}
        self._rounds = np.zeros(size, np.intp)

    def loop_begins(self, rows: Rows, name: str) -> None:
        self._record(rows, 0)

    def round_ends(self, rows: Rows, name: str) -> None:
        self._record(rows, rows.round + 1)

    def _record(self, rows: Rows, step: int) -> None:
        slots = or_all(rows.slots)
        self._rounds[slots] = step
        for name, parts in self._seen.items():
            self._last[name][slots] = values = np.broadcast_to(counted(rows[name]), len(rows))
            parts.append(tallied(values, 1).placed([step]))

    def steps(self, name: str) -> Steps:
        if not self._seen[name]:
            raise InputError("there are no steps to record, since no named loop is played.")
        ended = Histogram(self._rounds, self._last[name], np.ones(len(self._rounds), np.int64))
        return Steps(merged(self._seen[name]), merged([ended]))


@dataclass(frozen=True)
class Bands:
    """One piece of state after each round, over every journey.

    One that has ended keeps its last value. Were it dropped, the late rounds would show only
    the journeys that were long or hard from the start.
    """

    #: The share of journeys that played each round.
    playing: Values
    mean: Values
    #: A row for each of PERCENTS.
    percentiles: Values


def bands(steps: Steps, n: int) -> Bands:
    playing = np.bincount(steps.playing.scenario, steps.playing.weight) / n
    rounds = max(1, int(np.count_nonzero(playing >= _FEW)))
    parts, ended = [], steps.ended.of(-1)
    for step in range(rounds):
        parts.append(merged([steps.playing.of(step), ended]).placed([step]))
        ended = merged([ended, steps.ended.of(step)])
    every, shares = merged(parts), np.array(PERCENTS)[:, None] / 100
    return Bands(playing[:rounds], moments(every, rounds)[1], percentiles(every, rounds, shares))


def watchable(rulebook: Rulebook) -> list[str]:
    return [f.name for f in rulebook.fields.values() if f.help and isinstance(f, State | Computed)]


def record_steps(scenario: Scenario, sampling: Sampling, name: str) -> Bands:
    def play(journeys: range) -> Steps:
        recorder = StepRecorder([name], len(journeys))
        play_block([scenario], journeys, sampling.seed, [], recorder, also=[name])
        return recorder.steps(name)

    return bands(reduce(Steps.plus, each_block(scenario, sampling, play)), sampling.n)


class _RowCounter(Watcher):
    def __init__(self) -> None:
        #: For each table, each standing as its row times the batch's size, plus its journey.
        self.standings: dict[str, list[Histogram]] = {}

    def row_stands(self, rows: Rows, table: str, landed: Values) -> None:
        slots = np.arange(len(rows)) if rows.slots is None else rows.slots
        codes = np.multiply(landed, rows.batch.size, dtype=np.int64) + slots
        parts = self.standings.setdefault(table, [])
        parts.append(Histogram(np.zeros(len(codes), np.int8), codes, np.ones(len(codes), np.int32)))
        if len(parts) > 64:
            parts[:] = [merged(parts)]


def row_rates(scenario: Scenario, sampling: Sampling) -> dict[str, Estimates]:
    """For each table that is used, how many times a journey takes each row, to its cut-off."""
    tables = scenario.rulebook.tables

    def play(journeys: range) -> dict[str, Histogram]:
        counter, size = _RowCounter(), len(journeys)
        play_block([scenario], journeys, sampling.seed, [], counter)
        found = {}
        for name, parts in counter.standings.items():
            times = merged(parts)
            row = times.value.astype(np.int64) // size
            found[name] = merged([Histogram(row, times.weight, np.ones(len(row), np.int64))])
        return found

    seen: dict[str, Histogram] = {}
    for block in each_block(scenario, Sampling(sampling.n, sampling.seed, 1, 2**15), play):
        seen |= {t: merged([h, seen[t]]) if t in seen else h for t, h in block.items()}
    rates = {}
    for name in filter(seen.__contains__, tables):
        rows = len(tables[name].rows)
        never = sampling.n - np.bincount(seen[name].scenario, seen[name].weight, rows)
        rate = mean_of(
            merged([seen[name], Histogram(np.arange(rows), np.zeros(rows), never)]), rows
        )
        rates[name] = Estimates(rate.value, np.maximum(rate.low, 0), rate.high)
    return rates
