"""The host's own bash. Nothing here is sandboxed, and it is used only when a harness passes it."""

from __future__ import annotations

import errno
import os
import selectors
import shutil
import signal
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from time import monotonic, sleep

from shoal.calls.live_input import MOST_UNREAD
from shoal.calls.output import Output, StreamName
from shoal.kernel.interrupts import error
from shoal.tool.backend import Capabilities, Exit, Launch, Running
from shoal.tool.environment import merge_env

_INHERITED = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR")
_POLL = 0.02
# A new session has no controlling terminal until its leader opens one. Bash does that for itself.
_TAKE_TERMINAL = 'exec 0<>"$1"; exec "$0" --noprofile --norc -c "$2" bash'


class LocalBackend:
    """Each command is a fresh bash in `cwd`. It has `env`, and inherits only PATH, HOME, the user and the locale."""

    id = "local"

    def __init__(self, *, cwd: str | os.PathLike[str], env: Mapping[str, str] | None = None, pty: bool = False) -> None:
        self.cwd = os.path.realpath(cwd)
        if not os.path.isdir(self.cwd):
            raise ValueError(f"cwd: {os.fspath(cwd)} is not a folder")
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        self._env = merge_env({**inherited, "TERM": "xterm" if pty else "dumb"}, env or {}, allow=env or ())
        self._bash = shutil.which("bash") or "/bin/bash"
        self.capabilities = Capabilities(sandboxed=False, pty=pty, stdin=True, remote=False)

    def start(self, launch: Launch) -> Running:
        return _LocalRun(self, launch, self._bash, self._env)


class _Tree:
    """The processes that one command started. Where /proc exists, a mark in the environment finds those that left."""

    def __init__(self, leader: int, mark: str, timeout: float | None) -> None:
        self._leader, self._mark = leader, f"SHOAL_COMMAND={mark}".encode()
        self._started, self._timeout = monotonic(), timeout
        self.code = 0
        self.timed_out = False

    def members(self) -> list[int]:
        if not os.path.exists("/proc/self/stat"):
            with suppress(OSError):
                os.killpg(self._leader, 0)
                return [-self._leader]
            return []
        found, parents = [], {}
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with suppress(OSError), open(f"/proc/{pid}/stat", "rb") as stat:
                state, parent, _, session = stat.read().rpartition(b")")[2].split()[:4]
                if state != b"Z":
                    parents[pid] = int(parent)
                    if int(session) == self._leader or self._is_marked(pid):
                        found.append(pid)
        for pid in found:
            found += [child for child, parent in parents.items() if parent == pid and child not in found]
        return found

    def _is_marked(self, pid: int) -> bool:
        with open(f"/proc/{pid}/environ", "rb") as environ:
            return self._mark in environ.read().split(b"\0")

    def signal(self, name: str) -> None:
        number = signal.Signals[f"SIG{name}"]
        self.code = 128 + number
        for _ in range(20 if name == "KILL" else 1):  # again, for what forked meanwhile
            if not (members := self.members()):
                break
            for pid in members:
                with suppress(OSError):
                    os.kill(pid, number)
            sleep(0.002)

    def enforce_timeout(self) -> None:
        if self._timeout is not None and monotonic() - self._started > self._timeout and not self.timed_out:
            self.timed_out = True
            self.signal("KILL")

    def wait(self, timeout: float | None = None) -> Exit | None:
        """These are not our children, so their status is not known."""
        give_up = float("inf") if timeout is None else monotonic() + timeout
        while self.members():
            self.enforce_timeout()
            if monotonic() >= give_up:
                return None
            sleep(min(0.1, max(give_up - monotonic(), 0)))
        return Exit(code=124 if self.timed_out else self.code, timed_out=self.timed_out)

    def write(self, data: bytes) -> None:
        raise error(errno.EPIPE)

    def close_input(self) -> None:
        """A job has no input."""

    def background(self, timeout: float | None) -> None:
        self._timeout = timeout


class _LocalRun:
    def __init__(self, backend: LocalBackend, launch: Launch, bash: str, env: Mapping[str, str]) -> None:
        self._launch, self._pty = launch, backend.capabilities.pty
        self._unsent = bytearray()
        self._closing = not launch.stdin
        self._exit: Exit | None = None
        self._streams: dict[int, StreamName] = {}
        mark = os.urandom(8).hex()
        argv = [bash, "--noprofile", "--norc", "-c"]
        if self._pty:
            master, terminal = os.openpty()
            theirs, self._streams[master] = [terminal] * 3, "stdout"
            self._input: int | None = os.dup(master)
            argv += [_TAKE_TERMINAL, bash, os.ttyname(terminal), launch.command]
        else:
            source, self._input = os.pipe() if launch.stdin else (os.open(os.devnull, os.O_RDONLY), None)
            (out, stdout), (err, stderr) = os.pipe(), os.pipe()
            theirs, self._streams = [source, stdout, stderr], {out: "stdout", err: "stderr"}
            argv += [launch.command, "bash"]
        try:
            self._child = subprocess.Popen(
                argv,
                stdin=theirs[0],
                stdout=theirs[1],
                stderr=theirs[2],
                cwd=backend.cwd,
                env={**env, "SHOAL_COMMAND": mark},
                start_new_session=True,
                preexec_fn=_heed_interrupts if signal.getsignal(signal.SIGINT) is signal.SIG_IGN else None,
            )
        except BaseException:
            self._release()
            raise
        finally:
            for fd in set(theirs):
                os.close(fd)
        self._tree = _Tree(self._child.pid, mark, launch.timeout)
        self._thread = threading.Thread(target=self._pump, name="shoal-local", daemon=True)
        self._thread.start()

    def _release(self) -> None:
        for fd in [*self._streams, *([] if self._input is None else [self._input])]:
            os.close(fd)
        self._streams, self._input = {}, None

    def _pump(self) -> None:
        killed_at = None
        with selectors.DefaultSelector() as selector:
            for fd in self._streams:
                selector.register(fd, selectors.EVENT_READ)
            while selector.get_map() or self._child.poll() is None:
                self._tree.enforce_timeout()
                if self._tree.code == 128 + signal.SIGKILL:
                    killed_at = killed_at or monotonic()
                    if monotonic() - killed_at > 1:  # something out of reach still holds the output
                        break
                self._feed()
                for key, _ in selector.select(_POLL if selector.get_map() else 0.002):
                    if data := _read(key.fd):
                        self._launch.on_output(Output(self._streams[key.fd], data))
                    else:
                        selector.unregister(key.fd)
        code, timed_out = self._child.wait(), self._tree.timed_out
        self._release()
        self._exit = Exit(
            code=124 if timed_out else 128 - code if code < 0 else code,
            timed_out=timed_out,
            limit="timeout" if timed_out else None,
            jobs=self._tree if self._tree.members() else None,
        )

    def _feed(self) -> None:
        if self._input is None:
            return
        try:
            if self._unsent:
                os.set_blocking(self._input, False)
                del self._unsent[: os.write(self._input, self._unsent[:65536])]
            if not self._closing or self._unsent:
                return
            if self._pty:
                os.write(self._input, b"\x04")
        except BlockingIOError:
            return
        except OSError:
            self._closing = True
        os.close(self._input)
        self._input = None

    def wait(self, timeout: float | None = None) -> Exit | None:
        self._thread.join(timeout)
        return self._exit

    def write(self, data: bytes) -> None:
        if self._closing or self._input is None:
            raise error(errno.EPIPE)
        if len(self._unsent) + len(data) > MOST_UNREAD:
            raise BlockingIOError(errno.EAGAIN, "the command has not read its earlier input")
        self._unsent += data

    def close_input(self) -> None:
        self._closing = True

    def signal(self, name: str) -> None:
        if self._exit is None:
            self._tree.signal(name)

    def background(self, timeout: float | None) -> None:
        self._tree.background(timeout)


def _heed_interrupts() -> None:
    """A harness that was started in the background ignores SIGINT, and bash could not undo that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _read(fd: int) -> bytes:
    try:
        return os.read(fd, 1 << 18)
    except OSError:  # a terminal reports its end as EIO
        return b""
