"""What `compare` finds, for one base or for a sweep of them."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from functools import cached_property, partial
from itertools import groupby

import numpy as np

from simcore.analysis.advice import RELIABLE
from simcore.analysis.robustness import Replay, recompared
from simcore.charts.chart import Axis, BarPanel, Chart, Charts, LinePanel
from simcore.charts.grids import compared
from simcore.compiler.measure import Measure
from simcore.model.system import ARRIVED
from simcore.prose import listed, spaced
from simcore.questions.request import Request
from simcore.questions.wanted import Wanted, measure_of, unique
from simcore.render import verdicts
from simcore.render.blocks import Block, Heading, Listing, Words, sentences, when
from simcore.render.rounding import interval, number, percent, rounded
from simcore.render.verdicts import (
    VERBS,
    among_arrivals,
    both_sides,
    effects,
    size,
    subject,
    turn_words,
    verdict_on,
)
from simcore.render.words import Side, labels, settings_words, sides_of, some_fail
from simcore.results.exported import changed_tables, house_rules_text
from simcore.results.figures import after_swept, swept_columns
from simcore.results.result import Columns, Study, as_columns
from simcore.runtime.scenario import Scenario, spelled
from simcore.stats.estimation import Method
from simcore.stats.paired import (
    Crossing,
    Difference,
    Matchup,
    Pairing,
    Robustness,
    all_paired,
    crossings,
    robustness_by_measure,
)
from simcore.stats.summary import Estimates

#: For each variant, by its name, one for each base.
Variants = Mapping[str, Sequence[Scenario]]


class Pairings(Study):
    def __init__(
        self, request: Request, bases: Sequence[Scenario], variants: Variants, wanted: Wanted
    ) -> None:
        self._bases, self._variants, rulebook = bases, variants, bases[0].rulebook
        self._arrived = measure_of(rulebook, ARRIVED)
        tallies = [measure_of(rulebook, name) for name in rulebook.tallies if not wanted.metrics]
        self._cells, self._method = self._paired([*wanted.first, *tallies], wanted.method)
        self._least_arrival = min(p.arrival.both for some in self._cells.values() for p in some)
        self._any_fail = some_fail(self._least_arrival)
        lead = when(self._any_fail, self._arrived)
        self._shown = unique([*lead, *wanted.shown, *tallies])
        self._listed = unique([*lead, *wanted.listed, *tallies])
        super().__init__(request.also(vs=list(variants), **wanted.options).by(self._method))
        books = [some[0].rulebook for some in variants.values()]
        self.inputs = [*self.inputs, *(source for book in books for source in book.sources)]
        self.played = [*bases, *(scenario for some in variants.values() for scenario in some)]

    @cached_property
    def notes(self) -> Sequence[str]:
        notes = [*super().notes]
        for variants in self._variants.values():
            changes = {name: [value] for name, value in self._changes(variants[0]).items()}
            notes += [*variants[0].rulebook.notes, *verdicts.unused_notes(changes, variants)]
        return list(dict.fromkeys(notes))

    def _changes(self, variant: Scenario) -> dict[str, object]:
        """The settings in which a variant differs from the first base."""
        old, new = self._bases[0].chosen, variant.chosen
        return {name: value for name, value in new.items() if value != old.get(name, value)}

    def _label(self, name: str) -> str:
        """A variant in words, for a chart."""
        variant = self._variants[name][0]
        files = [s for s in variant.rulebook.sources if s not in self.request.rulebook.sources]
        return name if files else settings_words(variant.rulebook, self._changes(variant)) or name

    def _paired(
        self, measures: Sequence[Measure], method: Method
    ) -> tuple[dict[str, list[Pairing]], Method]:
        matchups = list(map(Matchup, self._bases, zip(*self._variants.values(), strict=True)))
        played, method = all_paired(matchups, unique([self._arrived, *measures]), method)
        by_variant = map(list, zip(*played, strict=True))
        return dict(zip(self._variants, by_variant, strict=True)), method

    def _with(self, measures: Sequence[Measure]) -> dict[str, list[Pairing]]:
        """Measures that were not needed at first are replayed from the seed."""
        played = next(iter(self._cells.values()))[0].differences
        if missing := [measure for measure in measures if measure.name not in played]:
            for name, more in self._paired(missing, self._method)[0].items():
                self._cells[name] = [
                    replace(old, differences=new.differences | old.differences)
                    for old, new in zip(self._cells[name], more, strict=True)
                ]
        return self._cells

    @cached_property
    def _unasked(self) -> tuple[list[Measure], dict[str, list[Pairing]]]:
        """The headline metrics that are not shown, in which a variant may pay for what it gains."""
        rulebook, shown = self._bases[0].rulebook, {measure.name for measure in self._shown}
        others = [measure_of(rulebook, m) for m in rulebook.system.headline if m not in shown]
        if others and self.is_exact:  # they are only context, and may be too big to solve
            return others, self._paired(others, Method(self._method.sampling))[0]
        return others, self._with(others)

    def variant_rules(self) -> dict[str, str]:
        """For each variant with house rules of its own, those rules as a file's text."""
        return {
            name: house_rules_text(variant.rulebook, changed_tables(variant.rulebook))
            for name, (variant, *_) in self._variants.items()
            if variant.rulebook.sources != self.request.rulebook.sources
        }

    def columns(self) -> Columns:
        cells = self._with(self._listed)
        rows = [
            (variant, m.name, d.base, d.value, *astuple(d.change))
            for place in range(len(self._bases))
            for variant, pairings in cells.items()
            for m in self._listed
            for d in [pairings[place].differences[m.name]]
        ]
        names = ["variant", "metric", "base", "value", "difference", "low", "high"]
        swept = swept_columns(self.request, self._bases, len(cells) * len(self._listed))
        return after_swept(swept if len(self._bases) > 1 else {}, as_columns(names, rows))

    @cached_property
    def replays(self) -> dict[str, list[Replay[list[Pairing]]]]:
        measures = unique([self._arrived, *self._shown])
        return {
            name: recompared(self._bases, variants, self._cells[name], measures, self._method)
            for name, variants in self._variants.items()
        }

    @property
    def _all_replays(self) -> list[Replay[list[Pairing]]]:
        return [replay for some in self.replays.values() for replay in some]

    def verdict(self) -> str:
        return self.turn()

    def turn(self) -> str:
        said = []
        for name, replays in self.replays.items():
            turns = [(replay.reading, self._turns(name, replay.found)) for replay in replays]
            if happens := verdicts.grouped((reading, words) for reading, words in turns if words):
                said += [f"The effect of {name} {verdicts.DEPENDS}.", *happens]
        return sentences(*said)

    def _turns(self, variant: str, others: Sequence[Pairing]) -> str:
        """What clearly happens to a variant's verdict under one other reading."""
        usual, said, named = self._cells[variant], [], []
        turns = list(map(robustness_by_measure, usual, others))
        is_sliver = all(pairing.arrival.both > RELIABLE for pairing in (*usual, *others))
        for measure in self._shown:
            if is_sliver and measure.name == ARRIVED:
                continue
            if places := [p for p, turn in enumerate(turns) if turn[measure.name].is_clear]:
                kinds = [turns[place][measure.name] for place in places]
                place = places[
                    kinds.index(Robustness.REVERSES) if Robustness.REVERSES in kinds else 0
                ]
                old, new = (
                    side[place].differences[measure.name].change for side in (usual, others)
                )
                words = turn_words(measure, turns[place][measure.name], old, new)
                said.append(words + self._where(place, len(places) - 1))
                has_figure = turns[place][measure.name] is not Robustness.VANISHES
                named += when(has_figure and not measure.counts_all, others[place])
        among = among_arrivals(min(named, key=lambda p: p.arrival.both)) if named else ""
        return f"it {listed(said)}{among}" if said else ""

    def _where(self, place: int, more: int) -> str:
        if len(self._bases) == 1:
            return ""
        given = self._bases[place].given
        at = spelled({name: given[name] for name in self.request.sweep.swept})
        return f" at {at}" + f" (one of {more + 1} places where it turns)" * bool(more)

    def _standing(self, variant: str) -> str:
        """What the other readings say of a variant whose verdict does not clearly turn."""
        usual, replays = self._cells[variant], self.replays[variant]
        if any(self._turns(variant, replay.found) for replay in replays):
            return ""
        unsettled = [
            verdicts.typed(replay.reading)
            for replay in replays
            if any(
                Robustness.UNSETTLED in t.values()
                for t in map(robustness_by_measure, usual, replay.found)
            )
        ]
        if unsettled:
            return f"No other reading clearly turns that, but {listed(unsettled)} may."
        return "No other reading of the rules turns that." * bool(replays)

    @property
    def reading_words(self) -> str:
        return verdicts.checked(self._all_replays, self.is_exact)

    def small_print(self) -> str:
        return sentences(
            "Base and variants play the same dice." * (not self.is_exact),
            self.method_words,
            self.reading_words,
            *self.request.assumptions,
        )

    def charts(self) -> Charts:
        each = {m.name: partial(self._chart, [m]) for m in self._listed}
        return {"changes": partial(self._chart, self._charted)} | each

    def _chart(self, measures: list[Measure]) -> Chart:
        raise NotImplementedError

    @property
    def _caption(self) -> str:
        least = percent(self._least_arrival)
        return sentences(
            verdicts.for_a_chart(
                self.turn(), self._all_replays, {v: f"“{self._label(v)}”" for v in self._variants}
            ),
            "Whiskers are 95% intervals of the difference." * (not self.is_exact),
            f"Means are over journeys that arrive: as few as {least}." * self._any_fail,
        )

    @property
    def _charted(self) -> list[Measure]:
        """Those that something clearly moves."""
        pairings = [pairing for some in self._cells.values() for pairing in some]
        moved = [m for m in self._shown if any(p.differences[m.name].is_clear for p in pairings)]
        if self._least_arrival > RELIABLE:  # a sliver, which the caption covers
            moved = [measure for measure in moved if measure.name != ARRIVED] or moved
        return moved[:6] or self._shown[:1]


_MOST_BARS = 30


class Comparison(Pairings):
    @property
    def pairings(self) -> dict[str, Pairing]:
        return {name: pairing for name, (pairing,) in self._cells.items()}

    def _row(self, measure: Measure, difference: Difference) -> list[str]:
        change, is_share = difference.change, measure.is_share
        doubt = when(not self.is_exact, interval(change, is_share, "+"))
        shown = both_sides(difference, is_share)
        return [spaced(measure.name), *shown, rounded(change, is_share, "+"), *doubt]

    def body(self) -> list[Block]:
        header = ["", "base", "variant", "change", *when(not self.is_exact, "95% interval")]
        unasked, others = self._unasked
        blocks: list[Block] = []
        for variant, pairing in self.pairings.items():
            rows = [self._row(m, pairing.differences[m.name]) for m in self._shown]
            also = effects(unasked, others[variant][0])
            verdict = sentences(
                verdict_on(self._shown, pairing, self.is_exact),
                self._standing(variant),
                also and f"It also {also}.",
            )
            blocks += [Heading(f"With {variant}"), Words(verdict), Listing(header, rows)]
        return blocks

    def _chart(self, measures: list[Measure]) -> Chart:
        shown = dict(list(self._with(measures).items())[:_MOST_BARS])
        names, panels = list(map(self._label, shown)), []
        for measure in measures:
            changes = [pairing.differences[measure.name].change for (pairing,) in shown.values()]
            texts = [rounded(change, measure.is_share, "+") for change in changes]
            x = Axis(f"change in {subject(measure)}", measure.is_share)
            panels.append(BarPanel(names, {"": Estimates.stacked(changes)}, texts, x=x))
        size = (6.0, 1.0 + 0.36 * len(shown))
        return Chart("What each change does", panels, size, caption=self._caption)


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
