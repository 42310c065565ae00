"""The workbench in a real browser, against the command line."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from benchmarks.browser import CHROMIUM, chromium, serving
from tests.helpers import csv_rows, shell

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="the browser tests need Chromium on the PATH"),
    pytest.mark.xdist_group("browser"),
]

#: For each system: settings, the last of them a slider, and a table's cell to change.
TRIPS = {
    "journeys": (["peril=4", "skill=12"], "events", "Row 3 effect", "delay += 3"),
    "hexcrawl": (["rush=burden < 2", "hexes=9"], "exploration", "Row 5 effect", "lost = 1"),
}


@pytest.fixture(scope="module")
def address():
    with serving() as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, address):
    context = browser.new_context(viewport={"width": 1280, "height": 1400})
    asked = []
    context.on("request", lambda request: asked.append(request.url))

    def visit(*words):
        page = context.new_page()
        page.goto(f"{address}?{'&'.join(words)}")
        return page

    yield visit
    context.close()
    assert all(url.startswith((address, "data:", "blob:")) for url in asked)


def says(page, *command, paragraph=1):
    """The page comes to show a paragraph that the command prints."""
    text = shell(*command).stdout.split("\n\n")[paragraph]
    expect(page.locator("body")).to_contain_text(" ".join(text.split()))


def settled(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def download(page, button):
    settled(page)
    with page.expect_download() as started:
        page.get_by_role("button", name=button, exact=True).click()
    return Path(started.value.path()).read_bytes()


def enter(page, label, text):
    expect(page.get_by_label(label, exact=True)).to_have_count(1)  # the old one may linger
    page.get_by_label(label, exact=True).fill(text)
    page.get_by_label(label, exact=True).press("Enter")


def choose(page, label, option):
    page.get_by_role("combobox", name=re.compile(label)).click()
    page.get_by_role("option", name=option, exact=True).click()


@pytest.mark.parametrize("system", TRIPS)
def test_plan_a_trip_and_bookmark_it(system, visit):
    (held, slid), deadline = TRIPS[system][0], ["--chance", "days <= 5"]
    page = visit(f"system={system}", held, slid, "deadline=5")
    says(page, "run", system, held, slid, *deadline)
    expect(page.locator("[data-testid=stImage] img")).to_be_visible()
    says(page, "advise", system, slid)

    name, value = slid.split("=")
    moved = f"{name}={int(value) + 1}"
    page.get_by_role("slider", name=name.capitalize()).press("ArrowRight")
    says(page, "run", system, held, moved, *deadline)
    expect(page).to_have_url(re.compile(moved))
    says(visit(page.url.partition("?")[2]), "run", system, held, moved, *deadline)


@pytest.mark.parametrize("system", TRIPS)
def test_tell_me_a_journey(system, visit):
    settings = TRIPS[system][0]
    page = visit(f"system={system}", *settings, "view=tell")
    says(page, "tell", system, *settings, "--typical", "days", paragraph=-1)
    for button, option in [("The worst one", "--worst=days"), ("Another one", "--journey=1")]:
        page.get_by_role("button", name=button).click()
        says(page, "tell", system, *settings, option, paragraph=-1)


@pytest.mark.parametrize("system", TRIPS)
def test_edit_the_tables(system, visit, write):
    settings, table, cell, effect = TRIPS[system]
    page = visit(f"system={system}", *settings, "view=edit")
    choose(page, "Table", table)
    expect(page.get_by_label("Row 1 result").first).to_have_value(re.compile("Golden|Encounter"))
    expect(page.get_by_text(re.compile(r"^(11.6|16.7)%, 1 in")).first).to_be_visible()

    settled(page)
    enter(page, cell, effect)
    expect(page.get_by_text("Before and after")).to_be_visible()
    enter(page, "Row 1 worth", "lots")
    expect(page.get_by_text("Row 1, worth: the worth 'lots' is not a number")).to_be_visible()
    expect(page.get_by_label(cell).first).to_have_value(effect)
    enter(page, "Row 1 worth", "2")
    expect(page.get_by_text("is not a number")).to_be_hidden()
    rules = write("my-rules.toml", download(page, "Download house rules"))
    assert effect in Path(rules).read_text()
    verdict = shell("compare", system, *settings, "--vs", rules).stdout.split("\n\n")[1]
    expect(page.locator("body")).to_contain_text(" ".join(verdict.split()[2:]))

    later = visit(f"system={system}", *settings, "view=edit")
    later.locator("input[type=file]").set_input_files(rules)
    expect(later.get_by_text("Before and after")).to_be_visible()
    later.get_by_text("Plan a trip").click()
    says(later, "run", system, *settings, "--rules", rules, "--chance", "days <= 7")


def test_an_uploaded_table_fills_the_grid_and_its_labels_stay_text(visit, write):
    page = visit("view=edit")
    page.locator("input[type=file]").set_input_files(write("t.csv", "roll,result\n3-18,Calm"))
    expect(page.get_by_text("no 'effect' column")).to_be_visible()
    label = "<img src=x onerror=alert(1)>"
    rows = f"roll;result;effect;worth\n3-18;{label};peril += 1;0"
    page.locator("input[type=file]").set_input_files(write("u.csv", rows))
    expect(page.get_by_label("Row 1 result").first).to_have_value(label)
    page.get_by_text("Tell me a journey").click()
    expect(page.get_by_text(label)).to_be_visible()


@pytest.mark.parametrize("system", TRIPS)
def test_take_it_away(system, visit):
    page = visit(f"system={system}", *TRIPS[system][0], "view=take")
    command = shlex.split(page.get_by_text(f"simcore run {system}").inner_text())[1:]
    assert set(TRIPS[system][0]) <= set(command)
    assert download(page, "CSV").decode() == shell(*command, "--format", "csv").stdout
    assert download(page, "Markdown").decode() == shell(*command, "--format", "markdown").stdout
    assert download(page, "Chart").startswith(b"\x89PNG")
    mean = next(row["mean"] for row in csv_rows(*command) if row["metric"] == "days")
    assert f"{float(mean):.2f}" in download(page, "HTML report").decode()


def test_the_address_cannot_name_code_or_a_path(visit, write, tmp_path):
    write("own.py", f"open({str(tmp_path / 'ran')!r}, 'w')")
    write("rules.toml", "[settings]\nperil = 9")
    page = visit(f"system={tmp_path / 'own.py'}", f"rules={tmp_path / 'rules.toml'}")
    says(page, "run", "journeys", "--chance", "days <= 7")
    expect(page.get_by_text("names a system that is not loaded")).to_be_visible()
    expect(visit("skill=x").get_by_text("its skill is not used")).to_be_visible()
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's table of sockets")
def test_it_listens_on_loopback_only(address):
    port = f":{int(address.rstrip('/').rpartition(':')[2]):04X}"
    lines = [
        line.split() for t in Path("/proc/net").glob("tcp*") for line in t.read_text().splitlines()
    ]
    listening = {line[1] for line in lines if line[1].endswith(port) and line[3] == "0A"}
    assert listening == {f"0100007F{port}"}
