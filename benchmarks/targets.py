"""The figures that have targets."""

import subprocess
import sys

import simcore
from benchmarks import plain_hexcrawl, plain_journeys
from benchmarks.timing import command_seconds, peak_megabytes, seconds, show

LONG_TRIP = {"skill": 14, "peril": 4, "distance": "very_far"}
SYSTEMS = [("journeys", plain_journeys, LONG_TRIP), ("hexcrawl", plain_hexcrawl, {})]
MILLION = 1_000_000

_ICEPOOL = """
import time
from benchmarks.icepool_journeys import time_distribution
print(flush=True)
start = time.perf_counter()
time_distribution(14, 4, lambda peril: {legs} * peril)
print(time.perf_counter() - start)
"""


def running(system, settings, n, workers=1, metric="all"):
    return lambda: simcore.run(system, n=n, workers=workers, metric=metric, **settings).text(
        "table"
    )


def sweeping(n, **grid):
    return lambda: simcore.sweep("journeys", n=n, workers=1, **grid).text("table")


def loops():
    """Against a plain Python loop, with every metric summarised"""
    for system, plain, settings in SYSTEMS:
        looped = seconds(lambda p=plain, s=settings: p.simulate(20_000, **s)) / 20_000
        one = seconds(running(system, settings, MILLION), 5) / MILLION
        show(f"{system}: the plain loop", 1 / looped, "/s")
        show(f"{system}: a million journeys on one core", 1 / one, "/s")
        show(f"{system}: one core against the loop", looped / one, "x", at_least=250)
        few = seconds(running(system, settings, MILLION, metric=None), 5) / MILLION
        show(f"{system}: the same, for the headline metrics alone", looped / few, "x")
        for n, name in ((MILLION, "a million"), (10 * MILLION, "ten million")):
            gain = seconds(running(system, settings, n)) / seconds(running(system, settings, n, 2))
            show(f"{system}: two cores against one, {name} journeys", gain, "x")


def growth():
    """Ten times the work"""
    for system, _, settings in SYSTEMS:
        small, big = (seconds(running(system, settings, n * MILLION), 2) for n in (1, 10))
        show(f"{system}: time, 10 million against 1 million", big / small, "x", at_most=11)
        small, big = (peak_megabytes(system, settings, n * MILLION, 1) for n in (3, 30))
        show(f"{system}: memory, 30 million against 3 million", big / small, "x", at_most=1.1)
        both = peak_megabytes(system, settings, 30 * MILLION, 2)
        show(f"{system}: memory for 30 million, on one core", big, "MB", at_most=400)
        show(f"{system}: memory for 30 million, on two cores", both, "MB", at_most=400)
    grid = {"skill": "9..18", "peril": "1..10", "supply_penalty": "0..4"}
    small, big = (seconds(sweeping(1_000, base_time=t, **grid), 2) for t in ("1", "1..10"))
    show("time, 5,000 cells against 500", big / small, "x", at_most=11)


def exact():
    """Exact days at skill 14, Peril 4. icepool is stopped once it has taken 120 times as long"""
    for distance, legs, most in (("far", 1, 1), ("very_far", 2, 2)):
        asked = {"peril": 4, "distance": distance, "exact": True, "metric": "days"}
        ours = seconds(lambda asked=asked: simcore.run("journeys", **asked).distribution("days"))
        show(f"{distance}: simcore", ours, "s", at_most=most)
        command = [sys.executable, "-c", _ICEPOOL.format(legs=legs)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as icepool:
            icepool.stdout.readline()
            try:
                theirs, words = float(icepool.communicate(timeout=120 * ours)[0]), "finished"
            except subprocess.TimeoutExpired:
                icepool.kill()
                theirs, words = 120 * ours, "still running"
        show(f"{distance}: icepool against it ({words})", theirs / ours, "x", at_least=100)
    longest = {"peril": 8, "distance": "very_far", "research": 4}
    for settings in [
        *({"skill": skill, **longest} for skill in (10, 14, 18, 22)),
        {"skill": 11, "peril": 4, "distance": "very_far", "leg_count": "live"},
        {"skill": 13, "peril": "2/5/3", "research": 2},
    ]:
        took = seconds(lambda s=settings: simcore.run("journeys", exact=True, **s), 1)
        show("solved: " + " ".join(map(str, settings.values())), took, "s")


def commands():
    """Whole processes, at their defaults"""
    for most, *words in [
        (0.3, "--help"),
        (1, "run", "journeys"),
        (1, "run", "hexcrawl"),
        (1, "run", "journeys", "peril=2/5/3", "research=2"),
        (1, "run", "lantern"),
        (3, "run", "hexcrawl", "--exact"),
        (2, "compare", "journeys", "--vs", "research=2"),
        (2, "compare", "hexcrawl", "--vs", "rush=true"),
        (3, "advise", "journeys"),
        (3, "advise", "hexcrawl"),
        (10, "sensitivity", "journeys"),
        (10, "sensitivity", "hexcrawl"),
        (20, "tune", "journeys", "--retune", "events", "--target", "mean(mishaps)=0.8"),
        (20, "tune", "hexcrawl", "--retune", "exploration", "--target", "mean(hazards)=2"),
    ]:
        took = command_seconds(*words, tries=3 if most < 10 else 1)
        show(f"simcore {' '.join(words[:4])}", took, "s", at_most=most)
