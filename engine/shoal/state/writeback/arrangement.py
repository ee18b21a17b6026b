"""Which of the host's files stay, move or go, and what has to be made, to turn one tree into another."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from shoal.kernel.filesystem import FileSystem
from shoal.kernel.inodes import TYPE_MASK, Inode
from shoal.state.differences import Difference, alike, is_folder


@dataclass(frozen=True, slots=True)
class Arrangement:
    """For each new path that a file of the host's will fill, `sources` has its old path. Only those in `moved` need a
    rename: the others stay where they are, in a folder that may move. `made` and `removed` are sorted.
    """

    sources: dict[str, str] = field(default_factory=dict)
    moved: set[str] = field(default_factory=set)
    made: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)


def arrange(
    filesystem: FileSystem, chosen: Mapping[str, Difference], partial: Collection[str], stuck: Collection[str]
) -> Arrangement:
    """`chosen` is sorted. A `partial` folder has changes in it that are left out, and a `stuck` one holds something
    that the session cannot see. Neither is moved as a whole, and a stuck one is not removed.
    """
    result = Arrangement()
    old_paths = {before.host: path for path, before, _ in chosen.values() if before is not None}
    old_paths.pop(None, None)
    wanted = {path: after for path, _, after in chosen.values() if after is not None}
    new_folders: set[str] = set()

    def incumbent(path: str) -> str | None:
        """The old path of what would be here if only the folders above had been dealt with."""
        folder, _, name = path.rpartition("/")
        old = f"{result.sources.get(folder, folder)}/{name}"
        return old if folder not in new_folders and old in chosen and chosen[old].before is not None else None

    def origin(inode: Inode) -> str | None:
        """The old path of a file that the session has not edited."""
        old = old_paths.get(inode.host)
        before = None if old is None else chosen[old].before
        if before is None or before.mode & TYPE_MASK != inode.mode & TYPE_MASK:
            return None
        if before.mode != inode.mode and before.is_file and before.host and before.host.status.st_nlink > 1:
            return None  # a chmod would reach its other names too, which may be outside the mount
        return old if before.content is inode.content and before.target == inode.target else None

    folders = {path: inode for path, inode in wanted.items() if inode.is_dir}
    whole = {
        path: old
        for path, inode in folders.items()
        if (old := origin(inode)) is not None and not any(each in partial or each in stuck for each in (old, path))
    }
    taken = set(whole.values())
    for path in folders:
        here = incumbent(path)
        if path in whole:
            result.sources[path] = whole[path]
            result.moved.update([path] if whole[path] != here else [])
        elif here is not None and here not in taken and is_folder(chosen[here].before):
            result.sources[path] = here
            taken.add(here)
        else:
            new_folders.add(path)

    files = {path: inode for path, inode in wanted.items() if not inode.is_dir}
    # Of a file's several names, the one that it has already comes first.
    for path in sorted(files, key=lambda path: origin(files[path]) != incumbent(path)):
        old = origin(files[path])
        if old is not None and old not in taken:
            result.sources[path] = old
            result.moved.update([path] if old != incumbent(path) else [])
            taken.add(old)
    for path in files.keys() - result.sources.keys():
        here = incumbent(path)
        if here is not None and here not in taken and alike(filesystem, chosen[here].before, files[path]):
            result.sources[path] = here
            taken.add(here)

    result.made.extend(path for path in wanted if path not in result.sources)
    gone = (path for path, before, _ in chosen.values() if before is not None and path not in taken)
    result.removed.extend(path for path in gone if path not in stuck)
    return result
