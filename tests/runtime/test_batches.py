"""Scenarios that share a batch get what each would get alone."""

from dataclasses import replace

import numpy as np
import pytest

from simcore.analysis.recutting import TableCuttings
from simcore.compiler.measure import metric
from simcore.dice.distribution import parse_dice
from simcore.runtime.runner import play_block, play_together
from tests.helpers import scenario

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
    cutter = TableCuttings(base.rulebook.tables[name], parse_dice(dice))
    books = [base.rulebook.with_table(cutter.cut(np.array(own))) for own in cuttings]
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
