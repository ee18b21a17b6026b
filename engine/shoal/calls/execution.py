"""One call of a session, from its arguments to its `Result`. Every front door runs scripts through this."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import partial
from threading import RLock
from time import monotonic, sleep
from typing import TYPE_CHECKING, Any, TypeVar

from shoal.calls.callbacks import notify
from shoal.calls.output import Capture, Output
from shoal.calls.result import Result
from shoal.kernel import Call, Kernel, Killed, OpenFile, Preloaded, Process, Stopped
from shoal.kernel.access import check_text
from shoal.kernel.filesystem import ROOT, FileSystem, State
from shoal.kernel.inodes import Node
from shoal.kernel.limits import check_amount, explain
from shoal.kernel.mount_table import NO_MOUNTS
from shoal.kernel.paths import PATH_MAX, normal, resolve
from shoal.kernel.pipes import NoInput
from shoal.kernel.scheduler import report_crash
from shoal.shell import ShellState, run_script

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from shoal.api.session import Session
    from shoal.calls.observers import Observer
    from shoal.hints import Hint

T = TypeVar("T")

# How long a stopped call waits for its processes. Only a host command that blocks can take longer.
_GRACE = 0.7
_ARGV = ("bash",)


def checked_env(env: Mapping[str, str]) -> dict[str, str]:
    if not isinstance(env, Mapping):
        raise TypeError(f"env must be a mapping of str to str, not {type(env).__name__}")
    for name, value in env.items():
        if not isinstance(name, str) or not isinstance(value, str):
            raise TypeError(f"env must map str to str, and {name!r} maps to a {type(value).__name__}")
        if not name or "=" in name or "\0" in name + value:
            raise ValueError(f"env: {name!r} is not a name, or its value holds a NUL")
        check_text("env", name + value)
    return dict(env)


class Execution:
    """Made on one thread, run on any, and cancelled from any."""

    def __init__(
        self,
        session: Session,
        script: str,
        stdin: bytes | str | OpenFile = b"",
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        timeout: float | None = None,
        on_output: Callable[[Output], object] | None = None,
        atomic: bool = False,
    ) -> None:
        self.env: dict[str, str] | None = None
        self.name = "bash"
        self.args: tuple[str, ...] = ()
        self.capture: type[Capture] = Capture
        self.loop: AbstractEventLoop | None = None  # where async host commands run
        self.call: Call | None = None
        self.observer: Observer | None = None
        self.waits_for_jobs = True  # at a prompt it does not, and their output goes on arriving
        self.cancelled = False
        self.detached = False  # it gave up the session's turn, so its shell changes are dropped
        self.inner: Execution | None = None  # the same call in a fork, for `atomic`
        self._callback_lock: RLock | None = None
        if not isinstance(script, str):
            raise TypeError(f"the script must be a str, not {type(script).__name__}")
        if type(stdin) is not bytes and not isinstance(stdin, OpenFile):
            if not isinstance(stdin, str | bytes | bytearray | memoryview):
                raise TypeError(f"stdin must be bytes or str, not {type(stdin).__name__}")
            stdin = stdin.encode("utf-8", "surrogateescape") if isinstance(stdin, str) else bytes(stdin)
        if env is not None:
            self.env = checked_env(env)
        if timeout is not None:
            check_amount("timeout", timeout)
        if on_output is not None and not callable(on_output):
            raise TypeError(f"on_output must be a function, not {type(on_output).__name__}")
        self.session = self.owner = session
        self.script = script
        self.stdin: bytes | OpenFile = stdin
        self.cwd = None if cwd is None else os.fspath(cwd)
        self.timeout = timeout
        self.on_output = on_output
        self.atomic = atomic

    def cancel(self) -> None:
        self.cancelled = True
        if self.call is not None:
            self.call.cancel()
        if self.inner is not None:
            self.inner.cancel()

    def deliver(self, callback: Callable[[T], object], value: T) -> None:
        """Callbacks run one at a time for each call."""
        assert self._callback_lock is not None
        with self._callback_lock:
            notify(callback, value, self.owner)

    def _on_output(self, output: Output) -> None:
        if self.observer is not None:
            self.observer.output(output)
        if self.on_output is not None:
            self.deliver(self.on_output, output)

    def _starting_folder(self) -> tuple[Node, dict[str, str] | None]:
        """The folder, and the variables for this call. PWD is among them if the folder is not the session's."""
        session, env = self.session, self.env
        filesystem = session._kernel.filesystem
        folder = session._current_folder()
        wanted = self.cwd if self.cwd is not None else env.get("PWD") if env else None
        if wanted is None:
            return folder, env
        wanted = normal(session._cwd, wanted)
        try:
            inode = resolve(filesystem, ROOT, wanted, True)[2]
        except OSError:
            inode = None
        if inode is not None and inode.is_dir:
            return inode.node, {**(env or {}), "PWD": wanted}
        if self.cwd is not None:
            raise ValueError(f"cwd: {wanted} is not a folder in the session")
        # A script removed the folder that it ended in. That is not the caller's fault, so start in a removed one.
        return Node(), env

    def run(self) -> Result:
        """The caller holds the session's turn."""
        session = self.session
        kernel, runtime, state = session._kernel, session._runtime, session._shell
        if session._writer is not None:
            session._look_again()
        folder, env = self._starting_folder()
        deliver = tracer = None
        if self.on_output is not None or runtime._observed:
            self._callback_lock, deliver = RLock(), self._on_output
            if runtime._observed:
                from shoal.calls.observers import Observer

                self.observer = Observer(self)
                tracer = self.observer.tracer
        call = self.call = Call(kernel, self.timeout, tracer)
        call.context, call.trial = self, session._trial
        stdout = self.capture("stdout", kernel.ceilings.stdout_bytes, deliver)
        stderr = self.capture("stderr", kernel.ceilings.stderr_bytes, deliver)
        stdin = (Preloaded if self.stdin else NoInput)(self.stdin) if isinstance(self.stdin, bytes) else self.stdin
        process = Process(call, _ARGV, {}, folder, {0: stdin, 1: stdout, 2: stderr})
        process.umask = session._umask
        kernel.calls[call] = None
        if self.cancelled or session._closed:
            call.cancel()
        try:
            status, state = self._shell(process, state, env)
            if (stdout.refs or stderr.refs) and self.waits_for_jobs:
                _await_jobs(call, stdout, stderr)
        except BaseException:  # Ctrl-C
            call.cancel()
            if process.status is None:
                process.exit(130)
            settle([call])
            raise
        finally:
            call.context = self if call.processes else None
        try:
            cwd = process.cwd
        except OSError:  # it has been removed, and only PWD recalls where it was
            cwd = normal(session._cwd, state.final_environment().get("PWD", "")[:PATH_MAX])
        if session._keep_shell and not self.detached:
            session._shell, session._umask = state, process.umask
            if env is None or "PWD" not in env:
                session._cwd, session._folder = cwd, process.folder
        return self._conclude(call, status, state, cwd, stdout, stderr)

    def _shell(self, process: Process, state: ShellState, env: dict[str, str] | None) -> tuple[int, ShellState]:
        status = 126
        try:
            try:
                if len(self.script) * 4 > process.call.ceilings.script_bytes:
                    _check_size(process.call, self.script)
                loader = self.session._runtime._loader
                status, state = run_script(process, loader, self.script, state, env=env, name=self.name, args=self.args)
            except Exception as problem:
                status = report_crash(process, problem)
        except (Stopped, Killed) as end:
            status = end.status
        process.exit(status)
        return status, state

    def _conclude(
        self, call: Call, status: int, state: ShellState, cwd: str, stdout: Capture, stderr: Capture
    ) -> Result:
        result = Result()
        result.limit = None
        if call.limits_met:
            result.limit = call.limits_met[0]
            for limit in call.limits_met:
                stderr.say(explain(limit, getattr(call.ceilings, limit)))
        if (stopped := call.stopped) is not None:
            settle([call])
            status, result.limit = stopped.status, stopped.limit or result.limit
            stderr.say(stopped.message)
        result.stdout_bytes, result.stderr_bytes = bytes(stdout.data), bytes(stderr.data)
        result.exit_code, result.cwd, result.denied = status, cwd, call.denied
        if self.session._writer is not None:
            stderr.add(self.session._sync_host(result, call.remaining()))
        if self.waits_for_jobs:
            stdout.deliver = stderr.deliver = None
        result.truncated = stdout.truncated or stderr.truncated
        result.events = [] if call.trace is None else call.trace.events[:]
        result._final_env = state.final_environment
        result._usage = (call.commands, call.peak_memory, call.bytes_read, call.bytes_written, call.network_bytes)
        result._hints = []
        if status or stderr.data or "\r" in self.script:
            result._hints = self._hinter(result, state)
        result.duration = monotonic() - call.started
        if self.observer is not None:
            self.observer.end(result)
        return result

    def _hinter(self, result: Result, state: ShellState) -> Callable[[], list[Hint]]:
        """Captures what the hints need as it is now, and leaves the work for whoever asks."""
        assert self.call is not None
        session = self.session
        facts: dict[str, Any] = {
            "script": self.script,
            "stderr": result.stderr_bytes[-8192:],
            "status": result.exit_code,
            "limit": result.limit,
            "notes": self.call.notes,
            "cwd": result.cwd,
            "variables": state.variable_names,
        }
        return partial(_diagnose, session._kernel, session._kernel.filesystem.state()._replace(mounts=NO_MOUNTS), facts)


def _diagnose(kernel: Kernel, files: State, facts: dict[str, Any]) -> list[Hint]:
    from shoal.hints import Failure, diagnose

    scratch = FileSystem(files, kernel.ceilings, kernel.filesystem.pins)
    return diagnose(Failure(kernel=Kernel(kernel.services, scratch, kernel.policy), **facts))


def _check_size(call: Call, script: str) -> None:
    most = call.ceilings.script_bytes
    if len(script) > most or len(script.encode("utf-8", "replace")) > most:
        raise call.exceeded("script_bytes")


def _await_jobs(call: Call, stdout: Capture, stderr: Capture) -> None:
    """As for a pipe from a real shell, the output ends when the last job that holds it does."""
    waiter = Process(call, _ARGV, {}, ROOT, {}, pid=0)
    try:
        stdout.wait_closed(waiter)
        stderr.wait_closed(waiter)
    except (Stopped, Killed):
        return
    finally:
        waiter.exit(0)


def settle(calls: list[Call]) -> None:
    """Wait a little for the processes of stopped calls to end."""
    deadline = monotonic() + _GRACE
    while any(call.processes for call in calls) and monotonic() < deadline:
        sleep(0.001)
