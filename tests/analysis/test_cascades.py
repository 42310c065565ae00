import numpy as np
import pytest

import simcore
from tests.helpers import house


def test_the_headline_is_the_difference_from_the_cut_loop_up_to_the_cut_off():
    trip = {"skill": 9, "peril": 5, "leg_count": "live", "max_legs": 8, "n": 5_000}
    caused = simcore.cascades("journeys", **trip).findings.caused
    world, cut = (
        simcore.run("journeys", criticals_raise_peril=r, **trip).journeys() for r in (1, 0)
    )
    assert world.arrived.mean() < 0.9
    extra = world.critical_failures.mean() - cut.critical_failures.mean()
    assert caused["critical_failures"].change.value == pytest.approx(extra)
    assert caused["critical_failures"].change.low > 0
    assert caused["days"].value == pytest.approx((world.legs + world.delay).clip(1).mean())


def test_setting_out_at_a_higher_peril_is_not_taken_for_a_cascade(write):
    """With no way for Peril or skill to change on the road, rolls are independent."""
    calm = "".join(
        f'[tables.{name}]\nrows = [{{ roll = "any", effect = "", worth = 0 }}]\n'
        for name in (
            "events",
            "getting_lost",
            "falling_prey",
            "brilliant_navigation",
            "astounding_survival",
        )
    )
    found = simcore.cascades("journeys", skill=9, peril=5, rules=house(calm), n=40_000).findings
    chance, independent = found.contagion.chance, found.contagion.independent
    assert chance.value[3] > 1.3 * chance.value[0]
    assert (np.abs(chance.value - independent) < 2 * chance.half_width).all()
    assert found.caused["critical_failures"].change.value == 0


def test_streaks_chains_and_the_map():
    result = simcore.cascades("journeys", skill=10, peril=5, n=20_000)
    streak = simcore.run("journeys", skill=10, peril=5, n=20_000).journeys().critical_streak
    assert list(result.findings.contagion.streaks.value) == [
        (streak >= n).mean() for n in range(1, 6)
    ]
    figures = result.summary().set_index(["part", "item", "figure"]).value
    assert figures["chain", "Going in circles → Hazard", "cost"] == 2
    assert figures["runaway", "skill=8 peril=8", "never_arrive"] > 0.8
    assert figures["runaway", "skill=16 peril=1", "never_arrive"] < 0.01
    assert "Peril after each leg" in repr(result)


def test_burden_slows_a_hexcrawl_and_so_brings_more_drains():
    found = simcore.cascades("hexcrawl", free_slots=1, n=5_000).findings
    assert found.caused["days"].change.low > 0
    assert found.caused["drains"].change.low > 0
    assert found.pressure["rations"].mean[0] == 12
    assert found.pressure["burden"].mean[0] == 0
