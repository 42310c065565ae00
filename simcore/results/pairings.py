"""What `compare` finds, for one base or a sweep of them, and how it turns under other readings."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from functools import cached_property, partial

from simcore.analysis.advice import RELIABLE
from simcore.analysis.pairing import Matchup, Pairing, all_paired
from simcore.analysis.readings import Replay
from simcore.analysis.robustness import Turn, recompared, turns_of_pairing
from simcore.charts.chart import Chart, Charts
from simcore.compiler.measure import Measure
from simcore.model.system import ARRIVED
from simcore.prose import listed
from simcore.questions.request import Request
from simcore.questions.wanted import Wanted, measure_of, unique
from simcore.render import readings
from simcore.render.blocks import sentences, when
from simcore.render.caveats import some_fail
from simcore.render.differences import among_arrivals, turn_words
from simcore.render.rounding import percent
from simcore.render.words import settings_words
from simcore.results.exported import changed_tables, house_rules_text
from simcore.results.figures import after_swept, swept_columns
from simcore.results.result import Columns, Study, as_columns
from simcore.runtime.scenario import Scenario, spelled
from simcore.stats.estimation import Method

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
            notes += [*variants[0].rulebook.notes, *readings.idle_notes(changes, variants)]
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
            if happens := readings.grouped((reading, words) for reading, words in turns if words):
                said += [f"The effect of {name} {readings.DEPENDS}.", *happens]
        return sentences(*said)

    def _turns(self, variant: str, others: Sequence[Pairing]) -> str:
        """What clearly happens to a variant's verdict under one other reading."""
        usual, said, named = self._cells[variant], [], []
        turns = list(map(turns_of_pairing, usual, others))
        is_sliver = all(pairing.arrival.both > RELIABLE for pairing in (*usual, *others))
        for measure in self._shown:
            if is_sliver and measure.name == ARRIVED:
                continue
            if places := [p for p, turn in enumerate(turns) if turn[measure.name].is_clear]:
                kinds = [turns[place][measure.name] for place in places]
                place = places[kinds.index(Turn.REVERSES) if Turn.REVERSES in kinds else 0]
                old, new = (
                    side[place].differences[measure.name].change for side in (usual, others)
                )
                words = turn_words(measure, turns[place][measure.name], old, new)
                said.append(words + self._where(place, len(places) - 1))
                has_figure = turns[place][measure.name] is not Turn.VANISHES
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
            readings.typed(replay.reading)
            for replay in replays
            if any(Turn.UNSETTLED in t.values() for t in map(turns_of_pairing, usual, replay.found))
        ]
        if unsettled:
            return f"No other reading clearly turns that, but {listed(unsettled)} may."
        return "No other reading of the rules turns that." * bool(replays)

    @property
    def reading_words(self) -> str:
        return readings.checked(self._all_replays, self.is_exact)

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
            readings.for_a_chart(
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
