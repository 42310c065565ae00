"""95% intervals that hold for rare things too."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from simcore.arrays import Floats, floats

Z = NormalDist().inv_cdf(0.975)

#: With 1, 2 or 3 events seen, a score interval's near end is too high. These are the one-sided
#: Poisson bounds that Brown, Cai and DasGupta (2001) put in its place.
_FEW, _FEW_BOUNDS = (0, 1, 2, 3), (0.0, 0.0513, 0.355, 0.818)

#: Student's t at 97.5% is Z plus these over the degrees of freedom, their square, and so on
#: (Abramowitz and Stegun, 26.7.5). The series fails for the fewest degrees, which are listed.
_T_SERIES = (
    Z,
    (Z**3 + Z) / 4,
    (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
    (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
    (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92_160,
)
_T_FEWEST = (12.706205, 4.302653, 3.182446, 2.776445, 2.570582, 2.446912, 2.364624)


def wilson(share: Floats, n: Floats | float) -> tuple[Floats, Floats]:
    """The score interval of Wilson (1927), for the share of `n` journeys that had some event."""

    def low(p: Floats) -> Floats:
        spread = Z * np.sqrt(p * (1 - p) / n + Z**2 / (4 * n**2))
        score = (p + Z**2 / (2 * n) - spread) / (1 + Z**2 / n)
        return np.where(p * n < 3.5, np.interp(p * n, _FEW, _FEW_BOUNDS) / n, score)

    with np.errstate(all="ignore"):
        return low(share), 1 - low(1 - share)


def for_mean(
    mean: Floats, variance: Floats, third: Floats, n: Floats, step: Floats | float | None = None
) -> tuple[Floats, Floats]:
    """A score interval, in which the variance moves with the mean as the skew says it does.

    For a count of rare events it is Wilson's, and for a symmetric one Student's. `third` is the
    third central moment. It allows for a `step` up or down that was too rare to be seen: unless
    one is given, a step of 1 where every journey gave one value.
    """
    with np.errstate(all="ignore"):
        t = student(n - 1)
        slope = np.where(variance > 0, third / variance, 0)
        lean = t**2 * slope / (2 * n)
        half = np.sqrt(lean**2 + t**2 * variance / n)
        below, above = lean - half, lean + half
        events = n * variance / slope**2
        near = (np.interp(events, _FEW, _FEW_BOUNDS) - events) * slope / n
        below = np.where((events < 3.5) & (slope > 0), np.minimum(below, near), below)
        above = np.where((events < 3.5) & (slope < 0), np.maximum(above, near), above)
        unseen = unseen_share(n) * (variance == 0 if step is None else step)
        return mean - np.hypot(below, unseen), mean + np.hypot(above, unseen)


def unseen_share(n: Floats) -> Floats:
    """How common a thing could be, that none of `n` journeys showed."""
    return np.where(n > 1, Z**2 / (n + Z**2), np.nan)


def student(degrees: ArrayLike) -> Floats:
    """The t that a 95% interval reaches."""
    degrees = np.maximum(floats(degrees), 1)
    listed = np.interp(degrees, range(1, len(_T_FEWEST) + 1), _T_FEWEST)
    return np.where(degrees <= len(_T_FEWEST), listed, np.polyval(_T_SERIES[::-1], 1 / degrees))


def widening(looks: int) -> float:
    """The Bonferroni correction: how much wider so many intervals must be to hold all at once."""
    return NormalDist().inv_cdf(1 - 0.025 / looks) / Z
