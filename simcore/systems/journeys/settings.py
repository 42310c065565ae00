"""What can be set, and what follows from it before any die is rolled."""

from collections.abc import Collection, Mapping
from typing import Any

from simcore.engine import Choice, Flag, InputError, Number, PerTraveller

#: For each distance: the hours in a unit of time, and the legs for every 2 of Peril.
DISTANCES = {"here": (4, 0), "nearby": (12, 1), "far": (24, 2), "very_far": (168, 4)}

_SKILL: dict[str, Any] = {"high": 50, "usual": (6, 20)}
_PARTY: dict[str, Any] = {"group": "Party"}
_READY: dict[str, Any] = {"group": "Preparation"}
_POLICY: dict[str, Any] = {"group": "Players' policy"}
_READING: dict[str, Any] = {"group": "Readings"}

# fmt: off
SETTINGS = [
    Number("skill", 14, "stands in for each of the party's skills that is not given",
           main=True, **_SKILL),
    Number("peril", 3, "the expected Peril", low=1, high=100, usual=(1, 10), main=True),
    Choice("distance", "far", "sets the legs, and the unit of time: 4 or 12 hours, 1 or 7 days",
           choices=list(DISTANCES), main=True),
    Number("party", 4, "the number of travellers", low=1, high=50, usual=(1, 12), main=True),
    Number("base_time", None, "the planned travel time in units; if none, one unit per leg",
           high=10_000, whole=False),
    Flag("new_region", False, "roll on the region table on arrival"),
    Flag("botched_region_research", False, "researching the Region was a critical failure"),
    Number("navigation", None, "the navigator's skill; if none, skill", **_SKILL, **_PARTY),
    Number("survival", None, "the Survival skill; if none, skill", **_SKILL, **_PARTY),
    Number("research_skill", None, "the Research skill; if none, skill", **_SKILL, **_PARTY),
    Number("area_knowledge", None, "a second skill to research with", **_SKILL, **_PARTY),
    PerTraveller("travel_skill", None, "the skill for Moving Faster; if none, skill",
                 **_SKILL, **_PARTY),
    Flag("equipped", True, "if false, Navigation and Survival take Peril off twice", **_READY),
    Number("supply_penalty", 0, "taken off Survival when the cost of living is unpaid",
           high=50, **_READY),
    Number("research", 0, "attempts by each researcher, one unit of time each", high=50, **_READY),
    Number("researchers", 1, "how many do research", low=1, high=50, **_READY),
    Flag("passage", False, "book passage", **_READY),
    Number("bargain", None, "the social skill used to haggle over passage", **_SKILL, **_READY),
    Flag("move_faster", False, "try Moving Faster", **_READY),
    Number("cover", 0, "travellers covered for when Moving Faster", high=49, **_READY),
    Number("reroll_at", -1, "spend a research re-roll on a result of this worth or lower",
           low=-100, high=100, **_POLICY),
    Choice("risky", "weigh", "take a Risky Opportunity; weigh does if its worths total above 0",
           choices=["weigh", "always", "never"], **_POLICY),
    Flag("detour", False, "when lost, lose time rather than face the Obstacle", **_POLICY),
    Choice("leg_count", "fixed", "legs are fixed on setting out, or follow the current Peril",
           choices=["fixed", "live"], **_READING),
    Number("max_legs", 100, "with leg_count=live, a journey this long never arrives",
           low=1, high=10_000, **_READING),
    Choice("nearby_rounding", "up", "how Peril/2 rounds for a Nearby journey",
           choices=["up", "down"], **_READING),
    Number("min_peril", 1, "no change takes Peril below this", high=100, **_READING),
    Flag("critical_adds_failure", False, "a critical failure also costs what a failure does",
         **_READING),
    Flag("criticals_raise_peril", True, "if false, a critical failure cannot raise Peril",
         group="What if"),
]
# fmt: on


def prepare(settings: Mapping[str, Any], given: Collection[str]) -> dict[str, Any]:
    party, cover, peril = settings["party"], settings["cover"], settings["peril"]
    if cover >= party:
        raise InputError(
            f"cover: someone has to roll. In a party of {party}, use 0 to {party - 1}."
        )
    if peril < settings["min_peril"]:
        raise InputError(
            f"peril: {peril} is below min_peril. Use {settings['min_peril']} or more, "
            "or lower min_peril."
        )
    skills = {
        name: settings["skill"] if settings[name] is None else settings[name]
        for name in ("navigation", "survival", "research_skill")
    }
    travel_skill = settings["travel_skill"] or (settings["skill"],) * party
    rollers = _rollers(travel_skill, cover) if settings["move_faster"] else ()
    unit_hours, legs_per_two = DISTANCES[settings["distance"]]
    round_up = int(settings["nearby_rounding"] == "up")
    base_time = settings["base_time"]
    planned = (peril * legs_per_two + round_up) // 2 if base_time is None else base_time
    return skills | {
        "travel_skill": travel_skill,
        "roller_skill": rollers,
        "rollers": len(rollers),
        "unit_hours": unit_hours,
        "legs_per_two": legs_per_two,
        "round_up": round_up,
        "fixed_time": base_time or 0,
        "time_per_leg": int(base_time is None),
        "fare": party * peril * (2 if planned * unit_hours > 7 * 24 else 1),
    }


def _rollers(skills: tuple[int, ...], cover: int) -> tuple[int, ...]:
    """The skills of those who roll to move faster, once they have covered for the others."""
    rollers = sorted(skills)[cover:]
    for _ in range(cover):
        rollers[rollers.index(max(rollers))] -= 2
    return tuple(sorted(rollers, reverse=True))


def assumptions(settings: Mapping[str, Any]) -> list[str]:
    if settings["base_time"] is not None:
        return []
    return [
        "The planned time is our assumption: one unit of time per leg. Set base_time for your own."
    ]
