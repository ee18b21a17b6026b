"""The functions of `os` for files and descriptors that a WASI build leaves out."""

import errno
import os

from .host import add_to_os, call_on_path, calls
from .users import check_ids

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .host import Path

_BLOCK = 4096


def _error(number: int, *path: object) -> OSError:
    return OSError(number, os.strerror(number), *path)


def chmod(path: "Path | int", mode: int, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> None:
    if isinstance(path, int):
        calls.fchmod(path, mode)
    elif not follow_symlinks and os.path.islink(path):
        raise NotImplementedError("chmod: follow_symlinks unavailable on this platform")
    else:
        call_on_path(calls.chmod, path, dir_fd, mode)


def chown(path: "Path | int", uid: int, gid: int, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> None:
    check_ids(uid, gid)
    if isinstance(path, int):
        calls.fchown(path, uid, gid)
    else:
        call_on_path(calls.chown, path, dir_fd, uid, gid, follow_symlinks)


def lchown(path: "Path", uid: int, gid: int) -> None:
    chown(path, uid, gid, follow_symlinks=False)


def mkfifo(path: "Path", mode: int = 0o666, *, dir_fd: int | None = None) -> None:
    call_on_path(calls.mkfifo, path, dir_fd, mode)


def fchdir(fd: int) -> None:
    calls.chdir(fd, b".")


def dup(fd: int) -> int:
    return int(calls.dup(fd, -1))


def dup2(fd: int, fd2: int, inheritable: bool = True) -> int:
    if fd2 < 0:
        raise _error(errno.EBADF)
    return int(calls.dup(fd, fd2))


def pipe() -> tuple[int, int]:
    ends = memoryview(bytearray(8)).cast("i")
    calls.pipe(ends)
    return ends[0], ends[1]


def get_terminal_size(fd: int = 1) -> os.terminal_size:
    os.fstat(fd)
    raise _error(errno.ENOTTY)


def statvfs(path: "Path | int") -> os.statvfs_result:
    """The session's limits stand for the disk, as they do in `df`."""
    os.stat(path)
    size, used, names, names_used = map(calls.disk, range(4))
    free, names_free = max(size - used, 0) // _BLOCK, max(names - names_used, 0)
    return os.statvfs_result((_BLOCK, _BLOCK, size // _BLOCK, free, free, names, names_free, names_free, 0, 255))


def ttyname(fd: int) -> str:
    os.fstat(fd)
    raise _error(errno.ENOTTY)


def pipe2(flags: int) -> tuple[int, int]:
    ends = pipe()
    for fd in ends if flags & os.O_NONBLOCK else ():
        os.set_blocking(fd, False)
    return ends


def sendfile(out_fd: int, in_fd: int, offset: int | None, count: int) -> int:
    start = os.lseek(in_fd, 0, os.SEEK_CUR) if offset is None else offset
    sent = os.write(out_fd, os.pread(in_fd, min(count, 1 << 20), start))
    if offset is None:
        os.lseek(in_fd, start + sent, os.SEEK_SET)
    return sent


def fwalk(
    top: "Path" = ".",
    topdown: bool = True,
    onerror: object = None,
    *,
    follow_symlinks: bool = False,
    dir_fd: int | None = None,
) -> object:
    from . import folders

    return folders.fwalk(os.fspath(top), topdown, onerror, follow_symlinks, dir_fd)


def install() -> None:
    add_to_os(pipe2=pipe2, sendfile=sendfile, fwalk=fwalk, writev=lambda fd, pieces: os.write(fd, b"".join(pieces)))
    add_to_os(statvfs=statvfs, fstatvfs=statvfs, ttyname=ttyname)
    add_to_os(chmod=chmod, fchmod=calls.fchmod, chown=chown, fchown=chown, lchown=lchown, umask=calls.umask)
    add_to_os(mkfifo=mkfifo, fchdir=fchdir, dup=dup, dup2=dup2, pipe=pipe, get_terminal_size=get_terminal_size)
    add_to_os(sync=lambda: None)
    os.supports_follow_symlinks.add(chown)
    os.supports_fd.update((chmod, chown, os.listdir))
    os.supports_dir_fd.update((chmod, chown, mkfifo))
