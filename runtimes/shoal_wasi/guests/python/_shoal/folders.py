"""Listing and walking folders by their descriptors. host_module.c sends `os.listdir(fd)` and `os.scandir(fd)` here."""

import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any


def listdir(fd: int) -> list[str]:
    os.fstat(fd)
    try:
        return os.listdir(f"/dev/fd/{int(fd)}")
    except OSError as problem:
        problem.filename = fd
        raise


class DirEntry:
    def __init__(self, fd: int, name: str) -> None:
        self.name = self.path = name
        self._fd = fd
        self._known: dict[bool, os.stat_result] = {}

    def __fspath__(self) -> str:
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        follow = follow_symlinks and self.is_symlink()
        if follow not in self._known:
            self._known[follow] = os.stat(self.name, dir_fd=self._fd, follow_symlinks=follow)
        return self._known[follow]

    def _is(self, test: "Callable[[int], bool]", follow: bool) -> bool:
        try:
            return test(self.stat(follow_symlinks=follow).st_mode)
        except FileNotFoundError:
            return False

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self._is(stat.S_ISDIR, follow_symlinks)

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return self._is(stat.S_ISREG, follow_symlinks)

    def is_symlink(self) -> bool:
        return self._is(stat.S_ISLNK, False)

    def is_junction(self) -> bool:
        return False

    def inode(self) -> int:
        return self.stat(follow_symlinks=False).st_ino


class Entries:
    def __init__(self, fd: int) -> None:
        self._fd, self._names = fd, iter(listdir(fd))

    def __iter__(self) -> "Entries":
        return self

    __enter__ = __iter__

    def __next__(self) -> DirEntry:
        return DirEntry(self._fd, next(self._names))

    def close(self, *exception: object) -> None:
        self._names = iter(())

    __exit__ = close


def fwalk(
    top: "Any", topdown: bool, onerror: "Any", follow: bool, parent: int | None, name: "Any" = None
) -> "Iterator[tuple[Any, list[Any], list[Any], int]]":
    """`name` is that of `top` in `parent`, for all but the first."""
    first, name = name is None, top if name is None else name
    try:
        if not follow and stat.S_ISLNK(os.stat(name, dir_fd=parent, follow_symlinks=False).st_mode):
            return
        fd = os.open(name, os.O_RDONLY | os.O_DIRECTORY, dir_fd=parent)
    except OSError as problem:
        if first and not isinstance(problem, NotADirectoryError):
            raise
        if onerror is not None:
            onerror(problem)
        return
    try:
        folders: list[Any] = []
        others: list[Any] = []
        for entry in Entries(fd):
            try:
                is_folder = entry.is_dir()
            except OSError:
                is_folder = False
            (folders if is_folder else others).append(os.fsencode(entry.name) if isinstance(top, bytes) else entry.name)
        if topdown:
            yield top, folders, others, fd
        for folder in folders:
            yield from fwalk(os.path.join(top, folder), topdown, onerror, follow, fd, folder)
        if not topdown:
            yield top, folders, others, fd
    finally:
        os.close(fd)
