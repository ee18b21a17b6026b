"""Lays out the lines that grep or rg has found."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, repeat
from typing import NamedTuple

from shoal.commands.kit import Charset, write_pieces
from shoal.commands.patterns import Replacer
from shoal.commands.search.matchers import Matcher
from shoal.commands.search.scanner import Batch
from shoal.text.pacing import paced


class Palette(NamedTuple):
    """A `%s` template for each part of a line."""

    match: str = "%s"
    name: str = "%s"
    number: str = "%s"
    mark: str = "%s"


class Printer:
    def __init__(self, matcher: Matcher, charset: Charset) -> None:
        self.matcher, self.charset, self.output = matcher, charset, matcher.process.stdout
        self.palette = Palette()
        self.numbers = self.offsets = self.columns = self.only_matching = self.line_per_match = self.tabbed = False
        self.match_mark, self.context_mark = ":", "-"
        self.name_end = ""  # what follows a file's name, if not the usual mark
        self.line_end = "\n"  # of a line that is not from the file, such as a count
        self.gap: str | None = None  # the line between groups of context
        self.context_of_matches = False  # whether `only_matching` still shows context
        self.replacer: Replacer | None = None  # rewrites the matches of selected lines
        self.finish: Callable[[str], str] | None = None  # for any line
        self.next_number: int | None = None

    def new_file(self) -> None:
        self.next_number = self.next_number and -1

    def show(self, name: str | None, batch: Batch) -> None:
        decorated = (
            self.columns or self.line_per_match or self.tabbed or self.replacer or self.finish or self.gap is not None
        )
        if (
            decorated
            or batch.selected
            or self.palette.match != "%s"
            or (self.only_matching and (batch.numbers or max(map(len, batch.lines)) > 1 << 19))
        ):
            write_pieces(self.output, map(self.charset.encode, self._rows(name, batch)))
            return
        if self.only_matching and not (batch := Batch(self.matcher.pieces(batch.lines))).lines:
            return
        self.output.write(self.charset.encode(self.plain_rows(name, batch.lines, batch.numbers)))

    def plain_rows(self, name: str | None, lines: list[str], numbers: Sequence[int], shift: int = 0) -> str:
        """Selected lines, with no more than a name and a number before each."""
        mark, end = self.match_mark, self.matcher.separator
        prefix = "" if name is None else name + (self.name_end or mark)
        self.matcher.process.afford(len(prefix) * len(lines))
        if not self.numbers:
            return prefix + (end + prefix).join(lines) + end
        rows = zip(numbers, lines, strict=True)
        return "".join([f"{prefix}{number + shift}{mark}{line}{end}" for number, line in rows])

    def prefix(self, name: str | None, mark: str, *numbers: int) -> str:
        palette = self.palette
        mark = palette.mark % mark
        text = "" if name is None else palette.name % name + (self.name_end or mark)
        text += "".join(palette.number % str(number).rjust(self.tabbed * 2) + mark for number in numbers)
        return text + "\t" * (self.tabbed and bool(text))

    def _rows(self, name: str | None, batch: Batch) -> Iterator[str]:
        end = self.matcher.separator
        columns = (batch.lines, batch.numbers or repeat(0), batch.offsets or repeat(0), batch.selected or repeat(True))
        for line, number, offset, selected in zip(*columns, strict=False):
            if self.gap is not None and self.next_number not in (None, number):
                yield self.palette.mark % self.gap + self.line_end
            self.next_number = number + 1
            for start, text in self._pieces(line, selected):
                before = len(self.charset.encode(line[:start])) if start and (self.columns or self.offsets) else 0
                numbers = [number] * self.numbers + [before + 1] * (self.columns and selected)
                numbers += [offset + before * self.only_matching] * self.offsets
                yield (
                    self.prefix(name, self.match_mark if selected else self.context_mark, *numbers)
                    + (self.finish(text) if self.finish else text)
                    + end
                )

    def _pieces(self, line: str, selected: bool) -> Iterator[tuple[int, str]]:
        """What to print for a line, each with where its match starts."""
        paint = self.palette.match
        if not selected:
            yield from [(0, line)] * (self.context_of_matches or not self.only_matching)
        elif self.only_matching and self.replacer:
            for found in self.replacer.pattern.matches(self.matcher.process, line):
                self.matcher.process.afford(self.replacer.weight * len(found[0]))
                yield found.start(), paint % self.replacer.expand(found)
        elif self.only_matching:
            yield from ((start, paint % line[start:end]) for start, end in self.matcher.spans(line) if end > start)
        else:
            wanted = None if self.line_per_match or paint != "%s" else int(self.columns)
            spans = (
                list(paced(self.matcher.process, islice(self.matcher.spans(line), wanted), 300)) if wanted != 0 else []
            )
            text = self.replacer(self.matcher.process, line)[0] if self.replacer else self._painted(line, spans)
            for start, _ in (spans if self.line_per_match else spans[:1]) or [(0, 0)]:
                yield start, text

    def _painted(self, line: str, spans: list[tuple[int, int]]) -> str:
        pieces, done = [], 0
        for start, end in paced(self.matcher.process, spans):
            if end > start:
                pieces += [line[done:start], self.palette.match % line[start:end]]
                done = end
        return "".join(pieces) + line[done:]
