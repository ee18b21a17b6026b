"""column: lay text out as a table, or fill columns with a list."""

import re
from collections.abc import Iterator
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


def _chosen(listing: str, names: list[str], count: int) -> set[int]:
    chosen: set[int] = set()
    for item in filter(None, listing.split(",")):
        if item in names:
            chosen.add(names.index(item))
        elif found := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", item):
            chosen.update(
                range(count) if item == "0" else range(int(found[1]) - 1, min(int(found[2] or found[1]), count))
            )
        else:
            raise Failure(f"undefined column name '{item}'")
    return chosen


def _as_json(rows: list[list[str]], names: list[str], title: str) -> str:
    import json

    if not names or max(map(len, rows)) > len(names):
        raise Failure("option --table-columns required for --json, with a name for each column")
    records = [{name.lower(): cell or None for name, cell in zip_longest(names, row)} for row in rows]
    return json.dumps({title: records}, indent=3, ensure_ascii=False).replace("},\n      {", "},{") + "\n"


def _table(process: Process, lines: list[str], options: ColumnOptions) -> Iterator[str]:
    greedy = options.separators is None
    splitter = re.compile("[ \t]+" if greedy else f"[{re.escape(options.separators or chr(10))}]")
    rows = [splitter.split(line.strip(" \t") if greedy else line, max(options.most_columns - 1, 0)) for line in lines]
    names = options.names.split(",") if options.names else []
    if options.json:
        yield _as_json(rows, names, options.table_name)
        return
    rows = ([names] if names and not options.no_headings else []) + rows
    widths = [0] * max(map(len, rows))
    for row in rows:
        process.tick()
        widths[: len(row)] = map(max, widths, map(display_width, row))
    right, hidden = (_chosen(listing, names, len(widths)) for listing in (options.right_aligned, options.hidden))
    shown = [at for at in range(len(widths)) if at not in hidden]
    process.afford(sum(widths) + len(widths) * len(options.output_separator))
    for row in rows:
        cells = []
        for at in shown:
            cell = row[at] if at < len(row) else ""
            padding = " " * (widths[at] - display_width(cell))
            cells.append(padding + cell if at in right else cell + padding * (at != shown[-1]))
        yield options.output_separator.join(cells) + "\n"


def _filled(lines: list[str], options: ColumnOptions) -> Iterator[str]:
    width = (max(map(display_width, lines)) + 8) // 8 * 8
    count = max(options.width // width, 1)
    height = -(-len(lines) // count)
    for at in range(height):
        *row, last = lines[at * count : (at + 1) * count] if options.fill_rows else lines[at::height]
        yield "".join(cell + "\t" * (width // 8 - display_width(cell) // 8) for cell in row) + last + "\n"


@command("column", "Lay text out in columns.", inert="-e,--table-header-repeat", effect="reads", short="hV")
def column(process: Process, files: Operands, options: ColumnOptions) -> int:
    inputs, lines = Inputs(process, files, "{2}"), []
    for block in inputs.blocks():
        process.reserve(16 * len(block))
        text = block.decode("utf-8", "backslashreplace").removesuffix("\n")
        lines += [line for line in text.split("\n") if line.strip() or options.keep_empty_lines]
    if lines:
        rows = _table(process, lines, options) if options.table or options.json else _filled(lines, options)
        write_pieces(process.stdout, map(encode, rows))
    return inputs.status
