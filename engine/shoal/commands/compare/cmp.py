"""cmp: compare two files byte by byte."""

from collections.abc import Iterator
from itertools import compress, count
from operator import ne
from typing import Annotated

from shoal.commands.kit import Failure, Operands, Option, UsageError, command, open_source, say, warn, write_pieces
from shoal.commands.text.cat import visible
from shoal.commands.text.od import byte_count
from shoal.kernel import Process


def _skips(text: str) -> tuple[int, int]:
    first, colon, second = text.partition(":")
    return byte_count(first), byte_count(second if colon else first)


@command(
    "cmp",
    "Compare two files byte by byte.",
    "[OPTION]... FILE1 [FILE2 [SKIP1 [SKIP2]]]",
    trouble=2,
    effect="reads",
    advice="cmp: ",
)
def cmp(
    process: Process,
    operands: Operands,
    print_bytes: Annotated[bool, Option("-b", "--print-bytes")] = False,
    ignored: Annotated[
        list[tuple[int, int]] | None, Option("-i", "--ignore-initial", parse=_skips, help="skip N, or N:M, bytes")
    ] = None,
    list_all: Annotated[bool, Option("-l", "--verbose")] = False,
    limit: Annotated[int, Option("-n", "--bytes", parse=byte_count)] = 1 << 62,
    quiet: Annotated[bool, Option("-s", "--quiet", "--silent")] = False,
) -> int:
    if not 1 <= len(operands) <= 4:
        raise UsageError(f"extra operand '{operands[4]}'" if operands else "missing operand after 'cmp'")
    names = [*operands, "-"][:2]
    try:
        asked = [*(ignored or ()), _skips(":".join([*operands[2:], "0", "0"][:2]))]
        skips = [max(counts) for counts in zip(*asked, strict=True)]
        sources = [open_source(process, name, "{2}", "{2}") for name in names]
    except ValueError:
        raise UsageError(f"invalid --ignore-initial value '{operands[-1]}'") from None
    except Failure as failure:
        raise Failure("" if quiet else str(failure)) from None
    for source, skip in zip(sources, skips, strict=True):
        source.skip(skip)
    width = len(
        str(min(limit, *(inode.size if (inode := source.stream.stat()).is_file else 2**63 for source in sources)))
    )

    def listing(left: bytes, right: bytes, offset: int) -> Iterator[bytes]:
        for at in compress(count(), map(ne, left, right)):
            first = f"{left[at]:3o}" + f" {visible(left[at]):4}" * print_bytes
            second = f"{right[at]:3o}" + f" {visible(right[at])}" * print_bytes
            yield f"{offset + at + 1:{width}} {first} {second}\n".encode()

    offset = lines = status = 0
    last = b""
    while names[0] != names[1] or skips[0] != skips[1]:
        left, right = (
            source.stream.read_exactly(min(1 << 16, limit - offset)) if offset < limit else b"" for source in sources
        )
        shared = min(len(left), len(right))
        if left[:shared] != right[:shared]:
            if not list_all:
                at = next(compress(count(), map(ne, left, right)))
                line = lines + left.count(b"\n", 0, at) + 1
                detail = " is" + "".join(f" {data[at]:3o} {visible(data[at])}" for data in (left, right))
                if not quiet:
                    say(
                        process,
                        f"{names[0]} {names[1]} differ: byte {offset + at + 1}, line {line}{detail * print_bytes}",
                    )
                return 1
            write_pieces(process.stdout, listing(left, right, offset))
            status = 1
        offset, lines, last = (
            offset + shared,
            lines + left.count(b"\n", 0, shared),
            left[shared - 1 : shared] if shared else last,
        )
        if len(left) != len(right):
            where = "" if list_all else f", line {lines}" if last == b"\n" else f", in line {lines + 1}"
            short = names[len(right) < len(left)]
            return (
                1
                if quiet
                else warn(process, f"EOF on {short} " + (f"after byte {offset}{where}" if offset else "which is empty"))
            )
        if not left:
            break
    return status
