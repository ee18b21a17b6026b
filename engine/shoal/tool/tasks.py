"""`tool.tasks`: the second tool, with which a model follows and steers background tasks."""

from __future__ import annotations

import re
import threading
from collections import deque
from collections.abc import Callable
from itertools import islice
from time import monotonic
from typing import Any

from shoal.tool.arguments import BadArguments, checked, schema
from shoal.tool.awaiting import awaited
from shoal.tool.invocation import Listener
from shoal.tool.keys import encode_hex, encode_keys, encode_paste
from shoal.tool.results import ToolResult, joined
from shoal.tool.runs import Run
from shoal.tool.task_table import TaskTable

_ACTIONS = {
    "list": "all tasks",
    "get": "a task's status",
    "poll": "the output since the last poll, waiting up to `timeout` for some",
    "wait": "wait up to `timeout` for the end, then give the output",
    "output": "all the output so far",
    "log": "`limit` lines from line `offset` (from 0); the last lines if there is no offset",
    "write": "send `data` to its input as it is; `eof` closes the input",
    "submit": "send `data`, if any, and Enter",
    "paste": "paste `data`",
    "send-keys": "send `keys` such as Enter, Up, C-c or C-d, and `hex` bytes",
    "stop": "ask it to end, and kill it if it does not",
    "kill": "end it at once",
    "clear": "forget a finished task, or all of them",
    "remove": "kill it if need be, and forget it",
}
_PARAMETERS = schema(
    {
        "action": {"type": "string", "enum": list(_ACTIONS), "description": "What to do."},
        "task_id": {"type": "string", "description": "The task, for every action but list and clear."},
        "timeout": {"type": "number", "minimum": 0, "description": "Seconds to wait, for poll, wait and stop."},
        "offset": {"type": "integer", "minimum": 0, "description": "For log: the first line, from 0."},
        "limit": {"type": "integer", "minimum": 1, "description": "For log: how many lines."},
        "data": {"type": "string", "description": "Text for write, submit and paste."},
        "eof": {"type": "boolean", "description": "For write: close the input afterwards."},
        "keys": {"type": "array", "items": {"type": "string"}, "description": "For send-keys: key names or text."},
        "hex": {"type": "array", "items": {"type": "string"}, "description": "For send-keys: bytes in hexadecimal."},
    },
    "action",
)
_LOG_LINES, _STOP_SECONDS = 200, 2


class TaskTool:
    name = "tasks"
    description = "Follow and steer the commands that run in the background. Actions:\n" + "\n".join(
        f"- {action}: {meaning}" for action, meaning in _ACTIONS.items()
    )
    parameters = _PARAMETERS

    def __init__(self, table: TaskTable, longest_wait: float | None) -> None:
        self._table = table
        self._longest_wait = float("inf") if longest_wait is None else longest_wait

    def execute(
        self,
        arguments: object,
        *,
        call_id: str | None = None,
        cancel: threading.Event | None = None,
        on_update: Listener | None = None,
    ) -> ToolResult:
        """`cancel` ends a wait, and leaves the task running. `on_update` hears the task's events meanwhile."""
        try:
            given = checked(arguments, self.parameters)
            action = given["action"]
            if action == "list" or (action == "clear" and "task_id" not in given):
                return self._list() if action == "list" else self._clear(list(self._table.runs.values()))
            run = self._find(given.get("task_id"))
            extra = [on_update] if on_update else []
            run.call.listeners = [*run.call.listeners, *extra]
            try:
                result = self._act(action, run, given, cancel or threading.Event())
            finally:
                run.call.listeners = [listener for listener in run.call.listeners if listener not in extra]
        except ValueError as problem:
            return ToolResult(str(problem), True, {"call_id": call_id, "status": "invalid"})
        result.details["call_id"] = call_id or result.details.get("call_id")
        return result

    async def aexecute(
        self,
        arguments: object,
        *,
        call_id: str | None = None,
        cancel: threading.Event | None = None,
        on_update: Listener | None = None,
    ) -> ToolResult:
        return await awaited(
            lambda stop: self.execute(arguments, call_id=call_id, cancel=stop, on_update=on_update), cancel
        )

    def _find(self, task_id: str | None) -> Run:
        if (run := self._table.runs.get(task_id or "")) is None:
            known = ", ".join(list(self._table.runs)[-20:]) or "none"
            what = (
                "This action needs a `task_id`"
                if task_id is None
                else f"There is no task {task_id}; it may have expired"
            )
            raise BadArguments(f"{what}. The tasks are: {known}.")
        return run

    def _list(self) -> ToolResult:
        runs = list(self._table.runs.values())
        lines = [f"{_state(run)} {' '.join(run.call.command[:120].split())}" for run in runs]
        return ToolResult("\n".join(lines) or "There are no tasks.", False, {"tasks": [run.summary() for run in runs]})

    def _clear(self, runs: list[Run]) -> ToolResult:
        finished = [run for run in runs if run.exit is not None]
        for run in finished:
            self._table.remove(run)
        names = [run.task_id for run in finished]
        return ToolResult(f"Forgot {', '.join(map(str, names)) or 'nothing'}.", False, {"removed": names})

    def _act(self, action: str, run: Run, given: dict[str, Any], cancel: threading.Event) -> ToolResult:
        def wait(until: Callable[[], object], usual: float) -> None:
            give_up = monotonic() + min(given.get("timeout", usual), self._longest_wait)
            with run.transcript.changed:
                while not until() and not cancel.is_set() and monotonic() < give_up:
                    run.transcript.changed.wait(min(0.05, max(give_up - monotonic(), 0)))

        if action == "poll":
            wait(lambda: run.exit or run.transcript.size > run.polled, 0)
            with run.transcript.changed:
                text, run.polled = run.transcript.since(run.polled)
                return _report(run, text)
        if action in ("wait", "output"):
            wait(lambda: run.exit or action == "output", self._longest_wait)
            with run.transcript.changed:
                return _report(run, run.transcript.text())
        if action == "log":
            return _log(run, given.get("offset"), given.get("limit", _LOG_LINES))
        if action == "clear":
            if run.exit is None:
                raise BadArguments(f"{run.task_id} is still running. Use `remove` to kill it and forget it.")
            return self._clear([run])
        if action in ("stop", "kill", "remove") and run.exit is None:
            if action == "stop":
                run.signal("TERM")
                wait(lambda: run.exit, _STOP_SECONDS)
            if run.exit is None:
                run.signal("KILL")
                with run.transcript.changed:
                    run.transcript.changed.wait_for(lambda: run.exit, 5)
        if action == "remove":
            self._table.remove(run)
        if action in ("write", "submit", "paste", "send-keys"):
            _send(run, action, given)
        return ToolResult(_state(run), False, run.details())


def _state(run: Run) -> str:
    code = "" if run.exit is None else f", exit code {run.exit.code}"
    return f"[{run.task_id}: {run.status}{code}, {run.duration:.1f} s]"


def _report(run: Run, text: str) -> ToolResult:
    notes = [note for note in run.notes() if note.startswith(("[", "Hint"))]
    return ToolResult(joined(text, [*notes, _state(run)]), run.status in ("failed", "timed-out"), run.details())


def _log(run: Run, offset: int | None, limit: int) -> ToolResult:
    numbered, room = enumerate(run.transcript.lines()), run.transcript.limits.inline_bytes
    chosen: deque[tuple[int, bytes]] = deque()
    for number, line in numbered if offset is None else islice(numbered, min(offset, 1 << 60), None):
        if offset is not None and chosen and (len(chosen) >= limit or len(line) > room):
            break
        chosen.append((number, line))
        room -= len(line)
        while len(chosen) > limit or (room < 0 and len(chosen) > 1):
            room += len(chosen.popleft()[1])
    details, first = run.details(), chosen[0][0] if chosen else offset or 0
    note = f"[{len(chosen)} lines from offset {first}, of {details['output_lines']}]"
    text = b"".join(line for _, line in chosen).decode("utf-8", "replace")
    return ToolResult(joined(text, [note, _state(run)]), False, details | {"offset": first, "count": len(chosen)})


def _send(run: Run, action: str, given: dict[str, Any]) -> None:
    terminal, text = run.call.backend.capabilities.pty, given.get("data")
    if action == "send-keys":
        data = (
            encode_keys(given.get("keys", ()))
            + encode_hex(given.get("hex", ()))
            + encode_paste(text or "", bracketed=False)
        )
    else:
        data = encode_paste(text or "", bracketed=terminal and action == "paste")
        data += (b"\r" if terminal else b"\n") if action == "submit" else b""
    if not data and not given.get("eof"):
        raise BadArguments(f"{action} needs {'`keys` or `hex`' if action == 'send-keys' else '`data`'}.")
    if run.exit is not None:
        raise BadArguments(f"{_state(run)} It has ended, and takes no input.")
    try:
        # With no terminal in between, its three everyday conventions are applied here.
        cooked = action == "send-keys" and not terminal
        for piece in re.split(b"([\x03\x04])", data.replace(b"\r", b"\n")) if cooked else [data]:
            if cooked and piece == b"\x03":
                run.running.signal("INT")
            elif cooked and piece == b"\x04":
                run.running.close_input()
            elif piece:
                run.running.write(piece)
        if given.get("eof"):
            run.running.close_input()
    except OSError as problem:
        raise BadArguments(f"Cannot write to {run.task_id}: {problem.strerror}.") from None
