"""The low-level half of `lzma`."""

from _shoal import codecs as _codecs  # type: ignore[import-not-found]

CHECK_NONE, CHECK_CRC32, CHECK_CRC64, CHECK_SHA256, CHECK_ID_MAX, CHECK_UNKNOWN = 0, 1, 4, 10, 15, 16
FILTER_LZMA1, FILTER_LZMA2 = 0x4000000000000001, 0x21
FILTER_DELTA, FILTER_X86, FILTER_POWERPC, FILTER_IA64, FILTER_ARM, FILTER_ARMTHUMB, FILTER_SPARC = range(3, 10)
FORMAT_AUTO, FORMAT_XZ, FORMAT_ALONE, FORMAT_RAW = range(4)
MF_HC3, MF_HC4, MF_BT2, MF_BT3, MF_BT4 = 0x03, 0x04, 0x12, 0x13, 0x14
MODE_FAST, MODE_NORMAL = 1, 2
PRESET_DEFAULT, PRESET_EXTREME = 6, 1 << 31


class LZMAError(Exception):
    """Call to liblzma failed."""


_codecs.ERRORS["LZMAError"] = LZMAError


class LZMACompressor(_codecs.OneShotCompressor):  # type: ignore[misc]
    def __init__(self, format: int = FORMAT_XZ, check: int = -1, preset: object = None, filters: object = None) -> None:
        self._open("xz_compressor", format, check, preset, filters)


class LZMADecompressor(_codecs.Decompressor):  # type: ignore[misc]
    _ENDED = "Already at end of stream"

    def __init__(self, format: int = FORMAT_AUTO, memlimit: object = None, filters: object = None) -> None:
        self._open("xz_decompressor", format, memlimit, filters)
        self._check = CHECK_NONE if format in (FORMAT_ALONE, FORMAT_RAW) else CHECK_UNKNOWN

    check = property(lambda self: self._check)


def is_check_supported(check_id: int, /) -> bool:
    return check_id in (CHECK_NONE, CHECK_CRC32, CHECK_CRC64, CHECK_SHA256)


def _encode_filter_properties(filter: object, /) -> bytes:
    return bytes(_codecs.ask("xz_properties", filter, room=64)[0])


def _decode_filter_properties(filter_id: int, encoded_props: bytes, /) -> object:
    return _codecs.ask("xz_filter", filter_id, data=encoded_props)[1]["filter"]
