"""A started command with its output, from its first event to its last. In the background it is a task."""

from __future__ import annotations

from collections.abc import Callable
from time import monotonic
from typing import Any

from shoal.calls.output import Output
from shoal.tool.backend import Exit, Launch, Running
from shoal.tool.invocation import Invocation
from shoal.tool.transcript import Transcript

_EVENT_CHARACTERS = 1 << 16
_PROGRESS_SECONDS = 1


class Run:
    running: Running
    task_id: str | None = None
    exit: Exit | None = None
    ended_at: float | None = None
    killed = False
    polled = 0  # how much of the output `poll` has given

    def __init__(self, call: Invocation, transcript: Transcript) -> None:
        self.call = call
        self.transcript = transcript
        self.started_at = self._reported_at = monotonic()

    def start(self, start: Callable[[Launch], Running], *, stdin: bool = False, background: bool = False) -> None:
        call = self.call
        self._emit("execution.started", command=call.command, description=call.description, backend=call.backend.id)
        launch = Launch(
            command=call.command, timeout=call.timeout, on_output=self._on_output, stdin=stdin, background=background
        )
        self.running = start(launch)

    def _emit(self, type: str, **fields: Any) -> None:
        self.call.emit(type, task_id=self.task_id, **fields)

    def _on_output(self, output: Output) -> None:
        text = self.transcript.add(output)
        for start in range(0, len(text), _EVENT_CHARACTERS) if self.call.listeners else ():
            self._emit("execution.output", stream=output.stream, text=text[start : start + _EVENT_CHARACTERS])

    @property
    def duration(self) -> float:
        return (self.ended_at or monotonic()) - self.started_at

    @property
    def status(self) -> str:
        if self.exit is None:
            return "running"
        if self.exit.timed_out or self.killed:
            return "timed-out" if self.exit.timed_out else "killed"
        return "failed" if self.exit.code else "completed"

    def signal(self, name: str) -> None:
        self.killed = self.killed or self.exit is None
        self.running.signal(name)

    def watch(self, seconds: float) -> Exit | None:
        """Wait a little, reporting progress. A backend that fails is a command that failed."""
        try:
            ended = self.running.wait(seconds)
        except Exception as problem:
            self._on_output(Output("stderr", f"shoal: {type(problem).__name__}: {problem}\n".encode(errors="replace")))
            return Exit(code=125)
        if ended is None and monotonic() - self._reported_at >= _PROGRESS_SECONDS:
            self._reported_at = monotonic()
            self.transcript.flush()
            self._emit("execution.progress", duration=self.duration, output_size=self.transcript.size)
        return ended

    def finish(self, ended: Exit) -> None:
        self.transcript.finish()
        self.ended_at = monotonic()
        name = "timed-out" if ended.timed_out else "failed" if ended.code or self.killed else "completed"
        # Listeners hear first, so that whoever waits for the end finds its event already sent.
        self._emit(f"execution.{name}", exit_code=ended.code, duration=self.duration)
        with self.transcript.changed:
            self.exit = ended
            self.transcript.changed.notify_all()

    def summary(self) -> dict[str, Any]:
        return {
            "task_id": self.task_id,
            "command": self.call.command,
            "description": self.call.description,
            "status": self.status,
            "exit_code": self.exit and self.exit.code,
            "duration": self.duration,
        }

    def details(self) -> dict[str, Any]:
        ended = self.exit or Exit(code=0)
        outcome = {"timed_out": ended.timed_out, "limit": ended.limit, "denied": ended.denied}
        hints = [hint.to_dict() for hint in ended.hints]
        return {**self.call.details(), **self.summary(), **self.transcript.details(), **outcome, "hints": hints}

    def notes(self) -> list[str]:
        """What the model should know besides the output."""
        notes = [notice] if (notice := self.transcript.notice()) else []
        if self.exit is None:
            return notes
        if self.exit.timed_out:
            notes.append(
                f"Timed out after {self.duration:.1f} seconds; the command and all that it started were ended."
            )
        elif self.killed:
            notes.append(f"The command was cancelled (exit code {self.exit.code}).")
        elif self.exit.code:
            notes.append(f"Exit code {self.exit.code}")
        return notes + [f"Hint: {hint.message}" for hint in self.exit.hints if hint.code not in ("limit", "denied")]
