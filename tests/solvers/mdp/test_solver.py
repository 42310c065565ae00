import subprocess
import sys
from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simcore
from simcore.compiler.measure import quantity
from simcore.solvers.exact.solver import solve
from simcore.solvers.exact.weighted import TooBigError
from simcore.solvers.mdp.solver import best_play
from simcore.solvers.mdp.state_graph import NoBestError
from tests.helpers import house, scenario


def game(journey, more="", choices="go = false", state="x = 0", **given):
    text = f"""
name = "game"
tallies = ["days", "gold"]
[fates]
lost = "were lost"
[choices]
{choices}
[state]
{state}
[rules]
journey = '''
{journey}
'''
{more}
"""
    return scenario(house(text), **given)


def most(made, goal):
    return best_play(made, quantity(made.rulebook, goal), True)


def least(made, goal):
    return best_play(made, quantity(made.rulebook, goal), False)


def exactly(number):
    return pytest.approx(number, abs=1e-8)


def test_it_needs_no_scipy():
    check = "import sys, simcore.solvers.mdp.solver; assert 'scipy' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)


# Journeys


def journeys(**given):
    """The known answers are for players who neither move faster nor re-roll a risk."""
    rules = '[rules]\nkeep_pace = ""\n"second_chance(result, other)" = "return result"'
    return scenario("journeys", house(rules), **given)


@cache
def deadline():
    made = journeys(skill=12, peril=2, research=1, research_skill=14)
    return most(made, "delay <= 0")


def test_the_least_delay_and_scenes():
    found = least(journeys(skill=13, peril=3), "delay + scenes")
    assert (round(found.as_set.value, 4), round(found.best.value, 4)) == (2.5769, 2.0429)
    assert 0 < found.bound < 5e-4


def test_the_best_chance_of_no_delay():
    found = deadline()
    assert (found.as_set.value, found.best.value) == pytest.approx((0.4357, 0.4818), abs=1e-4)
    assert 0 < found.bound < 1e-3


def test_the_advantages_add_up_to_the_gain():
    found, gain = deadline(), 0
    for choice in found.choices:
        points = found.points(choice)
        gain -= points.visits_as_set @ np.choose(points.default, points.advantages)
    assert gain == pytest.approx(found.best.value - found.as_set.value, abs=2e-4)


def test_results_drawn_as_one_are_listed_apart_with_the_facts_asked_for():
    points = deadline().points("take_risk", (("take_risk", "legs_left"), ("take_risk", "mishaps")))
    _, row = np.unique(points.known["cost.row"], return_inverse=True)
    assert np.bincount(row, points.visits) / points.visits.sum() == pytest.approx(
        [1 / 12] * 12, abs=1e-3
    )
    known = points.known
    assert (known["legs_left"] >= 1).all()
    assert "delay" in known
    assert "mishaps" not in known


@pytest.mark.long
@pytest.mark.parametrize("goal", ["delay + 2 * scenes", "days <= 2", "peak_peril"])
def test_a_trip_in_stages_has_the_exact_solver_s_figures(goal):
    trip = {"skill": 12, "peril": "1/2", "distance": "nearby", "research": 1, "research_skill": 8}
    made = journeys(**trip)
    found, spread = least(made, goal), solve([made], [quantity(made.rulebook, goal)], 1)[goal].every
    assert found.as_set.value == pytest.approx(spread.value @ spread.weight, abs=2e-4)
    assert found.best.value < found.as_set.value - 0.005


def test_a_full_hexcrawl_is_refused():
    with pytest.raises(TooBigError):
        most(scenario("hexcrawl", hexes=16, rations=1), "days <= 6 and peak_burden <= 2")


def test_a_coarse_answer_s_bound_holds_the_true_one(monkeypatch):
    monkeypatch.setattr("simcore.solvers.mdp.solver._ENOUGH", 1)
    monkeypatch.setattr("simcore.solvers.mdp.solver._WIDEST", 1)
    monkeypatch.setattr("simcore.solvers.mdp.solver._CHEAP", 0)
    found = least(journeys(skill=13, peril=3), "delay + scenes")
    assert 1e-4 < abs(found.best.value - 2.04294) < found.bound


# Worked by hand

TWO_MORE_THROWS = """
x = 1d6
repeat 2:
    if not choose go:
        gold += x
        return
    x = 1d6
gold += x
"""


def test_a_die_with_two_more_throws():
    # The last throw is worth 3.5, and the one before it 4.25.
    found = most(game(TWO_MORE_THROWS), "gold")
    assert (found.best.value, found.as_set.value) == (exactly(14 / 3), exactly(3.5))
    assert (found.bound, found.best.pruned) == (0, 0)
    points = found.points("go", (("go", "x"),))
    assert points.advantages[1] - points.advantages[0] + points.known["x"] == exactly(
        [4.25] * 6 + [3.5] * 6
    )
    assert points.visits == exactly([1 / 6] * 6 + [1 / 9] * 6)
    assert points.visits_as_set == exactly([1 / 6] * 6 + [0] * 6)
    assert least(game(TWO_MORE_THROWS), "gold").best.value == exactly(7 / 3)


def test_players_know_a_die_that_has_been_rolled_but_not_the_next():
    guess = "gold += (choose go) == (coin == 1)"
    assert most(game(f"let coin = 1d2\n{guess}"), "gold").best.value == exactly(1)
    early = "let guess = choose go\ngold += guess == (1d2 == 1)"
    assert most(game(early), "gold").best.value == exactly(0.5)


def test_a_cycle():
    # Throwing again below 4 is worth v = 5/2 + (v - 1)/2 = 4, and so is doing it below 3.
    made = game("x = 1d6\nwhile choose go:\n    days += 1\n    x = 1d6\ngold += x")
    assert most(made, "gold - days").best.value == exactly(4)
    # With throws at half the price, below 5: v = 11/6 + 2/3 (v - 1/2).
    assert most(made, "gold - days / 2").best.value == exactly(4.5)


def test_a_cycle_that_costs_nothing_is_left_in_the_end():
    made = game("x = 1d6\nwhile choose go: x = 1d6\ngold += x", choices="go = true")
    for goal, value in [("gold", 6), ("gold >= 6", 1)]:
        found = most(made, goal)
        assert (found.best.value, found.best.arrives) == (exactly(value), exactly(1))
        assert found.as_set.arrives == 0
    assert least(made, "gold >= 1").best.score == exactly(1)


def test_a_cycle_that_is_slow_to_leave():
    made = game("while x == 0:\n    days += 1\n    x = 1d10000 <= 1 + choose go")
    found = least(made, "days")
    assert [found.best.value, found.as_set.value] == pytest.approx([5_000, 10_000], rel=1e-7)


def test_bold_play_beats_a_long_walk():
    rules = """
while 0 < x < 64:
    let stake = min(x, 64 - x) if choose go else 1
    x += stake if 1d5 <= 2 else -stake
"""
    found = most(game(rules, state="x = 16"), "x == 64")
    assert found.best.value == exactly(0.4**2)
    assert found.as_set.value == exactly((1.5**16 - 1) / (1.5**64 - 1))


def test_a_far_end_that_no_short_path_is_likely_to_reach():
    rules = """
while x < 60:
    days += 1
    x = max(0, x + (1 if 1d2 == 1 else -1))
if choose go: days += 1
"""
    assert least(game(rules), "days").best.value == pytest.approx(60 * 61, rel=1e-9)


@pytest.mark.parametrize("read", ["", "if days == 3: gold += 1"])
def test_waiting_for_ever_does_not_stop_a_deadline_being_solved(read):
    rules = f"""
while x == 0:
    days += 1
    {read}
    if not choose go: x = 1d2 == 1
"""
    assert most(game(rules), "days <= 3 and gold <= 1").best.value == exactly(7 / 8)
    assert most(game(rules), "days >= 5").best.value == exactly(1)
    assert least(game(rules), "max(days, 2)").best.value == exactly(2.5)


@pytest.mark.parametrize("more", ["gold += 1", "gold = max(gold + 1, 2)"])
def test_a_figure_that_can_grow_without_end_has_no_best(more, monkeypatch):
    monkeypatch.setattr("simcore.solvers.mdp.solver._WORK", 6e8)
    with pytest.raises(NoBestError if "+=" in more else TooBigError):
        most(game(f"while choose go: {more}"), "gold")


def test_the_fewest_turns_to_a_hundred_in_pig():
    # The known answer for Pig played alone.
    rules = """
while x < 100:
    days += 1
    let pot = 0
    let die = 0
    while die != 1 and x + pot < 100 and choose go:
        die = 1d6
        pot = 0 if die == 1 else pot + die
    x += pot
"""
    assert round(least(game(rules), "days").best.value, 3) == 12.545


def test_pushing_your_luck():
    # In a turn of Pig, holding at 20 is best.
    @cache
    def worth(pot):
        return pot if pot >= 20 else sum(worth(pot + face) for face in range(2, 7)) / 6

    rules = "while choose go:\n    let die = 1d6\n    if die == 1: return\n    x += die\ngold += x"
    assert most(game(rules), "gold").best.value == exactly(worth(0))


TREASURE = """
if choose go:
    while x < 12 and 1d10 == 1: x += 1
    repeat 40: gold += 1d2 - 1d2
    if x == 12: gold += {prize}
else: gold = 5
"""


@pytest.mark.parametrize("is_pruned", [False, True])
@pytest.mark.parametrize(("prize", "best"), [(10**13, most), (-(10**13), least)])
def test_a_vast_and_unlikely_prize_is_counted(prize, best, is_pruned, monkeypatch):
    if is_pruned:
        monkeypatch.setattr("simcore.solvers.mdp.solver._MAX_STATES_UNPRUNED", 10)
    found = best(game(TREASURE.format(prize=prize)), "gold")
    assert found.best.value == pytest.approx(prize / 10**12, abs=1e-6)
    assert found.bound < 1e-3


def test_gains_that_compound_are_not_pruned_away():
    rules = "x = 1\nwhile x < 10000000000 and 1d2 == 1: x = x * 2\nif choose go: gold += x"
    assert most(game(rules), "gold").best.value == exactly(18)


def test_a_choice_among_options():
    # Each kind of die pays for a roll of at least x. The best is the d4, d6 and d8 in turn.
    choice = """[choices.go]
default = "small"
options.small = { sides = 4, pay = 8 }
options.middle = { sides = 6, pay = 7 }
options.big = { sides = 8, pay = 5 }"""
    rules = "x = 3 * 1d3 - 2\nlet kind = choose go\nif 1d(kind.sides) >= x: gold += kind.pay"
    found = most(game(rules, choice, choices=""), "gold")
    assert found.as_set.value == exactly((8 + 2 + 0) / 3)
    assert found.best.value == exactly((8 + 3.5 + 1.25) / 3)
    points = found.points("go", (("go", "x"),))
    assert points.best[points.known["x"].argsort()].tolist() == [0, 1, 2]


def test_a_count_is_over_every_journey_once_as_many_arrive_as_can():
    rules = (
        "if 1d2 == 1:\n    gold += 4 if choose go else 2\n    stop lost\nif choose go: stop lost"
    )
    found = most(game(rules + "\ngold += 1"), "gold")
    assert (found.as_set.value, found.best.value) == (exactly(1.5), exactly(2.5))
    assert found.best.arrives == exactly(0.5)


SHORT_CUT = """
if choose go:
    days += 1
    if 1d4 == 1: stop lost
else: days += 1d6
"""


def test_failing_to_arrive_never_wins_a_mean():
    found = least(game(SHORT_CUT, choices="go = true"), "days")
    assert (found.as_set.value, found.as_set.arrives) == (exactly(1), exactly(0.75))
    assert (found.best.value, found.best.arrives) == (exactly(3.5), exactly(1))
    assert found.points("go").advantages[1, 0] < 0


def test_giving_up_on_a_bad_journey_does_not_flatter_the_mean():
    made = game("days += 1d6\nif choose go: stop lost\nif 1d2 == 1: stop lost")
    found = least(made, "days")
    assert (found.best.value, found.best.arrives) == (exactly(3.5), exactly(0.5))


def test_a_journey_that_never_arrives_is_a_chance_s_bad_outcome():
    made = game(SHORT_CUT, choices="go = true")
    assert most(made, "days <= 5").best.value == exactly(5 / 6)
    assert least(made, "days > 5").best.value == exactly(1 / 6)
    found = most(made, "gold == 0")
    assert (found.as_set.score, found.as_set.value) == (exactly(0.75), exactly(1))
    assert found.best.arrives == exactly(1)


def test_a_goal_can_put_its_own_price_on_failing():
    assert least(game(SHORT_CUT), "days if arrived else 5").best.value == exactly(2)
    assert least(game(SHORT_CUT), "days if arrived else 50").best.value == exactly(3.5)


def test_where_nobody_can_arrive_there_is_no_mean():
    found = least(game("if choose go: days += 1\nstop lost"), "days")
    assert np.isnan(found.best.value)
    assert found.best.arrives == 0


def test_a_rule_that_plays_itself():
    # The cycle's game again.
    rule = "throw = '''\nlet die = 1d6\nif not choose go: return die\nreturn throw() - 1\n'''"
    assert most(game("gold += throw()", rule), "gold").best.value == pytest.approx(4, abs=1e-6)


def test_a_table_that_often_rolls_on_itself_twice():
    # A roll costs v = 2/3 + 2v/3 = 2 days, and x counts those that rolled again: 1 on average.
    table = """
[tables.trouble]
dice = "1d3"
rows = [
  { roll = "1-2", result = "Delay", effect = "days += 1" },
  { roll = "3", result = "Twice", effect = "x += 1; roll trouble; roll trouble" },
]"""
    made = game("repeat 3:\n    if choose go: roll trouble\n    else: days += 1d4", table)
    assert least(made, "days").best.value == pytest.approx(6, abs=1e-5)
    assert most(made, "x").best.value == pytest.approx(3, abs=1e-5)


def test_a_choice_within_a_table_that_rolls_on_itself_twice():
    # A day, or on a 6 two more rolls, which can be bought off for 3 days: v = 5/6 + 2v/6.
    table = """
[tables.trouble]
dice = "1d6"
rows = [
  { roll = "1-5", result = "Delay", effect = "days += 1" },
  { roll = "6", result = "Twice", effect = "twice" },
]"""
    rule = "twice = '''\nif choose go: days += 3\nelse:\n    roll trouble\n    roll trouble\n'''"
    found = least(game("roll trouble", rule + table, choices="go = true"), "days")
    assert found.best.value == pytest.approx(1.25, abs=2e-4)
    assert found.as_set.value == exactly(4 / 3)


def test_travellers_share_one_potion():
    # The first drinks on a 1 or 2, for 4 + 2.5. Otherwise the second does.
    rules = """
for each traveller:
    health = 1d4
    if x == 0 and choose go:
        x = 1
        health = 4
gold += total(health)
"""
    made = game(rules, "[settings]\nparty = 2", state="x = 0\nhealth = { each = true }")
    assert most(made, "gold").best.value == exactly((6.5 + 6.5 + 7 + 8) / 4)


def test_players_count_the_cards_of_a_deck():
    # Red wins 1 and black loses 1, with two of each, and the players stop when they like.
    deck = """
[tables.cards]
dice = "1d4"
deck = true
rows = [
  { roll = "1-2", result = "Red", effect = "gold += 1" },
  { roll = "3-4", result = "Black", effect = "gold -= 1" },
]"""
    made = game("repeat 4:\n    if not choose go: return\n    roll cards", deck)
    assert most(made, "gold").best.value == exactly(2 / 3)


def test_a_re_roll_is_saved_for_the_stage_that_needs_it():
    more = """
[settings]
size = { default = 2, staged = true }
[stages]
carried = ["x"]"""
    rules = (
        "let die = 1d(size)\nif x == 0 and choose go:\n    x = 1\n    die = 1d(size)\ngold += die"
    )
    # It gains 3/4 on the d6, and at most 1/2 on the d2.
    assert most(game(rules, more, size="2/6"), "gold").best.value == exactly(1.5 + 4.25)
    # On the d6 it is spent on 1 or 2, for 5/2 or 3/2, and on 3 for 1/2; or else gains 1/4.
    assert most(game(rules, more, size="6/2"), "gold").best.value == exactly(5 + 0.75 + 0.125)


def test_state_that_is_carried_counts_though_the_last_stage_only_adds_to_it():
    more = """
[settings]
size = { default = 2, staged = true }
[metrics]
final = "x"
[stages]
carried = ["x"]
last = ["final"]"""
    made = game("x += 1d(size) + choose go", more, size="2/6")
    assert most(made, "final").best.value == exactly(1.5 + 3.5 + 2)
    spread = solve([made], [quantity(made.rulebook, "final")], 1)["final"].every
    assert spread.value @ spread.weight == exactly(1.5 + 3.5)


# Against brute force

HOME, LOST = 3, 4
#: For each of three places, and for no and yes, where each face of a d3 leads and what it costs.
MAPS = st.lists(st.tuples(st.integers(0, LOST), st.integers(0, 2)), min_size=18, max_size=18).map(
    lambda moves: np.array(moves).reshape(3, 2, 3, 2)
)


def map_game(moves, usual):
    lines = [f"while x < {HOME}:", "    let way = (x * 2 + choose go) * 3 + 1d3 - 1"]
    for way, (place, cost) in enumerate(moves.reshape(-1, 2)):
        lines += [f"    if way == {way}:", f"        x = {place}", f"        days += {cost}"]
    return game("\n".join([*lines, f"if x == {LOST}: stop lost"]), choices=f'go = "{usual}"')


def every_play(moves):
    """The chance of arriving, and the days over arrivals, of each fixed answer at each place."""
    for answers in product((0, 1), repeat=3):
        steps, costs = np.diag([0.0, 0, 0, 1, 1]), np.zeros((5, 5))
        for place, answer in enumerate(answers):
            for to, cost in moves[place, answer]:
                steps[place, to] += 1 / 3
                costs[place, to] += cost / 3
        both = np.linalg.matrix_power(np.block([[steps, costs], [0 * steps, steps]]), 2**14)
        yield both[0, HOME], both[0, 5 + HOME] / max(both[0, HOME], 1e-300)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(MAPS, st.sampled_from(["true", "false", "x == 1"]))
@pytest.mark.long
def test_random_maps_with_cycles(moves, usual):
    made, plays = map_game(moves, usual), list(every_play(moves))
    safest = max(arrives for arrives, _ in plays)
    found = least(made, "days").best
    assert found.arrives == exactly(safest)
    if safest:
        assert found.value == exactly(min(days for own, days in plays if own > safest - 1e-9))
    in_time = np.zeros((5, 7))
    in_time[HOME, :5] = 1
    for _ in range(1_000):
        spent = np.minimum(moves[..., 1:] + np.arange(7), 6)
        in_time[:HOME] = in_time[moves[..., :1], spent].mean(2).max(1)
    assert most(made, "days <= 4").best.score == exactly(in_time[0, 0])


ROWS = st.lists(st.tuples(st.integers(0, 1), st.integers(-1, 1)), min_size=4, max_size=4)
GOALS = {
    "days - 2 * gold": lambda days, x, gold: days - 2 * gold,
    "days + gold >= 3": lambda days, x, gold: days + gold >= 3,
    "days * gold + x": lambda days, x, gold: days * gold + x,
    "gold + abs(days - 1)": lambda days, x, gold: gold + abs(days - 1),
}


@settings(max_examples=20, deadline=None, derandomize=True)
@given(ROWS, st.sampled_from(sorted(GOALS)), st.sampled_from([max, min]))
def test_random_tables_with_re_rolls(rows, goal, better):
    written = (
        f'{{ roll = "{n}", result = "Row {n}", effect = "days += {days}; x += {x}" }}'
        for n, (days, x) in enumerate(rows, 1)
    )
    rules = """
let spare = 2
repeat 3:
    let result = draw(finds, x)
    if spare > 0 and choose go(result):
        spare -= 1
        result = draw(finds)
    take result
    gold += result == "Row 2"
"""
    table = f'[tables.finds]\ndice = "1d4"\nrows = [{", ".join(written)}]'

    @cache
    def worth(left, spare, days, x, gold):
        if not left:
            return GOALS[goal](days, x, gold)

        def taking(total, spare):
            row = min(max(total, 1), 4) - 1
            return worth(left - 1, spare, days + rows[row][0], x + rows[row][1], gold + (row == 1))

        again = [np.mean([taking(face, spare - 1) for face in range(1, 5)])] if spare else []
        return np.mean([better([taking(face + x, spare), *again]) for face in range(1, 5)])

    made = game(rules, table, choices='"go(result)" = false', state='x = { help = "luck" }')
    found = (most if better is max else least)(made, goal)
    assert found.best.value == exactly(worth(3, 2, 0, 0, 0))


@pytest.mark.long
def test_a_far_journey_at_peril_6_is_solved_with_all_its_choices():
    goal = "mean(delay + scenes)"
    result = simcore.strategy("journeys", skill=13, peril=6, minimize=goal, n=5_000)
    values = result.summary().set_index("play")["value"]
    # Without Moving Faster, and with no re-roll of a Risky Opportunity, the best is 6.194.
    assert values["best"] == pytest.approx(6.19, abs=0.04)
