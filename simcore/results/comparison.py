"""What `compare` finds: each variant's differences from the base."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import astuple, dataclass, replace
from functools import cached_property, partial
from itertools import chain, takewhile
from pathlib import Path

from simcore.analysis.advice import RELIABLE
from simcore.analysis.robustness import Replay, culprit, recompared
from simcore.arrays import same
from simcore.charts import journeys
from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.compiler.measure import Measure
from simcore.errors import InputError, located, pick
from simcore.model.rulebook import Rulebook
from simcore.model.system import ARRIVED, Reading
from simcore.prose import listed, spaced, titled
from simcore.questions.request import Request
from simcore.questions.variants import Variant, measure_in
from simcore.questions.wanted import Wanted, measure_of, unique
from simcore.render import verdicts
from simcore.render.blocks import DocumentBlock, Heading, Listing, Words, sentences, when
from simcore.render.rounding import UNKNOWN, number, percent, rounded
from simcore.render.verdicts import (
    MOST_NAMED,
    both_sides,
    changes_words,
    figure_words,
    largest_first,
    notable,
    side_effects,
    under_reading,
)
from simcore.render.words import (
    measure_words,
    settings_words,
    some_fail,
)
from simcore.results.exported import changed_tables, house_rules_text
from simcore.results.figures import after_swept, swept_columns
from simcore.results.result import CheckedStudy, Columns, as_columns
from simcore.runtime.scenario import Scenario
from simcore.stats.estimation import Answers, Method, answer, check_size, no_interval
from simcore.stats.paired import (
    Difference,
    Matchup,
    Pairing,
    Robustness,
    all_paired,
    are_apart,
    pairing_of,
    robustness_by_measure,
)
from simcore.stats.summary import Estimate, Estimates
from simcore.systems import BUILT_IN, title_of

BASE = "base"
_MOST_BARS, MOST_PANELS, _MOST_COLUMNS = 30, 6, 6
_UNKNOWN = Estimate(math.nan, math.nan, math.nan)


@dataclass(frozen=True)
class DifferenceRow:
    """One figure of one variant, as people read it. What a game lacks is blank."""

    metric: str
    name: str
    base: str
    value: str
    change: str
    interval: str
    #: 1 if it clearly rises, -1 if it clearly falls, or else 0.
    sign: int
    #: The two differ, but by no more than luck could account for.
    is_unclear: bool


class Comparison(CheckedStudy):
    """What every form of the answer shares. A measure is played when it is first needed."""

    _public: tuple[str, ...] = ("readings",)

    def __init__(
        self,
        request: Request,
        bases: Sequence[Scenario],
        variants: Sequence[Variant],
        wanted: Wanted,
        label: str = "",
    ) -> None:
        self._bases, self._rulebook = bases, bases[0].rulebook
        self._variants = {variant.name: variant for variant in variants}
        has_games = any(variant.game for variant in variants)
        self._base_name = label or (Path(request.system).name if has_games else BASE)
        self._books = list(dict.fromkeys([self._rulebook, *(v.rulebook for v in variants)]))
        self._wanted, self._method = wanted, wanted.method
        self._arrived = measure_of(self._rulebook, ARRIVED)
        self._pairings: dict[str, list[Pairing]] = {name: [] for name in self._variants}
        self._answers: dict[tuple[Scenario, str], Answers] = {}
        if wanted.precise:
            self._method = self._precise_method()
        self._play()
        options = {"vs": [variant.typed for variant in variants], "label": label or None}
        super().__init__(request.also(**options, **wanted.options).by(self._method))
        files = [name for v in variants for name in (*v.rulebook.sources, v.game) if name]
        self.inputs = [*self.inputs, *files]
        self.played = [*bases, *(scenario for v in variants for scenario in v.scenarios)]

    def _play(self) -> None:
        """Play what the answer is sure to need."""
        needs_all = not (self._method.exact or self._wanted.metrics)
        self._paired(self._every if needs_all else self._asked)

    def _named(self, names_in: Callable[[Rulebook], Iterable[str]]) -> list[Measure]:
        return unique(measure_of(book, name) for book in self._books for name in names_in(book))

    @cached_property
    def _every(self) -> list[Measure]:
        return unique([*self._named(lambda book: book.metrics), *self._asked])

    @cached_property
    def _rounds(self) -> list[Measure]:
        """The count of legs or days, where the sides are cut into different numbers of stages."""
        sides = [self._bases, *(v.scenarios for v in self._variants.values())]
        rounds, stages = f"{self._rulebook.step}s", {len(side[0].stages) for side in sides}
        is_needed = len(stages) > 1 and rounds in self._rulebook.metrics
        return [measure_of(self._rulebook, rounds)] if is_needed else []

    @cached_property
    def _asked(self) -> list[Measure]:
        wanted = self._wanted
        defaults = self._named(lambda book: [*book.system.headline, *book.tallies])
        return unique([*(wanted.metrics or defaults), *wanted.precise, *wanted.chances])

    @property
    def _least_arrival(self) -> float:
        return min(p.arrival.both for some in self._paired([]).values() for p in some)

    @property
    def _any_fail(self) -> bool:
        return some_fail(self._least_arrival)

    @cached_property
    def _shown(self) -> list[Measure]:
        return unique([*when(self._any_fail, self._arrived), *self._asked])

    def _measure_for(self, scenario: Scenario, measure: Measure) -> Measure | None:
        """The measure as this side's game works it out, or None if it lacks that."""
        is_one_game = not any(variant.game for variant in self._variants.values())
        return measure if is_one_game else measure_in(scenario.rulebook, measure.name)

    def _shared(self, variant: Variant, measures: Iterable[Measure]) -> list[Measure]:
        """Those that both sides have. What is a time on either side is taken as a time."""
        sides = self._bases[0], variant.scenarios[0]
        forms = ([self._measure_for(side, measure) for side in sides] for measure in measures)
        return [b if a.counts_all else a for a, b in forms if a and b]

    @contextmanager
    def _blaming(
        self, variants: Sequence[Variant], measures: Sequence[Measure], method: Method
    ) -> Iterator[None]:
        """A refusal that a variant brings about gets that variant's name."""
        plain = replace(method, precision={})
        check_size(method.sampling.n * (not method.exact), len(self._bases) * (len(variants) + 1))
        try:
            yield
        except InputError as error:
            sides = [self._bases, *(variant.scenarios for variant in variants)]
            is_played = not str(error).startswith("precision")
            if is_played and (place := culprit(sides, lambda side: answer(side, measures, plain))):
                error.args = (f"vs: {variants[place - 1].name}: {error}",)
            raise

    def _precise_method(self) -> Method:
        """With as many journeys as the widest difference needs."""
        precise, variants = self._wanted.precise, list(self._variants.values())
        for variant in variants:
            if len(self._shared(variant, precise)) < len(precise):
                raise InputError(
                    f"precision: {variant.name} and the base do not both have that figure. Use -n."
                )
        with self._blaming(variants, precise, self._method):
            return all_paired(self._matchups(variants), precise, self._method)[1]

    def _matchups(self, variants: Sequence[Variant]) -> list[Matchup]:
        each = zip(*(variant.scenarios for variant in variants), strict=True)
        return list(map(Matchup, self._bases, each))

    def _paired(
        self, measures: Sequence[Measure], method: Method | None = None
    ) -> dict[str, list[Pairing]]:
        """For each variant, its pairing with each base, which holds at least these measures."""
        known, method = next(iter(self._pairings.values())), method or self._method
        missing = [
            measure
            for measure in unique([self._arrived, *measures])
            if not known or measure.name not in known[0].differences
        ]
        groups: dict[tuple[Measure, ...], list[Variant]] = {}
        for variant in self._variants.values() if missing else ():
            shared = unique([self._arrived, *self._shared(variant, missing)])
            groups.setdefault(tuple(shared), []).append(variant)
        for both, variants in groups.items():
            with self._blaming(variants, both, method):
                played, _ = all_paired(self._matchups(variants), both, method)
            lone = [m for m in missing if m.name not in {measure.name for measure in both}]
            for variant, pairings in zip(variants, zip(*played, strict=True), strict=True):
                old = self._pairings[variant.name] or pairings
                self._pairings[variant.name] = [
                    replace(
                        was,
                        differences=self._unpaired(a, b, lone, method)
                        | new.differences
                        | was.differences,
                    )
                    for a, b, was, new in zip(
                        self._bases, variant.scenarios, old, pairings, strict=True
                    )
                ]
        return self._pairings

    def _unpaired(
        self, base: Scenario, variant: Scenario, measures: Sequence[Measure], method: Method
    ) -> dict[str, Difference]:
        """Figures that a side lacks. The other side's stands alone, with no difference."""
        before, after = (self._means(side, measures, method) for side in (base, variant))
        return {
            name: Difference(before[name].value, after[name].value, _UNKNOWN) for name in before
        }

    def _means(
        self, side: Scenario, measures: Sequence[Measure], method: Method | None = None
    ) -> dict[str, Estimate]:
        """One side's own figures, as `run` gives them."""
        new = [self._measure_for(side, m) for m in measures if (side, m.name) not in self._answers]
        if missing := list(filter(None, new)):
            names = [name for name, v in self._variants.items() if side in v.scenarios]
            with located(f"vs: {names[0]}") if names else nullcontext():
                found = answer([side], missing, method or self._method)
            self._answers |= {(side, measure.name): found for measure in missing}
        known = {m.name: self._answers.get((side, m.name)) for m in measures}
        return {name: some.mean(name)[0] if some else _UNKNOWN for name, some in known.items()}

    def _with_every_metric(self) -> dict[str, list[Pairing]]:
        """What nobody asked about is only context, and may be too big to solve: it is sampled."""
        self._paired(self._listed)
        return self._paired(self._every, Method(self._method.sampling))

    @cached_property
    def _listed(self) -> list[Measure]:
        is_narrow = self._wanted.metrics or self._method.exact
        return self._shown if is_narrow else self._every

    @cached_property
    def notes(self) -> Sequence[str]:
        notes = [*super().notes]
        for variant in self._variants.values():
            changes = {name: [value] for name, value in self._changes(variant).items()}
            unused = [] if variant.game else verdicts.unused_notes(changes, variant.scenarios)
            notes += [*variant.notes, *variant.rulebook.notes, *unused]
        return list(dict.fromkeys(notes))

    def _changes(self, variant: Variant) -> dict[str, object]:
        """The settings in which a variant differs from the first base."""
        old, new = self._bases[0].chosen, variant.scenarios[0].chosen
        return {name: value for name, value in new.items() if value != old.get(name, value)}

    def _label(self, name: str) -> str:
        """A variant in words, for a chart."""
        variant = self._variants[name]
        if variant.is_named or variant.game or variant.rulebook.sources != self._rulebook.sources:
            return name
        return settings_words(variant.rulebook, self._changes(variant)) or name

    def _subject(self, measure: Measure) -> str:
        return verdicts.subject(self._rulebook, measure)

    def _heading(self, measure: Measure) -> str:
        is_chance = measure.is_share
        return measure_words(self._rulebook, measure) if is_chance else spaced(measure.name)

    def variant_rules(self) -> dict[str, str]:
        """For each variant with rules of its own, those rules as a file's text."""
        return {
            name: house_rules_text(book, book.tables.values() if v.game else changed_tables(book))
            for name, v in self._variants.items()
            for book in [v.rulebook]
            if v.game or book.sources != self.request.rulebook.sources
        }

    def columns(self) -> Columns:
        cells = self._paired(self._listed)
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

    def _watched(self, name: str) -> list[Measure]:
        """The figures of a variant that the verdict rests on."""
        return self._shown

    @cached_property
    def _recompared(self) -> dict[str, list[Replay[list[Pairing]]]]:
        return {
            name: recompared(
                self._bases, v.scenarios, self._paired(watched)[name], watched, self._method
            )
            for name, v in self._variants.items()
            for watched in [self._shared(v, unique([self._arrived, *self._watched(name)]))]
        }

    @property
    def _replays(self) -> Sequence[Replay[object]]:
        return list(chain(*self._recompared.values()))

    def _outcomes(self) -> list[tuple[Reading, str]]:
        is_one = len(self._variants) == 1
        return [
            (replay.reading, f"{'it' if is_one else name} {words}")
            for name, replays in self._recompared.items()
            for replay in replays
            if (words := self._under(name, replay.found))
        ]

    def _under(self, name: str, others: Sequence[Pairing]) -> str:
        """What clearly happens to a variant's verdict under one other reading."""
        as_set, said = self._pairings[name], []
        outcomes = list(map(robustness_by_measure, as_set, others))
        for measure in self._shared(self._variants[name], self._watched(name)):
            found = {
                place: outcome
                for place, by_name in enumerate(outcomes)
                if (outcome := by_name[measure.name]).is_clear
                # What vanishes must have been worth a mention, and so must what takes its place.
                and notable(
                    [measure], (as_set if outcome is Robustness.VANISHES else others)[place]
                )
            }
            if found:
                place = min(found, key=lambda place: found[place] is not Robustness.REVERSES)
                old, new = (side[place].differences[measure.name] for side in (as_set, others))
                verb, words = under_reading(self._rulebook, measure, found[place], old, new)
                said.append((verb, words + self._where(place)))
        return verdicts.clauses(said[:2])

    def _where(self, place: int) -> str:
        swept = {name: self._bases[place].given[name] for name in self.request.sweep.swept}
        return f" at {settings_words(self._rulebook, swept)}" * (len(self._bases) > 1)

    @property
    def _survivors(self) -> str:
        """For a time, which only those that arrive have."""
        if not self._any_fail or all(measure.counts_all for measure in self._shown):
            return ""
        over = "on each side" if self.is_exact else "under both"
        return f"A mean time is over the journeys that arrive {over}."

    def small_print(self) -> str:
        return sentences(self._heavy_tailed, self.method_words, self._survivors, self._holds_words)

    @property
    def _heavy_tailed(self) -> str:
        pairings = [pairing for some in self._paired(self._shown).values() for pairing in some]
        names = [
            spaced(m.name)
            for m in self._shown
            if any(m.name in p.differences and p.differences[m.name].is_unbounded for p in pairings)
        ]
        return titled(no_interval(names)) if names else ""

    def details(self) -> list[str]:
        games = [variant for variant in self._variants.values() if variant.game]
        assumed = [f"{v.name}: {words}" for v in games for words in v.scenarios[0].assumptions]
        dice = when(not self.is_exact, "The base and the variants play the same dice.")
        return [*dice, *verdicts.how_to_play(self.readings), *assumed, *super().details()]

    @property
    def credit(self) -> str:
        base_credit = str(self._rulebook.system.credit)
        others = dict.fromkeys(str(book.system.credit) for book in self._books)
        return sentences(
            super().credit, *(f"{credit}." for credit in others if credit != base_credit)
        )

    def charts(self) -> Charts:
        each = {m.name: partial(self._changes_chart, [m]) for m in self._listed}
        return {"changes": lambda: self._changes_chart(self._moved)} | each

    def _changes_chart(self, measures: list[Measure]) -> Chart:
        raise NotImplementedError

    @property
    def scene(self) -> str:
        """The base, with any setting of it that only a variant makes use of."""
        variants = [s for v in self._variants.values() if not v.game for s in v.scenarios]
        sweep = replace(self.request.sweep, scenarios=[*self._bases, *variants])
        return replace(self.request, sweep=sweep).scene

    def _changed_by(self, chart: Chart) -> list[str]:
        return verdicts.figures_differ(self.readings)

    @property
    def _subtitle(self) -> str:
        return self._survivors * (self._least_arrival < RELIABLE)

    @property
    def _caption(self) -> str:
        return "Whiskers are 95% intervals of the difference." * (not self.is_exact)

    @property
    def _moved(self) -> list[Measure]:
        """The figures shown that something moves enough to draw."""
        pairings = list(chain(*self._paired(self._shown).values()))
        moved = [m for m in self._shown if any(notable([m], pairing) for pairing in pairings)]
        return moved[:MOST_PANELS] or self._asked[:1]


class Differences(Comparison):
    """One base, and what each variant does to it."""

    _public = ("pairings", "rows", "side_by_side")

    @property
    def pairings(self) -> dict[str, Pairing]:
        return {name: pairing for name, (pairing,) in self._paired(self._shown).items()}

    @cached_property
    def _sides(self) -> dict[str, Scenario]:
        variants = {name: variant.scenarios[0] for name, variant in self._variants.items()}
        base = self._base_name + f" ({BASE})" * (self._base_name in variants)
        return {base: self._bases[0]} | variants

    @property
    def _leading(self) -> list[Measure]:
        """What the verdict opens with: the chances asked about, and then the first figure."""
        return unique([*self._wanted.chances, self._asked[0]])

    def _findings(self, name: str) -> tuple[list[Measure], list[Measure]]:
        """What a variant's verdict names: figures that were asked about, and side effects."""
        (pairing,), wanted = self._with_every_metric()[name], self._wanted
        typed = [*wanted.chances, *wanted.metrics]
        clear = [m for m in typed if pairing.differences[m.name].is_clear]
        moved = unique([*clear[:MOST_NAMED], *notable(self._shown, pairing)])
        leads = unique([*wanted.chances, self._arrived, self._asked[0]])
        first = [measure for measure in leads if measure in moved]
        main = unique([*first, *largest_first(moved, pairing)])[:MOST_NAMED]
        others = [m for m in self._every if m not in main and m not in self._rounds]
        return main, side_effects(others, pairing, main, self._rulebook.system.headline)

    def _watched(self, name: str) -> list[Measure]:
        return unique([*self._leading, *self._findings(name)[0], *self._shown])

    def _verdict_on(self, name: str, who: str) -> str:
        (main, more), (pairing,) = self._findings(name), self._pairings[name]
        said = [
            f"{start} {changes_words(self._rulebook, some, pairing)}."
            for start, some in [(who, main), ("It also" if main else who, more)]
            if some
        ]
        if not said:
            return sentences(f"{who} {self._little(pairing)}.", self._rounds_words(name))
        changes = {self._subject(m): pairing.differences[m.name].change for m in self._leading}
        same = [what for what, change in changes.items() if change.low == change.high == 0]
        unclear = [what for what, c in changes.items() if c.low <= 0 <= c.high and what not in same]
        rest = [
            self._rounds_words(name),
            f"For {listed(unclear)} it is too close to call." * bool(unclear),
            f"It makes no difference to {listed(same)}." * bool(same),
        ]
        return sentences(*[*said, *filter(None, rest)][:3])

    def _little(self, pairing: Pairing) -> str:
        """What follows the name of a variant that changes nothing much."""
        changes = {m: pairing.differences[m.name].change for m in self._shown}
        known = [change for change in changes.values() if not math.isnan(change.value)]
        if not known:
            return "has none of these figures in common with the base"
        if all(change.low == change.high == 0 for change in known):
            return "makes no difference"
        if not any(change.value for change in known):
            return "makes no difference in any journey that was played"
        if clear := [measure for measure, change in changes.items() if change.sign]:
            most = changes_words(self._rulebook, largest_first(clear, pairing)[:1], pairing)
            return f"makes little difference: it {most}"
        return "makes no clear difference: it is too close to call"

    def _rounds_words(self, *names: str) -> str:
        """Each stage has legs of its own, so a trip in stages may be far longer than it looks."""
        if not self._rounds:
            return ""
        counts = self._figures(self._rounds[0])
        base, step = next(iter(self._sides)), self._rulebook.step
        each = [
            f"{number(round(counts[name].value, 1))} for {the(name) if len(name) < 20 else 'this'}"
            for name in (*names, base)
            if name in counts
        ]
        return f"Each stage has its own {step}s: in all there are {listed(each)}."

    def verdict(self) -> str:
        if len(self._variants) == 1:
            return self._verdict_on(*[next(iter(self._variants))] * 2)
        return sentences(*(self._winner_words(measure) for measure in self._leading[:3]))

    def _figures(self, measure: Measure) -> dict[str, Estimate]:
        """For each side that has it. A variant's interval is that of its gap from the base."""
        pairs = {
            n: pairing.differences[measure.name]
            for n, (pairing,) in self._paired([measure]).items()
        }
        bases = {name: it.base for name, it in pairs.items() if not math.isnan(it.base)}
        found = dict[str, Estimate]()
        if bases:
            # A time is over those who arrive under both, so the surest variant skews it least.
            arrivals = {} if measure.counts_all else self._figures(self._arrived)
            base = bases[max(bases, key=lambda n: arrivals[n].value if n in arrivals else 0)]
            found[next(iter(self._sides))] = Estimate(base, base, base)
        for name, it in pairs.items():
            if not math.isnan(it.value):
                found[name] = Estimate(it.value, it.base + it.change.low, it.base + it.change.high)
        return found

    def _more_is_better(self, measure: Measure) -> bool:
        system = self._rulebook.system
        return measure.is_share or measure.name in system.more_is_better

    def _ranked(self, measure: Measure, figures: Mapping[str, Estimate]) -> list[str]:
        is_reversed = self._more_is_better(measure)
        return sorted(figures, key=lambda name: figures[name].value, reverse=is_reversed)

    def _are_apart(self, measure: Measure, one: str, other: str) -> bool:
        a, b = (self._figures(measure)[name] for name in (one, other))
        if same(a.value, b.value):
            return False
        if are_apart(a, b):
            return True
        # On the same dice, a far smaller gap can be told from luck.
        sides = self._sides[one], self._sides[other]
        side_measure = self._measure_for(sides[0], measure) or measure
        pairing = pairing_of(*sides, [side_measure], self._method)
        return pairing.differences[measure.name].change.sign == (1 if b.value > a.value else -1)

    def _winner_words(self, measure: Measure) -> str:
        """Which side has the best chance, or the least of a figure."""
        figures, what = self._figures(measure), self._subject(measure).removeprefix("the ")
        if len(figures) < 2:
            return (
                f"Only {the(next(iter(figures)))} has a figure for {what}."
                if figures
                else "No party arrives."
            )
        ranked = self._ranked(measure, figures)
        worded = dict(
            zip(ranked, figure_words(measure, *(figures[n].value for n in ranked)), strict=True)
        )
        if not measure.counts_all:  # a side does not win by failing to arrive
            for name, arrival in self._figures(self._arrived).items():
                if name in worded and arrival.value < RELIABLE:
                    worded[name] += f" (but only {percent(arrival.value)} arrive)"
        tied = [
            ranked[0],
            *takewhile(lambda n: not self._are_apart(measure, ranked[0], n), ranked[1:]),
        ]
        rest = [f"{worded[name]} for {the(name)}" for name in ranked[len(tied) :]]
        against = f", against {listed(rest if len(rest) <= 3 else [rest[0], rest[-1]])}" * bool(
            rest
        )
        most = self._superlative(measure)
        if len(tied) == 1:
            return f"{the(tied[0], 'The')} has the {most} {what}: {worded[tied[0]]}{against}."
        who = listed([the(tied[0], "The"), *map(the, tied[1:])][:4] + when(len(tied) > 4, "others"))
        if same(figures[tied[0]].value, figures[tied[-1]].value):
            return f"{who} tie for the {most} {what}: {worded[tied[0]]}{against}."
        return (
            f"{who} are too close to call for the {most} {what}: about {worded[tied[0]]}{against}."
        )

    def _superlative(self, measure: Measure) -> str:
        if measure.is_share:
            is_hoped_for = "of arriving" in self._subject(measure)
            return "best" if is_hoped_for else "highest"
        return verdicts.superlative(measure.name, self._more_is_better(measure)).split()[0]

    def rows(self, variant: str, every_metric: bool = False) -> list[DifferenceRow]:
        """The figures asked about and the large side effects, or else every metric."""
        variant = pick("variant", variant, self._variants)
        more = self._every if every_metric else [*self._rounds, *self._findings(variant)[1]]
        measures = unique([*self._shown, *more])
        (pairing,) = self._with_every_metric()[variant]
        return [self._row(measure, pairing.differences[measure.name]) for measure in measures]

    def _row(self, measure: Measure, difference: Difference) -> DifferenceRow:
        base, value = (t * (t != UNKNOWN) for t in both_sides(difference, measure.is_share))
        change, sign = verdicts.change_cells(measure, difference), difference.change.sign
        is_unclear = abs(difference.change.value) > 0 and not sign
        heading = self._heading(measure)
        return DifferenceRow(measure.name, heading, base, value, *change, sign, is_unclear)

    def side_by_side(self) -> Listing:
        """Each side's own figures, as `run` would give them."""
        measures = self._compared
        means = [self._means(side, measures) for side in self._sides.values()]
        cells = [
            verdicts.short_column(m, Estimates.stacked(by_measure[m.name] for by_measure in means))
            for m in measures
        ]
        headings = list(map(self._heading, measures))
        if len(self._sides) > _MOST_COLUMNS:
            return Listing(["", *headings], list(zip(self._sides, *cells, strict=True)))
        return Listing(
            ["", *self._sides], [[h, *row] for h, row in zip(headings, cells, strict=True)]
        )

    @property
    def _compared(self) -> list[Measure]:
        return unique([*self._wanted.chances, *self._shown, *self._rounds])

    def body(self) -> list[DocumentBlock]:
        is_one, base = len(self._variants) == 1, next(iter(self._sides))
        blocks: list[DocumentBlock] = []
        for name, variant in self._variants.items():
            heading = Path(name).name if variant.game else "variant"
            heading = name if heading == base else heading  # drafts of one name, in two folders
            header = ["", base, heading, "change", *when(not self.is_exact, "95% interval")]
            rows = [
                [r.name, r.base, r.value, r.change, r.interval][: len(header)]
                for r in self.rows(name)
            ]
            blocks += (
                [] if is_one else [Heading(f"With {name}"), Words(self._verdict_on(name, "It"))]
            )
            blocks.append(Listing(header, rows))
        return blocks

    def charts(self) -> Charts:
        return {**super().charts(), "arrival": self._arrival_chart}

    def _changes_chart(self, measures: list[Measure]) -> Chart:
        shown = dict(list(self._paired(measures).items())[:_MOST_BARS])
        names, panels = list(map(self._label, shown)), []
        for measure in measures:
            changes = [pairing.differences[measure.name].change for (pairing,) in shown.values()]
            labels = [rounded(change, measure.is_share, "+") for change in changes]
            x = Axis(f"change in {self._subject(measure)}", measure.is_share)
            panels.append(BarPanel(names, {"": Estimates.stacked(changes)}, labels, x=x))
        return Chart(
            "What each change does", panels, subtitle=self._subtitle, caption=self._caption
        )

    def _arrival_chart(self) -> Chart:
        """A curve for each side that measures its length as the base does."""
        length = measure_of(self._rulebook, self._rulebook.system.length)
        curves = {}
        for name, side in self._sides.items():
            self._means(side, [length])
            if found := self._answers.get((side, length.name)):
                curves[self._side_label(name)] = found
        first, *more = curves.values()
        chart = journeys.arrival(first, length.name, list(curves), self._shown, more)
        lacking = [name for name, s in self._sides.items() if (s, length.name) not in self._answers]
        left_out = when(lacking, f"Left out, having no {spaced(length.name)}: {listed(lacking)}.")
        caption = sentences(self.verdict(), chart.caption)
        return replace(chart, subtitle=sentences(*left_out), caption=caption)

    def _side_label(self, name: str) -> str:
        """For a chart, in which a shipped game goes by its title."""
        if name in BUILT_IN and name in self._sides:
            return title_of(name)
        return self._label(name) if name in self._variants else name


def the(name: str, article: str = "the") -> str:
    """A side's name. Only the base takes an article."""
    return f"{article} {BASE}" if name == BASE else name
