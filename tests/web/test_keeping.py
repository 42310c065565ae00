"""Work survives a reload, a switch of system, Back, a restart and other people's links."""

import json
import random
import re
from pathlib import Path

import pytest

from benchmarks import browser
from tests.web.test_rule_text import COINS
from tests.web.visitor import Visitor, expect, printed_chance

SLOWER = "delay += 3"
#: Real addresses and storage, written by the page of that release.
FROM_0_2_0 = json.loads(Path(__file__).with_name("stored_by_0_2_0.json").read_text("utf-8"))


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
    you.sees("Earlier work")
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


def earlier(you):
    return you.page.evaluate("import('./storage.js').then((m) => JSON.stringify(m.earlierWork()))")


def work_of(page):
    return page.evaluate("import('./state.js').then((m) => JSON.stringify(m.state.work))")


@pytest.mark.on("app")
def test_a_bookmark_from_before_the_edits_offers_them(you):
    you.press("Tables")
    you.page.wait_for_url("**view=tables")
    bookmark = you.page.url
    you.edit("events", "Row 3 result", "Mine")
    you.edit("threats", "Row 1 result", "Mine too")
    you.page.wait_for_url("**edits=**")
    you.page.goto(bookmark)
    you.sees("2 tables")
    you.press("Open my latest work")
    you.page.locator("#table").select_option("events")
    expect(you.box("Row 3 result")).to_have_value("Mine")


@pytest.mark.on("app")
def test_a_trip_that_is_only_settings_survives_a_friends_link(you):
    you.type("Peril", "5")
    link = you.link()
    you.type("Skill", "9")
    you.page.wait_for_url("**skill=9**")
    you.page.goto(link)
    you.type("Party", "3")
    you.sees("Earlier work")
    assert '"skill":"9"' in earlier(you)


@pytest.mark.on("app")
def test_a_notices_undo_goes_with_the_next_edit(you):
    you.edit("events", "Row 3 result", "Mine")
    you.press("Take out my edits")
    undo = you.page.locator("#dock").get_by_role("button", name="Undo")
    expect(undo).to_be_visible()
    you.type("Dice", "3d6 ")
    assert undo.count() == 0


@pytest.mark.on("app")
def test_a_friends_game_stays_in_the_list(you):
    you.begin(system="tosses", game=COINS)
    you.choose("Game", "lantern")
    you.page.reload()
    you.choose("Game", "tosses")
    expect(you.box("Tosses")).to_have_value("4")


@pytest.mark.on("app")
@pytest.mark.long
def test_rules_too_long_for_an_address_leave_no_stale_link(you):
    you.begin(system="coins", game=COINS)
    noise = random.Random(0).randbytes(800_000).hex()
    you.page.evaluate(
        "(log) => import('./state.js').then((m) => m.edit((w) => (w.log = log)))", noise
    )
    you.sees("too long for a link")
    assert you.page.url == you.address
    you.page.goto(you.address)
    you.page.wait_for_selector("body:not(.unformed)")
    assert noise in work_of(you.page)


@pytest.mark.on("app")
@pytest.mark.long
def test_safari_is_told_that_a_download_is_the_safe_copy(stranger):
    vendor = "Object.defineProperty(navigator, 'vendor', { value: 'Apple Computer, Inc.' })"
    stranger.page.add_init_script(vendor)
    stranger.page.goto(stranger.address)
    stranger.edit("events", "Row 3 result", "Mine")
    stranger.sees("after a week")


@pytest.mark.on("app")
def test_links_and_storage_of_0_2_0_open_whole(stranger):
    page = stranger.page

    def has(sample):
        page.wait_for_selector("body:not(.unformed, .blocked) #answer[aria-busy=false] #chance")
        shown = json.loads(work_of(page))
        assert shown | {"edition": ""} == sample["work"] | {"edition": ""}
        # The rules of Moving Faster have changed since, and one sample uses them.
        assert abs(float(page.inner_text("#chance")[:-1]) - float(sample["chance"][:-1])) < 1.5

    for sample in FROM_0_2_0["links"].values():
        page.goto("about:blank")
        page.goto(stranger.address + sample["address"])
        has(sample)
        expect(page.locator("#notices")).not_to_contain_text(re.compile("cut short|left out"))
    page.evaluate("(all) => Object.assign(localStorage, all)", FROM_0_2_0["storage"])
    page.goto(stranger.address)
    for sample in FROM_0_2_0["links"].values():
        stranger.choose("Game", sample["work"]["system"])
        has(sample)
    stranger.choose("Game", page.get_attribute("[label='Earlier work'] option", "value"))
    assert "Wolves, long ago" in work_of(page)


@pytest.mark.on("app")
def test_a_stored_game_gives_way_to_one_of_ours_that_has_taken_its_name(stranger):
    stored = json.dumps(FROM_0_2_0["storage"]).replace("coins", "cairn")
    stranger.page.goto(stranger.address)
    stranger.page.evaluate("(all) => Object.assign(localStorage, JSON.parse(all))", stored)
    stranger.page.reload()
    stranger.choose("Game", "my cairn")
    expect(stranger.box("Tosses")).to_have_value("3")
    stranger.choose("Game", "cairn")
    expect(stranger.box("Miles")).to_be_visible()


@pytest.mark.on("app")
@pytest.mark.long
def test_with_no_room_for_a_copy_the_stored_work_is_not_written_over(stranger):
    stranger.page.add_init_script("""const write = Storage.prototype.setItem;
      Storage.prototype.setItem = function (key, value) {
        if (key.endsWith("earlier")) throw new DOMException("Full.", "QuotaExceededError");
        write.call(this, key, value);
      };""")
    stranger.page.goto(stranger.address)
    stranger.edit("events", "Row 3 result", "Mine")
    stranger.press("Back to the rules as written")
    stranger.sees("not storing your work")
    stranger.type("Row 3 result", "Other")
    assert "Mine" in stranger.page.evaluate("JSON.stringify({ ...localStorage })")


class RandomVisitor:
    """Does whatever the page allows, in two tabs. All that it types is a number of its own."""

    def __init__(self, you, seed):
        self.you, self.random = you, random.Random(seed)
        self.tabs = [you.page, you.context.new_page()]
        #: What it has typed, and has not itself typed over.
        self.typed, self.count, self.links = set(), 0, []
        for tab in self.tabs:
            tab.goto(f"{you.address}?system=lantern&view=plan")

    def type(self, view, label, keeps=False):
        self.you.press(view)
        box = self.you.page.get_by_label(label, exact=True)
        if not (box.count() and box.is_visible()):
            return
        expect(box).to_be_editable()
        self.count += 1
        old, number = box.input_value(), f"7.{self.count:03}7"
        box.fill(f"# {number}\n{old}" if keeps else number)
        self.typed = self.typed - ({old} if not keeps else set()) | {number}

    def press_if_there(self, view, name):
        self.you.press(view)
        button = self.you.page.locator("main, header").get_by_role("button", name=name, exact=True)
        if button.count() and button.first.is_enabled():
            button.first.click()

    def upload(self, view, label, name, text):
        self.you.press(view)
        self.you.upload(label, name, text)
        self.you.sees(name)

    def choose(self):
        options = "[value=lantern], [value=cards], [label^=Your] *, [label^=Earlier] *"
        found = self.you.page.locator("#system").locator(options).all()
        self.you.choose("Game", self.random.choice(found).get_attribute("value"))

    def follow_link(self):
        self.links.append(self.you.page.url)
        self.you.page.goto(self.random.choice(self.links))

    def go_back(self):
        self.you.page.go_back()
        if not self.you.page.url.startswith(self.you.address):
            self.you.page.go_forward()

    def change_tab(self):
        self.tabs.reverse()
        self.you.page = self.tabs[0]

    def add_trip(self):
        self.you.press("Routes")
        if self.you.page.locator("#add-trip").is_visible():
            self.count += 1
            self.typed.add(name := f"7.{self.count:03}7")
            self.you.type("Name this trip", name)
            self.you.press("Add this trip")

    def act(self):
        rows = "roll,result,effect,worth\n1-6,Uploaded,,0\n"
        actions = [
            *[
                lambda: self.type("Plan", "Target"),
                lambda: self.type("Tables", "Row 1 result"),
                lambda: self.type("Rules", "Rule text", keeps=True),
                lambda: self.press_if_there("Plan", "Undo"),
                self.follow_link,
                self.change_tab,
            ]
            * 2,
            lambda: self.press_if_there("Plan", "Redo"),
            lambda: self.press_if_there("Tables", "Take out my edits"),
            lambda: self.press_if_there("Rules", "Back to the rules as written"),
            lambda: self.upload("Rules", "Upload rules", "coins.toml", COINS),
            lambda: self.upload("Tables", "Upload a table", "rows.csv", rows),
            lambda: self.you.page.reload(),
            lambda: self.press_if_there("Routes", "Remove trip 1"),
            lambda: self.press_if_there("Routes", "Open"),
            self.add_trip,
            self.go_back,
            self.choose,
        ]
        self.you.page.wait_for_selector("body:not(.unformed)")
        self.you.page.evaluate("import('./notices.js').then((m) => m.clearNotices())")
        self.random.choice(actions)()


@pytest.mark.on("app")
@pytest.mark.long
@pytest.mark.parametrize(("seed", "steps"), [(0, 12), (1, 40), (2, 40)])
def test_nothing_that_was_typed_is_ever_lost(stranger, seed, steps):
    visitor = RandomVisitor(stranger, seed)
    for step in range(steps):
        visitor.act()
        stranger.page.wait_for_selector("body:not(.unformed)")
        stored = stranger.page.evaluate("JSON.stringify({ ...localStorage })")
        assert [number for number in visitor.typed if number not in stored] == [], step
    assert visitor.typed
