"""File locks and descriptor flags."""

import errno
import os
from typing import NoReturn, Protocol

from _shoal.host import calls  # type: ignore[import-not-found]

F_GETFD, F_SETFD, F_GETFL, F_SETFL = 1, 2, 3, 4
FD_CLOEXEC = 1
LOCK_SH, LOCK_EX, LOCK_NB, LOCK_UN = 1, 2, 4, 8

_TRY, _WAIT = 1, 2
_KINDS = {LOCK_SH: 0, LOCK_EX: 1, LOCK_UN: 2}


class _File(Protocol):
    def fileno(self) -> int: ...


def _number(fd: int | _File) -> int:
    return fd if isinstance(fd, int) else fd.fileno()


def _request(operation: int) -> tuple[int, int]:
    if operation & ~LOCK_NB not in _KINDS:
        raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
    return _TRY if operation & LOCK_NB else _WAIT, _KINDS[operation & ~LOCK_NB]


def flock(fd: int | _File, operation: int, /) -> None:
    calls.flock(_number(fd), *_request(operation))


def lockf(fd: int | _File, operation: int, length: int = 0, start: int = 0, whence: int = os.SEEK_SET, /) -> None:
    fd = _number(fd)
    if whence != os.SEEK_SET:
        start += os.lseek(fd, 0, os.SEEK_CUR) if whence == os.SEEK_CUR else os.fstat(fd).st_size
    calls.lock(fd, *_request(operation), start + min(length, 0), abs(length))


def fcntl(fd: int | _File, command: int, argument: int = 0, /) -> int:
    return int(calls.fcntl(_number(fd), command, argument))


def ioctl(fd: int | _File, request: int, *arguments: object) -> NoReturn:
    """No descriptor is a terminal."""
    os.fstat(_number(fd))
    raise OSError(errno.ENOTTY, os.strerror(errno.ENOTTY))
