"""The words that qualify figures: who never arrived, and how sure a mean is."""

from collections.abc import Mapping

import numpy as np

from simcore.compiler.measure import Measure
from simcore.prose import spaced
from simcore.render.rounding import column, percent, rough
from simcore.stats.estimation import Answers
from simcore.stats.summary import Estimates

#: An exact share of arrivals within this of 1 is 1, but for pruning.
_ALL = 1 - 1e-9

SURVIVORS = "Means are over the journeys that arrive; chances and percentiles count them all."


def some_fail(arrival: float) -> bool:
    return bool(arrival < _ALL)


def with_arrival(text: str, arrival: float) -> str:
    """A mean, with the share that it is over if that is not all."""
    return f"{text} ({percent(arrival)} arrive)" if some_fail(arrival) else text


def survivors(least: float) -> str:
    """For means in several scenarios, given the least share that arrives in any."""
    return f"As few as {percent(least)} arrive. {SURVIVORS}" if some_fail(least) else ""


def whiskers(answers: Answers) -> str:
    return "" if answers.method.exact else "Whiskers and bands are 95% intervals."


def cells(answers: Answers, measure: Measure) -> list[str]:
    texts = column(answers.mean(measure.name), measure.is_share)
    return texts if measure.counts_all else list(map(with_arrival, texts, answers.arrival))


def widest(means: Mapping[Measure, Estimates]) -> str:
    widths = []
    for measure, mean in means.items():
        if np.isfinite(mean.half_width).any():
            most = float(np.nanmax(mean.half_width))
            width = f"{rough(100 * most)} points" if measure.is_share else rough(most)
            widths.append(f"{spaced(measure.name)} ±{width}")
    return f"The widest 95% intervals: {', '.join(widths)}." if widths else ""


def are_tied(figures: Estimates) -> bool:
    """Whether chance alone could account for all their differences, so a chart would show noise."""
    off = np.abs(figures.value - figures.value.mean())
    return bool((off <= 1.75 * np.median(figures.half_width)).all())
