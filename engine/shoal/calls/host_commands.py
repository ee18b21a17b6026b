"""Commands that are functions of the host's own."""

from __future__ import annotations

import asyncio
import inspect
import io
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext, suppress
from contextvars import copy_context
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO, cast

from shoal import kernel
from shoal.calls.callbacks import INSIDE
from shoal.calls.files import SessionFiles
from shoal.kernel.interrupts import SIGKILL
from shoal.kernel.limits import UNLIMITED
from shoal.kernel.pipes import PipeEnd

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from _typeshed import ReadableBuffer, WriteableBuffer

HostFunction = Callable[["Process"], "int | Awaitable[int | None] | None"]
_READ_AHEAD = 8 << 20


@dataclass(frozen=True, slots=True)
class Command:
    """A host function with its `--help` text. `pure` says that it has no effect outside the sandbox."""

    function: Callable[..., Any]
    help: str | None = None
    pure: bool = False


class _Binary(io.RawIOBase):
    """A descriptor as a binary file. It is unbuffered, so what it does not read stays for the next command."""

    def __init__(self, process: kernel.Process, fd: int) -> None:
        self._process, self._fd = process, fd

    def readable(self) -> bool:
        return self._fd == 0

    def writable(self) -> bool:
        return self._fd != 0

    def read(self, size: int | None = -1) -> bytes:
        stream = self._process.stream(self._fd)
        return stream.read_all() if size is None or size < 0 else stream.read_exactly(size)

    def read1(self, size: int = -1) -> bytes:
        return self._process.read(self._fd, kernel.BLOCK if size < 0 else size)

    def readinto(self, buffer: WriteableBuffer) -> int:
        view = memoryview(buffer).cast("B")
        data = self.read1(len(view))
        view[: len(data)] = data
        return len(data)

    def readline(self, size: int | None = -1) -> bytes:
        return self._process.stream(self._fd).readline(limit=UNLIMITED if size is None or size < 0 else size)

    def write(self, data: ReadableBuffer) -> int:
        if isinstance(data, str):
            raise TypeError("a host command's output takes bytes, not str: use text.encode()")
        raw = bytes(memoryview(data))
        self._process.write(self._fd, raw)
        return len(raw)


class Process:
    """What a host command is given. Its files and its children are under the session's limits and policy."""

    __slots__ = ("_run", "argv", "cwd", "env", "fs", "stderr", "stdin", "stdout")

    def __init__(self, process: kernel.Process) -> None:
        self.argv = list(process.argv)
        self.env = dict(process.env)
        self.cwd = process.cwd
        self.stdin, self.stdout, self.stderr = (cast(BinaryIO, _Binary(process, fd)) for fd in range(3))
        self.fs = SessionFiles(lambda changing: nullcontext(process.fs))
        self._run = process

    def run(self, argv: Sequence[str]) -> int:
        """Run a sandbox command with this one's `env`, stdin, stdout and stderr, and return its status."""
        if isinstance(argv, str) or not argv or not all(isinstance(word, str) for word in argv):
            raise TypeError("argv must be a list of strings; for a script, use ['bash', '-c', script]")
        try:
            return self._run.run(list(argv), env=dict(self.env))
        except OSError as problem:
            missing = isinstance(problem, FileNotFoundError)
            self._run.complain(f"{self.argv[0]}: {argv[0]}: {'command not found' if missing else problem.strerror}")
            return 127 if missing else 126


def as_program(name: str, given: HostFunction | Command) -> kernel.Program:
    command = given if isinstance(given, Command) else Command(given)
    if not isinstance(name, str) or not name or "/" in name or "\0" in name or name in (".", ".."):
        raise ValueError(f"{name!r} cannot be the name of a command")
    if not callable(command.function):
        raise TypeError(f"commands[{name!r}] must be a function or a Command, not {type(command.function).__name__}")

    def program(process: kernel.Process) -> int:
        if command.help is not None and list(process.argv[1:]) == ["--help"]:
            process.write(1, command.help.rstrip("\n").encode() + b"\n")
            return 0
        if not command.pure and not process.call.permits_effect(f"the host command {name}"):
            process.complain(f"shoal: {name}: not run in a trial, since a fork cannot undo what a host command does")
            return 126
        return supervise(process, name, command.function)

    program.__doc__ = command.help or inspect.getdoc(command.function) or "A command of the host's."
    return program


def supervise(process: kernel.Process, name: str, function: HostFunction) -> int:
    """The function gets a thread, because it cannot be interrupted: at a deadline it is left behind."""
    caller = process.call.caller
    assert caller is not None
    loop = caller.loop
    with suppress(RuntimeError):
        if loop is not None and asyncio.get_running_loop() is loop:
            loop = None  # an async command is running this one, and is blocking that loop
    if loop is not None and inspect.iscoroutinefunction(function):
        _spare_the_loop(process)
    context, cancels = copy_context(), cast("list[Callable[[], object]]", [])
    context.run(INSIDE.set, (*INSIDE.get(), *caller.venues))

    def body(child: kernel.Process) -> int:
        try:
            status = function(Process(child))
            if inspect.isawaitable(status):
                status = _await(status, loop, cancels)
        except SystemExit as end:
            status = end.code if isinstance(end.code, int | None) else 1
        except Exception as problem:
            child.complain(f"{name}: {type(problem).__name__}: {problem}")
            return 1
        if not isinstance(status, int | None):
            child.complain(f"{name}: its function returned a {type(status).__name__}, not a status")
            return 1
        return (status or 0) & 255

    child = process.fork().start(lambda child: context.run(body, child))
    try:
        return process.wait(child) or 0
    except BaseException:
        child.kill(SIGKILL, tree=True)
        for cancel in cancels:
            cancel()
        child.exit(128 + SIGKILL)
        raise


def _spare_the_loop(process: kernel.Process) -> None:
    """Reads and writes block, and a neighbour in the pipeline may need the same loop to make progress.

    So an async command starts once the input that it is the first to read has arrived, and its output never waits.
    """
    for fd in (1, 2):
        if isinstance(file := process.fds.get(fd), PipeEnd):
            file.pipe.capacity = UNLIMITED
    if isinstance(file := process.fds.get(0), PipeEnd) and not file.pipe.was_read and file.pipe.call is not None:
        pipe = file.pipe
        pipe.capacity = max(pipe.capacity, _READ_AHEAD)
        for waiter in tuple(pipe.waiters):
            waiter.wake()
        process.wait_until(lambda: not pipe.writers or pipe.size >= _READ_AHEAD, pipe.waiters)


def _await(
    awaitable: Awaitable[int | None], loop: AbstractEventLoop | None, cancels: list[Callable[[], object]]
) -> int | None:
    async def run() -> int | BaseException | None:
        task, running = asyncio.current_task(), asyncio.get_running_loop()
        assert task is not None

        def cancel() -> None:
            with suppress(RuntimeError):  # the loop has closed
                running.call_soon_threadsafe(task.cancel)

        cancels.append(cancel)
        try:
            return await awaitable
        except asyncio.CancelledError:
            return 130
        except BaseException as problem:  # raised on the command's thread, not in the user's loop
            return problem

    outcome = asyncio.run(run()) if loop is None else asyncio.run_coroutine_threadsafe(run(), loop).result()
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome
