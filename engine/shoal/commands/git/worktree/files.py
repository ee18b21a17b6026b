"""Single files of the work tree. No path here is followed through a symlink, so none can lead out of the tree."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress

from shoal.commands.git.invocation import Git
from shoal.commands.git.names import folders_above
from shoal.commands.git.store.config import Config
from shoal.commands.git.store.database import Objects
from shoal.commands.git.store.index import Index, check_path
from shoal.commands.git.store.index_format import ASSUME_UNCHANGED, INTENT_TO_ADD, SKIP_WORKTREE, stamp_of
from shoal.commands.git.store.objects import (
    ABSENT,
    EXECUTABLE,
    FILE,
    SUBMODULE,
    SYMLINK,
    Item,
    canonical_mode,
    object_id,
)
from shoal.commands.git.worktree.attributes import Attributes
from shoal.commands.git.worktree.conversion import Conversion
from shoal.kernel import Inode
from shoal.text.codec import decode, encode

_CLOCK_TICK = 2 * 10**9  # the coarsest that a host's filesystem may have


class WorkTree:
    """`head_of` gives the commit that the repository in a folder has checked out."""

    def __init__(
        self,
        git: Git,
        root: str,
        config: Config,
        objects: Objects,
        attributes: Attributes,
        head_of: Callable[[str], str | None],
    ) -> None:
        self._git, self._fs, self._objects, self._attributes, self._head_of = git, git.fs, objects, attributes, head_of
        self.top = root.rstrip("/") + "/"
        self.conversion = Conversion(git, root, config, attributes)
        self._trusts_modes = config.flag("core.filemode", True)
        self._has_symlinks = config.flag("core.symlinks", True)
        self._settings = self._trusts_modes, self._has_symlinks, config.text("core.autocrlf")
        self._real_folders = {""}

    def forget(self) -> None:
        self._real_folders = {""}
        self._attributes.forget()

    def obstacle(self, path: str) -> str | None:
        """The highest of the folders above a path that is missing or is not a folder."""
        if path.rpartition("/")[0] in self._real_folders:
            return None
        for folder in reversed(list(folders_above(path))):
            if folder not in self._real_folders:
                if not ((inode := self._fs.probe(self.top + folder, False)) and inode.is_dir):
                    return folder
                self._real_folders.add(folder)
        return None

    def lstat(self, path: str) -> Inode | None:
        return None if self.obstacle(path) else self._fs.probe(self.top + path, False)

    def content(self, path: str, inode: Inode, staged: Item = ABSENT, warns: bool = False) -> bytes:
        """As it would be stored."""
        if inode.is_symlink:
            return encode(inode.target)
        data = self._fs.read_bytes(self.top + path)
        return self.conversion.to_repository(
            path, data, lambda: self._objects.blob(staged.oid) if staged.is_regular else b"", warns
        )

    def item(self, path: str, inode: Inode | None, staged: Item = ABSENT, *, store: bool = False) -> Item:
        """What is at a path. Its blob is stored, or else can be read for the rest of this run."""
        if inode is None or not (inode.is_file or inode.is_symlink or inode.is_dir):
            return ABSENT
        if inode.is_dir:
            head = self._head_of(self.top + path) if staged.mode in (0, SUBMODULE) else None
            return Item(SUBMODULE, head) if head else staged if staged.mode == SUBMODULE else ABSENT
        mode = canonical_mode(inode.mode)
        if inode.is_file and staged.mode == SYMLINK and not self._has_symlinks:
            mode = SYMLINK
        elif inode.is_file and not self._trusts_modes:
            mode = staged.mode if staged.is_regular else FILE
        data = self.content(path, inode, staged, store)
        if store:
            return Item(mode, self._objects.write("blob", data))
        if (oid := object_id("blob", data)) != staged.oid:
            self._objects.lend(oid, lambda: self.content(path, inode, staged))
        return Item(mode, oid)

    def current(self, index: Index, path: str, inode: Inode | None) -> Item:
        """As `item`, without reading a file that is known to be as the index has it."""
        entry = index.entries.get(path)
        if entry is None or entry.flags & INTENT_TO_ADD:
            return self.item(path, inode, index.conflicts[path][1] if path in index.conflicts else ABSENT)
        if entry.flags & (ASSUME_UNCHANGED | SKIP_WORKTREE):
            return entry.item
        if inode is None or inode.is_dir:
            return self.item(path, inode, entry.item)
        stamp = stamp_of(inode)
        proof = (inode.ino, entry.item, self._settings, *stamp)
        if (stamp == entry.stamp and path not in index.racy) or index.verified.get(path) == proof:
            return entry.item
        item = self.item(path, inode, entry.item)
        if item == entry.item and (inode.host is None or time.time_ns() - inode.ctime_ns > _CLOCK_TICK):
            index.verified[path] = proof
        return item

    def is_changed(self, index: Index, path: str) -> bool:
        """Whether replacing the file would lose an edit."""
        inode, staged = self.lstat(path), index.item(path)
        return inode is not None and staged.mode != SUBMODULE and self.current(index, path, inode) != staged

    def write(self, path: str, item: Item, data: bytes | None = None) -> Inode:
        """Put an item at a path, in place of whatever is there or in its way. `data` stands for its blob."""
        check_path(path, item)
        if item.mode != SUBMODULE:
            data = self._objects.blob(item.oid) if data is None else data
            data = self.conversion.to_work_tree(path, data) if item.is_regular else data
        while folder := self.obstacle(path):
            self._git.delete(self.top + folder)
            self._fs.mkdir(self.top + folder)
        full = self.top + path
        old = self._fs.probe(full, False)
        mode, process = 0o777 if item.mode == EXECUTABLE else 0o666, self._git.process
        if old and old.is_file and item.is_regular and old.nlink == 1 and old.uid == process.user.uid:
            # Written over in one step, it keeps what it had if there is no room.
            if old.mode & 0o7777 != mode & ~process.umask:
                self._fs.chmod(full, mode & ~process.umask)
        elif old is not None and not (old.is_dir and item.mode == SUBMODULE):
            self._git.delete(full)
            if old.is_dir:
                self.forget()
        if data is None:
            self._fs.makedirs(full)
        elif item.mode == SYMLINK and self._has_symlinks:
            self._fs.symlink(decode(data), full)
        else:
            self._fs.write_bytes(full, data, mode)
        if path.endswith(".gitattributes"):
            self._attributes.forget()
        return self._fs.lstat(full)

    def remove(self, path: str) -> None:
        """A file or an empty folder, and the folders that it leaves empty."""
        if self.obstacle(path):
            return
        if (inode := self.lstat(path)) and not inode.is_dir:
            self._fs.unlink(self.top + path)
        with suppress(OSError):
            for folder in (*([path] if inode and inode.is_dir else []), *folders_above(path)):
                if self.top + folder == self._git.process.cwd:
                    break
                self._fs.rmdir(self.top + folder)
                self._real_folders.discard(folder)
