"""A guest's process, on the kernel: `shoal_wasi.system.System`."""

from __future__ import annotations

import errno
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from shoal.commands.guests.descriptors import Descriptors
from shoal.commands.guests.signals import Signals
from shoal.kernel import OpenFile, Process, error
from shoal.kernel.credentials import LARGEST_ID, Credentials
from shoal.kernel.files import MAX_OPEN_FILES

if TYPE_CHECKING:
    from shoal.commands.guests.sockets import Sockets

T = TypeVar("T")

# A child that has ended is kept until it is waited for.
_MOST_CHILDREN = 4096
_LARGEST_DISK = 1 << 50


class GuestSystem:
    def __init__(self, process: Process, bytecode: Callable[[str, GuestSystem], bytes | None]) -> None:
        self._process = process
        self._signals = Signals(process)
        self._inherited = dict(process.fds)
        self._children: dict[int, Process] = {}
        self._reserved = 0
        self._is_root = process.user.privileged  # at heart, whoever it acts as for now
        self.out_of_memory = False
        self.files = Descriptors(process, self._signals, lambda path: bytecode(path, self))
        self.argv = process.argv
        self.env = process.env

    def close(self) -> None:
        """A writer that is killed leaves no lock behind."""
        self.files.unlock_all()
        self._process.release(self._reserved)

    @cached_property
    def sockets(self) -> Sockets:
        from shoal.commands.guests.sockets import Sockets  # Most runs have none.

        return Sockets(self._process, self.files, self._signals)

    def getcwd(self) -> str:
        return self._process.cwd

    def getpid(self, of_parent: bool) -> int:
        if of_parent:
            return self._process.parent.pid if self._process.parent else 1
        return self._process.pid

    def umask(self, mask: int) -> int:
        previous, self._process.umask = self._process.umask, mask
        return previous

    def credentials(self) -> Sequence[int]:
        user = self._process.user
        return user.uid, user.gid, *user.groups

    def become(self, ids: Sequence[int], for_good: bool) -> None:
        if max(ids) > LARGEST_ID:
            raise error(errno.EINVAL)
        wanted = Credentials.of(ids[0], ids[1], tuple(ids[2:]))
        if not self._is_root and wanted != self._process.user:
            raise error(errno.EPERM)
        self._process.user = wanted
        self._is_root &= wanted.privileged or not for_good

    # Children

    def spawn(
        self,
        path: str,
        argv: Sequence[str],
        env: Mapping[str, str],
        cwd: str | None,
        fds: Mapping[int, int],
        inherit: bool,
    ) -> int:
        if len(self._children) >= _MOST_CHILDREN:
            raise error(errno.EAGAIN)
        if not all(0 <= fd < MAX_OPEN_FILES for fd in fds):
            raise error(errno.EBADF)
        process = self._process
        table: dict[int, OpenFile | None] = {
            fd: None for fd, file in process.fds.items() if not (inherit and self._inherited.get(fd) is file)
        }
        table |= {theirs: process.fds.get(ours) for theirs, ours in fds.items()}
        with self._signals.as_inherited():
            child = process.spawn(argv, env=env, fds=table, cwd=cwd, path=path)
        self._children[child.pid] = child
        return child.pid

    def wait(self, pid: int | None, block: bool) -> tuple[int, int] | None:
        children = [child for child in self._children.values() if pid in (None, child.pid)]
        if not children:
            raise error(errno.ECHILD)

        def ended() -> Process | None:
            return next((child for child in children if child.status is not None), None)

        if block:
            self._signals.wait_until(ended, [child.exit_channel() for child in children])
        if (child := ended()) is None:
            return None
        del self._children[child.pid]
        return child.pid, -child.signal or child.status or 0

    # Signals

    def kill(self, pid: int, signal: int, tree: bool) -> None:
        target = self._process.find(pid) or self._children.get(pid)
        if target is None:
            raise error(errno.ESRCH)
        self._process.signal_to(target, signal, tree=tree)

    def set_signals(self, ignored: Collection[int], caught: Collection[int]) -> None:
        self._signals.handle(ignored, caught)

    def alarm(self, after: float, every: float) -> float:
        return self._signals.alarm(after, every)

    def tick(self) -> Sequence[int]:
        return self._signals.take()

    # Budgets

    def memory_limit(self) -> int:
        return self._process.call.ceilings.memory_bytes

    def disk(self) -> tuple[int, int, int, int]:
        ceilings, files = self._process.call.ceilings, self._process.kernel.filesystem
        return (
            min(ceilings.disk_bytes, _LARGEST_DISK),
            files.occupied(),
            min(ceilings.files, _LARGEST_DISK),
            files.names,
        )

    def memory_left(self) -> int:
        return self._process.call.memory_left()

    def reserve(self, size: int) -> None:
        self._process.reserve(size)
        self._reserved += size

    def refuse_memory(self) -> None:
        self.out_of_memory = True

    def on_guest_thread(self, work: Callable[[], T]) -> T:
        return self._process.offload(work)

    def clock_stopped(self) -> AbstractContextManager[None]:
        return self._process.call.clock_stopped()
