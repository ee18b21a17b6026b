"""Calls on one session take turns. One that would wait for itself is refused."""

from __future__ import annotations

from collections.abc import Callable
from threading import Lock, get_ident
from typing import TypeVar

from shoal.calls.callbacks import INSIDE
from shoal.calls.execution import Venue
from shoal.errors import ShoalError

T = TypeVar("T")


def check_open(venue: Venue) -> None:
    if venue.closed:
        raise ShoalError("the session is closed")


class Turn:
    """Those who want it stand in a list, and the first has it.

    Joining and leaving are one step each, and leaving twice is harmless. So a caller that leaves inside a `try`,
    and again in its handler, has left wherever a `KeyboardInterrupt` falls.
    """

    __slots__ = ("_bell", "_queue", "_thread", "reader")

    def __init__(self) -> None:
        self._queue: list[object] = []
        self._bell = Lock()
        self._thread = 0  # the holder's
        self.reader: tuple[int, object] | None = None  # the thread and task that are inside a stream's loop

    @property
    def holder(self) -> object:
        return next(iter(self._queue[:1]), None)

    def check(self, venue: Venue, task: object = None) -> None:
        """`task` is the asyncio task of a caller that will wait without blocking its thread."""
        check_open(venue)
        thread, reader = get_ident(), self.reader
        in_loop = reader is not None and reader[0] == thread and (task is None or reader[1] in (task, None))
        if in_loop or self._thread == thread or venue in INSIDE.get():
            raise ShoalError("a session cannot be called from its own callback, command or stream loop; use a fork")

    def take(self, venue: Venue, holder: object) -> bool:
        """False if `holder` was cancelled while it waited. Follow with `give_up`, even if this raises."""
        queue = self._queue
        if queue or venue.closed or self.reader is not None or INSIDE.get():
            self.check(venue)
        queue.append(holder)
        while holder not in queue[:1]:
            if getattr(holder, "cancelled", False) or holder not in queue:
                return False
            check_open(venue)
            self._bell.acquire(timeout=0.005)
        self._thread = get_ident()
        return True

    def give_up(self, holder: object) -> None:
        queue = self._queue
        try:
            if queue[0] is holder:
                self._thread = 0
            queue.remove(holder)
            if queue:
                self._bell.release()
        except (IndexError, ValueError, RuntimeError):
            return  # it has left already, or the bell has been rung

    def run(self, venue: Venue, work: Callable[[], T]) -> T:
        """Do `work` with the turn."""
        holder = object()
        try:
            self.take(venue, holder)
            value = work()
            self.give_up(holder)
        except BaseException:
            venue.kernel.filesystem.let_go()
            self.give_up(holder)
            raise
        return value
