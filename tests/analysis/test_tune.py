from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import simcore
from simcore.analysis.recutting import Cuttings, TableCuttings
from tests.helpers import scenario, shell


def test_the_file_hits_the_target_with_every_row_alive_and_in_order(write):
    result = simcore.tune(
        "journeys", retune="events", target="mean(mishaps) = 0.8", out="t.toml", n=10_000
    )
    assert result.reached
    solved = simcore.run("journeys", rules="t.toml", exact=True, metric="mishaps")
    assert solved.summary()["mean"].iloc[0] == pytest.approx(0.8, rel=0.02)
    old, new = (simcore.odds("journeys", "events", rules=r).summary() for r in (None, "t.toml"))
    assert list(new.result) == list(old.result)
    assert (new.chance > 0).all()


def test_single_faces_move_to_a_finer_die_for_two_targets():
    targets = ["mean(deadly_encounters) <= 0.004", "mean(cruelties) = 0.06"]
    result = simcore.tune("journeys", peril=1, retune="mishaps", target=targets, n=10_000)
    assert result.reached
    assert str(result.tuning.after.tables[0].dice) == "1d100"


def test_a_target_out_of_reach_is_said_with_the_nearest():
    result = simcore.tune(
        "journeys", distance="here", retune="true_peril", target="mean(start_peril) = 9", n=2_000
    )
    assert not result.reached
    assert "cannot be reached" in repr(result)
    assert list(result.summary().roll) == ["3", "4", "5", "6", "7 to 18"]


def test_a_table_that_hits_already_is_left_alone():
    result = simcore.tune("journeys", retune="events", target="mean(mishaps) < 5", n=500)
    assert result.tuning.after.tables == result.tuning.before.tables


@pytest.mark.parametrize("aim", [-0.9, -0.3, 0.5, 1.2])
def test_the_search_finds_the_nearest_cutting_that_will_do(aim):
    table = scenario("journeys").rulebook.tables["true_peril"]
    cuttings = Cuttings([TableCuttings(table, table.dice)])

    def miss(some):
        return np.maximum(0, np.abs(2 - cuttings.below(some).sum(axis=1) - aim) / 0.02 - 1)

    every = np.array(list(combinations(range(1, 16), 4)))
    nearest = cuttings.distance(every[miss(every) == 0]).min()
    found = cuttings.search(cuttings.nearest, miss)[:1]
    assert miss(found)[0] == 0
    assert cuttings.distance(found)[0] == pytest.approx(nearest)


def test_it_will_not_replace_a_users_own_rules(write):
    write("mine.toml", "[settings]\nperil = 2")
    words = [
        "tune",
        "journeys",
        "--retune",
        "events",
        "--target",
        "mean(days) = 3",
        "--out",
        "mine.toml",
    ]
    assert shell(*words).exit_code == 2
    assert shell(*words, "--force", "--rules", "mine.toml").exit_code == 2
    assert Path("mine.toml").read_text() == "[settings]\nperil = 2"


def test_it_replaces_its_own_result_only_until_that_is_edited(write):
    def tune(target, **more):
        simcore.tune("journeys", retune="events", target=target, out="t.toml", n=500, **more)
        return Path("t.toml").read_text()

    first, second = tune("mean(mishaps) >= 0"), tune("mean(days) >= 0")
    assert first != second
    for edited in (second + "\n[settings]\nperil = 2\n", second.replace("+= 1", "+= 2", 1)):
        assert edited != second
        write("t.toml", edited)
        with pytest.raises(simcore.InputError, match="--force"):
            tune("mean(days) >= 0")
        assert Path("t.toml").read_text() == edited
    assert tune("mean(days) >= 0", force=True) == second


def test_several_tables_are_cut_at_once(write):
    line = ["tune", "journeys", "peril=4", "--retune", "events", "--retune", "mishaps"]
    targets = ["--target", "mean(mishaps) = 1", "--target", "mean(cruelties) = 0.2"]
    result = shell(*line, *targets, "-n", 5_000, "--out", "t.toml", "--format", "csv")
    assert result.stdout.startswith("table,result,old_roll")
    trip = {"peril": 4, "metric": ["mishaps", "cruelties"], "seed": 7, "n": 200_000}
    means = simcore.run("journeys", rules="t.toml", **trip).summary()["mean"]
    assert list(means) == pytest.approx([1, 0.2], rel=0.04)


def test_it_can_make_skill_matter(write):
    target = "mean(mishaps, skill=10) >= 2 * mean(mishaps, skill=18)"
    assert simcore.tune("journeys", retune="events", target=target, out="t.toml", n=4_000).reached
    trip = {"skill": [10, 18], "metric": "mishaps", "seed": 7, "n": 100_000}
    before, after = (
        simcore.sweep("journeys", rules=rules, **trip).summary()["mean"]
        for rules in (None, "t.toml")
    )
    assert before[0] < 1.5 * before[1]
    assert after[0] >= 1.96 * after[1]


def test_a_figure_at_other_settings_is_that_of_a_run_there():
    goal = "mean(days, rush=true) - mean(days)"
    row = simcore.advise("hexcrawl", hexes=[6], minimize=goal, n=500).summary().iloc[0]
    runs = simcore.sweep("hexcrawl", hexes=6, rush=[True, False], metric="days", n=500).summary()
    assert [row["mean(days, rush=true)"], row["mean(days)"]] == list(runs["mean"])


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        ("mean(days, skil=10)", "Did you mean 'skill'"),
        ("mean(days, skill=99)", "from 0 to 50"),
        ("mean(days, skill=9, skill=10)", "given twice"),
        ("mean(days, cover=4)", "cover"),
    ],
)
def test_bad_settings_in_a_figure_are_refused(figure, message):
    with pytest.raises(simcore.InputError, match=message):
        simcore.tune("journeys", retune="events", target=f"{figure} = 3", n=10)


def test_a_table_that_is_not_needed_is_left_alone():
    asked = {"retune": ["true_peril", "threats"], "target": "mean(start_peril) = 3.5"}
    tuning = simcore.tune("journeys", distance="here", n=3_000, **asked).tuning
    assert tuning.moved["true_peril"] > 0
    assert tuning.after.tables[1] == tuning.before.tables[1]
