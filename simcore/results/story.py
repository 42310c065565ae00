"""What does one journey look like, roll by roll?"""

import math

from simcore.analysis.narration import told
from simcore.analysis.replay import journey_at, typical_journey
from simcore.model.system import ARRIVED
from simcore.prose import spaced, titled
from simcore.questions.request import Request
from simcore.questions.wanted import measure_of
from simcore.render.blocks import Block, Lines, Words, sentences, when
from simcore.render.rounding import number
from simcore.render.words import is_journey, noun
from simcore.results.result import Columns, Study, as_columns
from simcore.runtime.runner import Sampling


class Story(Study):
    def __init__(self, request: Request, why: str = "") -> None:
        super().__init__(request)
        #: Its row in `run(...).journeys()`.
        self.journey: int = request.options["journey"]
        self._why = why
        self._log = told(request.scenario, self.journey, request.options["seed"])
        #: Every metric of this journey.
        self.totals = self._log.totals

    def columns(self) -> Columns:
        return as_columns(["metric", "value"], list(self.totals.items()))

    def outcome(self) -> Words:
        system = self.request.rulebook.system
        length, fate = system.length, self._log.fate
        if fate:
            ending = f"The party never arrived: they {system.fates[fate]}."
        else:
            ending = "The party arrived. " * is_journey(self.request.rulebook)
            ending += f"{titled(spaced(length))}: {number(self.totals[length])}."
        totals = [
            f"{spaced(name)} {number(value)}"
            for name, value in self.totals.items()
            if name not in (ARRIVED, length)
            and math.isfinite(value)
            and (value or name in system.headline)
        ]
        return Words(sentences(ending, *when(totals, f"Totals: {', '.join(totals)}.")))

    def log(self) -> list[Block]:
        return [*(Lines(title, lines) for title, lines in self._log.stages), self.outcome()]

    def body(self) -> list[Block]:
        which = f"{titled(noun(self.request.rulebook))} {self.journey} of seed "
        which += f"{self.request.options['seed']}{self._why}"
        never = ", in which the party never arrived" if self._why and self._log.fate else ""
        return [Words(f"{which}{never}.", quiet=True), *self.log()]


def chosen_story(request: Request, sampling: Sampling, metric: str, is_typical: bool) -> Story:
    """The journey that is typical, or else worst, in a metric."""
    measure = measure_of(request.rulebook, metric)
    if is_typical:
        others = [measure_of(request.rulebook, name) for name in request.rulebook.system.headline]
        journey = typical_journey(request.scenario, sampling, measure, others)
    else:
        journey = journey_at(request.scenario, sampling, measure, measure.name != ARRIVED)
    rank = "median" if is_typical else "lowest" if measure.name == ARRIVED else "highest"
    why = f", with the {rank} {spaced(measure.name)} of {sampling.n:,}"
    return Story(request.also(journey=journey, seed=sampling.seed), why)
