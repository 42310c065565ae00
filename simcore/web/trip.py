"""The one trip that a visitor has set up: its settings checked, and its deadline."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from simcore.compiler.measure import Measure, chance
from simcore.errors import InputError, pick
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Number, is_per_traveller
from simcore.prose import spaced
from simcore.questions.request import Request
from simcore.questions.wanted import Wanted, measure_of, method_of, wanted
from simcore.render.words import amount, is_timed, noun
from simcore.results.trip import Trip
from simcore.runtime.scenario import Scenario, Sweep, scenario_of
from simcore.runtime.unused_settings import unused_settings
from simcore.stats.estimation import Answers, Method, answer
from simcore.web.form import DEADLINE, in_labels, label_of, usual_deadline
from simcore.web.problems import Problem, ProblemsError
from simcore.web.work import Edited

#: As many as `simcore run` plays, so that the page's figures are the command line's.
JOURNEYS = 100_000
_DEADLINE = Number("deadline", None, "", low=-1_000_000, high=1_000_000, whole=False)


class SetTrip:
    def __init__(self, edited: Edited) -> None:
        self.edited, self.rulebook = edited, edited.rulebook
        self.length = self.rulebook.system.length
        self.noun = noun(self.rulebook)
        self.is_timed = is_timed(self.rulebook)
        self.wants_least = edited.work.aim == "least" and not self.is_timed
        self.scenario = _scenario(self.rulebook, _parsed(self.rulebook, edited.work.settings))

    @cached_property
    def deadline(self) -> float:
        typed = self.edited.work.deadline.strip() or usual_deadline(self.rulebook)
        try:
            given = _DEADLINE.parse(typed)
        except InputError:
            problem = f"The deadline: '{typed[:40]}' is not a number of {spaced(self.length)}."
            raise ProblemsError([Problem(problem, setting=DEADLINE)]) from None
        if given is not None:
            return float(given)
        # It stays put as sliders move and rules change, or the chance would always be a half.
        game = self.edited.game
        is_shelved = self.edited.work.game is None and self.length in game.written.metrics
        book = game.written if is_shelved else self.rulebook
        usual = played([scenario_of(book, {})], [measure_of(book, self.length)], JOURNEYS // 10)
        median = usual.summary(self.length).p50[0]
        return round(float(median), 2) if math.isfinite(median) else 0

    @property
    def condition(self) -> str:
        return f"{self.length} {'>=' if self.wants_least else '<='} {self.deadline:.12g}"

    @cached_property
    def in_time(self) -> Measure:
        return chance(self.rulebook, self.condition)

    @property
    def amount(self) -> str:
        return amount(self.deadline, self.length)

    @property
    def aim(self) -> str:
        """Words to follow "the chance of"."""
        if self.is_timed:
            return f"arriving within {self.amount}"
        return f"{'at least' if self.wants_least else 'at most'} {self.amount}"

    def request(self, command: str) -> Request:
        given, edited = self.scenario.given, self.edited
        game, files = edited.game, [edited.game.file_name] * edited.needs_file
        named, rules = (files[0], []) if game.is_whole and files else (game.named, files)
        sweep = Sweep(self.rulebook, given, {}, [self.scenario])
        return Request(command, named, sweep, {"rules": rules})

    def wanted(self) -> Wanted:
        return wanted(self.rulebook, [], [self.condition], method())

    @cached_property
    def result(self) -> Trip:
        return Trip(self.request("run"), self.wanted())


def played(scenarios: Sequence[Scenario], measures: Sequence[Measure], n: int) -> Answers:
    """Remembered, since the advice asks for the same again as one setting moves."""
    given = tuple(frozenset(scenario.given.items()) for scenario in scenarios)
    names = tuple(measure.name for measure in measures)
    remembered = _remembered((scenarios[0].rulebook, given, names, n))
    if not remembered:
        remembered.append(answer(scenarios, measures, method(n)))
    return remembered[0]


@lru_cache(maxsize=64)
def _remembered(key: object) -> list[Answers]:
    return []


def method(n: int = JOURNEYS) -> Method:
    # One worker, since the page asks several things at once and stops each by its thread.
    return method_of(n, None, 0, 1)


def _parsed(rulebook: Rulebook, typed: Mapping[str, str]) -> dict[str, Any]:
    values, problems = {}, []
    for spelling, text in typed.items():
        try:
            name = pick("setting", spelling, rulebook.settings)
        except InputError as error:
            problems.append(Problem.saying(error, setting=spelling or " "))
            continue
        setting = rulebook.settings[name]
        if is_per_traveller(setting):
            text = re.sub(r"\s*[,;/]\s*|\s+", "/", text.strip(" ,;/"))
        try:
            if text.strip():
                values[name] = setting.parse(text)
        except InputError as error:
            problems.append(Problem.saying(f"{label_of(setting)}: {error}", setting=spelling))
    if problems:
        raise ProblemsError(problems)
    return values


def _scenario(rulebook: Rulebook, given: Mapping[str, Any]) -> Scenario:
    """A setting that another has replaced, as a route does the hexes, is left out."""
    try:
        return scenario_of(rulebook, given)
    except InputError as error:
        name, _, rest = str(error).partition(": ")
        if name not in rulebook.settings:
            raise
        rest = in_labels(rulebook, rest.partition("\n")[0]).replace(
            "with / between them", "in a list"
        )
        problem = Problem.saying(f"{label_of(rulebook.settings[name])}: {rest}", setting=name)
    if name in given:
        without = _scenario(rulebook, {key: given[key] for key in given if key != name})
        if name in unused_settings(without):
            return without
    raise ProblemsError([problem])
