"""The pipeline as a whole, on the game that docs/architecture.md follows through it."""

import re

import pytest

from simcore.compiler import program
from simcore.compiler.check import typed_game
from simcore.compiler.measure import metric
from simcore.compiler.printer import show
from simcore.compiler.watch import Watch
from tests.compiler.games import loaded, mean_of, scenario_for, solved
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
