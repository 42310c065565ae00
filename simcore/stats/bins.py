"""Gathering a distribution into bins that fall on the values it can take."""

import math
from dataclasses import dataclass

import numpy as np

from simcore.arrays import Floats
from simcore.stats.decimals import floats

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


def binned(values: Floats, chances: Floats, most: int) -> Bins:
    finite = np.isfinite(values)
    never = float(chances[~finite].sum())
    values, chances = values[finite], chances[finite]
    if not len(values):
        return Bins(values, values, chances, 1, False, never)
    below = chances.cumsum() / chances.sum()
    shown = min(int(below.searchsorted(1 - _TAIL - 1e-9)), len(values) - 1)
    span = float(values[shown] - values[0])
    step = _step(values)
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
    while step > span * _FINEST:  # Euclid's way, on all of them at once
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
