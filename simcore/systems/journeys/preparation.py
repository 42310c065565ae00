"""Before the first leg: research, passage, the true Peril and Moving Faster."""

import numpy as np

from simcore.engine import Rows, at_least, at_most
from simcore.systems.journeys import checks, events


def research(trip: Rows) -> None:
    skill = trip["research_skill"] - trip["research_tries"]
    by_area = np.False_
    if trip.settings.area_knowledge is not None:
        area = trip["area_knowledge"] - trip["area_knowledge_tries"]
        by_area, skill = area > skill, at_least(skill, area)
    trip.add("area_knowledge_tries", by_area)
    trip.add("research_tries", ~by_area)
    outcome = trip.draw(checks.RESEARCH_CHECK, skill - trip["peril"], "research")
    trip.where(outcome == checks.BOTCH).set("botched_research", 1)
    trip.add("rerolls", at_least(outcome, 0))
    trip.add("rerolls_earned", at_least(outcome, 0))


def finish_research(trip: Rows) -> None:
    trip.set("research_tries", 0)
    trip.set("area_knowledge_tries", 0)


def book_passage(trip: Rows) -> None:
    booking = trip.where(trip.has("passage"))
    if not booking or not trip.tracks("passage_cost"):
        return
    price = booking.roll("2d6", "price of passage").astype(np.int64)
    if trip.settings.bargain is not None:
        ours = booking["bargain"] - booking.roll("3d6", "bargaining")
        captain = 9 + booking["peril"] + booking.roll("1d6", "captain's skill")
        theirs = captain - booking.roll("3d6", "captain's bargaining")
        price = at_least(price - ours + theirs, 1)
    booking.add("passage_cost", price * booking["fare"])


def learn_true_peril(trip: Rows) -> None:
    events.roll_on(trip, "true_peril")


def set_out(trip: Rows) -> None:
    trip.set("start_peril", trip["peril"])
    trip.set("under_way", 1)
    trip.raise_to("peak_peril", trip["peril"])


def keep_pace(trip: Rows) -> None:
    """One traveller's roll to move faster."""
    skill = trip.traveller(trip.round)["roller_skill"] - trip["start_peril"]
    grade = trip.draw(checks.CHECK, skill, "Moving Faster")
    trip.where(grade >= checks.FAILURE).set("pace_failed", 1)
    trip.where(grade == checks.CRITICAL_FAILURE).set("pace_botched", 1)
    criticals = trip["pace_criticals"] + (grade == checks.CRITICAL_SUCCESS)
    trip.set("pace_criticals", at_most(criticals, 2))


def forget_start(trip: Rows) -> None:
    """Where the starting Peril no longer matters, the exact solver has fewer states without it."""
    if not (trip.tracks("start_peril") or trip.tracks("knock_on_criticals")):
        trip.quietly().where(trip.chose("leg_count", "live")).set("start_peril", 0)


def settle_pace(trip: Rows) -> None:
    hurrying = trip.where(trip.has("move_faster"))
    if not hurrying:
        return
    gain = at_least(hurrying["pace_criticals"], 1 - hurrying["pace_failed"])
    hurrying.say("The party has tried Moving Faster")
    hurrying.add("delay", np.where(hurrying.has("pace_botched"), 2, -gain))
    for name in ("pace_failed", "pace_botched", "pace_criticals"):
        trip.set(name, 0)
