"""Writing new files under their hidden names."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress

from shoal.kernel.content import CHUNK
from shoal.kernel.filesystem import FileSystem
from shoal.kernel.host_files import HostFolder, Names
from shoal.kernel.inodes import Inode


def stage(
    filesystem: FileSystem,
    host: HostFolder,
    names: Names,
    inode: Inode,
    heir_of: Names | None,
    tick: Callable[[], None],
) -> os.stat_result:
    """A file takes the owner and the extended attributes of the one that it is the `heir_of`."""
    with host.opened(names[:-1]) as folder:
        if inode.is_dir:
            os.mkdir(names[-1], 0o700, dir_fd=folder)
        elif inode.is_symlink:
            os.symlink(inode.target, names[-1], dir_fd=folder)
        else:
            fd = os.open(names[-1], os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
            try:
                _fill(fd, filesystem, inode, tick)
                if heir_of is not None:
                    _inherit(fd, host, heir_of)
                os.fchmod(fd, inode.mode & 0o777)
                # An overlay's edit is dated when it reaches the host, or make would take older products for newer.
                if host.mode == "rw" or inode.mtime_ns < host.mounted_ns:
                    os.utime(fd, ns=(inode.atime_ns, inode.mtime_ns))
                os.fsync(fd)
            finally:
                os.close(fd)
        return os.lstat(names[-1], dir_fd=folder)


def _fill(fd: int, filesystem: FileSystem, inode: Inode, tick: Callable[[], None]) -> None:
    content = filesystem.content(inode)
    for index, chunk in content.chunks():
        tick()
        data, offset = memoryview(chunk), index * CHUNK
        while data:
            written = os.pwrite(fd, data, offset)
            data, offset = data[written:], offset + written
    os.ftruncate(fd, content.size)


def _inherit(fd: int, host: HostFolder, names: Names) -> None:
    """As far as the host lets us. File capabilities are dropped, as a write on Linux drops them."""
    with suppress(OSError), host.opened_file(names) as (old, status):
        with suppress(PermissionError):
            os.fchown(fd, status.st_uid, status.st_gid)
        for name in os.listxattr(old) if hasattr(os, "listxattr") else ():
            if name != "security.capability":
                with suppress(PermissionError):
                    os.setxattr(fd, name, os.getxattr(old, name))
