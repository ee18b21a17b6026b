"""What make asks of the files: whether they exist, their times, wildcards, and the members of archives."""

from __future__ import annotations

import re
from collections.abc import Iterator

from shoal.commands.kit import decode
from shoal.commands.make.console import Fatal
from shoal.commands.make.words import each_word, words_of
from shoal.kernel import Process
from shoal.text.globs import compile_glob, has_glob, unescape
from shoal.text.pacing import find_all, paced

_PROBES_BEFORE_LISTING = 24
_LONGEST_PATH = 4096
_LONGEST_NAME = 1 << 16  # of a target, which need not be a file
_NAME = re.compile(r"(?:\\[ :]|[^ \t\n\r\f\v]){1,8192}")
_UNUSUAL = ("\\", "*", "?", "[", "~", "(", "./")
_LEADING_DOTS = re.compile(r"(?:\./+){1,2048}(?=[^/])")
_MEMBER_HEADER = 60


def archive_member(name: str) -> tuple[str, str] | None:
    """The two parts of `archive(member)`."""
    if not name.endswith(")"):
        return None
    archive, _, member = name[:-1].partition("(")
    return (archive, member) if archive and member else None


def plain_name(name: str) -> str:
    """`./a` and `a` are one target."""
    found = _LEADING_DOTS.match(name)
    return name[found.end() :] if found else name


def _check_length(name: str) -> None:
    if len(name) > _LONGEST_NAME:
        raise Fatal(f"{name[:60]}...: File name too long")


class Disk:
    """A search for rules asks after many missing files, so a folder that is asked about often is listed once."""

    def __init__(self, process: Process) -> None:
        self.process = process
        self.fs = process.fs
        self._probes: dict[str, int] = {}
        self._listings: dict[str, frozenset[str]] = {}

    def forget(self) -> None:
        """Call when a command may have changed the files."""
        self._probes.clear()
        self._listings.clear()

    def exists(self, path: str) -> bool:
        folder, slash, name = path.rpartition("/")
        folder += slash
        listing = self._listings.get(folder)
        if listing is not None and name not in ("", ".", ".."):
            return name in listing
        if len(path) > _LONGEST_PATH:
            return False
        if len(self._probes) > _LONGEST_PATH:
            self.forget()
        count = self._probes[folder] = self._probes.get(folder, 0) + 1
        if count == _PROBES_BEFORE_LISTING and (names := self._list(folder)):
            self._listings[folder] = frozenset(names)
        return self.fs.probe(path, follow=False) is not None

    def text(self, path: str) -> str:
        data = self.fs.read_bytes(path)
        self.process.afford(len(data) * (2 if data.isascii() else 9))
        self.process.tick()
        return decode(data)

    def _list(self, folder: str) -> list[str]:
        try:
            return self.fs.listdir(folder or ".")
        except OSError:
            return []

    def time(self, path: str, symlinks: bool = False) -> int | None:
        if parts := archive_member(path):
            return self._member_time(*parts)
        inode = self.fs.probe(path)
        if symlinks and (link := self.fs.probe(path, follow=False)):
            return max(link.mtime_ns, (inode or link).mtime_ns)
        return None if inode is None else inode.mtime_ns

    def _member_time(self, archive: str, member: str) -> int | None:
        """An archive that keeps no times has 0 for each, and then its members count as missing."""
        try:
            data = self.fs.read_bytes(archive)
            at, long_names = len(b"!<arch>\n"), b""
            while header := data[at : at + _MEMBER_HEADER]:
                self.process.tick()
                name, size = header[:16].rstrip(), abs(int(header[48:58]))
                at += _MEMBER_HEADER
                if name == b"//":
                    long_names = data[at : at + size]
                elif name[1:].isdigit() and name.startswith(b"/"):
                    name = long_names[int(name[1:]) :][:_LONGEST_PATH].partition(b"\n")[0]
                if decode(name.removesuffix(b"/")) == member.rpartition("/")[2]:
                    return int(header[16:28]) * 10**9 or None
                at += size + size % 2
        except (OSError, ValueError):
            return None
        return None

    def names(self, text: str, *, existing: bool = False) -> list[str]:
        """The files that a list names. With `existing`, as for `$(wildcard)`, only those that are there."""
        if not existing and not any(mark in text for mark in _UNUSUAL):
            names = words_of(self.process, text)
            if len(text) > _LONGEST_NAME:
                _check_length(max(paced(self.process, names), key=len, default=""))
            return names
        names = []
        size = 0
        for word in self._words(text):
            if word == "~" or word.startswith("~/"):
                word = self.process.env.get("HOME", "~") + word[1:]
            if not existing:
                word = plain_name(word)
            found = self._matches(word) if has_glob(word[:_LONGEST_PATH]) else []
            if not found and (not existing or self.exists(word)):
                found = [word]
            names += found
            size += sum(map(len, found)) + 64 * len(found)
            self.process.afford(size)
        return names

    def _words(self, text: str) -> Iterator[str]:
        """`lib(a b)` stands for `lib(a) lib(b)`."""
        archive = ""
        last_closer = text.rfind(")") >= 0
        words = paced(self.process, find_all(self.process, _NAME, text)) if "\\" in text else None
        for word in words or each_word(self.process, text):
            self.process.tick()
            _check_length(word)
            word = word.replace("\\ ", " ").replace("\\:", ":")
            if not archive and last_closer and word.find("(") > 0 and ")" not in word:
                archive, _, word = word.partition("(")
            if not archive:
                yield word
                continue
            if member := word.removesuffix(")"):
                yield f"{archive}({member})"
            if word.endswith(")"):
                archive = ""

    def _matches(self, pattern: str) -> list[str]:
        if len(pattern) > _LONGEST_PATH:
            return []
        paths = [""]
        components = pattern.split("/")
        for index, component in enumerate(components, 1):
            end = "/" if index < len(components) else ""
            if not has_glob(component):
                paths = [path + unescape(component) + end for path in paced(self.process, paths)]
                continue
            glob = compile_glob(component, budget=self.process)
            hidden = component.startswith(".")
            found = (
                path + name + end
                for path in paths
                for name in paced(self.process, [".", "..", *self._list(path)])
                if (hidden or not name.startswith(".")) and glob.matches(name, self.process)
                if name.strip(".") or len(name) > 2 or self.fs.is_dir(path or ".")
            )
            paths = list(paced(self.process, found, len(pattern) + 300))
        if not has_glob(components[-1]):
            paths = [path for path in paths if self.fs.probe(path, follow=False)]
        return sorted(paths)
