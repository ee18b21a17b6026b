"""uniq: report or omit repeated lines."""

import re
from collections.abc import Callable, Iterator
from itertools import compress, count
from operator import ne, sub
from typing import Annotated

from shoal.commands.kit import (
    Operands,
    Option,
    Options,
    Source,
    UsageError,
    check_operands,
    command,
    open_source,
    write_lines,
)
from shoal.commands.kit.inputs import split_lines
from shoal.kernel import BLOCK, Process, Stream

Run = tuple[int, bytes]
"""How many equal lines there are, and the first of them."""


class UniqOptions(Options):
    count: Annotated[bool, Option("-c", "--count")] = False
    repeated: Annotated[bool, Option("-d", "--repeated")] = False
    unique: Annotated[bool, Option("-u", "--unique")] = False
    all_repeated: Annotated[
        str,
        Option("-D", const="none"),
        Option("--all-repeated", implied="none", choices=("none", "prepend", "separate")),
    ] = ""
    group: Annotated[str, Option("--group", implied="separate", choices=("prepend", "append", "separate", "both"))] = ""
    ignore_case: Annotated[bool, Option("-i", "--ignore-case")] = False
    skip_fields: Annotated[int, Option("-f", "-NUM", "--skip-fields", invalid="invalid number of fields to skip")] = 0
    skip_chars: Annotated[int, Option("-s", "--skip-chars", invalid="invalid number of bytes to skip")] = 0
    check_chars: Annotated[int | None, Option("-w", "--check-chars", invalid="invalid number of bytes to compare")] = (
        None
    )
    newline: Annotated[bytes, Option("-z", "--zero-terminated", const=b"\0", help="lines end in NUL")] = b"\n"


def _key_maker(options: UniqOptions) -> Callable[[list[bytes]], list[bytes]]:
    start, width = options.skip_chars, options.check_chars
    fields = options.skip_fields and re.compile(rb"\A(?:[ \t]*+[^ \t]*+){0,%d}+" % min(options.skip_fields, 1 << 30))

    def keys(lines: list[bytes]) -> list[bytes]:
        if fields:
            lines = [fields.sub(b"", line, 1) for line in lines]
        if start or width is not None:
            lines = [line[start:][:width] for line in lines]
        return list(map(bytes.upper, lines)) if options.ignore_case else lines

    return keys


def _with_starts(source: Source, options: UniqOptions) -> Iterator[tuple[list[bytes], list[int]]]:
    """Batches of lines, each with the indexes at which a new run of equal lines starts."""
    make_keys, previous = _key_maker(options), None
    for lines in source.line_lists(options.newline):
        keys = make_keys(lines)
        yield lines, list(compress(count(), map(ne, keys, [previous, *keys])))
        previous = keys[-1]


def _print_runs(output: Stream, runs: list[Run], options: UniqOptions) -> None:
    if options.repeated or options.unique:
        runs = [run for run in runs if not (options.unique if run[0] > 1 else options.repeated)]
    write_lines(output, [b"%7d %b" % run if options.count else run[1] for run in runs], options.newline)


def long_runs(block: bytes, newline: bytes) -> list[Run] | None:
    """Measures each run by doubling, without splitting it into lines. None if they are too short for that to pay."""
    runs: list[Run] = []
    at = lines = 0
    while at < len(block):
        if len(runs) > 4 + lines // 64 or not (line := block[at : block.find(newline, at) + 1]):
            return None
        start, step = at, 1
        while step:
            repeats = block.startswith(line * step, at)
            at, step = (at + step * len(line), step * 2) if repeats else (at, step // 2)
        runs.append(((at - start) // len(line), line[:-1]))
        lines += runs[-1][0]
    return runs


def runs_of(lines: list[bytes], keys: list[bytes]) -> list[Run]:
    starts = list(compress(count(), map(ne, keys, [None, *keys])))
    return list(zip(map(sub, [*starts[1:], len(lines)], starts), map(lines.__getitem__, starts), strict=True))


def _summarise(source: Source, output: Stream, options: UniqOptions) -> None:
    make_keys = _key_maker(options)
    whole_lines = not (options.skip_fields or options.skip_chars or options.ignore_case) and options.check_chars is None
    unfinished: list[Run] = []
    for block in source.blocks(options.newline):
        runs = long_runs(block, options.newline) if whole_lines and len(block) <= 2 * BLOCK else None
        if runs is None:
            lines = split_lines(block, options.newline)
            runs = runs_of(lines, make_keys(lines))
        if unfinished and make_keys([unfinished[0][1]]) == make_keys([runs[0][1]]):
            length, first = unfinished.pop()
            runs[0] = (length + runs[0][0], first)
        _print_runs(output, unfinished + runs[:-1], options)
        unfinished = runs[-1:]
    _print_runs(output, unfinished, options)


def _list_groups(source: Source, output: Stream, options: UniqOptions) -> None:
    style = options.group or options.all_repeated
    shown_any = False
    waiting: list[bytes] | None = None  # what comes before the next line that is shown, if that opens a group
    for lines, starts in _with_starts(source, options):
        kept, opens = [], set(starts)
        for index, line in enumerate(lines):
            if index in opens:
                waiting = []
                if not options.group:
                    waiting.append(line)  # It is shown only if a second comes.
                    continue
            if waiting is not None:
                kept += [b""] * (style in ("prepend", "both") or (shown_any and style != "none")) + waiting
                shown_any, waiting = True, None
            kept.append(line)
        write_lines(output, kept, options.newline)
    if shown_any and style in ("append", "both"):
        output.write(options.newline)


@command("uniq", "Report or omit adjacent repeated lines.", "[OPTION]... [INPUT [OUTPUT]]", effect="depends")
def uniq(process: Process, files: Operands, options: UniqOptions) -> int:
    check_operands(files, 0, 2)
    if options.group and (options.count or options.repeated or options.unique or options.all_repeated):
        raise UsageError("--group is mutually exclusive with -c/-d/-D/-u")
    if options.all_repeated and options.count:
        raise UsageError("printing all duplicated lines and repeat counts is meaningless")
    source = open_source(process, files[0] if files else "-", unread="error reading {1}")
    output = process.fs.open(files[1], "w") if files[1:] not in ([], ["-"]) else process.stdout
    if options.group or options.all_repeated:
        _list_groups(source, output, options)
    elif options.count or options.repeated or options.unique:
        _summarise(source, output, options)
    else:
        for lines, starts in _with_starts(source, options):
            write_lines(output, list(map(lines.__getitem__, starts)), options.newline)
    return 0
