"""`Snapshot`: a session's files and shell state at one moment, in memory or saved."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from shoal.errors import ShoalError, SnapshotError
from shoal.kernel.filesystem import FileSystem, Pins, State
from shoal.kernel.limits import Ceilings
from shoal.shell import ShellState

if TYPE_CHECKING:
    from shoal.kernel.settings import Limits
    from shoal.state.entries import Entry


class Snapshot:
    """Immutable, and holds no running process. Get one from `Session.snapshot`, `load` or `from_bytes`."""

    __slots__ = ("_ceilings", "_cwd", "_entries", "_files", "_pins", "_root", "_shell", "_umask")

    _files: State | None  # of a snapshot that was taken; one that was loaded has `_entries`
    _entries: Sequence[Entry]
    _ceilings: Ceilings
    _pins: Pins
    _shell: ShellState
    _cwd: str
    _umask: int
    _root: str

    def _filesystem(self) -> FileSystem:
        return FileSystem(self._files or State({}), self._ceilings, self._pins)

    def _stored_entries(self, *, whole: bool = False) -> Sequence[Entry]:
        """What differs from a blank session. Only with `whole` does that take in the unchanged files of mounts."""
        from shoal.state.across import saved_entries
        from shoal.state.differences import differences
        from shoal.state.entries import entries_of

        if self._files is None:
            return self._entries
        if not whole:
            return saved_entries(self._filesystem())
        return entries_of(differences(FileSystem(State({}), self._ceilings), self._filesystem()))

    def _encode(self, entries: Sequence[Entry], ceilings: Ceilings, level: int = 6) -> bytes:
        from shoal.state.archive import Archive, encode

        session = {"cwd": self._cwd, "root": self._root, "umask": self._umask, "shell": self._shell.to_json()}
        return encode(Archive(session, entries), self._filesystem(), ceilings, level)

    def to_bytes(self) -> bytes:
        """Under a mount, only the changes that the host does not have yet are stored, and no host path."""
        from shoal.state.entries import lay

        data = self._encode(self._stored_entries(), self._ceilings)
        try:  # only opening it shows for certain that it will open
            lay(FileSystem(State({}), self._ceilings), self._decoded(data, self._ceilings)._entries)
        except ShoalError as problem:
            raise SnapshotError(f"not saved, since it would not load under the same limits: {problem}") from None
        return data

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
        if not isinstance(data, bytes | bytearray | memoryview):
            raise TypeError(f"a snapshot is bytes, not {type(data).__name__}")
        return cls._decoded(bytes(data), Ceilings(limits))

    @classmethod
    def _decoded(cls, data: bytes, ceilings: Ceilings) -> Snapshot:
        from shoal.state.archive import checked_path, decode

        snapshot = cls()
        snapshot._ceilings, snapshot._pins = ceilings, Pins()
        snapshot._files = None
        session, snapshot._entries = decode(data, ceilings)
        try:
            snapshot._cwd, snapshot._root = checked_path(session["cwd"]), checked_path(session["root"])
            snapshot._umask = range(0o1000)[session["umask"]]
            snapshot._shell = ShellState.from_json(session["shell"])
        except (ValueError, TypeError, LookupError, RecursionError) as problem:
            raise SnapshotError(f"the snapshot's shell state is damaged: {str(problem)[:200]}") from None
        return snapshot

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, limits: Limits | None = None) -> Snapshot:
        from shoal.state.archive import HEADER_BYTES, stored_size

        with open(path, "rb") as file:
            header = file.read(HEADER_BYTES)
            size = min(stored_size(header, Ceilings(limits)), os.fstat(file.fileno()).st_size)
            return cls.from_bytes(header + file.read(max(size - HEADER_BYTES, 0) + 1), limits=limits)

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot.from_bytes, (self.to_bytes(),)
