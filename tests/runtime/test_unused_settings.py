"""Settings that cannot matter are folded away in advice, and noted everywhere."""

import pytest

import simcore
from tests.helpers import shell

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
    assert not simcore.cascades("journeys", max_legs=20, n=20).notes


def test_an_idle_variant_makes_no_difference_and_says_why():
    result = simcore.compare("journeys", vs="cover=2", n=200)
    assert result.notes == ["cover does nothing here. It would with move_faster=true."]
    assert "cover=2 makes no difference." in result.text()
