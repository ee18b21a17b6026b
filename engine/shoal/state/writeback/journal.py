"""The record of a write in progress, from which it is undone or tidied: after a failure, or by whoever comes next.

It is a file of JSON lines at the mount's top. Each line adds to one record, and a torn last line is ignored.
"""

from __future__ import annotations

import errno
import json
import os
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, Literal, NamedTuple

from shoal.kernel.host_files import HostFolder, Names, is_reserved
from shoal.state.writeback import renames

NAME = ".shoal-journal.tmp"
Mark = tuple[int, int, int]


def mark_of(status: os.stat_result) -> Mark:
    """What tells a file from another, and from an edit of itself, and is not changed by a rename."""
    return (
        (status.st_ino, 0, 0) if stat.S_ISDIR(status.st_mode) else (status.st_ino, status.st_size, status.st_mtime_ns)
    )


class Step(NamedTuple):
    """One thing that is done to the file with this mark.

    For "chmod", `modes` are the old one and the new. For a rename, `into` is the inode number of the target's folder.
    """

    kind: Literal["move", "swap", "chmod"]
    mark: Mark
    source: Names
    target: Names
    modes: tuple[int, int] = (0, 0)
    into: int = 0

    def take(self, host: HostFolder, *, back: bool = False) -> None:
        if self.kind == "chmod":
            with host.opened(self.target[:-1]) as folder:
                _chmod(folder, self.target[-1], self.modes[not back])
        else:
            source, target = (self.target, self.source) if back else (self.source, self.target)
            (renames.swap if self.kind == "swap" else renames.move)(host, source, target)

    def shows(self, host: HostFolder) -> bool:
        """Whether it has been taken, and nobody has touched its result."""
        status = host.lstat(self.target)
        if status is None or mark_of(status) != self.mark:
            return False
        if self.kind == "chmod":
            return stat.S_IMODE(status.st_mode) == self.modes[1]
        with host.opened(self.target[:-1]) as folder:  # a file may have had the same path before, in another folder
            return os.fstat(folder).st_ino == self.into


def _chmod(folder: int, name: str, mode: int) -> None:
    """It never follows a symlink."""
    try:
        fd = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    except PermissionError:
        # Its owner may still change a file that cannot be read. Python raises these where the C library cannot do so.
        with suppress(NotImplementedError, ValueError):
            return os.chmod(name, mode, dir_fd=folder, follow_symlinks=False)
        raise
    try:
        os.fchmod(fd, mode)
    finally:
        os.close(fd)


def _lists(fields: Mapping[str, Iterable[Any]]) -> dict[str, list[Any]]:
    return {name: list(values) for name, values in fields.items()}


def _extend(record: dict[str, list[Any]], lists: dict[str, list[Any]]) -> None:
    for name, values in lists.items():
        record.setdefault(name, []).extend(values)


def read_record(lines: Iterable[bytes]) -> dict[str, list[Any]]:
    """As far as the first line that is not whole."""
    record: dict[str, list[Any]] = {}
    with suppress(ValueError, TypeError, RecursionError):
        for line in lines:
            _extend(record, _lists(dict(json.loads(line))))
    return record


class Journal:
    """The record's fields:

    hidden:  the hidden names, each as its place before the renames, its place after them, and the name beside it
    steps:   what is done, in order
    staged:  the marks of the new files. Until they are there, no rename has begun
    removed: the marks of the old files that may be deleted. Once they are there, the write stands
    """

    def __init__(self, host: HostFolder) -> None:
        self.host = host
        self.taken = 0  # the steps that this process knows to have been taken
        self._record: dict[str, list[Any]] = {}
        self._fd: int | None = None

    def add(self, *, sync: bool = True, **fields: Iterable[Any]) -> None:
        lists = _lists(fields)
        if self._fd is not None:
            data = memoryview(json.dumps(lists).encode() + b"\n")
            size = os.lseek(self._fd, 0, os.SEEK_END)
            try:
                while data:
                    data = data[os.write(self._fd, data) :]
                if sync:
                    os.fsync(self._fd)
            except OSError:
                os.ftruncate(self._fd, size)
                raise
        _extend(self._record, lists)

    def add_unwritten(self, **fields: Iterable[Any]) -> None:
        _extend(self._record, _lists(fields))

    def begin(self) -> None:
        """A mount whose top cannot be written has no file, so only a failure is undone there, and not a kill."""
        with self.host.opened(()) as top:
            if os.access(".", os.W_OK, dir_fd=top):
                self._fd = os.open(NAME, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=top)
                self.add(sync=False, own=[os.fstat(self._fd).st_ino])

    @classmethod
    def left_in(cls, host: HostFolder) -> Journal | None:
        if host.lstat((NAME,)) is None:
            return None
        journal = cls(host)
        with host.opened_file((NAME,)) as (fd, status), open(fd, "rb", closefd=False) as file:
            # One that came with a clone or an archive was not written here, and could name any rename.
            record = read_record(file) if status.st_uid == os.geteuid() and not status.st_mode & 0o077 else {}
        if record.get("own") == [status.st_ino]:
            journal._record = record
        return journal

    @property
    def stands(self) -> bool:
        return "removed" in self._record

    def settle(self, *, last_try: bool) -> list[str]:
        """Undo the write unless it stands, and clear its hidden names away. Returns what could not be deleted or
        moved back, by its present name. Raises `OSError` and leaves the journal, for another try, if the host fails.
        """
        try:
            kept = [*(() if self.stands else self._undo()), *self._tidy(last_try)]
            with self.host.opened(()) as top, suppress(FileNotFoundError):
                os.unlink(NAME, dir_fd=top)
            return kept
        finally:
            fd, self._fd = self._fd, None
            if fd is not None:
                os.close(fd)

    def _undo(self) -> Iterator[str]:
        steps = self._record.get("steps", [])
        while steps:
            kind, mark, source, target, modes, into = steps[-1]
            step = Step(kind, tuple(mark), tuple(source), tuple(target), tuple(modes), into)
            if len(steps) <= self.taken or step.shows(self.host):
                try:
                    step.take(self.host, back=True)
                except (FileExistsError, FileNotFoundError, NotADirectoryError):  # the user has been there since
                    if not any(map(is_reserved, step.target)) and self.host.lstat(step.target) is not None:
                        yield "/".join((self.host.target, *step.target))
            steps.pop()

    def _tidy(self, last_try: bool) -> Iterator[str]:
        marks = self._record.get("removed" if self.stands else "staged")
        deletable = None if marks is None else set(map(tuple, marks))
        for first, last, beside in self._record.get("hidden", []):
            for names in dict.fromkeys((tuple(last), tuple(first))):
                try:
                    gone = not is_reserved(names[-1]) or _delete(self.host, names, deletable)
                except OSError:
                    if not last_try:
                        raise
                    gone = False
                if not gone:
                    yield _reveal(self.host, names, beside)


def _delete(host: HostFolder, top: Names, deletable: set[tuple[int, ...]] | None) -> bool:
    """Delete the files with these marks, and the folders that this empties. True if nothing is left."""
    if (status := host.lstat(top)) is None:
        return True
    found = [(top, status)]
    for names, status in found:
        if stat.S_ISDIR(status.st_mode):
            with host.opened(names) as fd:
                if status.st_mode & 0o700 != 0o700:
                    os.fchmod(fd, stat.S_IMODE(status.st_mode) | 0o700)
                found += [((*names, name), os.lstat(name, dir_fd=fd)) for name in os.listdir(fd)]
    for names, status in reversed(found):
        if deletable is None or mark_of(status) in deletable:
            with host.opened(names[:-1]) as folder:
                try:
                    (os.rmdir if stat.S_ISDIR(status.st_mode) else os.unlink)(names[-1], dir_fd=folder)
                except OSError as problem:
                    if problem.errno not in (errno.ENOTEMPTY, errno.ENOENT):
                        raise
    return host.lstat(top) is None


def _reveal(host: HostFolder, hidden: Sequence[str], beside: str) -> str:
    """Give a hidden file a name that its owner will find. It is never the bare name, which git might act on."""
    for number in count(1):
        names = (*hidden[:-1], f"{beside[:60]}.shoal-kept-{number}")
        with suppress(FileExistsError):
            renames.move(host, tuple(hidden), names)
            break
    return "/".join((host.target, *names))
