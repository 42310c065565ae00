"""The candidates ranked by a goal, and the verdict in words."""

import numpy as np

from simcore.analysis.advice import Aim, Candidate, ranked
from simcore.analysis.answers import Method
from simcore.analysis.goals import Goal
from simcore.analysis.summary import Estimate, Estimates
from simcore.answers.figures import swept_columns
from simcore.answers.result import Columns, Study
from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.engine.scenario import Scenario, spelled
from simcore.engine.settings import written
from simcore.formulas.tree import Figure
from simcore.questions.request import Request
from simcore.views.blocks import Block, Listing, sentences, when
from simcore.views.caveats import SURVIVORS, some_fail
from simcore.views.rounding import figure, listed, number, percent

_SHOWN = 10


class Advice(Study):
    def __init__(
        self,
        request: Request,
        requirements: list[Goal],
        objective: Goal | None,
        maximize: bool,
        method: Method,
    ) -> None:
        super().__init__(request.by(method))
        self._requirements, self._objective, self._maximize = requirements, objective, maximize
        self.ranking = ranked(
            request.sweep.scenarios, Aim(requirements, objective, maximize), method
        )
        goals = [*requirements, *filter(None, [objective])]
        self._is_share = {
            asked: measure.is_share and not asked.kind.startswith("p")
            for goal in goals
            for asked, measure in goal.measures.items()
        }

    @property
    def best(self) -> dict[str, object] | None:
        """The swept settings of the winner, or None if no candidate meets the requirements."""
        first = self.ranking.candidates[0]
        columns = swept_columns(self.request, [self._at(first)])
        return {k: v[0] for k, v in columns.items()} if self.ranking.meets(first) else None

    @property
    def method_words(self) -> str:
        first, most = self.request.options.get("n"), max(c.n for c in self.ranking.candidates)
        closer = f" Close calls got up to {most:,}." if first and most > first else ""
        return super().method_words + closer

    @property
    def _any_fail(self) -> bool:
        return any(some_fail(c.arrival.value) for c in self.ranking.candidates)

    def columns(self) -> Columns:
        candidates = self.ranking.candidates
        columns = swept_columns(self.request, [self._at(c) for c in candidates])
        columns["meets"] = list(map(self.ranking.meets, candidates))
        for asked in self._is_share:
            columns[str(asked)] = [c.figures[asked].value for c in candidates]
        if self._any_fail:
            columns["arrived"] = [c.arrival.value for c in candidates]
        return columns

    def _at(self, candidate: Candidate) -> Scenario:
        return self.request.sweep.scenarios[candidate.place]

    def _name(self, candidate: Candidate) -> str:
        given = self._at(candidate).given
        return spelled({name: given[name] for name in self.request.sweep.swept}) or "this trip"

    def _figure(self, candidate: Candidate, asked: Figure) -> str:
        estimate = candidate.figures[asked]
        if asked.kind.startswith("p"):
            return number(estimate.value)
        return figure(estimate, self._is_share[asked])

    def _figures(self, candidate: Candidate) -> str:
        figures = [f"{asked} is {self._figure(candidate, asked)}" for asked in self._is_share]
        arrival = candidate.arrival.value
        return listed(figures + when(some_fail(arrival), f"{percent(arrival)} arrive"))

    def verdict(self) -> str:
        ranking = self.ranking
        best, meeting = ranking.candidates[0], list(filter(ranking.meets, ranking.candidates))
        needs = listed([goal.text for goal in self._requirements])
        figures = f": {self._figures(best)}." if self._figures(best) else "."
        if not meeting:
            least = ranking.least_arrival
            arrives = when(least and self._any_fail, f"at least {percent(least)} arriving")
            asked = " with ".join([*when(needs, needs), *arrives])
            verdict = f"No candidate meets the requirement: {asked}. "
            verdict += f"The nearest is {self._name(best)}{figures}"
        elif self._objective:
            most = f"the {'highest' if self._maximize else 'lowest'} {self._objective.text}"
            reason = f"{most} with {needs}" if needs else most
            verdict = f"Choose {self._name(best)}, for {reason}{figures}"
        else:
            verdict = f"{len(meeting)} of {len(ranking.candidates)} candidates meet {needs}, "
            verdict += f"such as {self._name(best)}{figures}"
        close = [] if self.is_exact else ranking.close_calls()
        if unsure := [self._name(c) for c in close if c.is_unsure][:3]:
            verdict += f" Whether {listed(unsure)} meets it is still too close to call."
        if rivals := [self._name(c) for c in close if c is not best and not c.is_unsure][:2]:
            verdict += f" Between that and {'; or '.join(rivals)}, it is still too close to call."
        return verdict

    def _cost(self, candidate: Candidate) -> str:
        """How the objective changes if this is chosen in place of the best."""
        with np.errstate(invalid="ignore"):
            change = np.subtract(candidate.cost.value, self.ranking.candidates[0].cost.value)
        change = float(-change if self._maximize else change)
        assert self._objective
        tree = self._objective.formula.tree
        is_share = isinstance(tree, Figure) and self._is_share[tree]
        half = candidate.cost.half_width
        return figure(Estimate(change, change - half, change + half), is_share, "+")

    def body(self) -> list[Block]:
        ranking, swept, fails = self.ranking, list(self.request.sweep.swept), self._any_fail
        rows = [
            [
                *(written(self._at(c).given[name]) for name in swept),
                "too few arrive"
                if not ranking.arrives(c)
                else ("yes" if c.passes else "no") + ("?" if c.is_unsure else ""),
                *(self._figure(c, asked) for asked in self._is_share),
                *([self._cost(c) if place else ""] if self._objective else []),
                *when(fails, percent(c.arrival.value)),
            ]
            for place, c in enumerate(ranking.candidates[:_SHOWN])
        ]
        cost = [f"change in {self._objective.text}"] if self._objective else []
        header = [*swept, "meets", *map(str, self._is_share), *cost, *when(fails, "arrive")]
        return [Listing(header, rows, len(swept) + 1)]

    def small_print(self) -> str:
        hidden, least = len(self.ranking.candidates) - _SHOWN, self.ranking.least_arrival
        return sentences(
            *when(hidden > 0, f"{hidden:,} more are in --format csv."),
            *when(self._any_fail, SURVIVORS),
            *when(self._any_fail and least, f"A candidate counts only if {percent(least)} arrive."),
            self.method_words,
            *self.request.assumptions,
        )

    def charts(self) -> Charts:
        return {"candidates": self._chart} if self._is_share else {}

    def _chart(self) -> Chart:
        shown = self.ranking.candidates[:16]
        names = [self._name(c) + (" (fails)" if not self.ranking.meets(c) else "") for c in shown]
        arrive = [
            f"{percent(c.arrival.value)} arrive" if some_fail(c.arrival.value) else ""
            for c in shown
        ]
        panels = [
            BarPanel(names, {"": figures}, arrive, x=Axis(str(asked), is_share))
            for asked, is_share in self._is_share.items()
            for figures in [Estimates.stacked([c.figures[asked] for c in shown])]
        ]
        caption = f"{self.verdict()} {SURVIVORS * self._any_fail}"
        return Chart(
            "The candidates, best first", panels, (6.4, 1.2 + 0.32 * len(names)), caption=caption
        )
