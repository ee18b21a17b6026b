"""The members of a tar archive, as a stream.

`tarfile` packs and unpacks each header. Its own reader is not used, as it takes a long name of any size into memory.
"""

import re
import tarfile
from collections.abc import Iterable, Iterator
from itertools import chain
from tarfile import BLOCKSIZE, TarInfo
from typing import Any

from shoal.commands.kit import Failure, Source, decode

Member = tuple[TarInfo, Iterable[bytes]]
_FORMATS: dict[str, Any] = {"gnu": tarfile.GNU_FORMAT, "ustar": tarfile.USTAR_FORMAT}
_LONGEST_HEADER = 1 << 16


def _exactly(source: Source, size: int) -> Iterator[bytes]:
    for data in source.chunks(size):
        size -= len(data)
        yield data
    if size:
        raise Failure("Unexpected EOF in archive\ntar: Error is not recoverable: exiting now")


def _extensions(info: TarInfo, data: bytes) -> dict[str, str]:
    if info.type in (tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK):
        return {"path" if info.type == tarfile.GNUTYPE_LONGNAME else "linkpath": decode(data.partition(b"\0")[0])}
    records, at = {}, 0
    while (found := re.compile(rb"([1-9][0-9]{0,6}) ([^=]++)=").match(data, at)) and info.type == tarfile.XHDTYPE:
        at += int(found[1])
        records[decode(found[2])] = decode(data[found.end() : at - 1])
    return records


def _unreadable(at_start: bool) -> Failure:
    problem = "This does not look like a tar archive" if at_start else "Damaged header in archive"
    return Failure(f"{problem}\ntar: Exiting with failure status due to previous errors")


def read_members(source: Source, may_be_empty: bool = False) -> Iterator[Member]:
    """Each member's content must be used, if at all, before the next is asked for."""
    extended: dict[str, str] = {}
    first = True
    while any(block := b"".join(source.chunks(BLOCKSIZE))):
        try:
            info = TarInfo.frombuf(block, "utf-8", "surrogateescape")
            special = info.type in (
                tarfile.GNUTYPE_LONGNAME,
                tarfile.GNUTYPE_LONGLINK,
                tarfile.XHDTYPE,
                tarfile.XGLTYPE,
            )
            if not special:
                info.name, info.linkname = (
                    extended.get("path", info.name).rstrip("/") or "/",
                    extended.get("linkpath", info.linkname),
                )
                info.size, info.mtime = (
                    int(extended.get("size", info.size)),
                    int(float(extended.get("mtime", info.mtime))),
                )
            if info.size < 0 or (special and info.size > _LONGEST_HEADER):
                raise ValueError(info.size)
        except (tarfile.HeaderError, ValueError, OverflowError):
            raise _unreadable(first) from None
        size = info.size * (not (info.isdir() or info.issym() or info.islnk()))
        content, first = _exactly(source, size), False
        if special:
            extended |= _extensions(info, b"".join(content))
        else:
            yield info, content
            extended = {}
        sum(map(len, chain(content, _exactly(source, -size % BLOCKSIZE))))
    if first and not block and not may_be_empty:
        raise _unreadable(first)
    sum(map(len, source.chunks(1 << 20)))  # The padding, after which a compressor's checksum is verified.


def archive_of(members: Iterable[Member], form: str) -> Iterator[bytes]:
    size = 0
    for info, content in members:
        try:
            size += len(header := info.tobuf(_FORMATS.get(form, tarfile.PAX_FORMAT), "utf-8", "surrogateescape"))
        except ValueError as error:
            raise Failure(f"{info.name}: cannot be stored in the {form} format: {error}") from None
        yield header
        for data in content:
            size += len(data)
            yield data
        yield bytes(-size % BLOCKSIZE)
        size += -size % BLOCKSIZE
    yield bytes(2 * BLOCKSIZE + -(size + 2 * BLOCKSIZE) % tarfile.RECORDSIZE)
