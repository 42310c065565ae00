"""A count's mean is over every journey, and a time's is over those that arrive."""

import math

import pytest

import simcore
from tests.helpers import house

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
