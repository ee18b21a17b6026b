"""An exact replacement in a file's bytes. Whatever it was not asked to change stays, line ends included."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from difflib import SequenceMatcher

_LINE_END = re.compile(rb"\r?\n")
_BARE_NEWLINE = re.compile(rb"(?<!\r)\n")


class NotOnce(ValueError):
    """The old text is not there, or is there several times."""

    def __init__(self, message: str, count: int) -> None:
        super().__init__(message)
        self.count = count


def replaced(path: str, data: bytes, old: bytes, new: bytes, *, every: bool, most: int) -> tuple[bytes, int]:
    """The new content, and the number of replacements. An `old` with a carriage return takes both texts literally."""
    literal = b"\r" in old or b"\r\n" not in data or b"\n" not in old + new
    pattern = re.compile(b"" if literal else rb"\r?\n".join(map(re.escape, old.split(b"\n"))))
    count = 0 if not old else data.count(old) if literal else sum(1 for _ in pattern.finditer(data))
    if count > 1 and not every and data.count(old) == 1:  # only its line ends tell it from the others
        pattern, count = re.compile(rb"\r?" + re.escape(old) if old[:1] == b"\n" else re.escape(old)), 1
    if count == 0:
        raise NotOnce(f"old_string is not in {path}. Read the file, and copy the text exactly.", 0)
    if count > 1 and not every:
        raise NotOnce(f"old_string is in {path} {count} times. Add context, or set replace_all.", count)
    if len(data) + count * (len(new) - len(old)) > most:
        raise ValueError("The result would be too large for this tool. Use sed.")
    if literal:
        result = data.replace(old, new)
    else:
        replacements = _replacements(data, pattern, old, new)
        result = pattern.sub(lambda _: next(replacements), data)
    if data.startswith(BOM_UTF8) and not result.startswith(BOM_UTF8) and old != BOM_UTF8:
        result = BOM_UTF8 + result
    return result, count


def _replacements(data: bytes, pattern: re.Pattern[bytes], old: bytes, new: bytes) -> Iterator[bytes]:
    """For each match, `new` with the line ends that the file has there."""
    lines = _BARE_NEWLINE.split(new)
    origins = _origins(old.split(b"\n"), lines)
    last_newline, newline = data.rfind(b"\n"), -1
    for match in pattern.finditer(data):
        ends = _LINE_END.findall(match[0])
        if not old.endswith(b"\n"):
            if newline < min(match.end(), last_newline):
                newline = data.find(b"\n", min(match.end(), last_newline))
            ends.append(b"\r\n" if data[newline - 1 : newline] == b"\r" else b"\n")
        ended = (line + ends[min(origin, len(ends) - 1)] for line, origin in zip(lines[:-1], origins, strict=False))
        yield b"".join(ended) + lines[-1]


def _origins(old: list[bytes], new: list[bytes]) -> list[int]:
    """For each new line, the old one that it is, replaces or follows."""
    return [
        max(min(start + offset, end - 1), 0)
        for _, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
        for offset in range(new_end - new_start)
    ]
