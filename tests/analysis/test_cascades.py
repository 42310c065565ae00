import numpy as np
import pytest
from pytest import approx

import simcore
from simcore.errors import InputError
from simcore.systems import BUILT_IN, EXAMPLES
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


def test_streaks_first_blunders_and_the_map():
    result = simcore.cascades("journeys", skill=10, peril=5, n=20_000, runaway=True)
    streak = simcore.run("journeys", skill=10, peril=5, n=20_000).journeys().critical_streak
    assert list(result.findings.contagion.streaks.value) == [
        (streak >= n).mean() for n in range(1, 6)
    ]
    figures = result.summary().set_index(["part", "item", "figure"]).value
    assert figures["first_blunder", "Going in circles", "extra_days"] == approx(2, abs=0.01)
    assert figures["first_blunder", "Going in circles", "spiral"] == 0
    assert result.findings.blunders[0].name == "Into far worse country"
    assert figures["runaway", "skill=8 peril=8", "never_arrive"] > 0.8
    assert figures["runaway", "skill=16 peril=1", "never_arrive"] < 0.01
    assert "If the legs follow the current Peril, the loop adds" in result.turn()
    assert "runaway" not in set(simcore.cascades("journeys", n=99).summary().part)


# Two days. A fall comes on 1 in 2, or always once lame. Half of the falls lame, and cost 3 hours.
PASS = """
headline = ["hours", "falls"]
tallies = ["hours", "falls"]
settings.lames = true
state = { day = 0, lame = 0 }
[rules]
journey = "each day while day < 2: climb"
climb = '''
day += 1
if 1d2 == 1 or lame: roll tumbles
'''
[tables.tumbles]
dice = "1d2"
rows = [
  { roll = "1", result = "Bruise", effect = "falls += 1" },
  { roll = "2", result = "Sprain", effect = "falls += 1; hours += 3; lame = lames" },
]
"""
SECTION = """
[cascade]
setback = "falls"
trials = ["climb"]
trial = "day"
pressure = ["lame"]
cut = { lames = false }
cut_means = "no lameness"
costs = ["falls", "hours"]
chain_tables = ["tumbles"]
"""


@pytest.mark.parametrize("section", ["", SECTION], ids=["rolled again", "row undone"])
def test_first_blunders_in_a_game_worked_by_hand(write, section):
    """Two first falls in three come on day 1. A Sprain then makes day 2's fall sure, not even."""
    write("pass.toml", PASS + section)
    result = simcore.cascades("pass.toml", setback="falls", n=40_000)
    sprain, bruise = result.findings.blunders
    assert (sprain.name, bruise.name) == ("Sprain", "Bruise")
    assert [sprain.share.value, bruise.share.value] == approx([3 / 8, 3 / 8], abs=0.01)
    assert sprain.spiral.value == approx(1 / 3, abs=0.015)
    assert sprain.costs["falls"].change.value == approx(1 / 3, abs=0.015)
    assert sprain.costs["hours"].change.value == approx(3 + 1 / 3 * 3 / 2, abs=0.04)
    assert bruise.spiral.value == bruise.costs["hours"].change.value == 0
    assert result.verdict().startswith("Bad luck feeds itself here")
    assert "“Sprain”" in result.verdict()
    journey = simcore.run("pass.toml", n=1_000).journeys().loc[result.example]
    assert (journey.falls, journey.hours >= 3) == (2, True)


@pytest.mark.parametrize("section", ["", SECTION])
def test_setbacks_that_merely_come_together_are_no_spiral(write, section):
    unlucky = PASS.replace('journey = "each', 'journey = "lame = 1d2 - 1\\neach')
    write("pass.toml", unlucky.replace("; lame = lames", "") + section)
    result = simcore.cascades("pass.toml", setback="falls", n=5_000)
    assert (
        result.findings.contagion.chance.value[1] > 1.1 * result.findings.contagion.chance.value[0]
    )
    assert result.findings.overall.spiral.value == 0
    assert result.verdict().startswith("Bad luck does not feed itself")


@pytest.mark.parametrize("section", ["", SECTION])
def test_setbacks_from_before_a_journey_was_taken_up_do_not_count(write, section):
    write("pass.toml", PASS + section)
    found = simcore.cascades("pass.toml", setback="falls", from_="day=1 falls=1", n=5_000).findings
    assert found.contagion.chance.value[0] == approx(0.5, abs=0.03)
    assert found.overall.costs["falls"].value == 0


@pytest.mark.parametrize("game", [*BUILT_IN[2:], *EXAMPLES])
def test_every_shipped_game_gets_an_answer_and_a_chart(game):
    result = simcore.cascades(game, n=300, workers=1)
    assert "bad luck" in result.verdict().lower()
    assert result.chart().panels


def test_more_setbacks_from_a_longer_trip_are_called_that():
    assert "only by making the journey longer" in simcore.cascades("ironsworn", n=5_000).verdict()


def test_a_game_with_no_rounds_is_told_how_to_get_them(write):
    write("flat.toml", 'tallies = ["falls"]\nrules.journey = "falls += 1d2"')
    with pytest.raises(InputError, match="each day while"):
        simcore.cascades("flat.toml", n=50)


def test_burden_slows_a_hexcrawl_and_so_brings_more_drains():
    found = simcore.cascades("hexcrawl", free_slots=1, n=5_000).findings
    assert found.caused["days"].change.low > 0
    assert found.caused["drains"].change.low > 0
    assert found.pressure["rations"].mean[0] == 12
    assert found.pressure["burden"].mean[0] == 0


def test_if_independent_is_the_same_total_of_setbacks_spread_more_evenly():
    found = simcore.cascades("journeys", skill=9, peril=5, n=5_000).findings.contagion
    assert found.trials @ found.independent == approx(found.trials @ found.chance.value)
    assert found.independent[0] > found.chance.value[0]
    assert found.independent[-1] < found.chance.low[-1]


def test_a_trip_with_no_setbacks_names_settings_that_bring_some():
    found = simcore.cascades("srd5", n=200, workers=1)
    assert "Loop cut" not in found.small_print()
    tries = found.verdict().partition("try ")[2].removesuffix(".").split(" or ")
    for name, value in (typed.split("=") for typed in tries):
        harder = simcore.run("srd5", n=200, workers=1, **{name: value})
        assert harder.mean("exhaustion_levels") > 0 and harder.mean("arrived") > 0.95


def test_a_verdict_that_names_a_spiral_does_not_deny_it():
    verdict = simcore.cascades("hexcrawl", n=5000, workers=1).verdict()
    assert "Spirals most often start" in verdict and "does not feed" not in verdict
