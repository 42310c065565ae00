"""Each rule of wwn, worked by hand."""

import pytest

import simcore
from tests.helpers import changes, scripted


def trip(dice, **settings):
    return scripted("wwn", dice, **settings)


def quiet(days):
    return [2] * (2 * days - 1)


def test_four_days_have_seven_checks_and_only_a_one_is_an_encounter():
    end = trip([1, 2, 8, 1, 2, 2, 1])
    assert (end["days"], end["encounters"]) == (4, 3)
    assert trip([*quiet(4), 1], camp_on_arrival=True)["encounters"] == 1


@pytest.mark.parametrize(
    ("region", "die"), [("dangerous", 6), ("wilderness", 8), ("policed_road", 10)]
)
def test_the_region_sets_the_die(region, die):
    run = simcore.run("wwn", region=region, exact=True)
    assert run.chance("encounters == 0") == pytest.approx((1 - 1 / die) ** 7)


@pytest.mark.parametrize(
    ("settings", "miles"),
    [
        ({"terrain": "plains"}, 30),
        ({"terrain": "forest"}, 20),
        ({"terrain": "forest", "dense_forest": True}, 15),
        ({"terrain": "desert"}, 20),
        ({"terrain": "hills"}, 15),
        ({"terrain": "swamp"}, 10),
        ({"terrain": "mountains"}, 5),
        ({"terrain": "mountains", "road": True}, 10),
        ({"terrain": "forest", "road": True}, 30),
        ({"terrain": "forest", "deep_snow": True}, 2),
        ({"terrain": "plains", "foul_weather": 2}, 15),
        ({"terrain": "plains", "foul_weather": 1}, 30),
        ({"terrain": "plains", "foul_weather": 2, "road": True}, 15),
        ({"terrain": "plains", "foul_weather": 2, "road": True, "road_limit": "after_weather"}, 30),
    ],
)
def test_a_day_s_miles(settings, miles):
    dice = [2] * (1 + ("foul_weather" in settings))
    assert changes("wwn", "travel(10)", dice, **settings)["miles_left"] == 72 - miles


@pytest.mark.parametrize(
    ("effort", "dice", "settings", "found"),
    [
        ("half_day", [7, 2], {}, 0),
        ("half_day", [8, 3, 2], {}, 3),
        ("full_day", [6, 3, 2], {}, 3),
        ("half_day", [6, 3, 2], {"survive": "1/0/0/0", "wisdom": 1}, 4),
        ("half_day", [8, 6, 2], {"survive": 2}, 10),
        ("half_day", [9, 2, 2], {"survive": -1}, 1),
        ("half_day", [11, 2], {"terrain": "desert"}, 0),
    ],
)
def test_foraging(effort, dice, settings, found):
    text = "let effort = choose forage\nforage(effort)"
    assert changes("wwn", text, dice, forage=effort, **settings).get("forage_found", 0) == found


def test_a_second_day_in_the_same_hex_is_harder_and_a_full_day_has_no_check_for_travel():
    days = [[6, 1, 2, 2], [6, 2, 2], [2]]
    policy = "'full_day' if days <= 2 else 'no'"
    end = trip([die for day in days for die in day], miles=20, forage=policy)
    assert (end["days"], end["forages"], end["failed_forages"]) == (3, 2, 1)


def test_forage_that_cannot_be_eaten_in_three_days_spoils():
    assert changes("wwn", "share_out(10)", [], party=2)["fresh_food"] == 6


@pytest.mark.parametrize(
    ("settings", "strain"),
    [
        ({"food_days": 0}, 0 + 1 + 1),
        ({"terrain": "desert", "water_days": 0}, 2 + 3 + 3),
        ({"shelter": "harsh"}, 1 + 1),
        ({"shelter": "lacking"}, 0),
    ],
)
def test_three_days_of_privation(settings, strain):
    assert trip(quiet(3), miles=60, **settings)["peak_strain"] == strain


def test_a_good_night_removes_one_strain():
    nights = [
        changes("wwn", "end_day", [2], {"strain": 3}, party=1, shelter=s)
        for s in ("adequate", "lacking")
    ]
    assert [night.get("strain.0", 3) for night in nights] == [2, 3]


def test_past_their_maximum_a_traveller_dies_or_is_helpless():
    dry = {"terrain": "desert", "water_days": 0, "miles": 40, "party": 3, "constitution": "4/4/5"}
    end = trip([2, 2, 2, 14, 15], **dry)
    assert (end["deaths"], end["helpless"], end["arrived"]) == (1, 1, 1)
    assert trip([2, 2, 2, 14, 15], rescue=False, **dry)["deaths"] == 2
