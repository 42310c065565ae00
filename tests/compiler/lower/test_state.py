"""Changes to state: `after` rules, bounds that move, peaks, and what stages hand on."""

from pathlib import Path

import pytest

import simcore
from simcore import InputError
from simcore.analysis.narration import told
from tests.compiler.games import check, check_odds, game, loaded, played, scenario_for

PARTY = "[settings]\nparty = 4\n"


@pytest.mark.parametrize("change", ["hp -= 1", "cap -= 1", "for each traveller: hp -= 1"])
def test_each_traveller_has_their_own_luck_in_an_after_rule(change):
    state = "[state]\ncap = 5\nhp = { start = 5, max = 'cap', each = true, after = 'check' }"
    text = game(change, PARTY + state, "check = 'x += 1d2 == 1'")
    check_odds(text, {n: ways / 16 for n, ways in enumerate([1, 4, 6, 4, 1])})


@pytest.mark.parametrize("change", ["hp -= damage", "hp = hp", "hp = 5", "hp += 0 * 1d6"])
def test_after_is_played_even_if_nothing_changes(change):
    more = "[settings]\ndamage = 0\n[state]\nhp = { start = 5, after = 'check' }"
    check(game(change, more, "check = 'x += 1'"), 1)


@pytest.mark.parametrize("step", ["a += 1", "up", "roll more", "b += 1"])
def test_an_after_rule_is_not_entered_from_within_itself(step):
    more = "[state]\na = { after = 'own' }\nb = { after = 'up' }\n"
    more += "[tables.more]\ndice = 'd1'\nrows = [{ roll = 1, effect = 'up' }]"
    rules = f"own = 'if a < 9: {step}'\nup = 'a += 1'"
    check(game("a += 1; x = a; a += 1; x += 10 * a", more, rules), 42)


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("cap -= 4; x = hp", 6),
        ("cap -= 4; cap += 4; x = hp", 6),
        ("cap -= 4; hp -= 1; x = hp", 5),
        ("cap -= 4; x = spare", 3),
        ("y += 3; x = dread", 3),
        ("cap += 4; cap -= 5; cap -= 0; x = seen", 10),
        ("for each traveller if traveller > 2: own = 0\nx = total(under)", 1 + 2),
        ("own -= 1; x = total(under) + 10 * total(least)", 6),
        ("cap = 2; x = total(own)", 1 + 2 + 2 + 2),
    ],
)
def test_state_stays_within_a_bound_that_moves(text, x):
    state = """[state]
cap = 10
hp = { start = 10, max = "cap", after = "look" }
spare = { start = 5, max = "half" }
dread = { min = "y" }
own = { start = "traveller", max = "cap", each = true }
under = { start = 9, max = "own", each = true }
least = { start = 9, max = "lowest(own)", each = true }
seen = 0
[formulas]
half = "hp // 2"
"""
    check(game(text, PARTY + state, "'look(was)' = 'seen += was'"), x)


@pytest.mark.parametrize(
    ("text", "peak"),
    [
        ("worst = 5; worst = 1", 5),
        ("worst = 5; worst -= 2", 5),
        ("worst += 2; worst = 0; worst += 1; worst += 2; worst = 0", 3),
        ("worst = 4; worst = max(worst, 2)", 4),
    ],
)
def test_a_peak_is_the_highest_value_that_it_was_given(text, peak):
    tallies = "[tallies]\nworst = { highest = true }\nx = {}"
    check(f"[rules]\njourney = '{text}; x = worst'\n{tallies}", 11 * peak, "10 * worst + x")


STAGED = """
[settings]
cap = { default = 10, staged = true }
[state]
food = { start = "cap", min = 0, max = "cap" }
mood = 1
[stages]
carried = ["food"]
[metrics]
left = "food"
pace = "y / x"
moods = "mood"
costs = "cap * x"
cost_each = "costs / x"
"""


@pytest.mark.parametrize(
    ("text", "caps", "left"),
    [("x = 1; food -= 1", "10/3", 3), ("x = 1", "10/3", 3), ("x = 1", "10/3/10", 3)],
)
def test_carried_state_keeps_to_each_stage_s_bounds(text, caps, left):
    check(game(text, STAGED), left, "left", cap=caps)


@pytest.mark.parametrize(
    ("metric", "value"), [("pace", 10), ("left", 7), ("moods", 3), ("costs", 60), ("cost_each", 10)]
)
def test_only_a_metric_that_rests_on_its_stage_is_added_up(metric, value):
    check(game("x += 2; y += 20; food -= 1", STAGED), value, metric, cap="10/10/10")


def test_the_party_is_neither_state_nor_staged():
    with pytest.raises(InputError, match="remove traveller"):
        loaded(game("party -= 1", PARTY))
    with pytest.raises(InputError, match="Delete this state"):
        loaded(game("for each traveller: x += 1", PARTY + "[state]\nparty = 'party'"))
    with pytest.raises(InputError, match="same party"):
        played(game("x = 1", "[settings]\nparty = { default = 2, staged = true }"), party="2/3")


@pytest.mark.parametrize("own", ["", "effect = 'x += 1; return'"])
def test_a_row_that_returns_is_told(own):
    table = f"[tables.t]\ndice = 'd1'\n{own}\nrows = [{{ roll = 1, effect = 'x += 1; return' }}]"
    text = game("for each traveller:\n    if traveller == 1: roll t", PARTY + table)
    assert told(scenario_for(loaded(text)), 0, 0).totals["x"] == 1


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("highest(top) + 10 * total(top)", 2 + 10 * 4),
        ("total(hp * x)", 2 * (6 + 7)),
        ("lowest(share) + share", 3 + 3.5),
        ("total(1d1 * x) + travellers", 4 + 2),
    ],
)
def test_a_reading_over_the_party_is_of_the_whole_trip(formula, value):
    text = f"""
[settings]
party = 3
leg = {{ default = 1, staged = true }}
[tallies]
x = {{}}
top = {{ highest = true }}
[state]
hp = {{ start = "6 + traveller", each = true }}
[formulas]
share = {{ value = "hp / x", each = true }}
[metrics]
figure = "{formula}"
[stages]
carried = ["hp"]
[rules]
journey = "x += 1; top += 2; hp -= 1; for each traveller if traveller == 1: remove traveller"
"""
    check(text, value, "figure", leg="1/1")


# Whole games on which 0.2.0 gave a wrong figure, or crashed

FAULTS = Path(__file__).parent / "faults"


def text(name):
    return (FAULTS / f"{name}.toml").read_text()


@pytest.mark.parametrize(
    ("name", "settings", "figures"),
    [
        ("after-zero", {}, {"checks": 1}),
        ("after-own", {}, {"x": 2}),
        ("after-own-helper", {}, {"x": 2}),
        ("carried-bound", {"cap": "10/3"}, {"left": 3}),
        ("falling-bound", {}, {"left": 6}),
        ("peak", {}, {"worst": 5}),
        ("stage-ratio", {"peril": "1/1/1"}, {"pace": 10, "food_left": 17, "starving": 1}),
        ("tell-return", {}, {"loot": 1}),
    ],
)
def test_a_sure_figure(name, settings, figures):
    for formula, value in figures.items():
        check(text(name), value, formula, **settings)


@pytest.mark.parametrize(
    ("name", "settings", "means"),
    [("after-zero", {"damage": "0..2"}, [1, 1, 1]), ("carried-bound", {"cap": "10/3,9/9"}, [3, 7])],
)
def test_a_sweep_agrees(name, settings, means):
    swept = simcore.sweep(FAULTS / f"{name}.toml", n=9, **settings).summary()
    assert swept.query("metric != 'arrived'")["mean"].tolist() == means


def test_odds():
    check_odds(text("after-dice"), {0: (5 / 6) ** 4, 1: 1 - (5 / 6) ** 4}, "faints >= 1")
    check_odds(text("rows-without-rolls"), {0: 0.5, 1: 0.5}, "wet")


def test_one_save_is_played_as_written_with_a_note():
    check(text("one-save"), 0, "tired", con="10/0/0/0")
    assert "for each traveller" in loaded(text("one-save")).notes[0]


@pytest.mark.parametrize(("name", "party"), [("party-state", 4), ("staged-party", "2/3")])
def test_a_party_that_changes_is_refused(name, party):
    with pytest.raises(InputError, match="remove traveller"):
        simcore.run(FAULTS / f"{name}.toml", party=party)


def staged(metric):
    return f"""
tallies = ["days", "miles"]
[settings]
party = 2
pace = {{ default = 1, staged = true }}
[state]
hp = {{ start = 9, each = true }}
[stages]
carried = ["hp"]
[metrics]
figure = "{metric}"
[rules]
journey = "days += 2; miles += 20 * pace; hp -= 1"
speed = "return per(miles, days)"
"per(a, b)" = "if b == 0: return 0\\nlet own = a\\nown += 6\\nreturn own / b"
effort = "return pace * days"
health = "let sum = 0\\nfor each traveller: sum += hp\\nreturn sum"
"scaled(by)" = "return hp * by"
thrice = "let sum = 0\\nrepeat 3: sum += miles\\nreturn sum"
"times(n)" = "return 0 if n == 0 else miles + times(n - 1)"
"""


@pytest.mark.parametrize(
    ("metric", "value"),
    [
        ("speed()", 21),
        ("effort()", 12),
        ("health()", 12),
        ("health() / days", 2),
        ("total(scaled(days))", 72),
    ],
)
def test_a_rule_that_a_metric_plays_joins_stages_as_a_formula_would(metric, value):
    check(staged(metric), value, "figure", pace="1/2/3")


@pytest.mark.parametrize("metric", ["thrice()", "times(3)"])
def test_a_loop_over_the_totals_of_stages_is_refused(metric):
    check(staged(metric), 60, "figure")
    with pytest.raises(InputError, match="only when it is over"):
        check(staged(metric), 360, "figure", pace="1/2/3")


CARRIED = """
tallies = ["lost"]
[settings]
start = { default = 9, staged = true }
shift = { default = 0, staged = true }
[state]
cap = "start"
food = { start = 9, max = "cap", after = "count" }
[stages]
carried = ["food"]
[rules]
journey = "cap += shift"
"count(was)" = "lost += was - food"
"""


def test_a_bound_moves_carried_state_in_a_later_stage_as_in_the_first():
    check(CARRIED, 4, "lost", shift="0/-4")
    check(CARRIED, 3, "food", start="9/3", shift="0/6")
    check(CARRIED, 1, "lost", start="9/3", shift="0/-1")
