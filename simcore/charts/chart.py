"""What a chart shows: every figure and word of it, and nothing of how it is drawn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from simcore.arrays import Floats
from simcore.stats.summary import Estimates

FORMATS = ("png", "svg", "pdf")


@dataclass(frozen=True)
class Axis:
    label: str
    #: Its values are from 0 to 1, and are written as percentages.
    is_share: bool = False
    is_whole: bool = False
    #: Places and their names, where round numbers will not do.
    ticks: Sequence[tuple[float, str]] = ()
    limits: tuple[float, float] | None = None
    #: Places to rule a line at, such as a deadline, and their names.
    marks: Sequence[tuple[float, str]] = ()


@dataclass(frozen=True, kw_only=True)
class Plot:
    x: Axis
    y: Axis = Axis("")
    title: str = ""


@dataclass(frozen=True)
class HistogramPanel(Plot):
    middles: Floats
    width: float
    heights: Estimates
    #: A warning, written in the top corner.
    note: str = ""
    #: The part of each bar's height that misses the deadline or target, if there is one.
    missed: Floats | None = None


@dataclass(frozen=True)
class Line:
    name: str
    x: Floats
    y: Estimates


@dataclass(frozen=True)
class LinePanel(Plot):
    lines: Sequence[Line]
    #: The legend's title. One line needs no legend.
    key: str = ""
    #: Each value holds until the next, and its interval is a band, not a whisker.
    is_stepped: bool = False


@dataclass(frozen=True)
class FanPanel(Plot):
    """A value at 0, 1, 2 and so on: named bands, the widest first, and named lines."""

    bands: Mapping[str, tuple[Floats, Floats]]
    lines: Mapping[str, Floats]


@dataclass(frozen=True)
class HeatmapPanel(Plot):
    #: By row, from the bottom. With no texts, a colour bar says `unit`.
    values: Floats
    texts: Sequence[Sequence[str]]
    unit: str
    #: The values of the palest and the darkest colour.
    scale: tuple[float, float]


@dataclass(frozen=True)
class BarPanel(Plot):
    """A row for each name, the first at the top, with a bar from each set."""

    names: Sequence[str]
    sets: Mapping[str, Estimates]
    #: Written at the end of each row.
    texts: Sequence[str] = ()
    #: The sets lie on one another, as in a tornado chart.
    is_overlaid: bool = False


@dataclass(frozen=True)
class Dots:
    name: str
    x: Estimates
    y: Estimates
    look: Literal["plain", "warning", "chosen"]


@dataclass(frozen=True)
class ScatterPanel(Plot):
    groups: Sequence[Dots]
    #: Points, and what to write near each.
    labels: Sequence[tuple[float, float, str]]


@dataclass(frozen=True)
class KeyPanel:
    title: str
    items: Sequence[str]


Panel = HistogramPanel | LinePanel | FanPanel | HeatmapPanel | BarPanel | ScatterPanel | KeyPanel


@dataclass(frozen=True)
class Chart:
    title: str
    panels: Sequence[Panel]
    #: Of one panel, in inches.
    size: tuple[float, float] = (5.6, 3.7)
    columns: int = 2
    #: What a reader must know to read it rightly.
    caption: str = ""
    footer: str = ""
    #: Its panels are parts of one picture, so none can stand for the whole.
    is_faceted: bool = False


Charts = Mapping[str, Callable[[], Chart]]
