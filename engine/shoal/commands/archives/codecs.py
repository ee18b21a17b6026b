"""Streams of gzip, bzip2, xz and Zstandard. Decompression gives a bounded piece at a time, however much it expands."""

import struct
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from operator import call
from typing import Any

from shoal.commands.kit import Failure, Source
from shoal.kernel import BLOCK, Process, scheduler

MAGIC = {"gzip": b"\x1f\x8b", "bzip2": b"BZh", "xz": b"\xfd7zXZ\0", "zstd": b"\x28\xb5\x2f\xfd"}
_ON_REQUEST = {"lzma": b"\x5d\0\0", "zip": b"PK\3\4"}  # too common, or another command's, to be taken for granted
_SKIPPABLE = b"\x2a\x4d\x18"  # after the first byte of a Zstandard frame that holds no data
_STEP = 1 << 16  # of input to a compressor, so that each call is short
_XZ_DICTIONARY = 1 << 20  # The presets go up to 64 MiB, and compressing takes ten times that.
_ZSTD_BYTES = 20 << 20  # with tables of at most 2**21 entries, where the highest level would take 700 MiB


def _zstd() -> Any:
    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


class Damaged(Failure):
    """The compressed data is cut short or corrupt."""


class _Stored:
    """So many bytes as they are, behind the interface of zlib's decompressor."""

    def __init__(self, size: int) -> None:
        self._left, self.eof, self.unconsumed_tail, self.unused_data = size, False, b"", b""

    def decompress(self, given: bytes, most: int) -> bytes:
        data = given[: min(most, self._left)]
        self._left -= len(data)
        self.eof = not self._left
        self.unconsumed_tail = self.unused_data = given[len(data) :]
        return data


class Decompressed(Source):
    """A source's data, decompressed if it is in a known format. `format` is that, or "".

    `also` may name lzma, and zip, of which the first member is read. `trailer` is the start of what was left unread.
    """

    __slots__ = ("_checksum", "_decompressor", "_ended", "_pending", "_source", "format", "head", "trailer")

    def __init__(self, source: Source, also: Iterable[str] = ()) -> None:
        self.process, self.name, self.stream, self._source = source.process, source.name, source.stream, source
        self._pending = source.stream.read_exactly(6)
        self.format = next((name for name, magic in MAGIC.items() if self._pending.startswith(magic)), "")
        self.format = next((name for name in also if self._pending.startswith(_ON_REQUEST[name])), self.format)
        self.format = "zstd" if self._is_skippable() else self.format
        self._decompressor: Any = None
        self._ended, self.trailer = False, b""
        self._checksum = (0, 0)  # of a zip's member: so far, and as its header has it
        self.head = self._peek(10 + 4096) if self.format == "gzip" and "zip" in also else b""

    def leave_packed(self) -> None:
        """Before the first read: give the bytes as they are."""
        self.format = ""

    def _peek(self, count: int) -> bytes:
        self._pending += self.stream.read_exactly(max(count - len(self._pending), 0))
        return self._pending[:count]

    def _drop(self, count: int) -> None:
        count, self._pending = max(count - len(self._pending), 0), self._pending[count:]
        if self._source.skip(count) < count:
            raise Damaged(f"{self.label}: unexpected end of file")

    def _is_skippable(self) -> bool:
        return self._pending[1:4] == _SKIPPABLE and self._pending[0] >> 4 == 5

    def _start_zip(self) -> None:
        if len(header := self._peek(30)) < 30:
            raise Damaged(f"{self.label}: unexpected end of file")
        flags, method, checksum, size, name, extra = struct.unpack("<6xHH4xLL4xHH", header)
        if flags & 1 or method not in (0, 8) or (flags & 8 and not method) or (size == 0xFFFFFFFF and not method):
            problem = "encrypted file" if flags & 1 else "first entry not deflated or stored"
            raise Damaged(f"{self.label}: {problem} -- use unzip")
        self._drop(30 + name + extra)
        self._decompressor = zlib.decompressobj(-15) if method else _Stored(size)
        self._checksum = (0, -1 if flags & 8 else checksum)

    def _end_zip(self) -> None:
        found, wanted = self._checksum
        if wanted < 0:
            self._drop(4 if self._peek(4) == b"PK\7\x08" else 0)
            wanted = int.from_bytes(self._peek(4), "little")
            self._drop(12 if self._peek(14)[12:] == b"PK" else 20)
        if found != wanted:
            raise Damaged(f"{self.label}: invalid compressed data--crc error")
        self._ended, self.trailer = True, self._peek(4) if self._peek(4) == _ON_REQUEST["zip"] else b""

    def _skip_padding(self) -> bool:
        """Returns whether a member may come next. Zeros may end a gzip file, and may part xz's streams."""
        while self._peek(8) and self.format == "zstd" and self._is_skippable():
            self.process.tick()
            self._drop(8 + int.from_bytes(self._pending[4:8], "little"))
        zeros = 0
        while self._peek(8)[:1] == b"\0":
            rest = self._peek(_STEP) and self._pending.lstrip(b"\0")
            zeros, self._pending = zeros + len(self._pending) - len(rest), rest
        if zeros and self.format != "gzip" and (self.format != "xz" or zeros % 4):
            self._pending = b"\0"
        return not zeros or self.format == "xz"

    def _start_member(self) -> bool:
        """Compressed files can be joined end to end."""
        if not self._skip_padding() or not self._pending.startswith((MAGIC | _ON_REQUEST)[self.format]):
            self._ended, self.trailer = True, self._pending[:8]
        elif self.format == "zip":
            self._start_zip()
        elif self.format == "gzip":
            self._decompressor = zlib.decompressobj(31)
        elif self.format == "bzip2":
            import bz2

            self._decompressor = bz2.BZ2Decompressor()
        elif self.format == "zstd":
            window = min(max(self.process.call.memory_left().bit_length() - 2, 20), 27)
            self._decompressor = _zstd().ZstdDecompressor(
                options={_zstd().DecompressionParameter.window_log_max: window}
            )
        else:
            import lzma

            container = lzma.FORMAT_XZ if self.format == "xz" else lzma.FORMAT_ALONE
            self._decompressor = lzma.LZMADecompressor(container, min(self.process.call.memory_left(), 1 << 28))
        return not self._ended

    def _step(self, count: int) -> bytes:
        decompressor, given = self._decompressor, self._pending
        if not given and getattr(decompressor, "needs_input", True):
            given = self._source.read(_STEP)
            ended = not given
        else:
            ended = False
        try:
            data: bytes = decompressor.decompress(given, count)
        except Exception as error:  # zlib, bz2 and lzma share no narrower class
            problem = "crc error" if "data check" in str(error) else "format violated"
            raise Damaged(f"{self.label}: invalid compressed data--{problem}") from None
        self._pending = getattr(decompressor, "unconsumed_tail", b"")
        if self.format == "zip":
            self._checksum = (zlib.crc32(data, self._checksum[0]), self._checksum[1])
        if decompressor.eof:
            self._pending, self._decompressor = decompressor.unused_data, None
            if self.format == "zip":
                self._end_zip()
        elif ended and not data:
            raise Damaged(f"{self.label}: unexpected end of file")
        return data

    @property
    def label(self) -> str:
        return "stdin" if self.name == "-" else self.name

    def read(self, count: int = BLOCK) -> bytes:
        if not self.format:
            data, self._pending = self._pending[:count], self._pending[count:]
            return data or self._source.read(count)
        while self._decompressor is not None or (not self._ended and self._start_member()):
            self.process.tick()
            if data := self._step(count):
                return data
        return b""


def _aside(process: Process, work: Callable[..., bytes], *arguments: bytes) -> bytes:
    return scheduler.aside(process, partial(work, *arguments))


def compressed(
    process: Process,
    chunks: Iterable[bytes],
    form: str,
    level: int = 6,
    name: bytes = b"",
    mtime: int = 0,
    check: str = "",
) -> Iterator[bytes]:
    """`name` and `mtime` go in gzip's header, and `check` is the kind of checksum of xz, or "none" for zstd."""
    compressor: Any
    if form == "gzip":
        compressor = zlib.compressobj(level, wbits=-15, memLevel=9)
        flags, speed = 8 * bool(name), {1: 4, 9: 2}.get(level, 0)
        yield (
            MAGIC[form]
            + bytes([8, flags])
            + (mtime % 2**32).to_bytes(4, "little")
            + bytes([speed, 3])
            + name
            + (b"\0" if name else b"")
        )
    elif form == "bzip2":
        import bz2

        process.afford(level * 850_000)
        compressor = bz2.BZ2Compressor(max(level, 1))
    elif form == "zstd":
        process.afford(_ZSTD_BYTES)
        parameter = _zstd().CompressionParameter
        tables = dict.fromkeys((parameter.window_log, parameter.hash_log, parameter.chain_log), 21) if level > 3 else {}
        options = {parameter.compression_level: level, parameter.checksum_flag: int(check != "none"), **tables}
        compressor = _zstd().ZstdCompressor(options=options)
    else:
        import lzma

        process.afford(13 * _XZ_DICTIONARY)
        settings = {"preset": level, "dict_size": _XZ_DICTIONARY}
        if form == "lzma":
            compressor = lzma.LZMACompressor(lzma.FORMAT_ALONE, filters=[{"id": lzma.FILTER_LZMA1, **settings}])
        else:
            kind = getattr(lzma, f"CHECK_{(check or 'crc64').upper()}")
            compressor = lzma.LZMACompressor(check=kind, filters=[{"id": lzma.FILTER_LZMA2, **settings}])
    # One block of bzip2 can take a second to sort, in a call that nothing interrupts.
    aside = partial(_aside, process) if form == "bzip2" or level > 9 else call
    crc = size = 0
    for chunk in chunks:
        crc, size = zlib.crc32(chunk, crc), size + len(chunk)
        for at in range(0, len(chunk), _STEP):
            process.tick()
            yield (aside if size > 1 << 17 else call)(compressor.compress, chunk[at : at + _STEP])
    yield (aside if size > 1 << 17 else call)(compressor.flush)
    if form == "gzip":
        yield crc.to_bytes(4, "little") + (size % 2**32).to_bytes(4, "little")
