"""Commands that merge two sorted files: join and comm."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    Source,
    check_operands,
    command,
    curly,
    decode,
    encode,
    open_source,
    positive,
    warn,
    write_pieces,
)
from shoal.kernel import Process
from shoal.text.pacing import SLICE, find_all, paced, split, split_by

_BLANKS = re.compile(rb"[ \t\n][ \t\n]*")  # with `+`, a search would not skip ahead
Row = list[bytes]
CheckOrder = Annotated[bool | None, Option("--check-order"), Option("--nocheck-order", const=False)]
Newline = Annotated[bytes, Option("-z", "--zero-terminated", const=b"\0", help="lines end in NUL")]


class _Order:
    """Unless told otherwise, disorder only counts once some line has gone unpaired."""

    def __init__(self, process: Process, check: bool | None) -> None:
        self.process, self.check = process, check
        self.unpaired = False
        self.warned: set[int] = set()

    def broken(self, side: int, message: str) -> None:
        if self.check:
            raise Failure(message)
        if self.check is None and self.unpaired and side not in self.warned:
            self.warned.add(side)
            warn(self.process, message)

    def status(self) -> int:
        return warn(self.process, "input is not in sorted order") if self.warned else 0


def _open_both(process: Process, names: list[str]) -> list[Source]:
    check_operands(names, 2, 2)
    if names == ["-", "-"]:
        raise Failure("both files cannot be standard input")
    return [open_source(process, name) for name in names]


@command(
    "comm",
    "Compare two sorted files: lines in the first only, the second only, and both.",
    "[OPTION]... FILE1 FILE2",
    effect="reads",
)
def comm(
    process: Process,
    names: Operands,
    hide_first_only: Annotated[bool, Option("-1")] = False,
    hide_second_only: Annotated[bool, Option("-2")] = False,
    hide_common: Annotated[bool, Option("-3")] = False,
    check_order: CheckOrder = None,
    delimiter: Annotated[bytes, Option("--output-delimiter")] = b"\t",
    total: Annotated[bool, Option("--total")] = False,
    newline: Newline = b"\n",
) -> int:
    readers = [source.lines(newline) for source in _open_both(process, names)]
    hidden, order, delimiter = (
        (hide_first_only, hide_second_only, hide_common),
        _Order(process, check_order),
        delimiter or b"\0",
    )
    indents = [delimiter * (column - sum(hidden[:column])) for column in range(3)]

    def merged() -> Iterator[bytes]:
        counts, heads = [0, 0, 0], [next(reader, None) for reader in readers]
        while heads != [None, None]:
            left, right = heads
            column = 2 if left == right else int(left is None or (right is not None and right < left))
            line = heads[column % 2] or b""
            counts[column] += 1
            order.unpaired |= column != 2
            if not hidden[column]:
                yield indents[column] + line + newline
            for side in (0, 1) if column == 2 else (column,):
                heads[side] = following = next(readers[side], None)
                if following is not None and following < line:
                    order.broken(side, f"file {side + 1} is not in sorted order")
        if total:
            yield delimiter.join([*(b"%d" % count for count in counts), b"total"]) + newline

    write_pieces(process.stdout, merged())
    return order.status()


def _tab(text: str) -> bytes:
    if len(tab := b"\0" if text == "\\0" else encode(text) or b"\n") > 1:
        raise Failure(f"multi-character tab {curly(text)}")
    return tab


class JoinOptions(Options):
    unpaired: Annotated[
        Sequence[str], Option("-a", choices=("1", "2"), help="also print this file's unpaired lines")
    ] = ()
    only_unpaired: Annotated[
        Sequence[str], Option("-v", choices=("1", "2"), help="print only this file's unpaired lines")
    ] = ()
    empty: Annotated[bytes, Option("-e", help="what to print for a missing field")] = b""
    ignore_case: Annotated[bool, Option("-i", "--ignore-case")] = False
    first_field: Annotated[
        int, Option("-1", parse=positive, invalid="invalid field number"), Option("-j", parse=positive)
    ] = 1
    second_field: Annotated[
        int, Option("-2", parse=positive, invalid="invalid field number"), Option("-j", parse=positive)
    ] = 1
    formats: Annotated[Sequence[str], Option("-o", help="the fields to print, such as 0,1.2,2.2, or auto")] = ()
    tab: Annotated[bytes | None, Option("-t", parse=_tab, help="the field separator")] = None
    check_order: CheckOrder = None
    header: Annotated[bool, Option("--header")] = False
    newline: Newline = b"\n"


class _Joiner:
    def __init__(self, process: Process, options: JoinOptions) -> None:
        self.process, self.options, self.order = process, options, _Order(process, options.check_order)
        self.keys = (options.first_field - 1, options.second_field - 1)
        self.columns: list[tuple[int, int] | None] = []  # None is the join field
        for item in paced(process, find_all(process, re.compile(r"[^,\s]+"), ",".join(options.formats))):
            if found := re.fullmatch(r"([12])\.([1-9][0-9]{0,9})", item):
                self.columns.append((int(found[1]) - 1, int(found[2]) - 1))
            elif item == "0":
                self.columns.append(None)
            elif item != "auto":
                raise Failure(f"invalid field specifier: {curly(item)}")

    def _split(self, line: bytes) -> Row:
        if len(line) > SLICE:
            self.process.afford(200 * (line.count(self.options.tab or b" ") + line.count(b"\t")))
            tab = self.options.tab
            return (
                split(self.process, line, tab)
                if tab is not None
                else split_by(self.process, _BLANKS, line.lstrip(b" \t"))
            )
        if self.options.tab is not None:
            return line.split(self.options.tab) if line else []
        return _BLANKS.split(stripped) if (stripped := line.lstrip(b" \t")) else []

    def _groups(self, rows: Iterator[Row], side: int, name: str) -> Iterator[tuple[bytes, list[Row]]]:
        def key_of(row: Row) -> bytes:
            key = b"".join(row[self.keys[side] : self.keys[side] + 1])
            return key.upper() if self.options.ignore_case else key

        previous, number = b"", 1 + self.options.header
        for key, members in groupby(rows, key_of):
            group, size = [], 0
            for row in members:
                group.append(row)
                size += sum(map(len, row)) + 64 * len(row) + 64
                if not len(group) & 255:
                    self.process.afford(size)
            if key < previous:
                self.order.broken(
                    side, f"{name}:{number}: is not sorted: {decode((self.options.tab or b' ').join(group[0]))}"
                )
            yield key, group
            previous, number = key, number + len(group)

    def _line(self, left: Row | None, right: Row | None) -> bytes:
        rows, options = (left or [], right or []), self.options
        key_column = (0, self.keys[0]) if left is not None else (1, self.keys[1])
        columns: Iterable[tuple[int, int] | None] = self.columns or self._natural_columns(rows)
        if (count := len(self.columns) or len(rows[0]) + len(rows[1])) > 256:
            self.process.afford(count * (len(options.empty) + 100))
            columns = paced(self.process, columns)
        cells = [b"".join(rows[side][at : at + 1]) for side, at in (column or key_column for column in columns)]
        return (options.tab or b" ").join(
            [cell or options.empty for cell in cells] if options.empty else cells
        ) + options.newline

    def _natural_columns(self, rows: Sequence[Row]) -> Iterator[tuple[int, int] | None]:
        yield None
        yield from ((side, at) for side, row in enumerate(rows) for at in range(len(row)) if at != self.keys[side])

    def lines(self, sources: list[Source]) -> Iterator[bytes]:
        options = self.options
        readers: list[Iterator[Row]] = [map(self._split, source.lines(options.newline)) for source in sources]
        firsts = [list(islice(reader, 1)) for reader in readers]
        if "auto" in options.formats:
            self.columns = list(
                paced(self.process, self._natural_columns([first[0] if first else [] for first in firsts]), 100)
            )
        if not options.header:
            readers = [chain(first, reader) for first, reader in zip(firsts, readers, strict=True)]
        elif any(firsts):
            yield self._line(*(next(iter(first), None) for first in firsts))
        groups = [self._groups(readers[side], side, sources[side].name) for side in (0, 1)]
        left, right = next(groups[0], None), next(groups[1], None)
        shown = (*options.unpaired, *options.only_unpaired)
        while left or right:
            if left and right and left[0] == right[0]:
                yield from (
                    self._line(first, second) for first in left[1] * (not options.only_unpaired) for second in right[1]
                )
                left, right = next(groups[0], None), next(groups[1], None)
            elif left and (not right or left[0] < right[0]):
                yield from (self._line(row, None) for row in left[1] if "1" in shown)
                left, self.order.unpaired = next(groups[0], None), True
            elif right:
                yield from (self._line(None, row) for row in right[1] if "2" in shown)
                right, self.order.unpaired = next(groups[1], None), True


@command("join", "Join the lines of two sorted files on a common field.", "[OPTION]... FILE1 FILE2", effect="reads")
def join(process: Process, names: Operands, options: JoinOptions) -> int:
    while options.formats and len(names) > 2 and re.fullmatch(r"0|[12]\.[0-9]+", names[0]):
        options.formats = [*options.formats, names.pop(0)]
    joiner = _Joiner(process, options)
    write_pieces(process.stdout, joiner.lines(_open_both(process, names)))
    return joiner.order.status()
