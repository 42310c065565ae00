"""95% intervals that hold for rare things too."""

import numpy as np

from simcore.whole import Values

Z = 1.959963984540054

#: With 1, 2 or 3 events seen, a score interval's near end is too high. These are the one-sided
#: Poisson bounds that Brown, Cai and DasGupta (2001) put in its place.
_FEW, _FEW_BOUNDS = (0, 1, 2, 3), (0.0, 0.0513, 0.355, 0.818)


def wilson(share: Values, n: Values) -> tuple[Values, Values]:
    """For the share of `n` journeys in which something happened."""

    def low(p: Values) -> Values:
        spread = Z * np.sqrt(p * (1 - p) / n + Z**2 / (4 * n**2))
        score = (p + Z**2 / (2 * n) - spread) / (1 + Z**2 / n)
        return np.where(p * n < 3.5, np.interp(p * n, _FEW, _FEW_BOUNDS) / n, score)

    with np.errstate(all="ignore"):
        return low(share), 1 - low(1 - share)


def for_mean(mean: Values, variance: Values, third: Values, n: Values) -> tuple[Values, Values]:
    """A score interval, in which the variance moves with the mean as the skew says it does.

    For a count of rare events it is Wilson's, and for a symmetric one Student's. `third` is the
    third central moment. Where every journey gave one value, it allows for a step of 1 that was
    too rare to be seen.
    """
    with np.errstate(all="ignore"):
        t = _student(n)
        slope = np.where(variance > 0, third / variance, 0)
        lean = t**2 * slope / (2 * n)
        half = np.sqrt(lean**2 + t**2 * variance / n)
        below, above = lean - half, lean + half
        events = n * variance / slope**2
        near = (np.interp(events, _FEW, _FEW_BOUNDS) - events) * slope / n
        below = np.where((events < 3.5) & (slope > 0), np.minimum(below, near), below)
        above = np.where((events < 3.5) & (slope < 0), np.maximum(above, near), above)
        unseen = np.where(n > 1, Z**2 / (n + Z**2), np.nan)
        return (
            mean + np.where(variance > 0, below, -unseen),
            mean + np.where(variance > 0, above, unseen),
        )


def _student(n: Values) -> Values:
    if not np.any((n > 1) & (n < 1_000)):
        return Z
    from scipy.special import stdtrit

    return np.where(n < 1_000, stdtrit(np.maximum(n - 1.0, 1), 0.975), Z)
