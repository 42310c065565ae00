"""Which journeys a mean is over, and how long `--precision` plays on."""

import math

import pytest

import simcore
from tests.helpers import house


def hoard(effect, more=""):
    rows = f'[{{ roll = "any", result = "x", effect = "gold += 1d6; {effect}", worth = 1 }}]'
    return house(f'tallies = ["gold"]\n{more}\n[tables.true_peril]\nrows = {rows}')


def is_unseen(rules, seed):
    first = simcore.run("journeys", rules=rules, metric="gold", n=10_000, seed=seed)
    return first.columns()["mean"][0] < 4


@pytest.mark.parametrize(
    "rules",
    [
        hoard("if 1d10000 == 1: gold += 50000"),
        hoard("if 1d100 == 7 and 1d100 == 77: gold += 500 * 100"),
        hoard("if 1d10000 == 9: gold += 2500 * party * (2d4)"),
        hoard("if 1d10000 == 9: prize = 50000; gold += prize", "[state]\nprize = 0"),
        hoard("if 1d10000 == 9: dig", '[rules]\ndig = "repeat 250: gold += 200"'),
    ],
)
@pytest.mark.long
def test_a_hoard_of_1_in_10_000_is_counted(rules):
    seed = next(seed for seed in range(40) if is_unseen(rules, seed))
    trip = {"distance": "here", "metric": "gold", "precision": {"gold": 2}, "seed": seed}
    row = simcore.run("journeys", rules=rules, **trip).summary().iloc[0]
    assert row["mean"] == pytest.approx(8.5, abs=3)
    assert row["high"] - row["low"] <= 4


def test_a_comparison_waits_for_it_too():
    rules = hoard("if 1d10000 == 1: gold += 50000")
    seed = next(seed for seed in range(40) if is_unseen(rules, seed))
    trip = {"distance": "here", "metric": "gold", "precision": {"gold": 2}, "seed": seed}
    assert simcore.compare("journeys", vs=rules, **trip).columns()["difference"][0] > 5.5


def test_a_hoard_does_not_hold_up_another_metric():
    rules = hoard("if 1d10000 == 1: gold += 50000")
    trip = simcore.run("journeys", rules=rules, metric="days", precision={"days": 0.1})
    assert trip.columns()["n"][0] == 10_000


def test_one_too_big_to_wait_for_is_refused_at_once():
    rules = hoard("if 1d10000 + 1d10000 == 2: gold += 1000000000000")
    with pytest.raises(simcore.InputError, match="would take about"):
        simcore.run("journeys", rules=rules, precision={"gold": 1})


# Day 1: a half die. Day 2: half of the rest get lost. The last quarter arrive on day 3.
MARCH = """
tallies = ["days", "deaths"]
[fates]
tpk = "all died"
astray = "got lost"
[rules]
journey = '''
days += 1
if 1d2 == 1:
    deaths += 4
    stop tpk
days += 1
if 1d2 == 1: stop astray
days += 1
'''
"""


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(
    ("metric", "mean", "share_counted"),
    [
        ("deaths", 2, 1),
        ("days", 3, 0.25),
        ("2 * days", 6, 0.25),
        ("lasted", 1.75, 1),
        ("tpk", 0.5, 1),
        ("astray or tpk", 0.75, 1),
        ("lasted >= 2 and not arrived", 0.25, 1),
        ("9 if tpk or astray else days", 7.5, 1),
    ],
)
def test_which_journeys_a_mean_is_over(metric, mean, share_counted, exact):
    row = simcore.run(house(MARCH), metric=metric, exact=exact, n=20_000).summary().loc[metric]
    assert row["mean"] == pytest.approx(mean, rel=0.04)
    assert exact or row["n"] == pytest.approx(20_000 * share_counted, rel=0.04)


def test_a_fate_is_a_chance_and_lasted_is_never_infinite():
    trip = simcore.run(house(MARCH), exact=True)
    assert trip.chance("astray") == 0.25
    assert trip.distribution("lasted").to_dict() == {1: 0.5, 2: 0.25, 3: 0.25}
    assert trip.distribution("days").to_dict() == {3: 0.25, math.inf: 0.75}


def test_a_game_keeps_its_own_names():
    own = MARCH.replace('"deaths"]', '"deaths", "lasted", "tpk"]').replace("deaths +=", "tpk +=")
    means = simcore.run(house(own), exact=True, metric=["lasted", "tpk"]).summary()["mean"]
    assert (means["lasted"], means["tpk"]) == (0, 2)


def test_lasted_adds_up_the_stages():
    trip = simcore.run("journeys", peril="2/8", leg_count="live", max_legs=3, n=500)
    assert 0 < trip.chance("out_of_legs") == pytest.approx(trip.chance("not arrived"))
    assert trip.chance("lasted == days") == trip.chance("arrived")
    assert trip.chance("lasted < 1000") == 1
