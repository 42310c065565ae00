"""A card gives the same answers in the search as its saved formulas do in the engine."""

import random

import numpy as np
import pytest

from simcore.analysis.strategy.cards import (
    Card,
    CardLine,
    Clock,
    MembershipTest,
    ResultRanking,
    ScheduleTest,
    ThresholdTest,
    is_truth,
)
from simcore.analysis.strategy.facts import features_of
from simcore.analysis.strategy.rollouts import Rollouts
from simcore.compiler.measure import FATES, quantity
from simcore.render.cards import CardWords
from simcore.runtime.runner import play_block
from tests.analysis.strategy.games import CLIFF, PASS, game
from tests.helpers import scenario


def some_labels(dice, known, result):
    seen = [known.rows.labels[place] for place in np.unique(known.labels_of(result))]
    return tuple(dice.sample(seen, dice.randint(1, min(3, len(seen)))))


def any_test(dice, known):
    if known.results and (dice.random() < 0.4 or not known.numbers):
        result = dice.choice(known.results)
        return MembershipTest(result, dice.random() < 0.5, some_labels(dice, known, result))
    fact, other = dice.choices(known.numbers, k=2)
    if is_truth(fact):
        return ThresholdTest(fact, dice.random() < 0.5, 0)
    limit = float(dice.choice(known[fact]))
    if dice.random() < 0.5 or not other.isidentifier() or (known[other] % 1).any():
        return ThresholdTest(fact, dice.random() < 0.5, limit)
    slope = dice.choice([-2.5, -1, 0.25, 2])
    return ScheduleTest(fact, dice.random() < 0.5, limit, Clock(other, 1, 4), slope)


def any_list(dice, known, options):
    most = 3 if known.results or known.numbers else 0
    tests = [[any_test(dice, known) for _ in range(dice.randint(0, most))] for _ in range(3)]
    clauses = [CardLine(dice.randrange(options), tuple(own)) for own in tests]
    if known.rivals and dice.random() < 0.5:
        labels = some_labels(dice, known, known.rivals[0])
        extremes = tuple((label, dice.random() < 0.5) for label in labels)
        clauses[1:] = [ResultRanking(*known.rivals, extremes)]
    return clauses


@pytest.mark.parametrize(
    ("system", "settings", "goal"),
    [
        ("journeys", {"skill": 11, "research": 3, "research_skill": 18}, "delay + scenes <= 3"),
        ("journeys", {"skill": 11, "peril": "2/3", "move_faster": "true/false"}, "days"),
        ("hexcrawl", {"hexes": 8, "hunt": "rations < party"}, "days + peak_burden"),
        ("hexcrawl", {"hexes": 8}, "days <= 4 and peak_burden <= 2"),
        (game(CLIFF), {}, "days + wounds"),
        (game(PASS), {}, "days + 5 * deaths"),
    ],
)
def test_random_cards_play_as_their_formulas_do(system, settings, goal):
    trip, dice, journeys = scenario(system, **settings), random.Random(1), np.arange(300)
    measure = quantity(trip.rulebook, goal)
    features = features_of(trip, measure, maximize=True)
    rollouts = Rollouts(trip, features, measure, True, 5)
    decisions = rollouts.record([Card()], 2_000).decisions
    sources = {choice: own.known.sources() for choice, own in decisions.items()}
    cards = []
    for _ in range(12):
        card = Card()
        for choice in dice.sample(sorted(decisions), min(2, len(decisions))):
            clauses = any_list(dice, decisions[choice].known, features.choices[choice])
            longer = card.with_list(choice, clauses)
            card = longer if longer.fits(trip) else card
        cards.append(card)
        entries = CardWords(trip, features, card.instructions, sources).entries(has_grid=False)
        assert sorted(own.place for own in entries if own.place is not None) == [
            *range(len(card.instructions))
        ]
    played = play_block([card.played_in(trip) for card in cards], range(300), 5, [measure])
    compiled = rollouts.objective.scores(played[measure], played[FATES] == 0).reshape(12, -1)
    for card, ours, theirs in zip(
        cards, rollouts.scores(cards, [journeys] * 12), compiled, strict=True
    ):
        assert np.array_equal(ours, theirs), card.policies(trip)
    assert len(np.unique(compiled, axis=0)) > 6
