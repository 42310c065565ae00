"""What a plain loop does with its journeys: counts every metric's values, then summarises."""

import math
import random
from collections import Counter, defaultdict


def simulate(play, settings, n, seed=0):
    """The mean, sd, percentiles and count of each metric, over the journeys that arrive."""
    rng = random.Random(seed)
    seen = defaultdict(Counter)
    arrivals = 0
    for _ in range(n):
        metrics = play(rng, settings)
        if metrics.pop("arrived"):
            arrivals += 1
            for name, value in metrics.items():
                seen[name][value] += 1
    summary = {"arrived": _summary(Counter({1: arrivals, 0: n - arrivals}))}
    for name, counts in seen.items():
        counts[0] += arrivals - counts.total()
        summary[name] = _summary(counts)
    return summary


def _summary(counts):
    n = counts.total()
    mean = sum(value * count for value, count in counts.items()) / n
    sd = math.sqrt(sum((value - mean) ** 2 * count for value, count in counts.items()) / n)
    summary = {"mean": mean, "sd": sd, "n": n}
    below = 0
    for value in sorted(counts):
        below += counts[value]
        for percent in (5, 50, 95):
            if below * 100 >= percent * n:
                summary.setdefault(f"p{percent}", value)
    return summary


def for_each(value, party):
    """`12` or `"15/12/10/10"` as a number for each traveller."""
    numbers = [int(part) for part in str(value).split("/")]
    return numbers * party if len(numbers) == 1 else numbers
