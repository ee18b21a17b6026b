"""Incremental archives, as GNU tar has them: the snapshot file, and the listing that is stored with each folder.

A listing's entries end in NUL. Each is a name after Y (stored), N (unchanged) or D (a folder); or a folder's old name
after R and then its new one after T, where an empty name stands for a temporary folder within the one after X.
"""

from collections.abc import Iterator
from time import time_ns

from shoal.commands.archives.tar_format import FATAL
from shoal.commands.kit import Failure, Source, decode, encode, write_pieces
from shoal.commands.kit.clock import SECOND
from shoal.commands.kit.replacing import Replacement
from shoal.kernel import Inode, Process

_FIRST_LINE = b"GNU tar-1.34-2\n"


def entries_of(process: Process, listing: str) -> Iterator[tuple[str, str]]:
    process.afford(100 * listing.count("\0"))
    for entry in filter(None, listing.split("\0")):
        process.tick()
        yield entry[0], entry[1:]


class Snapshot:
    """When the last archive was begun, and the folders that it held. With no file, all is new."""

    def __init__(self, process: Process, path: str, afresh: bool) -> None:
        self._process, self._path, self._began = process, path, time_ns()
        self._since: int | None = None
        self._known: dict[str, int] = {}
        self._records: list[str] = []
        if path and not afresh and process.fs.exists(path):
            try:
                self._load(Source(process, path))
            except (ValueError, StopIteration):
                raise Failure(f"{path}: Bad incremental file format; only format 2 is read{FATAL}") from None

    def _load(self, source: Source) -> None:
        if not (first := source.stream.readline(limit=100)):
            return
        if not (first.startswith(b"GNU tar-") and first.endswith(b"-2\n")):
            raise ValueError(first)
        fields = source.lines(b"\0")
        self._since = int(next(fields)) * SECOND + int(next(fields))
        for _ in fields:
            *_, number, name = [next(fields) for _ in range(5)]
            self._process.reserve(200 + len(name))
            self._known[decode(name)] = int(number)
            while next(fields):
                pass
            next(fields)

    def is_new(self, name: str, folder: Inode) -> bool:
        """So is one that was renamed, which is stored again."""
        return self._known.get(name) != folder.ino

    def has_changed(self, inode: Inode) -> bool:
        return self._since is None or max(inode.mtime_ns, inode.ctime_ns) >= self._since

    def record(self, name: str, folder: Inode, listing: str) -> None:
        fields = 0, *divmod(folder.mtime_ns, SECOND), 0, folder.ino, name, listing
        self._records.append("".join(f"{field}\0" for field in fields))

    def save(self) -> None:
        files, start = self._process.fs, _FIRST_LINE + b"%d\0%d\0" % divmod(self._began, SECOND)
        if self._path and ((old := files.probe(self._path)) is None or old.is_file):
            replacement = Replacement(self._process, files.realpath(self._path) if old else self._path)
            write_pieces(replacement.stream, [start, *map(encode, self._records)])
            replacement.commit()
