"""Playing and solving games that the tests write."""

from collections import Counter
from functools import lru_cache

import numpy as np
import pytest

from simcore.analysis.narration import told
from simcore.compiler.loading import built_in
from simcore.compiler.measure import metric, quantity
from simcore.runtime.runner import play_block
from simcore.runtime.scenario import sweep_of
from simcore.solvers.exact.solver import solve
from simcore.systems import load_system
from simcore.tables.house import house_rules_from_text


def file(text):
    return house_rules_from_text(text, "game.toml")


@lru_cache(maxsize=4)
def loaded(text):
    return built_in(load_system(file(text)))


def game(journey, more="", rules=""):
    """With the tallies x and y. `more` holds whole sections, and `rules` other rules."""
    return f"tallies = ['x', 'y']\n[rules]\njourney = '''\n{journey}\n'''\n{rules}\n{more}"


def scenario_for(book, **settings):
    return sweep_of(book, settings).scenarios[0]


def played(text, formula="x", n=1, **settings):
    """Its value for each journey."""
    book = loaded(text)
    measure = quantity(book, formula)
    return play_block([scenario_for(book, **settings)], range(n), 0, [measure])[measure].tolist()


def chances(values, weights):
    found = Counter()
    for value, weight in zip(values, weights, strict=True):
        found[round(float(value), 7)] += float(weight)
    return found


def solved(text, formula="x", **settings):
    """The chance of each value."""
    book = loaded(text)
    measure = quantity(book, formula)
    every = solve([scenario_for(book, **settings)], [measure], 1)[measure.name].every
    return chances(every.value, every.weight)


def mean_of(odds):
    return sum(value * chance for value, chance in odds.items())


def is_likely(values, odds):
    """Whether a sample's share at or below every value is near enough the truth."""
    seen = chances(*np.unique(values, return_counts=True))
    gaps = np.cumsum([seen[value] / len(values) - odds[value] for value in sorted(odds)])
    return np.abs(gaps).max() < 2.9 / len(values) ** 0.5 and seen.keys() <= odds.keys()


def check_odds(text, expected, formula="x", **settings):
    """Both solved and sampled."""
    assert solved(text, formula, **settings) == pytest.approx(expected, abs=1e-9)
    assert is_likely(played(text, formula, 4_000, **settings), expected)


def check(text, value, formula="x", **settings):
    """A sure thing: sampled, solved, and as it is told."""
    assert played(text, formula, 2, **settings) == [value] * 2
    assert solved(text, formula, **settings) == pytest.approx({value: 1})
    totals = told(scenario_for(loaded(text), **settings), 0, 0).totals
    assert totals.get(formula, value) == value


def every_metric(book):
    return [metric(book, name) for name in book.metrics]
