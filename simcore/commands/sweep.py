"""How does that change across a grid?"""

from collections.abc import Callable
from functools import partial
from math import prod

import numpy as np

from simcore.analysis.summary import Estimate
from simcore.commands.figures import SURVIVORS, Figures, some_fail
from simcore.commands.front import front_chart
from simcore.commands.house_rules import Rules, Tables
from simcore.commands.request import Count, Precision, SystemName, Texts, method_of, request, wanted
from simcore.commands.result import Charts
from simcore.engine.measure import Measure
from simcore.engine.rulebook import ARRIVED
from simcore.engine.settings import plain, written
from simcore.engine.system import Policies
from simcore.errors import InputError
from simcore.plots.chart import Chart, Panel, panel
from simcore.views.blocks import Block, Heading, Listing, Words, when
from simcore.views.rounding import column, number, percent, rough, spaced
from simcore.whole import Values

USUAL_N = 10_000
_MOST_PANELS, _MOST_LINES = 9, 12


def sweep(
    system: SystemName,
    *,
    n: Count | None = None,
    seed: Count = 0,
    precision: Precision = None,
    exact: bool = False,
    metric: Texts = None,
    chance: Texts = None,
    rules: Rules = None,
    table: Tables = None,
    workers: Count | None = None,
    **settings: object,
) -> "Grid":
    """Play every combination of the settings that are given as lists or ranges."""
    asked = request("sweep", system, settings, rules, table)
    method = method_of(USUAL_N, n, seed, workers, exact, precision)
    return Grid(asked, wanted(asked.rulebook, metric, chance, method))


class Grid(Figures):
    @property
    def _sides(self) -> list[tuple[str, list[str]]]:
        """The settings that vary, each with its values in words."""
        swept = self.request.sweep.swept.items()
        return [(name, list(map(written, values))) for name, values in swept if len(values) > 1]

    def _places(self) -> Values:
        """Each scenario's number, laid out along the sides."""
        shape = [len(values) for _, values in self._sides]
        return np.arange(prod(shape)).reshape(shape)

    def _facets(self) -> list[tuple[str, Values]]:
        """Tables of the first two sides, one for each value of the third."""
        if len(self._sides) < 3:
            return [("", self._places().reshape(len(self._places()), -1))]
        name, values = self._sides[2]
        return [(f"{name}={value}", self._places()[:, :, n]) for n, value in enumerate(values)]

    def _label(self, scenario: int) -> list[str]:
        return [written(self.answers.scenarios[scenario].given[name]) for name, _ in self._sides]

    @staticmethod
    def _what(measure: Measure) -> str:
        return (
            f"chance of {spaced(measure.name)}"
            if measure.is_share
            else f"mean {spaced(measure.name)}"
        )

    # Words

    def blocks(self) -> list[Block]:
        shown, sides = self._wanted.shown, self._sides
        if len(sides) == 3 and not self._wanted.metrics:
            shown = [shown[0], *self._wanted.chances]
        tables = self._grids(shown) if len(sides) in (2, 3) else self._long(shown)
        return [
            Heading(self.request.subject),
            *tables,
            self._small_print(self._doubt(shown)),
        ]

    def _grids(self, shown: list[Measure]) -> list[Block]:
        (down, rows), (across, columns) = self._sides[:2]
        blocks: list[Block] = []
        for measure in shown:
            texts = self._cells(measure)
            for facet, places in self._facets():
                cells = [[texts[place] for place in row] for row in places]
                labelled = [[name, *row] for name, row in zip(rows, cells, strict=True)]
                blocks.append(Heading(", ".join(filter(None, [self._what(measure), facet]))))
                blocks.append(Listing([f"{down} \\ {across}", *columns], labelled))
        return [*blocks, *self._failures()]

    def _failures(self) -> list[Block]:
        if not self._any_fail:
            return []
        why = self._why_not(self.answers.fates[:, 1:].mean(axis=0))
        return [Words(f"Across the whole grid, {why}.")]

    def _long(self, shown: list[Measure]) -> list[Block]:
        fails, whys = self._any_fail, list(self.request.rulebook.system.fates)
        shown = [measure for measure in shown if not (fails and measure.name == ARRIVED)]
        names = [name for name, _ in self._sides]
        columns = [column(self._mean(measure), measure.is_share) for measure in shown]
        rows = []
        for place, fates in enumerate(self.answers.fates):
            figures = [texts[place] for texts in columns]
            why = spaced(whys[fates[1:].argmax()]) if some_fail(fates[0]) else ""
            rows.append([*self._label(place), *figures, *when(fails, percent(fates[0]), why)])
        header = [*names, *(spaced(m.name) for m in shown), *when(fails, "arrive", "if not")]
        return [Listing(header, rows, len(names)), *self._failures()]

    def _doubt(self, shown: list[Measure]) -> str:
        if self.answers.method.exact:
            return "Figures are means."
        widths = []
        for measure in shown[:6]:
            half = self._mean(measure).half_width
            if np.isfinite(half).any():
                most = float(np.nanmax(half))
                width = f"{rough(100 * most)} points" if measure.is_share else rough(most)
                widths.append(f"{spaced(measure.name)} ±{width}")
        return (
            f"Figures are means. The widest 95% intervals: {', '.join(widths)}." if widths else ""
        )

    # Charts

    def charts(self) -> Charts:
        rulebook, first, sides = self.request.rulebook, self._wanted.shown[0], len(self._sides)
        if self._wanted.chances and not self._wanted.metrics:
            first = self._wanted.chances[0]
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
            charts["tradeoff"] = lambda: front_chart(self.request, self.answers.method)
        names = [*(measure.name for measure in self._wanted.shown), *rulebook.metrics]
        charts |= {name: partial(usual, self._measure(name)) for name in names}
        lead = "tradeoff" if sides > 3 and "tradeoff" in charts else first.name
        return {lead: charts[lead]} | charts

    def _needs_sides(self, chart: str, *allowed: int) -> None:
        if len(self._sides) not in allowed or len(self._facets()) > _MOST_PANELS:
            raise InputError(
                f"the {chart} chart needs {allowed[0]} to {allowed[-1]} swept settings, the third "
                f"with at most {_MOST_PANELS} values. Sweep others, or choose another --chart."
            )

    def _survivors(self, measure: Measure) -> str:
        if measure.is_share or not self._any_fail:
            return ""
        return f"As few as {percent(self.answers.arrival.min())} arrive. {SURVIVORS}"

    def _heatmap(self, measure: Measure) -> Chart:
        self._needs_sides("heatmap", 2, 3)
        mean, what = self._mean(measure), self._what(measure)

        def text(place: int) -> str:
            value, arrival = mean.value[place], self.answers.arrival[place]
            if measure.is_share:
                return f"{value:.0%}" if 0.01 <= value <= 0.99 else percent(value, 0)
            rounded = number(value, 0 if abs(value) >= 20 else 1 if abs(value) >= 1 else 2)
            return rounded + (("*") if some_fail(arrival) else "")

        panels = [
            panel(
                "grids.heatmap",
                mean.value[places],
                [list(map(text, row)) for row in places],
                self._sides[:2],
                facet,
                what,
            )
            for facet, places in self._facets()
        ]
        starred = self._survivors(measure) and f"* Some never arrive. {self._survivors(measure)}"
        scales = "Each panel has its own colour scale." if len(panels) > 1 else ""
        caption = f"{starred} {self._doubt([measure]).removeprefix('Figures are means.')} {scales}"
        size = (4.3, 4.0) if len(panels) > 1 else (6.0, 4.2)
        return Chart(what.capitalize(), panels, size, 3, caption, is_faceted=True)

    def _line_panels(self, measure: Measure, what: str) -> list[Panel]:
        self._needs_sides("lines", 1, 2, 3)
        mean, sides, swept = self._mean(measure), self._sides, self.request.sweep.swept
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
            for facet, places in self._facets()
        ]

    def _lines(self, measure: Measure) -> Chart:
        panels = self._line_panels(measure, self._what(measure))
        caption = f"{self._whiskers} {self._survivors(measure)}"
        return Chart(self._what(measure).capitalize(), panels, caption=caption, is_faceted=True)

    def _rates(self) -> Chart:
        system = self.request.rulebook.system
        assert system.trouble
        trouble, per = system.trouble
        rate, any_at_all = (
            self._measure(f"{trouble} / max(1, {per})"),
            self._measure(f"{trouble} >= 1"),
        )
        rates = self._line_panels(rate, f"{spaced(trouble)} per {system.step}")
        chances = self._line_panels(any_at_all, "chance of at least one")
        panels = [drawn for pair in zip(rates, chances, strict=True) for drawn in pair]
        caption = f"{self._whiskers} {self._survivors(rate)}"
        return Chart(f"How often {spaced(trouble)} come", panels, caption=caption)

    def _bars(self, measure: Measure) -> Chart:
        cells = range(len(self.answers.scenarios))
        if len(cells) > 40:
            raise InputError("the bars chart can hold 40 scenarios. Sweep fewer values.")
        names = [
            ", ".join(map("=".join, zip(dict(self._sides), self._label(c), strict=True)))
            for c in cells
        ]
        mean: Estimate = self._mean(measure)
        texts = self._cells(measure)
        what = self._what(measure)
        bars = panel(
            "rankings.bars", names, {"": mean}, what, is_share=measure.is_share, texts=texts
        )
        caption = f"{self._whiskers} {self._survivors(measure)}"
        return Chart(what.capitalize(), [bars], (7.5, 1 + 0.33 * len(names)), caption=caption)

    def _arrival(self) -> Chart:
        cells = range(len(self.answers.scenarios))
        if len(cells) > _MOST_LINES:
            raise InputError(f"a chart can hold {_MOST_LINES} lines. Sweep fewer values.")
        curves = {", ".join(self._label(cell)): self._arrival_curve(cell) for cell in cells}
        key = ", ".join(dict(self._sides))
        lines = panel("distributions.arrival", curves, spaced(self._length), key)
        return Chart("The chance of arriving in time", [lines], caption=self._time_caption)
