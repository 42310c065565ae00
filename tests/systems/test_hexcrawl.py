"""Each step and table row of the hexcrawl, on scripted dice."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simcore
from tests.helpers import changes, scripted

FEATURES, FORAGED = [6, 6], [15]


def phase(rule, dice, state=None, **given):
    return changes("hexcrawl", rule, dice, state, **given)


def alone(dice, **given):
    return scripted("hexcrawl", dice, party=1, **given)


@pytest.mark.parametrize(
    ("dice", "state", "expected"),
    [
        ([6], {}, {"raining": 1, "weather_rolled": 1}),
        ([20], {}, {"weather_rolled": 1}),
        ([6], {"raining": 1}, {"weather_rolled": 1}),
        ([7], {"raining": 1}, {"raining": 0, "weather_rolled": 1}),
        ([], {"weather_rolled": 1}, {"weather_rolled": 0}),
    ],
)
def test_weather(dice, state, expected):
    assert phase("wake", dice, state, ranger=True) == expected


def test_rain_rolls_a_d12():
    with pytest.raises(simcore.InputError, match="1 to 12"):
        phase("wake", [13], {"raining": 1})


def test_options_are_decided_from_the_state():
    policies = {"hunt": "rations < party", "rush": "burden < 2", "scout": "lost or day > 3"}
    assert phase("choose_options", [], **policies) == {"rush": 1}
    state = {"rations": 3, "mud.2": 2, "lost": 1}
    assert phase("choose_options", [], state, **policies) == {"hunt": 1, "scout": 1}


@pytest.mark.parametrize(
    ("state", "given", "moved", "rolls"),
    [
        ({}, {}, 2, 2),
        ({"rush": 1, "soldier_on": 1}, {}, 4, 2),
        ({"scout": 1}, {}, 1, 2),
        ({"scout": 1, "hunt": 1, "lost": 1}, {}, 0, 2),
        ({}, {"road": True}, 3, 2),
        ({}, {"road": True, "mounted": True}, 3, 1),
        ({}, {"road": True, "mounted": True, "familiarity": "very familiar"}, 3, 0),
        ({}, {"road": True, "mounted": True, "max_bonus": 2}, 4, 2),
        ({}, {"familiarity": "familiar"}, 2, 2),
        ({"raining": 1}, {}, 2, 2),
        ({"raining": 1}, {"rain_is_terrible": True}, 1, 2),
        ({"raining": 1}, {"rain_is_terrible": True, "terrible": True}, 1, 2),
        ({"mud.3": 5}, {}, 2, 2),
        ({"mud.3": 5}, {"water": 1}, 1, 2),
        ({"mud.3": 6}, {"lame": True}, 1, 2),
        ({"mud.3": 6}, {"burden_slows": False}, 2, 2),
        ({"mud.3": 6, "lame_days_left": 1}, {"mounted": True}, 3, 2),
        ({"hexes_left": 1}, {}, 1, 2),
        ({"rush": 1}, {"exploration": "per_hex"}, 3, 3),
        ({"scout": 1, "hunt": 1}, {"exploration": "per_hex"}, 0, 1),
        ({"rush": 1}, {"base_speed": 3, "rush_speed": 2}, 5, 2),
    ],
)
def test_speed_and_exploration_rolls(state, given, moved, rolls):
    result = phase(
        "explore(march())", [6] * rolls if "rush" not in state else [1] * 2 * rolls, state, **given
    )
    before = state.get("hexes_left", 12)
    assert before - result.get("hexes_left", before) == moved
    assert result.get("exploration_rolls", 0) == rolls


def test_the_morning_counts_rain_being_lost_and_encumbrance():
    result = phase("march", [], {"raining": 1, "lost": 1, "hunger.1": 6}, mounted=True)
    assert (result["rainy_days"], result["lost_days"], result["encumbered_days"]) == (1, 1, 1)


MET, TRACES = {"encounters": 1, "boss_encounters": 1}, {"traces": 1}
HAZARD, FEATURE, NAME = {"hazards": 1}, {"features": 1}, [1, 20]


@pytest.mark.parametrize(
    ("dice", "state", "given", "expected"),
    [
        *[
            ([1, roll], {}, {}, {"encounters": 1, f"{kind}_encounters": 1})
            for roll, kind in enumerate(
                ["recurring", "faction_a", "faction_a_plus", "faction_b", "solo", "boss"], start=1
            )
        ],
        ([1, 6], {"rush": 1}, {}, MET | {"surprised": 1}),
        ([1, 6], {"scout": 1}, {}, MET | {"surprising": 1}),
        ([1, 6], {"rush": 1, "scout": 1}, {}, MET),
        ([2], {}, {"follow_traces": False}, TRACES),
        ([2, 1, 6], {"scout": 1}, {}, TRACES | MET | {"surprised": 1}),
        ([2, 2, 6], {"rush": 1}, {}, TRACES | MET | {"surprising": 1}),
        ([2, 3, *NAME], {"scout": 1}, {}, TRACES | HAZARD),
        ([2, 4, *NAME], {"rush": 1, "lost": 1}, {}, TRACES | HAZARD | FEATURE | {"lost": 0}),
        ([2, 5, 6], {"rush": 1}, {}, TRACES | MET | {"treasures": 1, "surprised": 1}),
        ([2, 6], {}, {}, TRACES | {"treasures": 1}),
        ([3, 2], {}, {}, {"raining": 1, "weather_rolled": 1}),
        ([3, 9, 3, *NAME], {}, {"ranger": True}, TRACES | HAZARD | {"weather_rolled": 1}),
        ([4, 18], {}, {}, {"drains": 1}),
        ([5, *NAME], {}, {}, HAZARD),
        ([5, *NAME], {"scout": 1}, {}, HAZARD | FEATURE),
        ([6], {"lost": 1}, {}, FEATURE | {"lost": 0}),
        ([6, *NAME], {"rush": 1, "lost": 1}, {}, HAZARD),
        ([6, 18], {"rush": 1}, {"familiarity": "familiar"}, {"drains": 1}),
    ],
)
def test_exploration(dice, state, given, expected):
    assert phase("roll exploration", dice, state, **given) == expected


HIT = {"drains": 1, "drain_hits": 1}


@pytest.mark.parametrize(
    ("dice", "given", "expected"),
    [
        ([1], {}, {"fatigue.0": 1}),
        *[([2, d4], {}, {"fatigue.0": half}) for d4, half in [(1, 1), (2, 1), (3, 2), (4, 2)]],
        ([3, 4], {}, {"mud.0": 4}),
        *[([4, 3], {"drain_choice": c}, {f"{c}.0": 3}) for c in ("mud", "hunger", "thirst")],
        ([5, 1], {}, {"hunger.0": 1}),
        ([5, 2], {}, {"thirst.0": 1}),
        ([5, 3], {}, {"exposure.0": 1}),
        ([5, 4], {}, {"homesickness.0": 1}),
        ([6, 1], {}, {"items_lost": 1}),
        ([6, 2, 5], {}, {"hp_lost": 5}),
        ([6, 3], {}, {"morale_lost": 1}),
        ([6, 4], {}, {"lost": 1}),
        ([7, 1], {}, {"stress": 1}),
        ([7, 2], {}, {"leg_injuries": 1, "lame_days_left": 3}),
        ([7, 3], {}, {"arm_injuries": 1}),
        ([7, 4], {}, {"diseases": 1}),
        ([8, 1], {}, {"jinxed.0": 1}),
        ([8, 2], {}, {"omens": 1}),
        ([8, 3], {}, {"curses": 1}),
        ([8, 4], {}, {"weapons_lost": 1}),
        ([8, 4], {"give_up": "rations"}, {"rations": 9, "rations_lost": 3}),
    ],
)
def test_resource_drain(dice, given, expected):
    assert phase("drain", [17, *dice], **given) == expected | HIT


def test_the_loser_is_the_most_burdened_and_makes_no_save():
    state = {"mud.1": 2, "hunger.2": 2, "thirst.2": 1, "fatigue.3": 3, "jinxed.2": 1}
    assert phase("drain", [1], state, drain="loser") == HIT | {"fatigue.2": 1}
    assert phase("drain", [1], drain="loser") == HIT | {"fatigue.0": 1}


def test_everyone_saves_with_their_own_bonus_and_rolls_for_themselves():
    result = phase(
        "drain",
        [11, 13, 1, 13, 20, 3, 2],
        {"jinxed.3": 1},
        drain="everyone",
        save_bonus="4/1/2/2",
    )
    assert result == {"drains": 1, "drain_hits": 2, "fatigue.1": 1, "mud.3": 2, "jinxed.3": 0}


def test_soldiering_on_brings_a_drain():
    assert alone([10, 18, *FEATURES, *FORAGED], hexes=3, soldier_on=True)["drains"] == 1
    assert alone([10, *FEATURES, *FORAGED], hexes=2)["drains"] == 0


def test_a_desert_has_food_but_no_water():
    result = alone([10, *FEATURES, *FORAGED], hexes=2, desert=True)
    assert (result["rations_found"], result["thirsty_days"]) == (1, 1)


#: Finding water is shown as treasure.
FORAGE, WATER = "treasures += forage()", {"treasures": 1}


@pytest.mark.parametrize(
    ("dice", "state", "given", "found", "others"),
    [
        ([12, 12], {}, {}, 0, {}),
        ([13, 12], {}, {}, 1, WATER),
        ([17, 18], {"rush": 1}, {}, 1, WATER),
        ([7, 8], {"scout": 1}, {}, 1, WATER),
        ([2, 3], {"hunt": 1}, {}, 1, WATER),
        ([9, 14], {}, {"forage_bonus": "6/0"}, 1, WATER),
        ([20, 3, 1], {}, {"forage_dc": 40}, 4, WATER),
        ([20, 1], {}, {"forage_crit": "herb"}, 1, WATER | {"herbs": 1}),
        ([13, 20, 1], {}, {"barren_hexes": 2}, 0, WATER),
        ([13, 20], {}, {"barren_hexes": 2, "forage_crit": "herb"}, 0, WATER | {"herbs": 1}),
        ([13, 1], {}, {"barren_hexes": 1}, 1, WATER),
    ],
)
def test_foraging(dice, state, given, found, others):
    food = {"rations": 6 + found, "rations_found": found} if found else {}
    assert phase(FORAGE, dice, state | {"hexes_left": 10}, party=2, **given) == food | others


def test_the_hungriest_eat_first_and_ties_go_in_party_order():
    assert phase("eat", [], {"hunger.1": 3}) == {"rations": 8, "hunger.1": 0}
    state = {"rations": 2, "hunger.1": 1, "hunger.2": 1, "hunger.3": 4}
    fed = {"rations": 0, "hunger.1": 0, "hunger.3": 0}
    assert phase("eat", [], state) == fed | {"hunger.0": 1, "hunger.2": 2, "hungry_days": 2}


def test_drinking():
    state = {"thirst.0": 2, "mud.1": 3, "carried_water.1": 0}
    washed = phase("for each traveller: drink(true)", [], state, party=2, water=1)
    assert washed == {"thirst.0": 0, "mud.1": 0, "carried_water.1": 1}
    dry = phase("for each traveller: drink(false)", [], state, party=2, water=1)
    assert dry == {"carried_water.0": 0, "thirst.1": 1, "thirsty_days": 1}


def test_camp():
    state = {"fatigue.0": 2, "exposure.1": 3, "homesickness.2": 2}
    assert phase("for each traveller: camp", [], state) == {"fatigue.0": 1, "exposure.1": 0}
    assert phase(
        "for each traveller: camp", [], state, comfortable_camp=False, companionship=True
    ) == {"homesickness.2": 0}


def test_a_leg_injury_slows_exactly_the_following_days():
    injured = [10, 4, 1, 7, 2, 6, *FORAGED]
    quiet, with_weather = [*FEATURES, *FORAGED], [10, *FEATURES, *FORAGED]
    assert alone([*injured, *quiet, *with_weather, *quiet], hexes=6, lame_days=2)["days"] == 4


def test_the_mornings_stretch_applies_all_day():
    result = alone([10, *FEATURES, *FORAGED, *FEATURES, *FORAGED], route="1:road/3:desert")
    assert (result["days"], result["thirsty_days"]) == (2, 1)


def test_carried_water_is_refilled_wherever_water_is_found():
    days = [[10, *FEATURES, 1], [*FEATURES, *FORAGED], [10, *FEATURES, 1], [*FEATURES, 1]]
    assert alone(sum(days, []), hexes=8, water=1)["thirsty_days"] == 1  # noqa: RUF017


@pytest.mark.parametrize(
    ("route", "state", "left", "parts"),
    [
        ("1:road/5:terrible", {}, 5, 40),  # 180 parts, of which 120 become 40
        ("1:road/5:terrible", {"hexes_left": 5, "parts_crossed": 40}, 4, 40),
        ("1:terrible/5:road", {"parts_crossed": 40}, 3, 0),  # 40 are left, and become 120
        ("1/5:road", {}, 4, 30),
        ("1:road/5:terrible", {"lost": 1}, 5, 0),  # no speed there
        ("2:road/4:familiar", {"rush": 1}, 3, 30),
    ],
)
def test_speed_follows_the_terrain_hex_by_hex(route, state, left, parts):
    after = {"hexes_left": 6, "parts_crossed": 0} | state | phase("march", [], state, route=route)
    assert (after["hexes_left"], after["parts_crossed"]) == (left, parts)


def test_a_route_takes_about_as_long_either_way():
    there, back = (
        simcore.run("hexcrawl", route="/".join(stretches * 4), n=20_000, metric="days")
        .summary()
        .loc["days", "mean"]
        for stretches in (["1:road", "2:terrible"], ["2:terrible", "1:road"])
    )
    assert (there, back) == pytest.approx((10.4, 10.4), abs=0.15)


def test_rows_lists_both_hazard_tables():
    trip = simcore.run("hexcrawl", n=2_000)
    rows, hazards = trip.rows().reset_index(), trip.journeys().hazards.mean()
    for table in ("hazard_quality", "hazard_thing"):
        own = rows[rows["table"] == table]
        assert (len(own), own["mean"].sum()) == (20, pytest.approx(hazards))


def test_too_much_burden_ends_the_trip_unless_it_has_arrived():
    muddy = [10, 4, 1, 3, 4, 6, 1]
    assert alone(muddy, slots=5, hexes=4, max_days=1)["fate"] == "out_of_days"
    assert alone(muddy, slots=4, hexes=4)["fate"] == "broke_down"
    arrived = alone(muddy, slots=4, hexes=2)
    assert (arrived["arrived"], arrived["peak_burden"]) == (1, 5)


def test_a_party_that_cannot_move_is_said_to_have_stalled():
    assert "No party arrives: they had speed 0" in repr(
        simcore.run("hexcrawl", scout=True, hunt=True, n=50)
    )


TRIPS = st.fixed_dictionaries(
    {
        "party": st.integers(1, 6),
        "rations": st.integers(0, 40),
        "water": st.integers(0, 3),
        "drain": st.sampled_from(["leader", "loser", "everyone"]),
        "give_up": st.just("rations"),
        "soldier_on": st.booleans(),
        "hunt": st.sampled_from([False, "rations < party"]),
        "max_days": st.just(12),
        "seed": st.integers(0, 99),
    }
)


@settings(max_examples=6)
@given(TRIPS)
def test_rations_balance_and_nothing_goes_negative(chosen):
    trip = simcore.run("hexcrawl", n=300, **chosen)
    rows = trip.journeys()
    eaten = chosen["party"] * rows.exploration_rolls // 2 - rows.hungry_days
    start = chosen["party"] * chosen["rations"]
    assert (start + rows.rations_found - eaten - rows.rations_lost == rows.rations_left).all()
    assert (rows >= 0).all().all()


@settings(max_examples=8)
@given(st.lists(st.integers(0, 3), min_size=7, max_size=7), st.booleans(), st.integers(0, 5))
def test_no_condition_goes_negative(levels, found_water, rations):
    names = ["fatigue", "mud", "hunger", "thirst", "exposure", "homesickness", "carried_water"]
    state = {f"{name}.1": level for name, level in zip(names, levels, strict=True)}
    evening = f"eat\nfor each traveller:\n    drink({int(found_water)})\n    camp"
    after = phase(evening, [], state | {"rations": rations}, companionship=True)
    assert min(after.values(), default=0) >= 0


@settings(max_examples=5)
@given(
    st.integers(1, 9),
    st.sets(st.sampled_from(["road", "terrible", "desert"])),
    st.sampled_from(["new", "familiar", "very_familiar"]),
)
def test_a_route_of_one_stretch_equals_the_plain_settings(hexes, terrain, familiarity):
    shared = {"n": 200, "rush": True}
    routed = simcore.run("hexcrawl", route=f"{hexes}:{'+'.join([*terrain, familiarity])}", **shared)
    flags = dict.fromkeys(terrain, True)
    plain = simcore.run("hexcrawl", hexes=hexes, familiarity=familiarity, **flags, **shared)
    assert routed.text("csv") == plain.text("csv")
