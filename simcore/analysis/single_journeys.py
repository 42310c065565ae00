"""Going back over a run's journeys from its seed: each one's figures, or one to tell."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from simcore.arrays import Array
from simcore.compiler.measure import Measure
from simcore.errors import InputError
from simcore.runtime.runner import Sampling, each_block, play_block
from simcore.runtime.scenario import Scenario
from simcore.stats.decimals import same
from simcore.stats.estimation import Method, answer

MAX_LISTED = 10_000_000
_MOST_COMPARED = 20_000
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


def each_journey(
    scenario: Scenario, sampling: Sampling, measures: Sequence[Measure]
) -> dict[str, Array]:
    if sampling.n > MAX_LISTED:
        raise InputError(f"at most {MAX_LISTED:,} journeys can be listed. Ask for the first n.")

    def play(journeys: range) -> list[Array]:
        played = play_block([scenario], journeys, sampling.seed, measures)
        return [played[measure] for measure in measures]

    columns = map(np.concatenate, zip(*each_block(scenario, sampling, play), strict=True))
    return {
        measure.name: column.astype(np.promote_types(column.dtype, np.int64))
        for measure, column in zip(measures, columns, strict=True)
    }


def journey_at(scenario: Scenario, sampling: Sampling, measure: Measure, share: float) -> int:
    """The first journey whose measure is at this percentile: 0.5 for the median, 1 the highest."""
    wanted = answer([scenario], [measure], Method(sampling)).percentile(measure.name, share).value

    def find(journeys: range) -> list[int]:
        values = play_block([scenario], journeys, sampling.seed, [measure])[measure]
        # Adding 1 lets a sum that should have come to 0 be taken for it.
        is_it = same(values, wanted[0]) | same(values + 1.0, wanted[0] + 1)
        return [journeys[place] for place in is_it.nonzero()[0][:1]]

    return next(found[0] for found in each_block(scenario, sampling, find) if found)


def typical_journey(
    scenario: Scenario, sampling: Sampling, measure: Measure, others: Sequence[Measure]
) -> int:
    """A journey with the median of the measure, and as near as any to the medians of the others."""
    first = journey_at(scenario, sampling, measure, 0.5)
    if first >= _MOST_COMPARED:
        return first
    some = replace(sampling, n=min(sampling.n, _MOST_COMPARED))
    columns = each_journey(scenario, some, [measure, *others])
    alike = (columns[measure.name] == columns[measure.name][first]).nonzero()[0]
    distance = np.zeros(len(alike))
    for values in columns.values():
        # By rank, so that neither units nor infinite times matter. The median's own rank is 0.
        ordered = np.sort(values)
        below, up_to = (ordered.searchsorted(values[alike], side) for side in _SIDES)
        distance += np.maximum(np.maximum(below - some.n / 2, some.n / 2 - up_to), 0) ** 2
    return int(alike[distance.argmin()])
