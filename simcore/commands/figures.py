"""What `run` and `sweep` share: the figures of some scenarios, and the words that qualify them."""

from collections.abc import Sequence

import numpy as np

from simcore.analysis.answers import Answers, answer
from simcore.analysis.summary import COLUMNS, Estimate
from simcore.commands.request import Request
from simcore.commands.result import Columns, Study
from simcore.commands.wanted import Wanted, measure_of, unique
from simcore.engine.measure import Measure
from simcore.engine.rulebook import ARRIVED
from simcore.engine.scenario import Scenario
from simcore.engine.settings import plain
from simcore.views.blocks import Words, when
from simcore.views.rounding import column, listed, percent
from simcore.whole import Values

#: An exact share of arrivals within this of 1 is 1, but for pruning.
_ALL = 1 - 1e-9

SURVIVORS = "Means are over the journeys that arrive; chances and percentiles count them all."


def some_fail(arrival: float) -> bool:
    return bool(arrival < _ALL)


def beside(text: str, arrival: float) -> str:
    """A mean, with the share that it is over if that is not all."""
    return f"{text} ({percent(arrival)} arrive)" if some_fail(arrival) else text


def swept_columns(request: Request, scenarios: Sequence[Scenario], repeats: int = 1) -> Columns:
    return {
        name: [v for s in scenarios for v in [plain(s.given[name])] * repeats]
        for name in request.sweep.swept
    }


class Figures(Study):
    def __init__(self, request: Request, wanted: Wanted) -> None:
        self.wanted, self.length = wanted, request.rulebook.system.headline[0]
        extra = [measure_of(request.rulebook, ARRIVED)]
        self.answers = answer(request.sweep.scenarios, [*wanted.listed, *extra], wanted.method)
        self._later: dict[str, Answers] = {}
        asked = {"metric": wanted.metrics, "chance": wanted.chances}
        names = {option: [measure.name for measure in some] for option, some in asked.items()}
        super().__init__(request.also(**names).by(self.answers.method))

    def answers_for(self, measure: Measure) -> Answers:
        """A measure that was not asked for at first is replayed from the seed, or solved."""
        if measure.name in self.answers.measures:
            return self.answers
        if measure.name not in self._later:
            first = self.answers
            self._later[measure.name] = answer(first.scenarios, [measure], first.method)
        return self._later[measure.name]

    def measure(self, text: str) -> Measure:
        return measure_of(self.request.rulebook, text)

    def mean(self, measure: Measure) -> Estimate:
        return self.answers_for(measure).mean(measure.name)

    def cells(self, measure: Measure) -> list[str]:
        texts = column(self.mean(measure), measure.is_share)
        return texts if measure.is_share else list(map(beside, texts, self.answers.arrival))

    def arrival_curve(self, scenario: int) -> tuple[Values, Estimate]:
        answers = self.answers_for(self.measure(self.length))
        times, chances = answers.distribution(self.length, scenario)
        finite = np.isfinite(times)
        return times[finite], answers.share(chances[finite].cumsum())

    @property
    def any_fail(self) -> bool:
        return some_fail(self.answers.arrival.min())

    @property
    def whiskers(self) -> str:
        return "" if self.answers.method.exact else "Whiskers and bands are 95% intervals."

    @property
    def time_caption(self) -> str:
        least = self.answers.arrival.min()
        never = f"As few as {percent(least)} arrive; shares are of all." if self.any_fail else ""
        return " ".join([self.whiskers, never, *self.request.assumptions])

    def columns(self) -> Columns:
        measures, scenarios = self.wanted.listed, self.answers.scenarios
        if self.answers.method.exact and self.any_fail:  # there is no n to say how many
            measures = unique([self.measure(ARRIVED), *measures])
        summaries = [self.answers.summary(measure.name) for measure in measures]
        figures = {
            column: np.column_stack([getattr(summary, column) for summary in summaries]).ravel()
            for column in COLUMNS
        }
        if not self.answers.method.exact:
            figures["n"] = figures["n"].astype(np.int64)
        names = [measure.name for measure in measures] * len(scenarios)
        return swept_columns(self.request, scenarios, len(measures)) | {"metric": names} | figures

    def _why_not(self, shares: Values, if_only_one: str = "") -> str:
        fates = zip(self.request.rulebook.system.fates.values(), shares, strict=True)
        met = [(percent(share), why) for why, share in fates if share > 0]
        return listed([f"{(len(met) == 1 and if_only_one) or who} {why}" for who, why in met])

    def small_print(self, *more: str) -> Words:
        method = self.method_words
        if self.answers.method.exact:
            method += (
                f" Rarities left out add up to less than {2 * self.answers.pruned + 1e-15:.0e}."
            )
        lines = [*when(self.any_fail, SURVIVORS), *more, method, *self.request.assumptions]
        return Words(" ".join(filter(None, lines)), quiet=True)
