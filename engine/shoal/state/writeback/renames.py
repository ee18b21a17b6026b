"""The two renames that never destroy their target, which `os` does not offer."""

from __future__ import annotations

import ctypes
import errno
import os
import sys
from functools import cache
from typing import Any

from shoal.kernel.host_files import HostFolder, Names
from shoal.kernel.interrupts import error

_NAME, _NO_REPLACE = ("renameatx_np", 4) if sys.platform == "darwin" else ("renameat2", 1)
_EXCHANGE = 2
UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)


@cache
def _function() -> Any:
    return getattr(ctypes.CDLL(None, use_errno=True), _NAME, None)


def rename_with_flags(old_folder: int, old: str, new_folder: int, new: str, flags: int) -> None:
    if (function := _function()) is None:
        raise error(errno.ENOSYS)
    sys.audit("os.rename", old, new, old_folder, new_folder)
    if function(old_folder, os.fsencode(old), new_folder, os.fsencode(new), flags):
        raise error(ctypes.get_errno())


def swap(host: HostFolder, one: Names, other: Names) -> None:
    """Fails with one of `UNSUPPORTED` on a filesystem that cannot, such as NFS."""
    with host.opened(one[:-1]) as old_folder, host.opened(other[:-1]) as new_folder:
        rename_with_flags(old_folder, one[-1], new_folder, other[-1], _EXCHANGE)


def move(host: HostFolder, source: Names, target: Names) -> None:
    """Fails with EEXIST if the target is taken."""
    with host.opened(source[:-1]) as old_folder, host.opened(target[:-1]) as new_folder:
        try:
            rename_with_flags(old_folder, source[-1], new_folder, target[-1], _NO_REPLACE)
        except OSError as problem:
            if problem.errno not in UNSUPPORTED:
                raise
            if host.lstat(target) is not None:
                raise error(errno.EEXIST) from None
            os.rename(source[-1], target[-1], src_dir_fd=old_folder, dst_dir_fd=new_folder)
