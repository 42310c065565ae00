"""What can be set, and what follows from it before any die is rolled."""

from collections.abc import Collection, Mapping
from typing import Any

from simcore.engine import Choice, Condition, Flag, InputError, Number, PerTraveller, Setting
from simcore.systems.hexcrawl.route import FAMILIARITY, MAX_HEXES, RouteSetting

_PARTY: dict[str, Any] = {"group": "Party"}
_POLICY: dict[str, Any] = {"group": "Players' policy"}
_READING: dict[str, Any] = {"group": "Readings"}
_BONUS: dict[str, Any] = {"low": -50, "high": 50, **_PARTY}
_SPEED: dict[str, Any] = {"low": -10, "high": 10, "group": "Figures"}
_DC: dict[str, Any] = {"low": -100, "high": 100, "group": "Figures"}

# fmt: off
_TRIP: list[Setting] = [
    Number("hexes", 12, "the length of the trip", low=1, high=MAX_HEXES, usual=(1, 40), main=True),
    Number("party", 4, "the number of travellers", low=1, high=50, usual=(1, 12), main=True),
    Flag("road", False, "there is a road"),
    Flag("terrible", False, "Terrible Conditions"),
    Flag("desert", False, "foraging finds no water"),
    Choice("familiarity", "new", "how well the party knows the land", choices=FAMILIARITY),
    RouteSetting("route", None, "mixed terrain, in place of hexes and the four settings above"),
    Number("barren_hexes", 0, "no food is found this near the starting town", high=MAX_HEXES),
    PerTraveller("forage_bonus", 2, "added to the d20 for foraging", **_BONUS),
    PerTraveller("save_bonus", 2, "added to the d20 for a save", **_BONUS),
    Number("rations", 3, "rations each at the start, pooled", usual=(0, 15), main=True, **_PARTY),
    Number("water", 0, "days of water each at the start, one slot a day", **_PARTY),
    Number("slots", 10, "each traveller's inventory; more burden than this ends the trip",
           **_PARTY),
    Number("free_slots", 5, "slots left after gear and food; more load than this Encumbers",
           **_PARTY),
    Flag("mounted", False, "everyone rides", **_PARTY),
    Flag("ranger", False, "a Ranger is along", **_PARTY),
    Flag("lame", False, "someone is Crippled or Lame for the whole trip", **_PARTY),
    Flag("comfortable_camp", True, "each night clears 1 Fatigue and all Exposure", **_PARTY),
    Flag("companionship", False, "each night clears all Homesickness", **_PARTY),
]
_RULES: list[Setting] = [
    Choice("drain", "leader", "who takes a Resource Drain",
           choices=["leader", "loser", "everyone"], **_POLICY),
    Flag("follow_traces", True, "follow Traces; if false, veer off", **_POLICY),
    Choice("drain_choice", "mud", "what to take when a Resource Drain offers a choice",
           choices=["mud", "hunger", "thirst"], **_POLICY),
    Choice("give_up", "weapons", "what to give up when a Resource Drain asks",
           choices=["weapons", "rations"], **_POLICY),
    Choice("forage_crit", "rations", "what a natural 20 adds when foraging",
           choices=["rations", "herb"], **_POLICY),
    Choice("exploration", "per_day", "two exploration rolls a day, or one for each hex moved",
           choices=["per_day", "per_hex"], **_READING),
    Number("max_bonus", 1, "the most speed that mounts, road and familiarity add to a day",
           high=10, **_READING),
    Number("moderate_save", 15, "what a moderate save must reach", high=100, **_READING),
    Number("hard_save", 20, "what a hard save must reach", high=100, **_READING),
    Flag("rain_is_terrible", False, "rain in the morning makes Terrible Conditions", **_READING),
    Number("lame_days", 3, "days that a minor leg injury leaves a traveller Lame", **_READING),
    Number("max_days", 100, "a party still out after this many days never arrives",
           low=1, high=10_000, **_READING),
    Number("base_speed", 2, "hexes a day", high=10, group="Figures"),
    Number("rush_speed", 1, "added to speed by rushing", **_SPEED),
    Number("soldier_on_speed", 1, "added to speed by soldiering on", **_SPEED),
    Number("scout_speed", -1, "added to speed by scouting", **_SPEED),
    Number("hunt_speed", -1, "added to speed by hunting", **_SPEED),
    Number("terrible_speed", -1, "added to speed in Terrible Conditions", **_SPEED),
    Number("encumbered_speed", -1, "added to speed on foot if anyone is Encumbered or Lame",
           **_SPEED),
    Number("lost_speed", -1, "added to speed while lost", **_SPEED),
    Number("forage_dc", 15, "what foraging must reach", **_DC),
    Number("rush_forage_dc", 5, "added to the foraging DC by rushing", **_DC),
    Number("scout_forage_dc", -5, "added to the foraging DC by scouting", **_DC),
    Number("hunt_forage_dc", -10, "added to the foraging DC by hunting", **_DC),
    Flag("burden_slows", True, "if false, being Encumbered costs no speed", group="What if"),
]
# fmt: on

OPTIONS = {
    "rush": "go faster, forage worse, and risk surprise",
    "soldier_on": "go faster, at the price of a Resource Drain",
    "scout": "go slower, forage better, and spot Features",
    "hunt": "go slower and forage much better",
}
_MORNING = ["day", "hexes_left", "rations", "raining", "lost", "burden", "encumbered"]
_MORNING += [s.name for s in _TRIP + _RULES if isinstance(s, Number | Flag) and s.name != "rations"]

SETTINGS = [
    *_TRIP,
    *(
        Condition(name, False, does, names=_MORNING, main=True, **_POLICY)
        for name, does in OPTIONS.items()
    ),
    *_RULES,
]


def prepare(settings: Mapping[str, Any], given: Collection[str]) -> dict[str, Any]:
    route = settings["route"]
    prepared = {
        "pool": settings["rations"] * settings["party"],
        "familiar": FAMILIARITY.index(settings["familiarity"]),
    }
    if route is None:
        return prepared
    for setting in _TRIP:
        name = setting.name
        replaced = name in ("hexes", "road", "terrible", "desert", "familiarity")
        harmless = (setting.default, route.hexes if name == "hexes" else setting.default)
        if replaced and name in given and settings[name] not in harmless:
            raise InputError(
                f"{name}: a route takes the place of {name}. Leave {name} out, and put the "
                "terrain in the route, as in 4:road/6:terrible+desert."
            )
    return prepared | {"hexes": route.hexes}
