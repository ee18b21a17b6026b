"""Commands that cut a file into pieces: split and csplit."""

import re
from collections.abc import Iterator
from itertools import count, groupby, product
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    Source,
    UsageError,
    check_operands,
    command,
    curly,
    decode,
    lines_of,
    natural,
    open_source,
    positive,
    quote,
    say,
    size,
    warn,
)
from shoal.kernel import Preloaded, Process

Pieces = Iterator[tuple[int, bytes]]
"""Data, each with the number of the file that it goes in."""


def _positive_size(text: str) -> int:
    return size(text) or positive("0")


def _hexadecimal(text: str) -> int:
    if text.strip("0123456789abcdef"):
        raise ValueError(text)
    return int(text, 16)


class SplitOptions(Options):
    lines: Annotated[int, Option("-l", "-NUM", "--lines", parse=positive, invalid="invalid number of lines")] = 0
    bytes_: Annotated[int, Option("-b", "--bytes", parse=_positive_size, invalid="invalid number of bytes")] = 0
    line_bytes: Annotated[
        int, Option("-C", "--line-bytes", parse=_positive_size, invalid="invalid number of bytes")
    ] = 0
    chunks: Annotated[
        str, Option("-n", "--number", help="N, l/N (whole lines) or r/N (in turn); K/N prints the Kth")
    ] = ""
    suffix_length: Annotated[int, Option("-a", "--suffix-length", invalid="invalid suffix length")] = 0
    additional_suffix: Annotated[str, Option("--additional-suffix")] = ""
    alphabet: Annotated[
        str,
        Option("-d", const="0123456789"),
        Option("--numeric-suffixes", const="0123456789"),
        Option("-x", const="0123456789abcdef"),
        Option("--hex-suffixes", const="0123456789abcdef"),
    ] = "abcdefghijklmnopqrstuvwxyz"
    first: Annotated[
        int, Option("--numeric-suffixes", implied="0"), Option("--hex-suffixes", implied="0", parse=_hexadecimal)
    ] = 0
    elide_empty: Annotated[bool, Option("-e", "--elide-empty-files")] = False
    filter: Annotated[str, Option("--filter", help="pipe each piece to this command, with its name in $FILE")] = ""
    separator: Annotated[bytes, Option("-t", "--separator")] = b"\n"
    verbose: Annotated[bool, Option("--verbose")] = False


def _suffixes(options: SplitOptions, total: int) -> Iterator[str]:
    alphabet, length = options.alphabet, options.suffix_length or 2
    if length > 255:
        raise Failure(f"invalid suffix length: ‘{length}’")
    if not (options.suffix_length or options.first or total):
        for widened in count():  # The last letter is kept to announce longer suffixes, so that they still sort.
            for letters in product(alphabet[:-1], *[alphabet] * (widened + 1)):
                yield alphabet[-1] * widened + "".join(letters)
    needed = total + (options.first if options.first < total else 0)
    while not options.suffix_length and len(alphabet) ** length < needed:
        length += 1
    if options.first >= len(alphabet) ** length:
        raise UsageError("numerical suffix start value is too large for the suffix length")
    for number in range(options.first, len(alphabet) ** length):
        yield "".join(alphabet[number // len(alphabet) ** place % len(alphabet)] for place in reversed(range(length)))
    raise Failure("output file suffixes exhausted")


def _by_bytes(source: Source, most: int) -> Pieces:
    done = 0
    while data := source.read(min(most - done % most, 1 << 18)):
        yield done // most, data
        done += len(data)


def _by_lines(source: Source, most: int, separator: bytes) -> Pieces:
    done = 0
    for block in source.blocks(separator):
        lines, at = block.removesuffix(separator).split(separator), 0
        while taken := lines[at : at + most - done % most]:
            yield done // most, separator.join(taken) + separator * block.endswith(separator)
            done, at = done + len(taken), at + len(taken)


def _by_line_bytes(source: Source, most: int, separator: bytes) -> Pieces:
    number = used = 0
    for block in source.blocks(separator):
        at = 0
        while at < len(block):
            room = at + most - used
            end = len(block) if room >= len(block) else block.rfind(separator, at, room) + 1 or (at if used else room)
            if end > at:
                yield number, block[at:end]
            number, used, at = (number, used + end - at, end) if end == len(block) else (number + 1, 0, end)


def _by_count(data: bytes, kind: str, total: int, separator: bytes) -> Pieces:
    if kind == "r/":
        lines = re.findall(rb"[^%b]*+%b|.++" % (re.escape(separator), re.escape(separator)), data)
        yield from ((number, b"".join(lines[number::total])) for number in range(total))
        return
    start, step = 0, max(len(data) // total, 1)
    for number in range(total):
        end = len(data) if number == total - 1 else (number + 1) * step
        if kind == "l/" and start < end < len(data):
            end = data.find(separator, end - 1) + 1 or len(data)
        yield number, data[start:end]
        start = max(start, end)


def _write(process: Process, pieces: Pieces, names: Iterator[str], options: SplitOptions) -> None:
    for _, group in groupby((piece for piece in pieces if piece[1] or not options.elide_empty), lambda piece: piece[0]):
        name = next(names)
        if options.verbose:
            say(process, f"executing with FILE={name}" if options.filter else f"creating file {quote(name)}")
        if not options.filter:
            with process.fs.open(name, "w") as stream:
                for _, data in group:
                    stream.write(data)
            continue
        held = bytearray()
        for _, data in group:
            process.afford(2 * (len(held) + len(data)))
            held += data
        fds = {0: Preloaded(bytes(held), process.call)}
        if status := process.run(
            ["sh", "-c", options.filter], env={**process.env, "FILE": name}, fds=fds, path="/bin/sh"
        ):
            raise Failure(f"with FILE={name}, exit {status} from command: {options.filter}", status)


@command(
    "split",
    "Split a file into pieces of a given size.",
    "[OPTION]... [FILE [PREFIX]]",
    inert="-u,--unbuffered",
    effect="changes",
)
def split(process: Process, operands: Operands, options: SplitOptions) -> int:
    check_operands(operands, 0, 2)
    if sum(map(bool, (options.lines, options.bytes_, options.line_bytes, options.chunks))) > 1:
        raise UsageError("cannot split in more than one way")
    separator = b"\0" if options.separator == b"\\0" else options.separator
    if len(separator) != 1:
        raise Failure(
            f"multi-character separator {curly(decode(separator))}" if separator else "empty record separator"
        )
    source, total = open_source(process, operands[0] if operands else "-", "cannot open {1} for reading"), 0
    if options.chunks:
        found = re.fullmatch(r"([lr]/)?(?:([1-9][0-9]{0,8})/)?([1-9][0-9]{0,8})", options.chunks)
        if not found or int(found[2] or 0) > (total := int(found[3])):
            raise Failure(f"invalid number of chunks: {curly(options.chunks)}")
        data = source.whole()
        process.afford(2 * len(data) + 64 * data.count(separator) * (found[1] == "r/"))
        pieces = _by_count(data, found[1] or "", total, separator)
        if found[2]:
            for number, data in pieces:
                process.stdout.write(data * (number + 1 == int(found[2])))
            return 0
    elif options.bytes_:
        pieces = _by_bytes(source, options.bytes_)
    elif options.line_bytes:
        pieces = _by_line_bytes(source, options.line_bytes, separator)
    else:
        pieces = _by_lines(source, options.lines or 1000, separator)
    prefix = operands[1] if operands[1:] else "x"
    _write(
        process, pieces, (prefix + suffix + options.additional_suffix for suffix in _suffixes(options, total)), options
    )
    return 0


class ContextOptions(Options):
    suffix_format: Annotated[str, Option("-b", "--suffix-format")] = ""
    prefix: Annotated[str, Option("-f", "--prefix")] = "xx"
    keep_files: Annotated[bool, Option("-k", "--keep-files", help="keep the pieces after an error")] = False
    suppress_matched: Annotated[bool, Option("--suppress-matched")] = False
    digits: Annotated[int, Option("-n", "--digits")] = 2
    quiet: Annotated[bool, Option("-s", "-q", "--quiet", "--silent")] = False
    elide_empty: Annotated[bool, Option("-z", "--elide-empty-files")] = False


def _sections(process: Process, lines: list[bytes], patterns: list[str], suppress: bool) -> Iterator[list[bytes]]:
    from shoal.commands.patterns import compile_pattern

    start = searched = 0
    while patterns:
        text = patterns.pop(0)
        repeats = patterns.pop(0)[1:-1] if patterns and re.fullmatch(r"\{(\*|[0-9]{1,9})\}", patterns[0]) else "0"
        if not (found := re.fullmatch(r"(?s)([/%])(.*)\1([-+]?[0-9]{1,9})?|([1-9][0-9]{0,15})", text)):
            raise Failure(f"{curly(text)}: invalid pattern")
        pattern = compile_pattern(found[2] or "", "basic", longest=False, budget=process)
        for repetition in count() if repeats == "*" else range(natural(repeats) + 1):
            process.tick()
            if found[4]:
                end = searched = int(found[4]) * (repetition + 1) - 1
                problem = "line number out of range" if not start <= end < len(lines) else ""
            else:
                places = range(max(start, searched), len(lines))
                at = next((at for at in places if pattern.search(process, decode(lines[at].removesuffix(b"\n")))), None)
                end, searched = (at or 0) + int(found[3] or 0), (at or 0) + 1
                problem = (
                    "match not found"
                    if at is None
                    else ("line number out of range" if not start <= end <= len(lines) else "")
                )
            if problem:
                yield from ([lines[start:]] if found[1] != "%" else [])
                if repeats == "*" and not found[4]:
                    return
                raise Failure(f"{curly(text)}: {problem}" + (f" on repetition {repetition}" if repetition else ""))
            yield from ([lines[start:end]] if found[1] != "%" else [])
            start = end + suppress
    yield lines[start:]


@command("csplit", "Split a file at lines that match patterns.", "[OPTION]... FILE PATTERN...", effect="changes")
def csplit(process: Process, operands: Operands, options: ContextOptions) -> int:
    """A pattern is a line number, /REGEX/[OFFSET], or %REGEX%[OFFSET] to skip. After one, {N} or {*} repeats it."""
    check_operands(operands, 2)
    form = options.suffix_format or f"%0{options.digits}d"
    if not re.fullmatch(r"[^%]*%[-#0]*[0-9]{0,2}(\.[0-9]{1,2})?[diuoxX][^%]*", form.replace("%%", "")):
        raise Failure(f"invalid conversion specification in suffix: {curly(form)}")
    lines = lines_of(process, open_source(process, operands[0], "cannot open {1} for reading").whole(), 64)
    made: list[str] = []
    try:
        for section in _sections(process, lines, operands[1:], options.suppress_matched):
            if section or not options.elide_empty:
                made.append(options.prefix + form % len(made))
                process.fs.write_bytes(made[-1], data := b"".join(section))
                if not options.quiet:
                    say(process, str(len(data)))
    except Failure as failure:
        for name in () if options.keep_files else made:
            process.fs.unlink(name)
        return warn(process, str(failure))
    return 0
