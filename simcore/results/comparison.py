"""Did my change matter? For one base."""

from simcore.analysis.pairing import Difference, Pairing
from simcore.charts.chart import Axis, BarPanel, Chart
from simcore.compiler.measure import Measure
from simcore.prose import spaced
from simcore.render.blocks import Block, Heading, Listing, Words, sentences, when
from simcore.render.differences import both_sides, effects, subject, verdict_on
from simcore.render.rounding import interval, rounded
from simcore.results.pairings import Pairings
from simcore.stats.summary import Estimates

_CHARTED = 30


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
        shown = dict(list(self._with(measures).items())[:_CHARTED])
        names, panels = list(map(self._label, shown)), []
        for measure in measures:
            changes = [pairing.differences[measure.name].change for (pairing,) in shown.values()]
            texts = [rounded(change, measure.is_share, "+") for change in changes]
            x = Axis(f"change in {subject(measure)}", measure.is_share)
            panels.append(BarPanel(names, {"": Estimates.stacked(changes)}, texts, x=x))
        size = (6.0, 1.0 + 0.36 * len(shown))
        return Chart("What each change does", panels, size, caption=self._caption)
