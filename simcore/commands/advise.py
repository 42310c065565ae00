"""Which Peril, or which travel options, should I choose?"""

from dataclasses import replace

import numpy as np

from simcore.analysis.goals import parse_goal, parse_requirement
from simcore.commands.front import Front
from simcore.commands.house_rules import Rules, Tables, several
from simcore.commands.ladder import Rungs
from simcore.commands.method import Count, Texts, method_of
from simcore.commands.request import Request, SystemName, request
from simcore.commands.verdict import Advice
from simcore.engine.scenario import sweep_of
from simcore.engine.settings import written
from simcore.engine.system import Ladder
from simcore.errors import InputError, located

#: The first look shares this many journeys among the candidates, within these bounds for each.
_FIRST_LOOK, _FEWEST, _MOST = 200_000, 2_000, 20_000


def advise(
    system: SystemName,
    *,
    require: Texts = None,
    maximize: str | None = None,
    minimize: str | None = None,
    n: Count | None = None,
    seed: Count = 0,
    exact: bool = False,
    rules: Rules = None,
    table: Tables = None,
    workers: Count | None = None,
    **settings: object,
) -> "Advice | Rungs | Front":
    """Choose among the swept settings by a goal. With no goal, give the system's own advice."""
    if maximize and minimize:
        raise InputError("give --maximize or --minimize, not both. Make the other a --require.")
    asked = request("advise", system, settings, rules, table)
    has_goal = bool(several(require) or maximize or minimize)
    asked = _with_candidates(asked, has_goal)
    each = int(np.clip(round(_FIRST_LOOK / len(asked.sweep.scenarios), -3), _FEWEST, _MOST))
    method = method_of(each, n, seed, workers, exact)
    if not has_goal:
        return (Rungs if isinstance(asked.rulebook.system.advice, Ladder) else Front)(asked, method)
    with located("require"):
        requirements = [parse_requirement(asked.rulebook, text) for text in several(require)]
    with located("maximize" if maximize else "minimize"):
        text = maximize or minimize
        is_metric = text in asked.rulebook.metrics
        objective = (
            parse_goal(asked.rulebook, f"mean({text})" if is_metric else text) if text else None
        )
    asked = asked.also(require=several(require), maximize=maximize, minimize=minimize)
    return Advice(asked, requirements, objective, bool(maximize), method)


def _with_candidates(asked: Request, has_goal: bool) -> Request:
    """Where the user sweeps nothing, the system says what there is to choose."""
    sweep, advice = asked.sweep, asked.rulebook.system.advice
    if advice is None and not has_goal:
        raise InputError(
            f"{asked.rulebook.system.name} has no advice of its own. Sweep a setting and give a "
            "goal, with --require, --maximize or --minimize."
        )
    if advice is None or sweep.swept:
        return asked
    if isinstance(advice, Ladder):
        values = [v for v in advice.values if _is_allowed(asked, advice.setting, v)]
        if advice.setting in sweep.fixed and has_goal:
            return asked
        own = [sweep.fixed[advice.setting]] if advice.setting in sweep.fixed else []
        candidates: dict[str, object] = {advice.setting: sorted({*values, *own})}
    else:
        candidates = {k: v for k, v in advice.candidates.items() if k not in sweep.fixed}
    held = {name: written(value) for name, value in sweep.fixed.items() if name not in candidates}
    return replace(asked, sweep=sweep_of(asked.rulebook, held | candidates))


def _is_allowed(asked: Request, setting: str, value: int) -> bool:
    try:
        asked.scenario.changed(**{setting: value})
    except InputError:
        return False
    return True
