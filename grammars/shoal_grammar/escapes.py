"""Decodes the backslash escapes of `$'...'`."""

import re
from collections.abc import Callable

_ESCAPE = (
    r"(?s)\\(?:([0-7]{1,3})|x\{([0-9a-fA-F]*)\}?|x([0-9a-fA-F]{1,2})"
    r"|u([0-9a-fA-F]{1,4})|U([0-9a-fA-F]{1,8})|c(\\\\|.)|(.))"
)
_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


def decode_ansi_c(text: str, tick: Callable[[], None] | None = None) -> str:
    """What `$'text'` stands for. As in bash, a NUL ends it."""
    if "\\" not in text:
        return text

    def decode(match: re.Match[str]) -> str:
        if tick is not None:
            tick()
        return _decode_one(match)

    decoded = re.sub(_ESCAPE, decode, text).partition("\0")[0]
    # Bytes that were written one by one may spell a character together.
    return (
        decoded if decoded.isascii() else decoded.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
    )


def _decode_one(match: re.Match[str]) -> str:
    octal, braced, hexadecimal, short, long, control, letter = match.groups()
    if letter is not None:
        return _LETTERS.get(letter, match[0])
    if control is not None:
        first, *rest = control[0].encode("utf-8", "surrogateescape")
        return _from_bytes(bytes([0x7F if control == "?" else first & 0x1F, *rest]))
    if short or long:
        return _from_bytes(_encode_code_point(int(short or long, 16)))
    return _from_bytes(bytes([(int(octal, 8) if octal else int(hexadecimal or braced[-2:] or "0", 16)) & 0xFF]))


def _from_bytes(data: bytes) -> str:
    return data.decode("ascii", "surrogateescape")


def _encode_code_point(code: int) -> bytes:
    """UTF-8 as first defined, since bash encodes surrogates and numbers past the end of Unicode too."""
    if code < 0x80:
        return bytes([code])
    for size in range(2, 7):
        if code < 1 << (5 * size + 1):
            tail = [0x80 | (code >> shift) & 0x3F for shift in range(6 * (size - 2), -1, -6)]
            return bytes([(0xFF00 >> size) & 0xFF | code >> 6 * (size - 1), *tail])
    return b""
