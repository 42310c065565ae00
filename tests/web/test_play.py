"""The Play view, as a GM uses it on a phone."""

import json

import pytest

from simcore.analysis.journey_log import JourneyLog, Step
from tests.analysis.test_journey_log import WALK
from tests.web.asking import asked
from tests.web.visitor import expect, printed_chance


@pytest.fixture
def gm(you):
    """At a walk of ten miles with three days to make it in, rolling the table's own dice."""
    you.page.set_viewport_size({"width": 390, "height": 760})
    you.begin(system="walk", game=WALK, deadline="3")
    you.press("Play")
    you.sees("Play day 1", "#table-talk")
    you.page.get_by_label("We roll our own dice").check()
    return you


def press(gm, name):
    gm.page.locator("#table-talk[aria-busy=false]").get_by_role("button", name=name).first.click()


def play_day(gm, day, hurry, march):
    for name in (f"Play day {day}", "Roll it for us", hurry, str(march)):
        press(gm, name)


def chance_now(gm):
    shown = gm.page.locator("#odds-now[aria-busy=false] #chance-now")
    gm.page.wait_for_selector("body[data-busy=false]")
    return float(shown.inner_text().rstrip("%")) / 100


def test_a_journey_is_played_undone_changed_and_downloaded(gm):
    play_day(gm, 1, "No", 1)
    gm.sees("The march: 1 miles", "#table-talk")
    assert chance_now(gm) == pytest.approx(10 / 36, abs=0.006)
    expect(gm.page.locator("#history svg").first).to_be_visible()
    press(gm, "Play day 2")
    press(gm, "Roll it for us")
    gm.sees("“Yes” gives the best chance, by 3", "#table-talk")  # 11 in 36, so 30 or 31 points
    press(gm, "Undo the last step")
    gm.sees("roll 1d20", "#table-talk")
    press(gm, "Undo the last step")
    gm.sees("Play day 2", "#table-talk")
    gm.type("To go", "1")
    gm.press("Make these changes")
    play_day(gm, 2, "No", 4)
    gm.sees("Yes", "#odds-now")
    with gm.page.expect_download() as started:
        press(gm, "Download the log")
    log = started.value.path().read_text("utf-8")
    assert "The march: 4 miles" in log
    assert "to go now 1" in log


def test_a_reload_or_a_closed_tab_loses_no_step(gm, stranger):
    play_day(gm, 1, "Yes", 3)  # the engine has yet to answer the last press
    gm.page.reload()
    gm.sees("The march: 3 miles", "#table-talk")
    stranger.page.goto(gm.link())
    stranger.press("Play")
    stranger.sees("The march: 3 miles", "#table-talk")
    press(stranger, "Play day 2")
    stranger.page.close()
    stranger.page = stranger.context.new_page()
    stranger.page.goto(stranger.address)
    stranger.press("Play")
    stranger.sees("Day 2", "#table-talk")


@pytest.mark.on("app")
def test_a_step_taken_while_the_engine_cannot_be_reached_is_played_later(gm):
    press(gm, "Play day 1")
    gm.sees("roll 1d20", "#table-talk")
    gm.page.route("**/ask", lambda route: route.abort())
    press(gm, "17")
    gm.sees("not answering", "#table-talk")
    gm.page.unroute("**/ask")
    gm.page.reload()
    gm.sees("rolls 17", "#table-talk")


@pytest.mark.on("app")
def test_a_log_that_no_longer_fits_is_kept(gm):
    play_day(gm, 1, "No", 5)
    gm.sees("Play day 2", "#table-talk")
    gm.press("Plan")
    gm.type("Miles", "12")
    gm.press("Play")
    gm.sees("no longer fits", "#table-talk")
    expect(gm.page.locator("#chance-now")).to_have_count(0)
    assert b"1d6 rolls 5" in gm.download("Download the log")
    gm.press("Put the settings back")
    gm.sees("The march: 5 miles", "#table-talk")


@pytest.mark.on("app")
def test_a_change_that_cannot_be_made_is_refused_and_the_journey_goes_on(gm):
    gm.sees("Play day 1", "#table-talk")
    gm.type("To go", "soon")
    gm.press("Make these changes")
    gm.sees("is not a number")
    play_day(gm, 1, "No", 6)
    gm.sees("Play day 2", "#table-talk")


@pytest.mark.on("app")
def test_before_setting_out_the_chance_is_that_of_run(you):
    you.press("Play")
    expect(you.page.locator("#chance-now")).to_have_text(printed_chance("journeys"))
    press(you, "Set out")
    you.sees("True peril", "#table-talk")


def changed(catalog, game, changes, **work):
    """The engine's reply to a change that is made before setting out."""
    log = JourneyLog(steps=(Step("change", changes=changes),)).text
    return asked(catalog, "play", {"system": "walk", "game": game, "log": log} | work)


@pytest.mark.parametrize(
    ("changes", "words"),
    [({"miles_left": "-1"}, "miles_left cannot be -1"), ({"pace": "0"}, "without end")],
)
def test_a_change_that_would_leave_no_odds_is_refused(catalog, changes, words):
    game = """
tallies = ["days"]
[state]
miles_left = { start = 3, min = 0 }
pace = 1
[rules]
journey = "each day while miles_left > 0: miles_left -= pace"
"""
    said = changed(catalog, game, changes)
    assert not json.loads(said["log"])["steps"]
    assert words in said["notes"][0]
    assert not said["notes"][0].startswith("From")


def test_in_a_trip_of_stages_a_count_is_said_to_be_the_stages(catalog):
    said = asked(catalog, "play", {"system": "walk", "game": WALK})
    assert "in this stage" not in said["html"]["standing"]
    game = WALK.replace("miles = 10", "miles = { default = 10, staged = true }")
    said = asked(catalog, "play", {"system": "walk", "game": game, "settings": {"miles": "3/4"}})
    assert "Days in this stage" in said["html"]["standing"]
