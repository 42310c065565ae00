"""Steps 1 to 3 of a day: the weather, the options and the march."""

from functools import lru_cache

import numpy as np

from simcore.engine import Rows, Values, anyone, at_least, at_most, counted
from simcore.systems.hexcrawl.route import Route
from simcore.systems.hexcrawl.settings import OPTIONS

_ROLLS_A_DAY = 2
_VERY_FAMILIAR = 2
#: After this many days at speed 0, that is why a party fails, whatever finishes it off.
STALLED_DAYS = 3


def wake(trip: Rows) -> None:
    quiet = trip.quietly()
    quiet.add("day")
    if route := trip.settings.route:
        next_hex = at_least(trip["hexes"] - trip["hexes_left"], 0)
        for name, by_hex in _terrain(route).items():
            quiet.set(name, by_hex.take(next_hex, mode="clip") if by_hex.ndim else by_hex)
    due = ~trip.has("weather_rolled")
    _change_weather(trip, due)
    trip.set("weather_rolled", due)


@lru_cache(maxsize=64)
def _terrain(route: Route) -> dict[str, Values]:
    """Each kind of terrain, hex by hex, or as one number where it never changes."""
    lengths = [stretch.hexes for stretch in route.stretches]
    terrain = {}
    for name in ("road", "terrible", "desert", "familiar"):
        kinds = np.array([getattr(stretch, name) for stretch in route.stretches], np.int8)
        terrain[name] = kinds.repeat(lengths) if kinds.min() < kinds.max() else kinds[0]
    return terrain


def roll_weather(trip: Rows) -> None:
    """a Weather roll, so that none is made tomorrow morning"""
    _change_weather(trip, np.True_)
    trip.set("weather_rolled", 1)


def _change_weather(trip: Rows, due: Values) -> None:
    raining = trip.has("raining")
    trip.where(due & ~raining).roll_on("weather_in_sun")
    trip.where(due & raining).roll_on("weather_in_rain")


def choose_options(trip: Rows) -> None:
    for option in OPTIONS:
        trip.quietly().set(option, trip.decide(option))
    if trip.telling and (taken := [option for option in OPTIONS if trip.has(option).all()]):
        trip.say(f"Options: {', '.join(taken).replace('_', ' ')}")


def move(trip: Rows) -> None:
    bonuses = trip["mounted"] + trip["road"] + counted(trip["familiar"] == _VERY_FAMILIAR)
    bonus = at_most(bonuses, trip["max_bonus"])
    raining, lost, encumbered = trip.has("raining"), trip.has("lost"), trip["encumbered"]
    terrible = trip.has("terrible")
    if anyone(trip.has("rain_is_terrible")):
        terrible = terrible | (raining & trip.has("rain_is_terrible"))
    pace = trip["base_speed"] + bonus + trip["terrible_speed"] * counted(terrible)
    pace = pace + sum(trip[option] * trip[f"{option}_speed"] for option in OPTIONS)

    slowed = counted(trip.has("lame_days_left")) | trip["lame"]
    slowed = (slowed | (counted(encumbered) & trip["burden_slows"])) & (1 - trip["mounted"])
    speed = pace + trip["encumbered_speed"] * slowed + trip["lost_speed"] * counted(lost)
    moved = at_most(at_least(speed, 0), trip["hexes_left"])

    quiet = trip.quietly()
    quiet.add("rainy_days", raining)
    quiet.add("lost_days", lost)
    quiet.add("encumbered_days", encumbered)
    quiet.add("lame_days_left", -1)
    quiet.add("hexes_left", -moved)
    trip.set("days_halted", at_most(trip["days_halted"] + 1, STALLED_DAYS) * counted(pace <= 0))
    if trip.telling:
        why = {"lost": lost, "Encumbered or Lame": slowed, "Terrible Conditions": terrible}
        causes = ", ".join(cause for cause, holds in why.items() if holds.all())
        trip.say(
            "Hexes travelled: {moved}, with {left} to go" + (f" ({causes})" if causes else ""),
            moved=moved,
            left=trip["hexes_left"],
        )

    rolls, per_hex = _ROLLS_A_DAY, trip.chose("exploration", "per_hex")
    if anyone(per_hex):
        rolls = rolls + (at_least(moved, 1) - rolls) * counted(per_hex)
    trip.set("rolls_today", at_least(rolls - (bonuses - bonus), 0))
