"""Spreading jobs over the cores, where that pays.

A forked process starts in milliseconds and needs no pickled rules. But forking is safe only on
Linux and with no other thread running, so a notebook, the app and other platforms use threads.
"""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, TypeVar

from simcore.engine import progress

#: A worker gains only with this many journeys to play. A thread needs them in every job.
WORTH_A_WORKER = 2**17
#: Each worker holds a block in memory.
MAX_WORKERS = 16

T = TypeVar("T")
U = TypeVar("U")

_forked_work: list[Callable[[int], Any]] = []


def workers_for(asked: int | None) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(asked or cores or 1, MAX_WORKERS)


def in_parallel(
    work: Callable[[U], T], jobs: Sequence[U], journeys: int, workers: int | None, what: str
) -> Iterator[T]:
    """`work` for each job, in order. `journeys` is how many they play in all."""
    workers = min(workers_for(workers), len(jobs), journeys // WORTH_A_WORKER)
    results: Iterable[T] = map(work, jobs)
    if workers > 1 and not _forked_work:
        if _can_fork():
            pool = _forking(workers, lambda job: work(jobs[job]))
            results = _pooled(pool, _do_forked, range(len(jobs)), workers)
        elif journeys >= WORTH_A_WORKER * len(jobs):
            results = _pooled(ThreadPoolExecutor(workers), work, jobs, workers)
    for done, result in enumerate(results, start=1):
        progress.report(what, done, len(jobs))
        yield result


def _pooled(pool: Executor, work: Callable[[U], T], jobs: Sequence[U], workers: int) -> Iterator[T]:
    """Few jobs wait at a time, so that memory stays flat and Ctrl-C is soon obeyed."""
    waiting: deque[Future[T]] = deque()
    try:
        for job in jobs:
            waiting.append(pool.submit(work, job))
            if len(waiting) > workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _can_fork() -> bool:
    from multiprocessing import current_process

    return (
        sys.platform == "linux" and threading.active_count() == 1 and not current_process().daemon
    )


def _forking(workers: int, work: Callable[[int], Any]) -> Executor:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    return ProcessPoolExecutor(workers, get_context("fork"), _start_forked, (work,))


def _start_forked(work: Callable[[int], Any]) -> None:
    _forked_work.append(work)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # leave the talking to the parent
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _do_forked(job: int) -> Any:
    with progress.listening(None):
        return _forked_work[0](job)
