"""Drawing a chart as SVG, for the page, where there is no matplotlib.

Each shape has a colour of its own, and a class by which the page gives it the theme's.
"""

import math
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from html import escape
from itertools import cycle

import numpy as np

from simcore.arrays import Floats
from simcore.charts.chart import Axis, Chart, FanPanel, HistogramPanel, LinePanel, Panel
from simcore.charts.labels import line_labels, place_labels
from simcore.stats.summary import Estimates
from simcore.tables.escaping import printable

_COLOURS = {
    "bar": "#2a8572",
    "late": "#d98a2b",
    "third": "#517cc6",
    "fourth": "#b55a96",
    "ink": "#21282a",
    "soft": "#5d6565",
    "line": "#e4dccb",
}
_SERIES = ("bar", "late", "third", "fourth")
_LETTER = 0.56
_LEFT, _RIGHT, _TOP, _BOTTOM, _NOTE = 40, 8, 40, 40, 17


def svg_file(chart: Chart, width: int = 700) -> bytes:
    """The whole chart on white, with its title and footer. Its caption is its description."""
    title, y = _paragraph(chart.title, 12, 10, width - 24, 17, "ink", weight=700)
    subtitle, y = _paragraph(chart.subtitle, 12, y, width - 24, 13, "soft")
    parts = [_tag("desc", _written(chart.caption)), title, subtitle]
    height, y = min(340, round(width * 0.6)), y + 4
    for panel in chart.panels:
        parts.append(_tag("g", _panel(panel, width - 24, height), transform=f"translate(12 {y})"))
        y += height + 4
    for line in chart.footer.splitlines():
        y, fitting = y + 15, min(11, (width - 24) / (_LETTER * max(1, len(line))))
        parts.append(_filled("text", "soft", _written(line), x=12, y=y, font_size=fitting))
    paper = _tag("rect", width="100%", height="100%", fill="#fff")
    size = {"width": width, "height": y + 10}
    return _svg(paper + "".join(parts), chart.title, width, y + 10, **size).encode()


def svg_inline(panel: Panel, description: str, width: int, height: int) -> str:
    """One panel with no words around it, which stretches to fit its place."""
    return _svg(_panel(panel, width, height), description, width, height)


def _svg(body: str, description: str, across: float, down: float, **size: float) -> str:
    font = "system-ui, Segoe UI, Roboto, sans-serif"
    names = {"xmlns": "http://www.w3.org/2000/svg", "role": "img", "aria_label": description}
    return _tag("svg", body, viewBox=f"0 0 {across} {down}", font_family=font, **names, **size)


def _tag(name: str, inside: str = "", /, **attributes: object) -> str:
    written = "".join(
        f' {key.strip("_").replace("_", "-")}="{_written(value)}"'
        for key, value in attributes.items()
    )
    return f"<{name}{written}>{inside}</{name}>"


def _written(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else escape(printable(str(value)))


def _filled(name: str, colour: str, inside: str = "", /, **attributes: object) -> str:
    return _tag(name, inside, class_=f"fill-{colour}", fill=_COLOURS[colour], **attributes)


def _stroked(path: str, colour: str, **attributes: object) -> str:
    paint = {"class_": f"stroke-{colour}", "stroke": _COLOURS[colour], "fill": "none"}
    return _tag("path", d=path, **paint, **attributes)


def _text(words: str, x: float, y: float, anchor: str = "start", colour: str = "soft") -> str:
    return _filled("text", colour, _written(words), x=x, y=y, font_size=12, text_anchor=anchor)


def _paragraph(
    words: str, x: float, y: float, width: float, size: int, colour: str, weight: int = 400
) -> tuple[str, float]:
    """Wrapped text, and where it ends."""
    letters = int(width / (size * (_LETTER + 0.1 * (weight > 400))))
    lines = textwrap.wrap(words, letters)
    spans = "".join(_tag("tspan", _written(line), x=x, dy=size + 4) for line in lines)
    text = _filled("text", colour, spans, y=y, font_size=size, font_weight=weight)
    return text, y + len(lines) * (size + 4) + 2


def _path(xs: Iterable[float], ys: Iterable[float]) -> str:
    points = [f"{x:.1f} {y:.1f}" for x, y in zip(xs, ys, strict=True) if math.isfinite(x + y)]
    return "M" + "L".join(points) if points else ""


@dataclass(frozen=True)
class _LinearScale:
    axis: Axis
    low: float
    high: float
    start: float
    end: float

    def at(self, values: Floats | Sequence[float]) -> Floats:
        share = (np.asarray(values, float) - self.low) / (self.high - self.low)
        return np.asarray(self.start + share.clip(0, 1) * (self.end - self.start))

    def ticks(self, room: float) -> list[tuple[float, str]]:
        """Where each goes and what it says, no closer together than `room`."""
        most = max(2, int(abs(self.end - self.start) / room))
        if named := self.axis.ticks:
            chosen = list(named[:: -(-len(named) // most)])
        else:
            least = max((self.high - self.low) / most, self.axis.is_whole)
            power = 10.0 ** math.floor(math.log10(least))
            step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
            places = step * np.arange(math.ceil(self.low / step), self.high // step + 1)
            chosen = [(p, f"{100 * p:g}%" if self.axis.is_share else f"{p:,g}") for p in places]
        return [(self.at([place])[0], words) for place, words in chosen]


@dataclass(frozen=True)
class _PlotArea:
    x: _LinearScale
    y: _LinearScale

    def axes(self) -> str:
        x, y = self.x, self.y
        parts = [_text(y.axis.label, 0, 12)]
        parts.append(_text(x.axis.label, (x.start + x.end) / 2, y.start + 35, "middle"))
        for place, words in y.ticks(28):
            parts.append(_stroked(_path([x.start, x.end], [place] * 2), "line"))
            parts.append(_text(words, x.start - 6, place + 4, "end"))
        for place, words in x.ticks(16 + 7 * len(f"{x.high:,.0f}")):
            parts.append(_text(words, place, y.start + 17, "middle"))
        return "".join(parts)

    def marks(self) -> str:
        x, parts = self.x, []
        for value, words in x.axis.marks:
            if x.low <= value <= x.high:
                place, half = x.at([value])[0], 7 * _LETTER * len(words)
                rule = _path([place] * 2, [self.y.start, self.y.end - 6])
                parts.append(_stroked(rule, "ink", stroke_dasharray="4 3"))
                middle = max(min(place, x.end - half), half)
                parts.append(_text(words, middle, self.y.end - 11, "middle", "ink"))
        return "".join(parts)

    def band(self, xs: Floats, low: Floats, high: Floats, colour: str, opacity: float) -> str:
        outline = _path(self.x.at(np.r_[xs, xs[::-1]]), self.y.at(np.r_[low, high[::-1]]))
        return _filled("path", colour, d=outline, opacity=opacity)

    def line(self, xs: Floats, ys: Floats, colour: str) -> str:
        return _stroked(_path(self.x.at(xs), self.y.at(ys)), colour, stroke_width=2)

    def whiskers(self, xs: Floats, ys: Estimates, colour: str) -> str:
        """Those long enough to see."""
        ends = zip(self.x.at(xs), self.y.at(ys.low), self.y.at(ys.high), strict=True)
        path = "".join(_path([x, x], [low, high]) for x, low, high in ends if low - high > 2)
        return _stroked(path, colour, opacity=0.6)

    def labels(self, panel: LinePanel) -> str:
        """Each line's name beside it, and a dot and its words at each callout."""
        x, y, parts = self.x, self.y, []
        labels, obstacles = line_labels(panel, lambda xs, ys: np.c_[x.at(xs), y.at(ys)])
        letters = max(12, int((x.end - x.start) / 22))
        labels = [replace(it, text=textwrap.fill(it.text, letters)) for it in labels]
        corners = np.array([[x.start, y.start], [x.end, y.end]])
        for it in place_labels(labels, _size_of, obstacles, corners):
            colour, lines = _SERIES[it.label.series % len(_SERIES)], it.text.split("\n")
            (across, down), (at_x, at_y) = it.centre, it.anchor
            spans = "".join(_tag("tspan", _written(line), x=across, dy=14) for line in lines)
            font = {"font_size": 12, "font_weight": 600, "text_anchor": "middle"}
            if it.is_upright:
                font["transform"] = f"rotate(-90 {across:.1f} {down:.1f})"
            parts.append(_filled("text", colour, spans, y=down - 7 * len(lines) - 3, **font))
            if it.label.is_callout:
                parts.append(_filled("circle", colour, cx=at_x, cy=at_y, r=4))
            if it.leader is not None:
                parts.append(_stroked(_path(*np.c_[it.anchor, it.leader]), colour, opacity=0.6))
        return "".join(parts)

    def key(self, entries: Sequence[tuple[str, str, float]]) -> str:
        """Each entry's name, colour and opacity, in a row above the plot."""
        x, y, parts = 0.0, _TOP - 10, []
        for name, colour, opacity in entries:
            parts.append(_filled("circle", colour, cx=x + 5, cy=y - 4, r=5, opacity=opacity))
            parts.append(_text(name, x + 14, y))
            x += 22 + 11 * _LETTER * len(name)
        return "".join(parts)


def _size_of(text: str) -> Floats:
    lines = text.split("\n")
    return np.array([10 + 13 * _LETTER * max(map(len, lines)), 14 * len(lines)])


def _panel(panel: Panel, width: int, height: int) -> str:
    if not isinstance(panel, HistogramPanel | LinePanel | FanPanel):
        raise TypeError(f"the page has no use for a {type(panel).__name__}, so cannot draw one")

    def frame(xs: Floats, ys: Floats, under: int = 0) -> _PlotArea:
        x = _LinearScale(panel.x, *_span(panel.x, xs), _LEFT, width - _RIGHT)
        y = _LinearScale(panel.y, *_span(panel.y, np.r_[0, ys]), height - _BOTTOM - under, _TOP)
        return _PlotArea(x, y)

    if isinstance(panel, HistogramPanel):
        edges = np.r_[panel.middles - panel.width / 2, panel.middles + panel.width / 2]
        made = frame(edges, 1.02 * panel.heights.high, _NOTE * bool(panel.note))
        drawn = _histogram(panel, made)
    elif isinstance(panel, LinePanel):
        xs, ys = np.hstack([[line.x, line.y.high] for line in panel.lines])
        made = frame(xs, ys)
        drawn = _lines(panel, made)
    else:
        values = np.array([*panel.lines.values(), *(v for b in panel.bands.values() for v in b)])
        made = frame(np.arange(values.shape[1], dtype=float), values.ravel())
        drawn = _fan(panel, made)
    return made.axes() + drawn + made.marks()


def _span(axis: Axis, values: Floats) -> tuple[float, float]:
    finite = values[np.isfinite(values)].tolist() or [0.0]
    low, high = axis.limits or (min(finite), max(finite))
    return low, high if high > low else low + 1


def _histogram(panel: HistogramPanel, frame: _PlotArea) -> str:
    """The part of a bar that misses the deadline is drawn on top, in another colour."""
    half, heights, parts = 0.43 * panel.width, panel.heights, []
    missed = np.zeros(len(panel.middles)) if panel.missed is None else panel.missed
    for middle, height, late in zip(panel.middles, heights.value, missed, strict=True):
        left, right = frame.x.at([middle - half, middle + half])
        tip = _tag("title", f"{100 * height:.3g}% of all")
        for colour, low, high in (("bar", 0, height - late), ("late", height - late, height)):
            if high - low > 1e-12:
                bottom, top = frame.y.at([low, high])
                place = {"x": left, "y": top, "width": right - left, "height": bottom - top}
                parts.append(_filled("rect", colour, tip, rx=2.5, **place))
    parts.append(frame.whiskers(panel.middles, heights, "ink"))
    if panel.note:
        parts.append(_text(panel.note, frame.x.end / 2, frame.y.start + 35 + _NOTE, "middle"))
    return "".join(parts)


def _lines(panel: LinePanel, frame: _PlotArea) -> str:
    parts = []
    for line, colour in zip(panel.lines, cycle(_SERIES)):
        xs, ys = line.x, line.y
        if panel.is_stepped:
            xs, ys = xs.repeat(2)[1:], ys.at(np.arange(len(xs)).repeat(2)[:-1])
            parts.append(frame.band(xs, ys.low, ys.high, colour, 0.25))
        else:
            known = ys.at(np.isfinite(ys.value))
            parts.append(frame.whiskers(xs[np.isfinite(ys.value)], known, colour))
        parts.append(frame.line(xs, ys.value, colour))
    return "".join(parts) + frame.labels(panel)


def _fan(panel: FanPanel, frame: _PlotArea) -> str:
    parts, key = [], []
    for (name, (low, high)), opacity in zip(panel.bands.items(), (0.18, 0.35), strict=True):
        parts.append(frame.band(np.arange(len(low), dtype=float), low, high, "bar", opacity))
        key.append((name, "bar", opacity))
    for (name, values), colour in zip(panel.lines.items(), _SERIES, strict=False):
        parts.append(frame.line(np.arange(len(values), dtype=float), values, colour))
        key.append((name, colour, 1.0))
    return "".join(parts) + frame.key(key)
