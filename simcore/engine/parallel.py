"""Spreading jobs over the cores, where that pays.

A forked process starts in milliseconds and needs no pickled rules. But forking is safe only on
Linux and with no other thread running, so a notebook, the app and other platforms use threads.
Where there are neither, as in a browser, this process does the jobs in turn.
"""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from simcore.engine import progress

#: A worker gains only with this many journeys to play. A thread needs them in every job.
WORTH_A_WORKER = 2**17
#: Each worker holds a block in memory.
MAX_WORKERS = 16

T = TypeVar("T")
U = TypeVar("U")

#: In a worker, what it does with a job's number.
_work: ContextVar[Callable[[int], Any] | None] = ContextVar("work", default=None)


def workers_for(asked: int | None) -> int:
    if _work.get() or sys.platform in ("emscripten", "wasi"):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(asked or cores or 1, MAX_WORKERS)


def in_parallel(
    work: Callable[[U], T], jobs: Sequence[U], journeys: int, workers: int | None, what: str
) -> Iterator[T]:
    """`work` for each job, in order. `journeys` is how many they play in all."""
    workers = min(workers_for(workers), len(jobs), journeys // WORTH_A_WORKER)
    pooled: Iterator[T] = iter(())
    if workers > 1 and _can_fork():
        pooled = _forked(lambda job: work(jobs[job]), len(jobs), workers)
    elif workers > 1 and journeys >= WORTH_A_WORKER * len(jobs):
        pooled = _threaded(lambda job: work(jobs[job]), len(jobs), workers)
    done = 0
    for done, result in enumerate(pooled, start=1):
        progress.report(what, done, len(jobs))
        yield result
    # A job gives the same result anywhere, so what the workers left undone is done here.
    for place in range(done, len(jobs)):
        result = work(jobs[place])
        progress.report(what, place + 1, len(jobs))
        yield result


def _threaded(work: Callable[[int], T], jobs: int, workers: int) -> Iterator[T]:
    from concurrent.futures import ThreadPoolExecutor

    return _pooled(partial(ThreadPoolExecutor, workers, "", _work.set, (work,)), jobs, workers)


def _forked(work: Callable[[int], T], jobs: int, workers: int) -> Iterator[T]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    start = partial(ProcessPoolExecutor, workers, get_context("fork"), _start_forked, (work,))
    yield from _pooled(start, jobs, workers)
    # The pool's own threads linger for a moment, and would bar the next fork.
    patience = time.monotonic() + 0.05
    while not _is_only_thread() and time.monotonic() < patience:
        time.sleep(0.0005)


def _pooled(start: Callable[[], Executor], jobs: int, workers: int) -> Iterator[Any]:
    """The results in order, until a worker is killed or cannot be started.

    Few jobs wait at a time, so that memory stays flat and Ctrl-C is soon obeyed.
    """
    try:
        pool = start()
    except (OSError, NotImplementedError):
        return
    waiting: deque[Future[Any]] = deque()
    try:
        with suppress(BrokenExecutor):
            for job in range(jobs):
                try:
                    waiting.append(pool.submit(_do, job))
                except (OSError, RuntimeError):
                    break
                if len(waiting) > workers:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _can_fork() -> bool:
    from multiprocessing import current_process

    return sys.platform == "linux" and _is_only_thread() and not current_process().daemon


def _is_only_thread() -> bool:
    """The kernel is asked, since `threading` does not know of those that pandas or BLAS start."""
    return len(list(Path("/proc/self/task").glob("*"))) == 1


def _start_forked(work: Callable[[int], Any]) -> None:
    _work.set(work)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # leave the talking to the parent
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _do(job: int) -> Any:
    work = _work.get()
    assert work
    with progress.listening(None):
        return work(job)
