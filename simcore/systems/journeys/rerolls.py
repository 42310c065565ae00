"""When players spend a re-roll. Only the result that stands has any effect."""

import numpy as np

from simcore.engine import Rows, Values

_NEVER_REROLLED = ("threats", "region")


def spending(trip: Rows, table: str, landed: Values, may: Values = True) -> Rows:
    """The journeys that spend a research re-roll on these rows of a table."""
    wanting = trip.has("rerolls")
    if wanting.any():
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
    if table in _NEVER_REROLLED or not trip.table(table).has_worths:
        return landed
    lucky = trip.has("event_rerolls") if table == "events" else np.False_
    if lucky.any():
        lucky = lucky & (trip.worth(table, landed) < 0)
    free = trip.where(lucky).under("re-roll")
    if free:
        free.say("The party spends an Event re-roll")
        free.add("event_rerolls", -1)
    for again in (free, spending(trip, table, landed, may=~lucky)):
        if again:
            landed = again.put(landed, again.draw_row(table, again.pick(modifier)))
    return landed
