"""Small images, for the tests of what is shown to a model."""

import struct
import zlib
from base64 import b64decode, b64encode


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(width=2, height=1, *, pixels=None, interlaced=False, padding=0):
    """Black, in 8 bits of grey."""
    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, interlaced)
    pixels = bytes((1 + width) * height) if pixels is None else pixels
    chunks = {b"IHDR": header, b"paDd": bytes(padding), b"IDAT": zlib.compress(pixels), b"IEND": b""}
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in chunks.items())


def drawing(path, data=None):
    """A command that makes the file."""
    return f"base64 -d <<< {b64encode(data or png()).decode()} > {path}"


# Each is 2 by 1.
JPEG = b64decode(
    "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAP"
    + "/" * 86
    + "wAALCAABAAIBAREA/8QAFAABAAAAAAAAAAAAAAAAAAAAA//EABQQAQAAAAAAAAAAAAAAAAAAAAD/2gAIAQEAAD8AN//Z"
)
GIF = b64decode("R0lGODdhAgABAIEAAAAAAAAAAAAAAAAAACwAAAAAAgABAAAIBQABAAgIADs=")
ANIMATED_GIF = GIF[:-1] + GIF[GIF.index(b",") :]
WEBP = b64decode("UklGRiQAAABXRUJQVlA4IBgAAAAwAQCdASoCAAEAAUAmJaQAA3AA/v02aAA=")
LOSSLESS_WEBP = b64decode("UklGRhoAAABXRUJQVlA4TA4AAAAvAQAAAAcQEf0PRET/Aw==")
