"""GURPS journeys, after A System for Running Fantasy Journeys by The Collaborative Gamer."""

from pathlib import Path

from simcore.engine import Cascade, Credit, Ladder, Reading, Repeat, System
from simcore.systems.journeys import events, legs, preparation
from simcore.systems.journeys.fields import FIELDS
from simcore.systems.journeys.settings import SETTINGS, assumptions, prepare

_EXTRA_EVENTS = Repeat(events.extra_event, until=events.none_owed, limit=100)

system = System(
    name="journeys",
    credit=Credit(
        "A System for Running Fantasy Journeys",
        "The Collaborative Gamer",
        "https://thecollaborativegamer.wordpress.com/journeys/a-system-for-running-fantasy-journeys/",
    ),
    settings=SETTINGS,
    prepare=prepare,
    assumptions=assumptions,
    fields=FIELDS,
    tables=Path(__file__).with_name("tables.toml"),
    modified_tables=("events", "region"),
    procedure=[
        Repeat(
            Repeat(preparation.research, times="research"),
            preparation.finish_research,
            times="researchers",
        ),
        preparation.book_passage,
        preparation.learn_true_peril,
        _EXTRA_EVENTS,
        preparation.set_out,
        Repeat(preparation.keep_pace, times="rollers"),
        preparation.settle_pace,
        preparation.forget_start,
        Repeat(
            legs.navigate,
            _EXTRA_EVENTS,
            legs.survive,
            _EXTRA_EVENTS,
            events.event,
            _EXTRA_EVENTS,
            legs.end_leg,
            until=legs.has_arrived,
            name="leg",
        ),
        legs.arrive,
        _EXTRA_EVENTS,
    ],
    actions={
        "extra_event": events.owe_extra_event,
        "risky_opportunity": events.risky_opportunity,
        "choice_of_mishaps": events.choice_of_mishaps,
    },
    roll_on=events.roll_on,
    fates={"out_of_legs": "were still travelling after max_legs legs"},
    headline=("days", "mishaps", "scenes", "critical_failures"),
    trouble=("mishaps", "legs"),
    cascade=Cascade(
        setback="critical_failures",
        trials=(legs.navigate, legs.survive),
        trial="check",
        pressure=("peril",),
        cut={"criticals_raise_peril": False},
        cut_means="critical failures unable to raise Peril",
        costs=("critical_failures", "navigation_failures", "survival_failures", "mishaps", "days"),
        chain_tables=("getting_lost", "falling_prey"),
        alike_in="start_peril",
        runaway={"skill": range(8, 17), "peril": range(1, 9), "leg_count": "live"},
        runaway_defaults={"distance": "very_far"},
    ),
    advice=Ladder(
        setting="peril",
        values=range(1, 9),
        figures={"scenes to play": "scenes", "days lost": "delay * unit_hours / 24"},
        rungs={
            "easy": (0.5, 1),
            "fair": (1, 2),
            "hard": (2, 4),
            "punishing": (3, 7),
            "brutal": (float("inf"), float("inf")),
        },
    ),
    readings=[
        Reading("a critical failure also costs what a failure does", {"critical_adds_failure": 1}),
        Reading("the legs follow the current Peril", {"leg_count": "live"}),
        Reading("Nearby legs round down", {"nearby_rounding": "down"}),
        Reading("Peril can fall to 0", {"min_peril": 0}),
        Reading("a lost party goes round Obstacles", {"detour": True}),
        Reading("Risky Opportunities are never taken", {"risky": "never"}),
    ],
    idle=lambda s: [
        *["cover", "travel_skill"] * (not s["move_faster"]),
        *["reroll_at", "researchers"] * (not s["research"]),
        *["bargain"] * (not s["passage"]),
        *["nearby_rounding"] * (s["distance"] != "nearby"),
    ],
    compact=True,
)
