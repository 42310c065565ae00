"""Each rule of cairn, worked by hand."""

import pytest

import simcore
from tests.helpers import changes, scripted

FAIR, UNPLEASANT, INCLEMENT, EXTREME = 2, 4, 5, 6  # in spring
SIGN, BARRIER = 2, 5
DAY = [SIGN] * 3
ROAD = {"road": True, "terrain": "plains"}


def trip(dice, **settings):
    return scripted("cairn", dice, **settings)


@pytest.mark.parametrize(
    ("settings", "watches"),
    [
        ({**ROAD, "miles": 12}, 1),
        ({**ROAD, "miles": 13}, 2),
        ({**ROAD, "miles": 25}, 3),
        ({**ROAD, "miles": 100, "vast": 2}, 5),
        ({"trail": True, "terrain": "plains"}, 4),
        *[({"terrain": terrain}, 6) for terrain in ("forest", "hills", "desert")],
        *[({"terrain": terrain}, 7) for terrain in ("mountains", "swamp")],
    ],
)
def test_what_a_path_costs(settings, watches):
    assert changes("cairn", "start_path", [], **settings)["watches_left"] == watches


def test_an_easy_road_is_24_miles_a_day_with_an_event_each_watch():
    end = trip([FAIR, 1, 3, 4, FAIR, 6, 1], miles=48, **ROAD)
    counts = [end[name] for name in ("days", "encounters", "shifts", "losses", "discoveries")]
    assert counts == [2, 2, 1, 1, 1]


@pytest.mark.parametrize(
    ("season", "faces"),
    [
        ("spring", {"Nice": 1, "Fair": 2, "Unpleasant": 1, "Inclement": 1, "Extreme": 1}),
        ("summer", {"Nice": 2, "Fair": 1, "Unpleasant": 1, "Inclement": 1, "Extreme": 1}),
        ("autumn", {"Fair": 2, "Unpleasant": 1, "Inclement": 2, "Extreme": 1}),
        ("winter", {"Fair": 1, "Unpleasant": 1, "Inclement": 2, "Extreme": 2}),
    ],
)
def test_the_weather_of_each_season(season, faces):
    run = simcore.run("cairn", miles=1, season=season, max_days=1, exact=True, **ROAD)
    assert {word: round(6 * run.chance(f"weather == '{word}'"), 9) for word in faces} == faces


@pytest.mark.parametrize(
    ("weather", "takes_fatigue", "watches", "fatigue"),
    [
        (UNPLEASANT, True, 0, 1),
        (UNPLEASANT, False, 1, 0),
        (INCLEMENT, True, 1, 1),
        (INCLEMENT, False, 2, 0),
        (EXTREME, True, 2, 1),
    ],
)
def test_what_bad_weather_costs(weather, takes_fatigue, watches, fatigue):
    text = "start_path; roll_weather; travel; travel"
    end = changes("cairn", text, [weather], take_fatigue=takes_fatigue, party=1, **ROAD)
    assert (end.get("watches_lost", 0), end.get("fatigue_gained", 0)) == (watches, fatigue)


@pytest.mark.parametrize(
    ("settings", "watches"),
    [({"terrain": "plains"}, 1), ({"terrain": "swamp"}, 0), ({"weather_steps": "each_day"}, 2)],
)
def test_whether_the_steps_of_weather_pile_up(settings, watches):
    text = "start_path; roll_weather; travel; roll_weather; travel"
    end = changes("cairn", text, [INCLEMENT] * 2, road=True, **settings)
    assert end.get("watches_lost", 0) == watches


def test_extreme_weather_twice_running_stops_the_party():
    # One watch, and two for the first day's weather. Two of the three are travelled on that day.
    end = trip([EXTREME, *DAY, EXTREME, *DAY, EXTREME, *DAY, FAIR, SIGN], miles=12, **ROAD)
    assert (end["days"], end["days_halted"]) == (4, 2)


@pytest.mark.parametrize(
    ("settings", "dice", "lost"),
    [
        ({}, [3], 1),
        ({}, [4], 0),
        ({"trail": True}, [2], 1),
        ({"trail": True}, [3], 0),
        ({"road": True}, [], 0),
        ({"lost_roll": "each_watch"}, [1, 1], 2),
        ({"lost_roll": "each_watch"}, [6, 6, 6], 0),
    ],
)
def test_getting_lost_in_three_watches(settings, dice, lost):
    end = changes("cairn", "start_path; travel; travel; travel", dice, **settings)
    assert end.get("times_lost", 0) == end.get("watches_lost", 0) == lost


def test_a_journey_that_is_resumed_at_a_point_starts_the_path_that_is_left():
    run = simcore.run("cairn", from_="days=3 miles_left=12", n=500, **ROAD)
    assert run.journeys().days.min() == 4
    assert run.chance("days == 4") > 0.6


def test_a_barrier_costs_a_fatigue_or_a_watch():
    assert trip([FAIR, BARRIER], miles=12, **ROAD)["fatigue_gained"] == 4
    assert trip([FAIR, BARRIER, SIGN], miles=12, take_fatigue=False, **ROAD)["watches_lost"] == 1


def test_fatigue_with_no_free_slot_drops_an_item():
    assert (
        changes("cairn", "repeat 3: add_fatigue", [], party=1, free_slots=1)["items_dropped"] == 2
    )


def test_the_deprived_clear_no_fatigue_and_add_one_from_the_second_day():
    def fatigue_after(nights, food_days):
        text = f"watches_left = 9\nrepeat {nights}:\n    eat\n    night_watch"
        end = changes("cairn", text, [SIGN] * nights, {"fatigue": 2}, party=1, food_days=food_days)
        return end.get("fatigue.0", 2)

    assert [fatigue_after(1, 1), fatigue_after(1, 0), fatigue_after(3, 0)] == [0, 2, 4]


def test_a_night_march_has_two_events_and_makes_the_next_day_harder():
    night = {"night_march": "days == 1", "nights_for_a_watch": 1}
    end = trip([FAIR, SIGN, SIGN, 1, 1, FAIR, SIGN, SIGN], miles=48, **night, **ROAD)
    assert [end[n] for n in ("days", "encounters", "fatigue_gained", "watches_lost")] == [
        2,
        2,
        4,
        1,
    ]


def test_two_night_marches_cover_one_watch():
    def watches_left(nights):
        text = f"start_path\nrepeat {nights}: night_watch"
        settings = {"night_march": True, "road": True, "terrain": "swamp"}
        return changes("cairn", text, [SIGN] * 2 * nights, **settings)["watches_left"]

    assert [watches_left(nights) for nights in (1, 2)] == [5, 4]


@pytest.mark.parametrize(("party", "die"), [(1, 4), (2, 6), (4, 10), (9, 12)])
def test_the_supply_die_grows_with_the_party(party, die):
    assert changes("cairn", "supply", [die], party=party, food_days=0)["food"] == 3 * die
    with pytest.raises(simcore.InputError, match=f"1 to {die}"):
        changes("cairn", "supply", [die + 1], party=party)
