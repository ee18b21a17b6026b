"""What `echo` prints, and the backslash escapes that it shares with `printf`."""

import re
from collections.abc import Callable, Sequence

_LETTERS = dict(zip("abeEfnrtv\\", "\a\b\x1b\x1b\f\n\r\t\v\\", strict=True))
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
    from shoal_grammar.escapes import decode_ansi_c

    return decode_ansi_c(f"\\U{code:08x}")


def echo_text(arguments: Sequence[str], escapes: bool, tick: Callable[[], None], dialect: str = ECHO) -> str:
    """The output of `echo` for these arguments, options included."""
    ending = "\n"
    skipped = 0
    for argument in arguments:
        if len(argument) < 2 or argument[0] != "-" or argument[1:].strip("neE"):
            break
        skipped += 1
        if "n" in argument:
            ending = ""
        if letters := argument.replace("n", "")[1:]:
            escapes = letters[-1] == "e"
    if not escapes:
        return " ".join(arguments[skipped:]) + ending
    words = []
    for argument in arguments[skipped:]:
        word, cut = decode_escapes(argument, dialect, tick)
        words.append(word)
        if cut:
            return " ".join(words)
    return " ".join(words) + ending
