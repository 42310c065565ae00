"""Random games give the same in a plain interpreter, in a batch and in the exact solver.

SIMCORE_GAMES=0:5000 tries those seeds in place of the usual few.
"""

import os
import zlib
from bisect import bisect
from contextlib import suppress
from itertools import accumulate, product

import numpy as np
import pytest

from simcore import InputError
from simcore.compiler.watch import Watch, Watcher
from simcore.runtime.runner import play_block
from simcore.solvers.exact.solver import solve
from simcore.vector.columns import array_of, value_of
from tests.compiler.games import chances, every_metric, is_likely, loaded, scenario_for
from tests.compiler.plain import Game, Journey, RefusedError, TooLongError, every_path
from tests.compiler.random_games import Writer

SEEDS = range(*map(int, os.environ.get("SIMCORE_GAMES", "0:30").split(":")))
JOURNEYS, MOST_PATHS = 24, 300


def loaded_total(totals, ways, at, journey):
    """A die that always falls alike in one journey, so that a roll left out changes no other."""
    share = (zlib.crc32(f"{at.text.words}{at.start} {journey**3}".encode()) % 9973 + 0.37) / 9974
    edges = list(accumulate(ways))
    return totals[bisect(edges, share * edges[-1])]


class LoadedDice:
    def draw(self, rows, roll, numbers, site):
        totals = np.zeros(rows.size, int)
        sizes = [array_of(number, rows.size).tolist() for number in numbers]
        for row in range(rows.size) if rows.real is None else rows.real.nonzero()[0]:
            odds = roll.odds(rows.rulebook, tuple(size[row] for size in sizes))
            journey = int(rows.slots[row]) % JOURNEYS
            totals[row] = loaded_total(odds.outcomes, odds.chances, roll.at, journey)
        if rows.real is not None:
            totals[~rows.real] = totals[rows.real][0]
        return value_of(totals)


class Told(Watcher):
    watch = Watch(tells=True)


def plainly(game, journey):
    return Journey(
        game, lambda ways, at: loaded_total(*zip(*ways, strict=True), at, journey), 3_000
    ).outcome()


def enumerated(games):
    with suppress(TooLongError):
        return [every_path(game, MOST_PATHS) for game in games]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_game(seed):
    writer = Writer(seed)
    text, sweep = writer.game(), writer.sweep()
    print(text, sweep)
    book, games = loaded(text), [Game(text, **settings) for settings in sweep]
    scenarios, measures = [scenario_for(book, **own) for own in sweep], every_metric(book)
    few = writer.random.sample(measures, 2)
    try:
        expected = [plainly(game, journey) for game in games for journey in range(JOURNEYS)]
    except (RefusedError, TooLongError):
        return

    for cells, asked, watcher in [(3, measures, Watcher), (1, few, writer.one_of(Watcher, Told))]:
        batch = play_block(scenarios[:cells], range(JOURNEYS), 0, asked, watcher, LoadedDice())
        for measure in asked:
            wanted = [float(outcome[measure.name]) for outcome in expected[: batch.size]]
            assert batch[measure].tolist() == pytest.approx(wanted, rel=1e-14), measure.name

    try:
        batch = play_block(scenarios, range(2_000), seed, measures)
        asked = writer.one_of(few, measures[:8])
        paths = enumerated(games)
        spreads = solve(scenarios, asked, 1) if paths or "SIMCORE_GAMES" in os.environ else {}
    except (InputError, RefusedError) as error:  # on some rare path
        assert isinstance(error, RefusedError) or "too big" in str(error)
        return
    for journey in (0, 77):
        alone = play_block(scenarios[:1], range(journey, journey + 1), seed, few)
        assert [alone[m][0] for m in few] == [batch[m][journey] for m in few]
    for cell, measure in product(range(len(games)), measures):
        name, known = measure.name, []
        if paths:
            known.append(chances(*zip(*((end[name], p) for p, end in paths[cell]), strict=True)))
        if name in spreads:
            every = spreads[name].every.of(cell)
            known.append(chances(every.value, every.weight))
        for odds in known:
            assert is_likely(batch[measure].reshape(-1, 2_000)[cell], odds), name
            assert all(abs(odds.get(v, 0) - known[0].get(v, 0)) < 1e-8 for v in odds | known[0])
