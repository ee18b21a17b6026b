"""What the tool needs of a place where commands run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from shoal.calls.output import Output
from shoal.hints import Hint


@dataclass(frozen=True, slots=True, kw_only=True)
class Capabilities:
    sandboxed: bool
    pty: bool
    stdin: bool
    remote: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Launch:
    """One command to start. Without `stdin` its input is empty. `timeout` ends its whole process tree."""

    command: str
    timeout: float | None
    on_output: Callable[[Output], None]
    stdin: bool = False
    background: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Exit:
    """How a command ended. `jobs` stands for those that it left running.

    `pictures` are the paths of the images that it drew, and `figures` the images that it showed.
    """

    code: int
    timed_out: bool = False
    limit: str | None = None
    denied: bool = False
    hints: Sequence[Hint] = ()
    jobs: Running | None = None
    pictures: Sequence[str] = ()
    figures: Sequence[bytes] = ()


class Running(Protocol):
    """A started command. Any thread may call these."""

    def wait(self, timeout: float | None = None) -> Exit | None:
        """None if it is still running after `timeout`. All of its output has been delivered once it has ended."""

    def write(self, data: bytes) -> None:
        """Send input. Raises `OSError` if that is closed."""

    def close_input(self) -> None: ...

    def signal(self, name: str) -> None:
        """Send "INT", "TERM" or "KILL" to the whole process tree."""

    def background(self, timeout: float | None) -> None:
        """Let other commands run meanwhile, and replace the timeout, which counts from the start."""


@runtime_checkable
class Backend(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def capabilities(self) -> Capabilities: ...

    def start(self, launch: Launch) -> Running: ...
