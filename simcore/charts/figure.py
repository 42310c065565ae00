"""Drawing a chart with matplotlib, which nothing else imports.

Every chart has the same width, so its words keep their size in a blog's column. Its height follows
from what it holds. The look is set on each axes, so no global style changes.
"""

import io
import textwrap
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any, Literal, assert_never
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox
from matplotlib.typing import ColorType

from simcore.arrays import Floats
from simcore.charts.chart import (
    AxesPanel,
    BarPanel,
    Chart,
    FanPanel,
    HeatmapPanel,
    HistogramPanel,
    LinePanel,
    Panel,
    ScatterPanel,
    TextPanel,
)
from simcore.charts.labels import Label, along, line_labels, place_labels, spread
from simcore.stats.summary import Estimates
from simcore.tables.escaping import printable

#: In inches. In a column of 700 pixels, 9 points are 12.5 pixels.
WIDTH, _MARGIN = 7.0, 0.1
_POINTS = 72
_TEXT, _LEADING = 9, 1.25

#: Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = _BLUE, _ORANGE, *_ = "#0072b2", "#d55e00", "#009e73", "#b8608f", "#c28500", "#3d9fd6"
_INK, _GREY, _PALE = "#222222", "#666666", "#b5b5b5"
_MARKERS, _STEPS = "os^Dv<>PX", [1, 2, 5, 10]
_WHISKERS: dict[str, Any] = {"fmt": "none", "ecolor": _INK, "elinewidth": 0.8}
_POINT_LOOKS: dict[str, dict[str, Any]] = {
    "plain": {"fmt": "o", "color": _PALE, "ms": 3.5},
    "warning": {"fmt": "x", "color": _ORANGE, "ms": 4},
    "front": {"fmt": "o-", "color": _BLUE, "ms": 6},
    "baseline": {"fmt": "s", "color": _INK, "ms": 6},
}

#: Work that waits until the axes have their final size.
Finish = Callable[[], None] | None


@dataclass(frozen=True)
class Pen:
    """How to tell one result from the others that are drawn on the same axes."""

    label: str = ""
    colour: ColorType | None = None
    #: Its label is shown even if it is alone.
    is_named: bool = False
    #: How many series the axes already hold.
    after: int = 0
    #: The lines of all the panels, so that each keeps its colour from one to the next.
    names: Sequence[str] = ()
    #: Of facets in a row, only the last names its lines.
    names_lines: bool = True
    #: No other panel stands beside this one.
    is_alone: bool = True

    @property
    def ink(self) -> ColorType:
        return _COLOURS[self.after % len(_COLOURS)] if self.colour is None else self.colour

    @property
    def has_legend(self) -> bool:
        return bool(self.after or self.is_named)


# Whole charts


def rendered(chart: Chart, kind: str, width: float = WIDTH) -> bytes:
    """A file's bytes, the same each time."""
    figure, out = Figure(), io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    with rc_context({"svg.hashsalt": "simcore"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw(chart, figure, width=width)
        figure.savefig(out, format=kind, dpi=200, metadata=undated)
    return out.getvalue()


def draw(chart: Chart, figure: Figure, pen: Pen | None = None, width: float = WIDTH) -> list[Axes]:
    room = (width - 2 * _MARGIN) * _POINTS
    title, subtitle = _wrapped(chart.title, room, 13, "bold"), _wrapped(chart.subtitle, room, 9.5)
    footer = [" ".join(line.split()) for line in chart.footer.splitlines()]
    keyed = next((p for p in chart.panels if isinstance(p, BarPanel) and len(p.sets) > 1), None)
    key_columns = _key_columns(keyed, room) if keyed else 1
    key_rows = -(-len(keyed.sets) // key_columns) if keyed else 0
    below_title = _MARGIN + 0.225 * len(title) + 0.02
    below_subtitle = below_title + 0.165 * len(subtitle)
    top, bottom = below_subtitle + 0.21 * key_rows + 0.04, 0.08 + 0.14 * len(footer)
    grids = [_PanelGrid(list(some), width) for _, some in groupby(chart.panels, _family)]
    height = top + sum(sum(grid.heights) for grid in grids) + bottom

    figure.set_size_inches(width, height)
    rect = (0, bottom / height, 1, 1 - (top + bottom) / height)
    figure.set_layout_engine("constrained", w_pad=_MARGIN, h_pad=0.05, rect=rect)
    left: dict[str, Any] = {"x": _MARGIN / width, "ha": "left", "va": "top", "color": _GREY}
    bold = left | {"color": _INK, "size": 13, "weight": "bold"}
    figure.suptitle(_literal("\n".join(title)), y=1 - _MARGIN / height, **bold)
    figure.text(y=1 - below_title / height, s=_literal("\n".join(subtitle)), size=9.5, **left)
    size = min([7.5, *(7.5 * room / _width(line, 7.5) for line in footer if line)])
    figure.supxlabel(_literal("\n".join(footer)), y=(bottom - 0.02) / height, size=size, **left)

    lines = [p.lines[p.has_baseline :] for p in chart.panels if isinstance(p, LinePanel)]
    names = list(dict.fromkeys(line.name for some in lines for line in some))
    pen, axes, finishes = replace(pen or Pen(), names=names), [], []
    places = figure.add_gridspec(len(grids), height_ratios=[sum(g.heights) for g in grids])
    for number, grid in enumerate(grids):
        inner = [max(row_height - 0.6, 0.3) for row_height in grid.heights]
        cells = places[number].subgridspec(len(inner), grid.columns, height_ratios=inner)
        for place, panel in enumerate(grid.panels):
            axes.append(ax := figure.add_subplot(cells[place]))
            is_last = (place + 1) % grid.columns == 0 or place + 1 == len(grid.panels)
            panel_pen = replace(
                pen, names_lines=is_last or not grid.shares_y, is_alone=grid.columns == 1
            )
            finishes.append(_draw_panel(panel, ax, panel_pen, grid.letters))
            if grid.shares_y and place % grid.columns:
                ax.tick_params(labelleft=False)
                ax.set_ylabel("")
    if keyed:
        handles = axes[[panel is keyed for panel in chart.panels].index(True)]
        corner = {"loc": "upper left", "bbox_to_anchor": (0, 1 - below_subtitle / height)}
        _legend(figure, *handles.get_legend_handles_labels(), ncols=key_columns, **corner)
    if layout := figure.get_layout_engine():
        layout.execute(figure)
    figure.set_layout_engine("none")
    for finish in filter(None, finishes):
        finish()
    return axes


def draw_on(chart: Chart, axes: Sequence[Axes], pen: Pen) -> None:
    """On a user's own axes, which get the title if there is only one."""
    for panel, ax in zip(chart.panels, axes, strict=True):
        if finish := _draw_panel(panel, ax, pen, int(13 * ax.bbox.width / ax.figure.dpi)):
            finish()
        if isinstance(panel, BarPanel) and len(panel.sets) > 1:
            _legend(ax)
    if len(axes) == 1:
        axes[0].set_title(_literal(textwrap.fill(chart.title, 55)), loc="left", fontsize=11)
    if chart.subtitle:
        words = _literal(textwrap.fill(chart.subtitle, 70))
        axes[0].set_xlabel(f"{axes[0].get_xlabel()}\n{words}", fontsize=_TEXT)


def _family(panel: Panel) -> type:
    """Panels of one family can stand side by side."""
    return LinePanel if isinstance(panel, HistogramPanel | FanPanel) else type(panel)


class _PanelGrid:
    """The rows and columns for some panels of one family."""

    def __init__(self, panels: Sequence[Panel], width: float) -> None:
        self.panels, self._width = panels, width
        self.shares_y = len(panels) > 1 and all(_same_y(panels[0], other) for other in panels)
        self.columns = min(len(panels), 2 if len(panels) == 4 else 3, self._most_columns())
        #: The letters that fit across one panel.
        self.letters = int(12.5 * width / self.columns)
        rows = (panels[at : at + self.columns] for at in range(0, len(panels), self.columns))
        self.heights = [max(map(self._height, row)) for row in rows]

    def _most_columns(self) -> int:
        longest = max((len(name) for p in self.panels for name in _names(p)), default=0)
        match self.panels[0]:
            case HeatmapPanel(values=values):
                fitting = max(1, int(self._width / (0.4 * values.shape[1])))
                return 1 if len(self.panels) == 3 and fitting < 3 else fitting
            case BarPanel() if self.shares_y:
                return 3 if longest <= 20 else 2
            case BarPanel():
                return 2 if longest <= 30 and len(self.panels) > 2 else 1
            case ScatterPanel() | TextPanel():
                return 1
        if self.shares_y:
            return 2 if longest > 16 else 3
        return 1 if longest > 16 else 2

    def _height(self, panel: Panel) -> float:
        if isinstance(panel, TextPanel):
            return 0.45 + 0.17 * len(_text_lines(panel, self.letters))
        title = 0.22 * bool(panel.title)
        if isinstance(panel, BarPanel):
            lines = max((name.count("\n") + 1 for name in _row_names(panel)), default=1)
            bars = 1 if panel.is_overlaid else len(panel.sets)
            row = max(0.1 + 0.145 * lines, 0.1 + 0.12 * bars)
            return title + 0.65 + 0.15 * (self.columns > 1) + row * len(panel.names)
        if isinstance(panel, ScatterPanel) or len(self.panels) == 1:
            return title + 0.48 * self._width
        if isinstance(panel, HeatmapPanel):
            return title + 0.6 + 0.21 * min(len(panel.values), 14)
        return title + (3.0 if len(self.panels) <= self.columns else 2.5)


def _names(panel: Panel) -> Sequence[str]:
    if isinstance(panel, LinePanel) and len(panel.lines) > 1:
        return [line.name for line in panel.lines]
    return panel.names if isinstance(panel, BarPanel) else ()


def _same_y(one: Panel, other: Panel) -> bool:
    if isinstance(one, BarPanel) and isinstance(other, BarPanel):
        return list(one.names) == list(other.names)
    if isinstance(one, AxesPanel) and isinstance(other, AxesPanel):
        return one.y == other.y and bool(one.y.limits or one.y.ticks)
    return False


def _key_columns(panel: BarPanel, room: float) -> int:
    is_one_row = sum(_width(name) + 32 for name in panel.sets) < room
    return (
        len(panel.sets) if is_one_row else max(1, int(room / (max(map(_width, panel.sets)) + 32)))
    )


# Panels

#: How many series each of the axes holds, for those that are drawn on it later.
_drawn: WeakKeyDictionary[Axes, int] = WeakKeyDictionary()


def _draw_panel(panel: Panel, ax: Axes, pen: Pen, letters: int) -> Finish:
    if isinstance(panel, TextPanel):
        _text(panel, ax, letters)
        return None
    pen = replace(pen, after=_drawn.get(ax, 0) if ax.has_data() else 0)
    _drawn[ax] = pen.after + (len(panel.lines) if isinstance(panel, LinePanel) else 1)
    earlier, finish = ax.viewLim.frozen(), None
    _name_axes(ax, panel, letters)
    match panel:
        case HistogramPanel():
            _histogram(panel, ax, pen)
        case LinePanel():
            finish = _lines(panel, ax, pen)
        case FanPanel():
            finish = _fan(panel, ax, pen)
        case HeatmapPanel():
            _heatmap(panel, ax, letters)
        case BarPanel():
            finish = _bars(panel, ax, pen)
        case ScatterPanel():
            finish = _scatter(panel, ax)
        case _:
            assert_never(panel)
    if pen.after and isinstance(panel, HistogramPanel | LinePanel | FanPanel):
        both = Bbox.union([earlier, ax.viewLim, ax.dataLim])
        ax.set(xlim=tuple(both.intervalx), ylim=tuple(both.intervaly))
    if pen.has_legend and ax.get_legend_handles_labels()[0]:
        _legend(ax)
    return finish


def _histogram(panel: HistogramPanel, ax: Axes, pen: Pen) -> None:
    """What misses the deadline has another colour, unless colours tell results apart."""
    heights, width = panel.heights.value, panel.width * 0.88
    look: dict[str, Any] = {"color": pen.ink, "alpha": 0.6 if pen.after else 1}
    bars = ax.bar(panel.middles, heights, width, label=_literal(pen.label), **look)
    if panel.missed is not None and not pen.has_legend and pen.colour is None:
        for bar, middle, height, late in zip(
            bars, panel.middles, heights, panel.missed, strict=True
        ):
            if np.isclose(late, height):
                bar.set_facecolor(_ORANGE)
            elif late:
                ax.bar(middle, late, width, height - late, color=_ORANGE)
    ax.errorbar(panel.middles, heights, _arms(panel.heights), **_WHISKERS)
    if note := _literal(textwrap.fill(panel.note, 26)):
        ax.set_ylim(0, 1.22 * max(panel.heights.high, default=1))
        corner: dict[str, Any] = {"transform": ax.transAxes, "ha": "right", "va": "top"}
        ax.text(0.99, 0.97, note, color=_ORANGE, size=_TEXT, backgroundcolor="white", **corner)
    _scale_axes(ax, panel, "y")


def _lines(panel: LinePanel, ax: Axes, pen: Pen) -> Finish:
    names = pen.names or [line.name for line in panel.lines[panel.has_baseline :]]
    count, colours = pen.after + len(names), list[ColorType]()
    for place, line in enumerate(panel.lines):
        x, y, is_baseline = line.x, line.y, panel.has_baseline and not place
        colour = _INK if is_baseline else _colour(pen.after + names.index(line.name), count)
        colours.append(colour if pen.colour is None else pen.colour)
        name = ": ".join(filter(None, [pen.label * (pen.is_named or not line.name), line.name]))
        look: dict[str, Any] = {"color": colours[-1], "label": _literal(textwrap.fill(name, 26))}
        if panel.is_stepped:
            ax.step(x, y.value, where="post", linewidth=2, **look)
            ax.fill_between(x, y.low, y.high, step="post", color=colours[-1], alpha=0.25, lw=0)
        else:
            look |= {"marker": _MARKERS[(pen.after + place) % len(_MARKERS)], "markersize": 3.5}
            look |= {"linewidth": 2.6 if is_baseline else 1.6, "elinewidth": 0.8}
            ax.errorbar(x, y.value, _arms(y), linestyle=":" if panel.x.ticks else "-", **look)
    if 0 <= ax.dataLim.y0 < np.inf:
        ax.set_ylim(0, 1.08 * ax.dataLim.y1 or 1)
    _scale_axes(ax, panel, "y")
    if panel.is_stepped:
        return partial(_label_curves, panel, ax, colours, with_names=not pen.has_legend)
    if len(panel.lines) == 1 or pen.has_legend or not pen.names_lines:
        return None
    ends = [(line.name, line.y.value) for line in panel.lines]
    return _label_ends(ax, ends, colours, at_start=pen.is_alone and _converge(panel))


def _converge(panel: LinePanel) -> bool:
    """Whether the lines start apart, but end so close that names there would tell nothing."""
    gaps = np.ptp([_finite(line.y.value) for line in panel.lines], axis=0)
    return bool(gaps[-1] < 0.3 * gaps[0])


def _fan(panel: FanPanel, ax: Axes, pen: Pen) -> Finish:
    whose = f"{_literal(pen.label)}: " * pen.has_legend
    mean = pen.ink if pen.has_legend or pen.colour is not None else _ORANGE
    for (name, (low, high)), alpha in zip(panel.bands.items(), (0.14, 0.25), strict=True):
        look: dict[str, Any] = {"color": pen.ink, "alpha": alpha, "label": whose + name}
        ax.fill_between(range(len(low)), low, high, lw=0, **look)
    looks = ((pen.ink, "-"), (mean, "--"))
    for (name, values), (colour, dashes) in zip(panel.lines.items(), looks, strict=True):
        ax.plot(values, color=colour, linestyle=dashes, linewidth=1.8, label=whose + name)
    ax.margins(x=0)
    _scale_axes(ax, panel, "y")
    if pen.has_legend:
        return None
    (widest, (_, top)), (inner, (low, _)) = panel.bands.items()
    ends = [*panel.lines.items(), (widest, top), (inner, low)]
    return _label_ends(ax, ends, [pen.ink, mean, _GREY, _GREY])


def _heatmap(panel: HeatmapPanel, ax: Axes, letters: int) -> None:
    shown = np.ma.masked_invalid(panel.values)
    low, high = panel.scale
    image = ax.imshow(shown, "Blues", aspect="auto", vmin=low, vmax=high, origin="lower")
    if panel.labels:
        dark = 0.4 * low + 0.6 * high
        longest = max(len(text) for row in panel.labels for text in row)
        size = min(10, 7 * letters / (shown.shape[1] * max(longest, 1)))
        for (y, x), value in np.ndenumerate(panel.values):
            colour = "white" if value > dark else _INK
            ax.text(x, y, panel.labels[y][x], ha="center", va="center", color=colour, size=size)
    elif ax.figure:
        ax.figure.colorbar(image, ax=ax, label=_literal(panel.unit))
    _scale_axes(ax, panel, None)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)


def _bars(panel: BarPanel, ax: Axes, pen: Pen) -> Finish:
    sets, rows = panel.sets, np.arange(len(panel.names))
    thick = 0.72 if panel.is_overlaid else 0.72 / len(sets)
    for place, (name, figures) in enumerate(sets.items()):
        at = rows + (0 if panel.is_overlaid else (place - (len(sets) - 1) / 2) * thick)
        is_inset = panel.is_overlaid and place == 1  # so that it cannot hide the first
        colour = _COLOURS[place % len(_COLOURS)] if place else pen.ink
        look: dict[str, Any] = {
            "color": [_PALE if row in panel.baselines else colour for row in rows],
            "label": _literal(name or pen.label),
        }
        ax.barh(at, _finite(figures.value), thick * (0.6 if is_inset else 1), **look)
        if (arms := _arms(figures)).any():
            ax.errorbar(figures.value, at, xerr=arms, **_WHISKERS)
    ends = np.max([_finite(it.value) + _arms(it)[1] for it in sets.values()], axis=0).clip(0)
    beside: dict[str, Any] = {"textcoords": "offset points", "va": "center", "in_layout": False}
    for row, text in enumerate(panel.labels):
        ax.annotate(_literal(text), (ends[row], row), (4, 0), size=_TEXT, **beside)
    ax.axvline(0, color=_GREY, linewidth=0.8)
    _scale_axes(ax, panel, "x")
    ax.set_yticks(rows, map(_literal, _row_names(panel)))
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)

    def make_room_for_texts() -> None:
        (low, high), across = ax.get_xlim(), _corners(ax)[1, 0] - _corners(ax)[0, 0]
        for end, text in zip(ends, panel.labels, strict=False):
            high = max(high, low + (end - low) / max(0.3, 1 - (_width(text) + 5) / across))
        ax.set_xlim(low, high)
        if not panel.x.ticks:
            ax.xaxis.set_major_locator(MaxNLocator(max(2, int(across / 45)), steps=_STEPS))

    return make_room_for_texts


def _row_names(panel: BarPanel) -> list[str]:
    letters = 44 if panel.is_overlaid else 34
    return [textwrap.fill(name, letters, max_lines=3, placeholder="…") for name in panel.names]


def _scatter(panel: ScatterPanel, ax: Axes) -> Finish:
    for group in panel.groups:
        where = group.x.value, group.y.value, _arms(group.y), _arms(group.x)
        ax.errorbar(*where, label=group.name, elinewidth=0.6, **_POINT_LOOKS[group.look])
    _scale_axes(ax, panel, "both")

    def name_points() -> None:
        points = [_project(ax, group.x.value, group.y.value) for group in panel.groups]
        joined = [along(p) for p, g in zip(points, panel.groups, strict=True) if g.look == "front"]
        labels = [
            Label(textwrap.fill(it.text, 26), _project(ax, np.array([it.x]), np.array([it.y])))
            for it in panel.callouts
        ]
        _write_labels(ax, labels, np.vstack([np.zeros((0, 2)), *points, *joined]), [_INK])

    return name_points


def _text_lines(panel: TextPanel, letters: int) -> list[str]:
    return [
        part
        for line in panel.lines
        for indent in [" " * 4 * line.startswith("•")]
        for part in textwrap.wrap(indent + line, letters + 6, subsequent_indent=indent + " " * 3)
    ]


def _text(panel: TextPanel, ax: Axes, letters: int) -> None:
    ax.set_axis_off()
    words = _literal("\n".join(_text_lines(panel, letters)))
    ax.text(0, 1, words, va="top", size=_TEXT, linespacing=1.35, in_layout=False)
    ax.set_title(_literal(panel.title), loc="left", fontsize=10, fontweight="bold")


# Axes, labels and words


def _name_axes(ax: Axes, panel: AxesPanel, letters: int) -> None:
    across = int(letters * 0.7) + 2 if isinstance(panel, BarPanel) else letters
    ax.set_xlabel(_literal(textwrap.fill(panel.x.label, across)), fontsize=9.5)
    ax.set_ylabel(_literal(textwrap.fill(panel.y.label, 30)), fontsize=9.5)
    title, pad = _literal(textwrap.fill(panel.title, letters - 8)), 5 + 12 * len(panel.x.marks)
    ax.set_title(title, loc="left", fontsize=10, fontweight="bold", pad=pad)


def _scale_axes(ax: Axes, panel: AxesPanel, grid: Literal["x", "y", "both"] | None) -> None:
    x, y = panel.x, panel.y
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(_PALE)
    ax.tick_params(labelsize=_TEXT, color=_PALE, labelcolor=_INK)
    ax.set_axisbelow(True)
    ax.set(**{name: axis.limits for name, axis in (("xlim", x), ("ylim", y)) if axis.limits})
    if grid:
        ax.grid(axis=grid, color="#e8e8e8", linewidth=0.8)
    for drawn, axis in ((ax.xaxis, x), (ax.yaxis, y)):
        if axis.ticks:
            labels = [_literal(name) for _, name in axis.ticks]
            is_crowded = axis is x and len(labels) * max(map(len, labels)) > 52
            slant = {"rotation": 30, "ha": "right"} if is_crowded else {}
            drawn.set_ticks([place for place, _ in axis.ticks], labels, minor=False, **slant)
        elif axis.is_share:
            drawn.set_major_formatter(lambda share, _: f"{100 * share:g}%")
            drawn.set_major_locator(MaxNLocator(6, steps=_STEPS))
        elif axis.is_whole:
            drawn.set_major_locator(MaxNLocator("auto", integer=True, steps=_STEPS, min_n_ticks=1))
    for place, _ in y.marks:
        ax.axhline(place, color=_INK, linewidth=0.9)
    for level, (place, name) in enumerate(x.marks):
        ax.axvline(place, color=_INK, linestyle="--", linewidth=1)
        low, high = ax.get_xlim()
        side = ("left", "center", "right")[
            int(np.digitize((place - low) / (high - low), [0.2, 0.8]))
        ]
        top, above = ("data", "axes fraction"), (0, 3 + 12 * level)
        ax.annotate(_literal(name), (place, 1), above, top, "offset points", ha=side, size=_TEXT)


def _project(ax: Axes, x: Floats, y: Floats) -> Floats:
    """From data to points."""
    ax.get_xlim()  # this brings the axes' limits up to date
    return np.asarray(ax.transData.transform(np.column_stack([x, y])) * _POINTS / ax.figure.dpi)


def _corners(ax: Axes) -> Floats:
    return np.asarray(ax.bbox.get_points() * _POINTS / ax.figure.dpi)


def _label_curves(
    panel: LinePanel, ax: Axes, colours: Sequence[ColorType], with_names: bool
) -> None:
    labels, obstacles = line_labels(panel, partial(_project, ax))
    shown = [replace(it, text=textwrap.fill(it.text, 16)) for it in labels]
    _write_labels(
        ax, [it for it in shown if with_names or it.is_callout], obstacles, colours, "bold"
    )


def _write_labels(
    ax: Axes,
    labels: Sequence[Label],
    obstacles: Floats,
    colours: Sequence[ColorType],
    weight: str = "normal",
) -> None:
    def size_of(text: str) -> Floats:
        lines = text.split("\n")
        widest = max(_width(line, _TEXT, weight) for line in lines)
        return np.array([widest + 8, _TEXT * _LEADING * len(lines)])

    def in_data(point: Floats) -> tuple[float, float]:
        x, y = ax.transData.inverted().transform(point * ax.figure.dpi / _POINTS)
        return x, y

    for it in place_labels(labels, size_of, obstacles, _corners(ax)):
        colour, anchor = colours[it.label.series], in_data(it.anchor)
        look: dict[str, Any] = {"color": colour, "size": _TEXT, "weight": weight}
        look["rotation"] = 90 * it.is_upright
        ax.text(*in_data(it.centre), _literal(it.text), ha="center", va="center", **look)
        if it.label.is_callout:
            ax.scatter(*anchor, 30, colour, zorder=3, clip_on=False)
        if it.leader is not None:
            ends = zip(anchor, in_data(it.leader), strict=True)
            ax.plot(*ends, color=colour, linewidth=0.6, scalex=False, scaley=False)


def _label_ends(
    ax: Axes,
    lines: Sequence[tuple[str, Floats]],
    colours: Sequence[ColorType],
    at_start: bool = False,
) -> Finish:
    """Each line's name, in the margin beside its last value or its first."""
    end, edge, gap, side = (0, 0, -3, "right") if at_start else (-1, 1, 3, "left")
    if at_start:
        ax.yaxis.set(ticks_position="right", label_position="right")
        ax.spines["left"].set_visible(False)
    where: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
    where |= {"ha": side, "va": "center", "size": _TEXT, "annotation_clip": False}
    known = [
        (_literal(textwrap.fill(name, 26)), values[np.isfinite(values)][end], colour)
        for (name, values), colour in zip(lines, colours, strict=True)
        if np.isfinite(values).any()
    ]
    annotations = [ax.annotate(name, (edge, y), (gap, 0), color=c, **where) for name, y, c in known]

    def move_apart() -> None:
        wanted = _project(ax, np.zeros(len(known)), np.array([y for _, y, _ in known]))[:, 1]
        sizes = np.array([2 + _TEXT * 1.15 * (name.count("\n") + 1) for name, _, _ in known])
        low, high = _corners(ax)[:, 1]
        for text, shift in zip(
            annotations, spread(wanted, sizes, low - 5, high + 5) - wanted, strict=True
        ):
            text.xyann = (gap, shift)

    return move_apart if known else None


def _legend(owner: Axes | Figure, *entries: Any, **where: Any) -> None:
    owner.legend(
        *entries, frameon=False, fontsize=_TEXT, handlelength=1, columnspacing=1.4, **where
    )


def _colour(place: int, count: int) -> ColorType:
    if count <= len(_COLOURS):
        return _COLOURS[place]
    return colormaps["viridis"](0.8 * place / (count - 1))


def _literal(text: str) -> str:
    """Text that matplotlib will not read as mathematics."""
    return printable(text).replace("$", r"\$")


def _width(text: str, size: float = _TEXT, weight: str = "normal") -> float:
    """In points."""
    font = FontProperties(size=size, weight=weight)
    return text_to_path.get_text_width_height_descent(printable(text), font, ismath=False)[0]


def _wrapped(text: str, room: float, size: float, weight: str = "normal") -> list[str]:
    if not (text := " ".join(text.split())[:2_000]):
        return []
    letters = len(text) * room / max(1, _width(text, size, weight))
    return textwrap.wrap(
        text, int(letters if letters >= len(text) else 0.95 * letters), max_lines=4
    )


def _finite(lengths: Floats) -> Floats:
    """What is unknown or infinite, such as a time of never, is drawn with no length."""
    return np.where(np.isfinite(lengths), lengths, 0)


def _arms(figures: Estimates) -> Floats:
    """The lengths of each whisker below and above its figure."""
    with np.errstate(invalid="ignore"):
        both = np.array([figures.value - figures.low, figures.high - figures.value], float)
    return _finite(both).clip(0)
