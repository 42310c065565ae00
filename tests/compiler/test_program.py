"""The pipeline as a whole, on the game that docs/architecture.md follows through it."""

import re

import pytest

from simcore.compiler import program
from simcore.compiler.cells import Cells
from simcore.compiler.check import typed_game
from simcore.compiler.constant_state import changing_state
from simcore.compiler.measure import metric
from simcore.compiler.printer import show
from simcore.compiler.watch import Watch
from tests.compiler.games import game, loaded, mean_of, scenario_for, solved
from tests.helpers import ROOT

PAGE = (ROOT / "docs" / "architecture.md").read_text("utf-8")
CLIMB = re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1]


def ir_of(text, **settings):
    book = loaded(text)
    trips = [scenario_for(book, **settings).stages]
    return show(program.compiled(book, trips, [metric(book, "days").asked], Watch()).stages[0])


def test_the_page_shows_the_real_ir_and_the_real_answer(monkeypatch):
    lowered, optimized = re.findall(r"```text\n(.*?)\n```", PAGE, re.DOTALL)
    assert ir_of(CLIMB) == optimized
    assert mean_of(solved(CLIMB, "days")) == pytest.approx(6)
    monkeypatch.setattr(program, "optimize", lambda *_, **__: None)
    assert ir_of(CLIMB) == lowered


def test_a_game_is_checked_once_for_all_its_scenarios():
    book = loaded(CLIMB)
    journey = typed_game(book).journey()
    assert ir_of(CLIMB, stretches=9, push=True) != ir_of(CLIMB)
    assert typed_game(book).journey() is journey


@pytest.mark.parametrize(
    ("text", "settings", "is_decided", "changing"),
    [
        ("a = choose push\nif a: b += 1\nif b > 1: c = 1", {}, False, ""),
        ("a = choose push\nif a: b += 1\nif b > 1: c = 1", {"push": True}, False, "abc"),
        ("a = choose push\nif a: b += 1", {}, True, "ab"),
        ("repeat 2:\n    if b: c = 1\n    if a: b = 1\n    a = 1d2", {}, False, "abc"),
        ("a += 0; b = a; c = size - 2", {}, False, ""),
        ("x = a and bump()", {}, False, ""),
        ("x = a and bump(); a = 1", {}, False, "ac"),
        ("x = choose push", {"push": "bump()"}, False, "c"),
    ],
)
def test_only_state_that_can_change_is_a_variable(text, settings, is_decided, changing):
    more = "[settings]\nsize = 2\n[choices]\npush = false\n[state]\na = 0\nb = 0\nc = 0"
    book = loaded(game(text, more, "bump = 'c += 1; return 1'"))
    cells = Cells(scenario_for(book, **settings).stages)
    found = changing_state(typed_game(book), cells, [], is_decided)
    assert {variable.name for variable in found} - {"x"} == set(changing)
