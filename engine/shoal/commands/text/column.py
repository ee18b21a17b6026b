"""column: lay text out as a table, or fill columns with a list."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import zip_longest
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Inputs,
    Operands,
    Option,
    Options,
    command,
    display_width,
    encode,
    positive,
    write_pieces,
)
from shoal.kernel import Process
from shoal.text.caches import compile_regex
from shoal.text.pacing import SLICE, paced, slices, split_by


class ColumnOptions(Options):
    table: Annotated[bool, Option("-t", "--table")] = False
    separators: Annotated[str | None, Option("-s", "--separator", help="the characters that part cells")] = None
    output_separator: Annotated[str, Option("-o", "--output-separator")] = "  "
    names: Annotated[str, Option("-N", "--table-columns", help="the headings, with commas between")] = ""
    no_headings: Annotated[bool, Option("-d", "--table-noheadings")] = False
    right_aligned: Annotated[str, Option("-R", "--table-right")] = ""
    hidden: Annotated[str, Option("-H", "--table-hide")] = ""
    most_columns: Annotated[int, Option("-l", "--table-columns-limit", parse=positive)] = 0
    json: Annotated[bool, Option("-J", "--json")] = False
    table_name: Annotated[str, Option("-n", "--table-name")] = "table"
    keep_empty_lines: Annotated[bool, Option("-L", "--keep-empty-lines")] = False
    width: Annotated[int, Option("-c", "--output-width")] = 80
    fill_rows: Annotated[bool, Option("-x", "--fillrows")] = False


def _width(process: Process, text: str) -> int:
    return display_width(text) if len(text) <= SLICE else sum(map(display_width, slices(process, text)))


def _chosen(process: Process, listing: str, names: list[str], count: int) -> set[int]:
    chosen: set[int] = set()
    for item in filter(None, listing.split(",")):
        process.tick()
        if item in names:
            chosen.add(names.index(item))
        elif found := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", item):
            chosen.update(
                range(count) if item == "0" else range(int(found[1]) - 1, min(int(found[2] or found[1]), count))
            )
        else:
            raise Failure(f"undefined column name '{item}'")
    return chosen


def _as_json(rows: list[list[str]], names: list[str], title: str) -> Iterator[str]:
    import json

    if not names or max(map(len, rows)) > len(names):
        raise Failure("option --table-columns required for --json, with a name for each column")
    yield f"{{\n   {json.dumps(title, ensure_ascii=False)}: [\n      "
    for index, row in enumerate(rows):
        record = {name.lower(): cell or None for name, cell in zip_longest(names, row)}
        yield ("," if index else "") + json.dumps(record, indent=3, ensure_ascii=False).replace("\n", "\n      ")
    yield "\n   ]\n}\n"


def _table(process: Process, lines: list[str], options: ColumnOptions) -> Iterator[str]:
    greedy = options.separators is None
    splitter = compile_regex("[ \t][ \t]*" if greedy else f"[{re.escape(''.join(set(options.separators or chr(10))))}]")
    rows = []
    for line in paced(process, lines):
        rows.append(
            split_by(process, splitter, line.strip(" \t") if greedy else line, max(options.most_columns - 1, 0))
        )
        process.reserve(100 + 80 * len(rows[-1]))
    names = options.names.split(",") if options.names else []
    if options.json:
        yield from _as_json(rows, names, options.table_name)
        return
    rows = ([names] if names and not options.no_headings else []) + rows
    width_of = partial(_width, process)
    widths = [0] * max(map(len, rows))
    for row in rows:
        process.tick()
        widths[: len(row)] = map(max, widths, map(width_of, row if len(row) < 4096 else paced(process, row)))
    right, hidden = (
        _chosen(process, listing, names, len(widths)) for listing in (options.right_aligned, options.hidden)
    )
    shown = [at for at in paced(process, range(len(widths))) if at not in hidden]
    process.afford(4 * (sum(widths) + len(widths) * len(options.output_separator)))
    for row in rows:
        cells = []
        for at in shown if len(shown) < 4096 else paced(process, shown):
            cell = row[at] if at < len(row) else ""
            padding = " " * (widths[at] - width_of(cell))
            cells.append(padding + cell if at in right else cell + padding * (at != shown[-1]))
        yield options.output_separator.join(cells) + "\n"


def _filled(process: Process, lines: list[str], options: ColumnOptions) -> Iterator[str]:
    width = (max(_width(process, line) for line in paced(process, lines)) + 8) // 8 * 8
    count = max(options.width // width, 1)
    height = -(-len(lines) // count)
    for at in range(height):
        *row, last = lines[at * count : (at + 1) * count] if options.fill_rows else lines[at::height]
        yield (
            "".join(cell + "\t" * (width // 8 - _width(process, cell) // 8) for cell in paced(process, row, width // 8))
            + last
            + "\n"
        )


@command("column", "Lay text out in columns.", inert="-e,--table-header-repeat", effect="reads", short="hV")
def column(process: Process, files: Operands, options: ColumnOptions) -> int:
    inputs, lines = Inputs(process, files, "{2}"), []
    for block in inputs.blocks():
        process.reserve(8 * len(block) + 64 * block.count(b"\n"))
        text = block.decode("utf-8", "backslashreplace").removesuffix("\n")
        lines += [line for line in text.split("\n") if line.strip() or options.keep_empty_lines]
    if lines:
        rows = _table(process, lines, options) if options.table or options.json else _filled(process, lines, options)
        write_pieces(process.stdout, map(encode, rows))
    return inputs.status
