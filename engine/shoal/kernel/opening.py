"""Opens a file that has been found, and that the policy allows. `path` is only for errors."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable
from functools import partial
from stat import S_IFCHR, S_IFDIR, S_IFLNK, S_IFSOCK
from typing import TYPE_CHECKING

from shoal.kernel import content, permissions
from shoal.kernel.descriptors import DeviceFile, OpenFile, RegularFile
from shoal.kernel.inodes import TYPE_MASK, Inode
from shoal.kernel.interrupts import error
from shoal.kernel.limits import DiskFull
from shoal.kernel.pipes import Pipe, PipeEnd, wake_all

if TYPE_CHECKING:
    from shoal.kernel.host_reading import HeldFolder
    from shoal.kernel.process import Process

# A function stands for the part of an opening that may wait or call back, and so must be done outside the lock.
Opened = OpenFile | Callable[[], OpenFile]


def open_inode(process: Process, inode: Inode, path: str, flags: int, readable: bool, writable: bool) -> Opened:
    filesystem, kind = process.kernel.filesystem, inode.mode & TYPE_MASK
    truncating = flags & os.O_TRUNC != 0
    changing = writable or truncating
    if kind == S_IFDIR:
        if changing or flags & os.O_CREAT:
            raise error(errno.EISDIR, path)
    elif kind == S_IFLNK or flags & os.O_DIRECTORY:
        raise error(errno.ELOOP if kind == S_IFLNK else errno.ENOTDIR, path)
    allowed = inode.permits(process.user, 4 * readable + 2 * changing)
    if changing and kind != S_IFCHR:
        permissions.check_change(inode, allowed, errno.EACCES, path)
    elif not allowed:
        raise error(errno.EACCES, path)
    if kind == S_IFSOCK or (kind == S_IFCHR and inode.target == "tty"):
        raise error(errno.ENXIO, path)
    if kind == S_IFCHR:
        return DeviceFile(inode, readable, writable)
    if truncating:
        filesystem.rewrite(inode, content.EMPTY)
    file = RegularFile(filesystem, inode.node, readable, writable, flags & os.O_APPEND != 0)
    is_here = truncating or isinstance(inode.content, content.Content) or inode.content.pinned
    return file if is_here else partial(_fetched, process, file, inode, path)


def _fetched(process: Process, file: OpenFile, inode: Inode, path: str) -> OpenFile:
    try:
        fetch(process, inode, path)
    except BaseException:
        file.closed()
        raise
    return file


def fetch(
    process: Process, inode: Inode, path: str, *, whole: bool = False, held: HeldFolder | None = None
) -> content.Content:
    """A file's content: enough of it to read, or with `whole`, all of it in memory."""
    filesystem = process.kernel.filesystem
    try:
        return filesystem.loaded(inode) if whole else filesystem.content(inode, held)
    except OSError as problem:
        if isinstance(problem, DiskFull):
            process.call.note_limit(problem.limit)
        problem.filename = path
        raise


def open_fifo(process: Process, inode: Inode, path: str, flags: int, readable: bool, writable: bool) -> OpenFile:
    if not inode.permits(process.user, 4 * readable + 2 * writable):
        raise error(errno.EACCES, path)
    with process.kernel.filesystem.lock:
        pipe = process.kernel.fifos.setdefault(inode.node, Pipe(process.call))
        if flags & os.O_NONBLOCK and not readable and not pipe.readers:
            raise error(errno.ENXIO, path)
        partnered = bool(flags & os.O_NONBLOCK or (readable and writable))
        partnered = partnered or bool(pipe.writers if readable else pipe.readers)
        end = PipeEnd(pipe, readable, writable)
        pipe.inode = inode
        pipe.openings += partnered
        seen = pipe.openings
    wake_all(pipe.waiters)
    try:
        process.wait_until(lambda: partnered or pipe.openings != seen, pipe.waiters)
    except BaseException:
        end.closed()
        raise
    return end
