"""Snapshots with a good checksum around any body, made from the format's description alone."""

import hashlib
import struct
import zlib


def record(kind, payload):
    return struct.pack(">cI", kind, len(payload)) + payload


def sealed(body):
    packed = zlib.compress(body, 1)
    prefix = struct.pack(">8sIQQ", b"\x89shoal\r\n", 1, len(packed), len(body))
    return prefix + hashlib.sha256(prefix + packed).digest() + packed


def unsealed(data):
    return zlib.decompress(data[60:])
