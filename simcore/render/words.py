"""Settings, measures and sweeps in a reader's words, and the caveats that go with a figure."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from operator import getitem

import numpy as np
from numpy.typing import NDArray

from simcore.compiler.measure import Measure
from simcore.errors import canonical
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Route, RouteSetting, plain, written
from simcore.model.system import ARRIVED, LASTED
from simcore.prose import singular, spaced
from simcore.render.rounding import column, percent, rough
from simcore.runtime.scenario import Scenario, Sweep, spelled
from simcore.stats.estimation import Answers
from simcore.stats.summary import Estimates
from simcore.syntax.ast import Formula


def is_journey(rulebook: Rulebook) -> bool:
    """Whether there is such a thing as arriving."""
    return bool(rulebook.system.fates) or is_timed(rulebook)


def is_timed(rulebook: Rulebook) -> bool:
    """Whether the first headline metric is the time that it takes to arrive."""
    return rulebook.system.length in rulebook.times


def noun(rulebook: Rulebook) -> str:
    """What one playing of the procedure is called."""
    return "journey" if is_journey(rulebook) else "run"


def bound_in(measure: Measure) -> tuple[str, str, float] | None:
    """For a chance such as `days <= 7` or `turns > 9`: the metric, the sign and the number."""
    found = re.fullmatch(r"(\w+)\s*([<>]=?)\s*(-?\d+\.?\d*)", measure.name)
    return (canonical(found[1]), found[2], float(found[3])) if found else None


def limit_in(measure: Measure) -> tuple[str, float, bool] | None:
    """For a chance such as `days <= 7`: the metric, its limit, and whether the limit counts."""
    name, sign, limit = bound_in(measure) or ("", "", 0)
    return (name, limit, sign == "<=") if sign.startswith("<") else None


def measure_words(rulebook: Rulebook, measure: Measure) -> str:
    """Such as "mean days" or "chance of arriving within 7 days"."""
    if measure.name == LASTED and LASTED not in rulebook.names:
        return f"mean {spaced(rulebook.duration)} lasted"
    if not measure.is_share:
        rate = measure.name.replace(f"/ max(1, {rulebook.step}s)", f"per {rulebook.step}")
        return f"mean {formula_words(rate)}"
    name, limit, is_within = limit_in(measure) or ("", 0, False)
    if is_timed(rulebook) and name == rulebook.system.length:
        return f"chance of arriving {'within' if is_within else 'in under'} {amount(limit, name)}"
    known = {ARRIVED: "chance of arriving", f"not {ARRIVED}": "chance of never arriving"}
    return known.get(measure.name, f"chance that {condition_words(rulebook, measure.name)}")


_COMPARED = {
    "<=": "at most ", ">=": "at least ", "<": "less than ", ">": "more than ",
    "==": "", "=": "", "!=": "not ",
}  # fmt: skip


def condition_words(rulebook: Rulebook, condition: str) -> str:
    """Such as "they arrive and there are at least 2 mishaps". An intricate one stays code."""
    known = {fate: f"they {words}" for fate, words in rulebook.system.fates.items()}
    known = {name: words for name, words in known.items() if name not in rulebook.metrics}
    known |= {ARRIVED: "they arrive", f"not {ARRIVED}": "they never arrive"}

    def clause(text: str) -> str:
        found = re.fullmatch(r"([\w +*/.-]+?) *([<>=!]=|[<>=]) *([\w +*/.-]+)", text)
        if not found or text.startswith("not "):
            return known.get(text, formula_words(text))
        name, how, bound = found[1], _COMPARED[found[2]], found[3]
        if name in rulebook.metrics and name.endswith("s") and bound.isdecimal():
            there = "there is" if bound == "1" else "there are"
            lead = "it takes" if name in rulebook.times else there
            return f"{lead} {how or 'exactly '}{amount(int(bound), name)}"
        return formula_words(f"{name} is {how}{bound}")

    return "".join(map(clause, re.split(r"( and | or )", condition)))


def amount(value: float, unit: str) -> str:
    return f"{value:,.6g} {singular(spaced(unit)) if value == 1 else spaced(unit)}"


def formula_words(text: str) -> str:
    return text.replace("_", " ")


def value_words(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else spaced(written(value))


def setting_words(rulebook: Rulebook, name: str, value: object) -> str:
    """Such as "move faster", "not equipped", "cover 2" or "hunt if rations < party"."""
    label = spaced(name)
    if value is True:
        return label
    if value is False and label.count(" ") > 1:
        return f"{label}: no"
    if value is False or value is None:
        return f"{'not' if label.endswith('ed') else 'no'} {label}"
    if isinstance(value, Route) and isinstance(setting := rulebook.settings[name], RouteSetting):
        parts = [
            f"{length} {' '.join(map(spaced, words)) or 'plain'}"
            for length, words in value.stretches
        ]
        return f"{amount(value.length, setting.length)} ({', '.join(parts)})"
    if isinstance(value, Formula):
        has_options = name in rulebook.options
        return f"{label}{':' if has_options else ' if'} {formula_words(str(value))}"
    return f"{label} {value_words(value)}"


def settings_words(rulebook: Rulebook, given: Mapping[str, object]) -> str:
    return ", ".join(setting_words(rulebook, name, value) for name, value in given.items())


@dataclass(frozen=True)
class Side:
    """A swept setting, as one side of a table."""

    name: str
    values: Sequence[object]
    #: Only in a sweep with holes: the value that each scenario has.
    taken: Sequence[object] = ()

    @property
    def is_numeric(self) -> bool:
        return all(type(plain(value)) in (int, float) for value in self.values)

    @property
    def typed(self) -> list[str]:
        return list(map(written, self.values))

    @property
    def words(self) -> list[str]:
        return list(map(value_words, self.values))


def sides_of(sweep: Sweep) -> list[Side]:
    irregular = sweep.scenarios if sweep.has_holes else ()
    return [
        Side(name, values, [scenario.given[name] for scenario in irregular])
        for name, values in sweep.swept.items()
        if len(values) > 1
    ]


def _cells(sides: Sequence[Side]) -> list[tuple[int, ...]]:
    """For each scenario, the place of its value on each side. Any irregular sides come last."""
    regular = product(*(range(len(side.values)) for side in sides if not side.taken))
    irregular = [
        [places[value] for value in side.taken]
        for side in sides
        if side.taken
        for places in [{value: place for place, value in enumerate(side.values)}]
    ]
    rest = list(zip(*irregular, strict=True)) or [()]
    return [(*first, *last) for first in regular for last in rest]


def facets(sides: Sequence[Side]) -> list[tuple[str, NDArray[np.intp]]]:
    """Each table's name, and the number of the scenario in each of its cells, or -1 in a hole."""
    places, cells = np.full([len(side.values) for side in sides], -1), _cells(sides)
    places[tuple(zip(*cells, strict=True))] = range(len(cells))
    if len(sides) < 3:
        return [("", places.reshape(len(places), -1))]
    return [
        (f"{spaced(sides[2].name)}: {v}", places[:, :, n]) for n, v in enumerate(sides[2].words)
    ]


def labels(sides: Sequence[Side]) -> list[tuple[str, ...]]:
    """For each scenario, its value on each side."""
    typed = [side.typed for side in sides]
    return [tuple(map(getitem, typed, cell)) for cell in _cells(sides)]


def left_out_note(sweep: Sweep) -> str:
    """Which cells the game refused, and why."""
    if not sweep.left_out:
        return ""
    (first, reason), (last, _) = sweep.left_out[0], sweep.left_out[-1]
    if len(sweep.left_out) == 1:
        return f"{spelled(first)} is left out: {reason}"
    which = f"from {spelled(first)} to {spelled(last)}"
    return f"{len(sweep.left_out):,} scenarios are left out, {which}. For the first: {reason}"


def scenario_words(sides: Sequence[Side], scenario: Scenario) -> str:
    return settings_words(scenario.rulebook, {s.name: scenario.given[s.name] for s in sides})


#: An exact share of arrivals within this of 1 is 1, but for pruning.
_ALL = 1 - 1e-9

SURVIVORS = "A mean time is over the journeys that arrive. Other figures count them all."


def where_words(answers: Answers) -> str:
    """Such as "the 11.7% of journeys in which they arrive", if only some are counted."""
    if not (where := answers.method.where):
        return ""
    rulebook = answers.scenarios[0].rulebook
    share = " to ".join(
        dict.fromkeys(percent(m, 1) for m in (answers.met.min(), answers.met.max()))
    )
    return f"the {share} of {noun(rulebook)}s in which {condition_words(rulebook, where.name)}"


def some_fail(arrival: float) -> bool:
    return bool(arrival < _ALL)


def with_arrival(text: str, arrival: float) -> str:
    """A mean, with the share that it is over if that is not all."""
    return f"{text} ({percent(arrival)} arrive)" if some_fail(arrival) else text


def survivors(least: float) -> str:
    """For means in several scenarios, given the least share that arrives in any."""
    return f"As few as {percent(least)} arrive. {SURVIVORS}" if some_fail(least) else ""


def whiskers(answers: Answers) -> str:
    return "" if answers.method.exact else "Whiskers and bands are 95% intervals."


def cells(answers: Answers, measure: Measure) -> list[str]:
    figures = column(answers.mean(measure.name), measure.is_share)
    return figures if measure.counts_all else list(map(with_arrival, figures, answers.arrival))


def widest(means: Mapping[Measure, Estimates]) -> str:
    widths = []
    for measure, mean in means.items():
        if np.isfinite(mean.half_width).any():
            most = float(np.nanmax(mean.half_width))
            width = f"{rough(100 * most)} points" if measure.is_share else rough(most)
            widths.append(f"{spaced(measure.name)} ±{width}")
    return f"The widest 95% intervals: {', '.join(widths)}." if widths else ""


def are_tied(figures: Estimates) -> bool:
    """Whether chance alone could account for all their differences, so a chart would show noise."""
    off = np.abs(figures.value - figures.value.mean())
    return bool((off <= 1.75 * np.median(figures.half_width)).all())
