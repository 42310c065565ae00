"""What each chart draws is what its result's figures say."""

from functools import cache

import numpy as np
import pytest
from matplotlib.container import BarContainer, ErrorbarContainer
from matplotlib.figure import Figure
from pytest import approx

import simcore
from simcore.charts.figure import draw


def drawn(result, name=None):
    return draw(result.chart(name), Figure())


def bars(ax, which=0):
    """The length of each row's bar, by its label, from the top."""
    assert ax.yaxis_inverted()
    names = [" ".join(label.get_text().split()) for label in ax.get_yticklabels()]
    some = [c for c in ax.containers if isinstance(c, BarContainer)][which]
    return {names[round(bar.get_center()[1])]: bar.get_width() for bar in some}


def whiskers(ax, along):
    """The two ends of each whisker of the first set."""
    lines = next(c for c in ax.containers if isinstance(c, ErrorbarContainer)).lines[2][0]
    return np.array(lines.get_segments())[:, :, "xy".index(along)]


def curves(ax):
    lines = {c.get_label(): c.lines[0] for c in ax.containers} or {
        line.get_label(): line for line in ax.lines
    }
    return {" ".join(name.split()): dict(line.get_xydata()) for name, line in lines.items()}


def texts(ax):
    return [" ".join(text.get_text().split()) for text in ax.texts]


@cache
def trip():
    return simcore.run("journeys", skill=10, peril=4, chance="days <= 7", n=4_000)


@cache
def grid():
    return simcore.sweep("journeys", skill=[10, 16], peril=[5, 1, 3], chance="days<7", n=1_000)


def means(metric):
    return grid().summary().query(f"metric == '{metric}'").set_index(["skill", "peril"])


def test_the_histogram_and_the_arrival_curve():
    histogram, arrival = drawn(trip())
    chances = trip().distribution("days")
    heights = {round(bar.get_center()[0]): bar.get_height() for bar in histogram.patches}
    *body, last = heights
    assert [heights[days] for days in body] == approx([chances.get(days, 0) for days in body])
    assert heights[last] == approx(chances[chances.index >= last].sum())
    low, high = whiskers(histogram, "y")[body.index(7)]
    assert (high - low) / 2 == approx(1.96 * (chances[7] * (1 - chances[7]) / 4_000) ** 0.5, 0.01)
    curve = dict(arrival.lines[0].get_xydata())
    assert [curve[days] for days in chances.index] == approx(list(chances.cumsum()))
    assert arrival.lines[0].get_drawstyle() == "steps-post"
    assert arrival.yaxis.get_major_formatter()(0.25, 0) == "25%"


def test_the_deadline_is_drawn_after_the_last_bar_that_meets_it():
    for ax, place in zip(drawn(trip()), (7.5, 7), strict=True):
        assert [line.get_xdata()[0] for line in ax.lines if line.get_linestyle() == "--"] == [place]
    histogram, arrival = drawn(trip())
    chance = f"{trip().chance('days <= 7'):.0%}"
    assert texts(histogram) == [f"deadline: within 7 days ({chance})"]
    assert texts(arrival) == ["deadline: within 7 days", chance]
    (panel,) = simcore.run("journeys", chance="days<5", n=99).chart("days").panels
    assert panel.x.marks[0][0] == 4.5


def test_the_arrival_curve_stops_at_the_share_that_arrives():
    weak = simcore.run("hexcrawl", terrible=True, slots=4, n=500)
    share = weak.chance("arrived == 1")
    assert drawn(weak, "arrival")[0].lines[0].get_ydata()[-1] == approx(share)
    assert texts(drawn(weak, "days")[0]) == [f"{1 - share:.0%} never arrive, and are not shown"]


def test_state_step_by_step():
    (ax,), steps = drawn(trip(), "peril"), trip().steps("peril")
    assert curves(ax) == {"median": dict(steps.p50), "mean": dict(steps["mean"])}
    for band, ends in zip(ax.collections, (["p5", "p95"], ["p25", "p75"]), strict=True):
        corners = {(step, value) for end in ends for step, value in steps[end].items()}
        assert set(map(tuple, band.get_paths()[0].vertices)) == corners


def test_rows_of_one_name_are_one_bar_and_a_fair_die_gets_no_panel():
    panels = {ax.get_title("left").lower(): ax for ax in drawn(trip(), "rows")}
    rates = trip().rows().query("table == 'mishaps'").groupby("result")["mean"].sum()
    assert bars(panels["mishaps"]) == approx(dict(rates))
    assert next(iter(bars(panels["mishaps"]))) == "Obstacle"
    assert not {"getting lost", "true peril", "threats", "falling prey"} & set(panels)
    assert "events" in panels  # modifiers bend it
    assert "getting lost" in trip().chart("rows").caption


def test_a_heatmap():
    (ax,), days = drawn(grid(), "days"), means("days")["mean"]
    down, across = ([int(t.get_text()) for t in a.get_ticklabels()] for a in (ax.yaxis, ax.xaxis))
    assert (ax.get_ylabel(), ax.get_xlabel()) == ("skill", "peril")
    assert ax.images[0].get_array().tolist() == [[days[s, p] for p in across] for s in down]
    assert not ax.yaxis_inverted()
    assert ax.images[0].get_clim() == (0, days.max())
    for text in ax.texts:
        x, y = text.get_position()
        assert float(text.get_text()) == approx(days[down[y], across[x]], abs=0.051)


def test_each_facet_of_a_third_setting():
    swept = simcore.sweep("journeys", skill="9,16", peril="1,2", distance="far,very_far", n=99)
    days = swept.summary().query("metric == 'days' and distance == 'very_far'")["mean"]
    ax = drawn(swept)[1]
    assert ax.get_title("left") == "distance: very far"
    assert ax.images[0].get_array().ravel().tolist() == list(days)


def test_the_lines_and_bars_of_a_sweep():
    (ax,), chances = drawn(grid(), "lines"), means("days<7")
    assert ax.get_ylabel().replace("\n", " ") == "chance of arriving in under 7 days"
    assert curves(ax) == {f"skill {skill}": dict(chances["mean"][skill]) for skill in (10, 16)}
    assert whiskers(ax, "y") == approx(chances.loc[10].sort_index()[["low", "high"]].to_numpy())
    (ax,) = drawn(grid(), "bars")
    assert bars(ax) == {f"skill {s}, peril {p}": v for (s, p), v in chances["mean"].items()}
    assert whiskers(ax, "x") == approx(chances[["low", "high"]].to_numpy())
    assert curves(drawn(grid(), "arrival")[0])["skill 10, peril 3"][6] == approx(
        chances["mean"][10, 3]
    )


def test_rates_show_mishaps_on_one_scale_and_their_distribution_in_a_trip():
    swept = simcore.sweep("journeys", skill="10,12", peril="3,5", n=1_000)
    *rates, histogram = drawn(swept, "rates")
    panels = {ax.get_title("left"): ax for ax in rates}
    assert len({ax.get_ylim() for ax in rates}) == 1
    for name in ("mishaps", "critical_failures"):
        alone = swept.cell(skill=10, peril=5).mean(f"{name} / max(1, legs)")
        assert curves(panels[name.replace("_", " ").capitalize()])["skill 10"][5] == approx(alone)
    assert histogram.get_title("left") == "One trip: skill 10, peril 3"
    chances = swept.cell(skill=10, peril=3).distribution("mishaps")
    assert [bar.get_height() for bar in histogram.patches][:3] == approx(list(chances)[:3])
    assert bars(drawn(trip(), "rates")[1])["mishaps"] == approx(trip().mean("mishaps"))


def test_facets_share_their_y_axis():
    swept = simcore.sweep("journeys", skill="9,16", peril="1,2", distance="far,very_far", n=99)
    far, very_far = drawn(swept, "lines")
    assert far.get_ylim() == very_far.get_ylim()
    assert far.get_ylim()[1] > swept.mean("days").max()


def test_lines_are_named_beside_themselves_and_no_two_names_overlap():
    games = simcore.compare("wwn", vs=["srd5", "cairn"], chance="days <= 7", n=300)
    for ax, names in (
        (drawn(games, "arrival")[0], {"Worlds Without Number", "5th edition SRD", "Cairn", "100%"}),
        (drawn(grid(), "lines")[0], {"skill 10", "skill 16"}),
    ):
        assert ax.get_legend() is None
        assert names <= set(texts(ax))
        boxes = [text.get_window_extent() for text in ax.texts]
        assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_the_charts_of_a_cascade():
    cascades = simcore.cascades("journeys", skill=9, peril=5, n=3_000)
    figures = cascades.summary().set_index(["part", "figure", "item"]).value.sort_index()
    after = curves(drawn(cascades, "after")[0])
    names = {"as written": "chance", "loop cut": "when_cut"}
    for name, column in names.items():
        assert after[name][2] == figures["after", column, "2"]
    (ax,) = drawn(cascades, "streaks")
    assert list(bars(ax).values()) == list(figures["streak", "at_least"])
    assert list(bars(ax, 1).values()) == list(figures["streak", "when_cut"])
    assert bars(drawn(cascades, "caused")[0])["days"] == figures["caused", "extra", "days"]
    spirals = bars(drawn(cascades, "blunders")[0])
    assert next(iter(spirals)) == "Into far worse country"
    assert spirals == {name: figures["first_blunder", "spiral", name] for name in spirals}
    assert "The chance of another" in [panel.title for panel in cascades.chart().panels]


def test_a_cascade_that_is_not_there_gets_no_flat_lines():
    chart = simcore.cascades("hexcrawl", n=3_000).chart()
    assert "The chance of another" not in [panel.title for panel in chart.panels]


def test_the_tornado():
    result = simcore.sensitivity("journeys", n=1_000)
    changes = result.summary().set_index(["name", "step"]).difference
    (ax,) = drawn(result)
    assert [bars(ax, n)["peril"] for n in (0, 1)] == [changes["peril", s] for s in ("+1", "-1")]
    assert bars(ax, 0)["peril"] > 1 > -1 > bars(ax, 1)["peril"]
    assert ax.figure.legends[0].texts[0].get_text() == "setting one higher"
    assert not {"party", "planned days", "distance very far"} & set(bars(ax))


def test_a_comparison():
    result = simcore.compare("journeys", vs=["skill=9", "move_faster=true cover=2"], n=1_000)
    days, (ax,) = result.summary().query("metric == 'days'"), drawn(result, "days")
    assert list(bars(ax).values()) == list(days.difference)
    assert whiskers(ax, "x") == approx(days[["low", "high"]].to_numpy())


def test_a_few_choices_are_bars_and_not_a_line():
    swept = {"exploration": ["per_day", "per_hex"], "metric": "leg_injuries + hazards", "n": 500}
    result = simcore.compare("hexcrawl", vs="rush=true", **swept)
    changes = result.summary().query("metric != 'arrived'").difference
    (ax,) = drawn(result)
    names = ["exploration: per day", "exploration: per hex"]
    assert bars(ax) == dict(zip(names, changes, strict=True))
    assert ax.get_xlabel() == "change in leg injuries + hazards"
    assert "20 for a hard one" in result.published().caption


def test_each_reading_has_a_bar_for_each_choice():
    swept = {"ranger": [False, True], "metric": "hungry_days / max(1, days)", "n": 2_000}
    result = simcore.sweep("hexcrawl", readings=True, **swept)
    (ax,), usual = drawn(result), result.summary().query("reading == 'as set'")
    assert [bars(ax, which)["as we read the rules"] for which in (0, 1)] == list(usual["mean"])
    assert ax.get_xlabel() == "mean hungry days per day"


def test_a_sliver_of_lost_parties_turns_no_verdict():
    result = simcore.compare(
        "journeys",
        skill=13,
        peril=6,
        vs=["risky=always", "leg_count=live"],
        metric="mishaps",
        n=30_000,
    )
    assert "arrived" in set(result.summary().metric)
    assert "chance of arriving" not in result.turn()


def test_advice():
    ladder = simcore.advise("journeys", n=300)
    assert list(bars(drawn(ladder)[0]).values()) == list(ladder.summary()["scenes to play"])
    advice = simcore.advise("journeys", peril="1..3", minimize="days", n=300)
    assert list(bars(drawn(advice)[0]).values()) == list(advice.summary()["mean(days)"])


def test_the_trade_off():
    front = simcore.advise("hexcrawl", rush="no,yes", scout="no,yes", n=500)
    costs, ax = front.summary().filter(like="mean("), drawn(front)[0]
    points = [tuple(p) for c in ax.containers for p in c.lines[0].get_xydata()]
    assert set(points) == set(zip(costs.iloc[:, 0], costs.iloc[:, 1], strict=True))


def test_the_front_is_named_and_no_point_beats_it():
    panel = simcore.advise("hexcrawl", rush="no,yes", scout="no,yes", n=500).chart().panels[0]
    points = np.vstack([np.c_[group.x.value, group.y.value] for group in panel.groups])
    (front,) = (group for group in panel.groups if group.look == "front")
    named = {(it.x, it.y): it.text for it in panel.callouts}
    for point in zip(front.x.value, front.y.value, strict=True):
        assert not (points < point).all(axis=1).any()
        assert point in named
    assert named[front.x.value[0], front.y.value[0]] == "rush"


def test_odds_and_tuning():
    odds = simcore.odds("journeys", "events", modifier=2)
    assert list(bars(drawn(odds)[0]).values()) == list(odds.summary().chance)
    tuned = simcore.tune("journeys", retune="events", target="mean(mishaps) < 1", n=300)
    (ax,), figures = drawn(tuned), tuned.summary()
    assert list(bars(ax).values()) == list(figures.old_chance) != list(figures.chance)
    assert list(bars(ax, 1).values()) == list(figures.chance)


@pytest.mark.filterwarnings("error")
def test_a_candidate_that_takes_for_ever_has_words_and_no_bar():
    trip = {"leg_count": "live", "max_legs": 6, "peril": [1, 12], "n": 200}
    (ax,) = drawn(simcore.advise("journeys", minimize="p95(days)", **trip))
    quick, never = bars(ax).values()
    assert never == 0 < quick
    assert ax.texts[1].get_text().startswith("never")
