"""How the work tree differs from the index."""

from __future__ import annotations

from collections.abc import Iterator

from shoal.commands.git.names import in_order
from shoal.commands.git.repository import Repository, gitdir_of
from shoal.commands.git.store.index_format import INTENT_TO_ADD
from shoal.commands.git.store.objects import EXECUTABLE, FILE, SUBMODULE, Item
from shoal.commands.git.store.trees import differences
from shoal.commands.git.worktree.ignores import Ignores
from shoal.commands.git.worktree.pathspec import Pathspec
from shoal.kernel import Inode

_MODES = {0o100000: FILE, 0o100100: EXECUTABLE}


def _listing(repo: Repository, folder: str) -> list[tuple[str, Inode]]:
    try:
        return repo.git.fs.scandir(repo.work.top + folder)
    except PermissionError:
        repo.git.warn(f"could not open directory '{folder}': Permission denied")
        return []


class Scan:
    """One pass over the folders that hold tracked files.

    changed:    what is at each tracked path that differs from its entry, in order.
    strangers:  the untracked names that were met. Nothing has been asked of them yet.
    restamped:  files that are unchanged, though their stamps are not.
    """

    def __init__(self, repo: Repository, spec: Pathspec | None = None) -> None:
        self._repo, self._spec = repo, spec or Pathspec(repo)
        self.strangers: list[tuple[str, Inode]] = []
        self.restamped: list[tuple[str, Inode]] = []
        self.submodules: list[str] = []
        index, work, changed = repo.index, repo.work, {}
        for path, inode in self._suspects():
            if self._spec.matches(path, bool(inode and inode.is_dir)):
                entry, item = index.entries[path], work.current(index, path, inode)
                if item != entry.item or entry.flags & INTENT_TO_ADD:
                    changed[path] = item
                elif inode is not None and not inode.is_dir and not entry.flags:
                    self.restamped.append((path, inode))
                if item.mode == SUBMODULE:
                    self.submodules.append(path)
        self.changed: dict[str, Item] = {path: changed[path] for path in in_order(changed)}

    def _suspects(self) -> list[tuple[str, Inode | None]]:
        """The tracked paths whose stamps do not vouch for them. This loop is most of the time of a `git status`."""
        repo, index = self._repo, self._repo.index
        entry_at, folders, racy, mode_of = index.entries.get, index.folders, index.racy, _MODES.get
        suspects: list[tuple[str, Inode | None]] = []
        todo, listed = [""], {}
        expected = len(index.entries)
        while todo:
            prefix = todo.pop()
            listed[prefix] = listing = _listing(repo, prefix)
            expected -= len(listing)
            for name, inode in listing:
                path = prefix + name
                if (entry := entry_at(path)) is not None:
                    stamp = inode.mtime_ns, inode.ctime_ns, inode.content.size, mode_of(inode.mode & 0o170100)
                    if stamp != entry.stamp or path in racy:
                        suspects.append((path, inode))
                        if inode.is_dir and entry.item.mode != SUBMODULE:
                            self.strangers.append((path, inode))
                    continue
                expected += 1
                if path in folders and inode.is_dir:
                    todo += [path + "/"] if self._spec.enters(path) else []
                elif name != ".git" and (path not in index.conflicts or inode.is_dir):
                    self.strangers.append((path, inode))
        if expected:
            seen = {prefix + name for prefix, listing in listed.items() for name, _ in listing}
            suspects += [(path, None) for path in index.entries.keys() - seen]
        return suspects

    def restamp(self) -> None:
        """For a verb that writes the index anyway, and has changed neither these files nor their entries."""
        for path, inode in self.restamped:
            self._repo.index.put(path, self._repo.index.item(path), inode)

    def others(self, ignores: Ignores) -> Others:
        folder, work = self._spec.folder, self._repo.work
        if "/" in folder and (top := work.lstat(folder.partition("/")[0])) and top.is_dir and not work.lstat(folder):
            self._repo.git.warn(f"could not open directory '{folder}/': No such file or directory")
        return Others(self._repo, self._spec, ignores, self.strangers)


class Others:
    """The untracked paths. A folder that is given whole, as another repository always is, ends in a slash."""

    def __init__(self, repo: Repository, spec: Pathspec, ignores: Ignores, start: list[tuple[str, Inode]]) -> None:
        self._repo, self._spec, self._ignores, self._start = repo, spec, ignores, start

    def is_repository(self, path: str) -> bool:
        folder = self._repo.work.top + path
        return self._repo.git.fs.exists(f"{folder}/.git") and gitdir_of(self._repo.git, folder) is not None

    def _children(self, path: str) -> list[tuple[str, Inode]]:
        return [(f"{path}/{name}", inode) for name, inode in _listing(self._repo, path) if name != ".git"]

    def _files(self, start: list[tuple[str, Inode]], ignored: bool) -> Iterator[str]:
        todo = start[::-1]
        while todo:
            path, inode = todo.pop()
            self._repo.process.tick()
            is_dir, spec = inode.is_dir, self._spec
            if not (spec.enters(path) if is_dir else (inode.is_file or inode.is_symlink) and spec.matches(path)):
                continue
            covered = self._ignores.covers(path, is_dir)
            if not is_dir:
                yield from [path] if covered == ignored else []
            elif covered and not ignored:
                continue
            elif self.is_repository(path):
                yield from [path + "/"] if covered == ignored and spec.matches(path, True) else []
            else:
                todo += self._children(path)

    def files(self, ignored: bool = False) -> list[str]:
        return in_order(self._files(self._start, ignored))

    def grouped(self, ignored: bool = False, *, empty: bool = False, unmixed: bool = False) -> list[str]:
        """With folders in place of their files: `empty` ones too, and if `unmixed`, none that holds ignored files."""
        found, todo = list[str](), list(self._start)
        while todo:
            path, inode = one = todo.pop()
            if not inode.is_dir or self.is_repository(path):
                found += self._files([one], ignored)
            elif self._spec.enters(path) and (ignored or not self._ignores.covers(path, True)):
                is_mixed = (ignored or unmixed) and any(self._files([one], not ignored))
                if is_mixed or not self._spec.matches(path, True):
                    todo += self._children(path)
                elif any(self._files([one], ignored)) or (empty and self._ignores.covers(path, True) == ignored):
                    found.append(path + "/")
        return in_order(found)

    def matching(self) -> list[str]:
        """The ignored paths that a pattern names, without what is in them."""
        found, todo = list[str](), list(self._start)
        while todo:
            path, inode = todo.pop()
            if self._ignores.covers(path, inode.is_dir):
                found += [path + "/" if inode.is_dir else path] if self._spec.matches(path, inode.is_dir) else []
            elif inode.is_dir and not self.is_repository(path):
                todo += self._children(path)
        return in_order(found)


def staged_changes(repo: Repository, tree: str | None = None) -> list[str]:
    """The paths at which the index differs from a tree, by default HEAD's."""
    tree = tree or repo.tree_of(repo.head)
    paths = {path for path, _, _ in differences(repo.process, repo.objects, tree, repo.index.tree())}
    return in_order(paths | repo.index.conflicts.keys())


def needs_merge(repo: Repository) -> str:
    """A line for each conflict."""
    return "".join(f"{path}: needs merge\n" for path in in_order(repo.index.conflicts))


def submodule_dirt(repo: Repository, path: str) -> tuple[bool, bool]:
    """Whether a submodule has modified content, and whether it has untracked content."""
    folder = repo.work.top + path
    if repo.config.text("diff.ignoresubmodules") in ("all", "dirty") or not (gitdir := gitdir_of(repo.git, folder)):
        return False, False
    inner = Repository(repo.git, gitdir, folder)
    scan = Scan(inner)
    return bool(scan.changed or staged_changes(inner)), bool(scan.others(Ignores(inner)).grouped())
