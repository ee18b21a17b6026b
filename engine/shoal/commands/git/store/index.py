"""The index: what the next commit will hold."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable

from shoal.commands.git.errors import Fatal, Refused
from shoal.commands.git.invocation import Git, busy
from shoal.commands.git.names import folders_above, in_order, is_safe_path
from shoal.commands.git.store.database import Objects
from shoal.commands.git.store.index_format import (
    ENTRY_COST,
    INTENT_TO_ADD,
    Contents,
    Stages,
    index_bytes,
    make_entry,
    parse_index,
)
from shoal.commands.git.store.objects import ABSENT, EMPTY_TREE, FOLDER, SYMLINK, Item, tree_bytes
from shoal.kernel import Inode
from shoal.text.caches import remembered
from shoal.text.codec import encode

_LARGEST_REMEMBERED = 2 << 20


@remembered(3)
def _parsed(data: bytes) -> list[Contents]:
    """A place for what these bytes say. Parsing would otherwise be most of the time of a `git status`."""
    return []


def check_path(path: str, item: Item) -> None:
    if not is_safe_path(path) or (item.mode == SYMLINK and path.lower().endswith(".gitmodules")):
        raise Refused(f"invalid path '{path}'", 128)


class Index:
    """It shares what was parsed until its first change."""

    def __init__(self, git: Git, path: str, objects: Objects) -> None:
        self._git, self.path, self._objects = git, path, objects
        self._data = data = git.read(path)
        self._paths: list[str] | None = None
        self.changed = False
        place = [Contents()] if data is None else _parsed(data) if len(data) <= _LARGEST_REMEMBERED else []
        if not place:
            place.append(parse_index(git.process, data or b""))
        self._adopt(place[0])
        git.process.reserve(ENTRY_COST * len(self.entries))
        # A file that was changed in the clock tick in which the index was written may have kept its stamp.
        written = git.fs.stat(path).mtime_ns if data else 0
        self.racy: set[str] = set()
        if data and place[0].newest >= written:
            self.racy = {name for name, entry in self.entries.items() if entry.stamp and entry.stamp[0] >= written}

    def _adopt(self, contents: Contents) -> None:
        self._contents = contents
        self.entries, self.conflicts, self.folders = contents.entries, contents.conflicts, contents.folders
        self.resolved, self.verified = contents.resolved, contents.verified

    def __contains__(self, path: str) -> bool:
        return path in self.entries or path in self.conflicts

    def item(self, path: str) -> Item:
        return entry.item if (entry := self.entries.get(path)) else ABSENT

    def paths(self) -> list[str]:
        """Those of the entries and the conflicts, in order."""
        if self._paths is None:
            self._paths = in_order([*self.entries, *self.conflicts])
        return self._paths

    def under(self, folder: str) -> list[str]:
        if folder not in self.folders:
            return []
        start = bisect_left(self.paths(), encode(folder + "/"), key=encode)
        return self.paths()[start : start + self.folders[folder]]

    def _own(self) -> Contents:
        if not self.changed:
            self.changed = True
            self._adopt(self._contents.copy())
        return self._contents

    def _touch(self, path: str) -> None:
        self._git.tick()
        trees = self._own().trees
        for folder in (*folders_above(path), ""):
            trees.pop(folder, None)
        self.verified.pop(path, None)
        if path in self.conflicts:
            self.resolved[path] = self.conflicts[path]

    def remove(self, path: str) -> None:
        if path in self:
            self._touch(path)
            self.entries.pop(path, None)
            self.conflicts.pop(path, None)
            self._contents.count(path, -1)
            self._paths = None

    def _admit(self, path: str, item: Item, displaces: bool) -> None:
        self._touch(path)
        if path not in self:
            check_path(path, item)
            for other in (*self.under(path), *folders_above(path)) if displaces else ():
                self.remove(other)
            self._git.process.reserve(ENTRY_COST + 2 * len(path))
            self._contents.count(path, 1)
            self._paths = None

    def put(self, path: str, item: Item, inode: Inode | None = None, flags: int = 0) -> None:
        """Stage an item, in place of whatever is in its way. `inode` is the file, if it has that content."""
        if not item.mode:
            self.remove(path)
            return
        old = self.entries.get(path)
        if old is None or old.item != item or (old.flags ^ flags) & INTENT_TO_ADD:
            self._admit(path, item, True)
        elif inode is None and old.flags == flags:
            return
        contents = self._own()
        self.conflicts.pop(path, None)
        self.racy.discard(path)
        self.entries[path] = make_entry(path, item, inode, flags)
        contents.newest = max(contents.newest, inode.mtime_ns if inode else 0)

    def put_conflict(self, path: str, stages: Stages) -> None:
        self._admit(path, ABSENT, False)
        self.entries.pop(path, None)
        self.resolved.pop(path, None)
        self.conflicts[path] = stages

    def take_from(self, path: str) -> None:
        """Become what another index file holds."""
        other = Index(self._git, path, self._objects)
        self._adopt(other._contents.copy())
        self._paths, self.racy, self.changed = None, other.racy, True

    def forget_resolved(self) -> None:
        if self.resolved:
            self._own().resolved.clear()

    def set_version(self, version: int) -> None:
        self._own().version = version

    def write_tree(self) -> str:
        if self.conflicts:
            raise Fatal("git-write-tree: error building trees")
        known = self._contents.trees
        if "" in known and self._objects.is_stored(known[""]):
            return known[""]
        return self._build(self._own().trees, self._objects.write, self._objects.is_stored)

    def tree(self) -> str:
        """The tree of the entries, which can be read but is not stored. Conflicts are left out."""
        return self._contents.trees.get("") or self._build(dict(self._contents.trees), self._objects.hold, bool)

    def _build(self, known: dict[str, str], store: Callable[[str, bytes], str], is_there: Callable[[str], bool]) -> str:
        paths, entries, process = self.paths(), self.entries, self._git.process
        partial = set[str]()  # folders with a path that the tree lacks, which git must not be told are known

        def build(folder: str, at: int, end: int) -> str:
            items, skip = {}, len(folder) + 1 if folder else 0
            while at < end:
                name, slash, _ = (path := paths[at])[skip:].partition("/")
                if slash:
                    inner = path[: skip + len(name)]
                    stop = at + self.folders[inner]
                    oid = known[inner] if inner in known and is_there(known[inner]) else build(inner, at, stop)
                    if oid != EMPTY_TREE:
                        items[name] = Item(FOLDER, oid)
                    at = stop
                    continue
                if (entry := entries.get(path)) and not entry.flags & INTENT_TO_ADD:
                    items[name] = entry.item
                else:
                    partial.update(folders_above(path), [""])
                at += 1
            oid = store("tree", tree_bytes(process, items)) if items or not folder else EMPTY_TREE
            if folder not in partial:
                known[folder] = oid
            return oid

        return build("", 0, len(paths))

    def check_unlocked(self) -> None:
        """Call before files are changed whose changes the index must then record."""
        if self._git.fs.exists(f"{self.path}.lock"):
            raise busy(self.path)

    def save(self, path: str | None = None) -> None:
        """Write it if it has changed, or write a copy to another path."""
        if not self.changed and path is None:
            return
        for name in self.racy & self.entries.keys():
            # Under a later time of writing, the doubt about these would be lost.
            self._own().entries[name] = make_entry(name, self.entries[name].item, None, self.entries[name].flags)
        self.racy = set()
        data = index_bytes(self._contents, self.paths())
        if path is not None:
            self._git.save(path, data)
            return
        with self._git.locked(self.path):
            if self._git.read(self.path) != self._data:
                raise busy(self.path)
            if data != self._data:
                self._git.save(self.path, data)
        self._data, self.changed = data, False
        if len(data) <= _LARGEST_REMEMBERED:
            _parsed(data)[:] = [self._contents]

    @property
    def is_outdated(self) -> bool:
        """Whether another program has written the file since."""
        return self._git.read(self.path) != self._data
