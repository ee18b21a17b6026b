"""`Result`: all that one call gave back."""

from __future__ import annotations

from collections.abc import Callable
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple

from shoal.calls.output import Capture
from shoal.kernel import Call

if TYPE_CHECKING:
    from shoal.hints import Hint
    from shoal.kernel.trace import Event


class Usage(NamedTuple):
    """What a call used. The bytes read and written are those of files, not of pipes."""

    commands: int
    peak_memory_bytes: int
    bytes_read: int
    bytes_written: int
    network_bytes: int


class Result:
    """The outcome of a call. What is costly to work out, such as `hints`, is worked out when it is first read."""

    __slots__ = (
        "_final_env",
        "_hints",
        "_pictures",
        "_usage",
        "cwd",
        "denied",
        "duration",
        "events",
        "exit_code",
        "limit",
        "stderr_bytes",
        "stdout_bytes",
        "truncated",
    )

    def __init__(
        self,
        call: Call,
        exit_code: int,
        limit: str | None,
        cwd: str,
        stdout: Capture,
        stderr: Capture,
        final_env: Callable[[], dict[str, str]],
        hints: Callable[[], list[Hint]] | None,
    ) -> None:
        self.stdout_bytes, self.stderr_bytes = bytes(stdout.data), bytes(stderr.data)
        self.exit_code, self.limit, self.cwd, self.denied = exit_code, limit, cwd, call.denied
        self.truncated = stdout.truncated or stderr.truncated
        self.duration = monotonic() - call.started
        self.events: list[Event] = [] if call.trace is None else call.trace.events[:]
        self._final_env: dict[str, str] | Callable[[], dict[str, str]] = final_env
        self._hints: list[Hint] | Callable[[], list[Hint]] = hints or []
        self._pictures = call.pictures
        self._usage = (call.commands, call.peak_memory, call.bytes_read, call.bytes_written, call.network_bytes)

    @property
    def stdout(self) -> str:
        return self.stdout_bytes.decode("utf-8", "replace")

    @property
    def stderr(self) -> str:
        return self.stderr_bytes.decode("utf-8", "replace")

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    @property
    def final_env(self) -> dict[str, str]:
        if callable(self._final_env):
            self._final_env = dict(self._final_env())
        return self._final_env

    @property
    def hints(self) -> list[Hint]:
        if callable(self._hints):
            self._hints = self._hints()
        return self._hints

    @property
    def usage(self) -> Usage:
        return Usage(*self._usage)

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON, and so without the raw bytes."""
        plain = ("stdout", "stderr", "exit_code", "ok", "cwd", "truncated", "limit", "denied", "duration")
        return {
            **{name: getattr(self, name) for name in plain},
            "final_env": dict(self.final_env),
            "usage": self.usage._asdict(),
            "hints": [hint.to_dict() for hint in self.hints],
            "events": [event.to_dict() for event in self.events],
        }

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        fields = {name: getattr(self, name) for name in {*Result.__slots__, *self.__slots__}}
        return None, fields | {"_final_env": self.final_env, "_hints": self.hints}

    def __repr__(self) -> str:
        return f"Result(exit_code={self.exit_code}, stdout={self.stdout[:400]!r}, stderr={self.stderr[:400]!r})"


def pictures_of(result: Result) -> tuple[str, ...]:
    """The image files that its guests wrote."""
    return result._pictures  # noqa: SLF001
