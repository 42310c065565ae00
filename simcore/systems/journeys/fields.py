"""What is kept for each journey."""

from simcore.engine import Derived, Max, Rows, State, Sum


def _note_peak(trip: Rows) -> None:
    if trip.tracks("peak_peril"):
        trip.raise_to("peak_peril", trip["peril"] * trip["under_way"])


# fmt: off
FIELDS = [
    Derived("time", "time taken in units, research included", is_time=True,
            formula="research + max(1, fixed_time + legs * time_per_leg + delay)"),
    Derived("days", "days taken", formula="time * unit_hours / 24", is_time=True),
    State("legs", "legs made", metric=True, fixed=True),
    Sum("delay", "units of time lost, or gained if below 0"),
    State("start_peril", "Peril on setting out", start="peril", metric=True, fixed=True),
    Max("peak_peril", "the highest Peril from setting out onwards"),
    Derived("final_peril", "Peril at the end", formula="peril"),
    Sum("navigation_failures", "failed Navigation checks, critical failures included"),
    Sum("survival_failures", "failed Survival checks, critical failures included"),
    Sum("critical_successes", "critical successes of Navigation and Survival"),
    Sum("critical_failures", "critical failures of Navigation and Survival"),
    Max("critical_streak", "the longest unbroken run of critical failures"),
    Sum("knock_on_criticals", "critical failures that would not have been at the starting Peril"),
    Sum("mishaps", "mishaps suffered"),
    Sum("opportunities", "opportunities gained"),
    Derived("scenes", "scenes to play: encounters, obstacles, hazards, wards, traps and dungeons",
            formula="encounters + obstacles + hazards + wards + traps + dungeons"),
    Sum("encounters", "hostile encounters"),
    Sum("ambushes", "encounters that were ambushes"),
    Sum("deadly_encounters", "encounters that were deadly"),
    Sum("obstacles", "Obstacles faced"),
    Sum("hazards", "Hazards faced"),
    Sum("wards", "wards faced"),
    Sum("traps", "traps faced"),
    Sum("dungeons", "dungeons stumbled into"),
    Sum("side_adventures", "side adventures offered"),
    Sum("supplies_lost", "the value of supplies lost"),
    Sum("cruelties", "times that the party must hurt someone, or let them be hurt"),
    Sum("standard_hoards", "standard hoards found"),
    Sum("small_hoards", "small hoards found"),
    Sum("allies", "allies gained"),
    Sum("foresight", "rolls that the players may see in advance"),
    Sum("plot_points", "plot points gained"),
    Sum("social_points", "points of social traits gained, or lost if below 0"),
    Sum("good_deeds", "chances to do good for no reward"),
    Sum("passage_cost", "the price of passage"),
    Sum("rerolls_earned", "re-rolls earned by research"),
    Sum("rerolls_spent", "research re-rolls spent"),
    Sum("region_insight", "1 if the party knows the new Region better than it hoped"),
    Sum("region_details_off", "1 if what it knows of the new Region is wrong in its details"),
    Sum("region_false", "1 if what it knows of the new Region is false"),
    State("peril", "the current Peril", start="peril", floor="min_peril", after_change=_note_peak),
    State("next_navigation", "added to the next Navigation check"),
    State("next_survival", "added to the next Survival check"),
    State("next_event", "added to the next Event roll"),
    State("event_rerolls", "Event re-rolls in hand", floor=0),
    State("rerolls", "research re-rolls in hand", floor=0),
    State("navigation_waived", "1 once Peril is no longer taken off Navigation"),
    State("survival_waived", "1 once Peril is no longer taken off Survival"),
    State("research_tries"),
    State("area_knowledge_tries"),
    State("botched_research"),
    State("under_way"),
    State("pace_failed"),
    State("pace_botched"),
    State("pace_criticals"),
    State("streak"),
    State("events_owed"),
]
# fmt: on
