"""The manual's examples run, and what it shows of their output is current."""

import re
import shutil
from pathlib import Path

import pytest

import simcore
from tests import manual
from tests.helpers import ROOT

TEXTS = {page: page.read_text("utf-8") for page in [*manual.PAGES, ROOT / "CHANGELOG.md"]}
each_page = pytest.mark.parametrize("page", TEXTS, ids=lambda page: str(page.relative_to(ROOT)))
NOTES = """# Wet season
## Sky
| d2 | Sky |
|---|---|
| 1 | Rain |
| 2 | Fog |

^river
"""


def anchors(path):
    prose = manual.BLOCK.sub("", path.read_text("utf-8"))
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.long
@each_page
def test_the_examples_run_and_print_what_is_shown(page, write):
    shutil.copytree(ROOT / "examples", "examples")
    assert manual.with_real_output(TEXTS[page]) == TEXTS[page], "run: make manual"
    assert [name for name in manual.pictures(TEXTS[page]) if not Path(name).exists()] == []


@pytest.mark.long
@pytest.mark.parametrize("page", ["README.md", "docs/table-files.md"])
def test_the_commands_in_a_table_run(page, write):
    text = TEXTS[ROOT / page]
    write("notes.md", NOTES)
    files = [block[0] for block in manual.BLOCK.finditer(text) if block[1] == "markdown"]
    commands = re.findall(r"\| `(simcore [^`]+)` \|", text)
    assert commands
    manual.with_real_output("\n".join([*files, "```sh", *commands, "```"]))


def test_stale_output_is_replaced(write):
    page = "```python\nprint(*'abcd', sep=2 * chr(10))\n```\n```output 1 3-4\n{}\n```"
    assert manual.with_real_output(page.format("stale")) == page.format("a\n\nc\n\nd")


@each_page
def test_links_lead_somewhere(page):
    broken = []
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", TEXTS[page]):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{name}#{anchor}")
    assert broken == []


def test_only_the_page_on_architecture_sends_its_reader_to_the_source():
    linking = {page.name for page in TEXTS if re.search(r"\]\((\.\./)?simcore/", TEXTS[page])}
    assert linking <= {"architecture.md"}


def test_the_index_lists_every_page():
    index = TEXTS[ROOT / "docs" / "README.md"]
    assert [p.name for p in manual.PAGES if p.name != "README.md" and p.name not in index] == []


@pytest.mark.parametrize("system", ["journeys", "hexcrawl"])
def test_the_reference_pages_are_current(system):
    page = TEXTS[ROOT / "docs" / f"{system}-reference.md"]
    assert page == simcore.describe(system).text("markdown"), "run: make manual"
