"""Formulas, and the effects of tables."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simcore
from simcore import InputError
from simcore.compiler.measure import quantity
from simcore.runtime.runner import play_block
from simcore.syntax import ast
from simcore.syntax.parser import parse_rule
from simcore.syntax.source import Text
from tests.compiler.games import game, loaded, scenario_for
from tests.helpers import every_leg, house

A = [100, -7, 0]
BOOK = loaded(game("", "[settings]\na = 0\nhexes_left = 3"))


def value(text):
    """In one batch, where `a` is a column of single bytes."""
    measure = quantity(BOOK, text)
    scenarios = [scenario_for(BOOK, a=a) for a in A]
    return play_block(scenarios, range(1), 0, [measure])[measure].tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a * a * a", [1_000_000, -343, 0]),
        ("a + a", [200, -14, 0]),
        ("-a // 2 + a % 3", [-49, 5, 0]),
        ("min(a, 5, Hexes Left) + max(a, 1)", [103, -6, 1]),
        ("-8 < a <= 0", [False, True, True]),
        ("a = 0 or not hexes-left ≥ 3", [False, False, True]),
        ("a != 0 and 100 // a = 1", [True, False, False]),
        ("a / 200 >= 50%", [True, False, False]),
        ("(a > 0) + (a > 1) + 007", [9, 7, 7]),
    ],
)
def test_arithmetic(text, expected):
    assert value(text) == expected


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("9**9**9", "no powers"),
        ("1 // a", "divides by zero"),
        ("a * 1e15 * 10", "too big"),
        ("hexs_left", "Did you mean 'hexes_left'"),
        ("(a + 1", "brackets"),
        ("a +", "breaks off"),
        ("__import__('os')", "unknown rule or function"),
        ("a.real", "a number, where a result"),
        ("exec(a)", "unknown rule or function"),
        ("a if a", "needs its else"),
        ("(" * 300 + "1" + ")" * 300, "breaks off|nested"),
        ("-" * 200 + "a", "nested"),
        ("1+" * 600 + "1", "too long"),
    ],
)
def test_refusals(text, says):
    with pytest.raises(InputError, match=says):
        value(text)


TERMS = st.recursive(
    st.sampled_from(["a", "hexes_left"]) | st.integers(0, 300).map(str),
    lambda inner: st.tuples(inner, st.sampled_from(["+", "-", "*", "//", "%", "<"]), inner).map(
        lambda parts: f"({' '.join(parts)})"
    ),
    max_leaves=5,
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(TERMS)
def test_narrow_arrays_give_what_python_does(text):
    try:
        expected = [eval(text, {"a": a, "hexes_left": 3}) for a in A]
    except ZeroDivisionError:
        with pytest.raises(InputError, match="divides by zero"):
            value(text)
    else:
        assert value(text) == expected


@pytest.mark.parametrize(
    ("effect", "says"),
    [
        (
            "dealy += 1",
            "house.toml, table events, row 1.*: unknown name 'dealy'. Did you mean 'delay'",
        ),
        ("roll threts", "Did you mean 'threats'"),
        ("extra_evnt", "Did you mean 'extra_event'"),
        ("delay +1", r"Write delay \+= 1"),
        ("delay += days", "is a result"),
        ("skill += 1", "is a setting"),
        ("delay += 1 / 2", "Use //"),
        ("delay += 9999999d9999999", "cannot be rolled"),
        ("delay += 1 // (peril - peril)", "row 1.*: .* divides by zero"),
        ("roll events", "without end"),
        ("extra_event", "without end"),
        ("peril = peril * peril * peril * peril + 9", "too big"),
        ("delay += 999999999999999", "delay grows too big"),
    ],
)
def test_a_bad_effect_is_named(effect, says):
    with pytest.raises(InputError, match=says):
        simcore.run("journeys", n=100, rules=every_leg(effect))


def test_tables_that_multiply_their_rolls_are_stopped(monkeypatch):
    monkeypatch.setattr("simcore.runtime.batch.MAX_STEPS", 100_000)
    row = '[tables.{}]\ndice = "d1"\nrows = [{{ roll = "1", effect = "{}", worth = 0 }}]\n'
    text = row.format("true_peril", "roll t0") + row.format("t40", "delay += 1")
    text += "".join(row.format(f"t{n}", f"roll t{n + 1}; roll t{n + 1}") for n in range(40))
    with pytest.raises(InputError, match="without end"):
        simcore.run("journeys", n=10, rules=house(text))


@pytest.mark.parametrize("amount", [100, 30_000, 2_000_000_000, 10**13])
@pytest.mark.parametrize("exact", [False, True])
def test_a_tally_outgrows_its_type_without_wrapping(amount, exact):
    rules = every_leg(f"gold += {amount}; next_survival -= {amount}", ["gold"])
    trip = simcore.run("journeys", rules=rules, exact=exact, n=2_000, metric="gold", peril=1)
    assert trip.chance(f"gold >= legs * {amount} and gold % {amount} == 0") == pytest.approx(1)


def test_a_table_that_sometimes_rolls_itself_gives_the_geometric_mean():
    rules = house(
        '[tables.true_peril]\ndice = "d6"\nrows = [{ roll = "1-4", effect = "", worth = 0 },'
        '{ roll = "5-6", effect = "traps += 1; roll true_peril", worth = 0 }]'
    )
    for exact, within in ((True, 1e-7), (False, 0.012)):
        trip = simcore.run("journeys", distance="here", rules=rules, exact=exact, metric="traps")
        assert trip.summary().loc["traps", "mean"] == pytest.approx(0.5, abs=within)


def statement(text, *names):
    (parsed,) = parse_rule(Text(text), {"hp", *names})
    return parsed


HP = ast.NameExpr("hp")
LEAST_HP = ast.OpExpr(("-",), (ast.NumberExpr(0), HP))


@pytest.mark.parametrize(
    ("heading", "which", "test", "by"),
    [
        ("each traveller if hp", "each", HP, None),
        ("random traveler if hp", "random", HP, None),
        ("first traveller if hp by highest hp", "first", HP, HP),
        ("first traveller by lowest hp", "first", None, LEAST_HP),
        ("first traveller by lowest(hp)", "first", None, LEAST_HP),
        ("first traveller by lowest (hp)", "first", None, LEAST_HP),
    ],
)
def test_the_forms_of_for(heading, which, test, by):
    parsed = statement(f"for {heading}: remove traveller")
    assert parsed == ast.ForStmt(which, test, by, (ast.RemoveStmt(),))


def test_a_file_s_own_name_beats_a_new_word():
    assert statement("for each traveller by lowest: hp = 1", "lowest").by == ast.NameExpr("lowest")
    assert (
        statement("for each traveller by lowest -hp: hp = 1", "lowest").by.parts[0].name == "lowest"
    )
    assert statement("for each traveller by lowest hp: hp = 1", "lowest_hp").by.name == "lowest_hp"
    assert statement("remove traveller", "remove_traveller").name.name == "remove_traveller"
    assert statement("remove += 1", "remove").target.name == "remove"
    assert statement("hp = d6r1", "d6r1").amount == ast.NameExpr("d6r1")
    assert statement("for random traveller: hp = 1", "random_traveller").which == "random"


@pytest.mark.parametrize(
    ("text", "says", "mended"),
    [
        (
            "for each traveller by hp if hp: x",
            "if before the by",
            "for each traveller if hp by hp: x",
        ),
        ("for each traveller where hp: x", "write if", "for each traveller if hp: x"),
        ("for random traveller by hp: x", "Leave out the by", "for random traveller: x"),
        ("for a random traveller: x", "for random traveller:", "for random traveller: x"),
        (
            "for first traveller by lowest: x",
            "by lowest hunger",
            "for first traveller by lowest hp: x",
        ),
        ("if hp in ('a', 'b'): x", "hp == 'a' or hp ==", "if hp == 'a' or hp == 'b': x"),
        ("kill traveller", "Write remove traveller", "remove traveller"),
        ("hp = 2d6r<2", "r<=1 if it does not", "hp = 2d6r<=1"),
        ("hp = 1 + 5d6cs>=5", r"count\(5d6 >= 5\)", "hp = 1 + count(5d6 >= 5)"),
        ("hp = {d8!,d6!}kh1", r"max\(d8!, d6!\)", "hp = max(d8!, d6!)"),
    ],
)
def test_the_advice_for_a_statement_works(text, says, mended):
    with pytest.raises(InputError, match=says):
        statement(text)
    statement(mended)
