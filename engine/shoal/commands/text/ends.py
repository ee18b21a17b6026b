"""The two ends of a file: head and tail."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Inputs,
    Operands,
    Option,
    Options,
    Source,
    command,
    curly,
    duration,
    encode,
    quote,
    quote_if_needed,
    size,
    warn,
)
from shoal.kernel import BLOCK, Process


def _amount(unit: str) -> Callable[[str], tuple[str, str, int]]:
    def parse(text: str) -> tuple[str, str, int]:
        sign = text[:1] if text[:1] in "+-" else ""
        try:
            return unit, sign, size(text[len(sign) :])
        except ValueError:
            raise Failure(f"invalid number of {unit}: {curly(text.removeprefix('-'))}") from None

    return parse


class HeadOptions(Options):
    amount: Annotated[
        tuple[str, str, int],
        Option("-n", "--lines", parse=_amount("lines"), help="this many lines; a sign counts from the other end"),
        Option("-c", "--bytes", parse=_amount("bytes"), help="this many bytes; a sign counts from the other end"),
        Option("-NUM", parse=_amount("lines"), help="this many lines"),
    ] = ("lines", "", 10)
    headers: Annotated[
        bool | None, Option("-q", "--quiet", "--silent", const=False), Option("-v", "--verbose", const=True)
    ] = None
    newline: Annotated[bytes, Option("-z", "--zero-terminated", const=b"\0", help="lines end in NUL")] = b"\n"


class TailOptions(HeadOptions):
    follow: Annotated[
        str,
        Option("-f", const="descriptor"),
        Option("--follow", implied="descriptor", choices=("descriptor", "name")),
        Option("-F", const="name"),
    ] = ""
    retry: Annotated[bool, Option("--retry"), Option("-F")] = False
    pid: Annotated[int, Option("--pid", invalid="invalid PID", help="stop following when this process ends")] = 0
    sleep_interval: Annotated[float, Option("-s", "--sleep-interval", parse=duration)] = 0.02


class _Headers:
    def __init__(self, process: Process, wanted: bool | None, files: list[str]) -> None:
        self.process, self.wanted = process, len(files) > 1 if wanted is None else wanted
        self.last: str | None = None

    def show(self, name: str) -> None:
        if self.wanted:
            gap = "" if self.last is None else "\n"
            self.process.stdout.write(encode(f"{gap}==> {'standard input' if name == '-' else name} <==\n"))
        self.last = name


def _split_after(source: Source, count: int, newline: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The first lines in pieces, each with whatever was read beyond them."""
    while count and (data := source.read(1 << 16)):
        if (found := data.count(newline)) < count:
            count -= found
            yield data, b""
        else:
            rest = data.split(newline, count)[-1]
            yield data[: len(data) - len(rest)], rest
            return


def _hold_last(source: Source, unit: str, count: int, newline: bytes, spill: Callable[[bytes], object]) -> bytes:
    """The last lines or bytes. All that comes before them is handed to `spill`."""
    process = source.process
    held: deque[tuple[bytes, int]] = deque()
    total = 0
    for data in source.chunks() if unit == "bytes" else source.blocks(newline):
        process.reserve(len(data))
        held.append((data, len(data) if unit == "bytes" else data.count(newline) or 1))
        total += held[-1][1]
        while held and total - held[0][1] >= count:
            data, units = held.popleft()
            total -= units
            process.release(len(data))
            spill(data)
    last = b"".join(data for data, _ in held)
    process.release(len(last))
    if total <= count:
        return last
    kept = last[total - count :] if unit == "bytes" else last.split(newline, total - count)[-1]
    spill(last[: len(last) - len(kept)])
    return kept


def _obsolete_head(words: list[str]) -> list[str]:
    if words and words[0][-1:] == "c" and words[0][:1] == "-" and words[0][1:-1].isdigit():
        return ["-c", words[0][1:-1], *words[1:]]
    return words


@command("head", "Print the first part of files.", rewrite=_obsolete_head, effect="reads")
def head(process: Process, files: Operands, options: HeadOptions) -> int:
    inputs = Inputs(process, files, "cannot open {1} for reading", "error reading {1}")
    headers, write = _Headers(process, options.headers, files), process.stdout.write
    unit, sign, count = options.amount
    inputs.on_folder = headers.show
    for source in inputs:
        headers.show(source.name)
        if sign == "-":
            source.give_back(len(_hold_last(source, unit, count, options.newline, write)))
        elif unit == "bytes":
            for data in source.chunks(count):
                write(data)
        else:
            for data, rest in _split_after(source, count, options.newline):
                write(data)
                source.give_back(len(rest))
    return inputs.status


def _seek_near_end(source: Source, unit: str, count: int, newline: bytes) -> None:
    stream = source.stream
    start, position = stream.tell(), stream.stat().size
    if unit == "bytes":
        position -= count
    while unit == "lines" and position > start and count >= 0:
        begin = stream.seek(max(position - BLOCK, start))
        count -= stream.read(position - begin).count(newline)
        position = begin
    stream.seek(max(position, start))


def _print_tail(source: Source, options: TailOptions) -> None:
    write = source.process.stdout.write
    unit, sign, count = options.amount
    if sign != "+":
        if source.stream.seekable() and source.stream.stat().is_file:
            _seek_near_end(source, unit, count, options.newline)
        write(_hold_last(source, unit, count, options.newline, len))
        return
    if unit == "bytes":
        source.skip(max(count - 1, 0))
    else:
        for _, rest in _split_after(source, max(count - 1, 0), options.newline):
            write(rest)
    for data in source.chunks():
        write(data)


def _reopened(process: Process, name: str, source: Source | None) -> Source | None:
    """The file that now has this name, if it is another."""
    inode = process.fs.probe(name)
    if inode is None or not inode.is_file or not inode.permits(process.user, 4):
        return source
    if source and source.stream.file.node is inode.node:
        return source
    warn(process, f"{quote(name)} has {'been replaced' if source else 'appeared'};  following new file")
    if source:
        source.stream.close()
    return Source(process, name)


def _follow(process: Process, followed: dict[str, Source | None], options: TailOptions, headers: _Headers) -> None:
    while True:
        last_look = options.pid and process.find(options.pid) is None
        for name, source in followed.items():
            if source is not None:
                if source.stream.stat().size < source.stream.tell():
                    warn(process, f"{quote_if_needed(name)}: file truncated")
                    source.stream.seek(0, os.SEEK_SET)
                for data in source.chunks():
                    if headers.last != name:
                        headers.show(name)
                    process.stdout.write(data)
            if name != "-" and (source is None or options.follow == "name"):
                followed[name] = _reopened(process, name, source)
        if last_look:
            return
        pipe = getattr(process.stdout.file, "pipe", None)
        if pipe is not None and not pipe.readers:
            process.kill(13)  # As GNU's does, so that `tail -f log | grep -q ready` ends.
        process.sleep(min(max(options.sleep_interval, 0.001), 0.05))


def _obsolete_tail(words: list[str]) -> list[str]:
    if 0 < len(words) <= 2 and words[0][:1] == "+" and words[0][1:].isdigit():
        return ["-n", *words]
    if words and words[0][:1] == "-" and words[0][-1:] == "f" and words[0][1:-1].isdigit():
        return ["-f", words[0][:-1], *words[1:]]
    return _obsolete_head(words)


@command("tail", "Print the last part of files, and follow them as they grow.", rewrite=_obsolete_tail, effect="reads")
def tail(process: Process, files: Operands, options: TailOptions) -> int:
    inputs = Inputs(process, files, "cannot open {1} for reading", "error reading {1}")
    headers = _Headers(process, options.headers, files)
    inputs.on_folder = headers.show
    followed: dict[str, Source | None] = dict.fromkeys(files) if options.retry else {}
    for source in inputs:
        headers.show(source.name)
        _print_tail(source, options)
        if options.follow and source.stream.seekable():
            followed[source.name] = kept = Source(process, source.name)
            kept.stream.seek(source.stream.tell())
    if options.follow and followed:
        _follow(process, followed, options, headers)
    elif options.follow and inputs.status:
        warn(process, "no files remaining")
    return inputs.status
