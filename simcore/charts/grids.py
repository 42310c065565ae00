"""Charts of a figure across a sweep."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from simcore.arrays import Ints
from simcore.charts.chart import Axis, BarPanel, Chart, HeatmapPanel, Line, LinePanel
from simcore.compiler.measure import Measure
from simcore.errors import InputError
from simcore.model.settings import plain
from simcore.prose import listed, shortened, spaced, titled
from simcore.render.blocks import sentences, when
from simcore.render.rounding import number, percent, rough, rounded
from simcore.render.words import (
    Side,
    cells,
    facets,
    measure_words,
    scenario_words,
    some_fail,
    survivors,
    whiskers,
    widest,
)
from simcore.stats.estimation import Answers
from simcore.stats.summary import Estimates

_MOST_PANELS, MOST_LINES, _MOST_TICKS, _MOST_BARS, _MOST_SETS = 9, 12, 14, 40, 3
#: A rate whose lowest value is this share of its highest makes flat lines.
_FLAT = 0.6


def named_axis(label: str, names: Sequence[str]) -> Axis:
    """With the names at 0, 1, 2 and so on, or as many of them as can be read."""
    places = range(0, len(names), -(-len(names) // _MOST_TICKS) or 1)
    return Axis(label, ticks=[(place, shortened(names[place], 24)) for place in places])


def _check_sides(sides: Sequence[Side], chart: str, fewest: int) -> None:
    if not fewest <= len(sides) <= 3 or len(facets(sides)) > _MOST_PANELS:
        raise InputError(
            f"the {chart} chart needs {fewest} to 3 swept settings, the third with at most "
            f"{_MOST_PANELS} values. Sweep others, or choose another --chart."
        )


def _survivors(answers: Answers, measure: Measure) -> str:
    return "" if measure.counts_all else survivors(answers.arrival.min())


def mean_caption(answers: Answers, measure: Measure) -> str:
    return f"{whiskers(answers)} {_survivors(answers, measure)}"


def heatmap(sides: Sequence[Side], answers: Answers, measure: Measure) -> Chart:
    _check_sides(sides, "heatmap", 2)
    mean = answers.mean(measure.name).padded()
    what = measure_words(answers.scenarios[0].rulebook, measure)

    def scale(places: Ints) -> tuple[float, float]:
        """From 0, so that a small difference looks small."""
        known = mean.value[places][np.isfinite(mean.value[places])]
        return known.min(initial=0), known.max(initial=0) or 1

    def text(place: int) -> str:
        if np.isnan(value := mean.value[place]):
            return number(value)
        if measure.is_share:
            return f"{value:.0%}" if 0.01 <= value <= 0.99 else percent(value, 0)
        short = number(value, 0 if abs(value) >= 20 else 1 if abs(value) >= 1 else 2)
        return short + "*" * (some_fail(answers.arrival[place]) and not measure.counts_all)

    y, x = (named_axis(spaced(side.name), side.words) for side in sides[:2])
    panels = [
        HeatmapPanel(mean.value[places], texts, what, scale(places), x=x, y=y, title=facet)
        for facet, places in facets(sides)
        for texts in [[list(map(text, row)) for row in places if max(places.shape) <= _MOST_TICKS]]
    ]
    warning = _survivors(answers, measure)
    caption = [
        *when(warning, "* Some never arrive.", warning),
        *when(not answers.method.exact, widest({measure: mean})),
        *when(len(panels) > 1, "Each panel has its own colour scale."),
    ]
    size = (4.3, 4.0) if len(panels) > 1 else (6.0, 4.2)
    return Chart(titled(what), panels, size, 3, " ".join(caption), is_faceted=True)


def line_panels(sides: Sequence[Side], mean: Estimates, y: Axis) -> list[LinePanel]:
    _check_sides(sides, "lines", 1)
    key, across = sides[:2] if len(sides) > 1 else (Side("", [""]), sides[0])
    if len(key.values) > MOST_LINES:
        raise InputError(f"a chart can hold {MOST_LINES} lines. Sweep fewer values of {key.name}.")
    if across.is_numeric:
        at, x = (
            np.array(list(map(plain, across.values)), float),
            Axis(spaced(across.name), is_whole=True),
        )
    else:
        at, x = (
            np.arange(len(across.values), dtype=float),
            named_axis(spaced(across.name), across.words),
        )
    order, panels, mean = at.argsort(), [], mean.padded()
    for facet, places in facets(sides):
        rows = zip(key.words, places.reshape(len(key.values), -1), strict=True)
        drawn = [Line(shortened(name, 66), at[order], mean.at(row[order])) for name, row in rows]
        panels.append(LinePanel(drawn, spaced(key.name), x=x, y=y, title=facet))
    return panels


def compared(sides: Sequence[Side], mean: Estimates, y: Axis) -> list[BarPanel] | list[LinePanel]:
    """Lines along the second side, or bars where it is a few choices, with nothing between them."""
    key, across, *more = sides
    if more or across.is_numeric or len(across.values) > _MOST_SETS:
        return line_panels(sides, mean, y)
    ((_, places),), mean = facets(sides), mean.padded()
    names, sets = key.words, [f"{spaced(across.name)}: {word}" for word in across.words]
    if len(names) == 1:
        names, sets, places = sets, [""], places.T
    sign = "+" * bool(y.marks)
    texts = [", ".join(rounded(mean[place], y.is_share, sign) for place in row) for row in places]
    bars = dict(zip(sets, map(mean.at, places.T), strict=True))
    return [BarPanel(names, bars, texts, x=replace(y, marks=()))]


def lines(sides: Sequence[Side], answers: Answers, measure: Measure) -> Chart:
    what = measure_words(answers.scenarios[0].rulebook, measure)
    panels = line_panels(sides, answers.mean(measure.name), Axis(what, measure.is_share))
    caption = mean_caption(answers, measure)
    return Chart(titled(what), panels, caption=caption, is_faceted=True)


def rates(sides: Sequence[Side], per_step: Mapping[str, Estimates], caption: str) -> Chart:
    """A panel for each rate that moves. One that barely does is given in words."""
    ends = {name: r.value[np.isfinite(r.value)] for name, r in per_step.items()}
    flat = [name for name, v in ends.items() if not len(v) or v.min() >= _FLAT * v.max()]
    flat = flat if len(flat) < len(per_step) else flat[1:]
    rows = [line_panels(sides, r, Axis(name)) for name, r in per_step.items() if name not in flat]
    ranges = [
        f"{name} ({rough(ends[name].min())} to {rough(ends[name].max())})"
        for name in flat
        if len(ends[name])
    ]
    caption = sentences(
        *when(ranges, f"Left out, since they change little: {listed(ranges)}."), caption
    )
    panels = [panel for row in zip(*rows, strict=True) for panel in row]
    columns = len(rows) if len(rows) < 4 else 2
    return Chart("How often trouble comes", panels, (5.0, 3.5), columns, caption)


def bars(sides: Sequence[Side], answers: Answers, measure: Measure) -> Chart:
    if len(answers.scenarios) > _MOST_BARS:
        raise InputError(f"the bars chart can hold {_MOST_BARS} scenarios. Sweep fewer values.")
    what = measure_words(answers.scenarios[0].rulebook, measure)
    names = [scenario_words(sides, scenario) for scenario in answers.scenarios]
    x = Axis(what, measure.is_share)
    panel = BarPanel(names, {"": answers.mean(measure.name)}, cells(answers, measure), x=x)
    size = (7.5, 1 + 0.33 * len(names))
    return Chart(titled(what), [panel], size, caption=mean_caption(answers, measure))
