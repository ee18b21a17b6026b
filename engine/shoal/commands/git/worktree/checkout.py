"""Bringing the index and the work tree to another tree, without losing what the user has not committed."""

from __future__ import annotations

from collections.abc import Mapping

from shoal.commands.git.errors import Exit, Refused
from shoal.commands.git.names import folders_above, in_order
from shoal.commands.git.repository import Repository
from shoal.commands.git.store.index import check_path
from shoal.commands.git.store.index_format import INTENT_TO_ADD, SKIP_WORKTREE
from shoal.commands.git.store.objects import ABSENT, SUBMODULE, Item
from shoal.commands.git.store.trees import differences, lookup
from shoal.commands.git.worktree.ignores import Ignores
from shoal.commands.git.worktree.scan import Scan


class WouldLose(Exit):
    """Nothing was changed, since the user's work is in the way."""


def write_files(repo: Repository, changes: Mapping[str, Item]) -> None:
    """Make each path as given, in the work tree and the index. Every path is checked before any is touched."""
    index, work = repo.index, repo.work
    index.check_unlocked()
    for path, item in changes.items():
        repo.git.tick()
        check_path(path, item)
        if item.mode not in (0, SUBMODULE) and not repo.objects.has(item.oid):
            raise Refused(f"unable to read sha1 file of {path} ({item.oid})", 128)
    # Removals make room, and attributes say how the rest is written.
    for path in sorted(changes, key=lambda path: (changes[path].mode != 0, not path.endswith(".gitattributes"))):
        item, entry = changes[path], index.entries.get(path)
        if entry and entry.flags & SKIP_WORKTREE and work.lstat(path) is None:
            index.put(path, item, None, entry.flags)
        elif item.mode:
            index.put(path, item, work.write(path, item))
        else:
            work.remove(path)
            index.remove(path)


def index_changes(repo: Repository, tree: str) -> dict[str, Item]:
    """What the index must be given to be as a tree is."""
    index = repo.index
    changes = {path: new for path, _, new in differences(repo.process, repo.objects, index.tree(), tree)}
    intended = [path for path, entry in index.entries.items() if entry.flags & INTENT_TO_ADD]
    return dict.fromkeys([*index.conflicts, *intended], ABSENT) | changes


def reset_index(repo: Repository, tree: str) -> None:
    for path, item in sorted(index_changes(repo, tree).items(), key=lambda change: change[1].mode):
        repo.index.put(path, item)
    repo.index.forget_resolved()


def reset_hard(repo: Repository, tree: str) -> None:
    scan = Scan(repo)
    scan.restamp()
    write_files(repo, {path: repo.index.item(path) for path in scan.changed} | index_changes(repo, tree))
    repo.index.forget_resolved()
    repo.index.write_tree()
    repo.index.save()


def reset_merge(repo: Repository, tree: str) -> None:
    """As `git reset --merge`: what is staged goes, and what is not staged stays."""
    changes = index_changes(repo, tree)
    for path in in_order(changes):
        if path in repo.index.entries and repo.work.is_changed(repo.index, path):
            raise WouldLose(128, f"error: Entry '{path}' not uptodate. Cannot merge.")
    for path in _untracked_in_the_way(repo, changes)[0]:
        raise WouldLose(128, f"error: Untracked working tree file '{path}' would be overwritten by merge.")
    write_files(repo, changes)
    repo.index.save()


def _untracked_in_the_way(repo: Repository, changes: Mapping[str, Item]) -> tuple[list[str], list[str]]:
    """The files that would be overwritten, and the folders that would be lost."""
    index, work, ignores = repo.index, repo.work, Ignores(repo)
    files, folders = set(), []
    for path, item in changes.items():
        blocker = work.obstacle(path) or path
        if not item.mode or (inode := work.lstat(blocker)) is None:
            continue
        if not inode.is_dir:
            if blocker not in index and not ignores.covers(blocker, False):
                files.add(blocker)
        elif item.mode != SUBMODULE:
            inner = (f"{path}/{tail}" for tail in repo.git.files_under(work.top + path))
            if any(each not in index and not ignores.covers(each, False) for each in inner):
                folders.append(path)
    return in_order(files), folders


def switch_trees(repo: Repository, old: str, new: str, action: str = "checkout") -> None:
    """Carry what is uncommitted from one tree over to another. `action` is "checkout" or "merge". Does not save."""
    index, work = repo.index, repo.work
    changes: dict[str, Item] = {}
    staged, edited, removed = set[str](), [], []
    for path, before, after in differences(repo.process, repo.objects, old, new):
        item = index.item(path)
        if path in index.conflicts or item not in (before, after):
            staged.add(path)
        elif item == before:
            changes[path] = after
            if item.mode and work.is_changed(index, path):
                edited.append(path)
        elif not after.mode and (inode := work.lstat(path)) and not inode.is_dir:
            removed += [] if Ignores(repo).covers(path, False) else [path]
    for path in [path for path, item in changes.items() if item.mode and path not in index]:
        # A staged file where a folder is to be, or the other way about.
        clashing = (other for other in (*folders_above(path), *index.under(path)) if other in index)
        staged.update(other for other in clashing if other not in changes)
    files, folders = _untracked_in_the_way(repo, changes)
    before_what = "switch branches" if action == "checkout" else action
    advises = repo.config.advises("commitBeforeMerge")
    commit = f"Please commit your changes or stash them before you {before_what}." if advises else ""
    move = f"Please move or remove them before you {before_what}." if advises else ""
    local = f"Your local changes to the following files would be overwritten by {action}"
    complaints = [
        f"error: {heading}:\n" + "".join(f"\t{path}\n" for path in paths) + advice + "\n"
        for heading, paths, advice in (
            (local, in_order(staged), commit),
            (local, edited, commit),
            ("Updating the following directories would lose untracked files in them", folders, ""),
            (f"The following untracked working tree files would be overwritten by {action}", files, move),
            (f"The following untracked working tree files would be removed by {action}", removed, move),
        )
        if paths
    ]
    if complaints:
        raise WouldLose(1, "".join(complaints) + "Aborting")
    write_files(repo, changes)
    index.forget_resolved()


def unstage(repo: Repository, tree: str, paths: list[str]) -> None:
    """Give these entries what a tree has."""
    for path in paths:
        item = lookup(repo.objects, tree, path)
        repo.index.put(path, ABSENT if item.kind == "tree" else item)
