"""Calls on an open descriptor. Each fails with EBADF if it is not open, and with ENOTCAPABLE if it lacks the right."""

import errno
import os
import struct
import time
from collections.abc import Iterator

from shoal_wasi import abi
from shoal_wasi.abi import Right, error
from shoal_wasi.calls.table import put_u32, put_u64, wasi
from shoal_wasi.guest import Guest
from shoal_wasi.system import Status

DEVICE = 1
# The host copies no more than this at a time, whatever the size of the guest's buffers.
_CHUNK = 1 << 20
_MOST_VECTORS = 1024
_MOST_OFFSET = (1 << 63) - 1
_LAST_ADVICE = 5

_vectors = struct.Struct("<II").iter_unpack
_put_fdstat = struct.Struct("<BxH4xQQ").pack_into
_put_filestat = struct.Struct("<QQB7xQQQQQ").pack_into
_pack_entry = struct.Struct("<QQIB3x").pack


def _buffers(guest: Guest, address: int, count: int) -> list[memoryview]:
    vectors = guest.span(address, 8 * count)
    if count > _MOST_VECTORS:
        raise error(errno.EINVAL)
    return [guest.span(start, size) for start, size in _vectors(vectors) if size] if count else []


def _scatter(buffers: list[memoryview], data: bytes) -> int:
    start = 0
    for buffer in buffers:
        piece = data[start : start + len(buffer)]
        buffer[: len(piece)] = piece
        start += len(piece)
    return start


def _chunks(buffers: list[memoryview]) -> Iterator[memoryview]:
    for buffer in buffers:
        for start in range(0, len(buffer), _CHUNK):
            yield buffer[start : start + _CHUNK]


def _gather(buffers: list[memoryview]) -> Iterator[bytes]:
    return iter([b"".join(buffers)]) if sum(map(len, buffers)) <= _CHUNK else map(bytes, _chunks(buffers))


def _check_offset(offset: int) -> None:
    if offset > _MOST_OFFSET:
        raise error(errno.EINVAL)


@wasi("iIII")
def fd_read(guest: Guest, fd: int, vectors: int, count: int, size_out: int) -> None:
    """EAGAIN, EINTR, EISDIR."""
    guest.require(fd, Right.FD_READ)
    buffers = _buffers(guest, vectors, count)
    wanted, wait = sum(map(len, buffers)), guest.waits_on(fd)
    if wanted <= _CHUNK or not guest.files.access(fd).seekable:
        put_u32(guest.memory, size_out, _scatter(buffers, guest.files.read(fd, min(wanted, _CHUNK), wait)))
        return
    # A short read of a file would be taken for its end.
    total = 0
    for chunk in _chunks(buffers):
        total += (size := _scatter([chunk], guest.files.read(fd, len(chunk), wait)))
        if size < len(chunk) or total > 1 << 31:
            break
    put_u32(guest.memory, size_out, total)


@wasi("iIIQI")
def fd_pread(guest: Guest, fd: int, vectors: int, count: int, offset: int, size_out: int) -> None:
    """EINVAL, EISDIR, ESPIPE."""
    guest.require(fd, Right.FD_READ)
    _check_offset(offset)
    total = 0
    for chunk in _chunks(_buffers(guest, vectors, count)):
        total += (size := _scatter([chunk], guest.files.pread(fd, len(chunk), offset + total)))
        if size < len(chunk) or total > 1 << 31:
            break
    put_u32(guest.memory, size_out, total)


@wasi("iIII")
def fd_write(guest: Guest, fd: int, vectors: int, count: int, size_out: int) -> None:
    """EAGAIN, ENOSPC, EPIPE."""
    guest.require(fd, Right.FD_WRITE)
    wait, total = guest.waits_on(fd), 0
    for data in _gather(_buffers(guest, vectors, count)):
        total += (size := guest.files.write(fd, data, wait))
        if size < len(data) or total > 1 << 31:
            break
    put_u32(guest.memory, size_out, total)


@wasi("iIIQI")
def fd_pwrite(guest: Guest, fd: int, vectors: int, count: int, offset: int, size_out: int) -> None:
    """EINVAL, ENOSPC, ESPIPE."""
    guest.require(fd, Right.FD_WRITE)
    _check_offset(offset)
    total = 0
    for data in _gather(_buffers(guest, vectors, count)):
        guest.files.pwrite(fd, data, offset + total)
        total += len(data)
        if total > 1 << 31:
            break
    put_u32(guest.memory, size_out, total)


@wasi("iqII")
def fd_seek(guest: Guest, fd: int, offset: int, whence: int, offset_out: int) -> None:
    """EINVAL, ESPIPE."""
    if guest.confined and guest.files.access(fd).seekable:
        only_tells = offset == 0 and whence == os.SEEK_CUR and guest.handle(fd).rights & Right.FD_TELL
        guest.require(fd, Right.FD_TELL if only_tells else Right.FD_SEEK)
    put_u64(guest.memory, offset_out, guest.files.seek(fd, offset, whence))


@wasi("iI")
def fd_tell(guest: Guest, fd: int, offset_out: int) -> None:
    """ESPIPE."""
    fd_seek(guest, fd, 0, os.SEEK_CUR, offset_out)


@wasi("i")
def fd_close(guest: Guest, fd: int) -> None:
    guest.files.close(fd)
    guest.handles.pop(fd, None)


@wasi("ii")
def fd_renumber(guest: Guest, fd: int, target: int) -> None:
    """Unlike dup2, the target must be open."""
    handle = guest.handle(fd)
    guest.files.access(target)
    if fd != target:
        guest.files.dup(fd, target)
        fd_close(guest, fd)
        guest.handles[target] = handle


@wasi("i")
def fd_sync(guest: Guest, fd: int) -> None:
    """Files are in memory, so they are always in step."""
    guest.files.access(fd)
    guest.require(fd, Right.FD_SYNC)


@wasi("i")
def fd_datasync(guest: Guest, fd: int) -> None:
    guest.files.access(fd)
    guest.require(fd, Right.FD_DATASYNC)


@wasi("iQQI")
def fd_advise(guest: Guest, fd: int, offset: int, size: int, advice: int) -> None:
    """EINVAL, ESPIPE."""
    guest.require(fd, Right.FD_ADVISE)
    if not guest.files.access(fd).seekable:
        raise error(errno.ESPIPE)
    if advice > _LAST_ADVICE:
        raise error(errno.EINVAL)


@wasi("iQQ")
def fd_allocate(guest: Guest, fd: int, offset: int, size: int) -> None:
    """EINVAL, ENOSPC."""
    guest.require(fd, Right.FD_ALLOCATE)
    _check_offset(offset + size)
    if offset + size > guest.files.stat(fd).size:
        guest.files.truncate(fd, offset + size)


@wasi("iI")
def fd_fdstat_get(guest: Guest, fd: int, out: int) -> None:
    handle, files = guest.handle(fd), guest.files
    flags = handle.flags & ~abi.APPEND | files.access(fd).append * abi.APPEND
    _put_fdstat(guest.memory, out, abi.file_type(files.stat(fd).mode), flags, handle.rights, handle.inherited_rights)


@wasi("iI")
def fd_fdstat_set_flags(guest: Guest, fd: int, flags: int) -> None:
    """EINVAL."""
    guest.require(fd, Right.FD_FDSTAT_SET_FLAGS)
    if flags & ~abi.ALL_FD_FLAGS:
        raise error(errno.EINVAL)
    guest.files.set_append(fd, bool(flags & abi.APPEND))
    guest.handle(fd).flags = flags


@wasi("iQQ")
def fd_fdstat_set_rights(guest: Guest, fd: int, rights: int, inherited_rights: int) -> None:
    """Rights can only be given up."""
    handle = guest.handle(fd)
    if rights & ~handle.rights or inherited_rights & ~handle.inherited_rights:
        raise error(abi.ENOTCAPABLE)
    handle.rights, handle.inherited_rights = rights, inherited_rights


def put_filestat(guest: Guest, out: int, status: Status) -> None:
    times = max(status.atime_ns, 0), max(status.mtime_ns, 0), max(status.ctime_ns, 0)
    _put_filestat(guest.memory, out, DEVICE, status.ino, abi.file_type(status.mode), status.nlink, status.size, *times)


@wasi("iI")
def fd_filestat_get(guest: Guest, fd: int, out: int) -> None:
    guest.require(fd, Right.FD_FILESTAT_GET)
    put_filestat(guest, out, guest.files.stat(fd))


@wasi("iQ")
def fd_filestat_set_size(guest: Guest, fd: int, size: int) -> None:
    """EINVAL, ENOSPC."""
    guest.require(fd, Right.FD_FILESTAT_SET_SIZE)
    _check_offset(size)
    guest.files.truncate(fd, size)


BOTH_NOW = 0b1010


def chosen_times(accessed: int, modified: int, flags: int) -> tuple[int | None, int | None]:
    """Each time has two flags: to take the given value, or the present. Both at once are EINVAL."""
    if flags & 3 == 3 or flags >> 2 >= 3:
        raise error(errno.EINVAL)
    now = time.time_ns()
    return (None, accessed, now)[flags & 3], (None, modified, now)[flags >> 2]


@wasi("iQQI")
def fd_filestat_set_times(guest: Guest, fd: int, accessed: int, modified: int, flags: int) -> None:
    """EINVAL, EPERM, EROFS."""
    times = chosen_times(accessed, modified, flags)
    guest.require(fd, Right.FD_FILESTAT_SET_TIMES)
    guest.files.utime(fd, *times, flags == BOTH_NOW)


def _check_preopened(guest: Guest, fd: int) -> None:
    """A program looks for preopens until it meets EBADF."""
    if not guest.handle(fd).preopened:
        raise error(errno.EBADF)


@wasi("iI")
def fd_prestat_get(guest: Guest, fd: int, out: int) -> None:
    _check_preopened(guest, fd)
    struct.pack_into("<II", guest.memory, out, 0, len("/"))


@wasi("iII")
def fd_prestat_dir_name(guest: Guest, fd: int, out: int, size: int) -> None:
    """ENAMETOOLONG."""
    _check_preopened(guest, fd)
    if not size:
        raise error(errno.ENAMETOOLONG)
    guest.put(out, b"/")


def _listing(guest: Guest, fd: int) -> list[bytes]:
    folder, own = guest.files.folder(fd), guest.files.stat(fd)
    try:
        entries = [(".", own), ("..", folder.stat("..")), *folder.scandir(".")]
    except PermissionError:  # A folder that may be read, but not searched, is still listed.
        entries = [(".", own), ("..", own), *folder.scandir(f"/dev/fd/{fd}")]
    listing = []
    for cookie, (name, status) in enumerate(entries, 1):
        encoded = name.encode("utf-8", "surrogateescape")
        listing.append(_pack_entry(cookie, status.ino, len(encoded), abi.file_type(status.mode)) + encoded)
    return listing


@wasi("iIIQI")
def fd_readdir(guest: Guest, fd: int, address: int, size: int, cookie: int, size_out: int) -> None:
    """EACCES, ENOTDIR. A full buffer, which may end in part of an entry, means that there may be more."""
    guest.files.folder(fd)
    guest.require(fd, Right.FD_READDIR)
    out, handle = guest.span(address, size), guest.handle(fd)
    if cookie == 0 or not handle.listing:
        guest.keep_listing(handle, _listing(guest, fd))
    used = 0
    while used < size and cookie < len(handle.listing):
        entry = handle.listing[cookie][: size - used]
        out[used : used + len(entry)] = entry
        used += len(entry)
        cookie += 1
    put_u32(guest.memory, size_out, used)
