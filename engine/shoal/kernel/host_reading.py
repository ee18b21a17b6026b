"""Opens a mount's regular files for reading, one by one or many in a row."""

from __future__ import annotations

import errno
import os
import stat
from time import monotonic
from typing import TYPE_CHECKING

from shoal.kernel.interrupts import error

if TYPE_CHECKING:
    from shoal.kernel.host_files import HostFile

_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
_HELD_SECONDS = 0.002


def open_regular(folder: int, name: str) -> tuple[int, os.stat_result]:
    # Opening a device can do something, so look first. The flags and the second look cover a swap in between.
    if not stat.S_ISREG(os.lstat(name, dir_fd=folder).st_mode):
        raise error(errno.ESTALE)
    fd = os.open(name, _FILE, dir_fd=folder)
    try:
        if not stat.S_ISREG((status := os.fstat(fd)).st_mode):
            raise error(errno.ESTALE)
    except BaseException:
        os.close(fd)
        raise
    return fd, status


class HeldFolder:
    """Keeps the folder of the last file open, for one reader of many files.

    The host may move the folder meanwhile, so it is trusted only for a moment, and is then opened by name again.
    """

    __slots__ = ("_fd", "_folder", "_until")

    def __init__(self) -> None:
        self._folder: HostFile | None = None
        self._fd, self._until = -1, 0.0

    def open_file(self, file: HostFile) -> tuple[int, os.stat_result]:
        if file.parent is None or file.parent is not self._folder or monotonic() > self._until:
            self.close()
            self._until = monotonic() + _HELD_SECONDS
            self._fd, self._folder = file.folder.open_folder(file.names()[:-1]), file.parent
        return open_regular(self._fd, file.name)

    def close(self) -> None:
        fd, self._fd, self._folder = self._fd, -1, None
        if fd >= 0:
            os.close(fd)
