"""Charts of many scenarios: a figure across a sweep, and the trade-off between costs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from simcore.analysis.tradeoffs import TradeOff, pareto_front, reliable
from simcore.arrays import Floats, Ints
from simcore.charts.chart import (
    Axis,
    BarPanel,
    Callout,
    Chart,
    HeatmapPanel,
    LinePanel,
    PointGroup,
    ScatterPanel,
    Series,
)
from simcore.compiler.measure import Measure
from simcore.errors import InputError
from simcore.model.settings import plain
from simcore.prose import shortened, spaced, titled
from simcore.render.blocks import sentences, when
from simcore.render.rounding import number, percent, rounded
from simcore.render.words import (
    Side,
    cells,
    facets,
    formula_words,
    measure_words,
    scenario_words,
    some_fail,
    whiskers,
    widest,
)
from simcore.stats.estimation import Answers
from simcore.stats.summary import Estimates

_MOST_PANELS, MOST_LINES, _MOST_TICKS, _MOST_BARS, _MOST_SETS = 9, 12, 14, 40, 3
_MOST_RATES, _MOST_NAMED = 4, 7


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
    least = answers.arrival.min()
    if measure.counts_all or not some_fail(least):
        return ""
    return f"Times are for the parties that arrive: at worst, {percent(least)} of them."


def _of_means(answers: Answers, measure: Measure, panels: Sequence[LinePanel | BarPanel]) -> Chart:
    return Chart(
        titled(measure_words(answers.scenarios[0].rulebook, measure)),
        panels,
        subtitle=_survivors(answers, measure),
        caption=whiskers(answers),
        is_faceted=True,
        measures=[measure],
    )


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
        HeatmapPanel(mean.value[places], labels, what, scale(places), x=x, y=y, title=facet)
        for facet, places in facets(sides)
        for labels in [[list(map(text, row)) for row in places if max(places.shape) <= _MOST_TICKS]]
    ]
    warning = _survivors(answers, measure)
    subtitle = sentences(
        *when(warning, f"* {warning}"), *when(len(panels) > 1, "Each panel has its own shading.")
    )
    caption = widest({measure: mean}) * (not answers.method.exact)
    return Chart(
        titled(what),
        panels,
        subtitle=subtitle,
        caption=caption,
        is_faceted=True,
        measures=[measure],
    )


def _spanning(y: Axis, figures: Sequence[Estimates]) -> Axis:
    """With limits that hold all these, so that several panels can share it."""
    ends = np.concatenate([np.r_[0, some.value, some.low, some.high] for some in figures])
    low, high = ends[np.isfinite(ends)].min(), ends[np.isfinite(ends)].max()
    is_signed = any((some.value < 0).any() for some in figures)
    room = 0.06 * (high - low) or 1
    return replace(y, limits=(low - room if is_signed else 0, high + room))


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
    y = _spanning(y, [mean]) if len(sides) > 2 and not y.limits else y
    order, panels, mean = at.argsort(), [], mean.padded()
    is_bare = key.is_numeric or all(isinstance(value, bool) for value in key.values)
    names = [f"{spaced(key.name)} {word}".strip() if is_bare else word for word in key.words]
    for facet, places in facets(sides):
        rows = zip(names, places.reshape(len(key.values), -1), strict=True)
        drawn = [Series(shortened(name, 66), at[order], mean.at(row[order])) for name, row in rows]
        panels.append(LinePanel(drawn, x=x, y=y, title=facet))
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
    labels = [", ".join(rounded(mean[place], y.is_share, sign) for place in row) for row in places]
    bars = dict(zip(sets, map(mean.at, places.T), strict=True))
    return [BarPanel(names, bars, labels, x=replace(y, marks=()))]


def lines(sides: Sequence[Side], answers: Answers, measure: Measure) -> Chart:
    what = measure_words(answers.scenarios[0].rulebook, measure)
    panels = line_panels(sides, answers.mean(measure.name), Axis(what, measure.is_share))
    return _of_means(answers, measure, panels)


def rates(sides: Sequence[Side], per_step: Mapping[str, Estimates], step: str) -> list[LinePanel]:
    """A panel for each kind of trouble, all on one scale. Of a faceted sweep, only the first."""
    shown = dict(list(per_step.items())[: 1 if len(sides) > 2 else _MOST_RATES])
    y = _spanning(Axis(f"mean per {step}"), list(shown.values()))
    return [
        replace(panel, title=", ".join(filter(None, [titled(spaced(name)), panel.title])))
        for name, rate in shown.items()
        for panel in line_panels(sides, rate, y)
    ]


def bars(sides: Sequence[Side], answers: Answers, measure: Measure) -> Chart:
    if len(answers.scenarios) > _MOST_BARS:
        raise InputError(f"the bars chart can hold {_MOST_BARS} scenarios. Sweep fewer values.")
    what = measure_words(answers.scenarios[0].rulebook, measure)
    names = [scenario_words(sides, scenario) for scenario in answers.scenarios]
    x = Axis(what, measure.is_share)
    panel = BarPanel(names, {"": answers.mean(measure.name)}, cells(answers, measure), x=x)
    return _of_means(answers, measure, [panel])


def trade_offs(
    trade: TradeOff, names: Mapping[int, str], baselines: Sequence[int], formulas: Mapping[str, str]
) -> Chart:
    """The first cost against each other one. `names` has the candidates that may be named."""
    first, *others = trade.costs
    meanings = {k: f": {formula_words(f)}" for k, f in formulas.items() if k != f}
    panels = [
        replace(_pareto_panel(trade, first, up, names, baselines), title=title)
        for up in others or [first]
        for title in [titled(spaced(up)) + meanings.get(up, "")]
    ]
    has_stranded = any(group.look == "warning" for panel in panels for group in panel.groups)
    subtitle = sentences(
        "Each dot is a way to play. None beats those on the line at both costs.",
        *when(has_stranded, "With a cross, too many never arrive."),
    )
    caption = sentences(
        *(f"{titled(spaced(k))} is {formula_words(f)}." for k, f in formulas.items() if k != f),
        "Whiskers are 95% intervals. Ways to play that are far behind are out of the frame.",
    )
    return Chart("What each way to play costs", panels, subtitle=subtitle, caption=caption)


def _pareto_panel(
    trade: TradeOff, across: str, up: str, names: Mapping[int, str], baselines: Sequence[int]
) -> ScatterPanel:
    x, y, sure = trade.costs[across], trade.costs[up], reliable(trade.arrival)
    costs, places = np.c_[x.value, y.value], np.array(list(names), int)
    best = places[pareto_front(costs[places], trade.arrival[places])] if names else places
    front = [int(place) for place in best[costs[best, 0].argsort()] if sure[place]]
    rest = np.isfinite(costs).all(axis=1) & ~np.isin(np.arange(len(sure)), [*front, *baselines])
    groups = [
        PointGroup("others", x.at(rest & sure), y.at(rest & sure), "plain"),
        PointGroup("too many never arrive", x.at(rest & ~sure), y.at(rest & ~sure), "warning"),
        PointGroup("Pareto front", x.at(front), y.at(front), "front"),
        PointGroup("usual", x.at(list(baselines)), y.at(list(baselines)), "baseline"),
    ]
    some = np.linspace(0, len(front) - 1, min(len(front), _MOST_NAMED)).round().astype(int)
    named = list(dict.fromkeys([*baselines, *(front[place] for place in some)]))
    return ScatterPanel(
        [group for group in groups if len(group.x.value)],
        [Callout(x.value[place], y.value[place], names[place]) for place in named],
        x=_cost_axis(across, x.value, named),
        y=_cost_axis(up, y.value, named),
    )


def _cost_axis(name: str, costs: Floats, named: Sequence[int]) -> Axis:
    """It holds the named points, with room for their names."""
    label = f"mean {spaced(name)} (less is better)"
    if not named:
        return Axis(label)
    low, high = costs[named].min(), costs[named].max()
    room = 0.3 * (high - low) or 0.2 * abs(high) or 1
    return Axis(label, limits=(max(low - room, 0) if low > 0 else low - room / 4, high + room))
