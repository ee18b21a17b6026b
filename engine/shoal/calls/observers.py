"""Reporting one call to a runtime's `on_event` and `on_log`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from functools import partial
from itertools import filterfalse, islice
from time import time

from shoal.calls.logged_output import LOGGED_CHARACTERS, LoggedOutput
from shoal.calls.output import Output
from shoal.calls.request import Request
from shoal.calls.result import Result
from shoal.calls.services import Listeners
from shoal.kernel.redaction import MOST_VARIABLES, Redactor
from shoal.kernel.trace import Tracer
from shoal.shell import ShellState
from shoal.shell.variables.table import Variable, Variables


class Observer:
    """Logs are redacted unless the trace is "raw"."""

    def __init__(
        self, listeners: Listeners, session_id: str, request: Request, shell: ShellState, deliver: Callable[..., None]
    ) -> None:
        trace, on_event, on_log = listeners
        self._ids = {"session_id": session_id, "execution_id": os.urandom(8).hex()}
        self._log = on_log and partial(deliver, on_log)
        self._shells: dict[Variables, None] = {}
        self._redactor = None if trace == "raw" else Redactor(self._variables)
        self._streams: dict[str, LoggedOutput] = {}
        self._ended = False
        if self._redactor is not None:
            self._redactor.learn((request.env or {}).items())
            self._redactor.learn(shell.exported.items())
            self._redactor.learn(_scalars(shell.table, self._redactor.innocent))
            self._streams = {name: LoggedOutput(self._redactor) for name in ("stdout", "stderr") if on_log}
        self.tracer = None
        if trace != "off":
            listener = on_event and partial(deliver, on_event)
            self.tracer = Tracer(
                session_id, self._ids["execution_id"], listener, self._redactor, is_logged=on_log is not None
            )
        script, most = request.script, LOGGED_CHARACTERS
        # Even with no log, this teaches the redactor the secrets that the script spells out.
        self._report("start", script=script[:most] if self._redactor is None else self._redactor.script(script, most))

    def watch(self, variables: Variables) -> None:
        """Told of each new shell, whose secrets need not be exported to reach the output."""
        if self._redactor is not None:
            self._forget_ended()
            self._shells[variables] = None

    def _forget_ended(self) -> None:
        for variables in tuple(self._shells):
            if variables.process.status is not None:
                self._shells.pop(variables, None)

    def _variables(self) -> list[tuple[str, str]]:
        """Those whose names are not known to be innocent."""
        assert self._redactor is not None
        found: list[tuple[str, str]] = []
        table, innocent = None, self._redactor.innocent
        for variables in tuple(self._shells):
            if variables.table is not table and len(found) < MOST_VARIABLES:
                table = variables.table
                if len(table) > MOST_VARIABLES or not innocent.issuperset(table):
                    found += _scalars(table, innocent)
        return found

    def _report(self, kind: str, **details: object) -> None:
        if self._log is not None:
            self._log({"kind": kind, "at": time(), **self._ids, **details})

    def output(self, output: Output) -> None:
        if self._streams:
            self._redact(output.stream, output.data)
        elif self._log is not None:
            text = output.data[: 4 * LOGGED_CHARACTERS].decode("utf-8", "replace")[:LOGGED_CHARACTERS]
            self._report("output", stream=output.stream, size=len(output.data), text=text)

    def _redact(self, stream: str, data: bytes) -> None:
        if ready := self._streams[stream].add(data, last=self._ended):
            self._report("output", stream=stream, size=ready[0], text=ready[1])

    def end(self, result: Result) -> None:
        self._ended = True
        self._forget_ended()
        for stream in self._streams:
            self._redact(stream, b"")
        self._report(
            "end", exit_code=result.exit_code, duration=result.duration, limit=result.limit, denied=result.denied
        )


def _scalars(table: dict[str, Variable], innocent: set[str]) -> Iterator[tuple[str, str]]:
    """But for `key`, which is any loop's name for a mapping's key. They are listed first, as their shell runs on."""
    for name in list(filterfalse(innocent.__contains__, islice(table, MOST_VARIABLES))):
        if name == "key":
            innocent.add(name)
        elif (variable := table.get(name)) is not None:
            yield name, value if type(value := variable.value) is str else ""
