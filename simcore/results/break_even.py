"""Did my change matter, and where? For a sweep of bases."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby

import numpy as np

from simcore.analysis.pairing import Pairing
from simcore.charts.chart import Axis, Chart, LinePanel
from simcore.charts.grids import compared
from simcore.compiler.measure import Measure
from simcore.prose import listed, spaced
from simcore.render.blocks import Block, Heading, Listing, Words, sentences, when
from simcore.render.differences import VERBS, size, subject
from simcore.render.rounding import number, percent, rounded
from simcore.render.sides import Side, labels, sides_of
from simcore.render.words import settings_words
from simcore.results.pairings import Pairings
from simcore.runtime.scenario import spelled
from simcore.stats.crossings import Crossing, crossings
from simcore.stats.summary import Estimates

#: With more lines than this across the sweep, only those that break even are put into words.
_FEW_LINES, _MOST_SAID = 3, 8


class BreakEven(Pairings):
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
        """For each choice of the other swept settings, the places of its bases in order."""
        along, lines = self._along, dict[tuple[object, ...], list[int]]()
        others = [side.name for side in self._sides if side.name != along.name]
        ranks = {value: rank for rank, value in enumerate(along.values)}
        for place, base in enumerate(self._bases):
            line = lines.setdefault(tuple(base.given[name] for name in others), [0] * len(ranks))
            line[ranks[base.given[along.name]]] = place
        return [(dict(zip(others, key, strict=True)), places) for key, places in lines.items()]

    def _crossings(self, changes: Estimates) -> list[Crossing]:
        values = self._along.values if self._along.is_numeric else range(len(self._along.values))
        return crossings(np.array(values, float), changes)

    def _course(self, measure: Measure, changes: Estimates) -> str:
        """What follows "it", for one figure along one line."""
        along, what = self._along, subject(measure)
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
            f"{VERBS[s]} {what} at {along.name} {listed(at)}" for s, at in stretches.items() if s
        ]
        evens = [self._even(crossing) for crossing in self._crossings(changes)]
        return listed(said) + f": it breaks even {listed(evens)}" * bool(evens)

    def _even(self, crossing: Crossing) -> str:
        along = self._along
        between = (
            f"between {along.name} {along.words[crossing.before]} and {along.words[crossing.after]}"
        )
        return between + f" (at about {number(round(crossing.at, 1))})" * along.is_numeric

    def _verdict_on(self, variant: str) -> str:
        said, unmoved = [], []
        for measure in self._shown:
            changes = _changes(self._cells[variant], measure)
            if not any(changes[place].sign for place in range(len(self._bases))):
                unmoved += when(not np.isnan(changes.value).all(), subject(measure))
                continue
            for others, places in self._lines:
                line = changes.at(places)
                if len(self._lines) <= _FEW_LINES or self._crossings(line):
                    start = f"With {spelled(others)}, it" if others else "It"
                    said.append(f"{start} {self._course(measure, line)}.")
        if len(self._lines) > _FEW_LINES:
            more = len(said) - _MOST_SAID
            said = [*said[:_MOST_SAID], *when(more > 0, f"It breaks even on {more} more lines.")]
            said = said or [f"It breaks even nowhere along {self._along.name}."]
        said += when(unmoved, f"It makes no clear difference to {listed(unmoved)}.")
        unasked, pairings = self._unasked
        also = [
            f"{VERBS[sign]} {subject(measure)} by up to {size(measure, most)}"
            for measure in unasked
            for changes in [_changes(pairings[variant], measure)]
            for sign in VERBS
            for most in [changes[int(np.nan_to_num(sign * changes.value).argmax())]]
            if most.sign == sign
        ]
        return sentences(*said, self._standing(variant), *when(also, f"It also {listed(also)}."))

    def body(self) -> list[Block]:
        names = [side.name for side in self._sides]
        header = [
            *names,
            *(spaced(m.name) for m in self._shown),
            *when(self._any_fail, "both arrive"),
        ]
        blocks: list[Block] = []
        for variant, pairings in self._cells.items():
            rows = [
                [
                    *label,
                    *(_cell(measure, pairing) for measure in self._shown),
                    *when(self._any_fail, percent(pairing.arrival.both)),
                ]
                for label, pairing in zip(labels(self._sides), pairings, strict=True)
            ]
            verdict = Words(self._verdict_on(variant))
            blocks += [Heading(f"With {variant}"), verdict, Listing(header, rows, len(names))]
        return blocks

    def small_print(self) -> str:
        over = "on each side" if self.is_exact else "under both"
        return sentences(
            "Figures are changes from the base.",
            "One marked ? is too close to call." * (not self.is_exact),
            f"Means are over the journeys that arrive {over}." * self._any_fail,
            super().small_print(),
        )

    def _chart(self, measures: list[Measure]) -> Chart:
        cells, rulebook = self._with(measures), self.request.rulebook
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
            changes = _changes([cells[v][p] for v, _, places in lines for p in places], measure)
            y = Axis(f"change in {subject(measure)}", measure.is_share, marks=[(0, "")])
            (panel,) = compared([Side("", names), self._along], changes, y)
            evens = (
                self._crossings(changes) if len(lines) == 1 and isinstance(panel, LinePanel) else []
            )
            marks = [(crossing.at, "breaks even") for crossing in evens]
            panels.append(replace(panel, x=replace(panel.x, marks=marks)))
        what = self._label(next(iter(cells))) if len(cells) == 1 else "each change"
        title = f"The effect of {what}, by {spaced(self._along.name)}"
        is_short = len(lines) == 1 and not isinstance(panels[0], LinePanel)
        return Chart(title, panels, (5.6, 1.7 if is_short else 3.7), caption=self._caption)


def _changes(pairings: Sequence[Pairing], measure: Measure) -> Estimates:
    return Estimates.stacked(pairing.differences[measure.name].change for pairing in pairings)


def _cell(measure: Measure, pairing: Pairing) -> str:
    change = pairing.differences[measure.name].change
    return rounded(change, measure.is_share, "+") + "?" * bool(
        change.value and change.low < 0 < change.high
    )
