"""Events, and the mishaps and opportunities that they bring."""

from simcore.engine import Rows, Values, counted
from simcore.systems.journeys import rerolls

_EXTRA_EVENT_MODIFIER = -4


def roll_on(trip: Rows, table: str, modifier: Values = 0) -> None:
    _take(trip, table, rerolls.standing_row(trip, table, modifier))


def _take(trip: Rows, table: str, landed: Values) -> None:
    if table in ("mishaps", "opportunities"):
        trip.quietly().add(table)
    trip.apply(table, landed)


def event(trip: Rows) -> None:
    modifier = trip["next_event"]
    trip.quietly().set("next_event", 0)
    roll_on(trip, "events", modifier)


def owe_extra_event(trip: Rows) -> None:
    """an extra Event at 3d6 - 4, straight after the roll that called for it"""
    trip.add("events_owed")


def none_owed(trip: Rows) -> Values:
    return trip["events_owed"] == 0


def extra_event(trip: Rows) -> None:
    trip.add("events_owed", -1)
    roll_on(trip, "events", _EXTRA_EVENT_MODIFIER)


def risky_opportunity(trip: Rows) -> None:
    """roll a mishap and an opportunity; the players take both or neither, by the risky setting"""
    mishap, opportunity = trip.draw_row("mishaps"), trip.draw_row("opportunities")
    worth = trip.worth("mishaps", mishap) + trip.worth("opportunities", opportunity)
    takes = trip.chose("risky", "always") | (trip.chose("risky", "weigh") & (worth > 0))
    if trip.telling:
        trip.say("The party takes the risk" if takes.all() else "The party lets it pass")
    taken = trip.where(takes)
    _take(taken, "mishaps", taken.pick(mishap))
    _take(taken, "opportunities", taken.pick(opportunity))


def choice_of_mishaps(trip: Rows) -> None:
    """roll two mishaps and suffer the one of higher worth"""
    kept = _better(trip, trip.draw_row("mishaps"), trip.under("second").draw_row("mishaps"))
    if again := rerolls.spending(trip, "mishaps", kept):
        kept = again.put(kept, _better(again, again.pick(kept), again.draw_row("mishaps")))
    _take(trip, "mishaps", kept)


def _better(trip: Rows, first: Values, second: Values) -> Values:
    swaps = trip.worth("mishaps", second) > trip.worth("mishaps", first)
    return first + (second - first) * counted(swaps)
