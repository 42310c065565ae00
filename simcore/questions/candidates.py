"""Reading what `advise` is to choose among, and by which goal."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from math import prod

import numpy as np

from simcore.analysis.advice import choices_ahead
from simcore.analysis.goals import Goal, parse_goal
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Condition, Number, fixed_values, written
from simcore.model.system import Ladder, Policies
from simcore.questions.request import Request
from simcore.runtime.scenario import sweep_of

#: The first look shares this many journeys among the candidates, within these bounds for each.
_FIRST_LOOK, _FEWEST, _MOST = 200_000, 2_000, 20_000
#: With more combinations of choices than this, each choice is changed alone.
_MOST_PLAYS = 250


def first_look(asked: Request) -> int:
    return int(np.clip(round(_FIRST_LOOK / len(asked.sweep.scenarios), -3), _FEWEST, _MOST))


def objective_of(rulebook: Rulebook, text: str) -> Goal:
    """A metric alone stands for its mean."""
    return parse_goal(rulebook, f"mean({text})" if text in rulebook.metrics else text)


def advice_of(asked: Request) -> Ladder | Policies | None:
    """The game's own set-up for advice. A journey under way has no use for a ladder."""
    advice = asked.rulebook.system.advice
    return None if asked.sweep.scenarios[0].from_ and isinstance(advice, Ladder) else advice


def choices_of(asked: Request) -> dict[str, list[str]]:
    """The answers to try for each choice that is still to be made, with its usual answer first."""
    defaults, trip = asked.rulebook.default_values, asked.sweep.scenarios[0]
    past = choices_ahead(trip).past if trip.from_ else ()
    return {
        name: list(dict.fromkeys([written(defaults[name]), *fixed_values(setting)]))
        for name, setting in asked.rulebook.settings.items()
        if isinstance(setting, Condition) and name not in past
    }


def with_candidates(asked: Request, has_goal: bool, holds_typed: bool = True) -> Request:
    """Where the user sweeps nothing, the game says what there is to choose.

    A choice that the user has made stays as it is, unless `holds_typed` is false.
    """
    if asked.sweep.swept:
        return asked
    advice, fixed = advice_of(asked), asked.sweep.fixed
    if isinstance(advice, Ladder):
        if has_goal and fixed.get(advice.setting) is not None:
            return asked
        return swept_over(asked, advice.setting, _rungs_round(fixed.get(advice.setting), advice))
    every: Mapping[str, Sequence[object]] = advice.candidates if advice else choices_of(asked)
    if not every and asked.scenario.from_ and not has_goal:
        raise InputError(
            "the players have no choices left to make. Use run for the odds from here."
        )
    if not every:
        return asked if has_goal else _round_main_setting(asked)
    free = {name: some for name, some in every.items() if not (holds_typed and name in fixed)}
    if advice or prod(map(len, free.values())) <= _MOST_PLAYS:
        swept = _with(asked, free)
    else:
        now = asked.scenario.chosen
        singles = (
            _with(asked, {k: [written(now[k])] for k in free} | {name: some})
            for name, some in free.items()
        )
        swept = reduce(_joined, singles)
    return _joined(swept, _with(asked, {k: [written(asked.scenario.chosen[k])] for k in free}))


def _with(asked: Request, candidates: Mapping[str, Sequence[object]]) -> Request:
    held = {k: written(value) for k, value in asked.sweep.fixed.items() if k not in candidates}
    under_way = asked.sweep.scenarios[0].from_
    return replace(asked, sweep=sweep_of(asked.rulebook, held | dict(candidates), from_=under_way))


def _joined(asked: Request, more: Request) -> Request:
    """With the scenarios of both, which sweep the same settings."""
    ours, theirs = asked.sweep, more.sweep
    swept = {k: list(dict.fromkeys([*some, *theirs.swept[k]])) for k, some in ours.swept.items()}
    cells = {tuple(s.given[k] for k in swept): s for s in (*ours.scenarios, *theirs.scenarios)}
    return replace(asked, sweep=replace(ours, swept=swept, scenarios=list(cells.values())))


def swept_over(asked: Request, setting: str, values: Iterable[object]) -> Request:
    """Over those of the values that the other settings allow."""
    allowed = [value for value in map(written, values) if _is_allowed(asked, setting, value)]
    return _with(asked, {setting: allowed})


def _round_main_setting(asked: Request) -> Request:
    """A game with no choices is tried at some values of its first main setting."""
    chosen = asked.scenario.chosen
    for setting in sorted(asked.rulebook.settings.values(), key=lambda setting: not setting.main):
        current = chosen[setting.name]
        if isinstance(setting, Number) and isinstance(current, int | float):
            step = max(1, round(abs(current) / 6)) if setting.whole else abs(current) / 4 or 1
            near = [current + step * n for n in range(-3, 4)]
            return swept_over(asked, setting.name, [v for v in near if v >= 0 or current < 0])
        if values := fixed_values(setting):
            return swept_over(asked, setting.name, values)
    raise InputError(
        f"{asked.rulebook.system.name} has no choice or setting to advise on. List a decision "
        "under [choices], or use compare to try a change to its rules."
    )


def _rungs_round(current: object, ladder: Ladder) -> Sequence[object]:
    """A trip in stages moves up and down as a whole."""
    if not (isinstance(current, tuple) and (values := ladder.steps_for(current))):
        return ladder.values_with(current)
    steps = {0, *range(min(values) - min(current), max(values) - max(current) + 1)}
    return [tuple(value + step for value in current) for step in sorted(steps)]


def _is_allowed(asked: Request, setting: str, value: str) -> bool:
    try:
        asked.sweep.scenarios[0].changed(**{setting: value})
    except InputError:
        return False
    return True
