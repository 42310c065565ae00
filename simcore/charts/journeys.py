"""Charts of how journeys go: distributions, arrival, state on the way, and table rows."""

from collections.abc import Mapping, Sequence

import numpy as np

from simcore.analysis.answers import Answers
from simcore.analysis.bins import Bins, binned
from simcore.analysis.steps import Bands
from simcore.analysis.summary import Estimates
from simcore.charts.chart import Axis, BarPanel, Chart, FanPanel, HistogramPanel, Line, LinePanel
from simcore.errors import InputError
from simcore.tables.table import Table
from simcore.views.caveats import some_fail, whiskers
from simcore.views.rounding import number, percent, spaced


def time_caption(answers: Answers, assumptions: Sequence[str]) -> str:
    least = answers.arrival.min()
    never = f"As few as {percent(least)} arrive; shares are of all." if some_fail(least) else ""
    return " ".join([whiskers(answers), never, *assumptions])


def binned_panel(bins: Bins, heights: Estimates, across: str, up: str) -> HistogramPanel:
    middles, width = (bins.first + bins.last) / 2, bins.width
    middles[:1] = middles[1:2] - width if len(middles) > 1 else middles[:1]
    is_sparse = width > 1 and len(middles) and (bins.first == bins.last).all()
    tail = f" (the last bar is {number(bins.first[-1])} or more)" if bins.has_tail else ""
    x = Axis(
        across + tail,
        is_whole=width >= 1,
        ticks=[(m, f"{m:g}") for m in middles[:: -(-len(middles) // 10)]] if is_sparse else (),
        limits=(middles[0] - 3 * width, middles[0] + 3 * width) if len(middles) == 1 else None,
    )
    note = f"{percent(bins.never)} never arrive, and are not shown" if bins.never else ""
    return HistogramPanel(middles, width, heights, note, x=x, y=Axis(up, is_share=True))


def histogram(answers: Answers, name: str) -> Chart:
    bins = binned(*answers.distribution(name), 45)
    panel = binned_panel(bins, answers.share(bins.chance), spaced(name), "share of journeys")
    cut_off = "Those that never arrive count up to their cut-off." * some_fail(answers.arrival[0])
    title = f"{spaced(name).capitalize()} in one journey"
    return Chart(title, [panel], caption=f"{whiskers(answers)} {cut_off}")


def arrival(answers: Answers, length: str, names: Sequence[str], key: str, caption: str) -> Chart:
    """A curve for each scenario: the chance of having arrived by each time."""
    curves = []
    for scenario in range(len(names)):
        times, chances = answers.distribution(length, scenario)
        curves.append((times[np.isfinite(times)], chances[np.isfinite(times)].cumsum()))
    end = 1.05 * max((t[c.searchsorted(0.995 * c[-1])] for t, c in curves if len(t)), default=1)
    lines = []
    for name, (times, chances) in zip(names, curves, strict=True):
        share = answers.share(chances)
        ends = (np.r_[0, y, y[-1:] if len(y) else 0] for y in (share.value, share.low, share.high))
        lines.append(Line(name, np.r_[0.0, times, max([end, *times])], Estimates(*ends)))
    x = Axis(spaced(length), is_whole=True, limits=(0, end))
    y = Axis("chance of having arrived", is_share=True, limits=(0, 1.03))
    panel = LinePanel(lines, key, is_stepped=True, x=x, y=y)
    return Chart("The chance of arriving in time", [panel], caption=caption)


def on_the_way(bands: Bands, state: str, step: str) -> Chart:
    p5, p25, p50, p75, p95 = bands.percentiles
    name = spaced(state)
    panel = FanPanel(
        {"9 in 10": (p5, p95), "middle half": (p25, p75)},
        {"median": p50, "mean": bands.mean},
        x=Axis(f"{step}s done", is_whole=True),
        y=Axis(f"{name} then, or at the journey's end", is_whole=True),
        title=f"{name.capitalize()} {step} by {step}",
    )
    return Chart(f"How {name} changes on the way", [panel], (6.2, 3.7))


def table_rows(tables: Mapping[str, Table], rates: Mapping[str, Estimates]) -> Chart:
    panels = []
    for name, rate in list(rates.items())[:18]:
        rows = np.sort(np.argsort(-rate.value, kind="stable")[:12])
        names = [f"{tables[name].rows[i].result} ({tables[name].rows[i].roll})" for i in rows]
        x = Axis("times per journey")
        panels.append(BarPanel(names, {"": rate.at(rows)}, x=x, title=spaced(name)))
    if not panels:
        raise InputError("no table is rolled on in these journeys, so there is nothing to draw.")
    caption = "Whiskers are 95% intervals. Every journey counts, up to its cut-off."
    return Chart("How often each table row stands", panels, (4.6, 2.8), 3, caption)
