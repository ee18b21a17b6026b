"""Walks a tree of files, in order of name and without recursion."""

from __future__ import annotations

import errno
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from shoal.kernel import error

if TYPE_CHECKING:
    from shoal.kernel import Inode, Process


class Entry:
    """A file that the walk has reached. Set `pruned` to keep the walk out of a folder."""

    __slots__ = ("depth", "inode", "leaving", "name", "path", "pruned")

    def __init__(self, path: str, name: str, inode: Inode, depth: int) -> None:
        self.path, self.name, self.inode, self.depth = path, name, inode, depth
        self.pruned = self.leaving = False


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


def walk(
    process: Process,
    top: str | None,
    on_error: Callable[[str, OSError], object],
    *,
    follow: str = "never",
    leave: bool = False,
) -> Iterator[Entry]:
    """`top` and all below it. None is the working folder, with no "./" before the paths.

    follow:  which symlinks to go through: "never", "top" or "always".
    leave:   yield each folder that was entered a second time, after its contents, with `leaving` set.
    """
    files, start, top = process.fs, "." if top is None else top, top or ""
    try:
        inode = (follow != "never" and files.probe(start)) or files.lstat(start)
    except OSError as problem:
        on_error(top, problem)
        return
    open_folders: list[tuple[Entry | None, Iterator[Entry]]] = [(None, iter([Entry(top, base_name(top), inode, 0)]))]
    while open_folders:
        for entry in open_folders[-1][1]:
            if follow == "always" and entry.inode.is_symlink:
                entry.inode = files.probe(entry.path) or entry.inode
                if any(folder and folder.inode.node is entry.inode.node for folder, _ in open_folders):
                    on_error(entry.path, error(errno.ELOOP))
                    continue
            yield entry
            if entry.inode.is_dir and not entry.pruned:
                try:
                    listing = files.scandir(entry.path or ".")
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
