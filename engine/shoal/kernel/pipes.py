"""Pipes and FIFOs, and the two shortcuts for when one end is not a process: `Preloaded` and `Collector`."""

from __future__ import annotations

import errno
from collections import deque
from collections.abc import Callable
from stat import S_IFCHR
from threading import Lock
from typing import TYPE_CHECKING

from shoal.kernel.call import Call
from shoal.kernel.descriptors import OpenFile
from shoal.kernel.inodes import Inode, Node
from shoal.kernel.interrupts import SIGPIPE, error

if TYPE_CHECKING:
    from shoal.kernel.process import Process

CAPACITY = 1 << 16
_SMALL = 512


def wake_all(waiters: set[Process]) -> None:
    for process in tuple(waiters):
        process.wake()


class Pipe:
    """Bytes on their way from writers to readers.

    A write of any size is queued whole, without a copy, and the writer then waits until at most `capacity` is left.
    """

    def __init__(self, call: Call | None) -> None:
        self.readers = 0
        self.writers = 0
        self.openings = 0  # lets the opener of a FIFO see a partner that came and went while it slept
        self.size = 0
        self.capacity = CAPACITY
        self.was_read = False
        self.inode: Inode | None = None
        self.on_starved: Callable[[], None] | None = None  # tells a host-side writer that input is wanted
        self._start = 0
        self.call = call  # pays for the queued bytes
        self.waiters: set[Process] = set()
        self._chunks: deque[bytes] = deque()
        self._lock = Lock()

    def put(self, data: bytes) -> None:
        size = len(data)
        if self.call is not None:
            self.call.charge(size)
        with self._lock:
            chunks = self._chunks
            # Tiny writes are merged, since each string costs the host far more than its bytes.
            if size < _SMALL and chunks and len(chunks[-1]) < _SMALL:
                chunks[-1] += data
            else:
                chunks.append(data)
            self.size += size
        if self.waiters:
            wake_all(self.waiters)

    def _take_part(self, count: int, delimiter: bytes | None) -> bytes:
        chunks, pieces = self._chunks, []
        while chunks and count:
            chunk, start = chunks[0], self._start
            end = start + count
            if delimiter is not None:
                end = chunk.find(delimiter, start, end) + 1 or end
            piece = chunk[start:end]
            if end >= len(chunk):
                chunks.popleft()
                end = 0
            self._start = end
            pieces.append(piece)
            count = 0 if delimiter is not None else count - len(piece)
        return b"".join(pieces)

    def take(self, count: int, delimiter: bytes | None = None) -> bytes:
        with self._lock:
            if delimiter is None and count >= self.size and not self._start:
                data = b"".join(self._chunks)
                self._chunks.clear()
            else:
                data = self._take_part(count, delimiter)
            self.size -= len(data)
            self.was_read = True
        if self.call is not None:
            self.call.memory -= len(data)
        if self.waiters and self.size <= self.capacity:
            wake_all(self.waiters)
        return data

    def discard(self) -> None:
        with self._lock:
            if self.call is not None:
                self.call.memory -= self.size
            self._chunks.clear()
            self.size = self._start = 0


class PipeEnd(OpenFile):
    bounded = True

    def __init__(self, pipe: Pipe, readable: bool, writable: bool) -> None:
        self.pipe = pipe
        self.readable = readable
        self.writable = writable
        pipe.readers += readable
        pipe.writers += writable

    def closed(self) -> None:
        pipe = self.pipe
        pipe.readers -= self.readable
        pipe.writers -= self.writable
        if pipe.size and not pipe.readers and not pipe.writers:
            pipe.discard()
        if pipe.waiters:
            wake_all(pipe.waiters)

    def stat(self) -> Inode:
        return self.pipe.inode or super().stat()

    def ready(self, writing: bool) -> bool:
        pipe = self.pipe
        if writing:
            return pipe.size < pipe.capacity or not pipe.readers
        if pipe.size or not pipe.writers:
            return True
        if pipe.on_starved is not None:
            pipe.on_starved()
        return False

    def room(self) -> int:
        return max(self.pipe.capacity - self.pipe.size, 0) if self.pipe.readers else CAPACITY

    def hung_up(self) -> bool:
        return self.readable and not (self.pipe.writers or self.pipe.size)

    def channel(self) -> set[Process]:
        return self.pipe.waiters

    def read(self, process: Process, count: int) -> bytes:
        return self._receive(process, count, None)

    def readline(self, process: Process, delimiter: bytes, limit: int) -> bytes:
        return self._receive(process, limit, delimiter)

    def _receive(self, process: Process, count: int, delimiter: bytes | None) -> bytes:
        if not self.readable:
            raise error(errno.EBADF)
        pipe = self.pipe
        while count:
            # Asked before the size, or a last write followed by a close could slip between the two.
            ended = not pipe.writers
            if pipe.size and (data := pipe.take(count, delimiter)):
                return data
            if ended:
                break
            process.wait_until(lambda: self.ready(False), pipe.waiters)
        return b""

    def write(self, process: Process, data: bytes) -> None:
        if not self.writable:
            raise error(errno.EBADF)
        pipe = self.pipe
        if not data:
            return
        if pipe.readers:
            pipe.put(bytes(data))
            if pipe.size <= pipe.capacity:
                return
            process.wait_until(lambda: pipe.size <= pipe.capacity or not pipe.readers, pipe.waiters)
            if pipe.size <= pipe.capacity:
                return
        process.kill(SIGPIPE)
        process.tick()
        raise error(errno.EPIPE)


def pipe(call: Call) -> tuple[PipeEnd, PipeEnd]:
    """The reading and writing ends of a new pipe. Neither is held yet."""
    shared = Pipe(call)
    return PipeEnd(shared, True, False), PipeEnd(shared, False, True)


class Preloaded(OpenFile):
    """A pipe whose writer has already finished: a here-document, or a call's `stdin`."""

    readable = True
    _offset = 0

    def __init__(self, data: bytes, call: Call | None = None) -> None:
        if call is not None:
            call.charge(len(data))
        self._data = data
        self._call = call

    def closed(self) -> None:
        if self._call is not None:
            self._call.memory -= len(self._data)

    def peek(self, count: int) -> bytes:
        return self._data[self._offset : self._offset + count]

    def read(self, process: Process, count: int) -> bytes:
        start = self._offset
        self._offset = end = start + count
        return self._data[start:end]

    def readline(self, process: Process, delimiter: bytes, limit: int) -> bytes:
        start = self._offset
        end = self._data.find(delimiter, start, start + limit) + 1 or start + limit
        # Nothing between this test and the store can switch threads, so no line goes to two readers.
        if self._offset != start:
            return self.readline(process, delimiter, limit)
        self._offset = end
        return self._data[start:end]


class NoInput(Preloaded):
    """The `stdin` of a call that was given none. As /dev/null does, it tells programs such as rg not to wait for it."""

    def stat(self) -> Inode:
        return character_device()


def character_device() -> Inode:
    node = Node()
    inode = Inode(node, S_IFCHR | 0o666, ((node, ""),), 0)
    inode.target = "null"
    return inode


class Sink(OpenFile):
    """The writing end of a pipe whose reader never falls behind, and so needs no thread."""

    writable = True
    _waiters: set[Process] | None = None

    def closed(self) -> None:
        if self._waiters:
            wake_all(self._waiters)

    def wait_closed(self, process: Process) -> None:
        """Return once nothing holds this open."""
        if self.refs:
            process.wait_until(lambda: not self.refs, self.closing())

    def closing(self) -> set[Process]:
        """Wakes its members when nothing holds this open any more."""
        if self._waiters is None:
            self._waiters = set()
        return self._waiters


class Collector(Sink):
    """Gathers all that is written, for a command substitution. The bytes are charged until `collect`."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._data = bytearray()

    def write(self, process: Process, data: bytes) -> None:
        self._call.charge(len(data))
        self._data += data

    def collect(self, process: Process) -> bytes:
        """Wait for every writer to close, then hand over the output."""
        try:
            self.wait_closed(process)
            return bytes(self._data)
        finally:
            self._call.memory -= len(self._data)
            self._data.clear()
