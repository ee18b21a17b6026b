"""Reporting one call to a runtime's `on_event` and `on_log`."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from time import time

from shoal.calls.output import Output
from shoal.calls.request import Request
from shoal.calls.result import Result
from shoal.calls.services import Listeners
from shoal.kernel.redaction import Redactor
from shoal.kernel.trace import Tracer
from shoal.shell import ShellState

_LOGGED_CHARACTERS = 1 << 16


class Observer:
    """Logs are redacted unless the trace is "raw"."""

    def __init__(
        self, listeners: Listeners, session_id: str, request: Request, shell: ShellState, deliver: Callable[..., None]
    ) -> None:
        trace, on_event, on_log = listeners
        self._ids = {"session_id": session_id, "execution_id": os.urandom(8).hex()}
        self._log = on_log and partial(deliver, on_log)
        self._redactor = None if trace == "raw" else Redactor()
        if self._redactor is not None:
            self._redactor.learn({**shell.environment(), **(request.env or {})})
        self.tracer = None
        if trace != "off":
            self.tracer = Tracer(
                session_id, self._ids["execution_id"], on_event and partial(deliver, on_event), self._redactor
            )
        self._report("start", script=self._safe(request.script))

    def _safe(self, text: str) -> str:
        text = text[:_LOGGED_CHARACTERS]
        return text if self._redactor is None else self._redactor.text(text)

    def _report(self, kind: str, **details: object) -> None:
        if self._log is not None:
            self._log({"kind": kind, "at": time(), **self._ids, **details})

    def output(self, output: Output) -> None:
        if self._log is not None:
            text = self._safe(output.data[: 4 * _LOGGED_CHARACTERS].decode("utf-8", "replace"))
            self._report("output", stream=output.stream, size=len(output.data), text=text)

    def end(self, result: Result) -> None:
        self._report(
            "end", exit_code=result.exit_code, duration=result.duration, limit=result.limit, denied=result.denied
        )
