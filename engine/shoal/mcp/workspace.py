"""What one MCP server holds: its session, its forks and snapshots, and a tool for each session."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from shoal.api.session import Session
from shoal.errors import ShoalError
from shoal.kernel.mounts import Mount
from shoal.mcp.traffic import Traffic
from shoal.state.changes import Changes
from shoal.state.snapshot import Snapshot
from shoal.text.excerpts import excerpt, listing
from shoal.text.printable import printable, quoted
from shoal.tool import ApprovalRequest, BashTool, ToolResult
from shoal.tool.approvals import Ask
from shoal.tool.invocation import Direct

MOST_FORKS, MOST_SNAPSHOTS = 32, 256
_APPROVAL_LINES, _APPROVAL_CHARACTERS = 1000, 50_000


@dataclass(slots=True)
class ToolCall:
    """One tool call, on its own thread. `question` gives the server text for the user, and a place for the answer."""

    arguments: dict[str, Any]
    session_name: str
    tool: BashTool
    session: Session
    workspace: Workspace
    question: Callable[[str, Future[str]], None]
    on_update: Callable[[dict[str, Any]], None]
    cancel: threading.Event = field(default_factory=threading.Event)
    unsaid: str = ""  # what the command's line leaves out, such as its input, for whoever approves it

    def ask(self, text: str) -> str:
        self.question(text, answer := Future[str]())
        with self.workspace.traffic.waiting(self.cancel):
            while not wait([answer], 0.05).done:
                if self.cancel.is_set():
                    return "deny"
        return answer.result()

    def confirm(self, what: str, detail: str = "") -> None:
        """For what does not go through `BashTool`, and so has no rule that could cover it."""
        if self.workspace.ask == "off" and self.workspace.rules:
            raise ShoalError(f"The allowlist does not cover this: {what}.")
        if self.workspace.ask != "off" and self.ask(f"Allow this: {what}?\n{quoted(detail)}") == "deny":
            raise ShoalError("The user did not approve this.")

    def run(self, shown: str, direct: Direct, *, atomic: bool = False) -> ToolResult:
        if any("\0" in word for word in direct.args):
            raise ValueError("An argument cannot hold a NUL character.")
        arguments = {"command": shown, "timeout": self.arguments.get("timeout")}
        return self.tool._execute(arguments, None, self.cancel, self.on_update, direct, atomic)  # noqa: SLF001

    @contextmanager
    def holding(self, lock: threading.Lock) -> Iterator[None]:
        with self.workspace.traffic.waiting(self.cancel):
            while not lock.acquire(timeout=0.05):
                if self.cancel.is_set():
                    raise ShoalError("The call was cancelled before it ran.")
        try:
            yield
        finally:
            lock.release()


CURRENT: ContextVar[ToolCall] = ContextVar("shoal_mcp_request")


def for_approval(changes: Changes) -> str:
    return f"{listing(changes.to_dict())}\n{excerpt(changes.patch(), _APPROVAL_LINES, _APPROVAL_CHARACTERS)}"


def _approve(request: ApprovalRequest) -> str:
    current = CURRENT.get()
    lines = ["Run this command?" if request.changes is None else "Keep what this command changed?"]
    lines += [quoted(request.command), printable(request.analysis.risk_text)]
    if detail := current.unsaid if request.changes is None else for_approval(request.changes):
        lines.append(quoted(detail))
    return current.ask("\n".join(lines))


class Workspace:
    def __init__(
        self,
        session: Session,
        mounts: Sequence[Mount],
        ask: Ask,
        rules: Sequence[str],
        timeout: float | None,
        scratch: Sequence[str],
    ) -> None:
        self.session, self.mounts, self.ask, self.rules = session, mounts, ask, rules
        self.traffic = Traffic()  # on the main session, which alone meets the host
        self._timeout, self._scratch = timeout, scratch
        self.editing: dict[str, threading.Lock] = {}
        self.snapshots: dict[str, Snapshot] = {}
        self.tools: dict[str, BashTool] = {}
        self.add("main", session)

    @property
    def guarded(self) -> bool:
        """Whether `ToolCall.confirm` has anything to do."""
        return self.ask != "off" or bool(self.rules)

    def refresh_if_idle(self) -> None:
        """For what must not wait behind a running command, which saw the host as it was when it began."""
        self.traffic.if_idle(self.session.refresh)

    def add(self, name: str, session: Session) -> None:
        self.editing.setdefault(name, threading.Lock())
        self.tools[name] = BashTool(
            session,
            security="allowlist" if self.rules or self.ask == "on-miss" else "full",
            ask=self.ask,
            allowlist=self.rules,
            approve=_approve,
            timeout=self._timeout,
            scratch=self._scratch,
        )

    def tool(self, name: str) -> BashTool:
        if name not in self.tools:
            raise ValueError(f"There is no session {name!r}. The sessions are: {', '.join(self.tools)}.")
        return self.tools[name]

    def snapshot(self, name: str) -> Snapshot:
        if name not in self.snapshots:
            raise ValueError(
                f"There is no snapshot {name!r}. The snapshots are: {', '.join(self.snapshots) or 'none'}."
            )
        return self.snapshots[name]

    def close(self) -> None:
        for tool in self.tools.values():
            tool.close()
