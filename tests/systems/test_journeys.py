"""Each step and table row of journeys, on scripted dice."""

import numpy as np
import pytest

import simcore
from tests.helpers import changes, house, scripted

QUIET_LEG = [10, 10, 10]


def trip(dice, **settings):
    return scripted("journeys", dice, **settings)


def phase(rule, dice, state=None, **settings):
    return changes("journeys", rule, dice, state, **settings)


def rolling(table):
    return f"roll {table}"


def ways(skills, test):
    """Of the 216, for each skill."""
    journey = f"let outcome = success_roll(3d6, skill - 10); met += {test}"
    rules = house(f'tallies = ["met"]\n[rules]\njourney = "{journey}"')
    asked = {"skill": [skill + 10 for skill in skills], "metric": "met", "exact": True}
    return [
        round(216 * m, 6) for m in simcore.sweep("journeys", rules=rules, **asked).summary()["mean"]
    ]


def test_success_odds_match_the_published_table():
    successes = ways(range(3, 17), "not fails(outcome)")
    assert successes == [4, 4, 10, 20, 35, 56, 81, 108, 135, 160, 181, 196, 206, 212]


def test_critical_odds():
    assert ways((-9, 14, 15, 16, 30), "outcome == 'critical success'") == [4, 4, 10, 20, 20]
    assert ways((-9, 3, 6, 7, 15, 16, 30), "outcome == 'critical failure'") == [
        212,
        56,
        10,
        4,
        4,
        1,
        1,
    ]


MISHAP, GAIN = {"mishaps": 1}, {"opportunities": 1}
ROWS = [
    *[("true_peril", [roll], {"peril": 3}) for roll in (3, 5)],
    *[("true_peril", [roll], {"peril": 4}) for roll in (6, 8)],
    *[("true_peril", [roll], {}) for roll in (9, 12)],
    *[("true_peril", [roll], {"peril": 6}) for roll in (13, 15)],
    *[("true_peril", [roll], {"peril": 7}) for roll in (16, 18)],
    ("brilliant_navigation", [1], {"next_navigation": 4}),
    ("brilliant_navigation", [2], {"next_survival": 2}),
    ("brilliant_navigation", [3], {"navigation_waived": 1}),
    ("astounding_survival", [1], {"next_survival": 4}),
    ("astounding_survival", [2], {"next_navigation": 2}),
    ("astounding_survival", [3], {"survival_waived": 1}),
    *[
        (table, dice, change)
        for table in ("brilliant_navigation", "astounding_survival")
        for dice, change in [
            ([4], {"peril": 4}),
            ([5], {"event_rerolls": 1}),
            ([6, 13], {"side_adventures": 1}),
        ]
    ],
    ("getting_lost", [1], {"delay": 2}),
    ("getting_lost", [2], {"obstacles": 1}),
    ("getting_lost", [3], {"obstacles": 1}),
    ("getting_lost", [4], {"dungeons": 1}),
    *[(table, [5], {"peril": 6}) for table in ("getting_lost", "falling_prey")],
    *[(table, [6], {"peril": 7}) for table in ("getting_lost", "falling_prey")],
    *[("falling_prey", [roll], {"hazards": 1}) for roll in (1, 2)],
    ("falling_prey", [3], {"encounters": 1, "ambushes": 1}),
    ("falling_prey", [4], {"next_event": 5}),
    *[("events", [roll, 3], GAIN | {"small_hoards": 1}) for roll in (3, 5)],
    *[("events", [r, 2, 3], GAIN | MISHAP | {"obstacles": 1, "small_hoards": 1}) for r in (6, 8)],
    ("events", [9], {"side_adventures": 1}),
    *[("events", [roll], {}) for roll in (10, 12)],
    *[("events", [roll, 10, 4], MISHAP | {"hazards": 1}) for roll in (13, 18)],
    *[("opportunities", [roll], GAIN | {"standard_hoards": 1}) for roll in (1, 2)],
    ("opportunities", [3], GAIN | {"small_hoards": 1}),
    ("opportunities", [4], GAIN | {"delay": -2}),
    *[("opportunities", [roll], GAIN | {"allies": 1}) for roll in (5, 6)],
    ("opportunities", [7], GAIN | {"foresight": 2}),
    ("opportunities", [8], GAIN | {"foresight": 3}),
    ("opportunities", [9], GAIN | {"peril": 3}),
    ("opportunities", [10], GAIN | {"plot_points": 1}),
    ("opportunities", [11], GAIN | {"social_points": 2}),
    ("opportunities", [12], GAIN | {"good_deeds": 1}),
    ("mishaps", [1, 6], MISHAP | {"traps": 1}),
    *[("mishaps", [roll], MISHAP | {"obstacles": 1}) for roll in (2, 3)],
    ("mishaps", [4], MISHAP | {"hazards": 1}),
    ("mishaps", [5], MISHAP | {"delay": 2}),
    ("mishaps", [6], MISHAP | {"peril": 7}),
    ("mishaps", [7, 3], MISHAP | {"supplies_lost": 10 * 3 * 4 * 5}),
    *[("mishaps", [roll], MISHAP | {"encounters": 1}) for roll in (8, 9)],
    ("mishaps", [10], MISHAP | {"encounters": 1, "deadly_encounters": 1}),
    ("mishaps", [11], MISHAP | {"social_points": -5}),
    ("mishaps", [12], MISHAP | {"cruelties": 1}),
    *[("threats", [roll], {"obstacles": 1}) for roll in (1, 2)],
    *[("threats", [roll], {"hazards": 1}) for roll in (3, 4)],
    ("threats", [5], {"wards": 1}),
    ("threats", [6], {"traps": 1}),
    *[("region", [roll], {"region_insight": 1}) for roll in (3, 4)],
    *[("region", [roll], {}) for roll in (5, 13)],
    *[("region", [roll], {"region_details_off": 1}) for roll in (14, 17)],
    ("region", [18], {"region_false": 1}),
]


@pytest.mark.parametrize(("table", "dice", "expected"), ROWS)
def test_table_row(table, dice, expected):
    assert phase(rolling(table), dice, peril=5) == expected


@pytest.mark.parametrize(("roll", "delay"), [(2, 1), (3, 2)])
def test_a_detour_costs_time_in_place_of_the_obstacle(roll, delay):
    assert phase(rolling("getting_lost"), [roll], detour=True) == {"delay": delay}


def test_peril_stops_at_its_floor():
    assert phase(rolling("true_peril"), [3], peril=2) == {"peril": 1}
    assert phase(rolling("true_peril"), [3], peril=4, min_peril=3) == {"peril": 3}


BOTCH = {"critical_failures": 1, "streak": 1, "critical_streak": 1}


@pytest.mark.parametrize(
    ("rule", "dice", "expected"),
    [
        ("navigate", [11], {}),
        ("navigate", [12], {"navigation_failures": 1, "delay": 1}),
        ("navigate", [4, 5], {"critical_successes": 1, "delay": -1, "event_rerolls": 1}),
        ("navigate", [17, 4], BOTCH | {"navigation_failures": 1, "dungeons": 1}),
        ("survive", [11], {}),
        ("survive", [12], {"survival_failures": 1, "next_event": 2}),
        ("survive", [4, 5], {"critical_successes": 1, "next_event": -2, "event_rerolls": 1}),
        ("survive", [17, 1], BOTCH | {"survival_failures": 1, "hazards": 1}),
    ],
)
def test_the_four_outcomes_of_a_check(rule, dice, expected):
    assert phase(rule, dice) == expected


@pytest.mark.parametrize(
    ("rule", "state", "settings", "needs"),
    [
        ("navigate", {}, {"navigation": 12}, 9),
        ("navigate", {"next_navigation": 4}, {}, 15),
        ("navigate", {"navigation_waived": 1}, {}, 14),
        ("navigate", {}, {"equipped": False}, 8),
        ("navigate", {"navigation_waived": 1}, {"equipped": False}, 11),
        ("navigate", {"survival_waived": 1}, {"supply_penalty": 2}, 11),
        ("survive", {"next_survival": 2}, {"supply_penalty": 3, "survival": 13}, 9),
    ],
)
def test_effective_skill(rule, state, settings, needs):
    failures = {"navigation_failures", "survival_failures"}
    assert not failures & phase(rule, [needs], state, **settings).keys()
    assert failures & phase(rule, [needs + 1], state, **settings).keys()


def test_a_bonus_is_spent_before_the_effect_adds_a_new_one():
    assert phase("navigate", [3, 1], {"next_navigation": 2})["next_navigation"] == 4


def test_a_critical_failure_can_add_the_cost_of_a_failure():
    assert phase("navigate", [18, 1], critical_adds_failure=True)["delay"] == 3
    assert phase("survive", [18, 4], critical_adds_failure=True)["next_event"] == 7


def test_knock_on_criticals_are_those_that_the_starting_peril_would_have_spared():
    risen = {"peril": 9}
    assert phase("navigate", [15, 4], risen)["knock_on_criticals"] == 1
    assert "knock_on_criticals" not in phase("navigate", [17, 4], risen)


def test_the_cut_loop_lets_only_mishaps_raise_peril():
    result = trip([10, 18, 6, 10, 13, 6, 6], peril=1, criticals_raise_peril=False)
    assert (result["final_peril"], result["peak_peril"]) == (3, 3)


def test_an_event_takes_its_modifier_and_clears_it():
    assert phase("event", [7], {"next_event": 2}) == {"next_event": 0, "side_adventures": 1}


def test_an_extra_event_comes_at_once_at_minus_four_and_leaves_next_event_alone():
    result = trip([10, 10, 3, 6, 13, 11], peril=1)
    assert result["side_adventures"] == 2


@pytest.mark.parametrize(
    ("risky", "dice", "taken"),
    [("weigh", [4, 1], 1), ("weigh", [4, 3], 0), ("always", [10, 7], 1), ("never", [2, 1], 0)],
)
def test_risky_opportunity(risky, dice, taken):
    result = phase("risky_opportunity", dice, {"rerolls": 1}, risky=risky)
    assert result.get("mishaps", 0) == result.get("opportunities", 0) == taken


def test_either_roll_of_a_risky_opportunity_can_be_re_rolled_once():
    def rolls(dice, rerolls, policy):
        return phase("risky_opportunity", dice, {"rerolls": rerolls}, reroll_risk=policy)

    # A deadly encounter and Foresight become an Obstacle and a small hoard, which are worth taking.
    both = rolls([10, 7, 2, 3], 3, True)
    assert (both["rerolls_spent"], both["obstacles"], both["small_hoards"]) == (2, 1, 1)
    assert rolls([10, 7, 10], 1, True) == {"rerolls": 0, "rerolls_spent": 1}
    assert rolls([2, 7, 1], 2, "result in opportunities")["standard_hoards"] == 1


def test_moving_faster_is_chosen_once_the_true_peril_is_known():
    settings = {"move_faster": "peril <= 2", "party": 1, "distance": "here"}
    assert (trip([7, 10], **settings)["delay"], trip([10], **settings)["delay"]) == (-1, 0)
    staged = settings | {"move_faster": "false/peril <= 2/true"}
    assert trip([7, 7, 10, 10, 10], **staged)["delay"] == -2


def test_the_risky_mishap_comes_before_the_opportunity():
    assert phase("risky_opportunity", [6, 9], peril=1, risky="always").get("peril", 1) == 1


SPENT = {"rerolls": 1, "rerolls_spent": 1}


@pytest.mark.parametrize(
    ("rule", "dice", "settings", "expected"),
    [
        ("navigate", [12, 11], {}, SPENT),
        ("navigate", [18, 12], {}, SPENT | {"navigation_failures": 1, "delay": 1}),
        ("navigate", [12], {"reroll_at": -2}, {"navigation_failures": 1, "delay": 1}),
        ("navigate", [11], {"reroll_at": 3}, {}),
        (rolling("true_peril"), [16, 13], {}, SPENT | {"peril": 4}),
        (rolling("true_peril"), [10, 6], {"reroll_at": 0}, SPENT | {"peril": 2}),
        (rolling("threats"), [5], {"reroll_at": 0}, {"wards": 1}),
        (rolling("region"), [18], {"reroll_at": 0}, {"region_false": 1}),
        ("choice_of_mishaps", [10, 4, 2], {}, SPENT | MISHAP | {"obstacles": 1}),
        ("choice_of_mishaps", [4, 8, 12], {}, SPENT | MISHAP | {"hazards": 1}),
        ("choice_of_mishaps", [2, 4], {"reroll_at": -2}, MISHAP | {"obstacles": 1}),
    ],
)
def test_research_rerolls(rule, dice, settings, expected):
    assert phase(rule, dice, {"rerolls": 2}, **settings) == expected


def test_an_event_reroll_is_used_first_and_no_research_reroll_follows():
    state = {"event_rerolls": 1, "rerolls": 1, "next_event": 2}
    result = phase("event", [11, 11, 2, 2], state, reroll_at=-2)
    assert result == MISHAP | {"obstacles": 1, "event_rerolls": 0, "next_event": 0}


def test_research_earns_half_its_margin_with_the_better_skill_each_time():
    # At Peril 3 the attempts are at 13, 12, 12 and 11.
    result = trip([9, 8, 8, 7, 10], skill=16, area_knowledge=15, research=4, distance="here")
    assert (result["rerolls_earned"], result["time"]) == (8, 5)


def test_each_researcher_starts_fresh_and_they_work_side_by_side():
    result = trip([9, 8, 9, 8, 10], research=2, researchers=2, distance="here")
    assert (result["rerolls_earned"], result["time"]) == (4, 3)


def test_botches_add_four_each_to_the_region_roll():
    settings = {"research": 1, "distance": "here", "new_region": True}
    assert trip([18, 10, 10], **settings)["region_details_off"] == 1
    assert trip([18, 10, 10], botched_region_research=True, **settings)["region_false"] == 1


@pytest.mark.parametrize(
    ("dice", "settings", "cost"),
    [
        ([7], {"base_time": 42}, 7 * 12),
        ([7], {"base_time": 43}, 7 * 24),
        ([7, 2, 10, 13], {"bargain": 14}, 4 * 12),
        ([2, 1, 3, 18], {"bargain": 14}, 12),
    ],
)
def test_passage(dice, settings, cost):
    assert trip([*dice, 10], passage=True, distance="here", **settings)["passage_cost"] == cost


@pytest.mark.parametrize(
    ("rolls", "delay"),
    [([3, 3, 18], 2), ([3, 4, 12], -2), ([3, 12, 12], -1), ([11, 11, 11], -1), ([11, 11, 12], 0)],
)
def test_moving_faster(rolls, delay):
    assert trip([10, *rolls], move_faster=True, party=3, distance="here")["delay"] == delay


@pytest.mark.parametrize(("rolls", "delay"), [([10, 9], -1), ([11, 9], 0), ([10, 10], 0)])
def test_cover_weighs_on_the_best_roller_each_time(rolls, delay):
    settings = {"travel_skill": "8/15/14/9", "cover": 2, "move_faster": True, "distance": "here"}
    assert trip([10, *rolls], **settings)["delay"] == delay


@pytest.mark.parametrize(
    ("settings", "count", "days"),
    [
        ({"distance": "here"}, 0, 4 / 24),
        ({"distance": "nearby"}, 2, 1),
        ({"distance": "nearby", "nearby_rounding": "down"}, 1, 0.5),
        ({"distance": "far"}, 3, 3),
        ({"distance": "very_far"}, 6, 42),
        ({"distance": "far", "base_time": 10}, 3, 10),
    ],
)
def test_legs_and_time(settings, count, days):
    result = trip([10, *QUIET_LEG * count], **settings)
    assert (result["legs"], result["days"]) == (count, days)


def test_the_peak_starts_from_the_true_peril():
    result = trip([3, *QUIET_LEG], peril=3)
    assert (result["start_peril"], result["peak_peril"], result["legs"]) == (1, 1, 1)


def test_a_streak_runs_across_both_checks_and_between_legs():
    result = trip([10, 10, 18, 1, 10, 18, 4, 18, 1, 10, 10, 18, 1, 10])
    assert (result["critical_failures"], result["critical_streak"]) == (4, 3)


def test_live_legs_follow_the_current_peril_up_to_the_cut_off():
    worse = [10, 18, 5, 10, 10]
    assert trip(worse, peril=1)["legs"] == 1
    assert trip([*worse, *QUIET_LEG], peril=1, leg_count="live", max_legs=2)["arrived"] == 1
    cut_off = trip(worse, peril=1, leg_count="live", max_legs=1)
    assert (cut_off["fate"], cut_off["days"]) == ("out_of_legs", np.inf)


def test_hand_worked_odds_of_the_true_peril():
    chances = simcore.run("journeys", distance="here", exact=True).distribution("start_peril")
    assert list(chances * 216) == pytest.approx([10, 46, 104, 46, 10])


def test_time_in_a_dungeon_is_a_delay():
    assert phase("roll getting_lost", [4], dungeon_time=3) == {"dungeons": 1, "delay": 3}


@pytest.mark.parametrize(
    ("distance", "legs", "time", "days"),
    [("nearby", 1, 15, 7.5), ("far", 1, 8, 8), ("very_far", 2, 2, 14)],
)
def test_planned_days_are_days_at_any_distance_and_a_delay_is_a_unit(distance, legs, time, days):
    late = [10, 14, 10, 10, *QUIET_LEG * (legs - 1)]
    result = trip(late, peril=1, distance=distance, planned_days=7)
    assert (result["time"], result["days"]) == (time, days)


@pytest.mark.parametrize(("days", "cost"), [(7, 7 * 12), (7.5, 7 * 24)])
def test_passage_is_doubled_by_planned_days(days, cost):
    assert trip([7, 10], passage=True, distance="here", planned_days=days)["passage_cost"] == cost


def test_the_planned_time_cannot_be_given_twice():
    with pytest.raises(simcore.InputError, match="base_time is given too"):
        simcore.run("journeys", planned_days=3, base_time=3)


def test_those_with_the_highest_skill_of_either_kind_do_the_research():
    # The third at 14 and 13 by lore; then the first, who wins the tie, at 12 twice.
    skills = {"research_skill": "15/15/9/10", "area_knowledge": "15/9/17/9"}
    result = trip([10, 9, 6, 6, 10], research=2, researchers=2, distance="here", **skills)
    assert result["rerolls_earned"] == 2 + 2 + 3 + 3


def test_stages_add_up_each_in_its_own_units():
    first = [13, 14, 10, 10]  # Peril 2 and one leg, off course
    second = [6, 10, 10, 13, 6, 6, *QUIET_LEG]  # Peril 2, and then 4
    third = [3, *QUIET_LEG]
    result = trip([*first, *second, *third], peril="1/3/3", distance="nearby/far/far")
    assert [result[name] for name in ("legs", "delay", "time", "days")] == [4, 1, 5, 4]
    assert [result[f"{when}_peril"] for when in ("start", "peak", "final")] == [2, 4, 1]


def test_only_research_rerolls_are_handed_on_and_research_is_done_once():
    first = [9, 10, 3, 5, 10, 10]  # two re-rolls, and an Event re-roll that goes unused
    second = [10, 14, 10, 10, 13, 13, 2, 2]
    result = trip([*first, *second], peril="1/1", research=1)
    assert [result[name] for name in ("rerolls_spent", "mishaps", "time")] == [2, 1, 3]


def test_stages_must_agree_in_number():
    with pytest.raises(simcore.InputError, match="3 stages"):
        simcore.run("journeys", peril="1/2/3", distance="far/here")


def test_hand_worked_odds_of_two_stages():
    trip = simcore.run("journeys", distance="here", peril="3/3", exact=True, metric="peak_peril")
    assert trip.chance("peak_peril <= 3") == pytest.approx((160 / 216) ** 2)
