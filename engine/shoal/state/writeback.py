"""Writing an overlay's changes to the host: check everything first, then replace each file in one step."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from shoal.errors import ShoalError
from shoal.kernel.access import within
from shoal.kernel.content import CHUNK
from shoal.kernel.filesystem import FileSystem
from shoal.kernel.inodes import Inode
from shoal.kernel.mounts import HostContent, HostFolder, Names, stamp
from shoal.state.differences import Difference, ancestors

ABSENT = "absent"
# Git runs what these name, or follows them to a folder whose hooks it would run.
_GIT_CONTROLS = frozenset({"hooks", "config", "config.worktree", "commondir", "gitdir"})


class Write(NamedTuple):
    host: HostFolder
    names: Names
    path: str
    before: Inode | None
    after: Inode | None


class Plan(NamedTuple):
    writes: list[Write]
    conflicts: list[str]
    refusals: dict[str, str]  # the reason, by path


def mount_of(hosts: Iterable[HostFolder], path: str) -> HostFolder | None:
    return max((host for host in hosts if within(path, host.target)), key=lambda host: len(host.target), default=None)


def fingerprint(filesystem: FileSystem, inode: Inode | None) -> str:
    """Equal for files of the same kind and content."""
    if inode is None or not inode.is_file:
        return ABSENT if inode is None else f"symlink:{inode.target}" if inode.is_symlink else "folder"
    content = filesystem.content(inode)
    return _hashed(content.read(offset, CHUNK) for offset in range(0, content.size, CHUNK))


def _hashed(pieces: Iterable[bytes]) -> str:
    from hashlib import sha256  # it loads OpenSSL, which a mount that is only read does not need

    digest = sha256()
    for piece in pieces:
        digest.update(piece)
    return f"sha256:{digest.hexdigest()}"


def _on_host(write: Write) -> os.stat_result | None:
    try:
        with write.host.opened(write.names[:-1]) as folder:
            return os.lstat(write.names[-1], dir_fd=folder)
    except (FileNotFoundError, NotADirectoryError):
        return None


def _host_fingerprint(write: Write, status: os.stat_result | None, most: int) -> str:
    if status is None or stat.S_ISDIR(status.st_mode):
        return ABSENT if status is None else "folder"
    if stat.S_ISLNK(status.st_mode):
        with write.host.opened(write.names[:-1]) as folder:
            return f"symlink:{os.readlink(write.names[-1], dir_fd=folder)}"
    return _hashed([write.host.read(write.names, most)[0]])


def plan(
    filesystem: FileSystem,
    found: Iterable[Difference],
    hosts: Sequence[HostFolder],
    modes: Sequence[str],
    expected: Mapping[str, str],
    protected: Sequence[str],
) -> Plan:
    """Sort the differences under mounts of these modes. `expected` has a saved snapshot's fingerprints."""
    result = Plan([], [], {})
    writes = {}
    for path, before, after in found:
        host = mount_of(hosts, path)
        if host is not None and host.mode in modes and path != host.target:
            writes[path] = Write(host, tuple(path[len(host.target) + 1 :].split("/")), path, before, after)
    room = filesystem.ceilings.disk_bytes
    for path, write in writes.items():
        reason = _refusal(filesystem, write, protected)
        if reason is None and write.after is not None and write.after.nlink > 1 and write.after.is_file:
            room -= write.after.size
            reason = "copies of hard links would take more than Limits.disk_bytes" if room < 0 else None
        if reason:
            result.refusals[path] = reason
            continue
        try:
            clear = _unchanged(filesystem, write, expected.get(path), writes)
        except OSError:
            clear = False
        if clear:
            result.writes.append(write)
        elif clear is not None:
            result.conflicts.append(path)
    # What stays behind keeps its folders, and what is not made has nothing made in it.
    held = {*result.conflicts, *result.refusals}
    kept = {folder for path in held for folder in ancestors(path)}
    result.writes[:] = [
        write
        for write in result.writes
        if held.isdisjoint(ancestors(write.path)) and not (write.path in kept and _removes_folder(write))
    ]
    return result


def _removes_folder(write: Write) -> bool:
    return Difference(write.path, write.before, write.after).removes_folder


def installation() -> list[str]:
    """The host paths whose content this process, or the next one, would run."""
    from importlib.util import find_spec
    from sysconfig import get_paths

    specs = [find_spec(name) for name in ("shoal", "shoal_grammar", "shoal_wasi")]
    packages = [folder for spec in specs if spec for folder in spec.submodule_search_locations or ()]
    scheme = [get_paths()[name] for name in ("stdlib", "purelib", "platlib", "scripts")]
    return [*packages, *scheme, os.path.join(sys.prefix, "pyvenv.cfg")]


def _refusal(filesystem: FileSystem, write: Write, protected: Sequence[str]) -> str | None:
    place = os.path.join(write.host.root, *write.names)
    # Case is folded because macOS folds it.
    parts = place.casefold().split("/")
    after = write.after
    if ".git" in parts:
        inside = parts[parts.index(".git") + 1 :]
        nested = bool(inside) and inside[0] in ("modules", "worktrees")
        if not _GIT_CONTROLS.isdisjoint(inside if nested else inside[:1]):
            return "git would run what it says"
        if after is not None and not after.is_dir and (not inside or after.is_symlink):
            return "it would point git somewhere else"
    if any(within(place.casefold(), folder.casefold()) for folder in protected):
        return "it is part of shoal's installation or compile cache"
    if after is None or after.is_dir:
        return None
    if after.is_symlink:
        return "it is a symlink that leads out of the mount" if _leads_out(write, after.target) else None
    if not after.is_file:
        return "it is a FIFO"
    try:
        filesystem.content(after)  # now, for a moved file may still have to be read from where it was
    except OSError as problem:
        return f"it cannot be read: {problem.strerror}"
    return None


def _leads_out(write: Write, target: str) -> bool:
    steps = [step for step in target.split("/") if step not in ("", ".")]
    climbs = next((index for index, step in enumerate(steps) if step != ".."), len(steps))
    # A ".." after a name depends on whether that name is a symlink, now or later.
    if target.startswith("/") or ".." in steps[climbs:] or climbs >= len(write.names):
        return True
    return not within(os.path.realpath(os.path.join(write.host.root, *write.names[:-1], target)), write.host.root)


def _unchanged(filesystem: FileSystem, write: Write, recalled: str | None, writes: Mapping[str, Write]) -> bool | None:
    """Whether the host still has what the change started from. None if it already has the result."""
    before, after = write.before, write.after
    parent = writes.get(write.path.rpartition("/")[0])
    if parent is not None and (parent.before is None or not parent.before.is_dir):
        with suppress(OSError):
            if _on_host(write) is not None:
                return _has_result(filesystem, write)
        return True
    status = _on_host(write)
    if status is None and after is not None and before is None:
        with write.host.opened(write.names[:-1]):
            return recalled in (None, ABSENT)
    original = before.content if before is not None else None
    if before is None or status is None:
        same = False
    elif isinstance(original, HostContent) and original.pinned is None and recalled is None:
        same = stamp(status) == original.seen
    else:
        same = not (isinstance(original, HostContent) and original.stale)
        same = same and (not before.is_file or before.mode & 0o100 == status.st_mode & 0o100)
        same = same and _host_fingerprint(write, status, before.size) == (recalled or fingerprint(filesystem, before))
    if same and _removes_folder(write):
        with write.host.opened(write.names) as folder:
            return all(f"{write.path}/{name}" in writes for name in os.listdir(folder))
    return same or _has_result(filesystem, write)


def _has_result(filesystem: FileSystem, write: Write) -> bool | None:
    status, after = _on_host(write), write.after
    if status is not None and after is not None and after.is_file and status.st_mode & 0o777 != after.mode & 0o777:
        return False
    done = _host_fingerprint(write, status, after.size if after else 0) == fingerprint(filesystem, after)
    return None if done else False


def carry_out(filesystem: FileSystem, writes: Sequence[Write]) -> None:
    """Additions come before removals, so that a kill in the middle of a move loses nothing."""
    for write in writes:
        _keep_original(filesystem, write.before)
    swapped = {w.path for w in writes if w.before and w.after and w.before.is_dir != w.after.is_dir}
    in_the_way = [w for w in writes if w.before and swapped and not swapped.isdisjoint([w.path, *ancestors(w.path)])]
    early = {write.path for write in in_the_way}
    steps = [
        *((_remove, write) for write in reversed(in_the_way)),
        *((_make, write) for write in writes if write.after is not None),
        *((_remove, write) for write in reversed(writes) if write.after is None and write.path not in early),
        *((_set_folder_mode, write) for write in reversed(writes) if write.after is not None and write.after.is_dir),
    ]
    for step, write in steps:
        try:
            with write.host.opened(write.names[:-1]) as folder:
                step(filesystem, write, folder)
        except OSError as problem:
            raise ShoalError(f"cannot write {write.path} to the host: {problem.strerror}") from None


def _keep_original(filesystem: FileSystem, before: Inode | None) -> None:
    """Earlier snapshots still show the old file, so it is read now, while there is room to spare."""
    if before is not None and isinstance(original := before.content, HostContent) and original.pinned is None:
        if filesystem.occupied() + original.size < filesystem.ceilings.disk_bytes // 2:
            with suppress(OSError):
                filesystem.content(before)
        original.lost = True


def _remove(filesystem: FileSystem, write: Write, folder: int) -> None:
    remove = os.rmdir if write.before is not None and write.before.is_dir else os.unlink
    remove(write.names[-1], dir_fd=folder)


def _make(filesystem: FileSystem, write: Write, folder: int) -> None:
    inode, name = write.after, write.names[-1]
    assert inode is not None
    if inode.is_dir:
        with suppress(FileExistsError):
            os.mkdir(name, 0o700 | inode.mode & 0o777, dir_fd=folder)
        return
    temporary = f".shoal-{os.urandom(6).hex()}.tmp"
    try:
        if inode.is_symlink:
            os.symlink(inode.target, temporary, dir_fd=folder)
        else:
            _write_file(filesystem, inode, temporary, name, folder)
        os.replace(temporary, name, src_dir_fd=folder, dst_dir_fd=folder)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary, dir_fd=folder)
        raise


def _write_file(filesystem: FileSystem, inode: Inode, temporary: str, name: str, folder: int) -> None:
    content = filesystem.content(inode)
    with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb") as file:
        for index, chunk in content.chunks():
            file.seek(index * CHUNK)
            file.write(chunk)
        file.truncate(content.size)
        file.flush()
        with suppress(OSError):
            owner = os.lstat(name, dir_fd=folder)
            os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
        os.fchmod(file.fileno(), inode.mode & 0o777)
        os.fsync(file.fileno())


def _set_folder_mode(filesystem: FileSystem, write: Write, folder: int) -> None:
    assert write.after is not None
    with write.host.opened(write.names) as fd:
        os.fchmod(fd, write.after.mode & 0o777)
