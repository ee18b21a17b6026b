"""Whether a file is still what a change started from."""

from __future__ import annotations

import errno
from hashlib import sha256

from shoal.kernel.filesystem import FileSystem
from shoal.kernel.host_content import SMALL, HostContent
from shoal.kernel.host_files import NOT_THERE
from shoal.kernel.inodes import Inode
from shoal.kernel.limits import DiskFull
from shoal.kernel.mount_view import Fingerprint
from shoal.state.differences import equal_content, unreadable

ABSENT = Fingerprint("absent")
UNREADABLE = Fingerprint("unreadable")  # it matches nothing


def fingerprint(filesystem: FileSystem, was: Inode | Fingerprint) -> Fingerprint:
    if isinstance(was, Fingerprint):
        return was
    try:
        digest = _digest(filesystem, was, by_chunk=was.size > SMALL)
    except OSError:
        return UNREADABLE
    return UNREADABLE if _is_stale(was) else Fingerprint(digest, was.mode & 0o777)


def _digest(filesystem: FileSystem, inode: Inode, *, by_chunk: bool) -> str:
    """`by_chunk` passes over holes, so a sparse file costs what it holds."""
    if not inode.is_file:
        return f"symlink:{inode.target}" if inode.is_symlink else "folder"
    content, digest = filesystem.content(inode), sha256()
    if not by_chunk:
        for offset in range(0, content.size, SMALL):
            digest.update(content.read(offset, SMALL))
        return f"sha256:{digest.hexdigest()}"
    for index, chunk in content.chunks():
        digest.update(b"%d %d\n" % (index, len(chunk)) + chunk)
    return f"chunks:{content.size}:{digest.hexdigest()}"


def _is_stale(inode: Inode) -> bool:
    return isinstance(inode.content, HostContent) and inode.content.stale


def unchanged(filesystem: FileSystem, path: str, was: Inode | Fingerprint | None, now: Inode | None) -> bool:
    """A host that fails raises `ShoalError`, since that is no conflict."""
    if was is None or was == ABSENT or now is None:
        return now is None and (was is None or was == ABSENT)
    try:
        if isinstance(was, Fingerprint):
            digest = _digest(filesystem, now, by_chunk=was.digest.startswith("chunks:"))
            return digest == was.digest and was.mode in (None, now.mode & 0o777)
        content = was.content
        if isinstance(content, HostContent) and content is not now.content and (content.stale or not content.read):
            return False  # to read it now would be to read the host's new version
        return was.mode == now.mode and equal_content(filesystem, was, now)
    except OSError as problem:
        if isinstance(problem, DiskFull) or problem.errno in (errno.ESTALE, *NOT_THERE):
            return False
        raise unreadable(path, problem) from None
