"""One open page for `simcore app` and one for the built site, which the tests take turns at."""

import pytest

from benchmarks import browser
from simcore.web.catalog import catalog_of
from tests.web.visitor import Visitor

_SLOW = {"site": [pytest.mark.long]}


def pytest_generate_tests(metafunc):
    """A test runs on both, unless it is marked `on` one: the site's engine is slow to start."""
    if "address" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("on")
        hosts = [
            pytest.param(host, marks=[pytest.mark.xdist_group(host), *_SLOW.get(host, ())])
            for host in (mark.args if mark else ("app", "site"))
        ]
        metafunc.parametrize("address", hosts, indirect=True, scope="session")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Each host's tests go together, so that its page is opened once."""
    places = [n for n, item in enumerate(items) if "address" in getattr(item, "fixturenames", ())]
    ordered = sorted((items[n] for n in places), key=lambda item: item.callspec.params["address"])
    for place, item in zip(places, ordered, strict=True):
        items[place] = item


@pytest.fixture(scope="session")
def catalog():
    return catalog_of(["journeys"], None, None)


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


@pytest.fixture(scope="session")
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
