"""Taking columns apart and putting them together: cut and paste."""

import sys
from collections.abc import Iterator, Sequence
from itertools import chain, cycle, zip_longest
from operator import itemgetter
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Inputs,
    Operands,
    Option,
    UsageError,
    command,
    curly,
    encode,
    open_source,
    write_pieces,
)
from shoal.kernel import Process
from shoal.text.caches import remembered
from shoal.text.pacing import SLICE, split

END = sys.maxsize


def parse_ranges(listing: str, fields: bool, complement: bool = False) -> tuple[slice, ...]:
    """A list such as 1,3-5,7- as slices, in order and without overlaps."""
    return (_parse_ranges if len(listing) < 200 else _parse_ranges.__wrapped__)(listing, fields, complement)


@remembered(32)
def _parse_ranges(listing: str, fields: bool, complement: bool) -> tuple[slice, ...]:
    spans = []
    for item in listing.replace(" ", ",").split(","):
        low, dash, high = item.partition("-")
        if item == "-":
            raise UsageError("invalid range with no endpoint: -")
        if "-" in high:
            raise UsageError("invalid field range" if fields else "invalid byte or character range")
        if junk := low.lstrip("0123456789") or high.lstrip("0123456789"):
            raise UsageError(f"invalid {'field value' if fields else 'byte/character position'} {curly(junk)}")
        first = int(low[:18] or bool(dash))
        last = int(high[:18] or END) if dash else first
        if not first:
            raise UsageError(f"{'fields' if fields else 'byte/character positions'} are numbered from 1")
        if last < first:
            raise UsageError("invalid decreasing range")
        spans.append((first - 1, last))
    merged: list[slice] = []
    for start, stop in sorted(spans):
        if merged and start < merged[-1].stop:
            merged[-1] = slice(merged[-1].start, max(stop, merged[-1].stop))
        else:
            merged.append(slice(start, stop))
    if complement:
        edges = [0, *(edge for span in merged for edge in (span.start, span.stop)), END]
        return tuple(slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True) if start < stop)
    return tuple(merged)


def _cut_long(
    process: Process, line: bytes, spans: tuple[slice, ...], delimiter: bytes, glue: bytes
) -> Iterator[bytes]:
    """One line of any length, with its fields in batches."""
    if delimiter not in line:
        yield line
        return
    row, lead = split(process, line, delimiter), b""
    for span in spans:
        stop, step = min(span.stop, len(row)), SLICE // (len(glue) + 64) + 1
        for start in range(span.start, stop, step):
            yield lead + glue.join(row[start : min(start + step, stop)])
            lead = glue


def _cut_fields(lines: list[bytes], spans: tuple[slice, ...], delimiter: bytes, glue: bytes) -> list[bytes]:
    most = spans[-1].stop if spans else 0
    if 0 < most < 100:
        # Fast when every line has all of the fields.
        indexes = [index for span in spans for index in range(span.start, span.stop)]
        try:
            if len(indexes) == 1:
                return [line.split(delimiter, most)[most - 1] for line in lines]
            pick = itemgetter(*indexes)
            return [glue.join(pick(line.split(delimiter, most))) for line in lines]
        except IndexError:
            pass
    return [
        glue.join([field for span in spans for field in row[span]]) if len(row := line.split(delimiter)) > 1 else line
        for line in lines
    ]


@command("cut", "Print selected bytes or fields of each line.", "OPTION... [FILE]...", inert="-n", effect="reads")
def cut(
    process: Process,
    files: Operands,
    positions: Annotated[Sequence[str], Option("-b", "--bytes"), Option("-c", "--characters")] = (),
    fields: Annotated[Sequence[str], Option("-f", "--fields")] = (),
    delimiter: Annotated[bytes | None, Option("-d", "--delimiter")] = None,
    complement: Annotated[bool, Option("--complement")] = False,
    only_delimited: Annotated[bool, Option("-s", "--only-delimited")] = False,
    glue: Annotated[bytes | None, Option("--output-delimiter", help="what to put between the parts")] = None,
    newline: Annotated[bytes, Option("-z", "--zero-terminated", const=b"\0", help="lines end in NUL")] = b"\n",
) -> int:
    if len(positions) + len(fields) != 1:
        both = positions or fields
        raise UsageError(
            "only one list may be specified" if both else "you must specify a list of bytes, characters, or fields"
        )
    if positions and delimiter is not None:
        raise UsageError("an input delimiter may be specified only when operating on fields")
    if positions and only_delimited:
        raise UsageError("suppressing non-delimited lines makes sense\n\tonly when operating on fields")
    delimiter = b"\t" if delimiter is None else delimiter or b"\0"
    if len(delimiter) > 1:
        raise UsageError("the delimiter must be a single character")
    spans = parse_ranges((fields or positions)[0], bool(fields), complement)
    glue = (delimiter if fields else b"") if glue is None else glue or b"\0"
    inputs = Inputs(process, files)
    for source in inputs:
        if delimiter == newline:  # The whole input is then one line.
            if whole := source.whole().removesuffix(newline):
                write_pieces(process.stdout, chain(_cut_long(process, whole, spans, delimiter, glue), [newline]))
            continue
        for block in source.blocks(newline, max((1 << 18) // (len(spans) // 8 + 1), 256)):
            if fields and len(block) > 2 * SLICE:  # Only its first line can be long.
                line, _, block = block.partition(newline)
                if delimiter in line or not only_delimited:
                    write_pieces(process.stdout, chain(_cut_long(process, line, spans, delimiter, glue), [newline]))
                if not block:
                    continue
            if len(glue) > 8:
                process.afford(len(block) * len(glue))
            lines = block.removesuffix(newline).split(newline)
            if fields:
                lines = [line for line in lines if delimiter in line] if only_delimited else lines
                lines = _cut_fields(lines, spans, delimiter, glue)
            elif len(spans) == 1:
                lines = list(map(itemgetter(spans[0]), lines))
            else:
                lines = [glue.join([part for span in spans if (part := line[span])]) for line in lines]
            if lines:
                process.write(1, newline.join(lines) + newline)
    return inputs.status


def _delimiters(text: str) -> tuple[bytes, ...]:
    escapes = {"n": "\n", "t": "\t", "0": "", "b": "\b", "f": "\f", "r": "\r", "v": "\v"}
    found, rest = [], iter(text)
    for char in rest:
        if char == "\\":
            if not (char := next(rest, "")):
                raise Failure(f"delimiter list ends with an unescaped backslash: {text}")
            char = escapes.get(char, char)
        found.append(encode(char))
    return tuple(found) or (b"",)


def _interleaved(items: Iterator[bytes], delimiters: list[bytes]) -> Iterator[bytes]:
    yield next(items, b"")
    for delimiter, item in zip(cycle(delimiters), items):
        yield delimiter + item


@command("paste", "Merge the corresponding lines of files.", effect="reads")
def paste(
    process: Process,
    files: Operands,
    delimiters: Annotated[tuple[bytes, ...], Option("-d", "--delimiters", parse=_delimiters)] = (b"\t",),
    serial: Annotated[bool, Option("-s", "--serial", help="join all the lines of each file")] = False,
    newline: Annotated[bytes, Option("-z", "--zero-terminated", const=b"\0", help="lines end in NUL")] = b"\n",
) -> int:
    between = list(delimiters)
    inputs = Inputs(process, files)
    if serial:
        for source in inputs:
            write_pieces(process.stdout, _interleaved(source.lines(newline), between))
            process.stdout.write(newline)
        return inputs.status
    standard = open_source(process, "-").lines(newline) if "-" in inputs.names else iter(())
    columns = [standard if name == "-" else open_source(process, name).lines(newline) for name in inputs.names]
    join = between[0].join if len(between) == 1 else lambda row: b"".join(_interleaved(iter(row), between))
    write_pieces(process.stdout, (join(row) + newline for row in zip_longest(*columns, fillvalue=b"")))
    return 0
