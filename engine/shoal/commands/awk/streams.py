"""awk's input and output: records from files and commands, and redirected printing."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from itertools import islice
from operator import length_hint
from typing import TYPE_CHECKING

from shoal.commands.kit import Failure, Source, reason
from shoal.kernel import OpenFile, Process, Stream, pipe

if TYPE_CHECKING:
    from shoal.commands.awk.machine import Machine

_CHUNK = 1 << 16
_OTHER_BLANKS = "\r\v\f\x1c\x1d\x1e\x1f"
_BATCH = 256  # records between ticks


class Reader:
    """Cuts a stream into records, by whatever RS is at the time."""

    def __init__(self, machine: Machine, stream: Stream) -> None:
        self.machine, self.stream = machine, stream
        self.decoder = codecs.getincrementaldecoder(machine.charset.codec)("surrogateescape")
        self.buffer, self.at, self.ended = "", 0, False
        self.pending: Iterator[str] = iter(())
        self.cut_by = ""
        self.plain = False  # whether Python and awk agree on what is blank in `pending`

    def _fill(self) -> bool:
        """Read more. A long record takes ever larger bites, so that scanning it again stays linear."""
        if self.ended:
            return False
        self.machine.output.flush_soon()
        held = len(self.buffer) - self.at
        data = self.stream.read_exactly(held) if held > _CHUNK else self.stream.read(_CHUNK)
        if held > _CHUNK:
            self.machine.memory.grow(self.buffer.__sizeof__() + len(data))
        self.buffer, self.at = self.buffer[self.at :] + self.decoder.decode(data, not data), 0
        self.ended = not data
        return True

    def uncut(self) -> None:
        """Take back the records that were cut ahead, since RS is changing."""
        if unread := list(self.pending):
            self.buffer, self.at = self.cut_by.join([*unread, self.buffer[self.at :]]), 0

    def batch(self) -> Iterator[str] | None:
        """Some more records, or None at the end. `next_record` draws on the same supply."""
        if length_hint(self.pending):
            return self._some_pending()
        machine, self.plain = self.machine, False
        separator = machine.RS
        if len(separator) != 1 or machine.csv:
            record = self._csv_record() if machine.csv else self._pattern_record(separator)
            return None if record is None else iter((record,))
        while self.buffer.find(separator, self.at) < 0:
            if not self._fill():
                return None if (last := self._rest()) is None else iter((last,))
        records = (buffer := self.buffer[self.at :]).split(separator, _CHUNK)
        self.buffer, self.at = records.pop(), 0
        self.plain = buffer.isascii() and separator == "\n" and not any(blank in buffer for blank in _OTHER_BLANKS)
        self.pending, self.cut_by, machine.RT = iter(records), separator, separator
        return self._some_pending()

    def _some_pending(self) -> Iterator[str]:
        return islice(self.pending, 1 if self.machine.memory.has_huge_strings else _BATCH)

    def next_record(self) -> str | None:
        if (record := next(self.pending, None)) is not None:
            return record
        return None if (batch := self.batch()) is None else next(batch)

    def _rest(self) -> str | None:
        rest, self.buffer, self.at = self.buffer[self.at :], "", 0
        if rest:
            self.machine.RT = ""
        return rest or None

    def _pattern_record(self, separator: str) -> str | None:
        machine = self.machine
        pattern = machine.pattern(separator or "\n\n+")
        while True:
            while not separator and self.buffer.startswith("\n", self.at):
                self.at += 1
            matcher = pattern.on(machine.process, self.buffer)
            found = matcher.search(self.buffer, self.at)
            while found and not found[0] and found.end() < len(self.buffer):
                found = matcher.search(self.buffer, found.end() + 1)
            if found and found[0] and (self.ended or found.end() < len(self.buffer)):
                record, self.at, machine.RT = self.buffer[self.at : found.start()], found.end(), found[0]
                return record
            if not self._fill():
                last = self._rest()
                if last and not separator and last.endswith("\n"):
                    last, machine.RT = last[:-1], "\n"
                return last

    def _csv_record(self) -> str | None:
        scanned = quotes = 0
        while True:
            end = self.buffer.find("\n", self.at + scanned)
            if end < 0:
                if not self._fill():
                    return self._rest()
                continue
            quotes += self.buffer.count('"', self.at + scanned, end)
            if not quotes & 1:
                record, self.at = self.buffer[self.at : end], end + 1
                return record.removesuffix("\r")
            scanned = end + 1 - self.at
            self.machine.process.tick()


class Writer:
    def __init__(self, machine: Machine, stream: Stream) -> None:
        self.machine, self.stream = machine, stream
        self.pieces: list[str] = []

    def flush(self) -> None:
        if pieces := self.pieces[:]:
            self.pieces.clear()
            for text in ["".join(pieces)] if sum(map(len, pieces)) < 1 << 22 else pieces:
                self.stream.write(self.machine.charset.encode(text))

    def flush_soon(self) -> None:
        """While a command's output may yet overtake ours, hold as much as C's stdio would, to keep gawk's order."""
        if not self.machine.streams.children or sum(map(len, self.pieces)) > 4096:
            self.flush()


class Streams:
    """The files and commands that a program has opened, by name."""

    def __init__(self, machine: Machine) -> None:
        self.machine, self.process = machine, machine.process
        self.readers: dict[str, Reader] = {}
        self.writers: dict[str, Writer] = {}
        self.children: dict[str, tuple[Process, OpenFile]] = {}

    def _start(self, command: str, fd: int) -> Stream:
        """Start a command, and return our end of the pipe that is its descriptor `fd`."""
        self.flush_all()
        ends = pipe(self.process.call)
        ours = self.process.free_fd(3)
        self.process.install(ours, ends[1 - fd])
        self.children[command] = self._spawn(command, {fd: ends[fd]}), ends[1 - fd]
        return self.process.stream(ours)

    def _spawn(self, command: str, fds: dict[int, OpenFile | None]) -> Process:
        private = {fd: None for fd, file in self.process.fds.items() if fd > 2 and file not in self.machine.inherited}
        argv = ["sh", "-c", self.machine.charset.to_argument(command)]
        return self.process.spawn(argv, env=self.machine.environment(), fds={**private, **fds}, path="/bin/sh")

    def system(self, command: str) -> float:
        self.flush_all()
        child = self._spawn(command, {})
        status = self.process.wait(child) or 0
        return float(256 + child.signal if child.signal else status)

    def read(self, how: str, name: str) -> str | float:
        """A record, or else what getline returns: 0 at the end, and -1 for an error."""
        if (reader := self.readers.get(name)) is None:
            path = "-" if name == "/dev/stdin" else self.machine.charset.to_argument(name)
            try:
                stream = self._start(name, 1) if how == "|" else Source(self.process, path).stream
            except OSError as error:
                self.machine.ERRNO = reason(error)
                return -1.0
            reader = self.readers[name] = self.machine.reader_for(stream)
        return 0.0 if (record := reader.next_record()) is None else record

    def print_to(self, text: str, how: str, name: str) -> None:
        if (writer := self.writers.get(name)) is None:
            writer = self.writers[name] = self._open(how, name)
        writer.pieces.append(text)
        if name == "/dev/stderr" or len(text) > 4096 or (len(writer.pieces) > 64 and name != "/dev/stdout"):
            writer.flush()

    def _open(self, how: str, name: str) -> Writer:
        if not name:
            raise Failure(f"fatal: expression for `{how}' redirection has null string value")
        if how == "|":
            return Writer(self.machine, self._start(name, 0))
        if name in ("/dev/stdout", "-"):
            return self.machine.output
        if name == "/dev/stderr":
            return Writer(self.machine, self.process.stderr)
        try:
            stream = self.process.fs.open(self.machine.charset.to_argument(name), "w" if how == ">" else "a")
        except OSError as error:
            raise Failure(f"fatal: cannot redirect to `{name}': {reason(error)}") from None
        return Writer(self.machine, stream)

    def flush_all(self) -> None:
        for writer in (self.machine.output, *self.writers.values()):
            writer.flush()

    def fflush(self, name: str = "") -> float:
        self.flush_all()
        return 0.0 if name in ("", "/dev/stdout") or name in self.writers else -1.0

    def close(self, name: str, _direction: str = "") -> float:
        reader, writer = self.readers.pop(name, None), self.writers.pop(name, None)
        if reader is None and writer is None:
            self.machine.ERRNO = "close of redirection that was never opened"
            return -1.0
        if writer is not None:
            if name in self.children and not self.machine.ending:
                self.machine.output.flush()
            writer.flush()
        for opened in (reader, writer):
            if opened is not None and opened is not self.machine.output:
                opened.stream.close()
        if name not in self.children:
            return 0.0
        child, end = self.children.pop(name)
        for fd in [fd for fd, file in self.process.fds.items() if file is end]:
            self.process.install(fd, None)
        return float(self.process.wait(child) or 0)

    def close_all(self) -> None:
        for name in [*reversed(self.writers), *self.readers]:
            self.close(name)
        self.machine.output.flush()
