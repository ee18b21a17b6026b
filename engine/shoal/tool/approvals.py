"""Who may run what: the security mode, the allowlist and the approver. Whatever goes wrong here denies."""

from __future__ import annotations

import asyncio
import inspect
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass
from time import time
from typing import Any, Literal

from shoal.api.review import paths_of
from shoal.policy import Allowlist, Analysis
from shoal.state.changes import Changes
from shoal.text.ignore_rules import IgnoreRules
from shoal.tool.invocation import Invocation
from shoal.tool.sandbox import LOOP

Security = Literal["deny", "allowlist", "full"]
Ask = Literal["off", "on-miss", "always", "on-change"]
Approver = Callable[["ApprovalRequest"], str | Awaitable[str]]
_AUDIT_RECORDS = 10_000


@dataclass(frozen=True, slots=True, kw_only=True)
class ApprovalRequest:
    """With `changes`, the command has run in a fork, and would keep those. `cancel` is set if the call ends."""

    command: str
    analysis: Analysis
    cancel: threading.Event
    reason: str
    changes: Changes | None = None
    description: str | None = None
    call_id: str | None = None
    sandboxed: bool = True


class Gate:
    def __init__(
        self, security: Security, ask: Ask, rules: Iterable[str], approve: Approver | None, scratch: Iterable[str]
    ) -> None:
        if security not in ("deny", "allowlist", "full"):
            raise ValueError(f"security must be 'deny', 'allowlist' or 'full', not {security!r}")
        if ask not in ("off", "on-miss", "always", "on-change"):
            raise ValueError(f"ask must be 'off', 'on-miss', 'always' or 'on-change', not {ask!r}")
        if approve is not None and not callable(approve):
            raise TypeError(f"approve must be a function, not {type(approve).__name__}")
        patterns = list(scratch)
        if isinstance(scratch, str) or not all(isinstance(pattern, str) for pattern in patterns):
            raise TypeError(f"scratch must be a list of patterns, not {scratch!r:.60}")
        self._scratch = IgnoreRules(patterns)
        self.security, self.ask, self._approve = security, ask, approve
        self.allowlist = Allowlist(rules)
        # What was approved for the sandbox says nothing about the host.
        self._host_allowlist = Allowlist(self.allowlist)
        self.audit: deque[dict[str, Any]] = deque(maxlen=_AUDIT_RECORDS)

    def _rules(self, call: Invocation) -> Allowlist:
        return self._host_allowlist if call.escalated else self.allowlist

    def covers(self, call: Invocation) -> bool:
        return self._rules(call).covers(call.command)

    def only_scratch(self, changes: Changes) -> bool:
        paths = paths_of(changes)
        # `Changes` does not tell an empty folder from a file, and taking it for a file errs towards asking.
        # So does giving up on a very deep path, which costs the square of its depth to match.
        return bool(paths) and all(
            path.count("/") <= 64 and self._scratch.covers(path.split("/")[1:], False) for path in paths
        )

    def record(self, call: Invocation, decision: str, reason: str, rules: Iterable[str] = ()) -> str | None:
        """Returns the reason if the decision is to deny, as do all the methods that decide."""
        allowed = decision != "deny"
        self.audit.append(
            {
                "at": time(),
                "call_id": call.id,
                "command": call.command[:10_000],
                "backend": call.backend.id,
                "kind": call.analysis.kind,
                "allowed": allowed,
                "decision": decision,
                "reason": reason,
                "rules_added": list(rules),
            }
        )
        if not allowed:
            call.emit("permission.denied", command=call.command, reason=reason)
        return None if allowed else reason

    def admit(self, call: Invocation, because: str = "it cannot be tried in a fork first") -> str | None:
        """Decide before anything runs."""
        if self.security == "deny":
            return self.record(
                call, "deny", "security is 'deny', so nothing runs until the harness chooses another mode"
            )
        if self.ask == "always":
            return self.request(call, "every command needs approval")
        if self.security == "full" and self.ask != "on-change":
            return self.record(call, "allow", "security is 'full'")
        gap = self._rules(call).why_not(call.command)
        if gap is None:
            return self.record(call, "allow", "the allowlist covers it")
        if self.ask == "off":
            return self.record(call, "deny", f"it is not on the allowlist: {gap}")
        return self.request(call, because if self.ask == "on-change" else gap)

    def request(self, call: Invocation, reason: str, changes: Changes | None = None) -> str | None:
        if self._approve is None:
            return self.record(call, "deny", f"it needs approval ({reason}), and there is no approver")
        request = ApprovalRequest(
            command=call.command,
            analysis=call.analysis,
            cancel=threading.Event(),
            reason=reason,
            changes=changes,
            description=call.description,
            call_id=call.id,
            sandboxed=call.backend.capabilities.sandboxed,
        )
        call.emit(
            "permission.requested", command=call.command, reason=reason, changes=changes.to_dict() if changes else None
        )
        answer, outcome = _consult(self._approve, request, call)
        call.emit("permission.resolved", command=call.command, decision=answer)
        return self.record(
            call, answer, outcome, self._rules(call).remember(call.command) if answer == "allow-always" else ()
        )


def _consult(approve: Approver, request: ApprovalRequest, call: Invocation) -> tuple[str, str]:
    """The approver gets a thread, so that a cancelled call need not wait for a person."""
    future: Future[object] = Future()
    loop = LOOP.get()

    async def awaited(pending: Awaitable[str]) -> str | None:
        task = asyncio.ensure_future(pending)
        while not task.done() and not request.cancel.is_set():
            await asyncio.wait([task], timeout=0.05)
        return None if task.cancel() else task.result()

    def ask() -> None:
        try:
            answer: object = approve(request)
            if inspect.isawaitable(answer):
                waiting = awaited(answer)
                answer = (
                    asyncio.run(waiting) if loop is None else asyncio.run_coroutine_threadsafe(waiting, loop).result()
                )
            future.set_result(answer)
        except BaseException as problem:
            future.set_exception(problem)

    thread = threading.Thread(target=copy_context().run, args=(ask,), name="shoal-approval", daemon=True)
    thread.start()
    try:
        while not call.cancelled and not future.done():
            wait([future], 0.02)
    finally:
        if call.cancelled or not future.done():
            request.cancel.set()
    with suppress(RuntimeError):
        thread.join(0.1)
    if request.cancel.is_set():
        return "deny", "the request for approval was cancelled"
    if (problem := future.exception()) is not None:
        return "deny", f"the approver failed ({type(problem).__name__})"
    if (answer := future.result()) in ("allow-once", "allow-always"):
        return str(answer), "the approver allowed it"
    return (
        "deny",
        "the approver refused it" if answer == "deny" else f"the approver's answer, {answer!r:.40}, is not one",
    )
