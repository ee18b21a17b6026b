"""The bytes that a terminal sends for keys and pastes."""

from __future__ import annotations

import re
from collections.abc import Iterable

from shoal.text.codec import encode

_PLAIN = {"enter": "\r", "return": "\r", "tab": "\t", "space": " ", "esc": "\x1b", "escape": "\x1b"}
_PLAIN |= {"backspace": "\x7f", "bspace": "\x7f", "btab": "\x1b[Z"}
_LETTERED = {"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}
_FUNCTION = {"f1": "P", "f2": "Q", "f3": "R", "f4": "S"}
_NUMBERED = {"insert": 2, "delete": 3, "pageup": 5, "pagedown": 6, "f5": 15, "f6": 17, "f7": 18, "f8": 19, "f9": 20}
_NUMBERED |= {"f10": 21, "f11": 23, "f12": 24}
_MODIFIER = re.compile(r"(?:(c|ctrl|control)|(m|alt|meta)|(s|shift))[-+](?=.)|(\^)(?=.$)", re.IGNORECASE)


def encode_keys(keys: Iterable[str]) -> bytes:
    """Names such as "Enter", "Up", "F5", "C-c", "ctrl+d", "^Z" and "M-x", as xterm sends them. Other text is typed."""
    if isinstance(keys, str):
        keys = [keys]
    return encode("".join(map(_key, keys)))


def _key(key: str) -> str:
    name, control, alt, shift = key, False, False, False
    while modifier := _MODIFIER.match(name):
        control, alt, shift = (
            control or bool(modifier[1] or modifier[4]),
            alt or bool(modifier[2]),
            shift or bool(modifier[3]),
        )
        name = name[modifier.end() :]
    folded, code = name.lower(), 1 + shift + 2 * alt + 4 * control
    if letter := _LETTERED.get(folded) or _FUNCTION.get(folded):
        return f"\x1b[1;{code}{letter}" if code > 1 else f"\x1b{'O' if folded in _FUNCTION else '['}{letter}"
    if folded in _NUMBERED:
        return f"\x1b[{_NUMBERED[folded]}{f';{code}' if code > 1 else ''}~"
    if folded not in _PLAIN and len(name) != 1:
        return key
    text = _PLAIN["btab"] if shift and folded == "tab" else _PLAIN.get(folded) or (name.upper() if shift else name)
    if control:
        if not re.fullmatch(r"[@-_a-z ?]", text):
            raise ValueError(f"{key!r} is not a key that a terminal can send")
        text = "\x7f" if text == "?" else chr(ord(text) & 0x1F)
    return "\x1b" * alt + text


def encode_hex(values: Iterable[str]) -> bytes:
    """Bytes written as "1b", "0x0d" or "1b5b41"."""
    text = values if isinstance(values, str) else " ".join(values)
    try:
        return b"".join(bytes.fromhex(word.removeprefix("0x").zfill(2)) for word in text.lower().split())
    except ValueError:
        raise ValueError(f"{text[:80]!r} is not hexadecimal bytes, such as '1b 5b 41'") from None


def encode_paste(text: str, *, bracketed: bool = True) -> bytes:
    """A bracketed paste. Escapes are dropped from the text, which could otherwise end the paste early."""
    if bracketed:
        text = "\x1b[200~" + text.replace("\x1b", "") + "\x1b[201~"
    return encode(text)
