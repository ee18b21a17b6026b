"""Adopting what a fork did, in a session that has moved on meanwhile."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from shoal.errors import ConflictError
from shoal.kernel import Kernel
from shoal.kernel.filesystem import FileSystem, State
from shoal.kernel.inodes import Inode
from shoal.kernel.locks import LockTable
from shoal.state.across import between
from shoal.state.differences import Difference, Side, alike, is_folder, parent_of
from shoal.state.entries import entries_of, lay
from shoal.state.fingerprints import unchanged


def merged(kernel: Kernel, base: FileSystem, outcome: FileSystem) -> State:
    """The kernel's files, with what a fork did to `base`. Raises `ConflictError` where both changed a path."""
    ours, theirs = kernel.filesystem, between(base, outcome)
    # Whoever holds a lock has read the file, or is half way through changing it, as in an SQLite transaction.
    locked = LockTable.of(kernel).locked()
    if busy := [
        path for path, before, after in theirs if before and before.ino in locked and not alike(ours, before, after)
    ]:
        raise conflict("a running job holds a lock on", busy)
    if ours.state() is base.state():
        return outcome.state()
    return _laid_over(ours, theirs)


def _laid_over(ours: FileSystem, theirs: Sequence[Difference]) -> State:
    present, changed = Side(ours), {difference.path: difference for difference in theirs}
    clashes, taken = [], []
    for path, before, after in theirs:
        mine = present.lookup(path)
        untouched = unchanged(ours, path, before, mine) and not Difference(path, before, mine).changes_owner
        if (
            alike(ours, before, after) and not changed[path].changes_owner
        ):  # a change of times alone gives way to any real change
            taken += [changed[path]] if untouched else []
            continue
        taken.append(changed[path])
        parent = changed.get(parent_of(path))
        needs_our_folder = after is not None and (parent is None or is_folder(parent.before))
        if not (untouched or _same_folder(mine, after)):
            clashes.append(path)
        elif needs_our_folder and not is_folder(present.lookup(parent_of(path))):
            clashes.append(path)
        elif mine is not None and changed[path].removes_folder:
            clashes += {f"{path}/{name}" for name in mine.children()} - changed.keys()
    if clashes:
        raise conflict("also changed in the session meanwhile", clashes)
    result = ours.at(ours.state())
    lay(result, entries_of(taken))
    return result.state()


def _same_folder(one: Inode | None, other: Inode | None) -> bool:
    return one is not None and other is not None and one.is_dir and (one.mode, one.owner) == (other.mode, other.owner)


def listed(names: Iterable[str]) -> str:
    every = sorted(names)
    return ", ".join(every[:10]) + (f" and {len(every) - 10} more" if len(every) > 10 else "")


def conflict(what: str, paths: Iterable[str]) -> ConflictError:
    names = sorted(paths)
    return ConflictError(f"{what}: {listed(names)}", names)
