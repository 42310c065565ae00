"""A card means the same to the search, to the engine and to a reader."""

import random

import numpy as np
import pytest

from simcore.analysis.strategy.cards import Card, CardLine, Membership, Threshold
from simcore.analysis.strategy.facts import features_of
from simcore.analysis.strategy.rollouts import Objective, Rollouts
from simcore.compiler.measure import FATES, quantity
from simcore.render.cards import CardWords
from simcore.runtime.runner import play_block
from tests.analysis.strategy.games import CLIFF, game
from tests.helpers import scenario


def any_test(dice, known):
    if known.results and dice.random() < 0.4:
        result = dice.choice(known.results)
        seen = np.unique(known.labels(result)).tolist()
        places = tuple(dice.sample(seen, dice.randint(1, min(3, len(seen)))))
        labels = tuple(known.rows.labels[place] for place in places)
        return Membership(result, dice.random() < 0.5, labels, places)
    fact, other = dice.choices(known.numbers, k=2)
    if " in " in fact or " == " in fact:
        return Threshold(fact, dice.random() < 0.5, 0)
    other, slope = dice.choice([("", 0), (other, dice.choice([-3, -1, 1, 2]))])
    limit = float(dice.choice(known.plus(fact, slope, other)))
    return Threshold(fact, dice.random() < 0.5, limit, other, slope)


@pytest.mark.parametrize(
    ("system", "settings", "goal"),
    [
        ("journeys", {"skill": 11, "research": 3, "research_skill": 18}, "delay + scenes <= 3"),
        ("journeys", {"skill": 11, "peril": "2/3", "detour": True}, "days"),
        ("hexcrawl", {"hexes": 8, "hunt": "rations < party"}, "days + peak_burden"),
        (game(CLIFF), {}, "days + wounds"),
    ],
)
def test_random_cards_play_as_their_conditions_do(system, settings, goal):
    trip, dice, journeys = scenario(system, **settings), random.Random(1), np.arange(300)
    measure = quantity(trip.rulebook, goal)
    objective, features = Objective(measure, True, -1_000), features_of(trip, measure)
    table = Rollouts(trip, features, objective, 5)
    decisions = table.record(Card(), 2_000).decisions
    cards = []
    for _ in range(12):
        card = Card()
        for choice in dice.sample(sorted(decisions), 2):
            known = decisions[choice].known
            tests = [[any_test(dice, known) for _ in range(dice.randint(0, 3))] for _ in range(3)]
            lines = [CardLine(choice, dice.random() < 0.5, tuple(own)) for own in tests]
            card = card.with_lines(choice, lines)
        cards.append(card)
        assert len(CardWords(trip, features).lines(card)) == len(card.sayings)
    played = play_block([card.played_in(trip) for card in cards], range(300), 5, [measure])
    compiled = objective.scores(played[measure], played[FATES] == 0).reshape(len(cards), -1)
    assert np.array_equal(table.scores(cards, [journeys] * len(cards)), compiled)
    assert len(np.unique(compiled, axis=0)) > 6


def words_for(system, goal, *lines, **settings):
    trip = scenario(system, **settings)
    words = CardWords(trip, features_of(trip, quantity(trip.rulebook, goal)))
    return [*words.lines(Card(lines)), words.otherwise(Card(lines))]


def test_a_hexcrawls_card_in_words():
    behind = Threshold("hexes_left", True, 13, "day", 2)
    assert words_for(
        "hexcrawl",
        "days <= 6",
        CardLine("hunt", False, (behind,)),
        CardLine("hunt", True),
        CardLine("rush", True),
        CardLine("scout", False, (Threshold("hexes_left", False, 1),)),
        CardLine("scout", True, (Threshold("lost", True, 0), Threshold("burden", False, 2))),
    ) == [
        "Hunt unless hexes left is above 2 × (6 − day) + 1",
        "Always rush",
        "Don't scout when at most 1 hex is left",
        "Otherwise, scout when lost and burden is 2 or less",
        "Where no line applies: don't soldier on or scout",
    ]


def test_a_journeys_card_in_words_leaves_out_what_the_settings_have_settled():
    tests = (Membership("result", True, ("Off course",), (0,)), Threshold("legs_left", False, 2))
    lines = [
        CardLine("reroll", True, tests),
        CardLine("reroll", False),
        CardLine("swap_mishap", False),
    ]
    assert words_for("journeys", "delay", *lines, research=1, detour=True) == [
        "Spend a research re-roll only when the result is “Off course”, and at most 2 legs are "
        "left",
        "Never take the other mishap",
        "Where no line applies: spend an Event re-roll if the result's worth < 0; take a Risky "
        "Opportunity if the cost's worth + the gain's worth > 0; go round an Obstacle",
    ]
