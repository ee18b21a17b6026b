"""expand and unexpand."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Annotated

from shoal.commands.kit import Failure, Inputs, Operands, Option, command, curly, lines_of, write_pieces
from shoal.kernel import Process
from shoal.text.pacing import find_all, paced, split


class _Stops:
    def __init__(self, process: Process, listings: Sequence[str]) -> None:
        items = find_all(process, re.compile(r"[^,\s]+"), ",".join(listings)) or ["8"]
        self.columns: list[int] = []
        self.step = self.origin = 0
        for item in paced(process, items):
            if not (found := re.fullmatch(r"([/+]?)([0-9]{1,18})", item)):
                raise Failure(f"tab size contains invalid character(s): {curly(item.lstrip('0123456789'))}")
            if not (number := int(found[2])):
                raise Failure("tab size cannot be 0")
            process.afford(3 * number)
            last = self.columns[-1] if self.columns else 0
            if found[1] or len(items) == 1:
                self.step, self.origin = number, last * (found[1] == "+")
            elif number <= last:
                raise Failure("tab sizes must be ascending")
            else:
                self.columns.append(number)

    def after(self, column: int) -> int | None:
        if (index := bisect_right(self.columns, column)) < len(self.columns):
            return self.columns[index]
        return column + self.step - (column - self.origin) % self.step if self.step else None


def _expanded(process: Process, block: bytes, stops: _Stops, initial: bool) -> Iterator[bytes]:
    if not initial and not stops.columns and stops.step <= 16 and b"\r" not in block and len(block) < 1 << 20:
        yield block.expandtabs(stops.step)
        return
    for line in lines_of(process, block, 64):
        end = len(line) - len(line.lstrip(b" \t")) if initial else len(line)
        pieces = split(process, line[:end], b"\t")
        last, column = pieces.pop(), 0
        for piece in pieces:
            start, column = column, stops.after(column + len(piece)) or column + len(piece) + 1
            yield piece.ljust(column - start)
        yield last + line[end:]


@command("expand", "Turn tabs into spaces.", effect="reads")
def expand(
    process: Process,
    files: Operands,
    initial: Annotated[bool, Option("-i", "--initial", help="only the tabs that start a line")] = False,
    tabs: Annotated[Sequence[str], Option("-t", "-NUM", "--tabs", help="the distance between stops, or a list")] = (),
) -> int:
    inputs, stops = Inputs(process, files), _Stops(process, tabs)
    for block in inputs.blocks():
        write_pieces(process.stdout, _expanded(process, block, stops, initial))
    return inputs.status


def _unexpanded(process: Process, block: bytes, stops: _Stops, everywhere: bool) -> Iterator[bytes]:
    column, leading = 0, True
    for found in re.finditer(rb"([ \t]++)|[^ \t\n]*+\n?", block):
        text = found[0]
        if not found[1] or not (leading or everywhere):
            column, leading = (0, True) if text.endswith(b"\n") else (column + len(text), False)
            yield text
            continue
        start = column
        for blank in text if len(text) < 4096 else paced(process, text):
            column = (blank == 9 and stops.after(column)) or column + 1
        while (stop := stops.after(start)) and stop <= column and (text != b" " or leading):
            start = stop
            yield b"\t"
        yield text if stop is None and len(text) < column - start else b" " * (column - start)


@command("unexpand", "Turn spaces into tabs.", effect="reads")
def unexpand(
    process: Process,
    files: Operands,
    all_blanks: Annotated[bool, Option("-a", "--all")] = False,
    first_only: Annotated[bool, Option("--first-only")] = False,
    tabs: Annotated[
        Sequence[str], Option("-t", "--tabs", help="the distance between stops, or a list; implies -a")
    ] = (),
) -> int:
    inputs, stops = Inputs(process, files), _Stops(process, tabs)
    for block in inputs.blocks():
        write_pieces(process.stdout, _unexpanded(process, block, stops, (all_blanks or bool(tabs)) and not first_only))
    return inputs.status
