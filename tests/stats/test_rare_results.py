"""A 95% interval holds the truth, or there is none and the answer says why."""

import numpy as np
import pytest

import simcore
from simcore.questions.wanted import measure_of
from simcore.runtime.runner import Sampling
from simcore.stats.estimation import Method, answer
from tests.helpers import house, scenario, shell

RARE_ROW = "x = 1d6\nif 1d1000 == 1: x += 500"
DOUBLING = "x = 1\nwhile 1d20 <= 9: x = x * 2"


def text_of(rules):
    declared = "tallies = ['x']\n[settings]\nprize = 1\n[state]\nowed = 0"
    return f"{declared}\n[rules]\njourney = '''\n{rules}'''"


def intervals(rules, seeds):
    made = scenario(house(text_of(rules)))
    asked = [measure_of(made.rulebook, "x")]
    found = [
        answer([made], asked, Method(Sampling(1_000, s, 1))).mean("x")[0] for s in range(seeds)
    ]
    return np.array([(mean.low, mean.high) for mean in found]).T


@pytest.mark.parametrize(
    ("rules", "truth"),
    [
        (RARE_ROW, 4),
        ("x = 1d6\nif 1d400 == 1: x -= 200", 3),
        ("x = 1d6 + 300 * (4d6 == 24)", 3.5 + 300 / 1296),
        ("if 1d1000 > 1: x = 500\nx += 1d6", 503),
        ("x = 1d6\nif 1d1000 == 1:\n  repeat 100: x += 5", 4),
        ("owed = 1d4\nif 1d1000 == 1: owed += 400\nwhile owed > 0:\n  owed -= 1\n  x += 1", 2.9),
        ("x = 1\nwhile 1d10 == 1: x += x", 0.9 / 0.8),
    ],
)
def test_an_interval_allows_for_a_big_result_that_has_not_come_up(rules, truth):
    low, high = intervals(rules, 100)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.93


@pytest.mark.parametrize("rules", [DOUBLING, "x = 1d4\nwhile 1d4 == 1: x += 2 * x"])
def test_too_heavy_a_tail_has_no_interval(rules):
    assert np.isnan(intervals(rules, 60)).mean() >= 0.95


def test_the_reason_is_given_with_any_format_and_to_a_precision(tmp_path):
    (game := tmp_path / "doubling.toml").write_text(text_of(DOUBLING))
    assert "x has no 95% interval" in shell("run", game).stdout
    assert "x has no 95% interval" in shell("run", game, "--format", "csv").stderr
    assert "x has no 95% interval" in shell("run", game, "--precision", "x=0.1").stderr


@pytest.mark.parametrize(
    "rules", ["x = 100d6", "x = 1d6!", "x += 1000\nx += 1d6", "while 1d10 > 1: x += 1"]
)
def test_an_ordinary_interval_stays_tight(rules):
    row = simcore.run(house(text_of(rules)), n=1_000).summary().loc["x"]
    assert row["high"] - row["low"] == pytest.approx(2 * 1.96 * row["sd"] / 1_000**0.5, rel=0.02)


def test_a_cell_has_the_interval_of_its_own_run():
    game = house(text_of("x = 1d6\nif 2d1000 == 2: x += prize"))
    grid = simcore.sweep(game, prize=[1, 500], metric="x", n=1_000).summary()
    runs = [simcore.run(game, prize=p, n=1_000).summary().loc["x", "high"] for p in (1, 500)]
    assert list(grid["high"]) == runs
    assert runs[1] > runs[0] + 1
