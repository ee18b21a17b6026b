"""The functions of `os` that start, await and signal other commands of the sandbox."""

import os
import sys

from .host import add_to_os, calls, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any, NoReturn

    from .host import Path

WNOHANG = 1
P_WAIT = 0
POSIX_SPAWN_OPEN, POSIX_SPAWN_CLOSE, POSIX_SPAWN_DUP2 = range(3)
_CLOSED = (1 << 31) - 1  # a descriptor that is never open
_thread: "Any" = sys.modules["_thread"]
_PROCESSORS = 4  # as nproc and /proc/cpuinfo say
STANDARD_FDS = {0: 0, 1: 1, 2: 2}
NO_FORK = "a fork cannot return in this sandbox; multiprocessing and subprocess work"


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


def posix_spawn(
    path: "Path",
    argv: "Iterable[Path]",
    env: "Mapping[str, str] | None",
    /,
    *,
    file_actions: "Iterable[Any] | None" = None,
    setpgroup: int | None = None,
    resetids: bool = False,
    setsid: bool = False,
    setsigmask: "Iterable[int]" = (),
    setsigdef: "Iterable[int]" = (),
    scheduler: object = None,
) -> int:
    """Each child leads a group of its own, and gets the signals' defaults, whether or not that is asked for."""
    if setpgroup or scheduler is not None or list(setsigmask):
        raise NotImplementedError("posix_spawn: this sandbox has no process groups, schedulers or signal masks")
    if not (argv := list(argv)):
        raise ValueError("posix_spawn: argv must not be empty")
    fds, opened = dict(STANDARD_FDS), []
    try:
        for action, fd, *rest in file_actions or ():
            if action == POSIX_SPAWN_OPEN:
                opened.append(os.open(*rest))
                fds[fd] = opened[-1]
            elif action == POSIX_SPAWN_DUP2:
                os.fstat(source := fds.get(fd, fd))
                fds[rest[0]] = source
            elif action == POSIX_SPAWN_CLOSE:
                fds[fd] = _CLOSED
            else:
                raise TypeError("Unknown file_actions identifier")
        return spawn(path, argv, None if env is None else _entries(env), fds=fds)
    except OSError as error:
        error.filename = os.fspath(path)
        raise
    finally:
        for fd in opened:
            os.close(fd)


def posix_spawnp(name: "Path", /, *arguments: "Any", **options: "Any") -> int:
    import shutil

    if (path := name if b"/" in encode(name) else shutil.which(os.fsdecode(name))) is None:
        raise OSError(2, os.strerror(2), name)
    return posix_spawn(path, *arguments, **options)


def _spawner(searches: bool, listed: bool, with_env: bool) -> "Any":
    """One of the family from `spawnl` to `spawnvpe`."""

    def start(mode: int, path: "Path", *rest: "Any") -> int:
        words, env = (rest[:-1], rest[-1]) if with_env else (rest, None)
        try:
            pid = (posix_spawnp if searches else posix_spawn)(path, words if listed else words[0], env)
        except OSError:
            if mode != P_WAIT:
                raise
            return 127
        return waitstatus_to_exitcode(waitpid(pid, 0)[1]) if mode == P_WAIT else pid

    return start


def _native_id() -> int:
    ident = _thread.get_ident()
    return os.getpid() if ident == _thread._get_main_thread_ident() else ident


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
    add_to_os(WCOREDUMP=lambda status: False, WIFCONTINUED=lambda status: False, WUNTRACED=2, WCONTINUED=8)
    add_to_os(posix_spawn=posix_spawn, posix_spawnp=posix_spawnp, P_WAIT=P_WAIT, P_NOWAIT=1, P_NOWAITO=1)
    add_to_os(POSIX_SPAWN_OPEN=POSIX_SPAWN_OPEN, POSIX_SPAWN_CLOSE=POSIX_SPAWN_CLOSE, POSIX_SPAWN_DUP2=POSIX_SPAWN_DUP2)
    for form in "l le lp lpe v ve vp vpe".split():
        add_to_os(**{f"spawn{form}": _spawner("p" in form, "l" in form, "e" in form)})
    add_to_os(pidfd_open=lambda pid, flags=0: calls.watch(pid), getsid=lambda pid: pid or os.getpid())
    add_to_os(getloadavg=lambda: (0.0, 0.0, 0.0))  # as /proc/loadavg says
    vars(os)["__getattr__"] = _missing_from_os
    _thread.get_native_id = _native_id
