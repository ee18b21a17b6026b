"""Adds to the end of a file in one step: a fast path beside opening it, writing and closing it."""

from __future__ import annotations

from stat import S_IFREG
from typing import TYPE_CHECKING

from shoal.kernel.content import Content
from shoal.kernel.inodes import TYPE_MASK
from shoal.kernel.paths import resolve

if TYPE_CHECKING:
    from shoal.kernel.process import Process


def append_plainly(process: Process, path: str, data: bytes) -> bool:
    """False, with nothing done, if anything is amiss or unusual. The caller then meets it in the usual way."""
    filesystem, call = process.kernel.filesystem, process.call
    if call.watches_files or not data:
        return False
    try:
        with filesystem.lock:
            inode = resolve(filesystem, process.folder, path, True, process)[2]
            if inode is None or inode.mode & TYPE_MASK != S_IFREG or inode.node.read_only:
                return False
            if not isinstance(old := inode.content, Content) or not inode.permits(process.user, 2):
                return False
            filesystem.rewrite(inode, old.written(old.size, data))
    except OSError:
        return False
    call.bytes_written += len(data)
    return True
