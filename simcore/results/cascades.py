"""How often does bad luck feed itself, and along which paths?"""

from contextlib import suppress
from dataclasses import astuple, replace
from functools import cached_property, partial

import numpy as np

from simcore.analysis.cascades import cascade_of, traced
from simcore.analysis.replay import PERCENTS
from simcore.analysis.setbacks import ENOUGH, MOST_SETBACKS
from simcore.charts import cascades as drawn
from simcore.charts.cascades import chain_words, count_words
from simcore.charts.chart import Chart, Charts
from simcore.charts.journeys import on_the_way
from simcore.errors import InputError
from simcore.model.system import ARRIVED
from simcore.prose import listed, spaced
from simcore.questions.request import Request
from simcore.questions.wanted import wanted
from simcore.render.blocks import Block, Heading, Listing
from simcore.render.rounding import interval, number, percent, rounded
from simcore.render.words import noun, some_fail
from simcore.results.grid import Grid
from simcore.results.result import Columns, Study, as_columns
from simcore.runtime.scenario import sweep_of
from simcore.stats.estimation import Method
from simcore.stats.summary import Estimate

_MAP_N = 1_000


class Cascades(Study):
    def __init__(self, request: Request, method: Method) -> None:
        super().__init__(request.by(method))
        self._method, self.cascade = method, cascade_of(request.scenario)
        self.findings = traced(request.scenario, method.sampling)
        self.setbacks = spaced(self.cascade.setback)
        self.step = request.rulebook.step
        self.length = spaced(request.rulebook.system.length)
        self._tables = listed(list(map(spaced, self.cascade.chain_tables)))
        self.counts = (self.findings.contagion.trials >= ENOUGH).nonzero()[0].tolist()
        with suppress(InputError):  # a setting may matter only on the map
            on_map = sweep_of(request.rulebook, self.cascade.runaway, request.scenario.given)
            self.played = [*self.played, on_map.scenarios[-1]]

    @cached_property
    def runaways(self) -> Grid | None:
        """The chance of never arriving, across the two settings that the system names."""
        if not self.cascade.runaway:
            return None
        given = self.request.scenario.given
        chosen = {*given, *self.request.rulebook.defaults}
        usual = {k: v for k, v in self.cascade.runaway_defaults.items() if k not in chosen}
        settings = {**usual, **self.cascade.runaway}
        held = {name: value for name, value in given.items() if name not in settings}
        try:
            sweep = sweep_of(self.request.rulebook, settings, held, self.request.scenario.from_text)
        except InputError:  # the user's own settings rule out part of the map
            return None
        sweep = replace(sweep, fixed=held | dict(sweep.fixed))
        asked = replace(self.request, name="sweep", sweep=sweep)
        method = self._method.with_n(min(_MAP_N, self._method.sampling.n))
        return Grid(asked, wanted(asked.rulebook, [f"not {ARRIVED}"], [], method))

    @property
    def is_clear(self) -> bool:
        """Whether the loop clearly adds a hundredth or more to any cost."""
        costs = self.findings.caused.values()
        return any(c.is_clear and abs(c.change.value) >= 0.01 * abs(c.base) for c in costs)

    def columns(self) -> Columns:
        found = self.findings
        rows: list[tuple[object, ...]] = []

        def add(part: str, item: object, **figures: Estimate | float) -> None:
            for name, value in figures.items():
                ends = astuple(value) if isinstance(value, Estimate) else (value, np.nan, np.nan)
                rows.append((part, str(item), name, *map(float, ends)))

        world, cut = found.contagion, found.contagion_when_cut
        for name, caused in found.caused.items():
            add("caused", name, extra=caused.change, mean=caused.value, mean_when_cut=caused.base)
        add("caused", ARRIVED, mean=found.arrival, mean_when_cut=found.arrival_when_cut)
        for count in world.trials.nonzero()[0].tolist():
            words = count_words(count)
            add("after", words, chance=world.chance[count], if_independent=world.independent[count])
            add("after", words, when_cut=cut.chance[count])
        for length in range(MOST_SETBACKS):
            add("streak", length + 1, at_least=world.streaks[length], when_cut=cut.streaks[length])
        for name, bands in found.pressure.items():
            for step in range(len(bands.playing)):
                add(name, step, playing=bands.playing[step])
                for level, values in zip(PERCENTS, bands.percentiles, strict=True):
                    add(name, step, **{f"p{level}": values[step]})
        for chain in found.chains:
            add("chain", chain_words(chain), share=chain.share, cost=chain.cost)
        if grid := self.runaways:
            never = grid.answers.mean(f"not {ARRIVED}")
            for place, scenario in enumerate(grid.answers.scenarios):
                cell = " ".join(f"{k}={scenario.given[k]}" for k in grid.request.sweep.swept)
                add("runaway", cell, never_arrive=never[place])
        return as_columns(["part", "item", "figure", "value", "low", "high"], rows)

    def verdict(self) -> str:
        found, cut = self.findings, self.cascade.cut_means
        clear = [
            f"{rounded(caused.change, sign='+')} {spaced(name)}"
            for name, caused in found.caused.items()
            if caused.is_clear
        ]
        verdict = (
            f"makes a difference of {listed(clear)} a {noun(self.request.rulebook)}"
            if clear
            else "is too small to call"
        )
        words = f"Against the same dice with {cut}, the cascade {verdict}."
        if some_fail(min(found.arrival, found.arrival_when_cut)):
            words += (
                f" {percent(1 - found.arrival)} never arrive, against "
                f"{percent(1 - found.arrival_when_cut)}; they count here up to their cut-off."
            )
        return words

    def caused(self) -> Listing:
        rows = []
        for name, caused in self.findings.caused.items():
            extra = rounded(caused.change, sign="+"), interval(caused.change, sign="+")
            rows.append([spaced(name), number(caused.value, 2), number(caused.base, 2), *extra])
        return Listing(["per journey", "as written", "loop cut", "extra", "95% interval"], rows)

    def _after(self) -> list[Block]:
        world, cut = self.findings.contagion, self.findings.contagion_when_cut
        rows = [
            [
                count_words(count),
                rounded(world.chance[count], True),
                interval(world.chance[count], True),
                percent(world.independent[count], 1),
                rounded(cut.chance[count], True) if cut.trials[count] >= ENOUGH else "",
            ]
            for count in self.counts
        ]
        streaks = [
            [f"{n + 1} or more", rounded(world.streaks[n], True), rounded(cut.streaks[n], True)]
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

    def body(self) -> list[Block]:
        chains = [
            [chain_words(c), rounded(c.share, True), rounded(c.cost, sign="+")]
            for c in self.findings.chains
        ]
        blocks = [self.caused(), *self._after(), *self._pressure()]
        if chains:
            blocks.append(Heading(f"The commonest chains of results on {self._tables}"))
            blocks.append(Listing(["chain", "journeys", f"cost in {self.length}"], chains))
        if grid := self.runaways:
            blocks += [Heading(f"Where journeys run away ({grid.request.subject})")]
            blocks += [block for block in grid.body() if isinstance(block, Listing)]
        return blocks

    def small_print(self) -> str:
        return f"Every journey counts, up to its cut-off. {self.method_words}"

    def details(self) -> list[str]:
        alike, grid = self.cascade.alike_in, self.runaways
        alike = f" that set out with the same {spaced(alike)}" if alike else ""
        return [
            f"'If independent' is the chance at the same {self.cascade.trial} over all "
            f"journeys{alike}, whatever came before.",
            f"A chain's cost is against the same dice with {self._tables} harmless.",
            *([f"The map has {grid.method_words}"] if grid else []),
            *super().details(),
        ]

    def charts(self) -> Charts:
        found, cascade = self.findings, self.cascade
        parts = {
            "caused": partial(drawn.caused, found, cascade),
            "after": partial(drawn.after, found, cascade),
            "streaks": partial(drawn.streaks, found, cascade),
            **{k: partial(on_the_way, bands, k, self.step) for k, bands in found.pressure.items()},
        }
        if found.chains:
            parts["chains"] = partial(drawn.chains, found, cascade, self.length)

        def overview() -> Chart:
            names = drawn.worth_drawing(found)[:4]
            panels = [panel for name in names or ["caused"] for panel in parts[name]().panels]
            title = "How bad luck feeds itself" if self.is_clear else "Bad luck barely feeds itself"
            return drawn.together(title, panels, cascade)

        return {
            "overview": overview,
            **parts,
            **({"runaway": self._map} if cascade.runaway else {}),
        }

    def _map(self) -> Chart:
        if self.runaways is None:
            raise InputError("these settings rule out part of the runaway map.")
        return self.runaways.chart(
            "heatmap", "Where journeys run away: the chance of never arriving"
        )

    def chart(self, name: str | None = None, title: str | None = None) -> Chart:
        chart = super().chart(name, title)
        grid = self.runaways if chart.is_faceted else None
        return replace(chart, footer=grid.footer) if grid else chart
