"""Commands that break lines: fold, and fmt, which fills paragraphs."""

import re
from collections.abc import Iterator
from typing import Annotated, NamedTuple

from shoal.commands.kit import Failure, Inputs, Operands, Option, Options, command, positive, write_pieces
from shoal.kernel import Process
from shoal.text.caches import compile_regex

_MOST_WORDS = 1000  # in one paragraph; a longer one is filled in parts


def _fit(line: bytes, start: int, width: int, count_bytes: bool) -> int:
    """Where the row that starts at `start` has to end."""
    window = line[start : start + width + 1]
    if count_bytes or not (9 in window or 8 in window or 13 in window):
        return start + width
    column = 0
    for at in range(start, len(line)):
        byte = line[at]
        column = (
            column + 8 - column % 8
            if byte == 9
            else max(column - 1, 0)
            if byte == 8
            else 0
            if byte == 13
            else column + 1
        )
        if column > width:
            return max(at, start + 1)
    return len(line)


@command("fold", "Break lines at a width.", effect="reads")
def fold(
    process: Process,
    files: Operands,
    count_bytes: Annotated[bool, Option("-b", "--bytes")] = False,
    at_spaces: Annotated[bool, Option("-s", "--spaces")] = False,
    width: Annotated[int, Option("-w", "-NUM", "--width", parse=positive, invalid="invalid number of columns")] = 80,
) -> int:
    def rows(block: bytes) -> Iterator[bytes]:
        for index, line in enumerate(block.split(b"\n")):
            start = 0
            yield (b"\n" if index > 0 else b"")
            while (end := _fit(line, start, width, count_bytes)) < len(line):
                if at_spaces:
                    end = max(line.rfind(b" ", start, end), line.rfind(b"\t", start, end)) + 1 or end
                yield line[start:end] + b"\n"
                start = end
            yield line[start:]

    inputs = Inputs(process, files)
    for block in inputs.blocks():
        write_pieces(process.stdout, rows(block))
    return inputs.status


class FillOptions(Options):
    crown_margin: Annotated[bool, Option("-c", "--crown-margin", help="keep the indents of the first two lines")] = (
        False
    )
    tagged_paragraph: Annotated[bool, Option("-t", "--tagged-paragraph")] = False
    prefix: Annotated[bytes, Option("-p", "--prefix", help="fill only the lines that start with this")] = b""
    split_only: Annotated[bool, Option("-s", "--split-only")] = False
    uniform_spacing: Annotated[bool, Option("-u", "--uniform-spacing")] = False
    width: Annotated[int | None, Option("-w", "-NUM", "--width", invalid="invalid width")] = None
    goal: Annotated[int | None, Option("-g", "--goal", invalid="invalid width")] = None


class _Word(NamedTuple):
    text: bytes
    space: int
    period: bool  # it ends in . ? or !
    final: bool  # and that ends a sentence


def _words(text: bytes, column: int, uniform: bool) -> Iterator[_Word]:
    for found in re.finditer(rb"([^ \t]\S*+)([ \t]*+)", text):
        period, last = found[1].rstrip(b")]'\"")[-1:] in (b".", b"?", b"!"), found.end() == len(text)
        column += len(found[1])
        space = len((b" " * (column % 8) + found[2]).expandtabs()) - column % 8
        column += space
        final = period and (last or space > 1)
        yield _Word(found[1], 1 + final if last or uniform else space, period, final)


def _spaced(lead: bytes, words: list[_Word], tabs: bool) -> Iterator[bytes]:
    """A line. With `tabs`, a gap that reaches a tab stop from two or more columns before it is written with them."""
    column = len(lead.expandtabs())
    yield lead
    for word in words[:-1]:
        column += len(word.text)
        end = column + word.space
        stops = end // 8 - column // 8 if tabs and column + 1 < end // 8 * 8 else 0
        yield word.text + b"\t" * stops + b" " * (end % 8 if stops else word.space)
        column = end
    yield words[-1].text + b"\n"


def _break_cost(words: list[_Word], at: int) -> int:
    """How bad it is to start a line with this word, by GNU fmt's weights."""
    word, cost = words[at], 70**2
    if at:
        before = words[at - 1]
        if before.period:
            cost += -(50**2) if before.final else 600**2
        elif 32 < before.text[-1] < 127 and not before.text[-1:].isalnum():
            cost -= 40**2
        elif at > 1 and words[at - 2].final:
            cost += 200**2 // (len(before.text) + 2)
    if word.text[:1] in b"(['`\"":
        return cost - 40**2
    return cost + 150**2 // (len(word.text) + 2) * word.final


def _fill(
    process: Process, words: list[_Word], leads: list[bytes], width: int, goal: int, tabs: bool
) -> Iterator[bytes]:
    """The breaks with the least total cost, found from the last word backwards."""
    count = len(words)
    words[-1] = words[-1]._replace(period=True, final=True)
    costs, breaks, lengths = [0] * (count + 1), [count] * (count + 1), [0] * (count + 1)
    for start in reversed(range(count)):
        process.tick()
        length, best = len(leads[start > 0].expandtabs()) + len(words[start].text), None
        for end in range(start + 1, count + 1):
            cost = costs[end]
            if end < count:
                cost += 100 * (goal - length) ** 2 + 50 * (length - lengths[end]) ** 2 * (breaks[end] < count)
            if best is None or cost < best:
                best, breaks[start], lengths[start] = cost, end, length
            if end == count or (length := length + words[end - 1].space + len(words[end].text)) >= width:
                break
        costs[start] = (best or 0) + _break_cost(words, start)
    start = 0
    while start < count:
        yield from _spaced(leads[start > 0], words[start : breaks[start]], tabs)
        start = breaks[start]


def _filled(process: Process, lines: Iterator[bytes], options: FillOptions, width: int, goal: int) -> Iterator[bytes]:
    starts = compile_regex(rb"[ \t]*+%b[ \t]*+" % re.escape(options.prefix.strip(b" ")))
    tagged = options.tagged_paragraph and not options.crown_margin
    hanging = options.crown_margin or tagged
    words: list[_Word] = []
    leads: list[bytes] = []
    tabs = False

    def finish() -> Iterator[bytes]:
        if words:
            other = leads[1] if leads[1:] else (b"   " if not leads[0] else b"") if tagged else leads[0]
            yield from _fill(process, words, [leads[0], other], width, goal, tabs)
        words.clear()

    for line in lines:
        found = starts.match(line)
        lead = found[0] if found else b""
        if not found or not line[len(lead) :].strip(b" \t"):
            yield from finish()
            yield (line.rstrip() if found else line) + b"\n"
            continue
        second = len(leads) == 1 and hanging and not (tagged and lead == leads[0])
        if not words or options.split_only or not (second or (lead == leads[-1] and (leads[1:] or not hanging))):
            yield from finish()
            leads.clear()
        leads[1:] = [lead]
        tabs = tabs or b"\t" in line
        for word in _words(line[len(lead) :], len(lead.expandtabs()), options.uniform_spacing):
            if len(words) == _MOST_WORDS:
                yield from finish()
            words.append(word)
    yield from finish()


@command("fmt", "Fill paragraphs to a width.", effect="reads")
def fmt(process: Process, files: Operands, options: FillOptions) -> int:
    width = options.width if options.width is not None else 75 if options.goal is None else options.goal + 10
    if width > 2500:
        raise Failure(f"invalid width: ‘{width}’: Numerical result out of range")
    goal = width * 187 // 200 if options.goal is None else options.goal
    inputs = Inputs(process, files, "cannot open {1} for reading")
    for source in inputs:
        write_pieces(process.stdout, _filled(process, source.lines(), options, width, goal))
    return inputs.status
