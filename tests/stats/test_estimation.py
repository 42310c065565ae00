"""`--precision` plays on until a rare, big result could not have been missed."""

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
