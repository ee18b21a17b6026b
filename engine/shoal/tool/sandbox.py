"""The default backend: a shoal session."""

from __future__ import annotations

import errno
import threading
from concurrent.futures import wait
from contextvars import ContextVar
from typing import TYPE_CHECKING

from shoal.api.session import Session, sandbox_of
from shoal.calls.cells import Cell, CellRun
from shoal.calls.execution import Execution
from shoal.calls.live_input import LiveInput
from shoal.calls.output import Output
from shoal.calls.request import Request
from shoal.calls.result import Result, pictures_of
from shoal.calls.sandbox import Sandbox
from shoal.calls.turns import check_open
from shoal.kernel import Call, Stopped
from shoal.kernel.interrupts import SIGINT, SIGKILL, SIGTERM, error
from shoal.kernel.limits import UNLIMITED
from shoal.kernel.process import host_process
from shoal.kernel.signals import send_to_group
from shoal.tool.backend import Capabilities, Exit, Launch, Running
from shoal.tool.invocation import Direct
from shoal.trials.preview import Preview
from shoal.trials.trial import trial

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

# The loop of the `aexecute` in progress, on which async host commands and approvers run.
LOOP: ContextVar[AbstractEventLoop | None] = ContextVar("shoal_tool_loop", default=None)


class SandboxBackend:
    id = "sandbox"
    capabilities = Capabilities(sandboxed=True, pty=False, stdin=True, remote=False)

    def __init__(self, session: Session) -> None:
        sandbox_of(session)
        self.session = session

    def start(self, launch: Launch) -> Running:
        return SandboxRun(self.session, launch, trial=False)


def _signal(call: Call, name: str) -> None:
    if name == "KILL":
        call.cancel(128 + SIGKILL)
    else:
        send_to_group(tuple(call.processes.values()), {"INT": SIGINT, "TERM": SIGTERM}[name])


class SandboxRun:
    """With `trial` it runs in a fork, and leaves a `preview`; `needs` then says why a fork could not do all of it."""

    preview: Preview | None = None
    needs: str | None = None

    def __init__(self, session: Session, launch: Launch, *, trial: bool, direct: Direct | None = None) -> None:
        check_open(sandbox := sandbox_of(session))
        if not launch.background:
            sandbox.turn.check(sandbox)
        self._sandbox = sandbox
        self._input = LiveInput(like_terminal=True) if launch.stdin else None
        self._on_output = launch.on_output
        script, args, stdin, cell = direct or (launch.command, (), self._input.file if self._input else b"", None)
        request = Request(
            script,
            stdin,
            timeout=UNLIMITED if launch.timeout is None else launch.timeout,
            on_output=launch.on_output,
            concurrent=launch.background,
            wait_for_jobs=cell is None,
            relay=True,
            args=args,
        )
        run = None if cell is None else CellRun(script, None, cell == "fresh")
        self._execution = Execution(request, None if launch.background else LOOP.get(), run)
        self._future = sandbox.in_background(self._try if trial else self._run)

    def _run(self) -> Exit:
        return self._exit(self._sandbox.run(self._execution), self._jobs())

    def _jobs(self) -> Running | None:
        call = self._execution.call
        return _Jobs(call) if call is not None and call.processes and call.stopped is None else None

    def _try(self) -> Exit:
        def work(fork: Sandbox) -> Result:
            result, jobs = fork.run(execution), self._jobs()
            assert execution.call is not None
            lasting = jobs is not None and jobs.wait(0.05) is None
            self.needs = execution.call.refused_effect or ("a job that keeps running" if lasting else None)
            return result

        execution = self._execution
        execution.venues += (self._sandbox,)
        self.preview = Preview(self._sandbox, trial(self._sandbox, work))
        return self._exit(self.preview.result, None)

    def _exit(self, result: Result, jobs: Running | None) -> Exit:
        if isinstance(result, Cell):
            self._tell(result)
        return Exit(
            code=result.exit_code,
            timed_out=result.limit in ("timeout", "job_timeout"),
            limit=result.limit,
            denied=result.denied,
            hints=result.hints,
            jobs=jobs,
            pictures=pictures_of(result),
            figures=result.images if isinstance(result, Cell) else (),
        )

    def _tell(self, cell: Cell) -> None:
        """What a notebook shows under the output. The line about a limit is in the output already."""
        said = [line for line in cell.stderr.splitlines(keepends=True) if line.startswith("shoal: ")]
        error = "".join(line for line in (cell.error or "").splitlines(keepends=True) if line not in said)
        start = "\n" if cell.stdout_bytes[-1:] not in b"\n" else ""
        if cell.value is not None:
            self._on_output(Output("stdout", f"{start}{cell.value}\n".encode()))
        if error:
            self._on_output(Output("stderr", f"{start}{error}".encode()))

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
        self._execution.detach(UNLIMITED if timeout is None else timeout)
        self._sandbox.turn.give_up(self._execution)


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
        return Exit(code=stopped.status, timed_out=stopped.limit in ("timeout", "job_timeout"), limit=stopped.limit)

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
    sandbox = sandbox_of(session)
    process = host_process(sandbox.kernel, sandbox.present_context().folder, sandbox.context.user, 5)
    try:
        inode = process.fs.stat(path)
        if not inode.is_file or inode.size > most:
            raise error(errno.EFBIG if inode.is_file else errno.EISDIR if inode.is_dir else errno.EINVAL, path)
        return process.fs.read_bytes(path)
    except Stopped:
        raise error(errno.ENOMEM, path) from None
