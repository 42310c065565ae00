import json
import math

import numpy as np
import pytest

import simcore
from simcore.render.rounding import percent
from simcore.stats import intervals
from simcore.stats.summary import binned
from tests.helpers import csv_rows, shell

RUNAWAY = {"skill": 9, "peril": 5, "distance": "very_far", "leg_count": "live", "n": 4_000}


@pytest.fixture(scope="module")
def runaway():
    return simcore.run("journeys", **RUNAWAY)


def test_the_summary_is_that_of_the_journeys(runaway):
    rows, summary = runaway.journeys(), runaway.summary()
    arrivals = rows[rows.arrived == 1]
    assert 0.5 < len(arrivals) / len(rows) < 0.7
    for name in rows:
        counted = rows[rows.arrived == 1] if name in ("time", "days") else rows
        percentiles = np.quantile(rows[name], [0.05, 0.5, 0.95], method="inverted_cdf")
        expected = [counted[name].mean(), counted[name].std(), *percentiles, len(counted)]
        assert list(summary.loc[name, ["mean", "sd", "p5", "p50", "p95", "n"]]) == pytest.approx(
            expected
        )


def test_those_that_never_arrive_take_for_ever(runaway):
    arrived = runaway.summary().loc["arrived", "mean"]
    assert runaway.chance("days <= 100000") == arrived
    assert runaway.distribution("days")[np.inf] == pytest.approx(1 - arrived)
    assert runaway.summary().loc["days", "p95"] == np.inf
    assert next(r for r in json.loads(runaway.text("json")) if r["metric"] == "days")["p95"] is None
    for text in (runaway.text(), runaway.text("markdown"), runaway._repr_html_()):
        assert f"days ({percent(arrived)} arrive)" in text


def test_when_nobody_arrives_no_mean_is_made_up():
    rows = {r["metric"]: r for r in csv_rows("run", "hexcrawl", "scout=yes", "hunt=yes", "-n", 50)}
    assert (rows["days"]["mean"], rows["days"]["p50"], rows["days"]["n"]) == ("", "inf", "0")
    assert float(rows["arrived"]["high"]) > 0


def test_intervals_cover_the_exact_answer_about_95_times_in_100():
    asked = {
        "peril": 1,
        "metric": ["days", "dungeons", "supplies_lost"],
        "chance": "critical_failures >= 2",
    }
    truth = simcore.run("journeys", exact=True, **asked).summary()["mean"]
    trip = simcore.run("journeys", n=1_000_000, **asked)
    for name, values in trip.journeys()[list(truth.index)].items():
        covered = []
        for n in (625, 1_000, 1_600):  # a count's coverage swings with its mean
            runs = values.to_numpy(float).reshape(-1, n)
            mean = runs.mean(axis=1)
            if name == "critical_failures >= 2":
                assert truth[name] < 0.002
                low, high = intervals.wilson(mean, n)
            else:
                third = ((runs - mean[:, None]) ** 3).mean(axis=1)
                low, high = intervals.for_mean(mean, runs.var(axis=1, ddof=1), third, np.array(n))
            covered.append(np.mean((low <= truth[name]) & (truth[name] <= high)))
        assert 0.93 <= np.mean(covered) <= 0.985, name


def test_wilson_by_hand():
    assert intervals.wilson(np.array(0.5), 100) == pytest.approx((0.40383, 0.59617), abs=1e-5)


def test_a_thing_never_seen_still_has_an_interval():
    row = simcore.run("journeys", n=200, chance="days > 60").summary().loc["days > 60"]
    assert (row["mean"], row["low"]) == (0, 0)
    assert row["high"] == pytest.approx(3.84 / 203.84, abs=1e-4)
    summary = simcore.run("journeys", n=200).summary()
    assert (summary["high"] > summary["low"]).all()


def test_precision_plays_until_the_interval_is_that_tight():
    trip = simcore.run("journeys", precision={"days": 0.01})
    row = trip.summary().loc["days"]
    assert 0.009 < (row["high"] - row["low"]) / 2 <= 0.01
    assert trip.text("csv") == simcore.run("journeys", n=row["n"]).text("csv")


def test_worst_and_typical_are_the_highest_and_the_median():
    days = simcore.run("journeys", n=5_000).journeys().days
    assert simcore.tell("journeys", n=5_000, worst="days").journey == days.idxmax()
    assert simcore.tell("journeys", n=5_000, typical="days").totals["days"] == days.median()


def test_a_told_hazard_is_named_from_the_spark_table():
    log = shell("tell", "hexcrawl", "--worst", "hazards", "-n", 200).stdout
    assert "Day 2" in log
    assert log.count("The Hazard: ") == simcore.run("hexcrawl", n=200).journeys().hazards.max()


def test_row_rates_add_up_to_the_metrics():
    trip = simcore.run("journeys", n=5_000)
    rates = trip.rows().groupby("table")["mean"].sum()
    means = trip.summary()["mean"]
    assert (rates["mishaps"], rates["true_peril"]) == pytest.approx((means["mishaps"], 1))
    assert rates["navigation_check"] == pytest.approx(means["legs"])


def test_steps_keep_the_journeys_that_have_ended():
    trip = simcore.run("journeys", n=5_000)
    steps, means = trip.steps("peril"), trip.summary()["mean"]
    assert (steps["mean"].iloc[0], steps["mean"].iloc[-1]) == pytest.approx(
        (means["start_peril"], means["final_peril"])
    )
    assert steps["playing"].iloc[1:].sum() == pytest.approx(means["legs"])


@pytest.mark.parametrize("step", [1 / 6, 0.5, 1, 7, 40])
def test_bins_fall_on_the_values_and_lose_nothing(step):
    values = np.append(np.arange(1, 90) * step, np.inf)
    bins = binned(values, np.full(90, 1 / 90), 16)
    assert len(bins.chance) <= 16
    assert bins.chance.sum() + bins.never == pytest.approx(1)
    for first, last, chance in zip(bins.first, bins.last, bins.chance, strict=True):
        inside = (values >= first - 1e-9) & (values <= last + 1e-9)
        assert chance == pytest.approx(inside.mean())


@pytest.mark.parametrize(
    ("share", "words"),
    [
        (0, "0%"),
        (1, "100%"),
        (0.99996, "99.996%"),
        (0.00004, "0.004%"),
        (0.5, "50%"),
        (math.nan, "–"),
    ],
)
def test_a_near_thing_is_never_rounded_to_a_sure_one(share, words):
    assert percent(share) == words
