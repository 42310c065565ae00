"""Which setting or row matters most?"""

from dataclasses import astuple
from functools import partial

from simcore.analysis.sensitivity import Lever, levers
from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.compiler.measure import Measure
from simcore.prose import spaced
from simcore.questions.request import Request
from simcore.render.blocks import Block, Listing, sentences, when
from simcore.render.rounding import interval, number, percent, rounded
from simcore.render.words import formula_words, some_fail
from simcore.results.result import Columns, Study, as_columns
from simcore.stats.estimation import Method
from simcore.stats.summary import Estimate, Estimates

_SHOWN = 20
#: A change under this share of the biggest is too slight to draw.
_SLIGHT = 0.04


class Sensitivity(Study):
    def __init__(self, request: Request, measure: Measure, method: Method) -> None:
        self._measure = measure
        self.levers, method = levers(request.scenario, measure, method)
        super().__init__(request.by(method))

    def columns(self) -> Columns:
        rows = []
        for x in self.levers:
            sizes = x.difference.base, x.difference.value, *astuple(x.difference.change)
            rows.append((x.kind, x.name, x.step, self._measure.name, *sizes, x.arrival.variant))
        figures = ["base", "value", "difference", "low", "high", "arrived"]
        return as_columns(["kind", "name", "step", "metric", *figures], rows)

    @property
    def _any_fail(self) -> bool:
        return any(some_fail(min(x.arrival.base, x.arrival.variant)) for x in self.levers)

    @property
    def _survivors(self) -> str:
        is_needed = self._any_fail and not self._measure.counts_all
        return "Changes are over the journeys that arrive both with and without them." * is_needed

    @staticmethod
    def _name(lever: Lever) -> str:
        return f"{lever.name} {lever.step}" if lever.kind == "setting" else f"without {lever.name}"

    @property
    def _telling(self) -> list[Lever]:
        return [lever for lever in self.levers if lever.difference.is_clear or lever.strands_all]

    def body(self) -> list[Block]:
        is_share, what = self._measure.is_share, spaced(self._measure.name)
        rows = [
            [
                self._name(lever),
                rounded(lever.difference.change, is_share, "+"),
                interval(lever.difference.change, is_share, "+"),
                *when(self._any_fail, percent(lever.arrival.variant)),
            ]
            for lever in self._telling[:_SHOWN]
        ]
        header = ["change", what, "95% interval", *when(self._any_fail, "arrive")]
        return when(rows, Listing(header, rows))

    def verdict(self) -> str:
        is_share, what = self._measure.is_share, spaced(self._measure.name)
        first = next((x for x in self.levers if x.difference.is_clear), None)
        if not (self._measure.counts_all or any(x.arrival.both for x in self.levers)):
            return f"No party arrives, so no change in {what} can be measured."
        if not first:
            return f"No single change clearly moves {what}."
        base = (percent if is_share else number)(first.difference.base)
        change = rounded(first.difference.change, is_share, "+")
        return f"What moves {what} most is {self._name(first)}: {change}, from {base}."

    def small_print(self) -> str:
        hidden = len(self.levers) - len(self._telling)
        slight = (
            f"Of {len(self.levers)} changes, {hidden} {'does' if hidden == 1 else 'do'} too little"
        )
        return sentences(
            *when(hidden, f"{slight} to call; --format csv lists all."),
            "Each change plays the same dice as the base.",
            self._survivors,
            self.method_words,
            *self.request.assumptions,
        )

    def charts(self) -> Charts:
        return {"tornado": partial(self._tornado, 16)}

    def _tornado(self, most: int) -> Chart:
        clear = [lever for lever in self.levers if lever.difference.is_clear] or self.levers[:1]
        least = _SLIGHT * abs(clear[0].difference.change.value)
        large = [lever for lever in clear if not abs(lever.difference.change.value) < least]
        names = list(dict.fromkeys(lever.name for lever in large))[:most]
        found = {(lever.name, lever.step): lever.difference.change for lever in self.levers}
        keys = {
            "+1": "setting one higher",
            "-1": "setting one lower",
            "removed": "row does nothing",
        }
        bars = {
            key: Estimates.stacked([found.get((name, step), Estimate(0, 0, 0)) for name in names])
            for step, key in keys.items()
            if any((name, step) in found for name in names)
        }
        what, is_share = spaced(self._measure.name), self._measure.is_share
        tornado = BarPanel(
            list(map(formula_words, names)),
            bars,
            is_overlaid=True,
            x=Axis(f"change in {what}", is_share),
        )
        caption = sentences(
            "Slight or unclear changes are left out. Whiskers are 95% intervals of the difference.",
            self._survivors,
        )
        return Chart(
            f"What moves {what} most", [tornado], (7.5, 1.2 + 0.3 * len(names)), caption=caption
        )
