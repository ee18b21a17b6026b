"""Reads patches in the unified, context and normal formats, with git's extended headers."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from shoal.commands.kit import Failure, decode
from shoal.text.escapes import FORMAT, decode_escapes

_RANGE = rb"([0-9]{1,15})(?:,([0-9]{1,15}))?"
_UNIFIED = re.compile(rb"@@ -%b \+%b ?@+(.*)" % (_RANGE, _RANGE))
_NORMAL = re.compile(rb"%b([acd])%b\r?\n" % (_RANGE, _RANGE))
_CONTEXT = re.compile(rb"(?:\*\*\*|---) %b" % _RANGE)
_NAME = r'("(?:[^"\\]|\\.)*+"|[^\t ]++)'
_LONGEST_HEADER, _DEEPEST_INDENT = 1 << 16, 200
_REVERSED = {b" ": b" ", b"+": b"-", b"-": b"+"}


class Hunk(NamedTuple):
    """The starts count from 0. Each line has its mark: a space, - or +."""

    old_start: int
    new_start: int
    lines: list[tuple[bytes, bytes]]
    heading: bytes = b""

    def side(self, without: bytes) -> list[bytes]:
        return [text for mark, text in self.lines if mark != without]

    def reversed(self) -> "Hunk":
        lines: list[tuple[bytes, bytes]] = []
        added = []
        for mark, text in (*self.lines, (b" ", b"")):
            if mark == b"-":
                added.append((b"+", text))
            else:
                lines += added * (mark == b" ") + [(_REVERSED[mark], text)]
                added = [] if mark == b" " else added
        return Hunk(self.new_start, self.old_start, lines[:-1], self.heading)


class FilePatch:
    """The changes to one file. Each list is of the old side, then the new."""

    def __init__(self) -> None:
        self.names, self.stamps = ["", ""], ["", ""]
        self.absent = [False, False]
        self.modes: list[int | None] = [None, None]
        self.index = self.operation = ""  # `operation` is git's: rename, copy or binary
        self.git = False
        self.indent = 0  # the columns before each line, as when it was quoted in a message
        self.leading: list[bytes] = []
        self.first_line = 0  # of the first hunk
        self.hunks: list[Hunk] = []

    def reverse(self) -> None:
        for pair in (self.names, self.stamps, self.absent, self.modes):
            pair.reverse()
        self.hunks = [hunk.reversed() for hunk in self.hunks]

    def name(self, side: int, text: str) -> None:
        found = re.match(_NAME, text := text.lstrip(" "))
        name = text.partition("\t")[0].rstrip(" ") if "\t" in text and text[0] != '"' else found[0] if found else ""
        self.stamps[side] = text[len(name) :]
        self.absent[side] |= name == "/dev/null" or bool(
            re.match(r"\s*(1970-01-01 00:00:00|Thu Jan  1 00:00:00 1970)", self.stamps[side])
        )
        if name != "/dev/null":
            self.names[side] = _unquoted(name)


class Malformed(Failure):
    """A hunk of this patch cannot be read."""

    def __init__(self, message: str, patch: FilePatch) -> None:
        super().__init__(message)
        self.patch = patch


def _unquoted(name: str) -> str:
    return decode_escapes(name[1:-1], FORMAT, lambda: None)[0] if name[:1] == '"' else name


def _margin(line: bytes, most: int) -> tuple[int, int]:
    """The bytes and the columns of its indentation, which may be a shell archive's X."""
    length = columns = 0
    while columns < most and line[length : length + 1] in (b" ", b"\t", b"X"):
        columns, length = (columns + 8) & ~7 if line[length] == 9 else columns + 1, length + 1
    return length, columns


class PatchReader:
    def __init__(self, lines: list[bytes], tick: Callable[[], object] = bool) -> None:
        self.lines, self.at, self.tick = lines, 0, tick
        self.indent = 0

    def _peek(self, ahead: int = 0) -> bytes:
        line = b"".join(self.lines[self.at + ahead : self.at + ahead + 1])
        return line[_margin(line, self.indent)[0] :] if self.indent else line

    def _malformed(self) -> Failure:
        line = self._peek() or b" \n"
        return Failure(f"**** malformed patch at line {min(self.at + 1, len(self.lines))}: {decode(line)}")

    def _starts_hunk(self) -> bool:
        line = self._peek()
        if line.startswith(b"********"):
            return self._peek(1).startswith(b"*** ")
        return bool(line.startswith(b"@@ -") or (_NORMAL.fullmatch(line) and self._peek(1)[:2] in (b"< ", b"> ")))

    def __iter__(self) -> Iterator[FilePatch]:
        patch = FilePatch()
        while self.at < len(self.lines):
            self.indent = _margin(self.lines[self.at], _DEEPEST_INDENT)[1]
            if self._starts_hunk():
                patch.first_line, patch.indent = self.at + 1, self.indent
                self._hunks(patch)
            elif not (patch.git and self._peek().startswith(b"diff --git ")):
                self._header(patch)
                continue
            yield patch
            patch = FilePatch()
        if patch.git:
            yield patch

    def _hunks(self, patch: FilePatch) -> None:
        readers = {b"@": self._unified, b"*": self._context}
        try:
            while self._starts_hunk():
                patch.hunks.append(readers.get(self._peek()[:1], self._normal)())
        except Failure as failure:
            raise Malformed(str(failure), patch) from None

    def _header(self, patch: FilePatch) -> None:
        self.tick()
        patch.leading.append(self._peek())
        line = decode(self._peek()[:_LONGEST_HEADER]).rstrip("\r\n")
        self.at += 1
        if line.startswith(("--- ", "+++ ", "*** ")):
            after_context_header = line[0] == "-" and b"".join(patch.leading[-2:-1]).startswith(b"*** ")
            patch.name(line[0] == "+" or after_context_header, line[4:])
        elif line.startswith("Index:"):
            patch.index = line[6:].strip()
        elif found := re.fullmatch(f"diff --git {_NAME} {_NAME}", line):
            patch.git, patch.names = True, [_unquoted(found[1]), _unquoted(found[2])]
        elif patch.git and (found := re.fullmatch("(old|new|deleted file|new file) mode ([0-7]{6})", line)):
            side = found[1].startswith("new")
            patch.modes[side] = int(found[2], 8)
            patch.absent[not side] = found[1].endswith("file")
        elif patch.git and (found := re.fullmatch(r"index \w+\.\.\w+ (120000)", line)):
            patch.modes = [int(found[1], 8)] * 2
        elif patch.git and (found := re.match("(rename|copy) from |GIT (binary) patch", line)):
            patch.operation = found[1] or found[2]

    def _take(self, skip: int) -> bytes:
        self.tick()
        text = self._peek()[skip:] if self._peek() not in (b"\n", b"\r\n") else self._peek()
        self.at += 1
        if self._peek().startswith(b"\\"):
            self.at += 1
            return text.removesuffix(b"\n")
        return text.removesuffix(b"\n") + b"\n"

    def _unified(self) -> Hunk:
        if not (found := _UNIFIED.match(self._peek())):
            raise self._malformed()
        old, old_count, new, new_count = (int(number or 1) for number in found.groups()[:4])
        hunk = Hunk(old - bool(old_count), new - bool(new_count), [], found[5])
        self.at += 1
        while old_count or new_count:
            line = self._peek()
            if not line and old_count > 3:
                raise Failure("**** unexpected end of file in patch")
            # Editors strip the space from blank context lines, and blank lines from the end.
            mark = b" " if line in (b"", b"\n", b"\r\n") or line[:1] == b"\t" else line[:1]
            old_count, new_count = old_count - (mark != b"+"), new_count - (mark != b"-")
            if mark not in _REVERSED or old_count < 0 or new_count < 0:
                raise self._malformed()
            hunk.lines.append((mark, self._take(line[:1] != b"\t")))
        if all(mark == b" " for mark, _ in hunk.lines):
            self.at -= 1
            raise self._malformed()
        return hunk

    def _marked(self, marks: tuple[bytes, ...], most: int) -> list[tuple[bytes, bytes]]:
        lines: list[tuple[bytes, bytes]] = []
        while len(lines) < most and (mark := self._peek()[:2]) in marks:
            lines.append((mark[:1], self._take(2)))
        return lines

    def _normal(self) -> Hunk:
        found = _NORMAL.fullmatch(self._peek())
        assert found is not None
        self.at += 1
        old = self._marked((b"< ",), len(self.lines))
        self.at += self._peek().rstrip() == b"---"
        new = self._marked((b"> ",), len(self.lines))
        lines = [(b"-", text) for _, text in old] + [(b"+", text) for _, text in new]
        return Hunk(int(found[1]) - bool(old), int(found[4]) - bool(new), lines)

    def _context(self) -> Hunk:
        self.at += 1
        starts, sides = [], []
        for alone in (b"- ", b"+ "):
            if not (found := _CONTEXT.match(self._peek())):
                raise self._malformed()
            self.at += 1
            starts.append(int(found[1]))
            sides.append(self._marked((b"  ", b"! ", alone), int(found[2] or found[1]) - int(found[1]) + 1)[::-1])
        old, new = (side or [line for line in other if line[0] == b" "] for side, other in (sides, sides[::-1]))
        hunk = Hunk(starts[0] - bool(old), starts[1] - bool(new), [])
        while old or new:
            if old and old[-1][0] != b" ":
                hunk.lines.append((b"-", old.pop()[1]))
            elif new and new[-1][0] != b" ":
                hunk.lines.append((b"+", new.pop()[1]))
            elif old and new:
                hunk.lines.append(old.pop())
                new.pop()
            else:
                raise self._malformed()
        return hunk
