"""The exceptions that misuse of the library raises. Nothing that a script does raises one."""

from __future__ import annotations

from collections.abc import Iterable


class ShoalError(Exception):
    """The base of shoal's own exceptions."""


class SnapshotError(ShoalError):
    """A saved snapshot is damaged, too large, or of a newer format."""


class ConflictError(ShoalError):
    """Changes were not made, because the same paths changed elsewhere meanwhile. They are in `paths`."""

    def __init__(self, message: str, paths: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.paths = tuple(paths)
