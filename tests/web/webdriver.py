"""Using the page in Firefox and WebKit, whose system builds speak WebDriver and not Playwright."""

import glob
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.web.visitor import PATIENCE

webdriver = pytest.importorskip("selenium.webdriver")


def _program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        # CI installs them all, so there a missing one is a failure.
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {names[0]}")
    return found


@contextmanager
def firefox(folder):
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr", "firefox")
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(folder))
    options.set_preference("browser.download.open_pdf_attachments_inline", False)
    options.set_preference("browser.download.viewableInternally.enabledTypes", "")
    with webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver"))) as driver:
        yield driver


@contextmanager
def webkit(folder):
    options = webdriver.WebKitGTKOptions()
    places = glob.glob("/usr/lib/*/webkit2gtk-4.*/MiniBrowser")  # noqa: PTH207
    options.binary_location = _program("MiniBrowser", *places)
    options.add_argument("--automation")
    with _screen() as display:
        settings = {"DISPLAY": display, "HOME": str(folder), "WEBKIT_DISABLE_DMABUF_RENDERER": "1"}
        service = webdriver.WebKitGTKService(_program("WebKitWebDriver"), env=os.environ | settings)
        with webdriver.WebKitGTK(options, service) as driver:
            yield driver


@contextmanager
def _screen():
    """WebKit has no headless mode."""
    command = [_program("Xvfb"), "-displayfd", "1", "-screen", "0", "1300x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


class Driver:
    """The few things that a visitor does, with real clicks and keys."""

    def __init__(self, browser, folder):
        self.browser, self.folder = browser, Path(folder)
        browser.set_window_size(1250, 950)

    def until(self, condition):
        from selenium.common import WebDriverException
        from selenium.webdriver.support.wait import WebDriverWait

        waiting = WebDriverWait(self.browser, PATIENCE / 1000, 0.1, [WebDriverException])
        return waiting.until(lambda _: condition())

    def find(self, selector):
        def shown():
            found = self.browser.find_elements("css selector", selector)
            return next((element for element in found if element.is_displayed()), None)

        return self.until(shown)

    def click(self, selector):
        def clicked():
            element = self.find(selector)
            self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
            element.click()
            return True

        self.until(clicked)

    def type(self, selector, text):
        self.click(selector)
        self.find(selector).send_keys(webdriver.Keys.CONTROL, "a")
        self.find(selector).send_keys(text.replace("\n", webdriver.Keys.ENTER))

    def sees(self, selector, words):
        self.until(lambda: words in self.find(selector).text)

    def has_chance(self, chance):
        self.sees("body:not(.blocked) #badge[aria-busy=false] b", chance)

    def pasted(self):
        """What the clipboard holds."""
        box = self.browser.execute_script(
            "return document.body.appendChild(document.createElement('textarea'))"
        )
        box.send_keys(webdriver.Keys.CONTROL, "v")
        text = self.until(lambda: box.get_property("value"))
        self.browser.execute_script("arguments[0].remove()", box)
        return text

    def download(self, kind):
        def files():
            return {p for p in self.folder.rglob("*") if p.is_file() and p.stat().st_size}

        before = files()
        self.click(f"[data-download={kind}]")
        return self.until(lambda: [p for p in files() - before if p.suffix != ".part"])[0]
