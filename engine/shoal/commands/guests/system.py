"""A guest's process, on the kernel: `shoal_wasi.system.System`."""

from __future__ import annotations

import errno
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from shoal.commands.guests.descriptors import Descriptors
from shoal.commands.guests.extensions import Extensions
from shoal.commands.guests.mappings import Mappings
from shoal.commands.guests.signals import Signals
from shoal.commands.guests.threads import Threads
from shoal.kernel import OpenFile, Process, error
from shoal.kernel.credentials import LARGEST_ID, Credentials
from shoal.kernel.files import MAX_OPEN_FILES
from shoal.kernel.scheduler import aside
from shoal_wasi.failures import Crash
from shoal_wasi.system import ExtensionFile, System

if TYPE_CHECKING:
    from shoal.commands.guests.sockets import Sockets

T = TypeVar("T")

# A child that has ended is kept until it is waited for.
_MOST_CHILDREN = 4096
_LARGEST_DISK = 1 << 50


class _Watch(OpenFile):
    def __init__(self, process: Process) -> None:
        self._process = process

    def ready(self, writing: bool) -> bool:
        return not writing and self._process.status is not None

    def channel(self) -> set[Process]:
        return self._process.exit_channel()


class GuestSystem:
    def __init__(
        self,
        process: Process,
        bytecode: Callable[[Process, str, System], bytes | None],
        extensions: Extensions,
        new_files: Callable[[Process, Signals, Callable[[str], bytes | None]], Descriptors] = Descriptors,
        children: dict[int, Process] | None = None,
    ) -> None:
        self._process = process
        self._signals = Signals(process)
        self._inherited = dict(process.fds)
        self._children = {} if children is None else children
        self._reserved = 0
        self._is_root = process.user.privileged  # at heart, whoever it acts as for now
        self._out_of_memory = False
        self._bytecode, self._extensions, self._new_files = bytecode, extensions, new_files
        self.files = new_files(process, self._signals, lambda path: bytecode(process, path, self))
        self.argv = process.argv
        self.env = process.env

    @cached_property
    def sockets(self) -> Sockets:
        from shoal.commands.guests.sockets import Sockets  # Most runs have none.

        return Sockets(self._process, self.files, self._signals)

    @cached_property
    def threads(self) -> Threads:
        return Threads(self._process, self._signals)

    @cached_property
    def mappings(self) -> Mappings:
        return Mappings(self._process, self.files)

    def run(self, work: Callable[[System], int]) -> int:
        """Do this as the whole life of the guest."""
        process = self._process
        # A guest never gives its thread back to a pipeline, so the other stages must start now.
        process.attend()
        name = process.argv[0].rpartition("/")[2]
        process.call.guests_running += 1
        status = 1
        try:
            status = work(self)
        except Crash as failure:
            process.complain(f"{name}: {failure}")
            status = failure.status
        finally:
            process.call.guests_running -= 1
            process.threads = None
            self.files.unlock_all()  # A writer that is killed leaves no lock behind.
            process.release(self._reserved)
            # A guest that was refused memory and then succeeded did not need it.
            if status and self._out_of_memory:
                process.call.note_limit("memory_bytes")
        return status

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

    def fork(self, work: Callable[[System], int], at_exit: Callable[[], None]) -> int:
        if len(self._children) >= _MOST_CHILDREN:
            raise error(errno.EAGAIN)
        self._process.call.commands += 1
        child = self._process.fork()
        child.at_exit += (at_exit,)
        with self._signals.as_inherited():
            child.dispositions = self._process.dispositions
        self._children[child.pid] = child.start(
            lambda process: GuestSystem(process, self._bytecode, self._extensions, self._new_files).run(work)
        )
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

    def _find(self, pid: int) -> Process:
        if (found := self._process.find(pid) or self._children.get(pid)) is None:
            raise error(errno.ESRCH)
        return found

    def watch(self, pid: int) -> int:
        fd = self._process.free_fd()
        self._process.install(fd, _Watch(self._find(pid)))
        return fd

    # Signals

    def kill(self, pid: int, signal: int, tree: bool) -> None:
        self._process.signal_to(self._find(pid), signal, tree=tree)

    def set_signals(self, ignored: Collection[int], caught: Collection[int]) -> None:
        self._signals.handle(ignored, caught)

    def alarm(self, after: float, every: float) -> float:
        return self._signals.alarm(after, every)

    def tick(self) -> Sequence[int]:
        return self._signals.take()

    def check(self) -> None:
        self._process.tick()

    def tell(self, line: str) -> None:
        self._process.complain(line)

    def extension(self, path: str) -> ExtensionFile:
        return self._extensions.file(self._process, path)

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

    def is_intact(self) -> bool:
        return self._process.kernel.filesystem.intact

    def memory_left(self) -> int:
        return self._process.call.memory_left()

    def reserve(self, size: int) -> None:
        self._process.reserve(size)
        self._reserved += size

    def release(self, size: int) -> None:
        self._process.release(size)
        self._reserved -= size

    def refuse_memory(self) -> None:
        self._out_of_memory = True

    def on_guest_thread(self, work: Callable[[], T]) -> T:
        return self._process.offload(work)

    def aside(self, work: Callable[[], T]) -> T:
        return aside(self._process, work)

    def clock_stopped(self) -> AbstractContextManager[None]:
        return self._process.call.clock_stopped()
