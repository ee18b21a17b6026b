"""What make says, and where in a makefile it says it of."""

from __future__ import annotations

from typing import NamedTuple

from shoal.commands.kit import encode, tell
from shoal.kernel import Process


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Fatal(Exception):
    """Stops make with status 2. Without a message, the cause has been reported already."""

    def __init__(self, message: str = "", place: Place | None = None) -> None:
        super().__init__(message)
        self.place = place


class Console:
    """`folder`, if set, is announced before the first output or command."""

    def __init__(self, process: Process, level: int) -> None:
        self.process = process
        self.name = process.argv[0].rpartition("/")[2] + (f"[{level}]" if level else "")
        self.folder = ""
        self._entered = ""

    def enter(self) -> None:
        if self.folder and not self._entered:
            self._entered = self.folder
            self.say(f"Entering directory '{self.folder}'")

    def leave(self) -> None:
        if self._entered:
            self.say(f"Leaving directory '{self._entered}'")

    def print(self, line: str) -> None:
        self.enter()
        self.process.write(1, encode(line + "\n"))

    def say(self, message: str) -> None:
        self.print(f"{self.name}: {message}")

    def warn(self, message: str, place: Place | None = None) -> None:
        self.enter()
        tell(self.process, f"{place or self.name}: {message}\n")

    def report(self, fatal: Fatal) -> None:
        if str(fatal):
            self.warn(f"*** {fatal}.  Stop.", fatal.place)
