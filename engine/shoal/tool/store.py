"""Where long output is kept on the host, and how a sandbox comes to see it."""

from __future__ import annotations

import os
import shutil
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from shoal.api.session import Session, sandbox_of
from shoal.kernel.content import EMPTY, Content
from shoal.kernel.filesystem import ROOT
from shoal.kernel.inodes import Node
from shoal.kernel.system import system_file


@dataclass(frozen=True, slots=True, kw_only=True)
class OutputLimits:
    """Output longer than `inline_bytes` is stored, up to `stored_bytes`, and the model gets `preview_bytes` of it."""

    inline_bytes: int = 30_000
    preview_bytes: int = 4_000
    stored_bytes: int = 64 << 20


class OutputStore(Protocol):
    """Hands out host files. They should lie in a folder of their own, since the sandbox sees them at the same path."""

    def create(self) -> str:
        """The absolute path of a new, empty file."""

    def remove(self, path: str) -> None: ...

    def close(self) -> None: ...


class TemporaryStore:
    """A private temporary folder. Past `most_bytes` in all, the oldest files go."""

    def __init__(self, most_bytes: int = 1 << 30) -> None:
        self._most_bytes = most_bytes
        self._folder: str | None = None
        self._paths: list[str] = []
        self._lock = threading.RLock()

    def create(self) -> str:
        with self._lock:
            # Hidden, so that `rm -rf /tmp/*` in the sandbox does not trip over a folder that it may not remove.
            self._folder = self._folder or os.path.realpath(tempfile.mkdtemp(prefix=".shoal-output-"))
            while len(self._paths) > 1000 or sum(map(_size, self._paths)) > self._most_bytes:
                self.remove(self._paths[0])
            fd, path = tempfile.mkstemp(prefix="", suffix=".txt", dir=self._folder)
            os.close(fd)
            self._paths.append(path)
            return path

    def remove(self, path: str) -> None:
        with self._lock, suppress(ValueError, OSError):
            self._paths.remove(path)
            os.unlink(path)

    def close(self) -> None:
        with self._lock:
            if self._folder is not None:
                shutil.rmtree(self._folder, ignore_errors=True)
            self._folder, self._paths = None, []


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return 0


def read_range(path: str, offset: int, count: int) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return os.pread(file.fileno(), max(min(count, _size(path) - offset), 0), offset)


class _Live(Content):
    """Read from the host each time, so that it costs no memory, and grows with a task's output."""

    __slots__ = ("_path",)

    def __init__(self, path: str) -> None:
        self._path, self.base, self.patches, self.footprint = path, b"", EMPTY.patches, 0

    @property
    def size(self) -> int:  # type: ignore[override]
        return _size(self._path)

    def read(self, offset: int, count: int) -> bytes:
        return read_range(self._path, offset, count)


def _transient() -> Node:
    node = Node(read_only=True, anchored=True)
    node.transient = True
    return node


class _Files:
    """The listing of one folder of stored output."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.node = _transient()
        self.nodes: dict[str, Node] = {}

    def get(self, name: str) -> Node | None:
        return self.nodes.get(name) if os.path.exists(os.path.join(self.folder, name)) else None

    def all(self) -> Mapping[str, Node]:
        self.nodes = {name: node for name in list(self.nodes) if (node := self.get(name))}
        return self.nodes

    def pin(self, name: str | None) -> bool:
        return False  # nothing in the sandbox can change this folder


class Window:
    """Shows stored files in a session, at their host paths. They are read-only, and no change."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._folders: dict[str, _Files] = {}

    def add(self, path: str) -> None:
        folder, name = os.path.split(path)
        files = self._folders.setdefault(folder, _Files(folder))
        inode = system_file(files.node, name, b"")
        inode.content, inode.mode = _Live(path), inode.mode & ~0o222
        files.nodes = {**files.all(), name: inode.node}
        self.refresh()

    def refresh(self) -> None:
        """Put the folders back, if a `restore` has taken them away."""
        kernel = sandbox_of(self._session).kernel
        filesystem = kernel.filesystem
        with filesystem.lock:
            for path, files in list(self._folders.items()):
                kernel.shown = tuple({*kernel.shown, path})
                *names, last = path[1:].split("/")
                parent = filesystem.get(ROOT)
                for name in names:
                    if (node := parent.child(name)) is None:
                        filesystem.graft(parent, name, made := system_file(parent.node, name, {}, _transient()))
                        node = made.node
                    parent = filesystem.get(node)
                    if parent.node.original is not None and parent.is_dir and not parent.mode & 1:  # /root
                        (searchable := parent.revised(parent.ctime_ns)).mode |= 1
                        filesystem.commit(parent := searchable)
                there = parent.child(last)
                if parent.is_dir and there is not files.node and (there is None or there.transient):
                    inode = system_file(parent.node, last, {}, files.node)
                    inode.listing = files
                    filesystem.graft(parent, last, inode)
