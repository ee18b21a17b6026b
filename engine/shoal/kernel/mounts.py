"""Host folders, read lazily.

The host never resolves a symlink or ".." for us: each name is opened relative to its parent's descriptor, with
O_NOFOLLOW. A symlink is shown as a symlink, and is resolved inside the sandbox.
"""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from shoal.kernel.access import absolute, within
from shoal.kernel.content import Deferred
from shoal.kernel.filesystem import ROOT, FileSystem
from shoal.kernel.inodes import Inode, Node
from shoal.kernel.interrupts import error

Names = tuple[str, ...]
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW | os.O_CLOEXEC
_RESERVED = ("/usr", "/bin", "/dev")


@dataclass(frozen=True, slots=True)
class Mount:
    """A host folder, shown at `target`.

    Under "overlay", writes stay in the session until `Session.apply`. Under "rw" they reach the host after each call.
    Under "ro" they fail.
    """

    source: str | os.PathLike[str]
    target: str = "/workspace"
    mode: Literal["overlay", "ro", "rw"] = "overlay"

    def __post_init__(self) -> None:
        if self.mode not in ("overlay", "ro", "rw"):
            raise ValueError(f"Mount.mode must be 'overlay', 'ro' or 'rw', not {self.mode!r}")
        if not isinstance(os.fspath(self.source), str):
            raise TypeError(f"Mount.source must be a str or a Path, not {self.source!r}")
        target = absolute("Mount.target", os.fspath(self.target))
        if any(within(target, reserved) or within(reserved, target) for reserved in _RESERVED):
            raise ValueError(f"cannot mount at {target}: the sandbox's own {', '.join(_RESERVED)} must stay in view")
        object.__setattr__(self, "target", target)


class HostFolder:
    """The host's side of one mount."""

    def __init__(self, mount: Mount) -> None:
        self.target = mount.target
        self.mode = mount.mode
        self.root = os.path.realpath(os.path.expanduser(mount.source))
        try:
            self.status = os.stat(self.root)
        except OSError as problem:
            raise ValueError(f"cannot mount {os.fspath(mount.source)}: {problem.strerror}") from None
        if not stat.S_ISDIR(self.status.st_mode):
            raise ValueError(f"cannot mount {os.fspath(mount.source)}: it is not a folder")

    @contextmanager
    def opened(self, names: Names) -> Iterator[int]:
        """A descriptor of the folder that these names lead to."""
        fd = os.open(self.root, _FOLDER)
        try:
            if not os.path.samestat(os.fstat(fd), self.status):
                raise error(errno.ESTALE)
            for name in names:
                fd, parent = os.open(name, _FOLDER, dir_fd=fd), fd
                os.close(parent)
            yield fd
        finally:
            os.close(fd)

    def read(self, names: Names, most: int) -> tuple[bytes, os.stat_result]:
        """Up to one byte more than `most` of a regular file."""
        with self.opened(names[:-1]) as folder:
            # Opening a device can do something, so look first. The flags and the second look cover a swap in between.
            if not stat.S_ISREG(os.lstat(names[-1], dir_fd=folder).st_mode):
                raise error(errno.ESTALE)
            fd = os.open(names[-1], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, dir_fd=folder)
        with open(fd, "rb") as file:
            status = os.fstat(fd)
            if not stat.S_ISREG(status.st_mode):
                raise error(errno.ESTALE)
            return file.read(min(most, status.st_size) + 1), status

    def attach(self, filesystem: FileSystem) -> None:
        *parents, last = self.target[1:].split("/")
        folder = filesystem.get(ROOT)
        for name in parents:
            node = folder.child(name)
            folder = filesystem.get(node) if node else filesystem.create(folder, name, stat.S_IFDIR | 0o755)
            if not folder.is_dir:
                raise ValueError(f"cannot mount at {self.target}: {name} is not a folder")
        top = self.inode(folder.node, last, (), self.status, "")
        top.node.anchored = True
        filesystem.graft(folder, last, top)

    def inode(self, folder: Node, name: str, names: Names, status: os.stat_result, target: str) -> Inode:
        node = Node(read_only=self.mode == "ro")
        inode = node.original = Inode(node, status.st_mode, ((folder, name),), status.st_mtime_ns)
        inode.atime_ns, inode.ctime_ns, inode.target = status.st_atime_ns, status.st_ctime_ns, target
        if inode.is_dir:
            # An overlay is how a script gets to work in a folder that may not be written to.
            inode.mode |= stat.S_IWUSR if self.mode == "overlay" else 0
            inode.listing, inode.subfolders = _HostListing(self, node, names), max(status.st_nlink - 2, 0)
        elif inode.is_file:
            inode.content = HostContent(self, names, status)
        return inode


def stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class HostContent(Deferred):
    """A host file's bytes. `seen` is its stamp when it was looked up."""

    __slots__ = ("_host", "_names", "lost", "seen", "stale")

    def __init__(self, host: HostFolder, names: Names, status: os.stat_result) -> None:
        super().__init__(self._read, status.st_size)
        self._host = host
        self._names = names
        self.seen = stamp(status)
        self.stale = False  # the host changed it between a blind overwrite and the first read
        self.lost = False  # `apply` replaced it without keeping a copy

    def _read(self, most: int) -> bytes:
        if self.lost:
            raise error(errno.ESTALE)
        data, status = self._host.read(self._names, most)
        self.stale = self.superseded and stamp(status) != self.seen
        return data


class _HostListing:
    """A name is looked up on the host until it is found, or pinned as absent."""

    def __init__(self, host: HostFolder, folder: Node, names: Names) -> None:
        self._host = host
        self._folder = folder
        self._names = names
        self._known: dict[str, Node | None] = {}
        self._complete = False

    def get(self, name: str) -> Node | None:
        if name in self._known or self._complete or name in (".", ".."):
            return self._known.get(name)
        try:
            with self._host.opened(self._names) as fd:
                return self._discover(fd, name)
        except (OSError, UnicodeError):
            return None

    def _discover(self, fd: int, name: str) -> Node | None:
        try:
            status = os.lstat(name, dir_fd=fd)
            target = os.readlink(name, dir_fd=fd) if stat.S_ISLNK(status.st_mode) else ""
        except OSError:
            return None
        if not (target or stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
            return None  # devices, sockets and FIFOs are not shown
        inode = self._host.inode(self._folder, name, (*self._names, name), status, target)
        return self._known.setdefault(name, inode.node)

    def all(self) -> Mapping[str, Node]:
        if not self._complete:
            try:
                with self._host.opened(self._names) as fd:
                    for name in os.listdir(fd):
                        if name not in self._known:
                            self._discover(fd, name)
            except OSError as problem:
                if problem.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ESTALE):
                    raise error(problem.errno or errno.EIO) from None
        return {name: node for name, node in dict(self._known).items() if node is not None}

    def pin(self, name: str | None) -> bool:
        if name is None:
            self._complete = True
        elif name not in self._known:
            self._known[name] = None
            return True
        return False
