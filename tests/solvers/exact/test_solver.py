import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simcore
from benchmarks.icepool_journeys import time_distribution
from simcore.errors import InputError
from simcore.solvers.exact.weighted import Budget
from tests.compiler.games import game, mean_of, solved
from tests.helpers import agree, csv_rows, house, shell


def test_it_agrees_with_icepool():
    theirs = time_distribution(13, 2, lambda peril: (peril + 1) // 2)
    trip = simcore.run("journeys", skill=13, peril=2, distance="nearby", exact=True, metric="time")
    ours = trip.distribution("time")
    assert set(ours.index) <= set(theirs.outcomes())
    for time in theirs.outcomes():
        assert ours.get(time, 0) == pytest.approx(float(theirs.probability(time)), abs=1e-7)


SETTINGS = st.fixed_dictionaries(
    {"skill": st.integers(7, 17), "peril": st.integers(1, 2), "max_legs": st.just(3)},
    optional={
        "distance": st.sampled_from(["here", "nearby"]),
        "research": st.just(1),
        "equipped": st.just(False),
        "move_faster": st.just(True),
        "new_region": st.just(True),
        "risky": st.sampled_from(["always", "never"]),
        "leg_count": st.just("live"),
        "critical_adds_failure": st.just(True),
        "base_time": st.sampled_from([0, 2.5]),
    },
)
EFFECTS = st.sampled_from(
    [
        "storms += 1d4; delay += peril",
        "if 1d6 > peril: storms -= 2; next_event += 1",
        "peril += 1d3 - 2; storms += start_peril",
        "roll threats; storms += legs; next_navigation = -3",
        "if not equipped: roll getting_lost; storms += 1",
    ]
)


@settings(max_examples=8)
@given(SETTINGS, EFFECTS, st.sampled_from(["peak_peril", "critical_streak", "final_peril"]))
def test_exact_and_sampled_agree_on_drawn_settings_and_house_rules(chosen, effect, extra):
    rules = house(
        f'tallies = ["storms"]\n[tables.mishaps]\ndice = "d4"\nrows = ['
        f'{{ roll = "1-3", effect = "{effect}", worth = -1 }},'
        f'{{ roll = 4, effect = "", worth = -2 }}]'
    )
    asked = {"metric": ["days", "storms", extra], "chance": "days <= 2 and storms > 0"}
    exact = simcore.run("journeys", exact=True, rules=rules, **asked, **chosen)
    sampled = simcore.run("journeys", n=40_000, rules=rules, **asked, **chosen).summary()
    assert exact.distribution("days").sum() == pytest.approx(1, abs=1e-7)
    for name, row in sampled.iterrows():
        assert agree(exact.summary().loc[name], row["mean"], max(row["sd"], 0.02), row["n"]), name


def test_a_short_hexcrawl_can_be_solved_too():
    short = {"party": 2, "hexes": 2, "metric": ["peak_burden", "rations_left", "encounters"]}
    exact = simcore.run("hexcrawl", exact=True, **short).summary()
    assert exact.loc["encounters", "mean"] == pytest.approx(2 * (1 / 6 + 1 / 6 * 3 / 6))
    for name, row in simcore.run("hexcrawl", **short).summary().iterrows():
        assert agree(exact.loc[name], row["mean"], row["sd"], row["n"])


def test_the_csv_has_no_interval_and_only_what_was_asked():
    rows = csv_rows("run", "journeys", "peril=1", "--exact", "--metric", "days")
    assert [row["metric"] for row in rows] == ["days"]
    assert rows[0]["low"] == rows[0]["mean"] == rows[0]["high"]
    assert "left out add up to less than" in " ".join(
        shell("run", "journeys", "peril=1", "--exact", "--details").stdout.split()
    )


def test_too_big_a_problem_points_to_sampling():
    result = shell("run", "hexcrawl", "party=12", "--exact")
    assert result.exit_code == 2
    assert result.stderr.startswith("Error: this is too big")
    assert "Sample it instead" in result.stderr


def test_a_sweep_reuses_work_and_gives_each_cells_own_answer(monkeypatch):
    explored = []
    monkeypatch.setattr(Budget, "spend", lambda budget, work: explored.append(work))
    asked = {"exact": True, "metric": "days", "peril": 2, "distance": "nearby"}
    swept = simcore.sweep("journeys", skill=[10, 12, 14], **asked).summary()["mean"]
    together = sum(explored)
    alone = [
        simcore.run("journeys", skill=s, **asked).summary()["mean"].iloc[0] for s in (10, 12, 14)
    ]
    assert np.allclose(swept, alone, atol=1e-9)
    assert together < 0.6 * (sum(explored) - together)


JACKPOT = "    if 1d1000 == 1 and 1d1000 == 1 and 1d1000 == 1: x = 100000000000000"


def doubling(faces):
    return game(f"x = 1\nwhile 1d20 <= {faces}: x = x * 2")


def test_a_mean_that_rests_on_rare_journeys_is_followed_far_enough():
    assert mean_of(solved(doubling(3))) == pytest.approx(0.85 / 0.7, abs=1e-11)
    jackpot = game("if 1d1000 == 1 and 1d1000 == 1 and 1d1000 == 1:\n" + JACKPOT)
    assert mean_of(solved(jackpot)) == pytest.approx(1e-4)
    long_run = game("while y < 60 and 1d2 == 1: y += 1\nif y == 60: x = 1000000000000000")
    assert mean_of(solved(long_run)) == pytest.approx(1e15 / 2**60)


@pytest.mark.parametrize(
    "text",
    [
        doubling(9),
        game("x = 2\nwhile 1d20 <= 13:\n    y = x // 2\n    x += y"),
        game("x = 1\nrepeat 1d6! // 6: x = x * 5"),
    ],
)
def test_one_that_cannot_be_followed_far_enough_is_refused(text):
    with pytest.raises(InputError, match="too rare to follow"):
        solved(text)


def test_the_refusal_s_advice_works():
    expected = sum(0.55 * 0.45**k * min(2**k, 1000) for k in range(200))
    assert mean_of(solved(doubling(9), "min(x, 1000)")) == pytest.approx(expected)
