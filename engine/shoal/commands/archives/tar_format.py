"""The members of a tar archive, as a stream.

`tarfile` packs and unpacks each header. Its own reader is not used, as it takes a long name of any size into memory.
"""

import copy
import posixpath
import re
import tarfile
from collections.abc import Iterable, Iterator
from itertools import chain
from tarfile import BLOCKSIZE, TarInfo
from typing import Any, NamedTuple

from shoal.commands.archives import tar_sparse
from shoal.commands.archives.tar_sparse import Extent, Sparse
from shoal.commands.kit import Failure, Source, decode

Member = tuple[TarInfo, Iterable[bytes]]
LABEL, CONTINUED, LISTED_FOLDER = b"V", b"M", b"D"
LISTING = "GNU.dumpdir"
"""Among the `pax_headers` of a folder in an incremental archive."""
FATAL = "\ntar: Error is not recoverable: exiting now"
_FORMATS: dict[str, Any] = {"gnu": tarfile.GNU_FORMAT, "oldgnu": tarfile.GNU_FORMAT, "ustar": tarfile.USTAR_FORMAT}
_LONG_NAMES = {tarfile.GNUTYPE_LONGNAME: "path", tarfile.GNUTYPE_LONGLINK: "linkpath"}
_EXTENSIONS = (*_LONG_NAMES, tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.SOLARIS_XHDTYPE)
_LONGEST_NAME = 1 << 16
_LONGEST_RECORDS = 1 << 20  # macOS keeps a file's extended attributes among them
_RECORD = re.compile(rb"([1-9][0-9]{0,6}) ([^=]++)=")
_KEPT = re.compile(r"(link)?path|size|mtime|[ug]id|[ug]name|GNU\.(sparse\.[a-z]{1,9}|volume\.label|dumpdir)")
_SECOND = 10**9


class Holed(NamedTuple):
    """The content of a member that is to be stored as sparse."""

    extents: list[Extent]
    stored: Iterable[bytes]


def mtime_of(info: TarInfo) -> int:
    """In nanoseconds, which only pax keeps."""
    if not (found := re.fullmatch(r"(-?)([0-9]{1,18})\.([0-9]*+)", info.pax_headers.get("mtime", ""))):
        return int(info.mtime) * _SECOND
    return int(found[1] + found[2] + found[3][:9].ljust(9, "0"))


def _exactly(source: Source, size: int) -> Iterator[bytes]:
    for data in source.chunks(size):
        size -= len(data)
        yield data
    if size:
        raise Failure("Unexpected EOF in archive" + FATAL)


def _records(source: Source, info: TarInfo) -> dict[str, str]:
    if info.size > (_LONGEST_NAME if info.type in _LONG_NAMES else _LONGEST_RECORDS):
        raise ValueError(info.size)
    data = b"".join(_exactly(source, info.size + -info.size % BLOCKSIZE))[: info.size]
    if info.type in _LONG_NAMES:
        return {_LONG_NAMES[info.type]: decode(data.partition(b"\0")[0])}
    records, bounds, at = {}, [], 0
    while found := _RECORD.match(data, at):
        source.process.tick()
        if (at := at + int(found[1])) <= found.end():
            raise ValueError(found[1])
        key, value = decode(found[2]), decode(data[found.end() : at - 1])
        if key in ("GNU.sparse.offset", "GNU.sparse.numbytes"):
            bounds.append(value)
        elif _KEPT.fullmatch(key) and len(key) < 20:
            records[key] = value
            if (len(value) > _LONGEST_NAME and key not in ("GNU.sparse.map", LISTING)) or len(records) > 32:
                raise ValueError(key)
    return records | ({"GNU.sparse.map": ",".join(bounds)} if bounds else {})


def _extend(info: TarInfo, block: bytes, records: dict[str, str]) -> None:
    # Only POSIX's header has the start of a long name where GNU's has times.
    own = info.name if block[257:263] == b"ustar\0" else decode(block[:100].partition(b"\0")[0])
    name = records.get("GNU.sparse.name") or records.get("path", own)
    if info.type == LISTED_FOLDER or (info.type in (tarfile.REGTYPE, tarfile.AREGTYPE) and name.endswith("/")):
        info.type = tarfile.DIRTYPE
    info.name, info.linkname = name.rstrip("/") or name[:1], records.get("linkpath", info.linkname)
    info.size, info.mtime = int(records.get("size", info.size)), int(float(records.get("mtime", info.mtime)) // 1)
    info.uid, info.gid = int(records.get("uid", info.uid)), int(records.get("gid", info.gid))
    info.uname, info.gname = records.get("uname", info.uname), records.get("gname", info.gname)
    info.pax_headers = {key: records[key] for key in ("mtime", LISTING) if key in records}
    if info.size < 0 or max(info.size, abs(info.mtime)) >= 1 << 63:
        raise ValueError(info.size)


class Reader:
    """The members of an archive. Each one's content must be used, if at all, before the next is asked for.

    A member's `offset` is where its headers start, and `end` is where the latest member ends.
    """

    def __init__(self, source: Source, may_be_empty: bool = False, ignore_zeros: bool = False) -> None:
        self._source, self._may_be_empty, self._ignore_zeros = source, may_be_empty, ignore_zeros
        self.end = 0

    def __iter__(self) -> Iterator[Member]:
        source, at = self._source, 0
        shared: dict[str, str] = {}
        own: dict[str, str] = {}
        while any(block := b"".join(source.chunks(BLOCKSIZE))) or (block and self._ignore_zeros):
            at += BLOCKSIZE
            if not any(block):
                continue
            try:
                info = TarInfo.frombuf(block, "utf-8", "surrogateescape")
                if info.size < 0:
                    raise ValueError(info.size)
                if info.type in _EXTENSIONS:
                    (shared if info.type == tarfile.XGLTYPE else own).update(_records(source, info))
                    at += info.size + -info.size % BLOCKSIZE
                    self.end = at if info.type == tarfile.XGLTYPE else self.end
                    if len(shared) + len(own) > 64:
                        raise ValueError(info.name)
                    if label := shared.pop("GNU.volume.label", ""):
                        info.name, info.type, info.size, info.offset = label, LABEL, 0, at
                        yield info, ()
                    continue
                _extend(info, block, shared | own)
                info.offset, info.offset_data = self.end, at
                content, rest, size = self._content(info, block, own)
            except (tarfile.HeaderError, ValueError, OverflowError):
                raise _unreadable(at == BLOCKSIZE) from None
            self.end = at = at + size + -size % BLOCKSIZE
            yield info, content
            own = {}
            sum(map(len, chain(rest, _exactly(source, -size % BLOCKSIZE))))
        if not at and not block and not self._may_be_empty:
            raise _unreadable(True)
        sum(map(len, source.chunks(1 << 20)))  # The padding, after which a compressor's checksum is verified.

    def _content(
        self, info: TarInfo, block: bytes, records: dict[str, str]
    ) -> tuple[Iterable[bytes], Iterator[bytes], int]:
        """A member's content, the stored bytes that it is made from, and all the room that it takes."""
        source = self._source
        stored = room = 0 if block[156:157] in (tarfile.DIRTYPE, tarfile.LNKTYPE, tarfile.SYMTYPE) else info.size
        size = records.get("GNU.sparse.realsize") or records.get("GNU.sparse.size")
        if info.type == tarfile.GNUTYPE_SPARSE:
            extents, info.size, used = tar_sparse.read_old_map(source, block)
            room += used
        elif size is None or not info.isreg():
            rest = _exactly(source, stored)
            if block[156:157] == LISTED_FOLDER:
                source.process.afford(4 * stored)
                info.pax_headers = {LISTING: decode(b"".join(rest))}
            return (() if info.isdir() else rest), rest, room
        elif (layout := records.get("GNU.sparse.major", "0")) == "1":
            (extents, used), info.size = tar_sparse.read_leading_map(source, stored), int(size)
            stored -= used
        elif layout == "0":
            numbers = records.get("GNU.sparse.map", "").split(",")
            extents, info.size = tar_sparse.paired([int(each) for each in numbers if each]), int(size)
        else:
            raise Failure(f"{info.name}: sparse format {layout[:9]} is not supported" + FATAL)
        if sum(length for _, length in extents) > stored or info.size >= 1 << 63:
            raise ValueError("the extents are longer than the member")
        info.type, rest = tarfile.REGTYPE, _exactly(source, stored)
        return Sparse(source.process, rest, extents, info.size), rest, room


def _unreadable(at_start: bool) -> Failure:
    problem = "This does not look like a tar archive" if at_start else "Damaged header in archive"
    return Failure(f"{problem}\ntar: Exiting with failure status due to previous errors")


def read_members(source: Source) -> Iterator[Member]:
    return iter(Reader(source))


def header_of(info: TarInfo, form: str) -> bytes:
    try:
        return info.tobuf(_FORMATS.get(form, tarfile.PAX_FORMAT), "utf-8", "surrogateescape")
    except ValueError as error:
        raise Failure(f"{info.name}: cannot be stored in the {form} format: {error}") from None


def _sparse_header(whole: TarInfo, extents: list[Extent], form: str) -> bytes:
    info = copy.copy(whole)
    info.size = sum(length for _, length in extents)
    if form in _FORMATS:
        header = header_of(info, form)
        return header[:-BLOCKSIZE] + tar_sparse.with_old_map(header[-BLOCKSIZE:], extents, whole.size)
    facts = {"major": "1", "minor": "0", "name": whole.name, "realsize": str(whole.size)}
    info.pax_headers = {**info.pax_headers, **{f"GNU.sparse.{key}": value for key, value in facts.items()}}
    table, (folder, name) = tar_sparse.leading_map(extents), posixpath.split(whole.name)
    info.name, info.size = f"{folder or '.'}/GNUSparseFile.0/{name}", info.size + len(table)
    return header_of(info, form) + table


def blocks_of(info: TarInfo, content: Iterable[bytes] | Holed, form: str) -> Iterator[bytes]:
    yield _sparse_header(info, content.extents, form) if isinstance(content, Holed) else header_of(info, form)
    size = 0
    for data in content.stored if isinstance(content, Holed) else content:
        size += len(data)
        yield data
    yield bytes(-size % BLOCKSIZE)


def finished(blocks: Iterable[bytes], record: int = tarfile.RECORDSIZE) -> Iterator[bytes]:
    """With the mark of an archive's end."""
    size = 0
    for data in blocks:
        size += len(data)
        yield data
    yield bytes(2 * BLOCKSIZE + -(size + 2 * BLOCKSIZE) % record)


def archive_of(members: Iterable[Member], form: str) -> Iterator[bytes]:
    return finished(data for info, content in members for data in blocks_of(info, content, form))
