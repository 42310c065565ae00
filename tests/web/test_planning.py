"""Planning a trip in the page, against the command line."""

import re

import pytest

from tests.helpers import shell
from tests.web.visitor import expect, printed_chance


@pytest.mark.long
def test_the_ladder_goes_by_the_deadline_and_marks_where_you_are(you):
    you.type("Skill", "12")
    you.type("Deadline", "5")
    rung = you.page.get_by_role("button", name=re.compile("^Peril 2 "))
    chance = printed_chance("journeys", "skill=12", "peril=2", condition="days <= 5")
    expect(rung).to_contain_text(chance)
    expect(you.page.locator("#advice [aria-current=true]")).to_contain_text("Peril 3")
    rung.click()
    you.has_chance(chance)
    expect(rung).to_contain_text("you are here")
    you.sees("deadline: within 5 days", "#answer .wide")


@pytest.mark.on("app")
def test_options_are_judged_by_the_deadline_and_taken_with_a_click(you):
    you.begin(system="hexcrawl", settings={"hexes": "6"}, deadline="2")
    now = you.page.locator("#advice [aria-current=true]")
    expect(now).to_contain_text("Plain walking")
    expect(now.locator(".chance")).to_have_text("0%")
    best = you.page.get_by_role("button", name="best chance")
    expect(best.locator(".what b")).to_have_text(re.compile("^(Rush|Soldier on)"))
    best.click()
    expect(now).to_contain_text("best chance")
    options = {"rush": "Rush", "soldier_on": "Soldier on", "scout": "Scout", "hunt": "Hunt"}
    taken = [f"{name}={you.box(label).input_value()}" for name, label in options.items()]
    chance = printed_chance("hexcrawl", "hexes=6", *taken, condition="days <= 2")
    assert float(chance[:-1]) > 90
    you.has_chance(chance)


@pytest.mark.on("app")
def test_an_unused_skill_leads_to_its_switch_and_its_list_follows_the_party(you):
    you.type("Travel skill", "16, 15, 15, 8")
    you.page.locator(".control:has(#setting-travel_skill)").get_by_text("Make it count").click()
    you.has_chance(printed_chance("journeys", "move_faster=yes", "travel_skill=16/15/15/8"))
    you.type("Party", "5")
    you.sees("played as 16, 15, 15, 8, 8", "#answer")
    words = ["move_faster=yes", "party=5", "travel_skill=16/15/15/8/8"]
    you.has_chance(printed_chance("journeys", *words))


@pytest.mark.on("app")
def test_only_if_opens_empty_with_an_example(you):
    you.begin(system="hexcrawl")
    you.choose("Hunt", "Only if…")
    box = you.box("Hunt: your own condition")
    expect(box).to_be_focused()
    expect(box).to_have_value("")
    example = box.get_attribute("placeholder").removeprefix("For example: ")
    you.page.keyboard.type(example)
    you.has_chance(printed_chance("hexcrawl", f"hunt={example}"))


@pytest.mark.on("app")
def test_changed_settings_stay_in_sight(you):
    you.type("Research", "2")
    you.press("Tables")
    you.sees("Research", "#chips")
    you.has_chance(printed_chance("journeys", "research=2"))
    you.press("Reset Research")
    you.has_chance(printed_chance("journeys"))


@pytest.mark.on("app")
def test_a_stale_answer_never_replaces_a_newer_one(you):
    you.choose("Distance", "very_far")
    you.type("Peril", "10")
    you.page.get_by_role("slider", name="Peril").press("Home")
    you.choose("Distance", "far")
    you.page.get_by_role("slider", name="Peril").press("ArrowRight")
    you.page.wait_for_selector("body[data-busy=false]")
    assert you.page.inner_text("#chance") == printed_chance("journeys", "peril=2")


def test_a_told_journey_is_the_command_lines_and_can_be_linked(you):
    you.press("Journey")
    you.press("The worst")
    expect(you.page.locator("#tell-worst")).to_have_attribute("aria-pressed", "true")
    you.press("Copy a link to it")
    you.sees("Copied.")
    link = you.page.evaluate("navigator.clipboard.readText()")
    you.begin()
    you.page.goto(link)
    told = " ".join(shell("tell", "journeys", "--worst", "days").stdout.split())
    expect(you.page.locator("#story")).to_be_visible()
    lines = you.page.locator("#story[aria-busy=false] li").all_inner_texts()
    assert len(lines) > 10
    assert [line for line in lines if " ".join(line.split()) not in told] == []


def test_on_a_phone_all_is_labelled_and_nothing_is_clipped(you):
    you.page.set_viewport_size({"width": 360, "height": 740})
    you.edit("events", "Row 3 effect", "delay += 1")
    for cell in ("roll", "result", "effect", "worth"):
        you.sees(cell, "#row-3")
    sticking_out = """() => [...document.querySelectorAll("main *, header *")]
      .filter((e) => e.checkVisibility() && !e.closest("svg, h1, #badge"))
      .filter((e) => e.getBoundingClientRect().right > innerWidth).map((e) => e.outerHTML)"""
    unnamed = """() => [...document.querySelectorAll("input, select, textarea")]
      .filter((e) => !e.labels.length && !e.ariaLabel).map((e) => e.outerHTML)"""
    for view in ("Tables", "Plan", "Routes", "Journey", "Rules", "Share"):
        you.press(view)
        you.page.wait_for_selector("body[data-busy=false]")
        you.page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
        assert you.page.evaluate(sticking_out) == [], view
    assert you.page.evaluate(unnamed) == []
    you.page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = false))")


@pytest.mark.on("app")
def test_the_maps_days_stay_days_when_the_distance_changes(you):
    you.type("Days on the map", "10")
    you.type("Deadline", "14")
    you.choose("Distance", "very_far")
    words = ["planned_days=10", "distance=very_far"]
    you.has_chance(printed_chance("journeys", *words, condition="days <= 14"))
    you.sees("days", ".control:has(#setting-planned_days) .unit")


@pytest.mark.on("app")
@pytest.mark.long
def test_a_route_is_built_from_stretches_or_typed_as_it_is_said(you):
    you.begin(system="hexcrawl", deadline="3")
    you.type("Hexes", "4")
    you.press("+ Add a stretch")
    you.box("Stretch 1: Road").check()
    you.press("+ Add a stretch")
    you.page.keyboard.type("3")
    you.sees("7 hexes in all", "#settings")
    you.has_chance(printed_chance("hexcrawl", "route=4:road/3", condition="days <= 3"))
    you.type("Route", "2 hexes of Very Familiar desert, 6 wilderness")
    expect(you.box("Stretch 1: Desert")).to_be_checked()
    expect(you.box("Stretch 2: hexes")).to_have_value("6")
    route = "route=2:desert+very_familiar/6"
    you.has_chance(printed_chance("hexcrawl", route, condition="days <= 3"))
    you.press("Stretch 1: remove")
    you.press("Stretch 1: remove")
    you.has_chance(printed_chance("hexcrawl", "hexes=4", condition="days <= 3"))


@pytest.mark.on("app")
def test_a_mistake_in_a_stage_names_it_and_opens_it(you):
    you.begin(settings={"peril": "3/lots/2"})
    you.sees("Peril, stage 2")
    expect(you.box("Peril")).to_have_value("lots")
    you.press("Stage 3")
    you.press("Go to the setting")
    expect(you.box("Peril")).to_have_value("lots")


@pytest.mark.on("app")
def test_a_trip_is_built_in_stages(you):
    you.type("Peril", "2")
    you.type("Research", "1")
    you.press("+ Add a stage")
    expect(you.page.locator("#stage-1")).to_be_focused()
    you.type("Peril", "5")
    you.choose("Distance", "nearby")
    words = ["peril=2/5", "distance=far/nearby", "research=1"]
    you.has_chance(printed_chance("journeys", *words))
    expect(you.box("Research")).to_have_value("0")
    you.press("Stage 1")
    you.press("Remove this stage")
    you.has_chance(printed_chance("journeys", "peril=5", "distance=nearby"))


def test_the_advised_play_is_the_command_lines_and_one_click_adopts_it(you, write):
    you.begin(system="lantern", deadline="9", aim="least", settings={"dim": "false"})
    goal = ["--maximize", "chance(turns >= 9)", "-n", "100000", "--out", "play.toml"]
    advised = " ".join(shell("strategy", "lantern", "dim=false", *goal).stdout.split())
    you.press("Find a good way to play")
    verdict = you.page.locator("#strategy:has([data-adopt]) > p").first.inner_text()
    assert verdict.partition(". ")[0] in advised
    you.press("Play this way")
    you.sees("plays by this card", "#strategy-aim")
    expect(you.page.locator("#setting-dim :checked")).to_have_text("By the card")
    you.has_chance(printed_chance("lantern", "--rules", "play.toml", condition="turns >= 9"))
    you.sees("With changed rules", "#chips")
    you.page.locator("#dock").get_by_role("button", name="Undo").click()
    you.has_chance(printed_chance("lantern", "dim=false", condition="turns >= 9"))


@pytest.mark.long
def test_trips_of_two_games_are_named_compared_and_kept(you):
    you.forget("hexcrawl")
    you.press("Routes")
    you.type("Peril", "5")
    you.type("Name this trip", "Forest")
    you.press("Add this trip")
    you.choose("Game", "hexcrawl")
    you.type("Hexes", "13")
    you.type("Name this trip", "Moor")
    you.press("Add this trip")
    row = you.page.locator("#comparison tr", has_text="within 7 days")
    expect(row.locator("td")).to_have_count(3)
    expected = [printed_chance("journeys", "peril=5"), printed_chance("hexcrawl", "hexes=13")]
    for shown, printed in zip(row.locator("td").all_inner_texts()[1:], expected, strict=True):
        assert float(shown[:-1]) == pytest.approx(float(printed[:-1]), abs=0.06)
    assert you.download("Save chart").startswith(b"\x89PNG")
    you.press("Open")
    expect(you.box("Peril")).to_have_value("5")
    you.type("Peril", "1")
    you.page.locator("#named-trips li").first.get_by_text("Save changes here").click()
    you.sees("peril 1", "#comparison")
    you.press("Copy a link")
    you.sees("Copied.")
    link = you.page.evaluate("navigator.clipboard.readText()")
    assert "Moor" in you.page.evaluate("JSON.stringify({ ...localStorage })")
    you.begin()
    you.page.goto(link)
    expect(you.box("Name of trip 2")).to_have_value("Moor")
    you.sees("hexes 13", "#comparison")


@pytest.mark.on("app")
def test_the_list_of_games_keeps_its_room_at_every_width(you):
    for width in (320, 900, 1210, 1290):
        you.page.set_viewport_size({"width": width, "height": 800})
        assert you.page.locator("#system").bounding_box()["width"] > 100, width
        assert you.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), width
