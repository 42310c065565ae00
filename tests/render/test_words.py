"""Summaries, stories and reports say what is so, for journeys and for other procedures."""

import re

import pytest

import simcore
from tests.helpers import house

WEATHER = house("""
name = "weather"
headline = ["storms"]
tallies = ["storms"]
settings.risk = { default = 1, min = 0, max = 6 }
rules.journey = "season"
rules.season = "storms += 1d6 <= risk"
""")


@pytest.mark.parametrize(
    ("command", "given"),
    [
        ("run", {"chance": "storms <= 0"}),
        ("sweep", {"risk": "1..3", "chance": "storms <= 0"}),
        ("tell", {"worst": "storms"}),
        ("compare", {"vs": "risk=3"}),
        ("sensitivity", {}),
        ("advise", {"risk": "1..3", "minimize": "storms"}),
    ],
)
def test_a_procedure_that_is_no_journey_does_not_arrive(command, given):
    result = getattr(simcore, command)(WEATHER, n=300, **given)
    charts = [name for name in result.charts() if name not in ("rows", "heatmap", "arrived")]
    described = "".join(repr(result.chart(name)) for name in charts)
    said = result.text() + "".join(re.findall(r"'[^']*'|\"[^\"]*\"", described))
    assert re.findall(r"(?i).{0,30}(?:arriv|journey|party|parties|deadline).{0,20}", said) == []


def test_nor_in_its_report_or_description():
    page = simcore.report(WEATHER, n=300).page(lambda chart: b"")
    assert "the median is 0, and 19 runs in 20 give 1 or less" in page
    assert not re.search(r"(?i)arriv|journey|travel", page)
    assert "arriv" not in simcore.describe(WEATHER).text()


@pytest.mark.parametrize(
    ("system", "given"),
    [
        ("journeys", {"distance": "here"}),
        ("hexcrawl", {"base_speed": 0}),
        ("journeys", {"n": 1}),
        ("journeys", {"distance": "here", "peril": "1,2"}),
    ],
)
def test_a_report_on_next_to_nothing(system, given):
    assert "<img" in simcore.report(system, **{"n": 50} | given).html


def test_the_report_leads_with_the_answer_and_folds_the_rest():
    page = simcore.report("journeys", chance="days <= 7", n=300).page(lambda chart: b"")
    shown = page.partition("<details>")[0]
    assert shown.index("The chance of arriving within 7 days is") < shown.index("<img")
    assert (shown.count("<img"), shown.count("<table"), page.count("<details>")) == (2, 1, 4)


@pytest.mark.parametrize("seed", range(4))
def test_a_typical_journey_is_typical_in_every_headline_metric(seed):
    given = {"skill": 12, "peril": 4, "n": 2_000, "seed": seed}
    medians = simcore.run("journeys", **given).summary().p50
    totals = simcore.tell("journeys", typical="days", **given).totals
    for name in ("days", "mishaps", "scenes", "critical_failures"):
        assert totals[name] == medians[name]


def test_the_worst_journey_says_at_once_if_it_never_arrived():
    story = simcore.tell("hexcrawl", terrible=True, slots=3, worst="days", n=200)
    assert "never arrived" in story.body()[0].text


def test_state_can_be_asked_for_by_its_name_alone():
    game = house('state.food = 6\ntallies = ["days"]\nrules.journey = "food -= 1d4"')
    assert simcore.run(game, metric="food", exact=True).columns()["mean"][0] == pytest.approx(3.5)
    with pytest.raises(simcore.InputError, match="Did you mean 'food'"):
        simcore.run(game, metric="fod")


def test_an_export_run_as_a_game_is_told_from_one(tmp_path):
    simcore.export("lantern", out=tmp_path / "mine.toml")
    with pytest.raises(simcore.InputError, match=r"not a whole game\. Name lantern"):
        simcore.run(str(tmp_path / "mine.toml"))


def test_a_game_with_no_table_has_no_odds(tmp_path):
    (tmp_path / "bare.toml").write_text('rules.journey = "return"')
    with pytest.raises(simcore.InputError, match="there is no table"):
        simcore.odds(str(tmp_path / "bare.toml"))


def test_sensitivity_counts_slight_changes_only_if_there_are_some():
    assert "too little" not in simcore.sensitivity(WEATHER, n=2_000).small_print()


def test_sensitivity_says_when_nobody_arrives_to_be_measured():
    stuck = simcore.sensitivity("journeys", peril=20, leg_count="live", max_legs=1, n=20)
    assert stuck.verdict().startswith("No party arrives")


def test_a_route_is_told_in_words():
    footer = simcore.run("hexcrawl", route="4:road/12", n=10).request.scene
    assert "16 hexes (4 road, 12 plain)" in footer
