"""Taking measurements, and printing them beside their targets."""

import subprocess
import sys
import time

_PEAK = """
import os, resource, simcore
simcore.run({system!r}, n={n}, workers={workers}, **{settings!r}).columns()
own, worker = (resource.getrusage(who).ru_maxrss for who in (0, -1))
print((own + {workers} * worker) / (2**20 if os.uname().sysname == "Darwin" else 2**10))
"""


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
    return seconds(
        lambda: subprocess.run(command, capture_output=True, check=True, cwd=folder), tries
    )


def peak_megabytes(system, settings, n, workers):
    """Of a fresh process and its workers added up, which counts shared pages more than once."""
    script = _PEAK.format(system=system, n=n, workers=workers, settings=settings)
    return float(subprocess.check_output([sys.executable, "-c", script]))


def show(what, value, unit="", at_least=None, at_most=None):
    target = ""
    if at_least is not None:
        target = f"at least {at_least}: {'met' if value >= at_least else 'MISSED'}"
    if at_most is not None:
        target = f"at most {at_most}: {'met' if value <= at_most else 'MISSED'}"
    figure = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    print(f"  {what:<66} {figure:>10} {unit:<4} {target}".rstrip(), flush=True)
