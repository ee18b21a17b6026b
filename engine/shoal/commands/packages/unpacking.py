"""An archive's files as values, within the budgets. The sessions of a runtime share them, by the archive's hash."""

from __future__ import annotations

import errno
import io
import stat
import zipfile
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from threading import Lock
from types import MappingProxyType
from typing import NamedTuple
from weakref import WeakKeyDictionary

from shoal.commands.archives import zip_format
from shoal.commands.archives.codecs import Decompressed
from shoal.commands.archives.tar_format import read_members
from shoal.commands.kit import Failure, Source, parent_of
from shoal.commands.packages.ticking import ticking
from shoal.kernel import Preloaded, Process, Stream
from shoal.kernel.filesystem import ENTRY_BYTES
from shoal.text.paths import normal

_MOST_SHARED = 256 << 20
_LONGEST_NAME = 4096


class BadArchive(Failure):
    """It is damaged, would write outside its target, or is too big for the limits."""


class Member(NamedTuple):
    data: bytes
    executable: bool = False


Members = Mapping[str, Member]
"""Regular files, by relative paths that have no `.` or `..` in them."""


def unpack(process: Process, name: str, archive: bytes) -> Members:
    """The files of a zip or a tar, compressed or not. Their size stays reserved until the process ends.

    No link is ever made: one that leads to a file of the archive becomes a copy, and any other is left out.
    """
    shelf = _SHELVES.setdefault(process.kernel.services, _Shelf())
    digest = sha256(archive).digest()
    if (members := shelf.get(digest)) is not None:
        process.reserve(_size_of(members))
        return members
    try:
        entries = _zipped(process, archive) if archive.startswith(b"PK") else _tarred(process, archive)
        members = _collected(process, entries)
    except Failure as failure:
        raise BadArchive(f"cannot unpack {name}: {str(failure).splitlines()[0]}") from None
    return shelf.keep(digest, members)


def without_top_folder(members: Members) -> dict[str, Member]:
    """An sdist and an npm tarball hold one folder, of any name."""
    return {path.partition("/")[2]: member for path, member in members.items() if "/" in path}


class _Entry(NamedTuple):
    """`link` is what a link leads to, from the top of the archive. A folder or a device has no `content`."""

    name: str
    mode: int
    content: Iterable[bytes] | None
    link: str | None = None


class _Held(Source):
    __slots__ = ()

    def __init__(self, process: Process, data: bytes) -> None:
        self.process, self.name, self.stream = process, "the archive", Stream(process, Preloaded(data))


def _tarred(process: Process, archive: bytes) -> Iterator[_Entry]:
    for info, content in read_members(Decompressed(_Held(process, archive))):
        if info.issym() or info.islnk():
            start = "/" + parent_of(info.name) if info.issym() else "/"
            yield _Entry(info.name, info.mode, None, normal(start, info.linkname)[1:])
        else:
            yield _Entry(info.name, info.mode, content if info.isreg() else None)


def _zipped(process: Process, archive: bytes) -> Iterator[_Entry]:
    process.afford(600 * (count := archive.count(b"PK\1\2")))
    try:
        with ticking(process, count):
            opened = zipfile.ZipFile(io.BytesIO(archive))
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OverflowError):
        raise Failure("it is not a zip file, or is cut short") from None
    for info in opened.infolist():
        mode = zip_format.mode_of(info)
        is_file = stat.S_ISREG(mode) and not info.filename.endswith("/")
        yield _Entry(info.filename, mode, zip_format.content_of(process, opened, info) if is_file else None)


def _collected(process: Process, entries: Iterable[_Entry]) -> Members:
    members: dict[str, Member] = {}
    links: dict[str, str] = {}
    total = 0
    for count, entry in enumerate(entries, 1):
        process.tick()
        path = _plain(entry.name)
        _require(process, "files", count)
        process.reserve(ENTRY_BYTES + len(path) + len(entry.link or ""))
        if path and entry.link is not None:
            links[path] = entry.link
        elif path and entry.content is not None:
            pieces, size = [], 0
            for piece in entry.content:
                size += len(piece)
                _require(process, "file_bytes", size)
                _require(process, "disk_bytes", total + size)
                process.reserve(len(piece))
                pieces.append(piece)
            process.afford(size)
            total += size
            members[path] = Member(b"".join(pieces), bool(entry.mode & 0o111))
    copies = {path: members[target] for path, target in links.items() if target in members}
    return MappingProxyType(copies | members)


def _plain(name: str) -> str:
    if len(name) > _LONGEST_NAME:
        raise Failure(f"it holds a name of more than {_LONGEST_NAME} characters")
    steps = [step for step in name.split("/") if step not in ("", ".")]
    if name.startswith("/") or ".." in steps or "\0" in name:
        raise Failure(f"it holds {name!r}, which is outside the folder that it is unpacked into")
    return "/".join(steps)


def _require(process: Process, limit: str, amount: int) -> None:
    if amount > getattr(process.call.ceilings, limit):
        process.call.note_limit(limit)
        raise Failure(f"[Errno {errno.ENOSPC}] No space left on device")


def _size_of(members: Members) -> int:
    return sum(ENTRY_BYTES + len(path) + len(member.data) for path, member in members.items())


class _Shelf:
    """The archives that were unpacked last. A session that installs one again holds the very same bytes."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._archives: OrderedDict[bytes, tuple[Members, int]] = OrderedDict()
        self._size = 0

    def get(self, digest: bytes) -> Members | None:
        with self._lock:
            if digest not in self._archives:
                return None
            self._archives.move_to_end(digest)
            return self._archives[digest][0]

    def keep(self, digest: bytes, members: Members) -> Members:
        size = _size_of(members)
        with self._lock:
            if digest in self._archives:
                return self._archives[digest][0]
            self._archives[digest] = members, size
            self._size += size
            while self._size > _MOST_SHARED:
                self._size -= self._archives.popitem(last=False)[1][1]
        return members


_SHELVES: WeakKeyDictionary[object, _Shelf] = WeakKeyDictionary()
