"""The low-level half of `compression.zstd`."""

from typing import Any, NoReturn

from _shoal import codecs  # type: ignore[import-not-found]

_major, _minor, _release = codecs.ask("zstd_version")[1]["version"]
zstd_version, zstd_version_number = f"{_major}.{_minor}.{_release}", _major * 10000 + _minor * 100 + _release
ZSTD_CLEVEL_DEFAULT, ZSTD_DStreamOutSize = 3, 1 << 17
ZSTD_c_compressionLevel, ZSTD_c_windowLog, ZSTD_c_hashLog, ZSTD_c_chainLog, ZSTD_c_searchLog = range(100, 105)
ZSTD_c_minMatch, ZSTD_c_targetLength, ZSTD_c_strategy = range(105, 108)
ZSTD_c_enableLongDistanceMatching, ZSTD_c_ldmHashLog, ZSTD_c_ldmMinMatch = range(160, 163)
ZSTD_c_ldmBucketSizeLog, ZSTD_c_ldmHashRateLog = 163, 164
ZSTD_c_contentSizeFlag, ZSTD_c_checksumFlag, ZSTD_c_dictIDFlag = range(200, 203)
ZSTD_c_nbWorkers, ZSTD_c_jobSize, ZSTD_c_overlapLog = range(400, 403)
ZSTD_d_windowLogMax = 100
ZSTD_fast, ZSTD_dfast, ZSTD_greedy, ZSTD_lazy, ZSTD_lazy2, ZSTD_btlazy2, ZSTD_btopt = range(1, 8)
ZSTD_btultra, ZSTD_btultra2 = 8, 9

_FRAME, _DICTIONARY = b"\x28\xb5\x2f\xfd", b"\x37\xa4\x30\xec"
_USES = ("as_digested_dict", "as_undigested_dict", "as_prefix")
_LONGEST_HEADER = 18
_parameter_types: list[type] = []


class ZstdError(Exception):
    """An error occurred in the zstd library."""

    __module__ = "compression.zstd"


codecs.ERRORS["ZstdError"] = ZstdError


class ZstdDict:
    def __init__(self, dict_content: Any, /, *, is_raw: bool = False) -> None:
        self.dict_content = content = bytes(codecs.bytes_of(dict_content))
        if len(content) < 8:
            raise ValueError("Zstandard dictionary content too short (must have at least eight bytes)")
        self.dict_id = int.from_bytes(content[4:8], "little") if content.startswith(_DICTIONARY) else 0
        if not (is_raw or self.dict_id):
            raise ValueError("invalid Zstandard dictionary")

    as_digested_dict = property(lambda self: (self, 0))
    as_undigested_dict = property(lambda self: (self, 1))
    as_prefix = property(lambda self: (self, 2))

    def __len__(self) -> int:
        return len(self.dict_content)

    def __repr__(self) -> str:
        return f"<ZstdDict dict_id={self.dict_id} dict_size={len(self)}>"


def _dictionary(given: Any) -> tuple[str | None, bytes]:
    if given is None:
        return None, b""
    if isinstance(given, ZstdDict):
        return "", given.dict_content
    if isinstance(given, tuple) and len(given) == 2 and isinstance(given[0], ZstdDict) and given[1] in range(3):
        return _USES[given[1]], given[0].dict_content
    raise TypeError("zstd_dict argument should be a ZstdDict object.")


def _pairs(options: Any, compressing: bool) -> list[tuple[int, int]] | None:
    if not isinstance(options, dict | None):
        raise TypeError(f"argument 'options' must be dict, not {type(options).__name__}")
    for key in options or ():
        if isinstance(key, _parameter_types[compressing]):
            kind = "compression" if compressing else "decompression"
            raise TypeError(f"{kind} options dictionary key must not be a {type(key).__name__} attribute")
    return None if options is None else list(options.items())


class ZstdCompressor(codecs.Compressor):  # type: ignore[misc]
    CONTINUE, FLUSH_BLOCK, FLUSH_FRAME = range(3)
    last_mode = FLUSH_FRAME

    def __init__(self, level: int | None = None, options: Any = None, zstd_dict: Any = None) -> None:
        use, content = _dictionary(zstd_dict)
        self._open("zstd_compressor", level, _pairs(options, True), use, data=content)

    def compress(self, data: Any, mode: int = CONTINUE) -> bytes:
        if mode not in range(3):
            _wrong_mode("one of ZstdCompressor.CONTINUE, ZstdCompressor.FLUSH_BLOCK, ZstdCompressor.FLUSH_FRAME.")
        with self._lock:
            view = codecs.bytes_of(data)
            if mode == self.last_mode == self.FLUSH_FRAME:  # A frame that is given whole has its size in its header.
                self.set_pledged_input_size(len(view))
            self.last_mode = self.CONTINUE
            return bytes(self._feed(view) + (self.flush(mode) if mode else b""))

    def flush(self, mode: int = FLUSH_FRAME) -> bytes:
        if mode not in (self.FLUSH_BLOCK, self.FLUSH_FRAME):
            _wrong_mode("ZstdCompressor.FLUSH_FRAME or ZstdCompressor.FLUSH_BLOCK.")
        with self._lock:
            self.last_mode = mode
            return bytes(self._output("flush", mode))

    def set_pledged_input_size(self, size: int | None, /) -> None:
        codecs.ask("pledge", self._number, size)


def _wrong_mode(choices: str) -> NoReturn:
    raise ValueError(f"mode argument wrong value, it should be {choices}")


class ZstdDecompressor(codecs.Decompressor):  # type: ignore[misc]
    _ENDED = "Already at the end of a Zstandard frame."

    def __init__(self, zstd_dict: Any = None, options: Any = None) -> None:
        use, content = _dictionary(zstd_dict)
        self._open("zstd_decompressor", _pairs(options, False), use, data=content)


def set_parameter_types(c_parameter_type: type, d_parameter_type: type) -> None:
    _parameter_types[:] = c_parameter_type, d_parameter_type


def get_param_bounds(parameter: int, is_compress: bool) -> tuple[int, ...]:
    return tuple(codecs.ask("zstd_bounds", parameter, is_compress)[1]["bounds"])


def get_frame_info(frame_buffer: Any) -> tuple[int | None, ...]:
    return tuple(codecs.ask("zstd_frame", data=codecs.bytes_of(frame_buffer)[:_LONGEST_HEADER])[1]["frame"])


def get_frame_size(frame_buffer: Any) -> int:
    """From the headers of the frame and of its blocks, as RFC 8878 lays them out."""
    data = codecs.bytes_of(frame_buffer)
    end = len(data) + 1
    if len(data) >= 8 and data[0] >> 4 == 5 and data[1:4] == b"\x2a\x4d\x18":
        end = 8 + int.from_bytes(data[4:8], "little")
    elif len(data) > 4 and data[:4] == _FRAME:
        flags, last = data[4], False
        single = flags >> 5 & 1
        end = 5 + (not single) + (0, 1, 2, 4)[flags & 3] + (single, 2, 4, 8)[flags >> 6]
        while not last and end <= len(data):
            header = int.from_bytes(data[end : end + 3], "little")
            end, last = end + 3 + (1 if header >> 1 & 3 == 1 else header >> 3), bool(header & 1)
        end += 4 if flags & 4 else 0
    if end > len(data):
        raise ZstdError("Error when finding the compressed size of a Zstandard frame: it is not a whole frame.")
    return end


def train_dict(samples_bytes: bytes, samples_sizes: tuple[int, ...], dict_size: int, /) -> bytes:
    return bytes(codecs.ask("zstd_train", samples_sizes, dict_size, None, data=samples_bytes, room=1 << 20)[0])


def finalize_dict(content: bytes, samples: bytes, sizes: tuple[int, ...], dict_size: int, level: int, /) -> bytes:
    request = "zstd_train", (len(content), *sizes), dict_size, level
    return bytes(codecs.ask(*request, data=content + samples, room=1 << 20)[0])
