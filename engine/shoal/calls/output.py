"""A call's stdout and stderr: kept up to their limits, and passed on as they arrive."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from shoal.kernel import Process
from shoal.kernel.pipes import Sink
from shoal.text.codec import encode

StreamName = Literal["stdout", "stderr"]


class Output(NamedTuple):
    """A piece of a call's output."""

    stream: StreamName
    data: bytes


class Capture(Sink):
    def __init__(self, name: StreamName, room: int, deliver: Callable[[Output], None] | None) -> None:
        self.truncated = False
        self.name = name
        self._left = room
        self.deliver = deliver
        self.data = bytearray()

    def write(self, process: Process, data: bytes) -> None:
        if len(data) > self._left:
            if self._left < 0:
                return
            data, self.truncated = data[: self._left], True
            process.call.note_limit(f"{self.name}_bytes")
        self._left -= len(data)
        self.add(data)

    def add(self, data: bytes) -> None:
        """Append whatever the limit, as shoal's own messages do."""
        self.data += data
        if self.deliver is not None and data:
            self.deliver(Output(self.name, bytes(data)))

    def discard(self) -> None:
        """Nobody will read what a job writes from now on."""
        self.data, self.deliver, self._left = bytearray(), None, -1

    def say(self, message: str) -> None:
        start = "\n" if self.data and not self.data.endswith(b"\n") else ""
        self.add(encode(f"{start}{message}\n"))


class Relay(Capture):
    """Passes everything on and keeps only the end, which hints need, for a reader that bounds its own memory."""

    def write(self, process: Process, data: bytes) -> None:
        self.add(data)

    def add(self, data: bytes) -> None:
        self.data += data[-8192:]
        del self.data[:-8192]
        if self.deliver is not None and data:
            self.deliver(Output(self.name, bytes(data)))
