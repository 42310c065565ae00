"""How does that change across a grid?"""

from math import prod

import numpy as np

from simcore.commands.charts.sweep import GridCharts
from simcore.commands.figures import Figures, some_fail
from simcore.commands.house_rules import Rules, Tables
from simcore.commands.method import Count, Precision, Texts, method_of
from simcore.commands.request import SystemName, request
from simcore.commands.result import Charts
from simcore.commands.wanted import wanted
from simcore.engine.measure import Measure
from simcore.engine.rulebook import ARRIVED
from simcore.engine.settings import written
from simcore.views.blocks import Block, Heading, Listing, Words, when
from simcore.views.rounding import column, percent, rough, spaced
from simcore.whole import Values

USUAL_N = 10_000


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
    def sides(self) -> list[tuple[str, list[str]]]:
        """The settings that vary, each with its values in words."""
        swept = self.request.sweep.swept.items()
        return [(name, list(map(written, values))) for name, values in swept if len(values) > 1]

    def _places(self) -> Values:
        """Each scenario's number, laid out along the sides."""
        shape = [len(values) for _, values in self.sides]
        return np.arange(prod(shape)).reshape(shape)

    def facets(self) -> list[tuple[str, Values]]:
        """Tables of the first two sides, one for each value of the third."""
        if len(self.sides) < 3:
            return [("", self._places().reshape(len(self._places()), -1))]
        name, values = self.sides[2]
        return [(f"{name}={value}", self._places()[:, :, n]) for n, value in enumerate(values)]

    def label(self, scenario: int) -> list[str]:
        return [written(self.answers.scenarios[scenario].given[name]) for name, _ in self.sides]

    @staticmethod
    def what(measure: Measure) -> str:
        return (
            f"chance of {spaced(measure.name)}"
            if measure.is_share
            else f"mean {spaced(measure.name)}"
        )

    def blocks(self) -> list[Block]:
        shown, sides = self.wanted.shown, self.sides
        if len(sides) == 3 and not self.wanted.metrics:
            shown = [shown[0], *self.wanted.chances]
        tables = self._grids(shown) if len(sides) in (2, 3) else self._long(shown)
        return [
            Heading(self.request.subject),
            *tables,
            self.small_print(self.doubt(shown)),
        ]

    def _grids(self, shown: list[Measure]) -> list[Block]:
        (down, rows), (across, columns) = self.sides[:2]
        blocks: list[Block] = []
        for measure in shown:
            texts = self.cells(measure)
            for facet, places in self.facets():
                cells = [[texts[place] for place in row] for row in places]
                labelled = [[name, *row] for name, row in zip(rows, cells, strict=True)]
                blocks.append(Heading(", ".join(filter(None, [self.what(measure), facet]))))
                blocks.append(Listing([f"{down} \\ {across}", *columns], labelled))
        return [*blocks, *self._failures()]

    def _failures(self) -> list[Block]:
        if not self.any_fail:
            return []
        why = self._why_not(self.answers.fates[:, 1:].mean(axis=0))
        return [Words(f"Across the whole grid, {why}.")]

    def _long(self, shown: list[Measure]) -> list[Block]:
        fails, whys = self.any_fail, list(self.request.rulebook.system.fates)
        shown = [measure for measure in shown if not (fails and measure.name == ARRIVED)]
        names = [name for name, _ in self.sides]
        columns = [column(self.mean(measure), measure.is_share) for measure in shown]
        rows = []
        for place, fates in enumerate(self.answers.fates):
            figures = [texts[place] for texts in columns]
            why = spaced(whys[fates[1:].argmax()]) if some_fail(fates[0]) else ""
            rows.append([*self.label(place), *figures, *when(fails, percent(fates[0]), why)])
        header = [*names, *(spaced(m.name) for m in shown), *when(fails, "arrive", "if not")]
        return [Listing(header, rows, len(names)), *self._failures()]

    def doubt(self, shown: list[Measure]) -> str:
        if self.answers.method.exact:
            return "Figures are means."
        widths = []
        for measure in shown[:6]:
            half = self.mean(measure).half_width
            if np.isfinite(half).any():
                most = float(np.nanmax(half))
                width = f"{rough(100 * most)} points" if measure.is_share else rough(most)
                widths.append(f"{spaced(measure.name)} ±{width}")
        return (
            f"Figures are means. The widest 95% intervals: {', '.join(widths)}." if widths else ""
        )

    def charts(self) -> Charts:
        return GridCharts(self).by_name()
