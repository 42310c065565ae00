"""Games in rule text, each against a plain loop written for it."""

import math
from collections import Counter

import simcore
from benchmarks.plain_games import LOOPS, UNTUNED
from benchmarks.timing import seconds, show
from simcore.tables.house import house_rules_from_text

_LOOPED, _PLAYED = 20_000, 2_000_000


def _summarised(loop):
    return [Counter(column) for column in zip(*(loop() for _ in range(_LOOPED)), strict=True)]


def games():
    """Small games in rule text against plain loops, on one core"""
    for name, loop in LOOPS.items():
        game = house_rules_from_text(UNTUNED[name], name) if name in UNTUNED else name
        looped = seconds(lambda loop=loop: _summarised(loop)) / _LOOPED
        played = (
            seconds(lambda g=game: simcore.run(g, n=_PLAYED, workers=1).text("table")) / _PLAYED
        )
        # The two must be the same game.
        ours = simcore.run(game, n=_LOOPED).answers
        headline = ours.scenarios[0].rulebook.system.headline
        for metric, counts in zip(headline, _summarised(loop), strict=True):
            theirs = sum(value * count for value, count in counts.items()) / _LOOPED
            assert math.isclose(ours.mean(metric).value[0], theirs, rel_tol=0.1), (name, metric)
        show(name, looped / played, "x", at_least=100)
