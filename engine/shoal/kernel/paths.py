"""Pathname resolution, as POSIX describes it."""

from __future__ import annotations

import errno
from stat import S_IFDIR, S_IFLNK
from typing import TYPE_CHECKING

from shoal.kernel.credentials import Credentials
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

_SEARCHING, _OPEN_FOLDER = TYPE_MASK | 0o111, S_IFDIR | 0o111
_SPECIAL_NAMES = ("", ".", "..")
_MOST_WAYS, _LONGEST_WAY = 64, 512


def resolve(filesystem: FileSystem, start: Node, path: str, follow: bool, viewer: Process | None = None) -> Place:
    """Walk `path` from the folder `start`. Only its last name may be missing. With no `viewer`, no mode is a bar."""
    if not path or len(path) >= PATH_MAX or "\0" in path:
        raise error(errno.ENAMETOOLONG if len(path) >= PATH_MAX else errno.ENOENT, path)
    try:
        head, slash, name = path.rpartition("/")
        if viewer is None or name in _SPECIAL_NAMES:
            return _walk(filesystem, start, path, follow, viewer)
        if slash:
            way = filesystem.ways.get(head)
            if way is not None and way[0] is start and way[1] is viewer.user:
                folder = filesystem.get(way[2])
            elif (found := _find_way(filesystem, start, head, viewer.user)) is not None:
                folder = found
            else:
                return _walk(filesystem, start, path, follow, viewer)
        elif (folder := filesystem.get(start)).mode & _SEARCHING != _OPEN_FOLDER or start is PROC:
            return _walk(filesystem, start, path, follow, viewer)
        if (node := folder.child(name)) is not None:
            inode = filesystem.get(node)
            if not follow or inode.mode & TYPE_MASK != S_IFLNK:
                return folder, name, inode
        elif len(name) <= NAME_MAX // 4:
            return folder, name, None
        return _walk(filesystem, start, path, follow, viewer)
    except OSError as problem:
        problem.filename = path
        raise


def _find_way(filesystem: FileSystem, start: Node, path: str, user: Credentials) -> Inode | None:
    """The folder at `path`, if the way into it is plain: no symlink, bar or /proc. It is noted for the next lookup."""
    get, ways = filesystem.get, filesystem.ways
    head, slash, name = path.rpartition("/")
    if slash and (way := ways.get(head)) is not None and way[0] is start and way[1] is user:
        folder, names = get(way[2]), [name]
    else:
        folder, names = get(ROOT if path[:1] in ("", "/") else start), path.split("/")
        if not _can_search(folder, user):
            return None
    for name in names:
        if name not in ("", "."):
            node = folder.links[0][0] if name == ".." and folder.links else folder.child(name)
            if node is None or not _can_search(folder := get(node), user):
                return None
    if len(path) < _LONGEST_WAY:
        if len(ways) >= _MOST_WAYS:
            ways.clear()
        ways[path] = start, user, folder.node
    return folder


def _can_search(folder: Inode, user: Credentials) -> bool:
    is_open = folder.mode & _SEARCHING == _OPEN_FOLDER or (folder.is_dir and folder.permits(user, 1))
    return is_open and folder.node is not PROC


def _walk(filesystem: FileSystem, start: Node, path: str, follow: bool, viewer: Process | None) -> Place:
    get = filesystem.get
    inode = folder = get(ROOT if path[0] == "/" else start)
    name = "."
    names = path.split("/")
    names.reverse()
    followed = 0
    while names:
        step = names.pop()
        if inode.mode & _SEARCHING != _OPEN_FOLDER:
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
