"""A guest's memory between two runs, as a value that shares with its ancestors whatever has not changed.

It is kept in chunks of one file in memory, which a run maps copy-on-write, so resuming costs what is then touched and
not what is held. A chunk with only a few changed pages stays shared, and those are kept beside it. Linux tells which
pages a run has written to. Elsewhere there is no such file, and every page is compared and copied.
"""

import ctypes
import mmap
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from shoal_wasi.pages import PAGE, address_of, written_pages

CHUNK = 1 << 18
_PAGES = CHUNK // PAGE
_MOST_LOOSE = _PAGES // 4
_MOST_MAPPINGS = 512  # The host process may have only some 65,000 in all.
_MAP_FIXED, _PUNCH_HOLE = 0x10, 3

_libc = ctypes.CDLL(None, use_errno=True)
_POINTER, _INT, _OFFSET = ctypes.c_void_p, ctypes.c_int, ctypes.c_int64
_map = ctypes.CFUNCTYPE(_POINTER, _POINTER, ctypes.c_size_t, _INT, _INT, _INT, _OFFSET)(("mmap", _libc))
_advise = ctypes.CFUNCTYPE(_INT, _POINTER, ctypes.c_size_t, _INT)(("madvise", _libc))


class PageFile:
    """The file. An offset is never used twice, and a chunk's memory goes back to the system with its last reference."""

    fd = -1

    def __init__(self) -> None:
        self.pid, self._offsets = os.getpid(), count(0, CHUNK)
        with suppress(AttributeError, OSError):
            self._punch = ctypes.CFUNCTYPE(_INT, _INT, _INT, _OFFSET, _OFFSET)(("fallocate", _libc))
            self._file = open(os.memfd_create("shoal-cells"), "r+b", buffering=0)
            self._file.truncate(1 << 62)
            self.fd = self._file.fileno()

    def store(self, data: memoryview) -> "Chunk | None":
        if self.fd < 0:
            return None
        chunk = Chunk(self, next(self._offsets))
        with suppress(OSError):
            return chunk if os.pwrite(self.fd, data, chunk.offset) == len(data) else None
        return None

    def free(self, offset: int, getpid: Callable[[], int] = os.getpid) -> None:
        if getpid() == self.pid and not self._file.closed:  # A child of the host's has the same file.
            self._punch(self.fd, _PUNCH_HOLE, offset, CHUNK)

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()


class Chunk:
    __slots__ = ("file", "offset")

    def __init__(self, file: PageFile, offset: int) -> None:
        self.file, self.offset = file, offset

    def __del__(self) -> None:
        self.file.free(self.offset)


class Heap(NamedTuple):
    """What is in neither `chunks` nor `loose` is as the program began. Both are by the index of a chunk."""

    file: PageFile
    size: int = 0
    chunks: Mapping[int, Chunk] = {}
    loose: Mapping[int, Mapping[int, bytes]] = {}  # pages, by their addresses

    def lay_onto(self, memory: memoryview, tick: Callable[[], object]) -> None:
        """`memory` is that of a new instance of the program, grown to `size`."""
        base, access = address_of(memory), mmap.PROT_READ | mmap.PROT_WRITE
        for rank, (length, start, offset) in enumerate(sorted(self._runs(), reverse=True)):
            if rank >= _MOST_MAPPINGS:
                tick()
                os.preadv(self.file.fd, [memory[start : start + length]], offset)
            elif (
                _map(base + start, length, access, mmap.MAP_PRIVATE | _MAP_FIXED, self.file.fd, offset) != base + start
            ):
                raise MemoryError("the host could not map the variables of earlier cells")
        for pages in self.loose.values():
            tick()
            for start, page in pages.items():
                memory[start : start + PAGE] = page

    def _runs(self) -> Iterator[tuple[int, int, int]]:
        """The length, the address and the offset of each series of chunks that are neighbours in the file too."""
        start = offset = length = 0
        for index, chunk in sorted(self.chunks.items()):
            if (index * CHUNK, chunk.offset) != (start + length, offset + length):
                if length:
                    yield length, start, offset
                start, offset, length = index * CHUNK, chunk.offset, 0
            length += CHUNK
        if length:
            yield min(length, self.size - start), start, offset

    def after(self, memory: memoryview, tick: Callable[[], object]) -> "Heap":
        """The heap that a run on this one has left. It uses `memory` up."""
        base, chunks, loose = address_of(memory), dict(self.chunks), dict(self.loose)
        written, position = written_pages(memory), 0
        while (position := written.find(1, position)) >= 0:
            tick()
            index = position // _PAGES
            position, whole = (index + 1) * _PAGES, memory[index * CHUNK : (index + 1) * CHUNK]
            starts = [page * PAGE for page in range(index * _PAGES, min(position, len(written))) if written[page]]
            if not (changed := self._changed(index, starts, memory)):
                continue
            if len(loose.get(index, {}).keys() | changed) > _MOST_LOOSE and (chunk := self.file.store(whole)):
                chunks[index] = chunk
                loose.pop(index, None)
                _advise(base + index * CHUNK, len(whole), mmap.MADV_DONTNEED)  # so that it is not held twice
            else:
                loose[index] = {**loose.get(index, {}), **{at: bytes(memory[at : at + PAGE]) for at in changed}}
        return Heap(self.file, len(memory), chunks, loose)

    def _changed(self, index: int, starts: list[int], memory: memoryview) -> list[int]:
        """Counting a reference and then uncounting it writes to a page, and leaves it as it was."""
        chunk, loose = self.chunks.get(index), self.loose.get(index, {})

        def before(start: int) -> bytes | None:
            return loose.get(start) or (os.pread(self.file.fd, PAGE, chunk.offset + start % CHUNK) if chunk else None)

        return [
            start for start in starts if (old := before(start)) is None or old != bytes(memory[start : start + PAGE])
        ]
