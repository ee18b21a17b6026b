"""`Cell`, and the running of one: what it is given, what it hands back, and whether its variables are kept."""

from __future__ import annotations

import inspect
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from shoal.calls.functions import Functions, call_function, checked_functions
from shoal.calls.output import Capture
from shoal.calls.result import Result
from shoal.kernel import Call, Process
from shoal.kernel.limits import explain
from shoal.kernel.machine import Interpreter
from shoal.kernel.programs import run_watched

if TYPE_CHECKING:
    from shoal.hints import Hint

_PNG = b"\x89PNG\r\n\x1a\n"
_OF_OUTPUT = ("stdout_bytes", "stderr_bytes")


class Cell(Result):
    """The outcome of `Session.python`.

    `value` is the repr of a final expression, `error` the traceback or the limit that was met, and `images` the figures
    that it showed, as PNG.
    """

    __slots__ = ("error", "images", "value")
    value: str | None
    error: str | None
    images: list[bytes]

    def to_dict(self) -> dict[str, Any]:
        images = [b64encode(image).decode() for image in self.images]
        return super().to_dict() | {"value": self.value, "error": self.error, "images": images}

    def __repr__(self) -> str:
        value, error = self.value and self.value[:400], self.error and self.error[-400:]
        return f"Cell(value={value!r}, error={error!r}, stdout={self.stdout[:400]!r}, stderr={self.stderr[:400]!r})"


class CellRun:
    def __init__(self, code: str, functions: Functions | None, fresh: bool) -> None:
        if not isinstance(code, str):
            raise TypeError(f"the code must be a str, not {type(code).__name__}")
        self.code, self._commands, self._fresh = code, checked_functions(functions), fresh
        self.functions: Mapping[str, str | None] = {
            name: each.help or inspect.getdoc(each.function) for name, each in self._commands.items()
        }
        self.traceback = b""
        self._value: bytes | None = None
        self._images: list[bytes] = []
        self._cut = self._kept = False

    def run(self, process: Process, env: Mapping[str, str], last: Interpreter | None) -> tuple[int, Interpreter | None]:
        """Returns the interpreter that the session is to have."""
        call, kernel, after = process.call, process.kernel, last
        folder, umask = process.folder, process.umask
        process.argv, process.env = ("python3",), env
        kernel.kept = 0 if self._fresh else kernel.kept

        def body() -> int:
            nonlocal after
            status, paused = kernel.services.guests.run_cell(process, self, None if self._fresh else last)
            met_a_limit = call.stopped or (status and set(call.limits_met).difference(_OF_OUTPUT))
            if paused is not None and not met_a_limit:
                after, self._kept = paused, True
            return status or int(not self._kept)

        try:
            process.step()
            return run_watched(process, "python", process.argv, body, builtin=False), after
        finally:
            process.folder, process.umask = folder, umask  # the shell's, which a cell does not change

    def answer(self, process: Process, subject: str, message: bytes) -> bytes:
        call = process.call
        if subject == "call":
            return call_function(process, self._commands, message)
        if subject == "image" and message.startswith(_PNG):
            call.charge(len(message) + 64)
            self._images.append(message)
        elif subject == "value":
            self._value = self._within(call, "stdout_bytes", message, message[: call.ceilings.stdout_bytes])
        elif subject == "error":
            end = message[max(len(message) - call.ceilings.stderr_bytes, 0) :]
            self.traceback = self._within(call, "stderr_bytes", message, end)
        return b""

    def _within(self, call: Call, limit: str, whole: bytes, part: bytes) -> bytes:
        if len(part) < len(whole):
            call.note_limit(limit)
            self._cut = True
        return part

    def result(
        self,
        call: Call,
        status: int,
        limit: str | None,
        cwd: str,
        stdout: Capture,
        stderr: Capture,
        final_env: Callable[[], dict[str, str]],
        hints: Callable[[], list[Hint]] | None,
    ) -> Cell:
        advice = (lambda: [replace(hint, fix=None) for hint in hints()]) if hints else None  # A fix is a bash script.
        cell = Cell(call, status, limit, cwd, stdout, stderr, final_env, advice)
        cell.value = None if self._value is None or status else self._value.decode(errors="replace")
        cell.error = self._error(call, status, stderr) if status else None
        cell.images, cell.truncated = self._images, cell.truncated or self._cut
        return cell

    def _error(self, call: Call, status: int, stderr: Capture) -> str:
        traceback = self.traceback.decode(errors="replace")
        if self._kept:
            return traceback or f"shoal: the cell ended with status {status}\n"
        limits = [explain(each, getattr(call.ceilings, each)) for each in call.limits_met if each not in _OF_OUTPUT]
        lines = [*limits, call.stopped.message] if call.stopped else limits
        if not lines:
            last_line = stderr.data[-400:].decode(errors="replace").rstrip().rpartition("\n")[2]
            lines = [last_line if last_line.startswith(("shoal: ", "python3: ")) else "shoal: the interpreter exited"]
        held = f", and hold {call.kernel.kept >> 20} MiB" if call.kernel.kept and "memory" in "".join(lines) else ""
        return traceback + "\n".join([*lines, f"The variables are as they were before this cell{held}.\n"])
