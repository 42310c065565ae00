"""Each kind of panel, drawn on its axes."""

import textwrap
from dataclasses import replace
from typing import Any, assert_never
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from simcore.charts.chart import (
    BarPanel,
    FanPanel,
    HeatmapPanel,
    HistogramPanel,
    KeyPanel,
    LinePanel,
    Panel,
    ScatterPanel,
)
from simcore.charts.drawing import style

_WHISKERS: dict[str, Any] = {"fmt": "none", "ecolor": style.INK, "elinewidth": 0.8}
_DOTS = {"plain": (style.PALE, "o"), "warning": (style.ORANGE, "x"), "chosen": (style.BLUE, "D")}


#: How many series each of the axes holds, for those that are drawn on it later.
_drawn: WeakKeyDictionary[Axes, int] = WeakKeyDictionary()


def draw_panel(panel: Panel, ax: Axes, pen: style.Pen) -> None:
    pen = replace(pen, after=_drawn.get(ax, 0) if ax.has_data() else 0)
    _drawn[ax] = pen.after + (len(panel.lines) if isinstance(panel, LinePanel) else 1)
    earlier = ax.viewLim.frozen()
    _draw(panel, ax, pen)
    if pen.after and isinstance(panel, HistogramPanel | LinePanel | FanPanel):
        both = Bbox.union([earlier, ax.viewLim, ax.dataLim])
        ax.set(xlim=tuple(both.intervalx), ylim=tuple(both.intervaly))
    if (pen.after or pen.is_named) and ax.get_legend_handles_labels()[0]:
        style.legend(ax)


def _draw(panel: Panel, ax: Axes, pen: style.Pen) -> None:
    match panel:
        case HistogramPanel():
            _histogram(panel, ax, pen)
        case LinePanel():
            _lines(panel, ax, pen)
        case FanPanel():
            _fan(panel, ax, pen)
        case HeatmapPanel():
            _heatmap(panel, ax)
        case BarPanel():
            _bars(panel, ax, pen)
        case ScatterPanel():
            _scatter(panel, ax)
        case KeyPanel():
            _key(panel, ax)
        case _:
            assert_never(panel)


def _histogram(panel: HistogramPanel, ax: Axes, pen: style.Pen) -> None:
    look: dict[str, Any] = {"color": pen.ink, "alpha": 0.6 if pen.after else 1}
    ax.bar(
        panel.middles,
        panel.heights.value,
        panel.width * 0.88,
        label=style.literal(pen.label),
        **look,
    )
    ax.errorbar(panel.middles, panel.heights.value, style.arms(panel.heights), **_WHISKERS)
    if note := style.literal(panel.note):
        ax.set_ylim(0, 1.18 * max(panel.heights.high, default=1))
        ax.text(
            0.99,
            0.98,
            note,
            transform=ax.transAxes,
            ha="right",
            va="top",
            color=style.ORANGE,
            backgroundcolor="white",
        )
    style.dress(ax, panel, "y")


def _lines(panel: LinePanel, ax: Axes, pen: style.Pen) -> None:
    for place, line in enumerate(panel.lines):
        x, y = line.x, line.y
        look = style.series(pen.after + place, pen.after + len(panel.lines))
        look |= {"color": pen.ink} if len(panel.lines) == 1 or pen.colour is not None else {}
        name = ": ".join(filter(None, [pen.label * (pen.is_named or not line.name), line.name]))
        look["label"] = style.literal(textwrap.fill(name, 26))
        if panel.is_stepped:
            marked = slice(1, -1, 1 + (len(x) - 2) // 25)
            ax.step(x, y.value, where="post", linewidth=1.5, markevery=marked, **look)
            ax.fill_between(x, y.low, y.high, step="post", color=look["color"], alpha=0.25, lw=0)
        else:
            look["linestyle"] = ":" if panel.x.ticks else "-"
            ax.errorbar(x, y.value, style.arms(y), linewidth=1.4, **look)
    if 0 <= ax.dataLim.y0 < np.inf:
        ax.set_ylim(0, 1.08 * ax.dataLim.y1 or 1)
    style.dress(ax, panel, "both" if panel.is_stepped else "y")
    if len(panel.lines) > 1:
        style.legend(ax, panel.key, beside=panel.is_stepped or len(panel.lines) > 3)


def _fan(panel: FanPanel, ax: Axes, pen: style.Pen) -> None:
    is_own = pen.after or pen.is_named or pen.colour is not None
    fill, mean = (pen.ink, pen.ink) if is_own else (style.SKY, style.ORANGE)
    whose = f"{style.literal(pen.label)}: " * bool(pen.after or pen.is_named)
    for (name, (low, high)), alpha in zip(
        panel.bands.items(), (0.15, 0.3) if is_own else (0.3, 0.7), strict=True
    ):
        ax.fill_between(
            range(len(low)), low, high, color=fill, alpha=alpha, lw=0, label=whose + name
        )
    looks = ((pen.ink, "-", 2), (mean, "--", 1.5))
    for (name, values), (colour, dashes, width) in zip(panel.lines.items(), looks, strict=True):
        ax.plot(values, color=colour, linestyle=dashes, linewidth=width, label=whose + name)
    style.dress(ax, panel, "y")
    bottom, top = ax.get_ylim()
    ax.set_ylim(bottom, top + 0.2 * (top - bottom))
    ax.legend(edgecolor="none", framealpha=1, fontsize=8, loc=2, ncols=4, columnspacing=1)


def _heatmap(panel: HeatmapPanel, ax: Axes) -> None:
    shown = np.ma.masked_invalid(panel.values)
    low, high = panel.scale
    image = ax.imshow(shown, "Blues", aspect="auto", vmin=low, vmax=high, origin="lower")
    if panel.texts:
        dark = 0.4 * low + 0.6 * high
        longest = max(len(text) for row in panel.texts for text in row)
        size = min(9, 420 / (shown.shape[1] * max(longest, 1)))
        for (y, x), value in np.ndenumerate(panel.values):
            colour = "white" if value > dark else style.INK
            ax.text(x, y, panel.texts[y][x], ha="center", va="center", color=colour, size=size)
    elif ax.figure:
        ax.figure.colorbar(image, ax=ax, label=style.literal(panel.unit))
    style.dress(ax, panel, None)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)


def _bars(panel: BarPanel, ax: Axes, pen: style.Pen) -> None:
    sets, overlaid = panel.sets, panel.is_overlaid
    thick = 0.75 if overlaid else 0.75 / len(sets)
    colours = (pen.ink, style.ORANGE, style.GREEN)
    for place, (key, estimate) in enumerate(sets.items()):
        shift = 0 if overlaid else (place - (len(sets) - 1) / 2) * thick
        rows = np.arange(len(panel.names)) + shift
        height = thick * (0.6 if overlaid and place == 1 else 1)  # so it cannot hide the first
        ax.barh(
            rows,
            style.finite(estimate.value),
            height,
            color=colours[place],
            label=key or style.literal(pen.label),
        )
        if (arms := style.arms(estimate)).any():
            ax.errorbar(estimate.value, rows, xerr=arms, **_WHISKERS)
    ends = np.max([style.finite(e.value) + style.arms(e)[1] for e in sets.values()], axis=0)
    for row, text in enumerate(map(style.literal, panel.texts)):
        ax.annotate(
            text, (max(0, ends[row]), row), (4, 0), textcoords="offset points", va="center", size=8
        )
    ax.use_sticky_edges = ax.dataLim.x0 >= 0  # or texts beside falling bars have no room
    ax.margins(x=0.08 + 0.03 * max(map(len, panel.texts), default=0))
    ax.axvline(0, color=style.GREY, linewidth=0.8)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=style.STEPS))
    style.dress(ax, panel, "x")
    style.name_rows(ax, panel.names)
    if len(sets) > 1:
        style.legend(ax, beside=max(map(len, sets)) > 22)


def _scatter(panel: ScatterPanel, ax: Axes) -> None:
    for dots in panel.groups:
        colour, marker = _DOTS[dots.look]
        where = dots.x.value, dots.y.value, style.arms(dots.y), style.arms(dots.x)
        ax.errorbar(*where, fmt=marker, color=colour, label=dots.name, ms=5, elinewidth=0.6)
    ax.margins(0.1)
    style.dress(ax, panel, "both")
    if panel.labels:
        style.legend(ax)
        _label(panel, ax)


def _label(panel: ScatterPanel, ax: Axes) -> None:
    """Each label goes in the nearest free spot, with a line back to its point."""
    low, high = np.array([ax.get_xlim(), ax.get_ylim()]).T
    turns = np.linspace(0, 2 * np.pi, 12, endpoint=False) + 0.5
    offsets = np.concatenate(
        [far * np.column_stack([np.cos(turns), np.sin(turns)]) for far in (0.06, 0.11, 0.16, 0.22)]
    )
    taken = np.concatenate([np.column_stack([g.x.value, g.y.value]) for g in panel.groups])
    taken = (taken - low) / (high - low)
    for x, y, text in panel.labels:
        point = ((x, y) - low) / (high - low)
        spots = point + offsets
        room = np.abs(spots[:, None] - taken).max(axis=2).min(axis=1)
        room[((spots < 0.03) | (spots > 0.98)).any(axis=1)] = 0
        spot = spots[np.minimum(room, 0.045).argmax()]
        taken = np.vstack([taken, spot])
        ax.annotate(
            style.literal(text),
            tuple(point),
            tuple(spot),
            xycoords="axes fraction",
            ha="center",
            va="center",
            size=8,
            arrowprops={"arrowstyle": "-", "color": style.GREY, "linewidth": 0.5, "shrinkA": 0},
        )


def _key(panel: KeyPanel, ax: Axes) -> None:
    ax.set_axis_off()
    text = "\n".join(textwrap.fill(item, 50, subsequent_indent="     ") for item in panel.items)
    size = min(8.5, 210 / (text.count("\n") + 1))
    ax.text(0, 1, style.literal(text), va="top", size=size, transform=ax.transAxes, in_layout=False)
    ax.set_title(style.literal(panel.title), loc="left", fontsize=10.5)
