"""What is kept for each trip."""

from collections.abc import Callable
from functools import reduce

from simcore.engine import Computed, Derived, Max, Rows, State, Sum, Values, at_least

_CONDITIONS = ("fatigue", "mud", "hunger", "thirst", "exposure", "homesickness")


def _of_anyone(value: Callable[[Rows], Values]) -> Callable[[Rows], Values]:
    """A traveller's own value, or for the party the highest."""
    return lambda trip: reduce(
        at_least, map(value, trip.travellers() if trip.who is None else [trip])
    )


def _burden(traveller: Rows) -> Values:
    return sum(traveller[condition] for condition in _CONDITIONS)


def _encumbered(traveller: Rows) -> Values:
    return _burden(traveller) + traveller["carried_water"] > traveller["free_slots"]


def _chosen(setting: str, choice: str) -> Computed:
    return Computed(
        f"chooses_{choice}",
        f"whether {setting} is {choice}",
        value=lambda trip: trip.chose(setting, choice),
    )


# fmt: off
FIELDS = [
    Derived("days", "days taken", formula="day", is_time=True),
    Sum("exploration_rolls", "rolls of the exploration die"),
    Sum("encounters", "Encounters"),
    Sum("recurring_encounters", "Encounters with a recurring character"),
    Sum("faction_a_encounters", "Encounters with faction A"),
    Sum("faction_a_plus_encounters", "Encounters with faction A in strength"),
    Sum("faction_b_encounters", "Encounters with faction B"),
    Sum("solo_encounters", "Encounters with a lone creature"),
    Sum("boss_encounters", "Encounters with a boss"),
    Sum("surprised", "Encounters in which the party is surprised"),
    Sum("surprising", "Encounters in which the party has surprise"),
    Sum("traces", "Traces found"),
    Sum("treasures", "treasures found"),
    Sum("hazards", "Hazards"),
    Sum("features", "Features"),
    Sum("drains", "Resource Drains"),
    Sum("drain_hits", "times that a Resource Drain hit a traveller"),
    Sum("items_lost", "items lost"),
    Sum("hp_lost", "hit points lost"),
    Sum("morale_lost", "morale lost"),
    Sum("stress", "Stress taken"),
    Sum("leg_injuries", "minor leg injuries"),
    Sum("arm_injuries", "minor arm injuries"),
    Sum("diseases", "diseases caught"),
    Sum("omens", "bad omens"),
    Sum("curses", "curses"),
    Sum("weapons_lost", "weapons given up"),
    Sum("rations_lost", "rations given up"),
    Sum("herbs", "herbs found"),
    Sum("rainy_days", "days that began in rain"),
    Sum("lost_days", "days that began with the party lost"),
    Sum("encumbered_days", "days that began with anyone Encumbered"),
    Sum("rations_found", "rations foraged"),
    Derived("rations_left", "rations in the pool at the end", formula="rations"),
    Sum("hungry_days", "traveller-days without food"),
    Sum("thirsty_days", "traveller-days without water"),
    Max("peak_burden", "the highest burden of any traveller at the end of any day"),
    State("day", "today's number, from 1", fixed=True),
    State("hexes_left", "hexes to the destination", start="hexes", floor=0),
    State("rations", "rations in the pool", start="pool", floor=0),
    State("raining", "1 in rain, 0 in sun"),
    State("lost", "1 while the party is lost", floor=0),
    State("lame_days_left", "coming days on which someone is Lame", floor=0),
    *(State(condition, f"a traveller's {condition.title()}", floor=0, per_traveller=True)
      for condition in _CONDITIONS),
    State("carried_water", "a traveller's days of water", start="water", floor=0,
          per_traveller=True),
    State("jinxed", "1 if a traveller will fail their next save", floor=0, per_traveller=True),
    Computed("burden", "a traveller's conditions added up; for the party, the highest",
             value=_of_anyone(_burden)),
    Computed("encumbered", "whether a traveller is Encumbered; for the party, anyone",
             value=_of_anyone(_encumbered)),
    State("rush", "1 if the party rushes today", fixed=True),
    State("soldier_on", "1 if the party soldiers on today", fixed=True),
    State("scout", "1 if the party scouts today", fixed=True),
    State("hunt", "1 if the party hunts today", fixed=True),
    State("road", "1 if today's stretch has a road", start="road", fixed=True),
    State("terrible", "1 if today's stretch is Terrible", start="terrible", fixed=True),
    State("desert", "1 if today's stretch is desert", start="desert", fixed=True),
    State("familiar", "today's stretch: 0 new, 1 familiar, 2 very familiar", start="familiar",
          fixed=True),
    *(_chosen("drain_choice", choice) for choice in ("mud", "hunger", "thirst")),
    *(_chosen("give_up", choice) for choice in ("weapons", "rations")),
    State("weather_rolled"),
    State("rolls_today"),
    State("found_water"),
    State("days_halted"),
]
# fmt: on
