"""Changes to the files that are all made, or all taken back."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from types import TracebackType

from shoal.commands.kit import inside, parent_of, walk
from shoal.commands.packages.unpacking import Members
from shoal.kernel import Inode, Process
from shoal.kernel.filesystem import FileSystem
from shoal.kernel.inodes import Node
from shoal.kernel.limits import Ceilings


class Transaction:
    """In a `with` block. Any exception undoes the changes: a `Failure`, a full disk, a timeout or a signal.

    The methods act as the process would, and raise `OSError`. They replace a link, and never write through one.
    What other processes change meanwhile is kept, unless it is in a folder that was `claim`ed.
    """

    def __init__(self, process: Process) -> None:
        self._process, self._files, self._filesystem = process, process.fs, process.kernel.filesystem
        self._undo: list[Callable[[], None]] = []
        self._folders: set[str] = set()  # known to exist

    def __enter__(self) -> Transaction:
        return self

    def __exit__(self, kind: object, problem: BaseException | None, traceback: TracebackType | None) -> None:
        if problem is not None:
            self.roll_back()

    def write(self, path: str, data: bytes, *, executable: bool = False) -> None:
        """Create or replace a file, and make the folders on the way to it."""
        self._make_way(path)
        self._files.write_bytes(path, data, 0o777 if executable else 0o666)

    def write_all(self, folder: str, members: Members) -> None:
        for path, member in members.items():
            self.write(inside(folder, path), member.data, executable=member.executable)

    def symlink(self, target: str, path: str) -> None:
        self._make_way(path)
        self._files.symlink(target, path)

    def makedirs(self, path: str) -> None:
        missing = []
        while path not in self._folders and not self._files.is_dir(path) and path != parent_of(path):
            missing.append(path)
            path = parent_of(path)
        self._folders.add(path)
        for folder in reversed(missing):
            if not self._files.is_dir(folder):  # as "made/.." now is
                self._will_create(folder)
                self._files.mkdir(folder)
            self._folders.add(folder)

    def claim(self, path: str) -> None:
        """Make an empty folder in place of whatever is there. If undone, it goes with all that anyone put in it."""
        self.remove(path)
        self.makedirs(parent_of(path))
        self._will_create(path, whole=True)
        self._files.mkdir(path)

    def remove(self, path: str) -> None:
        """A file, a link or a whole tree, if there is one."""
        if self._files.probe(path, False) is None:
            return
        for visit in walk(self._files, path, _raise, leave=True):
            if visit.leaving or not visit.inode.is_dir:
                self._unlink(visit.path)

    def prune(self, folder: str, stop: str) -> None:
        """Remove a folder if it is empty, and so on upwards, as far as the one that holds them all."""
        while folder.startswith(inside(stop, "")) and (inode := self._files.probe(folder, False)):
            if not inode.is_dir or self._files.listdir(folder):
                return
            self._unlink(folder)
            folder = parent_of(folder)

    def _make_way(self, path: str) -> None:
        self.makedirs(parent_of(path))
        folder, name, old = self._files.place_of(path)
        if old is not None and not old.is_dir:
            self._unlink(path)
        if old is None or not old.is_dir:
            self._undo.append(partial(_take_away, self._filesystem, folder.node, name, False))

    def _will_create(self, path: str, *, whole: bool = False) -> None:
        # Each step is noted before it is taken, since a stop can fall between any two lines.
        folder, name, old = self._files.place_of(path)
        if old is None:
            self._undo.append(partial(_take_away, self._filesystem, folder.node, name, whole))

    def _unlink(self, path: str) -> None:
        folder, name, old = self._files.place_of(path)
        if old is None:
            return
        self._undo.append(partial(_put_back, self._filesystem, folder.node, name, old))
        if old.is_dir:
            self._folders.clear()
            self._files.rmdir(path)
        else:
            if old.is_symlink:
                self._folders.clear()
            self._files.unlink(path)

    def roll_back(self) -> None:
        """Below the system calls, which a process that has been stopped can no longer make."""
        filesystem = self._filesystem
        with filesystem.lock:
            # What was there did fit, though another process may have taken the room since.
            ceilings, filesystem.ceilings = filesystem.ceilings, Ceilings.lifted()
            try:
                while self._undo:
                    with suppress(FileNotFoundError):  # another process has removed the folder
                        self._undo.pop()()
            finally:
                filesystem.ceilings = ceilings


@contextmanager
def scratch_folder(process: Process, prefix: str) -> Iterator[str]:
    """A temporary folder, which goes even if the process is stopped."""
    usual = (process.env.get("TMPDIR", ""), "/tmp", "/var/tmp")
    places = [place for place in usual if process.call.may_use(place, "write") and process.call.may_use(place, "read")]
    parent = next((place for place in places if place.startswith("/") and process.fs.access(place, os.W_OK)), None)
    path = inside(parent or process.cwd, f"{prefix}{os.urandom(4).hex()}")
    change = Transaction(process)
    try:
        change.claim(path)
        yield path
    finally:
        change.roll_back()


def _raise(path: str, problem: OSError) -> None:
    raise problem


def _take_away(filesystem: FileSystem, folder: Node, name: str, whole: bool) -> None:
    doomed = [(folder, name)]
    for above, child in doomed if whole else ():
        if (node := filesystem.get(above).child(child)) is not None:
            doomed += [(node, each) for each in filesystem.get(node).children()]
    for above, child in reversed(doomed):
        parent = filesystem.get(above)
        if (node := parent.child(child)) is not None and not (inode := filesystem.get(node)).children():
            filesystem.unlink(parent, child, inode)


def _put_back(filesystem: FileSystem, folder: Node, name: str, old: Inode) -> None:
    parent = filesystem.get(folder)
    if parent.child(name) is None:
        filesystem.place(parent, name, old)
