"""Temporary files, which must go however the compiler ends."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from shoal.commands.kit import Failure, base_name, inside, parent_of
from shoal.kernel import Process

_UNFINISHED = re.compile(r"-[0-9a-f]{8}(?:\.\w+)?\.tmp")


@contextmanager
def _tidying(process: Process) -> Iterator[None]:
    """The call may be stopping, when a tick would raise."""
    alarm, process.alarm = process.alarm, float("inf")
    try:
        with suppress(OSError):
            yield
    finally:
        process.alarm = alarm


def scratch_folder(process: Process, output: str) -> str:
    """It goes when the process ends."""
    files = process.fs

    def remove() -> None:
        with _tidying(process):
            for name in files.listdir(folder):
                files.unlink(f"{folder}/{name}")
            files.rmdir(folder)

    for parent in (process.env.get("TMPDIR") or "/tmp", "/tmp", parent_of(output)):
        with suppress(OSError):
            files.mkdir(folder := inside(parent, f"cc{process.pid}-{os.urandom(3).hex()}"), 0o700)
            process.at_exit += (remove,)
            return folder
    raise Failure("fatal error: cannot create a temporary folder")


def remove_unfinished(process: Process, output: str) -> None:
    """clang writes beside its output and then renames, so one that crashed or was stopped has left that file."""
    folder, stem = parent_of(output), posixpath.splitext(base_name(output))[0]
    with _tidying(process):
        for name in process.fs.listdir(folder):
            if name.startswith(stem) and _UNFINISHED.fullmatch(name, len(stem)):
                process.fs.unlink(inside(folder, name))
