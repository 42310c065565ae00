"""A leg's Navigation and Survival checks, and arriving."""

from simcore.engine import Rows, Values, anyone, at_most, counted
from simcore.systems.journeys import checks, events, rerolls
from simcore.systems.journeys.checks import CRITICAL_FAILURE, CRITICAL_SUCCESS, FAILURE


def navigate(trip: Rows) -> None:
    _check(trip, "navigation", trip["navigation"])


def survive(trip: Rows) -> None:
    _check(trip, "survival", trip["survival"] - trip["supply_penalty"])


def _check(trip: Rows, name: str, skill: Values) -> None:
    table = f"{name}_check"
    skill = skill + trip[f"next_{name}"]
    trip.quietly().set(f"next_{name}", 0)
    penalties = counted(~trip.has(f"{name}_waived")) + counted(~trip.has("equipped"))
    effective = skill - penalties * trip["peril"]

    roll = trip.draw(checks.LEG_CHECK, effective, name)
    grade = at_most(roll, CRITICAL_FAILURE)
    if again := rerolls.spending(trip, table, grade, may=grade >= FAILURE):
        roll = again.put(roll, again.draw(checks.LEG_CHECK, again.pick(effective), name))
        grade = at_most(roll, CRITICAL_FAILURE)

    critical = grade == CRITICAL_FAILURE
    botched = trip.where(critical)
    _keep_score(trip.quietly(), name, grade, critical)
    if botched and trip.tracks("knock_on_criticals"):
        at_start = botched.pick(skill) - botched.pick(penalties) * botched["start_peril"]
        botched.add("knock_on_criticals", ~checks.fails_critically(botched.pick(roll), at_start))

    if not trip.settings.criticals_raise_peril:
        botched = botched.holding("peril")
    if anyone(trip.has("critical_adds_failure")):
        botched.where(botched.has("critical_adds_failure")).apply(table, FAILURE)
    if trip.settings.criticals_raise_peril:
        trip.apply(table, grade)
    else:
        others = trip.where(~critical)
        others.apply(table, others.pick(grade))
        botched.apply(table, CRITICAL_FAILURE)


def _keep_score(trip: Rows, name: str, grade: Values, critical: Values) -> None:
    trip.add(f"{name}_failures", grade >= FAILURE)
    trip.add("critical_successes", grade == CRITICAL_SUCCESS)
    trip.add("critical_failures", critical)
    if trip.tracks("critical_streak"):
        streak = (trip["streak"] + 1) * counted(critical)
        trip.set("streak", streak)
        trip.raise_to("critical_streak", streak)


def has_arrived(trip: Rows) -> Values:
    peril, live = trip["start_peril"], trip.chose("leg_count", "live")
    if anyone(live):
        peril = peril + (trip["peril"] - peril) * counted(live)
    return trip["legs"] >= (peril * trip["legs_per_two"] + trip["round_up"]) >> 1


def end_leg(trip: Rows) -> None:
    trip.quietly().add("legs")
    late = trip.where(trip.chose("leg_count", "live") & (trip["legs"] >= trip["max_legs"]))
    if late:
        late.where(~has_arrived(late)).stop("out_of_legs")


def arrive(trip: Rows) -> None:
    if new := trip.where(trip.has("new_region")):
        botches = new["botched_research"] + new["botched_region_research"]
        events.roll_on(new, "region", 4 * botches)
