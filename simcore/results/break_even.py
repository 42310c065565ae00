"""What `compare` finds for a sweep of bases: where each difference breaks even."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby

import numpy as np

from simcore.charts.chart import Axis, Chart, LinePanel
from simcore.charts.grids import compared
from simcore.compiler.measure import Measure
from simcore.model.settings import written
from simcore.prose import listed, spaced, titled
from simcore.questions.wanted import unique
from simcore.render.blocks import DocumentBlock, Heading, Listing, Words, sentences, when
from simcore.render.rounding import number, percent, rounded
from simcore.render.verdicts import VERBS, changes_words, notable, side_effects, size
from simcore.render.words import Side, settings_words, sides_of
from simcore.results.comparison import Comparison
from simcore.stats.paired import (
    Crossing,
    Pairing,
    crossings,
)
from simcore.stats.summary import Estimates

#: The most lines across the sweep that are put into words.
_MOST_SAID = 2


class BreakEven(Comparison):
    @cached_property
    def _sides(self) -> list[Side]:
        return sides_of(self.request.sweep)

    @cached_property
    def _along(self) -> Side:
        """The setting along which differences are followed: the longest run of numbers."""
        side = max(self._sides, key=lambda side: (side.is_numeric, len(side.values)))
        return (
            replace(side, values=sorted(side.values, key=lambda value: float(str(value))))
            if side.is_numeric
            else side
        )

    @cached_property
    def _lines(self) -> list[tuple[dict[str, object], list[int]]]:
        """For each choice of the other swept settings, its bases' places, with -1 for a gap."""
        along, lines = self._along, dict[tuple[object, ...], dict[object, int]]()
        others = [side.name for side in self._sides if side.name != along.name]
        for place, base in enumerate(self._bases):
            key = tuple(base.given[name] for name in others)
            lines.setdefault(key, {})[base.given[along.name]] = place
        return [
            (dict(zip(others, key, strict=True)), [places.get(v, -1) for v in along.values])
            for key, places in lines.items()
        ]

    def _crossings(self, changes: Estimates) -> list[Crossing]:
        values = self._along.values if self._along.is_numeric else range(len(self._along.values))
        return crossings(np.array(values, float), changes)

    def _course(self, measure: Measure, changes: Estimates) -> str:
        """What follows "it", for one figure along one line."""
        along, what = self._along, self._subject(measure)
        signs = [changes[place].sign for place in range(len(along.values))]
        if not any(signs):
            return f"makes no clear difference to {what}"
        if all(sign == signs[0] for sign in signs):
            order = np.abs(changes.value).argsort().tolist()
            sizes = dict.fromkeys(size(measure, changes[place]) for place in (order[0], order[-1]))
            return f"{VERBS[signs[0]]} {what} throughout, by {' to '.join(sizes)}"
        stretches: dict[int, list[str]] = {}
        for sign, run in groupby(zip(signs, along.words, strict=True), key=lambda pair: pair[0]):
            words = [word for _, word in run]
            stretches.setdefault(sign, []).append(" to ".join(dict.fromkeys([words[0], words[-1]])))
        said = [
            f"{VERBS[s]} {what} at {spaced(along.name)} {listed(at)}"
            for s, at in stretches.items()
            if s
        ]
        evens = [self._even(crossing) for crossing in self._crossings(changes)]
        return ", and ".join(said) + f": it breaks even {listed(evens)}" * bool(evens)

    def _even(self, crossing: Crossing) -> str:
        along = self._along
        before, after = along.words[crossing.before], along.words[crossing.after]
        between = f"between {spaced(along.name)} {before} and {after}"
        return between + f" (at about {number(round(crossing.at, 1))})" * along.is_numeric

    def _verdict_on(self, variant: str, who: str) -> str:
        """The course of the first figure that moves, and then the largest other changes."""
        pairings = self._with_every_metric()[variant]
        ordered = unique([*self._wanted.chances, *self._asked, self._arrived])
        moved = [m for m in ordered if any(notable([m], pairing) for pairing in pairings)]
        lead = ordered[0] if self._wanted.chances or self._wanted.metrics else (moved or ordered)[0]
        changes = _changes(pairings, lead)
        lines = [(others, changes.padded().at(places)) for others, places in self._lines]
        if len(lines) > _MOST_SAID:
            lines = [(others, line) for others, line in lines if self._crossings(line)] or lines
        said: list[str] = []
        for held, line in lines[:_MOST_SAID]:
            start = f"With {settings_words(self._rulebook, held)}, " * bool(held)
            is_it = said or who == "It"
            said.append(f"{start}{'it' if held and is_it else who} {self._course(lead, line)}.")
        others = [measure for measure in self._every if measure != lead]
        also = {place: side_effects(others, p, [lead]) for place, p in enumerate(pairings)}
        if place_with := [place for place, some in also.items() if some]:
            place = max(
                place_with, key=lambda p: abs(pairings[p].differences[also[p][0].name].change.value)
            )
            words = changes_words(self._rulebook, also[place], pairings[place])
            said.append(f"{titled(self._where(place).strip())}, it also {words}.")
        return sentences(*said)

    def verdict(self) -> str:
        name, *others = self._variants
        return "" if others else self._verdict_on(name, name)

    def body(self) -> list[DocumentBlock]:
        names = [side.name for side in self._sides]
        header = [
            *names,
            *(spaced(m.name) for m in self._shown),
            *when(self._any_fail, "both arrive"),
        ]
        blocks: list[DocumentBlock] = []
        for variant, pairings in self._paired(self._shown).items():
            rows = [
                [
                    *(written(base.given[name]) for name in names),
                    *(_cell(measure, pairing) for measure in self._shown),
                    *when(self._any_fail, percent(pairing.arrival.both)),
                ]
                for base, pairing in zip(self._bases, pairings, strict=True)
            ]
            if len(self._variants) > 1:
                blocks += [Heading(f"With {variant}"), Words(self._verdict_on(variant, "It"))]
            blocks.append(Listing(header, rows, len(names)))
        return blocks

    def small_print(self) -> str:
        unclear = ", and ? is too close to call" * (not self.is_exact)
        return sentences(f"Figures are changes from the base{unclear}.", super().small_print())

    def _changes_chart(self, measures: list[Measure]) -> Chart:
        cells, rulebook = self._paired(measures), self.request.rulebook
        lines = [(variant, *line) for variant in cells for line in self._lines]
        names = [
            ", ".join(
                filter(
                    None,
                    [self._label(variant) * (len(cells) > 1), settings_words(rulebook, others)],
                )
            )
            for variant, others, _ in lines
        ]
        panels = []
        for measure in measures:
            padded = {variant: _changes(some, measure).padded() for variant, some in cells.items()}
            changes = Estimates.stacked(padded[v][p] for v, _, places in lines for p in places)
            y = Axis(f"change in {self._subject(measure)}", measure.is_share, marks=[(0, "")])
            (panel,) = compared([Side("", names), self._along], changes, y)
            evens = (
                self._crossings(changes) if len(lines) == 1 and isinstance(panel, LinePanel) else []
            )
            marks = [(crossing.at, "breaks even") for crossing in evens]
            panels.append(replace(panel, x=replace(panel.x, marks=marks)))
        what = self._label(next(iter(cells))) if len(cells) == 1 else "each change"
        title = f"The effect of {what}, by {spaced(self._along.name)}"
        return Chart(title, panels, subtitle=self._subtitle, caption=self._caption)


def _changes(pairings: Sequence[Pairing], measure: Measure) -> Estimates:
    return Estimates.stacked(pairing.differences[measure.name].change for pairing in pairings)


def _cell(measure: Measure, pairing: Pairing) -> str:
    change = pairing.differences[measure.name].change
    return rounded(change, measure.is_share, "+") + "?" * bool(
        change.value and change.low < 0 < change.high
    )
