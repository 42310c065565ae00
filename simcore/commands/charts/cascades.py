"""The charts of a cascade."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from simcore.analysis.setbacks import ENOUGH, MOST_SETBACKS
from simcore.analysis.summary import Estimate
from simcore.commands.result import Charts
from simcore.errors import InputError
from simcore.plots.chart import Chart, Panel, panel
from simcore.views.rounding import figure, spaced

if TYPE_CHECKING:
    from simcore.commands.cascades import Cascades


class CascadesCharts:
    def __init__(self, cascades: "Cascades") -> None:
        self._cascades = cascades

    def by_name(self) -> Charts:
        parts = {"after": self._after_chart, "streaks": self._streaks_chart}
        parts |= {
            name: partial(self._bands_chart, name) for name in self._cascades.findings.pressure
        }
        parts |= {"chains": self._chains_chart} if self._cascades.findings.chains else {}

        def overview() -> Chart:
            panels = [
                drawn
                for name, make in parts.items()
                if name != "streaks" or len(parts) < 5
                for drawn in make().panels
            ]
            return self._chart("How bad luck feeds itself", panels)

        return (
            {"overview": overview}
            | parts
            | ({"runaway": self._map} if self._cascades.cascade.runaway else {})
        )

    def _chart(self, title: str, panels: list[Panel]) -> Chart:
        caption = (
            f"'Loop cut' is the same dice with {self._cascades.cascade.cut_means}. Whiskers are "
            "95% intervals. Every journey counts, up to its cut-off."
        )
        return Chart(title, panels, (6.2, 3.7), caption=caption)

    def _after_chart(self) -> Chart:
        world, cut, counts = (
            self._cascades.findings.contagion,
            self._cascades.findings.contagion_when_cut,
            self._cascades.counts,
        )
        few = np.where(cut.trials >= ENOUGH, 1, np.nan)
        curves = {
            "as written": world.chance,
            "loop cut": Estimate(cut.chance.value * few, cut.chance.low, cut.chance.high),
            "if independent": Estimate(*[world.independent] * 3),
        }
        across = (
            f"{self._cascades.setbacks} so far",
            list(map(self._cascades.count_words, counts)),
        )
        words = (f"chance per {self._cascades.cascade.trial}", "", "The chance of another")
        drawn = panel(
            "grids.lines", {k: c.at(counts) for k, c in curves.items()}, across, words, True
        )
        return self._chart(f"Do {self._cascades.setbacks} bring on more?", [drawn])

    def _streaks_chart(self) -> Chart:
        world, cut = (
            self._cascades.findings.contagion.streaks,
            self._cascades.findings.contagion_when_cut.streaks,
        )
        names = [f"{n + 1} or more in a row" for n in range(MOST_SETBACKS)]
        texts = [figure(world[n], True) for n in range(MOST_SETBACKS)]
        bars = {"as written": world, "loop cut": cut}
        drawn = panel(
            "rankings.bars",
            names,
            bars,
            "share of journeys",
            "The longest streak",
            is_share=True,
            texts=texts,
        )
        return self._chart(f"Streaks of {self._cascades.setbacks}", [drawn])

    def _bands_chart(self, name: str) -> Chart:
        drawn = panel(
            "distributions.bands",
            self._cascades.findings.pressure[name],
            spaced(name),
            self._cascades.step,
        )
        return Chart(f"How {spaced(name)} changes on the way", [drawn], (6.2, 3.7))

    def _chains_chart(self) -> Chart:
        chains = self._cascades.findings.chains[:8]
        shares = {"": Estimate.stacked([chain.share for chain in chains])}
        texts = [f"{figure(chain.cost, sign='+')} {self._cascades.length}" for chain in chains]
        names = list(map(self._cascades.chain_words, chains))
        drawn = panel(
            "rankings.bars",
            names,
            shares,
            "share of journeys",
            "Chains and their cost",
            is_share=True,
            texts=texts,
        )
        return self._chart("The commonest chains of results", [drawn])

    def _map(self) -> Chart:
        if self._cascades.runaways is None:
            raise InputError("these settings rule out part of the runaway map.")
        return self._cascades.runaways.chart(
            "heatmap", "Where journeys run away: the chance of never arriving"
        )
