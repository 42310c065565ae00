"""Gathering a distribution into bins that fall on the values it can take."""

from dataclasses import dataclass

import numpy as np

from simcore.whole import Values

#: Fine enough for hours in a day, and for decimals.
_GRAIN = 3_600
_TAIL = 0.004


@dataclass(frozen=True)
class Bins:
    #: The first and last value in each bin, and its chance. The last holds the long tail too.
    first: Values
    last: Values
    chance: Values
    #: From one bin to the next.
    width: float
    has_tail: bool
    #: The chance of an infinite value, which is in no bin.
    never: float


def binned(values: Values, chances: Values, most: int) -> Bins:
    finite = np.isfinite(values)
    never = float(chances[~finite].sum())
    values, chances = values[finite], chances[finite]
    if not len(values):
        return Bins(values, values, chances, 1, False, never)
    below = chances.cumsum() / chances.sum()
    top = values[min(below.searchsorted(1 - _TAIL), len(values) - 1)]
    on_grain = np.round(values * _GRAIN)
    step = float(np.gcd.reduce(on_grain.astype(np.int64)) or _GRAIN) if top < 1e14 else _GRAIN
    step = (step if len(values) > 1 else min(step, _GRAIN)) / _GRAIN
    wider = [max(step, 1) * factor * 10**power for power in range(16) for factor in (1, 2, 5)]
    width = next(w for w in [step, *wider] if (top - values[0]) / w < most - 1)
    place = np.ceil(values / width - 1e-9).astype(np.int64)
    end = int(np.ceil(top / width - 1e-9))
    chance = np.bincount(np.minimum(place, end) - place[0], chances)
    last = np.arange(place[0], end + 1) * width
    first = np.maximum(last - width + step, min(values[0], last[0]))
    return Bins(first, last, chance, width, bool(place[-1] > end), never)
