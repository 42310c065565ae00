"""Using the page as a person does, and asking the command line the same."""

import re
from pathlib import Path

from tests.helpers import shell

#: A loaded machine can take this many milliseconds. No test waits for time to pass.
PATIENCE = 120_000

_BEGIN = """async (work) => {
  const { addressOf } = await import("./address.js");
  const { fresh } = await import("./work.js");
  const state = fresh("journeys", "");
  Object.assign(state.work, work);
  const arrived = new Promise((done) => addEventListener("popstate", done, { once: true }));
  const address = await addressOf(state);
  localStorage.clear();
  document.activeElement.blur();
  history.replaceState(null, "", "#");
  location.assign(address);
  await arrived;
}"""


def expect(locator):
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE)
    return expect(locator)


def printed_chance(system, *words, condition="days <= 7"):
    result = shell("run", system, *words, "--chance", condition)
    assert result.exit_code == 0, result.stderr
    return re.search(
        r"[Tt]he chance (?:of|that) .*? is ([\d.]+%)", " ".join(result.stdout.split())
    )[1]


class Visitor:
    def __init__(self, chromium, address):
        self.address, self.origins = address, [re.match(r"http://[^/]+/", address)[0]]
        self.context = chromium.new_context(viewport={"width": 1300, "height": 900})
        self.context.set_default_timeout(PATIENCE)
        self.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.requests, self.errors = [], []
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.context.on("weberror", lambda error: self.errors.append(str(error.error)))
        self.page = self.context.new_page()

    def begin(self, **work):
        """Follow a link to this work, with the page left open."""
        self.page.wait_for_selector("body[data-busy]")
        self.page.evaluate(_BEGIN, work)
        expect(self.page.locator("body")).to_have_attribute("data-view", "plan")
        expect(self.page.get_by_label("Game")).to_have_value(work.get("system", "journeys"))
        self.page.wait_for_selector("body:not(.unformed)")

    def forget(self, system):
        """Drop what earlier tests did to it, which the open page remembers."""
        self.begin(system=system)
        self.begin()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def box(self, label):
        """A box or a list, with any folded section around it opened."""
        others = self.page.locator(":not([type=range], #sliders *)")
        box = self.page.get_by_label(label, exact=True).and_(others)
        box.evaluate("box => box.closest('details')?.setAttribute('open', '')")
        return box

    def type(self, label, text):
        """No Enter is pressed, and the caret stays in the box."""
        self.box(label).fill(text)

    def choose(self, label, value):
        self.box(label).select_option(value)

    def edit(self, table, label, text):
        self.press("Tables")
        self.page.locator("#table").select_option(table)
        self.type(label, text)

    def upload(self, label, name, content):
        data = content.encode() if isinstance(content, str) else content
        file = {"name": name, "mimeType": "text/plain", "buffer": data}
        self.box(label).set_input_files(file)

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).click()
        return Path(started.value.path()).read_bytes()

    def saved_rules(self, write):
        return write("my-rules.toml", self.download("Download the rules"))

    def link(self):
        self.press("Share")
        self.press("Copy the link")
        self.sees("Copied.")
        return self.page.evaluate("navigator.clipboard.readText()")

    def sees(self, words, where="#dock"):
        """It is on the screen, and not only in the page."""
        found = self.page.locator(where).get_by_text(words).first
        expect(found).to_be_visible()
        if where != "#dock":
            # A reply that is still on its way would redraw it, or move it.
            self.page.wait_for_selector("body[data-busy=false]")
            found.evaluate("found => found.scrollIntoView({ block: 'center' })")
        expect(found).to_be_in_viewport()

    def has_chance(self, chance):
        expect(self.page.locator("body:not(.blocked) #badge[aria-busy=false] b")).to_have_text(
            chance
        )

    def has_no_figures(self):
        expect(self.page.locator("body.blocked")).to_be_attached()
        expect(self.page.locator("#badge b")).to_be_hidden()
        expect(self.page.locator("#chance")).to_be_hidden()
