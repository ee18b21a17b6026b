"""Counting semaphores, which processes share as descriptors or find by name."""

from __future__ import annotations

import errno
from threading import Lock
from typing import TYPE_CHECKING

from shoal.kernel.descriptors import OpenFile
from shoal.kernel.interrupts import error
from shoal.kernel.pipes import wake_all

if TYPE_CHECKING:
    from shoal.kernel.process import Process

LARGEST_VALUE = (1 << 31) - 1
_LONGEST_NAME = 255


class Semaphore(OpenFile):
    """Its name goes when nothing has it open any more, so a process that is killed leaves none behind."""

    def __init__(self, names: dict[str, Semaphore], name: str, value: int, owner: int) -> None:
        self._names, self._name, self._value = names, name, value
        self.owner = owner
        self._lock = Lock()
        self._waiters: set[Process] = set()

    def closed(self) -> None:
        if self._names.get(self._name) is self:
            del self._names[self._name]

    def channel(self) -> set[Process]:
        return self._waiters

    def take(self) -> bool:
        with self._lock:
            taken = self._value > 0
            self._value -= taken
        return taken

    def post(self, amount: int) -> int:
        with self._lock:
            if self._value + amount > LARGEST_VALUE:
                raise error(errno.EOVERFLOW)
            value = self._value = self._value + amount
        if amount and self._waiters:
            wake_all(self._waiters)
        return value


def open_semaphore(process: Process, name: str, value: int | None) -> Semaphore:
    """Make one, or with no value find it. Nothing holds a new one yet."""
    names: dict[str, Semaphore] = process.kernel.shared.setdefault("semaphores", {})
    if len(name) > _LONGEST_NAME or (value or 0) > LARGEST_VALUE:
        raise error(errno.EINVAL)
    if value is None:
        if (found := names.get(name)) is None:
            raise error(errno.ENOENT)
        if not process.user.acts_for(found.owner):
            raise error(errno.EACCES)
        return found
    made = Semaphore(names, name, value, process.user.uid)
    if name and names.setdefault(name, made) is not made:
        raise error(errno.EEXIST)
    return made
