"""Step 5: the exploration die, and what it turns up."""

from simcore.engine import Rows

_SPARKS = ("hazard_quality", "hazard_thing")


def explore(trip: Rows) -> None:
    trip.quietly().add("exploration_rolls")
    trip.roll_on("exploration")


def encounter(trip: Rows) -> None:
    """an Encounter, with surprise decided by rushing and scouting"""
    trip.add("encounters")
    trip.roll_on("encounter")
    trip.add("surprised", trip["rush"] > trip["scout"])
    trip.add("surprising", trip["scout"] > trip["rush"])


def find_traces(trip: Rows) -> None:
    """Traces, and a roll on the traces table if the party follows them"""
    trip.add("traces")
    trip.where(trip.has("follow_traces")).roll_on("traces")


def hazard(trip: Rows) -> None:
    """a Hazard, named from the two spark tables"""
    trip.add("hazards")
    sparks = [
        (table, trip.quietly().draw_row(table))
        for table in _SPARKS
        if trip.telling or trip.table(table).has_effects
    ]
    if trip.telling:
        name = " ".join(trip.table(table).rows[landed[0]].result for table, landed in sparks)
        trip.say("The Hazard: {name}", name=name)
    for table, landed in sparks:
        if trip.table(table).has_effects:
            trip.apply(table, landed)


def feature(trip: Rows) -> None:
    """a Feature, which ends being lost"""
    trip.add("features")
    trip.set("lost", 0)
