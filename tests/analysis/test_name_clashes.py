"""A game's own names may be ours too."""

import pytest

import simcore
from tests.helpers import csv_rows

GAME = """
tallies = ["hits"]
[settings]
n = 2
high = 1
base = 0
label = 0
[rules]
journey = "hits += n * high + base + label"
[advice]
candidates.label = [0, 4]
costs = { hits = "hits * 10" }
rungs = { easy = [30], hard = [inf] }
"""


@pytest.fixture(autouse=True)
def game(write):
    write("game.toml", GAME)


@pytest.mark.parametrize("more", [[], ["--readings"]])
def test_a_swept_setting_keeps_its_column_beside_a_figure_of_its_name(more):
    rows = csv_rows("sweep", "game.toml", "n=1,6", "high=4,5", "--metric", "hits", "-n", 10, *more)
    assert [(r["n (setting)"], r["high (setting)"], r["mean"], r["n"]) for r in rows] == [
        (str(n), str(high), str(n * high), "10") for n in (1, 6) for high in (4, 5)
    ]


def test_so_does_a_swept_base():
    rows = csv_rows("compare", "game.toml", "base=1,2", "--vs", "n=3", "--metric", "hits", "-n", 10)
    assert [(row["base (setting)"], row["base"]) for row in rows] == [("1", "3"), ("2", "4")]


def test_a_ladder_goes_by_its_own_formula_under_a_metric_s_name():
    ladder = simcore.advise("game.toml", seed=1).summary()
    assert list(ladder["label (setting)"]) == [0, 4]
    assert list(ladder.hits) == [20, 60]
    assert list(ladder["mean(hits)"]) == [2, 6]
    assert list(ladder.label) == ["easy", "hard"]
