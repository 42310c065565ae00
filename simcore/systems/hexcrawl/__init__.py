"""A hexcrawl, after Travel Rules by Spwack, of the blog Slight Adjustments."""

from pathlib import Path

from simcore.engine import Cascade, Credit, Policies, Reading, Repeat, System
from simcore.systems.hexcrawl import camp, drains, exploring, morning
from simcore.systems.hexcrawl.fields import FIELDS
from simcore.systems.hexcrawl.settings import SETTINGS, prepare

system = System(
    name="hexcrawl",
    credit=Credit(
        "Travel Rules",
        "Spwack (Slight Adjustments)",
        "https://slightadjustments.blogspot.com/2020/09/",
    ),
    settings=SETTINGS,
    prepare=prepare,
    fields=FIELDS,
    tables=Path(__file__).with_name("tables.toml"),
    procedure=[
        Repeat(
            morning.wake,
            morning.choose_options,
            morning.move,
            drains.soldier_on,
            Repeat(exploring.explore, times="rolls_today"),
            camp.forage,
            camp.eat,
            camp.drink,
            camp.rest,
            camp.end_day,
            until=camp.has_arrived,
            name="day",
        )
    ],
    actions={
        "encounter": exploring.encounter,
        "find_traces": exploring.find_traces,
        "weather": morning.roll_weather,
        "drain": drains.drain,
        "hazard": exploring.hazard,
        "feature": exploring.feature,
    },
    fates={
        "stalled": "had speed 0 under these options",
        "broke_down": "broke down under their burden",
        "out_of_days": "ran out of days (max_days)",
    },
    headline=("days", "encounters", "hazards", "drain_hits", "hungry_days", "peak_burden"),
    trouble=("drain_hits", "days"),
    cascade=Cascade(
        setback="drain_hits",
        trials=(camp.end_day,),
        trial="day",
        pressure=("burden", "rations"),
        cut={"burden_slows": False},
        cut_means="burden unable to slow the party",
        costs=("drain_hits", "drains", "hungry_days", "peak_burden", "days"),
        chain_tables=("resource_drain",),
    ),
    advice=Policies(
        candidates={
            "rush": [False, True, "burden < 2"],
            "soldier_on": [False, True, "burden < 2"],
            "scout": [False, True, "lost"],
            "hunt": [False, True, "rations < party"],
        },
        costs={
            "days": "days",
            "hardship": "peak_burden",
            "danger": "encounters + hazards + drain_hits + leg_injuries + arm_injuries",
        },
        plain="plain walking",
    ),
    readings=[
        Reading("exploration is rolled for each hex", {"exploration": "per_hex"}),
        Reading("bonuses add up to 2 hexes a day", {"max_bonus": 2}),
        Reading("rain makes Terrible Conditions", {"rain_is_terrible": True}),
    ],
    compact=True,
)
