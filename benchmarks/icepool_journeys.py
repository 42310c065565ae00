"""The distribution of a journey's time in icepool, for the same model that simcore solves.

Everything that bears on time under the default policies is here. Rolls that many states share
are worked out once, as a careful icepool user would.
"""

from functools import cache
from typing import NamedTuple

from icepool import Die, d6, d12
from icepool import map as combine

from benchmarks import plain_journeys as plain
from benchmarks.plain_journeys import CRITICAL_SUCCESS, FAILURE, MISHAPS, OPPORTUNITIES, SUCCESS

THREE_D6 = 3 @ d6


class State(NamedTuple):
    peril: int
    delay: int = 0
    next_navigation: int = 0
    next_survival: int = 0
    next_event: int = 0
    navigation_waived: bool = False
    survival_waived: bool = False
    event_rerolls: int = 0


def changed(state, **by):
    new = {name: getattr(state, name) + amount for name, amount in by.items()}
    return state._replace(**new | {"peril": max(1, new.get("peril", state.peril))})


@cache
def check(skill):
    return THREE_D6.map(lambda roll: plain.grade(roll, skill))


def mishap(face):
    """As (delay, rise in Peril, fall in Peril)."""
    return 2 * (face == 5), 2 * (face == 6), 0


def opportunity(face):
    return -2 * (face == 4), 0, 2 * (face == 9)


def risky(bad, good):
    if MISHAPS[bad] + OPPORTUNITIES[good] <= 0:
        return 0, 0, 0
    return tuple(a + b for a, b in zip(mishap(bad), opportunity(good), strict=True))


GOLDEN = d12.map(opportunity)
RISKY = combine(risky, d12, d12)
CHOICE = combine(lambda a, b: mishap(max(a, b, key=MISHAPS.__getitem__)), d12, d12)


@cache
def event_roll(modifier, can_reroll):
    """As (delay, rise, fall, re-rolls spent)."""

    def result(total, spent=0):
        if total >= 13 and can_reroll and not spent:
            return (THREE_D6 + modifier).map(lambda again: result(again, 1))
        die = GOLDEN if total <= 5 else RISKY if total <= 8 else CHOICE if total >= 13 else None
        return die.map(lambda o: (*o, spent), star=False) if die is not None else (0, 0, 0, spent)

    return (THREE_D6 + modifier).map(result).simplify()


def event(state, modifier):
    def after(delay, rise, fall, spent):
        return changed(state, delay=delay, peril=rise - fall, event_rerolls=-spent)

    return event_roll(modifier, state.event_rerolls > 0).map(after, star=True)


def boon(state, own, other):
    return Die(
        [
            changed(state, **{f"next_{own}": 4}),
            changed(state, **{f"next_{other}": 2}),
            state._replace(**{f"{own}_waived": True}),
            changed(state, peril=-1),
            changed(state, event_rerolls=1),
            event(state, -4),
        ]
    )


def roll_check(state, skill, own, other, cost, botch):
    skill += getattr(state, f"next_{own}") - state.peril * (not getattr(state, f"{own}_waived"))
    state = state._replace(**{f"next_{own}": 0})
    name, amount = cost

    def after(grade):
        if grade == SUCCESS:
            return state
        if grade == FAILURE:
            return changed(state, **{name: amount})
        if grade == CRITICAL_SUCCESS:
            return boon(changed(state, **{name: -amount}), own, other)
        worse = [changed(state, **botch), changed(state, peril=1), changed(state, peril=2)]
        return Die([state, state, state, *worse])

    return check(skill).map(after)


def time_distribution(skill, peril, legs_at):
    """A die of the time taken in units. `legs_at` gives the legs for a starting Peril."""

    def navigate(s):
        return roll_check(State(*s), skill, "navigation", "survival", ("delay", 1), {"delay": 2})

    def survive(s):
        cost, botch = ("next_event", 2), {"next_event": 5}
        return roll_check(State(*s), skill, "survival", "navigation", cost, botch)

    def leg_event(s):
        state = State(*s)
        return event(state._replace(next_event=0), state.next_event)

    def journey(start):
        states, legs = Die([State(start)]), legs_at(start)
        for _ in range(legs):
            for phase in (navigate, survive, leg_event):
                states = states.map(phase, star=False)
        return states.map(lambda s: max(1, legs + s[1]), star=False)

    return THREE_D6.map(lambda roll: max(1, peril + plain.peril_shift(roll))).map(journey)
