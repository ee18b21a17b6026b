"""Trace events: what a call did, in every language."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, fields
from itertools import accumulate
from threading import get_ident
from time import time
from typing import Any

from shoal.kernel.redaction import Redactor

# A result keeps this many events, and this much of their text. `on_event` still gets every one.
KEPT_EVENTS = 10_000
_KEPT_CHARACTERS = 4 << 20
_WORDS, _CHARACTERS = 256, 4096
_REDACTED_CHARACTERS = 1 << 15  # of one command: no tick can end the work on them
_NOTHING_HELD = nullcontext()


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


class _Draft:
    """An event that can still be set. A frozen dataclass takes four times as long to make, and commands make many."""

    __slots__ = Event.__slots__


class Tracer:
    def __init__(
        self,
        session_id: str,
        execution_id: str,
        deliver: Callable[[Event], None] | None,
        redactor: Redactor | None,
        *,
        is_logged: bool = False,
    ) -> None:
        """`is_logged`: the redactor serves a log too, and so has to learn from every command."""
        self.is_spent = False  # No one will see another event, except of a limit.
        self._has_listener = deliver is not None or is_logged
        self.events: list[Event] = []
        self.redactor = redactor
        self._session_id, self._execution_id = session_id, execution_id
        self._deliver = deliver
        self._characters = 0
        self._held: dict[int, Callable[[Event], None]] = {}
        self._last_env: Mapping[str, str] | None = None

    def shown(self, argv: Sequence[str], env: Mapping[str, str]) -> list[str]:
        """A command as its events give it. `env` only tells the redactor which values are secret."""
        redactor = self.redactor
        if redactor is not None:
            redactor.catch_up()
            if env is not self._last_env:
                self._last_env = env
                redactor.learn(env.items())
        if len(argv) <= _WORDS and sum(map(len, argv)) <= _CHARACTERS:
            return list(argv) if redactor is None else redactor.words(argv, _CHARACTERS)
        words = argv[:_WORDS]
        if redactor is not None:
            ends = accumulate(min(len(word), _CHARACTERS) for word in words)
            words = words[: sum(end <= _REDACTED_CHARACTERS for end in ends)]
            starts = redactor.words(words, _CHARACTERS)
        else:
            starts = [word[:_CHARACTERS] for word in words]
        shown = [_marked(start, word) for start, word in zip(starts, words, strict=True)]
        return shown if len(words) == len(argv) else [*shown, "..."]

    def _text(self, text: str) -> str:
        if self.redactor is None:
            return _marked(text[:_CHARACTERS], text)
        self.redactor.catch_up()
        return _marked(self.redactor.data(text, 0, _CHARACTERS), text)

    def command(self, kind: str, argv: list[str], exit_code: int | None, pid: int) -> None:
        """`argv` is what `shown` gave."""
        event: Any = _Draft()
        event.kind, event.at = kind, time()
        event.session_id, event.execution_id = self._session_id, self._execution_id
        event.argv, event.exit_code, event.pid = argv.copy(), exit_code, pid
        event.path = event.action = event.subject = None
        event.__class__ = Event
        self._record(event, len("".join(argv)))

    def emit(
        self, kind: str, *, path: str | None = None, action: str | None = None, subject: str | None = None
    ) -> None:
        if not self.is_spent or kind == "limit.hit":
            path, subject = path and self._text(path), subject and self._text(subject)
            event = Event(kind, time(), self._session_id, self._execution_id, None, None, path, action, subject)
            self._record(event, len(path or "") + len(subject or ""))

    def _record(self, event: Event, characters: int) -> None:
        # Why a call stopped matters most, and comes last.
        if (len(self.events) < KEPT_EVENTS and self._characters < _KEPT_CHARACTERS) or event.kind == "limit.hit":
            self._characters += characters
            self.events.append(event)
        else:
            self.is_spent = not self._has_listener
        if self._deliver is not None:
            (self._held.get(get_ident(), self._deliver) if self._held else self._deliver)(event)

    def held(self) -> AbstractContextManager[None]:
        """Keep this thread's events from the callback until the end, as it is about to hold a lock."""
        return _NOTHING_HELD if self._deliver is None else self._holding()

    @contextmanager
    def _holding(self) -> Iterator[None]:
        events: list[Event] = []
        self._held[get_ident()] = events.append
        try:
            yield
        finally:
            del self._held[get_ident()]
            for event in events:
                assert self._deliver is not None
                self._deliver(event)

    def file(self, kind: str, path: str, action: str) -> None:
        # A runtime reading its own library is not something that the script did.
        if not path.startswith("/dev/" if kind == "file.mutation" else ("/usr/lib/", "/usr/bin/", "/dev/")):
            self.emit(kind, path=path, action=action)


def _marked(start: str, whole: str) -> str:
    return start if len(whole) <= _CHARACTERS else start + "..."
