"""What else the party could choose, judged by the visitor's deadline.

Each is a generator that yields its progress, so that the page can leave off between the steps.
"""

from collections.abc import Generator, Mapping, Sequence
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from simcore.analysis.tradeoffs import declared_figures, reliable, rungs
from simcore.compiler.measure import Measure
from simcore.errors import InputError
from simcore.model.settings import written
from simcore.model.system import Ladder, Policies
from simcore.render.rounding import percent, rough, rounded
from simcore.render.words import SURVIVORS, some_fail
from simcore.runtime.scenario import Scenario
from simcore.stats.estimation import Answers
from simcore.web.form import label_of, when_words
from simcore.web.html import rendered
from simcore.web.trip import JOURNEYS, SetTrip, played

Steps: TypeAlias = Generator[float, None, str]

_FIRST_LOOK = 1_000
_SECOND_LOOK = 20_000
#: A policy is in the running if its chance is at least this share of the best.
_NEARLY = 0.9


def advice(trip: SetTrip) -> Steps:
    declared = trip.rulebook.system.advice
    if isinstance(declared, Ladder):
        return (yield from _ladder(trip, declared))
    if isinstance(declared, Policies):
        return (yield from _policies(trip, declared))
    return ""


def _option(trip: SetTrip, answers: Answers, figures: Mapping[str, str]) -> dict[str, object]:
    in_time, arrival = answers.mean(trip.in_time.name)[0], float(answers.arrival[0])
    return {
        "share": in_time.value,
        "chance": rounded(in_time, True),
        "figures": {name: rough(answers.mean(name).value[0]) for name in figures},
        "arrive": percent(arrival) if some_fail(arrival) else "",
    }


def _ladder(trip: SetTrip, ladder: Ladder) -> Steps:
    name, rows = ladder.setting, []
    own = trip.scenario.chosen[name]
    measures = [trip.in_time, *declared_figures(trip.rulebook, ladder.figures)]
    for done, (value, scenario) in enumerate(_rungs(trip, ladder, own).items(), start=1):
        answers = played([scenario], measures, JOURNEYS)
        row = {"value": value, "is_now": value == written(own), "feels": rungs(answers, ladder)[0]}
        rows.append(row | _option(trip, answers, ladder.figures))
        yield done / (len(ladder.values) + 2)
    label = label_of(trip.rulebook.settings[name])
    note = SURVIVORS * any(row["arrive"] for row in rows)
    return rendered(
        "ladder", aim=trip.aim, name=name, label=label, rows=rows, n=JOURNEYS, note=note
    )


def _rungs(trip: SetTrip, ladder: Ladder, own: object) -> dict[str, Scenario]:
    """A trip in stages moves up and down the ladder as one."""
    values = ladder.values_with(own)
    if isinstance(own, tuple) and (lowest := ladder.steps_for(own)):
        steps = sorted({0, *(value - min(own) for value in lowest)})
        values = [tuple(stage + step for stage in own) for step in steps]
    scenarios = {}
    for value in map(written, values):
        try:
            scenarios[value] = trip.scenario.changed(**{ladder.setting: value})
        except InputError:
            continue  # such as a rung below the least that the other settings allow
    return scenarios


def _policies(trip: SetTrip, policies: Policies) -> Steps:
    measures = [trip.in_time, *declared_figures(trip.rulebook, policies.costs)]
    names = list(policies.candidates)
    every = [tuple(map(written, values)) for values in product(*policies.candidates.values())]
    # The simplest first, so that it wins a tie.
    every.sort(key=lambda policy: sum({"false": 0, "true": 2}.get(value, 3) for value in policy))

    def tried(some: Sequence[Sequence[str]], n: int) -> Answers:
        settings = (dict(zip(names, policy, strict=True)) for policy in some)
        return played([trip.scenario.changed(**each) for each in settings], measures, n)

    now = tuple(written(trip.scenario.chosen[name]) for name in names)
    reasons: dict[tuple[str, ...], list[str]] = {now: [], every[0]: []}
    for reason, place in _winners(tried(every, _FIRST_LOOK), measures).items():
        reasons.setdefault(every[place], []).append(reason)
    yield 0.4
    rows: list[dict[str, Any]] = []
    for done, (policy, why) in enumerate(reasons.items(), start=1):
        answers = tried([policy], JOURNEYS if policy == now else _SECOND_LOOK)
        settings = dict(zip(names, policy, strict=True))
        parts = [
            (label_of(trip.rulebook.settings[name]), when_words(value))
            for name, value in settings.items()
            if value != "false"
        ]
        row = {"settings": settings, "parts": parts, "why": why, "is_now": policy == now}
        rows.append(row | _option(trip, answers, policies.costs))
        yield 0.4 + 0.5 * done / len(reasons)
    rows.sort(key=lambda row: -row["share"])
    about = {"tried": len(every), "first": _FIRST_LOOK, "n": _SECOND_LOOK, "policies": policies}
    note = SURVIVORS * any(row["arrive"] for row in rows)
    return rendered("policies", aim=trip.aim, rows=rows, note=note, **about)


def _winners(answers: Answers, measures: Sequence[Measure]) -> dict[str, int]:
    """The policy with the best chance, and of those near it the one with least of each cost."""
    chances, *costs = (answers.mean(measure.name).value for measure in measures)
    running = (chances >= _NEARLY * chances.max()) & reliable(answers.arrival)
    winners = {"best chance": int(chances.argmax())} if chances.any() else {}
    for measure, cost in zip(measures[1:], costs, strict=True):
        if running.any():
            least = "fewest" if measure.name.endswith("s") else "least"
            winners[f"{least} {measure.name}"] = int(np.where(running, cost, np.inf).argmin())
    return winners
