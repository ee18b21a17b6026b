"""When the session that mounted a folder writes to it, and how a call is told what could not be written."""

from __future__ import annotations

from collections.abc import Callable, Collection
from math import inf
from time import monotonic

from shoal.calls.result import Result
from shoal.errors import ShoalError
from shoal.kernel import Kernel
from shoal.kernel.inodes import Node
from shoal.state.changes import Changes
from shoal.state.selection import Selection
from shoal.state.value import Context, SessionState
from shoal.state.views import fetch_lazy, pending_differences, refreshed
from shoal.state.writeback.plan import Planner
from shoal.state.writeback.writer import Report, Writer, turn_at
from shoal.text.codec import encode

# A call that has used up its time still gets this long to write what it did.
_LEAST_SECONDS = 0.4


def pending(state: SessionState, selection: Selection) -> Changes:
    now = state.filesystem()
    now = now.at(refreshed(now, [view.host for view in now.mounts.views], ()))
    return Changes(now, Planner(now, now.mounts.views, selection).wanted(), state.context.root)


class HostWriter:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._failing: Collection[str] = ()

    def apply(self, context: Context, selection: Selection, reviewed: Changes | None) -> Changes:
        if not isinstance(reviewed, Changes | None):
            raise TypeError(f"reviewed must be what pending() returned, not a {type(reviewed).__name__}")
        report = self._write(
            ("overlay", "rw"), context.folder, inf, lambda writer: writer.write_all(selection, reviewed)
        )
        if problem := report.problem():
            raise problem
        return Changes(self._kernel.filesystem, report.written, context.root)

    def sync(self, folder: Node, result: Result | None, seconds: float) -> bytes:
        try:
            report = self._write(("rw",), folder, monotonic() + max(seconds, _LEAST_SECONDS), Writer.write_what_can_be)
        except ShoalError as failure:
            report = Report(notes=[str(failure)])
        others = report.conflicts or report.refusals or report.notes or report.out_of_time
        is_news = bool(others or report.failures.keys() - set(self._failing))
        self._failing = report.failures
        if (problem := report.problem()) is not None and result is None and is_news:
            raise problem
        if problem is None or result is None:
            return b""
        result.stderr_bytes += (added := encode(f"shoal: {problem}\n"))
        result.denied |= bool(report.refusals)
        result.exit_code = result.exit_code or int(is_news)
        if report.out_of_time:
            result.exit_code, result.limit = 124, "timeout"
        return added

    def _write(self, modes: Collection[str], folder: Node, deadline: float, how: Callable[[Writer], None]) -> Report:
        filesystem = self._kernel.filesystem
        now = filesystem.at(filesystem.state())
        hosts = [view.host for view in now.mounts.views if view.host.mode in modes and pending_differences(now, view)]
        if not hosts:
            return Report()
        fetch_lazy(filesystem, hosts, added_too=True)
        with turn_at(hosts, deadline), filesystem.lock:
            writer = Writer(filesystem, hosts, [folder, *self._kernel.nodes_in_use()], deadline)
            how(writer)
            filesystem.replace(writer.state)
        return writer.report
