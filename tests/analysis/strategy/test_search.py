"""The figures that strategy must reach on the built-in systems."""

import pytest

import simcore
from tests.helpers import csv_rows


def played_again(system, settings, rules, condition):
    """The figure that `run` gives for the written play, on other dice."""
    words = [system, *settings.split(), "--rules", rules, "--seed", 99, "-n", 200_000]
    (row,) = csv_rows("run", *words, "--metric", condition)
    return float(row["mean"]), float(row["high"]) - float(row["mean"])


def plays_of(system, settings, way, goal, out):
    words = [system, *settings.split(), way, goal, "--out", out, "-n", 40_000]
    rows = csv_rows("strategy", *words)
    assert list(rows[0]) == ["play", "value", "low", "high"]
    return {row.pop("play"): {key: float(cell) for key, cell in row.items()} for row in rows}


@pytest.mark.parametrize(
    ("settings", "way", "kind", "figure", "as_set", "best"),
    [
        ("skill=13 peril=3", "--minimize", "mean", "delay + scenes", 2.5769, 2.0207),
        (
            "skill=12 peril=2 research=1 research_skill=14",
            *("--maximize", "chance", "delay <= 0", 0.4357, 0.4992),
        ),
    ],
)
@pytest.mark.long
def test_a_card_keeps_most_of_what_best_play_gains(
    settings, way, kind, figure, as_set, best, tmp_path
):
    out = tmp_path / "play.toml"
    plays = plays_of("journeys", settings, way, f"{kind}({figure})", out)
    assert list(plays) == ["as_set", "advised", "best"]
    assert plays["as_set"]["value"] == pytest.approx(as_set, abs=1e-4)
    assert plays["best"]["value"] == pytest.approx(best, abs=1e-3)
    again, stderr = played_again("journeys", settings, out, figure)
    advised = plays["advised"]
    assert advised["low"] - stderr <= again <= advised["high"] + stderr
    assert (again - as_set) / (best - as_set) >= 0.85
    assert 1 <= sum(line[2:3].isdigit() for line in out.read_text("utf-8").splitlines()) <= 11


@pytest.mark.long
def test_a_hexcrawl_gets_a_card_that_is_saved_as_it_was_measured(tmp_path):
    goal, out = "days <= 6 and peak_burden <= 2", tmp_path / "play.toml"
    found = simcore.strategy(
        "hexcrawl", hexes=16, rations=1, maximize=f"chance({goal})", n=20_000, out=out
    )
    assert list(found.plays) == ["as_set", "advised"]
    again, stderr = played_again("hexcrawl", "hexes=16 rations=1", out, goal)
    advised = found.plays["advised"].figure
    assert again >= 0.86
    assert advised.low - stderr <= again <= advised.high + stderr
    assert len(found.lines) <= 11
    assert all(worth.value > 0 for worth in found.worths)
    assert "too many states" in found.small_print()
    assert "It also " in found.verdict()


@pytest.mark.long
def test_where_the_goal_is_indifferent_the_card_keeps_the_policy_in_force():
    trip = {"navigation": 14, "survival": 12, "peril": 4, "planned_days": 6}
    found = simcore.strategy("journeys", maximize="chance(days <= 9)", n=20_000, **trip)
    played = simcore.run(
        "journeys", metric="deadly_encounters", exact=True, **trip, **found.policies
    )
    assert round(found.plays["advised"].figure.value, 3) == 0.862
    assert round(played.mean("deadly_encounters"), 3) <= 0.067
    assert "raises deadly encounters from 0.0" in found.verdict()


@pytest.mark.long
@pytest.mark.parametrize(
    ("trip", "goal", "rival"),
    [
        (
            {"hexes": 14, "desert": True, "water": 3},
            "days <= 5 and peak_burden <= 3",
            {"rush": True, "soldier_on": "day >= 3"},
        ),
        (
            {"hexes": 20, "rations": 0},
            "days <= 8 and hungry_days <= 2",
            {"rush": "hexes_left > 26 - 3 * day", "soldier_on": True, "hunt": True},
        ),
    ],
)
def test_the_search_beats_a_play_that_needs_two_choices_together(trip, goal, rival):
    found = simcore.strategy("hexcrawl", maximize=f"chance({goal})", n=40_000, **trip)
    by_hand = simcore.run("hexcrawl", metric="days", n=40_000, **trip, **rival).chance(goal)
    assert found.plays["advised"].figure.low > by_hand


def test_a_goal_that_only_one_limit_reaches_is_found():
    """Without two more hours a day the party is late, and marching on without end kills it."""
    goal = "chance(days <= 3 and deaths == 0)"
    found = simcore.strategy("srd5", miles=110, terrain="plains", maximize=goal, n=2_000)
    assert found.plays["as_set"].figure.value == 0
    assert found.plays["advised"].figure.value > 0.5


@pytest.mark.long
def test_a_very_far_journey_with_research_gets_a_card():
    trip = {"skill": 13, "peril": 3, "distance": "very_far", "research": 2}
    found = simcore.strategy("journeys", minimize="mean(delay + scenes)", n=20_000, **trip)
    assert found.plays["advised"].figure.high < 0.85 * found.plays["as_set"].figure.low
    assert 1 <= len(found.lines) <= 11
