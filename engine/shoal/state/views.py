"""Mounts within a state: what is pending under each, and looking at the host afresh without losing that.

A refresh throws away all that was seen of a mount and lays the pending changes onto a new, lazy view of it. So it
costs what is pending, however much has been read.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from stat import S_IFDIR
from weakref import WeakSet

from shoal.kernel.filesystem import ROOT, FileSystem, State
from shoal.kernel.host_files import HostFolder
from shoal.kernel.inodes import Inode, Node, differing, updated
from shoal.kernel.mount_table import NO_MOUNTS, MountTable
from shoal.kernel.mount_view import Fingerprint, View
from shoal.kernel.mounts import host_inode
from shoal.state.differences import Difference, Scope, Side, alike, differences, is_folder, parent_of, same_content
from shoal.state.entries import Entry, lay
from shoal.state.fingerprints import ABSENT, unchanged


def scope_of(mounts: MountTable, view: View) -> Scope:
    return Scope(view.top, view.host.target, set(mounts.tops.values()))


def pending_differences(filesystem: FileSystem, view: View) -> list[Difference]:
    if view.host.mode == "ro":
        return []
    return differences(filesystem.at(view.base), filesystem, scope_of(filesystem.mounts, view))


def fetch_lazy(filesystem: FileSystem, hosts: Collection[HostFolder], *, added_too: bool) -> None:
    """Call the functions of lazy files that are about to be compared or written, before the lock is taken."""
    if filesystem.pins.unfetched:
        now = filesystem.at(filesystem.state())
        for view in (view for view in now.mounts.views if view.host in hosts):
            for _, before, after in pending_differences(now, view):
                if after is not None and (added_too or before is not None):
                    with suppress(OSError):
                        filesystem.sized(after)


def pending_entries(filesystem: FileSystem, view: View) -> list[Entry]:
    entries = []
    swapped: set[str] = set()  # the folders that are not the host's folder of that path, and those under them
    for path, before, after in pending_differences(filesystem, view):
        if parent_of(path) in swapped or (before and after and after.is_dir and before.host is not after.host):
            swapped.add(path)
        incidental = path not in swapped and alike(filesystem, before, after)
        entries.append(Entry(path, after, False, view.recalled.get(path, before or ABSENT), None, incidental))
    return entries


def mounted(filesystem: FileSystem, hosts: Sequence[HostFolder], family: WeakSet[MountTable] | None = None) -> State:
    """A state with no mounts, with these on it. Raises `NotADirectoryError` if a file is in the way."""
    scratch, views = filesystem.at(filesystem.state()), []
    for host in hosts:
        node = Node(read_only=host.mode == "ro", anchored=True)
        node.original = host_inode(host.top, node, (ROOT, ""))
        _graft_top(scratch, host.target, node.original, replacing=False)
        views.append(View(host, node, State({}), {}, ()))
    state = scratch.state()
    tops = {view.top: view.host.target for view in views}
    table = MountTable(
        tops, tuple(view._replace(base=state) for view in views), WeakSet() if family is None else family
    )
    return state._replace(mounts=table)


def refreshed(filesystem: FileSystem, hosts: Collection[HostFolder], in_use: Collection[Node]) -> State:
    views = [view for view in filesystem.mounts.views if view.host in hosts]
    return renewed(filesystem, {view.top: pending_entries(filesystem, view) for view in views}, in_use)


class _Unchecked(FileSystem):
    """What is laid again has been admitted once, and must not be lost to a limit."""

    def require(self, size: int, growth: int) -> None:
        return

    def require_name(self, text: int) -> None:
        return


def renewed(
    filesystem: FileSystem, entries: Mapping[Node, Sequence[Entry]], in_use: Collection[Node], *, charge: bool = False
) -> State:
    """The state in which each mount whose top is a key shows the host's present files, under those entries.

    The nodes `in_use` are open, or are a process's folder, and go on standing for their files. With `charge`, the
    entries are new to this state, and count against its limits.
    """
    state, pinned_names = filesystem.state(), filesystem.pins.names
    views = []
    for view in state.mounts.views:
        if view.top in entries:
            scratch = (FileSystem if charge else _Unchecked)(state, filesystem.ceilings, filesystem.pins)
            view = _Renewal(scratch, view, in_use).run(entries[view.top])
            state = scratch.state()
        views.append(view)
    filesystem.pins.names = pinned_names
    usage = state if charge else filesystem.state()
    mounts = MountTable(state.mounts.tops, tuple(views), state.mounts.family)
    return state._replace(used=usage.used, names=usage.names, mounts=mounts)


class _Renewal:
    def __init__(self, filesystem: FileSystem, view: View, in_use: Collection[Node]) -> None:
        self._filesystem = filesystem
        self._view = view
        self._in_use = in_use
        self._scope = scope_of(filesystem.mounts, view)
        self._grafted: list[Node] = []

    def run(self, entries: Sequence[Entry]) -> View:
        filesystem, view = self._filesystem, self._view
        side = Side(filesystem, self._scope)
        used = {path: filesystem.get(node) for node in self._in_use for path in side.paths(node)[:1]}
        self._forget(side, {inode.node for inode in used.values()})
        old_top = filesystem.get(view.top)
        top = host_inode(view.host.top, view.top, old_top.links[0])
        top.mode, top.owner, top.mtime_ns = old_top.mode, old_top.owner, old_top.mtime_ns
        filesystem.commit(top)
        for path in sorted(used):
            self._keep_identity(path, used[path])
        for node, path in filesystem.mounts.tops.items():
            if node is not view.top and filesystem.mounts.view_of(parent_of(path)) is view:
                self._grafted += _graft_top(filesystem, path, filesystem.get(node), replacing=True)
        base = filesystem.state()._replace(mounts=NO_MOUNTS)
        needed = self._needed(entries)
        recalled: dict[str, Inode | Fingerprint] = dict.fromkeys(lay(filesystem, needed), ABSENT)
        recalled |= {entry.path: entry.was for entry in needed if entry.was is not None}
        return View(view.host, view.top, base, recalled, tuple(self._grafted))

    def _forget(self, side: Side, used: set[Node]) -> None:
        """Take the mount's files out of the table. What has left the mount, or has a name outside it too, stays."""
        filesystem, view = self._filesystem, self._view
        base, state = Side(filesystem.at(view.base), self._scope), filesystem.state()
        changed = [] if view.host.mode == "ro" else differing(view.base.table, state.table)
        nodes = {node for node in changed if side.paths(node) or base.paths(node)} | used | set(view.grafted)
        kept, forgotten = [], []
        for node in nodes - filesystem.mounts.tops.keys():
            version = filesystem.get(node).revised(0) if filesystem.holds(node) else Inode(node, 0, (), 0)
            version.links = tuple(link for link in version.links if side.folder_path(link[0]) is None)
            if version.links:
                version.ctime_ns = filesystem.get(node).ctime_ns
                kept.append(version)
            elif node in self._in_use:  # with no version, it would fall back on its first one, and seem to be linked
                kept.append(version)
                self._grafted.append(node)
            else:
                forgotten.append(version)
        filesystem.replace(state._replace(table=updated(updated(state.table, forgotten, forget=True), kept)))

    def _keep_identity(self, path: str, old: Inode) -> None:
        filesystem = self._filesystem
        try:
            fresh = filesystem.lookup(path)
        except OSError:
            return
        if fresh is not None and fresh.host is not None and (fresh.ino, fresh.is_dir) == (old.ino, old.is_dir):
            parent, name = link = fresh.links[0]
            filesystem.graft(filesystem.get(parent), name, host_inode(fresh.host, old.node, link, fresh.target))
            self._grafted.append(parent)

    def _needed(self, entries: Sequence[Entry]) -> list[Entry]:
        """The entries, with saved moves tied to the host's files again, and less those that give way to the host."""
        host = Side(self._filesystem, self._scope)
        filled = {parent_of(entry.path) for entry in entries if not entry.incidental}
        if any(entry.source for entry in entries):
            if all(alike(self._filesystem, entry.inode, host.lookup(entry.path)) for entry in entries):
                return []  # they have been written since they were saved, and a move must not be made twice
        needed = []
        for entry in entries:
            wanted, there = entry.inode, host.lookup(entry.path)
            if wanted is None:
                needed.append(entry)
            elif entry.incidental:
                if wanted.is_dir:
                    # A folder with changes in it is kept so that the host's removal of it is a conflict.
                    keep = there.owner != wanted.owner if there and there.is_dir else entry.path in filled
                else:
                    keep = unchanged(self._filesystem, entry.path, entry.was, there)
                needed += [entry] if keep else []
            elif entry.source is not None and unchanged(self._filesystem, entry.path, entry.was, there):
                inside = self._filesystem.mounts.view_of(entry.source) is self._view
                needed.append(self._tied(entry, wanted, host.lookup(entry.source) if inside else None))
            elif not (wanted.is_dir and wanted.host is None and entry.was == ABSENT and is_folder(there)):
                needed.append(entry)
        return needed

    def _tied(self, entry: Entry, wanted: Inode, source: Inode | None) -> Entry:
        version = wanted.revised(wanted.ctime_ns)
        version.host = source.host if source is not None and source.is_dir == wanted.is_dir else None
        if source is not None and source.is_file and wanted.is_file and same_content(self._filesystem, wanted, source):
            version.content = source.content
        return entry._replace(inode=version, same_file=False)


def _graft_top(filesystem: FileSystem, target: str, top: Inode, *, replacing: bool) -> Iterable[Node]:
    """Put a mount's top at its path. Returns the folders on the way. `replacing` hides a file that is in the way."""
    *names, last = target[1:].split("/")
    folder, passed = filesystem.get(ROOT), []
    for name in names:
        node = folder.child(name)
        if node is None or not filesystem.get(node).is_dir:
            if node is not None and not replacing and not _is_system_link(filesystem.get(node)):
                raise NotADirectoryError(f"cannot mount at {target}: {name} is not a folder")
            made = Inode(Node(), S_IFDIR | 0o755, ((folder.node, name),), top.mtime_ns, top.owner)
            filesystem.graft(folder, name, made)
            node = made.node
        folder = filesystem.get(node)
        passed.append(node)
    version = top.revised(top.ctime_ns)
    version.links = ((folder.node, last),)
    filesystem.graft(folder, last, version)
    return passed


def _is_system_link(inode: Inode) -> bool:
    """Such as /var/run, which gives way to a mount beneath it."""
    return inode.is_symlink and inode.host is None and inode is inode.node.original
