"""Reading what `advise` is to choose among, and by which goal."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simcore.analysis.goals import Goal, parse_goal
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.model.settings import written
from simcore.model.system import Ladder
from simcore.questions.request import Request
from simcore.runtime.scenario import sweep_of

#: The first look shares this many journeys among the candidates, within these bounds for each.
_FIRST_LOOK, _FEWEST, _MOST = 200_000, 2_000, 20_000


def first_look(asked: Request) -> int:
    return int(np.clip(round(_FIRST_LOOK / len(asked.sweep.scenarios), -3), _FEWEST, _MOST))


def objective_of(rulebook: Rulebook, text: str) -> Goal:
    """A metric alone stands for its mean."""
    return parse_goal(rulebook, f"mean({text})" if text in rulebook.metrics else text)


def with_candidates(asked: Request, has_goal: bool) -> Request:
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
        own = sweep.fixed.get(advice.setting)
        if own is not None and has_goal:
            return asked
        values = map(written, _rungs_round(own, advice))
        allowed = [value for value in values if _is_allowed(asked, advice.setting, value)]
        candidates: dict[str, object] = {advice.setting: allowed}
    else:
        candidates = {k: v for k, v in advice.candidates.items() if k not in sweep.fixed}
    held = {name: written(value) for name, value in sweep.fixed.items() if name not in candidates}
    return replace(asked, sweep=sweep_of(asked.rulebook, held | candidates))


def _rungs_round(own: object, ladder: Ladder) -> Sequence[object]:
    """A trip in stages moves up and down as a whole."""
    if not (isinstance(own, tuple) and (values := ladder.steps_for(own))):
        return ladder.values_with(own)
    steps = {0, *range(min(values) - min(own), max(values) - max(own) + 1)}
    return [tuple(value + step for value in own) for step in sorted(steps)]


def _is_allowed(asked: Request, setting: str, value: str) -> bool:
    try:
        asked.scenario.changed(**{setting: value})
    except InputError:
        return False
    return True
