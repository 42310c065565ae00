"""Charts with a named row for each thing."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from simcore.analysis.summary import Estimate
from simcore.plots import style


def bars(
    ax: Axes,
    names: Sequence[str],
    sets: Mapping[str, Estimate],
    unit: str,
    title: str = "",
    *,
    is_share: bool = False,
    texts: Sequence[str] = (),
    overlaid: bool = False,
) -> None:
    """A bar for each name in each set, side by side unless `overlaid`, as in a tornado chart."""
    thick = 0.75 if overlaid else 0.75 / len(sets)
    colours = (style.BLUE, style.ORANGE, style.GREEN)
    for place, (key, estimate) in enumerate(sets.items()):
        rows = np.arange(len(names)) + (0 if overlaid else (place - (len(sets) - 1) / 2) * thick)
        height = thick * (0.6 if overlaid and place == 1 else 1)  # so it cannot hide the first
        ax.barh(rows, np.nan_to_num(estimate.value), height, color=colours[place], label=key)
        if (arms := style.whiskers(estimate)).any():
            ax.errorbar(
                estimate.value, rows, xerr=arms, fmt="none", ecolor=style.INK, elinewidth=0.8
            )
    for row, text in enumerate(texts):
        end = max(0, *(np.nan_to_num(estimate.high[row]) for estimate in sets.values()))
        ax.annotate(
            style.literal(text), (end, row), (4, 0), textcoords="offset points", va="center", size=8
        )
    ax.margins(x=0.08 + 0.03 * max(map(len, texts), default=0))
    ax.axvline(0, color=style.GREY, linewidth=0.8)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if is_share:
        style.in_percent(ax.xaxis)
    style.name_rows(ax, names)
    style.label(ax, unit, title=title, grid="x")
    if len(sets) > 1:
        style.legend(ax)
