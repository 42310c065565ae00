"""What `compare` finds for named routes or games: their own figures, and which of them wins."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cached_property, partial

from simcore.analysis.robustness import Replay, quick_look, replayed
from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.compiler.measure import Measure
from simcore.model.system import Reading
from simcore.prose import listed, spaced, titled
from simcore.questions.wanted import measure_of, unique
from simcore.render import verdicts
from simcore.render.blocks import DocumentBlock, sentences, when
from simcore.render.rounding import UNKNOWN
from simcore.render.verdicts import (
    figure_words,
    relative_change,
    side_effects,
)
from simcore.render.words import (
    SURVIVORS,
    formula_words,
    measure_words,
    settings_words,
)
from simcore.results.comparison import MOST_PANELS, Differences, the
from simcore.runtime.scenario import Scenario
from simcore.stats.estimation import Method, answer
from simcore.stats.paired import (
    LARGE,
    are_apart,
)
from simcore.stats.summary import Estimate, Estimates
from simcore.syntax.ast import Formula
from simcore.systems import BUILT_IN


class SideBySide(Differences):
    def _play(self) -> None:
        length = measure_of(self._rulebook, self._rulebook.system.length)
        for side in self._sides.values():
            self._means(
                side, unique([self._arrived, *self._asked, *when(not self._method.exact, length)])
            )

    def _figures(self, measure: Measure) -> dict[str, Estimate]:
        """For each side that has it."""
        found = {n: self._means(s, [measure])[measure.name] for n, s in self._sides.items()}
        return {name: figure for name, figure in found.items() if not math.isnan(figure.value)}

    @property
    def _least_arrival(self) -> float:
        return min(arrival.value for arrival in self._figures(self._arrived).values())

    @property
    def _survivors(self) -> str:
        return SURVIVORS * bool(super()._survivors)

    @cached_property
    def _gaps(self) -> list[Measure]:
        """The largest differences that the leading figures leave unsaid."""
        if len(self._sides) == 2:
            (pairing,) = next(iter(self._with_every_metric().values()))
            said, shown = [*self._leading, *self._rounds], [m.name for m in self._shown]
            return side_effects([m for m in self._every if m not in said], pairing, said, shown)

        def spread(measure: Measure) -> float:
            values = [figure.value for figure in self._figures(measure).values()] or [0]
            least, most = min(values), max(values)
            is_large = LARGE.is_met(measure, least, most)
            return relative_change(least, most) if is_large else 0

        others = [m for m in self._shown if m not in self._leading and spread(m)]
        return sorted(others, key=spread, reverse=True)[:1]

    @property
    def _compared(self) -> list[Measure]:
        return unique([*super()._compared, *when(not self.is_exact, *self._gaps)])

    def _gap_words(self) -> str:
        """Who has the most of each figure in which the sides are far apart."""
        by_side: dict[str, list[str]] = {}
        for measure in self._gaps:
            sampled = None if measure in self._shown else Method(self._method.sampling)
            for side in self._sides.values():
                self._means(side, [measure], sampled)
            figures = self._figures(measure)
            low, *_, high = sorted(figures, key=lambda name: figures[name].value)
            most, least = figure_words(measure, figures[high].value, figures[low].value)
            what, is_two = self._subject(measure).removeprefix("the "), len(self._sides) == 2
            more = ("a higher", "the highest") if measure.is_share else ("more", "the most")
            against = f"{most} against {least}" + f" for {the(low)}" * (not is_two)
            by_side.setdefault(high, []).append(f"{more[not is_two]} {what} ({against})")
        said = [
            f"{the(name, 'the' if n else 'The')} has {listed(some)}"
            for n, (name, some) in enumerate(by_side.items())
        ]
        return ", and ".join(said) + "." * bool(said)

    def verdict(self) -> str:
        winners = [self._winner_words(measure) for measure in self._leading]
        rest = self._rounds_words(*self._variants), self._gap_words()
        return sentences(*list(filter(None, [*winners, *rest]))[:3])

    def body(self) -> list[DocumentBlock]:
        return [self.side_by_side()]

    @cached_property
    def _replays(self) -> list[Replay[dict[str, dict[str, Estimate]]]]:
        """Under each reading, the leading figures of each side that it applies to."""
        quick = quick_look(len(self._sides), self._method)

        def leading(others: Sequence[Scenario]) -> dict[str, dict[str, Estimate]]:
            found: dict[str, dict[str, Estimate]] = {m.name: {} for m in self._leading}
            for (name, side), other in zip(self._sides.items(), others, strict=True):
                side_measures = [
                    m for measure in self._leading if (m := self._measure_for(side, measure))
                ]
                if other is not side and side_measures:
                    answers = answer([other], side_measures, quick)
                    for measure in side_measures:
                        found[measure.name][name] = answers.mean(measure.name)[0]
            return found

        sides = list(self._sides.values())
        return replayed(sides, leading, quick.sampling.n * len(sides), quick.sampling.workers)

    def _outcomes(self) -> list[tuple[Reading, str]]:
        """A reading changes the answer if another side wins, or if a figure moves a long way."""
        found = [
            (change(measure, replay.found[measure.name]), replay.reading)
            for change in (self._new_winner, self._new_figures)
            for measure in self._leading
            for replay in self._replays
        ]
        first: dict[str, tuple[Reading, str]] = {}
        for words, reading in found:
            if words:
                first.setdefault(verdicts.typed(reading), (reading, words))
        return list(first.values())

    def _new_winner(self, measure: Measure, reread: Mapping[str, Estimate]) -> str:
        as_set = self._figures(measure)
        now = {name: reread.get(name, figure) for name, figure in as_set.items()}
        if len(now) < 2:
            return ""
        old, new = (self._ranked(measure, figures)[0] for figures in (as_set, now))
        if not are_apart(now[new], now[old]):
            return ""
        what = self._subject(measure).removeprefix("the ")
        best, beaten = figure_words(measure, now[new].value, now[old].value)
        most = self._superlative(measure)
        return f"{the(new)} has the {most} {what} instead: {best}, against {beaten} for {the(old)}"

    def _new_figures(self, measure: Measure, reread: Mapping[str, Estimate]) -> str:
        as_set = self._figures(measure)
        moved = [
            f"{figure_words(measure, new.value, old.value)[0]} for {the(name)}"
            for name, new in reread.items()
            if (old := as_set.get(name)) and are_apart(old, new)
            if LARGE.is_met(measure, old.value, new.value)
        ]
        verb = "come" if measure.name.endswith("s") and not measure.is_share else "comes"
        return f"{self._subject(measure)} {verb} to {listed(moved)}" * bool(moved)

    @property
    def scene(self) -> str:
        """Only what holds for every side that has the setting."""
        sides, book = self._sides.values(), self._rulebook
        first, main = self._bases[0].chosen, [n for n, it in book.settings.items() if it.main]
        names = [*self._bases[0].given, *(name for name in main if first[name])]
        shared = {
            n: first[n] for n in names if all(s.chosen.get(n, UNKNOWN) == first[n] for s in sides)
        }
        held = {n: value for n, value in shared.items() if not isinstance(value, Formula)}
        is_one_game = len({side.rulebook.system.name for side in sides}) == 1
        who = titled(spaced(book.system.name)) if is_one_game else "One trip in each game"
        return sentences(
            who + f": {settings_words(book, held)}" * bool(held) + ".",
            *when(book.sources, "With house rules."),
            *when(
                self._bases[0].from_, f"Under way, from {formula_words(self._bases[0].from_text)}."
            ),
        )

    def _changed_by(self, chart: Chart) -> list[str]:
        games = re.compile(rf"\b(?:{'|'.join(BUILT_IN)})\b")
        return games.sub(lambda name: self._side_label(name[0]), self.turn()).splitlines()

    def _provenance(self) -> list[str]:
        lines = [
            f"{self._side_label(name)}: {settings_words(side.rulebook, side.given)}."
            for name, side in self._sides.items()
            if side.given
        ]
        return [sentences(*lines), *super()._provenance()]

    def charts(self) -> Charts:
        figures = partial(self._figures_chart, self._compared[:MOST_PANELS])
        return {"arrival": self._arrival_chart, "figures": figures, **super().charts()}

    def _figures_chart(self, measures: Sequence[Measure]) -> Chart:
        panels = []
        for measure in measures:
            figures = self._figures(measure)
            means, names = Estimates.stacked(figures.values()), list(map(self._side_label, figures))
            x = Axis(measure_words(self._rulebook, measure), measure.is_share)
            panels.append(BarPanel(names, {"": means}, verdicts.short_column(measure, means), x=x))
        return Chart("Side by side", panels, subtitle=self._subtitle, caption=self.verdict())
