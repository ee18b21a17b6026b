"""The host's side of a mount: its folder, and the files in it that have been looked up.

The host never resolves a symlink or ".." for us: each name is opened relative to its parent's descriptor, with
O_NOFOLLOW. A symlink is shown as a symlink, and is resolved inside the sandbox.
"""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import time_ns
from typing import TYPE_CHECKING

from shoal.kernel.credentials import DEFAULT_USER, Owner
from shoal.kernel.host_reading import open_regular
from shoal.kernel.interrupts import error
from shoal.text.ignore_rules import IgnoreRules

if TYPE_CHECKING:
    from shoal.kernel.host_content import HostContent
    from shoal.kernel.mounts import Mount

Names = tuple[str, ...]
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW | os.O_CLOEXEC


def is_reserved(name: str) -> bool:
    """Whether a name is of the kind that shoal gives to what it is in the middle of writing."""
    return name[:1] == "." and name[:7].casefold() == ".shoal-" and name[-4:].casefold() == ".tmp"


class HostFolder:
    """The folder that one `Mount` names."""

    def __init__(self, mount: Mount, owner: Owner = DEFAULT_USER.owner) -> None:
        self.owner = owner  # whose its files are shown as
        self.target = mount.target
        self.mode = mount.mode
        self.root = os.path.realpath(os.path.expanduser(mount.source))
        try:
            self.status = os.stat(self.root)
        except OSError as problem:
            raise ValueError(f"cannot mount {os.fspath(mount.source)}: {problem.strerror}") from None
        if not stat.S_ISDIR(self.status.st_mode):
            raise ValueError(f"cannot mount {os.fspath(mount.source)}: it is not a folder")
        self.excludes = bool(mount.exclude)
        self.excluded = IgnoreRules(mount.exclude)
        self.excluded_in_any_case = IgnoreRules(mount.exclude, ignore_case=True)
        self.mounted_ns = time_ns()
        self.top = HostFile(self, None, "")
        self.top.status = self.status

    def open_folder(self, names: Sequence[str]) -> int:
        """A descriptor of the folder that these names lead to."""
        fd = os.open(self.root, _FOLDER)
        try:
            if not os.path.samestat(os.fstat(fd), self.status):
                raise error(errno.ESTALE)
            for name in names:
                fd, parent = os.open(name, _FOLDER, dir_fd=fd), fd
                os.close(parent)
        except BaseException:
            os.close(fd)
            raise
        return fd

    @contextmanager
    def opened(self, names: Sequence[str]) -> Iterator[int]:
        fd = self.open_folder(names)
        try:
            yield fd
        finally:
            os.close(fd)

    def open_file(self, names: Sequence[str]) -> tuple[int, os.stat_result]:
        """A descriptor from which a regular file can be read, and the file's status."""
        folder = self.open_folder(names[:-1])
        try:
            return open_regular(folder, names[-1])
        finally:
            os.close(folder)

    @contextmanager
    def opened_file(self, names: Sequence[str]) -> Iterator[tuple[int, os.stat_result]]:
        fd, status = self.open_file(names)
        try:
            yield fd, status
        finally:
            os.close(fd)

    def lstat(self, names: Sequence[str]) -> os.stat_result | None:
        try:
            with self.opened(names[:-1]) as folder:
                return os.lstat(names[-1], dir_fd=folder)
        except OSError as problem:
            if problem.errno in NOT_THERE:
                return None
            raise


# ELOOP is what O_NOFOLLOW gives, on some systems, for a symlink where a folder was.
NOT_THERE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


class HostFile:
    """A file or folder of the host's, the same in every view of its mount. It follows the moves that shoal writes.

    `number` is its inode number in the sandbox. `status` and `content` are from the last look at it. `charge` is what
    it counts against `disk_bytes`, if the session wrote it.
    """

    __slots__ = ("charge", "children", "content", "folder", "name", "number", "parent", "status")

    status: os.stat_result

    def __init__(self, folder: HostFolder, parent: HostFile | None, name: str) -> None:
        self.folder = folder
        self.parent = parent
        self.name = name
        self.number = 0
        self.charge: int | None = None
        self.content: HostContent | None = None
        self.children: dict[str, HostFile] = {}

    def child(self, name: str) -> HostFile:
        return self.children.get(name) or self.children.setdefault(name, HostFile(self.folder, self, name))

    def names(self) -> Names:
        """The way to it from the mount's top. Raises ESTALE once shoal has removed or replaced it."""
        names, step = [], self
        while step.parent is not None:
            names.append(step.name)
            step = step.parent
        if step is not self.folder.top:
            raise error(errno.ESTALE)
        return tuple(reversed(names))

    def detach(self) -> None:
        if self.parent is not None and self.parent.children.get(self.name) is self:
            del self.parent.children[self.name]
        self.parent = None

    def attach(self, parent: HostFile, name: str) -> None:
        if (previous := parent.children.get(name)) is not None:
            previous.detach()
        self.parent, self.name, parent.children[name] = parent, name, self
