"""`Mount`, and a host folder's files as inodes, each looked up when it is first asked for."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from shoal.kernel.access import absolute
from shoal.kernel.host_content import HostContent
from shoal.kernel.host_files import NOT_THERE, HostFile, Names, is_reserved
from shoal.kernel.inodes import TYPE_MASK, Inode, Node
from shoal.kernel.interrupts import error
from shoal.text.paths import within

_RESERVED = ("/usr", "/bin", "/dev")


@dataclass(frozen=True, slots=True)
class Mount:
    """A host folder, shown at `target`.

    Under "overlay", writes stay in the session until `Session.apply`. Under "rw" they reach the host after each call.
    Under "ro" they fail. What `exclude` names, by gitignore's rules, is never seen, moved or removed.
    """

    source: str | os.PathLike[str]
    target: str = "/workspace"
    mode: Literal["overlay", "ro", "rw"] = "overlay"
    exclude: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.mode not in ("overlay", "ro", "rw"):
            raise ValueError(f"Mount.mode must be 'overlay', 'ro' or 'rw', not {self.mode!r}")
        if not isinstance(os.fspath(self.source), str):
            raise TypeError(f"Mount.source must be a str or a Path, not {self.source!r}")
        target = absolute("Mount.target", os.fspath(self.target))
        if any(within(target, reserved) or within(reserved, target) for reserved in _RESERVED):
            raise ValueError(f"cannot mount at {target}: the sandbox's own {', '.join(_RESERVED)} must stay in view")
        object.__setattr__(self, "target", target)
        if isinstance(self.exclude, str | bytes):
            raise TypeError("Mount.exclude must be a list of patterns, not one string")
        object.__setattr__(self, "exclude", tuple(self.exclude))
        for pattern in self.exclude:
            if not isinstance(pattern, str):
                raise TypeError(f"Mount.exclude must hold patterns as str, not {pattern!r}")
            if "\n" in pattern or "\r" in pattern or pattern.startswith(("./", "../")):
                raise ValueError(f"Mount.exclude: {pattern!r} would match nothing; a pattern is one line, with no ./")


def host_inode(file: HostFile, node: Node, link: tuple[Node, str], target: str = "") -> Inode:
    """The version of `node` that shows a host file as it was last seen."""
    status = file.status
    inode = Inode(node, status.st_mode, (link,), status.st_mtime_ns, file.folder.owner)
    inode.atime_ns, inode.ctime_ns, inode.target, inode.host = status.st_atime_ns, status.st_ctime_ns, target, file
    file.number = file.number or node.number
    kind = status.st_mode & TYPE_MASK
    if kind == stat.S_IFDIR:
        # An overlay is how a script gets to work in a folder that may not be written to.
        inode.mode |= stat.S_IWUSR if file.folder.mode == "overlay" else 0
        inode.listing, inode.subfolders = HostListing(file, node), max(status.st_nlink - 2, 0)
    elif kind == stat.S_IFREG:
        if file.content is None or not file.content.is_current(status):
            file.content = HostContent(file, status)
        inode.content = file.content
    return inode


class HostListing:
    """A name is looked up on the host until it is found, is pinned as absent, or the whole folder has been listed."""

    def __init__(self, file: HostFile, folder: Node) -> None:
        self._file = file
        self._folder = folder
        self._known: dict[str, Node | None] = {}
        self._complete = False
        self.hides = False  # the folder holds something that is not shown

    def get(self, name: str) -> Node | None:
        if name not in self._known and not self._complete and name not in (".", ".."):
            self._look(name)
        return self._known.get(name)

    def all(self) -> Mapping[str, Node]:
        if not self._complete:
            self._look(None)
            self._complete = True
        return {name: node for name, node in dict(self._known).items() if node is not None}

    def pin(self, name: str | None) -> bool:
        if name is None:
            self._complete = True
        elif name not in self._known:
            self._known[name] = None
            return True
        return False

    def _look(self, wanted: str | None) -> None:
        try:
            names = self._file.names()
        except OSError:
            return
        try:
            with self._file.folder.opened(names) as fd:
                for name in os.listdir(fd) if wanted is None else [wanted]:
                    if name not in self._known:
                        self._discover(fd, names, name)
        except OSError as problem:
            if problem.errno not in NOT_THERE:
                raise error(problem.errno or errno.EIO) from None

    def _discover(self, fd: int, above: Names, name: str) -> None:
        host = self._file.folder
        try:
            status = os.lstat(name, dir_fd=fd)
            kind = status.st_mode & TYPE_MASK
            target = os.readlink(name, dir_fd=fd) if kind == stat.S_IFLNK else ""
        except (FileNotFoundError, UnicodeError):
            return
        is_dir = kind == stat.S_IFDIR
        special = not (target or is_dir or kind == stat.S_IFREG)  # a device, a socket or a FIFO
        if special or is_reserved(name) or (host.excludes and host.excluded.verdict((*above, name), is_dir)):
            self.hides = True
        # A host that folds case would give .env for .ENV.
        elif not (host.excludes and host.excluded_in_any_case.verdict((*above, name), is_dir)) or name in os.listdir(
            fd
        ):
            file, node = self._file.child(name), Node(read_only=host.mode == "ro")
            file.status = status
            node.original = host_inode(file, node, (self._folder, name), target)
            self._known.setdefault(name, node)
