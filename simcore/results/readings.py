"""The figures of `run` or `sweep` again, under each other reading of the rules."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress

import numpy as np

from simcore.analysis.advice import RELIABLE
from simcore.analysis.robustness import VISIBLE, other_readings
from simcore.arrays import Floats
from simcore.charts.chart import Axis, BarPanel, Chart, Charts, LinePanel
from simcore.charts.grids import compared
from simcore.compiler.measure import Measure
from simcore.errors import InputError
from simcore.model.settings import written
from simcore.model.system import Reading
from simcore.prose import spaced
from simcore.questions.request import Request
from simcore.questions.wanted import Wanted
from simcore.render import verdicts
from simcore.render.blocks import DocumentBlock, Heading, Listing, sentences, when
from simcore.render.words import (
    SURVIVORS,
    Side,
    cells,
    measure_words,
    settings_words,
    sides_of,
    some_fail,
    where_words,
    whiskers,
    widest,
    with_arrival,
)
from simcore.results.figures import Figures, after_swept
from simcore.results.result import Columns, Study, plain_column
from simcore.stats.paired import NOTABLE
from simcore.stats.summary import Estimates

_AS_SET, _OURS = Reading(verdicts.AS_SET, {}), "as we read the rules"


class ByReading(Study):
    def __init__(self, request: Request, wanted: Wanted) -> None:
        self.as_set, self._shown = Figures(request, wanted), wanted.shown
        super().__init__(self.as_set.request.also(readings=True))
        self._sides = sides_of(request.sweep)
        self._all = [(_AS_SET, self.as_set)]
        wanted = replace(wanted, method=self.as_set.answers.method)
        for other in other_readings(request.sweep.scenarios, even_if_unused=True):
            asked = replace(request, sweep=replace(request.sweep, scenarios=other.found))
            self._all.append((other.reading, _figures(asked, wanted)))
        self.played = [s for _, figures in self._all for s in figures.played]

    def columns(self) -> Columns:
        parts = [(verdicts.typed(r) or verdicts.AS_SET, f.columns()) for r, f in self._all]
        names = list(parts[0][1])
        columns = {
            name: [v for _, part in parts for v in plain_column(part[name])] for name in names
        }
        which = [name for name, part in parts for _ in part["metric"]]
        swept = {name: columns.pop(name) for name in names[: len(self.request.sweep.swept)]}
        return after_swept(swept, {"reading": which} | columns)

    def _moves(self, figures: Figures, measure: Measure) -> bool:
        old, new = (side.estimates(measure) for side in (self.as_set, figures))
        if figures.is_exact != self.is_exact:
            return True
        return not np.allclose(old.value, new.value, rtol=1e-7, atol=0, equal_nan=True)

    @cached_property
    def _differing(self) -> list[tuple[Reading, Figures]]:
        """The rules as set, and each reading that changes a figure shown."""
        moving = (r for r in self._all if any(self._moves(r[1], m) for m in self._shown))
        return [self._all[0], *moving]

    def _gaps(self, measure: Measure) -> Floats:
        """For each reading, how far it moves the figure in each scenario, where that is clear."""
        as_set, means = self.as_set.estimates(measure), [f.estimates(measure) for _, f in self._all]
        is_apart = np.array([(m.low > as_set.high) | (m.high < as_set.low) for m in means])
        with np.errstate(invalid="ignore"):  # two times of never are not apart
            gaps = np.where(is_apart, [np.abs(mean.value - as_set.value) for mean in means], 0)
        return np.where(gaps > 1e-7 * np.abs(as_set.value), gaps, 0)

    def _furthest(self, measure: Measure) -> tuple[float, Reading, tuple[str, str]] | None:
        """The reading that moves a figure most, if that is no trivia: how far, and in words."""
        gaps = self._gaps(measure)
        which, place = divmod(int(gaps.argmax()), gaps.shape[1])
        reading, figures = self._all[which]
        old, new = (float(f.estimates(measure).value[place]) for f in (self.as_set, figures))
        if not (gaps.any() and NOTABLE.is_met(measure, old, new)):
            return None
        rulebook, given = self.request.rulebook, figures.answers.scenarios[place].given
        at = settings_words(rulebook, {side.name: given[side.name] for side in self._sides})
        before, after = verdicts.figure_words(measure, old, new)
        arrival = figures.answers.arrival[place]
        after = with_arrival(after, arrival) if measure.is_time and arrival < RELIABLE else after
        verb, what = verdicts.VERBS[1 if new > old else -1], verdicts.subject(rulebook, measure)
        words = f"{what} from {before} to {after}" + f" at {at}" * bool(at)
        return verdicts.relative_change(old, new), reading, (verb, words)

    def verdict(self) -> str:
        if not self.request.rulebook.system.readings:
            return f"{self.request.rulebook.system.name} declares no other readings of its rules."
        first, *others = map(self._furthest, self._shown[:6])
        moved = [*filter(None, [first]), *sorted(filter(None, others), key=lambda it: -it[0])]
        said: dict[str, list[tuple[str, str]]] = {}
        for _, reading, words in moved[: verdicts.MOST_NAMED]:
            said.setdefault(verdicts.condition(reading), []).append(words)
        lines = [f"If {reading}, that {verdicts.clauses(some)}." for reading, some in said.items()]
        only = where_words(self.as_set.answers)
        lines = lines or ["No other reading of the rules moves these figures much."]
        return sentences(*[*when(only, f"These figures are for {only}."), *lines][:3])

    def turn(self) -> str:
        return self.as_set.turn()

    def asides(self) -> list[str]:
        return self.as_set.asides()

    def body(self) -> list[DocumentBlock]:
        naming = verdicts.typed if self._sides else verdicts.label  # columns need short names
        names = [naming(reading) or verdicts.AS_SET for reading, _ in self._differing]
        by_measure = {
            measure: [
                cells(figures.answers_for(measure), measure) for _, figures in self._differing
            ]
            for measure in self._shown
        }
        if not self._sides:
            rows = [
                [name, *(some[n][0] for some in by_measure.values())]
                for n, name in enumerate(names)
            ]
            return [Listing(["reading", *(spaced(m.name) for m in self._shown)], rows)]
        blocks: list[DocumentBlock] = []
        swept = [side.name for side in self._sides]
        for measure, columns in by_measure.items():
            kept = [n for n, column in enumerate(columns) if not n or column != columns[0]]
            rows = [
                [*(written(s.given[name]) for name in swept), *(columns[n][place] for n in kept)]
                for place, s in enumerate(self.request.sweep.scenarios)
            ]
            header = [*swept, *(names[n] for n in kept)]
            blocks += [
                Heading(measure_words(self.request.rulebook, measure)),
                Listing(header, rows, len(swept)),
            ]
        return blocks

    def _caveats(self, name: Callable[[Reading], str], shown: list[tuple[Reading, Figures]]) -> str:
        unmoved = [name(r) for r, figures in self._all if (r, figures) not in shown]
        sampled = [name(r) for r, f in self._all if self.is_exact and not f.is_exact]
        return sentences(
            *when(unmoved, f"Left out, since they make no clear difference: {'; '.join(unmoved)}."),
            *when(sampled, f"Too big to solve, and so sampled: {'; '.join(sampled)}."),
        )

    @property
    def reading_words(self) -> str:
        return ""

    def small_print(self) -> str:
        least = min(figures.answers.arrival.min() for _, figures in self._all)
        is_timed = any(measure.is_time for measure in self._shown)
        return sentences(self.method_words, SURVIVORS * (is_timed and some_fail(least)))

    def details(self) -> list[str]:
        means = {m: _end_to_end([f.estimates(m) for _, f in self._all]) for m in self._shown[:6]}
        return [
            *verdicts.how_to_play(reading for reading, _ in self._differing[1:]),
            self._caveats(verdicts.label, self._differing),
            widest(means) * (not self.is_exact),
            *super().details(),
        ]

    def charts(self) -> Charts:
        moved = [measure for measure in self._shown if self._furthest(measure)] or self._shown
        lead = moved[: (4, 2, 1)[min(len(self._sides), 2)]]
        each = {measure.name: partial(self._chart, [measure]) for measure in self._shown}
        return {"readings": partial(self._chart, lead)} | each

    def _chart(self, measures: list[Measure]) -> Chart:
        if len(self._sides) > 2:
            raise InputError("the readings chart can hold 2 swept settings. Sweep fewer.")
        moves = np.any([self._is_visible(measure) for measure in measures], axis=0)
        drawn = [self._all[0], *compress(self._all, moves)]
        panels = [panel for measure in measures for panel in self._panels(measure, drawn)]
        subtitle = "No other reading of the rules moves these figures much. " * (len(drawn) == 1)
        least = min(figures.answers.arrival.min() for _, figures in drawn)
        if self._sides and least < RELIABLE and any(measure.is_time for measure in measures):
            subtitle += "Times are for the parties that arrive."
        caption = sentences(whiskers(self.as_set.answers), self._caveats(verdicts.label, drawn))
        return Chart("Under each reading of the rules", panels, subtitle=subtitle, caption=caption)

    def _is_visible(self, measure: Measure) -> list[bool]:
        """For each reading, whether it moves the figure enough to be seen in a chart."""
        as_set = self.as_set.estimates(measure).value
        return [
            any(VISIBLE.is_met(measure, as_set[at], new[at]) for at in gaps.nonzero()[0])
            for gaps, (_, figures) in zip(self._gaps(measure), self._all, strict=True)
            for new in [figures.estimates(measure).value]
        ]

    def _panels(
        self, measure: Measure, drawn: list[tuple[Reading, Figures]]
    ) -> list[BarPanel | LinePanel]:
        """Bars keep their rows from panel to panel. A line that would lie on ours is left out."""
        if self._sides and len(self._sides[0].values) > 3:
            drawn = [self._all[0], *compress(self._all, self._is_visible(measure))]
        names = [_OURS, *(f"if {verdicts.condition(reading)}" for reading, _ in drawn[1:])]
        means = _end_to_end([figures.estimates(measure) for _, figures in drawn])
        axis = Axis(measure_words(self.request.rulebook, measure), measure.is_share)
        if not self._sides:
            labels = [cells(figures.answers_for(measure), measure)[0] for _, figures in drawn]
            return [BarPanel(names, {"": means}, labels, baselines=[0], x=axis)]
        return [
            replace(panel, has_baseline=True) if isinstance(panel, LinePanel) else panel
            for panel in compared([Side("reading", names), *self._sides], means, axis)
        ]


def _figures(request: Request, wanted: Wanted) -> Figures:
    try:
        return Figures(request, wanted)
    except InputError:
        if not wanted.method.exact:
            raise
    return Figures(request, replace(wanted, method=replace(wanted.method, exact=False)))


def _end_to_end(parts: list[Estimates]) -> Estimates:
    return Estimates(*np.concatenate([[part.value, part.low, part.high] for part in parts], axis=1))
