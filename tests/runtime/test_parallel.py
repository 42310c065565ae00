"""Each case that needs a process with one thread gets a fresh one."""

import os
import subprocess
import sys
import threading

import pytest

from simcore.runtime.parallel import in_parallel
from tests.helpers import ROOT

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
MANY = 10**9


def printed(code):
    start = "import os\nfrom simcore.runtime.parallel import in_parallel\nhome = os.getpid()\n"
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-c", start + code],
        capture_output=True, text=True, cwd=ROOT, env=environment, timeout=60,
    )  # fmt: skip
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


@on_linux
def test_the_jobs_of_a_killed_worker_are_done_all_the_same():
    code = """
def work(job):
    if job == 3 and os.getpid() != home:
        os.kill(os.getpid(), 9)
    return job * job
print(list(in_parallel(work, range(8), 10**9, 2, "")))
"""
    assert printed(code) == str([job * job for job in range(8)])


@on_linux
def test_a_worker_killed_halfway_through_its_result_hangs_nothing():
    code = """
from multiprocessing.connection import Connection
def send_half(pipe, data):
    os.write(pipe.fileno(), bytes(data)[:6])
    os.kill(os.getpid(), 9)
def work(job):
    if job == 2 and os.getpid() != home:
        Connection._send = send_half
    return job
print(list(in_parallel(work, range(5), 10**9, 2, "")))
"""
    assert printed(code) == str([*range(5)])


@on_linux
def test_a_fault_in_a_forked_worker_is_raised_as_itself():
    code = """
from simcore.errors import InputError
for kind in (InputError, OSError):
    def work(job):
        raise kind("no")
    try:
        list(in_parallel(work, range(5), 10**9, 2, ""))
    except kind as error:
        print(error)
"""
    assert printed(code).split() == ["no", "no"]


@on_linux
def test_it_forks_time_after_time_but_never_beside_a_native_thread():
    code = """
import ctypes
def forks():
    return home not in in_parallel(lambda job: os.getpid(), range(2), 10**9, 2, "")
print(all(forks() for _ in range(5)))
libc = ctypes.CDLL(None)
libc.pthread_create(ctypes.byref(ctypes.c_ulong()), None, libc.pause, None)
print(forks())
"""
    assert printed(code).split() == ["True", "False"]


def test_a_browser_starts_no_thread(monkeypatch):
    monkeypatch.setattr(sys, "platform", "emscripten")
    where = set(in_parallel(lambda job: threading.get_ident(), range(4), MANY, 4, ""))
    assert where == {threading.get_ident()}


def test_it_goes_on_alone_where_no_thread_can_be_started(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert list(in_parallel(abs, [-1, -2, -3], MANY, 2, "")) == [1, 2, 3]


def test_a_worker_starts_no_workers_and_its_errors_come_through(monkeypatch):
    def inner(job):
        here = threading.get_ident()
        return set(in_parallel(lambda _: threading.get_ident(), range(2), MANY, 2, "")) == {here}

    def fail(job):
        raise RecursionError

    monkeypatch.setattr(sys, "platform", "darwin")
    assert all(in_parallel(inner, range(2), MANY, 2, ""))
    with pytest.raises(RecursionError):
        list(in_parallel(fail, range(2), MANY, 2, ""))
