"""Making a pack, and making the index of one that was received."""

from __future__ import annotations

import struct
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha1
from itertools import accumulate
from typing import NamedTuple

from shoal.commands.git.invocation import Git
from shoal.commands.git.store.compression import (
    Damaged,
    apply_delta,
    deflate,
    distance_bytes,
    inflate,
    make_delta,
    size_bytes,
)
from shoal.commands.git.store.database import Objects
from shoal.commands.git.store.objects import KINDS, object_id
from shoal.commands.git.store.packs import INDEX_MAGIC, OFFSET_DELTA, Header, read_header
from shoal.text import pacing

_DEEPEST = 30
_LARGEST_DELTIFIED = 1 << 20
_ROW_COST = 400


class Row(NamedTuple):
    """What an index says of one object."""

    oid: str
    checksum: int
    offset: int


def _entry_header(code: int, size: int) -> bytes:
    first = code << 4 | size & 15
    return bytes([first | 0x80]) + size_bytes(size >> 4) if size >> 4 else bytes([first])


def pack_pieces(git: Git, objects: Objects, wanted: Sequence[tuple[str, str]], rows: list[Row]) -> Iterator[bytes]:
    """A pack of these ids, each with its path. Versions of one path become deltas. `rows` is filled on the way."""
    process = git.process
    process.reserve(_ROW_COST * len(wanted))
    head = b"PACK" + struct.pack(">II", 2, len(wanted))
    digest, offset = sha1(head, usedforsecurity=False), len(head)
    yield head
    last, last_name, depth = b"", None, 0
    for oid, path in sorted(wanted, key=lambda each: each[1]):
        kind, data = objects.read(oid)
        small = max(len(last), len(data)) < _LARGEST_DELTIFIED
        delta = make_delta(process, last, data) if path and last_name == (kind, path) and small else data
        if depth < _DEEPEST and 2 * len(delta) < len(data):
            entry = _entry_header(OFFSET_DELTA, len(delta)) + distance_bytes(offset - rows[-1].offset)
            entry, depth = entry + deflate(process, delta, level=6), depth + 1
        else:
            entry, depth = _entry_header(KINDS.index(kind) + 1, len(data)) + deflate(process, data, level=6), 0
        rows.append(Row(oid, zlib.crc32(entry), offset))
        digest.update(entry)
        last, last_name, offset = data, (kind, path), offset + len(entry)
        yield entry
    yield digest.digest()


def index_bytes(git: Git, rows: Iterable[Row], pack_checksum: bytes) -> bytes:
    ordered, offsets, large = sorted(rows), [], list[int]()
    counts = Counter(row.oid[:2] for row in ordered)
    for row in pacing.paced(git.process, ordered):
        offsets.append(row.offset if row.offset < 1 << 31 else 1 << 31 | len(large))
        large += [row.offset] if row.offset >= 1 << 31 else []
    parts = [
        INDEX_MAGIC,
        struct.pack(">256I", *accumulate(counts[f"{first:02x}"] for first in range(256))),
        bytes.fromhex("".join(row.oid for row in ordered)),
        struct.pack(f">{2 * len(ordered)}I{len(large)}Q", *(row.checksum for row in ordered), *offsets, *large),
        pack_checksum,
    ]
    data = b"".join(parts)
    return data + sha1(data, usedforsecurity=False).digest()


def write_pack(git: Git, objects: Objects, wanted: Sequence[tuple[str, str]], source: Objects | None = None) -> str:
    """Store objects, from `source` if that is another repository, as a new pack. Returns its path with no suffix."""
    rows: list[Row] = []
    temporary, checksum = f"{objects.folder}/pack/tmp_pack_{git.process.pid}", b""
    git.fs.makedirs(f"{objects.folder}/pack")
    git.delete(temporary)
    try:
        with git.fs.open(temporary, "w", 0o444) as stream:
            for checksum in pack_pieces(git, source or objects, wanted, rows):
                stream.write(checksum)
        stem = f"{objects.folder}/pack/pack-{checksum.hex()}"
        if not git.fs.exists(f"{stem}.idx"):
            git.fs.rename(temporary, f"{stem}.pack")
            git.save(f"{stem}.idx", index_bytes(git, rows, checksum), 0o444)
    finally:
        git.delete(temporary)
    objects.rescan()
    return stem


def unpacked(git: Git, data: bytes, objects: Objects | None, borrowed: list[str]) -> Iterator[tuple[Row, str, bytes]]:
    """Each object of a pack that is in memory. The bases that it takes from `objects` are added to `borrowed`."""
    process, view = git.process, memoryview(data)
    if len(data) < 32 or data[:8] not in (b"PACK\0\0\0\2", b"PACK\0\0\0\3"):
        raise Damaged("protocol error: bad pack header")
    if sha1(view[:-20], usedforsecurity=False).digest() != data[-20:]:
        raise Damaged("pack is corrupted (SHA1 mismatch)")

    def read(start: int, count: int) -> bytes:
        return data[start : start + count]

    waiting: dict[int | str | None, list[tuple[int, int, Header]]] = {}  # by base: offset, checksum and header
    offset = 12
    for _ in range(int.from_bytes(data[8:12])):
        process.reserve(_ROW_COST)
        header = read_header(read, offset)
        end = inflate(process, read, header.start, header.size)[1]
        waiting.setdefault(header.base, []).append((offset, zlib.crc32(view[offset:end]), header))
        offset = end
    if offset != len(data) - 20:
        raise Damaged("pack has junk at the end")

    def built_on(key: str | None, kind: str, base: bytes) -> Iterator[tuple[Row, str, bytes]]:
        stack = [(kind, base, waiting.pop(key, []))]
        process.reserve(len(base))
        while stack:
            kind, base, children = stack[-1]
            if children:
                offset, checksum, header = children.pop()
                content = inflate(process, read, header.start, header.size)[0]
                kind = KINDS[header.code - 1] if header.base is None else kind
                content = content if header.base is None else apply_delta(process, base, content)
                oid = object_id(kind, content)
                yield Row(oid, checksum, offset), kind, content
                following = waiting.pop(offset, []) + waiting.pop(oid, [])
            else:
                following = []
            if not children:
                process.release(len(stack.pop()[1]))
            if following:
                process.reserve(len(content))
                stack.append((kind, content, following))

    yield from built_on(None, "", b"")
    for base in list(waiting):
        if base in waiting and isinstance(base, str) and len(base) == 40 and objects and objects.has(base):
            borrowed.append(base)
            yield from built_on(base, *objects.read(base))
    if waiting:
        raise Damaged(f"pack has {sum(map(len, waiting.values()))} unresolved deltas")


def receive_pack(git: Git, objects: Objects, data: bytes) -> None:
    """Check a pack and keep it. One with deltas against what is here already cannot stand alone, so it is unpacked."""
    borrowed: list[str] = []
    rows = [row for row, _, _ in unpacked(git, data, objects, borrowed)]
    stem = f"{objects.folder}/pack/pack-{data[-20:].hex()}"
    if borrowed:
        for _, kind, content in unpacked(git, data, objects, []):
            objects.write(kind, content)
    elif rows and not git.fs.exists(f"{stem}.idx"):
        git.save(f"{stem}.pack", data, 0o444)
        git.save(f"{stem}.idx", index_bytes(git, rows, data[-20:]), 0o444)
    objects.rescan()
