"""How does that change across a grid?"""

from collections.abc import Callable
from functools import cached_property, partial

from simcore.charts import grids
from simcore.charts.chart import Chart, Charts
from simcore.compiler.measure import Measure
from simcore.errors import InputError
from simcore.model.system import ARRIVED, Max, Policies
from simcore.prose import spaced
from simcore.render.blocks import Block, Heading, Listing, Words, when
from simcore.render.rounding import column, percent
from simcore.render.words import (
    Side,
    cells,
    facets,
    labels,
    measure_words,
    scenario_words,
    sides_of,
    some_fail,
    widest,
)
from simcore.results.figures import Figures
from simcore.results.tradeoffs import ParetoFront


class Grid(Figures):
    @cached_property
    def sides(self) -> list[Side]:
        return sides_of(self.request.sweep)

    @property
    def _shown(self) -> list[Measure]:
        is_crowded = len(self.sides) == 3 and not self.wanted.metrics
        return [self.wanted.shown[0], *self.wanted.chances] if is_crowded else self.wanted.shown

    def body(self) -> list[Block]:
        return (self._grids if len(self.sides) in (2, 3) else self._long)(self._shown)

    def _grids(self, shown: list[Measure]) -> list[Block]:
        down, across = self.sides[:2]
        blocks: list[Block] = []
        for measure in shown:
            what = measure_words(self.request.rulebook, measure)
            texts = cells(self.answers_for(measure), measure)
            for facet, places in facets(self.sides):
                rows = zip(down.typed, places, strict=True)
                labelled = [[name, *(texts[place] for place in row)] for name, row in rows]
                blocks.append(Heading(f"{what}, {facet}" if facet else what))
                blocks.append(Listing([f"{down.name} \\ {across.name}", *across.typed], labelled))
        return [*blocks, *self._failures()]

    def _failures(self) -> list[Block]:
        if not self.any_fail:
            return []
        why = self._why_not(self.answers.fates[:, 1:].mean(axis=0))
        return [Words(f"Across the whole grid, {why}.")]

    def _long(self, shown: list[Measure]) -> list[Block]:
        fails, whys = self.any_fail, list(self.request.rulebook.system.fates)
        shown = [measure for measure in shown if not (fails and measure.name == ARRIVED)]
        names = [side.name for side in self.sides]
        columns = [column(self.mean(measure), measure.is_share) for measure in shown]
        rows = []
        for place, label in enumerate(labels(self.sides)):
            fates = self.answers.fates[place]
            figures = [texts[place] for texts in columns]
            why = spaced(whys[fates[1:].argmax()]) if some_fail(fates[0]) else ""
            rows.append([*label, *figures, *when(fails, percent(fates[0]), why)])
        header = [*names, *(spaced(m.name) for m in shown), *when(fails, "arrive", "if not")]
        return [Listing(header, rows, len(names)), *self._failures()]

    def small_print(self, *more: str) -> str:
        if self.answers.method.exact:
            return super().small_print("Figures are means.")
        doubt = widest({measure: self.mean(measure) for measure in self._shown[:6]})
        return super().small_print(doubt and f"Figures are means. {doubt}")

    def charts(self) -> Charts:
        rulebook, wanted, sides = self.request.rulebook, self.wanted, len(self.sides)
        first = wanted.chances[0] if wanted.chances and not wanted.metrics else wanted.shown[0]
        kinds = {"heatmap": grids.heatmap, "lines": grids.lines, "bars": grids.bars}

        def chart(kind: str, measure: Measure) -> Callable[[], Chart]:
            return lambda: kinds[kind](self.sides, self.answers_for(measure), measure)

        charts = {kind: chart(kind, first) for kind in kinds} | {"arrival": self._arrival}
        if rulebook.system.trouble:
            charts["rates"] = partial(self._rates, *rulebook.system.trouble)
        if isinstance(rulebook.system.advice, Policies):
            charts["tradeoff"] = lambda: ParetoFront(self.request, self.answers.method).chart()
        usual = "heatmap" if sides in (2, 3) else "lines" if sides == 1 else "bars"
        names = [*(measure.name for measure in wanted.shown), *rulebook.metrics]
        charts |= {name: chart(usual, self.measure(name)) for name in names}
        lead = "tradeoff" if sides > 3 and "tradeoff" in charts else first.name
        return {lead: charts[lead]} | charts

    def _rates(self, trouble: str, per: str) -> Chart:
        rulebook = self.request.rulebook
        counts = [
            name
            for name in dict.fromkeys([trouble, *rulebook.system.headline[1:]])
            if not isinstance(rulebook.fields.get(name), Max)
        ]
        rates = {name: self.measure(f"{name} / max(1, {per})") for name in counts}
        self.play(rates.values())
        means = {f"{spaced(k)} per {rulebook.step}": self.mean(m) for k, m in rates.items()}
        return grids.rates(self.sides, means, grids.mean_caption(self.answers, rates[trouble]))

    def _arrival(self) -> Chart:
        if len(self.answers.scenarios) > grids.MOST_LINES:
            raise InputError(f"a chart can hold {grids.MOST_LINES} lines. Sweep fewer values.")
        return self.arrival_chart([scenario_words(self.sides, s) for s in self.answers.scenarios])
