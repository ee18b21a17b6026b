"""Reporting one call to a runtime's `on_event` and `on_log`."""

from __future__ import annotations

import os
from functools import partial
from time import time
from typing import TYPE_CHECKING

from shoal.kernel.redaction import Redactor
from shoal.kernel.trace import Tracer

if TYPE_CHECKING:
    from shoal.calls.execution import Execution
    from shoal.calls.output import Output
    from shoal.calls.result import Result

_LOGGED_CHARACTERS = 1 << 16


class Observer:
    """Logs are redacted unless the trace is "raw"."""

    def __init__(self, execution: Execution) -> None:
        session = execution.session
        runtime = session._runtime
        self._ids = {"session_id": execution.owner.id, "execution_id": os.urandom(8).hex()}
        self._log = None if runtime._on_log is None else partial(execution.deliver, runtime._on_log)
        self._redactor = None if runtime._trace == "raw" else Redactor()
        if self._redactor is not None:
            self._redactor.learn({**session._shell.environment(), **(execution.env or {})})
        script = self._safe(execution.script)
        self.tracer = None
        if runtime._trace != "off":
            deliver = None if runtime._on_event is None else partial(execution.deliver, runtime._on_event)
            self.tracer = Tracer(self._ids["session_id"], self._ids["execution_id"], deliver, self._redactor)
        self._report("start", script=script)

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
