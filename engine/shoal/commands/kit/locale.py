"""Whether a process sees characters or bytes, and how wide characters are."""

from __future__ import annotations

from collections import Counter

from shoal.kernel import Process
from shoal.text.codec import decode, encode
from shoal.text.pacing import SLICE

CLASSES = {
    "alpha": "AZaz",
    "digit": "09",
    "alnum": "09AZaz",
    "upper": "AZ",
    "lower": "az",
    "space": "\t\r  ",
    "blank": "\t\t  ",
    "punct": "!/:@[`{~",
    "print": " ~",
    "graph": "!~",
    "cntrl": "\x00\x1f\x7f\x7f",
    "xdigit": "09AFaf",
    "word": "09AZ__az",
    "ascii": "\x00\x7f",
}
"""The ASCII members of each named class, as pairs of first and last."""


class Charset:
    """Converts between bytes and text without loss. In the C locale each byte is one character."""

    __slots__ = ("codec", "utf8")

    def __init__(self, codec: str) -> None:
        self.codec, self.utf8 = codec, codec == "utf-8"

    def decode(self, data: bytes) -> str:
        return decode(data) if len(data) > SLICE and self.utf8 else data.decode(self.codec, "surrogateescape")

    def encode(self, text: str) -> bytes:
        return text.encode(self.codec, "surrogateescape")

    def from_argument(self, text: str) -> str:
        """An argument or a file name, as this charset would have read it. It also joins escaped bytes up."""
        return text if text.isascii() else self.decode(encode(text))

    def to_argument(self, text: str) -> str:
        return text if text.isascii() else decode(self.encode(text))

    def byte(self, value: int) -> str:
        return chr(0xDC00 + value if value > 127 and self.utf8 else value)


UTF8, BYTES = Charset("utf-8"), Charset("latin-1")


def charset_of(process: Process) -> Charset:
    env = process.env
    return BYTES if (env.get("LC_ALL") or env.get("LC_CTYPE") or env.get("LANG")) in ("C", "POSIX") else UTF8


def display_width(text: str) -> int:
    """Terminal columns: two for East Asian wide characters, none for combining marks and controls."""
    if text.isascii() and text.isprintable():
        return len(text)
    from wcwidth import wcwidth  # its tables are slow to load

    counts = Counter(text) if len(text) > 64 else {char: text.count(char) for char in set(text)}
    return sum(count * max(wcwidth(char), 0) for char, count in counts.items() if not "\ud800" <= char <= "\udfff")
