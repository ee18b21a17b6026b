"""A process: what a program is given, and its way to everything else."""

from __future__ import annotations

import errno
from collections.abc import Callable, Mapping, Sequence
from threading import Lock
from time import monotonic, sleep
from typing import TYPE_CHECKING, TypeVar

from shoal.kernel import programs, scheduler, signals
from shoal.kernel.call import Call
from shoal.kernel.credentials import DEFAULT_USER, Credentials
from shoal.kernel.descriptors import CLOSED, OpenFile
from shoal.kernel.files import MAX_OPEN_FILES, Files
from shoal.kernel.inodes import Node
from shoal.kernel.interrupts import SIGINT, error
from shoal.kernel.limits import UNLIMITED
from shoal.kernel.machine import SHELL_PID, Kernel, Program
from shoal.kernel.pipes import wake_all
from shoal.kernel.streams import Stream
from shoal.text.codec import encode

if TYPE_CHECKING:
    from shoal.kernel.threads import Threads

T = TypeVar("T")
Redirects = Mapping[int, OpenFile | None]

# How long a process runs before it looks up: to start its pipeline's other stages, and to notice the deadline.
_SLICE = 0.002
_USUAL: Mapping[int, signals.Handler | None] = {}


class Process:
    """Argv, environment, working folder, umask, user and descriptors.

    `env` is shared with the parent: replace it, never change it in place.
    """

    threaded = False  # it has a thread of its own, as a job or as a stage of a pipeline
    interrupted = False  # it has caught or ignored a SIGINT
    signal = 0  # the signal that ended it
    threads: Threads | None = None  # once it has started one

    def __init__(
        self,
        call: Call,
        argv: Sequence[str],
        env: Mapping[str, str],
        folder: Node,
        fds: dict[int, OpenFile],
        pid: int = SHELL_PID,
    ) -> None:
        self.parent: Process | None = None
        self.status: int | None = None  # set when it has ended
        self.umask = 0o022
        self.user = DEFAULT_USER
        self.depth = 0  # of processes running one inside another on this thread
        self.detached = False  # on a thread of its own, so it can outlive its parent
        self.reserved = 0
        self.streams: set[Stream] | None = None
        self.at_exit: tuple[Callable[[], None], ...] = ()
        self.dispositions: Mapping[int, signals.Handler | None] = _USUAL  # `None` ignores; see `set_signal`
        self.caught: tuple[int, ...] = ()  # signals whose handlers run at the next `step`
        self.fatal = 0  # the signal that is ending it
        self.paused = False
        self.waiters: set[Process] | None = None
        self._bell: Lock | None = None
        self.call = call
        self.kernel = call.kernel
        self.argv = argv
        self.env = env
        self.folder = folder
        self.fds = fds
        self.pid = pid
        self.alarm = monotonic() + _SLICE
        for file in fds.values():
            file.refs += 1
        call.processes[pid] = self

    @property
    def cwd(self) -> str:
        """The working folder's physical path. Raises ENOENT if that has been removed."""
        return self.kernel.filesystem.path_of(self.folder)

    @property
    def fs(self) -> Files:
        return Files(self)

    # Budgets

    def tick(self) -> None:
        """Call in every loop. Raises `Stopped` or `Killed`. A hot loop may inline the test and call `attend`."""
        if monotonic() >= self.alarm:
            self.attend()

    def step(self) -> None:
        """Count one command, tick, and run the handlers of the signals that were caught."""
        call = self.call
        call.commands += 1
        if call.commands > call.max_commands or monotonic() >= self.alarm:
            self.attend()
            if self.caught:
                self.handle_signals()

    def attend(self) -> None:
        """The slow half of a tick."""
        call = self.call
        self.alarm = monotonic() + _SLICE
        if call.stopped is not None or call.commands > call.max_commands or not call.remaining():
            self.alarm = 0
            raise call.exceeded("commands" if call.commands > call.max_commands else "timeout")
        if call.pending:
            scheduler.start_pending(call)
        if self.fatal or self.paused or self.caught:
            signals.attend(self)
        if call.guests_running:
            sleep(0)

    def remaining(self) -> float:
        """The seconds left until the deadline, for the timeout of a long call into C."""
        return min(self.call.remaining(), 1e6)

    def afford(self, size: int) -> None:
        """Stop the call unless `size` more bytes fit in the memory budget. For a value that is soon dropped."""
        call = self.call
        if call.memory + size > call.peak_memory or call.in_company:
            call.charge(size)
            call.memory -= size

    def reserve(self, size: int) -> None:
        """Charge `size` bytes until they are released, or this process ends."""
        self.call.charge(size)
        self.reserved += size

    def release(self, size: int) -> None:
        size = min(size, self.reserved)
        self.call.memory -= size
        self.reserved -= size

    # Descriptors

    @property
    def stdin(self) -> Stream:
        return Stream(self, self.fds.get(0, CLOSED))

    @property
    def stdout(self) -> Stream:
        return Stream(self, self.fds.get(1, CLOSED))

    @property
    def stderr(self) -> Stream:
        return Stream(self, self.fds.get(2, CLOSED))

    def stream(self, fd: int) -> Stream:
        return Stream(self, self.fds.get(fd, CLOSED))

    def read(self, fd: int, count: int) -> bytes:
        if monotonic() >= self.alarm:
            self.attend()
        return self.fds.get(fd, CLOSED).read(self, count)

    def write(self, fd: int, data: bytes) -> None:
        if monotonic() >= self.alarm:
            self.attend()
        self.fds.get(fd, CLOSED).write(self, data)

    def complain(self, message: str) -> None:
        """Write a line to stderr, if that can be done."""
        try:
            self.write(2, encode(message) + b"\n")
        except OSError:
            return

    def install(self, fd: int, file: OpenFile | None) -> None:
        """Make `fd` refer to `file`, as `dup2` does, or close it with `None`."""
        old = self.fds.pop(fd, None)
        if file is not None:
            self.fds[fd] = file
            file.refs += 1
        if old is not None:
            old.drop()
        if not 0 <= fd < MAX_OPEN_FILES and file is not None:
            self.fds.pop(fd).drop()
            raise error(errno.EBADF)

    def exchange(self, fd: int, file: OpenFile | None) -> OpenFile | None:
        """As `install`, but `fd` takes over the caller's reference to `file`, and the caller gets the old one."""
        old = self.fds.pop(fd, None)
        if file is not None:
            self.fds[fd] = file
        return old

    def free_fd(self, lowest: int = 0) -> int:
        for fd in range(lowest, MAX_OPEN_FILES):
            if fd not in self.fds:
                return fd
        raise error(errno.EMFILE)

    # Waiting

    def wait_until(self, ready: Callable[[], object], *channels: set[Process], timeout: float | None = None) -> bool:
        """The one way to block. `ready` is asked again whenever a channel or a signal wakes this process."""
        if ready():
            return True
        give_up = float("inf") if timeout is None else monotonic() + timeout
        if self.threads is not None:
            return self.threads.wait_until(ready, channels, give_up)
        bell = self._bell = self._bell or Lock()
        for channel in channels:
            channel.add(self)
        try:
            while not ready():
                self.attend()
                left = give_up - monotonic()
                if left <= 0:
                    return False
                bell.acquire(timeout=min(left, self.remaining()))
            return True
        finally:
            for channel in channels:
                channel.discard(self)

    def wake(self) -> None:
        """From any thread."""
        if self.threads is not None:
            self.threads.wake_all()
        elif self._bell is not None:
            try:
                self._bell.release()
            except RuntimeError:
                return  # it is already due to wake

    def sleep(self, seconds: float) -> None:
        self.wait_until(bool, timeout=seconds)

    def on_own_thread(self) -> bool:
        """Whether it, or a process that it runs inside, has been given a thread."""
        process: Process | None = self
        while process is not None and not process.threaded:
            process = process.parent
        return process is not None

    def exit_channel(self) -> set[Process]:
        """Wakes its members when this process ends."""
        fresh: set[Process] = set()  # made first, so that no other thread can run between the test and the store
        if self.waiters is None:
            self.waiters = fresh
        return self.waiters

    def wait(self, child: Process, timeout: float | None = None) -> int | None:
        """The status of another process, or `None` if it outlasts `timeout`."""
        self.wait_until(lambda: child.status is not None, child.exit_channel(), timeout=timeout)
        return child.status

    def offload(self, work: Callable[[], T]) -> T:
        """Carry on as this process on a pooled thread, which has a big stack and a recursion count of its own."""
        return scheduler.offload(self, work)

    # Children

    def fork(self, fds: Redirects | None = None) -> Process:
        """A copy of this process, with some descriptors replaced or closed. Follow with `perform` or `start`."""
        call, kernel = self.call, self.kernel
        if (
            kernel.process_count() if call.in_company else len(call.processes) + call.threads
        ) >= call.ceilings.processes:
            raise call.exceeded("processes")
        if monotonic() >= self.alarm:
            self.attend()
        table = self.fds.copy()
        if fds:
            for fd, file in fds.items():
                if file is None:
                    table.pop(fd, None)
                else:
                    table[fd] = file
        pid = kernel.last_pid = kernel.last_pid + 1
        child = Process(call, self.argv, self.env, self.folder, table, pid)
        child.parent = self
        child.umask = self.umask
        child.user = self.user
        child.depth = self.depth + 1
        child.alarm = self.alarm
        if self.dispositions:
            child.dispositions = signals.inherited(self.dispositions)
        return child

    def perform(self, body: Program) -> int:
        """Run `body` as the whole life of this process, on the current thread, and return its status."""
        return scheduler.perform(self, body)

    def start(self, body: Program) -> Process:
        """Run `body` as the whole life of this process, on a thread of its own: a job."""
        self.detached = True
        scheduler.start(self, body)
        return self

    def exec(self, argv: Sequence[str], env: Mapping[str, str] | None = None, *, path: str | None = None) -> int:
        """Become a program, and return its status. `path` names its file, if that is not to be found from `argv[0]`.

        Raises `OSError` only if it cannot start: ENOENT, EACCES, EISDIR, ENOEXEC and the like. The caller words that.
        """
        return programs.prepare(self, argv, self.env if env is None else env, path)(self)

    def run(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        fds: Redirects | None = None,
        cwd: str | None = None,
        path: str | None = None,
        counted: bool = False,
    ) -> int:
        """Run a program in a child, on this thread. Raises as `exec` does. `counted`: by a shell, after `step`."""
        self.call.commands += not counted
        child, body = self._launch(argv, env, fds, cwd, path)
        status = scheduler.perform(child, body)
        if counted and self.fatal == SIGINT and child.signal != SIGINT and child.interrupted:
            self.fatal, self.interrupted = 0, True  # as in bash, the child has dealt with it for both
        self.tick()
        return status

    def run_child(self, argv: Sequence[str], env: Mapping[str, str] | None, fds: Redirects | None) -> Process:
        """As `run`, for a caller that must tell an end by a signal from a status over 128."""
        self.call.commands += 1
        child, body = self._launch(argv, env, fds, None, None)
        scheduler.perform(child, body)
        self.tick()
        return child

    def spawn(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        fds: Redirects | None = None,
        cwd: str | None = None,
        path: str | None = None,
    ) -> Process:
        """Start a program in a child, on a thread of its own. Raises as `exec` does."""
        self.call.commands += 1
        child, body = self._launch(argv, env, fds, cwd, path)
        return child.start(body)

    def _launch(
        self,
        argv: Sequence[str],
        env: Mapping[str, str] | None,
        fds: Redirects | None,
        cwd: str | None,
        path: str | None,
    ) -> tuple[Process, Program]:
        if self.call.commands > self.call.max_commands:
            self.attend()
        child = self.fork(fds)
        try:
            if cwd is not None:
                child.fs.chdir(cwd)
            return child, programs.prepare(child, argv, self.env if env is None else env, path)
        except BaseException:
            child.exit(127)
            raise

    def which(self, name: str, search_path: str | None = None) -> str | None:
        """The file that `name` would run, searched for in `search_path` or else `$PATH`."""
        return programs.which(self, name, self.env.get("PATH") if search_path is None else search_path)

    def run_builtin(self, argv: Sequence[str], builtin: Callable[[], int]) -> int:
        """Put a shell builtin under the policy and the trace. Needed only for those in `call.screened`."""
        return programs.run_watched(self, argv[0], argv, builtin, builtin=True)

    def pipeline(self, stages: Sequence[Program], *, last_here: bool = False) -> list[int]:
        """Run each stage in a child, joined by pipes. With `last_here`, the last runs in this process instead."""
        return scheduler.pipeline(self, stages, last_here)

    def exit(self, status: int) -> None:
        """Close everything and publish the status. `perform` and `start` do this."""
        call = self.call
        for cleanup in self.at_exit:
            cleanup()
        fds, self.fds = self.fds, {}
        if self.streams:
            for stream in tuple(self.streams):
                stream.close()
        call.memory -= self.reserved
        self.reserved = 0
        for file in fds.values():
            file.refs -= 1
            if not file.refs:
                if file.unlock:
                    file.unlock()
                file.closed()
        call.processes.pop(self.pid, None)
        self.status = call.last_status = status
        if self.waiters:
            wake_all(self.waiters)
        if not call.processes and self.kernel.calls.pop(call, True) is None and call.on_idle is not None:
            call.on_idle()

    # Signals

    def find(self, pid: int) -> Process | None:
        """A running process of this session."""
        found = self.call.processes.get(pid)
        return found or next((other for other in self.kernel.processes() if other.pid == pid), None)

    def kill(self, signal: int, *, tree: bool = False) -> None:
        """Send a signal to this process, from any thread; with `tree`, to its descendants too."""
        signals.send(self, signal, tree)

    def signal_to(self, target: Process, signal: int, *, tree: bool = False) -> None:
        """`kill` at this process's wish, so it reaches only its own user's. Raises EPERM if that is none."""
        signals.send(target, signal, tree, self.user)

    def set_signal(self, signal: int, action: signals.Handler | str) -> None:
        """`action` is "default", "ignore", or a handler, which is given the signal's number at the next `step`."""
        signals.set_disposition(self, signal, action)

    def handle_signals(self) -> None:
        """Run the handlers of the signals in `caught`."""
        while self.caught:
            signal, self.caught = self.caught[0], self.caught[1:]
            if (handler := self.dispositions.get(signal)) is not None:
                handler(signal)


def host_process(kernel: Kernel, folder: Node, user: Credentials, seconds: float | None = None) -> Process:
    """A process for the host's own code. Given `seconds`, it may do no more than a script; else nothing binds it."""
    call = Call(kernel, seconds or UNLIMITED)
    if seconds is None:
        call.watches_files, call.screened = False, ()
        call.peak_memory = UNLIMITED
    process = Process(call, ("shoal",), {}, folder, {})
    process.user = user._replace(privileged=True) if seconds is None else user
    return process
