"""The benchmarks' plain loops play the same games as the rule text does."""

import random
from functools import partial
from statistics import fmean, pstdev

import pytest

import simcore
from benchmarks import plain_games, plain_overland
from simcore.tables.house import house_rules_from_text
from tests.helpers import agree

LOOPED = 1_500


def check(game, play, settings):
    random.seed(0)
    trip = simcore.run(game, n=20_000, workers=1, **settings)
    summary, headline = trip.summary(), trip.request.scenario.rulebook.system.headline
    for name, values in zip(
        headline, zip(*(play() for _ in range(LOOPED)), strict=True), strict=True
    ):
        row, counted = summary.loc[name], [value for value in values if value is not None]
        assert len(counted) / LOOPED == pytest.approx(row["n"] / 20_000, abs=0.05), name
        assert agree(row, fmean(counted), max(pstdev(counted), row["sd"]), len(counted)), name


@pytest.mark.parametrize(("loop", "settings"), plain_overland.TRIPS)
def test_an_overland_game(loop, settings):
    check(loop.__name__, partial(loop, **settings), settings)


@pytest.mark.parametrize("name", plain_games.LOOPS)
def test_a_small_game(name):
    text = plain_games.UNTUNED.get(name)
    check(house_rules_from_text(text, name) if text else name, plain_games.LOOPS[name], {})
