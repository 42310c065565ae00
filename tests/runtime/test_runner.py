import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from scipy import stats

import simcore
from simcore.compiler.measure import metric
from simcore.engine import Credit, Repeat, Roll, State, Sum, System
from simcore.runtime.batch import SamplingDice
from simcore.runtime.runner import Sampling, play_block, sample
from simcore.vector.rng import keys_of, random_bits, site_of
from tests.helpers import house, scenario, shell

VARIED = [
    (
        "journeys",
        {"skill": 11, "research": 2, "move_faster": True, "leg_count": "live", "max_legs": 6},
    ),
    ("hexcrawl", {"drain": "loser", "hunt": "rations < party", "route": "3:road/5:desert"}),
]


@pytest.mark.parametrize(("system", "settings"), VARIED)
def test_block_size_and_workers_change_nothing(system, settings):
    played = scenario(system, **settings)
    measures = [metric(played.rulebook, name) for name in played.rulebook.metrics]

    def counts(n, **how):
        spreads = sample([played], Sampling(n, 7, **how), measures).values()
        return [
            (h.value.tolist(), h.weight.tolist()) for s in spreads for h in (s.every, s.arrivals)
        ]

    assert counts(300, workers=1) == counts(300, workers=1, block=37)
    assert counts(270_000, workers=1) == counts(270_000, workers=2)


def test_forked_workers_give_the_same_bytes():
    words = ["run", "journeys", "-n", "3e5", "--format", "csv", "--workers"]
    forked = subprocess.run([sys.executable, "-m", "simcore", *words, "2"], capture_output=True)
    assert forked.stdout.decode() == shell(*words, 1).stdout


@pytest.mark.parametrize(("system", "settings"), VARIED)
def test_a_long_run_begins_with_the_short_one_and_each_journey_tells_the_same(system, settings):
    short = simcore.run(system, n=1_000, seed=3, **settings).journeys()
    long = simcore.run(system, n=80_000, seed=3, **settings).journeys()
    assert (long.head(1_000) == short).all().all()
    for journey in range(0, 1_000, 40):
        told = simcore.tell(system, journey=journey, seed=3, **settings)
        assert told.totals == short.loc[journey].to_dict()


@pytest.mark.parametrize(
    ("system", "grid"),
    [
        ("journeys", {"skill": [9, 17], "distance": ["here", "far"], "research": [0, 2]}),
        (
            "journeys",
            {"party": [2, 5], "move_faster": [True, False], "bargain": [None, 12], "passage": True},
        ),
        (
            "journeys",
            {
                "leg_count": ["fixed", "live"],
                "base_time": [None, 2.5],
                "risky": ["always", "weigh"],
            },
        ),
        (
            "hexcrawl",
            {"hunt": [False, True, "day > 2"], "party": [1, 3], "drain": ["loser", "everyone"]},
        ),
        (
            "hexcrawl",
            {"route": ["4:road/2", "5:desert"], "comfortable_camp": [True, False], "water": [0, 2]},
        ),
    ],
)
@pytest.mark.long
def test_cells_played_together_equal_cells_played_alone(system, grid):
    swept = simcore.sweep(system, n=300, **grid)
    means = swept.summary()["mean"].to_numpy().reshape(len(swept.answers.scenarios), -1)
    for cell, together in zip(swept.answers.scenarios, means, strict=True):
        alone = simcore.run(system, n=300, **cell.given).summary()["mean"]
        assert together == pytest.approx(alone.to_numpy(), nan_ok=True, abs=1e-12)


@pytest.mark.parametrize("name", ["days", "supplies_lost", "critical_streak", "start_peril"])
def test_asking_for_fewer_metrics_changes_none(name):
    settings = {"n": 3_000, "skill": 9, "leg_count": "live", "max_legs": 9}
    alone = simcore.run("journeys", metric=name, **settings).summary()
    assert alone.loc[name].equals(simcore.run("journeys", **settings).summary().loc[name])


def test_another_seed_gives_other_journeys():
    first, second = (simcore.run("journeys", n=2_000, seed=s).journeys().days for s in (0, 1))
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.08


def faces(site, seed=0, n=200_000):
    keys = keys_of(seed, range(n))
    return (random_bits(keys, site_of("site", site)) // np.uint32(2**32 // 20 + 1)).astype(int)


def test_the_hash_is_uniform_and_independent_between_sites_journeys_and_seeds():
    rolls = [faces(site) for site in range(24)]
    pairs = [(a, b) for n, a in enumerate(rolls) for b in rolls[:n]]
    pairs += [(a[1:], a[:-1]) for a in rolls] + [(a, faces(n, 1)) for n, a in enumerate(rolls)]
    chances = [stats.chisquare(np.bincount(20 * a + b, minlength=400)).pvalue for a, b in pairs]
    assert min(chances) > 1e-5
    assert stats.kstest(chances, "uniform").pvalue > 0.001


def toy(*procedure, **declared):
    fields = [Sum("total", "the total"), State("level", "a level")]
    return System(
        name="toy", credit=Credit("A toy", "the tests"), settings=[], fields=fields,
        procedure=procedure, headline=["total"], **declared,
    )  # fmt: skip


@pytest.mark.parametrize(
    "dice", ["1d2", "1d20", "3d6", "d66", "4d6kh3", "1d5000", "12d6", "d100+50"]
)
@pytest.mark.parametrize("levels", ["1d1", "1d4", "1d4000"])
def test_every_way_of_drawing_gives_the_exact_odds(dice, levels):
    roll = Roll(dice, lambda total, level: (total + level % 3) // 2 % 50)

    def rule(trip):
        level = trip.roll(levels, "level") if levels != "1d4000" else trip.roll("1d4") * 1_000
        trip.add("total", trip.draw(roll, level))

    exact = simcore.run(toy(rule), exact=True).distribution("total")
    sampled = simcore.run(toy(rule), n=100_000).distribution("total")
    assert set(sampled.index) <= set(exact.index)
    assert (sampled.reindex(exact.index, fill_value=0) - exact).cumsum().abs().max() < 0.007


def test_a_value_that_was_read_is_not_changed_by_a_later_write():
    def rule(trip):
        trip.set("level", trip.roll("1d6"))
        before = trip["level"]
        trip.where(before == 6).add("level", 10)
        trip.add("total", trip["level"] - before)

    assert list(simcore.run(toy(rule), n=100).distribution("total").index) == [0, 10]


def test_a_loop_that_never_ends_is_an_error():
    forever = Repeat(lambda trip: trip.add("total"), until=lambda trip: False, name="lap")
    with pytest.raises(simcore.InputError, match=r"(?s)without end.*lap"):
        simcore.run(toy(forever), n=10)


def test_a_loop_that_only_a_stop_ends_is_no_error():
    def lap(trip):
        trip.add("level")
        trip.where(trip["level"] == 5).stop("tired")

    system = toy(Repeat(lap, until=lambda trip: False), fates={"tired": "gave up"})
    assert simcore.run(system, n=10).chance("arrived = 0") == 1


def test_a_big_table_takes_each_row_as_often_as_it_should():
    rows = ", ".join(f'{{ roll = {n}, effect = "traps += {n}", worth = 0 }}' for n in range(1, 101))
    rules = house(f'[tables.true_peril]\ndice = "d100"\nrows = [{rows}]')
    chances = simcore.run("journeys", distance="here", rules=rules).distribution("traps")
    assert list(chances.index) == list(range(1, 101))
    assert stats.chisquare(chances * 100_000).pvalue > 0.001


def test_stragglers_do_not_make_the_whole_batch_play():
    class Counter(SamplingDice):
        rolled = counted = 0

        def draw(self, rows, roll, numbers, site):
            self.rolled += rows.size
            self.counted += rows.count
            return super().draw(rows, roll, numbers, site)

    played, dice = scenario("usage_die"), Counter()
    uses = metric(played.rulebook, "uses")
    made = play_block([played], range(20_000), 0, [uses], dice=dice)[uses].astype(int)
    assert dice.counted == made.sum()
    assert dice.rolled < 0.6 * 20_000 * made.max()


def test_memory_does_not_grow_with_the_journeys():
    played = scenario("journeys")

    def peak(n):
        tracemalloc.start()
        sample([played], Sampling(n, workers=1, block=50_000), [metric(played.rulebook, "days")])
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(10)
    assert peak(500_000) < 1.2 * peak(50_000)
