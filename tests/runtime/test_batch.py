"""Scenarios that share a batch get what each would get alone."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from simcore.analysis.recutting import tunable
from simcore.compiler.measure import metric, quantity
from simcore.compiler.watch import Watch, Watcher
from simcore.dice.distribution import parse_dice
from simcore.runtime import batch
from simcore.runtime.runner import play_block, play_together
from tests.compiler.games import game, played
from tests.helpers import house, scenario

JOURNEYS = range(3_000)


def assert_as_alone(together, alone):
    book = together[0].rulebook
    measures = [metric(book, name) for name in book.metrics]
    ((_, played),) = play_together(together, range(len(together)), JOURNEYS, 5, measures)
    seen = set()
    for place, own in enumerate(alone):
        single = play_block([own], JOURNEYS, 5, measures)
        for measure in measures:
            mine = played[measure].reshape(len(together), -1)[place]
            assert np.array_equal(mine, single[measure]), (place, measure.name)
        seen.add(tuple(single[measure].sum() for measure in measures))
    assert len(seen) == len(alone)


@pytest.mark.parametrize(
    ("system", "name", "dice", "cuttings"),
    [
        ("journeys", "events", "3d6", [[3, 6, 7, 10], [1, 4, 9, 12], [5, 6, 7, 8]]),
        ("hexcrawl", "exploration", "1d20", [[3, 6, 9, 12, 15], [1, 2, 8, 17, 19]]),
    ],
)
def test_tables_that_are_cut_otherwise(system, name, dice, cuttings):
    base = scenario(system)
    cutter = tunable(base.rulebook.tables[name], False, die := parse_dice(dice), ())
    sizes = np.diff(cuttings, prepend=0, append=len(die.totals))
    books = [base.rulebook.with_table(cutter.cut(die, own)) for own in sizes]
    scenarios = [base.under(book) for book in books]
    assert_as_alone(scenarios, scenarios)


def test_rows_whose_effects_are_left_out():
    base, rows = scenario("journeys"), [("mishaps", 4), ("mishaps", 11), ("events", 4)]
    emptied = []
    for name, place in rows:
        table = base.rulebook.tables[name]
        own = [replace(row, effect="") if n == place else row for n, row in enumerate(table.rows)]
        emptied.append(base.under(base.rulebook.with_table(replace(table, rows=tuple(own)))))
    assert_as_alone([base, *(base.without(*row) for row in rows)], [base, *emptied])


def test_a_small_batch_counts_as_a_big_one():
    """A big one counts the rows of its tables, and adds them up at the end."""
    own = scenario("journeys", peril="5/4", research=2)
    measures = [metric(own.rulebook, name) for name in own.rulebook.metrics]
    big, small = (play_block([own], range(n), 1, measures) for n in (50_000, 60))
    for measure in measures:
        assert np.array_equal(big[measure][:60], small[measure]), measure.name


def test_a_wide_game_is_played_in_parts_with_the_same_result(monkeypatch):
    rolls = [f"let a{n} = 1d6" for n in range(200)]
    text = game("\n".join([*rolls, *(f"x += a{n}" for n in range(200))]))
    whole, sizes, draw = played(text, n=200), set(), batch.BatchFrame.draw
    monkeypatch.setattr("simcore.runtime.runner.FEW_ROWS", 1)
    monkeypatch.setattr("simcore.runtime.runner._MAX_NUMBERS", 20_000)
    monkeypatch.setattr(
        batch.BatchFrame, "draw", lambda rows, *more: sizes.add(rows.size) or draw(rows, *more)
    )
    assert played(text, n=200) == whole
    assert max(sizes) < 100


def test_a_deep_game_keeps_within_its_memory_with_the_same_result(monkeypatch):
    deep = "let big = 1d6 * 1000000000000\\nif n > 0: deep(n - 1)\\nx += big % 7"
    text, most = game("deep(40)", rules=f'"deep(n)" = "{deep}"'), 2**21
    whole = played(text, n=20_000)  # which holds 7 MB
    monkeypatch.setattr(batch, "MAX_BYTES", most)
    tracemalloc.start()
    try:
        assert played(text, n=20_000) == whole
        assert tracemalloc.get_traced_memory()[1] < 2.5 * most
    finally:
        tracemalloc.stop()


# Journeys that a watcher abandons

WALK = """
name = "walk"
tallies = ["days", "steps"]
choices.rest = false
rules.journey = '''
while days < 5:
    days += 1 + choose rest
    repeat 3: steps += 1d2 > 0
'''
"""


class GivingUp(Watcher):
    watch = Watch(choices=True)

    def decides(self, seen):
        self.abandoned = np.array([True, False])


def test_an_abandoned_journey_finishes_its_round_and_leaves_the_loop_that_asks():
    trip = scenario(house(WALK))
    days, steps = (quantity(trip.rulebook, name) for name in ("days", "steps"))
    played = play_block([trip], range(2), 0, [days, steps], GivingUp)
    assert (played[days].tolist(), played[steps].tolist()) == ([1, 5], [3, 15])
