"""What a user may do to a file or in a folder, by Linux's rules. Each check raises the error that Linux gives."""

from __future__ import annotations

import errno
from stat import S_IFCHR, S_IFDIR, S_ISGID, S_ISUID, S_ISVTX, S_IXGRP

from shoal.kernel.credentials import LARGEST_ID, Credentials, Owner
from shoal.kernel.inodes import TYPE_MASK, Inode
from shoal.kernel.interrupts import error


def is_read_only(inode: Inode) -> bool:
    """A device can be written to wherever it lies."""
    return inode.node.read_only and inode.mode & TYPE_MASK != S_IFCHR


def check_change(inode: Inode, allowed: bool, refusal: int, path: str) -> None:
    """A read-only mount says so first. The system's own read-only folders say so only to one who gets that far."""
    if inode.node.read_only and (allowed or inode.host is not None):
        raise error(errno.EROFS, path)
    if not allowed:
        raise error(refusal, path)


def check_adding(user: Credentials, folder: Inode, path: str) -> None:
    check_change(folder, folder.permits(user, 3), errno.EACCES, path)
    if not folder.links:
        raise error(errno.ENOENT, path)


def check_removing(user: Credentials, folder: Inode, inode: Inode, path: str) -> None:
    check_adding(user, folder, path)
    if folder.mode & S_ISVTX and not (user.acts_for(inode.uid) or user.uid == folder.uid):
        raise error(errno.EPERM, path)
    if inode.node.anchored:
        raise error(errno.EBUSY, path)


def check_linking(user: Credentials, inode: Inode, path: str) -> None:
    """As under fs.protected_hardlinks, which distributions turn on."""
    if inode.is_dir or not (user.acts_for(inode.uid) or (inode.is_file and inode.permits(user, 6))):
        raise error(errno.EPERM, path)


def inherited(user: Credentials, folder: Inode, mode: int) -> tuple[int, Owner]:
    """The mode and owner of a new file."""
    if not folder.mode & S_ISGID:
        return mode, user.owner
    return mode | S_ISGID if mode & TYPE_MASK == S_IFDIR else mode, (user.uid, folder.gid)


def changed_mode(user: Credentials, inode: Inode, mode: int) -> int:
    kept = 0o7777 if user.privileged or inode.gid in user.groups else 0o7777 & ~S_ISGID
    return inode.mode & TYPE_MASK | mode & kept


def changed_owner(user: Credentials, inode: Inode, uid: int | None, gid: int | None, path: str) -> tuple[int, Owner]:
    """The mode and owner after `chown`, by one who may act for the file's owner."""
    uid, gid = owner = inode.uid if uid is None else uid, inode.gid if gid is None else gid
    if not (0 <= uid <= LARGEST_ID and 0 <= gid <= LARGEST_ID):
        raise error(errno.EINVAL, path)
    if not user.privileged and (uid != inode.uid or gid not in (inode.gid, *user.groups)):
        raise error(errno.EPERM, path)
    lost = 0 if inode.is_dir else S_ISUID | S_ISGID if inode.mode & S_IXGRP else S_ISUID
    return inode.mode & ~lost, owner


def check_replacing(victim: Inode, name: str, inode: Inode, path: str) -> None:
    if name in (".", "..") or victim.node.anchored:
        raise error(errno.EBUSY, path)
    if victim.is_dir != inode.is_dir:
        raise error(errno.EISDIR if victim.is_dir else errno.ENOTDIR, path)
    if victim.is_dir and victim.children():
        raise error(errno.ENOTEMPTY, path)
