"""What does one journey look like, roll by roll?"""

import math

from simcore.analysis.replay import journey_at
from simcore.analysis.telling import told
from simcore.answers.result import Columns, Study, as_columns
from simcore.engine.rulebook import ARRIVED
from simcore.engine.runner import Sampling
from simcore.questions.request import Request
from simcore.questions.wanted import measure_of
from simcore.views.blocks import Block, Lines, Words
from simcore.views.rounding import number, spaced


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
        length, fate = system.headline[0], self._log.fate
        if fate:
            ending = f"The party never arrived: they {system.fates[fate]}."
        else:
            ending = (
                f"The party arrived. {spaced(length).capitalize()}: {number(self.totals[length])}."
            )
        totals = [
            f"{spaced(name)} {number(value)}"
            for name, value in self.totals.items()
            if name not in (ARRIVED, length)
            and math.isfinite(value)
            and (value or name in system.headline)
        ]
        return Words(f"{ending} Totals: {', '.join(totals)}.")

    def log(self) -> list[Block]:
        return [*(Lines(title, lines) for title, lines in self._log.stages), self.outcome()]

    def body(self) -> list[Block]:
        which = f"Journey {self.journey} of seed {self.request.options['seed']}{self._why}."
        return [Words(which, quiet=True), *self.log()]


def chosen_story(request: Request, sampling: Sampling, metric: str, is_typical: bool) -> Story:
    """The journey that is typical, or else worst, in a metric."""
    measure = measure_of(request.rulebook, metric)
    share = 0.5 if is_typical else 0 if measure.name == ARRIVED else 1
    journey = journey_at(request.scenario, sampling, measure, share)
    rank = {0: "lowest", 0.5: "median", 1: "highest"}[share]
    why = f", with the {rank} {spaced(measure.name)} of {sampling.n:,}"
    return Story(request.also(journey=journey, seed=sampling.seed), why)
