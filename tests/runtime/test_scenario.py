"""A journey that is under way, as `--from` gives it; and settings that cannot matter."""

import numpy as np
import pytest

import simcore
from simcore.analysis.narration import told
from simcore.compiler.measure import quantity
from simcore.errors import InputError
from simcore.runtime.runner import left_to_dice, play_block
from simcore.runtime.scenario import sweep_of
from simcore.solvers.exact.solver import solve
from simcore.solvers.mdp.solver import best_play
from tests.compiler.games import chances, is_likely, loaded, mean_of
from tests.helpers import scenario, shell

WALK = loaded(
    """
[tallies]
days = "days"
alarms = "alarms"
coins = "coins"
worst = { help = "the worst", highest = true }
[settings]
party = 3
miles = { default = 3, staged = true }
[choices]
hurry = false
[state]
to_go = { start = "miles", min = 0, decimals = true }
sky = { options = ["Fair", "Heavy rain"], start = "Fair" }
sturdy = 6
hp = { start = 5, min = 0, max = "sturdy", each = true, after = "alarm" }
[metrics]
health = "total(hp)"
left = "travellers"
[rules]
alarm = "alarms += 1"
journey = '''
coins += 1d2
worst = 4
each day while to_go > 0:
    days += 1
    to_go -= 1 if sky == "Fair" else 0.5
    if choose hurry: to_go -= 1d2 - 1
    for each traveller if hp == 0: remove traveller
'''
"""
)


def under_way(from_, book=WALK, **settings):
    return sweep_of(book, settings, from_=from_).scenarios[0]


def odds(made, formula):
    """Solved; and sampling must agree."""
    measure = quantity(made.rulebook, formula)
    every = solve([made], [measure], 1)[measure.name].every
    exact = chances(every.value, every.weight)
    assert is_likely(play_block([made], range(4_000), 0, [measure])[measure], exact)
    return exact


def test_the_known_answer_for_journeys():
    made = scenario("journeys", skill=13, peril=4, planned_days=6)
    made = made.resumed("legs=2 legs_left=2 peril=6 delay=3")
    days = odds(made, "days")
    assert sum(chance for day, chance in days.items() if day <= 11) == pytest.approx(0.92581, 1e-5)
    assert mean_of(days) == pytest.approx(10.7417, abs=5e-5)
    assert left_to_dice(made) == ["start_peril", "peak_peril"]


def test_the_known_answer_for_hexcrawl():
    made = scenario("hexcrawl").resumed("day=2 hexes_left=8 lost=true rations=4 fatigue=2/0/3/1")
    measure = quantity(made.rulebook, "days <= 7")
    share = play_block([made], range(200_000), 0, [measure])[measure].mean()
    assert share == pytest.approx(0.552, abs=0.005)


@pytest.mark.parametrize(
    ("from_", "formula", "expected"),
    [
        ("days=4 to_go=1.5", "days", {6: 1}),
        ("days=4, to_go=0", "days", {4: 1}),
        ("sky=heavy rain to_go = 2", "days", {4: 1}),  # no rule changes the sky
        ({"sky": "Heavy rain", "hp": [1, 2, 3]}, "days + health", {12: 1}),
        ("hp=2", "health + alarms", {6: 1}),
        ("sturdy=3 hp=1/2/3", "health", {6: 1}),
        ("sturdy=2", "health + alarms", {6: 1}),  # the max has moved
        ("coins=7", "coins", {7: 1}),
        ("days=1", "coins", {1: 0.5, 2: 0.5}),
        ("worst=2", "worst", {2: 1}),
        ("travellers=2 hp=1/4", "10 * left + health", {25: 1}),
        ("travellers=1/0/1 hp=1/4/2", "10 * left + health", {23: 1}),
    ],
)
def test_values_are_put_in_place_with_no_after_rule(from_, formula, expected):
    assert odds(under_way(from_), formula) == pytest.approx(expected)


def test_only_the_first_stage_is_under_way():
    assert odds(under_way("days=5 to_go=1", miles="3/2"), "days") == pytest.approx({8: 1})


def test_only_the_first_time_that_the_loop_is_come_to():
    rules = "repeat 2:\\n  left = 3\\n  each day while left > 0:\\n    left -= 1; days += 1"
    book = loaded(f'tallies = ["days"]\nstate.left = 0\nrules.journey = "{rules}"')
    assert odds(under_way("left=1 days=2", book), "days") == pytest.approx({6: 1})


def test_a_later_round_can_be_corrected():
    made = under_way("to_go=5").overridden(0, 2, {"to_go": "1"})
    assert odds(made.changed(party=2), "days") == pytest.approx({3: 1})


def test_the_best_play_starts_from_there():
    found = best_play(under_way("days=4 to_go=2"), quantity(WALK, "days"), maximize=False)
    assert found.best.value == pytest.approx(5.5)


def test_a_told_journey_counts_on_from_the_days_gone_by():
    log = told(under_way("days=4 to_go=2"), 0, 0)
    assert [title for title, _ in log.stages if "Day" in title] == ["Day 5", "Day 6"]


def test_each_cell_of_a_sweep_is_under_way():
    made = sweep_of(WALK, {"miles": "1..3"}, from_="days=4").scenarios
    days = quantity(WALK, "days")
    assert np.array_equal(play_block(made, range(1), 0, [days])[days], [5, 6, 7])


def test_what_dice_set_before_the_loop_is_listed_unless_it_is_given():
    assert left_to_dice(under_way("days=1")) == ["coins"]
    assert left_to_dice(under_way("coins=1")) == []


@pytest.mark.parametrize(
    ("from_", "message"),
    [
        ("to_go=-1", "to_go cannot be -1, which is less than its min, 0"),
        ("hp=7", "hp cannot be 7, which is more than its max, 6"),
        ("hp=4 sturdy=3", "more than its max. That rests on sturdy"),
        ("hp=1/2", "3 travellers, but 2 values"),
        ("days=1.5", "whole numbers"),
        ("days=1/2", "one value"),
        ("days=soon", "not a number"),
        ("days=1 Days=2", "twice"),
        ("days", "NAME=VALUE"),
        ("dais=2", "Did you mean 'days'"),
        ("miles=2", "is a setting"),
        ("health=2", "the rules work out health"),
        ("sky=snow", "unknown option"),
        ("worst=-1", "never below 0"),
        ("travellers=4", "from 1 to 3"),
    ],
)
def test_a_mistake_is_refused_whatever_is_asked(from_, message):
    with pytest.raises(InputError, match=message):
        odds(under_way(from_), "coins")


def test_a_game_with_no_each_loop_is_refused():
    book = loaded('tallies = ["x"]\nrules.journey = "x += 1d6"')
    with pytest.raises(InputError, match="no rounds"):
        odds(under_way("x=1", book), "x")


def test_state_typed_as_a_setting_points_to_from():
    with pytest.raises(InputError, match='--from "to_go=2"'):
        sweep_of(WALK, {"to_go": 2})


# Settings that cannot matter are folded away in advice, and noted everywhere

PLANS = {"research": "0,1", "cover": "0..2", "reroll_at": "-3..-1", "n": 300}


def test_candidates_that_are_the_same_plan_are_one():
    advice = simcore.advise("journeys", minimize="mean(days)", **PLANS)
    rows = advice.summary()[["research", "cover", "reroll_at"]].to_numpy().tolist()
    assert sorted(rows) == [[0, 0, -1], [1, 0, -3], [1, 0, -2], [1, 0, -1]]
    assert advice.verdict().startswith("Choose research=0, for")
    assert "The 18 combinations make 4 plans" in advice.text(details=True)


@pytest.mark.parametrize("goal", ["cover", "mean(days, move_faster=true)"])
def test_a_setting_that_the_goal_makes_matter_is_not_folded(goal):
    advice = simcore.advise("journeys", cover="0..2", maximize=goal, n=300)
    assert sorted(advice.summary().cover) == [0, 1, 2]


@pytest.mark.parametrize(
    ("command", "given", "needs"),
    [
        ("run", "bargain=12", "passage"),
        ("sweep", "cover=1,2", "move_faster"),
        ("tell", "travel_skill=9", "move_faster"),
    ],
)
def test_an_idle_setting_gets_a_note(command, given, needs):
    line = [command, "journeys", "distance=here", given, *["-n", 20] * (command != "tell")]
    name = given.partition("=")[0]
    assert f"{name} does nothing here. It would with {needs}=true." in shell(*line).stderr
    if command == "run":
        assert shell(*line, f"{needs}=true").stderr == ""


def test_a_setting_that_matters_anywhere_in_the_question_gets_none():
    assert not simcore.sweep("journeys", bargain=12, passage="no,yes", n=20).notes
    assert not simcore.compare("journeys", cover=1, vs="move_faster=true", n=20).notes
    assert not simcore.cascades("journeys", max_legs=20, runaway=True, n=20).notes


def test_an_idle_variant_makes_no_difference_and_says_why():
    result = simcore.compare("journeys", vs="cover=2", n=200)
    assert result.notes == ["cover does nothing here. It would with move_faster=true."]
    assert "cover=2 makes no difference." in result.text()
