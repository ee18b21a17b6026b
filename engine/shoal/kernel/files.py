"""The file system calls, by path. Every file access of every language passes `Call.permit_file`."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial, wraps
from stat import S_IFCHR, S_IFDIR, S_IFIFO, S_IFLNK, S_IFREG, S_IFSOCK
from time import time_ns
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from shoal.kernel import content, permissions
from shoal.kernel.descriptors import OpenFile, RegularFile
from shoal.kernel.filesystem import ROOT
from shoal.kernel.inodes import TYPE_MASK, Inode, Node
from shoal.kernel.interrupts import error
from shoal.kernel.limits import DiskFull
from shoal.kernel.opening import Opened, fetch, open_fifo, open_inode
from shoal.kernel.paths import Place, join, processes_folder, resolve
from shoal.kernel.streams import Stream
from shoal.kernel.system import DEV_FD, PROC

if TYPE_CHECKING:
    from shoal.kernel.host_reading import HeldFolder
    from shoal.kernel.process import Process

P = ParamSpec("P")
T = TypeVar("T")

MAX_OPEN_FILES = 1024
_EXCLUSIVE = os.O_CREAT | os.O_EXCL
_FLAGS = {
    "r": os.O_RDONLY,
    "w": os.O_WRONLY | os.O_CREAT | os.O_TRUNC,
    "a": os.O_WRONLY | os.O_CREAT | os.O_APPEND,
    "x": os.O_WRONLY | os.O_CREAT | os.O_EXCL,
    "r+": os.O_RDWR,
}


def _atomic(method: Callable[Concatenate[Files, P], T]) -> Callable[Concatenate[Files, P], T]:
    """Run under the filesystem's lock. A tick can wait and an event calls back, so those come before and after."""

    @wraps(method)
    def locked(self: Files, /, *args: P.args, **keywords: P.kwargs) -> T:
        process = self._process
        process.tick()
        if (trace := process.call.trace) is None:
            with self._filesystem.lock:
                return method(self, *args, **keywords)
        with trace.held(), self._filesystem.lock:
            return method(self, *args, **keywords)

    return locked


class Files:
    """A process's view of the files. The methods are named and fail as those of `os` do, and each one ticks."""

    __slots__ = ("_filesystem", "_process", "_start")

    def __init__(self, process: Process, start: Node | None = None) -> None:
        self._process = process
        self._filesystem = process.kernel.filesystem
        self._start = start

    def at(self, folder: OpenFile) -> Files:
        """The view in which relative paths start from an open folder, as for `openat`."""
        if folder.node is None or not folder.stat().is_dir:
            raise error(errno.ENOTDIR)
        return Files(self._process, folder.node)

    def _resolve(self, path: str, follow: bool = True) -> Place:
        return resolve(self._filesystem, self._start or self._process.folder, path, follow, self._process)

    def place_of(self, path: str) -> Place:
        """Where a name is or would be, with no policy applied."""
        return self._resolve(path.rstrip("/") or path, False)

    def _permit(self, place: Place, path: str, intent: str, action: str | None = None) -> None:
        if self._process.call.watches_files:
            self._process.call.permit_file(join(self._filesystem, place), intent, action, path, place[2] is not None)

    def _existing(self, path: str, follow: bool, intent: str, action: str | None = None) -> Inode:
        place = self._resolve(path, follow)
        self._permit(place, path, intent, action)
        if place[2] is not None:
            return place[2]
        if file := self._descriptor(place):
            if intent != "stat":
                self._permit_inode(file.stat(), path, intent, action)
            return file.stat()
        raise error(errno.ENOENT, path)

    def _look(self, path: str, follow: bool = True) -> Inode:
        self._process.tick()
        return self._existing(path, follow, "stat")

    def _permit_inode(self, inode: Inode, path: str, intent: str, action: str | None) -> None:
        """For a file that may have been reached through a descriptor, whose path says nothing of where it is."""
        if self._filesystem.holds(inode.node):
            folder, name = inode.links[0]
            self._permit((self._filesystem.get(folder), name, inode), path, intent, action)

    def _descriptor(self, place: Place) -> OpenFile | None:
        folder, name, _ = place
        if folder.node is DEV_FD and name.isascii() and name.isdigit():
            return self._process.fds.get(int(name))
        return None

    # Looking

    def stat(self, path: str) -> Inode:
        return self._filesystem.sized(self._look(path))

    def lstat(self, path: str) -> Inode:
        return self._filesystem.sized(self._look(path, False))

    def probe(self, path: str, follow: bool = True) -> Inode | None:
        """What is there, or `None` for any reason. A lazy file is not fetched, so its size may read as 0."""
        try:
            return self._look(path, follow)
        except OSError:
            return None

    def exists(self, path: str) -> bool:
        return self.probe(path) is not None

    def is_dir(self, path: str) -> bool:
        return (inode := self.probe(path)) is not None and inode.is_dir

    def access(self, path: str, bits: int) -> bool:
        """Whether the file exists and allows `os.R_OK`, `os.W_OK` and `os.X_OK`, as given."""
        inode = self.probe(path)
        if inode is None or not inode.permits(self._process.user, bits):
            return False
        if bits & os.W_OK and permissions.is_read_only(inode):
            return False
        call = self._process.call
        if not call.watches_files or not self._filesystem.holds(inode.node):
            return True
        place = self._resolve(path)
        where = join(self._filesystem, place) if place[2] else self._filesystem.path_of(inode.node)
        return (not bits & os.R_OK or call.may_use(where, "read")) and (
            not bits & os.W_OK or call.may_use(where, "write")
        )

    def _children(self, path: str) -> dict[str, Node]:
        folder = self._existing(path, True, "read", "list")
        if not folder.is_dir:
            raise error(errno.ENOTDIR, path)
        if not folder.permits(self._process.user, 4):
            raise error(errno.EACCES, path)
        return (
            {**processes_folder(self._process).all(), **folder.children()} if folder.node is PROC else folder.children()
        )

    def listdir(self, path: str = ".") -> list[str]:
        """The names in a folder, sorted."""
        self._process.tick()
        return sorted(self._children(path))

    @_atomic
    def scandir(self, path: str = ".") -> list[tuple[str, Inode]]:
        """The names in a folder, sorted, each with what `lstat` gives. A lazy file's size is 0 until it is fetched."""
        get, children = self._filesystem.get, self._children(path)
        return [(name, get(children[name])) for name in sorted(children)]

    def readlink(self, path: str) -> str:
        inode = self._look(path, False)
        if not inode.is_symlink:
            raise error(errno.EINVAL, path)
        return inode.target

    def realpath(self, path: str) -> str:
        """The absolute path with no symlink in it. Only its last name may be missing."""
        self._process.tick()
        place = self._resolve(path)
        self._permit(place, path, "stat")
        return join(self._filesystem, place)

    @_atomic
    def chdir(self, path: str) -> None:
        folder = self._existing(path, True, "stat")
        if not folder.is_dir:
            raise error(errno.ENOTDIR, path)
        if not folder.permits(self._process.user, 1):
            raise error(errno.EACCES, path)
        self._process.folder = folder.node

    # Opening

    def open(self, path: str, flags: int | str = os.O_RDONLY, mode: int = 0o666) -> Stream:
        """`flags` are those of `os.open`, or one of "r", "w", "a", "x" and "r+"."""
        process = self._process
        if process.streams is None:
            process.streams = set()
        if len(process.streams) >= MAX_OPEN_FILES:
            raise error(errno.EMFILE, path)
        stream = Stream(process, self.open_file(path, flags, mode).hold())
        process.streams.add(stream)
        return stream

    def open_file(self, path: str, flags: int | str = os.O_RDONLY, mode: int = 0o666) -> OpenFile:
        """A description that nothing holds yet. Pass it to `Process.install` at once."""
        process, bits = self._process, _FLAGS[flags] if isinstance(flags, str) else flags
        process.tick()  # `_atomic`, written out, as a loop may open a file for each line
        if (trace := process.call.trace) is None:
            with self._filesystem.lock:
                opened = self._open(path, bits, mode)
        else:
            with trace.held(), self._filesystem.lock:
                opened = self._open(path, bits, mode)
        return opened if isinstance(opened, OpenFile) else opened()

    def _open(self, path: str, flags: int, mode: int) -> Opened:
        process, access = self._process, flags & os.O_ACCMODE
        readable, writable = access != os.O_WRONLY, access != os.O_RDONLY
        exclusive = flags & _EXCLUSIVE == _EXCLUSIVE
        follow = not (exclusive or flags & os.O_NOFOLLOW)
        place = folder, name, inode = resolve(self._filesystem, self._start or process.folder, path, follow, process)
        if inode is None and folder.node is DEV_FD:
            return self._reopen(place, path, flags, readable, writable)
        creating = inode is None and bool(flags & os.O_CREAT)
        if process.call.watches_files:
            if readable:
                self._permit(place, path, "read", "read")
            if writable or creating or flags & os.O_TRUNC:
                self._permit(place, path, "write", "create" if creating else "write")
        if inode is None:
            if not creating:
                raise error(errno.ENOENT, path)
            if path.endswith("/"):
                raise error(errno.EISDIR, path)
            inode = self._create(folder, name, S_IFREG | mode & 0o7777 & ~process.umask, path)
            return RegularFile(self._filesystem, inode.node, readable, writable, bool(flags & os.O_APPEND))
        if exclusive:
            raise error(errno.EEXIST, path)
        if inode.mode & TYPE_MASK == S_IFIFO and not flags & os.O_DIRECTORY:
            return partial(open_fifo, process, inode, path, flags, readable, writable)
        return open_inode(process, inode, path, flags, readable, writable)

    def _reopen(self, place: Place, path: str, flags: int, readable: bool, writable: bool) -> Opened:
        """/dev/fd/N, as on Linux: a file is opened afresh, with an offset of its own, and anything else is shared."""
        file = self._descriptor(place)
        if file is None:
            raise error(errno.ENOENT, path)
        if not isinstance(file, RegularFile):
            return file
        inode = file.stat()
        for intent, wanted in (("read", readable), ("write", writable or flags & os.O_TRUNC)):
            if wanted:
                self._permit_inode(inode, path, intent, intent)
        return open_inode(self._process, inode, path, flags, readable, writable)

    def read_bytes(self, path: str, held: HeldFolder | None = None) -> bytes:
        """A whole file. It must fit in the memory budget, but is not reserved. `held` helps to read many in a mount."""
        process = self._process
        process.tick()
        place = _, _, inode = resolve(self._filesystem, self._start or process.folder, path, True, process)
        if inode is None or inode.mode & TYPE_MASK != S_IFREG or not inode.permits(process.user, 4):
            with self.open(path) as stream:
                return stream.read_all()
        if process.call.watches_files:
            self._permit(place, path, "read", "read")
        whole = inode.content if isinstance(inode.content, content.Content) else fetch(process, inode, path, held=held)
        process.afford(size := whole.size)
        process.call.bytes_read += size
        return whole.read(0, size)

    def write_bytes(self, path: str, data: bytes, mode: int = 0o666) -> None:
        """Create or replace a file's content. If there is no room, a regular file keeps what it had."""
        with self.open(path, os.O_WRONLY | os.O_CREAT, mode) as stream:
            if not isinstance(stream.file, RegularFile):
                stream.write(data)
                return
            try:
                with self._filesystem.lock:
                    self._filesystem.rewrite(stream.file.stat(), content.of(bytes(data)))
            except DiskFull as full:
                self._process.call.note_limit(full.limit)
                raise
            self._process.call.bytes_written += len(data)

    def truncate(self, path: str, size: int) -> None:
        with self.open(path, os.O_WRONLY) as stream:
            stream.truncate(size)

    # Names

    def _create(self, folder: Inode, name: str, mode: int, path: str, target: str = "") -> Inode:
        user = self._process.user
        permissions.check_adding(user, folder, path)
        try:
            return self._filesystem.create(folder, name, *permissions.inherited(user, folder, mode), target)
        except DiskFull as full:
            self._process.call.note_limit(full.limit)
            full.filename = path
            raise

    def _vacant(self, path: str, action: str, *, is_dir: bool = False) -> Place:
        place = self.place_of(path)
        if place[2] is not None:
            self._permit(place, path, "stat")
            raise error(errno.EEXIST, path)
        self._permit(place, path, "write", action)
        if path.endswith("/") and not is_dir:
            raise error(errno.ENOENT, path)
        return place

    @_atomic
    def mkdir(self, path: str, mode: int = 0o777) -> None:
        folder, name, _ = self._vacant(path, "mkdir", is_dir=True)
        self._create(folder, name, S_IFDIR | mode & 0o1777 & ~self._process.umask, path)

    def makedirs(self, path: str) -> list[str]:
        """Make a folder and its missing parents, and return those that were made."""
        made = []
        for end, char in enumerate("" if self.is_dir(path) else path + "/"):
            if char == "/" and (end or not path) and path[end - 1 : end] != "/":
                inode, is_last = self.probe(path[:end]), not path[end:].strip("/")
                if inode is None or (is_last and not inode.is_dir):
                    self.mkdir(path[:end])
                    made.append(path if is_last else path[:end])
                elif not inode.is_dir:
                    raise error(errno.ENOTDIR, path[:end])
        return made

    @_atomic
    def mkfifo(self, path: str, mode: int = 0o666) -> None:
        folder, name, _ = self._vacant(path, "create")
        self._create(folder, name, S_IFIFO | mode & 0o777 & ~self._process.umask, path)

    @_atomic
    def make_socket(self, path: str) -> Inode:
        folder, name, _ = self._vacant(path, "create")
        return self._create(folder, name, S_IFSOCK | 0o777 & ~self._process.umask, path)

    @_atomic
    def symlink(self, target: str, path: str) -> None:
        if not target or "\0" in target or len(target) >= 4096:
            raise error(errno.ENAMETOOLONG if len(target) >= 4096 else errno.ENOENT, path)
        folder, name, _ = self._vacant(path, "symlink")
        self._create(folder, name, S_IFLNK | 0o777, path, target)

    def link(self, source: str, path: str, *, follow: bool = False) -> None:
        self._read_ahead(source, follow, self, path)
        self._link(source, path, follow)

    @_atomic
    def _link(self, source: str, path: str, follow: bool) -> None:
        # The new name can be read and written, so the old one must allow both.
        self._existing(source, follow, "read")
        inode = self._existing(source, follow, "write")
        folder, name, _ = self._vacant(path, "link")
        if inode.node.read_only or not self._filesystem.holds(inode.node):
            raise error(errno.EXDEV, path)
        permissions.check_linking(self._process.user, inode, path)
        permissions.check_adding(self._process.user, folder, path)
        self._take_along(inode, self._filesystem.get(inode.links[0][0]), folder, source)
        try:
            self._filesystem.link(inode, folder, name)
        except DiskFull as full:
            self._process.call.note_limit(full.limit)
            raise

    def _removable(self, path: str, action: str) -> tuple[Inode, str, Inode]:
        place = folder, name, inode = self.place_of(path)
        self._permit(place, path, "write", action)
        if inode is None:
            raise error(errno.ENOENT, path)
        if path.endswith("/") and not inode.is_dir:
            raise error(errno.ENOTDIR, path)
        if name in (".", ".."):
            raise error(errno.EISDIR if action == "delete" else errno.EINVAL if name == "." else errno.EBUSY, path)
        permissions.check_removing(self._process.user, folder, inode, path)
        return folder, name, inode

    @_atomic
    def unlink(self, path: str) -> None:
        folder, name, inode = self._removable(path, "delete")
        if inode.is_dir:
            raise error(errno.EISDIR, path)
        self._filesystem.unlink(folder, name, inode)

    @_atomic
    def rmdir(self, path: str) -> None:
        folder, name, inode = self._removable(path, "rmdir")
        if not inode.is_dir:
            raise error(errno.ENOTDIR, path)
        if inode.children():
            raise error(errno.ENOTEMPTY, path)
        self._filesystem.unlink(folder, name, inode)

    def rename(self, source: str, path: str, *, into: Files | None = None) -> None:
        """`into` is the view in which `path` is resolved, if not this one."""
        self._read_ahead(source, False, into or self, path)
        self._rename(source, into or self, path)

    @_atomic
    def _rename(self, source: str, into: Files, path: str) -> None:
        user = self._process.user
        self._existing(source.rstrip("/") or source, False, "read")
        origin, old_name, inode = self._removable(source, "rename")
        place = folder, name, victim = into.place_of(path)
        self._permit(place, path, "write", "create")
        if victim is not None and victim.node is inode.node:
            return
        if path.endswith("/") and not inode.is_dir:
            raise error(errno.ENOTDIR, path)
        permissions.check_adding(user, folder, path)
        if inode.is_dir and inode.node in self._upwards(folder.node):
            raise error(errno.EINVAL, path)
        if inode.is_dir and any(inode.node in self._upwards(top) for top in self._filesystem.mounts.tops):
            raise error(errno.EBUSY, source)
        if inode.is_dir and folder.node is not origin.node and not inode.permits(user, 2):  # its `..` changes
            raise error(errno.EACCES, source)
        if victim is not None:
            permissions.check_replacing(victim, name, inode, path)
            permissions.check_removing(user, folder, victim, path)
        self._take_along(inode, origin, folder, source)
        self._filesystem.move(origin, old_name, inode, folder, name, victim)

    def _upwards(self, folder: Node) -> Iterator[Node]:
        while folder is not ROOT:
            yield folder
            folder = self._filesystem.get(folder).links[0][0]

    def mount_of(self, inode: Inode) -> Node | None:
        """The top of the mount that a file is in, if any."""
        tops = self._filesystem.mounts.tops
        start = inode.node if inode.is_dir else inode.links[0][0] if inode.links else ROOT
        return next((node for node in self._upwards(start) if node in tops), None) if tops else None

    def _take_along(self, inode: Inode, origin: Inode, destination: Inode, path: str, *, locked: bool = True) -> None:
        """What leaves a mount is read first, as between two disks, since the host's copy may then be removed."""
        if (mount := self.mount_of(origin)) is None or mount is self.mount_of(destination):
            return
        leaving = [inode]
        for each in leaving:
            if not locked:
                self._process.tick()
            elif not self._process.call.remaining():
                raise self._process.call.exceeded("timeout")
            if each.is_dir:
                leaving += map(self._filesystem.get, each.children().values())
            elif not isinstance(each.content, content.Fetched):
                fetch(self._process, each, path, whole=True)

    def _read_ahead(self, source: str, follow: bool, into: Files, path: str) -> None:
        """Do the slow part of `_take_along` before the lock is taken. What fails here fails again under it."""
        if self._filesystem.mounts.tops:
            with suppress(OSError):
                place = origin, _, inode = self._resolve(source.rstrip("/") or source, follow)
                where, call = join(self._filesystem, place), self._process.call
                if inode and not (inode.node.read_only or inode.node.anchored) and call.may_use(where, "write"):
                    destination = into.place_of(path)[0]
                    self._take_along(inode, origin, destination, source, locked=False)

    # Attributes. Each takes a path, or an open file.

    def _own(self, file: str | OpenFile, follow: bool, action: str, *, or_writable: bool = False) -> Inode:
        path, user = file if isinstance(file, str) else "", self._process.user
        inode = self._existing(file, follow, "stat") if isinstance(file, str) else file.stat()
        self._permit_inode(inode, path, "write", action)
        allowed = user.acts_for(inode.uid) or (or_writable and inode.permits(user, 2))
        permissions.check_change(inode, allowed, errno.EACCES if or_writable else errno.EPERM, path)
        if inode.links and not self._filesystem.holds(inode.node):
            raise error(errno.EPERM, path)
        return inode

    @_atomic
    def chmod(self, file: str | OpenFile, mode: int) -> None:
        old = self._own(file, True, "chmod")
        new = old.revised(time_ns())
        new.mode = permissions.changed_mode(self._process.user, old, mode)
        self._filesystem.update(old, new)

    @_atomic
    def chown(self, file: str | OpenFile, uid: int | None, gid: int | None, *, follow: bool = True) -> None:
        """Set the numbers that are not `None`. The host's own owners are never changed, so an `rw` mount refuses."""
        old, path = self._own(file, follow, "chown"), file if isinstance(file, str) else ""
        new = old.revised(time_ns())
        new.mode, new.owner = permissions.changed_owner(self._process.user, old, uid, gid, path)
        top = self.mount_of(old) if new.owner != old.owner else None
        if any(view.top is top and view.host.mode == "rw" for view in self._filesystem.mounts.views):
            raise error(errno.EPERM, path)
        self._filesystem.update(old, new)

    @_atomic
    def utime(
        self,
        file: str | OpenFile,
        atime_ns: int | None,
        mtime_ns: int | None,
        *,
        follow: bool = True,
        now: bool = False,
    ) -> None:
        """Set the times that are not `None`. If both are `now`, leave to write is enough, and one need not own it."""
        if isinstance(file, str) and self._existing(file, follow, "stat").mode & TYPE_MASK == S_IFCHR:
            return  # `touch /dev/null` succeeds on Linux
        old = self._own(file, follow, "touch", or_writable=now)
        new = old.revised(time_ns())
        new.atime_ns = old.atime_ns if atime_ns is None else _clamped(atime_ns)
        new.mtime_ns = old.mtime_ns if mtime_ns is None else _clamped(mtime_ns)
        self._filesystem.update(old, new)


def _clamped(nanoseconds: int) -> int:
    return max(-(1 << 63), min(nanoseconds, (1 << 63) - 1))
