"""Walks a tree of files, in order of name and without recursion."""

from __future__ import annotations

import errno
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from shoal.kernel import error
from shoal.kernel.filesystem import ROOT

if TYPE_CHECKING:
    from shoal.kernel import Inode, Process
    from shoal.kernel.inodes import Node


class Entry:
    """A file that the walk has reached. Set `pruned` to keep the walk out of a folder.

    `foreign` marks what is on another file system than the top, in a walk that was told to stay on one.
    """

    __slots__ = ("depth", "foreign", "inode", "leaving", "name", "path", "pruned")

    def __init__(self, path: str, name: str, inode: Inode, depth: int) -> None:
        self.path, self.name, self.inode, self.depth = path, name, inode, depth
        self.pruned = self.leaving = self.foreign = False


def base_name(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2] or path[:1]


def parent_of(path: str) -> str:
    head, slash, _ = path.rstrip("/").rpartition("/")
    return head.rstrip("/") or ("/" if slash or path[:1] == "/" else ".")


def inside(folder: str, name: str) -> str:
    return folder + name if folder.endswith("/") or not folder else f"{folder}/{name}"


def sized(process: Process, inode: Inode) -> Inode:
    """A listing gives no size for a lazy file that has not been fetched. This does."""
    return process.kernel.filesystem.sized(inode)


class _FileSystems:
    """Tells which file system a file is on. Each mount is one, and all the rest is another."""

    def __init__(self, process: Process) -> None:
        self._process, self._filesystem = process, process.kernel.filesystem
        tops = map(self._filesystem.lookup, process.kernel.mount_points)
        self._known: dict[Node, Node] = {ROOT: ROOT} | {top.node: top.node for top in tops if top}

    def top_of(self, inode: Inode) -> Node:
        # Going up from the file itself, and not down its path, is right for one that was reached through a symlink.
        below = []
        while inode.node not in self._known and inode.links:
            self._process.tick()
            if inode.is_dir:
                below.append(inode.node)
            inode = self._filesystem.get(inode.links[0][0])
        top = self._known.get(inode.node, ROOT)
        self._known.update(dict.fromkeys(below, top))
        return top


def walk(
    process: Process,
    top: str | None,
    on_error: Callable[[str, OSError], object],
    *,
    follow: str = "never",
    leave: bool = False,
    one_file_system: bool = False,
) -> Iterator[Entry]:
    """`top` and all below it. None is the working folder, with no "./" before the paths.

    follow:  which symlinks to go through: "never", "top" or "always".
    leave:   yield each folder that was entered a second time, after its contents, with `leaving` set.
    one_file_system:  yield what is on another file system than `top` with `foreign` set, and do not list it.
    """
    files, start, top = process.fs, "." if top is None else top, top or ""
    try:
        inode = (follow != "never" and files.probe(start)) or files.lstat(start)
    except OSError as problem:
        on_error(top, problem)
        return
    systems = _FileSystems(process) if one_file_system else None
    home = systems.top_of(inode) if systems else None
    open_folders: list[tuple[Entry | None, Iterator[Entry]]] = [(None, iter([Entry(top, base_name(top), inode, 0)]))]
    while open_folders:
        for entry in open_folders[-1][1]:
            if follow == "always" and entry.inode.is_symlink:
                entry.inode = files.probe(entry.path) or entry.inode
                if any(folder and folder.inode.node is entry.inode.node for folder, _ in open_folders):
                    on_error(entry.path, error(errno.ELOOP))
                    continue
            if systems:
                entry.foreign = systems.top_of(entry.inode) is not home
            yield entry
            if entry.inode.is_dir and not entry.pruned:
                try:
                    listing = [] if entry.foreign else files.scandir(entry.path or ".")
                except OSError as problem:
                    on_error(entry.path, problem)
                    listing = []
                prefix, depth = inside(entry.path, ""), entry.depth + 1
                open_folders.append(
                    (entry, iter([Entry(prefix + name, name, inode, depth) for name, inode in listing]))
                )
                break
        else:
            finished = open_folders.pop()[0]
            if leave and finished:
                finished.leaving = True
                yield finished
