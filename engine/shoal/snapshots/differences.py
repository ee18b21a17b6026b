"""Which paths differ between two states, at a cost that follows what changed."""

from __future__ import annotations

from typing import NamedTuple

from shoal.errors import ShoalError
from shoal.kernel.filesystem import ROOT, FileSystem
from shoal.kernel.inodes import USER, Inode, differing

# Moving folders into each other can nest them without end, and the paths' text grows with the square of that.
LONGEST_PATH = 16_384


class Difference(NamedTuple):
    path: str
    before: Inode | None
    after: Inode | None

    @property
    def removes_folder(self) -> bool:
        return self.before is not None and self.before.is_dir and (self.after is None or not self.after.is_dir)


def differences(old: FileSystem, new: FileSystem) -> list[Difference]:
    """Every path whose inode is not the same, parents first. What root owns is the runtime's, and is left out."""
    paths = {"/"}
    for node in differing(old.state().table, new.state().table):
        for side in (old, new):
            if side.holds(node) and node is not ROOT:
                for folder, name in side.get(node).links:
                    paths.add(_checked(f"{side.path_of(folder).rstrip('/')}/{name}") if side.holds(folder) else "/")
    found: dict[str, Difference] = {}
    todo = [Difference(path, old.lookup(path), new.lookup(path)) for path in paths]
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
