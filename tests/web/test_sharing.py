"""Links, embeds and downloads give the figures on the screen, or say that they cannot."""

import base64
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest

from benchmarks import browser
from simcore.systems import load_system
from tests.helpers import shell
from tests.web.visitor import expect, printed_chance

MARKUP = '<img src=x onerror="alert(1)"></text><b>'


def test_downloads_are_of_what_was_just_typed_and_credit_the_author(you, write):
    you.edit("events", "Row 3 effect", "delay += 3")
    words = ["journeys", "skill=12", "--rules", you.saved_rules(write)]
    assert b"The Collaborative Gamer" in you.download("Download the rules")
    you.press("Share")
    you.type("Skill", "12")
    csv = you.download("Figures").decode()
    assert csv == shell("run", *words, "--chance", "days <= 7", "--format", "csv").stdout
    expect(you.page.locator("#command pre")).to_contain_text("skill=12")
    assert (
        shell(*shlex.split(you.page.inner_text("#command pre"))[1:], "--format", "csv").stdout
        == csv
    )
    chart = " ".join(ElementTree.fromstring(you.download("Chart SVG")).itertext())
    summary, report = (you.download(name).decode() for name in ("Summary", "Report"))
    assert all("Collaborative" in text for text in (chart, summary, report))
    assert all(printed_chance(*words) in text for text in (summary, report))
    assert re.search("skill.12", chart)
    picture = re.search(r"svg\+xml;base64,([^\"]+)", report)[1]
    assert b"<rect" in base64.b64decode(picture)
    assert you.download("Chart PNG").startswith(b"\x89PNG")


@pytest.mark.on("site")
@pytest.mark.parametrize("system", ["hexcrawl", "cards", "hex_flower"])
def test_every_game_gives_the_command_lines_bytes(you, system):
    you.begin(system=load_system(system).name)
    you.press("Share")
    csv = you.download("Figures").decode()
    command = you.page.locator("#command[aria-busy=false] pre").inner_text()
    assert shlex.split(command)[:3] == ["simcore", "run", system]
    assert shell(*shlex.split(command)[1:], "--format", "csv").stdout == csv


@pytest.mark.long
def test_the_reader_of_a_link_or_an_embed_gets_the_senders_figures(you, stranger, write):
    you.type("Skill", "13")
    you.edit("events", "Row 3 effect", "delay += 3")
    words = ["journeys", "--rules", you.saved_rules(write)]
    you.press("Share")
    you.page.wait_for_url("**view=share")
    stranger.page.goto(you.page.url)
    stranger.has_chance(printed_chance(*words, "skill=13"))
    expect(stranger.page.locator("#notices")).to_be_empty()

    you.page.get_by_label("Offer Peril").uncheck()
    expect(you.box("Embed code")).to_have_value(re.compile("sliders=skill&"))
    write("blog/index.html", you.box("Embed code").input_value())
    with browser.hosting(Path("blog").resolve()) as blog:
        stranger.page.goto(blog)
    stranger.origins.append(blog.removesuffix("blog/"))
    frame = stranger.page.frame_locator("iframe")
    expect(frame.get_by_role("slider")).to_have_count(1)
    frame.get_by_role("slider", name="Skill").press("ArrowLeft")
    expect(frame.locator("#chance")).to_have_text(printed_chance(*words, "skill=12"))
    expect(frame.get_by_role("link", name="The Collaborative Gamer")).to_be_in_viewport()


def test_an_old_bookmark_opens(stranger):
    query = "?system=Hexcrawl&amp;Hexes=9&amp;rush=burden+%3C+2&deadline=3&view=take&fbclid=x"
    stranger.page.goto(stranger.address + query)
    stranger.has_chance(
        printed_chance("hexcrawl", "hexes=9", "rush=burden < 2", condition="days <= 3")
    )
    stranger.sees("Send a link", "main")
    expect(stranger.box("Hexes")).to_have_value("9")
    expect(stranger.page.locator("#notices")).to_be_empty()
    stranger.page.goto(stranger.address + "?system=journeys&skill=1")
    stranger.sees("cut short")


@pytest.mark.parametrize(
    ("work", "message"),
    [
        ({"settings": {"skill": "lots"}}, "Skill: 'lots' is not allowed"),
        ({"settings": {"peril": "2..6"}}, "Peril: '2..6' is not allowed"),
        ({"settings": {"skil": "12"}}, "Did you mean 'skill'"),
        ({"deadline": "soon"}, "'soon' is not a number of days"),
    ],
)
def test_a_bad_address_gets_a_message_and_is_left_alone(you, work, message):
    you.begin(**work)
    opened = you.page.url
    you.sees(message)
    you.has_no_figures()
    assert you.page.url == opened


def test_a_link_cut_anywhere_or_to_an_unknown_system_says_so(you):
    you.edit("events", "Row 3 effect", "delay += 3")
    link = you.link()
    for end in (link.index("&edits="), link.index("&edits=") + 30, len(link) - 2):
        you.begin()
        you.page.goto(link[:end])
        you.sees("cut short")
        assert you.page.url == link[:end]
    you.page.goto(link.replace("system=journeys", "system=..%2Fmine.py"))
    you.sees("Unknown system")
    you.has_no_figures()


@pytest.mark.on("app")
def test_a_strangers_text_stays_text(you):
    row = {"roll": "1-6", "result": MARKUP, "effect": "", "worth": "0"}
    sheet = {"dice": "1d6", "effect": "", "deck": False, "rows": [row]}
    you.begin(tables={"true_peril": sheet})
    you.press("Journey")
    you.sees(MARKUP, "#story")
    you.press("Tables")
    you.sees(MARKUP, "#changes")
    you.begin(settings={MARKUP: MARKUP})
    you.sees("onerror")
    expect(you.page.locator("main img, #dock img")).to_have_count(0)


@pytest.mark.on("app")
@pytest.mark.long
def test_what_other_sites_add_to_an_address_blocks_nothing(you):
    you.type("Skill", "12")
    link = you.link()
    for added in ("&si=x", "?si=x", "&mibextid=x"):
        you.begin()
        you.page.goto(link + added)
        you.has_chance(printed_chance("journeys", "skill=12"))
        expect(you.page.locator("#notices")).not_to_contain_text("cut short")
    you.page.evaluate("localStorage.clear()")
    you.page.goto(f"{you.address}?si=x&share_id=y")
    you.has_chance(printed_chance("journeys"))
    you.page.goto(you.address)


@pytest.mark.on("app")
@pytest.mark.long
def test_an_embed_offers_only_sliders_that_work(you, stranger):
    you.begin(system="hexcrawl", settings={"route": "4:road/9", "forage_bonus": "1, 2, 3, 4"})
    you.press("Share")
    expect(you.box("Embed code")).to_have_value(re.compile("sliders=party%2Crations&"))
    stranger.page.goto(you.page.get_attribute("#try-embed", "href"))
    stranger.page.get_by_role("slider", name="Party").press("ArrowLeft")
    chance = printed_chance("hexcrawl", "route=4:road/9", "party=3", "forage_bonus=1/2/3")
    expect(stranger.page.locator("#chance")).to_have_text(chance)
