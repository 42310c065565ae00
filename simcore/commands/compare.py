"""Did my change matter?"""

from simcore.analysis.pairing import Difference, Pairing, paired
from simcore.analysis.summary import Estimate
from simcore.commands.export import changed_tables, house_rules_text
from simcore.commands.figures import some_fail
from simcore.commands.house_rules import Rules, Tables
from simcore.commands.method import Count, Precision, Texts, method_of
from simcore.commands.request import Request, SystemName, request
from simcore.commands.result import Charts, Columns, Study, as_columns
from simcore.commands.variants import Variants, variants_of, with_tallies_shared
from simcore.commands.wanted import Wanted, measure_of, unique, wanted
from simcore.engine.measure import Measure
from simcore.engine.rulebook import ARRIVED
from simcore.engine.scenario import Scenario
from simcore.plots.chart import Chart, panel
from simcore.views.blocks import Block, Heading, Listing, Words, when
from simcore.views.rounding import figure, interval, listed, percent, spaced

USUAL_N = 100_000


def compare(
    system: SystemName,
    *,
    vs: Variants | None = None,
    n: Count | None = None,
    seed: Count = 0,
    precision: Precision = None,
    exact: bool = False,
    metric: Texts = None,
    chance: Texts = None,
    rules: Rules = None,
    table: Tables = None,
    workers: Count | None = None,
    **settings: object,
) -> "Comparison":
    """Play each variant on the same dice as the base, and measure the differences."""
    asked = request("compare", system, settings, rules, table)
    variants = variants_of(asked.scenario, vs)
    base, *others = with_tallies_shared([asked.scenario, *variants.values()])
    method = method_of(USUAL_N, n, seed, workers, exact, precision)
    return Comparison(
        asked,
        base,
        dict(zip(variants, others, strict=True)),
        wanted(base.rulebook, metric, chance, method),
    )


class Comparison(Study):
    def __init__(
        self, request: Request, base: Scenario, variants: dict[str, Scenario], wanted: Wanted
    ) -> None:
        rulebook = base.rulebook
        arrived = measure_of(rulebook, ARRIVED)
        tallies = (
            [] if wanted.metrics else [measure_of(rulebook, name) for name in rulebook.tallies]
        )
        measures = unique([arrived, *wanted.listed, *tallies])
        pairings, method = paired(base, list(variants.values()), measures, wanted.method)
        self.pairings = dict(zip(variants, pairings, strict=True))
        self._any_fail = any(some_fail(pairing.arrival[2]) for pairing in pairings)
        lead = when(self._any_fail, arrived)
        self._shown = unique([*lead, *wanted.shown, *tallies])
        self._listed = unique([*lead, *wanted.listed, *tallies])
        asked = {"metric": wanted.metrics, "chance": wanted.chances}
        names = {option: [measure.name for measure in some] for option, some in asked.items()}
        super().__init__(request.also(vs=list(variants), **names).by(method))
        self._variants = variants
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

    def columns(self) -> Columns:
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
        sentences = when(changed, f"It {listed(changed)}.")
        sentences += when(unclear, f"For {listed(unclear)} it is too close to call.")
        sentences += when(same, f"It makes no difference to {listed(same)}.")
        before, after, both = pairing.arrival
        if some_fail(both):
            over = (
                "the journeys that arrive on each side"
                if self.request.options.get("exact")
                else f"the {percent(both)} that arrive under both"
            )
            sentences.insert(0, f"{percent(after)} arrive, against {percent(before)}.")
            sentences.append(f"Means are over {over}.")
        return " ".join(sentences)

    def _row(self, measure: Measure, difference: Difference) -> list[str]:
        change, is_share = difference.change, measure.is_share
        # Each side alone is less sure than the difference, so it never gets more digits than usual.
        half = max(change.half_width, 0.001 if is_share else abs(difference.base) / 300)
        sides = [Estimate(v, v - half, v + half) for v in (difference.base, difference.value)]
        doubt = when(not self.request.options.get("exact"), interval(change, is_share, "+"))
        shown = [figure(side, is_share) for side in sides]
        return [spaced(measure.name), *shown, figure(change, is_share, "+"), *doubt]

    def blocks(self) -> list[Block]:
        exact = self.request.options.get("exact")
        header = ["", "base", "variant", "change", *when(not exact, "95% interval")]
        blocks: list[Block] = [Heading(self.request.subject)]
        for variant, pairing in self.pairings.items():
            rows = [self._row(m, pairing.differences[m.name]) for m in self._shown]
            blocks += [
                Heading(f"With {variant}"),
                Words(self._verdict(pairing)),
                Listing(header, rows),
            ]
        same_dice = when(not exact, "Base and variants play the same dice.")
        small_print = [*same_dice, self.method_words, *self.request.assumptions]
        return [*blocks, Words(" ".join(small_print), quiet=True)]

    def charts(self) -> Charts:
        each = {m.name: lambda m=m: self._chart([m]) for m in self._listed}
        return {"changes": lambda: self._chart(self._shown[:6])} | each

    def _chart(self, measures: list[Measure]) -> Chart:
        shown = dict(list(self.pairings.items())[:30])
        panels = []
        for measure in measures:
            changes = [pairing.differences[measure.name].change for pairing in shown.values()]
            texts = [figure(change, measure.is_share, "+") for change in changes]
            bars, unit = {"": Estimate.stacked(changes)}, f"change in {spaced(measure.name)}"
            panels.append(
                panel(
                    "rankings.bars", list(shown), bars, unit, is_share=measure.is_share, texts=texts
                )
            )
        least = min(pairing.arrival[2] for pairing in shown.values())
        caption = (
            ("Whiskers are 95% intervals of the difference.")
            if not self.request.options.get("exact")
            else ""
        )
        caption += (
            (f" Means are over journeys that arrive: as few as {percent(least)}.")
            if self._any_fail
            else ""
        )
        return Chart(
            "What each change does", panels, (6.0, 1.0 + 0.36 * len(shown)), caption=caption
        )
