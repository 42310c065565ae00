"""The charts of one trip."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from simcore.analysis.steps import row_rates, watchable
from simcore.commands.result import Charts
from simcore.errors import InputError
from simcore.plots.chart import Chart, panel
from simcore.views.rounding import spaced

if TYPE_CHECKING:
    from simcore.commands.run import Trip


class TripCharts:
    def __init__(self, trip: "Trip") -> None:
        self._trip = trip

    def by_name(self) -> Charts:
        rulebook = self._trip.request.rulebook
        first = self._trip.wanted.shown[0].name
        histograms = {name: partial(self._histogram, name) for name in [first, *rulebook.metrics]}
        usual = (
            {"overview": self._overview}
            if first == self._trip.length
            else {first: histograms[first]}
        )
        state = [name for name in watchable(rulebook) if name not in histograms]
        return (
            usual
            | {"arrival": self._arrival, "rows": self._rows}
            | histograms
            | {name: partial(self._steps, name) for name in state}
        )

    def _overview(self) -> Chart:
        panels = [*self._histogram(self._trip.length).panels, *self._arrival().panels]
        return Chart("How long the journey takes", panels, caption=self._trip.time_caption)

    def _histogram(self, name: str) -> Chart:
        bins = self._trip.bins(name, 45)
        bars = panel(
            "distributions.histogram", bins, self._trip.answers.share(bins.chance), spaced(name)
        )
        if name == self._trip.length:
            return Chart("How long the journey takes", [bars], caption=self._trip.time_caption)
        caption = f"{self._trip.whiskers} " + (
            "Those that never arrive count up to their cut-off." if self._trip.any_fail else ""
        )
        return Chart(f"{spaced(name).capitalize()} in one journey", [bars], caption=caption)

    def _arrival(self) -> Chart:
        curve = panel(
            "distributions.arrival",
            {"": self._trip.arrival_curve(0)},
            spaced(self._trip.length),
            "",
        )
        return Chart("The chance of arriving in time", [curve], caption=self._trip.time_caption)

    def _steps(self, state: str) -> Chart:
        step = self._trip.request.rulebook.system.step
        bands = panel("distributions.bands", self._trip.bands(state), spaced(state), step)
        return Chart(f"How {spaced(state)} changes on the way", [bands], size=(6.4, 3.7))

    def _rows(self) -> Chart:
        tables = self._trip.request.rulebook.tables
        rates = row_rates(self._trip.request.scenario, self._trip.sampling("rows"))
        panels = []
        for name, rate in list(rates.items())[:18]:
            rows = np.sort(np.argsort(-rate.value, kind="stable")[:12])
            names = [f"{tables[name].rows[i].result} ({tables[name].rows[i].roll})" for i in rows]
            bars = {"": rate.at(rows)}
            panels.append(panel("rankings.bars", names, bars, "times per journey", spaced(name)))
        if not panels:
            raise InputError(
                "no table is rolled on in these journeys, so there is nothing to draw."
            )
        caption = "Whiskers are 95% intervals. Every journey counts, up to its cut-off."
        return Chart("How often each table row stands", panels, (4.6, 2.8), 3, caption)
