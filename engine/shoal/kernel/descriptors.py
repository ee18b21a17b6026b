"""Open file descriptions: what a descriptor refers to. Duplicates and children share one, and with it the offset."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable
from stat import S_IFIFO
from time import time_ns
from typing import TYPE_CHECKING

from shoal.kernel import content
from shoal.kernel.filesystem import FileSystem
from shoal.kernel.inodes import Inode, Node
from shoal.kernel.interrupts import error
from shoal.kernel.limits import DiskFull

if TYPE_CHECKING:
    from shoal.kernel.process import Process

BLOCK = 1 << 18
_LINE_WINDOW = 1 << 14
_MAX_OFFSET = (1 << 63) - 1


class OpenFile:
    """An open file description. Each descriptor that refers to it holds one of its `refs`.

    Its methods take the process on whose behalf they wait and are charged. Commands use them through `Stream`.
    """

    refs = 0
    readable = False
    writable = False
    seekable = False
    append = False
    bounded = False  # a write of more than `room()` waits for a reader
    node: Node | None = None
    unlock: Callable[[], None] | None = None  # gives up its `flock`
    _anonymous: Inode | None = None

    def hold(self) -> OpenFile:
        self.refs += 1
        return self

    def drop(self) -> None:
        self.refs -= 1
        if not self.refs:
            if self.unlock:
                self.unlock()
            self.closed()

    def closed(self) -> None:
        """Called when the last reference goes."""

    def read(self, process: Process, count: int) -> bytes:
        """Wait for input, and return up to `count` bytes of it. Nothing means the end."""
        raise error(errno.EBADF)

    def readline(self, process: Process, delimiter: bytes, limit: int) -> bytes:
        """Like `read`, but stop after the first `delimiter` (one byte). It may return before that, as `read` does."""
        return self.read(process, 1)

    def write(self, process: Process, data: bytes) -> None:
        """Write all of `data`, waiting as needed."""
        raise error(errno.EBADF)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        raise error(errno.ESPIPE)

    def stat(self) -> Inode:
        if self._anonymous is None:
            node = Node()
            self._anonymous = Inode(node, S_IFIFO | 0o600, ((node, ""),), time_ns())
        return self._anonymous

    def ready(self, writing: bool) -> bool:
        """Whether a read, or a write of up to `room()` bytes, would return without waiting."""
        return True

    def room(self) -> int:
        return BLOCK

    def hung_up(self) -> bool:
        return False

    def channel(self) -> set[Process]:
        """What to give `Process.wait_until` in order to be woken when `ready` may have changed."""
        return set()


class RegularFile(OpenFile):
    """An open regular file, or a folder, which can only be inspected."""

    seekable = True
    node: Node

    def __init__(self, filesystem: FileSystem, node: Node, readable: bool, writable: bool, append: bool) -> None:
        self.filesystem = filesystem
        self.node = node
        self.readable = readable
        self.writable = writable
        self.append = append
        self.offset = 0
        self._window: tuple[Inode | None, int, bytes] = (None, 0, b"")
        filesystem.opened(node)

    def closed(self) -> None:
        self.filesystem.closed(self.node)

    def stat(self) -> Inode:
        return self.filesystem.get(self.node)

    def read(self, process: Process, count: int) -> bytes:
        while True:
            offset = self.offset
            data = self.read_at(process, offset, count)
            size = len(data)
            if self.offset == offset:  # or another reader has taken these bytes meanwhile
                self.offset = offset + size
                return data

    def read_at(self, process: Process, offset: int, count: int) -> bytes:
        data = self._content(process, self.filesystem.get(self.node), count, offset).read(offset, count)
        process.call.bytes_read += len(data)
        return data

    def _content(self, process: Process, inode: Inode, count: int, offset: int) -> content.Content:
        if not self.readable:
            raise error(errno.EBADF)
        if inode.is_dir:
            raise error(errno.EISDIR)
        whole = self.filesystem.content(inode)
        if count > BLOCK:
            process.afford(min(count, max(whole.size - offset, 0)))
        return whole

    def readline(self, process: Process, delimiter: bytes, limit: int) -> bytes:
        inode, offset = self.filesystem.get(self.node), self.offset
        version, origin, window = self._window
        start = offset - origin
        if version is not inode or not 0 <= start < len(window):
            start, window = 0, self._content(process, inode, 0, offset).read(offset, _LINE_WINDOW)
            self._window = (inode, offset, window)
        line = window[start : window.find(delimiter, start, start + limit) + 1 or start + limit]
        size = len(line)
        # Nothing between this test and the store can switch threads, so no line goes to two readers.
        if self.offset != offset:
            return self.readline(process, delimiter, limit)
        self.offset = offset + size
        process.call.bytes_read += size
        return line

    def write(self, process: Process, data: bytes) -> None:
        try:
            with self.filesystem.lock:
                self.offset = self._write(None if self.append and data else self.offset, data)
        except DiskFull as full:
            process.call.note_limit(full.limit)
            raise
        process.call.bytes_written += len(data)

    def write_at(self, process: Process, offset: int, data: bytes) -> None:
        try:
            with self.filesystem.lock:
                self._write(offset, data)
        except DiskFull as full:
            process.call.note_limit(full.limit)
            raise
        process.call.bytes_written += len(data)

    def _write(self, offset: int | None, data: bytes) -> int:
        """At `offset`, or else at the end. Returns the offset after the data."""
        if not self.writable:
            raise error(errno.EBADF)
        filesystem, size = self.filesystem, len(data)
        inode = filesystem.get(self.node)
        old = filesystem.loaded(inode)
        offset = old.size if offset is None else offset
        if size > BLOCK:
            filesystem.require(offset + size, size - max(old.size - offset, 0))
        if size:
            filesystem.rewrite(inode, old.written(offset, bytes(data)))
        return offset + size

    def truncate(self, process: Process, size: int) -> None:
        if not self.writable or size < 0:
            raise error(errno.EINVAL)
        filesystem = self.filesystem
        try:
            with filesystem.lock:
                inode = filesystem.get(self.node)
                filesystem.rewrite(inode, filesystem.loaded(inode).resized(size) if size else content.EMPTY)
        except DiskFull as full:
            process.call.note_limit(full.limit)
            raise

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_CUR:
            offset += self.offset
        elif whence == os.SEEK_END:
            offset += self.filesystem.sized(self.stat()).size
        elif whence != os.SEEK_SET:
            raise error(errno.EINVAL)
        if not 0 <= offset <= _MAX_OFFSET:
            raise error(errno.EINVAL)
        self.offset = offset
        return offset


class DeviceFile(OpenFile):
    """One of the devices in /dev."""

    seekable = True

    def __init__(self, inode: Inode, readable: bool, writable: bool) -> None:
        self._inode = inode
        self.readable = readable
        self.writable = writable

    def stat(self) -> Inode:
        return self._inode

    def read(self, process: Process, count: int) -> bytes:
        if not self.readable:
            raise error(errno.EBADF)
        name = self._inode.target
        if name == "null":
            return b""
        process.afford(count)
        return os.urandom(min(count, 1 << 25)) if name.endswith("random") else bytes(count)

    def write(self, process: Process, data: bytes) -> None:
        if not self.writable:
            raise error(errno.EBADF)
        if self._inode.target == "full":
            raise error(errno.ENOSPC)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return 0


CLOSED = OpenFile()  # stands in for a descriptor that is not open: every read and write fails with EBADF
