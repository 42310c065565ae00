import re
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import simcore
from simcore.charts.figure import draw, rendered
from tests.helpers import csv_rows, house, shell

RESULTS = [
    (
        "run",
        "journeys",
        "skill=8 peril=6 leg_count=live max_legs=8",
        "overview mishaps peril arrived",
    ),
    ("run", "hexcrawl", "base_speed=0 max_days=3", "overview rows"),
    ("sweep", "journeys", "skill=9,14 peril=1..3 distance=here,far", "heatmap lines"),
    ("sweep", "hexcrawl", "scout=no,yes hunt=no,yes", "heatmap rates bars tradeoff arrival"),
    ("compare", "hexcrawl", "vs=base_speed=0,3 max_days=9", "days changes"),
    ("cascades", "hexcrawl", "", "overview streaks"),
    ("cascades", "journeys", "skill=9", "overview runaway"),
    ("sensitivity", "journeys", "distance=here", "tornado"),
    ("tune", "journeys", "retune=threats target=mean(traps)<1", "ranges"),
    ("advise", "journeys", "", "ladder"),
    ("advise", "journeys", "peril=1,2 minimize=p50(days)", "candidates"),
]


@pytest.mark.parametrize(("command", "system", "given", "charts"), RESULTS)
def test_charts_have_labelled_axes_and_a_footer(command, system, given, charts):
    result = getattr(simcore, command)(
        system, n=300, **dict(w.split("=", 1) for w in given.split())
    )
    for chart in charts.split():
        figure = Figure()
        axes = draw(result.chart(chart, "My title"), figure)
        assert all(ax.get_xlabel() for ax in axes if ax.axison)
        assert figure.get_suptitle() == "My title"
        played, credit = figure.get_supxlabel().split("\n")
        assert played.startswith(system.capitalize())
        assert re.search(rf"(Spwack|Collaborative Gamer).*simcore {simcore.__version__}", credit)
    assert rendered(result.chart(), "png").startswith(b"\x89PNG")


def test_a_reading_is_named_only_if_it_changes_the_chart():
    trip = simcore.run("journeys", skill=14, peril=3, planned_days=20, n=2_000)
    assert trip.published("days").subtitle == ""
    assert "Risky Opportunities are never taken" in trip.published("opportunities").subtitle
    weak = simcore.run("journeys", skill=10, peril=6, n=2_000).published("days")
    assert weak.subtitle.startswith("The figures differ if the legs follow the current Peril.")
    assert "round down" not in weak.caption


def test_a_long_footer_keeps_to_two_lines_and_to_every_licence():
    games = simcore.compare("wwn", vs=["srd5", "cairn", "mausritter"], n=50)
    _, credit = games.chart().footer.split("\n")
    assert re.findall(r"\((CC.*?)\)", credit) == ["CC0", "CC BY 4.0", "CC BY-SA 4.0", "CC BY 4.0"]
    assert "Creative Commons Attribution 4.0" in games.published().caption


def test_the_caption_is_saved_beside_the_chart_but_not_over_a_users_own(write):
    command = "run", "journeys", "cover=2", "move_faster=true", "-n", "99", "--plot", "trip.png"
    assert shell(*command).exit_code == shell(*command).exit_code == 0
    caption = Path("trip.caption.txt").read_text("utf-8")
    for words in ("cover 2", "one unit of time per leg", "simcore run journeys", "seed 0"):
        assert words in caption
    Path("trip.caption.txt").write_text("My own words")
    Path("trip.png").unlink()
    assert "trip.caption.txt may hold your own work" in shell(*command).stderr
    assert Path("trip.caption.txt").read_text() == "My own words"
    assert not Path("trip.png").exists()


def test_plot_draws_the_distribution_on_the_axes_it_is_given():
    trip, ax = simcore.run("journeys", n=2_000), Figure().add_subplot()
    assert trip.plot("days", ax=ax) is ax
    bars = {round(bar.get_center()[0], 6): bar.get_height() for bar in ax.patches}
    assert bars[4] == trip.distribution("days")[4]
    assert sum(bars.values()) == pytest.approx(1)


@pytest.mark.parametrize(("kind", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_plot_files(kind, start, write):
    assert shell("odds", "journeys", "events", "--plot", f"c.{kind}").exit_code == 0
    assert Path(f"c.{kind}").read_bytes().startswith(start)


LABELS = ["<script>alert(1)</script>", "$x^$", "=1+1", "[red]a|b[/]", "\x1b[2J"]


def test_labels_stay_text_everywhere(write):
    write(
        "t.csv",
        "roll,result,effect,worth\n"
        + "".join(f"{n},{label},delay += 1,0\n" for n, label in enumerate(LABELS, 1)),
    )
    assert [row["result"] for row in csv_rows("odds", "t.csv")][:4] == [
        *LABELS[:2],
        "'=1+1",
        LABELS[3],
    ]
    terminal = shell("odds", "t.csv").stdout
    assert all(label in terminal for label in LABELS[:4])
    assert "\x1b" not in terminal
    assert r"\<script>" in shell("odds", "t.csv", "--format", "markdown").stdout
    odds = simcore.odds("t.csv")
    assert "<script>" not in odds._repr_html_()
    assert rendered(odds.chart(title="$x^$"), "png")
    assert b"<script>" not in rendered(odds.chart(), "svg")


def test_a_formula_like_label_survives_an_export(write):
    rules = house(
        '[tables.threats]\nrows = [{ roll = "1-6", result = "=1+1", effect = "traps += 1" }]'
    )
    assert "'=1+1" in simcore.export("journeys", "threats", rules=rules, out="t.csv")
    assert list(simcore.odds("t.csv").summary().result) == ["=1+1"]


def test_the_report_is_one_offline_page_with_labels_as_text():
    rules = house(
        f'[tables.events]\nrows = [{{ roll = "any", result = "{LABELS[0]}",'
        f'effect = "", worth = 0 }}]'
    )
    page = simcore.report("journeys", rules=rules, title="<b>$x^$</b>", n=500).html
    for part in (
        "A typical journey",
        "The worst journey",
        "simcore report journeys",
        "&lt;script&gt;",
    ):
        assert part in page
    assert not re.search(r"<script|<b>|<link|src=\"(?!data:)", page)


def test_a_peril_range_makes_the_cheat_sheet():
    page = simcore.report("journeys", skill=13, peril="1..6", n=500).html
    assert "cheat sheet" in page
    assert "easy at" in page
    assert page.count("<details>") == 2
