"""The page shows the commands' own results."""

import re
import sys

import pytest

from simcore.systems import BUILT_IN, EXAMPLES
from tests.helpers import WORD_LADDER, shell
from tests.web.asking import asked, work_on


@pytest.mark.parametrize(
    ("work", "rungs"),
    [
        ({"system": "climb", "game": WORD_LADDER}, ["soft", "rough", "cliff"]),
        ({"settings": {"peril": "3/2"}}, [f"{n + 1}/{n}" for n in range(1, 8)]),
    ],
)
def test_a_ladder_can_be_of_words_or_of_stages(catalog, work, rungs):
    shown = re.findall(r'id="option-([^"]+)"', asked(catalog, "advice", work)["html"]["advice"])
    assert shown[: len(rungs)] == rungs


def bars(svg):
    """Each bar's colour, from left to right."""
    return re.findall(r'<rect class="fill-(\w+)"', svg)


def test_with_at_least_the_low_runs_are_the_misses_and_the_worst(catalog):
    work = {"system": "usage_die", "aim": "least", "deadline": "25"}
    colours = bars(asked(catalog, "file", work, kind="svg")["file"]["text"])
    assert (colours[0], colours[-1]) == ("late", "bar")
    assert "with the lowest" in asked(catalog, "story", work, journey="worst")["html"]["story"]


def test_a_last_bar_that_holds_late_parties_shows_them(catalog):
    svg = asked(catalog, "file", {"system": "hexcrawl"}, kind="svg")["file"]["text"]
    last = re.search(r"the last bar is (\d+)", svg)[1]
    svg = asked(catalog, "file", {"system": "hexcrawl", "deadline": last}, kind="svg")
    assert bars(svg["file"]["text"])[-3:] == ["bar", "bar", "late"]
    assert f"the last bar is {int(last) + 1}" in svg["file"]["text"]


def test_where_no_party_arrives_there_is_no_empty_chart_and_the_counts_stand(catalog):
    work = {"system": "hexcrawl", "settings": {"max_days": "2"}}
    html = asked(catalog, "plan", work)["html"]
    assert "No party arrives" in html["answer"]
    assert "<svg" not in html["answer"]
    assert re.search(r"<b>[\d.]+</b>\s*<h3>Encounters", html["trouble"])


ROUTES = [
    {"name": "Road", "work": work_on(settings={"peril": "2", "planned_days": "8"})},
    {"name": "Forest", "work": work_on(settings={"peril": "4", "planned_days": "6"})},
]


def test_routes_side_by_side_are_those_of_compare(catalog):
    words = ["peril=2", "planned_days=8", "--label", "Road", "--chance", "days <= 9"]
    words += ["--vs", "Forest: peril=4 planned_days=6"]
    file = asked(catalog, "file", {"deadline": "9"}, kind="trips-csv", trips=ROUTES)["file"]
    assert file["text"] == shell("compare", "journeys", *words, "--format", "csv").stdout
    html = asked(catalog, "comparison", {"deadline": "9"}, trips=ROUTES)["html"]["comparison"]
    printed = shell("compare", "journeys", *words).stdout
    figures = re.findall(r">([\d.]+%?)</td>", html)
    assert len(figures) >= 8
    assert [figure for figure in figures if figure not in printed] == []


def test_a_mistake_in_a_named_trip_names_it(catalog):
    trips = [*ROUTES, {"name": "Hills", "work": work_on("hexcrawl", settings={"hexes": "far"})}]
    (problem,) = asked(catalog, "comparison", trips=trips)["problems"]
    assert problem["message"].startswith("Hills: Hexes:")
    assert not problem["setting"]


def test_best_chance_never_marks_a_row_below_the_present_play(catalog):
    text = '[choices]\nrush = "hexes_left > 2 * (5 - day)"\nsoldier_on = "day >= 3"'
    work = {"system": "hexcrawl", "text": text, "deadline": "5", "settings": {"hexes": "14"}}
    rows = asked(catalog, "advice", work)["html"]["advice"].split("<li>")[1:]
    best, present = (
        float(re.search(r"share: ([\d.]+)", next(row for row in rows if mark in row))[1])
        for mark in ("best chance", "you are here")
    )
    assert best >= present


def test_the_ladder_goes_on_while_every_rung_is_sure(catalog):
    work = {"settings": {"skill": "24"}, "deadline": "20"}
    assert 'id="option-9"' in asked(catalog, "advice", work)["html"]["advice"]


@pytest.mark.long
@pytest.mark.parametrize("name", [*BUILT_IN, *EXAMPLES])
def test_every_view_answers_for_every_game(catalog, name):
    work = {"system": next(game.name for game in catalog.values() if game.named == name)}
    for ask in ("form", "plan", "advice", "story", "changes", "command"):
        said = asked(catalog, ask, work)
        assert not said.get("problems"), ask
        shown = re.sub(r"<pre.*?</pre>|<[^>]*>", " ", " ".join(said.get("html", {}).values()))
        assert not re.search(r"\bnan\b| --[a-z]|\w=\w", shown), ask


def test_every_download_carries_the_licence(catalog):
    work = {"system": "cairn", "text": "[settings]\nmiles = 12"}
    for kind in ("svg", "markdown", "report", "rules"):
        assert "CC BY-SA 4.0" in asked(catalog, "file", work, kind=kind)["file"]["text"], kind
    assert "CC BY-SA 4.0" in asked(catalog, "file", work, kind="csv")["file"]["name"]
    assert "CC BY-SA 4.0" in asked(catalog, "form", work)["form"]["credit"]


def test_a_card_is_found_without_scipy_which_a_published_page_lacks(catalog, monkeypatch):
    work = {"system": "lantern", "deadline": "9", "aim": "least", "settings": {"dim": "false"}}
    expected = asked(catalog, "strategy", work)["html"]
    monkeypatch.setitem(sys.modules, "scipy.sparse", None)
    assert asked(catalog, "strategy", work)["html"] == expected
    assert "Solved exactly" in expected["strategy"]
