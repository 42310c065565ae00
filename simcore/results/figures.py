"""What `run` and `sweep` share: the figures of some scenarios, and the words that qualify them."""

from collections.abc import Iterable, Sequence

import numpy as np

from simcore.arrays import Floats
from simcore.charts import journeys
from simcore.charts.chart import Chart
from simcore.compiler.measure import Measure
from simcore.model.settings import plain
from simcore.model.system import ARRIVED
from simcore.prose import listed
from simcore.questions.request import Request
from simcore.questions.wanted import Wanted, measure_of, unique
from simcore.render.blocks import sentences
from simcore.render.rounding import percent
from simcore.render.words import SURVIVORS, some_fail
from simcore.results.result import Columns, Study
from simcore.runtime.scenario import Scenario
from simcore.stats.estimation import Answers, answer
from simcore.stats.summary import COLUMNS, Estimates


def swept_columns(request: Request, scenarios: Sequence[Scenario], repeats: int = 1) -> Columns:
    return {
        name: [v for s in scenarios for v in [plain(s.given[name])] * repeats]
        for name in request.sweep.swept
    }


def after_swept(swept: Columns, figures: Columns) -> Columns:
    """Both, side by side. A setting that has a figure's name, such as `n`, is `n (setting)`."""
    return {k + " (setting)" * (k in figures): v for k, v in swept.items()} | figures


class Figures(Study):
    def __init__(self, request: Request, wanted: Wanted) -> None:
        self.wanted, self.length = wanted, request.rulebook.system.length
        extra = [measure_of(request.rulebook, ARRIVED)]
        self.answers = answer(request.sweep.scenarios, [*wanted.first, *extra], wanted.method)
        self._played = dict.fromkeys(self.answers.measures, self.answers)
        super().__init__(request.also(**wanted.options).by(self.answers.method))

    def play(self, measures: Iterable[Measure]) -> None:
        """Measures that were not needed at first are replayed from the seed, or solved."""
        if missing := [measure for measure in measures if measure.name not in self._played]:
            more = answer(self.answers.scenarios, missing, self.answers.method)
            self._played |= dict.fromkeys(more.measures, more)

    def answers_for(self, measure: Measure) -> Answers:
        self.play([measure])
        return self._played[measure.name]

    def measure(self, text: str) -> Measure:
        return measure_of(self.request.rulebook, text)

    def mean(self, measure: Measure) -> Estimates:
        return self.answers_for(measure).mean(measure.name)

    @property
    def any_fail(self) -> bool:
        return some_fail(self.answers.arrival.min())

    def arrival_chart(self, names: Sequence[str]) -> Chart:
        answers = self.answers_for(self.measure(self.length))
        return journeys.arrival(answers, self.length, names, self.wanted.shown)

    def columns(self) -> Columns:
        measures, scenarios = self.wanted.listed, self.answers.scenarios
        if self.answers.method.exact and self.any_fail:  # there is no n to say how many
            measures = unique([self.measure(ARRIVED), *measures])
        self.play(measures)
        summaries = [self.answers_for(measure).summary(measure.name) for measure in measures]
        figures = {
            column: np.column_stack([getattr(summary, column) for summary in summaries]).ravel()
            for column in COLUMNS
        }
        if not self.answers.method.exact:
            figures["n"] = figures["n"].astype(np.int64)
        names = [measure.name for measure in measures] * len(scenarios)
        swept = swept_columns(self.request, scenarios, len(measures))
        return after_swept(swept, {"metric": names} | figures)

    def _why_not(self, shares: Floats, if_only_one: str = "") -> str:
        fates = zip(self.request.rulebook.system.fates.values(), shares, strict=True)
        met = [(percent(share), why) for why, share in fates if share > 0]
        return listed([f"{(len(met) == 1 and if_only_one) or who} {why}" for who, why in met])

    def small_print(self, *more: str) -> str:
        method = self.method_words
        if self.answers.method.exact:
            method += (
                f" Rarities left out add up to less than {2 * self.answers.pruned + 1e-15:.0e}."
            )
        return sentences(SURVIVORS * self.any_fail, *more, method, *self.request.assumptions)
