"""The one look that every chart shares. It is set on each axes, so no global style changes."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from simcore.analysis.summary import Estimate
from simcore.tables.escaping import printable

#: Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, YELLOW = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#e69f00",
)
INK, GREY, PALE = "#222222", "#666666", "#bbbbbb"
_MARKERS = "os^Dv<>PX"


def literal(text: str) -> str:
    """Text that matplotlib will not read as mathematics."""
    return printable(text).replace("$", r"\$")


def dress(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(PALE)
    ax.tick_params(labelsize=9, color=PALE, labelcolor=INK)
    ax.set_axisbelow(True)


def label(ax: Axes, x: str, y: str = "", title: str = "", grid: Any = "y") -> None:
    ax.set_xlabel(literal(textwrap.fill(x, 60)), fontsize=9.5)
    ax.set_ylabel(literal(textwrap.fill(y, 38)), fontsize=9.5)
    ax.set_title(literal(textwrap.fill(title, 52)), loc="left", fontsize=10.5)
    if grid:
        ax.grid(axis=grid, color="#e8e8e8", linewidth=0.8)


def in_percent(axis: Axis) -> None:
    axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))


def in_whole_numbers(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(10, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def name_rows(ax: Axes, names: Sequence[str], letters: int = 42) -> None:
    """Label the rows of a horizontal chart, the first at the top."""
    labels = [textwrap.fill(name, letters, max_lines=2, placeholder="…") for name in names]
    ax.set_yticks(range(len(names)), map(literal, labels), fontsize=8.5)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def whiskers(estimate: Estimate) -> Any:
    arms = [estimate.value - estimate.low, estimate.high - estimate.value]
    return np.nan_to_num(np.array(arms, float), posinf=0, neginf=0).clip(0)


def series(place: int, count: int) -> dict[str, Any]:
    """A colour and a marker, so that lines differ in print too."""
    from matplotlib import colormaps

    few = (BLUE, ORANGE, GREEN, PINK, YELLOW, SKY)
    colour = few[place] if count <= len(few) else colormaps["viridis"](0.9 * place / (count - 1))
    return {"color": colour, "marker": _MARKERS[place % len(_MARKERS)], "markersize": 4}


def legend(ax: Axes, title: str = "", beside: bool = False) -> None:
    where: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if beside else {}
    ax.legend(title=literal(title) or None, frameon=False, fontsize=8, title_fontsize=8.5, **where)
