"""Bytes and text. Text is UTF-8 with surrogate escapes, so any bytes come back as they were."""

from collections.abc import Callable
from operator import methodcaller

encode: Callable[[str], bytes] = methodcaller("encode", "utf-8", "surrogateescape")
decode: Callable[[bytes | bytearray], str] = methodcaller("decode", "utf-8", "surrogateescape")
