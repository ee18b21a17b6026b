"""Reading a patch as `git apply` does: strictly, with git's extended headers and binary hunks."""

from __future__ import annotations

import re
from base64 import b85decode
from typing import NamedTuple

from shoal.commands.git.diffs.lines import lines_of
from shoal.commands.git.errors import Refused
from shoal.commands.git.names import QUOTED, unquoted
from shoal.commands.git.store.compression import inflate
from shoal.commands.git.store.objects import canonical_mode
from shoal.kernel import Process
from shoal.text.codec import decode

_RANGES = re.compile(rb"@@ -([0-9]{1,9})(?:,([0-9]{1,9}))? \+([0-9]{1,9})(?:,([0-9]{1,9}))? @@")
_EXTENDED = re.compile(
    r"((?:old|new|deleted file|new file) mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index|index) (.*)"
)
_FLIPPED = bytes.maketrans(b"+-", b"-+")


class Hunk(NamedTuple):
    """Each of `lines` starts with its sign. `number` is the line of the patch at which it begins."""

    old_start: int
    new_start: int
    lines: list[bytes]
    number: int
    text: bytes

    def side(self, sign: bytes) -> list[bytes]:
        return [line[1:] for line in self.lines if line[:1] in (b" ", sign)]


class FilePatch:
    """A path is empty on the side where there is no file. `binary` has the forward and the reverse data."""

    def __init__(self) -> None:
        self.old = self.new = self.old_id = self.new_id = ""
        self.old_mode = self.new_mode = self.score = 0
        self.is_copy = self.is_binary = self.is_git = False
        self.hunks: list[Hunk] = []
        self.binary: list[tuple[bool, bytes]] = []  # each with whether it is a delta

    def reverse(self) -> None:
        self.old, self.new, self.old_id, self.new_id = self.new, self.old, self.new_id, self.old_id
        self.old_mode, self.new_mode, self.binary = self.new_mode, self.old_mode, self.binary[1:]
        self.hunks = [
            hunk._replace(
                old_start=hunk.new_start,
                new_start=hunk.old_start,
                lines=[line[:1].translate(_FLIPPED) + line[1:] for line in hunk.lines],
            )
            for hunk in self.hunks
        ]

    def count(self, sign: bytes) -> int:
        return sum(line[:1] == sign for hunk in self.hunks for line in hunk.lines)


class PatchReader:
    """`strip` is the number of leading folders to drop. With `recounts`, the numbers of a hunk are not trusted."""

    def __init__(self, process: Process, data: bytes, strip: int = 1, recounts: bool = False) -> None:
        self._process, self._strip, self._recounts = process, strip, recounts
        self._lines, self._at = lines_of(process, data), 0

    def _peek(self, ahead: int = 0) -> bytes:
        self._process.tick()
        return self._lines[self._at + ahead] if self._at + ahead < len(self._lines) else b""

    def _take(self) -> str:
        line, self._at = self._peek(), self._at + 1
        return decode(line[: 1 << 14]).rstrip("\r\n")

    def _corrupt(self) -> Refused:
        return Refused(f"corrupt patch at line {self._at + 1}", 128)

    def _name(self, text: str, strip: int) -> str:
        name = (
            unquoted(found[0])
            if (found := re.match(QUOTED, text))
            else re.split(r"\t| [0-9]{4}-[0-9]{2}-[0-9]{2} ", text)[0]
        )
        return "" if name == "/dev/null" else name.split("/", strip)[-1]

    def patches(self) -> list[FilePatch]:
        found = []
        while line := self._peek():
            if line.startswith(b"diff --git ") or (
                line.startswith(b"--- ") and self._peek(1).startswith(b"+++ ") and self._peek(2).startswith(b"@@ -")
            ):
                self._process.reserve(1000)
                found.append(self._patch())
            elif _RANGES.match(line):
                raise Refused(f"patch fragment without header at line {self._at + 1}: {decode(line).rstrip()}", 128)
            else:
                self._at += 1
        return found

    def _patch(self) -> FilePatch:
        patch = FilePatch()
        if self._peek().startswith(b"diff"):
            self._git_header(patch)
        if self._peek().startswith(b"--- ") and self._peek(1).startswith(b"+++ "):
            old, new = self._name(self._take()[4:], self._strip), self._name(self._take()[4:], self._strip)
            if not patch.is_git and old and new:
                old = new = old if new.startswith(old) else new
            patch.old, patch.new = old, new
        while self._peek().startswith(b"@@ -"):
            patch.hunks.append(self._hunk())
        if self._peek().startswith((b"GIT binary patch", b"Binary files ")):
            patch.is_binary, self._at = True, self._at + 1
            while found := re.match(rb"(literal|delta) ([0-9]{1,15})\s", self._peek()):
                patch.binary.append((found[1] == b"delta", self._binary(int(found[2]))))
        if not patch.old and not patch.new:
            raise Refused(f"git diff header lacks filename information (line {self._at + 1})", 128)
        return patch

    def _git_header(self, patch: FilePatch) -> None:
        names = self._take()[11:]
        halves = [
            (names[:at], names[at + 1 :]) for at in (names.find(" "), len(names) // 2, names.find('" ') + 1) if at > 0
        ]
        same = (
            self._name(one, self._strip)
            for one, other in halves
            if self._name(one, self._strip) == self._name(other, self._strip)
        )
        patch.old = patch.new = next(same, "")
        patch.is_git = True
        while found := _EXTENDED.match(decode(self._peek()[: 1 << 14]).rstrip("\r\n")):
            key, value = found.groups()
            digits = re.search(r"\b[0-7]{6}$", value)
            mode = canonical_mode(int(digits[0], 8)) if digits else 0
            if key == "index":
                patch.old_id, _, patch.new_id = value.partition(" ")[0].partition("..")
                patch.old_mode = mode if " " in value else patch.old_mode
            elif key.endswith("mode"):
                patch.old_mode, patch.new_mode = (
                    (patch.old_mode, mode) if key.startswith("new") else (mode, patch.new_mode)
                )
                patch.old, patch.new = (
                    "" if key == "new file mode" else patch.old,
                    "" if key == "deleted file mode" else patch.new,
                )
            elif key.endswith("index"):
                patch.score = int(value[:-1]) if re.fullmatch(r"[0-9]{1,3}%", value) else 0
            else:
                name, patch.is_copy = self._name(value, max(self._strip - 1, 0)), key.startswith("copy")
                patch.old, patch.new = (name, patch.new) if key.endswith("from") else (patch.old, name)
            self._at += 1

    def _hunk(self) -> Hunk:
        if not (found := _RANGES.match(self._peek())):
            raise self._corrupt()
        start, old, new, lines = self._at, int(found[2] or 1), int(found[4] or 1), list[bytes]()
        self._at += 1
        while True:
            line = self._peek()
            line = b" " + line if line in (b"\n", b"\r\n") else line
            if line.startswith(b"\\") and lines:
                lines[-1] = lines[-1].removesuffix(b"\n")
            elif (
                (line[:1] not in (b" ", b"+", b"-") or self._peek(1).startswith(b"+++ "))
                if self._recounts
                else not old and not new
            ):
                break
            else:
                old, new = old - (line[:1] in b" -"), new - (line[:1] in b" +")
                if not line.endswith(b"\n") or line[:1] not in b" +-" or (min(old, new) < 0 and not self._recounts):
                    raise self._corrupt()
                lines.append(line)
            self._at += 1
        if all(line[:1] == b" " for line in lines):
            raise self._corrupt()
        return Hunk(int(found[1]), int(found[3]), lines, start + 1, b"".join(self._lines[start : self._at]))

    def _binary(self, size: int) -> bytes:
        self._take()
        pieces = []
        while line := self._take():
            length = ord(line[0]) - (64 if line[0] <= "Z" else 70)
            try:
                pieces.append(b85decode(line[1:])[: max(length, 0)])
            except ValueError:
                raise Refused(f"corrupt binary patch at line {self._at}", 128) from None
        packed = b"".join(pieces)
        self._process.reserve(size)
        return inflate(self._process, lambda at, count: packed[at : at + count], 0, size)[0]
