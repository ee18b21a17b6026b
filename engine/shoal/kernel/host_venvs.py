"""Lets a Python environment that the host made be used where it is mounted.

Its `python` is a link to the host's, and its scripts and `activate` name it by the host's path.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shoal.text.paths import inside, within

if TYPE_CHECKING:
    from shoal.kernel.process import Process


def as_mounted(process: Process, path: str) -> str:
    """Where a path of the host's is in the sandbox. Any other is returned as it is."""
    for view in reversed(process.kernel.filesystem.mounts.views):
        if within(path, view.host.root) and not process.fs.exists(path):
            return inside(view.host.target, path[len(view.host.root) :].lstrip("/"))
    return path


def program_path(process: Process, path: str) -> str:
    """`as_mounted`, for what is in an environment's `bin` alone."""
    if "/bin/" in path and (mounted := as_mounted(process, path)) != path and _is_in_environment(process, mounted):
        return mounted
    return path


def is_hosts_python(process: Process, path: str) -> bool:
    name = path.rpartition("/")[2]
    if name.rstrip("0123456789.") != "python" or not process.kernel.filesystem.mounts.tops:
        return False
    inode = process.fs.probe(path, follow=False)
    if inode is None or inode.host is None or not _is_in_environment(process, path):
        return False
    return inode.is_symlink or process.kernel.filesystem.content(inode).read(0, 2) != b"#!"


def _is_in_environment(process: Process, path: str) -> bool:
    return process.fs.exists(f"{path.rpartition('/')[0] or '.'}/../pyvenv.cfg")
