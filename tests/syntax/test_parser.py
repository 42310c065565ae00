"""Formulas, and the effects of tables."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simcore
from simcore import InputError
from simcore.compiler.measure import quantity
from simcore.runtime.runner import play_block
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
