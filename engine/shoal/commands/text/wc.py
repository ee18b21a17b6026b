"""wc: count lines, words, characters and bytes."""

import codecs
from typing import Annotated

from shoal.commands.kit import (
    Inputs,
    Operands,
    Option,
    Source,
    UsageError,
    charset_of,
    command,
    display_width,
    quote,
    read_names,
    say,
)
from shoal.kernel import Process

_SPACES = b" \t\n\r\v\f"
# Bytes that cannot be printed neither start nor end a word.
_UNPRINTABLE = bytes(byte for byte in range(256) if byte not in _SPACES and not 32 < byte < 127)
_SHAPES = bytes(32 if byte in _SPACES else 120 for byte in range(256))


class _Counter:
    def __init__(self) -> None:
        self.words = self.characters = self.widest = self.column = 0
        self.last_shape = b" "

    def count_words(self, data: bytes, text: str) -> None:
        if not text.isascii():
            shapes = {ord(char): " " if char.isspace() else "x" for char in set(text) if char > "\x9f"}
            data = text.translate(shapes).encode()
        shape = self.last_shape + data.translate(_SHAPES, _UNPRINTABLE)
        self.words += shape.count(b" x")
        self.last_shape = shape[-1:]

    def measure(self, text: str) -> None:
        for index, line in enumerate(text.replace("\r", "\n").replace("\f", "\n").split("\n")):
            column = 0 if index else self.column
            *tabbed, last = line.split("\t")
            for part in tabbed:
                column = (column + display_width(part)) // 8 * 8 + 8
            self.column = column + display_width(last)
            self.widest = max(self.widest, self.column)


def _count(source: Source, wanted: list[bool]) -> list[int]:
    """Lines, words, characters, bytes and the widest line."""
    lines = size = 0
    if not (wanted[0] or wanted[1] or wanted[2] or wanted[4]):
        return [0, 0, 0, source.skip(1 << 62), 0]
    if not (wanted[1] or wanted[2] or wanted[4]):
        for data in source.chunks():
            lines += data.count(b"\n")
            size += len(data)
        return [lines, 0, 0, size, 0]
    utf8, counter = charset_of(source.process).utf8, _Counter()
    decoder = codecs.getincrementaldecoder("utf-8" if utf8 else "ascii")("ignore")
    for data in source.chunks():
        text = decoder.decode(data)
        lines += data.count(b"\n")
        size += len(data)
        counter.characters += len(text if utf8 else data)
        if wanted[1]:
            counter.count_words(data, text)
        if wanted[4]:
            counter.measure(text)
    return [lines, counter.words, counter.characters, size, counter.widest]


def _column_width(process: Process, names: list[str]) -> int:
    """Wide enough for the total size, which is unknown if any input is a pipe."""
    inodes = [process.stdin.stat() if name == "-" else process.fs.probe(name) for name in names]
    total = sum(inode.size for inode in inodes if inode and inode.is_file)
    return max(len(str(total)), 7 * any(inode and not inode.is_file for inode in inodes))


@command("wc", "Count lines, words and bytes.", effect="reads")
def wc(
    process: Process,
    files: Operands,
    lines: Annotated[bool, Option("-l", "--lines")] = False,
    words: Annotated[bool, Option("-w", "--words")] = False,
    characters: Annotated[bool, Option("-m", "--chars")] = False,
    bytes_: Annotated[bool, Option("-c", "--bytes")] = False,
    widest_line: Annotated[bool, Option("-L", "--max-line-length")] = False,
    names_from: Annotated[str | None, Option("--files0-from")] = None,
    total: Annotated[str, Option("--total", choices=("auto", "always", "only", "never"))] = "auto",
) -> int:
    wanted = [lines, words, characters, bytes_, widest_line]
    if not any(wanted):
        wanted = [True, True, False, True, False]
    if names_from is not None:
        if files:
            raise UsageError(f"extra operand {quote(files[0])}\nfile operands cannot be combined with --files0-from")
        if not (files := read_names(process, names_from)):
            return 0
    inputs = Inputs(process, files)
    unaligned = (sum(wanted) == 1 and len(files) <= 1) or names_from == "-" or total == "only"
    width = 1 if unaligned else _column_width(process, inputs.names)

    def report(counts: list[int], label: str) -> None:
        cells = [str(number).rjust(width) for number, shown in zip(counts, wanted, strict=True) if shown]
        say(process, " ".join([*cells, quote(label) if "\n" in label else label] if label else cells))

    totals = [0] * 5
    for name in inputs.names:
        one, counts = Inputs(process, [name]), None
        for source in one:
            counts = _count(source, wanted)
            totals = [*map(int.__add__, totals[:4], counts), max(totals[4], counts[4])]
        inputs.status |= one.status
        if total != "only" and (counts or process.fs.is_dir(name)):
            report(counts or [0] * 5, name if files else "")
    if total in ("always", "only") or (total == "auto" and len(files) > 1):
        report(totals, "" if total == "only" else "total")
    return inputs.status
