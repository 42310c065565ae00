"""Neither rounding, nor what the solver pruned, nor repeated looks may decide an answer."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simcore
from simcore.analysis.tuning import parse_target
from simcore.render.rounding import interval, rounded
from simcore.runtime.histogram import Histogram, Spread
from simcore.stats import intervals
from simcore.stats.summary import Estimate, binned, percentiles, tidied
from tests.helpers import house, scenario

COIN = """
tallies = ["storm"]
[tables.true_peril]
dice = "1d2"
rows = [
  { roll = "1", result = "Calm", effect = "peril += 1", worth = 1 },
  { roll = "2", result = "Storm", effect = "storm += 1", worth = 1 },
]
"""
#: Naming the delay keeps the whole journey in play, so that the solver has something to prune.
CALM = "storm == 0 and delay > -1000"


@pytest.mark.parametrize(
    ("requirement", "holds"),
    [
        (f"chance({CALM}) >= 0.5", True),
        (f"chance({CALM}) <= 50%", True),
        (f"chance({CALM}) = 1 / 2", True),
        (f"chance({CALM}) > 0.5 or chance({CALM}) < 0.5", False),
        (f"not chance({CALM}) >= 0.5", False),
        (f"0.5 <= mean(storm + 0 * delay) <= chance({CALM})", True),
        ("p50(storm + 0 * delay) <= 0", True),
        (f"chance({CALM}) >= 0.500001", False),
    ],
)
def test_an_exact_tie_is_a_tie(requirement, holds):
    advice = simcore.advise(
        "journeys", rules=house(COIN), exact=True, peril="1..3", require=requirement
    )
    assert list(advice.summary().meets) == [holds] * 3


def test_the_coin_allows_the_highest_peril_and_has_a_median_of_0():
    coin = {"rules": house(COIN), "exact": True}
    goal = {"require": "chance(storm == 0) >= 0.5", "maximize": "peril"}
    advice = simcore.advise("journeys", peril="1..5", **coin, **goal)
    assert advice.best == {"peril": 5}
    assert advice.verdict().startswith("Choose peril=5")
    medians = simcore.sweep("journeys", peril="1..3", metric="storm + 0 * delay", **coin).summary()
    assert set(medians.p50) == {0}


@pytest.mark.parametrize(
    ("weights", "median"), [((0.5 - 1e-9, 0.5), 0), ((0.5 - 1e-9, 0.5 + 1e-9), 1)]
)
def test_what_was_pruned_does_not_move_a_percentile(weights, median):
    solved = Histogram(np.zeros(2, int), np.arange(2.0), np.array(weights))
    assert percentiles(solved, 1, np.array([0.5])) == [median]


def test_candidates_that_tie_exactly_keep_their_order():
    for aim in ("maximize", "minimize"):
        goal = {aim: f"chance({CALM})"}
        advice = simcore.advise("journeys", rules=house(COIN), exact=True, peril="1..3", **goal)
        assert list(advice.summary().peril) == [1, 2, 3]


def test_a_chance_far_smaller_than_any_tolerance_still_counts():
    rare = COIN.replace("storm += 1", "if 8d10 == 8: storm += 1")
    trip = {"rules": house(rare), "exact": True, "distance": "here", "peril": [1]}
    assert simcore.advise("journeys", require="chance(storm > 0) > 0", **trip).best
    assert not simcore.advise("journeys", require="mean(storm) <= 0", **trip).best


@pytest.mark.parametrize("figure", ["mean(days)", "p95(days)", "mean(time) / 6"])
def test_a_decimal_meets_its_own_bound(figure):
    trip = {"distance": "here", "base_time": [4.2, 6.6, 7.8, 17.4], "n": 300}
    both_ways = [f"{figure} <= base_time * 4 / 24", f"base_time / 6 <= {figure}"]
    assert simcore.advise("journeys", require=both_ways, **trip).summary().meets.all()


def test_a_target_is_not_decided_by_rounding():
    def holds(text):
        return parse_target(scenario("journeys").rulebook, text, 0).holds(0.1 + 0.2, 0.3)

    signs = ("=", "<=", ">=", "<", ">")
    assert [holds(f"mean(days) {sign} 0.3") for sign in signs] == [True] * 3 + [False] * 2


def test_values_that_differ_by_rounding_are_one_value():
    values = np.array([0, 0.1 + 0.2 - 0.3, 1 / 6, np.nextafter(1 / 6, 1), 7.4 * 24 / 24 - 1e-15])
    counts = Histogram(np.zeros(5, int), values, np.ones(5, int))
    tidy = tidied(Spread(counts, counts)).every
    assert (tidy.value.tolist(), tidy.weight.tolist()) == ([0, 1 / 6, 7.4], [2, 2, 1])


@given(
    st.sampled_from(["0", "7.4", "7.0001", "-3.25", "1/3", "1000000.1"]),
    st.sampled_from(["1", "0.1", "0.3", "1/6", "1/7", "7", "0.00001", "2.5"]),
    st.sets(st.integers(0, 120), min_size=1),
)
def test_every_value_is_in_the_bin_that_names_it(start, step, places):
    exact = [Fraction(start) + place * Fraction(step) for place in sorted(places)]
    values = np.array([float(Fraction(start)) + p * float(Fraction(step)) for p in sorted(places)])
    bins = binned(values, np.full(len(values), 1 / len(values)), 16)
    assert len(bins.chance) <= 16
    slack = float(Fraction(step)) / 100
    for first, last, chance in zip(bins.first, bins.last, bins.chance, strict=True):
        inside = sum(first - slack <= value <= last + slack for value in exact)
        assert chance == pytest.approx(inside / len(values))
    assert bins.chance.sum() == pytest.approx(1)


FRAIL = {"terrible": True, "slots": 4, "n": 3_000}


def test_a_formula_that_names_arrived_counts_every_journey():
    names = ["arrived", "100 * arrived", "1 - arrived", "encounters * arrived", "days + arrived"]
    trip = simcore.run("hexcrawl", metric=names, **FRAIL)
    rows, means = trip.journeys(), trip.summary()["mean"]
    assert means["arrived"] < 0.95
    assert list(means) == pytest.approx([rows[name].mean() for name in names])
    assert set(trip.summary().n) == {3_000}
    change = simcore.compare("hexcrawl", vs="slots=9", metric=names[1], **FRAIL).summary()
    assert list(change.difference) == pytest.approx(np.array([1, 100]) * change.difference[0])
    assert change.difference[0] > 0.04


def test_a_bar_on_those_that_never_arrive_is_kept():
    goal = {"require": "mean(1 - arrived) <= 0.01", "minimize": "mean(days)"}
    assert simcore.advise("hexcrawl", soldier_on="no,yes", **goal, **FRAIL).best is None


def test_students_t_is_as_in_the_tables():
    from scipy.stats import t

    degrees = np.array([*range(1, 40), 100, 999, 10**6])
    assert intervals.student(degrees) == pytest.approx(t.ppf(0.975, degrees), rel=2e-5)


def test_the_interval_of_a_rare_big_difference_covers_it():
    def row(n, seed):
        asked = {"vs": "min_peril=2", "metric": "supplies_lost", "n": n, "seed": seed}
        columns = simcore.compare("journeys", **asked).columns()
        return [columns[name][0] for name in ("low", "difference", "high")]

    truth = row(500_000, 10**6)[1]
    rows = [row(500, seed) for seed in range(100)]
    assert sum(low <= truth <= high for low, _, high in rows) >= 94
    assert np.median([high - low for low, _, high in rows]) < 25


def test_advice_is_seldom_both_wrong_and_sure():
    near = f"chance(start_peril >= 4) >= {56 / 216 + 0.0002}"  # truly 56 in 216: a roll of 13+
    trip = {"distance": "here", "peril": [3], "require": near, "maximize": "peril", "n": 100}
    firsts = [simcore.advise("journeys", seed=s, **trip).ranking.candidates[0] for s in range(200)]
    assert sum(first.passes and not first.is_unsure for first in firsts) <= 7


@given(st.floats(-1e4, 1e4), st.floats(1e-4, 1e3), st.floats(0.05, 0.95))
def test_rounding_widens_an_interval_by_a_fifth_at_most(low, width, where):
    estimate = Estimate(low + where * width, low, low + width)
    ends = [float(end.replace(",", "")) for end in interval(estimate).split(" to ")]
    assert ends[0] <= estimate.low + 1e-9 and estimate.high - 1e-9 <= ends[1]
    assert ends[1] - ends[0] <= 1.2 * width + 1e-9
    assert ends[0] <= float(rounded(estimate).replace(",", "")) <= ends[1]


def test_intervals_in_words():
    assert interval(Estimate(-15.55, -16.1, -15.0)) == "-16.1 to -15.0"
    assert interval(Estimate(math.inf, math.inf, math.inf)) == "–"
