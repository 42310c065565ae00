"""Playing many journeys a block at a time."""

import gc
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import Generic, TypeVar, overload

import numpy as np

from simcore.arrays import Array
from simcore.compiler.cells import NotUniformError, shared
from simcore.compiler.check import Query
from simcore.compiler.ir import CELL, internal
from simcore.compiler.measure import FATES, Measure
from simcore.compiler.watch import Event, Watch, Watcher
from simcore.model.rulebook import Rulebook
from simcore.model.system import PARTY
from simcore.runtime.batch import (
    Batch,
    BatchFrame,
    CountEachError,
    DiceSource,
    OutOfRoomError,
    SamplingDice,
)
from simcore.runtime.histogram import Spread, merged_spreads, spread
from simcore.runtime.parallel import WORTH_A_WORKER, in_parallel, workers_for
from simcore.runtime.scenario import Scenario
from simcore.runtime.trip import trip_for
from simcore.syntax.source import Span
from simcore.vector.columns import FEW_ROWS, Column, Value, array_of, value_of
from simcore.vector.rng import RandomBits, keys_of

#: The journeys in memory at once, shared among up to so many workers. Smaller blocks are slow.
BLOCK, _WORKERS_SHARING = 2**20, 4
#: A block of a bigger party holds fewer journeys, so that it takes no more memory.
_USUAL_PARTY = 4
#: A game with very many variables is played a part of a block at a time, so many numbers in all.
_MAX_NUMBERS = 2**28

#: Enough journeys to show all but the rarest results of the dice before a loop.
_TRIED_FOR_DICE = 4_000

T = TypeVar("T")
W = TypeVar("W", bound=Watcher, covariant=True)


@dataclass(frozen=True)
class Sampling:
    """Which journeys to play. `workers` and `block` never change a result."""

    n: int
    seed: int = 0
    workers: int | None = None
    block: int = BLOCK
    #: The number of the first journey.
    first: int = 0


@dataclass(frozen=True)
class BlockResult(Generic[W]):
    answers: Mapping[Query, Value]
    size: int
    watcher: W
    #: The most rounds that each loop went on for.
    longest: Mapping[Span, int]

    def __getitem__(self, measure: Measure) -> Array:
        """Its value for each journey."""
        return array_of(self.answers[measure.asked], self.size)


@overload
def play_block(
    scenarios: Sequence[Scenario],
    journeys: range | RandomBits,
    seed: int,
    measures: Iterable[Measure],
    *,
    dice: DiceSource | None = None,
) -> BlockResult[Watcher]: ...
@overload
def play_block(
    scenarios: Sequence[Scenario],
    journeys: range | RandomBits,
    seed: int,
    measures: Iterable[Measure],
    watcher: Callable[[], W],
    dice: DiceSource | None = None,
) -> BlockResult[W]: ...
def play_block(
    scenarios: Sequence[Scenario],
    journeys: range | RandomBits,
    seed: int,
    measures: Iterable[Measure],
    watcher: Callable[[], Watcher] = Watcher,
    dice: DiceSource | None = None,
) -> BlockResult[Watcher]:
    """These journeys of each scenario in turn. A block may start again, with a new watcher."""
    _warm_allocator()
    asked = list(dict.fromkeys(measure.asked for measure in [*measures, FATES]))
    each, size = len(journeys), len(journeys) * len(scenarios)
    keys = keys_of(seed, journeys)
    keys = np.tile(keys, len(scenarios)) if len(scenarios) > 1 else keys
    cells, book = value_of(np.arange(len(scenarios))), _with_versions(scenarios)

    def play(keys: RandomBits, cell: Value, batch: Batch, at_once: int) -> list[Value]:
        trip = trip_for(scenarios, asked, batch.watcher.watch)
        whole = BatchFrame(batch, book, len(keys), {CELL: cell}, keys)
        if len(keys) > FEW_ROWS:
            at_once = min(at_once, _MAX_NUMBERS // max(trip.width, 1))
        if len(keys) <= at_once:
            return trip.play(whole)
        answers = [internal(f"answer{place}") for place in range(len(asked))]

        def play_part(part: BatchFrame, _site: int) -> None:
            for answer, value in zip(answers, trip.play(part), strict=True):
                part.write(answer, value)

        whole.in_parts(play_part, at_once, frozenset(answers))
        return list(map(whole.read, answers))

    def trial_run(slot: int) -> None:
        play(keys[slot : slot + 1], slot // each, Batch(SamplingDice(), counts_each=True), 1)

    if isinstance(cells, Column):
        cells.values = cells.values.repeat(each)
    counts_each, at_once = size == 1, size
    while True:
        batch = Batch(
            dice or SamplingDice(), watcher(), None if counts_each else trial_run, counts_each
        )
        try:
            with no_cycle_collection():
                answers = play(keys, cells, batch, at_once)
            break
        except CountEachError:
            counts_each = True
        except OutOfRoomError as error:
            at_once = min(error.rows, at_once // 2)
    return BlockResult(
        dict(zip(asked, answers, strict=True)), size, batch.watcher, batch.longest_by_text()
    )


def _with_versions(scenarios: Sequence[Scenario]) -> Rulebook:
    book, books = scenarios[0].rulebook, [scenario.rulebook for scenario in scenarios]
    if all(other is book for other in books):
        return book
    versions = {name: tuple(other.tables[name] for other in books) for name in book.tables}
    return replace(
        book, versions={n: by_cell for n, by_cell in versions.items() if len(set(by_cell)) > 1}
    )


def play_together(
    scenarios: Sequence[Scenario],
    cells: Sequence[int],
    journeys: range,
    seed: int,
    measures: Sequence[Measure],
    watcher: Callable[[], Watcher] = Watcher,
) -> Iterator[tuple[Sequence[int], BlockResult[Watcher]]]:
    """The scenarios at these places, in as few batches as they can share."""
    try:
        books = [scenarios[cell].rulebook for cell in cells]
        if len(set(books)) > 1:
            shapes = [book if book.system.procedure else book.shape for book in books]
            numbers: dict[Hashable, int] = {}
            shared([numbers.setdefault(shape, len(numbers)) for shape in shapes])
        played = play_block([scenarios[cell] for cell in cells], journeys, seed, measures, watcher)
    except NotUniformError as differing:
        groups = differing.groups(cells)
    else:
        yield cells, played
        return
    for group in groups:
        yield from play_together(scenarios, group, journeys, seed, measures, watcher)


def each_block(
    scenario: Scenario, sampling: Sampling, work: Callable[[range], T], what: str = "Playing"
) -> Iterator[T]:
    """`work` done for each block of journey numbers, in order."""
    return in_parallel(work, blocks_of([scenario], sampling), sampling.n, sampling.workers, what)


def blocks_of(scenarios: Sequence[Scenario], sampling: Sampling) -> list[range]:
    """Blocks of journey numbers, of near equal size, that any one of the scenarios can play."""
    blocks = -(-sampling.n // _block_size(scenarios, sampling))
    edges = [sampling.first + sampling.n * block // blocks for block in range(blocks + 1)]
    return list(map(range, edges, edges[1:]))


def sample(
    scenarios: Sequence[Scenario], sampling: Sampling, measures: Sequence[Measure]
) -> dict[str, Spread]:
    """The spread of each measure, and of the fates. Small scenarios are played together."""
    measures = [*measures, FATES]
    blocks = blocks_of(scenarios, sampling)
    together = max(1, _block_size(scenarios, sampling) // sampling.n)
    together = -(-len(scenarios) // -(-len(scenarios) // together))  # evenly shared
    jobs = [
        (range(first, min(first + together, len(scenarios))), journeys)
        for first in range(0, len(scenarios), together)
        for journeys in blocks
    ]

    def fold(cells: Sequence[int], journeys: range) -> list[list[Spread]]:
        return [
            [spread(played[measure], never, np.array(group)) for measure in measures]
            for group, played in play_together(scenarios, cells, journeys, sampling.seed, measures)
            for never in [(played[FATES] != 0).nonzero()[0]]
        ]

    parts: list[list[Spread]] = []
    entries = settled = 0
    total = sampling.n * len(scenarios)
    for folded in in_parallel(lambda job: fold(*job), jobs, total, sampling.workers, "Playing"):
        parts += folded
        entries += sum(len(s.every.value) for part in folded for s in part)
        # Merging only on doubling keeps the time linear.
        if len(parts) > 1 and entries > 2 * settled:
            parts = [[merged_spreads(column) for column in zip(*parts, strict=True)]]
            entries = settled = sum(len(s.every.value) for s in parts[0])
    whole = parts[0] if len(parts) == 1 else map(merged_spreads, zip(*parts, strict=True))
    return {measure.name: part for measure, part in zip(measures, whole, strict=True)}


def most_at_once(scenarios: Sequence[Scenario], sampling: Sampling) -> int:
    """How many journeys of these a block has memory for."""
    party: int = max(s.values.get(PARTY, 1) for s in scenarios)
    return sampling.block * _USUAL_PARTY // max(party, _USUAL_PARTY)


def _block_size(scenarios: Sequence[Scenario], sampling: Sampling) -> int:
    workers = workers_for(sampling.workers)
    size = most_at_once(scenarios, sampling) // min(workers, _WORKERS_SHARING)
    share = -(-sampling.n * len(scenarios) // workers)
    return max(1, int(min(size, max(share, WORTH_A_WORKER))))


@contextmanager
def no_cycle_collection() -> Iterator[None]:
    """Compiling makes many small objects and keeps them, so looking for garbage is time lost."""
    if was_on := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@cache
def _warm_allocator() -> None:
    """Freeing one big array teaches glibc to reuse smaller ones, not fetch each from the kernel."""
    np.empty(31 * 2**20, np.uint8)


class _FirstRound(Watcher):
    """Finds the state and tallies that differ between journeys as the `each` loop begins."""

    watch = Watch(standing=True)

    def __init__(self) -> None:
        self.values: dict[str, set[float]] = {}
        self._is_unseen = np.ones(_TRIED_FOR_DICE, np.bool_)

    def sees(self, seen: Event) -> None:
        if seen.event == "standing":
            is_first = self._is_unseen[seen.slots]
            self._is_unseen[seen.slots] = False
            for key, values in seen.values.items():
                self.values.setdefault(key, set()).update(values[is_first].tolist())


def left_to_dice(scenario: Scenario) -> list[str]:
    """Of a journey under way: the state and tallies that were not given, and that dice have set."""
    if not scenario.from_:
        return []
    values = play_block([scenario], range(_TRIED_FOR_DICE), 0, [], _FirstRound).watcher.values
    differing = {key.partition("[")[0] for key, distinct in values.items() if len(distinct) > 1}
    return [name for name in scenario.rulebook.fields if name in differing]
