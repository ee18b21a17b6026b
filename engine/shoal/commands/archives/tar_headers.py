"""Packs the headers of members that differ only in name, size and time: a fast path beside `tarfile`'s packing."""

from __future__ import annotations

from tarfile import BLOCKSIZE, LENGTH_NAME, TarInfo

from shoal.commands.archives.tar_format import header_of
from shoal.commands.kit import Failure

_SIZE, _TYPE = 124, 156  # between these places are the size, the time and the checksum
_LARGEST_NUMBER = 8**11 - 1
_LONG_NAME = b"././@LongLink"


class _Blank:
    """A header block, less the fields that vary."""

    __slots__ = ("_before", "_rest", "_sum")

    def __init__(self, block: bytes) -> None:
        self._before, self._rest = block[LENGTH_NAME:_SIZE], block[_TYPE:BLOCKSIZE]
        self._sum = sum(self._before + b" " * 8 + self._rest)

    def filled(self, name: bytes, size: int, mtime: int) -> bytes:
        numbers = b"%011o\0%011o\0" % (size, mtime)
        checksum = self._sum + sum(name + numbers)
        return b"%b%b%b%06o\0 %b" % (name.ljust(LENGTH_NAME, b"\0"), self._before, numbers, checksum, self._rest)


class Headers:
    """Those of members with the type, mode and owner of `model`."""

    def __init__(self, model: TarInfo, form: str) -> None:
        self._is_gnu = form in ("gnu", "oldgnu")
        model.name = "x" * (LENGTH_NAME + 1) if self._is_gnu else "x"  # a long name shows GNU's extra header too
        model.size, model.mtime, model.pax_headers = 0, 0, {}
        try:
            blocks = header_of(model, form)
        except Failure:
            blocks = b""
        self._is_usable = len(blocks) == BLOCKSIZE * (3 if self._is_gnu else 1)
        self._long_name, self._own = _Blank(blocks), _Blank(blocks[-BLOCKSIZE:])

    def of(self, name: bytes, size: int, mtime: int) -> bytes | None:
        """None if the format needs more than this to hold them."""
        if not (self._is_usable and 0 <= mtime <= _LARGEST_NUMBER and size <= _LARGEST_NUMBER):
            return None
        if len(name) <= LENGTH_NAME:
            return self._own.filled(name, size, mtime) if self._is_gnu or name.isascii() else None
        if not self._is_gnu:
            return None
        whole = self._long_name.filled(_LONG_NAME, len(name) + 1, 0) + name + bytes(BLOCKSIZE - len(name) % BLOCKSIZE)
        return whole + self._own.filled(name[:LENGTH_NAME], size, mtime)
