"""The functions of `os` that start, await and signal other commands of the sandbox."""

import os
import sys

from .host import add_to_os, calls, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import NoReturn

    from .host import Path

WNOHANG = 1
_PROCESSORS = 4  # as nproc and /proc/cpuinfo say
STANDARD_FDS = {0: 0, 1: 1, 2: 2}
NO_FORK = "this sandbox cannot fork a Python process; use subprocess to run another"


def _joined(strings: "Iterable[Path]") -> bytes:
    return b"".join(encode(string) + b"\0" for string in strings)


def spawn(
    path: "Path",
    argv: "Iterable[Path]",
    env: "Iterable[bytes] | None" = None,
    cwd: "Path" = b"",
    fds: "Mapping[int, int]" = STANDARD_FDS,
    inherit: bool = True,
) -> int:
    """`env` holds NAME=value entries, and `fds` maps the child's descriptors to ours."""
    entries = _entries(sys.modules["posix"]._create_environ()) if env is None else env
    pairs = b"".join(fd.to_bytes(4, "little") for pair in fds.items() for fd in pair)
    return int(calls.spawn(encode(path), _joined(argv), _joined(entries), encode(cwd), pairs, inherit))


def _entries(env: "Mapping[str, str] | Mapping[bytes, bytes]") -> list[bytes]:
    return [encode(name) + b"=" + encode(value) for name, value in env.items()]


def waitpid(pid: int, options: int) -> tuple[int, int]:
    status = bytearray(4)
    return calls.wait(pid, not options & WNOHANG, status), int.from_bytes(status, "little")


def waitstatus_to_exitcode(status: int) -> int:
    return -(status & 0x7F) or status >> 8


def system(command: "Path") -> int:
    return waitpid(spawn("/bin/sh", ["sh", "-c", command]), 0)[1]


def execve(path: "Path", argv: "Iterable[Path]", env: "Mapping[str, str] | None") -> "NoReturn":
    """A guest cannot become another program, so it waits for it and takes its status."""
    try:
        pid = spawn(path, argv, None if env is None else _entries(env))
    except OSError as error:
        error.filename = os.fspath(path)
        raise
    status = waitstatus_to_exitcode(waitpid(pid, 0)[1])
    os._exit(status if status >= 0 else 128 - status)


def kill(pid: int, signal: int) -> None:
    calls.kill(pid, signal)


def _missing_from_os(name: str) -> "NoReturn":
    """Libraries test for `fork` with hasattr, so it must stay missing; this only says why."""
    reason = f": {NO_FORK}" if name in ("fork", "forkpty") else ""
    raise AttributeError(f"module 'os' has no attribute {name!r}{reason}", name=name, obj=os)


def _refuse_thread(*arguments: object, **options: object) -> "NoReturn":
    raise RuntimeError(
        "can't start new thread: Python has no threads in this sandbox "
        "(concurrent.futures pools work, and run their tasks one at a time; so do asyncio and subprocess)"
    )


def install() -> None:
    add_to_os(waitpid=waitpid, wait=lambda: waitpid(-1, 0), waitstatus_to_exitcode=waitstatus_to_exitcode)
    add_to_os(system=system, execve=execve, execv=lambda path, argv: execve(path, argv, None))
    add_to_os(kill=kill, killpg=lambda group, signal: kill(-group, signal), getppid=lambda: calls.getpid(True))
    # Each process leads a group of its own, which holds its descendants.
    add_to_os(getpgid=lambda pid: pid or os.getpid(), getpgrp=os.getpid, setsid=os.getpid, setpgrp=lambda: None)
    add_to_os(cpu_count=lambda: _PROCESSORS, process_cpu_count=lambda: _PROCESSORS)
    add_to_os(sched_getaffinity=lambda pid: set(range(_PROCESSORS)))
    system_name, _, *rest = os.uname()
    add_to_os(uname=lambda: os.uname_result((system_name, "shoal", *rest)))
    add_to_os(
        WNOHANG=WNOHANG,
        WIFEXITED=lambda status: not status & 0x7F,
        WEXITSTATUS=lambda status: status >> 8,
        WIFSIGNALED=lambda status: bool(status & 0x7F),
        WTERMSIG=lambda status: status & 0x7F,
        WIFSTOPPED=lambda status: False,
        WSTOPSIG=lambda status: status >> 8,
    )
    vars(os)["__getattr__"] = _missing_from_os
    threads = vars(sys.modules["_thread"])
    threads["get_native_id"] = os.getpid
    threads.update(dict.fromkeys(("start_new_thread", "start_new", "start_joinable_thread"), _refuse_thread))
