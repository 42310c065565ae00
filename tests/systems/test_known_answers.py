"""Both systems against answers from elsewhere: stored ones, and the plain loops."""

import json
from functools import partial
from pathlib import Path

import pytest

import simcore
from benchmarks import plain_hexcrawl, plain_journeys
from tests.helpers import agree

CASES = json.loads((Path(__file__).parents[1] / "expected.json").read_text())


def _of_arrivals(run):
    summary = run().summary()
    if summary.loc["arrived", "mean"] < 1:
        arrivals = run(where="arrived").summary().drop("arrived")
        summary.loc[arrivals.index] = arrivals
    return summary


def disagreements(summary, expected):
    assert expected.keys() <= set(summary.index)
    never = {"mean": 0, "sd": 0, "n": 1}
    return [
        name
        for name, row in summary.iterrows()
        for known in [expected.get(name, never)]
        if (name != "scenes" or name in expected)
        and not agree(row, known["mean"], known["sd"], known["n"])
    ]


@pytest.mark.parametrize("case", CASES, ids=lambda case: str(case["settings"]))
def test_sampling_agrees_on_every_metric(case):
    """The stored means are over the journeys that arrive, and `arrived` is over all."""
    run = partial(simcore.run, case["system"], n=300_000, **case["settings"])
    assert disagreements(_of_arrivals(run), case["metrics"]) == []


@pytest.mark.parametrize("case", [*CASES[:5], CASES[-1]], ids=lambda case: str(case["settings"]))
@pytest.mark.long
def test_exact_answers_agree(case):
    metric = "all" if not case["settings"] else ["days", "mishaps"]
    if case["settings"].get("leg_count") == "live":
        metric = "arrived"
    if case is CASES[-1]:
        metric = "days"
    summary = simcore.run("journeys", exact=True, metric=metric, **case["settings"]).summary()
    known = {name: value for name, value in case["metrics"].items() if name in summary.index}
    assert disagreements(summary, known) == []


JOURNEYS = [
    {"skill": 9, "peril": 2, "equipped": False, "supply_penalty": 2, "detour": True},
    {"skill": 17, "research": 3, "researchers": 2, "area_knowledge": 16, "reroll_at": 0},
    {"skill": 15, "research": 2, "reroll_at": -3, "risky": "always", "distance": "very_far"},
    {"move_faster": True, "travel_skill": "17/14/9/6/12", "party": 5, "cover": 2, "risky": "never"},
    {"skill": 8, "peril": 5, "critical_adds_failure": True, "min_peril": 4, "base_time": 2.5},
    {"distance": "nearby", "nearby_rounding": "down", "passage": True, "bargain": 9, "party": 2},
    {"distance": "here", "new_region": True, "botched_region_research": True, "research": 4},
    {"skill": 8, "peril": 4, "distance": "very_far", "leg_count": "live", "max_legs": 12},
]
HEXCRAWLS = [
    {"route": "4:road/6:terrible+desert/2:familiar/3", "water": 3, "rush": True},
    {"mounted": True, "road": True, "familiarity": "very_familiar", "max_bonus": 2, "hexes": 25},
    {"drain": "loser", "soldier_on": True, "comfortable_camp": False, "companionship": True},
    {"drain": "everyone", "give_up": "rations", "drain_choice": "hunger", "save_bonus": "9/0/3/-2"},
    {"forage_crit": "herb", "barren_hexes": 5, "forage_bonus": "8/0/0", "party": 3, "rations": 1},
    {"rain_is_terrible": True, "follow_traces": False, "ranger": True, "max_days": 8},
    {"lame": True, "hexes": 5, "exploration": "per_hex", "hard_save": 30, "free_slots": 1},
    {"party": 1, "drain_choice": "thirst", "lame_days": 1, "hunt": True, "rush": True, "slots": 4},
]


@pytest.mark.parametrize(
    ("system", "plain", "settings"),
    [("journeys", plain_journeys, settings) for settings in JOURNEYS]
    + [("hexcrawl", plain_hexcrawl, settings) for settings in HEXCRAWLS],
)
@pytest.mark.long
def test_other_settings_agree_with_the_plain_loop(system, plain, settings):
    summary = _of_arrivals(partial(simcore.run, system, n=60_000, **settings))
    looped = plain.simulate(6_000, **settings)
    for name, row in summary.iterrows():
        known = looped.get(name, {"mean": 0, "sd": 0, "n": 6_000})
        assert agree(row, known["mean"], max(known["sd"], row["sd"]), known["n"]), name
