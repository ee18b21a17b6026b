"""Which paths differ between two states, at a cost that follows what changed."""

from __future__ import annotations

from typing import NamedTuple

from shoal.errors import ShoalError
from shoal.kernel.filesystem import ROOT, FileSystem
from shoal.kernel.inodes import USER, Inode, Node, differing

# Moving folders into each other can nest them without end, and the paths' text grows with the square of that.
LONGEST_PATH = 16_384


class Difference(NamedTuple):
    path: str
    before: Inode | None
    after: Inode | None

    @property
    def removes_folder(self) -> bool:
        return self.before is not None and self.before.is_dir and (self.after is None or not self.after.is_dir)


class _Side:
    """One state, with the folders that have been worked out so far, so that depth is paid for once."""

    def __init__(self, filesystem: FileSystem) -> None:
        self._filesystem = filesystem
        self._paths: dict[Node, str] = {ROOT: ""}
        self._inodes: dict[str, Inode | None] = {"": filesystem.get(ROOT), "/": filesystem.get(ROOT)}

    def paths(self, node: Node) -> list[str]:
        links = self._filesystem.get(node).links if node is not ROOT and self._filesystem.holds(node) else ()
        return [_checked(f"{path}/{name}") for folder, name in links if (path := self._path(folder)) is not None]

    def _path(self, folder: Node) -> str | None:
        below = []
        while folder not in self._paths:
            if not self._filesystem.holds(folder):
                return None
            parent, name = self._filesystem.get(folder).links[0]
            below.append((folder, name))
            folder = parent
        path = self._paths[folder]
        for node, name in reversed(below):
            path = self._paths[node] = _checked(f"{path}/{name}")
        return path

    def lookup(self, path: str) -> Inode | None:
        below = []
        while path not in self._inodes:
            path, _, name = path.rpartition("/")
            below.append(name)
        inode = self._inodes[path]
        for name in reversed(below):
            node = inode and inode.child(name)
            inode = self._inodes[path := f"{path}/{name}"] = self._filesystem.get(node) if node else None
        return inode


def differences(old: FileSystem, new: FileSystem) -> list[Difference]:
    """Every path whose inode is not the same, parents first. What root owns is the runtime's, and is left out."""
    sides, paths = (_Side(old), _Side(new)), {"/"}
    for node in differing(old.state().table, new.state().table):
        for side in sides:
            paths.update(side.paths(node))
    found: dict[str, Difference] = {}
    todo = [Difference(path, sides[0].lookup(path), sides[1].lookup(path)) for path in paths]
    while todo:
        path, before, after = difference = todo.pop()
        if path in found or before is after or any(inode and inode.uid != USER for inode in (before, after)):
            continue
        found[path] = difference
        if before is None or after is None or before.node is not after.node:
            were, are = (inode.children() if inode and inode.is_dir else {} for inode in (before, after))
            for name in were.keys() | are.keys():
                was = old.get(were[name]) if name in were else None
                todo.append(Difference(_checked(f"{path}/{name}"), was, new.get(are[name]) if name in are else None))
    return [found[path] for path in sorted(found)]


def _checked(path: str) -> str:
    if len(path) > LONGEST_PATH:
        raise ShoalError(f"folders are nested too deeply to compare or save: {path[:60]}...")
    return path


def visible(old: FileSystem, new: FileSystem) -> list[Difference]:
    """The differences in kind, mode or content. Times alone do not count."""
    return [found for found in differences(old, new) if not alike(new, found.before, found.after)]


def alike(filesystem: FileSystem, one: Inode | None, other: Inode | None) -> bool:
    if one is None or other is None:
        return one is other
    if one.mode != other.mode or one.target != other.target:
        return False
    if one.content is other.content:
        return True
    try:
        if filesystem.sized(one).size != filesystem.sized(other).size:
            return False
        return filesystem.content(one).equals(filesystem.content(other))
    except OSError:
        return False


def ancestors(path: str) -> list[str]:
    return [path[:end] for end in range(1, len(path)) if path[end] == "/"]
