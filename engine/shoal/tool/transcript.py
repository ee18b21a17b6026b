"""One command's output: counted exactly, held in bounded memory, and stored when it is long."""

from __future__ import annotations

import codecs
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BufferedWriter
from typing import Any

from shoal.calls.output import Output
from shoal.tool.store import OutputLimits, read_range

_Decoder = codecs.getincrementaldecoder("utf-8")


class _Channel:
    """The counts of one stream, and its two ends."""

    def __init__(self, limits: OutputLimits) -> None:
        self._limits = limits
        self._decoder = _Decoder("replace")
        self.head = bytearray()
        self.tail = bytearray()
        self.size = self.characters = self.newlines = 0

    def add(self, data: bytes) -> str:
        kept, text = max(self._limits.inline_bytes, self._limits.preview_bytes, 1), self._decoder.decode(data)
        self.size += len(data)
        self.characters += len(text)
        self.newlines += data.count(b"\n")
        self.head += data[: kept - len(self.head)]
        self.tail += data[-kept:]
        del self.tail[:-kept]
        return text

    def finish(self) -> None:
        self.characters += len(self._decoder.decode(b"", True))

    @property
    def lines(self) -> int:
        return self.newlines + (bool(self.tail and not self.tail.endswith(b"\n")))

    def text(self) -> str:
        if self.size <= self._limits.inline_bytes:
            return self.head.decode("utf-8", "replace")
        half = self._limits.preview_bytes // 2
        return abridged(self.head[:half], self.size - 2 * half, self.tail[len(self.tail) - half :])


def abridged(head: bytes | bytearray, left_out: int, tail: bytes | bytearray) -> str:
    """Characters that a cut has split are dropped."""
    start, end = _Decoder("replace").decode(bytes(head)), bytes(tail).lstrip(bytes(range(0x80, 0xC0)))
    return f"{start}\n[... {max(left_out, 0)} bytes left out ...]\n{end.decode('utf-8', 'replace')}"


class Transcript:
    """`changed` is notified of new output. `create` gives the path of a host file to store it in."""

    path: str | None = None
    _file: BufferedWriter | None = None

    def __init__(self, limits: OutputLimits, create: Callable[[], str]) -> None:
        self.limits = limits
        self.changed = threading.Condition()
        self._create: Callable[[], str] | None = create
        self._streams = {"stdout": _Channel(limits), "stderr": _Channel(limits)}
        self._both = _Channel(limits)
        self._stored = 0

    @property
    def size(self) -> int:
        return self._both.size

    def add(self, output: Output) -> str:
        with self.changed:
            # A full host disk costs the stored copy, not the command.
            with suppress(OSError):
                if self._create is not None and self.size + len(output.data) > self.limits.inline_bytes:
                    create, self._create = self._create, None
                    self._file = open(path := create(), "wb")
                    self.path = path
                    self._store(bytes(self._both.head))
                if self._stored == self.size:
                    self._store(output.data)
            self._both.add(output.data)
            self.changed.notify_all()
            return self._streams[output.stream].add(output.data)

    def _store(self, data: bytes) -> None:
        if self._file is not None and (piece := data[: self.limits.stored_bytes - self._stored]):
            self._file.write(piece)
            self._stored += len(piece)

    def flush(self) -> None:
        with self.changed, suppress(OSError):
            if self._file is not None:
                self._file.flush()

    def finish(self) -> None:
        with self.changed:
            file, self._file, self._create = self._file, None, None
            if file is not None:
                with suppress(OSError):
                    file.close()
            for channel in (self._both, *self._streams.values()):
                channel.finish()

    def _read(self, start: int, count: int) -> bytes:
        """What is still known of a range. Past the stored part, that is only the end."""
        both = self._both
        if start + count <= len(both.head):
            return bytes(both.head[start : start + count])
        if start >= both.size - len(both.tail):
            return bytes(both.tail[len(both.tail) - (both.size - start) :][:count])
        self.flush()
        with suppress(OSError):
            return read_range(self.path, start, count) if self.path else b""
        return b""

    def since(self, start: int) -> tuple[str, int]:
        """The text from an offset on, abridged if it is long, and the offset to go on from."""
        with self.changed:
            count, half = self.size - start, self.limits.preview_bytes // 2
            if count > self.limits.inline_bytes:
                return abridged(
                    self._read(start, half), count - 2 * half, self._read(self.size - half, half)
                ), self.size
            decoder = _Decoder("replace")
            text = decoder.decode(self._read(start, count))
            return text, self.size - len(decoder.getstate()[0])

    def text(self) -> str:
        with self.changed:
            self.flush()
            return self._both.text()

    def lines(self) -> Iterator[bytes]:
        """Each line that is still known, cut at `inline_bytes`."""
        self.flush()
        if self.path is None:
            *ended, last = bytes(self._both.head).split(b"\n")
            yield from [line + b"\n" for line in ended] + ([last] if last else [])
            return
        with suppress(OSError), open(self.path, "rb") as file:
            while line := file.readline(max(self.limits.inline_bytes, 1)):
                piece = line
                while piece and not piece.endswith(b"\n"):
                    piece = file.readline(1 << 20)
                yield line

    def notice(self) -> str | None:
        if self.size <= self.limits.inline_bytes:
            return None
        part = "All of it is" if self._stored == self.size else f"The first {self._stored} bytes are"
        where = f" {part} in {self.path}; read that with grep, sed -n or tail." if self.path else ""
        return f"[The output is {self.size} bytes, in {self._both.lines} lines.{where}]"

    def details(self) -> dict[str, Any]:
        with self.changed:
            details: dict[str, Any] = {"output_path": self.path, "truncated": self.size > self.limits.inline_bytes}
            for name, channel in {**self._streams, "output": self._both}.items():
                details |= {name: channel.text(), f"{name}_size": channel.size}
                details |= {f"{name}_chars": channel.characters, f"{name}_lines": channel.lines}
            return details
