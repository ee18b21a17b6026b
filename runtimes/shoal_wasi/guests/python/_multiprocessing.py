"""The semaphores of `multiprocessing`, on the kernel's."""

import os
import time
from _thread import get_ident

from _shoal.host import calls  # type: ignore[import-not-found]

flags: dict[str, int] = {}
_RECURSIVE_MUTEX = 0


def sem_unlink(name: str, /) -> None:
    """The kernel drops a name when the last process that has the semaphore open closes it."""


class SemLock:
    SEM_VALUE_MAX = (1 << 31) - 1
    handle = -1

    def __init__(self, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> None:
        if kind not in (0, 1):
            raise ValueError("unrecognized kind")
        if value < 0:
            raise OSError(22, os.strerror(22))
        self._adopt(calls.semaphore(b"" if unlink else name.encode(), value), kind, maxvalue, None if unlink else name)

    def _adopt(self, handle: int, kind: int, maxvalue: int, name: str | None) -> None:
        self.handle, self.kind, self.maxvalue, self.name = handle, kind, maxvalue, name
        self._held, self._holder = 0, 0

    @classmethod
    def _rebuild(cls, handle: int, kind: int, maxvalue: int, name: str | None, /) -> "SemLock":
        self = cls.__new__(cls)
        self._adopt(os.dup(handle) if name is None else calls.semaphore(name.encode(), -1), kind, maxvalue, name)
        return self

    def __del__(self, close: object = os.close) -> None:
        if self.handle >= 0 and callable(close):
            close(self.handle)

    def acquire(self, block: bool = True, timeout: float | None = None) -> bool:
        if self.kind != _RECURSIVE_MUTEX or not self._is_mine():
            wait = timeout if block else 0
            deadline = -1 if wait is None else time.monotonic_ns() + int(min(max(wait, 0), 1e9) * 1e9)
            if not calls.semaphore_take(self.handle, deadline):
                return False
        self._held, self._holder = self._held + 1, get_ident()
        return True

    def release(self) -> None:
        if self.kind == _RECURSIVE_MUTEX and not self._is_mine():
            raise AssertionError("attempt to release recursive lock not owned by thread")
        if self.kind != _RECURSIVE_MUTEX and self._get_value() >= self.maxvalue:
            raise ValueError("semaphore or lock released too many times")
        self._held -= 1
        if self.kind != _RECURSIVE_MUTEX or not self._held:
            calls.semaphore_add(self.handle, 1)

    def __enter__(self) -> bool:
        return self.acquire()

    def __exit__(self, *exception: object) -> None:
        self.release()

    def _count(self) -> int:
        return self._held

    def _is_mine(self) -> bool:
        return self._held > 0 and self._holder == get_ident()

    def _get_value(self) -> int:
        return int(calls.semaphore_add(self.handle, 0))

    def _is_zero(self) -> bool:
        return not self._get_value()

    def _after_fork(self) -> None:
        self._held = 0
