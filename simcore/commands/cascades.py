"""How often does bad luck feed itself, and along which paths?"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from simcore.analysis.answers import Method
from simcore.analysis.cascades import Chain, cascade_of, traced
from simcore.analysis.setbacks import ENOUGH, MOST_SETBACKS
from simcore.analysis.steps import PERCENTS
from simcore.analysis.summary import Estimate
from simcore.commands.charts.cascades import CascadesCharts
from simcore.commands.figures import some_fail
from simcore.commands.house_rules import Rules, Tables
from simcore.commands.method import Count, method_of
from simcore.commands.request import Request, SystemName, request
from simcore.commands.result import Charts, Columns, Study, as_columns
from simcore.commands.sweep import Grid
from simcore.commands.wanted import wanted
from simcore.engine.rulebook import ARRIVED
from simcore.engine.scenario import sweep_of
from simcore.errors import InputError
from simcore.plots.chart import Chart
from simcore.views.blocks import Block, Heading, Listing, Words, when
from simcore.views.rounding import figure, interval, listed, number, percent, spaced

USUAL_N = 100_000
_MAP_N = 1_000


def cascades(
    system: SystemName,
    *,
    n: Count | None = None,
    seed: Count = 0,
    rules: Rules = None,
    table: Tables = None,
    workers: Count | None = None,
    **settings: object,
) -> "Cascades":
    """Measure how setbacks bring on more, against the same dice with that loop cut."""
    asked = request("cascades", system, settings, rules, table)
    return Cascades(asked, method_of(USUAL_N, n, seed, workers))


class Cascades(Study):
    def __init__(self, request: Request, method: Method) -> None:
        super().__init__(request.by(method))
        self._method, self.cascade = method, cascade_of(request.scenario)
        self.findings = traced(request.scenario, method.sampling)
        self.setbacks = spaced(self.cascade.setback)
        self.step = request.rulebook.system.step
        self.length = spaced(request.rulebook.system.headline[0])
        self.counts = (self.findings.contagion.trials >= ENOUGH).nonzero()[0]

    @cached_property
    def runaways(self) -> Grid | None:
        """The chance of never arriving, across the two settings that the system names."""
        if not self.cascade.runaway:
            return None
        given = self.request.scenario.given
        usual = {k: v for k, v in self.cascade.runaway_defaults.items() if k not in given}
        settings = {**usual, **self.cascade.runaway}
        held = {name: value for name, value in given.items() if name not in settings}
        try:
            sweep = sweep_of(self.request.rulebook, settings, held)
        except InputError:  # the user's own settings rule out part of the map
            return None
        asked = replace(
            self.request, name="sweep", sweep=replace(sweep, fixed=held | dict(sweep.fixed))
        )
        method = self._method.with_n(min(_MAP_N, self._method.sampling.n))
        return Grid(asked, wanted(asked.rulebook, f"not {ARRIVED}", None, method))

    @staticmethod
    def count_words(count: int) -> str:
        return f"{count}+" if count == MOST_SETBACKS else str(count)

    @staticmethod
    def chain_words(chain: Chain) -> str:
        return " → ".join([result for _, result in chain.links] + when(chain.goes_on, "…"))

    def columns(self) -> Columns:
        found = self.findings
        rows: list[tuple[object, ...]] = []

        def add(part: str, item: object, name: str, value: Estimate | float) -> None:
            ends = (
                (value.value, value.low, value.high)
                if isinstance(value, Estimate)
                else (value, np.nan, np.nan)
            )
            rows.append((part, str(item), name, *map(float, ends)))

        for name, caused in found.caused.items():
            add("caused", name, "extra", caused.change)
            add("caused", name, "mean", caused.value)
            add("caused", name, "mean_when_cut", caused.base)
        add("caused", ARRIVED, "mean", found.arrival)
        add("caused", ARRIVED, "mean_when_cut", found.arrival_when_cut)
        for count in found.contagion.trials.nonzero()[0]:
            add("after", self.count_words(count), "chance", found.contagion.chance[count])
            add(
                "after",
                self.count_words(count),
                "if_independent",
                found.contagion.independent[count],
            )
            add(
                "after", self.count_words(count), "when_cut", found.contagion_when_cut.chance[count]
            )
        for length in range(MOST_SETBACKS):
            add("streak", length + 1, "at_least", found.contagion.streaks[length])
            add("streak", length + 1, "when_cut", found.contagion_when_cut.streaks[length])
        for name, bands in found.pressure.items():
            for step in range(len(bands.playing)):
                add(name, step, "playing", bands.playing[step])
                for level, values in zip(PERCENTS, bands.percentiles, strict=True):
                    add(name, step, f"p{level}", values[step])
        for chain in found.chains:
            add("chain", self.chain_words(chain), "share", chain.share)
            add("chain", self.chain_words(chain), "cost", chain.cost)
        if grid := self.runaways:
            never = grid.answers.mean(f"not {ARRIVED}")
            for place, scenario in enumerate(grid.answers.scenarios):
                cell = " ".join(f"{k}={scenario.given[k]}" for k in grid.request.sweep.swept)
                add("runaway", cell, "never_arrive", never[place])
        return as_columns(["part", "item", "figure", "value", "low", "high"], rows)

    def headline(self) -> list[Block]:
        found, cut = self.findings, self.cascade.cut_means
        clear = [
            f"{figure(caused.change, sign='+')} {spaced(name)}"
            for name, caused in found.caused.items()
            if caused.is_clear
        ]
        verdict = (
            f"makes a difference of {listed(clear)} a journey" if clear else "is too small to call"
        )
        words = f"Against the same dice with {cut}, the cascade {verdict}."
        if some_fail(min(found.arrival, found.arrival_when_cut)):
            words += (
                f" {percent(1 - found.arrival)} never arrive, against "
                f"{percent(1 - found.arrival_when_cut)}; they count here up to their cut-off."
            )
        rows = [
            [
                spaced(name),
                number(c.value, 2),
                number(c.base, 2),
                figure(c.change, sign="+"),
                interval(c.change, sign="+"),
            ]
            for name, c in found.caused.items()
        ]
        return [
            Words(words),
            Listing(["per journey", "as written", "loop cut", "extra", "95% interval"], rows),
        ]

    def _after(self) -> list[Block]:
        world, cut = self.findings.contagion, self.findings.contagion_when_cut
        rows = [
            [
                self.count_words(count),
                figure(world.chance[count], True),
                interval(world.chance[count], True),
                percent(world.independent[count], 1),
                figure(cut.chance[count], True) if cut.trials[count] >= ENOUGH else "",
            ]
            for count in self.counts
        ]
        streaks = [
            [f"{n + 1} or more", figure(world.streaks[n], True), figure(cut.streaks[n], True)]
            for n in range(MOST_SETBACKS)
            if not n or world.streaks.value[n]
        ]
        return [
            Heading(f"The chance of more {self.setbacks}, per {self.cascade.trial}"),
            Listing(["so far", "chance", "95% interval", "if independent", "loop cut"], rows),
            Heading("The longest streak"),
            Listing(["in a row", "journeys", "loop cut"], streaks),
        ]

    def _pressure(self) -> list[Block]:
        blocks: list[Block] = []
        for name, bands in self.findings.pressure.items():
            steps = np.arange(0, len(bands.playing), -(-len(bands.playing) // 11))
            rows = [
                [f"p{p}", *map(number, bands.percentiles[i, steps])]
                for i, p in enumerate(PERCENTS)
                if p in (5, 50, 95)
            ]
            rows.append(["still out", *(f"{share:.0%}" for share in bands.playing[steps])])
            title = f"{spaced(name).capitalize()} after each {self.step}, or at the journey's end"
            blocks += [Heading(title), Listing([self.step, *map(str, steps)], rows)]
        return blocks

    def blocks(self) -> list[Block]:
        chains = [
            [self.chain_words(c), figure(c.share, True), figure(c.cost, sign="+")]
            for c in self.findings.chains
        ]
        tables = listed(list(map(spaced, self.cascade.chain_tables)))
        blocks = [
            Heading(self.request.subject),
            *self.headline(),
            *self._after(),
            *self._pressure(),
        ]
        if chains:
            blocks.append(Heading(f"The commonest chains of results on {tables}"))
            blocks.append(Listing(["chain", "journeys", f"cost in {self.length}"], chains))
        if grid := self.runaways:
            blocks += [Heading(f"Where journeys run away ({grid.request.subject})")]
            blocks += [block for block in grid.blocks() if isinstance(block, Listing)]
        alike = (
            (f" that set out with the same {spaced(self.cascade.alike_in)}")
            if self.cascade.alike_in
            else ""
        )
        small_print = (
            f"'If independent' is the chance at the same {self.cascade.trial} over all "
            f"journeys{alike}, whatever came before. A chain's cost is against the same dice with "
            f"{tables} harmless. Every journey counts, up to its cut-off. {self.method_words}"
        )
        small_print += f" The map has {grid.method_words}" if grid else ""
        return [*blocks, Words(small_print, quiet=True)]

    def charts(self) -> Charts:
        return CascadesCharts(self).by_name()

    def chart(self, name: str | None = None, title: str | None = None) -> Chart:
        chart = super().chart(name, title)
        return (
            replace(chart, footer=self.runaways.footer)
            if chart.is_faceted and self.runaways
            else chart
        )
