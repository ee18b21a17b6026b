"""Writing a session's mounts to the host, and saying truly what was written."""

from __future__ import annotations

import fcntl
import logging
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from time import monotonic, sleep

from shoal.errors import ConflictError, ShoalError
from shoal.kernel.filesystem import FileSystem, State
from shoal.kernel.host_content import HostContent
from shoal.kernel.host_files import HostFolder
from shoal.kernel.inodes import Node
from shoal.kernel.mount_table import MountTable
from shoal.state.changes import Changes, unreviewed
from shoal.state.differences import Difference, Side, parent_of
from shoal.state.merging import conflict, listed
from shoal.state.selection import Selection
from shoal.state.views import pending_differences, pending_entries, refreshed, renewed, scope_of
from shoal.state.writeback.commit import NotUndone, NotWritten, commit
from shoal.state.writeback.journal import NAME, Journal
from shoal.state.writeback.plan import MountPlan, Plan, Planner

_LOCK_SECONDS = 30
_MOST_TRIES = 5
_SECONDS_FOR_OLDER_VIEWS = 1


class OutOfTime(Exception):
    pass


@dataclass(slots=True)
class Report:
    """`held` is all that was asked for and not written. `failures` has the host's reason, by path."""

    written: Sequence[Difference] = ()
    held: Collection[str] = ()
    conflicts: set[str] = field(default_factory=set)
    refusals: dict[str, str] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    out_of_time: bool = False
    in_doubt: bool = False

    def problem(self) -> ShoalError | None:
        def with_reasons(reasons: dict[str, str], joint: str) -> str:
            more = f"; and {len(reasons) - 10} more" if len(reasons) > 10 else ""
            return "; ".join(f"{path}{joint}{reason}" for path, reason in list(reasons.items())[:10]) + more

        parts = [
            self.refusals and f"refused to write to the host: {with_reasons(self.refusals, ', since ')}",
            self.conflicts and f"not written to the host, which changed them meanwhile: {listed(self.conflicts)}",
            self.failures and f"cannot write to the host: {with_reasons(self.failures, ': ')}",
            self.out_of_time and "there was no time left to write to the host (raise Limits.timeout)",
            *self.notes,
        ]
        if not any(parts):
            return None
        along = set(self.held) - {*self.conflicts, *self.refusals, *self.failures}
        if self.in_doubt:
            parts.append("a part may have been written, which the next use of the mount will undo")
        elif not self.written:
            parts.append("nothing was written")
        else:
            parts += [along and f"held back with them: {listed(along)}", "all else was written"]
        message = "; ".join(part for part in parts if isinstance(part, str) and part)
        return ConflictError(message, sorted(self.conflicts)) if self.conflicts else ShoalError(message)


def recover(host: HostFolder) -> None:
    """Undo or tidy a write that was cut short, unless its process is still at work."""
    with suppress(OSError, OutOfTime):
        if host.lstat((NAME,)) is not None:
            with _locked(host, 0):
                _recover(host)


def _recover(host: HostFolder) -> None:
    if (journal := Journal.left_in(host)) is not None:
        outcome = "finished" if journal.stands else "undone"
        kept = journal.settle(last_try=True)
        also = f"; kept {listed(kept)}, which might otherwise have been lost" if kept else ""
        logging.getLogger("shoal").warning("shoal: an interrupted write to %s has been %s%s", host.root, outcome, also)


@contextmanager
def _locked(host: HostFolder, deadline: float) -> Iterator[None]:
    """One writer at a time for each host folder, in any process."""
    with host.opened(()) as fd:
        while True:
            try:
                fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if monotonic() >= deadline:
                    raise OutOfTime from None
                sleep(0.005)
                continue
            except OSError:  # NFS cannot lock a folder, and the journal's name is then the only lock
                pass
            break
        yield


@contextmanager
def turn_at(hosts: Collection[HostFolder], deadline: float) -> Iterator[None]:
    """Hold the host folders, each cleared of any interrupted write."""
    with ExitStack() as stack:
        for _, host in sorted({host.root: host for host in hosts}.items()):
            try:
                stack.enter_context(_locked(host, min(deadline, monotonic() + _LOCK_SECONDS)))
                _recover(host)
            except OutOfTime:
                raise ShoalError(f"another process is writing to {host.target}") from None
            except OSError as problem:
                raise ShoalError(f"cannot write to {host.target}: {problem.strerror}") from None
        yield


class Writer:
    """One write of these mounts. The caller holds `turn_at` them, and takes `state` afterwards."""

    def __init__(
        self, filesystem: FileSystem, hosts: Collection[HostFolder], in_use: Collection[Node], deadline: float
    ) -> None:
        self.state = filesystem.state()
        self.report = Report()
        self._filesystem = filesystem.at(refreshed(filesystem, hosts, in_use))
        self._views = [view for view in self._filesystem.mounts.views if view.host in hosts]
        self._in_use = in_use
        self._deadline = deadline

    def write_all(self, selection: Selection, reviewed: Changes | None) -> None:
        """Everything that is selected, or nothing."""
        plan = Planner(self._filesystem, self._views, selection).plan()
        self.report.conflicts, self.report.refusals = set(plan.conflicts), dict(plan.refusals)
        if plan.conflicts or plan.refusals:
            return
        if reviewed is not None and (others := unreviewed(reviewed, self._filesystem, plan.changes)):
            raise conflict("nothing was written, since these are no longer as they were reviewed", others)
        if self._attempt(plan):
            self._advance(plan, dropped=())

    def write_what_can_be(self) -> None:
        """What is refused or in conflict is dropped, so that the session sees the host. What fails stays pending."""
        report, planning = self.report, Planner(self._filesystem, self._views, None)
        for _ in range(_MOST_TRIES):
            failed = {*report.conflicts, *report.failures}
            plan = planning.plan(failed)
            report.conflicts |= set(plan.conflicts)
            report.refusals, report.held = dict(plan.refusals), [each.path for each in plan.held]
            if self._attempt(plan):
                report.failures = {path: why for path, why in report.failures.items() if path in plan.left}
                self._advance(plan, dropped=() if report.failures else plan.left)
                return
            if report.out_of_time or report.in_doubt or {*report.conflicts, *report.failures} <= failed:
                return

    def _tick(self) -> None:
        if monotonic() > self._deadline:
            raise OutOfTime

    def _attempt(self, plan: Plan) -> bool:
        report, busy = (
            self.report,
            [each for each in plan.mounts if any(path in each.chosen for path, _, _ in plan.changes)],
        )
        try:
            if busy:
                self._keep_the_past(busy)
                commit(self._filesystem, busy, self._tick, report.notes)
        except NotWritten as failure:
            if failure.cause is None:
                report.conflicts.add(failure.path)
            else:
                report.failures[failure.path] = failure.cause.strerror or str(failure.cause)
        except NotUndone as failure:
            report.in_doubt = True
            report.notes.append(f"a write to the host failed, and could not be undone: {failure}")
        except OutOfTime:
            report.out_of_time = True
        else:
            report.written = plan.changes
            self._record(busy)
            for each in plan.mounts:
                if each.view.host.mode == "rw":
                    _set_times(each)
            return True
        return False

    def _keep_the_past(self, plans: Sequence[MountPlan]) -> None:
        """Snapshots and forks go on showing the old files, so those are read now, as far as time and room allow."""
        filesystem = self._filesystem
        until = monotonic() + (self._deadline - monotonic()) / 2
        for plan in plans:
            for path in plan.arrangement.removed:
                inode = plan.chosen[path].before
                if inode is not None and isinstance(inode.content, HostContent) and monotonic() < until:
                    assert inode.host is not None
                    if filesystem.can_spare(min(inode.size, inode.host.status.st_blocks * 512)):
                        with suppress(OSError):
                            filesystem.loaded(inode)
        until = min(until, monotonic() + _SECONDS_FOR_OLDER_VIEWS)
        for table in self._other_tables():
            for plan in plans:
                view = table.view_of(plan.view.host.target)
                assert view is not None
                side = Side(filesystem.at(view.base), scope_of(table, view))
                for path in plan.chosen:
                    if path not in table.written and monotonic() < until:
                        with suppress(ShoalError):
                            if (
                                side.lookup(path) is None
                                and (folder := side.lookup(parent_of(path)))
                                and folder.listing
                            ):
                                folder.listing.pin(path.rpartition("/")[2])

    def _other_tables(self) -> list[MountTable]:
        mounts = self._filesystem.mounts
        return [table for table in list(mounts.family or ()) if table is not mounts]

    def _record(self, plans: Sequence[MountPlan]) -> None:
        changed: dict[str, Difference] = {}
        for plan in plans:
            for path, before, after in plan.chosen.values():
                stays = plan.arrangement.sources.get(path) == path and parent_of(path) not in changed
                if not (stays and before and after and before.mode == after.mode):
                    changed[path] = plan.chosen[path]
        for table in self._other_tables():
            for path, before, after in changed.values():
                table.written[path] = table.written.get(path, (before,))[0], after

    def _advance(self, plan: Plan, dropped: Collection[str]) -> None:
        # If the host cannot be looked at now, the next write will find that it has these changes already.
        with suppress(ShoalError):
            self.state = self._state_after(plan, dropped)

    def _state_after(self, plan: Plan, dropped: Collection[str]) -> State:
        filesystem, entries = self._filesystem, {}
        used, names = filesystem.used, filesystem.names
        for each in plan.mounts:
            # Times alone are written under rw, and stay in the session under an overlay.
            keeps_times, pending = each.view.host.mode == "overlay", pending_entries(filesystem, each.view)
            waiting = {entry.path for entry in pending if entry.path in plan.left and entry.path not in dropped}
            found = pending_differences(filesystem, each.view)
            carried = _in_waiting_folders(found, waiting) & each.chosen.keys()
            entries[each.view.top] = [
                entry._replace(was=None) if entry.path in carried else entry
                for entry in pending
                if entry.path in waiting or entry.path in carried or (entry.incidental and keeps_times)
            ]
            over = [one for one in found if one.path not in waiting and one.path not in carried]
            more_bytes, more_names = _change_of_charge(each, over)
            used, names = used + more_bytes, names + more_names
        return renewed(filesystem, entries, self._in_use)._replace(used=max(used, 0), names=max(names, 0))


def _in_waiting_folders(found: Sequence[Difference], waiting: Collection[str]) -> set[str]:
    """The session's files in folders that have yet to take the place of the host's. What is written there lands in the
    host's folder, so the session's own must go on holding it too.
    """
    folders: set[str] = set()
    inside: set[str] = set()
    for path, before, after in found:
        if after is not None and parent_of(path) in folders:
            folders.add(path)
            inside.add(path)
        elif path in waiting and before and after and after.is_dir and before.host is not after.host:
            folders.add(path)
    return inside


def _change_of_charge(plan: MountPlan, over: Sequence[Difference]) -> tuple[int, int]:
    """Changes that are `over` stop counting against the limits. What they put on the host counts until removed."""
    befores = [each.before for each in over if each.before is not None]
    afters = {each.after.node: each.after for each in over if each.after is not None}.values()
    removed = [before for path in plan.arrangement.removed if (before := plan.chosen[path].before) is not None]
    used = sum(map(plan.charge, plan.arrangement.made)) + sum(inode.content.footprint for inode in befores)
    used -= sum(inode.content.footprint for inode in (*afters, *removed))
    names = len(plan.arrangement.made) - sum(
        inode.host is not None and inode.host.charge is not None for inode in removed
    )
    return used, names - sum(len(inode.links) - (inode.host is not None) for inode in afters)


def _set_times(plan: MountPlan) -> None:
    """For the files that were only touched."""
    host = plan.view.host
    for path, old in plan.arrangement.sources.items():
        before, after = plan.chosen[old].before, plan.chosen[path].after
        if before is not None and after is not None and after.is_file and before.mtime_ns != after.mtime_ns:
            with suppress(OSError), host.opened_file(path[len(host.target) + 1 :].split("/")) as (fd, _):
                os.utime(fd, ns=(after.atime_ns, after.mtime_ns))
