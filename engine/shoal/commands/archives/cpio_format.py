"""The formats of cpio archives."""

from __future__ import annotations

import stat
import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from shoal.commands.kit import Failure, Source, decode, encode, warn

TRAILER = "TRAILER!!!"
_LONGEST_NAME = 1 << 15
_ODC_WIDTHS = (6, 6, 6, 6, 6, 6, 6, 11, 6, 11)
_ALIGNMENT = {"bin": 2, "odc": 1, "newc": 4, "crc": 4}
_MAGIC = {b"070707": "odc", b"070701": "newc", b"070702": "crc"}
_BINARY_MAGIC = {b"\xc7\x71": "<", b"\x71\xc7": ">"}


class Header(NamedTuple):
    name: str
    mode: int = 0
    size: int = 0
    mtime: int = 0
    uid: int = 0
    gid: int = 0
    links: int = 1
    inode: int = 0
    device: int = 0
    checksum: int = 0


def packed(form: str, header: Header, content: Iterable[bytes] = ()) -> Iterator[bytes]:
    name = encode(header.name) + b"\0"
    _, mode, size, mtime, uid, gid, links, inode, device, checksum = header
    mtime = min(max(mtime, 0), 0xFFFFFFFF)
    if size > 0xFFFFFFFF:
        raise Failure(f"{header.name}: field width not sufficient for storing file size")
    if form == "bin":
        values = (0o70707, device, inode, mode, uid, gid, links, 0, mtime >> 16, mtime, len(name), size >> 16, size)
        start = struct.pack("<13H", *(value & 0xFFFF for value in values))
    elif form == "odc":
        fields = zip((device, inode, mode, uid, gid, links, 0, mtime, len(name), size), _ODC_WIDTHS, strict=True)
        start = b"070707" + b"".join(b"%0*o" % (width, value % 8**width) for value, width in fields)
    else:
        values = (inode, mode, uid, gid, links, mtime, size, 0, device, 0, 0, len(name), checksum)
        start = (b"070702" if form == "crc" else b"070701") + b"".join(b"%08X" % (each % 2**32) for each in values)
    yield start + name + bytes(-(len(start) + len(name)) % _ALIGNMENT[form])
    yield from content
    yield bytes(-size % _ALIGNMENT[form])


class Reader:
    """It tells the format of each member by itself. `offset` is how much has been read."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.offset = 0
        self.form = ""

    def _read(self, count: int) -> bytes:
        data = self._source.stream.read_exactly(count)
        self.offset += len(data)
        if len(data) < count:
            raise Failure("premature end of file" if self.form else "premature end of archive")
        return data

    def _pieces(self, count: int) -> Iterator[bytes]:
        while count:
            data = self._read(min(count, 1 << 16))
            count -= len(data)
            yield data

    def members(self) -> Iterator[tuple[Header, Iterator[bytes]]]:
        """What the caller leaves of a member's content is passed over."""
        while (header := self._header()).name != TRAILER:
            content = self._pieces(header.size)
            yield header, content
            for _ in content:
                pass
            self._read(-header.size % _ALIGNMENT[self.form])

    def _header(self) -> Header:
        self.form, junk = "", 0
        magic = self._read(6)
        while magic not in _MAGIC and magic[:2] not in _BINARY_MAGIC:
            magic, junk = magic[1:] + self._read(1), junk + 1
        if junk:
            warn(self._source.process, f"warning: skipped {junk} byte{'s' if junk > 1 else ''} of junk")
        self.form, start, checksum = _MAGIC.get(magic, "bin"), self.offset - 6, 0
        if self.form == "bin":
            values = struct.unpack(_BINARY_MAGIC[magic[:2]] + "12H", magic[2:] + self._read(20))
            device, inode, mode, uid, gid, links = values[:6]
            mtime, length, size = values[7] << 16 | values[8], values[9], values[10] << 16 | values[11]
        elif self.form == "odc":
            device, inode, mode, uid, gid, links, _, mtime, length, size = self._numbers(_ODC_WIDTHS, 8)
        else:
            inode, mode, uid, gid, links, mtime, size, _, device, _, _, length, checksum = self._numbers([8] * 13, 16)
        if not 0 < length <= _LONGEST_NAME or (stat.S_ISLNK(mode & 0xFFFF) and size > _LONGEST_NAME):
            raise Failure("malformed header: a name has an impossible length")
        name = decode(self._read(length).partition(b"\0")[0])
        self._read((start - self.offset) % _ALIGNMENT[self.form])
        return Header(name, mode & 0xFFFF, size, mtime, uid, gid, links, inode, device, checksum)

    def _numbers(self, widths: Iterable[int], base: int) -> list[int]:
        numbers = []
        for width in widths:
            digits = self._read(width)
            try:
                numbers.append(abs(int(digits, base)))
            except ValueError:
                raise Failure(f"Malformed number {decode(digits)}") from None
        return numbers
