"""Shared memory by name, as files in the temporary folder that processes map."""

import errno
import os


def _path(name: str) -> str:
    if "/" in (bare := name.lstrip("/")) or not bare:
        raise OSError(errno.EINVAL, os.strerror(errno.EINVAL), name)
    return f"/tmp/.shm-{bare}"


def shm_open(path: str, flags: int, mode: int = 0o777) -> int:
    try:
        return os.open(_path(path), flags | os.O_NOFOLLOW, mode)
    except OSError as problem:
        problem.filename = path
        raise


def shm_unlink(path: str, /) -> None:
    try:
        os.unlink(_path(path))
    except OSError as problem:
        problem.filename = path
        raise
