"""The `--state` file, which one run holds from its load to its last save."""

from __future__ import annotations

import fcntl
import os
import re
import threading
from contextlib import suppress
from time import monotonic, sleep

from shoal.api.session import Session
from shoal.errors import ShoalError

PATIENCE_SECONDS = 3.0


class StateFile:
    """A save replaces the file, so the lock is on a second one beside it, which is removed on release."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.path = os.path.realpath(name)
        folder, base = os.path.split(self.path)
        self._lock_path = os.path.join(folder, f".{os.fsdecode(os.fsencode(base)[:240])}.shoal-lock")
        self._fd: int | None = None
        self._saving = threading.Lock()

    def lock_patterns(self, folder: str | os.PathLike[str]) -> list[str]:
        """What a mount of `folder` must exclude, so that a script neither sees the lock nor removes it."""
        relative = os.path.relpath(self._lock_path, os.path.realpath(folder))
        return [] if relative.startswith("../") else ["/" + re.sub(r"[*?[\\]", r"\\\g<0>", relative)]

    def acquire(self) -> None:
        if not os.path.isdir(os.path.dirname(self.path)):
            raise ValueError(f"--state: the folder of {self._name} does not exist")
        give_up = monotonic() + PATIENCE_SECONDS
        try:
            while not self._try_lock():
                if monotonic() >= give_up:
                    raise ShoalError(
                        f"--state: {self._name} is in use by another run of shoal, so nothing was run "
                        "(wait for that to end, or name another file)"
                    )
                sleep(0.02)
        except OSError as problem:
            raise ShoalError(f"--state: cannot lock {self._name}: {problem.strerror}") from None

    def _try_lock(self) -> bool:
        fd = os.open(self._lock_path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            with suppress(BlockingIOError, FileNotFoundError):
                fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # The last holder may have removed this file since it was opened, and then it locks nobody out.
                if os.path.samestat(os.fstat(fd), os.lstat(self._lock_path)):
                    self._fd = fd
        finally:
            if self._fd is None:
                os.close(fd)
        return self._fd is not None

    def save(self, session: Session) -> None:
        """Any thread may call this. The snapshot is taken in turn, so that an older one never replaces a newer."""
        with self._saving:
            if self._fd is None:
                raise ShoalError(f"the session was not saved to {self._name}: this run has let go of it")
            try:
                session.snapshot().save(self.path)
            except (ShoalError, OSError) as problem:
                cause = getattr(problem, "strerror", None) or problem
                raise ShoalError(f"the session was not saved to {self._name}: {cause}") from None

    def release(self) -> None:
        with self._saving:
            if self._fd is not None:
                with suppress(OSError):
                    os.unlink(self._lock_path)
                os.close(self._fd)
                self._fd = None
