"""One run of a request, from a state to a `Result` and the next state. Every front door runs scripts through this."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from threading import RLock
from time import monotonic, sleep
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from shoal.calls.callbacks import notify
from shoal.calls.output import Capture, Output, Relay
from shoal.calls.request import Request
from shoal.calls.result import Result
from shoal.calls.services import RuntimeServices
from shoal.kernel import Call, Kernel, Killed, Preloaded, Process, Stopped
from shoal.kernel.filesystem import ROOT, State
from shoal.kernel.inodes import Node
from shoal.kernel.interrupts import SIGINT
from shoal.kernel.limits import explain
from shoal.kernel.machine import SHELL_PID
from shoal.kernel.mount_table import NO_MOUNTS
from shoal.kernel.paths import PATH_MAX, resolve
from shoal.kernel.pipes import NoInput
from shoal.kernel.pool import require_real_threads
from shoal.kernel.scheduler import report_crash
from shoal.kernel.signals import send_to_group
from shoal.shell import ShellState, run_script
from shoal.state.value import Context
from shoal.text.paths import normal

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from shoal.calls.cells import CellRun
    from shoal.calls.observers import Observer
    from shoal.hints import Hint
    from shoal.shell.jobs import Jobs

T = TypeVar("T")

# How long a stopped call waits for its processes. Only a host command that blocks can take longer.
_GRACE = 0.7
_ARGV = ("bash",)


class Venue(Protocol):
    """What a run reads of the session that it is in."""

    kernel: Kernel
    services: RuntimeServices
    trial: bool
    closed: bool

    @property
    def writer(self) -> object:
        """`None` unless it has mounted a folder."""

    @property
    def id(self) -> str: ...

    def write_back(self, result: Result, seconds: float) -> bytes:
        """Returns what it has added to the result's stderr."""


class Execution:
    """Made on one thread, run on any, and cancelled from any. `loop` is where async host commands run."""

    _interrupted = False
    _callback_lock: RLock | None = None

    def __init__(self, request: Request, loop: AbstractEventLoop | None = None, cell: CellRun | None = None) -> None:
        """With a `cell`, the request's script is that cell's code."""
        require_real_threads()
        self._cell = cell
        self.request = request
        self.loop = loop
        self.timeout = request.timeout
        self.detached = request.concurrent  # it does not hold the session's turn
        self.cancelled = False
        self.venues: tuple[Venue, ...] = ()  # the session that was called, and then any fork that stands in for it
        self.call: Call | None = None
        self._observer: Observer | None = None

    def cancel(self) -> None:
        self.cancelled = True
        if self.call is not None:
            self.call.cancel()

    def interrupt(self) -> None:
        """Ctrl-C at a terminal: SIGINT to all that runs, which may handle it. A second one cancels."""
        if self._interrupted or self.call is None:
            self.cancel()
        else:
            self._interrupted = True
            send_to_group(tuple(self.call.processes.values()), SIGINT)

    def abandon(self) -> None:
        """The thread that ran it has been interrupted, and what ran there will never end by itself."""
        if (call := self.call) is not None:
            call.cancel()
            call.pending.clear()
            for process in list(call.processes.values()):
                if not process.on_own_thread():
                    process.exit(130)
            settle([call])
            call.kernel.calls.pop(call, None)
            call.caller = None

    def detach(self, timeout: float) -> None:
        """Carry on in the background, for this long from the start."""
        self.detached, self.loop, self.timeout = True, None, timeout
        if self.call is not None:
            self.call.set_timeout(timeout)

    def deliver(self, callback: Callable[[T], object], value: T) -> None:
        """Callbacks run one at a time for each call."""
        assert self._callback_lock is not None
        with self._callback_lock:
            notify(callback, value, self.venues[0])

    def _on_output(self, output: Output) -> None:
        if self._observer is not None:
            self._observer.output(output)
        if self.request.on_output is not None:
            self.deliver(self.request.on_output, output)

    def run(self, venue: Venue, context: Context, jobs: Jobs | None) -> tuple[Result, Context, Jobs | None]:
        request, kernel = self.request, venue.kernel
        self.venues += (venue,)
        # Unpacked at once, since reading a named tuple field by field shows in the time of a short call.
        script, given, env, other_cwd, _, on_output, _, concurrent, wait_for_jobs, relay, name, args, _ = request
        first_shell, first_cwd, root, umask, first_folder, user, python = context
        folder = first_folder
        if env is not None or other_cwd is not None:
            folder, env = _starting_folder(kernel, context, request)
        deliver = tracer = None
        if on_output is not None or venue.services.observed:
            self._callback_lock, deliver = RLock(), self._on_output
            if venue.services.observed:
                from shoal.calls.observers import Observer  # tracing is off for most, and slow to load

                self._observer = Observer(
                    venue.services.listeners, self.venues[0].id, request, first_shell, self.deliver
                )
                tracer = self._observer.tracer
        call = self.call = Call(kernel, self.timeout, tracer)
        call.caller, call.trial = self, venue.trial
        if self._observer is not None:
            call.on_shell = self._observer.watch
        capture, ceilings = Relay if relay else Capture, kernel.ceilings
        stdout = capture("stdout", ceilings.stdout_bytes, deliver)
        stderr = capture("stderr", ceilings.stderr_bytes, deliver)
        stdin = (Preloaded if given else NoInput)(given) if isinstance(given, bytes) else given
        pid = SHELL_PID
        if concurrent:  # it is a shell of its own, beside the session's
            pid = kernel.last_pid = kernel.last_pid + 1
        process = Process(call, _ARGV, {}, folder, {0: stdin, 1: stdout, 2: stderr}, pid)
        process.umask, process.user = umask, user
        kernel.calls[call] = None
        if len(kernel.calls) > 1 or kernel.outer is not None:
            kernel.share(call, not self.detached)
        if python is not None or kernel.kept:
            kernel.kept, call.in_company = 0 if python is None else python.size, True
        if self.cancelled or venue.closed:
            call.cancel()
        status, shell = 126, first_shell
        try:
            try:
                if len(script) * 4 > ceilings.script_bytes:
                    _check_size(call, script)
                if self._cell is None:
                    loader = venue.services.loader
                    text = None if request.from_stdin else script
                    status, shell, jobs = run_script(process, loader, text, shell, env, name, args, jobs)
                else:
                    status, python = self._cell.run(process, shell.exported, python)
                    context = context._replace(python=python)
            except Exception as problem:
                status = report_crash(process, problem)
        except (Stopped, Killed) as end:
            status = end.status
        process.exit(status)
        if call.processes:
            _leave_jobs(call, (stdout, stderr) if wait_for_jobs else ())
        call.caller = self if call.processes else None
        try:
            cwd = kernel.filesystem.path_of(process.folder)
        except OSError:  # it has been removed, and only PWD recalls where it was
            cwd = normal(first_cwd, shell.final_environment().get("PWD", "")[:PATH_MAX])
        result = self._conclude(venue, script, process, status, shell, cwd, stdout, stderr)
        if env is None or "PWD" not in env:
            folder = process.folder
        else:
            cwd, folder = first_cwd, first_folder
        if shell is not first_shell or folder is not first_folder or cwd != first_cwd or process.umask != umask:
            context = Context(shell, cwd, root, process.umask, folder, user, python)
        return result, context, jobs

    def _conclude(
        self,
        venue: Venue,
        script: str,
        process: Process,
        status: int,
        shell: ShellState,
        cwd: str,
        stdout: Capture,
        stderr: Capture,
    ) -> Result:
        call = process.call
        limit = None
        for each in call.limits_met:
            limit = limit or each
            stderr.say(explain(each, getattr(call.ceilings, each)))
        if (stopped := call.stopped) is not None:
            settle([call])
            status, limit = stopped.status, stopped.limit or limit
            stderr.say(stopped.message)
        hints, cell = None, self._cell
        if status or stderr.data or "\r" in script:
            # What the hints need is captured as it is now, and the work is left for whoever asks.
            script, complaints = (script, stderr.data) if cell is None else ("python3", stderr.data + cell.traceback)
            facts = (script, bytes(complaints[-8192:]), status, limit, call.notes, cwd, shell, process.user)
            hints = partial(_diagnose, call.kernel, call.kernel.filesystem.state()._replace(mounts=NO_MOUNTS), facts)
        make = Result if cell is None else cell.result
        result = make(call, status, limit, cwd, stdout, stderr, shell.final_environment, hints)
        if venue.writer is not None:
            stderr.add(venue.write_back(result, call.remaining()))
            result.duration = monotonic() - call.started
        if call.processes and (self.request.wait_for_jobs or not self.request.relay):
            stdout.discard()
            stderr.discard()
        if self._observer is not None:
            self._observer.end(result)
        return result


def _starting_folder(kernel: Kernel, context: Context, request: Request) -> tuple[Node, dict[str, str] | None]:
    """The folder, and the variables for this call. PWD is among them if the folder is not the session's."""
    env = request.env
    wanted = request.cwd if request.cwd is not None else env.get("PWD") if env else None
    if wanted is None:
        return context.folder, env
    wanted = normal(context.cwd, wanted)
    try:
        inode = resolve(kernel.filesystem, ROOT, wanted, True)[2]
    except OSError:
        inode = None
    if inode is not None and inode.is_dir:
        return inode.node, {**(env or {}), "PWD": wanted}
    if request.cwd is not None:
        raise ValueError(f"cwd: {wanted} is not a folder in the session")
    # A script removed the folder that it ended in. That is not the caller's fault, so start in a removed one.
    return Node(), env


def _diagnose(kernel: Kernel, files: State, facts: tuple[Any, ...]) -> list[Hint]:
    from shoal.hints import Evidence, diagnose  # most results are never asked for their hints

    return diagnose(Evidence(Kernel(kernel.services, kernel.filesystem.at(files), kernel.policy), *facts))


def _check_size(call: Call, script: str) -> None:
    most = call.ceilings.script_bytes
    if len(script) > most or len(script.encode("utf-8", "replace")) > most:
        raise call.exceeded("script_bytes")


def _leave_jobs(call: Call, outputs: tuple[Capture, ...]) -> None:
    """As for a pipe from a real shell, the output ends when the last job that holds it does."""
    patience = call.remaining()
    outlasting = call.leave_to_jobs()
    if not any(output.refs for output in outputs):
        return
    waiter = Process(call, _ARGV, {}, ROOT, {}, pid=0)
    try:
        channels = [output.closing() for output in outputs]
        waiter.wait_until(
            lambda: not any(each.refs for each in outputs), *channels, timeout=patience if outlasting else None
        )
    except (Stopped, Killed):
        return
    finally:
        waiter.exit(0)


def settle(calls: list[Call]) -> None:
    """Wait a little for the processes of stopped calls to end."""
    deadline = monotonic() + _GRACE
    while any(call.processes for call in calls) and monotonic() < deadline:
        sleep(0.001)
