"""Each rule of srd5, worked by hand."""

import pytest

import simcore
from tests.helpers import scripted


def trip(dice=(), **settings):
    return scripted("srd5", dice, **settings)


@pytest.mark.parametrize(
    ("settings", "miles_a_day"),
    [
        ({}, 24),
        ({"terrain": "plains"}, 30),
        ({"terrain": "plains", "road": True}, 30),
        ({"terrain": "plains", "pace": "slow"}, 18),
        ({"road": True}, 30),
        ({"road": True, "pace": "normal"}, 24),
        ({"terrain": "hills"}, 24),
        ({"terrain": "desert"}, 24),
        ({"terrain": "swamp"}, 18),
        ({"terrain": "mountains"}, 18),
        ({"terrain": "mountains", "road": True}, 24),
    ],
)
def test_the_land_limits_the_pace(settings, miles_a_day):
    assert [trip(miles=3 * miles_a_day + more, **settings)["days"] for more in (0, 1)] == [3, 4]


@pytest.mark.parametrize(
    ("dice", "levels"), [([11, 12], 0), ([11, 11], 1), ([10, 14], 1), ([10, 13], 2)]
)
def test_each_extra_hour_is_a_harder_save_and_exhaustion_takes_two_off_it(dice, levels):
    end = trip(dice, party=1, miles=30, extra_hours=2, con_save=0)
    assert (end["days"], end["exhaustion_levels"]) == (1, levels)


def test_the_odds_of_two_extra_hours():
    # At +2, DC 11 fails on 8 faces. DC 12 then fails on 9, or on 11 with a level of Exhaustion.
    run = simcore.run("srd5", party=1, miles=30, extra_hours=2, exact=True)
    assert run.chance("exhaustion_levels == 0") == pytest.approx(12 / 20 * 11 / 20)
    assert run.chance("exhaustion_levels == 2") == pytest.approx(8 / 20 * 11 / 20)


def test_an_extra_hour_under_each_reading():
    settings = {"party": 1, "miles": 34, "terrain": "plains", "extra_hours": 1}
    assert trip([20], **settings)["days"] == 1
    assert trip([20], hourly="eighth_of_a_day", **settings)["days"] == 2


def test_the_sixth_level_kills_and_the_others_march_on():
    # Three hours at 3 miles, and then four at 2, since the first traveller is slowed.
    end = trip([1, 20] * 6 + [20], party=2, miles=24 + 9 + 8, extra_hours=8)
    assert (end["days"], end["deaths"], end["arrived"], end["final_exhaustion"]) == (1, 1, 1, 0)


def test_a_long_rest_removes_one_level():
    end = trip([1, 1], party=1, miles=31, extra_hours=2)
    assert (end["peak_exhaustion"], end["final_exhaustion"]) == (2, 1)


def test_hunger_tires_from_the_fifth_day_slows_from_the_eighth_and_kills_on_the_tenth():
    assert [trip(miles=24 * n, food_days=0)["peak_exhaustion"] for n in (4, 5, 7)] == [0, 1, 3]
    assert [trip(miles=7 * 24 + n, food_days=0)["days"] for n in (18, 19)] == [8, 9]
    end = trip(miles=400, food_days=0)
    assert (end["fate"], end["deaths"], end["hungry_days"]) == ("wiped_out", 4, 40)


def test_one_meal_in_five_days_or_half_rations_cost_nothing():
    for meal, food_days in [("'full' if days_unfed == 4 else 'nothing'", 4), ("half", 10)]:
        assert trip(miles=480, food_days=food_days, meal=meal)["exhaustion_levels"] == 0


def test_less_than_half_a_meal_is_a_save():
    levels = [trip([die], party=1, miles=1, meal="quarter")["exhaustion_levels"] for die in (7, 8)]
    assert levels == [1, 0]


def test_what_ends_a_fast():
    settings = {"miles": 6 * 24, "party": 1, "meal": "'half' if days == 3 else 'nothing'"}
    assert trip(**settings)["exhaustion_levels"] == 0
    assert trip(fast_ends="full_meal", **settings)["exhaustion_levels"] == 1


def test_thirst_is_a_level_a_day_on_less_than_half():
    desert = {"terrain": "desert", "miles": 96, "party": 1, "water_days": 2}
    assert trip(**desert)["final_exhaustion"] == 2
    assert trip(half_water=True, **desert)["final_exhaustion"] == 0
