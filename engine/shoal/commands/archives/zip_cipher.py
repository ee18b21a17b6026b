"""The traditional cipher of zip archives, which is what `zip -P` uses."""

import zlib
from collections.abc import Iterable, Iterator
from functools import cache

from shoal.kernel import Process

HEADER = 12
"""So many bytes come first, the last of which tells a wrong password."""
_STEP = 1 << 13


@cache
def _crc_table() -> list[int]:
    return [zlib.crc32(bytes([byte]), 0xFFFFFFFF) ^ 0xFFFFFFFF for byte in range(256)]


class Cipher:
    def __init__(self, process: Process, password: bytes) -> None:
        self._process, self._keys = process, (0x12345678, 0x23456789, 0x34567890)
        for _ in self.stream([password], encrypting=True):
            pass

    def apply(self, data: bytes, encrypting: bool) -> bytes:
        (first, second, third), table, result = self._keys, _crc_table(), bytearray()
        for byte in data:
            seed = third & 0xFFFF | 2
            result.append(other := byte ^ (seed * (seed ^ 1) >> 8 & 0xFF))
            first = first >> 8 ^ table[(first ^ (byte if encrypting else other)) & 0xFF]
            second = (second + (first & 0xFF)) * 134775813 + 1 & 0xFFFFFFFF
            third = third >> 8 ^ table[(third ^ second >> 24) & 0xFF]
        self._keys = first, second, third
        return bytes(result)

    def stream(self, pieces: Iterable[bytes], encrypting: bool) -> Iterator[bytes]:
        for piece in pieces:
            for at in range(0, len(piece), _STEP):
                self._process.tick()
                yield self.apply(piece[at : at + _STEP], encrypting)
