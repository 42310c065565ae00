"""How soon the page answers, from `simcore app` and as a site."""

import os
import statistics
import tempfile
from pathlib import Path

from benchmarks import browser
from benchmarks.timing import show
from simcore.systems import BUILT_IN

_SLIDERS = {"journeys": ("Skill", "ArrowLeft"), "hexcrawl": ("Hexes", "ArrowLeft")}
_MOVES = 5
_PRESSES = 12
_IDLE = "body[data-busy=false]"
# The page keeps its own time, so that none of it is the driver's.
_CLOCK = """
window.times = {};
addEventListener("input", () => (times.moved = performance.now()), true);
addEventListener("click", () => (times.pressed = performance.now()), true);
new MutationObserver((changes) => {
  if (changes.some(({ target }) => target.id === "table-talk" && target.ariaBusy === "false")) {
    times.played = performance.now();
  }
  if (document.getElementById("chance")) times.first ??= performance.now();
  if (document.body?.dataset.engine) times.live ??= performance.now();
  if (changes.some(({ target }) => target.id === "answer" && target.ariaBusy === "false")) {
    times.answered = performance.now();
  }
}).observe(document, { subtree: true, childList: true, attributes: true });
"""


def page():
    """The page, from a local host: opening it, moving a slider, and playing a day"""
    if not browser.CHROMIUM:
        print("  skipped: it needs Chromium on the PATH")
        return
    print(f"  the machine's load is {os.getloadavg()[0]:.1f}")
    with browser.chromium() as chromium, tempfile.TemporaryDirectory() as folder:
        with browser.serving() as address:
            _sliders("app", _opened(chromium, address), 0.2)
            _play("app", chromium, address, 0.3)
        if not browser.NPM:
            print("  skipped the site: it needs npm")
            return
        site = Path(folder) / "site"
        browser.build_site(site)
        size = sum(path.stat().st_size for path in site.iterdir())
        show("site: its size", size / 1e6, "MB", at_most=25)
        with browser.hosting(site) as address:
            tab = _opened(chromium, address)
            show("site: the first answer", tab.evaluate("times.first") / 1e3, "s")
            show("site: live", tab.evaluate("times.live") / 1e3, "s", at_most=6)
            _sliders("site", tab, 0.5)
            _play("site", chromium, address, 1)


def _opened(chromium, address):
    tab = chromium.new_page()
    tab.add_init_script(_CLOCK)
    tab.goto(address)
    tab.wait_for_selector("body[data-engine=live][data-busy=false]", timeout=120_000)
    return tab


def _sliders(where, tab, target):
    for system, (slider, key) in _SLIDERS.items():
        tab.get_by_label("Game").select_option(system)
        seconds = []
        for _ in range(_MOVES):
            tab.wait_for_selector(_IDLE, timeout=120_000)
            tab.get_by_role("slider", name=slider).press(key)
            tab.wait_for_selector("#answer[aria-busy=false]", timeout=120_000)
            seconds.append(tab.evaluate("times.answered - times.moved") / 1e3)
        what = f"{where}, {system}: of {_MOVES} moves, the"
        show(f"{what} median", statistics.median(seconds), "s", at_most=target)
        show(f"{what} slowest", max(seconds), "s")
    tab.close()


def _play(where, chromium, address, target):
    """From a press in Play to the story and its odds: a whole day, and a step to a choice."""
    tab = _opened(chromium, address)
    tab.get_by_role("button", name="Play", exact=True).click()
    for system in BUILT_IN:
        tab.get_by_label("Game").select_option(system)
        for what, stops in (("a whole day", False), ("a step, stopping at choices", True)):
            tab.get_by_label("Stop at each choice").set_checked(stops)
            seconds = []
            while len(seconds) < _PRESSES:
                tab.wait_for_selector(_IDLE, timeout=120_000)
                button = tab.locator("#table-talk :is([data-next], [data-answer], [data-again])")
                is_over = button.first.get_attribute("data-again") is not None
                button.first.click()
                tab.wait_for_selector(_IDLE, timeout=120_000)
                seconds += [tab.evaluate("times.played - times.pressed") / 1e3] * (not is_over)
            label = f"{where}, Play, {system}, {what}: the"
            show(f"{label} median", statistics.median(seconds), "s", at_most=target)
            show(f"{label} slowest", max(seconds), "s")
    tab.close()
