"""Pathname resolution, as POSIX describes it."""

from __future__ import annotations

import errno
from stat import S_IFDIR, S_IFLNK
from typing import TYPE_CHECKING

from shoal.kernel.filesystem import ROOT, FileSystem
from shoal.kernel.inodes import TYPE_MASK, Inode, Listing, Node
from shoal.kernel.interrupts import error
from shoal.kernel.system import PROC
from shoal.text.codec import encode

if TYPE_CHECKING:
    from shoal.kernel.process import Process

PATH_MAX, NAME_MAX, SYMLINKS_MAX = 4096, 255, 40

# The folder that holds a path's last name, that name, and what it names if anything.
Place = tuple[Inode, str, Inode | None]

_OPEN_FOLDER = S_IFDIR | 0o111


def resolve(filesystem: FileSystem, start: Node, path: str, follow: bool, viewer: Process | None = None) -> Place:
    """Walk `path` from the folder `start`. Only its last name may be missing. With no `viewer`, no mode is a bar."""
    if not path or len(path) >= PATH_MAX or "\0" in path:
        raise error(errno.ENAMETOOLONG if len(path) >= PATH_MAX else errno.ENOENT, path)
    try:
        return _walk(filesystem, start, path, follow, viewer)
    except OSError as problem:
        problem.filename = path
        raise


def _walk(filesystem: FileSystem, start: Node, path: str, follow: bool, viewer: Process | None) -> Place:
    get = filesystem.get
    inode = folder = get(ROOT if path[0] == "/" else start)
    name = "."
    names = path.split("/")
    names.reverse()
    followed = 0
    while names:
        step = names.pop()
        if inode.mode & (TYPE_MASK | 0o111) != _OPEN_FOLDER:
            if inode.mode & TYPE_MASK != S_IFDIR:
                raise error(errno.ENOTDIR)
            if step and viewer is not None and not inode.permits(viewer.user, 1):
                raise error(errno.EACCES)
        if not step:
            continue
        folder, name = inode, step
        node = folder.child(name)
        if node is None and folder.node is PROC and viewer is not None:
            node = processes_folder(viewer).get(name)
        if node is None:
            if name == ".":
                continue
            if name == ".." and folder.links:
                inode = get(folder.links[0][0])
                continue
            if len(name) > NAME_MAX // 4 and len(encode(name)) > NAME_MAX:
                raise error(errno.ENAMETOOLONG)
            if any(names):
                raise error(errno.ENOENT)
            return folder, name, None
        inode = get(node)
        if inode.mode & TYPE_MASK == S_IFLNK and (names or follow):
            followed += 1
            if followed > SYMLINKS_MAX:
                raise error(errno.ELOOP)
            names += reversed(inode.target.split("/"))
            inode, name = get(ROOT) if inode.target[0] == "/" else folder, "."
    return folder, name, inode


def processes_folder(viewer: Process) -> Listing:
    from shoal.kernel.procfs import ProcListing  # few scripts look there

    return ProcListing(viewer)


def join(filesystem: FileSystem, place: Place) -> str:
    """The absolute path of a place, with no symlink in it."""
    folder, name, inode = place
    if inode is not None and inode.is_dir:
        return filesystem.path_of(inode.node)
    return f"{filesystem.path_of(folder.node).rstrip('/')}/{name}"
