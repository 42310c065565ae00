"""How does that change across a grid?"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from simcore.arrays import Floats
from simcore.charts import grids, journeys
from simcore.charts.chart import Chart, Charts
from simcore.compiler.measure import Measure
from simcore.errors import InputError
from simcore.model.system import ARRIVED, Max, Policies
from simcore.prose import shortened, spaced, titled
from simcore.render.blocks import DocumentBlock, Heading, Listing, sentences, when
from simcore.render.rounding import UNKNOWN, brief, column, percent
from simcore.render.words import (
    Side,
    are_tied,
    cells,
    facets,
    labels,
    measure_words,
    scenario_words,
    sides_of,
    some_fail,
    where_words,
    whiskers,
    widest,
)
from simcore.results.figures import NEGLIGIBLE, Figures, swept_columns
from simcore.results.tradeoffs import ParetoFront
from simcore.results.trip import Trip
from simcore.runtime.scenario import spelled

if TYPE_CHECKING:
    import pandas as pd


class Grid(Figures):
    _public: tuple[str, ...] = ("cell", "mean", "percentile", "chance")

    def cell(self, **settings: object) -> Trip:
        """The result of `run` for the one scenario that has these settings."""
        request, given = self.request, self.request.rulebook.parse_settings(settings)
        found = {
            tuple(scenario.given.values()): scenario
            for scenario in request.sweep.scenarios
            if given.items() <= scenario.chosen.items()
        }
        if len(found) != 1:
            problem = f"{len(found):,} cells have" if found else "no cell has"
            values = "; ".join(
                f"{side.name}={shortened(','.join(side.typed), 60)}" for side in self.sides
            )
            raise InputError(
                f"{problem} {spelled(given) or 'that'}. Give one value of each: {values}."
            )
        options = {name: value for name, value in request.options.items() if name != "scenarios"}
        alone = replace(request, name="run", options=options).alone(*found.values())
        return Trip(alone, replace(self.wanted, method=self._method))

    def mean(self, metric: str) -> "pd.Series[float]":
        """For each scenario. A mean time is over the journeys that arrive."""
        return self._series(self._means(metric), metric)

    def percentile(self, metric: str, percent: float) -> "pd.Series[float]":
        """For each scenario, the least value that this many journeys in 100 do not exceed."""
        return self._series(self._percentiles(metric, percent), metric)

    def chance(self, condition: str) -> "pd.Series[float]":
        """For each scenario, the share of journeys that meet a condition."""
        return self._series(self._chances(condition), condition)

    def _series(self, values: Floats, name: str) -> "pd.Series[float]":
        import pandas as pd

        swept = pd.DataFrame(swept_columns(self.request, self._scenarios))
        index = swept.set_index(list(swept)).index if len(swept.columns) else None
        return pd.Series(values, index, name=name, dtype=float)

    def verdict(self) -> str:
        """The range of the foremost figure, and where its ends are."""
        measure = self._lead
        means, only = self.estimates(measure), where_words(self.answers)
        known = np.isfinite(means.value).nonzero()[0]
        if not len(known):
            return "No party arrives." * (not self.answers.arrival.any())
        low, high = (int(known[end(means.value[known])]) for end in (np.argmin, np.argmax))
        least, most = (brief(means[place], measure.is_share) for place in (low, high))
        what = self._figure_words(measure)
        if least == most or are_tied(means.at(known)):
            said = f"{what} is about {least}{' throughout' * (len(known) > 1)}."
        else:
            at = [scenario_words(self.sides, self._scenarios[place]) for place in (low, high)]
            said = f"{what} runs from {least} ({at[0]}) to {most} ({at[1]})."
        return sentences(f"In {only}, {said}" if only else titled(said), self._failures())

    @property
    def _lead(self) -> Measure:
        wanted = self.wanted
        return wanted.chances[0] if wanted.chances and not wanted.metrics else wanted.shown[0]

    @cached_property
    def sides(self) -> list[Side]:
        return sides_of(self.request.sweep)

    @property
    def _shown(self) -> list[Measure]:
        is_crowded = len(self.sides) == 3 and not self.wanted.metrics
        return [self.wanted.shown[0], *self.wanted.chances] if is_crowded else self.wanted.shown

    def body(self) -> list[DocumentBlock]:
        is_grid = len(self.sides) in (2, 3) and "scenarios" not in self.request.options
        return (self._grids if is_grid else self._long)(self._shown)

    def _grids(self, shown: list[Measure]) -> list[DocumentBlock]:
        down, across = self.sides[:2]
        blocks: list[DocumentBlock] = []
        tables = {
            measure_words(self.request.rulebook, m): cells(self.answers_for(m), m) for m in shown
        }
        for what, figures in (tables | self._shares_counted()).items():
            padded = [*figures, UNKNOWN]
            for facet, places in facets(self.sides):
                rows = zip(down.typed, places, strict=True)
                labelled = [[name, *(padded[place] for place in row)] for name, row in rows]
                blocks.append(Heading(f"{what}, {facet}" if facet else what))
                blocks.append(Listing([f"{down.name} \\ {across.name}", *across.typed], labelled))
        return blocks

    def _shares_counted(self) -> dict[str, list[str]]:
        met = [percent(share, 1) for share in self.answers.met]
        return {"share counted": met} if self._method.where else {}

    def _failures(self) -> str:
        place = int(self.answers.arrival.argmin())
        if (arrival := self.answers.arrival[place]) > 1 - NEGLIGIBLE:
            return ""
        at = scenario_words(self.sides, self._scenarios[place])
        why = self._why_not(self.answers.fates[place, 1:], "they")
        worst = f"At worst ({at}), " * bool(at)
        return f"{worst}{percent(1 - arrival)} never arrive: {why}."

    def _long(self, shown: list[Measure]) -> list[DocumentBlock]:
        fails, whys = self.any_fail, list(self.request.rulebook.system.fates)
        shown = [measure for measure in shown if not (fails and measure.name == ARRIVED)]
        names = [side.name for side in self.sides]
        columns = [column(self.estimates(measure), measure.is_share) for measure in shown]
        counted, rows = self._shares_counted(), []
        for place, label in enumerate(labels(self.sides)):
            fates = self.answers.fates[place]
            figures = [worded[place] for worded in (*columns, *counted.values())]
            why = spaced(whys[fates[1:].argmax()]) if some_fail(fates[0]) else ""
            rows.append([*label, *figures, *when(fails, percent(fates[0]), why)])
        header = [
            *names,
            *(spaced(m.name) for m in shown),
            *counted,
            *when(fails, "arrive", "if not"),
        ]
        return [Listing(header, rows, len(names))]

    def small_print(self) -> str:
        return sentences("Figures are means.", super().small_print())

    def details(self) -> list[str]:
        means = {measure: self.estimates(measure) for measure in self._shown[:6]}
        return [*when(not self.is_exact, widest(means)), *super().details()]

    def charts(self) -> Charts:
        rulebook, wanted, sides = self.request.rulebook, self.wanted, len(self.sides)
        first = self._lead
        kinds = {"heatmap": grids.heatmap, "lines": grids.lines, "bars": grids.bars}

        def chart(kind: str, measure: Measure) -> Callable[[], Chart]:
            return lambda: kinds[kind](self.sides, self.answers_for(measure), measure)

        charts = {kind: chart(kind, first) for kind in kinds} | {"arrival": self._arrival}
        if rulebook.system.trouble:
            charts["rates"] = partial(self._rates, *rulebook.system.trouble)
        if isinstance(rulebook.system.advice, Policies) and not self._method.where:
            charts["tradeoff"] = lambda: ParetoFront(self.request, self.answers.method).chart()
        default = "heatmap" if sides in (2, 3) else "lines" if sides == 1 else "bars"
        default = "bars" if "scenarios" in self.request.options else default
        names = [*(measure.name for measure in wanted.shown), *rulebook.metrics]
        charts |= {name: chart(default, self.measure(name)) for name in names}
        lead = "tradeoff" if sides > 3 and "tradeoff" in charts else first.name
        return {lead: charts[lead]} | charts

    def _rates(self, trouble: str, per: str) -> Chart:
        rulebook = self.request.rulebook
        kinds = [*(rulebook.system.headline[1:]), *(rulebook.system.prep or ())]
        counts = [n for n in kinds if not isinstance(rulebook.fields.get(n), Max) and n != per]
        few = list(dict.fromkeys([trouble, *counts]))[:3]
        rates = {name: self.measure(f"{name} / max(1, {per})") for name in few}
        self.play([*rates.values(), self.measure(trouble)])
        means = {name: self.estimates(rate) for name, rate in rates.items()}
        moving = {name: mean for name, mean in means.items() if name == trouble or mean.value.any()}
        lines = grids.rates(self.sides, moving, rulebook.step)
        middle = {side.name: side.values[(len(side.values) - 1) // 2] for side in self.sides}
        is_middle = [middle.items() <= scenario.given.items() for scenario in self._scenarios]
        place = int(np.argmax(is_middle))
        trip = journeys.distribution(self.answers_for(self.measure(trouble)), trouble, place)
        at = scenario_words(self.sides, self._scenarios[place])
        return Chart(
            "How often trouble comes",
            [*lines, replace(trip, title=f"One trip: {at}")],
            caption=whiskers(self.answers),
            measures=list(rates.values()),
        )

    def _arrival(self) -> Chart:
        if len(self.answers.scenarios) > grids.MOST_LINES:
            raise InputError(f"a chart can hold {grids.MOST_LINES} lines. Sweep fewer values.")
        return self.arrival_chart([scenario_words(self.sides, s) for s in self.answers.scenarios])
