"""A runtime's threads. The pool never queues: work that waited for a free thread could deadlock a pipeline."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from time import monotonic
from types import BuiltinFunctionType
from weakref import WeakSet

from shoal.errors import ShoalError

# Well above the guests' wasm stack. It is only address space until it is used.
STACK_BYTES = 16 << 20
_IDLE_SECONDS = 30

_stack_size_lock = threading.Lock()
_pools: WeakSet[Pool] = WeakSet()


def require_real_threads() -> None:
    """On greenlets nothing could stop a busy guest, and a switch inside one crashes the host."""
    if type(threading.get_ident) is not BuiltinFunctionType:
        raise ShoalError(
            "shoal needs real threads, and gevent or its like has replaced them with greenlets:"
            " use monkey.patch_all(thread=False), or run shoal in another process"
        )


class _Worker:
    def __init__(self, work: Callable[[], object]) -> None:
        self.work: Callable[[], object] | None = work
        self.bell = threading.Lock()
        self.bell.acquire()


class Pool:
    def __init__(self) -> None:
        require_real_threads()
        self._idle: list[_Worker] = []
        self._threads: set[threading.Thread] = set()
        self._closed = False
        _pools.add(self)

    def submit(self, work: Callable[[], object]) -> None:
        """Start `work`, which must not raise, now."""
        try:
            worker = self._idle.pop()
        except IndexError:
            self._start(_Worker(work))
        else:
            worker.work = work
            worker.bell.release()

    def _start(self, worker: _Worker) -> None:
        thread = threading.Thread(target=self._serve, args=(worker,), name="shoal", daemon=True)
        # The stack size is a setting of the whole process, so it is put back at once.
        with _stack_size_lock:
            previous = threading.stack_size(STACK_BYTES)
            try:
                thread.start()
            finally:
                threading.stack_size(previous)
            self._threads = {other for other in tuple(self._threads) if other.is_alive()} | {thread}

    def _serve(self, worker: _Worker) -> None:
        while worker.work is not None:
            worker.work()
            worker.work = None
            self._idle.append(worker)
            if not self._closed and worker.bell.acquire(timeout=_IDLE_SECONDS):
                continue
            try:
                self._idle.remove(worker)
            except ValueError:
                worker.bell.acquire()  # it was taken at the last moment

    def close(self, patience: float = 5) -> None:
        """End the idle threads, and wait for the busy ones."""
        self._closed = True
        while self._idle:
            try:
                self._idle.pop().bell.release()
            except IndexError:
                break
        deadline = monotonic() + patience
        for thread in self._threads - {threading.current_thread()}:
            thread.join(max(deadline - monotonic(), 0))

    def forget_threads(self) -> None:
        """They do not exist in the child of a fork."""
        self._idle, self._threads = [], set()


def _forget_threads() -> None:
    global _stack_size_lock
    _stack_size_lock = threading.Lock()
    for pool in _pools:
        pool.forget_threads()


os.register_at_fork(after_in_child=_forget_threads)
