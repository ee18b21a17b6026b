"""What one MCP server holds: its session, its forks and snapshots, and a tool for each session."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from shoal.api.session import Session
from shoal.errors import ShoalError
from shoal.state.snapshot import Snapshot
from shoal.text.printable import printable, quoted
from shoal.tool import ApprovalRequest, BashTool, ToolResult
from shoal.tool.approvals import Ask
from shoal.tool.invocation import Direct

MOST_FORKS, MOST_SNAPSHOTS = 32, 256


@dataclass(slots=True)
class Request:
    """One tool call, on its own thread. `question` gives the server text for the user, and a place for the answer."""

    arguments: dict[str, Any]
    tool: BashTool
    session: Session
    workspace: Workspace
    question: Callable[[str, Future[str]], None]
    on_update: Callable[[dict[str, Any]], None]
    cancel: threading.Event = field(default_factory=threading.Event)

    def ask(self, text: str) -> str:
        self.question(text, answer := Future[str]())
        while not wait([answer], 0.05).done:
            if self.cancel.is_set():
                return "deny"
        return answer.result()

    def confirm(self, what: str, detail: str = "") -> None:
        """For what does not go through `BashTool`, and so has no rule that could cover it."""
        if self.workspace.ask == "off" and self.workspace.rules:
            raise ShoalError(f"The allowlist does not cover this: {what}.")
        if self.workspace.ask != "off" and self.ask(f"Allow this: {what}?\n{quoted(detail, most_lines=200)}") == "deny":
            raise ShoalError("The user did not approve this.")

    def run(self, shown: str, direct: Direct) -> ToolResult:
        if any("\0" in word for word in direct.args):
            raise ValueError("An argument cannot hold a NUL character.")
        arguments = {"command": shown, "timeout": self.arguments.get("timeout")}
        return self.tool._execute(arguments, None, self.cancel, self.on_update, direct)


CURRENT: ContextVar[Request] = ContextVar("shoal_mcp_request")


def _approve(request: ApprovalRequest) -> str:
    lines = ["Run this command?" if request.changes is None else "Keep what this command changed?"]
    lines += [quoted(request.command), printable(request.analysis.risk_text)]
    if request.changes is not None:
        listed = [f"{verb} {printable(path)}" for verb, paths in request.changes.to_dict().items() for path in paths]
        lines += [quoted("\n".join(listed), most_lines=100), quoted(request.changes.patch()[:50_000], most_lines=300)]
    return CURRENT.get().ask("\n".join(lines))


class Workspace:
    def __init__(self, session: Session, ask: Ask, rules: Sequence[str], timeout: float | None) -> None:
        self.session, self.ask, self.rules, self._timeout = session, ask, rules, timeout
        self.snapshots: dict[str, Snapshot] = {}
        self.tools: dict[str, BashTool] = {}
        self.add("main", session)

    def add(self, name: str, session: Session) -> None:
        self.tools[name] = BashTool(
            session,
            security="allowlist" if self.rules or self.ask == "on-miss" else "full",
            ask=self.ask,
            allowlist=self.rules,
            approve=_approve,
            timeout=self._timeout,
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
