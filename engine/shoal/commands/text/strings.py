"""strings: print the runs of printable characters in files."""

import re
from collections.abc import Iterator
from typing import Annotated

from shoal.commands.kit import Inputs, Operands, Option, Source, command, encode, positive, write_pieces
from shoal.kernel import Process

_SHAPES = {"s": b"%b", "S": b"%b", "l": b"%b\0", "b": b"\0%b", "L": b"%b\0\0\0", "B": b"\0\0\0%b"}


def _blocks(source: Source, character: bytes) -> Iterator[bytes]:
    """Pieces that do not cut a run in two."""
    printable = b"".join(re.findall(character, bytes(range(256))))
    held = bytearray()
    for chunk in source.chunks():
        if end := len(chunk.rstrip(printable)):
            yield bytes(held) + chunk[:end]
            held.clear()
        source.process.afford(4 * (len(held) + len(chunk)))
        held += chunk[end:]
    yield bytes(held)


def _wide_blocks(source: Source, character: bytes) -> Iterator[bytes]:
    """The same, where each character has NULs beside it. A piece ends in the middle of what no run can hold."""
    gap = re.compile(b"[^\0]{2}|\0{8}|(?!%b)[^\0]" % character)
    held = bytearray()
    for chunk in source.chunks():
        cut = (found.start() + found.end()) // 2 if (found := gap.search(chunk)) else 0
        if found:
            yield bytes(held) + chunk[:cut]
            held.clear()
        source.process.afford(4 * (len(held) + len(chunk)))
        held += chunk[cut:]
    yield bytes(held)


@command("strings", "Print the runs of printable characters in files.", inert="-a,--all", effect="reads")
def strings(
    process: Process,
    files: Operands,
    shortest: Annotated[
        int, Option("-n", "-NUM", "--bytes", parse=positive, invalid="invalid minimum string length")
    ] = 4,
    print_file_name: Annotated[bool, Option("-f", "--print-file-name")] = False,
    radix: Annotated[str, Option("-t", "--radix", choices=("o", "d", "x")), Option("-o", const="o")] = "",
    all_whitespace: Annotated[bool, Option("-w", "--include-all-whitespace")] = False,
    encoding: Annotated[str, Option("-e", "--encoding", choices=tuple(_SHAPES))] = "s",
    separator: Annotated[bytes, Option("-s", "--output-separator")] = b"\n",
) -> int:
    character = b"[\t -~" + b"\n-\r" * all_whitespace + (b"\x80-\xff" if encoding == "S" else b"") + b"]"
    run = re.compile(b"(?:%b)++" % (_SHAPES[encoding] % character))

    def found_in(source: Source) -> Iterator[bytes]:
        offset = 0
        for block in (_blocks if encoding in "sS" else _wide_blocks)(source, character):
            for found in run.finditer(block):
                process.tick()
                if len(text := found[0].replace(b"\0", b"")) >= shortest:
                    position = f"{offset + found.start():7{radix}} " if radix else ""
                    yield encode(f"{source.name}: " * print_file_name + position) + text + separator
            offset += len(block)

    inputs = Inputs(process, files, "{1}")
    for source in inputs:
        write_pieces(process.stdout, found_in(source))
    return inputs.status
