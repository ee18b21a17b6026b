"""zlib, bzip2, xz and Zstandard for a guest, by the host's libraries, with their memory charged and steps short.

A request is a list: the name of an operation, then its arguments. An operation on a stream names it by number.
"""

import importlib
import os
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, count, pairwise
from typing import Any

from shoal_wasi.system import System

MIB = 1 << 20
_STEP = 1 << 17  # the most input that one request may carry
_MOST_OUTPUT = MIB
_MOST_DICTIONARY = 16 * MIB
_MOST_SAMPLES = 16 * MIB
_LARGEST_WINDOW = 1 << 27
_XZ_DICTIONARIES = (MIB // 4, MIB, 2 * MIB, 4 * MIB, 4 * MIB, 8 * MIB, 8 * MIB, 16 * MIB, 32 * MIB, 64 * MIB)
_ZSTD_COSTS = ((5, 8 * MIB), (12, 48 * MIB), (19, 96 * MIB), (20, 200 * MIB), (21, 400 * MIB))
_LEVEL, _WINDOW, _HASH, _CHAIN, _LONG, _LONG_HASH, _WORKERS, _WINDOW_MAX = 100, 101, 102, 103, 160, 161, 400, 100

_NOTHING = memoryview(b"")

Answer = dict[str, object]


def _zstd() -> Any:
    return importlib.import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


@dataclass(slots=True)
class _Stream:
    """A window is only address space until it fills, so a stream pays `rate` for each plain byte, up to `most`."""

    codec: Any
    rate: int
    most: int
    charged: int = 0
    held: int = 0  # input that the codec has taken, and not yet used
    pending: memoryview = _NOTHING  # output that the guest has not yet had room for


class _Streams(dict[int, _Stream]):
    def __missing__(self, number: int) -> _Stream:
        raise ValueError("this stream was opened by an earlier cell or another process, and is closed")


class _Inflater:
    """zlib's decompressor, with the interface that the others have."""

    def __init__(self, bits: int, dictionary: bytes) -> None:
        self._zlib = zlib.decompressobj(bits, dictionary)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, room: int) -> bytes:
        if self.eof:
            raise EOFError("the end of the stream has already been reached")
        output = self._zlib.decompress(self._zlib.unconsumed_tail + data, max(room, 1))[:room]
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        self.needs_input = not self._zlib.unconsumed_tail and len(output) < room
        return output


class Codecs:
    def __init__(self, system: System) -> None:
        self._system = system
        self._streams = _Streams()
        self._numbers = count(
            1 + int.from_bytes(os.urandom(5))
        )  # A copy of a guest remembers numbers that are not its.

    def step(self, request: Any, data: memoryview, room: int) -> tuple[bytes, Answer]:
        """The answer has `error` and `message` if it failed: the guest raises an exception of that name."""
        try:
            name, *arguments = request
            operation: Callable[..., tuple[bytes, Answer]] = getattr(self, f"_do_{name}")
            return operation(data, min(room, _MOST_OUTPUT), *arguments)
        except Exception as problem:  # The libraries share no narrower class.
            if isinstance(problem, MemoryError):
                self._system.refuse_memory()
            return b"", {"error": type(problem).__name__, "message": str(problem)[:120]}

    # Budgets

    def _charge(self, stream: _Stream, size: int) -> None:
        if size > self._system.memory_left():
            raise MemoryError
        self._system.reserve(size)
        stream.charged += size

    def _pay_for(self, stream: _Stream, plain_bytes: int) -> None:
        cost = min(stream.rate * plain_bytes, stream.most)
        self._charge(stream, cost)
        stream.most -= cost

    def _open(self, make: Callable[[], Any], base: int, rate: int = 0, most: int = 0) -> tuple[bytes, Answer]:
        number, stream = next(self._numbers), _Stream(None, rate, most)
        self._charge(stream, base)
        try:
            stream.codec = make()
        except BaseException:
            self._system.release(base)
            raise
        self._streams[number] = stream
        return b"", {"stream": number}

    def _do_close(self, data: memoryview, room: int, number: int) -> tuple[bytes, Answer]:
        if stream := self._streams.pop(number, None):
            self._system.release(stream.charged)
        return b"", {}

    def _window(self) -> int:
        """The most that a decompressor may take, whatever its data asks for."""
        return 1 << min(max(self._system.memory_left() // 4, MIB), _LARGEST_WINDOW).bit_length() - 1

    # Opening streams

    def _do_zlib_compressor(self, data: memoryview, room: int, level: int, *tuning: int) -> tuple[bytes, Answer]:
        """`tuning` is the window's bits, the memory level and the strategy. `data` is a dictionary, if there is one."""
        arguments: list[Any] = [*tuning, _piece(data)] if data else [*tuning]
        return self._open(lambda: zlib.compressobj(level, zlib.DEFLATED, *arguments), MIB // 2)

    def _do_zlib_decompressor(self, data: memoryview, room: int, bits: int) -> tuple[bytes, Answer]:
        return self._open(lambda: _Inflater(bits, _piece(data)), MIB // 2)

    def _do_bz2_compressor(self, data: memoryview, room: int, level: int) -> tuple[bytes, Answer]:
        import bz2

        return self._open(lambda: bz2.BZ2Compressor(level), MIB, 8, 8 * MIB)

    def _do_bz2_decompressor(self, data: memoryview, room: int) -> tuple[bytes, Answer]:
        import bz2

        return self._open(bz2.BZ2Decompressor, 4 * MIB)

    def _do_xz_compressor(
        self, data: memoryview, room: int, form: int, check: int, preset: int | None, filters: Any
    ) -> tuple[bytes, Answer]:
        import lzma

        size = _xz_dictionary([{"preset": 6 if preset is None else preset}] if filters is None else filters)
        return self._open(lambda: lzma.LZMACompressor(form, check, preset, filters), 2 * MIB + 2 * size, 12, 10 * size)

    def _do_xz_decompressor(
        self, data: memoryview, room: int, form: int, limit: int | None, filters: Any
    ) -> tuple[bytes, Answer]:
        import lzma

        most = self._window() + MIB if filters is None else _xz_dictionary(filters)
        limit = limit if form == lzma.FORMAT_RAW else min(most, most if limit is None else limit)
        return self._open(lambda: lzma.LZMADecompressor(form, limit, filters), MIB, 1, most)

    def _do_zstd_compressor(
        self, data: memoryview, room: int, level: int | None, pairs: Any, dictionary: Any
    ) -> tuple[bytes, Answer]:
        options = None if pairs is None else {int(key): int(value) for key, value in pairs}
        chosen = options or {}
        if chosen.get(_WORKERS):
            raise ValueError("nb_workers must be 0: Zstandard has no threads of its own here")
        effort = chosen.get(_LEVEL, level or 3)
        cost = next((cost for highest, cost in _ZSTD_COSTS if effort <= highest), 850 * MIB)
        cost += sum(4 << min(max(chosen[key], 0), 32) for key in (_WINDOW, _HASH, _CHAIN, _LONG_HASH) if key in chosen)
        cost += 2 * _LARGEST_WINDOW if chosen.get(_LONG) else 0
        make = _zstd().ZstdCompressor
        return self._open(
            lambda: make(level, options, _dictionary(data, dictionary)), cost + (cost if data else 0) + 2 * len(data)
        )

    def _do_zstd_decompressor(self, data: memoryview, room: int, pairs: Any, dictionary: Any) -> tuple[bytes, Answer]:
        options = {_WINDOW_MAX: self._window().bit_length() - 1, **{int(key): int(value) for key, value in pairs or ()}}
        window = 1 << min(max(options[_WINDOW_MAX], 0) or 27, 32)
        make = _zstd().ZstdDecompressor
        return self._open(lambda: make(_dictionary(data, dictionary), options), MIB + 2 * len(data), 1, window)

    # Streams

    def _do_compress(self, data: memoryview, room: int, number: int, *mode: int) -> tuple[bytes, Answer]:
        stream, piece = self._streams[number], _piece(data)
        self._pay_for(stream, len(piece))
        return self._produce(stream, room, lambda: stream.codec.compress(piece, *mode))

    def _do_flush(self, data: memoryview, room: int, number: int, *mode: int) -> tuple[bytes, Answer]:
        stream = self._streams[number]
        return self._produce(stream, room, lambda: stream.codec.flush(*mode))

    def _do_pledge(self, data: memoryview, room: int, number: int, size: int | None) -> tuple[bytes, Answer]:
        self._streams[number].codec.set_pledged_input_size(size)
        return b"", {}

    def _produce(self, stream: _Stream, room: int, work: Callable[[], bytes]) -> tuple[bytes, Answer]:
        if stream.pending:
            raise ValueError("the output so far has not been read")
        stream.pending = memoryview(self._system.aside(work))
        return self._drain(stream, room)

    def _do_drain(self, data: memoryview, room: int, number: int) -> tuple[bytes, Answer]:
        return self._drain(self._streams[number], room)

    def _drain(self, stream: _Stream, room: int) -> tuple[bytes, Answer]:
        output, stream.pending = bytes(stream.pending[:room]), stream.pending[room:]
        return output, {"more": bool(stream.pending)}

    def _do_decompress(self, data: memoryview, room: int, number: int) -> tuple[bytes, Answer]:
        stream = self._streams[number]
        codec = stream.codec
        stream.held = len(data) + (0 if codec.needs_input else stream.held)
        if stream.held > 2 * _STEP:
            raise ValueError("the input so far has not been used")
        output = codec.decompress(_piece(data), room)
        self._pay_for(stream, len(output))
        state = {"eof": codec.eof, "needs_input": codec.needs_input, "unused": len(codec.unused_data)}
        return output, {**state, "check": getattr(codec, "check", None)}

    # Whole values

    def _do_crc32(self, data: memoryview, room: int, start: int) -> tuple[bytes, Answer]:
        return b"", {"sum": zlib.crc32(_piece(data), start)}

    def _do_xz_properties(self, data: memoryview, room: int, spec: Any) -> tuple[bytes, Answer]:
        import lzma

        return vars(lzma)["_encode_filter_properties"](spec)[:room], {}

    def _do_xz_filter(self, data: memoryview, room: int, identifier: int) -> tuple[bytes, Answer]:
        import lzma

        return b"", {"filter": vars(lzma)["_decode_filter_properties"](identifier, _piece(data))}

    def _do_zstd_version(self, data: memoryview, room: int) -> tuple[bytes, Answer]:
        return b"", {"version": _zstd().zstd_version_info}

    def _do_zstd_bounds(self, data: memoryview, room: int, key: int, compressing: bool) -> tuple[bytes, Answer]:
        kind = _zstd().CompressionParameter if compressing else _zstd().DecompressionParameter
        return b"", {"bounds": (0, 0) if key == _WORKERS else kind(key).bounds()}

    def _do_zstd_frame(self, data: memoryview, room: int) -> tuple[bytes, Answer]:
        frame = _zstd().get_frame_info(_piece(data))
        return b"", {"frame": (frame.decompressed_size, frame.dictionary_id)}

    def _do_zstd_train(
        self, data: memoryview, room: int, sizes: list[int], size: int, level: int | None
    ) -> tuple[bytes, Answer]:
        """With a level, the first sample is a dictionary to finish."""
        if len(data) > _MOST_SAMPLES or not 0 < size <= room or min(sizes, default=0) < 0 or sum(sizes) != len(data):
            raise ValueError(f"a dictionary of up to 1 MiB can be trained on up to {_MOST_SAMPLES // MIB} MiB")
        stream, zstd = _Stream(None, 0, 0), _zstd()
        self._charge(stream, 32 * MIB + 12 * len(data) + (850 * MIB if (level or 0) > 19 else 0))
        try:
            samples = [bytes(data[start:end]) for start, end in pairwise(accumulate(sizes, initial=0))]
            if level is None:
                made = self._system.aside(lambda: zstd.train_dict(samples, size))
            else:
                raw = zstd.ZstdDict(samples[0], is_raw=True)
                made = self._system.aside(lambda: zstd.finalize_dict(raw, samples[1:], size, level))
            return made.dict_content, {}
        finally:
            self._system.release(stream.charged)


def _piece(data: memoryview) -> bytes:
    if len(data) > _STEP:
        raise ValueError("too much input for one step")
    return bytes(data)


def _xz_dictionary(filters: Any) -> int:
    sizes = (each.get("dict_size") or _XZ_DICTIONARIES[min(each.get("preset", 6) & 0x1F, 9)] for each in filters)
    return max([MIB // 4, *map(int, sizes)])


def _dictionary(content: memoryview, use: str | None) -> Any:
    """`use` names the attribute of a ZstdDict that says how it is loaded."""
    if use is None:
        return None
    if len(content) > _MOST_DICTIONARY or use not in ("", "as_digested_dict", "as_undigested_dict", "as_prefix"):
        raise ValueError(f"a dictionary may hold up to {_MOST_DICTIONARY // MIB} MiB")
    dictionary = _zstd().ZstdDict(bytes(content), is_raw=True)
    return getattr(dictionary, use) if use else dictionary
