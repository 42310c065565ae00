"""What `run`, `sweep` and `tell` give in Python, and how `where` narrows it."""

import math
import re
import shlex

import pandas as pd
import pytest
from matplotlib.figure import Figure

import simcore
from simcore.results import figures
from tests.helpers import csv_rows, house, shell

TRIP = {"skill": 13, "peril": 4, "n": 4_000}
PACK = """
tallies = ["x", "y"]
[settings]
water = 1
slots = 2
[refusals]
full = { when = "water > slots", say = "{water} water will not fit in {slots} slots." }
[rules]
journey = "x += 10 * slots + water; y += 1d6"
"""


@pytest.fixture(scope="module")
def trip():
    return simcore.run("journeys", **TRIP)


@pytest.fixture(scope="module")
def slow():
    return simcore.run("journeys", where="days > 9", **TRIP)


def test_the_known_answer_of_where():
    words = ["run", "journeys", "skill=13", "peril=4", "--where", "days > 9", "--metric", "mishaps"]
    (row,) = csv_rows(*words, "--exact")
    assert float(row["mean"]) == pytest.approx(2.6826, abs=5e-5)
    assert "11.7% of journeys" in shell(*words, "--exact").stdout


def test_where_keeps_just_the_journeys_that_meet_it(trip, slow):
    rows = trip.journeys().query("days > 9")
    pd.testing.assert_frame_equal(slow.journeys(), rows)
    assert list(slow.journeys(3).index) == list(rows.index[:3])
    assert list(slow.summary()["mean"]) == pytest.approx(list(rows.mean()))
    assert set(slow.summary()["n"]) == {len(rows)}
    assert slow.distribution("days").to_dict() == rows.days.value_counts(normalize=True).to_dict()
    assert slow.percentile("days", 0) == 10
    assert slow.steps("peril")["mean"].iloc[-1] == pytest.approx(rows.final_peril.mean(), abs=0.02)
    assert slow.rows().query("table == 'mishaps'")["mean"].sum() == pytest.approx(
        rows.mishaps.mean()
    )
    assert "more than 9 days" in slow.chart().subtitle
    assert shell(*shlex.split(slow.command)[1:], "--format", "csv").stdout == slow.text("csv")


def test_a_precision_is_reached_among_the_journeys_that_are_counted():
    trip = simcore.run(house(PACK), where="y > 4", precision={"y": 0.005})
    row = trip.summary().loc["y"]
    assert row["high"] - row["low"] <= 0.01
    assert row["mean"] == pytest.approx(5.5, abs=0.01)


@pytest.mark.parametrize("exact", [False, True])
def test_a_cell_with_none_is_blank_and_none_at_all_is_refused(exact):
    grid = simcore.sweep(house(PACK), water=[1, 2], where="x == 22 and y > 4", exact=exact)
    assert list(grid.mean("y")) == pytest.approx([math.nan, 5.5], abs=0.05, nan_ok=True)
    assert math.isnan(grid.percentile("y", 50)[1])
    assert "33" in repr(grid)
    with pytest.raises(simcore.InputError, match="meets 'y > 6'"):
        simcore.run(house(PACK), where="y > 6", exact=exact)


def test_tell_picks_among_those_that_meet_it(trip):
    rows, asked = trip.journeys().query("mishaps == 0"), {"where": "mishaps == 0", **TRIP}
    assert simcore.tell("journeys", **asked).journey == rows.index[0]
    assert simcore.tell("journeys", journey=rows.index[2] + 1, **asked).journey == rows.index[3]
    assert simcore.tell("journeys", worst="days", **asked).journey == rows.days.idxmax()
    assert simcore.tell("journeys", typical="days", **asked).journey in rows.index


def test_an_experiment_can_narrow_its_journeys(tmp_path):
    (file := tmp_path / "slow.toml").write_text(
        'command = "run"\nsystem = "journeys"\nwhere = "days > 7"\nmetric = "days"\nn = 500'
    )
    assert simcore.experiment(file, out=tmp_path / "out").summary()["p5"][0] == 8


def test_mean_and_percentile_are_those_of_the_journeys(trip):
    rows = trip.journeys()
    assert trip.mean("days") == pytest.approx(rows.days.mean())
    assert trip.percentile("days", 95) == rows.days.quantile(0.95, interpolation="higher")
    with pytest.raises(simcore.InputError, match="from 1 to 100"):
        trip.percentile("days", 0.95)


def test_a_cell_is_a_run(trip):
    grid = simcore.sweep("journeys", skill=[12, 13], peril=[3, 4], n=4_000)
    cell = grid.cell(skill=13, peril=4)
    assert (cell.command, cell.text("csv")) == (trip.command, trip.text("csv"))
    assert grid.mean("days")[13, 4] == trip.mean("days")
    with pytest.raises(simcore.InputError, match="2 cells have skill=13"):
        grid.cell(skill=13)


def test_a_frame_gives_a_scenario_for_each_row():
    frame = pd.DataFrame({"water": [2, 1, None], "slots": [5, 3, 4]})
    grid = simcore.sweep(house(PACK), scenarios=frame, metric="x", n=10)
    assert grid.summary()[["water", "slots", "mean"]].values.tolist() == [
        [2, 5, 52],
        [1, 3, 31],
        [1, 4, 41],
    ]
    assert grid.cell(slots=3).mean("x") == 31
    assert '--scenarios "water=2 slots=5"' in grid.command


def test_cells_that_the_game_refuses_are_left_out_with_a_note():
    grid = simcore.sweep(house(PACK), water="1..4", slots="2..3", metric="x", n=10)
    assert grid.mean("x").to_dict() == {(1, 2): 21, (1, 3): 31, (2, 2): 22, (2, 3): 32, (3, 3): 33}
    assert re.search(r"^3 +– +33", grid.text(), re.M)
    assert "3 water will not fit in 2 slots" in grid.notes[0]
    assert math.isnan(grid.chart("heatmap").panels[0].values[2, 0])
    assert math.isnan(grid.chart("lines").panels[0].lines[2].y.value[0])
    for command in (simcore.run, simcore.sweep):
        with pytest.raises(simcore.InputError, match="will not fit"):
            command(house(PACK), water="3..4")


def test_a_summary_plays_once(monkeypatch):
    calls, answer = [], figures.answer
    monkeypatch.setattr(figures, "answer", lambda *given: calls.append(given) or answer(*given))
    trip = simcore.run("hexcrawl", n=100)
    trip.summary(), repr(trip), trip.mean("days")
    assert len(calls) == 1


def test_a_prep_list_holds_of_all_its_counts_at_once():
    """9 traps would do on 90% of runs, but not along with the limit on ambushes."""
    game = house(
        "tallies = ['traps', 'ambushes', 'ghosts']\n[rules]\n"
        "journey = 'traps = 1d10; ambushes = 1 + (1d25 == 1); ghosts = 1d1000 == 1'"
    )
    assert (
        simcore.run(game).prep()
        == "Nine runs in ten need no more than 10 traps and 1 ambush, and no ghosts."
    )


def test_rolls_are_listed_in_order():
    story = simcore.tell("journeys", peril=2)
    rolls = story.rolls()
    assert rolls.table[0] == "true_peril"
    assert (rolls.table == "events").sum() == story.totals["legs"]
    checks = rolls.query("dice == '3d6' and table == ''").total
    assert list(checks) == [int(n) for n in re.findall(r"(\d+) against", story.text())]


@pytest.mark.parametrize("chart", ["arrival", "days"])
def test_two_plots_get_two_colours_and_a_legend(trip, slow, chart):
    ax = Figure().add_subplot()
    slow.plot(chart, ax=ax, label="Forest")
    right = ax.get_xlim()[1]
    trip.plot(chart, ax=ax, label="Road")
    trip.plot(chart, ax=ax, label="River", color="#ff0000")
    legend = ax.get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["Forest", "Road", "River"]
    drawn = (
        [own[0].get_facecolor()[:3] for own in ax.containers[::2]]
        if chart == "days"
        else [own.get_color() for own in ax.lines]
    )
    assert len(set(drawn)) == 3
    assert ax.get_xlim()[1] >= right


def test_a_fault_in_playing_is_raised_by_the_call_itself():
    with pytest.raises(simcore.InputError, match=r"zero|by 0"):
        simcore.run("journeys", metric="days / mishaps", n=100)


# A game's own names may be those of our columns too.
CLASHING = """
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


@pytest.fixture
def clashing(write):
    write("game.toml", CLASHING)


@pytest.mark.parametrize("more", [[], ["--readings"]])
def test_a_swept_setting_keeps_its_column_beside_a_figure_of_its_name(more, clashing):
    rows = csv_rows("sweep", "game.toml", "n=1,6", "high=4,5", "--metric", "hits", "-n", 10, *more)
    assert [(r["n (setting)"], r["high (setting)"], r["mean"], r["n"]) for r in rows] == [
        (str(n), str(high), str(n * high), "10") for n in (1, 6) for high in (4, 5)
    ]


def test_a_swept_base_keeps_its_column_too(clashing):
    rows = csv_rows("compare", "game.toml", "base=1,2", "--vs", "n=3", "--metric", "hits", "-n", 10)
    assert [(row["base (setting)"], row["base"]) for row in rows] == [("1", "3"), ("2", "4")]


def test_a_ladder_goes_by_its_own_formula_under_a_metric_s_name(clashing):
    ladder = simcore.advise("game.toml", seed=1).summary()
    assert list(ladder["label (setting)"]) == [0, 4]
    assert list(ladder.hits) == [20, 60]
    assert list(ladder["mean(hits)"]) == [2, 6]
    assert list(ladder.label) == ["easy", "hard"]


def test_a_trip_on_which_nothing_goes_wrong_says_so():
    easy, hard = (simcore.run("srd5", extra_hours=hours, n=200).verdict() for hours in (0, 2))
    assert "No party has any exhaustion levels, hungry days or deaths" in easy
    assert "No party has any" not in hard
