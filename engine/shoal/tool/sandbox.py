"""The default backend: a shoal session."""

from __future__ import annotations

import errno
import threading
from concurrent.futures import wait
from contextvars import ContextVar
from typing import TYPE_CHECKING

from shoal.api.session import Session
from shoal.api.streaming import in_background
from shoal.calls.execution import Execution
from shoal.calls.live_input import LiveInput
from shoal.calls.output import Relay
from shoal.calls.result import Result
from shoal.kernel import Call, Process, Stopped
from shoal.kernel.interrupts import SIGINT, SIGKILL, SIGTERM, error
from shoal.kernel.limits import UNLIMITED
from shoal.tool.backend import Capabilities, Exit, Launch, Running
from shoal.tool.invocation import Direct
from shoal.trials.preview import Preview

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

# The loop of the `aexecute` in progress, on which async host commands and approvers run.
LOOP: ContextVar[AbstractEventLoop | None] = ContextVar("shoal_tool_loop", default=None)


class SandboxBackend:
    id = "sandbox"
    capabilities = Capabilities(sandboxed=True, pty=False, stdin=True, remote=False)

    def __init__(self, session: Session) -> None:
        if not isinstance(session, Session):
            raise TypeError(f"session must be a Session, not {type(session).__name__}")
        self.session = session

    def start(self, launch: Launch) -> Running:
        return SandboxRun(self.session, launch, trial=False)


def _signal(call: Call, name: str) -> None:
    if name == "KILL":
        call.cancel(128 + SIGKILL)
    for process in tuple(call.processes.values()) if name != "KILL" else ():
        process.kill({"INT": SIGINT, "TERM": SIGTERM}[name])


class SandboxRun:
    """With `trial` it runs in a fork, and leaves a `preview`; `needs` then says why a fork could not do all of it."""

    preview: Preview | None = None
    needs: str | None = None

    def __init__(self, session: Session, launch: Launch, *, trial: bool, direct: Direct | None = None) -> None:
        session._check_open()
        if not launch.background:
            session._turn.check(session)
        self._session = session
        self._input = LiveInput(like_terminal=True) if launch.stdin else None
        stdin = b"" if self._input is None else self._input.file
        timeout = UNLIMITED if launch.timeout is None else launch.timeout
        self._execution = execution = Execution(session, launch.command, stdin, None, None, timeout, launch.on_output)
        execution.capture, execution.detached = Relay, launch.background
        if direct is not None:
            execution.script, execution.args, execution.stdin = direct
        execution.loop = None if launch.background else LOOP.get()
        self._future = in_background(session, self._try if trial else self._run)

    def _run(self) -> Exit:
        execution = self._execution
        result = execution.run() if execution.detached else self._session._run(execution)
        call = execution.call
        assert call is not None
        return self._exit(result, _Jobs(call) if call.processes and call.stopped is None else None)

    def _try(self) -> Exit:
        execution, base = self._execution, self._session._base_of_trial()
        with self._session._fork_of(base) as fork, self._session._aborting(fork._abort):
            execution.session = fork
            result = fork._run(execution)
            assert execution.call is not None
            jobs = (
                execution.call.processes and execution.call.stopped is None and _Jobs(execution.call).wait(0.05) is None
            )
            self.needs = execution.call.refused_effect or ("a job that keeps running" if jobs else None)
            fork._end_jobs()
            self.preview = Preview(self._session, base, fork.snapshot(), result)
            return self._exit(result, None)

    def _exit(self, result: Result, jobs: Running | None) -> Exit:
        return Exit(
            code=result.exit_code,
            timed_out=result.limit == "timeout",
            limit=result.limit,
            denied=result.denied,
            hints=result.hints,
            jobs=jobs,
        )

    def wait(self, timeout: float | None = None) -> Exit | None:
        return self._future.result() if wait([self._future], timeout).done else None

    def write(self, data: bytes) -> None:
        if self._input is None:
            raise error(errno.EPIPE)
        self._input.write(data)

    def close_input(self) -> None:
        if self._input is not None:
            self._input.close()

    def signal(self, name: str) -> None:
        if (call := self._execution.call) is not None and call.processes:
            _signal(call, name)
        elif not self._future.done():
            self._execution.cancel()

    def background(self, timeout: float | None) -> None:
        execution = self._execution
        execution.detached, execution.loop = True, None
        execution.timeout = UNLIMITED if timeout is None else timeout
        if execution.call is not None:
            execution.call.set_timeout(execution.timeout)
        self._session._turn.give_up(execution)


class _Jobs:
    """What is left of a call whose shell has ended."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._ended = threading.Event()
        call.on_idle = self._ended.set
        if not call.processes:
            self._ended.set()

    def wait(self, timeout: float | None = None) -> Exit | None:
        if not self._ended.wait(timeout):
            return None
        stopped = self._call.stopped
        if stopped is None:
            return Exit(code=self._call.last_status)
        return Exit(code=stopped.status, timed_out=stopped.limit == "timeout", limit=stopped.limit)

    def write(self, data: bytes) -> None:
        raise error(errno.EPIPE)

    def close_input(self) -> None:
        """A job has no input."""

    def signal(self, name: str) -> None:
        _signal(self._call, name)

    def background(self, timeout: float | None) -> None:
        self._call.set_timeout(UNLIMITED if timeout is None else timeout)


def read_file(session: Session, path: str, most: int) -> bytes:
    """A regular file, read as a script would read it, under the session's policy."""
    process = Process(Call(session._kernel, 5), ("shoal",), {}, session._current_folder(), {})
    try:
        inode = process.fs.stat(path)
        if not inode.is_file or inode.size > most:
            raise error(errno.EFBIG if inode.is_file else errno.EISDIR if inode.is_dir else errno.EINVAL, path)
        return process.fs.read_bytes(path)
    except Stopped:
        raise error(errno.ENOMEM, path) from None
