"""What cuts a process short: limits, signals and refusals. Signal numbers are Linux's on every host."""

from __future__ import annotations

import os

SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGTERM = 1, 2, 9, 13, 15
SIGCHLD, SIGCONT, SIGSTOP = 17, 18, 19
IGNORED_BY_DEFAULT = frozenset({SIGCHLD, SIGCONT, 23, 28})
PAUSING = frozenset({SIGSTOP, 20, 21, 22})


class Stopped(BaseException):
    """The whole call is ending, at a limit or by cancellation. Every later tick raises it again."""

    def __init__(self, status: int, limit: str | None, message: str) -> None:
        super().__init__(status, limit, message)
        self.status = status
        self.limit = limit
        self.message = message


class Killed(BaseException):
    """A signal is ending this process. Unless it is SIGKILL it is raised once, so that an EXIT trap can run."""

    def __init__(self, signal: int) -> None:
        super().__init__(signal)
        self.signal = signal
        self.status = 128 + signal


class Blocked(Exception):
    """The policy refuses to run a piece of script text. The argument is the message."""


def error(code: int, path: str | None = None) -> OSError:
    """The `OSError` that a system call gives for this errno."""
    return OSError(code, os.strerror(code), path)
