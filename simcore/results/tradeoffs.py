"""What `advise` finds with no goal: a ladder of difficulty, or the policies that none beats."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from simcore.analysis.advice import RELIABLE
from simcore.analysis.robustness import Replay
from simcore.analysis.tradeoffs import (
    TradeOff,
    declared_figures,
    relabelled,
    reliable,
    retraded,
    rungs,
    trade_off,
)
from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.charts.tradeoffs import trade_offs
from simcore.model.system import Ladder, Policies
from simcore.prose import listed, spaced
from simcore.questions.request import Request
from simcore.questions.wanted import measure_of
from simcore.render import verdicts
from simcore.render.blocks import Block, Listing, sentences, when
from simcore.render.rounding import column, number, percent
from simcore.render.words import SURVIVORS, noun, some_fail
from simcore.results.advice import Candidates
from simcore.results.figures import after_swept
from simcore.results.result import Columns
from simcore.stats.estimation import Method, answer

_MOST_NAMED = 3
#: The journey's length goes by this name, since a cost may be headed with its own.
_LENGTH = "_length"


class LadderAdvice(Candidates):
    def __init__(self, request: Request, method: Method) -> None:
        super().__init__(request.by(method))
        system = request.rulebook.system
        assert isinstance(system.advice, Ladder)
        self._ladder, self._length = system.advice, system.length
        measures = declared_figures(request.rulebook, self._ladder.figures)
        measures.append(replace(measure_of(request.rulebook, self._length), name=_LENGTH))
        self.answers = answer(self.scenarios, measures, method)
        self.labels = rungs(self.answers, self._ladder)

    @cached_property
    def replays(self) -> list[Replay[dict[int, str]]]:
        return relabelled(self.answers, self._ladder)

    def _names(self) -> list[str]:
        return [", ".join(self.cells(place)) for place in range(len(self.scenarios))]

    def columns(self) -> Columns:
        answers = self.answers
        means = {name: answers.mean(name).value for name in self._ladder.figures}
        means[f"mean({self._length})"] = answers.mean(_LENGTH).value
        means[f"p95({self._length})"] = answers.summary(_LENGTH).p95
        judged = {"meets": [True] * len(self.labels), "label": self.labels}
        swept = self.swept_columns(range(len(self.scenarios)))
        return after_swept(swept, judged | means | {"arrived": answers.arrival})

    @property
    def thresholds(self) -> str:
        rungs = [
            f"{label} up to {' and '.join(map(number, most))}"
            for label, most in self._ladder.rungs.items()
            if all(map(math.isfinite, most))
        ]
        return (
            f"Labels go by mean {listed(list(self._ladder.figures))}: {'; '.join(rungs)}. Beyond "
            f"that, or if over 1% never arrive, it is {list(self._ladder.rungs)[-1]}."
        )

    def verdict(self) -> str:
        names, swept = self._names(), list(self.request.sweep.swept)
        groups = [
            f"{label} at {listed([names[i] for i, at in enumerate(self.labels) if at == label])}"
            for label in self._ladder.rungs
            if label in self.labels
        ]
        is_simple = len(swept) == 1 and len(names) <= 20
        as_set = f"By {swept[0]}, this trip is {'; '.join(groups)}." if is_simple else ""
        return self._turn(as_set) or as_set

    def turn(self) -> str:
        return self._turn("")

    def _turn(self, as_set: str) -> str:
        def changes(labels: dict[int, str]) -> str:
            said = [f"{self.name(place)} is {label}" for place, label in labels.items()]
            more = len(said) - _MOST_NAMED
            return listed(said if more < 2 else [*said[:_MOST_NAMED], f"{more} more change"])

        said = verdicts.grouped((r.reading, changes(r.found)) for r in self.replays if r.found)
        return sentences(*when(said, f"How hard it is {verdicts.DEPENDS}.", as_set), *said)

    def body(self) -> list[Block]:
        answers, names, unit = self.answers, self._names(), spaced(self._length)
        swept, fails = ", ".join(self.request.sweep.swept), some_fail(answers.arrival.min())
        length = answers.summary(_LENGTH)
        columns = [column(answers.mean(heading)) for heading in self._ladder.figures]
        rows = [
            [
                name,
                self.labels[place],
                *(texts[place] for texts in columns),
                number(length.p50[place]),
                number(length.p95[place]),
                *when(fails, percent(answers.arrival[place])),
            ]
            for place, name in enumerate(names)
        ]
        header = [swept, "feels", *self._ladder.figures, f"median {unit}", "19 in 20 by"]
        return [Listing([*header, *when(fails, "arrive")], rows, 2)]

    def small_print(self) -> str:
        survivors = SURVIVORS * some_fail(self.answers.arrival.min())
        return sentences(
            self.thresholds,
            self.folded_words,
            survivors,
            self.method_words,
            self.reading_words,
            *self.request.assumptions,
        )

    def charts(self) -> Charts:
        return {"ladder": self._chart}

    def _chart(self) -> Chart:
        names = [f"{self.label(place)}: {label}" for place, label in enumerate(self.labels)]
        panels = [
            BarPanel(names, {"": mean}, column(mean), x=Axis(f"mean {name}"))
            for name in self._ladder.figures
            for mean in [self.answers.mean(name)]
        ]
        survivors = SURVIVORS * some_fail(self.answers.arrival.min())
        caption = sentences(self.thresholds, survivors, self.for_a_chart(self.turn()))
        swept = listed(list(map(spaced, self.swept))) or "trip"
        size = (4.6, min(1.2 + 0.28 * len(names), 20))
        return Chart(f"How hard each {swept} is", panels, size, caption=caption)


class ParetoFront(Candidates):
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
        said = verdicts.grouped((reading, words) for reading, words in turns if words)
        return sentences(*when(said, f"The best policy {verdicts.DEPENDS}.", as_set), *said)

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
