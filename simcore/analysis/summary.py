"""A measure's mean, interval, spread and percentiles, for every scenario at once."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from simcore.analysis import intervals
from simcore.engine.histogram import Histogram, Spread
from simcore.whole import Values

#: An exact mean over arrivals is given only if they outweigh what was pruned by this much.
_TRUSTED = 1e4


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval: single numbers, or arrays over scenarios."""

    value: Values
    low: Values
    high: Values

    def __getitem__(self, place: int) -> "Estimate":
        return Estimate(float(self.value[place]), float(self.low[place]), float(self.high[place]))

    def at(self, places: Values) -> "Estimate":
        return Estimate(self.value[places], self.low[places], self.high[places])

    @staticmethod
    def stacked(estimates: Sequence["Estimate"]) -> "Estimate":
        return Estimate(*np.array([(e.value, e.low, e.high) for e in estimates]).reshape(-1, 3).T)

    @property
    def half_width(self) -> Values:
        with np.errstate(invalid="ignore"):
            return (self.high - self.low) / 2


@dataclass(frozen=True)
class Summary:
    """The CSV's columns, each with an entry for every scenario."""

    mean: Values
    low: Values
    high: Values
    sd: Values
    p5: Values
    p50: Values
    p95: Values
    n: Values

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.mean, self.low, self.high)


COLUMNS = [field.name for field in fields(Summary)]


def summarised(spread: Spread, scenarios: int, is_share: bool, exact: bool) -> Summary:
    counted = spread.every if is_share else spread.arrivals
    n, mean, variance, third = moments(counted, scenarios)
    if exact:
        pruned = 1 - np.bincount(spread.every.scenario, spread.every.weight, scenarios)
        mean, variance = (np.where(n > _TRUSTED * pruned, v, np.nan) for v in (mean, variance))
        low, high, n = mean, mean, np.full(scenarios, np.nan)
    else:
        with np.errstate(all="ignore"):
            variance = variance * n / (n - 1)
        if is_share:
            low, high = intervals.wilson(mean, n)
        else:
            low, high = intervals.for_mean(mean, variance, third, n)
            low = np.where((mean == 0) & (variance == 0), 0, low)
    p5, p50, p95 = percentiles(spread.every, scenarios, np.array([[0.05], [0.5], [0.95]]))
    return Summary(mean, low, high, np.sqrt(variance), p5, p50, p95, n)


def moments(histogram: Histogram, scenarios: int) -> tuple[Values, Values, Values, Values]:
    """The total weight, the mean, and the second and third central moments."""
    scenario, weight = histogram.scenario, histogram.weight
    total = np.bincount(scenario, weight, scenarios)
    # Measured from each scenario's lowest value, so that a constant comes out exactly.
    least = np.zeros(scenarios)
    least[scenario[::-1]] = histogram.value[::-1]
    with np.errstate(all="ignore"):
        off = histogram.value - least.take(scenario)
        shift = np.bincount(scenario, weight * off, scenarios) / total
        off -= shift.take(scenario)
        squares = weight * off * off
        second = np.bincount(scenario, squares, scenarios) / total
        third = np.bincount(scenario, squares * off, scenarios) / total
    return total, least + shift, second, third


def mean_of(histogram: Histogram, scenarios: int = 1) -> Estimate:
    n, mean, variance, third = moments(histogram, scenarios)
    with np.errstate(all="ignore"):
        return Estimate(mean, *intervals.for_mean(mean, variance * n / (n - 1), third, n))


def share_of(count: Values, n: Values) -> Estimate:
    with np.errstate(all="ignore"):
        share = np.true_divide(count, n)
    return Estimate(share, *intervals.wilson(share, np.asarray(n, float)))


def percentiles(histogram: Histogram, scenarios: int, shares: Values) -> Values:
    """The least value that each share of journeys does not exceed: always one that can happen."""
    first = histogram.scenario.searchsorted(np.arange(scenarios + 1))
    below = np.concatenate([[0], histogram.weight.cumsum()])
    before, total = below[first[:-1]], np.diff(below[first])
    slack = 1e-3 if histogram.weight.dtype.kind == "i" else 1e-11
    place = below[1:].searchsorted(before + shares * total - slack)
    return histogram.value.take(place.clip(first[:-1], first[1:] - 1))
