"""Read-before-write: a model may overwrite only what it has seen."""

from __future__ import annotations

import posixpath
from hashlib import sha256

from shoal.calls.files import as_bytes
from shoal.errors import ConflictError


def digest(content: str | bytes) -> str:
    return sha256(as_bytes("content", content)).hexdigest()


class ReadStateTracker:
    """Remembers a hash of what was read at each path. Give it absolute paths."""

    def __init__(self) -> None:
        self._seen: dict[str, str] = {}

    def record(self, path: str, content: str | bytes) -> None:
        """Call after a read, and after a write of the model's own."""
        self._seen[posixpath.normpath(path)] = digest(content)

    def forget(self, path: str) -> None:
        self._seen.pop(posixpath.normpath(path), None)

    def check(self, path: str, content: str | bytes | None) -> None:
        """Raise `ConflictError` unless `content`, the file as it is now, is what was read. None is a missing file."""
        seen = self._seen.get(posixpath.normpath(path))
        if content is not None and seen != digest(content):
            state = "has not been read yet" if seen is None else "has changed since it was read"
            raise ConflictError(f"{path} {state}; read it before writing to it", [path])
