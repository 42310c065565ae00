"""One open page for `simcore app` and one for the built site, which the tests take turns at."""

import pytest

from benchmarks import browser
from tests.web.visitor import Visitor

HOSTS = [
    pytest.param("app", marks=pytest.mark.xdist_group("app")),
    pytest.param("site", marks=pytest.mark.xdist_group("site")),
]


@pytest.fixture(scope="session")
def chromium():
    pytest.importorskip("playwright")
    if not browser.CHROMIUM:
        pytest.skip("the browser tests need Chromium on the PATH")
    with browser.chromium() as chromium:
        yield chromium


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    if not browser.NPM:
        pytest.skip("building the site needs npm, to fetch Pyodide")
    folder = tmp_path_factory.mktemp("host") / "travel"
    browser.build_site(folder)
    return folder


@pytest.fixture(scope="session", params=HOSTS)
def address(request, chromium):
    is_app = request.param == "app"
    with browser.serving() if is_app else browser.hosting(request.getfixturevalue("site")) as at:
        yield at


@pytest.fixture(scope="session")
def regular(chromium, address):
    visitor = Visitor(chromium, address)
    visitor.page.goto(address)
    yield visitor
    visitor.context.close()


def _checked(visitor):
    assert visitor.errors == []
    own = ("data:", "blob:", *visitor.origins)
    assert [url for url in visitor.requests if not url.startswith(own)] == []


@pytest.fixture
def you(regular):
    """At the rules as written, without the seconds that starting a browser's engine takes."""
    regular.errors.clear()
    regular.page.set_viewport_size({"width": 1300, "height": 900})
    regular.begin()
    yield regular
    _checked(regular)


@pytest.fixture
def stranger(chromium, address):
    """Another browser, which has stored nothing."""
    visitor = Visitor(chromium, address)
    yield visitor
    visitor.context.close()
    _checked(visitor)
