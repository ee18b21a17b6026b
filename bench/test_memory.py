"""Memory, and how time and memory grow with the work."""

import gc
import os
import pickle
import subprocess
import sys
import threading
import tracemalloc

import growth
import pytest
from peers import RUNTIME
from workloads import LARGE


def resident():
    gc.collect()
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def allocated(work, whole_process=True):
    """What `work` leaves allocated: the greater of Python's own count and the growth of the process."""
    before = resident()
    tracemalloc.start()
    kept = work()
    gc.collect()
    current = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    grown = resident() - before
    del kept
    return max(current, grown) if whole_process else current


def test_an_idle_session(fact):
    def sessions():
        made = [RUNTIME.session() for _ in range(10_000)]
        assert all(session.exec("x=1; echo hi > f").ok for session in made)
        return made

    fact("An idle session that has run a command, among 10,000", f"{allocated(sessions) / 1e7:.1f} kB", "under 50 kB")


def test_forks_of_a_large_tree(fact):
    base = RUNTIME.session(files={f"d{n // 100}/f{n}": os.urandom(10_000) for n in range(10_000)})

    def forks():
        made = [base.fork() for _ in range(1000)]
        assert all(fork.exec(f"echo more >> d{n // 100}/f{n}").ok for n, fork in enumerate(made))
        return made

    fact("1,000 forks of a 100 MB tree, each with one small write", f"{allocated(forks) / 1e6:.1f} MB", "under 50 MB")


def test_one_row_of_a_large_database(fact):
    base = RUNTIME.session()
    assert base.exec(
        "sqlite3 db 'create table t as select value, randomblob(1000) b from generate_series(1, 100000)'"
    ).ok
    assert base.fs.stat("db").st_size > 100e6

    def change():
        fork = base.fork()
        assert fork.exec("sqlite3 db 'update t set b = randomblob(1000) where rowid = 50000'").ok
        return fork

    fact(
        "One row changed in a 100 MB SQLite file, after a fork",
        f"{allocated(change, whole_process=False) / 1e6:.2f} MB",
        "under 1 MB",
    )


LEAST_PEAK = 2  # MB. A smaller peak may fit in memory that the process had freed, and so not show.
MEASURE = """
import pickle, re, sys, time
from shoal import Limits, Runtime

def kilobytes(field):
    return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])

script, files = pickle.load(sys.stdin.buffer)
session, times = Runtime().session(files=files, limits=Limits(loop_iterations=None)), []
open("/proc/self/clear_refs", "w").write("5")  # forget the peak so far
before = kilobytes("VmRSS")
for _ in range(2):
    began = time.perf_counter()
    result = session.exec(script)
    times.append(time.perf_counter() - began)
    assert (result.ok, result.stderr) == (True, "")
print(min(times), (kilobytes("VmHWM") - before) / 1000)
"""


@pytest.mark.parametrize("work", LARGE)
def test_growth(fact, work):
    def measured(scale):
        given = pickle.dumps(LARGE[work][0](scale))
        return map(float, subprocess.check_output([sys.executable, "-c", MEASURE], input=given).split())

    (time_1, peak_1), (time_10, peak_10) = measured(1), measured(10)
    fact(
        f"Ten times the size: {work}",
        f"time ×{time_10 / time_1:.1f}, memory {peak_1:.0f} to {peak_10:.0f} MB",
        growth.verdict((time_1, time_10), (max(peak_1, LEAST_PEAK), peak_10)),
    )


def test_threaded_runs_leak_nothing(fact):
    session = RUNTIME.session()
    program = "import socket, threading as t; a, b = socket.socketpair(); t.Thread(target=a.recv, args=(1,), daemon=True).start()"
    script = f"python -c '{program}; [t.Thread(target=sum, args=(range(999),)).start() for _ in range(3)]'"

    def runs(count):
        assert all(session.exec(script).ok for _ in range(count))
        return resident(), threading.active_count(), len(os.listdir("/proc/self/fd"))

    before, after = runs(200), runs(2000)
    grown = [late - early for early, late in zip(before, after, strict=True)]
    fact(
        "2,000 runs of Python with four threads",
        f"{grown[0] / 1e6:+.1f} MB, {grown[1]:+} threads, {grown[2]:+} descriptors",
        "no leak",
    )
