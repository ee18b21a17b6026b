"""What POSIX has for files and WASI lacks: modes, a working folder, pipes, duplicates and locks."""

import dataclasses
import errno
import struct

from shoal_wasi import abi
from shoal_wasi.abi import error
from shoal_wasi.calls.descriptors import DEVICE
from shoal_wasi.calls.paths import open_flags
from shoal_wasi.calls.table import shoal
from shoal_wasi.guest import Guest
from shoal_wasi.system import LockKind, Status

# wasi-libc's flags for open, which hold WASI's two sets of flags in their low bits.
_NO_FOLLOW, _READING, _WRITING = 0x01000000, 0x04000000, 0x10000000
_TEST, _TRY, _WAIT = range(3)
_LOCK_KINDS: tuple[LockKind | None, ...] = ("read", "write", None)
_BLOCK_BYTES = 4096
_BILLION = 10**9

_put_stat = struct.Struct("<QQQIII4xQqi4xqqi4xqi4xqi4x").pack_into


def _put_status(guest: Guest, out: int, status: Status) -> None:
    size, owner = status.size, (status.uid, status.gid)
    times = *divmod(status.atime_ns, _BILLION), *divmod(status.mtime_ns, _BILLION), *divmod(status.ctime_ns, _BILLION)
    sizes = size, _BLOCK_BYTES, -(-size // _BLOCK_BYTES) * 8
    _put_stat(guest.memory, out, DEVICE, status.ino, status.nlink, status.mode, *owner, 0, *sizes, *times)


@shoal("iIIII")
def shoal_open(guest: Guest, fd: int, path: int, size: int, flags: int, mode: int) -> int:
    reading, writing, follow = bool(flags & _READING), bool(flags & _WRITING), not flags & _NO_FOLLOW
    how = open_flags(flags >> 12 & 0xF, flags, reading=reading, writing=writing, follow=follow)
    opened = guest.files.open(guest.place(fd, path, size), how, mode)
    if flags & abi.NONBLOCK:
        guest.handle(opened).flags = abi.NONBLOCK
    return opened


@shoal("iIIII")
def shoal_stat(guest: Guest, fd: int, path: int, size: int, follow: int, out: int) -> None:
    folder, name = guest.place(fd, path, size)
    files = guest.files.folder(folder)
    _put_status(guest, out, files.stat(name) if follow else files.lstat(name))


@shoal("iI")
def shoal_fstat(guest: Guest, fd: int, out: int) -> None:
    _put_status(guest, out, guest.files.stat(fd))


@shoal("iIII")
def shoal_access(guest: Guest, fd: int, path: int, size: int, bits: int) -> None:
    folder, name = guest.place(fd, path, size)
    files = guest.files.folder(folder)
    if not files.access(name, bits):
        files.stat(name)
        raise error(errno.EACCES)


@shoal("iIII")
def shoal_mkdir(guest: Guest, fd: int, path: int, size: int, mode: int) -> None:
    folder, name = guest.place(fd, path, size)
    guest.files.folder(folder).mkdir(name, mode)


@shoal("iIII")
def shoal_mkfifo(guest: Guest, fd: int, path: int, size: int, mode: int) -> None:
    folder, name = guest.place(fd, path, size)
    guest.files.folder(folder).mkfifo(name, mode)


@shoal("iIII")
def shoal_chmod(guest: Guest, fd: int, path: int, size: int, mode: int) -> None:
    folder, name = guest.place(fd, path, size)
    guest.files.folder(folder).chmod(name, mode)


@shoal("iI")
def shoal_fchmod(guest: Guest, fd: int, mode: int) -> None:
    guest.files.chmod(fd, mode)


def _given(number: int) -> int | None:
    return None if number == 0xFFFFFFFF else number


@shoal("iIIIII")
def shoal_chown(guest: Guest, fd: int, path: int, size: int, uid: int, gid: int, follow: int) -> None:
    folder, name = guest.place(fd, path, size)
    guest.files.folder(folder).chown(name, _given(uid), _given(gid), follow=bool(follow))


@shoal("iII")
def shoal_fchown(guest: Guest, fd: int, uid: int, gid: int) -> None:
    guest.files.chown(fd, _given(uid), _given(gid))


@shoal("iII")
def shoal_chdir(guest: Guest, fd: int, path: int, size: int) -> None:
    folder, name = guest.place(fd, path, size)
    guest.files.folder(folder).chdir(name)


@shoal("II")
def shoal_getcwd(guest: Guest, out: int, room: int) -> int:
    path = guest.system.getcwd().encode("utf-8", "surrogateescape")
    if len(path) >= room:
        raise error(errno.ERANGE)
    guest.put(out, path + b"\0")
    return len(path)


@shoal("I")
def shoal_umask(guest: Guest, mask: int) -> int:
    return guest.system.umask(mask & 0o777)


@shoal("I")
def shoal_pipe(guest: Guest, out: int) -> None:
    struct.pack_into("<ii", guest.memory, out, *guest.files.pipe())


@shoal("ii")
def shoal_dup(guest: Guest, fd: int, target: int) -> int:
    """A negative target means the lowest that is free."""
    handle = guest.handles.get(fd)
    copy = guest.files.dup(fd, target if target >= 0 else None)
    guest.handles.pop(copy, None)
    if handle is not None:
        guest.handles[copy] = dataclasses.replace(handle)
    return copy


def _lock_kind(number: int) -> LockKind | None:
    if number >= len(_LOCK_KINDS):
        raise error(errno.EINVAL)
    return _LOCK_KINDS[number]


@shoal("iIIqq")
def shoal_lock(guest: Guest, fd: int, how: int, kind: int, start: int, length: int) -> int:
    """A length of 0 reaches to the end. A test returns the kind of lock that is in the way; a try fails with EAGAIN."""
    wanted, span = _lock_kind(kind), range(start, start + length if length else 1 << 63)
    if start < 0 or length < 0:
        raise error(errno.EINVAL)
    if how == _TEST:
        return _LOCK_KINDS.index(wanted and guest.files.conflicting_lock(fd, wanted, span))
    guest.files.lock(fd, wanted, span, how == _WAIT)
    return 0


@shoal("iII")
def shoal_flock(guest: Guest, fd: int, how: int, kind: int) -> None:
    guest.files.lock(fd, _lock_kind(kind), None, how == _WAIT)


@shoal("I")
def shoal_disk(guest: Guest, out: int) -> None:
    guest.put(out, struct.pack("<4q", *guest.system.disk()))
