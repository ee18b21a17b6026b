"""Replaces a file in one step, so that a failure part of the way leaves the original whole."""

from __future__ import annotations

from contextlib import suppress

from shoal.commands.kit.errors import Failure, reason
from shoal.kernel import Process
from shoal.kernel.credentials import Owner
from shoal.text.paths import inside, parent_of


def keep_owner(process: Process, path: str, owner: Owner) -> bool:
    """Give a copy its original's owner, or failing that its group. True if it has both."""
    if process.fs.lstat(path).owner == owner:
        return True
    for uid in (owner[0], None):
        with suppress(PermissionError):
            process.fs.chown(path, uid, owner[1], follow=False)
            return uid is not None
    return False


class Replacement:
    """Write to `stream`, then `commit`. If the process ends first, the temporary file is removed."""

    def __init__(self, process: Process, path: str) -> None:
        self.files, self.path = process.fs, path
        self.temporary = inside(parent_of(path), f".shoal{process.pid}")
        try:
            self.stream = self.files.open(self.temporary, "w")
        except OSError as error:
            raise Failure(f"couldn't open temporary file {self.temporary}: {reason(error)}", 4) from None
        self.process = process
        self.others = process.at_exit
        process.at_exit += (self.abandon,)

    def commit(self, backup: str | None = None, mode: int | None = None) -> None:
        if original := self.files.probe(self.path):
            keep_owner(self.process, self.temporary, original.owner)
            mode = original.mode if mode is None else mode
        if mode is not None:
            self.files.chmod(self.temporary, mode)
        if backup is not None:
            self.files.rename(self.path, backup)
        self.files.rename(self.temporary, self.path)
        self.stream.close()
        self.process.at_exit = self.others

    def abandon(self) -> None:
        """Remove the temporary file. This may run as the call is being stopped, when a tick would raise."""
        alarm, self.process.alarm = self.process.alarm, float("inf")
        try:
            self.files.unlink(self.temporary)
        except OSError:
            pass  # Someone else has removed it.
        finally:
            self.process.alarm = alarm
        self.stream.close()
        self.process.at_exit = self.others
