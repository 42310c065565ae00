"""Each rule of mausritter, worked by hand."""

import pytest

import simcore
from tests.helpers import changes, scripted

STORM, MILD, NOTHING = 2, 9, 6
DAY = [MILD, NOTHING, NOTHING]


def trip(dice, **settings):
    return scripted("mausritter", dice, **settings)


def test_three_miles_a_day_with_two_encounter_dice():
    end = trip([MILD, 1, 2, MILD, 3, 1], miles=6)
    assert (end["days"], end["encounters"], end["omens"], end["exhaustions"]) == (2, 2, 1, 0)


@pytest.mark.parametrize(
    "settings", [{"terrain": "hills"}, {"terrain": "swamp"}, {"road": True, "human_road": True}]
)
def test_difficult_terrain_takes_two_watches_a_mile(settings):
    assert trip(DAY * 2, miles=3, **settings)["days"] == 2


@pytest.mark.parametrize(
    ("season", "ways"), [("spring", 1), ("summer", 10), ("autumn", 10), ("winter", 26)]
)
def test_the_odds_of_poor_weather(season, ways):
    asked = {"miles": 1, "party": 1, "season": season, "exact": True}
    chances = [
        simcore.run("mausritter", only_storms=storms, **asked).chance("exhaustions == 1")
        for storms in (False, True)
    ]
    assert chances == pytest.approx([ways / 36 * 12 / 20, 1 / 36 * 12 / 20])


def test_each_mouse_saves_for_each_watch_of_poor_weather():
    end = trip([STORM, NOTHING, 8, 9, 9, 13], miles=2, party=2, strength="8/12")
    assert (end["exhaustions"], end["peak_conditions"]) == (2, 1)


def test_an_encumbered_mouse_saves_with_disadvantage():
    # Once in 36 it storms. The first save fails 12 in 20, and then two d20 must both be 8 or less.
    run = simcore.run("mausritter", miles=2, party=1, free_slots=0, exact=True)
    assert run.chance("exhaustions == 2") == pytest.approx(1 / 36 * 0.6 * (1 - 0.4**2))


def test_a_day_with_no_rest_exhausts():
    end = trip([*DAY, *DAY, MILD, NOTHING], miles=9, party=1, activity="travel")
    assert (end["days"], end["peak_conditions"]) == (3, 2)


def test_foraging_takes_a_watch_and_finds_d3_meals_each():
    end = trip([MILD, NOTHING, 12, NOTHING], miles=2, food_days=0)
    assert (end["days"], end["forage_watches"], end["hungry_days"]) == (1, 1, 0)


@pytest.mark.parametrize(
    ("settings", "exhausted", "hungry"),
    [({}, 0, 0), ({"rest_clears": "one"}, 2, 0), ({"food_days": 0}, 3, 2)],
)
def test_what_a_rest_clears(settings, exhausted, hungry):
    before = {"exhausted": 3, "hungry": 1, "rested": 1}
    end = changes("mausritter", "end_day", [], before, party=1, **settings)
    assert (end.get("exhausted.0", 3), end["hungry.0"]) == (exhausted, hungry)
