"""Taking measurements, and printing them beside their targets."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil


def seconds(work, tries=3):
    """The best of a few, since noise only ever adds."""
    times = []
    for _ in range(tries):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def command_seconds(*words, tries=3, folder=None):
    command = [sys.executable, "-m", "simcore", *words]
    is_refused = {"hexcrawl", "--exact"} <= {*words}

    def run():
        done = subprocess.run(command, capture_output=True, text=True, cwd=folder, check=False)
        assert done.returncode == 2 * is_refused, done.stderr

    return seconds(run, tries)


def peak_megabytes(system, settings, n, workers):
    words = [*(f"{k}={v}" for k, v in settings.items()), "-n", str(n), "--workers", str(workers)]
    return command_megabytes("run", system, *words)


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
