"""A cell's descriptors: its line to the host, and the files that stay open from one cell to the next."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from shoal.commands.guests.descriptors import Descriptors
from shoal.commands.guests.signals import Signals
from shoal.kernel import Inode, OpenFile, Preloaded, Process, error
from shoal.kernel.descriptors import DeviceFile, RegularFile
from shoal.kernel.locks import WHOLE_FILE, Kind, LockTable
from shoal.kernel.machine import Answer
from shoal_wasi.system import Place

_LINE = "/proc/self/cell/"
_NOT_A_FILE = "pipes, sockets and semaphores are closed when their cell ends"


class _Line(OpenFile):
    """The guest writes a message, and its first read has the host answer that."""

    readable = writable = True

    def __init__(self, process: Process, subject: str, answer: Answer) -> None:
        self._process, self._subject, self._answer = process, subject, answer
        self._message, self._charged = bytearray(), 0
        self._reply: Preloaded | None = None

    def _charge(self, size: int) -> None:
        self._process.reserve(size)
        self._charged += size

    def write(self, process: Process, data: bytes) -> None:
        self._charge(2 * len(data))
        self._message += data

    def read(self, process: Process, count: int) -> bytes:
        if self._reply is None:
            self._reply = Preloaded(b"")
            self._charge(len(reply := self._answer(process, self._subject, bytes(self._message))))
            self._reply = Preloaded(reply)
        return self._reply.read(process, count)

    def closed(self) -> None:
        self._process.release(self._charged)


class _Gone(OpenFile):
    """It holds the number of a descriptor that could not be carried on, and says why at its first use."""

    _told = False

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def refusal(self, process: Process) -> OSError:
        if not self._told:
            self._told = True
            process.complain(f"shoal: an earlier cell opened this, and it must be opened again: {self.reason}")
        return error(errno.ESTALE)

    def write(self, process: Process, data: bytes) -> None:
        raise self.refusal(process)


class KeptFile(NamedTuple):
    inode: Inode  # as the cell left it
    path: str | None
    readable: bool
    writable: bool
    append: bool
    offset: int
    locks: Sequence[tuple[Kind, range]]


# Or the number of a standard stream, a device, or why it was closed.
Kept = KeptFile | int | DeviceFile | str


class CellDescriptors(Descriptors):
    def __init__(
        self, answer: Answer, process: Process, signals: Signals, bytecode: Callable[[str], bytes | None]
    ) -> None:
        super().__init__(process, signals, bytecode)
        self._answer = answer
        self._standard = [process.fds.get(fd) for fd in range(3)]

    def file(self, fd: int) -> OpenFile:
        if isinstance(file := super().file(fd), _Gone):
            raise file.refusal(self._process)
        return file

    def open(self, place: Place, flags: int, mode: int) -> int:
        if not place.path.startswith(_LINE):
            return super().open(place, flags, mode)
        fd = self._process.free_fd()
        self._process.install(fd, _Line(self._process, place.path.removeprefix(_LINE), self._answer))
        return fd

    def close(self, fd: int) -> None:
        if isinstance(self._fds.get(fd), _Gone):
            self._process.install(fd, None)
        else:
            super().close(fd)

    # As a cell ends

    def kept(self) -> dict[int, Kept]:
        """Descriptors that share a description have the very same value."""
        values = {file: self.keep(file) for file in set(self._fds.values())}
        return {fd: values[file] for fd, file in self._fds.items()}

    def keep(self, file: OpenFile) -> Kept:
        if file in self._standard:
            return self._standard.index(file)
        if not isinstance(file, RegularFile):
            return file if isinstance(file, DeviceFile) else file.reason if isinstance(file, _Gone) else _NOT_A_FILE
        try:
            inode = file.stat()
        except OSError:
            return "the file was removed"
        table, path = LockTable.of(self._process.kernel), file.filesystem.path_of(file.node) if inode.links else None
        locks = [*table.held_by(inode.ino, self), *table.held_by(inode.ino, file)]
        return KeptFile(inode, path, file.readable, file.writable, file.append, file.offset, locks)

    # As the next begins

    def carry_on(self, kept: Mapping[int, Kept]) -> None:
        files = {key: self.reopen(each) for key, each in {id(each): each for each in kept.values()}.items()}
        held = [file.hold() for file in self._standard if file]
        for fd in {*self._fds, *kept}:
            self._process.install(fd, files[id(kept[fd])] if fd in kept else None)
        for file in held:
            file.drop()

    def reopen(self, kept: Kept) -> OpenFile | None:
        if isinstance(kept, int):
            return self._standard[kept]
        if isinstance(kept, DeviceFile):
            return DeviceFile(kept.stat(), kept.readable, kept.writable)
        if isinstance(kept, str):
            return _Gone(kept)
        if (file := self._found(kept)) is None:
            return _Gone(f"{kept.path} has been removed since")
        file.append, file.offset = kept.append, kept.offset
        # No lock is held between cells, so what it guarded may have happened. A database must not go on from that.
        if kept.locks and not (file.stat().mtime_ns == kept.inode.mtime_ns and self._locked(file, kept.locks)):
            file.closed()
            return _Gone(f"it had a lock on {kept.path}, which another program has used since")
        return file

    def _found(self, kept: KeptFile) -> RegularFile | None:
        filesystem, node = self._process.kernel.filesystem, kept.inode.node
        if kept.path is None:
            filesystem.update(kept.inode, kept.inode)  # It has no name, so it is in no state.
            return RegularFile(filesystem, node, kept.readable, kept.writable, kept.append)
        with suppress(OSError):
            # A mount's files get new nodes when it is refreshed, so those are known by their paths.
            path = kept.path if filesystem.mounts.view_of(kept.path) else filesystem.path_of(node)
            inode = filesystem.lookup(path)
            if inode is None or not self._process.call.may_use(path, "write" if kept.writable else "read"):
                return None
            if inode.node is node:
                return RegularFile(filesystem, node, kept.readable, kept.writable, kept.append)
            if filesystem.mounts.view_of(path) and inode.is_file:
                access = os.O_RDWR if kept.readable and kept.writable else os.O_WRONLY if kept.writable else os.O_RDONLY
                return file if isinstance(file := self._files.open_file(path, access, 0), RegularFile) else None
        return None

    def _locked(self, file: RegularFile, locks: Sequence[tuple[Kind, range]]) -> bool:
        table, number = LockTable.of(self._process.kernel), file.stat().ino
        wanted = [(file if span == WHOLE_FILE else self, kind, span) for kind, span in locks]
        if any(table.conflict(number, *each) for each in wanted):
            return False
        self._locks.add(number)
        return all(
            table.flock(file, kind) if owner is file else table.set(number, owner, kind, span)
            for owner, kind, span in wanted
        )
