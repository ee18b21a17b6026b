"""Reading a pack through its index. Both are read by range, so a pack costs only what is read of it."""

from __future__ import annotations

import struct
from collections.abc import Callable, Hashable, Iterator
from typing import Generic, NamedTuple, TypeVar

from shoal.commands.git.store.compression import Damaged, apply_delta, inflate, read_distance, read_size
from shoal.commands.git.store.objects import KINDS
from shoal.kernel import Process

T = TypeVar("T")
OFFSET_DELTA, REF_DELTA = 6, 7
INDEX_MAGIC = b"\xfftOc\0\0\0\2"
_WINDOW = 1 << 16
_LONGEST_CHAIN = 10_000


class Cache(Generic[T]):
    """What was last put in, up to a share of the memory that is free. It is charged as it fills."""

    def __init__(self, process: Process, most: int) -> None:
        self._process = process
        self._most = min(most, process.call.memory_left() // 16)
        self._size = 0
        self._values: dict[Hashable, T] = {}
        self.get = self._values.get

    def put(self, key: Hashable, value: T, size: int) -> T:
        size += 200
        if size < self._most:
            if self._size + size > self._most:
                self._values.clear()
                self._process.release(self._size)
                self._size = 0
            self._process.reserve(size)
            self._size += size
            self._values[key] = value
        return value


class RangedFile:
    def __init__(self, process: Process, path: str, windows: Cache[bytes]) -> None:
        self._process, self.path, self._windows = process, path, windows

    def _fetch(self, offset: int, count: int) -> bytes:
        if not 0 <= offset < 1 << 62:
            raise Damaged(f"offset beyond the end of {self.path}")
        self._process.afford(count)
        with self._process.fs.open(self.path) as stream:
            stream.seek(offset)
            return stream.read_exactly(count)

    def read(self, offset: int, count: int) -> bytes:
        number, start = divmod(offset, _WINDOW)
        if count > _WINDOW:
            return self._fetch(offset, count)
        if (window := self._windows.get((self, number))) is None:
            window = self._windows.put((self, number), self._fetch(number * _WINDOW, _WINDOW), _WINDOW)
        data = window[start : start + count]
        return (
            data + self.read(offset + len(data), count - len(data)) if start + count > len(window) == _WINDOW else data
        )


class Header(NamedTuple):
    """`base` is a delta's: an offset in the pack, or an id."""

    code: int
    size: int
    base: int | str | None
    start: int


def read_header(read: Callable[[int, int], bytes], offset: int) -> Header:
    data = read(offset, 32)
    if not data:
        raise Damaged("the pack is cut short")
    code, size, at = data[0] >> 4 & 7, data[0] & 15, 1
    if data[0] >= 0x80:
        high, at = read_size(data, 1)
        size |= high << 4
    if code == OFFSET_DELTA:
        distance, at = read_distance(data, at)
        if not 0 < distance <= offset - 12:
            raise Damaged("delta base offset is out of bound")
        return Header(code, size, offset - distance, offset + at)
    if code == REF_DELTA:
        return Header(code, size, data[at : at + 20].hex(), offset + at + 20)
    if not 1 <= code <= 4:
        raise Damaged(f"unknown object type {code} in a pack")
    return Header(code, size, None, offset + at)


class Pack:
    def __init__(self, process: Process, stem: str, windows: Cache[bytes], bases: Cache[tuple[str, bytes]]) -> None:
        self._process, self.stem, self._bases = process, stem, bases
        self._index = RangedFile(process, f"{stem}.idx", windows)
        self._read = RangedFile(process, f"{stem}.pack", windows).read
        head = self._index.read(0, 1032)
        if not head.startswith(INDEX_MAGIC) or len(head) < 1032:
            raise Damaged(f"{stem}.idx is not a pack index of version 2")
        self._fanout: list[int] = [0, *struct.unpack_from(">256I", head, 8)]
        self.count = self._fanout[-1]
        if self._fanout != sorted(self._fanout) or process.fs.stat(self._index.path).size < 1072 + 28 * self.count:
            raise Damaged(f"{stem}.idx is corrupt")

    def _bucket(self, first: int) -> bytes:
        return self._index.read(1032 + 20 * self._fanout[first], 20 * (self._fanout[first + 1] - self._fanout[first]))

    def offset_of(self, oid: str) -> int | None:
        raw = bytes.fromhex(oid)
        if len(raw) != 20:
            return None
        low, high = self._fanout[raw[0] : raw[0] + 2]
        while high - low > 128:
            middle = (low + high) // 2
            low, high = (low, middle) if raw < self._index.read(1032 + 20 * middle, 20) else (middle, high)
        names = self._index.read(1032 + 20 * low, 20 * (high - low))
        at = names.find(raw)
        while at > 0 and at % 20:
            at = names.find(raw, at + 1)
        if at < 0:
            return None
        offset = int.from_bytes(self._index.read(1032 + 24 * self.count + 4 * (low + at // 20), 4))
        if offset >> 31:
            return int.from_bytes(self._index.read(1032 + 28 * self.count + 8 * (offset & 0x7FFFFFFF), 8))
        return offset

    def starting_with(self, prefix: str) -> Iterator[str]:
        """The ids with a prefix of at least two digits."""
        digits = self._bucket(int(prefix[:2], 16)).hex()
        at = digits.find(prefix)
        while at >= 0:
            self._process.tick()
            if at % 40 == 0:
                yield digits[at : at + 40]
            at = digits.find(prefix, at + 40 - at % 40)

    def __iter__(self) -> Iterator[str]:
        for first in range(256):
            yield from self.starting_with(f"{first:02x}")

    def _base_of(self, header: Header, depth: int) -> int:
        offset = self.offset_of(header.base) if isinstance(header.base, str) else header.base
        if offset is None or depth > _LONGEST_CHAIN:
            raise Damaged(f"a delta in {self.stem}.pack has no base")
        return offset

    def describe(self, offset: int) -> tuple[str, int]:
        """An object's kind and size, without making it."""
        header, depth = read_header(self._read, offset), 0
        size = header.size
        if header.base is not None:
            delta = inflate(self._process, self._read, header.start, size)[0]
            size = read_size(delta, read_size(delta, 0)[1])[0]
        while header.base is not None:
            self._process.tick()
            header, depth = read_header(self._read, self._base_of(header, depth)), depth + 1
        return KINDS[header.code - 1], size

    def read(self, offset: int) -> tuple[str, bytes]:
        process, chain = self._process, list[tuple[int, Header]]()
        while (found := self._bases.get((self, offset))) is None:
            header = read_header(self._read, offset)
            if header.base is None:
                found = KINDS[header.code - 1], inflate(process, self._read, header.start, header.size)[0]
                if chain:
                    self._bases.put((self, offset), found, header.size)
                break
            chain.append((offset, header))
            offset = self._base_of(header, len(chain))
        for offset, header in reversed(chain):
            data = apply_delta(process, found[1], inflate(process, self._read, header.start, header.size)[0])
            found = self._bases.put((self, offset), (found[0], data), len(data))
        return found
