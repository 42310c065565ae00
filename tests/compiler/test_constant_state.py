"""State is folded to a constant only if nothing that can be reached changes it."""

import pytest

from simcore.compiler.cells import Cells
from simcore.compiler.check import typed_game
from simcore.compiler.constant_state import changing_state
from simcore.compiler.tree import TypedStmt
from tests.compiler.games import game, loaded, scenario_for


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


def test_a_new_kind_of_statement_is_never_passed_over(monkeypatch):
    book = loaded(game("x = 1"))
    typed = typed_game(book)
    monkeypatch.setattr(typed.journey().function, "body", [TypedStmt(None)])
    with pytest.raises(NotImplementedError, match="no case for"):
        changing_state(typed, Cells(scenario_for(book).stages), [], False)
