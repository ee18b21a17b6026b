"""The one plan, from the host's files to the session's, that is both shown and written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

from shoal.kernel.filesystem import FileSystem
from shoal.kernel.host_content import SMALL
from shoal.kernel.host_files import HostFolder
from shoal.kernel.inodes import Inode
from shoal.kernel.mount_view import View
from shoal.kernel.mounts import HostListing
from shoal.state.differences import (
    Difference,
    Side,
    alike,
    is_folder,
    parent_of,
    same_content,
    unreadable,
    with_ancestors,
)
from shoal.state.fingerprints import unchanged
from shoal.state.selection import Selection
from shoal.state.views import pending_differences, scope_of
from shoal.state.writeback.arrangement import Arrangement, arrange
from shoal.state.writeback.refusals import Refusals
from shoal.text.paths import within


@dataclass(frozen=True, slots=True)
class MountPlan:
    view: View
    chosen: Mapping[str, Difference]
    arrangement: Arrangement
    copies: Mapping[str, int]  # what the session's disk has not been charged for: the bytes, by path

    def charge(self, path: str) -> int:
        """What a file that is made counts against `disk_bytes` once it is on the host."""
        inode = self.chosen[path].after
        return 0 if inode is None else self.copies.get(path, min(inode.content.footprint, inode.size))


@dataclass(frozen=True, slots=True)
class Plan:
    """`changes` is what writing it would change. `left` is every path that it does not deal with. Of those, `held`
    were asked for, and wait for one of the `conflicts`, the `refusals` or the paths that failed.
    """

    mounts: Sequence[MountPlan]
    changes: Sequence[Difference]
    left: Collection[str]
    held: Sequence[Difference]
    conflicts: Collection[str]
    refusals: Mapping[str, str]


class Planner:
    """The filesystem has just been refreshed, so each view's base is the host as it is."""

    def __init__(self, filesystem: FileSystem, views: Sequence[View], selection: Selection | None) -> None:
        self._filesystem = filesystem
        self._views = {view.top: (view, _with_missing_parents(filesystem, view)) for view in views}
        every = sorted((each for _, found in self._views.values() for each in found), key=lambda each: each.path)
        self._found = {each.path: each for each in every}
        visible = [each for each in every if not alike(filesystem, each.before, each.after)]
        self._visible = {each.path for each in visible}
        self._stuck = with_ancestors([each.path for each in every if _hides_something(each)])
        self._ties = _Ties(self._found)
        unwanted = self._visible - {each.path for each in (selection.of(visible) if selection else visible)}
        self._unwanted = self._ties.closure(unwanted, self._ties.needs)

    def wanted(self) -> list[Difference]:
        """What would be written if nothing stood in the way."""
        return self._changes(self._unwanted)

    def _changes(self, left: Collection[str]) -> list[Difference]:
        return [
            each
            for path, each in self._found.items()
            if path in self._visible and path not in left and not (path in self._stuck and each.after is None)
        ]

    def plan(self, failed: Collection[str] = ()) -> Plan:
        conflicts = {
            path
            for view, found in self._views.values()
            for path, before, _ in found
            if path in self._visible and path not in self._unwanted and path in view.recalled
            if not unchanged(self._filesystem, path, view.recalled[path], before)
        }
        refusals: dict[str, str] = {}
        while True:
            left = self._unwanted | self._held(conflicts | set(failed), refusals)
            mounts = [self._arranged(view, found, left) for view, found in self._views.values()]
            if not (refused := self._refusals(mounts)):
                break
            refusals |= refused
        changes = self._changes(left)
        held = [each for each in self.wanted() if each.path in left]
        return Plan(mounts, changes, left, held, conflicts, dict(sorted(refusals.items())))

    def _held(self, unlucky: set[str], refused: Iterable[str]) -> set[str]:
        """Content is also carried by copies and archives, which cannot be traced. So a copy is known by its bytes,
        and when a file that should have been written is not, nothing is removed.
        """
        found = self._found
        held = self._ties.closure({*unlucky, *refused} & found.keys(), self._ties.needs, self._ties.moves)
        unwritten = [
            after for path in held if (after := found[path].after) is not None and after.is_file and after.size
        ]
        copies = _ByContent(self._filesystem, unwritten)
        careful = any(path in found and (after := found[path].after) and after.is_file for path in unlucky)
        for path, before, after in found.values():
            if before is not None and before.is_file and path in self._visible and path not in held:
                if (careful and after is None) or before in copies:
                    held.add(path)
        return self._ties.closure(held, self._ties.needs, self._ties.moves)

    def _arranged(self, view: View, found: Sequence[Difference], left: set[str]) -> MountPlan:
        chosen = {each.path: each for each in found if each.path not in left}
        arrangement = arrange(self._filesystem, chosen, with_ancestors(left), self._stuck)
        copies, seen = {}, set()
        for path in arrangement.made:
            inode = chosen[path].after
            assert inode is not None
            if inode.is_file and (inode.node in seen or inode.content is getattr(inode.host, "content", None)):
                copies[path] = inode.size
            seen.add(inode.node)
        return MountPlan(view, chosen, arrangement, copies)

    def _refusals(self, mounts: Sequence[MountPlan]) -> dict[str, str]:
        refusals = self._changed_twice(mounts)
        room = self._filesystem.ceilings.disk_bytes - self._filesystem.used
        for each in mounts:
            try:
                refusals |= Refusals(self._filesystem, each.view, each.chosen, each.arrangement).all()
            except OSError as problem:
                raise unreadable(each.view.host.target, problem) from None
            for path, difference in each.chosen.items():
                if path in self._stuck and difference.removes_folder and difference.after is not None:
                    refusals[path] = "the host's folder holds files that the sandbox is not shown"
            for path, size in each.copies.items():
                if (room := room - size) < 0:
                    refusals[path] = "copies of hard links would take more than Limits.disk_bytes"
        return refusals

    def _changed_twice(self, mounts: Sequence[MountPlan]) -> dict[str, str]:
        """Where mounts overlap on the host, a file has two paths, and `mv` from one to the other would remove it."""
        refusals, chosen = {}, {path for each in mounts for path in each.chosen if path in self._visible}
        for plan, other in product(mounts, self._filesystem.mounts.views):
            mine, theirs = plan.view.host, other.host
            if mine is theirs or not (within(mine.root, theirs.root) or within(theirs.root, mine.root)):
                continue
            twins = {_on_host(theirs, each.path): each for each in pending_differences(self._filesystem, other)}
            for path, _, after in plan.chosen.values():
                if path in chosen and (twin := twins.get(_on_host(mine, path))) is not None:
                    if twin.path in chosen or (after is None and self._is_rewritten(twin)):
                        refusals[path] = f"it is also changed as {twin.path}, which is the same file on the host"
        return refusals

    def _is_rewritten(self, difference: Difference) -> bool:
        """With the bytes that it had, so that it shows as no change."""
        _, before, after = difference
        if before is None or after is None or not alike(self._filesystem, before, after):
            return False
        return before.content is not after.content or (after.is_symlink and before.host is not after.host)


def _on_host(host: HostFolder, path: str) -> str:
    return host.root.rstrip("/") + path[len(host.target) :]


class _ByContent:
    """Files, among which one with the same bytes as another is found without comparing it to each."""

    def __init__(self, filesystem: FileSystem, inodes: Iterable[Inode]) -> None:
        self._filesystem = filesystem
        self._unread: dict[int, list[Inode]] = defaultdict(list)
        self._read: dict[tuple[int, int], list[Inode]] = defaultdict(list)
        for inode in inodes:
            self._unread[inode.size].append(inode)

    def __contains__(self, inode: Inode) -> bool:
        if inode.size not in self._unread:
            return False
        while self._unread[inode.size]:
            other = self._unread[inode.size].pop()
            self._read[self._key(other)].append(other)
        return any(same_content(self._filesystem, inode, other) for other in self._read[self._key(inode)])

    def _key(self, inode: Inode) -> tuple[int, int]:
        """A large file may only have been moved, and is not read for this."""
        with suppress(OSError):
            if inode.size <= SMALL:
                return inode.size, hash(self._filesystem.content(inode).read(0, SMALL))
        return inode.size, 0


class _Ties:
    """What must be left out along with a path."""

    def __init__(self, found: Mapping[str, Difference]) -> None:
        self.needs: dict[str, list[str]] = defaultdict(list)
        self.moves: dict[str, list[str]] = defaultdict(list)  # these hold only what went wrong, not what was not asked
        old_paths = {before.host: path for path, before, _ in found.values() if before is not None and before.host}
        in_a_move: set[str] = set()
        for path, _, after in found.values():
            source = old_paths.get(after.host) if after is not None and after.host is not None else None
            if source is not None and source != path:
                self.needs[path].append(source)
                self.moves[source].append(path)
                in_a_move.update((path, source))
        for path, before, after in found.values():
            if (parent := found.get(parent_of(path))) is None:
                continue
            if after is not None and not is_folder(parent.before):
                self.needs[parent.path].append(path)
            if before is not None and parent.removes_folder:
                self.needs[path].append(parent.path)
            if parent.path in in_a_move:  # half of a moved folder, such as a repository, is of no use in either place
                self.moves[path].append(parent.path)
                self.moves[parent.path].append(path)
                in_a_move.add(path)

    @staticmethod
    def closure(paths: set[str], *ties: Mapping[str, list[str]]) -> set[str]:
        reached, todo = set(paths), list(paths)
        for path in todo:
            for other in (other for each in ties for other in each.get(path, ()) if other not in reached):
                reached.add(other)
                todo.append(other)
        return reached


def _hides_something(difference: Difference) -> bool:
    _, before, after = difference
    if before is None or (after is not None and after.host is before.host):
        return False
    return isinstance(before.listing, HostListing) and before.listing.hides


def _with_missing_parents(filesystem: FileSystem, view: View) -> list[Difference]:
    """The folders that lead to an inner mount need not be on the host, and must be made for what is written in them."""
    found = {each.path: each for each in pending_differences(filesystem, view)}
    if len(filesystem.mounts.tops) > 1:
        base, now = (Side(each, scope_of(filesystem.mounts, view)) for each in (filesystem.at(view.base), filesystem))
        added = with_ancestors([parent_of(path) for path, before, _ in found.values() if before is None])
        for path in added | found.keys():
            if len(path) > len(view.host.target) and (folder := base.lookup(path)) and folder.host is None:
                found.pop(path, None)
                found |= {path: Difference(path, None, now.lookup(path))} if path in added else {}
    return [found[path] for path in sorted(found)]
