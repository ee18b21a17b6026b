"""sort: order lines, by byte value as in the C.UTF-8 locale."""

import os
from collections import Counter
from collections.abc import Sequence
from itertools import chain, compress, pairwise, starmap
from operator import ne, not_
from typing import Annotated, Any

from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    command,
    curly,
    decode,
    encode,
    open_source,
    quote_if_needed,
    read_names,
    reason,
    warn,
    write_lines,
)
from shoal.commands.text.sort_keys import Key, parse_key, sort_values
from shoal.kernel import Process
from shoal.text.pacing import ordered, paced

_BATCH = 4096
_MOST_AT_ONCE = 400_000  # lines that one call may put in a set
_ORDERS = {"general-numeric": "g", "human-numeric": "h", "month": "M", "numeric": "n", "random": "R", "version": "V"}


def _separator(text: str) -> bytes:
    if text == "\\0":
        return b"\0"
    if len(separator := encode(text)) != 1:
        raise Failure(f"multi-character tab {curly(text)}" if text else "empty tab")
    return separator


class SortOptions(Options):
    flags: Annotated[
        Sequence[str],
        Option("-b", "--ignore-leading-blanks", const="bB", help="ignore leading blanks"),
        Option("-d", "--dictionary-order", const="d", help="look only at blanks, letters and digits"),
        Option("-f", "--ignore-case", const="f", help="ignore case"),
        Option("-g", "--general-numeric-sort", const="g", help="compare as floating-point numbers"),
        Option("-i", "--ignore-nonprinting", const="i", help="look only at printable characters"),
        Option("-M", "--month-sort", const="M", help="compare names of months"),
        Option("-h", "--human-numeric-sort", const="h", help="compare sizes such as 2K and 1G"),
        Option("-n", "--numeric-sort", const="n", help="compare as numbers"),
        Option("-R", "--random-sort", const="R", help="shuffle, keeping equal keys together"),
        Option("-r", "--reverse", const="r", help="reverse the order"),
        Option("-V", "--version-sort", const="V", help="compare as version numbers"),
        Option("--sort", choices=tuple(_ORDERS), parse=_ORDERS.__getitem__),
    ] = ()
    keys: Annotated[
        Sequence[Key], Option("-k", "--key", parse=parse_key, help="sort by F[.C][FLAGS][,F[.C][FLAGS]]")
    ] = ()
    field_separator: Annotated[bytes | None, Option("-t", "--field-separator", parse=_separator)] = None
    check: Annotated[
        str,
        Option("-c", const="diagnose-first"),
        Option("-C", const="quiet"),
        Option("--check", implied="diagnose-first", choices=("diagnose-first", "quiet", "silent")),
    ] = ""
    merge: Annotated[bool, Option("-m", "--merge", help="merge files that are sorted already")] = False
    output: Annotated[str | None, Option("-o", "--output")] = None
    stable: Annotated[bool, Option("-s", "--stable")] = False
    unique: Annotated[bool, Option("-u", "--unique")] = False
    names_from: Annotated[str | None, Option("--files0-from")] = None
    random_source: Annotated[str | None, Option("--random-source")] = None
    newline: Annotated[bytes, Option("-z", "--zero-terminated", const=b"\0", help="lines end in NUL")] = b"\n"


Column = tuple[list[Any], bool]
"""A value for each line, and whether they go in descending order."""


def _keys(options: SortOptions) -> list[Key]:
    shared = "".join(options.flags)
    keys = [key if key.flags else key._replace(flags=shared) for key in options.keys]
    if not keys and shared.strip("r"):
        keys = [Key(flags=shared)]
    for key in keys:
        kinds = {"V" if flag in "RVdi" else flag for flag in key.flags if flag in "ghMnRVdi"}
        if len(kinds) > 1:
            raise Failure(f"options '-{''.join(flag for flag in 'dfghiMnRV' if flag in key.flags)}' are incompatible")
    return keys


def _columns(process: Process, lines: list[bytes], keys: list[Key], options: SortOptions) -> list[Column]:
    salt = b""
    if any("R" in key.flags for key in keys):
        salt = open_source(process, options.random_source).read(16) if options.random_source else os.urandom(16)
    columns: list[Column] = []
    for key in keys:
        values: list[Any] = []
        for start in range(0, len(lines), _BATCH):
            batch = lines[start : start + _BATCH]
            process.reserve(100 * len(batch) + sum(map(len, batch)) * (8 if "V" in key.flags else 1))
            process.tick()
            values += sort_values(key, batch, options.field_separator, salt, process)
        columns.append((values, "r" in key.flags))
    if not keys or not (options.stable or options.unique):
        columns.append((lines, "r" in options.flags))
    return columns


def _sorted(process: Process, order: list[int], values: list[Any], descending: bool) -> list[int]:
    weight = 8 if values and isinstance(values[0], tuple) else 1
    return ordered(process, order, values.__getitem__, descending, weight)


def _split_by_ties(process: Process, values: list[Any]) -> tuple[list[int], list[int]]:
    """The indexes whose values are surely unique, and the rest."""
    everything = list(paced(process, range(len(values))))
    if not 0 < len(values) <= _MOST_AT_ONCE or not isinstance(values[0], bytes):
        return [], everything
    if (distinct := len(set(values))) == len(values):
        return everything, []
    if 2 * distinct < len(values):
        return [], everything
    counts = Counter(values)
    tied = [counts[value] > 1 for value in values]
    return list(compress(everything, map(not_, tied))), list(compress(everything, tied))


def _by_columns(process: Process, columns: list[Column]) -> list[int]:
    """The last column is sorted first, and only lines that tie in the first need the others at all."""
    first, *others = columns
    unique, tied = _split_by_ties(process, first[0]) if others else (list(paced(process, range(len(first[0])))), [])
    for values, descending in reversed(others):
        tied = _sorted(process, tied, values, descending)
    return _sorted(process, unique + tied, *first)


def _compare(columns: list[Column], left: int, right: int) -> int:
    for values, descending in columns:
        if values[left] != values[right]:
            return -1 if (values[left] < values[right]) != descending else 1
    return 0


def _check(process: Process, name: str, lines: list[bytes], columns: list[Column], options: SortOptions) -> int:
    for index in range(1, len(lines)):
        process.tick()
        if _compare(columns, index - 1, index) >= (0 if options.unique else 1):
            if options.check == "diagnose-first":
                warn(process, f"{name}:{index + 1}: disorder: {decode(lines[index])}")
            return 1
    return 0


def _merged(process: Process, spans: list[range], columns: list[Column]) -> list[int]:
    from functools import cmp_to_key
    from heapq import merge

    def compare(left: int, right: int) -> int:
        process.tick()
        return _compare(columns, left, right)

    return list(merge(*spans, key=cmp_to_key(compare)))


def _counted(process: Process, lines: list[bytes]) -> Counter[bytes] | None:
    """None if there are too many different lines to sort at once."""
    counts: Counter[bytes] = Counter()
    for at in range(0, len(lines), _BATCH):
        process.tick()
        counts.update(lines[at : at + _BATCH])
        if len(counts) > _MOST_AT_ONCE:
            return None
    return counts


def _ordered(
    process: Process, lines: list[bytes], spans: list[range], columns: list[Column], options: SortOptions
) -> list[bytes]:
    if columns[0][0] is lines and len(columns) == 1 and not options.merge:
        sample = lines[:: len(lines) // 2000 + 1]
        if 10 * len(set(sample)) <= 9 * len(sample) and (counts := _counted(process, lines)):
            result: list[bytes] = []  # Many repeat, and counting is quicker than comparing.
            for line in paced(process, ordered(process, list(counts), reverse=columns[0][1])):
                result += [line] * (1 if options.unique else counts[line])
            return result
        if len(lines) <= _MOST_AT_ONCE or not options.unique:
            process.afford(32 * len(lines))
            return ordered(process, list(set(lines)) if options.unique else lines, reverse=columns[0][1])
    process.reserve(64 * len(lines))
    order = _merged(process, spans, columns) if options.merge else _by_columns(process, columns)
    if options.unique:
        rows = zip(*(map(values.__getitem__, order) for values, _ in columns), strict=True)
        order = list(compress(order, paced(process, starmap(ne, pairwise(chain([None], rows))))))
    return list(paced(process, map(lines.__getitem__, order)))


@command(
    "sort",
    "Sort lines.",
    trouble=2,
    inert="-S,--buffer-size= -T,--temporary-directory= --parallel= --batch-size=",
    effect="depends",
)
def sort(process: Process, files: Operands, options: SortOptions) -> int:
    keys = _keys(options)
    names = (files or ["-"]) if options.names_from is None else read_names(process, options.names_from)
    if options.check and len(names) > 1:
        raise Failure(f"extra operand '{names[1]}' not allowed with -c")
    lines: list[bytes] = []
    spans = []
    for name in names:
        source = open_source(process, name, "cannot read: {0}", "read failed: {0}")
        start = len(lines)
        lines += source.all_lines(options.newline)
        spans.append(range(start, len(lines)))
        source.stream.close()
    columns = _columns(process, lines, keys, options)
    if options.check:
        return _check(process, names[0], lines, columns, options)
    lines = _ordered(process, lines, spans, columns, options)
    try:
        output = process.stdout if options.output is None else process.fs.open(options.output, "w")
    except OSError as error:
        raise Failure(f"open failed: {quote_if_needed(options.output or '')}: {reason(error)}") from None
    write_lines(output, lines, options.newline)
    return 0
