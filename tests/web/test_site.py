"""The folder that `simcore site` writes."""

import json
import mimetypes
import shutil
import urllib.request
import zipfile

import pytest

from benchmarks import browser
from tests.helpers import shell
from tests.web.test_rule_text import COINS
from tests.web.visitor import Visitor, expect, printed_chance

DICE = """
from pathlib import Path
from simcore.engine import Credit, Sum, System

def toss(rows):
    rows.roll_on("sides")

system = System(
    name="dice", credit=Credit("Dice", "simcore"), settings=[], fields=[Sum("pips", "the total")],
    procedure=[toss], headline=["pips"], tables=Path(__file__).with_name("sides.toml"),
)
"""
SIDES = """
[tables.sides]
dice = "1d4"
rows = [{ roll = "1-3", result = "Low" }, { roll = "4", result = "High", effect = "pips += 1" }]
"""


@pytest.mark.long
@pytest.mark.xdist_group("site")
def test_the_first_answer_shows_before_the_engine_has_started(chromium, site):
    with browser.hosting(site) as address:
        you = Visitor(chromium, address)
        you.context.route("**/*.wasm", lambda route: None)
        you.page.goto(address)
        you.has_chance(printed_chance("journeys"))
        you.sees("you are here", "#advice")
        assert you.page.get_attribute("body", "data-engine") is None
        you.context.close()


@pytest.mark.skipif(not browser.NPM, reason="building the site needs npm, to fetch Pyodide")
@pytest.mark.long
def test_a_site_holds_your_own_systems_and_house_rules(chromium, write, tmp_path):
    write("secret/sides.toml", SIDES)
    words = [write("coins.toml", COINS), "--rules", write("more.toml", "[settings]\ntosses = 7")]
    write("again/CNAME", "mine")
    browser.build_site("again", *words, "--also", write("secret/dice.py", DICE))
    assert (tmp_path / "again/CNAME").read_text() == "mine"
    assert b"secret" not in zipfile.ZipFile("again/simcore.zip").read("catalog.json")
    with browser.hosting(tmp_path / "again") as address:
        you = Visitor(chromium, address)
        you.page.goto(address)
        you.press("Share")
        you.type("Target", "2")
        you.has_chance(printed_chance(*words, condition="heads <= 2"))
        you.choose("Game", "dice")
        expect(you.page.locator("#setting-tosses")).to_have_count(0)
        you.type("Target", "0")
        you.has_chance(printed_chance("secret/dice.py", condition="pips <= 0"))
        you.context.close()


@pytest.mark.long
@pytest.mark.xdist_group("site")
def test_it_opens_with_no_network_and_takes_up_a_new_build(chromium, site, tmp_path):
    folder = shutil.copytree(site, tmp_path / "travel")
    with browser.hosting(folder) as address:
        you = Visitor(chromium, address)
        you.page.goto(address)
        you.page.wait_for_selector("body[data-offline=ready]")
        page, manifest = folder / "index.html", folder / "simcore-site.json"
        page.write_text(page.read_text("utf-8").replace("Set it up", "Set it anew"), "utf-8")
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"index.html": "new"}))
        you.page.reload()
        you.sees("Set it anew", "main")
    you.page.close()
    you.page = you.context.new_page()
    you.page.goto(address)
    you.sees("Set it anew", "main")
    you.type("Peril", "5")
    you.has_chance(printed_chance("journeys", "peril=5"))
    you.context.close()


def test_the_preview_serves_modules_whatever_types_the_system_has_on_record(tmp_path, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_, **__: ("text/plain", None))
    (tmp_path / "pyodide.mjs").write_text("")
    with browser.hosting(tmp_path) as at, urllib.request.urlopen(f"{at}pyodide.mjs") as reply:
        assert reply.headers["Content-Type"] == "text/javascript"


def test_a_file_of_yours_is_not_written_over(write):
    write("blog/index.html", "mine")
    result = shell("site", "--out", "blog")
    assert result.exit_code == 2
    assert "index.html may hold your own work" in result.stderr


@pytest.mark.long
@pytest.mark.xdist_group("site")
def test_building_again_may_replace_the_last_build_until_it_is_edited(site, tmp_path, monkeypatch):
    again = shutil.copytree(site, tmp_path / "again")
    monkeypatch.setenv("PATH", "")  # so that it stops once the folder has been checked
    assert "needs npm" in shell("site", "--out", str(again)).stderr
    (again / "frame.css").write_text("mine")
    assert "frame.css may hold" in shell("site", "--out", str(again)).stderr


def test_without_npm_it_says_what_is_needed(write, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", "")
    result = shell("site")
    assert result.exit_code == 2
    assert "Install Node.js" in result.stderr
    assert list(tmp_path.iterdir()) == []
