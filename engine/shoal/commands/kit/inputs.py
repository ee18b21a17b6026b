"""Opens a command's file operands, and reads them in large pieces."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Callable, Iterable, Iterator

from shoal.commands.kit.errors import Failure, quote, quote_if_needed, reason, warn
from shoal.kernel import BLOCK, Process, Stream, error
from shoal.text.codec import decode
from shoal.text.pacing import paced

LINE_COST = 64
"""About what Python spends on a line in a list, beyond its bytes."""
_LONGEST_NAME = 1 << 15  # too long for any file, so cutting a name there changes only the message
_MOST_LINES = 1 << 14  # between ticks
_COPIES = 4  # of a long line, between reading it, working on it and writing it


class Source:
    """One open input. `name` is "-" for standard input."""

    __slots__ = ("name", "process", "stream")

    def __init__(self, process: Process, name: str) -> None:
        self.process, self.name = process, name
        self.stream = process.stdin if name == "-" else process.fs.open(name)
        if self.stream.file.seekable and self.stream.file.stat().is_dir:
            self.stream.close()
            raise error(errno.EISDIR, name)

    def read(self, count: int = BLOCK) -> bytes:
        try:
            return self.stream.read(count)
        except OSError as problem:
            problem.filename = self.name
            raise

    def chunks(self, limit: int | None = None, size: int = BLOCK) -> Iterator[bytes]:
        """Pieces as they come, and no more than `limit` bytes in all."""
        while limit != 0 and (data := self.read(size if limit is None else min(size, limit))):
            if limit is not None:
                limit -= len(data)
            yield data

    def blocks(self, separator: bytes = b"\n", size: int = BLOCK) -> Iterator[bytes]:
        """Pieces made of whole lines. Only the last can lack its separator, and it is then a single line."""
        held: list[bytes] = []
        length = 0
        while data := self.read(size):
            if end := data.rfind(separator) + 1:
                yield b"".join([*held, memoryview(data)[:end]]) if held else data[:end]
                held, length, data = [], 0, data[end:]
            if data:
                held.append(data)
                length += len(data)
                if length > size:
                    self.process.afford(length * _COPIES)
        if held:
            yield b"".join(held)

    def line_lists(self, separator: bytes = b"\n") -> Iterator[list[bytes]]:
        """Lines without their separators, many at a time."""
        for block in self.blocks(separator):
            lines = split_lines(block, separator)
            yield lines[:_MOST_LINES] if len(lines) > _MOST_LINES else lines
            for start in range(_MOST_LINES, len(lines), _MOST_LINES):
                self.process.tick()
                yield lines[start : start + _MOST_LINES]

    def lines(self, separator: bytes = b"\n") -> Iterator[bytes]:
        for lines in self.line_lists(separator):
            yield from lines

    def all_lines(self, separator: bytes = b"\n") -> list[bytes]:
        """Every line, charged until the process ends."""
        lines: list[bytes] = []
        for block in self.blocks(separator):
            self.process.reserve(len(block) + LINE_COST * block.count(separator))
            lines += split_lines(block, separator)
        return lines

    def whole(self) -> bytes:
        return self.stream.read_all()

    def start(self, characters: int) -> bytes:
        """All of it, or else enough to show that it has more than so many characters."""
        return self.stream.read_exactly(4 * characters + 8)

    def skip(self, count: int) -> int:
        """Returns how many bytes there were. Those of a regular file are not read."""
        stream = self.stream
        if not stream.seekable() or not (inode := stream.stat()).is_file:
            return sum(map(len, self.chunks(count)))
        count = max(min(count, inode.size - stream.tell()), 0)
        stream.seek(count, os.SEEK_CUR)
        return count

    def give_back(self, count: int) -> None:
        """Leave the last bytes that were read for the next reader, where the file allows that."""
        if count and self.stream.seekable():
            self.stream.seek(-count, os.SEEK_CUR)


class Inputs:
    """The operands as sources, or standard input if there are none. One that fails is reported and skipped.

    In the messages, {0} is the name, quoted if need be; {1} is the name, always quoted; and {2} is the name as it is.
    """

    def __init__(self, process: Process, names: list[str], unopened: str = "{0}", unread: str = "{0}") -> None:
        self.process, self.names = process, names or ["-"]
        self.unopened, self.unread = unopened, unread
        self.status = 0
        self.skipped = 0  # bytes, by `chunks`
        self.on_folder: Callable[[str], object] | None = None  # GNU opens a folder, and only then fails to read it

    def describe(self, name: str, problem: OSError) -> str:
        template = self.unread if problem.errno == errno.EISDIR else self.unopened
        return f"{template.format(quote_if_needed(name), quote(name), name)}: {reason(problem)}"

    def __iter__(self) -> Iterator[Source]:
        for name in self.names:
            try:
                source = Source(self.process, name)
            except OSError as problem:
                if self.on_folder and problem.errno == errno.EISDIR:
                    self.on_folder(name)
                self.status = warn(self.process, self.describe(name, problem))
                continue
            yield source
            source.stream.close()

    def chunks(self, skip: int = 0, limit: int | None = None) -> Iterator[bytes]:
        """All the inputs as one: at most `limit` bytes, after the first `skip`."""
        for source in self if limit != 0 else ():
            self.skipped += source.skip(skip - self.skipped) if skip > self.skipped else 0
            for data in source.chunks(limit):
                limit = limit and limit - len(data)
                yield data
            if limit == 0:
                return

    def blocks(self, separator: bytes = b"\n") -> Iterator[bytes]:
        for source in self:
            yield from source.blocks(separator)

    def line_lists(self, separator: bytes = b"\n") -> Iterator[list[bytes]]:
        for source in self:
            yield from source.line_lists(separator)


def open_source(process: Process, name: str, unopened: str = "{0}", unread: str = "{0}") -> Source:
    """An input that the command cannot do without."""
    try:
        return Source(process, name)
    except OSError as problem:
        raise Failure(Inputs(process, [], unopened, unread).describe(name, problem)) from None


def read_names(process: Process, name: str, separator: bytes = b"\0") -> list[str]:
    """The file names that a file lists."""
    lines = open_source(process, name, "cannot open {1} for reading").all_lines(separator)
    return [decode(line[:_LONGEST_NAME]) for line in paced(process, lines, LINE_COST)]


def read_patterns(process: Process, name: str) -> list[str]:
    """The patterns that a file lists. As in GNU's tools, blanks at the end of a line are dropped, and so a CR is."""
    return [pattern for line in read_names(process, name, b"\n") if (pattern := line.rstrip(" \t\r\v\f"))]


def split_lines(block: bytes, separator: bytes = b"\n") -> list[bytes]:
    lines = block.split(separator)
    if not lines[-1]:
        lines.pop()
    return lines


def lines_of(process: Process, data: bytes, cost: int) -> list[bytes]:
    """With their newlines. `cost` is what the caller spends on each line."""
    process.afford(2 * len(data) + cost * data.count(b"\n"))
    lines: list[bytes] = []
    start = 0
    while start < len(data):
        process.tick()
        block = data[start : (start := data.find(b"\n", start + BLOCK) + 1 or len(data))]
        lines += re.findall(rb"[^\n]*+\n|[^\n]++", block) if b"\r" in block else block.splitlines(keepends=True)
    return lines


def write_lines(stream: Stream, lines: list[bytes], separator: bytes = b"\n") -> None:
    for start in range(0, len(lines), 16384):
        stream.write(separator.join(lines[start : start + 16384]) + separator)


def gathered(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Many small pieces as few, in constant memory. What came before a failure is still given."""
    held: list[bytes] = []
    length = 0
    try:
        for piece in pieces:
            held.append(piece)
            length += len(piece) + 16
            if length > 1 << 16:
                ready, held, length = held, [], 0
                yield b"".join(ready)
    except Failure:
        yield b"".join(held)
        raise
    yield b"".join(held)


def write_pieces(stream: Stream, pieces: Iterable[bytes]) -> None:
    for data in gathered(pieces):
        stream.write(data)


def regrouped(chunks: Iterable[bytes], unit: int) -> Iterator[bytes]:
    """The same bytes, in pieces that are multiples of `unit` long, but for the last."""
    held = bytearray()
    for chunk in chunks:
        if not held and not len(chunk) % unit:
            yield from filter(None, [chunk])
            continue
        held += chunk
        if end := len(held) - len(held) % unit:
            yield bytes(held[:end])
            del held[:end]
    if held:
        yield bytes(held)
