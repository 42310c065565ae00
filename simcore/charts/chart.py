"""What a chart shows: every figure and word of it, and nothing of how it is drawn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from simcore.arrays import Floats
from simcore.compiler.measure import Measure
from simcore.stats.summary import Estimates

FORMATS = ("png", "svg", "pdf")
#: The most letters that can be read in one line of a footer.
FOOTER_LETTERS = 122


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
class AxesPanel:
    x: Axis
    y: Axis = Axis("")
    title: str = ""


@dataclass(frozen=True)
class Callout:
    """Words that are written beside a point."""

    x: float
    y: float
    text: str


@dataclass(frozen=True)
class HistogramPanel(AxesPanel):
    middles: Floats
    width: float
    heights: Estimates
    #: A warning, written in the top corner.
    note: str = ""
    #: The part of each bar's height that misses the deadline or target, if there is one.
    missed: Floats | None = None


@dataclass(frozen=True)
class Series:
    name: str
    x: Floats
    y: Estimates
    #: Points of it to mark, such as the chance at a deadline.
    callouts: Sequence[Callout] = ()


@dataclass(frozen=True)
class LinePanel(AxesPanel):
    """Lines, each with its name beside it. One line alone needs no name."""

    lines: Sequence[Series]
    #: Each value holds until the next, and its interval is a band, not a whisker.
    is_stepped: bool = False
    #: The first line is the one that the others are set against.
    has_baseline: bool = False


@dataclass(frozen=True)
class FanPanel(AxesPanel):
    """A value at 0, 1, 2 and so on: named bands, the widest first, and named lines."""

    bands: Mapping[str, tuple[Floats, Floats]]
    lines: Mapping[str, Floats]


@dataclass(frozen=True)
class HeatmapPanel(AxesPanel):
    #: By row, from the bottom. With no labels, a colour bar says `unit`.
    values: Floats
    labels: Sequence[Sequence[str]]
    unit: str
    #: The values of the palest and the darkest colour.
    scale: tuple[float, float]


@dataclass(frozen=True)
class BarPanel(AxesPanel):
    """A row for each name, the first at the top, with a bar from each set."""

    names: Sequence[str]
    sets: Mapping[str, Estimates]
    #: Written at the end of each row.
    labels: Sequence[str] = ()
    #: The sets lie on one another, as in a tornado chart.
    is_overlaid: bool = False
    #: Rows that are there to judge the others by, and so are grey.
    baselines: Sequence[int] = ()


@dataclass(frozen=True)
class PointGroup:
    name: str
    x: Estimates
    y: Estimates
    #: The points of a "front" are joined, in their order.
    look: Literal["plain", "warning", "front", "baseline"]


@dataclass(frozen=True)
class ScatterPanel(AxesPanel):
    groups: Sequence[PointGroup]
    callouts: Sequence[Callout]


@dataclass(frozen=True)
class TextPanel:
    title: str
    lines: Sequence[str]


Panel = HistogramPanel | LinePanel | FanPanel | HeatmapPanel | BarPanel | ScatterPanel | TextPanel


@dataclass(frozen=True)
class Chart:
    title: str
    panels: Sequence[Panel]
    _: KW_ONLY
    #: What a reader must know so as not to misread it. It stands under the title.
    subtitle: str = ""
    #: Two lines: what was played, and the credit.
    footer: str = ""
    #: All else that could be said of it. This is not drawn, but saved beside it.
    caption: str = ""
    #: Its panels are parts of one picture, so none can stand for the whole.
    is_faceted: bool = False
    #: The figures that it rests on, for asking whether another reading would change it.
    measures: Sequence[Measure] = ()


Charts = Mapping[str, Callable[[], Chart]]
