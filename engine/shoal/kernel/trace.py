"""Trace events: what a call did, in every language."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from time import time
from typing import Any

from shoal.kernel.redaction import Redactor

# A result keeps this many events, and this much of their text. `on_event` still gets every one.
KEPT_EVENTS = 10_000
_KEPT_CHARACTERS = 4 << 20
_WORDS, _CHARACTERS = 256, 4096


@dataclass(frozen=True, slots=True)
class Event:
    """One thing that a call did. `at` is in seconds since the epoch; a field that does not suit `kind` is `None`."""

    kind: str
    at: float
    session_id: str
    execution_id: str
    argv: list[str] | None = None
    exit_code: int | None = None
    path: str | None = None
    action: str | None = None
    subject: str | None = None
    pid: int | None = None

    def to_dict(self) -> dict[str, Any]:
        return {field.name: value for field in fields(self) if (value := getattr(self, field.name)) is not None}


class Tracer:
    def __init__(
        self,
        session_id: str,
        execution_id: str,
        deliver: Callable[[Event], None] | None,
        redactor: Redactor | None,
    ) -> None:
        self.events: list[Event] = []
        self.redactor = redactor
        self._ids = session_id, execution_id
        self._deliver = deliver
        self._characters = 0

    def emit(
        self,
        kind: str,
        *,
        argv: Sequence[str] | None = None,
        env: Mapping[str, str] | None = None,
        exit_code: int | None = None,
        path: str | None = None,
        action: str | None = None,
        subject: str | None = None,
        pid: int | None = None,
    ) -> None:
        """`env` is not recorded: it only tells the redactor which values are secret."""
        words = (
            None
            if argv is None
            else [_clipped(word) for word in argv[:_WORDS]] + (["..."] if len(argv) > _WORDS else [])
        )
        path, subject = path and _clipped(path), subject and _clipped(subject)
        if (redactor := self.redactor) is not None:
            redactor.learn(env or {})
            words = words and redactor.argv(words)
            path, subject = path and redactor.text(path), subject and redactor.text(subject)
        event = Event(kind, time(), *self._ids, words, exit_code, path, action, subject, pid)
        # Why a call stopped matters most, and comes last.
        if kind == "limit.hit" or (len(self.events) < KEPT_EVENTS and self._characters < _KEPT_CHARACTERS):
            self._characters += sum(map(len, words or ())) + len(path or "") + len(subject or "")
            self.events.append(event)
        if self._deliver is not None:
            self._deliver(event)

    def file(self, kind: str, path: str, action: str) -> None:
        # A runtime reading its own library is not something that the script did.
        if not path.startswith(("/usr/", "/dev/")):
            self.emit(kind, path=path, action=action)


def _clipped(text: str) -> str:
    return text if len(text) <= _CHARACTERS else text[:_CHARACTERS] + "..."
