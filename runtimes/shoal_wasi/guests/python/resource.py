"""This process's use of time and memory. Its limits are the sandbox's, which a script can neither see nor set."""

import sys
import time
from typing import NamedTuple

RUSAGE_SELF, RUSAGE_THREAD = 0, 1
RLIM_INFINITY = -1
RLIMIT_CPU, RLIMIT_FSIZE, RLIMIT_DATA, RLIMIT_STACK, RLIMIT_CORE = range(5)
RLIMIT_RSS, RLIMIT_NPROC, RLIMIT_NOFILE, RLIMIT_MEMLOCK, RLIMIT_AS = range(5, 10)
error = OSError


class Usage(NamedTuple):
    ru_utime: float
    ru_stime: float
    ru_maxrss: int


def getrusage(who: int) -> Usage:
    if who not in (RUSAGE_SELF, RUSAGE_THREAD):
        raise ValueError("invalid who parameter: this sandbox measures only RUSAGE_SELF")
    return Usage(time.process_time(), 0.0, sys.modules["_shoal_host"].memory_size() >> 10)


def getrlimit(resource: int) -> tuple[int, int]:
    if not RLIMIT_CPU <= resource <= RLIMIT_AS:
        raise ValueError("invalid resource specified")
    return (1024, 1024) if resource == RLIMIT_NOFILE else (RLIM_INFINITY, RLIM_INFINITY)


def setrlimit(resource: int, limits: tuple[int, int]) -> None:
    if tuple(limits) != getrlimit(resource):
        raise ValueError("not allowed to change a limit: this sandbox's limits are set by its host")


def getpagesize() -> int:
    return 1 << 16
