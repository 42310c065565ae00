"""Spreading jobs over the cores, where that pays.

A forked process starts in milliseconds and needs no pickled rules. But forking is safe only on
Linux and with no other thread running, so a notebook, the app and other platforms use threads.
Where there are neither, as in a browser, this process does the jobs in turn.
"""

import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from simcore import progress
from simcore.errors import InputError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

#: A worker gains only with this many journeys to play. A thread needs them in every job.
WORTH_A_WORKER = 2**17
#: Each worker holds a block in memory.
MAX_WORKERS = 16
#: Each worker may be this many jobs ahead of the one awaited, so that memory stays flat.
_AHEAD = 4

T = TypeVar("T")
U = TypeVar("U")

_is_worker = ContextVar("is_worker", default=False)


def workers_for(asked: int | None) -> int:
    if _is_worker.get() or sys.platform in ("emscripten", "wasi"):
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
    """The results in order, or as many as there were threads to be had for."""
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(workers, initializer=_is_worker.set, initargs=(True,))
    waiting: deque[Future[T]] = deque()
    try:
        for job in range(jobs):
            try:
                waiting.append(pool.submit(work, job))
            except RuntimeError:
                break
            if len(waiting) > workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _forked(work: Callable[[int], T], jobs: int, workers: int) -> Iterator[T]:
    """The results in order, until a worker dies or cannot be started.

    Each has a pipe of its own, which ends when it does. The library's pools share one, and wait
    for ever on a worker that is killed halfway through sending a result.
    """
    from multiprocessing import get_context
    from multiprocessing.connection import wait

    context = get_context("fork")
    processes, pipes = [], list["Connection"]()
    try:
        for _ in range(workers):
            ours, theirs = context.Pipe()
            pipes.append(ours)
            process = context.Process(target=_serve, args=(work, theirs, pipes), daemon=True)
            with theirs, _sigint_blocked():
                process.start()
                processes.append(process)
        idle, given, results = pipes.copy(), 0, dict[int, T | InputError]()
        for job in range(jobs):
            while job not in results:
                while idle and given < min(jobs, job + _AHEAD * workers):
                    idle.pop().send(given)
                    given += 1
                ready = wait(pipes)
                for pipe in filter(ready.__contains__, pipes):
                    results.update(pipe.recv())
                    idle.append(pipe)
            if isinstance(result := results.pop(job), InputError):
                raise result
            yield result
    except (EOFError, OSError):
        return
    finally:
        for process in processes:
            process.kill()
            process.join()
        for pipe in pipes:
            pipe.close()


@contextmanager
def _sigint_blocked() -> Iterator[None]:
    """A worker that starts now stays so, and leaves the talking to its parent."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(work: Callable[[int], object], pipe: "Connection", parents: list["Connection"]) -> None:
    """On any fault but bad input it just ends. The parent then meets that fault for itself."""
    for inherited in parents:
        inherited.close()
    _is_worker.set(True)
    with progress.listening(None), suppress(Exception):
        while True:
            job = pipe.recv()
            try:
                pipe.send({job: work(job)})
            except InputError as error:
                pipe.send({job: error})


def _can_fork() -> bool:
    """The kernel counts the threads, since Python does not know of those of pandas or BLAS."""
    from multiprocessing import current_process

    threads = len(list(Path("/proc/self/task").glob("*")))
    return sys.platform == "linux" and threads == 1 and not current_process().daemon
