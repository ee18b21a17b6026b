"""The ticker that interrupts running guests, so that each can be stopped. It has a thread only while it has work."""

import os
import threading
from weakref import WeakSet

from shoal_wasi import traps
from shoal_wasi.native import Engine

_PERIOD = 0.01
_IDLE_TICKS = 50


class Ticker:
    """A context manager, to be entered for each run."""

    def __init__(self, *engines: Engine) -> None:
        self._engines = engines
        self._reset()
        _tickers.add(self)

    def add(self, engine: Engine) -> None:
        with self._lock:
            self._engines += (engine,)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None
        self._running = 0
        self._idle_ticks = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._thread is None:
                thread = threading.Thread(target=self._tick, name="shoal-epochs", daemon=True)
                thread.start()
                self._thread = thread
            self._running += 1
            self._idle_ticks = 0

    def __exit__(self, *unused: object) -> None:
        with self._lock:
            self._running -= 1

    def _tick(self) -> None:
        while True:
            closing = self._closing.wait(_PERIOD)
            traps.restore_handler()
            for engine in self._engines:
                engine.increment_epoch()
            with self._lock:
                self._closing.clear()
                self._idle_ticks += 1
                if not self._running and (closing or self._idle_ticks > _IDLE_TICKS):
                    self._thread = None
                    return

    def close(self) -> None:
        """End the thread. A guest that is still running keeps it, or nothing could stop that guest."""
        if thread := self._thread:
            self._closing.set()
            thread.join(2 * _IDLE_TICKS * _PERIOD)


_tickers: WeakSet[Ticker] = WeakSet()


def _forget_threads() -> None:
    for ticker in _tickers:
        ticker._reset()


os.register_at_fork(after_in_child=_forget_threads)
