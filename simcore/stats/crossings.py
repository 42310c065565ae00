"""Where a difference breaks even, along the values of a setting."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from simcore.arrays import Floats
from simcore.stats.summary import Estimates


@dataclass(frozen=True)
class Crossing:
    #: The places, on either side, at which the difference is clear and of opposite signs.
    before: int
    after: int
    #: Where it is likeliest to be 0, drawing straight lines between the values.
    at: float


def crossings(values: Floats, changes: Estimates) -> list[Crossing]:
    """`values` rise, and each has its change."""
    clear = [place for place in range(len(values)) if changes[place].sign]
    found = []
    for before, after in pairwise(clear):
        if (sign := changes[after].sign) != changes[before].sign:
            rising = np.sort(sign * changes.value[before : after + 1])
            at = float(np.interp(0, rising, values[before : after + 1]))
            found.append(Crossing(before, after, at))
    return found
