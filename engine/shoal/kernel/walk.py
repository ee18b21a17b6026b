"""Walks a tree of files, in order of name and without recursion."""

from __future__ import annotations

import errno
from collections.abc import Callable, Iterator, Sequence
from stat import S_IFDIR

from shoal.kernel import Files, Inode, Process
from shoal.kernel.inodes import TYPE_MASK
from shoal.kernel.interrupts import error
from shoal.text.paths import base_name, inside


class Visit:
    """A file that the walk has reached. Set `pruned` to keep the walk out of a folder.

    `foreign` marks what is on another file system than the top, in a walk that was told to stay on one.
    """

    __slots__ = ("depth", "foreign", "inode", "leaving", "name", "path", "pruned")

    def __init__(self, path: str, name: str, inode: Inode, depth: int) -> None:
        self.path, self.name, self.inode, self.depth = path, name, inode, depth
        self.pruned = self.leaving = self.foreign = False


InBulk = Callable[[Visit, Sequence[str]], int]
_LONGEST_RUN = 256


def sized(process: Process, inode: Inode) -> Inode:
    """A listing gives no size for a lazy file that has not been fetched. This does."""
    return process.kernel.filesystem.sized(inode)


def _leads_round(files: Files, entry: Visit) -> bool:
    """Whether it is a symlink that never ends, and not just one that dangles."""
    try:
        return entry.inode.is_symlink and not files.stat(entry.path)
    except OSError as problem:
        return problem.errno == errno.ELOOP


def _left_over(folder: Visit, listing: list[tuple[str, Inode]], in_bulk: InBulk) -> Iterator[Visit]:
    prefix, names, at = inside(folder.path, ""), [name for name, _ in listing], 0
    while at < len(listing):
        if listing[at][1].is_file:
            at += in_bulk(folder, names[at : at + _LONGEST_RUN])
        if at < len(listing):
            name, inode = listing[at]
            yield Visit(prefix + name, name, inode, folder.depth + 1)
            at += 1


def walk(
    files: Files,
    top: str | None,
    on_error: Callable[[str, OSError], object],
    *,
    follow: str = "never",
    leave: bool = False,
    one_file_system: bool = False,
    in_bulk: InBulk | None = None,
) -> Iterator[Visit]:
    """`top` and all below it. None is the working folder, with no "./" before the paths.

    follow:  which symlinks to go through: "never", "top" or "always".
    leave:   yield each folder that was entered a second time, after its contents, with `leaving` set.
    one_file_system:  yield what is on another file system than `top` with `foreign` set, and do not list it.
    in_bulk: is offered each run of a folder's files, and says how many it has dealt with. Those are not yielded.
    """
    start, top = "." if top is None else top, top or ""
    try:
        inode = (follow != "never" and files.probe(start)) or files.lstat(start)
    except OSError as problem:
        on_error(top, problem)
        return
    home = files.mount_of(inode) if one_file_system else None
    open_folders: list[tuple[Visit | None, Iterator[Visit]]] = [(None, iter([Visit(top, base_name(top), inode, 0)]))]
    contents: Iterator[Visit]
    follows = follow == "always"
    while open_folders:
        for entry in open_folders[-1][1]:
            if follows and entry.inode.is_symlink:
                entry.inode = files.probe(entry.path) or entry.inode
                if _leads_round(files, entry) or any(
                    folder and folder.inode.node is entry.inode.node for folder, _ in open_folders
                ):
                    on_error(entry.path, error(errno.ELOOP))
                    continue
            if one_file_system:
                entry.foreign = files.mount_of(entry.inode) is not home
            yield entry
            if entry.inode.mode & TYPE_MASK == S_IFDIR and not entry.pruned:
                try:
                    listing = [] if entry.foreign else files.scandir(entry.path or ".")
                except OSError as problem:
                    on_error(entry.path, problem)
                    listing = []
                if in_bulk is None:
                    prefix, depth = inside(entry.path, ""), entry.depth + 1
                    contents = iter([Visit(prefix + name, name, inode, depth) for name, inode in listing])
                else:
                    contents = _left_over(entry, listing, in_bulk)
                open_folders.append((entry, contents))
                break
        else:
            finished = open_folders.pop()[0]
            if leave and finished:
                finished.leaving = True
                yield finished
