"""`session.fs`, and a host command's `process.fs`: the sandbox's files, for the host's own code."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from shoal.kernel import Files, Inode
from shoal.kernel.access import check_text
from shoal.kernel.walk import walk
from shoal.text.codec import encode
from shoal.text.globs import compile_glob

Path = str | os.PathLike[str]


def as_bytes(what: str, data: object) -> bytes:
    if isinstance(data, str):
        return encode(data)
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)
    raise TypeError(f"{what} must be str or bytes, not {type(data).__name__}")


def _text(path: Path) -> str:
    text = os.fspath(path)
    if not isinstance(text, str):
        raise TypeError(f"a path must be a str, not {type(text).__name__}")
    return check_text("a path", text)


class SessionFiles:
    """Relative paths start at the current folder. A failure raises `OSError`."""

    __slots__ = ("_view",)

    def __init__(self, view: Callable[[bool], AbstractContextManager[Files]]) -> None:
        """`view` is told whether the files will be changed."""
        self._view = view

    def read_bytes(self, path: Path) -> bytes:
        with self._view(False) as files:
            return files.read_bytes(_text(path))

    def read_text(self, path: Path, encoding: str = "utf-8", errors: str = "strict") -> str:
        return self.read_bytes(path).decode(encoding, errors)

    def write(self, path: Path, data: str | bytes, *, mode: int | None = None) -> None:
        """Create or replace a file, making its parent folders. `mode` sets its permissions, whatever the umask."""
        content = as_bytes("data", data)
        if mode is not None and type(mode) is not int:
            raise TypeError(f"mode must be a number such as 0o755, not {mode!r}")
        if mode is not None and not 0 <= mode <= 0o7777:
            raise ValueError(f"mode must be from 0 to 0o7777, not {mode:#o}")
        with self._view(True) as files:
            if (folder := posixpath.dirname(_text(path))) and not files.exists(folder):
                files.makedirs(folder)
            files.write_bytes(_text(path), content, 0o666 if mode is None else mode)
            if mode is not None:
                files.chmod(_text(path), mode)

    def exists(self, path: Path) -> bool:
        with self._view(False) as files:
            return files.exists(_text(path))

    def stat(self, path: Path, *, follow_symlinks: bool = True) -> os.stat_result:
        with self._view(False) as files:
            return _stat_result(files.stat(_text(path)) if follow_symlinks else files.lstat(_text(path)))

    def listdir(self, path: Path = ".") -> list[str]:
        with self._view(False) as files:
            return files.listdir(_text(path))

    def glob(self, pattern: str) -> list[str]:
        """The sorted paths that match, relative if the pattern is. `**` spans folders; `*` skips hidden names."""
        steps = [step for step in _text(pattern).split("/") if step]
        with self._view(False) as files:
            paths = {"/" if pattern.startswith("/") else ""}
            for number, step in enumerate(steps, 1):
                paths = {found for path in paths for found in _matches(files, path, step, number == len(steps))}
            return sorted(path for path in paths if path and (not pattern.endswith("/") or files.is_dir(path)))

    def mkdir(self, path: Path, *, parents: bool = True, exist_ok: bool = True) -> None:
        with self._view(True) as files:
            if parents and (folder := posixpath.dirname(_text(path).rstrip("/"))):
                files.makedirs(folder)
            if not (exist_ok and files.is_dir(_text(path))):
                files.mkdir(_text(path))

    def remove(self, path: Path, *, recursive: bool = False) -> None:
        """Remove a file, a symlink or an empty folder; with `recursive`, any folder."""
        with self._view(True) as files:
            for found in walk(files, _text(path), _fail, leave=True):
                if not found.inode.is_dir:
                    files.unlink(found.path)
                elif found.leaving or not recursive:
                    found.pruned = True
                    files.rmdir(found.path)


def _fail(path: str, problem: OSError) -> None:
    raise problem


def _matches(files: Files, folder: str, step: str, last: bool) -> Iterator[str]:
    if not set("*?[") & set(step):
        if files.probe(path := posixpath.join(folder, step), follow=False):
            yield path
        return
    glob = compile_glob(step.replace("\\", "\\\\"))
    for found in walk(files, folder or None, lambda *problem: None, follow="top"):
        hidden = found.name[:1] == "." and step[0] != "."
        found.pruned = bool(found.depth) and (hidden or step != "**")
        if step == "**" and not last:
            yield from [found.path] if found.inode.is_dir and not found.pruned else ()
        elif found.depth and not hidden and glob.matches(found.name):
            yield found.path


def _stat_result(inode: Inode) -> os.stat_result:
    times = {"atime": inode.atime_ns, "mtime": inode.mtime_ns, "ctime": inode.ctime_ns}
    whole_seconds = (value // 10**9 for value in times.values())
    exact = {f"st_{name}": value / 1e9 for name, value in times.items()}
    exact |= {f"st_{name}_ns": value for name, value in times.items()}
    return os.stat_result(
        (inode.mode, inode.ino, 1, inode.nlink, inode.uid, inode.gid, inode.size, *whole_seconds), exact
    )
