"""How often each value came up. Blocks fold into these, so memory does not grow with `n`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simcore.arrays import Array, Floats, Index, Mask, ends
from simcore.errors import InputError

MAX_VALUES = 5_000_000
_FEW_VALUES = 14


@dataclass(frozen=True)
class Histogram:
    """Entries in order of scenario, then value. A weight is a count or a probability."""

    scenario: Index
    value: Floats
    weight: Array

    def of(self, scenario: int) -> "Histogram":
        first, last = self.scenario.searchsorted([scenario, scenario + 1])
        part = slice(first, last)
        return Histogram(self.scenario[part] - scenario, self.value[part], self.weight[part])

    def placed(self, scenarios: ArrayLike) -> "Histogram":
        """The same, with its scenarios renumbered."""
        return Histogram(np.take(scenarios, self.scenario), self.value, self.weight)


def merged(parts: Sequence[Histogram]) -> Histogram:
    """One histogram from entries in any order, less those of no weight."""
    scenario = np.concatenate([part.scenario for part in parts])
    value = np.concatenate([part.value for part in parts]).astype(float)
    weight = np.concatenate([part.weight for part in parts])
    if not len(value):
        return Histogram(scenario, value, weight)
    order = np.lexsort((value, scenario))
    scenario, value = scenario[order], value[order]
    starts = _starts((scenario[1:] != scenario[:-1]) | (value[1:] != value[:-1]))
    weight = np.add.reduceat(weight[order], starts)
    if len(starts) > MAX_VALUES:
        raise InputError(
            f"a metric takes more than {MAX_VALUES:,} different values. Play fewer journeys or "
            "scenarios, or ask for other metrics."
        )
    kept = weight != 0
    return Histogram(scenario[starts[kept]], value[starts[kept]], weight[kept])


def tallied(values: Array, scenarios: int) -> Histogram:
    """Count values that lie in equal runs, one for each scenario."""
    each = len(values) // scenarios
    if not each:
        return Histogram(np.empty(0, np.intp), np.empty(0), np.empty(0, np.int64))
    if not values.strides[0]:  # one number, broadcast
        shared = np.full(scenarios, float(values[0]))
        return Histogram(np.arange(scenarios), shared, np.full(scenarios, each))
    if values.dtype.kind == "i":
        low, high = ends(values)
        low, span = min(low, 0), max(high, 0) - min(low, 0) + 1
        if span * scenarios <= max(len(values), 4_096):
            counts = _counts(values, scenarios, low, span)
            scenario, place = counts.nonzero()
            return Histogram(scenario, (place + low).astype(float), counts[scenario, place])
    ordered = np.sort(values.reshape(scenarios, each), axis=1).ravel()
    changes = ordered[1:] != ordered[:-1]
    changes[each - 1 :: each] = True
    starts = _starts(changes)
    counts = np.diff(starts, append=len(values))
    return Histogram(starts // each, ordered[starts].astype(float), counts)


def _starts(changes: Mask) -> Index:
    return np.concatenate([[0], changes.nonzero()[0] + 1])


def _counts(values: Array, scenarios: int, low: int, span: int) -> Index:
    """A row of counts for each scenario. Most metrics are mostly 0, so those go uncounted."""
    each = len(values) // scenarios
    if scenarios == 1 and span <= _FEW_VALUES:
        seen = [np.count_nonzero(values == v) if v else 0 for v in range(low, low + span)]
        counts: Index = np.array([seen])
    else:
        if np.count_nonzero(nonzero := values != 0) < len(values) // 2:
            places = nonzero.nonzero()[0]
            found = np.diff(places.searchsorted(np.arange(scenarios + 1) * each))
            codes = (np.arange(scenarios) * span - low).repeat(found) + values.take(places)
        else:
            codes = values.reshape(scenarios, each) + (np.arange(scenarios) * span - low)[:, None]
        counts = np.bincount(codes.ravel(), minlength=scenarios * span).reshape(scenarios, span)
    counts[:, -low] += each - counts.sum(axis=1)
    return counts


@dataclass(frozen=True)
class Spread:
    """One measure over every journey, and over those that arrive."""

    every: Histogram
    arrivals: Histogram


def spread(values: Array, never: Index, scenarios: Index) -> Spread:
    """`never` holds the places of the journeys that did not arrive."""
    every = tallied(values, len(scenarios)).placed(scenarios)
    if not len(never):
        return Spread(every, every)
    if len(scenarios) == 1:
        lost = tallied(values.take(never), 1)
    else:
        each = len(values) // len(scenarios)
        lost = Histogram(
            never // each, values.take(never).astype(float), np.ones(len(never), np.int64)
        )
    lost = Histogram(lost.scenario, lost.value, -lost.weight).placed(scenarios)
    return Spread(every, merged([every, lost]))


def merged_spreads(parts: Sequence[Spread]) -> Spread:
    every = merged([part.every for part in parts])
    if all(part.arrivals is part.every for part in parts):
        return Spread(every, every)
    return Spread(every, merged([part.arrivals for part in parts]))
