"""Changes as a list of entries that can be laid onto any filesystem."""

from __future__ import annotations

import errno
from collections.abc import Iterable, Sequence
from stat import S_IFDIR
from typing import NamedTuple

from shoal.errors import ShoalError
from shoal.kernel.filesystem import ROOT, FileSystem
from shoal.kernel.host_files import HostFile
from shoal.kernel.inodes import TYPE_MASK, Inode, Node
from shoal.kernel.interrupts import error
from shoal.kernel.limits import DiskFull, explain
from shoal.kernel.mount_view import Fingerprint
from shoal.kernel.system import PROC
from shoal.state.differences import Difference


class Entry(NamedTuple):
    """What is to be at a path: a version of a file, or nothing.

    `same_file`: it is a new version of whichever file is there. Otherwise it is the file that `inode.node` names.
    The rest is for paths under a mount. `was`: what the host had when the change was made. `source`: the path from
    which it was moved. `incidental`: only its times differ from the host's, so it gives way to any edit there.
    """

    path: str
    inode: Inode | None
    same_file: bool = False
    was: Inode | Fingerprint | None = None
    source: str | None = None
    incidental: bool = False


def entries_of(found: Iterable[Difference]) -> list[Entry]:
    return [Entry(path, after) for path, _, after in found]


def lay(filesystem: FileSystem, entries: Sequence[Entry]) -> list[str]:
    """Make each path as its entry says. The entries are sorted, so parents come first. It is not atomic.

    Returns the paths that had no entry, and were removed because they were in the way.
    """
    try:
        return _Laying(filesystem, entries).run()
    except DiskFull as full:
        raise ShoalError(explain(full.limit, getattr(filesystem.ceilings, full.limit))) from None
    except OSError as problem:
        raise ShoalError(f"cannot restore {problem.filename or 'the files'}: {problem.strerror}") from None


class _Laying:
    def __init__(self, filesystem: FileSystem, entries: Sequence[Entry]) -> None:
        self._filesystem = filesystem
        self._entries = entries
        self._removed: list[str] = []

    def run(self) -> list[str]:
        filesystem, entries = self._filesystem, self._entries
        present = [filesystem.lookup(entry.path) for entry in entries]
        # A host folder that is both here and wanted is on the move, and is not merged with the folder in its place.
        moving = {inode.host for inode in present if inode} & {entry.inode.host for entry in entries if entry.inode}
        moving.discard(None)
        for entry, there in zip(reversed(entries), reversed(present), strict=True):
            if there is not None and not _can_stay(there, entry, moving):
                self._remove(entry.path)
        for entry in entries:
            if entry.inode is not None:
                self._put(entry.path, entry.inode)
        # Last, because filling a folder touches it.
        for entry in entries:
            if entry.inode is not None and entry.inode.is_dir and (folder := filesystem.lookup(entry.path)):
                self._restate(folder, entry.inode)
        listed = {entry.path for entry in entries}
        return [path for path in self._removed if path not in listed]

    def _remove(self, top: str) -> None:
        filesystem = self._filesystem
        doomed = [(top, there)] if (there := filesystem.lookup(top)) else []
        for path, inode in doomed:
            if inode.node in filesystem.mounts.tops or (inode.node.read_only and not _gives_way(inode, path, top)):
                raise error(errno.EROFS, path)
            doomed += [(f"{path}/{name}", filesystem.get(node)) for name, node in inode.children().items()]
        for path, inode in reversed(doomed):
            filesystem.unlink(*self._parent(path), filesystem.get(inode.node))
            self._removed.append(path)

    def _parent(self, path: str) -> tuple[Inode, str]:
        """The folder that is to hold a path, made if need be, and the path's last name."""
        filesystem = self._filesystem
        *names, last = path[1:].split("/")
        folder = filesystem.get(ROOT)
        for depth, name in enumerate(names, 1):
            node = folder.child(name)
            if node is not None and not filesystem.get(node).is_dir:
                self._remove("/" + "/".join(names[:depth]))
                folder, node = filesystem.get(folder.node), None
            folder = filesystem.get(node) if node else filesystem.create(folder, name, S_IFDIR | 0o755, folder.owner)
        return folder, last

    def _put(self, path: str, wanted: Inode) -> None:
        filesystem = self._filesystem
        if (there := filesystem.lookup(path)) is not None:
            self._restate(there, wanted)
            return
        if filesystem.holds(wanted.node) and not self._is_reachable(wanted.node):
            filesystem.commit(Inode(wanted.node, wanted.mode, (), 0))
        if wanted.is_dir:
            # Its children have entries of their own. A folder has one name, so a node still in use is not taken.
            empty = Inode(Node() if filesystem.holds(wanted.node) else wanted.node, wanted.mode, (), wanted.mtime_ns)
            empty.owner, empty.host, wanted = wanted.owner, wanted.host, empty
        folder, name = self._parent(path)
        if folder.node.read_only and folder.node is not PROC:
            raise error(errno.EROFS, path)
        filesystem.place(folder, name, wanted)

    def _is_reachable(self, node: Node) -> bool:
        """A mounted file from before a refresh still has its first version, but no folder leads to it."""
        filesystem = self._filesystem
        while node is not ROOT:
            parent, name = filesystem.get(node).links[0]
            if not filesystem.holds(parent) or filesystem.get(parent).child(name) is not node:
                return False
            node = parent
        return True

    def _restate(self, there: Inode, wanted: Inode) -> None:
        if there.node.read_only:
            return
        self._filesystem.require(0, wanted.content.footprint - there.content.footprint)
        if there.content is not wanted.content:
            self._filesystem.supersede(there)
        new = there.revised(wanted.ctime_ns)
        new.mode, new.owner, new.content, new.target = wanted.mode, wanted.owner, wanted.content, wanted.target
        new.atime_ns, new.mtime_ns = wanted.atime_ns, wanted.mtime_ns
        new.host = there.host if there.is_dir else wanted.host or there.host
        self._filesystem.update(there, new)


def _gives_way(inode: Inode, path: str, top: str) -> bool:
    """/proc was a name like any other in format 1, and what is transient goes with the folder that holds it."""
    return inode.node is PROC or (inode.node.transient and path != top)


def _can_stay(there: Inode, entry: Entry, moving: set[HostFile | None]) -> bool:
    wanted = entry.inode
    if wanted is None or wanted.mode & TYPE_MASK != there.mode & TYPE_MASK:
        return False
    if there.is_dir:
        return there.host is wanted.host or moving.isdisjoint((there.host, wanted.host))
    return wanted.node is there.node or entry.same_file
