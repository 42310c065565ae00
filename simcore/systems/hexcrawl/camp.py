"""Steps 6 to 9: foraging, eating, drinking and rest, and how a day can end the trip."""

import numpy as np

from simcore.engine import Roll, Rows, Values, anyone, at_most, counted
from simcore.systems.hexcrawl.morning import STALLED_DAYS
from simcore.systems.hexcrawl.settings import OPTIONS

_NOTHING, _FOUND, _CRIT = range(3)
_FORAGE = Roll("1d20", lambda roll, needed: np.where(roll == 20, _CRIT, roll >= needed))


def forage(trip: Rows) -> None:
    dc = trip["forage_dc"]
    for option in ("rush", "scout", "hunt"):
        dc = dc + trip[option] * trip[f"{option}_forage_dc"]
    fertile = trip["hexes_left"] < trip["hexes"] - trip["barren_hexes"]
    rolls = [
        traveller.draw(_FORAGE, dc - traveller["forage_bonus"], "foraging")
        for traveller in trip.quietly().travellers()
    ]
    successes = sum(counted(roll != _NOTHING) for roll in rolls)
    trip.say("Foraging at DC {dc}: {found} of {n} succeed", dc=dc, found=successes, n=len(rolls))
    _find(trip, successes * counted(fertile))
    for traveller, roll in zip(trip.travellers(), rolls, strict=True):
        if lucky := traveller.where(roll == _CRIT):
            lucky.say("A natural 20")
            herb = lucky.chose("forage_crit", "herb")
            lucky.add("herbs", herb)
            if feast := lucky.where(lucky.pick(fertile) & ~herb):
                _find(feast, feast.quietly().roll("1d4", "more rations"))
    trip.set("found_water", counted(successes > 0) & (1 - trip["desert"]))


def _find(trip: Rows, rations: Values) -> None:
    trip.quietly().add("rations_found", rations)
    trip.add("rations", rations)


def eat(trip: Rows) -> None:
    trip.say("Supper:")
    rations = trip["rations"]
    trip.add("rations", -trip["party"])
    if np.all(rations >= trip["party"]):
        trip.set("hunger", 0)
        return
    hunger = [traveller["hunger"] for traveller in trip.travellers()]
    for who, traveller in enumerate(trip.travellers()):
        own = hunger[who]
        ahead = sum(counted(h >= own) for h in hunger[:who])
        ahead += sum(counted(h > own) for h in hunger[who + 1 :])
        unfed = rations <= ahead
        traveller.set("hunger", (own + 1) * counted(unfed))
        traveller.quietly().add("hungry_days", unfed)


def drink(trip: Rows) -> None:
    dry = 1 - trip["found_water"]
    trip.set("found_water", 0)
    if trip.telling:
        trip.say("No water is found" if dry.all() else "Water is found")
    for traveller in trip.travellers():
        carrying = traveller.has("carried_water")
        parched = dry & counted(~carrying)
        if anyone(carrying):
            traveller.add("carried_water", -dry)
        traveller.set("thirst", (traveller["thirst"] + parched) * dry)
        traveller.set("mud", traveller["mud"] * dry)
        traveller.quietly().add("thirsty_days", parched)


def rest(trip: Rows) -> None:
    trip.say("Camp:")
    comfortable = trip.where(trip.has("comfortable_camp"))
    comfortable.add("fatigue", -1)
    comfortable.set("exposure", 0)
    trip.where(trip.has("companionship")).set("homesickness", 0)


def has_arrived(trip: Rows) -> Values:
    return trip["hexes_left"] == 0


def end_day(trip: Rows) -> None:
    burden = trip["burden"]
    trip.raise_to("peak_burden", burden)
    broken = burden > trip["slots"]
    if failing := trip.where((broken | (trip["day"] >= trip["max_days"])) & ~has_arrived(trip)):
        failing.stop("out_of_days")
        failing.where(failing.pick(broken)).stop("broke_down")
        failing.where(failing["days_halted"] >= at_most(failing["day"], STALLED_DAYS)).stop(
            "stalled"
        )
    # Today's choices lapse, so that tomorrow need not tell these journeys apart.
    for name in (*OPTIONS, "rolls_today"):
        trip.quietly().set(name, 0)
