"""The policies that no other beats on every cost."""

import numpy as np

from simcore.analysis.advice import RELIABLE
from simcore.analysis.answers import Method
from simcore.analysis.tradeoffs import TradeOff, declared_figures, reliable, trade_off
from simcore.answers.figures import swept_columns
from simcore.answers.result import Columns, Study
from simcore.charts.chart import Charts
from simcore.charts.tradeoffs import trade_offs
from simcore.engine.scenario import Scenario, spelled
from simcore.engine.settings import written
from simcore.engine.system import Policies
from simcore.questions.request import Request
from simcore.views.blocks import Block, Listing, sentences, when
from simcore.views.caveats import SURVIVORS, some_fail
from simcore.views.rounding import column, listed, percent


def policy_words(request: Request, scenario: Scenario) -> str:
    """Such as "rush, hunt if rations < party"."""
    words = []
    for name in request.sweep.swept:
        value = scenario.given[name]
        if value is True:
            words.append(name)
        elif hasattr(value, "tree"):
            words.append(f"{name} if {written(value)}")
        elif value is not False:
            words.append(spelled({name: value}))
    holds_some = any(value is not False for value in _held_options(request))
    return ", ".join(words) or ("no other options" if holds_some else "no options")


def _held_options(request: Request) -> list[object]:
    advice = request.rulebook.system.advice
    options = advice.candidates if isinstance(advice, Policies) else {}
    return [value for name, value in request.sweep.fixed.items() if name in options]


class Front(Study):
    def __init__(self, request: Request, method: Method) -> None:
        super().__init__(request.by(method))
        policies = request.rulebook.system.advice
        assert isinstance(policies, Policies)
        self._formulas = policies.costs
        costs = declared_figures(request.rulebook, policies.costs)
        self.trade: TradeOff = trade_off(request.sweep.scenarios, costs, method)
        first = next(iter(self.trade.costs.values())).value
        self._order = np.lexsort((np.nan_to_num(first, nan=np.inf), ~self.trade.on_front))
        shown = self.trade.distinct_front([len(self._name(place)) for place in range(len(first))])
        self._front = [int(place) for place in self._order if shown[place]]

    @property
    def method_words(self) -> str:
        if self.is_exact:
            return super().method_words
        least, most, seed = self.trade.n.min(), self.trade.n.max(), self.request.options["seed"]
        return f"{least:,} journeys each, and {most:,} for those near the front; seed {seed}."

    def _name(self, place: int) -> str:
        return policy_words(self.request, self.request.sweep.scenarios[place])

    def columns(self) -> Columns:
        trade, order = self.trade, self._order
        scenarios = [self.request.sweep.scenarios[place] for place in order]
        costs = {f"mean({self._formulas[k]})": cost.value[order] for k, cost in trade.costs.items()}
        figures = {"meets": trade.on_front[order], **costs, "arrived": trade.arrival[order]}
        return swept_columns(self.request, scenarios) | figures

    def verdict(self) -> str:
        trade, front = self.trade, self._front
        if not front:
            return "No party arrives under any of these policies."
        best = [
            f"For the least {name}: {self._name(front[cost.value[front].argmin()])}."
            for name, cost in trade.costs.items()
        ]
        verdict = (
            f"Of {len(self.request.sweep.scenarios)} policies, these {len(front)} make the "
            f"Pareto front: no other is better in all of {listed(list(trade.costs))}. "
            + " ".join(best)
            if len(front) > 1
            else f"One policy makes the Pareto front: {self._name(front[0])}."
        )
        surest = trade.arrival.max()
        warning = f"At best only {percent(surest)} arrive. " if surest < RELIABLE else ""
        return warning + verdict

    def body(self) -> list[Block]:
        trade, front = self.trade, self._front
        columns = [column(cost.at(front)) for cost in trade.costs.values()]
        rows = [
            [
                f"{number}. {self._name(place)}",
                *(texts[number - 1] for texts in columns),
                percent(trade.arrival[place]),
            ]
            for number, place in enumerate(front, start=1)
        ]
        return when(front, Listing(["policy", *trade.costs, "arrive"], rows))

    def small_print(self) -> str:
        if not self._front:
            return ""
        meanings = [f"{k} is {formula}" for k, formula in self._formulas.items() if k != formula]
        unsure = np.count_nonzero(~reliable(self.trade.arrival))
        return sentences(
            *when(meanings, f"Figures are means: {listed(meanings)}."),
            *when(unsure, f"{unsure} policies are left out because too many parties never arrive."),
            SURVIVORS * some_fail(self.trade.arrival[self._front].min()),
            "Of policies that are too close to tell apart, the simplest is shown.",
            self.method_words,
        )

    def charts(self) -> Charts:
        return {"tradeoff": lambda: trade_offs(self.trade, {n: self._name(n) for n in self._front})}
