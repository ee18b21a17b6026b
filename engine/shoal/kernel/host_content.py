"""The bytes of a mounted file: a small one is read whole, and a large one by range.

What has been read is kept for the session and its forks, while the disk is less than half full. What is not kept is
read again, and fails with ESTALE if the file has changed, so that no reader gets parts of two versions.
"""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from operator import attrgetter
from time import time_ns
from typing import TYPE_CHECKING

from shoal.kernel.content import CHUNK, EMPTY, Content, Deferred, assembled, of
from shoal.kernel.filesystem import FileSystem, Pins
from shoal.kernel.interrupts import error

if TYPE_CHECKING:
    from shoal.kernel.host_files import HostFile
    from shoal.kernel.host_reading import HeldFolder

SMALL = 1 << 20
_ENTRY = 128  # about what it costs to note a chunk
_CHUNKS_AT_ONCE = 16

# It changes when the file does. A plain tuple, since the garbage collector need not follow those, and there are many.
Stamp = tuple[int, int, int, int]
stamp_of: Callable[[os.stat_result], Stamp] = attrgetter("st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")


def is_recent(status: os.stat_result) -> bool:
    """File times move in ticks, so a second write in the same tick can leave the stamp as it is."""
    changed = status.st_ctime_ns
    return time_ns() - changed < (20_000_000 if changed % 1_000_000_000 else 2_000_000_000)


class HostContent(Deferred):
    """One version of a host file. Until some of it is read, it is whichever version the host has."""

    __slots__ = ("_chunks", "_held", "_pins", "_superseded", "doubtful", "file", "read", "seen", "stale")

    def __init__(self, file: HostFile, status: os.stat_result) -> None:
        self._held = 0
        self._pins: Pins | None = None
        super().__init__(status.st_size)
        self.footprint = file.charge or 0
        self.file = file
        self.seen = stamp_of(status)
        self.doubtful = is_recent(status)  # the stamp alone does not show that it is unchanged
        self.read = False
        self.stale = False  # the host changed it after the session had replaced, moved or removed it unread
        self._superseded = False
        self._chunks: dict[int, bytes] = {}

    def __del__(self) -> None:
        if self._pins is not None:
            self._pins.size -= self._held

    def open(self, filesystem: FileSystem, held: HeldFolder | None = None) -> Content:
        if not self.read:
            with self._lock:
                fd = self._open(held)
                try:
                    if (size := self.size) <= SMALL:
                        if size <= self.footprint or filesystem.can_spare(size):
                            self._pin(fd, filesystem)
                        else:
                            filesystem.require(size, 0)
                    self.read = True
                finally:
                    os.close(fd)
        return self.pinned or _Ranges(self, filesystem)

    def load(self, filesystem: FileSystem) -> Content:
        with self._lock:
            if self.pinned is None:
                with self._opened() as fd:
                    self._pin(fd, filesystem)
            assert self.pinned is not None
            return self.pinned

    def supersede(self, filesystem: FileSystem, *, kept: bool) -> None:
        if not self.read:
            if self.doubtful and not kept and self.size <= SMALL:
                with suppress(OSError):
                    self.open(filesystem)
            self._superseded = True

    def is_current(self, status: os.stat_result) -> bool:
        """Whether the host's file, which has this status, is still this version."""
        if stamp_of(status) != self.seen or self.stale:
            return False
        if self.doubtful and self.read:
            recent = is_recent(status)
            try:
                with self.file.folder.opened_file(self.file.names()) as (fd, _):
                    if not self.agrees_with(fd):
                        return False
            except PermissionError:
                if status.st_mode & 0o400:
                    raise
                return False  # the doubt can never be settled, but the file can still be listed, moved or removed
            self.doubtful = recent
        return True

    def agrees_with(self, fd: int) -> bool:
        """Whether an open file has the bytes that are kept here."""
        kept = self.pinned.chunks() if self.pinned is not None else list(self._chunks.items())
        return all(self._chunk(fd, index) == chunk for index, chunk in kept)

    def _open(self, held: HeldFolder | None = None) -> int:
        file = self.file
        fd, status = file.folder.open_file(file.names()) if held is None else held.open_file(file)
        try:
            stamp = stamp_of(status)
            if not self.read:
                self.stale = self._superseded and stamp != self.seen
                self.seen, self.expected_size, self.doubtful = stamp, status.st_size, is_recent(status)
            elif stamp != self.seen and not self._has_only_grown(fd, status):
                raise error(errno.ESTALE)
        except BaseException:
            os.close(fd)
            raise
        return fd

    @contextmanager
    def _opened(self) -> Iterator[int]:
        fd = self._open()
        try:
            yield fd
            self.read = True
        finally:
            os.close(fd)

    def _has_only_grown(self, fd: int, status: os.stat_result) -> bool:
        """As a log does. The two ends of what has been read stand for the rest."""
        ends = (min(self._chunks), max(self._chunks)) if self._chunks else ()
        grown = status.st_ino == self.seen[0] and status.st_size > self.size
        return grown and all(self._chunk(fd, index) == self._chunks[index] for index in ends)

    def _chunk(self, fd: int, index: int) -> bytes:
        return os.pread(fd, min(CHUNK, self.size - index * CHUNK), index * CHUNK).rstrip(b"\0")

    def _hold(self, filesystem: FileSystem, size: int) -> None:
        self._pins = self._pins or filesystem.pins
        self._pins.size += size
        self._held += size

    def _pin(self, fd: int, filesystem: FileSystem) -> None:
        if (size := self.size) <= SMALL:
            filesystem.require(size, size - self.footprint)
            whole = of(os.pread(fd, size, 0))
        else:
            filesystem.require(self.size, 0)
            indices = list(_chunks_with_data(fd, 0, self.size))
            filesystem.require(self.size, len(indices) * CHUNK - self._held - self.footprint)
            chunks = {index: self._chunks.get(index) or self._chunk(fd, index) for index in indices}
            whole = assembled(b"", chunks, self.size)
        self._hold(filesystem, max(whole.footprint - self.footprint, 0) - self._held)
        whole.footprint = self.footprint
        self.pinned, self._chunks = whole, {}

    def chunks_at(self, indices: range | list[int], filesystem: FileSystem | None) -> list[bytes]:
        """These chunks, less the zeros at their ends. Given a filesystem, those that it can spare room for are kept."""
        with self._lock:
            if self.pinned is not None:
                return [self.pinned.read(index * CHUNK, CHUNK).rstrip(b"\0") for index in indices]
            found = {index: self._chunks.get(index) for index in indices}
            if None in found.values():
                with self._opened() as fd:
                    for index in [index for index, chunk in found.items() if chunk is None]:
                        chunk = found[index] = self._chunk(fd, index)
                        if filesystem is not None and filesystem.can_spare(len(chunk) + _ENTRY):
                            self._hold(filesystem, len(chunk) + _ENTRY)
                            self._chunks[index] = chunk
            return [chunk or b"" for chunk in found.values()]

    def next_with_data(self, start: int) -> list[int]:
        """A few indices from `start` on, passing over holes. None are left when the list is empty."""
        with self._lock, self._opened() as fd:
            return [index for index, _ in zip(_chunks_with_data(fd, start, self.size), range(_CHUNKS_AT_ONCE))]  # noqa: B905


def _chunks_with_data(fd: int, index: int, size: int) -> Iterator[int]:
    while index * CHUNK < size:
        try:
            index = os.lseek(fd, index * CHUNK, os.SEEK_DATA) // CHUNK
        except OSError as problem:
            if problem.errno == errno.ENXIO:
                return
            if problem.errno != errno.EINVAL:  # which a filesystem that knows no holes may give
                raise
        if index * CHUNK < size:
            yield index
        index += 1


class _Ranges(Content):
    """A host file that is not all in memory. It can only be read."""

    __slots__ = ("_filesystem", "_source")

    def __init__(self, source: HostContent, filesystem: FileSystem) -> None:
        super().__init__(b"", EMPTY.patches, source.size, 0)
        self._source = source
        self._filesystem = filesystem

    def read(self, offset: int, count: int) -> bytes:
        end = min(offset + count, self.size)
        if end <= offset:
            return b""
        first, start = divmod(offset, CHUNK)
        chunks = self._source.chunks_at(range(first, -(-end // CHUNK)), self._filesystem)
        return b"".join([chunk.ljust(CHUNK, b"\0") for chunk in chunks])[start : start + end - offset]

    def chunks(self) -> Iterator[tuple[int, bytes]]:
        start = 0
        while indices := self._source.next_with_data(start):
            yield from (pair for pair in zip(indices, self._source.chunks_at(indices, None), strict=True) if pair[1])
            start = indices[-1] + 1
