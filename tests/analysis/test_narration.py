"""Each change in a told journey stands beside the roll or rule that made it."""

import re

import pytest

import simcore
from simcore.analysis.narration import Teller
from simcore.model.system import Sum
from simcore.runtime.runner import play_block
from simcore.systems import BUILT_IN, EXAMPLES
from tests.helpers import ScriptedDice, house, scenario


def lines(system, dice, rules=None, **settings):
    made, script = scenario(system, rules, **settings), ScriptedDice(dice)
    played = play_block([made], range(1), 0, [], lambda: Teller(made.rulebook), script)
    assert script.left == []
    return [line for _, own in played.watcher.stages for line in own]


def test_a_leg_is_its_three_rolls():
    assert lines("journeys", [10, 14, 14, 11, 5, 10], peril=1) == [
        "True peril: 10, As expected",
        "Legs to make at Peril 1: 1",
        "Navigation check: 14 against 13, failure. Off course [delay +1; navigation failures +1]",
        "Survival check: 14 against 13, failure. Hard going "
        "[next event now 2; survival failures +1]",
        "Events: 11+2 = 13, Choice of mishaps",
        "Mishaps: 1-3 and 5, Long delay",
        "Mishaps: 4-6 and 4, Deadly encounter",
        "Take the other mishap? No",
        "Taken: Long delay [mishaps +1; delay +2]",
        "Units of time: 1 planned and 3 of delay",
    ]


def test_a_reroll_is_told_only_where_it_is_spent():
    assert lines("journeys", [9, 10, 14, 10, 10, 10], peril=1, research=1)[:6] == [
        "Research: 9 against 13, success (traveller 1) [rerolls now 2; rerolls earned +2]",
        "True peril: 10, As expected",
        "Legs to make at Peril 1: 1",
        "Navigation check: 14 against 13, failure",
        "Spend a research re-roll? Yes [rerolls now 1; rerolls spent +1]",
        "Navigation check again: 10 against 13, success. On course",
    ]


def test_the_captains_skill_is_his_total_and_the_least_time_is_explained():
    told = lines("journeys", [7, 2, 10, 13, 10], passage=True, bargain=14, distance="here")
    assert "13 against the captain's 14, make it 4 [passage cost +48]" in told[1]
    assert told[-1] == "However much time is gained, a journey takes at least one unit"


def test_a_day_in_the_desert():
    dice = [3, 1, 6, 4, 2, 7, 4, 13, 2]
    assert lines("hexcrawl", dice, hexes=2, party=2, desert=True) == [
        "Weather in sun: 3, Dust-storm [dust-storm now 1]",
        "Hexes travelled: 2, with 0 to go [dust-storm days +1]",
        "Exploration: 1, Encounter [encounters +1]",
        "Encounter: 6, Boss [boss encounters +1]",
        "Exploration: 4, Resource Drain [drains +1]",
        "A save: 2 + 2 against 20 (traveller 1)",
        "Hit [drain hits +1]",
        "Resource drain: 7, Injury (traveller 1)",
        "Drain injury: 4, A disease threatens (traveller 1) [diseases +1]",
        "Forage: 1d20 rolls 13, 2 (travellers 1 to 2)",
        "Foraging at DC 15: 1 of 2 succeed [rations now 7; rations found +1]",
        "Eat [rations now 5]",
        "Drink [thirst now 1 for travellers 1, 2; thirsty days +2]",
    ]


@pytest.mark.parametrize(
    ("text", "dice", "expected"),
    [
        ("if 1d6 == 1: trip", [1], ["1d6 rolls 1", "Trip [stumbles +1]"]),
        ("if 1d6 == 1: die = 0", [1], ["1d6 rolls 1 [die now 0]"]),
        ("let x = 1d6\ntrip\ndie -= x", [2], ["1d6 rolls 2", "Trip [stumbles +1]", "Die now 6"]),
        ("let x = 1d6\nstumbles += 1", [2], ["1d6 rolls 2", "Stumbles +1"]),
        (
            "let x = 1d6\nlet y = 1d4\nif x > 1: die = 0\nstumbles += y",
            [2, 3],
            ["1d6 rolls 2", "1d4 rolls 3", "Die now 0; stumbles +3"],
        ),
        ('say "Dusk"\ndie -= 1\ntrip', [], ["Dusk [die now 7]", "Trip [stumbles +1]"]),
        ("stumbles += count(3d6 >= 5)", [2], ["3d6 has 2 at 5 or more [stumbles +2]"]),
        ('let it = draw(mishaps)\nsay "{it}!"\ntake it', [1], ["A stumble! [stumbles +1]"]),
        ("roll mishaps\ndie = 0", [1], ["Mishaps: 1, A stumble [stumbles +1]", "Die now 0"]),
    ],
)
def test_credit_follows_what_a_statement_reads(text, dice, expected):
    rules = house(f"[rules]\ntrip = 'stumbles += 1'\njourney = '''\n{text}\n'''")
    assert lines("lantern", dice, rules) == expected


@pytest.mark.parametrize("system", [*BUILT_IN, *EXAMPLES])
def test_the_told_changes_add_up_to_the_totals(system):
    book = scenario(system).rulebook
    unsaid = {f"{book.step}s", "exploration_rolls"}
    sums = [name for name, f in book.fields.items() if isinstance(f, Sum) and name not in unsaid]
    for journey in range(6):
        story = simcore.tell(system, journey=journey)
        text = story.text("markdown").replace("\\", "")
        for name in sums:
            found = re.findall(rf"(?:[\[;-] ?){name.replace('_', ' ')} ([+-]\d+)", text, re.I)
            assert sum(map(int, found)) == story.totals[name], name


def test_rules_that_a_roll_only_allows_are_told_after_it_in_order():
    game = house("""
tallies = ["days", "miles"]
[rules]
journey = '''
let sky = draw(weather)
if sky != "Storm":
    eat
    march
'''
eat = "days += 1"
march = "miles += 24"
[tables.weather]
dice = "1d6"
rows = [{ roll = "1-5", result = "Fair" }, { roll = "6", result = "Storm" }]
""")
    assert lines(game, [1]) == ["Weather: 1, Fair", "Eat [days +1]", "March [miles +24]"]


def test_travellers_who_do_the_same_things_share_the_lines():
    game = house("""
tallies = ["meals", "drinks"]
[settings]
party = 3
[rules]
journey = '''
for each traveller:
    eat
    drink
'''
eat = "meals += 1"
drink = "drinks += 1"
""")
    assert lines(game, []) == ["Eat [meals +3]", "Drink [drinks +3]"]


def test_a_say_speaks_only_for_the_latest_roll_of_a_loop():
    rules = house('''rules.journey = """
for each traveller:
    let die = 1d20
    if die == 20: say "A natural {die}"
"""''')
    assert lines("hexcrawl", [3, 7, 20, 4], rules) == [
        "1d20 rolls 3, 7 (travellers 1 to 2)",
        "A natural 20 (traveller 3)",
        "1d20 rolls 4 (traveller 4)",
    ]
