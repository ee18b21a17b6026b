"""Advisory file locks: POSIX record locks, which belong to a process, and `flock`'s, which belong to a description."""

from __future__ import annotations

from threading import Lock
from typing import Literal, NamedTuple

from shoal.kernel.descriptors import OpenFile
from shoal.kernel.machine import Kernel
from shoal.kernel.pipes import wake_all
from shoal.kernel.process import Process

Kind = Literal["read", "write"]
WHOLE_FILE = range(-2, -1)  # `flock`'s locks never meet record locks, so they lie where those cannot
MOST_PER_FILE = 1000


class _Held(NamedTuple):
    owner: object
    kind: Kind
    start: int
    stop: int


class LockTable:
    """One session's locks, by inode number. `waiters` are woken whenever one is given up."""

    def __init__(self) -> None:
        self._files: dict[int, list[_Held]] = {}
        self._guard = Lock()
        self.waiters: set[Process] = set()

    @staticmethod
    def of(kernel: Kernel) -> LockTable:
        table: LockTable = kernel.shared.get("locks") or kernel.shared.setdefault("locks", LockTable())
        return table

    def locked(self) -> set[int]:
        return set(self._files)

    def held_by(self, file: int, owner: object) -> list[tuple[Kind, range]]:
        return [(held.kind, range(held.start, held.stop)) for held in self._files.get(file, ()) if held.owner is owner]

    def conflict(self, file: int, owner: object, kind: Kind, span: range) -> Kind | None:
        """The kind of a lock that is in the way."""
        for held in self._files.get(file, ()):
            overlaps = held.start < span.stop and span.start < held.stop
            if overlaps and held.owner is not owner and "write" in (kind, held.kind):
                return held.kind
        return None

    def set(self, file: int, owner: object, kind: Kind | None, span: range) -> bool:
        """Replace what the owner holds of this span, or with no `kind`, give it up. False if it must wait."""
        with self._guard:
            before = self._files.get(file, [])
            if kind is not None and (self.conflict(file, owner, kind, span) or len(before) >= MOST_PER_FILE):
                return False
            after = [held for held in before if held.owner is not owner]
            for held in before:
                if held.owner is owner and held.start < span.start:
                    after.append(held._replace(stop=min(held.stop, span.start)))
                if held.owner is owner and held.stop > span.stop:
                    after.append(held._replace(start=max(held.start, span.stop)))
            if kind is not None:
                after.append(_Held(owner, kind, span.start, span.stop))
            if after:
                self._files[file] = after
            else:
                self._files.pop(file, None)
        wake_all(self.waiters)
        return True

    def flock(self, file: OpenFile, kind: Kind | None) -> bool:
        """As `set`, for a lock that lasts until the last descriptor of `file` closes, in whichever process."""
        number = file.stat().ino
        file.unlock = lambda: self.release(number, file)
        if self.set(number, file, kind, WHOLE_FILE):
            return True
        # As on Linux, a shared lock is lost on the way to an exclusive one. Or two who want that would wait for ever.
        if any(held.owner is file for held in self._files.get(number, ())):
            file.unlock()
        return False

    def release(self, file: int, owner: object) -> None:
        self.set(file, owner, None, range(WHOLE_FILE.start, 1 << 64))
