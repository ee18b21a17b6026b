"""An event loop that needs no socket to wake itself, and no thread to wait for a child or to shut down."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LONGEST_PAUSE = 0.02


class PipeSocket:
    """As much of a socket as the loop's self-pipe uses."""

    def __init__(self, fd: int) -> None:
        self._fd = fd
        os.set_blocking(fd, False)

    def fileno(self) -> int:
        return self._fd

    def recv(self, size: int) -> bytes:
        return os.read(self._fd, size)

    def send(self, data: bytes) -> int:
        return os.write(self._fd, data)

    def close(self) -> None:
        os.close(self._fd)


def make_self_pipe(loop: "Any") -> None:
    loop._ssock, loop._csock = map(PipeSocket, os.pipe())
    loop._internal_fds += 1
    loop._add_reader(loop._ssock.fileno(), loop._read_from_self)


async def shutdown_default_executor(loop: "Any", timeout: float | None = None) -> None:
    loop._executor_shutdown_called = True
    if loop._default_executor is not None:
        loop._default_executor.shutdown()


def patch(unix_events: "Any") -> None:
    class PollingChildWatcher:
        def add_child_handler(self, pid: int, callback: "Any", *arguments: object) -> None:
            loop = unix_events.events.get_running_loop()

            def look(pause: float) -> None:
                try:
                    ended, status = os.waitpid(pid, os.WNOHANG)
                except ChildProcessError:
                    ended, status = pid, 255 << 8  # Something else has collected its status.
                if ended:
                    callback(pid, os.waitstatus_to_exitcode(status), *arguments)
                else:
                    loop.call_later(pause, look, min(2 * pause, _LONGEST_PAUSE))

            loop.call_soon(look, 0.001)

    unix_events._ThreadedChildWatcher = PollingChildWatcher
    unix_events._UnixSelectorEventLoop._make_self_pipe = make_self_pipe
    unix_events._UnixSelectorEventLoop.shutdown_default_executor = shutdown_default_executor
