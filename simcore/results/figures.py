"""What `run` and `sweep` share: the figures of some scenarios, and the words that qualify them."""

from collections.abc import Iterable, Sequence
from itertools import chain
from numbers import Real

import numpy as np

from simcore.analysis.robustness import USUAL, readings_that_matter
from simcore.arrays import Floats
from simcore.charts import journeys
from simcore.charts.chart import Chart
from simcore.compiler.measure import Measure, chance
from simcore.errors import InputError
from simcore.model.settings import plain
from simcore.model.system import ARRIVED
from simcore.prose import listed, spaced, titled
from simcore.questions.request import Request
from simcore.questions.wanted import Wanted, measure_of, unique
from simcore.render import verdicts
from simcore.render.blocks import sentences, when
from simcore.render.rounding import percent
from simcore.render.words import SURVIVORS, measure_words, some_fail, where_words
from simcore.results.result import Columns, Study
from simcore.runtime.scenario import Scenario
from simcore.stats.estimation import Answers, answer, check_size, no_interval
from simcore.stats.summary import COLUMNS, Estimates
from simcore.syntax.ast import Formula

#: A smaller share of parties that never arrive is no part of a verdict.
NEGLIGIBLE = 0.001
#: The assumptions are left to the details if the small print would have more letters than this.
_SMALL_PRINT = 150


def swept_columns(request: Request, scenarios: Sequence[Scenario], repeats: int = 1) -> Columns:
    return {
        name: [v for s in scenarios for v in [plain(s.given[name])] * repeats]
        for name in request.sweep.swept
    }


def after_swept(swept: Columns, figures: Columns) -> Columns:
    """Both, side by side. A setting that has a figure's name, such as `n`, is `n (setting)`."""
    return {k + " (setting)" * (k in figures): v for k, v in swept.items()} | figures


class Figures(Study):
    """Each measure is played, or solved, when it is first needed, and from the same seed."""

    def __init__(self, request: Request, wanted: Wanted) -> None:
        self.wanted, self.length = wanted, request.rulebook.system.length
        self._scenarios, self._method = request.sweep.scenarios, wanted.method
        self._played: dict[str, Answers] = {}
        if _can_wait(request, wanted):
            check_size(wanted.method.sampling.n, len(self._scenarios))
        else:
            self.play(wanted.first)
        super().__init__(request.also(**wanted.options).by(self._method))

    def play(self, measures: Iterable[Measure]) -> None:
        if not self._played:
            measures = [*self.wanted.first, self.measure(ARRIVED), *measures]
        if missing := [measure for measure in measures if measure.name not in self._played]:
            more = answer(self._scenarios, missing, self._method)
            self._played |= dict.fromkeys(more.measures, more)
            self._method = more.method

    @property
    def answers(self) -> Answers:
        """Those that were played first, which hold all that is shown."""
        return self.answers_for(self.measure(ARRIVED))

    def answers_for(self, measure: Measure) -> Answers:
        self.play([measure])
        return self._played[measure.name]

    def measure(self, text: str) -> Measure:
        return measure_of(self.wanted.rulebook, text)

    def estimates(self, measure: Measure) -> Estimates:
        return self.answers_for(measure).mean(measure.name)

    def _means(self, metric: str) -> Floats:
        return self.estimates(self.measure(metric)).value

    def _chances(self, condition: str) -> Floats:
        return self.estimates(chance(self.request.rulebook, condition)).value

    def _percentiles(self, metric: str, percent: float) -> Floats:
        if not (isinstance(percent, Real) and (percent == 0 or 1 <= float(percent) <= 100)):
            raise InputError("give the percentile from 1 to 100, as in percentile('days', 95).")
        measure = self.measure(metric)
        return self.answers_for(measure).percentile(measure.name, float(percent) / 100).value

    @property
    def any_fail(self) -> bool:
        return some_fail(self.answers.arrival.min())

    def arrival_chart(self, names: Sequence[str]) -> Chart:
        answers = self.answers_for(self.measure(self.length))
        return journeys.arrival(answers, self.length, names, self.wanted.shown)

    def _changed_by(self, chart: Chart) -> list[str]:
        shown = chart.measures or self.wanted.shown
        readings = readings_that_matter(self._scenarios, shown, self._method)
        others = [reading for reading in readings if reading.words != USUAL]
        return [*verdicts.figures_differ(others), *filter(None, [self._heavy_tailed(shown)])]

    def columns(self) -> Columns:
        measures, scenarios = self.wanted.listed, self._scenarios
        if self.is_exact and self.any_fail:  # there is no n to say how many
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

    def _figure_words(self, measure: Measure) -> str:
        """Such as "the mean of days", as the subject of a sentence."""
        words = measure_words(self.request.rulebook, measure).replace("mean ", "mean of ", 1)
        return f"the {words}" + " for those who arrive" * (measure.is_time and self.any_fail)

    def _why_not(self, shares: Floats, if_only_one: str = "") -> str:
        fates = zip(self.request.rulebook.system.fates.values(), shares, strict=True)
        met = [(percent(share), why) for why, share in fates if share > shares.sum() / 100]
        return listed([f"{(len(met) == 1 and if_only_one) or who} {why}" for who, why in met])

    def small_print(self) -> str:
        has_time = any(measure.is_time for measure in self.wanted.shown)
        said = sentences(self.method_words, SURVIVORS * (self.any_fail and has_time))
        assumed = sentences(said, *self.request.assumptions)
        return assumed if len(assumed) <= _SMALL_PRINT else said

    def _heavy_tailed(self, measures: Iterable[Measure]) -> str:
        names = [
            spaced(measure.name)
            for measure in measures
            if self.answers_for(measure).summary(measure.name).is_heavy_tailed.any()
        ]
        return titled(no_interval(names)) if names else ""

    def turn(self) -> str:
        return self._heavy_tailed(self.wanted.shown)

    def asides(self) -> list[str]:
        only = where_words(self.answers)
        said = [only and f"These figures are for {only}.", self._heavy_tailed(self.wanted.listed)]
        return list(filter(None, said))

    def details(self) -> list[str]:
        left_out = f"Rarities left out add up to less than {2 * self.answers.pruned + 1e-15:.0e}."
        return [*when(self.is_exact, left_out), *super().details()]


def _can_wait(request: Request, wanted: Wanted) -> bool:
    """Whether playing can wait until it is known which figures are read, and so be done once.

    It cannot if playing may end in a refusal, which belongs to the call that asked: that is, if it
    has a precision, a condition or a state to meet, is exact, plays the user's rules, or divides.
    """
    method, rulebook, sweep = wanted.method, request.rulebook, request.sweep
    values = chain(sweep.fixed.values(), *sweep.swept.values())
    formulas = [v for v in values if isinstance(v, Formula)] + [m.formula for m in wanted.shown]
    return not (
        method.exact
        or method.precision
        or method.where
        or sweep.scenarios[0].from_
        or not rulebook.system.is_tested
        or rulebook.sources
        or any(sign in formula.text for formula in formulas for sign in "/%")
    )
