"""A guest's files, on the kernel: `shoal_wasi.system.Descriptors`."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Collection
from contextlib import suppress

from shoal.commands.guests.products import Product
from shoal.commands.guests.signals import Signals
from shoal.kernel import Files, Inode, OpenFile, Preloaded, Process, error, pipe
from shoal.kernel.descriptors import DeviceFile, RegularFile
from shoal.kernel.locks import LockTable
from shoal.kernel.semaphores import Semaphore, open_semaphore
from shoal_wasi.system import Access, LockKind, Place

_PICTURES, _MOST_PICTURES = (".png", ".jpg", ".jpeg"), 16


class Descriptors:
    """`bytecode` supplies the .pyc files of the library, which are made when they are first opened and never listed."""

    def __init__(self, process: Process, signals: Signals, bytecode: Callable[[str], bytes | None]) -> None:
        self._process = process
        self._fds = process.fds
        self._files = process.fs
        self._signals = signals
        self._bytecode = bytecode
        self._locks: set[int] = set()  # the files on which it has record locks

    def file(self, fd: int) -> OpenFile:
        try:
            return self._fds[fd]
        except KeyError:
            raise error(errno.EBADF) from None

    # Names

    def folder(self, fd: int | None) -> Files:
        return self._files if fd is None else self._files.at(self.file(fd))

    def open(self, place: Place, flags: int, mode: int) -> int:
        fd = self._process.free_fd()
        compiled = self._bytecode(place.path) if place.path.endswith(".pyc") and flags == os.O_RDONLY else None
        file = Preloaded(compiled) if compiled else self.folder(place.folder).open_file(place.path, flags, mode)
        self._process.install(fd, file)
        if flags & os.O_TRUNC and place.path.lower().endswith(_PICTURES):
            self._note_picture(place)
        return fd

    def _note_picture(self, place: Place) -> None:
        call = self._process.call
        with suppress(OSError):
            path = self.folder(place.folder).realpath(place.path)
            if path not in call.pictures and len(call.pictures) < _MOST_PICTURES:
                call.pictures += (path,)

    def link(self, source: Place, target: Place, follow: bool) -> None:
        path = source.path
        if source.folder != target.folder and not path.startswith("/"):
            path = f"{self.folder(source.folder).realpath('.')}/{path}"
        self.folder(target.folder).link(path, target.path, follow=follow)

    def rename(self, source: Place, target: Place) -> None:
        self.folder(source.folder).rename(source.path, target.path, into=self.folder(target.folder))

    # The table

    def close(self, fd: int) -> None:
        self._unlock_on_close(self.file(fd))
        self._process.install(fd, None)

    def dup(self, fd: int, target: int | None) -> int:
        file = self.file(fd)
        if target is None:
            target = self._process.free_fd()
        elif self._fds.get(target, file) is not file:
            self._unlock_on_close(self._fds[target])
        if target != fd:
            self._process.install(target, file)
        return target

    def pipe(self) -> tuple[int, int]:
        reading = self._process.free_fd()
        writing = self._process.free_fd(reading + 1)
        for fd, end in zip((reading, writing), pipe(self._process.call), strict=True):
            self._process.install(fd, end)
        return reading, writing

    # Input and output

    def read(self, fd: int, count: int, wait: bool) -> bytes:
        file = self.file(fd)
        if file.readable and count and not file.ready(False):
            if not wait:
                raise error(errno.EAGAIN)
            self._signals.wait_until(lambda: file.ready(False), [file.channel()])
        return self._process.read(fd, count)

    def write(self, fd: int, data: bytes, wait: bool) -> int:
        if not wait and data and (file := self.file(fd)).bounded and file.writable:
            if not file.ready(True):
                raise error(errno.EAGAIN)
            data = data[: max(file.room(), 1)]
        self._process.write(fd, data)
        return len(data)

    def pread(self, fd: int, count: int, offset: int) -> bytes:
        self._process.tick()
        file = self.file(fd)
        if isinstance(file, DeviceFile):
            return file.read(self._process, count)
        if isinstance(file, Product):
            return file.data[offset : offset + count]
        return _regular(file, errno.ESPIPE).read_at(self._process, offset, count)

    def pwrite(self, fd: int, data: bytes, offset: int) -> None:
        self._process.tick()
        file = self.file(fd)
        if isinstance(file, DeviceFile):
            file.write(self._process, data)
        else:
            _regular(file, errno.ESPIPE).write_at(self._process, offset, data)

    def seek(self, fd: int, offset: int, whence: int) -> int:
        return self.file(fd).seek(offset, whence)

    def truncate(self, fd: int, size: int) -> None:
        _regular(self.file(fd), errno.EINVAL).truncate(self._process, size)

    def poll(self, wanted: Collection[tuple[int, bool]], timeout: float | None) -> Collection[tuple[int, bool]]:
        files = {(fd, writing): self.file(fd) for fd, writing in wanted}

        def ready() -> set[tuple[int, bool]]:
            return {key for key, file in files.items() if file.ready(key[1])}

        self._signals.wait_until(ready, [file.channel() for file in files.values()], timeout)
        return ready()

    def hung_up(self, fd: int) -> bool:
        return self.file(fd).hung_up()

    # Attributes

    def stat(self, fd: int) -> Inode:
        return self.file(fd).stat()

    def chmod(self, fd: int, mode: int) -> None:
        self._files.chmod(self.file(fd), mode)

    def utime(self, fd: int, atime_ns: int | None, mtime_ns: int | None, now: bool) -> None:
        self._files.utime(self.file(fd), atime_ns, mtime_ns, now=now)

    def chown(self, fd: int, uid: int | None, gid: int | None) -> None:
        self._files.chown(self.file(fd), uid, gid)

    def access(self, fd: int) -> Access:
        file = self.file(fd)
        return Access(file.readable, file.writable, file.seekable, file.append)

    def set_append(self, fd: int, append: bool) -> None:
        self.file(fd).append = append

    # Semaphores

    def semaphore(self, name: str, value: int | None) -> int:
        fd = self._process.free_fd()
        self._process.install(fd, open_semaphore(self._process, name, value))
        return fd

    def _semaphore(self, fd: int) -> Semaphore:
        self._process.tick()
        if not isinstance(file := self.file(fd), Semaphore):
            raise error(errno.EINVAL)
        return file

    def take(self, fd: int, timeout: float | None) -> bool:
        semaphore, taken = self._semaphore(fd), False

        def take() -> bool:
            nonlocal taken
            taken = taken or semaphore.take()
            return taken

        try:
            self._signals.wait_until(take, [semaphore.channel()], timeout)
        except InterruptedError:
            if not taken:
                raise
        return taken

    def post(self, fd: int, amount: int) -> int:
        return self._semaphore(fd).post(amount)

    # Locks

    def lock(self, fd: int, kind: LockKind | None, span: range | None, wait: bool) -> None:
        file, table = self.file(fd), LockTable.of(self._process.kernel)
        number = file.stat().ino
        if span is not None:
            if kind is not None and not (file.writable if kind == "write" else file.readable):
                raise error(errno.EBADF)
            self._locks.add(number)

        def take() -> bool:
            return table.flock(file, kind) if span is None else table.set(number, self, kind, span)

        if not take():
            if not wait:
                raise error(errno.EAGAIN)
            self._signals.wait_until(take, [table.waiters])

    def conflicting_lock(self, fd: int, kind: LockKind, span: range) -> LockKind | None:
        return LockTable.of(self._process.kernel).conflict(self.file(fd).stat().ino, self, kind, span)

    def _unlock_on_close(self, file: OpenFile) -> None:
        """As POSIX has it, closing any descriptor of a file drops all the process's record locks on it."""
        if self._locks:
            self._unlock(self._locks & {file.stat().ino})

    def unlock_all(self) -> None:
        if self._locks:
            self._unlock(set(self._locks))

    def _unlock(self, locks: set[int]) -> None:
        for number in locks:
            LockTable.of(self._process.kernel).release(number, self)
        self._locks -= locks


def _regular(file: OpenFile, otherwise: int) -> RegularFile:
    if not isinstance(file, RegularFile):
        raise error(otherwise)
    return file
