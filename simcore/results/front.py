"""The policies that no other beats on every cost."""

from functools import cached_property

import numpy as np

from simcore.analysis.advice import RELIABLE
from simcore.analysis.readings import Replay
from simcore.analysis.tradeoffs import TradeOff, declared_figures, reliable, retraded, trade_off
from simcore.charts.chart import Chart, Charts
from simcore.charts.tradeoffs import trade_offs
from simcore.model.system import Policies
from simcore.prose import listed
from simcore.questions.request import Request
from simcore.render import readings
from simcore.render.blocks import Block, Listing, sentences, when
from simcore.render.caveats import SURVIVORS, some_fail
from simcore.render.rounding import column, percent
from simcore.render.words import noun
from simcore.results.candidates import Candidates
from simcore.results.figures import after_swept
from simcore.results.result import Columns
from simcore.stats.estimation import Method


class Front(Candidates):
    def __init__(self, request: Request, method: Method) -> None:
        super().__init__(request.by(method))
        policies = request.rulebook.system.advice
        assert isinstance(policies, Policies)
        self._formulas, self._method = policies.costs, method
        self._costs = declared_figures(request.rulebook, policies.costs)
        self.trade: TradeOff = trade_off(self.scenarios, self._costs, method)
        first = next(iter(self.trade.costs.values())).value
        self._order = np.lexsort((np.nan_to_num(first, nan=np.inf), ~self.trade.on_front))
        self._labels = list(map(self.label, range(len(first))))
        shown = self.trade.distinct_front(list(map(len, self._labels)))
        #: On the front or off it, the plain policy is what the others are judged by.
        self._plain = [
            place
            for place, label in enumerate(self._labels)
            if label == policies.plain and self.trade.arrival[place]
        ]
        shown[self._plain] = self.trade.on_front[self._plain]
        self._front = [int(place) for place in self._order if shown[place]]

    @cached_property
    def replays(self) -> list[Replay[TradeOff]]:
        return retraded(self.scenarios, self._costs, self._method) if self._front else []

    @property
    def method_words(self) -> str:
        if self.is_exact:
            return super().method_words
        least, most, seed = self.trade.n.min(), self.trade.n.max(), self.request.options["seed"]
        played = f"{least:,} {noun(self.request.rulebook)}s"
        return f"{played} each, and {most:,} for those near the front; seed {seed}."

    def columns(self) -> Columns:
        trade, order = self.trade, self._order
        costs = {f"mean({self._formulas[k]})": cost.value[order] for k, cost in trade.costs.items()}
        figures = {"meets": trade.on_front[order], **costs, "arrived": trade.arrival[order]}
        return after_swept(self.swept_columns(order), figures)

    def verdict(self) -> str:
        return self._turn(self._as_set()) or self._as_set()

    def _as_set(self) -> str:
        trade, front = self.trade, self._front
        if not front:
            return "No party arrives under any of these policies."
        best = [f"For the least {cost}: {self._labels[trade.least(cost)]}." for cost in trade.costs]
        unbeaten = (
            f"Of {len(self.scenarios)} policies, these {len(front)} sum up the Pareto front: no "
            f"other is better in all of {listed(list(trade.costs))}."
        )
        only = f"One policy makes the Pareto front: {self._labels[front[0]]}."
        surest = trade.arrival.max()
        warning = when(surest < RELIABLE, f"At best only {percent(surest)} arrive.")
        return sentences(*warning, *([unbeaten, *best] if len(front) > 1 else [only]))

    def turn(self) -> str:
        return self._turn("")

    def _turn(self, as_set: str) -> str:
        def changes(other: TradeOff) -> str:
            if not other.on_front.any():
                return "no party arrives"
            beaten = [cost for cost in other.costs if other.is_beaten(self.trade.least(cost), cost)]
            return listed([f"the least {c} is with {self._labels[other.least(c)]}" for c in beaten])

        turns = ((replay.reading, changes(replay.found)) for replay in self.replays)
        said = readings.grouped((reading, words) for reading, words in turns if words)
        return sentences(*when(said, f"The best policy {readings.DEPENDS}.", as_set), *said)

    def body(self) -> list[Block]:
        behind = [place for place in self._plain if place not in self._front]
        trade, places = self.trade, [*self._front, *behind]
        names = [f"{number}. {self._labels[place]}" for number, place in enumerate(self._front, 1)]
        names += [f"({self._labels[place]}, off the front)" for place in behind]
        columns = [column(cost.at(places)) for cost in trade.costs.values()]
        rows = list(zip(names, *columns, map(percent, trade.arrival[places]), strict=True))
        return when(self._front, Listing(["policy", *trade.costs, "arrive"], rows))

    def small_print(self) -> str:
        if not self._front:
            return ""
        meanings = [f"{k} is {formula}" for k, formula in self._formulas.items() if k != formula]
        unsure = np.count_nonzero(~reliable(self.trade.arrival))
        return sentences(
            *when(meanings, f"Figures are means: {listed(meanings)}."),
            *when(unsure, f"Policies left out because too many parties never arrive: {unsure}."),
            SURVIVORS * some_fail(self.trade.arrival[self._front].min()),
            "Of policies that are nearly alike, the simplest is shown; --format csv has them all.",
            self.folded_words,
            self.method_words,
            self.reading_words,
        )

    def charts(self) -> Charts:
        return {"tradeoff": self._chart}

    def _chart(self) -> Chart:
        front, plain = ({p: self._labels[p] for p in some} for some in (self._front, self._plain))
        return trade_offs(self.trade, front, plain, self._formulas, self.for_a_chart(self.turn()))
