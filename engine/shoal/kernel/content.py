"""The bytes of a regular file: immutable, and shared chunk by chunk between forks."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import zip_longest
from threading import RLock
from typing import TYPE_CHECKING

from rpds import HashTrieMap

if TYPE_CHECKING:
    from shoal.kernel.filesystem import FileSystem
    from shoal.kernel.host_reading import HeldFolder

CHUNK = 1 << 16
_LONGEST_TAIL = 1 << 11
_NO_PATCHES: HashTrieMap[int, bytes] = HashTrieMap()


class Content:
    """One `base` string, with whole chunks replaced by `patches`. What neither covers reads as zeros.

    A file that was written in one go is only its base, so reading it copies nothing.
    `footprint` is the host memory that counts against `disk_bytes`.
    """

    __slots__ = ("_digest", "base", "footprint", "patches", "size")
    _digest: bytes

    def __init__(self, base: bytes, patches: HashTrieMap[int, bytes], size: int, footprint: int) -> None:
        self.base = base
        self.patches = patches
        self.size = size
        self.footprint = footprint

    @property
    def is_one_piece(self) -> bool:
        return type(self) is Content and self.patches is _NO_PATCHES and self.size == len(self.base)

    def read(self, offset: int, count: int) -> bytes:
        end = min(offset + count, self.size)
        if self.patches is _NO_PATCHES and end <= len(self.base):
            return self.base[offset:end]
        pieces = []
        while offset < end:
            index, start = divmod(offset, CHUNK)
            length = min(CHUNK - start, end - offset)
            patch = self.patches.get(index)
            piece = self.base[offset : offset + length] if patch is None else patch[start : start + length]
            pieces.append(piece.ljust(length, b"\0"))
            offset += length
        return b"".join(pieces)

    def written(self, offset: int, data: bytes) -> Content:
        if offset == self.size and len(data) < _LONGEST_TAIL // 2 and self._last_chunk_can_grow():
            limit = min(offset + _LONGEST_TAIL, offset - offset % CHUNK + CHUNK)
            if offset + len(data) <= limit:
                return _Appended(self, data, limit)
        return self.overlaid(offset, data)

    def _last_chunk_can_grow(self) -> bool:
        """Whether each byte that is added to it adds just one to the footprint."""
        if self.patches is _NO_PATCHES:
            return 0 < self.size == self.footprint == len(self.base) < CHUNK
        index, length = divmod(self.size, CHUNK)
        return len(patch := self.patches.get(index, b"")) == length == _cost(patch)

    def overlaid(self, offset: int, data: bytes) -> Content:
        """As `written`, but never with a tail."""
        end = offset + len(data)
        if offset == 0 and end >= self.size:
            return of(data)
        if self.patches is _NO_PATCHES and end <= CHUNK and self.size <= CHUNK:
            return of(_spliced(self.base.ljust(self.size, b"\0"), offset, data))
        patches, footprint, position = self.patches, self.footprint, offset
        while position < end:
            index, start = divmod(position, CHUNK)
            piece = data[position - offset : position - offset + CHUNK - start]
            old = patches.get(index)
            if old is None:
                old = self.base[index * CHUNK : (index + 1) * CHUNK]
            else:
                footprint -= _cost(old)
            new = _spliced(old, start, piece)
            patches = patches.insert(index, new)
            footprint += _cost(new)
            position += len(piece)
        return Content(self.base, patches, max(end, self.size), footprint)

    def resized(self, size: int) -> Content:
        if size >= self.size:
            return Content(self.base, self.patches, size, self.footprint)
        if size <= CHUNK:
            return of(self.read(0, size))
        kept = {index: patch[: size - index * CHUNK] for index, patch in self.patches.items() if index * CHUNK < size}
        return assembled(self.base[:size], kept, size)

    def chunks(self) -> Iterator[tuple[int, bytes]]:
        """Each chunk that is not all zeros, with its index, and less the zeros at its end."""
        for index in sorted({*range(-(-len(self.base) // CHUNK)), *self.patches.keys()}):
            patch = self.patches.get(index)
            if chunk := (self.base[index * CHUNK : (index + 1) * CHUNK] if patch is None else patch).rstrip(b"\0"):
                yield index, chunk

    def digest(self) -> bytes:
        """For content that is compared many times. It is worked out once, and holes cost nothing."""
        if not hasattr(self, "_digest"):
            from hashlib import sha256  # slow to load

            state = sha256(b"%d" % self.size)
            for index, chunk in self.chunks():
                state.update(b" %d %d %b" % (index, len(chunk), chunk))
            self._digest = state.digest()
        return self._digest

    def equals(self, other: Content) -> bool:
        """Holes cost nothing."""
        if self.size != other.size:
            return False
        if self.base and self.base is other.base:
            indices = {*self.patches.keys(), *other.patches.keys(), (self.size - 1) // CHUNK}  # a tail is in the last
            return all(self.read(index * CHUNK, CHUNK) == other.read(index * CHUNK, CHUNK) for index in indices)
        return all(mine == theirs for mine, theirs in zip_longest(self.chunks(), other.chunks()))


class _Appended(Content):
    """Other content and a short tail, so that adding a line does not copy a chunk. It may grow to the size `limit`."""

    __slots__ = ("_limit", "_stem", "_tail")

    def __init__(self, stem: Content, tail: bytes, limit: int) -> None:
        self._stem, self._tail, self._limit = stem, tail, limit
        self.base, self.patches = stem.base, stem.patches
        self.size, self.footprint = stem.size + len(tail), stem.footprint + len(tail)

    def _joined(self) -> Content:
        return self._stem.overlaid(self._stem.size, self._tail)

    def read(self, offset: int, count: int) -> bytes:
        start = offset - self._stem.size
        return self._stem.read(offset, count) + self._tail[max(start, 0) : max(start + count, 0)]

    def written(self, offset: int, data: bytes) -> Content:
        if offset == self.size and offset + len(data) <= self._limit:
            return _Appended(self._stem, self._tail + data, self._limit)
        return self._joined().written(offset, data)

    def resized(self, size: int) -> Content:
        return self._joined().resized(size)

    def chunks(self) -> Iterator[tuple[int, bytes]]:
        return self._joined().chunks()


def _spliced(old: bytes, start: int, piece: bytes) -> bytes:
    if start == len(old):
        return old + piece
    return b"".join((old[:start].ljust(start, b"\0"), piece, old[start + len(piece) :]))


def _cost(patch: bytes) -> int:
    return max(len(patch), 128)  # about what the map spends on an entry


def assembled(base: bytes, patches: dict[int, bytes], size: int) -> Content:
    footprint = len(base) + sum(map(_cost, patches.values()))
    return Content(base, HashTrieMap(patches) if patches else _NO_PATCHES, size, footprint)


def of(data: bytes) -> Content:
    return Content(data, _NO_PATCHES, len(data), len(data))


EMPTY = of(b"")


class Deferred:
    """Content that comes from outside when it is needed, and is then pinned for every fork that shares it.

    What is pinned belongs to the family of forks, not to one of them, and is counted there.
    """

    __slots__ = ("_lock", "expected_size", "footprint", "pinned")

    def __init__(self, expected_size: int | None) -> None:
        self._lock = RLock()
        self.expected_size = expected_size
        self.footprint = 0
        self.pinned: Content | None = None

    @property
    def size(self) -> int:
        return self.pinned.size if self.pinned is not None else self.expected_size or 0

    def load(self, filesystem: FileSystem) -> Content:
        """Pin all of it. Raises `DiskFull` if there is no room."""
        raise NotImplementedError

    def open(self, filesystem: FileSystem, held: HeldFolder | None = None) -> Content:
        """What is enough for reading."""
        return self.load(filesystem)

    def supersede(self, filesystem: FileSystem, *, kept: bool) -> None:
        """Some fork is about to overwrite or remove the file, or with `kept`, to move it."""


class Fetched(Deferred):
    """What a function returns, at the first read."""

    __slots__ = ("_charged", "_fetch")

    def __init__(self, fetch: Callable[[], bytes], expected_size: int | None, *, charged: bool = True) -> None:
        super().__init__(expected_size)
        self._fetch = fetch
        self._charged = charged

    def load(self, filesystem: FileSystem) -> Content:
        with self._lock:
            if self.pinned is None:
                data = self._fetch()
                if self._charged:
                    filesystem.require(len(data), len(data))
                    filesystem.pins.size += len(data)
                    filesystem.pins.unfetched -= 1
                self.pinned = Content(data, _NO_PATCHES, len(data), 0)
            return self.pinned
