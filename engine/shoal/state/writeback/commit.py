"""Carrying a plan out, all or nothing: stage what is new, rename, check what was displaced, and only then delete."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count

from shoal.kernel.filesystem import FileSystem
from shoal.kernel.host_content import HostContent, stamp_of
from shoal.kernel.host_files import HostFile, Names
from shoal.kernel.inodes import Inode
from shoal.state.differences import parent_of
from shoal.state.writeback import renames
from shoal.state.writeback.journal import Journal, Mark, Step, mark_of
from shoal.state.writeback.plan import MountPlan
from shoal.state.writeback.staging import stage
from shoal.state.writeback.steps import order


class NotWritten(Exception):
    """The write failed at `path`, or with no `cause`, the host changed that path meanwhile. It has been undone."""

    def __init__(self, path: str, cause: OSError | None = None) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause


class NotUndone(Exception):
    """The write failed, and so did undoing it. The journal is left for the next use of the mount."""


class _CannotSwap(Exception):
    pass


def commit(filesystem: FileSystem, plans: Sequence[MountPlan], tick: Callable[[], None], notes: list[str]) -> None:
    """`tick` may raise while files are staged. `notes` gets whatever the user must be told of the tidying."""
    try:
        _commit(filesystem, plans, tick, notes, can_swap=True)
    except _CannotSwap:
        _commit(filesystem, plans, tick, notes, can_swap=False)


def _commit(
    filesystem: FileSystem, plans: Sequence[MountPlan], tick: Callable[[], None], notes: list[str], *, can_swap: bool
) -> None:
    by_folder = {plan.view.host.root: Journal(plan.view.host) for plan in plans}  # one may be mounted twice
    journals = list(by_folder.values())
    writes = [_Write(filesystem, plan, by_folder[plan.view.host.root], can_swap) for plan in plans]
    try:
        for journal in journals:
            with _blaming(journal.host.target):
                journal.begin()
        for write in writes:
            write.stage(tick)
        for write in writes:
            write.check_before()
        for write in writes:
            write.rename()
        for write in writes:
            write.check_after()
        _decide(journals, writes)
    finally:
        done = any(journal.stands for journal in journals)
        unsettled = [problem for journal in journals if (problem := _settle(journal, notes, done))]
        for write in writes:
            write.note_outcome(done)
        if unsettled and not done:
            raise NotUndone(unsettled[0].strerror)


def _decide(journals: Sequence[Journal], writes: Sequence[_Write]) -> None:
    """With several folders, none may delete anything until all stand, since one may hold the other's moved files."""
    first = journals[0]
    with _blaming(first.host.target):
        first.add(removed=[] if len(writes) > 1 else writes[0].removed_marks())
    if len(writes) > 1:
        for journal in journals[1:]:
            _insist(journal, [])
        for write in writes:
            _insist(write.journal, write.removed_marks())


def _insist(journal: Journal, removed: list[Mark]) -> None:
    try:
        journal.add(removed=removed)
    except OSError:
        journal.add_unwritten(removed=removed)


def _settle(journal: Journal, notes: list[str], done: bool) -> OSError | None:
    try:
        try:
            kept = journal.settle(last_try=False)
        except OSError:
            kept = journal.settle(last_try=True)
    except OSError as problem:
        if done:
            notes.append(f"the replaced files under {journal.host.target} are not deleted yet: {problem.strerror}")
        return problem
    notes.extend(f"kept {path}, which could not safely be deleted or moved back" for path in kept)
    return None


@contextmanager
def _blaming(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as problem:
        moved_on = problem.errno in (errno.EEXIST, errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
        raise NotWritten(path, None if moved_on else problem) from None


class _Write:
    """One mount's part."""

    def __init__(self, filesystem: FileSystem, plan: MountPlan, journal: Journal, can_swap: bool) -> None:
        token, numbers = os.urandom(6).hex(), count()
        self.journal = journal
        self._filesystem = filesystem
        self._plan = plan
        self._host = plan.view.host
        self._steps = order(plan, lambda: f".shoal-{token}-{next(numbers)}.tmp", can_swap=can_swap)
        self._before = {path: before for path, before, _ in plan.chosen.values() if before is not None}
        self._after = {path: after for path, _, after in plan.chosen.values() if after is not None}
        arrangement = plan.arrangement
        self._remoded = {
            path: old for path, old in arrangement.sources.items() if self._before[old].mode != self._after[path].mode
        }
        self._leaving = {*arrangement.removed, *(arrangement.sources[path] for path in arrangement.moved)}
        self._touched = {*self._leaving, *self._remoded.values()}
        self._statuses = {path: _file(inode).status for path, inode in self._before.items()}
        self._staged: dict[str, os.stat_result] = {}
        self._checked = False

    def _names(self, path: str) -> Names:
        return tuple(path[len(self._host.target) :].split("/")[1:])

    def _chmod(self, status: os.stat_result, names: Names, mode: int) -> Step:
        special = status.st_mode & 0o7000 if stat.S_ISDIR(status.st_mode) else 0
        return Step("chmod", mark_of(status), names, names, (stat.S_IMODE(status.st_mode), special | mode & 0o777))

    def _take(self, steps: Sequence[tuple[str, Step]]) -> None:
        for path, step in steps:
            with _blaming(path):
                try:
                    step.take(self._host)
                except OSError as problem:
                    if step.kind == "swap" and problem.errno in renames.UNSUPPORTED:
                        raise _CannotSwap from None
                    raise
            self.journal.taken += 1

    def stage(self, tick: Callable[[], None]) -> None:
        # A folder that the session made writable must be so before anything can be put in it.
        opening = [
            (path, self._chmod(status, self._names(old), status.st_mode | self._after[path].mode & 0o700))
            for path, old in sorted(self._remoded.items(), key=lambda pair: pair[1])
            if stat.S_ISDIR((status := self._statuses[old]).st_mode)
        ]
        with _blaming(self._host.target):
            self.journal.add(sync=False, hidden=self._steps.hidden, steps=[step for _, step in opening])
        self._take(opening)
        for path, names in self._steps.staged.items():
            tick()
            inode = self._after[path]
            with _blaming(path):
                self._staged[path] = stage(self._filesystem, self._host, names, inode, self._heir_of(path), tick)

    def _heir_of(self, path: str) -> Names | None:
        file = self._after[path].host
        if file is not None and file.folder is self._host and file.parent is not None:
            with suppress(OSError):
                return file.names()
        return self._names(path) if path in self._before else None

    def check_before(self) -> None:
        for path in self._touched:
            inode = self._before[path]
            with _blaming(path):
                status = self._host.lstat(self._names(path))
                if status is None or mark_of(status) != self._mark(path):
                    raise NotWritten(path)
                if isinstance(inode.content, HostContent) and not inode.content.is_current(status):
                    raise NotWritten(path)
        self._checked = True

    def _mark(self, path: str) -> Mark:
        content = self._before[path].content
        return content.seen[:3] if isinstance(content, HostContent) else mark_of(self._statuses[path])

    def rename(self) -> None:
        steps = []
        for each in self._steps.renames:
            path = each.item.path
            mark = mark_of(self._staged[path]) if each.item.is_new else self._mark(path)
            into = self._staged[each.into.path] if each.into.is_new else self._folder(each.into.path).status
            steps.append((path, Step(each.kind, mark, each.source, each.target, into=into.st_ino)))
        statuses = {path: self._statuses[old] for path, old in self._remoded.items()}
        statuses |= {path: status for path, status in self._staged.items() if stat.S_ISDIR(status.st_mode)}
        for path in sorted(statuses, reverse=True):
            steps.append((path, self._chmod(statuses[path], self._names(path), self._after[path].mode)))
        with _blaming(self._host.target):
            self._sync({names[:-1] for names in self._steps.staged.values()} | {()})
            self.journal.add(steps=[step for _, step in steps], staged=map(mark_of, self._staged.values()))
        self._take(steps)

    def _sync(self, folders: set[Names]) -> None:
        for names in folders:
            with suppress(PermissionError, FileNotFoundError, NotADirectoryError), self._host.opened(names) as fd:
                os.fsync(fd)

    def check_after(self) -> None:
        """An edit that came between the check and the rename is in what was displaced."""
        removed = self._plan.arrangement.removed
        for path in removed:
            names, content = self._steps.old[path].names(), self._before[path].content
            with _blaming(path):
                if (status := self._host.lstat(names)) is None or mark_of(status) != self._mark(path):
                    raise NotWritten(path)
                if isinstance(content, HostContent) and content.doubtful:
                    with self._host.opened_file(names) as (fd, _):
                        if not content.agrees_with(fd):
                            raise NotWritten(path)
        doomed = {self._steps.old[path].names() for path in removed}
        for path in (path for path in removed if self._before[path].is_dir):
            with _blaming(path), self._host.opened(names := self._steps.old[path].names()) as fd:
                for name in os.listdir(fd):
                    if (*names, name) not in doomed:
                        raise NotWritten(f"{path}/{name}")
        with _blaming(self._host.target):
            self._sync({each.target[:-1] for each in self._steps.renames})

    def removed_marks(self) -> list[Mark]:
        return [self._mark(path) for path in self._plan.arrangement.removed]

    def note_outcome(self, done: bool) -> None:
        """Bring the host's files, as every view knows them, up to date."""
        arrangement = self._plan.arrangement
        if done:
            for path in self._leaving:
                _file(self._before[path]).detach()
            files = {path: _file(self._before[old]) for path, old in arrangement.sources.items()}
            for path in sorted({*arrangement.moved, *arrangement.made}):
                if path not in files:
                    inode = self._after[path]
                    file = files[path] = HostFile(self._host, None, "")
                    file.number = 0 if path in self._plan.copies else inode.ino
                    file.charge = self._plan.charge(path)
                parent = files.get(parent_of(path)) or self._folder(parent_of(path))
                files[path].attach(parent, path.rpartition("/")[2])
        # A rename changes a file's ctime, which would pass for an edit.
        contents = [self._before[path].content for path in self._touched] if self._checked else []
        stamps = {content.seen for content in contents if isinstance(content, HostContent)}
        # Its other hard links have the same stamp, and may have changes that are still to be written.
        contents += [was.content for was in self._plan.view.recalled.values() if isinstance(was, Inode)]
        for content in contents:
            if isinstance(content, HostContent) and content.seen in stamps:
                with suppress(OSError):
                    status = self._host.lstat(content.file.names())
                    if status is not None and mark_of(status) == content.seen[:3]:
                        content.seen = stamp_of(status)

    def _folder(self, path: str) -> HostFile:
        file = self._host.top
        for name in self._names(path):
            file = file.child(name)
        return file


def _file(inode: Inode) -> HostFile:
    assert inode.host is not None
    return inode.host
