"""The layers import one way, and the engine knows no game."""

import ast
import re

from tests.helpers import ROOT

PACKAGE = ROOT / "simcore"
LAYERS = [
    {"errors", "version", "whole", "files", "outputs", "dice", "pools", "language"},
    {"formulas", "tables"},
    {"engine"},
    {"systems"},
    {"analysis"},
    {"views"},
    {"charts"},
    {"questions"},
    {"answers"},
    {"commands", "workbench"},
    {"cli", "__init__", "__main__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def test_each_layer_imports_only_from_those_below():
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("simcore."):
                assert LEVEL[node.module.split(".")[1]] <= LEVEL[own], (path, node.module)


def test_the_built_in_systems_use_only_the_public_engine():
    for path in (PACKAGE / "systems").glob("*/*.py"):
        imported = re.findall(r"^from (simcore\S*) import", path.read_text("utf-8"), re.MULTILINE)
        own = f"simcore.systems.{path.parent.name}"
        assert {name for name in imported if not name.startswith(own)} <= {"simcore.engine"}, path


def test_the_engine_has_no_words_from_either_game():
    words = re.compile(r"peril|mishap|navigat|gurps|\bhex|ration\b|forag|burden|\blegs?\b", re.I)
    for folder in ("engine", "formulas"):
        for path in (PACKAGE / folder).rglob("*.py"):
            assert not words.search(path.read_text("utf-8").replace("Operation", "")), path
