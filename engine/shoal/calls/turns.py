"""Calls on one session take turns. One that would wait for itself is refused."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, get_ident

from shoal.calls.callbacks import INSIDE
from shoal.calls.execution import Venue
from shoal.errors import ShoalError


def check_open(venue: Venue) -> None:
    if venue.closed:
        raise ShoalError("the session is closed")


class Turn:
    __slots__ = ("_lock", "_thread", "holder", "reader")

    def __init__(self) -> None:
        self._lock = Lock()
        self._thread = 0
        self.holder: object = None
        self.reader: tuple[int, object] | None = None  # the thread and task that are inside a stream's loop

    def check(self, venue: Venue, task: object = None) -> None:
        """`task` is the asyncio task of a caller that will wait without blocking its thread."""
        check_open(venue)
        thread, reader = get_ident(), self.reader
        in_loop = reader is not None and reader[0] == thread and (task is None or reader[1] in (task, None))
        if in_loop or self._thread == thread or venue in INSIDE.get():
            raise ShoalError("a session cannot be called from its own callback, command or stream loop; use a fork")

    def take(self, venue: Venue, holder: object) -> bool:
        """False if `holder` was cancelled while it waited."""
        if venue.closed or self.reader is not None or INSIDE.get() or not self._lock.acquire(False):
            self.check(venue)
            while not self._lock.acquire(timeout=0.02):
                if getattr(holder, "cancelled", False):
                    return False
                check_open(venue)
        self.holder, self._thread = holder, get_ident()
        return True

    def give_up(self, holder: object) -> None:
        if self.holder is holder:
            self.holder, self._thread = None, 0
            self._lock.release()

    @contextmanager
    def held(self, venue: Venue) -> Iterator[None]:
        self.take(venue, holder := object())
        try:
            yield
        finally:
            self.give_up(holder)
