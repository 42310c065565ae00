"""When players spend a re-roll. Only the result that stands has any effect."""

import numpy as np

from simcore.engine import Rows, Values, anyone

_NEVER_REROLLED = ("threats", "region")
#: A table that house rules add is re-rolled too, if it has worths.
_REROLLED = (
    "true_peril", "brilliant_navigation", "astounding_survival", "getting_lost", "falling_prey",
    "events", "opportunities", "mishaps",
)  # fmt: skip


def spending(trip: Rows, table: str, landed: Values, may: Values = True) -> Rows:
    """The journeys that spend a research re-roll on these rows of a table."""
    wanting = trip.has("rerolls")
    if anyone(wanting):
        wanting = wanting & may & (trip.worth(table, landed) <= trip["reroll_at"])
    again = trip.where(wanting)
    if again:
        again.say("The party spends a research re-roll")
        again.add("rerolls", -1)
        again.add("rerolls_spent")
    return again.under("re-roll")


def standing_row(trip: Rows, table: str, modifier: Values = 0) -> Values:
    """Roll on a table, and once more where the players would."""
    landed = trip.draw_row(table, modifier)
    if table in _NEVER_REROLLED or not (table in _REROLLED or trip.table(table).has_worths):
        return landed
    lucky = np.False_
    if table == "events" and (holding := trip.where(trip.has("event_rerolls"))):
        lucky = holding.put(lucky, trip.worth(table, holding.pick(landed)) < 0)
        if free := trip.where(lucky):
            free.say("The party spends an Event re-roll")
            free.add("event_rerolls", -1)
            landed = _again(free.under("re-roll"), table, landed, modifier)
    if anyone(trip.has("rerolls")):
        landed = _again(spending(trip, table, landed, may=~lucky), table, landed, modifier)
    return landed


def _again(trip: Rows, table: str, landed: Values, modifier: Values) -> Values:
    return trip.put(landed, trip.draw_row(table, trip.pick(modifier))) if trip else landed
