"""Clocks. Each call fails with EINVAL for an unknown one."""

import errno
import time

from shoal_wasi.abi import error
from shoal_wasi.calls.table import put_u64, wasi
from shoal_wasi.guest import Guest

_REAL, _MONOTONIC, _PROCESS_TIME, _THREAD_TIME = range(4)


def now(guest: Guest, clock: int) -> int:
    if clock == _REAL:
        return time.time_ns()
    if clock == _MONOTONIC:
        return time.monotonic_ns()
    if clock in (_PROCESS_TIME, _THREAD_TIME):
        others = guest.time_of_other_threads if clock == _PROCESS_TIME else 0
        return time.thread_time_ns() - guest.thread_time_at_start + others
    raise error(errno.EINVAL)


@wasi("II")
def clock_res_get(guest: Guest, clock: int, out: int) -> None:
    now(guest, clock)
    put_u64(guest.memory, out, 1)


@wasi("IQI")
def clock_time_get(guest: Guest, clock: int, precision: int, out: int) -> None:
    put_u64(guest.memory, out, now(guest, clock))
