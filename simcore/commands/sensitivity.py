"""Which setting or row matters most?"""

from functools import partial

from simcore.analysis.answers import Method
from simcore.analysis.sensitivity import Lever, levers
from simcore.analysis.summary import Estimate
from simcore.commands.figures import some_fail
from simcore.commands.house_rules import Rules, Tables
from simcore.commands.method import Count, Precision, Texts, method_of
from simcore.commands.request import Request, SystemName, request
from simcore.commands.result import Charts, Columns, Study, as_columns
from simcore.commands.wanted import unique, wanted
from simcore.engine.measure import Measure
from simcore.errors import InputError
from simcore.plots.chart import Chart, panel
from simcore.views.blocks import Block, Heading, Listing, Words, when
from simcore.views.rounding import figure, interval, number, percent, spaced

USUAL_N = 30_000
_SHOWN = 20


def sensitivity(
    system: SystemName,
    *,
    metric: Texts = None,
    chance: Texts = None,
    n: Count | None = None,
    seed: Count = 0,
    precision: Precision = None,
    rules: Rules = None,
    table: Tables = None,
    workers: Count | None = None,
    **settings: object,
) -> "Sensitivity":
    """Rank one step in each numeric setting, and the removal of each table row's effect."""
    asked = request("sensitivity", system, settings, rules, table)
    method = method_of(USUAL_N, n, seed, workers, precision=precision)
    about = wanted(asked.rulebook, metric, chance, method)
    measures = unique([*about.metrics, *about.chances, *about.precise]) or about.shown[:1]
    if len(measures) > 1:
        raise InputError("sensitivity ranks by one figure. Give one --metric or one --chance.")
    return Sensitivity(asked.also(metric=measures[0].name), measures[0], about.method)


class Sensitivity(Study):
    def __init__(self, request: Request, measure: Measure, method: Method) -> None:
        self._measure = measure
        self.levers, method = levers(request.scenario, measure, method)
        super().__init__(request.by(method))

    def columns(self) -> Columns:
        rows = [
            (
                x.kind,
                x.name,
                x.step,
                self._measure.name,
                d.base,
                d.value,
                c.value,
                c.low,
                c.high,
                x.arrival[1],
            )
            for x in self.levers
            for d, c in [(x.difference, x.difference.change)]
        ]
        names = [
            "kind",
            "name",
            "step",
            "metric",
            "base",
            "value",
            "difference",
            "low",
            "high",
            "arrived",
        ]
        return as_columns(names, rows)

    @property
    def _any_fail(self) -> bool:
        return any(some_fail(min(lever.arrival)) for lever in self.levers)

    @property
    def _survivors(self) -> str:
        is_needed = self._any_fail and not self._measure.is_share
        return (
            ("Changes are over the journeys that arrive both with and without them.")
            if is_needed
            else ""
        )

    @staticmethod
    def _name(lever: Lever) -> str:
        return f"{lever.name} {lever.step}" if lever.kind == "setting" else f"without {lever.name}"

    def blocks(self) -> list[Block]:
        is_share, what = self._measure.is_share, spaced(self._measure.name)
        telling = [x for x in self.levers if x.difference.is_clear or x.strands_all]
        shown = telling[:_SHOWN]
        rows = [
            [
                self._name(lever),
                figure(lever.difference.change, is_share, "+"),
                interval(lever.difference.change, is_share, "+"),
                *when(self._any_fail, percent(lever.arrival[1])),
            ]
            for lever in shown
        ]
        first = next((x for x in self.levers if x.difference.is_clear), None)
        verdict = f"No single change clearly moves {what}."
        if first:
            base = (percent if is_share else number)(first.difference.base)
            change = figure(first.difference.change, is_share, "+")
            verdict = f"What moves {what} most is {self._name(first)}: {change}, from {base}."
        small_print = [
            f"Of {len(self.levers)} changes, {len(self.levers) - len(telling)} do too little "
            "to call; --format csv lists all. Each plays the same dice as the base.",
            self._survivors,
            self.method_words,
        ]
        header = ["change", what, "95% interval", *when(self._any_fail, "arrive")]
        return [
            Heading(self.request.subject),
            Words(verdict),
            *when(rows, Listing(header, rows)),
            Words(" ".join(filter(None, small_print)), quiet=True),
        ]

    def charts(self) -> Charts:
        return {"tornado": partial(self._tornado, 16)}

    def _tornado(self, most: int) -> Chart:
        names = list(dict.fromkeys(lever.name for lever in self.levers))[:most]
        found = {(lever.name, lever.step): lever.difference.change for lever in self.levers}
        keys = {
            "+1": "setting one higher",
            "-1": "setting one lower",
            "removed": "row's effect removed",
        }
        bars = {
            key: Estimate.stacked([found.get((name, step), Estimate(0, 0, 0)) for name in names])
            for step, key in keys.items()
        }
        what, is_share = spaced(self._measure.name), self._measure.is_share
        tornado = panel(
            "rankings.bars", names, bars, f"change in {what}", is_share=is_share, overlaid=True
        )
        caption = f"Whiskers are 95% intervals of the difference. {self._survivors}"
        return Chart(
            f"What moves {what} most", [tornado], (7.5, 1.2 + 0.3 * len(names)), caption=caption
        )
