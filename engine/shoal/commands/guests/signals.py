"""The signals that a guest catches, its alarm, and the waits that those interrupt."""

from __future__ import annotations

import errno
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from math import inf
from time import monotonic

from shoal.kernel import Process, error
from shoal.kernel.interrupts import SIGKILL, SIGSTOP

_SIGALRM = 14


class Signals:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._inherited = process.dispositions
        self._alarm_at = inf
        self._alarm_period = 0.0

    def handle(self, ignored: Collection[int], caught: Collection[int]) -> None:
        # The guest runs its own handlers, so the kernel's is only a mark that the signal is caught.
        actions = {**self._inherited, **dict.fromkeys(ignored), **dict.fromkeys(caught, int)}
        self._process.dispositions = {signal: actions[signal] for signal in actions.keys() - {SIGKILL, SIGSTOP}}

    @contextmanager
    def as_inherited(self) -> Iterator[None]:
        """Python and Node ignore SIGPIPE for themselves, and put it back for the children that they start."""
        own = self._process.dispositions
        self._process.dispositions = {**{signal: action for signal, action in own.items() if action}, **self._inherited}
        try:
            yield
        finally:
            self._process.dispositions = own

    def alarm(self, after: float, every: float) -> float:
        left = 0.0 if self._alarm_at == inf else max(self._alarm_at - monotonic(), 1e-6)
        self._alarm_at, self._alarm_period = monotonic() + after if after else inf, every
        return left

    def _ring(self) -> None:
        if monotonic() >= self._alarm_at:
            self.alarm(self._alarm_period, self._alarm_period)
            self._process.kill(_SIGALRM)

    def _on_main_thread(self) -> bool:
        """It is the one that signals are for."""
        threads = self._process.threads
        return threads is None or threads.current is threads.main

    def take(self) -> Sequence[int]:
        self._ring()
        process = self._process
        process.tick()
        if not self._on_main_thread():
            return ()
        caught, process.caught = process.caught, ()
        return caught

    def wait_until(
        self, ready: Callable[[], object], channels: Sequence[set[Process]], timeout: float | None = None
    ) -> None:
        """As the kernel's, but a caught signal ends it with EINTR."""
        process = self._process
        if not self._on_main_thread():
            process.wait_until(ready, *channels, timeout=timeout)
            return
        give_up = inf if timeout is None else monotonic() + timeout
        while True:
            left = min(give_up, self._alarm_at) - monotonic()
            if process.wait_until(lambda: process.caught or ready(), *channels, timeout=left):
                if process.caught:
                    raise error(errno.EINTR)
                return
            if monotonic() >= give_up:
                return
            self._ring()
