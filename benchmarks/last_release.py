"""The same work in 0.2.0 and in this tree, turn and turn about, on one core.

Scenarios are drawn at random. Set SEED to draw the same ones again.
"""

import io
import os
import random
import shlex
import statistics
import subprocess
import sys
import tarfile
import tempfile
from contextlib import ExitStack, contextmanager

from benchmarks.timing import ROOT, command_seconds, environment, show

SEED = int(os.environ.get("SEED") or random.randrange(10_000))

_COMMIT = "229b856"
#: Reads a call on each line, and answers with its time.
_TIMER = """
import sys, time, simcore
for line in sys.stdin:
    start = time.process_time()
    eval(line)
    print(time.process_time() - start, flush=True)
"""
_RANGES = {
    "journeys": {
        "skill": range(10, 18),
        "peril": range(1, 9),
        "distance": ["nearby", "far", "far", "very_far"],
        "research": [0, 0, 1, 3],
        "move_faster": [False, False, True],
        "leg_count": ["fixed", "fixed", "fixed", "live"],
    },
    "hexcrawl": {
        "hexes": range(6, 25),
        "party": range(2, 7),
        "rush": [False, False, True, "burden < 2"],
        "soldier_on": [False, False, True],
        "hunt": [False, False, "rations < party"],
        "drain": ["leader", "loser", "everyone"],
    },
}


def _scenarios(system, count, purpose, **fixed):
    rng = random.Random(f"{SEED} {system} {purpose}")
    ranges = _RANGES[system].items()
    return [{name: rng.choice(values) for name, values in ranges} | fixed for _ in range(count)]


@contextmanager
def both_trees():
    """The folders of 0.2.0 and of this release."""
    packed = subprocess.check_output(["git", "archive", _COMMIT, "simcore"], cwd=ROOT)
    with tempfile.TemporaryDirectory() as old:
        with tarfile.open(fileobj=io.BytesIO(packed)) as files:
            files.extractall(old, filter="data")
        for tree in (old, ROOT):
            compiling = [sys.executable, "-m", "compileall", "-q", "simcore"]
            subprocess.run(compiling, cwd=tree, check=True)
        yield old, ROOT


@contextmanager
def _timers():
    """Gives a function that times one call in both trees. Each has imported all that it needs."""
    with both_trees() as trees, ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, "-c", _TIMER]
        timers = [
            stack.enter_context(subprocess.Popen(command, cwd=own, env=environment(own), **pipes))
            for own in trees
        ]

        def both(call):
            times = []
            for timer in timers:
                print(call, file=timer.stdin, flush=True)
                times.append(float(timer.stdout.readline()))
            return times

        both("simcore.run('journeys', peril=1, exact=True).text('table')")
        for system in _RANGES:
            both(f"(trip := simcore.run({system!r}, workers=1)).summary(), trip.text('table')")
        yield both


def _compare(what, times, target):
    """`times` has a pair for each scenario."""
    old, new = (statistics.median(side) for side in zip(*times, strict=True))
    gains = [before / after for before, after in times]
    what = f"{what} ({old:.3f} s, {new:.3f} s; worst {min(gains):.2f}x)"
    show(what, statistics.median(gains), "x", at_least=target)


def runs():
    """Against 0.2.0, in Python: the median gain, over scenarios that are each new"""
    table, summary = "text('table')", "summary()"
    with _timers() as both:
        for what, count, targets, ending, more in [
            ("summary()", 10, (1.5, 2), summary, {}),
            ("1,000, headline", 20, (2, 2), table, {"n": 1_000}),
            ("1,000, summary()", 20, (2, 2), summary, {"n": 1_000}),
            ("a million, headline", 6, (1, 1), table, {"n": 1_000_000}),
        ]:
            for system, target in zip(_RANGES, targets, strict=True):
                drawn = _scenarios(system, count, what, workers=1, **more)
                calls = [f"simcore.run({system!r}, **{own}).{ending}" for own in drawn]
                _compare(f"{system}: {what}", list(map(both, calls)), target)
        drawn = _scenarios("journeys", 8, "exact", workers=1, exact=True, leg_count="fixed")
        calls = [f"simcore.run('journeys', **{own}).{table}" for own in drawn]
        _compare("journeys: exact", list(map(both, calls)), 1)


def commands():
    """Against 0.2.0, as whole processes: the median gain"""
    rng = random.Random(SEED)
    trips = [(rng.randint(10, 18), rng.randint(1, 3)) for _ in range(2)]
    strategy = [
        f"strategy hexcrawl hexes={hexes} rations={rations} --workers 1 "
        f"--maximize 'chance(days <= {hexes // 3 + 1} and peak_burden <= 3)'"
        for hexes, rations in trips
    ]
    tune = [
        f"tune hexcrawl hexes={rng.randint(12, 18)} --retune exploration --workers 1 "
        "--target mean(hazards)=2",
        f"tune journeys skill={rng.randint(13, 15)} --retune events --workers 1 "
        "--target mean(mishaps)=0.8",
    ]
    with both_trees() as trees:
        for what, lines, tries, target in [
            ("start-up", ["--help", "run journeys -n 100", "run hexcrawl -n 100"], 5, 1),
            ("strategy hexcrawl", strategy, 1, 2),
            ("tune", tune, 1, 2),
        ]:
            times = [
                [command_seconds(*shlex.split(line), tries=tries, tree=tree) for tree in trees]
                for line in lines
            ]
            _compare(what, times, target)
