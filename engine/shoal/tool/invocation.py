"""One call of the tool, as the parts that decide, run and report it all see it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import time
from typing import Any, Literal, NamedTuple

from shoal.calls.callbacks import notify
from shoal.policy import Analysis
from shoal.tool.backend import Backend

Listener = Callable[[dict[str, Any]], object]


class Direct(NamedTuple):
    """A fixed script of ours, run with arguments and input that are never parsed as bash."""

    script: str
    args: tuple[str, ...]
    input: bytes = b""
    cell: Literal["next", "fresh"] | None = None  # then `script` is Python, and runs as a cell


@dataclass(slots=True, kw_only=True)
class Invocation:
    id: str
    command: str
    description: str | None
    timeout: float | None
    analysis: Analysis
    backend: Backend
    escalated: bool
    cancels: Sequence[threading.Event]
    listeners: Sequence[Listener]
    direct: Direct | None = None  # then `command` is only what is shown and analysed
    atomic: bool = False  # it runs in a fork, which is adopted in one step if it succeeds

    @property
    def cancelled(self) -> bool:
        return any(event.is_set() for event in self.cancels)

    def emit(self, type: str, **fields: Any) -> None:
        for listener in self.listeners:
            notify(listener, {"type": type, "at": time(), "call_id": self.id, **fields})

    def details(self) -> dict[str, Any]:
        return {
            "call_id": self.id,
            "command": self.command,
            "backend": self.backend.id,
            "kind": self.analysis.kind,
            "reasons": list(dict.fromkeys(reason.code for reason in self.analysis.reasons)),
            "exit_code": None,
            "task_id": None,
            "output_path": None,
        }
