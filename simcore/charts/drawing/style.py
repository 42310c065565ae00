"""The one look that every chart shares. It is set on each axes, so no global style changes."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import ColorType

from simcore.arrays import Floats
from simcore.charts.chart import Plot
from simcore.stats.summary import Estimates
from simcore.tables.escaping import printable

#: Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN = "#0072b2", "#d55e00", "#009e73"
PINK, SKY, YELLOW = "#cc79a7", "#56b4e9", "#e69f00"
INK, GREY, PALE = "#222222", "#666666", "#bbbbbb"
STEPS = [1, 2, 5, 10]
_FEW = (BLUE, ORANGE, GREEN, PINK, YELLOW, SKY)
_MARKERS = "os^Dv<>PX"


def literal(text: str) -> str:
    """Text that matplotlib will not read as mathematics."""
    return printable(text).replace("$", r"\$")


def dress(ax: Axes, plot: Plot, grid: Literal["x", "y", "both"] | None) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(PALE)
    ax.tick_params(labelsize=9, color=PALE, labelcolor=INK)
    ax.set_axisbelow(True)
    ax.set_xlabel(literal(textwrap.fill(plot.x.label, 60)), fontsize=9.5)
    ax.set_ylabel(literal(textwrap.fill(plot.y.label, 38)), fontsize=9.5)
    ax.set_title(literal(textwrap.fill(plot.title, 52)), loc="left", fontsize=10.5)
    ax.set(**{k: axis.limits for k, axis in (("xlim", plot.x), ("ylim", plot.y)) if axis.limits})
    if grid:
        ax.grid(axis=grid, color="#e8e8e8", linewidth=0.8)
    for drawn, axis in ((ax.xaxis, plot.x), (ax.yaxis, plot.y)):
        if axis.ticks:
            labels = [literal(name) for _, name in axis.ticks]
            is_crowded = axis is plot.x and len(labels) * max(map(len, labels)) > 52
            slant = {"rotation": 30, "ha": "right"} if is_crowded else {}
            drawn.set_ticks([place for place, _ in axis.ticks], labels, minor=False, **slant)
        elif axis.is_share:
            drawn.set_major_formatter(lambda share, _: f"{100 * share:g}%")
            drawn.set_major_locator(MaxNLocator(6, steps=STEPS))
        elif axis.is_whole:
            drawn.set_major_locator(MaxNLocator(10, integer=True, steps=STEPS, min_n_ticks=1))
    for place, _ in plot.y.marks:
        ax.axhline(place, color=GREY, linewidth=0.8)
    for level, (place, name) in enumerate(plot.x.marks):
        ax.axvline(place, color=INK, linestyle="--", linewidth=1)
        top, above = ("data", "axes fraction"), (0, 2 + 10 * level)
        ax.annotate(literal(name), (place, 1), above, top, "offset points", ha="center", size=8)


def name_rows(ax: Axes, names: Sequence[str], letters: int = 42) -> None:
    """Label the rows of a horizontal chart, the first at the top."""
    labels = [textwrap.fill(name, letters, max_lines=2, placeholder="…") for name in names]
    ax.set_yticks(range(len(names)), map(literal, labels), fontsize=8.5)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def finite(lengths: Floats) -> Floats:
    """What is unknown or infinite, such as a time of never, is drawn with no length."""
    return np.where(np.isfinite(lengths), lengths, 0)


def arms(estimate: Estimates) -> Floats:
    with np.errstate(invalid="ignore"):
        both = np.array([estimate.value - estimate.low, estimate.high - estimate.value], float)
    return finite(both).clip(0)


@dataclass(frozen=True)
class Pen:
    """How to tell one result from the others that are drawn on the same axes."""

    label: str = ""
    colour: ColorType | None = None
    #: Its label is shown even if it is alone.
    is_named: bool = False
    #: How many series the axes already hold.
    after: int = 0

    @property
    def ink(self) -> ColorType:
        return _FEW[self.after % len(_FEW)] if self.colour is None else self.colour


def series(place: int, count: int) -> dict[str, Any]:
    """A colour and a marker, so that lines differ in print too."""
    colour = _FEW[place] if count <= len(_FEW) else colormaps["viridis"](0.9 * place / (count - 1))
    return {"color": colour, "marker": _MARKERS[place % len(_MARKERS)], "markersize": 4}


def legend(ax: Axes, title: str = "", beside: bool = False) -> None:
    where: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if beside else {}
    ax.legend(title=literal(title) or None, frameon=False, fontsize=8, title_fontsize=8.5, **where)
