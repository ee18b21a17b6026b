"""Changes as a list of entries that can be laid onto any filesystem, and the merge that adoption makes of that."""

from __future__ import annotations

import errno
from collections.abc import Iterable, Sequence
from stat import S_IFDIR
from typing import NamedTuple

from shoal.errors import ConflictError, ShoalError
from shoal.kernel.filesystem import ROOT, FileSystem, State
from shoal.kernel.inodes import TYPE_MASK, USER, Inode, Node
from shoal.kernel.interrupts import error
from shoal.kernel.limits import DiskFull, explain
from shoal.state.differences import Difference, ancestors, differences, visible


class Entry(NamedTuple):
    """What is to be at a path: a version of a file, or nothing.

    `same_file`: it is a new version of whichever file is there. Otherwise it is the file that `inode.node` names.
    `was`: under a mount, the fingerprint of what the host had when the change was made.
    """

    path: str
    inode: Inode | None
    same_file: bool = False
    was: str | None = None


def entries_of(found: Iterable[Difference]) -> list[Entry]:
    return [Entry(path, after) for path, _, after in found]


def lay(filesystem: FileSystem, entries: Sequence[Entry]) -> None:
    """Make each path as its entry says. The entries are sorted, so parents come first. It is not atomic."""
    try:
        for entry in reversed(entries):
            _clear(filesystem, entry)
        for entry in entries:
            if entry.inode is not None:
                _put(filesystem, entry.path, entry.inode)
        # Last, because filling a folder touches it.
        for entry in entries:
            if entry.inode is not None and entry.inode.is_dir and (folder := filesystem.lookup(entry.path)):
                _restate(filesystem, folder, entry.inode)
    except DiskFull as full:
        raise ShoalError(explain(full.limit, getattr(filesystem.ceilings, full.limit))) from None
    except OSError as problem:
        raise ShoalError(f"cannot restore {problem.filename}: {problem.strerror}") from None


def _clear(filesystem: FileSystem, entry: Entry) -> None:
    there, wanted = filesystem.lookup(entry.path), entry.inode
    if there is None:
        return
    if there.uid != USER or there.node.read_only:
        if wanted is not None and wanted.is_dir and there.is_dir:
            return
        raise error(errno.EROFS, entry.path)
    same_kind = wanted is not None and wanted.mode & TYPE_MASK == there.mode & TYPE_MASK
    if wanted is not None and same_kind and (there.is_dir or wanted.node is there.node or entry.same_file):
        return
    doomed = [(entry.path, there)]
    for path, inode in doomed:
        if inode.node.anchored:
            raise error(errno.EBUSY, path)
        doomed += [(f"{path}/{name}", filesystem.get(node)) for name, node in inode.children().items()]
    for path, inode in reversed(doomed):
        filesystem.unlink(*_parent(filesystem, path), filesystem.get(inode.node))


def _parent(filesystem: FileSystem, path: str) -> tuple[Inode, str]:
    """The folder that is to hold a path, made if need be, and the path's last name."""
    *names, last = path[1:].split("/")
    folder = filesystem.get(ROOT)
    for name in names:
        node = folder.child(name)
        folder = filesystem.get(node) if node else filesystem.create(folder, name, S_IFDIR | 0o755)
        if not folder.is_dir or folder.uid != USER:
            raise error(errno.EROFS if folder.is_dir else errno.ENOTDIR, path)
    return folder, last


def _put(filesystem: FileSystem, path: str, wanted: Inode) -> None:
    if (there := filesystem.lookup(path)) is not None:
        _restate(filesystem, there, wanted)
        return
    if wanted.is_dir:
        # Its children have entries of their own. A folder has one name, so a node that is still in use is not taken.
        node = Node() if filesystem.holds(wanted.node) else wanted.node
        wanted = Inode(node, wanted.mode, (), wanted.mtime_ns)
    folder, name = _parent(filesystem, path)
    if folder.node.read_only:
        raise error(errno.EROFS, path)
    filesystem.place(folder, name, wanted)


def _restate(filesystem: FileSystem, there: Inode, wanted: Inode) -> None:
    if there.uid != USER or there.node.read_only:
        return
    filesystem.require(0, wanted.content.footprint - there.content.footprint)
    new = there.revised(wanted.ctime_ns)
    new.mode, new.content, new.target = wanted.mode, wanted.content, wanted.target
    new.atime_ns, new.mtime_ns = wanted.atime_ns, wanted.mtime_ns
    filesystem.update(there, new)


def merged(base: FileSystem, ours: FileSystem, theirs: FileSystem) -> State:
    """`ours`, with the changes that `theirs` made to `base`. Raises `ConflictError` where both changed a path."""
    mine, others = ({found.path: found for found in visible(base, side)} for side in (ours, theirs))
    clashes = {path for path in mine.keys() & others.keys() if not _same_folder(mine[path].after, others[path].after)}
    for one, other in ((mine, others), (others, mine)):
        removed = {path for path, found in one.items() if found.removes_folder}
        clashes |= {path for path in other if removed and not removed.isdisjoint(ancestors(path))}
    if clashes:
        raise conflict("also changed in the session meanwhile", clashes)
    # A change of times alone gives way to any real change.
    changed = [found for found in differences(base, theirs) if found.path in others or found.path not in mine]
    result = FileSystem(ours.state(), ours.ceilings, ours.pins)
    lay(result, entries_of(changed))
    return result.state()


def _same_folder(one: Inode | None, other: Inode | None) -> bool:
    return one is not None and other is not None and one.is_dir and one.mode == other.mode


def conflict(what: str, paths: Iterable[str]) -> ConflictError:
    names = sorted(paths)
    more = f" and {len(names) - 10} more" if len(names) > 10 else ""
    return ConflictError(f"{what}: {', '.join(names[:10])}{more}", names)
