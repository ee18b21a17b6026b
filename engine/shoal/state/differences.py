"""Which paths differ between two states, at a cost that follows what changed."""

from __future__ import annotations

from collections.abc import Collection
from heapq import merge
from typing import NamedTuple

from shoal.errors import ShoalError
from shoal.kernel.filesystem import ROOT, FileSystem
from shoal.kernel.host_content import SMALL, HostContent
from shoal.kernel.inodes import Inode, Node, differing
from shoal.state.allowance import memory_of

# Moving folders into each other can nest them without end, and the paths' text grows with the square of that.
LONGEST_PATH = 16_384
# A script pays for a name, not for its whole path, of which a comparison holds several copies.
_FREE_PATH_BYTES, _PATH_COPIES = 400, 8
_RUN = 20_000  # paths that can be sorted without holding up other threads


class Difference(NamedTuple):
    path: str
    before: Inode | None
    after: Inode | None

    @property
    def removes_folder(self) -> bool:
        return is_folder(self.before) and not is_folder(self.after)

    @property
    def changes_owner(self) -> bool:
        return self.before is not None and self.after is not None and self.before.owner != self.after.owner


class Scope(NamedTuple):
    """The part of the tree that lies under `top`, whose path is `path`, and under none of the `skipped` paths."""

    top: Node = ROOT
    path: str = ""
    skipped: Collection[str] = ()


EVERYTHING = Scope()


class Side:
    """One state within a scope, with the folders that have been worked out so far, so that depth is paid for once."""

    def __init__(self, filesystem: FileSystem, scope: Scope = EVERYTHING) -> None:
        self._filesystem = filesystem
        self._scope = scope
        self._paths: dict[Node, str | None] = {ROOT: None, scope.top: scope.path}
        self._inodes: dict[str, Inode | None] = dict.fromkeys((scope.path, "/"), filesystem.get(scope.top))
        self._room = memory_of(filesystem.ceilings) // _PATH_COPIES

    def paths(self, node: Node) -> list[str]:
        links = self._filesystem.get(node).links if node is not ROOT and self._filesystem.holds(node) else ()
        return [path for folder, name in links if (path := self._joined(self.folder_path(folder), name))]

    def folder_path(self, folder: Node) -> str | None:
        """None for a folder outside the scope."""
        below = []
        while folder not in self._paths:
            if not self._filesystem.holds(folder):
                return None
            parent, name = self._filesystem.get(folder).links[0]
            below.append((folder, name))
            folder = parent
        path = self._paths[folder]
        for node, name in reversed(below):
            path = self._paths[node] = self._joined(path, name)
        return path

    def _joined(self, folder: str | None, name: str) -> str | None:
        return None if folder is None or (path := f"{folder}/{name}") in self._scope.skipped else self.checked(path)

    def checked(self, path: str) -> str:
        self._room -= max(path.__sizeof__() - _FREE_PATH_BYTES, 0)
        if len(path) > LONGEST_PATH:
            raise ShoalError(f"folders are nested too deeply to compare or save: {path[:60]}...")
        if self._room < 0:
            raise ShoalError(f"too many long paths to compare or save (raise Limits.memory_bytes): {path[:60]}...")
        return path

    def lookup(self, path: str) -> Inode | None:
        below = []
        while path not in self._inodes:
            path, _, name = path.rpartition("/")
            below.append(name)
        inode = self._inodes[path]
        for name in reversed(below):
            path = f"{path}/{name}"
            try:
                node = inode and inode.child(name)
            except OSError as problem:
                raise unreadable(path, problem) from None
            inode = self._inodes[path] = self._filesystem.get(node) if node else None
        return inode


def differences(old: FileSystem, new: FileSystem, scope: Scope = EVERYTHING) -> list[Difference]:
    """Every path whose inode is not the same, parents first. What is transient is left out."""
    sides, paths = (Side(old, scope), Side(new, scope)), set() if scope.path else {"/"}
    for node in differing(old.state().table, new.state().table):
        for side in sides:
            paths.update(side.paths(node))
    found: dict[str, Difference] = {}
    todo = [Difference(path, sides[0].lookup(path), sides[1].lookup(path)) for path in _in_order(paths)[::-1]]
    # A file that has its old path again, in another folder than the host has there, must still be carried over.
    replaced: set[str] = set()
    while todo:
        path, before, after = difference = todo.pop()
        carried = parent_of(path) in replaced
        if path in found or path in scope.skipped or (before is after and not carried):
            continue
        if any(inode and inode.node.transient for inode in (before, after)):
            continue
        found[path] = difference
        if carried or (before is not None and after is not None and before.host is not after.host):
            replaced.add(path)
        if before is None or after is None or before.node is not after.node or path in replaced:
            were, are = _children(path, before), _children(path, after)
            for name in were.keys() | are.keys():
                was = old.get(were[name]) if name in were else None
                now = new.get(are[name]) if name in are else None
                todo.append(Difference(sides[1].checked(f"{path}/{name}"), was, now))
    return [found[path] for path in _in_order(found)]


def _children(path: str, inode: Inode | None) -> dict[str, Node]:
    try:
        return inode.children() if inode is not None and inode.is_dir else {}
    except OSError as problem:
        raise unreadable(path, problem) from None


def unreadable(path: str, problem: OSError) -> ShoalError:
    return ShoalError(f"cannot look at {path} on the host: {problem.strerror}")


def _in_order(paths: Collection[str]) -> list[str]:
    every = list(paths)
    return list(merge(*(sorted(every[start : start + _RUN]) for start in range(0, len(every), _RUN))))


def alike(filesystem: FileSystem, one: Inode | None, other: Inode | None) -> bool:
    """Whether kind, mode and content are the same. Times alone do not count."""
    if one is None or other is None:
        return one is other
    return one.mode == other.mode and same_content(filesystem, one, other)


def same_content(filesystem: FileSystem, one: Inode, other: Inode) -> bool:
    """False too if either cannot be read."""
    try:
        return equal_content(filesystem, one, other)
    except OSError:
        return False


def equal_content(filesystem: FileSystem, one: Inode, other: Inode) -> bool:
    if one.target != other.target:
        return False
    if one.content is other.content:
        return True
    mine, theirs = one.content, other.content
    if isinstance(mine, HostContent) and isinstance(theirs, HostContent) and mine.size > SMALL:
        return mine.seen == theirs.seen  # so that moving one large file over another reads neither
    if filesystem.sized(one).size != filesystem.sized(other).size:
        return False
    left, right = filesystem.content(one), filesystem.content(other)
    # A file is asked about once for each of its names, and names cost a script nothing.
    return left.digest() == right.digest() if len(one.links) + len(other.links) > 2 else left.equals(right)


def is_folder(inode: Inode | None) -> bool:
    return inode is not None and inode.is_dir


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


def with_ancestors(paths: Collection[str]) -> set[str]:
    found: set[str] = set()
    for path in paths:
        while path and path not in found:
            found.add(path)
            path = parent_of(path)
    return found
