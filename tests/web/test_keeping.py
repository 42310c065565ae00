"""Work survives a reload, a switch of system, Back, a restart and other people's links."""

import pytest

from benchmarks import browser
from tests.web.visitor import Visitor, expect, printed_chance

SLOWER = "delay += 3"


@pytest.mark.long
def test_work_survives_a_switch_of_system_going_back_and_a_reload(you, write):
    you.forget("hexcrawl")
    you.type("Skill", "11")
    you.edit("events", "Row 3 effect", SLOWER)
    chance = printed_chance("journeys", "skill=11", "--rules", you.saved_rules(write))
    you.choose("Game", "hexcrawl")
    you.has_chance(printed_chance("hexcrawl"))
    you.choose("Game", "journeys")
    you.has_chance(chance)
    you.page.locator("#table").select_option("events")
    you.type("Row 3 effect", "delay += 9")
    you.press("Plan")
    you.page.wait_for_url("**view=plan")
    you.page.go_back()
    expect(you.box("Row 3 effect")).to_have_value("delay += 9")
    you.page.go_back()
    expect(you.box("Row 3 effect")).to_have_value(SLOWER)
    you.type("Row 3 result", "Typed just")
    you.page.keyboard.type(" now")
    you.page.reload()
    expect(you.box("Row 3 result")).to_have_value("Typed just now")
    you.has_chance(chance)


@pytest.mark.on("app")
def test_edits_that_a_link_displaces_can_be_brought_back(you):
    you.edit("events", "Row 3 result", "Theirs")
    link = you.link()
    you.edit("events", "Row 3 result", "Mine")
    you.page.goto(link)
    you.type("Skill", "9")
    you.sees("earlier edits")
    you.choose("Game", you.page.get_attribute("[label='Earlier work'] option", "value"))
    you.press("Tables")
    you.page.locator("#table").select_option("events")
    expect(you.box("Row 3 result")).to_have_value("Mine")


def test_a_saved_file_changes_nothing_until_a_restart_which_keeps_the_work(chromium, write):
    rows = '[tables.true_peril]\ndice = "1d6"\nrows = [{{ roll = "1-6", result = "A", {} }}]'
    write("house.toml", rows.format('effect = "peril += 1", worth = 0'))
    port, words = browser.free_port(), ["--rules", "house.toml"]
    with browser.serving(*words, port=port) as address:
        you = Visitor(chromium, address)
        you.page.goto(address)
        old = [printed_chance("journeys", f"skill={skill}", *words) for skill in (14, 12)]
        you.has_chance(old[0])
        write("house.toml", rows.format('effect = "peril += 2", worth = 0'))
        you.type("Skill", "12")
        you.has_chance(old[1])
    you.type("Skill", "11")
    you.sees("not answering")
    with browser.serving(*words, port=port):
        you.press("Try again")
        you.sees("not those that this")
        you.has_chance(printed_chance("journeys", "skill=11", *words))
        you.page.goto(address)
        expect(you.box("Skill")).to_have_value("11")
    you.context.close()
