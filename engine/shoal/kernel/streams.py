"""A process's handle on an open file: what commands read and write."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from shoal.kernel.descriptors import BLOCK, OpenFile, RegularFile
from shoal.kernel.inodes import Inode
from shoal.kernel.interrupts import error

if TYPE_CHECKING:
    from shoal.kernel.process import Process


class Stream:
    """Unbuffered: each read and write ticks and goes straight to the file, so write in large pieces.

    One from `fs.open` is closed by `close`, by `with`, or when its process ends; children do not inherit it.
    Closing `stdin`, `stdout` or `stderr` does nothing.
    """

    __slots__ = ("file", "process")

    def __init__(self, process: Process, file: OpenFile) -> None:
        self.process = process
        self.file = file

    def read(self, count: int = BLOCK) -> bytes:
        """Up to `count` bytes, as soon as there are any. Nothing means the end."""
        self.process.tick()
        return self.file.read(self.process, count)

    def chunks(self, count: int = BLOCK) -> Iterator[bytes]:
        while data := self.read(count):
            yield data

    def read_exactly(self, count: int) -> bytes:
        """`count` bytes, or fewer only at the end of the input."""
        data = self.read(count)
        if not data or len(data) == count:
            return data
        gathered = bytearray(data)
        while len(gathered) < count and (data := self.read(count - len(gathered))):
            self.process.afford(len(gathered) + len(data))
            gathered += data
        return bytes(gathered)

    def read_all(self) -> bytes:
        """The rest of the input. It must fit in the memory budget, but is not reserved."""
        file = self.file
        size = file.stat().size - file.offset if isinstance(file, RegularFile) else 0
        first = self.read(max(size, BLOCK))
        if not first or not (data := self.read()):
            return first
        gathered = bytearray(first)
        while data:
            self.process.afford(len(gathered) + len(data))
            gathered += data
            data = self.read()
        return bytes(gathered)

    def readline(self, delimiter: bytes = b"\n", limit: int = 1 << 62) -> bytes:
        """Up to and with the next `delimiter` (one byte), leaving the rest for whoever reads next."""
        process, file = self.process, self.file
        process.tick()
        piece = file.readline(process, delimiter, limit)
        if not piece or piece[-1] == delimiter[0]:
            return piece
        line = bytearray(piece)
        while piece and piece[-1] != delimiter[0] and len(line) < limit:
            process.tick()
            piece = file.readline(process, delimiter, limit - len(line))
            process.afford(len(line) + len(piece))
            line += piece
        return bytes(line)

    def write(self, data: bytes) -> None:
        self.process.tick()
        self.file.write(self.process, data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self.file.seek(offset, whence)

    def tell(self) -> int:
        return self.file.seek(0, os.SEEK_CUR)

    def seekable(self) -> bool:
        return self.file.seekable

    def stat(self) -> Inode:
        return self.process.kernel.filesystem.sized(self.file.stat())

    def truncate(self, size: int) -> None:
        if not isinstance(self.file, RegularFile):
            raise error(errno.EINVAL)
        self.file.truncate(self.process, size)

    def ready(self, timeout: float | None = 0, *, writing: bool = False) -> bool:
        """Whether a read or write could go ahead, after waiting up to `timeout` for that."""
        file = self.file
        return self.process.wait_until(lambda: file.ready(writing), file.channel(), timeout=timeout)

    def close(self) -> None:
        streams = self.process.streams
        if streams and self in streams:
            streams.remove(self)
            self.file.drop()

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
