"""The per-user cache of compiled modules, warm images and bytecode.

Its files are native code, so it is used only if no other user can write to it. Each is written in one step, and ends
in a checksum: a damaged one counts as missing.
"""

import contextlib
import mmap
import os
import stat
import time
import warnings
from pathlib import Path

import xxhash

_CHECKSUM_BYTES = 16
_DAY = 24 * 3600
_UNUSED_DAYS = 30
# Scripts decide how many files have names that start so.
BOUNDED = "packages-"
_MOST_BOUNDED, _BETWEEN_TRIMS, _BLOCK = 512 << 20, 32 << 20, 4096


def key(*parts: bytes | str) -> str:
    """Every part comes from the installation, never from a script, so a fast hash will do."""
    digest = xxhash.xxh3_128()
    for part in parts:
        data = part.encode("utf-8", "surrogateescape") if isinstance(part, str) else part
        digest.update(len(data).to_bytes(8))
        digest.update(data)
    return digest.hexdigest()


def _is_private(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


class Cache:
    _secret: bytes | None = None

    def __init__(self, folder: Path) -> None:
        self._folder: Path | None = None
        self._until_trim = 0
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            problem = None if _is_private(folder.stat()) else "another user can write to it"
        except OSError as error:
            problem = error.strerror
        if problem:
            message = f"shoal refuses the cache folder {folder} ({problem}), and compiles its guests in every process"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        else:
            self._folder = folder

    def find(self, name: str) -> Path | None:
        """The file, if it is sound. Its content is followed by the checksum."""
        if self._folder is None:
            return None
        path = self._folder / name
        try:
            with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                status = os.fstat(file.fileno())
                with memoryview(data)[:-_CHECKSUM_BYTES] as content:
                    sound = _is_private(status) and xxhash.xxh3_128_digest(content) == data[-_CHECKSUM_BYTES:]
        except (OSError, ValueError):
            return None
        if status.st_mtime < time.time() - _DAY:
            with contextlib.suppress(OSError):
                path.touch()
        return path if sound else None

    def read(self, name: str) -> bytes | None:
        path = self.find(name)
        try:
            return path.read_bytes()[:-_CHECKSUM_BYTES] if path else None
        except OSError:
            return None

    def write(self, name: str, data: bytes) -> Path | None:
        """Returns `None` if it could not, which costs only time."""
        if self._folder is None:
            return None
        partial = self._folder / f"{name}.{os.urandom(8).hex()}.partial"
        try:
            with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                file.write(data)
                file.write(xxhash.xxh3_128_digest(data))
            return partial.replace(self._folder / name)
        except OSError:
            with contextlib.suppress(OSError):
                partial.unlink()
            return None

    def write_bounded(self, name: str, data: bytes) -> None:
        """For a name that starts with `BOUNDED`. The oldest of those make room."""
        self._until_trim -= _BLOCK + len(data)
        if self._until_trim < 0 and self._folder is not None:
            self._until_trim, room = _BETWEEN_TRIMS, _MOST_BOUNDED
            with contextlib.suppress(OSError), os.scandir(self._folder) as entries:
                files = [(entry.stat(), entry.path) for entry in entries if entry.name.startswith(BOUNDED)]
                for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
                    if (room := room - _BLOCK - status.st_size) < 0:
                        os.unlink(path)
        self.write(name, data)

    def secret(self) -> bytes:
        """Made at its first use. Of processes that make it at once, the first to link it wins."""
        if self._secret is None:
            fresh = os.urandom(32)
            if self.read("secret") is None and (mine := self.write(f"secret-{os.getpid()}.partial", fresh)):
                with contextlib.suppress(OSError):
                    os.link(mine, mine.with_name("secret"))
                mine.unlink(missing_ok=True)
            self._secret = self.read("secret") or fresh
        return self._secret

    def prune(self) -> None:
        """Remove what has long been unused, such as the files of an earlier version."""
        if self._folder is None:
            return
        for path in self._folder.glob("*-*.*"):
            with contextlib.suppress(OSError):
                ours = path.suffix in (".cwasm", ".pyc", ".layout", ".partial")
                if ours and path.stat().st_mtime < time.time() - _UNUSED_DAYS * _DAY:
                    path.unlink()
