"""The manual's examples run, and what it repeats from elsewhere is current."""

import re
import shlex
import shutil

import matplotlib
import pytest
from matplotlib import pyplot

import simcore
from tests.helpers import ROOT, shell

matplotlib.use("agg")

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda page: page.name
)
@pytest.mark.long
def test_the_examples_run(page, write, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    names = {}
    for kind, text in BLOCK.findall(page.read_text("utf-8")):
        if kind == "python":
            exec(text, names)
        elif kind == "sh":
            for line in text.splitlines():
                result = shell(*shlex.split(line)[1:])
                assert result.exit_code == 0, (line, result.stderr)
        else:  # a file, named on its first line
            write(re.search(r"[\w-]+\.\w+", text)[0], text)
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("system", ["journeys", "hexcrawl"])
def test_the_reference_pages_are_current(system):
    page = (ROOT / "docs" / f"{system}-reference.md").read_text("utf-8")
    assert page == simcore.describe(system).text("markdown"), "run: make reference"
