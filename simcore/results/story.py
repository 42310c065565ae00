"""What does one journey look like, roll by roll?"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from simcore.analysis.narration import ToldRoll, told
from simcore.analysis.replay import first_journey, journey_at, typical_journey
from simcore.compiler.measure import Measure
from simcore.model.rulebook import Rulebook
from simcore.model.system import ARRIVED
from simcore.prose import spaced, titled
from simcore.questions.request import Request
from simcore.questions.wanted import measure_of
from simcore.render.blocks import DocumentBlock, Lines, Words, sentences
from simcore.render.rounding import number
from simcore.render.words import formula_words, is_journey, noun, where_words
from simcore.results.result import Columns, Study, as_columns
from simcore.runtime.runner import Sampling
from simcore.stats.estimation import Method, answer
from simcore.vector.rng import MAX_JOURNEYS

if TYPE_CHECKING:
    import pandas as pd


def ending_words(rulebook: Rulebook, fate: str | None, totals: Mapping[str, float]) -> str:
    system = rulebook.system
    if fate:
        return f"The party never arrived: they {system.fates[fate]}."
    length = f"{titled(spaced(system.length))}: {number(totals[system.length])}."
    return "The party arrived. " * is_journey(rulebook) + length


def totals_words(rulebook: Rulebook, totals: Mapping[str, float]) -> str:
    system = rulebook.system
    said = [
        f"{spaced(name)} {number(value)}"
        for name, value in totals.items()
        if name not in (ARRIVED, system.length)
        and math.isfinite(value)
        and (value or name in system.headline)
    ]
    return f"Totals: {', '.join(said)}." * bool(said)


class Story(Study):
    _public: tuple[str, ...] = ("journey", "totals", "rolls")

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

    def rolls(self) -> "pd.DataFrame":
        """A row for each roll, in order. A row of a table has its `table` and its `result`."""
        import pandas as pd

        frame = pd.DataFrame(self._log.rolls, columns=ToldRoll._fields)
        return frame.astype({"traveller": "Int64"}).rename_axis("roll")

    def outcome(self) -> Words:
        book = self.request.rulebook
        ending = ending_words(book, self._log.fate, self.totals)
        return Words(sentences(ending, totals_words(book, self.totals)))

    def log(self) -> list[DocumentBlock]:
        parts: list[DocumentBlock] = [Lines(title, lines) for title, lines in self._log.stages]
        if state := self.request.scenario.from_text:
            before = sum(
                title.lower().endswith(("setting out", "at the start"))
                for title, _ in self._log.stages[:1]
            )
            parts.insert(before, Words(f"Under way, from {formula_words(state)}."))
        return [*parts, self.outcome()]

    def body(self) -> list[DocumentBlock]:
        which = f"{titled(noun(self.request.rulebook))} {self.journey} of seed "
        which += f"{self.request.options['seed']}{self._why}"
        never = (
            ", in which the party never arrived"
            if self._log.fate and self._why and " in which " not in self._why
            else ""
        )
        return [Words(f"{which}{never}.", quiet=True), *self.log()]


def chosen_story(
    request: Request,
    sampling: Sampling,
    metric: str,
    is_typical: bool,
    lowest: bool = False,
    where: Measure | None = None,
) -> Story:
    """The journey that is typical in a metric, or else highest, or lowest."""
    rulebook, measure = request.rulebook, measure_of(request.rulebook, metric)
    answers = answer([request.scenario], [measure], Method(sampling, where=where))
    lowest = lowest or measure.name == ARRIVED
    if is_typical:
        others = [measure_of(rulebook, name) for name in rulebook.system.headline]
        journey = typical_journey(answers, measure, others)
    else:
        journey = journey_at(answers, measure, 0 if lowest else 1)
    rank = "median" if is_typical else "lowest" if lowest else "highest"
    why = f", with the {rank} {spaced(measure.name)} of {where_words(answers) or f'{sampling.n:,}'}"
    return Story(request.also(journey=journey, seed=sampling.seed), why)


def first_story(request: Request, method: Method, where: Measure, start: int) -> Story:
    """The first journey that meets the condition, from the number `start` on."""
    scenario, sampling = request.scenario, method.sampling
    answers = answer([scenario], [], method)
    onward = replace(sampling, first=start, n=min(sampling.n, MAX_JOURNEYS - start))
    journey = first_journey(scenario, onward, where)
    return Story(
        request.also(journey=journey, seed=sampling.seed), f", one of {where_words(answers)}"
    )
