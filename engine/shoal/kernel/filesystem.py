"""A session's files, at the level of inodes. Paths and permissions are in files.py."""

from __future__ import annotations

import errno
import os
from stat import S_IFDIR
from threading import RLock
from time import time_ns
from typing import TYPE_CHECKING, NamedTuple

from shoal.kernel.content import Content, Deferred
from shoal.kernel.credentials import Credentials, Owner
from shoal.kernel.inodes import TYPE_MASK, WHITEOUT, Inode, Node, Table, find, updated, with_entries, without_entries
from shoal.kernel.interrupts import error
from shoal.kernel.limits import Ceilings, DiskFull
from shoal.kernel.mount_table import NO_MOUNTS, MountTable

if TYPE_CHECKING:
    from shoal.kernel.host_reading import HeldFolder

ROOT = Node(anchored=True)
_ROOT_PATH = (ROOT, "/")

# New versions gather in a plain dict, and move to the table in batches. The bound keeps a snapshot O(1).
_BATCH = 64
# What a name costs the host beyond this is charged to `disk_bytes`, so that empty files cannot exhaust it.
ENTRY_BYTES = 512

# The folders that lookups have lately reached, by path: where each began, as whom, and where it led.
Ways = dict[str, tuple[Node, Credentials, Node]]


class State(NamedTuple):
    """All the files at one moment. `stock`: no stock node has been changed, so what is in /usr is known unseen.

    `intact`: its folders may have gained names, but nothing that was in them has been changed, moved or removed.
    """

    table: Table
    used: int = 0
    names: int = 0
    mounts: MountTable = NO_MOUNTS
    stock: bool = True
    intact: bool = True


class Pins:
    """What a family of forks holds: the mounted and lazy bytes that it has read, and names that a mount lacked."""

    __slots__ = ("names", "size", "unfetched")

    def __init__(self) -> None:
        self.size = self.names = 0
        self.unfetched = 0  # lazy files whose function has not been called


class FileSystem:
    """The present versions of the files. Reading needs no lock; a caller that mutates holds `lock`."""

    __slots__ = (
        "_opened",
        "_orphans",
        "_recent",
        "_state",
        "ceilings",
        "intact",
        "last_path",
        "lock",
        "names",
        "pins",
        "stock",
        "used",
        "ways",
    )

    def __init__(self, state: State, ceilings: Ceilings, pins: Pins | None = None) -> None:
        self._state = state
        self._recent: dict[Node, Inode] = {}
        self._opened: dict[Node, int] = {}
        self._orphans: dict[Node, Inode] = {}  # unlinked, but still open
        self.used = state.used
        self.names = state.names
        self.stock, self.intact = state.stock, state.intact
        self.ceilings = ceilings
        self.pins = pins or Pins()
        self.lock = RLock()
        self.last_path = _ROOT_PATH  # the answer that `path_of` gave last, which is nearly always the shell's cwd
        # A change that could bar or divert a way gives this a new dict, so a lookup that was running meanwhile notes
        # its way only in the old one.
        self.ways: Ways = {}

    def get(self, node: Node) -> Inode:
        inode = self._recent.get(node)
        if inode is None:
            number, table = node.number, self._state.table
            if node.original is None:  # `find`, written out, for a node that is nearly sure to be in the table
                try:
                    return table[number >> 18][number >> 12][number >> 6][number]
                except KeyError:
                    pass
            else:
                inode = find(table, node)
        if inode is None or not inode.links:
            inode = self._orphans.get(node)
            if inode is None:
                raise error(errno.ENOENT)
        return inode

    def holds(self, node: Node) -> bool:
        inode = self._recent.get(node) or find(self._state.table, node)
        return inode is not None and bool(inode.links)

    def path_of(self, node: Node) -> str:
        known, path = self.last_path
        if known is node:
            return path
        with self.lock:
            names, step = [], node
            while step is not ROOT:
                links = self.get(step).links
                if not links:
                    raise error(errno.ENOENT)
                step, name = links[0]
                names.append(name)
            self.last_path = node, path = node, "/" + "/".join(reversed(names))
        return path

    def lookup(self, path: str) -> Inode | None:
        """What is at an absolute path, with no symlink followed and no permission checked."""
        inode = self.get(ROOT)
        for name in filter(None, path.split("/")):
            if (node := inode.child(name)) is None:
                return None
            inode = self.get(node)
        return inode

    def state(self) -> State:
        if self._recent:
            with self.lock:
                self._flush()
        return self._state

    @property
    def mounts(self) -> MountTable:
        return self._state.mounts

    def let_go(self) -> None:
        """Release the lock if an interrupt has left this thread with it."""
        try:
            while True:
                self.lock.release()
        except RuntimeError:
            return

    def at(self, state: State) -> FileSystem:
        """Another state, under the same limits."""
        return FileSystem(state, self.ceilings, self.pins)

    def replace(self, state: State) -> None:
        """Become another state. What is open here and absent there lives on, unlinked."""
        with self.lock:
            self.last_path, self.ways = _ROOT_PATH, {}
            still_open = [self.get(node) for node in self._opened]
            self._state, self._recent, self.used, self.names = state, {}, state.used, state.names
            self.stock, self.intact, self.ways = state.stock, state.intact, {}
            self._orphans = {inode.node: _unlinked(inode) for inode in still_open if not self.holds(inode.node)}

    def _flush(self) -> None:
        if self._recent:
            table = updated(self._state.table, self._recent.values())
            self._state = State(table, self.used, self.names, self._state.mounts, self.stock, self.intact)
            self._recent = {}

    def commit(self, *inodes: Inode, grown: int = 0, named: int = 0, ways: Ways | None = None) -> None:
        """Make new versions current, all at once: `dict.update` cannot be interrupted.

        `ways` are those that still lead where they did, for the same users. Without it, all are forgotten.
        """
        versions = {}
        for inode in inodes:
            versions[inode.node] = inode
            if inode.node.stock:
                self.stock, was = False, inode.node.original
                self.intact &= was is None or (inode.is_dir and inode.links == was.links)
        self.used += grown
        self.names += named
        if ways is self.ways:
            self._recent.update(versions)
        else:
            self.ways = {}  # as well as afterwards, in case of an interrupt
            self._recent.update(versions)
            self.ways = ways or {}
        if len(self._recent) > _BATCH:
            self._flush()

    # Space

    def occupied(self) -> int:
        """The bytes that count against `disk_bytes`."""
        unlinked = sum(inode.content.footprint for inode in list(self._orphans.values())) if self._orphans else 0
        return self.used + self.pins.size + unlinked

    def require(self, size: int, growth: int) -> None:
        """Check that a file may be `size` long, and the disk `growth` fuller."""
        if size > self.ceilings.file_bytes:
            raise _full("file_bytes", errno.ENOSPC)
        if growth > 0 and self.occupied() + growth > self.ceilings.disk_bytes:
            raise _full("disk_bytes", errno.ENOSPC)

    def require_name(self, text: int) -> None:
        if self.names >= self.ceilings.files:
            raise _full("files", errno.ENOSPC)
        self._require_room_for_names()
        self.require(0, text)

    def _require_room_for_names(self) -> None:
        # Names have their own allowance of the same size, so that `disk_bytes` of data always fits.
        if (self.names + self.pins.names) * ENTRY_BYTES > max(self.ceilings.disk_bytes, 1 << 24):
            raise _full("disk_bytes", errno.ENOSPC)

    def room(self) -> tuple[int, int]:
        """How many more names, and how many more bytes, are sure to fit."""
        allowance = max(self.ceilings.disk_bytes, 1 << 24) // ENTRY_BYTES - self.names - self.pins.names
        return min(self.ceilings.files - self.names, allowance // 2), self.ceilings.disk_bytes - self.occupied()

    def can_spare(self, size: int) -> bool:
        """Whether there is room for what could be done without. Half of the disk is left for writing."""
        return self.occupied() + size <= self.ceilings.disk_bytes // 2

    def content(self, inode: Inode, held: HeldFolder | None = None) -> Content:
        """For reading."""
        content = inode.content
        return content if isinstance(content, Content) else content.pinned or content.open(self, held)

    def loaded(self, inode: Inode) -> Content:
        """The content, all in memory, so that it can be changed and no longer depends on the host."""
        content = inode.content
        return content if isinstance(content, Content) else content.pinned or content.load(self)

    def sized(self, inode: Inode) -> Inode:
        """The inode, once its size is known, which for a lazy file means fetching it."""
        if isinstance(inode.content, Deferred) and inode.content.expected_size is None:
            self.content(inode)
        return inode

    # Open files

    def opened(self, node: Node) -> None:
        with self.lock:
            self._opened[node] = self._opened.get(node, 0) + 1

    def open_nodes(self) -> list[Node]:
        return list(self._opened)

    def closed(self, node: Node) -> None:
        with self.lock:
            if others := self._opened.pop(node) - 1:
                self._opened[node] = others
            else:
                self._orphans.pop(node, None)

    # Mutations

    def update(self, old: Inode, new: Inode) -> None:
        """Replace one version of a file by another with the same links."""
        bars = old.mode & TYPE_MASK == S_IFDIR and (old.mode & ~new.mode & 0o111 or old.owner != new.owner)
        if new.links:
            self.commit(new, grown=new.content.footprint - old.content.footprint, ways=None if bars else self.ways)
        else:
            self._orphans[new.node] = new
            self.ways = {} if bars else self.ways

    def rewrite(self, inode: Inode, content: Content | Deferred) -> None:
        old = inode.content
        self.require(content.size, grown := content.footprint - old.footprint)
        if isinstance(old, Deferred):
            old.supersede(self, kept=False)
        new = inode.revised(now := time_ns())
        new.content, new.mtime_ns = content, now
        if new.links and new.node in self._recent:  # as `commit` would do it, for a file that is written again
            self.used += grown
            self._recent[new.node] = new
        else:
            self.update(inode, new)

    def create(self, folder: Inode, name: str, mode: int, owner: Owner, target: str = "") -> Inode:
        self.require_name(len(target))
        inode = Inode(Node(), mode, ((folder.node, name),), now := time_ns(), owner)
        inode.target = target
        self.commit(self._with_entry(folder, name, inode, now), inode, grown=len(target), named=1, ways=self.ways)
        return inode

    def add_files(self, folder: Inode, files: list[Inode], grown: int) -> None:
        """Put new regular files under the vacant names that they give as their links. The caller has checked `room`."""
        added = {file.links[0][1]: file.node for file in files}
        if folder.listing is not None:
            self.pins.names += sum(map(folder.listing.pin, added))
        fuller = folder.revised(now := time_ns())
        fuller.entries, fuller.mtime_ns = with_entries(folder.entries, added), now
        self.commit(fuller, *files, grown=grown, named=len(files), ways=self.ways)

    def graft(self, folder: Inode, name: str, inode: Inode) -> None:
        """Show a tree from outside under this name, in place of whatever is there."""
        hidden = folder.child(name)
        parent = self._with_entry(folder, name, inode, folder.mtime_ns)
        if hidden is not None:
            parent.subfolders -= self.get(hidden).is_dir
        self.commit(parent, inode)

    def place(self, folder: Inode, name: str, version: Inode) -> None:
        """Put a version from another state under a vacant name. If its file is here already, this adds a link."""
        self.require_name(len(version.target))
        old = self.get(version.node) if self.holds(version.node) else None
        grown = (
            version.content.footprint + len(version.target) - (old.content.footprint + len(old.target) if old else 0)
        )
        self.require(0, grown)
        new = version.revised(version.ctime_ns)
        new.links = (*(old.links if old else ()), (folder.node, name))
        named = old is not None or new.node.original is None
        self.commit(self._with_entry(folder, name, new, folder.mtime_ns), new, grown=grown, named=named)
        self._orphans.pop(new.node, None)

    def link(self, inode: Inode, folder: Inode, name: str) -> None:
        self.require_name(0)
        if len(inode.links) >= 1000:
            raise error(errno.EMLINK)
        new = inode.revised(now := time_ns())
        new.links += ((folder.node, name),)
        self.commit(self._with_entry(folder, name, inode, now), new, named=1)

    def unlink(self, folder: Inode, name: str, inode: Inode) -> None:
        now, self.last_path = time_ns(), _ROOT_PATH
        remains, freed, unnamed = self._drop_link(inode, folder, name, now)
        emptier = _without_entry(folder, name, inode, now)
        ways = self.ways
        if inode.mode & TYPE_MASK == S_IFDIR:  # If it is empty, a way can only end in it or climb out of it.
            others = () if inode.entries or inode.listing else ways.copy().items()
            ways = {path: way for path, way in others if way[2] is not inode.node and ".." not in path}
        self.commit(emptier, remains, grown=-freed, named=-unnamed, ways=ways)

    def remove_files(self, folder: Inode, files: dict[str, Inode]) -> None:
        """Unlink several names at once. None is a folder, and no two are the same file."""
        now, versions, freed, unnamed = time_ns(), [], 0, 0
        for name, inode in files.items():
            remains, size, counted = self._drop_link(inode, folder, name, now)
            versions.append(remains)
            freed, unnamed = freed + size, unnamed + counted
        self.commit(_without_names(folder, list(files), now), *versions, grown=-freed, named=-unnamed, ways=self.ways)

    def move(self, source: Inode, old_name: str, inode: Inode, folder: Inode, name: str, victim: Inode | None) -> None:
        if folder.listing is not None:
            self._require_room_for_names()
        now, freed, unnamed, self.last_path = time_ns(), 0, 0, _ROOT_PATH
        self.supersede(inode, kept=True)
        moved = inode.revised(now)
        moved.links = tuple((folder.node, name) if link == (source.node, old_name) else link for link in inode.links)
        source = _without_entry(source, old_name, inode, now)
        if folder.node is source.node:
            folder = source
        versions = [source, moved]
        if victim is not None:
            remains, freed, unnamed = self._drop_link(victim, folder, name, now)
            folder = _without_entry(folder, name, victim, now)
            versions.append(remains)
        self.commit(*versions, self._with_entry(folder, name, inode, now), grown=-freed, named=-unnamed)

    def _with_entry(self, folder: Inode, name: str, inode: Inode, now: int) -> Inode:
        if folder.listing is not None:
            self.pins.names += folder.listing.pin(name)
        new = folder.revised(now)
        new.entries, new.mtime_ns = with_entries(folder.entries, {name: inode.node}), now
        new.subfolders += inode.mode & TYPE_MASK == S_IFDIR
        return new

    def _drop_link(self, inode: Inode, folder: Inode, name: str, now: int) -> tuple[Inode, int, int]:
        """The version with one name fewer, the bytes that this frees, and whether the name had been counted."""
        dropped = folder.node, name
        links = () if inode.links == (dropped,) else tuple(link for link in inode.links if link != dropped)
        from_outside = inode.node.original is not None or inode.host is not None
        if links:
            remains = inode.revised(now)
            remains.links = links
            return remains, 0, 1
        if inode.listing is not None:
            inode.listing.pin(None)
        self.supersede(inode)
        if inode.node in self._opened:
            self._orphans[inode.node] = _unlinked(inode)
        freed = inode.content.footprint + (0 if from_outside else len(inode.target))
        return Inode(inode.node, inode.mode, (), now), freed, 0 if from_outside else 1

    def supersede(self, inode: Inode, *, kept: bool = False) -> None:
        if isinstance(inode.content, Deferred):
            inode.content.supersede(self, kept=kept)


def _unlinked(inode: Inode) -> Inode:
    orphan = inode.revised(inode.ctime_ns)
    orphan.links = ()
    return orphan


def _without_names(folder: Inode, names: list[str], now: int) -> Inode:
    new = folder.revised(now)
    new.entries, new.mtime_ns = without_entries(folder.entries, names), now
    if (listing := folder.listing) is not None:
        new.entries = with_entries(new.entries, {name: WHITEOUT for name in names if listing.get(name) is not None})
    return new


def _without_entry(folder: Inode, name: str, inode: Inode, now: int) -> Inode:
    new = _without_names(folder, [name], now)
    new.subfolders -= inode.mode & TYPE_MASK == S_IFDIR
    return new


def _full(limit: str, code: int) -> DiskFull:
    problem = DiskFull(code, os.strerror(code))
    problem.limit = limit
    return problem
