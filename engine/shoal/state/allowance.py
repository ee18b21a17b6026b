"""The session's limits, for work on its files that is done outside any call."""

from __future__ import annotations

from time import monotonic, thread_time

from shoal.kernel.limits import MIB, Ceilings

# Limits that suit a small script would leave no room to show even what that did.
_LEAST_SECONDS, _LEAST_BYTES = 0.4, 16 * MIB


class Exhausted(Exception):
    def __init__(self, limit: str) -> None:
        self.limit = limit


def memory_of(ceilings: Ceilings) -> int:
    return max(ceilings.memory_bytes, _LEAST_BYTES)


class Allowance:
    """A `Budget`. It counts this thread's processor time, so that what is shown does not depend on the host's load."""

    def __init__(self, ceilings: Ceilings) -> None:
        self.memory = memory_of(ceilings)
        self._end = thread_time() + max(ceilings.timeout, _LEAST_SECONDS)
        self._alarm = 0.0

    def tick(self) -> None:
        if monotonic() >= self._alarm:
            if thread_time() > self._end:
                raise Exhausted("timeout")
            self._alarm = monotonic() + 0.01

    def afford(self, size: int) -> None:
        if size > self.memory:
            raise Exhausted("memory_bytes")

    def reserve(self, size: int) -> None:
        self.afford(size)
        self.memory -= size
