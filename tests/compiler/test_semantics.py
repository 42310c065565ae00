"""What each part of rule text means, with odds worked out by hand."""

import json
import tomllib
from itertools import product
from math import comb
from pathlib import Path

import numpy as np
import pytest
import tomlkit

import simcore
from simcore import InputError
from simcore.compiler.measure import metric, quantity
from simcore.runtime.runner import Sampling, play_block, sample
from simcore.systems import shipped_text
from tests.compiler.games import (
    check_odds,
    every_metric,
    game,
    loaded,
    mean_of,
    played,
    scenario_for,
    solved,
)
from tests.helpers import ROOT, house, scenario

HERE = Path(__file__).parent
WORLD = """
[settings]
party = 3
size = 4
twin = { default = "size" }
spare = {}
wit = { default = [1, 3, 3], each = true }
pace = { default = "slow", options = { slow = { miles = 2 }, fast = { miles = 5 } } }
[choices]
rest = "y < 2"
"keep(result)" = "result.worth > 0"
[state]
size = { start = "size + 1", min = 0, max = "roof" }
hp = { start = "wit", each = true }
half = "roof // 2"
[formulas]
roof = "twin + 2"
twice = { value = "2 * hp", each = true }
[fates]
lost = "were lost"
[tables.omens]
dice = "1d1"
effect = "y = 7"
rows = [
  { roll = "1", result = "Long delay", effect = "if y == 0: x = 50; x += y", worth = -1 },
  { roll = "2+", result = "Sun", effect = "repeat 3: x += 1", worth = 2 },
]
[tables.grades]
rows = [{ result = "Poor", worth = 4 }, { result = "Fair", worth = 6 }]
[tables.outcomes]
rows = [{ roll = "miss", effect = "x = 1" }, { roll = "hit", effect = "x = 2" }]
"""
RULES = """
"sum_to(n)" = "return 0 if n == 0 else n + sum_to(n - 1)"
"add(t1, d2)" = "return t1 + d2"
bump = "y += 10; return 100"
heal = "hp += traveller"
lucky = "roll omens + 1"
"best(table)" = "return draw(table, 1)"
"""


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("x = twin + 10 * given(spare) + 100 * given(size)", 104),
        ("x = size", 5),
        ("x = half", 3),
        ("size += 9; size -= 1; x = size", 5),
        ("size -= 9; size += 1; x = size", 1),
        ("x = pace.miles + (pace == 'slow') + (pace == 'fast')", 3),
        ("let twin = twin + 1; x = twin  # a comment; x = 0", 5),
        ("if y: let z = 1\nelse: let z = 2\nx = z", 2),
        ("if given(spare): let z = 1\nz = 2\nx = z", 2),
        ("x = 1; return\nif y: let z = 1\nz = 2", 1),
        ("let roll = 3; roll += 1; x = roll", 4),
        ("if y: x = 1\nelif size == 5: x = 2\nelse: x = 3", 2),
        ("y = 3\nrepeat y:\n    y += 1\n    x += 1", 3),
        ("repeat -2: x += 1\nrepeat 0.5: x += 1\nrepeat 2.5: x += 10", 20),
        ("each watch while x < 3: x += 2", 4),
        ("for each traveller by hp:\n    x = 10 * x + traveller\n    hp = -traveller", 231),
        ("for first traveller by -wit: x = traveller", 1),
        ("for each traveller: heal\nx = total(hp * traveller)", 2 + 10 + 18),
        ("hp += 1; x = 100 * total(hp) + 10 * twice + lowest(hp)", 1_082),
        ("x = sum_to(10) + add(70, 80)", 205),
        ("x = y + bump() + y", 110),
        ("y = 1d1; x = 0 < y < bump() - 95", 1),
        ("let z = 0 and bump(); z = 1 or bump(); z = 1 if 1 else bump(); x = y", 0),
        ("x = 1\nif x: return\nx = 2", 1),
        ("x = 1\nrepeat 2:\n    if x: stop lost\nx = 2", 1),
        ("while choose rest: y += 1\nx = y", 2),
        ("x = choose keep(omens[2]) + 2 * choose keep(omens[1])", 1),
        ("roll omens", 7),
        ("roll omens + 9", 3),
        ("roll omens - 9", 7),
        ("let r = draw(omens); x = y + r.worth", -1),
        ("take redraw(best(omens))", 3),
        ("let r = omens[1]; x = (r in omens) + 2 * (r in grades) + 4 * (r == 'Long delay')", 5),
        ("x = grades[2].worth + grades[0].worth", 10),
        ("take outcomes[2]", 2),
        ("x = abs(-3) + (0)d6 + (-1)d6 + (size)d1 + 1d(size - 4) + count(3d1 >= 1)", 12),
    ],
)
def test_a_sure_thing(text, x):
    text = game(text, WORLD, RULES)
    assert played(text, n=2) == [x, x]
    assert solved(text) == {x: 1}


def test_on_roll_is_handed_each_result_but_not_those_taken():
    rules = '"on_roll(result)" = "x += 100 * result.worth"'
    assert played(game("roll omens + 1; take omens[2]", WORLD, rules)) == [203]


@pytest.mark.parametrize(
    ("text", "mean"),
    [
        ("x = 1d6!", 4.2),
        ("x = 4d6dl1", 15_869 / 1_296),
        ("x = 2d20kl1 + 4dF", 7.175),
        ("x = 3d100kl1", 25.5025),
        ("x = " + " + ".join(["1d20"] * 8), 84),
        ("x = max(" + ", ".join(["1d20"] * 7) + ")", 20 - sum((n / 20) ** 7 for n in range(20))),
        (
            "y = 20\nwhile y >= 4:\n    x += 1\n    if 1d(y) <= 2: y = min(12, y - 2)",
            30,
        ),
    ],
)
def test_published_means(text, mean):
    assert mean_of(solved(game(text))) == pytest.approx(mean, abs=1e-6)


def test_an_ironsworn_move():
    text = game("let score = min(1d6 + 2, 10)\nx = (score > 1d10) + (score > 1d10)")
    check_odds(text, {2: 139 / 600, 1: 262 / 600, 0: 199 / 600})


@pytest.mark.parametrize(
    "text",
    [
        "x = count(30d6 == 6); y = count((30 - x)d5 == 1); x += count((30 - x - y)d6 == 6)",
        "repeat 30: die\nrepeat 30 - x - y: die",
        "throw(30); throw(30 - x - y)",
    ],
)
def test_a_pushed_pool_of_thirty(text):
    rules = 'die = "let face = 1d6; x += face == 6; y += face == 1"\n'
    rules += '"throw(n)" = """\nif n:\n    die\n    throw(n - 1)"""'
    hit = 1 / 6 + 4 / 6 / 6
    found = solved(game(text, rules=rules))
    assert [found[n] for n in range(31)] == pytest.approx(
        [comb(30, n) * hit**n * (1 - hit) ** (30 - n) for n in range(31)], abs=1e-9
    )


@pytest.mark.parametrize(
    "hour",
    [
        "for each traveller:\n        if 2d20kl1 + con < 10 + y: worn += 1",
        "for each traveller by worn: worn += min(1d20, 1d20) + con < 10 + y",
        "x += total(min(1d20, 1d20) + con < 10 + y)",
    ],
)
def test_four_travellers_save_for_four_hours(hour):
    more = "[settings]\nparty = 4\ncon = { default = '0/1/2/3', each = true }\n"
    more += "[state]\nworn = { each = true }"
    text = game(f"each hour while y < 4:\n    y += 1\n    {hour}\nx += total(worn)", more)
    mean = sum(1 - ((11 - hour + con) / 20) ** 2 for hour in range(1, 5) for con in range(4))
    assert mean_of(solved(text)) == pytest.approx(mean)


# Limits


def test_a_limit_counts_one_journey_however_many_are_played():
    made = scenario("journeys", HERE / "twice.toml")
    loot = metric(made.rulebook, "loot")
    whole, parted = (
        sample([made], Sampling(6_000, workers=1, block=block), [loot])["loot"].every
        for block in (10**6, 2_500)
    )
    assert (whole.value.tolist(), whole.weight.tolist()) == (
        parted.value.tolist(),
        parted.weight.tolist(),
    )
    assert np.average(whole.value, weights=whole.weight) == pytest.approx(7 / 3, abs=0.3)


# Decimals


@pytest.mark.parametrize(("distance", "days"), [("far", 1), ("nearby", 0.5), ("very_far", 7)])
@pytest.mark.parametrize("base_time", [7.4, 2.3, 19.9])
def test_a_decimal_never_moves_a_journey_across_a_comparison(base_time, distance, days):
    made = scenario("journeys", base_time=base_time, distance=distance)
    alike = " and ".join(
        f"(days {sign} {round((base_time + delay) * days, 6)}) == (delay {sign} {delay})"
        for sign, delay in product(["<=", "<", "=="], [0, 1, 2])
    )
    measure = quantity(made.rulebook, alike)
    assert play_block([made], range(500), 0, [measure])[measure].all()


# House rules


def test_house_rules_add_a_setting_state_and_a_choice_and_replace_a_rule():
    rules = house("""
tallies = ["naps"]
[settings]
beds = 2
[state]
awake = { start = "beds", min = 0 }
[choices]
nap = "awake > 0"
[rules]
camp = '''
if choose nap:
    awake -= 1
    naps += 1
'''
""")
    for settings, naps in [({}, 2), ({"beds": 3}, 3), ({"nap": "false"}, 0)]:
        trip = simcore.run("hexcrawl", rules=rules, n=20, **settings)
        assert trip.chance(f"naps == {naps}") == 1


def test_what_nothing_plays_gets_a_note():
    notes = "\n".join(
        loaded(
            game("x = 1", "[tables.cards]\nrows = [{ roll = 1 }, { roll = 2 }]", 'idle = "x = 2"')
        ).notes
    )
    assert "rule idle: nothing plays this rule" in notes
    assert "nothing rolls on the table cards" in notes


def with_todays_tables(name):
    sketch = tomllib.loads((HERE / "sketches" / f"{name}.toml").read_text())
    tables = tomllib.loads(shipped_text(name).replace("; delay += dungeon_time", ""))["tables"]
    return tomlkit.dumps(sketch | {"tables": tables})


@pytest.mark.parametrize("name", ["journeys", "hexcrawl"])
def test_the_plainest_text_of_each_system_gives_the_known_answers(name):
    book, n = loaded(with_todays_tables(name)), 4_000
    measures = every_metric(book)
    for known in json.loads((ROOT / "tests" / "expected.json").read_text()):
        if known["system"] != name or known["settings"].keys() - book.settings.keys():
            continue
        batch = play_block([scenario_for(book, **known["settings"])], range(n), 0, measures)
        arrived = batch[measures[0]] == 1
        for measure in measures[1:]:
            if want := known["metrics"].get(measure.name):
                values = batch[measure][arrived]
                error = want["sd"] * (1 / len(values) + 1 / want["n"]) ** 0.5
                assert abs(values.mean() - want["mean"]) <= 5 * error + 2 / n, measure.name


def test_a_file_in_a_fence_is_read_and_a_bad_table_hides_no_other():
    good, bad = house("```toml\n[tables.a]\nrows = [{ roll = 1 }]\n[tables.b]\nrow = 1\n```").tables
    assert (len(good.rows), good.problem) == (1, "")
    with pytest.raises(InputError, match="table b: unknown key 'row'"):
        scenario("journeys", house("[tables.b]\nrow = 1"))
    assert "unknown key 'row'" in bad.problem
