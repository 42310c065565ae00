"""Runs the examples of the manual. `python -m tests.manual [PAGE...]` refreshes what they show.

A page's fenced blocks are run from the top, in an empty folder:

    sh           each line is a simcore command
    python       a program, which keeps its names for the page's next one
    output       what the last command or program printed. `output 2 4` is only those
                 paragraphs of it, and `output 2-4` is a range
    text, shell  not run
    any other    a file, named on its first line

A chart that an example draws is copied to docs/images, if the page shows it from there.
"""

import contextlib
import io
import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import matplotlib
from matplotlib import pyplot

from tests.helpers import ROOT, shell

matplotlib.use("agg")

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
IMAGES = ROOT / "docs" / "images"
BLOCK = re.compile(r"^```(\w+)([ \d-]*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def with_real_output(page):
    """Runs a page's examples in this folder, and returns it with what they really print."""
    names, printed = {}, ""

    def run(block):
        nonlocal printed
        kind, wanted, text = block.groups()
        if kind == "output":
            return f"```output{wanted}\n{_paragraphs(printed, wanted)}\n```"
        if kind == "python":
            with contextlib.redirect_stdout(io.StringIO()) as out:
                exec(text, names)
            printed = out.getvalue()
        elif kind == "sh":
            for line in text.splitlines():
                result = shell(*shlex.split(line)[1:])
                assert result.exit_code == 0, (line, result.stderr)
                printed = result.stdout
        elif kind not in ("text", "shell"):
            Path(re.search(r"[\w-]+\.\w+", text)[0]).write_text(text, "utf-8")
        return block[0]

    try:
        return BLOCK.sub(run, page)
    finally:
        pyplot.close("all")


def _paragraphs(printed, wanted):
    lines = [line.rstrip() for line in printed.splitlines()]
    paragraphs = "\n".join(lines).strip("\n").split("\n\n")
    chosen = []
    for span in wanted.split():
        first, _, last = span.partition("-")
        chosen += [paragraphs[number - 1] for number in range(int(first), int(last or first) + 1)]
    return "\n\n".join(chosen or paragraphs)


def pictures(page):
    """The names of the pictures that a page shows, and that its examples draw."""
    examples = "".join(text for _, _, text in BLOCK.findall(page))
    return [name for name in re.findall(r"images/([\w-]+\.png)\)", page) if name in examples]


def refresh(path):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["SIMCORE_CACHE"] = str(Path(folder) / "cache")
        shutil.copytree(ROOT / "examples", "examples")
        page = with_real_output(path.read_text("utf-8"))
        for name in pictures(page):
            shutil.copyfile(name, IMAGES / name)
    path.write_text(page, "utf-8")


if __name__ == "__main__":
    for path in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        print(path.name, flush=True)
        refresh(path)
