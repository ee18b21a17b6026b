"""When the session that mounted a folder writes to it, and how it reports what it could not write."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from shoal.calls.result import Result
from shoal.errors import ShoalError
from shoal.kernel.mounts import HostFolder
from shoal.state.entries import conflict
from shoal.state.writeback import Plan

if TYPE_CHECKING:
    from shoal.api.session import Session


class HostWriter:
    def __init__(self, hosts: Sequence[HostFolder]) -> None:
        self._writes_through = any(host.mode == "rw" for host in hosts)

    def apply(self, session: Session) -> None:
        _write(session, ("overlay", "rw"), all_or_nothing=True)

    def sync(self, session: Session, result: Result | None) -> bytes:
        if not self._writes_through:
            return b""
        try:
            plan = _write(session, ("rw",), all_or_nothing=False)
            if result is not None:
                result.denied |= bool(plan.refusals)
            _check(plan)
        except ShoalError as problem:
            if result is None:
                raise
            added = f"shoal: {problem}\n".encode("utf-8", "surrogateescape")
            result.stderr_bytes += added
            result.exit_code = result.exit_code or 1
            return added
        return b""


def _write(session: Session, modes: tuple[str, ...], *, all_or_nothing: bool) -> Plan:
    filesystem = session._kernel.filesystem
    with filesystem.lock:
        overlays, current = session._overlays, session._frozen(filesystem.state())
        if overlays is None or current.state() is overlays.applied:
            return Plan([], [], {})
        plan = overlays.plan(current, modes)
        if all_or_nothing:
            _check(plan)
        session._overlays = overlays.written(current, plan, modes)
        return plan


def _check(plan: Plan) -> None:
    refused = "; ".join(f"{path}, since {reason}" for path, reason in list(plan.refusals.items())[:10])
    if plan.conflicts:
        also = f"refused to write {refused}; and " if refused else ""
        raise conflict(f"{also}not written to the host, which changed them meanwhile", plan.conflicts)
    if refused:
        raise ShoalError(f"refused to write to the host: {refused}")
