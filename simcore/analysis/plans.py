"""Telling which scenarios are the same plan, since they differ only where it cannot matter."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from simcore.analysis.goals import Goal, figures_of, settings_read, taken_at
from simcore.analysis.unused_settings import idle_settings
from simcore.compiler.measure import metric
from simcore.errors import InputError
from simcore.model.settings import written
from simcore.runtime.runner import Sampling
from simcore.runtime.scenario import Scenario
from simcore.stats.estimation import Method, answer

_FEW, _TRIAL_JOURNEYS = 4, 20_000


@dataclass(frozen=True)
class Plan:
    scenario: Scenario
    #: The swept settings that make no difference to it.
    idle: frozenset[str]


def distinct_plans(
    scenarios: Sequence[Scenario], swept: Collection[str], goals: Sequence[Goal] = ()
) -> list[Plan]:
    """One for each plan, in order. The one kept has its idle settings most as usual."""
    foldable = set(swept) - settings_read(goals)
    elsewhere = [figure for figure in figures_of(goals) if figure.settings]
    alike: dict[tuple[object, ...], list[Plan]] = {}
    suspects = _suspects(scenarios) if foldable else set()
    for scenario in scenarios:
        played = [scenario, *(taken_at(figure, scenario) for figure in elsewhere)]
        idle = frozenset(
            foldable.intersection(*map(idle_settings, played)) if scenario in suspects else ()
        )
        key = tuple((name, scenario.given[name]) for name in swept if name not in idle)
        alike.setdefault(key, []).append(Plan(scenario, idle))
    return [min(plans, key=_unusual) for plans in alike.values()]


def _suspects(scenarios: Sequence[Scenario]) -> set[Scenario]:
    """Those that play just like another on a few dice. Asking the rules takes far longer."""
    if len(scenarios) <= _FEW:
        return set(scenarios)
    rulebook = scenarios[0].rulebook
    measures = [metric(rulebook, name, cut_off=True) for name in rulebook.system.headline]
    n = max(_TRIAL_JOURNEYS // len(scenarios), 2)
    answers = answer(scenarios, measures, Method(Sampling(n, workers=1)))
    marks = [
        row.tobytes() for row in np.column_stack([answers.mean(m.name).value for m in measures])
    ]
    counts = Counter(marks)
    return {scenario for scenario, mark in zip(scenarios, marks, strict=True) if counts[mark] > 1}


def _unusual(plan: Plan) -> int:
    usual = plan.scenario.rulebook.usual
    return sum(plan.scenario.given[name] != usual[name] for name in plan.idle)


def idle_among(names: Sequence[str], scenarios: Sequence[Scenario]) -> list[str]:
    """Those of the settings that matter in none of the scenarios."""
    idle = set(names)
    for scenario in scenarios:
        if idle:
            idle &= idle_settings(scenario)
    return [name for name in names if name in idle]


def waking(name: str, scenario: Scenario) -> dict[str, object]:
    """One other setting that would make an idle one matter, if there is such."""
    for other, setting in scenario.rulebook.settings.items():
        value = scenario.values[other]
        tries = [setting.default, *getattr(setting, "choices", ())]
        tries += [not value] if isinstance(value, bool) else [1] if value == 0 else []
        for tried in (tried for tried in tries if tried != value and other != name):
            with suppress(InputError):
                if name not in idle_settings(scenario.changed(**{other: written(tried)})):
                    return {other: tried}
    return {}
