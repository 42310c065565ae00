"""A card's words, which a player must be able to follow with nothing else to hand."""

import re
from itertools import product

import numpy as np

from simcore.analysis.strategy.cards import (
    Card,
    CardLine,
    Clock,
    MembershipTest,
    ResultRanking,
    ScheduleTest,
    ThresholdTest,
)
from simcore.analysis.strategy.facts import features_of
from simcore.analysis.strategy.rollouts import Rollouts
from simcore.compiler.measure import quantity
from simcore.render.cards import CardWords
from tests.analysis.strategy.games import PASS, game
from tests.helpers import scenario


def worded(system, goal, lists, **settings):
    """The card's words, and the decisions that the engine makes by its formulas."""
    trip, card = scenario(system, **settings), Card()
    measure = quantity(trip.rulebook, goal)
    for choice, clauses in lists.items():
        card = card.with_list(choice, clauses)
    played = card.played_in(trip)
    rollouts = Rollouts(played, features_of(played, measure, True), measure, True, 1)
    decisions = rollouts.record([Card()], 3_000).decisions
    sources = {choice: own.known.sources() for choice, own in decisions.items()}
    features = features_of(trip, measure, True)
    order = sorted(card.instructions, key=lambda own: list(features.choices).index(own.choice))
    return CardWords(trip, features, order, sources), decisions


def texts(words, has_grid=True):
    return [line for own in words.entries(has_grid) for line in (own.numbered, *own.items)]


def test_a_hexcrawl_card_has_a_grid_that_gives_the_engine_s_answers():
    behind = ScheduleTest("hexes_left", True, 10, Clock("day", 1, 5), -2.5)
    tired, lost = ThresholdTest("burden", True, 1), ThresholdTest("lost", True, 0)
    words, decisions = worded(
        "hexcrawl",
        "days + peak_burden",
        {
            "rush": [CardLine(1)],
            "soldier_on": [CardLine(1, (behind,))],
            "hunt": [CardLine(0, (lost,)), CardLine(1, (tired, ThresholdTest("day", False, 3)))],
        },
    )
    assert texts(words) == [
        "1. Always rush",
        "2. Soldier on only when hexes left is at least the number in the grid",
        "3. Don't hunt when lost",
        "4. Otherwise, hunt when anyone's burden is 2 or more and it is day 3 or earlier",
        "Where no line applies: don't hunt or scout",
    ]
    assert "at least 11 on day 1, 8 on day 2," in texts(words, has_grid=False)[1]
    assert words.key() == ["Burden: a traveller's conditions added up; for the party, the highest."]
    (grid,) = words.grids()
    assert grid.header == ["day", "1", "2", "3", "4", "5+"]
    assert grid.rows == [["line 2: hexes left at least", "11", "8", "6", "3", "1"]]
    own, least = decisions["soldier_on"], np.array(grid.rows[0][1:], int)
    assert (
        own.default == (own.known["hexes_left"] >= least[own.known["day"].clip(1, 5) - 1])
    ).all()


def test_a_ranked_list_holds_the_policy_in_force_and_gives_the_engine_s_answers():
    ranking = ResultRanking("kept", "other", (("Long delay", False), ("Bad name", True)))
    words, decisions = worded("journeys", "delay", {"swap_mishap": [ranking]})
    entry = words.entries(has_grid=True)[0]
    assert entry.items == [
        "Bad name (11)",
        "Threat (1), Obstacle (2–3) and Supplies lost (7)",
        "Hazard (4), Encounter (8–9) and Cruelty (12)",
        "Rising peril (6) and Deadly encounter (10)",
        "Long delay (5)",
    ]
    own = decisions["swap_mishap"]
    labels = own.known.rows.labels

    def places(result):
        met = [labels[at] for at in own.known.labels_of(result)]
        return np.array([[f"{x} (" in item for item in entry.items].index(True) for x in met])

    assert (own.default == (places("other") < places("kept"))).all()


def test_pairs_of_results_are_listed_just_where_the_engine_says_yes():
    quick = (MembershipTest("gain", True, ("Short cut",)), MembershipTest("cost", False, ("Ward",)))
    lines = [CardLine(0, (MembershipTest("cost", True, ("Threat",)),)), CardLine(1, quick[:1])]
    words, decisions = worded("journeys", "delay", {"take_risk": lines})
    own = decisions["take_risk"]
    labels = own.known.rows.labels

    def is_named(label, half):
        return (f"{label} (" in half) != ("anything" in half)

    cases = [item.split(", and the ") for item in words.entries(has_grid=True)[0].items]
    cases = [halves if "opportunity" in halves[0] else halves[::-1] for halves in cases]
    met = zip(own.known.labels_of("gain"), own.known.labels_of("cost"), own.default, strict=True)
    for gain, cost, answer in set(met):
        assert answer == any(
            is_named(labels[gain], a) and is_named(labels[cost], b) for a, b in cases
        )


def test_no_card_speaks_of_worths_or_of_the_one_kept():
    last_leg = (MembershipTest("kept", True, ("Hazard",)), ThresholdTest("legs_left", False, 1))
    for detour, risky in product((False, True), ("weigh", "never")):
        lists = {"swap_mishap": [CardLine(0, last_leg)]}
        words, _ = worded("journeys", "delay", lists, research=2, detour=detour, risky=risky)
        said = texts(words)
        assert said[0] == (
            "1. Don't take the other mishap when the mishap in hand is Hazard (4) and at most 1 "
            "leg is left"
        )
        assert "Off course (failure) or Getting lost (critical failure)" in " ".join(said)
        assert not re.search("worth|one kept|[<>×]", " ".join(said))


def test_options_words_and_those_who_are_left():
    snow, few = ThresholdTest('yesterday == "Snow"', True, 0), ThresholdTest("travellers", False, 2)
    words, _ = worded(game(PASS), "days", {"pace": [CardLine(1, (snow, few))]})
    assert texts(words) == [
        "1. Set the pace: steady when yesterday is Snow and travellers is 2 or less",
        "Where no line applies: set the pace: slow if yesterday is Snow, otherwise fast",
    ]


def test_a_hidden_formula_in_the_usual_play_is_written_out():
    words, _ = worded("mausritter", "days <= 2", {}, miles=3)
    assert texts(words)[-1].endswith(
        "rest if watch is 4 and not rested, otherwise forage if food is below 4, otherwise travel"
    )
