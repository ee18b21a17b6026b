"""The threads of one process. They take turns, so the rest of the kernel sees one of them at a time.

The turn changes hands only in `wait_until` and `give_way`.
"""

from __future__ import annotations

import errno
from collections import deque
from collections.abc import Callable, Sequence
from threading import Lock
from time import monotonic
from typing import TYPE_CHECKING, Any, Protocol

from shoal.kernel.interrupts import error

if TYPE_CHECKING:
    from shoal.kernel.process import Process


class Turn(Protocol):
    def leave(self) -> None: ...
    def resume(self) -> None: ...
    def ready(self) -> None: ...


class _Ended(BaseException):
    """Unwinds a thread whose process is ending."""


class Thread:
    """It waits in a channel, where a process with no threads would itself."""

    def __init__(self, threads: Threads, turn: Turn) -> None:
        self._threads = threads
        self.turn = turn
        self.asleep = self.alerted = False
        self.bell = Lock()  # released when it is given the turn
        self.bell.acquire()

    def wake(self) -> None:
        self._threads.wake(self)


class Threads:
    def __init__(self, process: Process, main: Turn) -> None:
        self._process = process
        self.main = Thread(self, main)
        self.current: Thread | None = self.main
        self.queue: deque[Thread] = deque()  # those that want a turn
        self._others: set[Thread] = set()
        self._guard = Lock()
        self._ending = False
        self._reason: BaseException | None = None  # why another thread ended the process

    def __len__(self) -> int:
        return len(self._others) + 1

    # Turns

    def wake(self, thread: Thread) -> None:
        """From any thread."""
        with self._guard:
            if not thread.asleep:
                thread.alerted = True
                return
            thread.asleep = False
            self.queue.append(thread)
            if self.current is None:
                self._pass_on()

    def wake_all(self) -> None:
        for thread in (self.main, *tuple(self._others)):
            self.wake(thread)

    def _pass_on(self) -> None:
        self.current = self.queue.popleft() if self.queue else None
        if self.current is not None:
            self.current.bell.release()

    def _sleep(self, thread: Thread, seconds: float) -> None:
        """Let the others run until this thread is woken, or the time is up. With no time, for one round."""
        thread.turn.leave()
        with self._guard:
            thread.asleep, thread.alerted = seconds > 0 and not thread.alerted, False
            if not thread.asleep:
                self.queue.append(thread)
            self._pass_on()
        if not thread.bell.acquire(timeout=seconds or -1):
            self.wake(thread)
            thread.bell.acquire()
        thread.turn.resume()

    def _check(self, thread: Thread) -> None:
        if thread is not self.main and self._ending:
            raise _Ended
        if thread is self.main and self._reason is not None:
            reason, self._reason = self._reason, None
            raise reason
        thread.turn.ready()

    def give_way(self) -> None:
        if self.queue and (thread := self.current) is not None:
            self._sleep(thread, 0)
            self._check(thread)

    def wait_until(self, ready: Callable[[], object], channels: Sequence[set[Any]], give_up: float) -> bool:
        thread, process = self.current, self._process
        assert thread is not None
        for channel in channels:
            channel.add(thread)
        try:
            while not ready():
                process.attend()
                if (left := give_up - monotonic()) <= 0:
                    self.give_way()
                    return bool(ready())
                self._sleep(thread, min(left, process.remaining()))
                self._check(thread)
            return True
        finally:
            for channel in channels:
                channel.discard(thread)

    # Lives

    def start(self, work: Callable[[], None], turn: Turn, cost: int) -> None:
        """A thread counts as a process does, but one too many fails with EAGAIN and does not stop the call."""
        process, call, thread = self._process, self._process.call, Thread(self, turn)
        crowded = (process.kernel.process_count() if call.in_company else call.tasks()) >= call.ceilings.processes
        if crowded or cost > call.memory_left():
            call.note_limit("processes" if crowded else "memory_bytes")
            raise error(errno.EAGAIN)
        process.reserve(cost)
        try:
            process.kernel.services.pool.submit(lambda: self._live(thread, work, cost))
        except RuntimeError:  # the host has no more threads
            process.release(cost)
            raise error(errno.EAGAIN) from None
        call.threads += 1
        self._others.add(thread)
        with self._guard:
            self.queue.append(thread)

    def _live(self, thread: Thread, work: Callable[[], None], cost: int) -> None:
        thread.bell.acquire()
        thread.turn.resume()
        try:
            self._check(thread)
            work()
        except BaseException as reason:
            if not self._ending:
                self._ending, self._reason = True, reason
                self.wake_all()
        self._others.discard(thread)
        self._process.call.threads -= 1
        self._process.release(cost)
        thread.turn.leave()
        if self._ending:
            self.wake(self.main)
        with self._guard:
            self._pass_on()

    def end_others(self) -> None:
        """For the main thread. Each of the others is unwound at its next turn."""
        self._ending = True
        self.wake_all()
        while self._others:
            self._sleep(self.main, 1)
        self._ending, self._reason = False, None
