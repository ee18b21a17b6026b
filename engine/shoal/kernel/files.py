"""The file system calls, by path. Every file access of every language passes `Files._permit`."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from stat import S_IFCHR, S_IFDIR, S_IFIFO, S_IFLNK, S_IFREG
from time import time_ns
from typing import TYPE_CHECKING

from shoal.kernel import content
from shoal.kernel.descriptors import DeviceFile, OpenFile, RegularFile
from shoal.kernel.filesystem import ROOT
from shoal.kernel.inodes import TYPE_MASK, USER, Inode, Node
from shoal.kernel.interrupts import error
from shoal.kernel.limits import DiskFull
from shoal.kernel.paths import Place, join, resolve
from shoal.kernel.pipes import Pipe, PipeEnd, wake_all
from shoal.kernel.streams import Stream
from shoal.kernel.system import DEV_FD

if TYPE_CHECKING:
    from shoal.kernel.process import Process

MAX_OPEN_FILES = 1024
_FLAGS = {
    "r": os.O_RDONLY,
    "w": os.O_WRONLY | os.O_CREAT | os.O_TRUNC,
    "a": os.O_WRONLY | os.O_CREAT | os.O_APPEND,
    "x": os.O_WRONLY | os.O_CREAT | os.O_EXCL,
    "r+": os.O_RDWR,
}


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
        self._process.tick()
        return resolve(self._filesystem, self._start or self._process.folder, path, follow)

    def _permit(self, place: Place, path: str, intent: str, action: str | None = None) -> None:
        if self._process.call.watches_files:
            self._process.call.permit_file(join(self._filesystem, place), intent, action, path, place[2] is not None)

    def _existing(self, path: str, follow: bool, intent: str, action: str | None = None) -> Inode:
        place = self._resolve(path, follow)
        self._permit(place, path, intent, action)
        if place[2] is not None:
            return place[2]
        if file := self._descriptor(place):
            return file.stat()
        raise error(errno.ENOENT, path)

    def _descriptor(self, place: Place) -> OpenFile | None:
        folder, name, _ = place
        if folder.node is DEV_FD and name.isascii() and name.isdigit():
            return self._process.fds.get(int(name))
        return None

    # Looking

    def stat(self, path: str) -> Inode:
        return self._filesystem.sized(self._existing(path, True, "stat"))

    def lstat(self, path: str) -> Inode:
        return self._filesystem.sized(self._existing(path, False, "stat"))

    def probe(self, path: str, follow: bool = True) -> Inode | None:
        """What is there, or `None` for any reason. A lazy file is not fetched, so its size may read as 0."""
        try:
            return self._existing(path, follow, "stat")
        except OSError:
            return None

    def exists(self, path: str) -> bool:
        return self.probe(path) is not None

    def is_dir(self, path: str) -> bool:
        return (inode := self.probe(path)) is not None and inode.is_dir

    def access(self, path: str, bits: int) -> bool:
        """Whether the file exists and allows `os.R_OK`, `os.W_OK` and `os.X_OK`, as given."""
        inode = self.probe(path)
        return inode is not None and inode.permits(bits) and not (bits & os.W_OK and inode.node.read_only)

    def _children(self, path: str) -> dict[str, Node]:
        folder = self._existing(path, True, "read", "list")
        if not folder.is_dir:
            raise error(errno.ENOTDIR, path)
        if not folder.permits(4):
            raise error(errno.EACCES, path)
        return folder.children()

    def listdir(self, path: str = ".") -> list[str]:
        """The names in a folder, sorted."""
        return sorted(self._children(path))

    def scandir(self, path: str = ".") -> list[tuple[str, Inode]]:
        """The names in a folder, sorted, each with what `lstat` gives. A lazy file's size is 0 until it is fetched."""
        get = self._filesystem.get
        with self._filesystem.lock:
            children = self._children(path)
            return [(name, get(children[name])) for name in sorted(children)]

    def readlink(self, path: str) -> str:
        inode = self._existing(path, False, "stat")
        if not inode.is_symlink:
            raise error(errno.EINVAL, path)
        return inode.target

    def realpath(self, path: str) -> str:
        """The absolute path with no symlink in it. Only its last name may be missing."""
        place = self._resolve(path)
        self._permit(place, path, "stat")
        return join(self._filesystem, place)

    def chdir(self, path: str) -> None:
        folder = self._existing(path, True, "stat")
        if not folder.is_dir:
            raise error(errno.ENOTDIR, path)
        if not folder.permits(1):
            raise error(errno.EACCES, path)
        with self._filesystem.lock:
            if folder.host is not None:  # a refresh may have put another node in its place meanwhile
                folder = resolve(self._filesystem, self._start or self._process.folder, path, True)[2] or folder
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
        if isinstance(flags, str):
            flags = _FLAGS[flags]
        access = flags & os.O_ACCMODE
        readable, writable = access != os.O_WRONLY, access != os.O_RDONLY
        exclusive = bool(flags & os.O_CREAT and flags & os.O_EXCL)
        with self._filesystem.lock:
            place = folder, name, inode = self._resolve(path, not (exclusive or flags & os.O_NOFOLLOW))
            if inode is None and folder.node is DEV_FD:
                return self._reopen(place, path, flags, readable, writable)
            creating = inode is None and bool(flags & os.O_CREAT)
            if readable:
                self._permit(place, path, "read", "read")
            if writable or creating or flags & os.O_TRUNC:
                self._permit(place, path, "write", "create" if creating else "write")
            if inode is None:
                if not creating:
                    raise error(errno.ENOENT, path)
                if path.endswith("/"):
                    raise error(errno.EISDIR, path)
                inode = self._create(folder, name, S_IFREG | mode & 0o7777 & ~self._process.umask, path)
                return RegularFile(self._filesystem, inode.node, readable, writable, bool(flags & os.O_APPEND))
            if exclusive:
                raise error(errno.EEXIST, path)
            if inode.mode & TYPE_MASK != S_IFIFO:
                return self._open_inode(inode, path, flags, readable, writable)
        return self._open_fifo(inode, path, flags, readable, writable)

    def _open_inode(self, inode: Inode, path: str, flags: int, readable: bool, writable: bool) -> OpenFile:
        kind = inode.mode & TYPE_MASK
        changing = writable or bool(flags & os.O_TRUNC)
        if kind == S_IFLNK:
            raise error(errno.ELOOP, path)
        if kind != S_IFDIR and flags & os.O_DIRECTORY:
            raise error(errno.ENOTDIR, path)
        if kind == S_IFDIR and (changing or flags & os.O_CREAT):
            raise error(errno.EISDIR, path)
        if changing and inode.node.read_only:
            raise error(errno.EROFS, path)
        if not inode.permits(4 * readable + 2 * changing):
            raise error(errno.EACCES, path)
        if kind == S_IFCHR:
            if inode.target == "tty":
                raise error(errno.ENXIO, path)
            return DeviceFile(inode, readable, writable)
        if flags & os.O_TRUNC:
            self._filesystem.rewrite(inode, content.EMPTY)
        elif isinstance(inode.content, content.Deferred):
            self._fetch(inode, path)
        return RegularFile(self._filesystem, inode.node, readable, writable, bool(flags & os.O_APPEND))

    def _fetch(self, inode: Inode, path: str, *, whole: bool = False) -> content.Content:
        try:
            return self._filesystem.loaded(inode) if whole else self._filesystem.content(inode)
        except OSError as problem:
            if isinstance(problem, DiskFull):
                self._process.call.note_limit(problem.limit)
            problem.filename = path
            raise

    def _reopen(self, place: Place, path: str, flags: int, readable: bool, writable: bool) -> OpenFile:
        """/dev/fd/N, as on Linux: a file is opened afresh, with an offset of its own, and anything else is shared."""
        file = self._descriptor(place)
        if file is None:
            raise error(errno.ENOENT, path)
        if not isinstance(file, RegularFile):
            return file
        inode = file.stat()
        for intent, wanted in (("read", readable), ("write", writable or flags & os.O_TRUNC)):
            if wanted and inode.links:
                folder, name = inode.links[0]
                self._permit((self._filesystem.get(folder), name, inode), path, intent, intent)
        return self._open_inode(inode, path, flags, readable, writable)

    def _open_fifo(self, inode: Inode, path: str, flags: int, readable: bool, writable: bool) -> OpenFile:
        if not inode.permits(4 * readable + 2 * writable):
            raise error(errno.EACCES, path)
        process = self._process
        with self._filesystem.lock:
            pipe = process.kernel.fifos.setdefault(inode.node, Pipe(process.call))
            if flags & os.O_NONBLOCK and not readable and not pipe.readers:
                raise error(errno.ENXIO, path)
            partnered = bool(flags & os.O_NONBLOCK or (readable and writable))
            partnered = partnered or bool(pipe.writers if readable else pipe.readers)
            end = PipeEnd(pipe, readable, writable)
            pipe.inode = inode
            pipe.openings += partnered
            seen = pipe.openings
        wake_all(pipe.waiters)
        try:
            process.wait_until(lambda: partnered or pipe.openings != seen, pipe.waiters)
        except BaseException:
            end.closed()
            raise
        return end

    def read_bytes(self, path: str) -> bytes:
        """A whole file. It must fit in the memory budget, but is not reserved."""
        place = self._resolve(path)
        inode = place[2]
        if inode is None or inode.mode & TYPE_MASK != S_IFREG or not inode.permits(4):
            with self.open(path) as stream:
                return stream.read_all()
        self._permit(place, path, "read", "read")
        whole = self._fetch(inode, path)
        self._process.afford(whole.size)
        self._process.call.bytes_read += whole.size
        return whole.read(0, whole.size)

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

    def _may_change(self, folder: Inode, path: str) -> None:
        if folder.node.read_only:
            raise error(errno.EROFS, path)
        if not folder.permits(3):
            raise error(errno.EACCES, path)
        if not folder.links:
            raise error(errno.ENOENT, path)

    def _create(self, folder: Inode, name: str, mode: int, path: str, target: str = "") -> Inode:
        self._may_change(folder, path)
        try:
            return self._filesystem.create(folder, name, mode, target)
        except DiskFull as full:
            self._process.call.note_limit(full.limit)
            full.filename = path
            raise

    def _vacant(self, path: str, action: str, *, is_dir: bool = False) -> Place:
        place = self._resolve(path.rstrip("/") or path, False)
        if place[2] is not None:
            self._permit(place, path, "stat")
            raise error(errno.EEXIST, path)
        self._permit(place, path, "write", action)
        if path.endswith("/") and not is_dir:
            raise error(errno.ENOENT, path)
        return place

    def mkdir(self, path: str, mode: int = 0o777) -> None:
        with self._filesystem.lock:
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

    def mkfifo(self, path: str, mode: int = 0o666) -> None:
        with self._filesystem.lock:
            folder, name, _ = self._vacant(path, "create")
            self._create(folder, name, S_IFIFO | mode & 0o777 & ~self._process.umask, path)

    def symlink(self, target: str, path: str) -> None:
        if not target or "\0" in target or len(target) >= 4096:
            raise error(errno.ENAMETOOLONG if len(target) >= 4096 else errno.ENOENT, path)
        with self._filesystem.lock:
            folder, name, _ = self._vacant(path, "symlink")
            self._create(folder, name, S_IFLNK | 0o777, path, target)

    def link(self, source: str, path: str, *, follow: bool = False) -> None:
        with self._filesystem.lock:
            # The new name can be read and written, so the old one must allow both.
            self._existing(source, follow, "read")
            inode = self._existing(source, follow, "write")
            folder, name, _ = self._vacant(path, "link")
            if inode.node.read_only or not self._filesystem.holds(inode.node):
                raise error(errno.EXDEV, path)
            if inode.is_dir or inode.uid != USER:
                raise error(errno.EPERM, path)
            self._may_change(folder, path)
            self._take_along(inode, self._filesystem.get(inode.links[0][0]), folder, source)
            try:
                self._filesystem.link(inode, folder, name)
            except DiskFull as full:
                self._process.call.note_limit(full.limit)
                raise

    def _removable(self, path: str, action: str) -> tuple[Inode, str, Inode]:
        place = folder, name, inode = self._resolve(path.rstrip("/") or path, False)
        self._permit(place, path, "write", action)
        if inode is None:
            raise error(errno.ENOENT, path)
        if path.endswith("/") and not inode.is_dir:
            raise error(errno.ENOTDIR, path)
        if name in (".", ".."):
            raise error(errno.EISDIR if action == "delete" else errno.EINVAL if name == "." else errno.EBUSY, path)
        self._may_change(folder, path)
        if inode.node.anchored:
            raise error(errno.EBUSY if inode.uid == USER else errno.EACCES, path)
        return folder, name, inode

    def unlink(self, path: str) -> None:
        with self._filesystem.lock:
            folder, name, inode = self._removable(path, "delete")
            if inode.is_dir:
                raise error(errno.EISDIR, path)
            self._filesystem.unlink(folder, name, inode)

    def rmdir(self, path: str) -> None:
        with self._filesystem.lock:
            folder, name, inode = self._removable(path, "rmdir")
            if not inode.is_dir:
                raise error(errno.ENOTDIR, path)
            if inode.children():
                raise error(errno.ENOTEMPTY, path)
            self._filesystem.unlink(folder, name, inode)

    def rename(self, source: str, path: str, *, into: Files | None = None) -> None:
        """`into` is the view in which `path` is resolved, if not this one."""
        with self._filesystem.lock:
            self._existing(source.rstrip("/") or source, False, "read")
            origin, old_name, inode = self._removable(source, "rename")
            place = folder, name, victim = (into or self)._resolve(path.rstrip("/") or path, False)  # noqa: SLF001
            self._permit(place, path, "write", "create")
            if victim is not None and victim.node is inode.node:
                return
            if path.endswith("/") and not inode.is_dir:
                raise error(errno.ENOTDIR, path)
            self._may_change(folder, path)
            if inode.is_dir and inode.node in self._upwards(folder.node):
                raise error(errno.EINVAL, path)
            if inode.is_dir and any(inode.node in self._upwards(top) for top in self._filesystem.mounts.tops):
                raise error(errno.EBUSY, source)
            if victim is not None:
                _check_replaceable(victim, name, inode, path)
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

    def _take_along(self, inode: Inode, origin: Inode, destination: Inode, path: str) -> None:
        """What leaves a mount is read first, as between two disks, since the host's copy may then be removed."""
        if (mount := self.mount_of(origin)) is None or mount is self.mount_of(destination):
            return
        leaving = [inode]
        for each in leaving:
            if self._process.call.remaining() <= 0 or self._process.call.stopped:
                self._process.tick()
            if each.is_dir:
                leaving += map(self._filesystem.get, each.children().values())
            else:
                self._fetch(each, path, whole=True)

    # Attributes. Each takes a path, or an open file.

    def _own(self, file: str | OpenFile, follow: bool, action: str) -> Inode:
        path = file if isinstance(file, str) else ""
        inode = self._existing(file, follow, "stat") if isinstance(file, str) else file.stat()
        if self._filesystem.holds(inode.node):
            folder, name = inode.links[0]
            self._permit((self._filesystem.get(folder), name, inode), path, "write", action)
        if inode.node.read_only:
            raise error(errno.EROFS, path)
        if inode.uid != USER or (inode.links and not self._filesystem.holds(inode.node)):
            raise error(errno.EPERM, path)
        return inode

    def chmod(self, file: str | OpenFile, mode: int) -> None:
        with self._filesystem.lock:
            old = self._own(file, True, "chmod")
            new = old.revised(time_ns())
            new.mode = old.mode & TYPE_MASK | mode & 0o7777
            self._filesystem.update(old, new)

    def utime(self, file: str | OpenFile, atime_ns: int | None, mtime_ns: int | None, *, follow: bool = True) -> None:
        """Set the times that are not `None`."""
        with self._filesystem.lock:
            if isinstance(file, str) and self._existing(file, follow, "stat").mode & TYPE_MASK == S_IFCHR:
                return  # `touch /dev/null` succeeds on Linux
            old = self._own(file, follow, "touch")
            new = old.revised(time_ns())
            new.atime_ns = old.atime_ns if atime_ns is None else _clamped(atime_ns)
            new.mtime_ns = old.mtime_ns if mtime_ns is None else _clamped(mtime_ns)
            self._filesystem.update(old, new)


def _clamped(nanoseconds: int) -> int:
    return max(-(1 << 63), min(nanoseconds, (1 << 63) - 1))


def _check_replaceable(victim: Inode, name: str, inode: Inode, path: str) -> None:
    if name in (".", "..") or victim.node.anchored:
        raise error(errno.EBUSY, path)
    if victim.is_dir != inode.is_dir:
        raise error(errno.EISDIR if victim.is_dir else errno.ENOTDIR, path)
    if victim.is_dir and victim.children():
        raise error(errno.ENOTEMPTY, path)
