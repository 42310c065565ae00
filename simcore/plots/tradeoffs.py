"""Candidates by two of their costs, with the Pareto front marked."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from simcore.analysis.summary import Estimate
from simcore.plots import style
from simcore.whole import Values


def scatter(
    ax: Axes, costs: Mapping[str, Estimate], front: Sequence[int], reliable: Values
) -> None:
    """`front` holds the candidates on the front, in the order in which they are numbered."""
    (x_name, x), (y_name, y) = costs.items()
    on_front = np.isin(np.arange(len(reliable)), front)
    kinds: list[tuple[Values, str, dict[str, Any]]] = [
        (reliable & ~on_front, "no better", {"color": style.PALE, "fmt": "o"}),
        (~reliable, "too many never arrive", {"color": style.ORANGE, "fmt": "x"}),
        (on_front, "Pareto front", {"color": style.BLUE, "fmt": "D"}),
    ]
    for chosen, name, look in kinds:
        if (chosen := chosen & np.isfinite(x.value) & np.isfinite(y.value)).any():
            arms = style.whiskers(y)[:, chosen], style.whiskers(x)[:, chosen]
            ax.errorbar(
                x.value[chosen], y.value[chosen], *arms, label=name, ms=5, elinewidth=0.6, **look
            )
    ax.margins(0.1)
    style.label(ax, f"{x_name} (mean)", f"{y_name} (mean)", grid="both")
    if front:
        for costs_along, limit in ((x.value, ax.set_xlim), (y.value, ax.set_ylim)):
            low, high = np.nanmin(costs_along), np.nanmax(costs_along)
            high = min(high, 1.5 * costs_along[list(front)].max()) + 1e-3
            limit(low - 0.12 * (high - low), high + 0.12 * (high - low))
        style.legend(ax)
        _number(ax, np.column_stack([x.value, y.value]), front)


def _number(ax: Axes, points: Values, front: Sequence[int]) -> None:
    """Each number goes in the nearest free spot, with a line back to its point."""
    low, high = np.array([ax.get_xlim(), ax.get_ylim()]).T
    points = (points - low) / (high - low)
    turns = np.linspace(0, 2 * np.pi, 12, endpoint=False) + 0.5
    offsets = np.concatenate(
        [far * np.column_stack([np.cos(turns), np.sin(turns)]) for far in (0.06, 0.11, 0.16, 0.22)]
    )
    taken = points[np.isfinite(points).all(axis=1)]
    for number, point in enumerate(points[list(front)], start=1):
        spots = point + offsets
        room = np.abs(spots[:, None] - taken).max(axis=2).min(axis=1)
        room[((spots < 0.03) | (spots > 0.98)).any(axis=1)] = 0
        spot = spots[np.minimum(room, 0.045).argmax()]
        taken = np.vstack([taken, spot])
        ax.annotate(
            str(number),
            tuple(point),
            tuple(spot),
            xycoords="axes fraction",
            ha="center",
            va="center",
            size=8,
            arrowprops={"arrowstyle": "-", "color": style.GREY, "linewidth": 0.5, "shrinkA": 0},
        )


def key(ax: Axes, names: Sequence[str]) -> None:
    ax.set_axis_off()
    items = (f"{number}. {name}" for number, name in enumerate(names, start=1))
    text = "\n".join(textwrap.fill(item, 50, subsequent_indent="     ") for item in items)
    size = min(8.5, 210 / (text.count("\n") + 1))
    ax.text(0, 1, style.literal(text), va="top", size=size, transform=ax.transAxes, in_layout=False)
    style.label(ax, "", title="On the front", grid=None)
