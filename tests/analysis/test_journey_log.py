"""A journey in play: scripted logs with hand-worked odds, and the laws that any odds must obey."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import simcore
from simcore import InputError
from simcore.analysis.journey_log import (
    AskedChoice,
    AskedRoll,
    Ending,
    JourneyLog,
    MisfitError,
    NextRound,
    Step,
    log_from,
    played_on,
    replay,
    replay_what_fits,
)
from simcore.compiler.measure import chance, metric
from simcore.systems import BUILT_IN, EXAMPLES
from tests.helpers import scenario as scenario_of

WALK = """
tallies = ["days", "blisters", "birds"]
[settings]
miles = 10
[choices]
hurry = false
[state]
to_go = { start = "miles", min = 0, help = "miles to go" }
[rules]
journey = '''
each day while to_go > 0:
    days += 1
    birds += 1d20
    if choose hurry:
        to_go -= 2
        blisters += 1
    let march = 1d6
    say "The march: {march} miles"
    to_go -= march
'''
"""
NEXT = Step("next")


def taking(scenario, log, *steps):
    progress = replay(scenario, log)
    for step in steps:
        # By way of its text, as the page keeps it.
        log = log_from(replace(progress.log, steps=(*progress.log.steps, step)).text)
        progress = replay(scenario, log)
    return progress


def odds(scenario, log, condition, n=40_000):
    measure = chance(scenario.rulebook, condition)
    return played_on(scenario, log, [measure], n)[measure].mean()


def day(answer, march):
    return NEXT, Step("roll", "7"), Step("answer", answer), Step("roll", str(march))


@pytest.fixture
def walk(write):
    return scenario_of(write("walk.toml", WALK))


OWN_DICE = JourneyLog(asks_rolls=True)


def test_it_stops_for_each_roll_and_choice_in_turn(walk):
    stops = [taking(walk, OWN_DICE, *day("yes", 3)[:steps]).stop for steps in range(5)]
    assert list(map(type, stops)) == [NextRound, AskedRoll, AskedChoice, AskedRoll, NextRound]
    assert (stops[0].title, stops[4].title) == ("Day 1", "Day 2")
    assert (stops[3].name, stops[3].dice, len(stops[3].outcomes)) == ("The march", "1d6", 6)
    assert (stops[2].name, stops[2].default) == ("hurry", "no")


@pytest.mark.parametrize(
    ("game", "name"),
    [
        ("usage_die", "For “if 1d(die) <= steps_down_on: die = 12 if die == 20 else die…”"),
        ("hex_flower", "Wind"),
    ],
)
def test_a_roll_is_named_by_its_table_or_else_by_its_line_of_the_rules(game, name):
    assert taking(scenario_of(game), OWN_DICE, NEXT).stop.name == name


def test_a_roll_that_is_asked_for_is_not_yet_told(walk):
    story = taking(walk, OWN_DICE, *day("yes", 3)[:3]).story
    assert "march" not in str(story)


def test_the_odds_follow_the_log_though_the_roll_for_birds_is_pruned(walk):
    progress = taking(walk, OWN_DICE, *day("yes", 3))
    assert progress.standing == {"to_go": "5", "days": "1", "blisters": "1", "birds": "7"}
    assert odds(walk, progress.log, "days <= 2") == pytest.approx(2 / 6, abs=0.01)


def test_each_answer_has_its_own_odds_with_the_policy_after_it(walk):
    progress = taking(walk, OWN_DICE, *day("no", 1), *day("no", 1)[:2])
    logs = [progress.log.with_answer(progress.stop, answer) for answer in ("no", "yes")]
    # Nine miles are left, or seven, and two marches to make them in.
    chances = [odds(walk, log, "days <= 3") for log in logs]
    assert chances == pytest.approx([10 / 36, 21 / 36], abs=0.01)


def test_the_gm_can_change_state_and_counts_between_days(walk):
    change = Step("change", changes={"to_go": "4", "blisters": "9"})
    progress = taking(walk, OWN_DICE, *day("no", 1), change)
    assert odds(walk, progress.log, "days <= 2 and blisters == 9") == pytest.approx(0.5, abs=0.01)
    assert "The GM changes things [to go now 4; blisters now 9]" in progress.story[-1][1]
    ending = taking(walk, progress.log, *day("no", 4)).stop
    assert (ending.totals["days"], ending.totals["blisters"]) == (2, 9)


def test_a_change_can_end_the_journey(walk):
    progress = taking(walk, OWN_DICE, *day("no", 1), Step("change", changes={"to_go": "0"}))
    assert progress.stop.totals["days"] == 1
    assert replay(walk, progress.log).stop == progress.stop


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([NEXT, Step("roll", "21")], "1d20 cannot roll 21"),
        ([NEXT, Step("answer", "yes")], "had moved on"),
        ([NEXT, Step("roll", "2"), Step("answer", "maybe")], "maybe is not an answer"),
        ([NEXT, Step("change", changes={"to_go": "1"})], "only between"),
        ([Step("change", changes={"to_go": "-1"})], "to_go"),
    ],
)
def test_a_step_that_cannot_be_taken_is_refused(walk, steps, words):
    with pytest.raises(InputError, match=words):
        taking(walk, OWN_DICE, *steps)


@pytest.mark.parametrize(
    ("old", "new", "fitting"),
    [
        ("1d6", "1d8", 3),
        ("to_go -= 2", "to_go -= 3", 4),
        ("miles = 10", "miles = 11", 0),
        ("blisters += 1", "blisters += 1d4", 7),
    ],
)
def test_a_log_that_no_longer_fits_the_rules_is_noticed(walk, write, old, new, fitting):
    log = taking(walk, OWN_DICE, *day("no", 1), *day("yes", 1)).log
    edited = scenario_of(write("new.toml", WALK.replace(old, new)))
    with pytest.raises(MisfitError):
        replay(edited, log)
    assert len(replay_what_fits(edited, log).log.steps) <= fitting


def test_a_new_policy_keeps_the_log_and_changes_the_odds(walk):
    log = taking(walk, OWN_DICE, *day("no", 5)).log
    hurried = walk.changed(hurry=True)
    assert replay(hurried, log).standing["to_go"] == "5"
    assert odds(hurried, log, "days <= 2") == pytest.approx(4 / 6, abs=0.01)


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1}', '{"format": 1, "steps": [3]}'])
def test_a_damaged_log_is_refused(text):
    with pytest.raises(InputError, match="damaged"):
        log_from(text)


@pytest.mark.parametrize(("game", "title"), [("journeys", "Leg 3"), ("hexcrawl", "Day 4")])
def test_a_log_that_0_3_0_stored_still_fits(game, title):
    """Logs hold the sites of rolls, so this fails if the compiler or a game moves one."""
    stored = Path(__file__).with_name("logs_of_0_3_0") / f"{game}-log.json"
    assert replay(scenario_of(game), log_from(stored.read_text("utf-8"))).stop.title == title


def test_a_card_is_asked_for_among_those_left(write):
    rules = """
tallies = ["draws", "gold"]
[rules]
journey = '''
each turn while draws < 3:
    draws += 1
    roll pack
'''
[tables.pack]
deck = true
dice = "1d4"
rows = [
  { roll = "1", result = "Ace", effect = "gold += 1" }, { roll = "2-3", result = "Two" },
  { roll = "4", result = "King", effect = "gold += 1" },
]
"""
    deck = scenario_of(write("deck.toml", rules))
    first = taking(deck, OWN_DICE, NEXT)
    assert list(first.stop.outcomes) == ["Ace", "Two", "King"]
    second = taking(deck, first.log, Step("roll", str(first.stop.outcomes["King"])), NEXT)
    assert list(second.stop.outcomes) == ["Ace", "Two"]
    assert odds(deck, second.log, "gold == 2") == pytest.approx(2 / 3, abs=0.01)


def whole_journey(scenario, seed, asks=False, most=10_000):
    """Every stop of one journey. Asked, the players answer the first stops at random."""
    rng = np.random.default_rng(seed)
    stops = [replay(scenario, JourneyLog(seed, asks, asks))]
    while not isinstance(stop := stops[-1].stop, Ending) and len(stops) <= most:
        step, asks = NEXT, asks and len(stops) < 50
        if asks and isinstance(stop, AskedChoice):
            step = Step("answer", str(rng.choice(stop.options)))
        elif asks and isinstance(stop, AskedRoll):
            step = Step("roll", str(rng.choice(list(stop.outcomes.values()))))
        log = replace(stops[-1].log, asks_rolls=asks, asks_choices=asks)
        stops.append(replay(scenario, replace(log, steps=(*log.steps, step))))
    return stops


GAMES = [
    *((name, {}) for name in [*BUILT_IN, *EXAMPLES] if name != "hexcrawl"),
    ("hexcrawl", {"route": "2:road/3:desert", "drain": "everyone"}),
    ("journeys", {"peril": "2/3", "research": 2, "passage": True}),
]


@pytest.mark.parametrize(("name", "settings"), GAMES)
def test_a_whole_log_leaves_nothing_to_chance(name, settings):
    scenario = scenario_of(name, **settings)
    book = scenario.rulebook
    last = whole_journey(scenario, 3)[-1]
    for measure in (metric(book, name) for name in book.system.headline):
        values = played_on(scenario, last.log, [measure], 50)[measure]
        assert values.tolist() == pytest.approx([last.stop.totals[measure.name]] * 50)


@pytest.mark.long
@pytest.mark.parametrize(("name", "settings"), GAMES)
def test_every_game_can_be_played_with_the_tables_own_dice(name, settings):
    scenario = scenario_of(name, **settings)
    book = scenario.rulebook
    last = whole_journey(scenario, 1, asks=True)[-1]
    measures = [metric(book, name) for name in book.metrics]
    played = played_on(scenario, last.log, measures, 2)
    assert {m.name: played[m][1] for m in measures} == pytest.approx(last.stop.totals)


TRIPS = [
    ("journeys", {"skill": 12, "peril": 4, "planned_days": 6}, "days <= 8"),
    ("hexcrawl", {"hexes": 8, "soldier_on": "day == 2", "free_slots": 2}, "days <= 4"),
]


@pytest.mark.parametrize(("name", "settings", "condition"), TRIPS)
def test_between_days_the_odds_are_those_of_run_from(name, settings, condition):
    scenario = scenario_of(name, **settings)
    stops = [stop for seed in (1, 2) for stop in whole_journey(scenario, seed, most=2)[1:]]
    for progress in (stop for stop in stops if isinstance(stop.stop, NextRound)):
        trip = simcore.run(name, **settings, from_=progress.standing, chance=condition, n=40_000)
        assert odds(scenario, progress.log, condition) == pytest.approx(
            trip.chance(condition), abs=0.016
        )


@pytest.mark.long
@pytest.mark.parametrize(("name", "settings", "condition"), TRIPS)
def test_the_mean_of_the_odds_on_each_day_is_the_odds_on_setting_out(name, settings, condition):
    scenario, journeys = scenario_of(name, **settings), 150
    chances = np.array(
        [
            [
                odds(scenario, stops[min(day, len(stops) - 1)].log, condition, 300)
                for day in (1, 2, 3)
            ]
            for stops in (whole_journey(scenario, seed, most=3) for seed in range(1, journeys + 1))
        ]
    )
    errors = chances.std(axis=0) / journeys**0.5
    assert errors[-1] > 0.01
    assert (
        abs(chances.mean(axis=0) - odds(scenario, JourneyLog(), condition)) < 4 * errors + 0.02
    ).all()


def game_of(write, rules, rest=""):
    text = f"tallies = ['days']\n[rules]\njourney = '''\n{rules}\n'''\n{rest}"
    return scenario_of(write("game.toml", text))


def test_cards_of_one_name_that_do_different_things_can_each_be_called(write):
    deck = game_of(
        write,
        "roll pack",
        "[tables.pack]\ndeck = true\nrows = [{ result = 'Storm', effect = 'days += 1' },"
        "{ result = 'Storm', effect = 'days += 5' }, { result = 'Calm' }]",
    )
    days = {
        card: taking(deck, OWN_DICE, Step("roll", str(place))).stop.totals["days"]
        for card, place in replay(deck, OWN_DICE).stop.outcomes.items()
    }
    assert days == {"Storm (card 1)": 1, "Storm (card 2)": 5, "Calm": 0}


def test_a_random_traveller_is_asked_for_among_those_who_can_be_picked(write):
    rules = "for random traveller if traveller != 2: days += traveller"
    game = game_of(write, rules, "[settings]\nparty = 3")
    asked = replay(game, OWN_DICE).stop
    assert list(asked.outcomes) == ["Traveller 1", "Traveller 3"]
    picked = Step("roll", str(asked.outcomes["Traveller 3"]))
    assert taking(game, OWN_DICE, picked).stop.totals["days"] == 3


def test_a_roll_in_a_formula_or_a_start_has_its_name(write):
    rest = "[state]\nto_go = '2d6'\n[formulas]\nslog = '1d4'"
    game = game_of(write, "days += to_go + slog", rest)
    assert replay(game, OWN_DICE).stop.name == "To go"
    assert taking(game, OWN_DICE, Step("roll", "7")).stop.name == "Slog"


@pytest.mark.parametrize(("oil", "chance"), [("0", 1), ("2", 1 / 2)])
def test_a_change_that_the_roll_in_the_loops_test_does_not_fit_voids_it(write, oil, chance):
    game = game_of(write, "each day while oil and 1d(oil) > 1: days += 1", "[state]\noil = 6")
    progress = taking(game, OWN_DICE, Step("roll", "5"), Step("change", changes={"oil": oil}))
    assert odds(game, progress.log, "days == 0") == pytest.approx(chance, abs=0.01)
    assert replay(game, progress.log).stop == progress.stop
    assert replay(game, progress.log.up_to(-1)).stop.title == "Day 1"


def test_days_that_the_gm_adds_are_counted_in_the_headings(walk):
    progress = taking(walk, OWN_DICE, *day("no", 1), Step("change", changes={"days": "4"}))
    assert progress.stop.title == "Day 5"


def test_how_things_stand_is_from_before_the_round_that_it_is_shown_under(write):
    game = game_of(write, "each day while days < 1: days += 1\ndays += 1d4")
    assert taking(game, OWN_DICE, NEXT).standing == {"days": "0"}


@pytest.mark.parametrize(("old", "new"), [("to_go", "left"), ("min = 0", "min = 0, max = 12")])
def test_a_log_with_a_change_that_the_rules_now_refuse_fits_up_to_it(walk, write, old, new):
    log = taking(walk, OWN_DICE, *day("no", 1), Step("change", changes={"to_go": "15"})).log
    edited = scenario_of(write("new.toml", WALK.replace(old, new)))
    assert len(replay_what_fits(edited, log).log.steps) == 4
