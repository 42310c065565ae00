"""Charts of one measure's distribution."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from simcore.analysis.bins import Bins
from simcore.analysis.steps import Bands
from simcore.analysis.summary import Estimate
from simcore.plots import style
from simcore.views.rounding import number, percent
from simcore.whole import Values


def histogram(ax: Axes, bins: Bins, chance: Estimate, unit: str) -> None:
    middles = (bins.first + bins.last) / 2
    middles[:1] = middles[1:2] - bins.width if len(middles) > 1 else middles[:1]
    ax.bar(middles, chance.value, bins.width * 0.88, color=style.BLUE)
    ax.errorbar(
        middles, chance.value, style.whiskers(chance), fmt="none", ecolor=style.INK, elinewidth=0.8
    )
    if len(middles) == 1:
        ax.set_xlim(middles[0] - 3 * bins.width, middles[0] + 3 * bins.width)
    if bins.width >= 1:
        style.in_whole_numbers(ax.xaxis)
    if bins.width > 1 and (bins.first == bins.last).all():
        ax.set_xticks(middles[:: -(-len(middles) // 10)])
    if bins.never:
        ax.set_ylim(0, 1.18 * max(chance.high, default=1))
        words = f"{percent(bins.never)} never arrive, and are not shown"
        ax.text(0.99, 0.99, words, transform=ax.transAxes, ha="right", va="top", color=style.ORANGE)
    tail = f" (the last bar is {number(bins.first[-1])} or more)" if bins.has_tail else ""
    style.label(ax, unit + tail, "share of journeys")
    style.in_percent(ax.yaxis)


def arrival(ax: Axes, curves: Mapping[str, tuple[Values, Estimate]], unit: str, key: str) -> None:
    """For each curve: times, and the chance of having arrived by each."""
    ends = [t[c.value.searchsorted(0.995 * c.value[-1])] for t, c in curves.values() if len(t)]
    end = max(ends, default=1) * 1.05
    for place, (name, (times, chance)) in enumerate(curves.items()):
        x = [0, *times, max([end, *times])]
        value, low, high = (
            np.concatenate([[0], y, y[-1:] if len(y) else [0]])
            for y in (chance.value, chance.low, chance.high)
        )
        look = style.series(place, len(curves))
        look["markevery"] = slice(1, -1, 1 + len(times) // 25)
        ax.step(x, value, where="post", label=style.literal(name), linewidth=1.5, **look)
        ax.fill_between(x, low, high, step="post", color=look["color"], alpha=0.25, linewidth=0)
    ax.set(xlim=(0, end), ylim=(0, 1.03))
    style.label(ax, unit, "chance of having arrived", grid="both")
    style.in_percent(ax.yaxis)
    style.in_whole_numbers(ax.xaxis)
    if len(curves) > 1:
        style.legend(ax, key, beside=True)


def bands(ax: Axes, steps: Bands, name: str, step: str) -> None:
    rounds = np.arange(len(steps.playing))
    p5, p25, p50, p75, p95 = steps.percentiles
    ax.fill_between(rounds, p5, p95, color=style.SKY, alpha=0.3, linewidth=0, label="9 in 10")
    ax.fill_between(rounds, p25, p75, color=style.SKY, alpha=0.7, linewidth=0, label="middle half")
    ax.plot(rounds, p50, color=style.BLUE, linewidth=2, label="median")
    ax.plot(rounds, steps.mean, color=style.ORANGE, linestyle="--", label="mean")
    title = f"{name.capitalize()} {step} by {step}"
    style.label(ax, f"{step}s done", f"{name} then, or at the journey's end", title)
    style.in_whole_numbers(ax.xaxis)
    style.in_whole_numbers(ax.yaxis)
    low, high = ax.get_ylim()
    ax.set_ylim(low, high + 0.16 * (high - low))
    ax.legend(frameon=False, fontsize=8, loc="upper left", ncols=4, columnspacing=1)
