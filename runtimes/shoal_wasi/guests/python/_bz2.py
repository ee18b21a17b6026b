"""The low-level half of `bz2`."""

from _shoal.codecs import Decompressor, OneShotCompressor  # type: ignore[import-not-found]


class BZ2Compressor(OneShotCompressor):  # type: ignore[misc]
    def __init__(self, compresslevel: int = 9, /) -> None:
        self._open("bz2_compressor", compresslevel)


class BZ2Decompressor(Decompressor):  # type: ignore[misc]
    def __init__(self) -> None:
        self._open("bz2_decompressor")
