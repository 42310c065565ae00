"""What does one journey look like, roll by roll?"""

import math

from simcore.analysis.replay import journey_at
from simcore.analysis.telling import told
from simcore.commands.house_rules import Rules, Tables
from simcore.commands.method import Count, sampling_of, whole_number
from simcore.commands.request import Request, SystemName, request
from simcore.commands.result import Columns, Study, as_columns
from simcore.commands.run import USUAL_N
from simcore.commands.wanted import measure_of
from simcore.engine.rulebook import ARRIVED
from simcore.engine.sampling import MAX_JOURNEYS
from simcore.errors import InputError
from simcore.views.blocks import Block, Heading, Lines, Words
from simcore.views.rounding import number, spaced


def tell(
    system: SystemName,
    *,
    journey: Count | None = None,
    worst: str | None = None,
    typical: str | None = None,
    n: Count | None = None,
    seed: Count = 0,
    rules: Rules = None,
    table: Tables = None,
    workers: Count | None = None,
    **settings: object,
) -> "Story":
    """Tell a journey by its number, or the one of `n` that is highest, or median, in a metric."""
    if (journey is not None) + bool(worst) + bool(typical) > 1:
        raise InputError("give only one of --journey, --worst and --typical.")
    asked = request("tell", system, settings, rules, table)
    sampling = sampling_of(USUAL_N if n is None else n, seed, workers)
    number, why = whole_number("journey", journey or 0, 0, MAX_JOURNEYS - 1), ""
    if chosen_by := worst or typical:
        measure = measure_of(asked.rulebook, chosen_by)
        share = 0.5 if typical else 0 if measure.name == ARRIVED else 1
        number = journey_at(asked.scenario, sampling, measure, share)
        rank = {0: "lowest", 0.5: "median", 1: "highest"}[share]
        why = f", with the {rank} {spaced(measure.name)} of {sampling.n:,}"
    return Story(asked.also(journey=number, seed=sampling.seed), why)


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

    def blocks(self) -> list[Block]:
        which = f"Journey {self.journey} of seed {self.request.options['seed']}{self._why}."
        return [Heading(self.request.subject), Words(which, quiet=True), *self.log()]
