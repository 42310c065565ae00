"""simcore against plain Python loops that play the same rules, and against icepool."""

import subprocess
import sys
from collections import Counter
from functools import partial

import simcore
from benchmarks import plain_games, plain_hexcrawl, plain_journeys, plain_overland
from benchmarks.timing import command_megabytes, seconds, show
from simcore.systems import BUILT_IN
from simcore.tables.house import house_rules_from_text

_LOOPED, _PLAYED = 5_000, 1_000_000
_LONG_TRIP = {"skill": 14, "peril": 4, "distance": "very_far"}
_ICEPOOL = """
import resource, time
from benchmarks.icepool_journeys import time_distribution
start = time.process_time()
resource.setrlimit(resource.RLIMIT_CPU, ({limit}, {limit}))
time_distribution(14, 4, lambda peril: peril)
print(time.process_time() - start)
"""


def _each(game, settings, metric=None):
    """The seconds for one journey, on one core, with the answer written out."""
    run = partial(simcore.run, game, n=_PLAYED, workers=1, metric=metric, **settings)
    return seconds(lambda: run().text("csv" if metric else "table"), 2) / _PLAYED


def _each_looped(play):
    def counted():
        return [Counter(column) for column in zip(*(play() for _ in range(_LOOPED)), strict=True)]

    return seconds(counted, 2) / _LOOPED


def loops():
    """Against a plain loop, on one core"""
    for game, plain, settings in [
        ("journeys", plain_journeys, _LONG_TRIP),
        ("hexcrawl", plain_hexcrawl, {}),
    ]:
        looped = seconds(partial(plain.simulate, _LOOPED, **settings), 2) / _LOOPED
        for what, metric in (("every metric", "all"), ("headline", None)):
            each = _each(game, settings, metric)
            show(f"{game}, {what} ({1e-6 / each:.1f} million/s)", looped / each, "x", at_least=250)
    for loop, settings in plain_overland.TRIPS:
        each = _each(loop.__name__, settings)
        what = f"{loop.__name__}, {'a hard trip' if settings else 'defaults'}"
        gain = _each_looped(partial(loop, **settings)) / each
        show(f"{what} ({1e-6 / each:.1f} million/s)", gain, "x", at_least=100)
    for name, loop in plain_games.LOOPS.items():
        text = plain_games.UNTUNED.get(name)
        game = house_rules_from_text(text, name) if text else name
        show(name, _each_looped(loop) / _each(game, {}), "x")


def icepool():
    """Exact days at skill 14 and Peril 4. icepool is stopped after 120 times as long"""
    run = partial(simcore.run, "journeys", peril=4, exact=True, metric="days")
    ours = seconds(lambda: run().distribution("days"))
    show("simcore", ours, "s")
    limit = int(120 * ours) + 2
    command = [sys.executable, "-c", _ICEPOOL.format(limit=limit)]
    theirs = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    what = "icepool against it" if theirs else "icepool against it (stopped unfinished)"
    show(what, float(theirs or limit - 1) / ours, "x", at_least=100)


def memory():
    """The most memory that 30 million journeys take, with every metric, on two cores"""
    for game in BUILT_IN:
        peak = command_megabytes("run", game, "-n", "3e7", "--workers", "2", "--metric", "all")
        show(game, peak, "MB", at_most=400)
