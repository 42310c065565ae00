"""Does bad luck feed itself, and which first blunder starts it?"""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from functools import cached_property, partial

import numpy as np

from simcore.analysis.cascades import (
    ENOUGH,
    MOST_SETBACKS,
    MOST_UNDONE,
    FirstBlunder,
    cascade_of,
    caused,
    traced,
)
from simcore.analysis.replay import PERCENTS
from simcore.analysis.robustness import Replay, quick_look, replayed
from simcore.analysis.sensitivity import settings_that_raise
from simcore.charts.chart import Axis, BarPanel, Chart, Charts, LinePanel, Panel, Series
from simcore.charts.grids import named_axis
from simcore.charts.journeys import is_flat, on_the_way
from simcore.compiler.measure import metric
from simcore.errors import InputError
from simcore.model.system import ARRIVED, Reading
from simcore.prose import listed, shortened, spaced, titled
from simcore.questions.request import Request
from simcore.questions.wanted import wanted
from simcore.render import verdicts
from simcore.render.blocks import DocumentBlock, Heading, Listing, sentences, when
from simcore.render.rounding import interval, number, percent, rough, rounded
from simcore.render.words import noun
from simcore.results.grid import Grid
from simcore.results.result import CheckedStudy, Columns, as_columns
from simcore.runtime.scenario import spelled, sweep_of
from simcore.stats.estimation import Method
from simcore.stats.paired import NOTABLE, Difference, are_apart
from simcore.stats.summary import Estimate, Estimates

_MAP_N, _MOST_BLUNDERS = 1_000, 8
#: The journeys for each change that is tried, to find a trip that has setbacks.
_HARDER_N = 200
#: Bad luck feeds itself in earnest if that adds this share to the setbacks.
_STRONG = 0.1
#: Setbacks that are less than this much likelier at each trial grow only with the trip's length.
_NO_LIKELIER = 1.03
#: A reading changes the answer if it multiplies or divides a cost by 2, and moves it by this much.
_LEAST_CHANGE = 0.05
_LEADS = {
    "Yes": "Bad luck feeds itself here",
    "A little": "Bad luck feeds itself a little here",
    "Barely": "Bad luck barely feeds itself here",
    "No": "Bad luck does not feed itself here",
}


class Cascades(CheckedStudy):
    _public: tuple[str, ...] = ("findings", "example")

    def __init__(
        self, request: Request, method: Method, setback: str | None = None, runaway: bool = False
    ) -> None:
        super().__init__(request.also(setback=setback, runaway=runaway).by(method))
        scenario, rulebook = request.scenario, request.rulebook
        self._method, self.cascade = method, cascade_of(scenario, setback)
        self._has_map, self._one = runaway, noun(rulebook)
        if runaway:
            _ = self._runaways  # any refusal comes before the work
        self.findings = traced(scenario, self.cascade, method.sampling)
        self._setbacks, self._length = self._words(self.cascade.setback), rulebook.system.length
        self._counts = (self.findings.contagion.trials >= ENOUGH).nonzero()[0].tolist()
        if runaway:  # a setting may matter only on the map
            self.played = [*self.played, self._runaways.request.sweep.scenarios[-1]]

    def _words(self, name: str) -> str:
        """A figure, as a plural."""
        if name != self.cascade.setback or name in self.request.rulebook.metrics:
            return spaced(name)
        return f"{'falls' if self.cascade.falls else 'rises'} in {spaced(name)}"

    @cached_property
    def _runaways(self) -> Grid:
        """The chance of never arriving, across the two settings that the game names."""
        if not self.cascade.runaway:
            raise InputError(
                "this game names no settings for a runaway map. Sweep two of your own, with "
                f'--chance "not {ARRIVED}".'
            )
        scenario, rulebook = self.request.scenario, self.request.rulebook
        chosen = {*scenario.given, *rulebook.defaults}
        defaults = {k: v for k, v in self.cascade.runaway_defaults.items() if k not in chosen}
        settings = {**defaults, **self.cascade.runaway}
        held = {name: value for name, value in scenario.given.items() if name not in settings}
        sweep = sweep_of(rulebook, settings, held, scenario.from_text)
        sweep = replace(sweep, fixed=held | dict(sweep.fixed))
        asked = replace(self.request, name="sweep", sweep=sweep).also(setback=None, runaway=None)
        method = self._method.with_n(min(_MAP_N, self._method.sampling.n))
        return Grid(asked, wanted(rulebook, [f"not {ARRIVED}"], [], method))

    # The verdict

    def _notable(self, costs: Mapping[str, Difference]) -> list[str]:
        """The costs that clearly move, and by more than a trifle: the setbacks and time first."""
        moved = [
            name
            for name, it in costs.items()
            if it.is_clear
            and abs(it.change.value) >= max(NOTABLE.absolute, NOTABLE.relative / 2 * abs(it.base))
        ]
        return sorted(moved, key=lambda name: name not in (self.cascade.setback, self._length))

    def _changes(
        self, costs: Mapping[str, Difference], names: Sequence[str], of_a_blunder: bool
    ) -> str:
        """Such as "adds 0.4 mishaps, and takes off 0.1 days"."""
        words = self._cost_words if of_a_blunder else self._words
        changes = {name: costs[name].change.value for name in names}
        return verdicts.clauses(
            ("adds" if change > 0 else "takes off", f"{rough(abs(change))} {words(name)}")
            for name, change in changes.items()
        )

    @property
    def answer(self) -> str:
        """Whether bad luck feeds itself: "Yes", "A little", "Barely" or "No"."""
        costs, setback = self.findings.caused, self.cascade.setback
        if setback not in costs or costs[setback].change.sign <= 0:
            return "Barely" if self._worst else "No"  # a blunder may spiral outside the cut loop
        if setback not in self._notable(costs) or self._only_by_length:
            return "Barely"
        return "Yes" if costs[setback].change.value >= _STRONG * costs[setback].base else "A little"

    @property
    def _only_by_length(self) -> bool:
        """Whether a first setback brings more only because there are more rounds to play."""
        if self.findings.cut or not (overall := self.findings.overall):
            return False
        later, trials = overall.costs[self.cascade.setback], overall.trials
        is_likelier = (
            later.base + later.change.low
        ) * trials.base > _NO_LIKELIER * later.base * trials.value
        return trials.change.sign > 0 and later.change.sign > 0 and not is_likelier

    @property
    def _cause(self) -> str:
        return "the loop" if self.findings.cut else f"the first bad {self.cascade.trial}"

    @property
    def _has_setbacks(self) -> bool:
        return bool(self.findings.contagion.streaks.value[0])

    @cached_property
    def _harder_trips(self) -> str:
        """What to try, on a trip with no setbacks."""
        rulebook, setback = self.request.rulebook, self.cascade.setback
        if setback not in rulebook.metrics:
            return ""
        method = Method(replace(self._method.sampling, n=_HARDER_N, workers=1))
        raising = settings_that_raise(self.request.scenario, metric(rulebook, setback), method)
        tries = [spelled({name: value}) for name, value in raising.items()][:2]
        return f"For a trip that has some, try {listed(tries, 'or')}." * bool(tries)

    def _headline(self) -> str:
        costs, setback = self.findings.caused, self.cascade.setback
        if not self._has_setbacks:
            none = f"No {self._setbacks} come up on this trip, so bad luck has nothing to feed on."
            return sentences(none, self._harder_trips)
        if not costs:
            return f"The first {self._setbacks} come whatever that {self.cascade.trial}'s dice say."
        lead, names = _LEADS[self.answer], self._notable(costs)
        if self._only_by_length and setback in names:
            lead = f"Bad luck brings more only by making the {self._one} longer"
        names = [name for name in names if name != setback or self.answer != "No"]
        changes = self._changes(costs, names[: verdicts.MOST_NAMED], not self.findings.cut)
        return f"{lead}: on average {self._cause} {changes}." if changes else f"{lead}."

    @property
    def _worst(self) -> FirstBlunder | None:
        """The kind of first blunder that starts the most spirals, if any does."""
        blunders = self.findings.blunders
        is_told = len(blunders) > 1 and not self._only_by_length
        return blunders[0] if is_told and blunders[0].spiral.low >= NOTABLE.chance else None

    @property
    def example(self) -> int | None:
        """The number of a journey that spirals, for `tell`."""
        blunder = self._worst or self.findings.overall
        return blunder.example if blunder and blunder.spiral.sign > 0 else None

    def _blunder_words(self) -> str:
        if not (worst := self._worst):
            return ""
        is_timing = worst.name.startswith(f"on {self.request.rulebook.step} ")
        name = f"a setback {worst.name}" if is_timing else f"“{shortened(worst.name, 60)}”"
        shown = [n for n in self._notable(worst.costs) if n in (self.cascade.setback, self._length)]
        cost = f", and on average {self._changes(worst.costs, shown, True)}" * bool(shown)
        return (
            f"Spirals most often start with {name}: as a first blunder it starts one "
            f"{_spiral_words(worst)} of the time{cost}."
        )

    def verdict(self) -> str:
        cut, stranded = self.findings.cut, ""
        if cut and abs(cut.arrival.base - cut.arrival.variant) >= NOTABLE.chance:
            never, without = (percent(1 - it) for it in (cut.arrival.variant, cut.arrival.base))
            stranded = f"With the loop {never} never arrive, and without it {without}."
        return sentences(self._headline(), self._blunder_words(), stranded)

    @cached_property
    def _replays(self) -> list[Replay[dict[str, Difference]]]:
        sampling = self._method.sampling
        quick = replace(sampling, n=min(sampling.n, quick_look(1, self._method).sampling.n))
        return replayed(
            [self.request.scenario],
            lambda others: caused(others[0], self.cascade, quick),
            2 * quick.n,
            sampling.workers,
        )

    def _under(self, others: Mapping[str, Difference]) -> str:
        """What becomes of the setbacks and the time under another reading, if that is news."""
        as_set, changed = self.findings.caused, []
        either = [*self._notable(as_set), *self._notable(others)]
        for name in filter(
            others.__contains__, dict.fromkeys([self.cascade.setback, self._length])
        ):
            old = as_set[name].change if name in as_set else Estimate(0, 0, 0)
            new = others[name].change
            is_far = abs(new.value - old.value) >= max(
                _LEAST_CHANGE, abs(old.value) / 2, abs(new.value) / 2
            )
            changed += when(is_far and are_apart(old, new) and name in either, name)
        left = [name for name in changed if name in self._notable(others)]
        gone = f"makes no difference to {listed(list(map(self._words, changed)), 'or')}"
        changes = self._changes(others, left, not self.findings.cut)
        return f"{self._cause} {changes or gone}" * bool(changed)

    def _outcomes(self) -> list[tuple[Reading, str]]:
        return [(it.reading, self._under(it.found)) for it in self._replays]

    def _changed_by(self, chart: Chart) -> list[str]:
        return verdicts.figures_differ(self.readings)

    # The figures

    def columns(self) -> Columns:
        found, rows = self.findings, list[tuple[object, ...]]()

        def add(part: str, item: object, **figures: Estimate | float) -> None:
            for name, value in figures.items():
                ends = astuple(value) if isinstance(value, Estimate) else (value, np.nan, np.nan)
                rows.append((part, str(item), name, *map(float, ends)))

        world, cut = found.contagion, found.contagion_when_cut
        for name, cost in found.caused.items():
            add("caused", name, extra=cost.change, mean=cost.value, mean_when_cut=cost.base)
        if found.cut:
            arrival = found.cut.arrival
            add("caused", ARRIVED, mean=arrival.variant, mean_when_cut=arrival.base)
        for it in found.blunders:
            extra = {f"extra_{name}": cost.change for name, cost in it.costs.items()}
            add("first_blunder", it.name, share=it.share, spiral=it.spiral, **extra)
        for count in world.trials.nonzero()[0].tolist():
            words = _count_words(count)
            add("after", words, chance=world.chance[count], if_independent=world.independent[count])
            add("after", words, **({"when_cut": cut.chance[count]} if cut else {}))
        for n in range(MOST_SETBACKS):
            add("streak", n + 1, at_least=world.streaks[n])
            add("streak", n + 1, **({"when_cut": cut.streaks[n]} if cut else {}))
        for name, bands in found.pressure.items():
            for step in range(len(bands.playing)):
                add(name, step, playing=bands.playing[step])
                for level, values in zip(PERCENTS, bands.percentiles, strict=True):
                    add(name, step, **{f"p{level}": values[step]})
        if self._has_map:
            never = self._runaways.answers.mean(f"not {ARRIVED}")
            for place, scenario in enumerate(self._runaways.answers.scenarios):
                cell = (f"{k}={scenario.given[k]}" for k in self._runaways.request.sweep.swept)
                add("runaway", " ".join(cell), never_arrive=never[place])
        return as_columns(["part", "item", "figure", "value", "low", "high"], rows)

    def _cost_words(self, name: str) -> str:
        """In a first blunder's costs, only the later setbacks count."""
        return "later " * (name == self.cascade.setback) + self._words(name)

    def _caused(self) -> list[DocumentBlock]:
        is_cut, rows = bool(self.findings.cut), []
        for name, it in self.findings.caused.items():
            extra = rounded(it.change, sign="+"), interval(it.change, sign="+")
            words = self._words(name) if is_cut else self._cost_words(name)
            rows.append([words, number(it.value, 2), number(it.base, 2), *extra])
        header = [f"per {self._one}", "as written", "loop cut"]
        header = header if is_cut else ["with a first setback", "as it fell", "undone"]
        return when(rows, Listing([*header, "extra", "95% interval"], rows))

    def _blunders(self) -> list[DocumentBlock]:
        names = list(dict.fromkeys([self.cascade.setback, self._length]))
        shown = self.findings.blunders[:_MOST_BLUNDERS]
        names = [name for name in names if shown and name in shown[0].costs]
        rows = [
            [
                shortened(it.name, 40),
                rounded(it.share, True),
                _spiral_words(it),
                *(rounded(it.costs[name].change, sign="+") for name in names),
            ]
            for it in shown
        ]
        header = [
            "first blunder",
            f"{self._one}s",
            "starts a spiral",
            *map(self._cost_words, names),
        ]
        heading = Heading("What each first blunder leads to, against the same dice without it")
        return when(self._worst, heading, Listing(header, rows))

    def _after(self) -> list[DocumentBlock]:
        world, cut = self.findings.contagion, self.findings.contagion_when_cut
        rows = [
            [
                _count_words(count),
                rounded(world.chance[count], True),
                percent(world.independent[count], 1),
                *(
                    [rounded(cut.chance[count], True) * bool(cut.trials[count] >= ENOUGH)]
                    if cut
                    else []
                ),
            ]
            for count in self._counts
        ]
        heading = Heading(f"The chance of more {self._setbacks}, per {self.cascade.trial}")
        header = ["so far", "chance", "if independent", *when(cut, "loop cut")]
        return when(len(rows) > 1, heading, Listing(header, rows))

    def body(self) -> list[DocumentBlock]:
        blocks = [*self._caused(), *self._blunders(), *self._after()] if self._has_setbacks else []
        if self._has_map:
            blocks += [Heading(f"Where journeys run away ({self._runaways.request.subject})")]
            blocks += [block for block in self._runaways.body() if isinstance(block, Listing)]
        return blocks

    def small_print(self) -> str:
        is_guessed = not (self.cascade.trials or self.request.options["setback"])
        cut = f"“Loop cut” is the same dice with {self.cascade.cut_means}."
        return sentences(
            self.method_words,
            *when(self.cascade.cut and self._has_setbacks, cut),
            *when(
                is_guessed, f"We took {self._setbacks} as the bad luck: --setback names another."
            ),
            *when(self.example is not None, f"To see a spiral, tell --journey {self.example}."),
        )

    def _method_notes(self) -> list[str]:
        alike, trial, step = self.cascade.alike_in, self.cascade.trial, self.request.rulebook.step
        alike = f" that set out with the same {spaced(alike)}" if alike else ""
        tables = listed(list(map(spaced, self.cascade.chain_tables)), "or")
        undone = (
            f"A first blunder is the first bad result on {tables}. It is undone by doing nothing."
            if tables
            else f"A first setback is undone by rolling that {step} again until it has none. Those "
            "that no roll avoids are left out."
        )
        return [
            f"Every {self._one} counts, up to its cut-off.",
            f"{undone} It starts a spiral if more {self._setbacks} come later than would have.",
            *when(
                self._method.sampling.n > MOST_UNDONE,
                f"First blunders are from the first {MOST_UNDONE:,} {self._one}s.",
            ),
            f"'If independent' is the chance at the same {trial} over all {self._one}s{alike}, "
            "whatever came before.",
            *when(self.request.scenario.from_, "Setbacks that are already past do not count."),
        ]

    def details(self) -> list[str]:
        return [
            *self._method_notes(),
            *([f"The map has {self._runaways.method_words}"] if self._has_map else []),
            *super().details(),
        ]

    # Charts

    def charts(self) -> Charts:
        found, step = self.findings, self.request.rulebook.step
        blunders = partial(self._chart, "Which first blunder starts a spiral", ["blunders"])
        return {
            "overview": self._overview,
            "caused": partial(self._chart, "What the cascade costs", ["caused"]),
            "after": partial(self._chart, f"Do {self._setbacks} bring on more?", ["after"]),
            "streaks": partial(self._chart, f"Streaks of {self._setbacks}", ["streaks"]),
            "blunders": blunders,
            "chains": blunders,
            **{k: partial(on_the_way, bands, k, step) for k, bands in found.pressure.items()},
            "runaway": self._map,
        }

    def worth_drawing(self) -> list[str]:
        """The charts that would show more than flat lines and ties."""
        chance, seen = self.findings.contagion.chance, self._counts
        first, later = chance.at([0] * len(seen)), chance.at(seen)
        doubt = np.maximum(1.5 * np.hypot(first.half_width, later.half_width), 0.1 * first.value)
        moving = [name for name, bands in self.findings.pressure.items() if not is_flat(bands)]
        return [
            *when((np.abs(later.value - first.value) > doubt).any(), "after"),
            *moving[:1],
            *when(self._worst, "blunders"),
        ]

    def _overview(self) -> Chart:
        title = "How bad luck feeds itself"
        title = title if self.answer in ("Yes", "A little") else "Does bad luck feed itself? Hardly"
        return self._chart(title, self.worth_drawing() or ["streaks"])

    def _chart(self, title: str, parts: Sequence[str]) -> Chart:
        drawers = {
            "caused": self._caused_panels,
            "after": self._after_panels,
            "streaks": self._streak_panels,
            "blunders": self._blunder_panels,
        }
        panels: list[Panel] = []
        for name in parts:
            if name in drawers:
                panels += drawers[name]()
            else:
                fan = on_the_way(self.findings.pressure[name], name, self.request.rulebook.step)
                panels += [replace(panel, title=fan.title) for panel in fan.panels]
        panels = [replace(panels[0], title="")] if len(panels) == 1 else panels
        is_cut = self.cascade.cut and {"caused", "after", "streaks"}.intersection(parts)
        subtitle = f"“Loop cut” is the same dice with {self.cascade.cut_means}." * bool(is_cut)
        caption = sentences(self.verdict(), *self._method_notes(), "Whiskers are 95% intervals.")
        return Chart(title, panels, subtitle=subtitle, caption=caption)

    def _caused_panels(self) -> Sequence[Panel]:
        costs = self.findings.caused
        if not costs:
            raise InputError("no setback can be undone here, so there is no cost to draw.")
        changes = Estimates.stacked(it.change for it in costs.values())
        labels = [rounded(it.change, sign="+") for it in costs.values()]
        words = self._words if self.findings.cut else self._cost_words
        against = "the loop cut" if self.findings.cut else "the first setback undone"
        x = Axis(f"extra, against {against}")
        return [BarPanel(list(map(words, costs)), {"": changes}, labels, x=x)]

    def _after_panels(self) -> Sequence[Panel]:
        world, cut, counts = self.findings.contagion, self.findings.contagion_when_cut, self._counts
        if not counts:
            raise InputError(f"too few {self.cascade.trial}s are played here to draw that.")
        curves = {"as written": world.chance}
        if cut:
            unsure = np.where(cut.trials >= ENOUGH, 0, np.nan)
            curves["loop cut"] = Estimates(*(ends + unsure for ends in astuple(cut.chance)))
        else:
            curves["if independent"] = Estimates.sure(world.independent)
        places = np.arange(len(counts), dtype=float)
        panel = LinePanel(
            [Series(name, places, curve.at(counts)) for name, curve in curves.items()],
            x=named_axis(f"{self._setbacks} so far", list(map(_count_words, counts))),
            y=Axis(f"chance per {self.cascade.trial}", is_share=True),
            title="The chance of another",
        )
        return [panel]

    def _streak_panels(self) -> Sequence[Panel]:
        world, cut = self.findings.contagion, self.findings.contagion_when_cut
        sets = {"as written": world.streaks} | ({"loop cut": cut.streaks} if cut else {})
        lengths = range(MOST_SETBACKS)
        labels = [", against ".join(rounded(it[n], True) for it in sets.values()) for n in lengths]
        x = Axis(f"share of {self._one}s with such a streak of {self._setbacks}", is_share=True)
        return [BarPanel([f"{n + 1} or more in a row" for n in lengths], sets, labels, x=x)]

    def _blunder_panels(self) -> Sequence[Panel]:
        shown = self.findings.blunders[:_MOST_BLUNDERS]
        if not shown:
            raise InputError("too few journeys have a blunder here to draw what it leads to.")
        shown = [it for it in shown if it.spiral.sign] or shown
        names = [titled(it.name) for it in shown]
        spirals = Estimates.stacked(it.spiral for it in shown)
        later = [it.costs[self.cascade.setback].change for it in shown]
        return [
            BarPanel(
                names,
                {"": spirals},
                list(map(_spiral_words, shown)),
                x=Axis("chance that it brings on more", is_share=True),
                title="As the first blunder",
            ),
            BarPanel(
                names,
                {"": Estimates.stacked(later)},
                [rounded(change, sign="+") for change in later],
                x=Axis(f"extra {self._setbacks}"),
            ),
        ]

    def _map(self) -> Chart:
        return self._runaways.chart(
            "heatmap", "Where journeys run away: the chance of never arriving"
        )

    def chart(self, name: str | None = None, title: str | None = None) -> Chart:
        chart = super().chart(name, title)
        return replace(chart, footer=self._runaways.footer) if chart.is_faceted else chart

    def published(self, name: str | None = None, title: str | None = None) -> Chart:
        """The map is of other trips, so it has a caption and readings of its own."""
        if (chart := self.chart(name, title)).is_faceted:
            return self._runaways.published("heatmap", chart.title)
        return super().published(name, title)


def _count_words(count: int) -> str:
    return f"{count}+" if count == MOST_SETBACKS else str(count)


def _spiral_words(blunder: FirstBlunder) -> str:
    return percent(max(0, blunder.spiral.value), 0)
