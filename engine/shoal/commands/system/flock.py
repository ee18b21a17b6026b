"""flock."""

import os
from time import monotonic
from typing import Annotated

from shoal.commands.kit import Failure, Operands, Option, UsageError, command, natural, reason, say, warn
from shoal.kernel import Process
from shoal.kernel.locks import Kind, LockTable

_USAGE, _BAD_DESCRIPTOR, _NO_FILE, _NO_PROGRAM = 64, 65, 66, 69


def _seconds(text: str) -> float:
    try:
        if (seconds := float(text)) >= 0:
            return seconds
    except ValueError:
        pass  # It has the same message as a negative number.
    raise Failure(f"invalid timeout value: '{text}'")


@command(
    "flock",
    "Lock a file while a command runs, or lock a descriptor.",
    "[OPTION]... FILE COMMAND [ARG]... | FILE -c SCRIPT | DESCRIPTOR",
    effect="depends",
    trouble=_USAGE,
    permute=False,
    short="hV",
)
def flock(
    process: Process,
    operands: Operands,
    kind: Annotated[
        Kind | None,
        Option("-s", "--shared", const="read", help="take a shared lock"),
        Option("-x", "-e", "--exclusive", const="write", help="take an exclusive lock, as by default"),
        Option("-u", "--unlock", const=None, help="give up a lock"),
    ] = "write",
    patience: Annotated[
        float | None,
        Option("-n", "--nb", "--nonblock", "--nonblocking", const=0.0, help="fail rather than wait"),
        Option("-w", "--wait", "--timeout", parse=_seconds, help="fail after this many seconds"),
    ] = None,
    conflict_status: Annotated[int, Option("-E", "--conflict-exit-code", invalid="invalid exit code")] = 1,
    close: Annotated[bool, Option("-o", "--close", help="do not pass the lock on to the command")] = False,
    no_fork: Annotated[bool, Option("-F", "--no-fork")] = False,
    verbose: Annotated[bool, Option("--verbose")] = False,
) -> int:
    if conflict_status > 255:
        raise Failure("exit code out of range (expected 0 to 255)")
    if close and no_fork:
        raise Failure("the --no-fork and --close options are incompatible")
    if not operands:
        raise UsageError("not enough arguments")
    name, *argv = operands
    if argv[:1] in (["-c"], ["--command"]):
        if len(argv) != 2:
            raise Failure(f"{argv[0]} requires exactly one command argument")
        argv = [process.env.get("SHELL") or "/bin/sh", "-c", argv[1]]
    fd = _opened(process, name) if argv else _descriptor(process, name)
    file, table, began = process.fds[fd], LockTable.of(process.kernel), monotonic()
    if not process.wait_until(lambda: table.flock(file, kind), table.waiters, timeout=patience):
        if verbose:
            warn(process, "timeout while waiting to get lock" if patience else "failed to get lock")
        return conflict_status
    if verbose:
        say(process, f"flock: getting lock took {monotonic() - began:.6f} seconds")
    if not argv:
        return 0
    if verbose:
        say(process, f"flock: executing {argv[0]}")
    try:
        return process.exec(argv) if no_fork else process.run(argv, fds={fd: None} if close else None)
    except OSError as error:
        raise Failure(f"failed to execute {argv[0]}: {reason(error)}", _NO_PROGRAM) from None


def _opened(process: Process, name: str) -> int:
    fd = process.free_fd()
    try:
        flags = os.O_RDONLY if process.fs.is_dir(name) else os.O_RDONLY | os.O_CREAT
        process.install(fd, process.fs.open_file(name, flags))
    except OSError as error:
        raise Failure(f"cannot open lock file {name}: {reason(error)}", _NO_FILE) from None
    return fd


def _descriptor(process: Process, text: str) -> int:
    try:
        fd = natural(text)
    except ValueError:
        raise Failure(f"bad file descriptor: '{text}'") from None
    if fd not in process.fds:
        raise Failure(f"{fd}: Bad file descriptor", _BAD_DESCRIPTOR)
    return fd
