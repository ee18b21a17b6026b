"""Bytes and text. Text is UTF-8 with surrogate escapes, so any bytes come back as they were."""

import codecs
from collections.abc import Callable
from operator import methodcaller

encode: Callable[[str], bytes] = methodcaller("encode", "utf-8", "surrogateescape")
_STEP = 1 << 20


def decode(data: bytes | bytearray) -> str:
    return data.decode("utf-8", "surrogateescape") if len(data) <= _STEP else _decode_long(data)


def _decode_long(data: bytes | bytearray) -> str:
    """Each escape is slow, so a text that needs any goes in steps, between which other threads can run."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    return "".join(
        [decoder.decode(data[at : at + _STEP], at + _STEP >= len(data)) for at in range(0, len(data), _STEP)]
    )
