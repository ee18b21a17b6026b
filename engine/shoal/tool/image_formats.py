"""Whether bytes are a whole image of a kind that models take, and its size. No pixel is decoded."""

from __future__ import annotations

import re
import struct
import zlib
from collections.abc import Callable
from typing import NamedTuple

_MOST_INFLATED = 64 << 20  # past this, a PNG's checksums have to do
_PNG_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
_PNG_PASSES = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


class Damaged(ValueError):
    """It starts as an image does, and is not one."""


class Shape(NamedTuple):
    width: int
    height: int
    animated: bool = False


def _require(condition: object) -> None:
    if not condition:
        raise Damaged


def _png(data: bytes) -> Shape:
    _require(data[8:16] == b"\0\0\0\rIHDR")
    width, height, depth, colour, _, _, interlaced = struct.unpack_from(">IIBBBBB", data, 16)
    chunks: dict[bytes, list[bytes]] = {}
    at = 8
    while b"IEND" not in chunks:
        size, kind = struct.unpack_from(">I4s", data, at)
        end = at + 8 + size
        _require(struct.unpack_from(">I", data, end)[0] == zlib.crc32(data[at + 4 : end]))
        chunks.setdefault(kind, []).append(data[at + 8 : end])
        at = end + 4
    _require(depth in (1, 2, 4, 8, 16) and (colour != 3 or b"PLTE" in chunks))
    needed = 0
    for left, top, across, down in _PNG_PASSES if interlaced else [(0, 0, 1, 1)]:
        if columns := len(range(left, width, across)):
            needed += len(range(top, height, down)) * (1 + (columns * _PNG_CHANNELS[colour] * depth + 7) // 8)
    inflater, rest, needed = zlib.decompressobj(), b"".join(chunks[b"IDAT"]), min(needed, _MOST_INFLATED)
    while needed > 0:
        _require(piece := inflater.decompress(rest, 1 << 20))
        rest, needed = inflater.unconsumed_tail, needed - len(piece)
    return Shape(width, height)


def _jpeg(data: bytes) -> Shape:
    at, shape = 2, Shape(0, 0)
    while data[at : at + 2] != b"\xff\xda":
        start, marker, size = struct.unpack_from(">BBH", data, at)
        _require(start == 0xFF)
        if marker in _JPEG_FRAMES:
            height, width = struct.unpack_from(">HH", data, at + 5)
            shape = Shape(width, height)
        at += 1 if marker == 0xFF else 2 + size
    _require(data.find(b"\xff\xd9", at) >= 0)
    return shape


def _gif(data: bytes) -> Shape:
    def palette(flags: int) -> int:
        return 6 << (flags & 7) if flags & 0x80 else 0

    width, height, flags = struct.unpack_from("<HHB", data, 6)
    at, frames = 13 + palette(flags), 0
    while (kind := data[at : at + 1]) != b";":
        _require(kind in (b",", b"!"))
        frames += kind == b","
        at += 11 + palette(data[at + 9]) if kind == b"," else 2
        while data[at]:
            at += 1 + data[at]
        at += 1
    _require(frames)
    return Shape(width, height, frames > 1)


def _webp(data: bytes) -> Shape:
    size, kind = struct.unpack_from("<I4x4s", data, 4)
    _require(22 <= size <= len(data) - 8)
    if kind == b"VP8X":
        width, height = (1 + int.from_bytes(data[at : at + 3], "little") for at in (24, 27))
        return Shape(width, height, bool(data[20] & 2))
    if kind == b"VP8L":
        signature, bits = struct.unpack_from("<BI", data, 20)
        _require(signature == 0x2F)
        return Shape(1 + (bits & 0x3FFF), 1 + (bits >> 14 & 0x3FFF))
    _require(kind == b"VP8 " and data[23:26] == b"\x9d\x01\x2a")
    width, height = struct.unpack_from("<HH", data, 26)
    return Shape(width & 0x3FFF, height & 0x3FFF)


_FORMATS: dict[str, tuple[bytes, Callable[[bytes], Shape]]] = {
    "image/png": (rb"\x89PNG\r\n\x1a\n", _png),
    "image/jpeg": (rb"\xff\xd8\xff", _jpeg),
    "image/gif": (rb"GIF8[79]a", _gif),
    "image/webp": (rb"(?s)RIFF....WEBP", _webp),
}


def media_type_of(data: bytes) -> str | None:
    """By its first bytes."""
    return next((kind for kind, (signature, _) in _FORMATS.items() if re.match(signature, data)), None)


def shape_of(media_type: str, data: bytes) -> Shape:
    try:
        shape = _FORMATS[media_type][1](data)
    except (struct.error, zlib.error, LookupError):
        raise Damaged from None
    _require(shape.width and shape.height)
    return shape
