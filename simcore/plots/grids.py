"""Charts of a figure across a sweep."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from simcore.analysis.summary import Estimate
from simcore.plots import style
from simcore.views.rounding import shortened
from simcore.whole import Values

#: A swept setting's name, and its values in words.
Side = tuple[str, Sequence[str]]
_MOST_LABELLED = 14


def heatmap(
    ax: Axes,
    values: Values,
    texts: Sequence[Sequence[str]],
    sides: Sequence[Side],
    title: str,
    unit: str,
) -> None:
    """`sides` are the rows, then the columns. A big grid has a colour bar in place of texts."""
    shown = np.ma.masked_invalid(values)
    image = ax.imshow(shown, cmap="Blues", aspect="auto", origin="lower")
    if max(values.shape) <= _MOST_LABELLED:
        dark = 0.4 * shown.min() + 0.6 * shown.max()
        longest = max(len(text) for row in texts for text in row)
        size = min(9, 420 / (values.shape[1] * max(longest, 1)))
        for (row, column), value in np.ndenumerate(values):
            colour = "white" if value > dark else style.INK
            ax.text(
                column, row, texts[row][column], ha="center", va="center", color=colour, size=size
            )
    elif ax.figure:
        ax.figure.colorbar(image, ax=ax, label=style.literal(unit))
    _name_ticks(ax.yaxis, sides[0][1])
    _name_ticks(ax.xaxis, sides[1][1])
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    style.label(ax, sides[1][0], sides[0][0], title, grid=None)


def _name_ticks(axis: Values, names: Sequence[str]) -> None:
    places = range(0, len(names), -(-len(names) // _MOST_LABELLED))
    labels = [style.literal(shortened(names[place], 24)) for place in places]
    is_crowded = axis.axis_name == "x" and len(labels) * max(map(len, labels)) > 52
    axis.set_ticks(places, labels, **({"rotation": 30, "ha": "right"} if is_crowded else {}))


def lines(
    ax: Axes,
    curves: Mapping[str, Estimate],
    across: tuple[str, Sequence[object]],
    words: tuple[str, str, str],
    is_share: bool,
) -> None:
    """`words` are the y axis's label, the legend's title and the panel's."""
    name, values = across
    is_numeric = all(type(value) in (int, float) for value in values)
    x = np.array(values, float) if is_numeric else np.arange(len(values))
    order = x.argsort()
    for place, (key, curve) in enumerate(curves.items()):
        ax.errorbar(
            x[order],
            curve.value[order],
            style.whiskers(curve)[:, order],
            label=style.literal(shortened(key, 28)),
            linestyle="-" if is_numeric else ":",
            linewidth=1.4,
            **style.series(place, len(curves)),
        )
    if is_numeric:
        style.in_whole_numbers(ax.xaxis)
    else:
        _name_ticks(ax.xaxis, [str(value).lower() for value in values])
    if is_share:
        style.in_percent(ax.yaxis)
    if ax.dataLim.y0 >= 0:
        ax.set_ylim(0, 1.08 * ax.dataLim.y1 or 1)
    style.label(ax, name, words[0], words[2])
    if len(curves) > 1:
        style.legend(ax, words[1], beside=len(curves) > 3)
