"""Comparing, restoring and saving states that saw the host at different times."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from shoal.kernel.filesystem import FileSystem, State
from shoal.kernel.host_content import SMALL, HostContent
from shoal.kernel.inodes import Inode, Node
from shoal.kernel.mount_table import MountTable
from shoal.kernel.mount_view import View
from shoal.state.differences import Difference, Scope, Side, differences
from shoal.state.entries import Entry, entries_of, lay
from shoal.state.fingerprints import ABSENT, fingerprint
from shoal.state.views import mounted, pending_differences, pending_entries, renewed, scope_of


def _written(mounts: MountTable, view: View) -> dict[str, tuple[Inode | None, Inode | None]]:
    return {path: pair for path, pair in dict(mounts.written).items() if mounts.view_of(path) is view}


def between(old: FileSystem, new: FileSystem) -> list[Difference]:
    """What the session did between two states of one family of mounts. The host's own edits are not among it."""
    if old.mounts is new.mounts or old.mounts.family is not new.mounts.family or not new.mounts.views:
        return differences(old, new)
    found = differences(old, new, Scope(skipped=set(new.mounts.tops.values())))
    for earlier, later in zip(old.mounts.views, new.mounts.views, strict=True):
        was = {path: before for path, before, _ in pending_differences(new, later)}
        was |= {path: first for path, (first, _) in _written(old.mounts, earlier).items()}
        was |= {entry.path: entry.inode for entry in pending_entries(old, earlier) if not entry.incidental}
        side = Side(new, scope_of(new.mounts, later))
        found += [
            Difference(path, before, after)
            for path, before in was.items()
            if before is not (after := side.lookup(path))
        ]
    return sorted(found, key=lambda difference: difference.path)


def restored(old: FileSystem, in_use: Collection[Node] = ()) -> State:
    """An earlier state over the host's present files, with whatever has been written since pending to be undone."""
    entries: dict[Node, list[Entry]] = {}
    for view in old.mounts.views:
        written = _written(old.mounts, view)
        wanted = {path: Entry(path, first, False, last or ABSENT) for path, (first, last) in written.items()}
        for entry in pending_entries(old, view):
            wanted[entry.path] = wanted[entry.path]._replace(inode=entry.inode) if entry.path in written else entry
        entries[view.top] = [wanted[path] for path in sorted(wanted)]
    return renewed(old, entries, in_use)


def saved_entries(filesystem: FileSystem, blank: State) -> list[Entry]:
    """What a snapshot stores: every file outside the mounts, and under them what the host does not have yet."""
    mounts = filesystem.mounts
    targets = {view.host.target for view in mounts.views}
    entries = entries_of(differences(filesystem.at(blank), filesystem, Scope(skipped=targets)))
    for view in mounts.views:
        entries.append(Entry(view.host.target, filesystem.get(view.top)))
        pending = pending_entries(filesystem, view)
        base = Side(filesystem.at(view.base), scope_of(mounts, view))
        sources = {there.host: entry.path for entry in pending if (there := base.lookup(entry.path)) and there.host}
        for entry in pending:
            inode = entry.inode
            if entry.incidental and inode and isinstance(inode.content, HostContent) and inode.size > SMALL:
                continue
            source = sources.get(inode.host) if inode is not None and inode.host is not None else None
            entries.append(entry._replace(was=fingerprint(filesystem, entry.was or ABSENT), source=source))
    return sorted(entries, key=lambda entry: entry.path)


def placed(blank: FileSystem, like: MountTable, entries: Sequence[Entry]) -> State:
    """A snapshot's entries, laid onto a blank session that has the same host folders as `like`."""
    lay(blank, [entry for entry in entries if like.view_of(entry.path) is None])
    if not like.views:
        return blank.state()
    filesystem = blank.at(mounted(blank, [view.host for view in like.views], like.family))
    inside: dict[Node, list[Entry]] = {view.top: [] for view in filesystem.mounts.views}
    for entry in entries:
        if (view := filesystem.mounts.view_of(entry.path)) is not None and entry.path != view.host.target:
            inside[view.top].append(entry)
    return renewed(filesystem, inside, (), charge=True)
