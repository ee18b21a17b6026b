"""Backslash escapes, as C writes them and as `echo` and `printf` read them."""

import re
from collections.abc import Callable

from shoal.text.codec import encode
from shoal_grammar.escapes import decode_ansi_c

_CONTROLS = dict(zip("abeEfnrtv", "\a\b\x1b\x1b\f\n\r\t\v", strict=True))


def controls(letters: str) -> dict[str, str]:
    """The control characters by their letters. Each language knows its own few."""
    return {letter: _CONTROLS[letter] for letter in letters}


_NAMES = {char: letter for letter, char in controls("abfnrtv").items()}
_LETTERS = {**_CONTROLS, "\\": "\\"}
_NUMERIC = r"x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}"

# The three dialects differ in how they spell an octal byte.
ECHO = rf"(?s)\\(0[0-7]{{0,3}}|{_NUMERIC}|.)"
ARGUMENT = rf"(?s)\\(0[0-7]{{0,3}}|[1-7][0-7]{{0,2}}|{_NUMERIC}|.)"
FORMAT = rf"(?s)\\([0-7]{{1,3}}|{_NUMERIC}|[^%])"


def decode_escapes(text: str, dialect: str, tick: Callable[[], None]) -> tuple[str, bool]:
    """The text with its escapes decoded, and whether a `\\c` cut it short."""
    if "\\" not in text:
        return text, False
    pieces = []
    position = 0
    for match in re.finditer(dialect, text):
        tick()
        pieces.append(text[position : match.start()])
        position = match.end()
        code = match[1]
        if code in _LETTERS:
            pieces.append(_LETTERS[code])
        elif code == "c" and dialect != FORMAT:
            return "".join(pieces), True
        elif code in "'\"?" and dialect == FORMAT:
            pieces.append(code)
        elif code[0] in "uU" and len(code) > 1:
            pieces.append(_character(int(code[1:], 16)))
        elif code[0] == "x" and len(code) > 1:
            pieces.append(_byte(int(code[1:], 16)))
        elif code[0] == "0" or (code[0] in "1234567" and dialect != ECHO):
            pieces.append(_byte(int(code, 8) & 0xFF))
        else:
            pieces.append(match[0])
    pieces.append(text[position:])
    return "".join(pieces), False


def _byte(value: int) -> str:
    return chr(value if value < 0x80 else 0xDC00 + value)


def _character(code: int) -> str:
    if code < 0xD800 or 0xE000 <= code <= 0x10FFFF:
        return chr(code)

    return decode_ansi_c(f"\\U{code:08x}")


def octal(char: str) -> str:
    return "".join(f"\\{byte:03o}" for byte in encode(char))


def c_escape(char: str) -> str:
    """A character that cannot be shown, as C would write it."""
    return "\\" + _NAMES[char] if char in _NAMES else octal(char)


def octal_escaped(name: str) -> str:
    """A file name on one line, as file and tree show it."""
    if name.isprintable():
        return name
    name = name if len(name) <= 8192 else name[:8192] + "..."  # No file has such a name.
    return name.translate({ord(char): octal(char) for char in set(name) if not char.isprintable()})
