"""Paths and other names as git orders, checks and quotes them."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from shoal.text.codec import decode, encode
from shoal.text.escapes import c_escape
from shoal.text.quoting import backslashed

# Every spelling that some filesystem would take for .git, since what is checked out may be written to the host.
_UNSAFE = re.compile(r"(?:^|[/\\])(?:\.git|git~1)[ .]*+(?:[/\\:]|\Z)|(?:^|/)\.{0,2}(?:/|\Z)|\0", re.IGNORECASE)
_INVISIBLE = dict.fromkeys([*range(0x200C, 0x2010), *range(0x202A, 0x202F), *range(0x206A, 0x2070), 0xFEFF])
_BAD_REF = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|(?:^|/)(?:[./]|\Z)|\.lock(?:/|\Z)|\.\Z|^@\Z")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)", re.DOTALL)
_CONTROLS = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True))
QUOTED = r'"(?:[^"\\]|\\.)*+"'
LONGEST_PATH = 4096


def in_order(paths: Iterable[str]) -> list[str]:
    """By their bytes."""
    listed = list(paths)
    listed.sort(key=None if all(map(str.isascii, listed)) else encode)
    return listed


def is_safe_path(path: str) -> bool:
    """Whether it stays in the work tree and out of `.git`."""
    return len(path) < LONGEST_PATH and not _UNSAFE.search(path if path.isascii() else path.translate(_INVISIBLE))


def is_ref_name(name: str) -> bool:
    return len(name) < LONGEST_PATH and not _BAD_REF.search(name)


def folders_above(path: str) -> Iterator[str]:
    """From the nearest up, without the top."""
    while path := path.rpartition("/")[0]:
        yield path


def relative(path: str, prefix: str) -> str:
    """A path from the top of the work tree, as seen from the folder `prefix`, which ends in a slash."""
    if path.startswith(prefix):
        return path[len(prefix) :] or "./"
    return posixpath.relpath("/" + path, "/" + prefix) + ("/" if path.endswith("/") else "")


def quoted(path: str, ascii_only: bool = True, spaces: bool = False) -> str:
    text = backslashed(path, '"')
    if not (text.isascii() and text.isprintable()):
        unusual = (char for char in set(text) if char < " " or char == "\x7f" or (ascii_only and char > "\x7f"))
        text = text.translate({ord(char): c_escape(char) for char in unusual})
    return path if text == path and not (spaces and " " in path) else f'"{text}"'


def unquoted(text: str) -> str:
    def byte(found: re.Match[bytes]) -> bytes:
        return bytes([int(found[1], 8) if len(found[1]) == 3 else _CONTROLS.get(found[1][0], found[1][0])])

    return decode(_ESCAPE.sub(byte, encode(text[1:-1]))) if len(text) > 1 and text[0] == text[-1] == '"' else text


def as_arguments(words: Iterable[str]) -> str:
    """Each quoted for the shell, after a space."""
    return "".join(" '" + re.sub(r"['!]", r"'\\\g<0>'", word) + "'" for word in words)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"
