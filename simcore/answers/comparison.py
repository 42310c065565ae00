"""Did my change matter?"""

from dataclasses import replace

from simcore.analysis.pairing import Difference, Pairing, paired
from simcore.analysis.summary import Estimate, Estimates
from simcore.answers.exported import changed_tables, house_rules_text
from simcore.answers.result import Columns, Study, as_columns
from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.engine.measure import Measure
from simcore.engine.rulebook import ARRIVED
from simcore.engine.scenario import Scenario
from simcore.questions.request import Request
from simcore.questions.wanted import Wanted, measure_of, unique
from simcore.views.blocks import Block, Heading, Listing, Words, sentences, when
from simcore.views.caveats import some_fail
from simcore.views.rounding import figure, interval, listed, percent, spaced


class Comparison(Study):
    def __init__(
        self, request: Request, base: Scenario, variants: dict[str, Scenario], wanted: Wanted
    ) -> None:
        rulebook = base.rulebook
        arrived = measure_of(rulebook, ARRIVED)
        tallies = [measure_of(rulebook, name) for name in rulebook.tallies if not wanted.metrics]
        measures = unique([arrived, *wanted.first, *tallies])
        pairings, method = paired(base, list(variants.values()), measures, wanted.method)
        self.pairings = dict(zip(variants, pairings, strict=True))
        self._any_fail = any(some_fail(pairing.arrival[2]) for pairing in pairings)
        lead = when(self._any_fail, arrived)
        self._shown = unique([*lead, *wanted.shown, *tallies])
        self._listed = unique([*lead, *wanted.listed, *tallies])
        super().__init__(request.also(vs=list(variants), **wanted.options).by(method))
        self._base, self._variants, self._method = base, variants, method
        books = [variant.rulebook for variant in variants.values()]
        self.inputs = [*self.inputs, *(source for book in books for source in book.sources)]
        self.notes = list(dict.fromkeys(note for book in books for note in book.notes))

    def variant_rules(self) -> dict[str, str]:
        """For each variant with house rules of its own, those rules as a file's text."""
        return {
            name: house_rules_text(variant.rulebook, changed_tables(variant.rulebook))
            for name, variant in self._variants.items()
            if variant.rulebook.sources != self.request.rulebook.sources
        }

    def _play(self, measures: list[Measure]) -> None:
        """Measures that were not needed at first are replayed from the seed."""
        played = next(iter(self.pairings.values())).differences
        if missing := [measure for measure in measures if measure.name not in played]:
            missing = unique([measure_of(self._base.rulebook, ARRIVED), *missing])
            more, _ = paired(self._base, list(self._variants.values()), missing, self._method)
            self.pairings = {
                name: replace(old, differences={**new.differences, **old.differences})
                for (name, old), new in zip(self.pairings.items(), more, strict=True)
            }

    def columns(self) -> Columns:
        self._play(self._listed)
        rows = [
            (variant, m.name, d.base, d.value, d.change.value, d.change.low, d.change.high)
            for variant, pairing in self.pairings.items()
            for m in self._listed
            for d in [pairing.differences[m.name]]
        ]
        return as_columns(["variant", "metric", "base", "value", "difference", "low", "high"], rows)

    def _verdict(self, pairing: Pairing) -> str:
        changed, unclear, same = [], [], []
        for measure in self._shown:
            difference, name = pairing.differences[measure.name], spaced(measure.name)
            name = "the chance of arriving" if measure.name == ARRIVED else name
            change = difference.change
            if difference.is_clear:
                size = figure(change, measure.is_share, "+").lstrip("+-")
                changed.append(f"{'raises' if change.value > 0 else 'lowers'} {name} by {size}")
            elif change.half_width == 0:
                same.append(name)
            elif change.value == change.value:
                unclear.append(name)
        said = when(changed, f"It {listed(changed)}.")
        said += when(unclear, f"For {listed(unclear)} it is too close to call.")
        said += when(same, f"It makes no difference to {listed(same)}.")
        before, after, both = pairing.arrival
        if some_fail(both):
            over = f"the {percent(both)} that arrive under both"
            over = "the journeys that arrive on each side" if self.is_exact else over
            said.insert(0, f"{percent(after)} arrive, against {percent(before)}.")
            said.append(f"Means are over {over}.")
        return " ".join(said)

    def _row(self, measure: Measure, difference: Difference) -> list[str]:
        change, is_share = difference.change, measure.is_share
        # Each side alone is less sure than the difference, so it never gets more digits than usual.
        half = max(change.half_width, 0.001 if is_share else abs(difference.base) / 300)
        sides = [Estimate(v, v - half, v + half) for v in (difference.base, difference.value)]
        doubt = when(not self.is_exact, interval(change, is_share, "+"))
        shown = [figure(side, is_share) for side in sides]
        return [spaced(measure.name), *shown, figure(change, is_share, "+"), *doubt]

    def body(self) -> list[Block]:
        header = ["", "base", "variant", "change", *when(not self.is_exact, "95% interval")]
        blocks: list[Block] = []
        for variant, pairing in self.pairings.items():
            rows = [self._row(m, pairing.differences[m.name]) for m in self._shown]
            verdict = Words(self._verdict(pairing))
            blocks += [Heading(f"With {variant}"), verdict, Listing(header, rows)]
        return blocks

    def small_print(self) -> str:
        same_dice = "" if self.is_exact else "Base and variants play the same dice."
        return sentences(same_dice, self.method_words, *self.request.assumptions)

    def charts(self) -> Charts:
        each = {m.name: lambda m=m: self._chart([m]) for m in self._listed}
        return {"changes": lambda: self._chart(self._shown[:6])} | each

    def _chart(self, measures: list[Measure]) -> Chart:
        self._play(measures)
        shown = dict(list(self.pairings.items())[:30])
        panels = []
        for measure in measures:
            changes = [pairing.differences[measure.name].change for pairing in shown.values()]
            texts = [figure(change, measure.is_share, "+") for change in changes]
            x = Axis(f"change in {spaced(measure.name)}", measure.is_share)
            panels.append(BarPanel(list(shown), {"": Estimates.stacked(changes)}, texts, x=x))
        least = min(pairing.arrival[2] for pairing in shown.values())
        caption = sentences(
            "Whiskers are 95% intervals of the difference." * (not self.is_exact),
            f"Means are over journeys that arrive: as few as {percent(least)}." * self._any_fail,
        )
        size = (6.0, 1.0 + 0.36 * len(shown))
        return Chart("What each change does", panels, size, caption=caption)
