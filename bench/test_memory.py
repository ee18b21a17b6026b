"""Memory, and how time and memory grow with the work."""

import gc
import os
import statistics
import time
import tracemalloc

import pytest
from peers import RUNTIME
from workloads import LARGE

from shoal import Limits


def resident():
    gc.collect()
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def allocated(work):
    """What `work` leaves allocated and its peak, by Python's count, and its growth of the process, which sees all."""
    before = resident()
    tracemalloc.start()
    kept = work()
    gc.collect()
    current, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    grown = resident() - before
    del kept
    return current, peak, grown


def test_an_idle_session(fact):
    def sessions():
        made = [RUNTIME.session() for _ in range(10_000)]
        assert all(session.exec("x=1; echo hi > f").ok for session in made)
        return made

    current, _, grown = allocated(sessions)
    fact("An idle session that has run a command, among 10,000", f"{max(current, grown) / 1e7:.1f} kB", "under 50 kB")


def test_forks_of_a_large_tree(fact):
    base = RUNTIME.session(files={f"d{n // 100}/f{n}": os.urandom(10_000) for n in range(10_000)})

    def forks():
        made = [base.fork() for _ in range(1000)]
        assert all(fork.exec(f"echo more >> d{n // 100}/f{n}").ok for n, fork in enumerate(made))
        return made

    current, _, grown = allocated(forks)
    fact(
        "1,000 forks of a 100 MB tree, each with one small write", f"{max(current, grown) / 1e6:.1f} MB", "under 50 MB"
    )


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

    fact("One row changed in a 100 MB SQLite file, after a fork", f"{allocated(change)[0] / 1e6:.2f} MB", "under 1 MB")


@pytest.mark.parametrize("work", LARGE)
def test_growth(fact, work):
    costs = []
    for scale in (1, 10):
        script, files = LARGE[work][0](scale)
        session, times = RUNTIME.session(files=files, limits=Limits(loop_iterations=None)), []
        for _ in range(3):
            began = time.perf_counter()
            result = session.exec(script)
            times.append(time.perf_counter() - began)
        assert (result.ok, result.stderr) == (True, "")
        costs.append(
            (statistics.median(times), allocated(lambda session=session, script=script: session.exec(script))[1])
        )
    (time_1, peak_1), (time_10, peak_10) = costs
    fact(f"Ten times the size: {work}", f"time ×{time_10 / time_1:.1f}, peak memory ×{peak_10 / peak_1:.1f}", "in line")
