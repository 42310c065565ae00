"""Takes the manual's pictures of the page. Run it as `python -m tests.screenshots`."""

import base64

from benchmarks import browser
from tests.manual import IMAGES
from tests.web.visitor import Visitor

DESKTOP, PHONE = {"width": 1180, "height": 800}, {"width": 375, "height": 700}
WIDE = {"width": 1440, "height": 760}
TUTORIAL_TRIP = {"Deadline": "9", "Skill": "13", "Peril": "4", "Days on the map": "6"}
SIDE_BY_SIDE = """<body style="margin: 0; background: #e3dcc9">
<div style="display: inline-flex; align-items: center; gap: 24px; padding: 20px">
  <img src="data:image/png;base64,{}" style="border-radius: 12px">
  <img src="data:image/png;base64,{}" style="border: 10px solid #39413f; border-radius: 32px">
</div>"""


def picture(visitor, size):
    page = visitor.page
    page.set_viewport_size(size)
    page.evaluate("document.activeElement.blur(), scrollTo(0, 0)")
    page.wait_for_timeout(1000)
    page.wait_for_selector("body[data-busy=false]:not(:has([aria-busy=true]:visible))")
    return page.screenshot()


def main():
    with browser.chromium() as chromium, browser.serving() as address:
        visitor = Visitor(chromium, address)
        visitor.page.goto(address)
        visitor.begin()
        for label, text in TUTORIAL_TRIP.items():
            visitor.type(label, text)
        both = [base64.b64encode(picture(visitor, size)).decode() for size in (DESKTOP, PHONE)]
        sheet = chromium.new_page(viewport={"width": 1700, "height": 900})
        sheet.set_content(SIDE_BY_SIDE.format(*both))
        sheet.locator("div").screenshot(path=IMAGES / "app.png")

        visitor.page.set_viewport_size(WIDE)
        visitor.begin()
        visitor.edit("events", "Row 4 roll", "10 to 11")
        visitor.type("Row 5 roll", "12 or more")
        (IMAGES / "tables.png").write_bytes(picture(visitor, WIDE))


if __name__ == "__main__":
    main()
