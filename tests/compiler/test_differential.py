"""Random games give the same in a plain interpreter, in a batch and in the exact solver.

SIMCORE_GAMES=0:5000 tries those seeds in place of the usual few.
"""

import os
import random
import zlib
from bisect import bisect
from collections import Counter
from contextlib import suppress
from itertools import accumulate

import numpy as np
import pytest

from simcore import InputError
from simcore.compiler.measure import quantity
from simcore.compiler.watch import Watch, Watcher
from simcore.runtime.runner import play_block
from simcore.solvers.exact.solver import solve
from simcore.vector.columns import array_of, value_of
from tests.compiler.games import chances, every_metric, game, loaded, scenario_for
from tests.compiler.plain import Game, Journey, RefusedError, TooLongError, every_path
from tests.compiler.random_games import Writer

SEEDS = range(*map(int, os.environ.get("SIMCORE_GAMES", "0:16").split(":")))
JOURNEYS, SAMPLE, MOST_PATHS = 24, 4_000, 400


def loaded_total(totals, ways, at, journey):
    """A die that always falls alike in one journey, so that a roll left out changes no other."""
    share = (zlib.crc32(f"{at.text.words}{at.start} {journey**3}".encode()) % 9973 + 0.37) / 9974
    edges = list(accumulate(ways))
    return totals[bisect(edges, share * edges[-1])]


class LoadedDice:
    def draw(self, rows, roll, numbers, site):
        totals = np.zeros(rows.size, int)
        sizes = [array_of(number, rows.size).tolist() for number in numbers]
        for row in range(rows.size) if rows.active is None else rows.active.nonzero()[0]:
            odds = roll.odds(rows.rulebook, tuple(size[row] for size in sizes))
            journey = int(rows.slots[row]) % JOURNEYS
            totals[row] = loaded_total(odds.outcomes, odds.chances, roll.at, journey)
        if rows.active is not None:
            totals[~rows.active] = totals[rows.active][0]
        return value_of(totals)


class Told(Watcher):
    watch = Watch(tells=True)


def plainly(rules, journey):
    return Journey(
        rules, lambda ways, at: loaded_total(*zip(*ways, strict=True), at, journey), 3_000
    ).outcome()


def enumerated(games):
    with suppress(TooLongError):
        return [every_path(own, MOST_PATHS) for own in games]


def joint(outcome, names):
    return tuple(round(float(outcome[name]), 7) for name in names)


def check_sampled_jointly(batch, cell, measures, paths):
    """Every metric at once: right means and margins can hide dice that fall together."""
    names, odds = [measure.name for measure in measures], Counter()
    for chance, end in paths:
        odds[joint(end, names)] += float(chance)
    columns = (batch[measure].reshape(-1, SAMPLE)[cell].tolist() for measure in measures)
    rows = Counter(zip(*columns, strict=True))
    seen = Counter()
    for row, count in rows.items():
        seen[joint(dict(zip(names, row, strict=True)), names)] += count
    assert seen.keys() <= odds.keys()
    for outcome, chance in odds.items():
        spread = (SAMPLE * chance * max(0, 1 - chance)) ** 0.5
        assert abs(seen[outcome] - SAMPLE * chance) < 5 * spread + 5, (names, outcome)


def check_solved_jointly(book, scenarios, names, paths):
    """The solver gives one measure at a time, so the metrics are made the digits of one."""
    digits = " + ".join(f"{31**place} * ({name} // 1 % 31)" for place, name in enumerate(names))
    measure = quantity(book, digits)
    solved = solve(scenarios, [measure], 1)[measure.name].every
    for cell, own in enumerate(paths):
        values = [
            sum(31**n * (end[name] // 1 % 31) for n, name in enumerate(names)) for _, end in own
        ]
        every = solved.of(cell)
        check_same(chances(every.value, every.weight), chances(values, [p for p, _ in own]))


def check_same(odds, known):
    assert all(abs(odds.get(v, 0) - known.get(v, 0)) < 1e-8 for v in odds | known)


def check_agreement(text, sweep, seed):
    print(text, sweep)
    pick = random.Random(seed)
    book, games = loaded(text), [Game(text, **settings) for settings in sweep]
    scenarios, measures = [scenario_for(book, **own) for own in sweep], every_metric(book)
    few = pick.sample(measures, 2)
    try:
        expected = [plainly(own, journey) for own in games for journey in range(JOURNEYS)]
    except (RefusedError, TooLongError):
        return

    for cells, asked, watcher in [(3, measures, Watcher), (1, few, pick.choice([Watcher, Told]))]:
        batch = play_block(scenarios[:cells], range(JOURNEYS), 0, asked, watcher, LoadedDice())
        for measure in asked:
            wanted = [float(outcome[measure.name]) for outcome in expected[: batch.size]]
            assert batch[measure].tolist() == pytest.approx(wanted, rel=1e-14), measure.name

    try:
        batch = play_block(scenarios, range(SAMPLE), seed, measures)
        asked = pick.choice([few, measures[:8]])
        paths = enumerated(games)
        spreads = solve(scenarios, asked, 1) if paths else {}
    except (InputError, RefusedError) as error:  # on some rare path
        assert isinstance(error, RefusedError) or "too big" in str(error)
        return
    # A cell of a sweep is the same as its own run, and a journey is the same alone.
    alone = play_block(scenarios[-1:], range(SAMPLE), seed, measures)
    for measure in measures:
        assert alone[measure] == pytest.approx(batch[measure][-SAMPLE:], rel=1e-14), measure.name
    alone = play_block(scenarios[:1], range(77, 78), seed, few)
    assert [alone[m][0] for m in few] == [batch[m][77] for m in few]
    if not paths:
        return
    for cell, own in enumerate(paths):
        check_sampled_jointly(batch, cell, measures, own)
        for name in (measure.name for measure in asked):
            every = spreads[name].every.of(cell)
            known = chances([end[name] for _, end in own], [p for p, _ in own])
            check_same(chances(every.value, every.weight), known)
    check_solved_jointly(book, scenarios, [m.name for m in measures[:7]], paths)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_game(seed):
    writer = Writer(seed)
    check_agreement(writer.game(), writer.sweep(), seed)


#: In each, dice that fell together would leave every mean as it is, or nearly.
SEPARATE_DICE = {
    "a loop's test": "while x < 6 and 1d2 == 1: x += 1",
    "a test that counts down": "let n = 6\nwhile 1d2 == 1 and n > 0:\n    n -= 1\n    x += 1",
    "rounds": "repeat 5: x = 2 * x + 1d2",
    "loops in loops": "repeat 2:\n    repeat 3: x = 2 * x + 1d2",
    "travellers": "for each traveller: x = 2 * x + 1d2",
    "a key": "for each traveller by 1d2: x = 4 * x + traveller",
    "a total": "x = total(1d2 * traveller); y = highest(1d3)",
    "after a change for all": "hp -= 1; hp -= 0",
    "after a bound moves": "cap -= 2; cap -= 1",
    "calls": "flip; flip; y = x; flip",
    "a formula": "x = coin + 2 * coin; y = coin",
}


@pytest.mark.parametrize("name", SEPARATE_DICE)
def test_each_roll_has_its_own_luck(name):
    more = """
        [settings]
        party = 3
        [formulas]
        coin = "1d2"
        [state]
        cap = 5
        hp = { start = 5, max = "cap", each = true, after = "flip" }
    """
    check_agreement(game(SEPARATE_DICE[name], more, 'flip = "x = 2 * x + 1d2"'), [{}], 0)
