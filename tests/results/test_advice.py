import re

import numpy as np
import pytest

import simcore
from simcore.compiler.measure import chance
from simcore.questions.request import request
from simcore.results.tradeoffs import advice_for
from simcore.runtime.runner import Sampling
from simcore.stats.estimation import Method
from simcore.systems import shipped_text
from tests.helpers import WORD_LADDER, csv_rows

RECKLESS = """
headline = ["days", "scrapes"]
tallies = ["days", "scrapes"]
times = ["days"]
fates = { fell = "fell", starved = "starved" }
state.to_go = 6
choices.hurry = false
choices.leap = false
rules.journey = '''
each day while to_go > 0:
    if choose leap:
        if 1d2 == 1: stop fell
        to_go -= 3
    let miles = 2 if choose hurry else 1
    days += 1
    to_go -= miles
    scrapes += 1d6 <= 2 * miles
    if 1d100 == 1 and days == 6: stop starved
'''
"""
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
    (chosen,) = [dots for dots in chart.panels[0].groups if dots.look == "front"]
    assert set(chosen.x.value) <= set(summary[summary.meets]["mean(days)"])
    assert "plain walking" in [callout.text for callout in chart.panels[0].callouts]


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


@pytest.mark.parametrize(
    "goal",
    [
        {"minimize": "scrapes"},
        {"minimize": "mean(lasted)"},
        {"minimize": "chance(starved)"},
        {"maximize": "chance(days >= 7)"},
        {"maximize": "p95(days)"},
        {"maximize": "chance(days <= 1 or scrapes == 0)"},
        {"require": "chance(days > 2) >= 0.5", "minimize": "chance(days <= 6)"},
    ],
)
def test_no_play_wins_by_failing_to_arrive(write, goal):
    write("reckless.toml", RECKLESS)
    assert simcore.advise("reckless.toml", exact=True, **goal).best["leap"] is False


def test_a_deadline_prices_failure_itself(write):
    write("reckless.toml", RECKLESS)
    advice = simcore.advise("reckless.toml", maximize="chance(days <= 2)", exact=True)
    assert advice.best["leap"] is True


def test_a_bound_on_a_fate_allows_that_many_to_meet_it(write):
    write("reckless.toml", RECKLESS)
    goal = {"require": "chance(fell) <= 0.8", "minimize": "days"}
    assert simcore.advise("reckless.toml", exact=True, **goal).best["leap"] is True


def test_with_no_set_up_it_weighs_every_answer_to_every_choice(write):
    write("reckless.toml", RECKLESS)
    advice = simcore.advise("reckless.toml", exact=True)
    assert len(advice.summary()) == 4
    assert advice.verdict().startswith("For the fewest days, choose “always hurry, never leap”: 3,")
    assert [row.settings for row in advice.rows() if row.is_current] == [
        {"hurry": "false", "leap": "false"}
    ]


def test_it_never_advises_how_to_burn_out_sooner(write):
    assert "For the most turns, choose “always dim”" in simcore.advise("lantern", n=2_000).verdict()
    write(
        "candle.toml",
        re.sub(r"more_is_better.*", "", shipped_text("lantern").replace("turns", "hours")),
    )
    unsure = simcore.advise("candle.toml", n=2_000)
    assert unsure.verdict().startswith("Hours can be as low as")
    assert not any(row.tags for row in unsure.rows())


def test_a_game_with_no_choices_is_tried_round_its_main_setting():
    advice = simcore.advise("usage_die", exact=True)
    assert list(advice.summary()["mean(uses)"]) == pytest.approx([60, 30, 20, 15])
    assert "lowers uses from 60." in advice.verdict()


def test_the_trip_as_set_is_a_row_and_none_above_it_lacks_the_best_chance():
    trip = request("advise", "hexcrawl", {"hexes": 6, "rush": "day > 1"}, None, None)
    in_time = chance(trip.rulebook, "days <= 2")
    rows = advice_for(trip, Method(Sampling(300)), in_time).rows()
    assert [row.settings["rush"] for row in rows if row.is_current] == ["day > 1"]
    assert "best chance" in rows[0].tags
    assert rows[0].share == max(row.share for row in rows)


def test_the_ladder_goes_on_while_the_deadline_is_sure():
    ladder = simcore.advise("journeys", planned_days=3, skill=18, chance="days <= 20", n=500)
    assert ladder.summary().peril.max() > 8


LOST = "day=2 hexes_left=8 lost=true rations=4 fatigue=2/0/3/1"


def test_under_way_it_says_what_to_do_now():
    trip = {"scout": False, "hunt": False, "soldier_on": "no,yes", "n": 500}
    advice = simcore.advise("hexcrawl", from_=LOST, maximize="chance(days <= 7)", **trip)
    assert advice.verdict().startswith("What to do now: soldier on. From here, choose")
    assert advice.summary()["chance(days <= 7)"].min() == pytest.approx(0.552, abs=0.07)


@pytest.mark.parametrize(("die", "now"), [(6, "do not dim"), (4, "dim")])
def test_what_to_do_now_follows_from_how_things_stand(die, now):
    advice = simcore.advise("lantern", dim=["die <= 4"], from_=f"die={die}", maximize="turns", n=99)
    assert advice.verdict().startswith(f"What to do now: {now}.")


def test_under_way_it_weighs_only_the_choices_that_are_left(write):
    rules = RECKLESS.replace("each day", "if choose early: to_go -= 1\neach day")
    write("early.toml", "choices.early = false" + rules)
    assert "early" in simcore.advise("early.toml", n=99).swept
    assert simcore.advise("early.toml", from_="to_go=4 days=2", n=99).swept == ["hurry", "leap"]


def test_a_game_can_name_its_candidates():
    advice = simcore.advise("wwn", food_days=0, chance="days <= 9", n=200)
    assert "forage half of every day" in map(advice.label, range(len(advice.scenarios)))


def test_a_sliver_of_time_is_not_worth_a_forced_march():
    assert "keep to “eight hours a day”" in simcore.advise("srd5", n=500).verdict()


def test_a_choice_with_options_is_tried_at_each(write):
    write("bare.toml", re.sub(r"\[advice\]\n(.+\n)+", "", shipped_text("wwn")))
    rows = simcore.advise("bare.toml", n=200).rows()
    assert [row.settings["forage"] for row in rows] == ["no", "half_day"]


def test_the_command_that_repeats_it_is_the_one_that_was_typed():
    advice = simcore.advise("lantern", oil=6, n=50)
    assert advice.command == "simcore advise lantern oil=6 -n 50 --seed 0"


def test_what_to_do_now_names_a_choice_that_a_setting_decides():
    advice = simcore.advise("srd5", from_="days=1 miles_left=30", chance="days <= 2", n=200)
    assert "march on" in advice.verdict().partition(".")[0]


def test_a_trip_on_which_many_never_arrive_is_brutal_however_easy_for_the_rest():
    ladder = simcore.advise("journeys", skill=16, peril=[1], leg_count="live", max_legs=1, n=500)
    easy = simcore.advise("journeys", skill=16, peril=[1], leg_count="live", n=500)
    assert (easy.labels[0], ladder.labels[0]) == ("easy", "brutal")


SHORTCUT = """
tallies = ["days"]
fates = { fell = "fell" }
state.to_go = 6
choices = { shortcut = USUAL, jog = false }
rules.journey = '''
each day while to_go > 0:
    days += 1
    to_go -= 1
    if choose jog: to_go -= JOG
    if choose shortcut:
        to_go -= 5
        if 1d20 <= RISK: stop fell
'''
"""


@pytest.mark.parametrize(
    ("usual", "jog", "risk", "words"),
    [
        ("false", 0, 10, r"keep to “never shortcut.*: 6 days\. .* it is 1, but only 50% arrive"),
        ("true", 0, 10, r"choose “never shortcut.*: 6 days\. .* it is 1, but only 50% arrive"),
        ("false", 1, 10, r"always jog”: 3, against 6 .* it is 1, but only 50% arrive"),
        ("false", 0, 20, r"keep to “never shortcut.* hardly any party arrives"),
    ],
)
def test_a_faster_play_that_few_survive_is_named(write, usual, jog, risk, words):
    game = SHORTCUT.replace("USUAL", usual).replace("JOG", str(jog)).replace("RISK", str(risk))
    assert re.search(words, simcore.advise(write("game.toml", game), exact=True).verdict())


def test_a_policy_that_gains_only_a_trifle_gets_no_row():
    found = simcore.advise("srd5", n=500, workers=1)
    assert [row.label for row in found.rows()] == ["eight hours a day"]
    assert found.verdict().endswith("try a longer or harder trip.")


def test_the_verdict_names_what_the_winner_makes_worse():
    found = simcore.advise("hexcrawl", scout=False, hunt=False, n=300, workers=1)
    assert "raises peak burden" in found.verdict()


def test_a_chance_that_is_out_of_reach_is_not_called_too_easy():
    asked = request("advise", "wwn", {}, None, None)
    found = advice_for(asked, Method(Sampling(200, workers=1)), chance(asked.rulebook, "days <= 2"))
    assert "harder trip" not in found.verdict()
