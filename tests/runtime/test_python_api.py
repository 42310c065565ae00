"""Rules in Python: each call gives hand-worked odds, sampled and solved, or is refused."""

import random

import numpy as np
import pytest

import simcore
from simcore.analysis.narration import told
from simcore.compiler.measure import metric
from simcore.engine import (
    Cascade,
    Choice,
    Computed,
    Condition,
    Credit,
    Flag,
    Ladder,
    Max,
    Number,
    PerTraveller,
    Repeat,
    Roll,
    State,
    Sum,
    System,
)
from simcore.runtime.runner import play_block
from tests.helpers import house, scenario

TABLES = """
[tables.loot]
dice = "1d4"
rows = [
  { roll = "1-2", result = "Dust", worth = -1 },
  { roll = "3", result = "Coins", effect = "score += 1d3", worth = 2 },
  { roll = "4+", result = "More", effect = "score += 1; again", worth = 5 },
]

[tables.doom]
dice = "none"
rows = [{ roll = "always", result = "Doom", effect = "fall; score += 1" }]
"""


def game(*procedure, **more):
    return System(
        name="game",
        credit=Credit("A game", "us"),
        settings=[
            Number("party", 2, "travellers", low=1),
            Number("level", 2, "a level"),
            Flag("fast", True, "a flag"),
            Choice("pace", "slow", "a choice", choices=["slow", "quick"]),
            PerTraveller("skill", 1, "a skill"),
            Condition("rest", False, "a decision", names=["hp", "hurt", "level"]),
        ],
        fields=[
            Sum("score", "the score"),
            Max("best", "the best"),
            State("lost"),
            State("hp", "hit points", start="level", floor=0, metric=True),
            State("wounds", "wounds", per_traveller=True),
            Computed("hurt", "whether anyone is hurt", value=lambda trip: trip["wounds"] > 0),
        ],
        tables=TABLES,
        actions={"again": lambda trip: trip.roll_on("loot"), "fall": lambda t: t.stop("fell")},
        modified_tables=["loot"],
        fates={"fell": "fell"},
        procedure=procedure,
        headline=["score"],
        **more,
    )


def mean_of(trip, name):
    return trip.summary().loc[name, "mean"]


def scoring(value):
    return lambda trip: trip.add("score", value(trip))


def where(test):
    return lambda trip: trip.where(test(trip)).add("score")


def d6(trip):
    return trip.roll("1d6")


def lose_the_way(trip):
    trip.set("lost", trip.roll("1d3") - 1)


def reroll_ones(trip):
    roll = d6(trip)
    ones = trip.where(roll == 1)
    trip.add("score", ones.put(roll, ones.pick(roll) + d6(ones)))


def explode(trip):
    while trip:
        roll = d6(trip)
        trip.add("score", roll)
        trip = trip.where(roll == 6)


def hits_in_place(trip):
    hits = d6(trip) >= 4
    hits += d6(trip) >= 4
    trip.add("score", hits)


def skip_if_none(trip):
    sixes = d6(trip) == 6
    if sixes.any():
        trip.where(sixes).add("score", 6)


def wound(trip):
    for one in trip.travellers():
        one.where(d6(one) > one["skill"]).add("wounds")


def best_of_two_rows(trip):
    first, second = trip.draw_row("loot"), trip.draw_row("loot", -1)
    trip.add("score", np.maximum(trip.worth("loot", first), trip.worth("loot", second)) > 0)


def bleed(trip):
    trip.add("hp", -trip.roll("1d2"))
    trip.add("score")


CHECK = Roll("1d6", lambda total, level: (total >= level) + (total == 6), lambda *_: "a check")


@pytest.mark.parametrize(
    ("procedure", "settings", "mean"),
    [
        ([lose_the_way, where(lambda t: ~t["lost"])], {}, 1 / 3),
        ([lose_the_way, where(lambda t: t["lost"] & (d6(t) > 3))], {}, 1 / 3),
        ([lose_the_way, where(lambda t: t.has("lost") | ~t["level"])], {}, 2 / 3),
        ([where(lambda t: ~t["fast"] | ~t.settings.fast | ~t.settings.level)], {}, 0),
        ([where(lambda t: ~t["fast"] & ~t.settings.fast)], {"fast": False}, 1),
        ([where(lambda t: ~(t.settings.pace == "slow") | ~(t.settings.level > 1))], {}, 0),
        ([where(lambda t: ~t.chose("pace", "Quick"))], {}, 1),
        ([where(lambda t: d6(t) & 1)], {}, 1 / 2),
        ([scoring(lambda t: (d6(t) >= 4) + (d6(t) >= 4))], {}, 1),
        ([scoring(lambda t: np.where(d6(t) > 3, True, False) - (d6(t) > 5))], {}, 1 / 3),
        ([scoring(lambda t: d6(t) * d6(t) * 100)], {}, 1225),
        ([scoring(lambda t: sum(d6(t) for _ in range(t["level"])) if t["fast"] else 0)], {}, 7),
        ([scoring(lambda t: t.draw(CHECK, d6(t)))], {}, 3.5 / 6 + 1 / 6),
        ([hits_in_place], {}, 1),
        ([reroll_ones], {}, 3.5 + 3.5 / 6),
        ([explode], {}, 4.2),
        ([skip_if_none], {}, 1),
        ([lambda t: t.roll_on("loot")], {}, 1),
        ([lambda t: t.roll_on("loot", t["level"] - 1)], {}, 1.5),
        ([best_of_two_rows], {}, 1 - 1 / 2 * 3 / 4),
        ([wound, scoring(lambda t: t["hurt"])], {"skill": "3/4"}, 2 / 3),
        ([wound, scoring(lambda t: t.traveller(1)["hurt"])], {"skill": "3/4"}, 1 / 3),
        ([wound, where(lambda t: t.decide("rest"))], {"skill": 3, "rest": "not hurt"}, 1 / 4),
        ([Repeat(bleed, until=lambda t: ~t["hp"])], {}, 1.5),
        ([Repeat(bleed, times="level"), scoring(lambda t: t["hp"])], {"level": 3}, 3),
    ],
)
def test_hand_worked_means(procedure, settings, mean):
    system = game(*procedure)
    solved = simcore.run(system, exact=True, metric="score", **settings)
    assert mean_of(solved, "score") == pytest.approx(mean, abs=1e-7)
    sampled = simcore.run(system, n=20_000, metric="score", **settings)
    assert mean_of(sampled, "score") == pytest.approx(mean, rel=0.04)


@pytest.mark.parametrize("exact", [False, True])
def test_maxima_and_fates(exact):
    def play(trip):
        trip.raise_to("best", d6(trip))
        trip.where(d6(trip) == 1).apply("doom", 0)

    trip = simcore.run(game(play, play), metric="best", exact=exact, n=None if exact else 20_000)
    assert trip.chance("arrived == 1") == pytest.approx(25 / 36, rel=0.02)
    assert trip.chance("score == 1") == pytest.approx(11 / 36, rel=0.03)
    assert mean_of(trip, "best") == pytest.approx(3.5 / 6 + 161 / 36 * 5 / 6, rel=0.01)


def test_a_journeys_luck_is_its_own_whatever_else_is_in_the_batch():
    made = scenario(game(reroll_ones, explode, lambda t: t.roll_on("loot"), hits_in_place))
    score = metric(made.rulebook, "score")
    together = play_block([made], range(60), 1, [score])[score].tolist()
    assert together == [told(made, number, 1).totals["score"] for number in range(60)]


def if_any(trip):
    if (trip.roll("1d100") == 100).any():
        trip.add("score")


def if_all(trip):
    if (trip.roll("1d100") == 100).all():
        trip.add("score")


def if_some(trip):
    if trip.where(d6(trip) == 6):
        trip.add("score")


OWN_LUCK = np.random.default_rng(0)


@pytest.mark.parametrize("how", [{"n": 2_000}, {"exact": True}])
@pytest.mark.parametrize(
    ("phase", "says"),
    [
        (if_any, r"if_any plays a journey differently.*trip\.where"),
        (if_all, r"trip\.where"),
        (if_some, r"trip\.where"),
        (scoring(lambda t: np.max([d6(t), d6(t)])), r"trip\.where"),
        (scoring(lambda t: max(d6(t), d6(t))), r"trip\.where"),
        (scoring(lambda t: 1 if d6(t) == 6 else 0), r"trip\.where"),
        (scoring(lambda t: random.randint(1, 6)), r"trip\.roll"),
        (scoring(lambda t: random.random() < 1e-9), r"trip\.roll"),
        (scoring(lambda t: OWN_LUCK.random(len(t)) < 1e-9), r"trip\.roll"),
        (scoring(lambda t: np.random.default_rng().integers(1, 1_000)), r"trip\.roll"),
        (where(lambda t: t.chose("pace", "qiuck")), "Did you mean 'quick'"),
        (where(lambda t: t.settings.pace != "qiuck"), "Did you mean 'quick'"),
        (where(lambda t: ~(len(t.settings.pace) > 1)), "Write not"),
        (lambda t: t.where(d6(t) > 3).add("score", d6(t)), r"pick\(\)"),
        (lambda t: t.apply("loot", d6(t)), "loot has no row"),
        (lambda t: t.set("score", 1), "unknown State 'score'"),
        (Repeat(bleed, until=lambda t: None), "gives nothing back"),
    ],
)
def test_a_rule_that_would_give_wrong_figures_is_refused(phase, says, how):
    system = game(phase)
    for _ in range(2):
        with pytest.raises(simcore.InputError, match=says):
            mean_of(simcore.run(system, **how), "score")


def test_prepare_and_assumptions_see_the_settings():
    system = game(
        scoring(lambda trip: trip["double"] + len(trip.settings.words)),
        prepare=lambda values, given: {"double": 2 * values["level"], "words": sorted(given)},
        assumptions=lambda values: [f"We doubled {values['level']}."],
    )
    trip = simcore.run(system, level=5, n=10, rules=house('tallies = ["extra"]'))
    assert mean_of(trip, "score") == 11
    assert "We doubled 5." in repr(trip)


def test_house_rules_can_read_a_tally_and_deal_from_a_deck():
    rules = house(
        '[tables.loot]\ndice = "1d2"\ndeck = true\n'
        'rows = [{ roll = "1", effect = "score += 1", worth = 1 },'
        '{ roll = "2", effect = "score += score", worth = 1 }]'
    )
    system = game(lambda trip: trip.roll_on("loot"), lambda trip: trip.roll_on("loot"))
    chances = simcore.run(system, rules=rules, exact=True).distribution("score")
    assert chances.to_dict() == pytest.approx({1: 0.5, 2: 0.5})


def test_a_told_journey_has_labels_and_words_but_nothing_quiet():
    def camp(trip):
        trip.draw(CHECK, 3, "watch")
        trip.say("Level {level}", level=trip["level"])
        trip.add("hp", -5)
        trip.quietly().add("score")
        trip.quietly().roll("1d6")
        trip.stop("fell")

    log = told(scenario(game(camp)), 0, 0)
    (_, lines), *_ = log.stages
    assert lines[:2] == ["Watch: a check", "Level 2 [hp now 0]"]
    assert (len(lines), log.fate, log.totals["score"]) == (3, "fell", 1)


@pytest.mark.parametrize("how", [{"n": 50}, {"exact": True}])
@pytest.mark.parametrize(
    "value",
    [
        lambda t: t["level"] * t.chose("pace", "quick"),
        lambda t: len(range(t["level"])) if t.chose("pace", "quick") else 0,
        lambda t: t.settings.level * (t.settings.pace == "quick"),
        lambda t: np.max([t["level"], 0 * t["level"]]) * t.chose("pace", "quick"),
    ],
)
def test_each_cell_of_a_sweep_has_its_own_settings(value, how):
    grid = {"level": [1, 2, 3], "pace": ["slow", "quick"], "metric": "score"}
    swept = simcore.sweep(game(scoring(value)), **grid, **how)
    assert list(swept.summary()["mean"]) == [0, 1, 0, 2, 0, 3]


def test_its_rounds_rows_and_cascades_can_be_watched():
    def loot(trip):
        trip.where(trip["hp"] < 3).roll_on("loot")

    system = game(
        Repeat(bleed, loot, times=4, name="day"),
        cascade=Cascade(
            setback="score", trials=[loot], trial="day", pressure=["hp", "hurt"], cut={"level": 9},
            cut_means="health to spare", costs=["score"], chain_tables=["loot"],
        ),
        advice=Ladder(
            setting="level", values=[1, 20], figures={"score": "score"},
            rungs={"lean": [5], "rich": [99]},
        ),
    )  # fmt: skip
    trip = simcore.run(system, level=4, n=4_000)
    assert trip.steps("hp")["mean"].iloc[:2].tolist() == pytest.approx([4, 2.5], abs=0.05)
    assert trip.rows()["mean"].sum() == pytest.approx(3.5 * 4 / 3, rel=0.03)
    assert "health to spare" in " ".join(repr(simcore.cascades(system, level=4, n=2_000)).split())
    assert "rich" in repr(simcore.advise(system, n=500))
