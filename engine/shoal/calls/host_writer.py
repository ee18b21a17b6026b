"""When the session that mounted a folder writes to it, and how a call is told what could not be written."""

from __future__ import annotations

from collections.abc import Callable, Collection
from math import inf
from time import monotonic

from shoal.errors import ShoalError
from shoal.kernel import Kernel
from shoal.kernel.inodes import Node
from shoal.state.changes import Changes
from shoal.state.differences import Difference
from shoal.state.selection import Selection
from shoal.state.views import pending_differences
from shoal.state.writeback.writer import Report, Writer, turn_at

# A call that has used up its time still gets this long to write what it did.
_LEAST_SECONDS = 0.4


class HostWriter:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._failing: Collection[str] = ()

    def apply(self, selection: Selection, reviewed: Changes | None, folder: Node) -> list[Difference]:
        report = self._write(("overlay", "rw"), folder, inf, lambda writer: writer.write_all(selection, reviewed))
        if problem := report.problem():
            raise problem
        return list(report.written)

    def sync(self, folder: Node, seconds: float = inf) -> Report:
        """Bring the `rw` mounts up to date. `is_news` is false if only what failed before has failed again."""
        try:
            report = self._write(("rw",), folder, monotonic() + max(seconds, _LEAST_SECONDS), Writer.write_what_can_be)
        except ShoalError as problem:
            report = Report(notes=[str(problem)])
        others = report.conflicts or report.refusals or report.notes or report.out_of_time
        report.is_news = bool(others or report.failures.keys() - set(self._failing))
        self._failing = report.failures
        return report

    def _write(self, modes: Collection[str], folder: Node, deadline: float, how: Callable[[Writer], None]) -> Report:
        filesystem = self._kernel.filesystem
        now = filesystem.at(filesystem.state())
        hosts = [view.host for view in now.mounts.views if view.host.mode in modes and pending_differences(now, view)]
        if not hosts:
            return Report()
        with turn_at(hosts, deadline), filesystem.lock:
            writer = Writer(filesystem, hosts, [folder, *self._kernel.nodes_in_use()], deadline)
            how(writer)
            filesystem.replace(writer.state)
        return writer.report
