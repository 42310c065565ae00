"""The charts of a sweep."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from simcore.analysis.summary import Estimate
from simcore.commands.figures import SURVIVORS, some_fail
from simcore.commands.front import front_chart
from simcore.commands.result import Charts
from simcore.engine.measure import Measure
from simcore.engine.settings import plain
from simcore.engine.system import Policies
from simcore.errors import InputError
from simcore.plots.chart import Chart, Panel, panel
from simcore.views.rounding import number, percent, spaced

if TYPE_CHECKING:
    from simcore.commands.sweep import Grid

_MOST_PANELS, _MOST_LINES = 9, 12


class GridCharts:
    def __init__(self, grid: "Grid") -> None:
        self._grid = grid

    def by_name(self) -> Charts:
        rulebook, first, sides = (
            self._grid.request.rulebook,
            self._grid.wanted.shown[0],
            len(self._grid.sides),
        )
        if self._grid.wanted.chances and not self._grid.wanted.metrics:
            first = self._grid.wanted.chances[0]
        usual = self._heatmap if sides in (2, 3) else self._lines if sides == 1 else self._bars
        charts: dict[str, Callable[[], Chart]] = {
            "heatmap": partial(self._heatmap, first),
            "lines": partial(self._lines, first),
            "bars": partial(self._bars, first),
            "arrival": self._arrival,
        }
        if rulebook.system.trouble:
            charts["rates"] = self._rates
        if isinstance(rulebook.system.advice, Policies):
            charts["tradeoff"] = lambda: front_chart(self._grid.request, self._grid.answers.method)
        names = [*(measure.name for measure in self._grid.wanted.shown), *rulebook.metrics]
        charts |= {name: partial(usual, self._grid.measure(name)) for name in names}
        lead = "tradeoff" if sides > 3 and "tradeoff" in charts else first.name
        return {lead: charts[lead]} | charts

    def _needs_sides(self, chart: str, *allowed: int) -> None:
        if len(self._grid.sides) not in allowed or len(self._grid.facets()) > _MOST_PANELS:
            raise InputError(
                f"the {chart} chart needs {allowed[0]} to {allowed[-1]} swept settings, the third "
                f"with at most {_MOST_PANELS} values. Sweep others, or choose another --chart."
            )

    def _survivors(self, measure: Measure) -> str:
        if measure.is_share or not self._grid.any_fail:
            return ""
        return f"As few as {percent(self._grid.answers.arrival.min())} arrive. {SURVIVORS}"

    def _heatmap(self, measure: Measure) -> Chart:
        self._needs_sides("heatmap", 2, 3)
        mean, what = self._grid.mean(measure), self._grid.what(measure)

        def text(place: int) -> str:
            value, arrival = mean.value[place], self._grid.answers.arrival[place]
            if measure.is_share:
                return f"{value:.0%}" if 0.01 <= value <= 0.99 else percent(value, 0)
            rounded = number(value, 0 if abs(value) >= 20 else 1 if abs(value) >= 1 else 2)
            return rounded + ("*" if some_fail(arrival) else "")

        panels = [
            panel(
                "grids.heatmap",
                mean.value[places],
                [list(map(text, row)) for row in places],
                self._grid.sides[:2],
                facet,
                what,
            )
            for facet, places in self._grid.facets()
        ]
        starred = self._survivors(measure) and f"* Some never arrive. {self._survivors(measure)}"
        scales = "Each panel has its own colour scale." if len(panels) > 1 else ""
        caption = (
            f"{starred} {self._grid.doubt([measure]).removeprefix('Figures are means.')} {scales}"
        )
        size = (4.3, 4.0) if len(panels) > 1 else (6.0, 4.2)
        return Chart(what.capitalize(), panels, size, 3, caption, is_faceted=True)

    def _line_panels(self, measure: Measure, what: str) -> list[Panel]:
        self._needs_sides("lines", 1, 2, 3)
        mean, sides, swept = (
            self._grid.mean(measure),
            self._grid.sides,
            self._grid.request.sweep.swept,
        )
        across, key = sides[min(1, len(sides) - 1)][0], sides[0] if len(sides) > 1 else ("", [""])
        if len(key[1]) > _MOST_LINES:
            raise InputError(
                f"a chart can hold {_MOST_LINES} lines. Sweep fewer values of {key[0]}."
            )
        return [
            panel(
                "grids.lines",
                {
                    name: mean.at(row)
                    for name, row in zip(key[1], places.reshape(len(key[1]), -1), strict=True)
                },
                (across, list(map(plain, swept[across]))),
                (what, key[0], facet),
                measure.is_share,
            )
            for facet, places in self._grid.facets()
        ]

    def _lines(self, measure: Measure) -> Chart:
        panels = self._line_panels(measure, self._grid.what(measure))
        caption = f"{self._grid.whiskers} {self._survivors(measure)}"
        return Chart(
            self._grid.what(measure).capitalize(), panels, caption=caption, is_faceted=True
        )

    def _rates(self) -> Chart:
        system = self._grid.request.rulebook.system
        assert system.trouble
        trouble, per = system.trouble
        rate, any_at_all = (
            self._grid.measure(f"{trouble} / max(1, {per})"),
            self._grid.measure(f"{trouble} >= 1"),
        )
        rates = self._line_panels(rate, f"{spaced(trouble)} per {system.step}")
        chances = self._line_panels(any_at_all, "chance of at least one")
        panels = [drawn for pair in zip(rates, chances, strict=True) for drawn in pair]
        caption = f"{self._grid.whiskers} {self._survivors(rate)}"
        return Chart(f"How often {spaced(trouble)} come", panels, caption=caption)

    def _bars(self, measure: Measure) -> Chart:
        cells = range(len(self._grid.answers.scenarios))
        if len(cells) > 40:
            raise InputError("the bars chart can hold 40 scenarios. Sweep fewer values.")
        names = [
            ", ".join(map("=".join, zip(dict(self._grid.sides), self._grid.label(c), strict=True)))
            for c in cells
        ]
        mean: Estimate = self._grid.mean(measure)
        texts = self._grid.cells(measure)
        what = self._grid.what(measure)
        bars = panel(
            "rankings.bars", names, {"": mean}, what, is_share=measure.is_share, texts=texts
        )
        caption = f"{self._grid.whiskers} {self._survivors(measure)}"
        return Chart(what.capitalize(), [bars], (7.5, 1 + 0.33 * len(names)), caption=caption)

    def _arrival(self) -> Chart:
        cells = range(len(self._grid.answers.scenarios))
        if len(cells) > _MOST_LINES:
            raise InputError(f"a chart can hold {_MOST_LINES} lines. Sweep fewer values.")
        curves = {
            ", ".join(self._grid.label(cell)): self._grid.arrival_curve(cell) for cell in cells
        }
        key = ", ".join(dict(self._grid.sides))
        lines = panel("distributions.arrival", curves, spaced(self._grid.length), key)
        return Chart("The chance of arriving in time", [lines], caption=self._grid.time_caption)
