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
