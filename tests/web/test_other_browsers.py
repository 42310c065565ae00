"""The page's main paths on the published site, in Firefox and in WebKit."""

import pytest

from benchmarks.browser import hosting
from tests.web import webdriver
from tests.web.visitor import printed_chance

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("site")]


@pytest.fixture(params=["firefox", "webkit"])
def you(request, tmp_path):
    with getattr(webdriver, request.param)(tmp_path) as browser:
        yield webdriver.Driver(browser, tmp_path)


def test_planning_editing_copying_downloading_and_playing_with_no_network(you, site):
    with hosting(site) as address:
        you.browser.get(address)
        you.has_chance(printed_chance("journeys"))
        you.type("#setting-peril", "5")
        you.has_chance(chance := printed_chance("journeys", "peril=5"))

        you.click("nav [data-view=trips]")
        for name, peril in (("Road", "2"), ("Forest", "5")):
            you.type("#setting-peril", peril)
            you.type("#new-trip", f"{name}\n")
        you.sees("#comparison", "Forest")

        you.click("nav [data-view=tell]")
        you.sees("#story", "Leg 1")

        you.click("nav [data-view=share]")
        you.click("#share [data-copy=markdown]")
        you.sees("#notices", "Copied.")
        assert chance in you.pasted()
        assert you.download("csv").read_text("utf-8-sig").count("\n") > 3
        assert you.download("png").read_bytes().startswith(b"\x89PNG")
        assert b"<svg" in you.download("svg").read_bytes()
        assert chance in you.download("report").read_text("utf-8")

        you.click("nav [data-view=rules]")
        you.type("#text", "[settings]\nskill = 11")
        you.has_chance(edited := printed_chance("journeys", "peril=5", "skill=11"))
        assert "skill = 11" in you.download("rules").read_text("utf-8")
        you.click("nav [data-view=tables]")
        you.find("#rows li")

        you.click("nav [data-view=play]")
        you.sees("#chance-now", edited)
        you.click("#asks-choices")
        you.click("#table-talk[aria-busy=false] [data-next]")
        you.sees("#table-talk", "True peril")
        you.click("#copy-play")
        you.until(lambda: "view=play" in you.pasted())
        link = you.pasted()
        you.find("body[data-offline=ready]")

    you.browser.get("about:blank")
    you.browser.get(link)
    you.sees("#table-talk", "True peril")
    you.click("#table-talk[aria-busy=false] [data-next]")
    you.sees("#table-talk", "Navigation check")
    assert "Leg 1" in you.download("log").read_text("utf-8")
