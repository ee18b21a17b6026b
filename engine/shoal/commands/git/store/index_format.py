"""The index file, in versions 2 to 4, as gitformat-index(5) describes it."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterable, Iterator
from hashlib import sha1
from typing import NamedTuple

from shoal.commands.git.errors import Fatal, Unsupported
from shoal.commands.git.names import LONGEST_PATH, folders_above, is_safe_path
from shoal.commands.git.store.compression import distance_bytes, read_distance
from shoal.commands.git.store.objects import ABSENT, Item, canonical_mode
from shoal.kernel import Inode, Process
from shoal.text.codec import decode, encode
from shoal.text.diff_search import shared_length

# The flags as the file has them, with the extended ones in the upper half.
ASSUME_UNCHANGED, SKIP_WORKTREE, INTENT_TO_ADD = 0x8000, 0x4000 << 16, 0x2000 << 16
ENTRY_COST = 700
_EXTENDED = 0x4000
_FIXED = struct.Struct(">10I20sH")
_SECOND, _LOW = 10**9, 0xFFFFFFFF
_TREE_NODE = re.compile(rb"([^\0]{0,4095})\0(-1|[0-9]{1,9}) ([0-9]{1,9})\n")
_REQUIRED = {b"link": "a split index (core.splitIndex)", b"sdir": "a sparse index (index.sparse)"}


class Entry(NamedTuple):
    """`stamp` is the file's mtime, ctime, size and mode when it had this content, and is empty if that is not known.

    `record` is the entry as a file of version 2 or 3 has it, so that writing an index is mostly one join.
    """

    item: Item
    flags: int
    stamp: tuple[int, ...]
    record: bytes


Stages = tuple[Item, Item, Item]  # the base, ours and theirs


class Contents:
    """All that an index file says. It may be shared between sessions, so only `verified` ever changes.

    trees:     the id of each folder that is known to be stored as the entries have it. The top is "".
    verified:  files whose stamps are out of date, and which were hashed and found unchanged as they then were.
    resolved:  the conflicts that have been resolved, from which they can be made again.
    """

    def __init__(self, version: int = 2) -> None:
        self.version = version
        self.entries: dict[str, Entry] = {}
        self.conflicts: dict[str, Stages] = {}
        self.resolved: dict[str, Stages] = {}
        self.trees: dict[str, str] = {}
        self.folders: dict[str, int] = {}  # how many paths are under each
        self.newest = 0
        self.verified: dict[str, tuple[object, ...]] = {}

    def count(self, path: str, change: int) -> None:
        for folder in folders_above(path):
            if total := self.folders.get(folder, 0) + change:
                self.folders[folder] = total
            else:
                del self.folders[folder]

    def copy(self) -> Contents:
        other = Contents()
        vars(other).update({name: each.copy() if type(each) is dict else each for name, each in vars(self).items()})
        return other


def stamp_of(inode: Inode) -> tuple[int, ...]:
    return inode.mtime_ns, inode.ctime_ns, inode.size, canonical_mode(inode.mode)


def make_entry(path: str, item: Item, inode: Inode | None = None, flags: int = 0, stage: int = 0) -> Entry:
    name = encode(path)
    numbers = [0] * 6 + [item.mode, 0, 0, 0]
    if inode is not None:
        times = *divmod(inode.ctime_ns, _SECOND), *divmod(inode.mtime_ns, _SECOND)
        numbers = [each & _LOW for each in (*times, 0, inode.ino, item.mode, inode.uid, inode.gid, inode.size)]
    bits = flags & ASSUME_UNCHANGED | (_EXTENDED if flags >> 16 else 0) | stage << 12 | min(len(name), 0xFFF)
    record = _FIXED.pack(*numbers, bytes.fromhex(item.oid), bits)
    record += ((flags >> 16).to_bytes(2) if flags >> 16 else b"") + name
    stamp = (*stamp_of(inode)[:3], item.mode) if inode else ()
    return Entry(item, flags, stamp, record + bytes(8 - len(record) % 8))


def parse_index(process: Process, data: bytes) -> Contents:
    if len(data) < 32:
        raise Fatal(".git/index: index file smaller than expected")
    signature, version, count = struct.unpack_from(">4sII", data)
    if signature != b"DIRC" or not 2 <= version <= 4:
        raise Fatal("index file corrupt")
    if data[-20:] not in (sha1(memoryview(data)[:-20], usedforsecurity=False).digest(), bytes(20)):
        raise Fatal("bad index file sha1 signature: index file corrupt")
    contents = Contents(version)
    try:
        at = _parse_entries(process, contents, data, count)
        while at < len(data) - 20:
            process.tick()
            name, size = struct.unpack_from(">4sI", data, at)
            body, at = data[at + 8 : at + 8 + size], at + 8 + size
            if name == b"TREE":
                contents.trees = dict(_parse_trees(process, body))
            elif name == b"REUC":
                contents.resolved = dict(_parse_resolved(process, body))
            elif not name[:1].isupper():
                raise Unsupported(_REQUIRED.get(name, f"the index extension {name.decode('latin-1')!r}"))
    except (struct.error, ValueError):
        raise Fatal("index file corrupt") from None
    if at != len(data) - 20:
        raise Fatal("index file corrupt")
    return contents


def _parse_entries(process: Process, contents: Contents, data: bytes, count: int) -> int:
    at, name, size, last = 12, b"", 0, (b"", 0)
    for _ in range(count):
        process.tick()
        ctime, ctime_ns, mtime, mtime_ns, _, _, mode, _, _, length, raw, bits = _FIXED.unpack_from(data, at)
        start = at + (64 if bits & _EXTENDED else 62)
        flags = bits & ASSUME_UNCHANGED | int.from_bytes(data[at + 62 : start]) << 16
        if contents.version == 4:
            dropped, suffix = read_distance(data, start)
            end = data.index(0, suffix) + 1
            name = name[: max(len(name) - dropped, 0)] + data[suffix : end - 1]
            record = data[at:start] + name + bytes(8 - (start - at + len(name)) % 8)
        else:
            name = data[start : data.index(0, start)]
            end = at + (start - at + len(name) + 8 & ~7)
            record = data[at:end]
        at, path, stage, size = end, decode(name), bits >> 12 & 3, size + ENTRY_COST + 2 * len(name)
        process.afford(size)
        if mode == 0o40000:
            raise Unsupported(_REQUIRED[b"sdir"])
        if not name and b"link" in data:  # its entries have no names of their own
            raise Unsupported(_REQUIRED[b"link"])
        if not is_safe_path(path) or (name, stage) <= last or path in contents.entries:
            raise Fatal(f"index file corrupt: invalid or unordered path '{path[:LONGEST_PATH]}'")
        last, item = (name, stage), Item(canonical_mode(mode), raw.hex())
        if path not in contents.conflicts:
            contents.count(path, 1)
        if stage:
            stages = list(contents.conflicts.get(path, (ABSENT,) * 3))
            stages[stage - 1] = item
            contents.conflicts[path] = stages[0], stages[1], stages[2]
        else:
            stamp = mtime * _SECOND + mtime_ns, ctime * _SECOND + ctime_ns, length, item.mode
            contents.entries[path] = Entry(item, flags, stamp if mtime else (), record)
            contents.newest = max(contents.newest, stamp[0])
    return at


def _parse_trees(process: Process, data: bytes) -> Iterator[tuple[str, str]]:
    at, size, parents = 0, 0, [("", 1)]  # each with how many of its children are still to come
    while parents and (found := _TREE_NODE.match(data, at)):
        parent, left = parents.pop()
        parents += [(parent, left - 1)] if left > 1 else []
        path, at = f"{parent}/{decode(found[1])}".lstrip("/"), found.end()
        size += len(path) + 200
        process.afford(size)
        process.tick()
        if found[2] != b"-1" and at + 20 <= len(data):
            yield path, data[at : at + 20].hex()
            at += 20
        parents += [(path, int(found[3]))] if int(found[3]) else []


def _parse_resolved(process: Process, data: bytes) -> Iterator[tuple[str, Stages]]:
    at, record = 0, re.compile(rb"([^\0]{1,4095})\0([0-7]{1,6})\0([0-7]{1,6})\0([0-7]{1,6})\0")
    while found := record.match(data, at):
        process.tick()
        at, items = found.end(), []
        for mode in (int(text, 8) for text in found.groups()[1:]):
            items.append(Item(canonical_mode(mode), data[at : at + 20].hex().zfill(40)) if mode else ABSENT)
            at += 20 if mode else 0
        if is_safe_path(path := decode(found[1])):
            yield path, (items[0], items[1], items[2])


def index_bytes(contents: Contents, paths: list[str]) -> bytes:
    """`paths` are those of the entries and conflicts, in order."""
    entries, listed = contents.entries, list[Entry]()
    if not contents.conflicts:
        listed = [entries[path] for path in paths]
    for path in paths if contents.conflicts else ():
        stages = enumerate(contents.conflicts.get(path, ()), 1)
        listed += [make_entry(path, item, stage=n) for n, item in stages if item.mode] or [entries[path]]
    version = 4 if contents.version == 4 else 3 if max([0, *[entry.flags for entry in listed]]) >> 16 else 2
    records: Iterable[bytes] = [entry.record for entry in listed]
    parts = [struct.pack(">4sII", b"DIRC", version, len(listed)), *(_compressed(records) if version == 4 else records)]
    for name, body in ((b"TREE", _trees_bytes(contents, len(paths))), (b"REUC", _resolved_bytes(contents))):
        parts += [name, len(body).to_bytes(4), body] if body else []
    data = b"".join(parts)
    return data + sha1(data, usedforsecurity=False).digest()


def _compressed(records: Iterable[bytes]) -> Iterator[bytes]:
    last = b""
    for record in records:
        start = 64 if record[60] << 8 & _EXTENDED else 62
        name = record[start:].rstrip(b"\0")
        shared = shared_length(last, 0, name, 0, min(len(last), len(name)))
        yield record[:start] + distance_bytes(len(last) - shared) + name[shared:] + b"\0"
        last = name


def _trees_bytes(contents: Contents, total: int) -> bytes:
    children: dict[str, list[str]] = {}
    for folder in contents.folders:
        children.setdefault(folder.rpartition("/")[0], []).append(folder)
    parts, todo = [], [""] if contents.trees else []
    while todo:
        below, oid = children.get(folder := todo.pop(), []), contents.trees.get(folder, "")
        count = contents.folders.get(folder, total) if oid else -1
        parts.append(b"%b\0%d %d\n%b" % (encode(folder.rpartition("/")[2]), count, len(below), bytes.fromhex(oid)))
        todo += below
    return b"".join(parts)


def _resolved_bytes(contents: Contents) -> bytes:
    return b"".join(
        b"%b\0%o\0%o\0%o\0" % (encode(path), stages[0].mode, stages[1].mode, stages[2].mode)
        + bytes.fromhex("".join(item.oid for item in stages if item.mode))
        for path, stages in sorted(contents.resolved.items())
    )
