"""Playing many journeys a block at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import numpy as np

from simcore.engine.batch import Batch, NotUniformError
from simcore.engine.frame import Frame
from simcore.engine.histogram import Spread, merged_spreads, spread
from simcore.engine.measure import FATES, Measure, fields_read
from simcore.engine.parallel import WORTH_A_WORKER, in_parallel, workers_for
from simcore.engine.play import play
from simcore.engine.sampling import SamplingDice
from simcore.engine.scenario import Scenario
from simcore.engine.watch import Watcher

#: The journeys in memory at once, when one or two workers share them.
BLOCK = 2**20
#: A block of a bigger party holds fewer journeys, so that it takes no more memory.
_USUAL_PARTY = 4

T = TypeVar("T")


@dataclass(frozen=True)
class Sampling:
    """Which journeys to play. `workers` and `block` never change a result."""

    n: int
    seed: int = 0
    workers: int | None = None
    block: int = BLOCK
    #: The number of the first journey.
    first: int = 0


def play_block(
    scenarios: Sequence[Scenario],
    journeys: range,
    seed: int,
    measures: Iterable[Measure],
    watcher: Watcher | None = None,
    also: Iterable[str] = (),
) -> Frame:
    """`also` names the fields that a watcher needs, beyond those that the measures read."""
    _ready_memory()
    numbers = np.arange(journeys.start, journeys.stop, dtype=np.uint32)
    dice = SamplingDice(seed, numbers, len(scenarios), bool(watcher and watcher.tells))
    wanted = fields_read(measures).union(also)
    return play(Batch(scenarios, len(journeys), dice, wanted, watcher), wanted)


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
        try:
            frame = play_block([scenarios[c] for c in cells], journeys, sampling.seed, measures)
        except NotUniformError as differing:
            alike: dict[object, list[int]] = {}
            for cell in cells:
                alike.setdefault(scenarios[cell].values[differing.name], []).append(cell)
        else:
            never = (FATES.of(frame) != 0).nonzero()[0]
            return [[spread(measure.of(frame), never, np.array(cells)) for measure in measures]]
        return [part for group in alike.values() for part in fold(group, journeys)]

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


def _block_size(scenarios: Sequence[Scenario], sampling: Sampling) -> int:
    party = max(s.values.get(s.rulebook.system.party, 1) for s in scenarios)
    workers = workers_for(sampling.workers)
    size = sampling.block * _USUAL_PARTY // max(party, _USUAL_PARTY) // min(workers, 2)
    share = -(-sampling.n * len(scenarios) // workers)
    return max(1, int(min(size, max(share, WORTH_A_WORKER))))


@cache
def _ready_memory() -> None:
    """Freeing one big array teaches glibc to reuse smaller ones, not fetch each from the kernel."""
    np.empty(31 * 2**20, np.uint8)
