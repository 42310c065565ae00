import numpy as np
import pytest

import simcore
from tests.helpers import WORD_LADDER, csv_rows

IN_A_WEEK = {"skill": 13, "require": "chance(days <= 7) >= 0.8", "maximize": "peril"}


def words(result):
    return " ".join(result.text().split())


@pytest.mark.parametrize("exact", [False, True])
def test_the_highest_peril_that_makes_the_deadline(exact):
    advice = simcore.advise("journeys", peril="2..4", exact=exact, **IN_A_WEEK)
    assert advice.best == {"peril": 3}
    assert list(advice.summary().meets) == [True, True, False]
    assert words(advice).startswith("journeys: skill=13 Choose peril=3")


def test_the_csv_has_the_settings_then_meets_then_the_figures():
    goals = ["--require", "p95(days) <= 8", "--minimize", "mean(mishaps) - skill / 100"]
    rows = csv_rows("advise", "journeys", "peril=1,6", "skill=12,16", *goals)
    assert list(rows[0]) == ["peril", "skill", "meets", "p95(days)", "mean(mishaps)"]
    assert (rows[0]["peril"], rows[0]["skill"], rows[0]["meets"]) == ("1", "16", "true")


def test_it_says_plainly_when_none_will_do():
    advice = simcore.advise("journeys", peril=[7, 6], **IN_A_WEEK)
    assert advice.best is None
    assert "No candidate meets the requirement" in words(advice)
    assert "The nearest is peril=6" in words(advice)


def test_a_close_call_gets_more_journeys_and_is_owned_up_to():
    on_the_edge = "chance(start_peril >= 4) <= 56 / 216"  # at Peril 3, exactly a roll of 13 or more
    advice = simcore.advise(
        "journeys",
        distance="here",
        peril="2..4",
        require=on_the_edge,
        maximize="peril",
        n=1_000,
        seed=1,
    )
    played = {2 + c.place: c.n for c in advice.ranking.candidates}
    assert played[3] > played[4] == 1_000
    assert "too close to call" in words(advice)


def test_a_policy_never_wins_on_its_survivors():
    trip = {"slots": 3, "rush": [True, False], "hunt": [True, False], "n": 2_000}
    advice = simcore.advise("hexcrawl", minimize="mean(days)", **trip)
    summary = advice.summary()
    fastest = summary.loc[summary["mean(days)"].idxmin()]
    assert fastest.arrived < 0.95 < summary.arrived.iloc[0]
    assert not fastest.meets
    assert "too few arrive" in words(advice)


def test_the_ladder_runs_from_easy_to_brutal_by_stated_thresholds():
    ladder = simcore.advise("journeys", skill=13, distance="far", n=4_000)
    assert (ladder.labels[0], ladder.labels[-1]) == ("easy", "brutal")
    assert "easy up to 0.5 and 1" in words(ladder)
    assert list(ladder.summary().peril) == list(range(1, 9))


def test_the_pareto_front_is_unbeaten_and_has_adaptive_policies():
    summary = simcore.advise("hexcrawl", hexes=8, max_days=20, n=300).summary()
    costs = summary.filter(like="mean(").to_numpy()
    sure = costs[summary.arrived >= 0.99 * summary.arrived.max()]
    for cost in costs[summary.meets]:
        assert not np.any((sure <= cost).all(axis=1) & (sure < cost).any(axis=1))
    assert "rations < party" in set(summary[summary.meets].hunt)
    assert summary[summary.meets].arrived.min() > 0.98


def test_the_trade_off_chart_marks_the_front_and_names_plain_walking():
    front = simcore.advise("hexcrawl", rush="no,yes", hunt="no,yes", terrible=True, hexes=3, n=500)
    summary, chart = front.summary(), front.chart()
    (chosen,) = [dots for dots in chart.panels[0].groups if dots.look == "chosen"]
    assert sorted(chosen.x.value) == sorted(summary[summary.meets]["mean(days)"])
    named = [*(text for *_, text in chart.panels[0].labels), *chart.panels[-1].items]
    assert any("plain walking" in text for text in named)


def test_nothing_is_chosen_for_a_figure_that_is_never_reached():
    stuck = {"scout": True, "hunt": True, "hexes": "3,4", "n": 50}
    advice = simcore.advise("hexcrawl", minimize="p95(days)", **stuck)
    assert advice.best is None
    assert advice.verdict().startswith("No candidate has a p95(days): too few arrive.")


def test_the_ladder_moves_a_trip_in_stages_as_a_whole():
    ladder = simcore.advise("journeys", peril="2/6", n=300).summary()
    assert list(ladder.peril) == ["1/5", "2/6", "3/7", "4/8"]
    assert ladder["scenes to play"].is_monotonic_increasing


def test_a_game_in_text_gets_advice_on_its_own_choice():
    advice = simcore.advise("lantern", dim="no,yes", maximize="turns", exact=True)
    assert advice.verdict().startswith("Choose dim=true")
    assert "raises stumbles" in advice.verdict()


def test_a_ladder_of_words_keeps_their_order_and_takes_a_trip_in_stages(write):
    write("climb.toml", WORD_LADDER)
    ladder = simcore.advise("climb.toml", ground="soft/cliff", exact=True).summary()
    assert list(ladder.ground) == ["soft", "rough", "cliff", "soft/cliff"]
    assert list(ladder.tumbles) == pytest.approx([0, 0.5, 1, 1])
