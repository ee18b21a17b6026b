"""pr."""

import re
from collections.abc import Callable, Iterator
from itertools import count, zip_longest
from time import time_ns
from typing import Annotated, NamedTuple

from shoal.commands.kit import (
    Failure,
    Inputs,
    Operands,
    Option,
    Options,
    Source,
    command,
    display_width,
    encode,
    positive,
    warn,
    write_pieces,
)
from shoal.commands.kit.clock import strftime, zone_of
from shoal.kernel import Process
from shoal.text.pacing import paced

_MARGINS = 10  # the lines of the header and the trailer
_WIDEST = 1 << 20
_BREAK = None  # among the lines, a form feed
_UNPRINTABLE = re.compile(rb"[^\t -~]")
_SILENT = bytes(byte for byte in range(256) if not 32 <= byte < 127 and byte != 9)
_Lines = Iterator[bytes | None]


class _Tabs(NamedTuple):
    """The argument of -e, -i and -n."""

    character: bytes
    width: int


def _tabs(usual: int) -> Callable[[str], _Tabs]:
    def parse(text: str) -> _Tabs:
        character, digits = ("\t", text) if text[:1].isdigit() or not text else (text[0], text[1:])
        return _Tabs(encode(character), min(positive(digits), 1 << 16) if digits else usual)

    return parse


def _pages(text: str) -> range:
    first, colon, last = text.partition(":")
    if not (pages := range(positive(first), (positive(last) if colon else 1 << 62) + 1)):
        raise ValueError(text)
    return pages


def _pages_as_option(words: list[str]) -> list[str]:
    return ["--pages=" + word[1:] if re.fullmatch(r"\+[0-9:]+", word) else word for word in words]


class PrOptions(Options):
    pages: Annotated[
        range, Option("--pages", parse=_pages, invalid="invalid page range", help="FIRST[:LAST], or +FIRST[:LAST]")
    ] = range(1, 1 << 62)
    columns: Annotated[int, Option("-NUM", "--columns", parse=positive, invalid="invalid number of columns")] = 1
    across: Annotated[bool, Option("-a", "--across")] = False
    escapes: Annotated[
        str,
        Option("-c", "--show-control-chars", const="hat"),
        Option("-v", "--show-nonprinting", const="octal"),
    ] = ""
    double_space: Annotated[bool, Option("-d", "--double-space")] = False
    date_format: Annotated[str, Option("-D", "--date-format")] = "%Y-%m-%d %H:%M"
    expand_tabs: Annotated[_Tabs | None, Option("-e", "--expand-tabs", implied="", parse=_tabs(8))] = None
    form_feed: Annotated[bool, Option("-F", "-f", "--form-feed")] = False
    header: Annotated[str | None, Option("-h", "--header")] = None
    output_tabs: Annotated[_Tabs | None, Option("-i", "--output-tabs", implied="", parse=_tabs(8))] = None
    join_lines: Annotated[bool, Option("-J", "--join-lines")] = False
    length: Annotated[
        int, Option("-l", "--length", parse=positive, invalid="'-l PAGE_LENGTH' invalid number of lines")
    ] = 66
    merge: Annotated[bool, Option("-m", "--merge", help="print each file in a column")] = False
    number_lines: Annotated[_Tabs | None, Option("-n", "--number-lines", implied="", parse=_tabs(5))] = None
    first_line_number: Annotated[int | None, Option("-N", "--first-line-number")] = None
    indent: Annotated[int, Option("-o", "--indent", invalid="'-o MARGIN' invalid line offset")] = 0
    quiet: Annotated[bool, Option("-r", "--no-file-warnings")] = False
    separator: Annotated[bytes | None, Option("-s", "--separator", implied="")] = None
    separator_string: Annotated[bytes | None, Option("-S", "--sep-string", implied="")] = None
    omit: Annotated[
        str, Option("-t", "--omit-header", const="header"), Option("-T", "--omit-pagination", const="pagination")
    ] = ""
    width: Annotated[
        int, Option("-w", "--width", parse=positive, invalid="'-w PAGE_WIDTH' invalid number of characters")
    ] = 0
    page_width: Annotated[
        int, Option("-W", "--page-width", parse=positive, invalid="'-W PAGE_WIDTH' invalid number of characters")
    ] = 0


def _width(text: bytes) -> int:
    return len(text.translate(None, _SILENT)) - text.count(b"\b")


class _Layout:
    """Turns the cells of a row into a line."""

    def __init__(self, process: Process, options: PrOptions, columns: int) -> None:
        self._process, self._options, self.columns = process, options, columns
        several = columns > 1
        separated = options.separator is not None and options.separator_string is None
        self.width = options.page_width or options.width or 72
        self._joined = options.join_lines or (separated and several and not options.width and not options.page_width)
        self._joined |= bool(options.width) and not several and not options.page_width
        self._truncates = not self._joined and (several or bool(options.page_width))
        usual = b"\t" if self._joined else b"" if separated else b" "
        self._separator = (options.separator or usual) if options.separator_string is None else options.separator_string
        if self._separator == b"\t" and not self._joined:
            self._separator = b" "
        self._input_tabs = options.expand_tabs or (_Tabs(b"\t", 8) if several and self._separator != b"\t" else None)
        self._output_tabs = options.output_tabs or (_Tabs(b"\t", 8) if several else None)
        self._number_width = 0
        if numbers := options.number_lines:
            self._number_width = numbers.width + (8 - numbers.width % 8 if numbers.character == b"\t" else 1)
        shared = self._number_width if options.merge else 0
        self._column_width = (self.width - shared - (columns - 1) * len(self._separator)) // columns
        if self._column_width < 1:
            raise Failure("page width too narrow")
        if options.indent + self.width > _WIDEST:
            raise Failure(f"a page may be at most {_WIDEST} characters wide")

    def _number(self, number: int) -> bytes:
        if (numbers := self._options.number_lines) is None:
            return b""
        digits = (b"%*d" % (numbers.width, number))[-numbers.width :]
        return (
            digits.ljust(self._number_width)
            if self.columns > 1 and numbers.character == b"\t"
            else digits + numbers.character
        )

    def _cell(self, text: bytes, room: int, start: int) -> bytes:
        if self._truncates:
            text = text[: 8 * self.width]
        if len(text) > 4096:
            self._process.afford(60 * len(text))
        if tabs := self._input_tabs:
            self._process.afford(text.count(tabs.character) * tabs.width)
            text = _expanded(self._process, text, tabs, start)
        if self._options.escapes:
            text = _UNPRINTABLE.sub(self._escape, text)
        if not self._truncates:
            return text
        column = 0
        for index, byte in enumerate(paced(self._process, text)):
            column += 8 - column % 8 if byte == 9 else 32 <= byte < 127
            if column > room:
                return text[:index]
        return text

    def _escape(self, found: re.Match[bytes]) -> bytes:
        self._process.tick()
        byte = found[0][0]
        return b"^%c" % (byte ^ 64) if self._options.escapes == "hat" and byte < 128 else b"\\%03o" % byte

    def line(self, cells: list[tuple[int, bytes]]) -> bytes:
        """Each cell has its line's number."""
        merging, indent = self._options.merge, self._options.indent
        pieces, column, start = [b" " * indent, b""], indent, indent  # no tab spans two pieces
        for index, (number, text) in enumerate(cells):
            self._process.tick()
            if index:
                pieces[-1] += b" " * (0 if self._joined else start - column) + self._separator
                pieces.append(b"")
                column = start = max(start, column) + len(self._separator)
            label = self._number(number) if index == 0 or not merging else b""
            room = self._column_width - (0 if merging or not label else self._number_width)
            pieces[-1] += (cell := label + self._cell(text, room, 0 if merging else len(label)))
            column += _width(cell)
            start += self._column_width + (len(label) if merging else 0)
        if self._output_tabs is None:
            return b"".join(pieces)
        return _tabbed(self._process, [*pieces[:-1], pieces[-1].rstrip(b" ")], self._output_tabs)


def _expanded(process: Process, text: bytes, tabs: _Tabs, column: int) -> bytes:
    pieces = []
    for found in paced(process, re.finditer(b"[%b\t]|[^%b\t]+" % ((re.escape(tabs.character),) * 2), text)):
        stop = tabs.width if found[0] == tabs.character else 8 if found[0] == b"\t" else 0
        pieces.append(b" " * (stop - column % stop) if stop else found[0])
        column += _width(pieces[-1])
    return b"".join(pieces)


def _tabbed(process: Process, parts: list[bytes], tabs: _Tabs) -> bytes:
    """A single space is never made a tab."""
    pieces, column = [], 0
    for found in paced(process, (found for part in parts for found in re.finditer(b" +|[^ ]+", part))):
        piece, end = found[0], column + _width(found[0])
        if piece.startswith(b"  ") and (jumps := end // tabs.width - column // tabs.width):
            piece = tabs.character * jumps + b" " * (end % tabs.width)
        pieces.append(piece)
        column = end
    return b"".join(pieces)


def _lines_of(source: Source) -> _Lines:
    for line in source.lines():
        if b"\f" not in line:
            yield line
            continue
        for found in paced(source.process, re.finditer(b"\f|[^\f]+", line)):
            yield _BREAK if found[0] == b"\f" else found[0]


class _Pager:
    def __init__(self, process: Process, options: PrOptions, columns: int) -> None:
        self._process, self._options = process, options
        self._layout = _Layout(process, options, columns)
        self._framed = not options.omit and options.length > _MARGINS
        self._body = options.length - (_MARGINS if self._framed else 0)
        self._rows = max(self._body // 2, 1) if options.double_space else self._body

    def _take(self, lines: _Lines, most: int, after_full_page: bool) -> tuple[list[bytes], bool]:
        """The lines of one page, and whether a form feed ended it. One that follows a full page has no effect."""
        page: list[bytes] = []
        size = 0
        for line in lines:
            if line is _BREAK:
                if after_full_page and not page:
                    after_full_page = False
                    continue
                return page, True
            page.append(line)
            size += len(line) + 200
            self._process.tick()
            self._process.afford(size)
            if len(page) == most:
                break
        return page, False

    def _arranged(self, parts: list[list[bytes]], number: int) -> Iterator[list[tuple[int, bytes]]]:
        if self._options.merge:
            for index, row in enumerate(zip_longest(*parts, fillvalue=b"")):
                yield [(number + index, text) for text in row]
            return
        cells, columns = list(enumerate(parts[0], number)), self._layout.columns
        if self._options.across:
            yield from (cells[start : start + columns] for start in range(0, len(cells), columns))
            return
        height, extra = divmod(len(cells), columns)
        for line in range(height + bool(extra)):
            yield [
                cells[index * height + min(index, extra) + line] for index in range(columns if line < height else extra)
            ]

    def pages(self, sources: list[Source]) -> Iterator[bytes]:
        options = self._options
        named = not options.merge and sources[0].name != "-"
        date = strftime(
            options.date_format, sources[0].stream.stat().mtime_ns if named else time_ns(), zone_of(self._process)
        )
        title = (sources[0].name if named else "") if options.header is None else options.header
        streams = [_lines_of(source) for source in sources]
        most = self._rows * (1 if options.merge else self._layout.columns)
        number, full = 1, [False] * len(streams)
        for page in count(1):
            taken = [self._take(lines, most, was_full) for lines, was_full in zip(streams, full, strict=True)]
            parts, broken = [lines for lines, _ in taken], any(ended for _, ended in taken)
            if not any(parts) and not broken:
                if 1 < options.pages.start >= page:
                    warn(
                        self._process,
                        f"starting page number {options.pages.start} exceeds page count {max(page - 1, 1)}",
                    )
                return
            if page == options.pages.start and options.first_line_number is not None:
                number = options.first_line_number
            if page in options.pages:
                if self._framed:
                    yield self._header(date, title, page)
                yield from self._page(self._arranged(parts, number), broken)
            if page + 1 == options.pages.stop:
                return
            number += max(map(len, parts))
            full = [len(lines) == most for lines in parts]

    def _header(self, date: str, title: str, page: int) -> bytes:
        label = f"Page {page}"
        spare = max(self._layout.width - sum(map(display_width, (date, title, label))), 0)
        left, right = " " * max(spare // 2, 1), " " * max(spare - spare // 2, 1)
        margin = " " * self._options.indent
        return encode(f"{margin}\n\n{margin}{date}{left}{title}{right}{label}\n\n\n")

    def _page(self, rows: Iterator[list[tuple[int, bytes]]], broken: bool) -> Iterator[bytes]:
        options = self._options
        used = 0
        for row in rows:
            yield self._layout.line(row) + b"\n"
            used += 1
            if options.double_space and (len(row) == self._layout.columns or self._framed):
                yield b"\n"
                used += 1
        if self._framed and options.form_feed:
            yield b"\f" if used else b"\n\f"
        elif self._framed:
            body = self._rows * 2 if options.double_space else self._body
            self._process.afford(body)
            yield b"\n" * (body - used + _MARGINS // 2)
        elif broken and options.omit != "pagination":
            yield b"\f"


@command("pr", "Lay out files in pages or columns.", effect="reads", rewrite=_pages_as_option, inert="-b")
def pr(process: Process, files: Operands, options: PrOptions) -> int:
    if options.merge and "columns" in vars(options):
        raise Failure("cannot specify number of columns when printing in parallel")
    if options.merge and options.across:
        raise Failure("cannot specify both printing across and printing in parallel")
    status = 0
    sources = []
    for name in files or ["-"]:
        try:
            sources.append(Source(process, name))
        except OSError as error:
            status = 1 if options.quiet else warn(process, Inputs(process, []).describe(name, error))
            continue
        if not options.merge:
            write_pieces(process.stdout, _Pager(process, options, options.columns).pages(sources))
            sources.pop().stream.close()
    if sources:
        write_pieces(process.stdout, _Pager(process, options, len(sources)).pages(sources))
    return status
