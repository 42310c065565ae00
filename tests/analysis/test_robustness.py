"""Verdicts are replayed under the other readings of the rules, and say when they turn."""

import re

import pytest

import simcore
from simcore.analysis.robustness import other_readings, readings_that_matter
from simcore.compiler.measure import metric
from simcore.runtime.runner import Sampling
from simcore.stats.estimation import Method
from simcore.stats.paired import Robustness, robustness_of
from simcore.stats.summary import Estimate
from tests.helpers import csv_rows, scenario, shell

GEAR = {"skill": 12, "peril": 6, "base_time": 8, "equipped": "yes,no", "n": 4_000}
IN_TIME = {"maximize": "chance(days <= 12)"}
LIVE, PER_HEX = "the legs follow the current Peril", "exploration is rolled for each hex"
CRITICAL = "a critical failure also costs what a failure does"


def words(result):
    return " ".join(result.text().split())


def sentence_on(reading, result):
    (found,) = [s for s in result.turn().splitlines() if reading in s]
    return found


def test_advice_to_leave_the_gear_at_home_comes_with_its_price_and_its_reading():
    advice = simcore.advise("journeys", **GEAR, **IN_TIME)
    assert sentence_on(CRITICAL, advice).endswith("choose equipped=true.")
    assert re.search(r"raises critical failures from 0\.9\d to 9", advice.verdict())
    assert advice.best == {"equipped": False}
    as_set, *others = advice.chart().panels[0].sets.values()
    assert list(as_set.value) == advice.columns()["chance(days <= 12)"]
    assert others and all(bars.value[0] < bars.value[1] for bars in others)
    assert "=true" not in advice.chart().caption + advice.footer


def test_a_table_that_plays_the_other_reading_is_told_of_the_usual_one():
    advice = simcore.advise("journeys", critical_adds_failure=True, **GEAR, **IN_TIME)
    assert advice.best == {"equipped": True}
    turn = sentence_on("the usual reading of critical adds failure", advice)
    assert "choose equipped=false" in turn


@pytest.mark.parametrize(
    "question",
    [
        {"skill": 13, "peril": "2..4", "require": "chance(days <= 7) >= 0.8", "maximize": "peril"},
        {"skill": "10,14", "peril": 8, "minimize": "mean(days)"},
    ],
)
def test_no_reading_is_named_just_when_the_winner_wins_under_every_reading(question):
    advice = simcore.advise("journeys", n=3_000, **question)
    winners = [
        simcore.advise("journeys", n=3_000, **question, **reading.settings).best
        for reading in advice.request.rulebook.system.readings
    ]
    assert (not advice.turn()) == all(best == advice.best for best in winners)


def test_a_requirement_that_fails_under_a_reading_gets_a_safe_choice():
    goal = {"require": "mean(days) <= 9.55", "maximize": "peril"}
    advice = simcore.advise("journeys", skill=12, peril="3..6", n=3_000, **goal)
    assert advice.best == {"peril": 5}
    assert "choose peril=4, since peril=5 falls short" in advice.turn()
    assert "Under every reading, peril=4 meets the requirement." in advice.turn()


def test_a_sound_choice_names_its_price():
    advice = simcore.advise("hexcrawl", rush="no,yes", minimize="mean(days)", hexes=6, n=2_000)
    assert advice.verdict().startswith("Choose rush=true")
    assert "Against the usual plan (plain walking), it" in advice.verdict()
    assert "raises peak burden" in advice.verdict()


def test_soldiering_on_is_safer_only_if_exploration_is_by_the_day():
    result = simcore.compare("hexcrawl", vs="soldier_on=true", n=10_000)
    assert words(result).startswith("hexcrawl soldier_on=true lowers days")
    assert "no longer lowers encounters" in sentence_on(PER_HEX, result)


def test_what_a_variant_pays_is_named_though_it_was_not_asked_for():
    result = simcore.compare("hexcrawl", vs="soldier_on=true", metric="encounters", n=3_000)
    assert "raises drain hits from" in words(result).partition("It also")[2]


def test_danger_counts_drain_hits_and_injuries():
    front = simcore.advise("hexcrawl", soldier_on="no,yes", n=3_000)
    assert "the least danger, choose “plain walking”." in front.verdict()
    (danger,) = [name for name in front.columns() if "encounters" in name]
    assert all(name in danger for name in ("drain_hits", "leg_injuries", "arm_injuries"))


def test_the_front_says_when_another_policy_is_safest():
    front = simcore.advise("hexcrawl", rush="no,yes", n=3_000)
    assert "the least danger, choose “plain walking”" in front.verdict()
    assert "choose “rush” for the least danger" in sentence_on("rain makes Terrible", front)


def test_a_worse_party_arrives_sooner_only_under_our_readings():
    result = simcore.compare("journeys", peril=8, vs="skill=10", metric="days", n=5_000)
    assert "skill=10 lowers days" in words(result)
    for reading in (CRITICAL, LIVE):
        assert "it instead raises days from" in sentence_on(reading, result)
    assert f"If {LIVE}, add leg_count=live." in result.details()


def test_skill_keeps_off_more_than_the_mishaps_table_shows():
    trip = {"peril": 5, "skill": 18, "vs": "skill=10", "n": 5_000}
    names = ["mishaps", "hazards + ambushes + dungeons"]
    rows = simcore.compare("journeys", metric=names, **trip).summary()
    mishaps, others = rows.value / rows.base
    assert mishaps < 1.6 and others > 2.5


def test_the_ladder_names_the_labels_that_a_reading_changes():
    ladder = simcore.advise("journeys", skill=13, peril=[1, 7], n=4_000)
    assert ladder.labels == ["easy", "punishing"]
    assert "it is brutal at peril 7" in sentence_on(LIVE, ladder)
    assert "peril 1" not in ladder.turn()
    far = simcore.advise("journeys", skill=13, distance="far", peril=[6])
    assert far.labels[0] not in far.turn()


def test_a_reading_that_is_the_question_is_left_alone():
    def changed(*scenarios):
        return {name for other in other_readings(scenarios) for name in other.reading.settings}

    base = scenario("journeys")
    assert changed(base) - changed(base, base.changed(leg_count="live")) == {"leg_count"}
    assert "nearby_rounding" in changed(base.changed(distance="nearby"))


def test_beside_a_csv_the_turn_is_a_note():
    line = ["compare", "hexcrawl", "--vs", "soldier_on=true", "-n", 3_000, "--format", "csv"]
    result = shell(*line)
    assert result.stdout.startswith("variant,metric,base,value,difference,low,high")
    assert PER_HEX in result.stderr


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("usual", "other", "turn"),
    [
        ((1, 0.1), (0.6, 0.1), Robustness.HOLDS),
        ((1, 0.1), (-0.6, 0.1), Robustness.REVERSES),
        ((1, 0.1), (0.1, 0.01), Robustness.VANISHES),
        ((1, 0.1), (-0.05, 0.1), Robustness.VANISHES),
        ((1, 0.1), (0.5, 0.6), Robustness.UNSETTLED),
        ((0, 0.1), (0.6, 0.1), Robustness.APPEARS),
        ((0, 0.1), (0.12, 0.1), Robustness.HOLDS),
        ((0.11, 0.1), (0.05, 0.2), Robustness.HOLDS),
    ],
)
def test_what_counts_as_a_turn(usual, other, turn, sign):
    changes = (Estimate(sign * v, sign * v - half, sign * v + half) for v, half in (usual, other))
    assert robustness_of(*changes) is turn


def test_run_gives_each_figure_under_every_reading():
    rows = csv_rows("run", "journeys", "skill=10", "--metric", "days", "-n", 2_000, "--readings")
    assert list(rows[0])[:3] == ["reading", "metric", "mean"]
    assert len(rows) == 1 + len(scenario("journeys").rulebook.system.readings)
    for row in rows[:3]:
        extra = row["reading"].split() if row["reading"] != "as set" else []
        (alone,) = csv_rows("run", "journeys", "skill=10", *extra, "--metric", "days", "-n", 2_000)
        assert row == {"reading": row["reading"]} | alone


def test_the_charts_of_readings_draw_those_figures():
    trip = {"peril": 6, "metric": "days", "n": 1_000, "readings": True}
    one = simcore.run("journeys", skill=10, **trip)
    assert one.command.endswith("--readings")
    (bars,) = one.chart().panels
    means = dict(zip(one.columns()["reading"], one.columns()["mean"], strict=True))
    place = next(n for n, name in enumerate(bars.names) if "critical failure" in name)
    assert bars.sets[""].value[[0, place]].tolist() == [
        means["as set"], means["critical_adds_failure=true"],
    ]  # fmt: skip
    grid = simcore.sweep("journeys", skill=[14, 10], **trip)
    assert list(grid.columns())[:3] == ["skill", "reading", "metric"]
    (panel,) = grid.chart().panels
    assert (panel.lines[0].name, list(panel.lines[0].x)) == ("as we read the rules", [10, 14])
    assert panel.lines[0].y.value[0] == means["as set"]


def test_without_an_objective_it_names_who_falls_short():
    advice = simcore.advise(
        "journeys", skill=12, peril="4..6", require="mean(days) <= 9.55", n=3_000
    )
    assert sentence_on(LIVE, advice).count("peril=5 falls short") == 1


def test_a_reading_matters_to_a_chart_only_if_it_moves_what_the_chart_shows():
    trip = scenario("hexcrawl", rush=True, hexes=6)

    def mattering(name):
        found = readings_that_matter([trip], [metric(trip.rulebook, name)], Method(Sampling(9)))
        return [reading.words for reading in found]

    assert PER_HEX in mattering("encounters")
    assert PER_HEX not in mattering("days")
