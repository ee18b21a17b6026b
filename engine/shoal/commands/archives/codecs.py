"""Streams of gzip, bzip2, xz and Zstandard. Decompression gives a bounded piece at a time, however much it expands."""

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
_STEP = 1 << 16  # of input to a compressor, so that each call is short
_XZ_DICTIONARY = 1 << 20  # The presets go up to 64 MiB, and compressing takes ten times that.
_ZSTD_BYTES = 20 << 20  # with tables of at most 2**21 entries, where the highest level would take 700 MiB


def _zstd() -> Any:
    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


class Damaged(Failure):
    """The compressed data is cut short or corrupt."""


class Decompressed(Source):
    """A source's data, decompressed if it is in a known format. `format` is that, or ""."""

    __slots__ = ("_decompressor", "_pending", "_source", "format", "trailing_garbage")

    def __init__(self, source: Source) -> None:
        self.process, self.name, self.stream, self._source = source.process, source.name, source.stream, source
        self._pending = source.stream.read_exactly(6)
        self.format = next((name for name, magic in MAGIC.items() if self._pending.startswith(magic)), "")
        self._decompressor: Any = None
        self.trailing_garbage = False

    def _start_member(self) -> bool:
        """Compressed files can be joined end to end."""
        self._pending += self.stream.read_exactly(6)
        if not self._pending.startswith(MAGIC[self.format]):
            self.trailing_garbage |= any(self._pending)
            self._pending = b""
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

            self._decompressor = lzma.LZMADecompressor(lzma.FORMAT_XZ, min(self.process.call.memory_left(), 1 << 28))
        return bool(self._pending)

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
        if decompressor.eof:
            self._pending, self._decompressor = decompressor.unused_data, None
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
        while self._decompressor is not None or (not self.trailing_garbage and self._start_member()):
            self.process.tick()
            if data := self._step(count):
                return data
        return b""


def _aside(process: Process, work: Callable[..., bytes], *arguments: bytes) -> bytes:
    return scheduler.aside(process, partial(work, *arguments))


def compressed(
    process: Process, chunks: Iterable[bytes], form: str, level: int = 6, name: bytes = b"", mtime: int = 0
) -> Iterator[bytes]:
    """`name` and `mtime` go in gzip's header."""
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
        options = {parameter.compression_level: level, parameter.checksum_flag: 1, **tables}
        compressor = _zstd().ZstdCompressor(options=options)
    else:
        import lzma

        process.afford(13 * _XZ_DICTIONARY)
        compressor = lzma.LZMACompressor(
            filters=[{"id": lzma.FILTER_LZMA2, "preset": level, "dict_size": _XZ_DICTIONARY}]
        )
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
