"""The same work in this tree and in 0.1.0, in turn, in one run."""

import io
import os
import random
import shlex
import statistics
import subprocess
import sys
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchmarks.timing import seconds, show

_ROOT = Path(__file__).parent.parent
_COMMIT = "e324ff3"
#: Reads a call on each line, and answers with its best time of three.
_TIMER = """
import sys, time, simcore
for line in sys.stdin:
    times = []
    for _ in range(3):
        start = time.process_time()
        eval(line)
        times.append(time.process_time() - start)
    print(min(times), flush=True)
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
_COMMANDS = [
    (1, "run journeys"),
    (2, "sensitivity hexcrawl"),
    (2, "tune hexcrawl --retune exploration --target mean(hazards)=2"),
    (4, "sweep journeys skill=10..18 peril=1..8 --exact"),
    (4, "run journeys skill=16 peril=5 research=3 distance=very_far --exact"),
]


def drawn(seed):
    """A dozen scenarios."""
    rng = random.Random(seed)
    return [
        (system, {name: rng.choice(values) for name, values in ranges.items()})
        for system, ranges in _RANGES.items()
        for _ in range(6)
    ]


@contextmanager
def _trees():
    """The folders of 0.1.0 and of this release."""
    packed = subprocess.check_output(["git", "archive", _COMMIT, "simcore"], cwd=_ROOT)
    with tempfile.TemporaryDirectory() as old:
        with tarfile.open(fileobj=io.BytesIO(packed)) as files:
            files.extractall(old, filter="data")
        for tree in (old, _ROOT):
            subprocess.run(
                [sys.executable, "-m", "compileall", "-q", "simcore"], cwd=tree, check=True
            )
        yield old, _ROOT


def _in(tree):
    return {"cwd": tree, "env": os.environ | {"PYTHONPATH": str(tree), "OPENBLAS_NUM_THREADS": "1"}}


def sampling():
    """Against 0.1.0: a million journeys on one core, in a dozen scenarios drawn at random"""
    with _trees() as trees:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        timers = [
            subprocess.Popen([sys.executable, "-c", _TIMER], **pipes, **_in(t)) for t in trees
        ]

        def gain(call):
            times = []
            for timer in timers:
                print(call, file=timer.stdin, flush=True)
                times.append(float(timer.stdout.readline()))
            return times[0] / times[1]

        for what, more, text, target in [
            ("headline metrics", {}, "table", 2),
            ("every metric", {"metric": "all"}, "csv", 1.4),
        ]:
            gains = []
            for system, settings in drawn(int(os.environ.get("SEED", 0))):
                asked = {"n": 1_000_000, "workers": 1, **more, **settings}
                gains.append(gain(f"simcore.run({system!r}, **{asked}).text({text!r})"))
                show(f"  {system} {' '.join(map(str, settings.values()))}", gains[-1], "x")
            show(f"{what}: the median", statistics.median(gains), "x", at_least=target)
            show(f"{what}: the worst", min(gains), "x", at_least=target)
        for system, grid in [
            ("journeys", {"skill": "8..18", "peril": "1..8", "distance": "nearby,far,very_far"}),
            ("hexcrawl", {"hexes": "4..19", "rations": "1..4", "rush": "no,yes", "hunt": "no,yes"}),
        ]:
            call = f"simcore.sweep({system!r}, n=1000, workers=1, **{grid}).text('table')"
            show(f"{system}: a sweep of small cells", gain(call), "x", at_least=2)
        for timer in timers:
            timer.communicate()


def analyses():
    """Against 0.1.0: whole commands, on every core"""
    with _trees() as trees:
        for target, line in _COMMANDS:
            command = [sys.executable, "-m", "simcore", *shlex.split(line)]
            old, new = (
                seconds(
                    lambda t=tree, c=command: subprocess.run(
                        c, capture_output=True, check=True, **_in(t)
                    ),
                    5 if target == 1 else 2,
                )
                for tree in trees
            )
            show(f"{line[:48]} ({old:.2g} s, {new:.2g} s)", old / new, "x", at_least=target)
