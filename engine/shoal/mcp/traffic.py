"""Which calls are at work on a session, for what must happen between calls."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from shoal.errors import ShoalError


class Traffic:
    """A call is known by the event that cancels it. One that waits, for a person or another call, is not at work."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._begun: set[threading.Event] = set()
        self._waiting: set[threading.Event] = set()

    @contextmanager
    def _among(self, calls: set[threading.Event], call: threading.Event) -> Iterator[None]:
        with self._changed:
            calls.add(call)
        try:
            yield
        finally:
            with self._changed:
                calls.discard(call)
                self._changed.notify_all()

    @contextmanager
    def working(self, call: threading.Event) -> Iterator[None]:
        with self._among(self._begun, call):
            yield

    @contextmanager
    def waiting(self, call: threading.Event) -> Iterator[None]:
        with self._among(self._waiting, call):
            yield

    def if_idle(self, action: Callable[[], None]) -> None:
        """Do it only if no call is at work, and let none begin meanwhile."""
        with self._changed:
            if self._begun <= self._waiting:
                action()

    @contextmanager
    def alone(self, call: threading.Event) -> Iterator[None]:
        """Wait until no other call is at work, and let none begin until the end."""
        with self._changed:
            with self.waiting(call):
                while not self._begun <= self._waiting and not call.is_set():
                    self._changed.wait(0.05)
            if call.is_set():
                raise ShoalError("The call was cancelled before it ran.")
            yield
