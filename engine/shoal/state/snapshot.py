"""`Snapshot`: a session's files and shell state at one moment, in memory or saved.

The saved format is imported when it is first used, since most sessions never save.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from shoal.kernel.limits import Ceilings
from shoal.state.value import SessionState

if TYPE_CHECKING:
    from shoal.kernel.settings import Limits
    from shoal.state.archive import Archive


class Snapshot:
    """Immutable, and holds no running process. Get one from `Session.snapshot`, `load` or `from_bytes`."""

    __slots__ = ("_content",)

    def __init__(self, content: SessionState | Archive) -> None:
        self._content = content

    def to_bytes(self) -> bytes:
        """Under a mount, only the changes that the host does not have yet are stored, and no host path."""
        from shoal.state.saving import saved

        return saved(self._content)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_bytes` to a host file, which is replaced in one step and readable by its owner alone."""
        import tempfile

        data, target = self.to_bytes(), os.path.realpath(path)
        fd, temporary = tempfile.mkstemp(dir=os.path.dirname(target), prefix=".shoal-", suffix=".tmp")
        try:
            with open(fd, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(fd)
            os.replace(temporary, target)
        except BaseException:
            os.unlink(temporary)
            raise

    @classmethod
    def from_bytes(cls, data: bytes, *, limits: Limits | None = None) -> Snapshot:
        """`limits` bounds what it may unpack to, and defaults to `Limits()`."""
        from shoal.state.archive import unpack

        if not isinstance(data, bytes | bytearray | memoryview):
            raise TypeError(f"a snapshot is bytes, not {type(data).__name__}")
        return cls(unpack(bytes(data), Ceilings(limits)))

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, limits: Limits | None = None) -> Snapshot:
        from shoal.state.archive import HEADER_BYTES, stored_size

        with open(path, "rb") as file:
            header = file.read(HEADER_BYTES)
            size = min(stored_size(header, Ceilings(limits)), os.fstat(file.fileno()).st_size)
            return cls.from_bytes(header + file.read(max(size - HEADER_BYTES, 0) + 1), limits=limits)

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot.from_bytes, (self.to_bytes(),)


def content_of(snapshot: Snapshot) -> SessionState | Archive:
    if not isinstance(snapshot, Snapshot):
        raise TypeError(f"expected a Snapshot, not {type(snapshot).__name__}")
    return snapshot._content  # noqa: SLF001
