"""Taking measurements, and printing them. Times are CPU time, which other programs disturb less."""

import os
import resource
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parent.parent


def seconds(work, tries=3):
    """The best of a few, since noise only ever adds."""
    times = []
    for _ in range(tries):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def environment(tree=ROOT):
    """For a process that imports simcore from this folder, and keeps to one core."""
    return os.environ | {"PYTHONPATH": str(tree), "OPENBLAS_NUM_THREADS": "1"}


def command_seconds(*words, tries=3, folder=None, tree=ROOT):
    """A whole process, with any workers that it starts."""
    command, times = [sys.executable, "-m", "simcore", *words], []
    for _ in range(tries):
        start = children_seconds()
        done = subprocess.run(
            command, capture_output=True, cwd=folder or tree, env=environment(tree), check=False
        )
        assert not done.returncode, done.stderr
        times.append(children_seconds() - start)
    return min(times)


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def command_megabytes(*words):
    """The resident memory of a command and its workers, added up and watched as it runs."""
    command = [sys.executable, "-m", "simcore", *words]
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children()]))
        time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak / 1e6


def show(what, value, unit="", at_least=None, at_most=None):
    target = ""
    if at_least is not None:
        target = f"at least {at_least}: {'met' if value >= at_least else 'MISSED'}"
    if at_most is not None:
        target = f"at most {at_most}: {'met' if value <= at_most else 'MISSED'}"
    figure = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    print(f"  {what:<66} {figure:>10} {unit:<4} {target}".rstrip(), flush=True)
