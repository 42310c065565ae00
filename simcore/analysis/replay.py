"""Going back over a run's journeys from its seed: each one's figures, or one to tell."""

from collections.abc import Sequence

import numpy as np

from simcore.analysis.answers import Method, answer
from simcore.analysis.arrays import Numbers, same
from simcore.engine.measure import Measure
from simcore.engine.runner import Sampling, each_block, play_block
from simcore.engine.scenario import Scenario
from simcore.errors import InputError

MAX_LISTED = 10_000_000


def each_journey(
    scenario: Scenario, sampling: Sampling, measures: Sequence[Measure]
) -> dict[str, Numbers]:
    if sampling.n > MAX_LISTED:
        raise InputError(f"at most {MAX_LISTED:,} journeys can be listed. Ask for the first n.")

    def play(journeys: range) -> list[Numbers]:
        frame = play_block([scenario], journeys, sampling.seed, measures)
        return [measure.of(frame) for measure in measures]

    columns = map(np.concatenate, zip(*each_block(scenario, sampling, play), strict=True))
    return {
        measure.name: column.astype(np.promote_types(column.dtype, np.int64))
        for measure, column in zip(measures, columns, strict=True)
    }


def journey_at(scenario: Scenario, sampling: Sampling, measure: Measure, share: float) -> int:
    """The first journey whose measure is at this percentile: 0.5 for the median, 1 the highest."""
    wanted = answer([scenario], [measure], Method(sampling)).percentile(measure.name, share).value

    def find(journeys: range) -> list[int]:
        values = measure.of(play_block([scenario], journeys, sampling.seed, [measure]))
        # Adding 1 lets a sum that should have come to 0 be taken for it.
        is_it = same(values, wanted[0]) | same(values + 1.0, wanted[0] + 1)
        return [journeys[place] for place in is_it.nonzero()[0][:1]]

    return next(found[0] for found in each_block(scenario, sampling, find) if found)
