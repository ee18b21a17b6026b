"""diff3."""

from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    UsageError,
    command,
    encode,
    lines_of,
    open_source,
    warn,
    write_pieces,
)
from shoal.kernel import Process
from shoal.text.diff import Change, find_changes
from shoal.text.diff_hunks import NO_NEWLINE
from shoal.text.merge import Lines, regions

_HORIZON = 100
_MINE, _OLD, _YOURS = range(3)


class Diff3Options(Options):
    selection: Annotated[
        Sequence[str],
        Option("-A", "--show-all", const="A", help="take all changes, and bracket the conflicts"),
        Option("-e", "--ed", const="e", help="take all of YOURS's changes"),
        Option("-E", "--show-overlap", const="E", help="as -e, but bracket those that overlap"),
        Option("-3", "--easy-only", const="3", help="as -e, but only those that do not overlap"),
        Option("-x", "--overlap-only", const="x", help="as -e, but only those that overlap"),
        Option("-X", const="X", help="the same as -x"),
    ] = ()
    merge: Annotated[bool, Option("-m", "--merge", help="print the merged file instead of an ed script")] = False
    saves: Annotated[bool, Option("-i", help="end an ed script with w and q")] = False
    labels: Annotated[Sequence[str], Option("-L", "--label")] = ()
    text: Annotated[bool, Option("-a", "--text", help="compare even binary files by line")] = False
    strip_trailing_cr: Annotated[bool, Option("--strip-trailing-cr")] = False
    initial_tab: Annotated[bool, Option("-T", "--initial-tab")] = False


class _Hunk(NamedTuple):
    """`odd` is the one file that differs from the others, or `None` if all three differ."""

    odd: int | None
    starts: list[int]
    lines: list[Lines]


def _hunks(process: Process, files: list[list[bytes]], common: int) -> Iterator[_Hunk]:
    """Each of the other files is compared with the `common` one."""

    def differ(base: Lines, other: Lines) -> list[Change]:
        return [Change(*each[2:], *each[:2]) for each in find_changes(other, base, process.tick, _HORIZON)]

    order = [common, *(index for index in range(3) if index != common)]
    odd_ones = {"both": order[0], "ours": order[1], "theirs": order[2], "": None}
    starts = [0, 0, 0]
    for taken, *parts in regions(files[order[0]], files[order[1]], files[order[2]], differ):
        process.tick()
        lines = [parts[order.index(index)] for index in range(3)]
        if taken != "same":
            yield _Hunk(odd_ones[taken], starts, lines)
        starts = [start + len(each) for start, each in zip(starts, lines, strict=True)]


def _address(start: int, count: int) -> bytes:
    return (
        b"%da" % start if not count else b"%dc" % (start + 1) if count == 1 else b"%d,%dc" % (start + 1, start + count)
    )


def _normal(hunks: list[_Hunk], indent: bytes) -> Iterator[bytes]:
    for odd, starts, lines in hunks:
        yield b"====\n" if odd is None else b"====%d\n" % (odd + 1)
        # Two files that agree are named together, before their lines.
        unshown = None if odd is None else _OLD if odd == _MINE else _MINE
        for index in (_MINE, _YOURS, _OLD) if odd == _OLD else range(3):
            yield b"%d:%b\n" % (index + 1, _address(starts[index], len(lines[index])))
            for line in lines[index] if index != unshown else ():
                yield indent + line + (b"" if line.endswith(b"\n") else NO_NEWLINE)


class _Edit(NamedTuple):
    """What goes around MINE's lines of a hunk, or with no `before`, takes their place."""

    start: int
    length: int
    before: bytes | None
    after: Lines


def _edits(hunks: list[_Hunk], selection: str, labels: list[bytes]) -> Iterator[_Edit]:
    for odd, starts, (mine, old, yours) in hunks:
        left_out = {_MINE: "AeE3xX", _OLD: "eE3xX", _YOURS: "xX", None: "3"}[odd]
        if selection in left_out:
            continue
        if odd == _YOURS or selection not in "AE":
            yield _Edit(starts[_MINE], len(mine), None, yours)
            continue
        closer = b">>>>>>> %b\n" % labels[_YOURS]
        if odd == _OLD:
            yield _Edit(
                starts[_MINE], len(mine), b"", [b"<<<<<<< %b\n" % labels[_OLD], *old, b"=======\n", *yours, closer]
            )
        else:
            base = [b"||||||| %b\n" % labels[_OLD], *old] if selection == "A" else []
            yield _Edit(
                starts[_MINE], len(mine), b"<<<<<<< %b\n" % labels[_MINE], [*base, b"=======\n", *yours, closer]
            )


def _merged(mine: list[bytes], edits: list[_Edit]) -> Iterator[bytes]:
    at = 0
    for start, count, before, after in edits:
        yield from mine[at:start]
        at = start + count
        if before:
            yield before
            yield from mine[start:at]
        yield from after
    yield from mine[at:]


def _script(edits: list[_Edit]) -> Iterator[bytes]:
    for start, count, before, after in reversed(edits):
        if before is None and not after:
            yield _address(start, count)[:-1] + b"d\n"
            continue
        first = start if before is None else start + count
        yield (_address(start, count) if before is None else b"%da" % first) + b"\n"
        yield from (b"." + line if line.startswith(b".") else line for line in map(_ended, after))
        yield b".\n"
        if any(line.startswith(b".") for line in after):
            low, high = (first + 1, first + len(after)) if before is None else (first + 2, first + len(after) - 1)
            yield (b"%d" % low if low == high else b"%d,%d" % (low, high)) + b"s/^\\.//\n"
        if before:
            yield b"%da\n%b.\n" % (start, before)


def _ended(line: bytes) -> bytes:
    return line if line.endswith(b"\n") else line + b"\n"


@command(
    "diff3",
    "Compare three files, or merge two that have a common ancestor.",
    "[OPTION]... MINE OLD YOURS",
    trouble=2,
    effect="reads",
    advice="diff3: ",
)
def diff3(process: Process, operands: Operands, options: Diff3Options) -> int:
    selection = "".join(set(options.selection)) or ("A" if options.merge else "")
    if len(options.labels) > 3:
        raise UsageError("too many file label options")
    if len(selection) > 1 or (options.saves and options.merge) or (options.labels and selection not in ("A", "E", "X")):
        raise UsageError("incompatible options")
    if len(operands) != 3:
        raise UsageError(
            f"extra operand '{operands[3]}'" if operands[3:] else f"missing operand after '{process.argv[-1]}'"
        )
    if operands.count("-") > 1:
        raise Failure("'-' specified for more than one input file")
    files = [_lines(process, name, options) for name in operands]
    hunks = list(_hunks(process, files, _OLD if selection else _YOURS))
    if not selection:
        write_pieces(process.stdout, _normal(hunks, b"\t" if options.initial_tab else b"  "))
        return 0
    for hunk in () if options.merge else hunks:
        for index in (_MINE, _YOURS):
            for lines in (hunk.lines[_OLD], hunk.lines[index]) if hunk.lines[index] != hunk.lines[_OLD] else ():
                if lines and not lines[-1].endswith(b"\n"):
                    warn(process, "No newline at end of file")
    labels = [encode(label) for label in (*options.labels, *operands[len(options.labels) :])]
    edits = list(_edits(hunks, selection, labels))
    write_pieces(process.stdout, _merged(files[_MINE], edits) if options.merge else _script(edits))
    if options.saves:
        process.stdout.write(b"w\nq\n")
    return int(any(edit.before is not None for edit in edits))


def _lines(process: Process, name: str, options: Diff3Options) -> list[bytes]:
    data = open_source(process, name, "{2}", "{2}").whole()
    if not options.text and b"\0" in data[:4096]:
        raise Failure(f"{name}: binary file; -a compares it by line")
    process.reserve(2 * len(data) + 250 * data.count(b"\n"))
    return lines_of(process, data.replace(b"\r\n", b"\n") if options.strip_trailing_cr else data, 0)
