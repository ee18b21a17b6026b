"""A guest's threads, on the kernel: `shoal_wasi.system.Threads`."""

from __future__ import annotations

from collections.abc import Callable

from shoal.commands.guests.signals import Signals
from shoal.kernel import Process, threads
from shoal.kernel.pipes import wake_all
from shoal_wasi.system import Turn


class Threads:
    def __init__(self, process: Process, signals: Signals) -> None:
        self._process, self._signals = process, signals
        self._waiting: dict[int, dict[object, set[Process]]] = {}  # by key, a channel for each wait, oldest first

    @property
    def contended(self) -> bool:
        return self._process.threads is not None and bool(self._process.threads.queue)

    def __len__(self) -> int:
        return len(self._process.threads or [self])

    def begin(self, main: Turn) -> None:
        self._process.threads = threads.Threads(self._process, main)

    def start(self, work: Callable[[], None], turn: Turn, cost: int) -> None:
        assert self._process.threads is not None
        self._process.threads.start(work, turn, cost)

    def wait(self, key: int, timeout: float | None) -> bool:
        waits, ticket = self._waiting.setdefault(key, {}), object()
        channel = waits[ticket] = set()
        try:
            self._signals.wait_until(lambda: ticket not in waits, [channel], timeout)
            return ticket not in waits
        finally:
            waits.pop(ticket, None)
            if not waits and self._waiting.get(key) is waits:
                del self._waiting[key]

    def wake(self, key: int, how_many: int) -> None:
        waits = self._waiting.get(key, {})
        for _ in range(min(how_many, len(waits))):
            wake_all(waits.pop(next(iter(waits))))

    def give_way(self) -> None:
        if self._process.threads is not None:
            self._process.threads.give_way()

    def end_others(self) -> None:
        if self._process.threads is not None:
            self._process.threads.end_others()
