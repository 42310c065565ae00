"""The layers import one way, with no circles, and the engine knows no game."""

import ast
import graphlib
import re
import subprocess
import sys
from collections import defaultdict
from importlib.util import resolve_name

import pytest

from tests.helpers import ROOT

PACKAGE = ROOT / "simcore"
LAYERS = [
    {"arrays", "errors", "progress", "prose", "version"},
    {"files"},
    {"syntax"},
    {"dice"},
    {"tables"},
    {"vector"},
    {"model"},
    {"compiler"},
    {"runtime"},
    {"engine", "solvers"},
    {"systems"},
    {"stats"},
    {"analysis"},
    {"render"},
    {"charts"},
    {"questions"},
    {"results"},
    {"commands", "web"},
    {"", "cli"},
    {"__main__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def imported(source, package):
    """All that the source names in an import, wherever it stands and however it is written."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, level):
                base = resolve_name("." * level + (module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in names)
            case ast.Call(function, [name, *_]) if re.search(
                r"\b(import_module|__import__)$", ast.unparse(function)
            ):
                # Of a name that is worked out, the part that is written down.
                start = name.values[0] if isinstance(name, ast.JoinedStr) else name
                if isinstance(start, ast.Constant):
                    yield resolve_name(start.value, package).rstrip(".")


def imports_of(sources):
    """For each module, the modules of ours that it loads, with the packages above them."""
    graph = {}
    for module, (source, package) in sources.items():
        graph[module] = set()
        for name in imported(source, package):
            parts = name.split(".")
            chain = [m for n in range(len(parts)) if (m := ".".join(parts[: n + 1])) in sources]
            above = [m for m in chain[:-1] if not f"{module}.".startswith(f"{m}.")]
            graph[module] |= {*above, *chain[-1:]} - {module}
    return graph


def level(module):
    return LEVEL[f"{module}.".split(".")[1]]


def upward(graph):
    return [(a, b) for a, others in graph.items() for b in others if level(b) > level(a)]


def circle(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


@pytest.fixture(scope="module")
def sources():
    found = {}
    for path in PACKAGE.rglob("*.py"):
        *package, name = path.relative_to(ROOT).with_suffix("").parts
        module = ".".join([*package, name]).removesuffix(".__init__")
        found[module] = path.read_text("utf-8"), ".".join(package)
    return found


def test_each_layer_imports_only_from_those_below(sources):
    assert upward(imports_of(sources)) == []


def test_no_imports_go_round_in_a_circle(sources):
    assert circle(imports_of(sources)) == []


@pytest.mark.parametrize(
    "line",
    [
        "import simcore.cli",
        "import os, simcore.cli.output as output",
        "from simcore import cli",
        "from simcore.cli import *",
        "from .. import cli",
        "from ..cli.output import carry_out",
        "def late():\n    from simcore.cli import main",
        "if TYPE_CHECKING:\n    from simcore.cli import main",
        "importlib.import_module('simcore.cli')",
        "import_module(f'simcore.cli.{name}')",
        "__import__('simcore.cli.output')",
    ],
)
def test_every_form_of_import_is_caught(line):
    graph = imports_of(
        {
            "simcore": ("", "simcore"),
            "simcore.cli": ("import simcore.render.html", "simcore.cli"),
            "simcore.cli.output": ("", "simcore.cli"),
            "simcore.render.html": (line, "simcore.render"),
        }
    )
    assert ("simcore.render.html", "simcore.cli") in upward(graph)
    assert set(circle(graph)) == {"simcore.render.html", "simcore.cli"}


def test_a_class_name_has_one_meaning(sources):
    """No other class, private or not, and no alias has it."""
    classes, places = set(), defaultdict(list)
    for module, (source, _) in sources.items():
        for node in ast.parse(source).body:
            match node:
                case ast.ClassDef(name):
                    classes.add(name.lstrip("_"))
                    places[name.lstrip("_")].append(module)
                case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                    places[name.lstrip("_")].append(module)
    assert {name: places[name] for name in classes if len(places[name]) > 1} == {}


def test_figures_words_and_chart_descriptions_need_no_heavy_library():
    script = """
import sys, simcore
for result in (
    simcore.run("journeys", n=5000), simcore.sweep("journeys", peril="1,2", n=5000),
    simcore.cascades("journeys", n=5000), simcore.odds("3d6"),
):
    result.text("csv"), result.text("markdown"), result.chart()
simcore.report("journeys", n=5000).page(lambda chart: b"")
print({"pandas", "matplotlib"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT) == "set()\n"


def test_the_engine_has_no_words_from_either_game():
    words = re.compile(r"peril|mishap|navigat|gurps|\bhex|\bration|forag|burden|\blegs?\b", re.I)
    for package in ("vector", "model", "compiler", "runtime", "solvers", "engine"):
        for path in (PACKAGE / package).rglob("*.py"):
            assert not words.search(path.read_text("utf-8")), path
