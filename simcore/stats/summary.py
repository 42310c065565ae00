"""From a measure's histogram to its mean, interval, percentiles and bins."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike

from simcore.arrays import ROUNDING, Floats, Ints, Mask, floats, rounding_of
from simcore.compiler.measure import Measure
from simcore.runtime.histogram import Histogram, Spread, merged
from simcore.stats import intervals
from simcore.stats.rare_results import Exposure, Tail, tail_of

#: An exact mean over arrivals is given only if they outweigh what was pruned by this much.
TRUSTED = 1e4
#: A pruned value is taken to be at most this many times as far from the mean as any that was kept.
_PRUNED_REACH = 4


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2

    @property
    def sign(self) -> int:
        """1 if it is clearly above 0, -1 if clearly below, or else 0."""
        return int(self.low > 0) - int(self.high < 0)

    def widened(self, times: float) -> "Estimate":
        return Estimates.stacked([self]).widened(times)[0]

    def __neg__(self) -> "Estimate":
        return Estimate(-self.value, -self.high, -self.low)


@dataclass(frozen=True)
class Estimates:
    """Figures side by side, such as one for each scenario."""

    value: Floats
    low: Floats
    high: Floats

    def __getitem__(self, place: int) -> Estimate:
        return Estimate(float(self.value[place]), float(self.low[place]), float(self.high[place]))

    def at(self, places: list[int] | Ints | Mask) -> "Estimates":
        """At some places, or where a mask is true."""
        return Estimates(self.value[places], self.low[places], self.high[places])

    def padded(self) -> "Estimates":
        """With an unknown figure at the end, which the place -1 of a sweep's hole then reads."""
        return Estimates(*(np.append(part, np.nan) for part in (self.value, self.low, self.high)))

    @staticmethod
    def stacked(estimates: Iterable[Estimate]) -> "Estimates":
        return Estimates(*floats([(e.value, e.low, e.high) for e in estimates]).reshape(-1, 3).T)

    @staticmethod
    def sure(values: ArrayLike) -> "Estimates":
        """Figures that have no interval."""
        return Estimates(floats(values), floats(values), floats(values))

    @property
    def half_width(self) -> Floats:
        with np.errstate(invalid="ignore"):
            return (self.high - self.low) / 2

    def widened(self, times: float) -> "Estimates":
        with np.errstate(invalid="ignore"):
            low, high = (
                np.where(np.isinf(self.value), end, self.value + (end - self.value) * times)
                for end in (self.low, self.high)
            )
        return Estimates(self.value, low, high)


@dataclass(frozen=True)
class Summary:
    """The CSV's columns, each with an entry for every scenario."""

    mean: Floats
    low: Floats
    high: Floats
    sd: Floats
    p5: Floats
    p50: Floats
    p95: Floats
    n: Floats

    @property
    def estimate(self) -> Estimates:
        return Estimates(self.mean, self.low, self.high)

    @property
    def is_heavy_tailed(self) -> Mask:
        """Whether it has a mean and a spread, but no interval."""
        return np.isfinite(self.sd) & np.isnan(self.low)


COLUMNS = [field.name for field in fields(Summary)]


def summarised(
    spread: Spread, scenarios: int, measure: Measure, exposure: Exposure | None
) -> Summary:
    """An exact spread has no `exposure`, since it has left nothing unseen."""
    counted = _counted(spread, measure)
    n, mean, variance, third = moments(counted, scenarios)
    if exposure is None:
        is_trusted = n > TRUSTED * pruned(spread.every, scenarios)
        mean, variance = (np.where(is_trusted, v, np.nan) for v in (mean, variance))
        low, high, n = mean, mean, np.full(scenarios, np.nan)
    else:
        with np.errstate(all="ignore"):
            variance = variance * n / (n - 1)
        if measure.is_share:
            low, high = intervals.wilson(mean, n)
        else:
            low, high = _mean_interval(counted, exposure, n, mean, variance, third)
    p5, p50, p95 = percentiles(spread.every, scenarios, floats([[0.05], [0.5], [0.95]]))
    return Summary(mean, low, high, np.sqrt(variance), p5, p50, p95, n)


def _mean_interval(
    counted: Histogram, exposure: Exposure, n: Floats, mean: Floats, variance: Floats, third: Floats
) -> tuple[Floats, Floats]:
    """It allows for a big result that has not come up. There is none for too heavy a tail."""
    least, most = _ends(counted, len(n))
    tails = np.where(exposure.compounds, Tail.LONG, Tail.LIGHT)
    with np.errstate(all="ignore"):
        span, is_constant = most - least, variance == 0
        has_many_values = np.bincount(counted.scenario, minlength=len(n)) > 3
        for place in (has_many_values & (np.abs(third) > 1.5 * variance**1.5)).nonzero()[0]:
            tails[place] = max(
                tails[place], tail_of(counted.of(int(place)), exposure.compounds[place])
            )
        fall = np.where(exposure.is_signed, exposure.jump, np.minimum(exposure.jump, most))
        # A result far bigger than the span of all those seen cannot have been among them.
        down, up = (
            np.maximum(step * (step > 2 * span), is_constant) for step in (fall, exposure.jump)
        )
        further = np.where(tails == Tail.LONG, span, 0)
        low, _ = intervals.for_mean(
            mean, variance, third, n, np.maximum(down, further * ((third < 0) | exposure.compounds))
        )
        _, high = intervals.for_mean(
            mean, variance, third, n, np.maximum(up, further * (third >= 0))
        )
    low = np.where((mean == 0) & is_constant & ~(exposure.is_signed & (fall > 1)), 0, low)
    low, high = (np.where(tails == Tail.HEAVY, np.nan, end) for end in (low, high))
    return np.where(np.isinf(mean), mean, low), np.where(np.isinf(mean), mean, high)


def _counted(spread: Spread, measure: Measure) -> Histogram:
    return spread.every if measure.counts_all else spread.arrivals


def pruned(every: Histogram, scenarios: int) -> Floats:
    """The probability that the exact solver left out. A count of journeys leaves out none."""
    return np.maximum(1 - floats(np.bincount(every.scenario, every.weight, scenarios)), 0)


def blurred_mean(spread: Spread, scenarios: int, measure: Measure) -> Estimates:
    """The mean, with the bounds of its numerical error: that of rounding and of pruning."""
    counted = _counted(spread, measure)
    n, mean, variance, _ = moments(counted, scenarios)
    with np.errstate(all="ignore"):
        share = _PRUNED_REACH * pruned(spread.every, scenarios) / n + ROUNDING
        most = 1e-6 * (np.abs(mean) + np.sqrt(variance))  # where a vast value is next to impossible
        below, above = (
            np.nan_to_num(np.minimum(share * np.abs(end - mean), most)) + rounding_of(mean)
            for end in _ends(counted, scenarios)
        )
    return Estimates(mean, mean - below, mean + above)


def _ends(histogram: Histogram, scenarios: int) -> tuple[Floats, Floats]:
    """Each scenario's lowest and highest value."""
    least, most = np.zeros((2, scenarios))
    least[histogram.scenario[::-1]] = histogram.value[::-1]
    most[histogram.scenario] = histogram.value
    return least, most


def moments(histogram: Histogram, scenarios: int) -> tuple[Floats, Floats, Floats, Floats]:
    """The total weight, the mean, and the second and third central moments."""
    scenario, weight = histogram.scenario, histogram.weight

    def summed(values: Floats) -> Floats:
        return floats(np.bincount(scenario, values, scenarios))

    total = summed(floats(weight))
    # Measured from each scenario's lowest value, so that a constant comes out exactly.
    least = np.nan_to_num(_ends(histogram, scenarios)[0], posinf=0, neginf=0)
    with np.errstate(all="ignore"):
        off = histogram.value - least.take(scenario)
        shift = summed(weight * off) / total
        off -= shift.take(scenario)
        squares = weight * off * off
        return total, least + shift, summed(squares) / total, summed(squares * off) / total


def mean_of(histogram: Histogram, scenarios: int = 1, step: float | None = None) -> Estimates:
    """`step` is the size of a result that may have been too rare to be seen."""
    n, mean, variance, third = moments(histogram, scenarios)
    with np.errstate(all="ignore"):
        return Estimates(mean, *intervals.for_mean(mean, variance * n / (n - 1), third, n, step))


def share_of(count: ArrayLike, n: ArrayLike) -> Estimates:
    with np.errstate(all="ignore"):
        share = floats(count) / floats(n)
    return Estimates(share, *intervals.wilson(share, floats(n)))


def percentiles(histogram: Histogram, scenarios: int, shares: Floats) -> Floats:
    """The least value that each share of journeys does not exceed: always one that can happen.

    A value that falls short of the share only by rounding, or by what was pruned, reaches it.
    """
    first = histogram.scenario.searchsorted(np.arange(scenarios + 1))
    below = np.concatenate([[0], histogram.weight.cumsum()])
    before, total = below[first[:-1]], np.diff(below[first])
    rounding = below[first[1:]] * (1e-15 if histogram.weight.dtype.kind == "i" else 1e-13)
    slack = pruned(histogram, scenarios) + rounding
    place = below[1:].searchsorted(before + shares * total - slack)
    place = np.where(total > 0, place.clip(first[:-1], first[1:] - 1), len(histogram.value))
    return floats(np.append(histogram.value, np.nan).take(place))


def tidied(spread: Spread) -> Spread:
    """With one value for those that differ only by rounding, and 7.4 for 7.399999999999999."""
    values = spread.every.value
    if not rounding_of(values).any():
        return spread
    seen = np.sort(values)  # np.unique would load numpy.ma, and slow every start
    # A sum that should have come to 0 is off by the rounding of its parts, not of itself.
    smallest = ROUNDING * min(1, np.abs(seen[np.isfinite(seen)]).max())
    slack = np.maximum(rounding_of(seen), smallest)
    with np.errstate(invalid="ignore", over="ignore"):
        short = np.round(seen, 6) + 0.0
        tidy = np.where(np.abs(short - seen) <= slack, short, seen)
        is_new = np.concatenate([[True], np.diff(tidy) > slack[1:]])
    tidy = tidy[is_new][is_new.cumsum() - 1]
    if (tidy == seen).all():
        return spread
    every, arrivals = (
        merged([Histogram(part.scenario, tidy[seen.searchsorted(part.value)], part.weight)])
        for part in (spread.every, spread.arrivals)
    )
    return Spread(every, arrivals)


_TAIL = 0.004
#: Values on a finer grid than this share of their span are taken to be on none.
_FINEST = 1e-5
#: The share of a step that a value may be off its grid by rounding.
_SLACK = 1e-6


@dataclass(frozen=True)
class Bins:
    #: The first and last value in each bin, and its chance. The last holds the long tail too.
    first: Floats
    last: Floats
    chance: Floats
    #: From one bin to the next.
    width: float
    has_tail: bool
    #: The chance of an infinite value, which is in no bin.
    never: float


def binned(values: Floats, chances: Floats, most: int, past: float = -math.inf) -> Bins:
    """The last bin takes in the thin tail, but no value up to `past`."""
    finite = np.isfinite(values)
    never = float(chances[~finite].sum())
    values, chances = values[finite], chances[finite]
    if not len(values):
        return Bins(values, values, chances, 1, False, never)
    below = chances.cumsum() / chances.sum()
    last_shown = max(below.searchsorted(1 - _TAIL - 1e-9), values.searchsorted(past, "right"))
    shown = min(int(last_shown), len(values) - 1)
    span = float(values[shown] - values[0])
    step = _step(values) if len(values) > 1 else 1.0
    width = _width(step, span, most)
    # Bins end on the grid, which need not pass through 0: a trip may take 7.4, 8.4 or 9.4 days.
    origin = values[0] - step * (round(values[0] / step) % round(width / step)) if step else 0.0
    place = np.ceil((values - origin - _SLACK * (step or width * _FINEST)) / width).astype(np.int64)
    end = place[shown]
    chance = floats(np.bincount(np.minimum(place, end) - place[0], chances))
    last = origin + np.arange(place[0], end + 1) * width
    first = np.maximum(last - width + step, min(values[0], last[0]))
    return Bins(first, last, chance, width, bool(place[-1] > end), never)


def _step(values: Floats) -> float:
    """The widest spacing that all the values keep to, or 0 if there is none."""
    offsets = values - values[0]
    is_whole = (offsets == np.floor(offsets)).all() and offsets[-1] < 2**62
    if is_whole:  # a grid through 0 as well, so that 3 and 8 do not make bins of 5
        start = values[0] if values[0].is_integer() and abs(values[0]) < 2**62 else 1
        return float(np.gcd.reduce(np.append(offsets, start).astype(np.int64))) or 1.0
    span = float(offsets[-1])
    step = float(np.diff(values).min())
    while step > span * _FINEST:  # Euclid's algorithm, on all of them at once
        step = span / round(span / step) if abs(math.remainder(span / step, 1)) < _SLACK else step
        off = np.abs(offsets - step * np.round(offsets / step))
        if off.max() <= step * _SLACK:
            return step
        step = float(off[off > step * _SLACK].min())
    return 0.0


def _width(step: float, span: float, most: int) -> float:
    """The narrowest round number of steps that covers the span in `most` bins."""
    if not step:
        unit = 10.0 ** math.floor(math.log10(span / most)) if span else 1.0
    elif step < 1 < span / 2 and abs(math.remainder(1 / step, 1)) < _SLACK:
        unit = 1.0
    else:
        unit = step
    wider = (unit * factor * 10**power for power in range(30) for factor in (1, 2, 5))
    return next(width for width in (step, *wider) if width and span / width < most - 1 - _SLACK)
