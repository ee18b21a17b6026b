"""Copies, removes or reads a run of one folder's files in one step: a fast path beside doing each by its path.

Each function takes names from the start for as long as nothing is amiss or unusual, and returns how many it took.
It never fails. The caller deals with the next name by its path, and so meets any error in the usual way.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from stat import S_IFDIR, S_IFREG, S_ISVTX
from time import time_ns
from typing import TYPE_CHECKING, NamedTuple

from shoal.kernel import permissions
from shoal.kernel.content import Content, Deferred, Fetched, of
from shoal.kernel.descriptors import BLOCK
from shoal.kernel.filesystem import FileSystem
from shoal.kernel.host_reading import HeldFolder
from shoal.kernel.inodes import TYPE_MASK, Inode, Node
from shoal.kernel.paths import NAME_MAX, PATH_MAX, resolve

if TYPE_CHECKING:
    from shoal.kernel.process import Process

_MOST_FETCHED = 1 << 20  # bytes that one run reads, as it cannot tick


class Kept(NamedTuple):
    """What a copy takes from its original. Without `mode`, the umask applies; without `bits` too, it applies to 666."""

    bits: bool = True
    mode: bool = False
    times: bool = False
    owner: bool = False
    links: bool = False


class _Folder:
    """A folder that the process may search, and with `changing`, add to and remove from. Raises OSError if not."""

    __slots__ = ("_call", "_prefix", "inode", "is_fenced")

    def __init__(self, process: Process, path: str, changing: bool) -> None:
        filesystem, self._call = process.kernel.filesystem, process.call
        if len(path) + NAME_MAX >= PATH_MAX - 1:  # some of its files may be out of reach
            raise OSError
        inode = resolve(filesystem, process.folder, path, True, process)[2]
        if inode is None or inode.mode & TYPE_MASK != S_IFDIR or not inode.permits(process.user, 1):
            raise OSError
        if changing:
            permissions.check_adding(process.user, inode, path)
        self.inode = inode
        self._prefix = filesystem.path_of(inode.node).rstrip("/") + "/" if self._call.watches_files else ""
        policy = self._call.policy
        self.is_fenced = self._call.watches_files and not (policy.read_roots is None and policy.write_roots is None)

    def allows(self, name: str, intent: str) -> bool:
        return self._call.may_use(self._prefix + name, intent)

    def note(self, name: str, intent: str, action: str) -> None:
        self._call.permit_file(self._prefix + name, intent, action, name, True)


def _is_traced(process: Process) -> bool:
    return (trace := process.call.trace) is not None and not trace.is_spent


def remove_files(process: Process, path: str, names: Sequence[str]) -> int:
    process.tick()
    filesystem, doomed = process.kernel.filesystem, dict[str, Inode]()
    with filesystem.lock:
        try:
            folder = _Folder(process, path, True)
            child, is_sticky = folder.inode.child, folder.inode.mode & S_ISVTX
            for name in names:
                if (node := child(name)) is None or node.anchored:
                    break
                inode = filesystem.get(node)
                if inode.mode & TYPE_MASK == S_IFDIR or len(inode.links) > 1:
                    break
                if (is_sticky and not process.user.acts_for(inode.uid)) or (
                    folder.is_fenced and not folder.allows(name, "write")
                ):
                    break
                doomed[name] = inode
        except OSError:
            return 0
        if doomed:
            filesystem.remove_files(folder.inode, doomed)
    for name in doomed if _is_traced(process) else ():
        folder.note(name, "write", "delete")
    return len(doomed)


def read_files(
    process: Process,
    path: str,
    names: Sequence[str],
    wants: Callable[[str], bool] | None,
    take: Callable[[str, bytes], bool],
    held: HeldFolder,
) -> int:
    """Give `take` the name and bytes of each small file that `wants` allows, until it declines one."""
    process.tick()
    filesystem, user, call = process.kernel.filesystem, process.user, process.call
    longest, taken, done, size = min(BLOCK, call.memory_left()), list[str](), 0, 0
    with suppress(OSError):
        folder = _Folder(process, path, False)
        child = folder.inode.child
        for name in names:
            if (node := child(name)) is None or (inode := filesystem.get(node)).mode & TYPE_MASK != S_IFREG:
                break
            if wants is None or wants(name):
                whole: Content | Deferred | None = inode.content
                if inode.content.size > longest or size > _MOST_FETCHED or not inode.permits(user, 4):
                    break
                if folder.is_fenced and not folder.allows(name, "read"):
                    break
                if isinstance(whole, Deferred):
                    whole = whole.pinned or _fetch_small(filesystem, inode, size, held)
                if whole is None or not (whole.is_one_piece and take(name, whole.base)):
                    break
                taken.append(name)
                size += whole.size
            done += 1
    call.bytes_read += size
    for name in taken if _is_traced(process) else ():
        folder.note(name, "read", "read")
    return done


def copy_files(process: Process, source: str, names: Sequence[str], destination: str, kept: Kept) -> int:
    """Each copy has its original's name, and shares its bytes."""
    process.tick()
    filesystem, call = process.kernel.filesystem, process.call
    with filesystem.lock:
        try:
            origin, folder = _Folder(process, source, False), _Folder(process, destination, True)
            with closing(HeldFolder()) as held:
                copies, size = _copies(process, origin, names, folder, kept, held)
        except OSError:
            return 0
        if copies:
            filesystem.add_files(folder.inode, copies, size)
    call.bytes_read += size
    call.bytes_written += size
    for name in names[: len(copies)] if _is_traced(process) else ():
        origin.note(name, "read", "read")
        folder.note(name, "write", "create")
        if kept.times:
            folder.note(name, "write", "touch")
        if kept.mode:
            folder.note(name, "write", "chmod")
    return len(copies)


def _copies(
    process: Process, origin: _Folder, names: Sequence[str], folder: _Folder, kept: Kept, held: HeldFolder
) -> tuple[list[Inode], int]:
    filesystem, user, now = process.kernel.filesystem, process.user, time_ns()
    most_names, most_bytes = filesystem.room()
    owner = permissions.inherited(user, folder.inode, S_IFREG)[1]
    allowed_bits = 0o777 if kept.mode else 0o777 & ~process.umask
    child, taken, parent = origin.inode.child, folder.inode.child, folder.inode.node
    keeps_bits, keeps_mode, keeps_times, keeps_owner, keeps_links = kept
    copies, size = list[Inode](), 0
    for name in names[: max(most_names, 0)]:
        if (node := child(name)) is None or taken(name) is not None:
            break
        inode = filesystem.get(node)
        if inode.mode & TYPE_MASK != S_IFREG or not inode.permits(user, 4):
            break
        if (keeps_mode and inode.mode & 0o7000) or (keeps_owner and inode.owner != owner):
            break
        if (keeps_links and len(inode.links) > 1) or (
            folder.is_fenced and not (origin.allows(name, "read") and folder.allows(name, "write"))
        ):
            break
        whole = inode.content
        if not isinstance(whole, Content):
            if (fetched := whole.pinned or _fetch_small(filesystem, inode, size, held)) is None:
                break
            whole, most_bytes = fetched, filesystem.room()[1]
        if not whole.is_one_piece or size + whole.size > most_bytes or whole.size > filesystem.ceilings.file_bytes:
            break
        bits = (inode.mode if keeps_bits else 0o666) & allowed_bits
        copy = Inode(Node(), S_IFREG | bits, ((parent, name),), now, owner)
        copy.content = whole if whole.footprint == whole.size else of(whole.base)
        if keeps_times:
            copy.atime_ns, copy.mtime_ns = inode.atime_ns, inode.mtime_ns
        copies.append(copy)
        size += whole.size
    return copies, size


def _fetch_small(filesystem: FileSystem, inode: Inode, pending: int, held: HeldFolder) -> Content | None:
    """A mounted file, while the run has not read much. A lazy file's function must not be called under the lock."""
    total = pending + inode.content.size
    if isinstance(inode.content, Fetched) or total > _MOST_FETCHED or not filesystem.can_spare(total):
        return None
    try:
        return filesystem.content(inode, held)
    except OSError:
        return None
