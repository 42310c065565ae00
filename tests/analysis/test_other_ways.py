"""Figures that are worked out in a second way, by simpler means."""

from pytest import approx

import simcore


def test_a_comparison_over_several_blocks_is_the_difference_of_two_runs():
    given = {"metric": "mishaps", "n": 300_000, "peril": 1}
    base, variant = (simcore.run("journeys", skill=s, **given).summary()["mean"] for s in (14, 9))
    (row,) = simcore.compare("journeys", vs="skill=9", **given).summary().itertuples()
    assert (row.base, row.difference) == approx((base.mishaps, variant.mishaps - base.mishaps))


def test_if_independent_is_the_same_total_of_setbacks_spread_more_evenly():
    found = simcore.cascades("journeys", skill=9, peril=5, n=5_000).findings.contagion
    assert found.trials @ found.independent == approx(found.trials @ found.chance.value)
    assert found.independent[0] > found.chance.value[0]
    assert found.independent[-1] < found.chance.low[-1]


def test_a_step_in_a_setting_for_each_traveller_moves_them_all():
    given = {"save_bonus": "1/2/3/4", "drain": "everyone", "metric": "drain_hits", "n": 500}
    levers = simcore.sensitivity("hexcrawl", **given).summary().set_index(["name", "step"])
    alone = simcore.compare("hexcrawl", vs="save_bonus=2/3/4/5", **given).summary().iloc[-1]
    assert levers.difference["save_bonus", "+1"] == approx(alone.difference)
    assert alone.difference < 0


def test_a_trip_on_which_many_never_arrive_is_brutal_however_easy_for_the_rest():
    ladder = simcore.advise("journeys", skill=16, peril=[1], leg_count="live", max_legs=1, n=500)
    easy = simcore.advise("journeys", skill=16, peril=[1], leg_count="live", n=500)
    assert (easy.labels[0], ladder.labels[0]) == ("easy", "brutal")
