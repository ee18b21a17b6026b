"""One call of a script, with every process that it starts: the single place for budgets, policy and trace."""

from __future__ import annotations

import errno
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING, Any, Protocol

from shoal.kernel.access import allows_path
from shoal.kernel.interrupts import Stopped, error
from shoal.kernel.limits import UNLIMITED, stop_at
from shoal.text.paths import within

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from shoal.kernel.machine import Kernel, Program
    from shoal.kernel.process import Process
    from shoal.kernel.trace import Tracer

_ASSURED = 1 << 18  # bytes that a call may use however much the others hold, so that it can at least end them


class Caller(Protocol):
    """What a command of the host's own needs to know of whoever made the call."""

    loop: AbstractEventLoop | None

    @property
    def venues(self) -> tuple[object, ...]: ...


class _EveryName:
    def __contains__(self, name: object) -> bool:
        return True


_EVERY_NAME = _EveryName()


class Call:
    # What is seldom set has its default here: CPython keeps an instance of under 30 attributes in a quicker form.
    refused_effect: str | None = None  # what a trial was first kept from doing
    notes: tuple[tuple[str, str], ...] = ()  # (code, subject) of what went wrong, for hints
    pictures: tuple[str, ...] = ()  # the first few image files that its guests opened to write
    threads = 0  # besides each process's first
    _clock_stoppers = 0
    _stopped_at = 0.0
    _limit = "timeout"  # the one that `deadline` stands for

    def __init__(self, kernel: Kernel, timeout: float | None = None, trace: Tracer | None = None) -> None:
        self.commands = 0
        self.memory = 0
        self.peak_memory = 0
        self.bytes_read = 0
        self.bytes_written = 0
        self.guests_running = 0  # while not 0, ticks yield the GIL, or a guest's every host call could wait 5 ms
        self.stopped: Stopped | None = None
        self.caller: Caller | None = None
        self.trial = False  # in a fork that may be dropped, so nothing may happen that a fork cannot undo
        self.last_status = 0  # of the process that ended last
        self.in_company = False  # other calls have drawn on the session's memory and processes while it ran
        self.network_bytes = 0
        self.limits_met: tuple[str, ...] = ()  # those that failed one operation, and did not stop the call
        self.denied = False
        self.on_idle: Callable[[], None] | None = None  # called when the last process has ended
        self.on_shell: Callable[[Any], None] | None = None  # given the variables of each shell that starts
        self.kernel = kernel
        self.ceilings = ceilings = kernel.ceilings
        self.policy = policy = kernel.policy
        self.trace = trace
        self.timeout = ceilings.timeout if timeout is None else timeout
        self.started = monotonic()
        self.deadline = self.started + self.timeout
        self.max_commands = ceilings.commands
        self.processes: dict[int, Process] = {}
        self.pending: dict[Process, Program] = {}  # pipeline stages that have not started
        # The commands that the deny list or the trace has to see. A builtin among them needs `Process.run_builtin`.
        self.screened: Container[str] = kernel.denied if trace is None else _EVERY_NAME
        self.watches_files = trace is not None or policy.read_roots is not None or policy.write_roots is not None

    def tasks(self) -> int:
        """What counts against `Limits.processes`."""
        return len(self.processes) + self.threads

    # Stopping

    def stop(self, reason: Stopped) -> Stopped:
        """End every process of the call, from any thread. The first reason stands, and is returned to be raised."""
        if self.stopped is None:
            self.stopped = reason
            for process in tuple(self.processes.values()):
                process.alarm = 0
                process.wake()
            if reason.limit is not None and self.trace is not None:
                self.trace.emit("limit.hit", subject=reason.limit)
        first = self.stopped
        return Stopped(first.status, first.limit, first.message)

    def exceeded(self, limit: str) -> Stopped:
        """Stop at a field of `Limits`: `raise call.exceeded("call_depth")`."""
        limit = self._limit if limit == "timeout" else limit
        return self.stop(stop_at(limit, self.timeout if limit == "timeout" else getattr(self.ceilings, limit)))

    def cancel(self, status: int = 130) -> None:
        self.stop(Stopped(status, None, "shoal: cancelled"))

    def note_limit(self, limit: str) -> None:
        """Record that a limit made one operation fail."""
        if limit not in self.limits_met:
            self.limits_met += (limit,)
            if self.trace is not None:
                self.trace.emit("limit.hit", subject=limit)

    def note(self, code: str, subject: str) -> None:
        if len(self.notes) < 16:
            self.notes += ((code, subject),)

    # Time

    def set_timeout(self, timeout: float) -> None:
        """Give the call this long from its start."""
        self.deadline += timeout - self.timeout
        self.timeout = timeout
        for process in tuple(self.processes.values()):
            process.wake()

    @contextmanager
    def clock_stopped(self) -> Iterator[None]:
        """Time that is not the script's, such as compiling a guest."""
        with self.kernel.filesystem.lock:
            if not self._clock_stoppers:
                self._stopped_at = monotonic()
            self._clock_stoppers += 1
        try:
            yield
        finally:
            with self.kernel.filesystem.lock:
                if self._clock_stoppers == 1:  # spans that overlap are given back as one
                    self.deadline += monotonic() - self._stopped_at
                self._clock_stoppers -= 1

    @property
    def clock_is_stopped(self) -> bool:
        return bool(self._clock_stoppers)

    def remaining(self) -> float:
        if self._clock_stoppers:
            return max(self.deadline - self._stopped_at, 0.05)
        return max(self.deadline - monotonic(), 0)

    def leave_to_jobs(self) -> bool:
        """The foreground has ended. What still runs has `job_timeout`; true if that is more than was left."""
        if (more := self.ceilings.job_timeout - self.remaining()) > 0:
            self._limit = "job_timeout"
            self.set_timeout(self.timeout + more)
        return more > 0

    # Memory

    def charge(self, size: int) -> None:
        """Count memory that is about to be allocated. To give it back, subtract it from `memory`."""
        total = self.memory + size
        if self.in_company and total > _ASSURED and self.kernel.memory_in_use() + size > self.ceilings.memory_bytes:
            raise self.exceeded("memory_bytes")
        if total > self.peak_memory:
            if total > self.ceilings.memory_bytes:
                raise self.exceeded("memory_bytes")
            self.peak_memory = total
        self.memory += size

    def memory_left(self) -> int:
        used = self.kernel.memory_in_use() if self.in_company else self.memory
        return min(max(self.ceilings.memory_bytes - used, 0), UNLIMITED)

    # Policy

    def deny(self, action: str, subject: str) -> None:
        """Record that the policy refused something."""
        self.denied = True
        self.note(f"denied-{action}", subject)
        if self.trace is not None:
            self.trace.emit("policy.denied", action=action, subject=subject)

    def permits_command(self, name: str, *, builtin: bool = False) -> bool:
        """A builtin is part of the language, so `allow_commands` need not name it; `deny_commands` still can."""
        allowed = not self.kernel.denies(name) if builtin else self.kernel.allows(name)
        if not allowed:
            self.deny("command", name)
        return allowed

    def may_use(self, path: str, intent: str) -> bool:
        shown = intent != "write" and any(within(path, folder) for folder in self.kernel.shown)
        return shown or not self.watches_files or allows_path(self.policy, path, intent)

    def permit_file(self, path: str, intent: str, action: str | None, as_given: str, exists: bool) -> None:
        if not self.may_use(path, intent):
            # Programs probe for files that are not there; refusing those is no news to the caller.
            if exists or intent == "write":
                self.deny("write" if intent == "write" else "read", path)
            raise error(errno.EACCES, as_given)
        if self.trace is not None and action is not None and (exists or action in _MAKING):
            self.trace.file("file.mutation" if intent == "write" else "file.access", path, action)

    def permits_effect(self, what: str) -> bool:
        """Whether something that a fork cannot undo may happen."""
        if self.trial:
            self.refused_effect = self.refused_effect or what
            self.deny("effect", what)
        return not self.trial


_MAKING = frozenset({"create", "mkdir", "symlink", "link"})
