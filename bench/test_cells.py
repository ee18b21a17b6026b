"""Cells over a heap of 100 MB."""

import os
import statistics
import time

import pytest

from shoal import Runtime
from shoal.api.session import sandbox_of

HEAPS = {
    "one buffer": ("data = bytearray(b'a') * 100_000_000", "data[{} * 999_983] = 1"),
    "small objects": ("data = [(n, str(n)) for n in range(1_350_000)]", "data[{} * 9_973] = None"),
}


def median_ms(work, times):
    spans = []
    for index in range(times):
        began = time.perf_counter()
        work(index)
        spans.append(time.perf_counter() - began)
    return statistics.median(spans) * 1e3


@pytest.mark.parametrize("heap", HEAPS)
def test_forks_of_a_large_heap(fact, heap):
    fill, change = HEAPS[heap]
    with Runtime() as runtime, open("/proc/self/statm") as statm:
        session, forks = runtime.session(), []
        assert session.python(fill).ok
        kept = sandbox_of(session).context.python

        def held():
            """The file of pages is not mapped between cells, so it is no part of the resident size."""
            resident = int(os.pread(statm.fileno(), 200, 0).split()[1]) * os.sysconf("SC_PAGE_SIZE")
            return resident + os.fstat(kept.paused.heap.file.fd).st_blocks * 512

        def small_cell(index):
            assert forks[index].python(change.format(index)).ok

        before, what = held(), f"a heap of {kept.size / 1e6:.0f} MB in {heap}"
        fact(f"Forking {what}", f"{median_ms(lambda _: forks.append(session.fork()), 100):.3f} ms", "under 1 ms")
        fact("A small cell in such a fork", f"{median_ms(small_cell, 100):.1f} ms", "under 50 ms")
        fact("100 such forks, each with a small change", f"{(held() - before) / 1e6:.0f} MB", "under 200 MB")
