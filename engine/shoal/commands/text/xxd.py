"""xxd: make a hex dump, or turn one back into bytes."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    Source,
    check_operands,
    command,
    open_source,
    write_pieces,
)
from shoal.commands.text.od import byte_count, printable, rows_of
from shoal.kernel import Process, Stream

_SPELLINGS = {
    "-ps": "-p",
    "-plain": "-p",
    "-postscript": "-p",
    "-revert": "-r",
    "-cols": "-c",
    "-len": "-l",
    "-seek": "-s",
}
_SPELLINGS |= {"-groupsize": "-g", "-bits": "-b", "-include": "-i", "-name": "-n", "-autoskip": "-a"}


def _signed(text: str) -> int:
    return -byte_count(text[1:]) if text[:1] == "-" else byte_count(text.removeprefix("+"))


class DumpOptions(Options):
    style: Annotated[
        str,
        Option("-p", const="plain"),
        Option("-b", const="bits"),
        Option("-i", const="C"),
        Option("-e", const="little-endian"),
    ] = ""
    revert: Annotated[bool, Option("-r")] = False
    columns: Annotated[int | None, Option("-c", parse=byte_count)] = None
    group_size: Annotated[int | None, Option("-g")] = None
    length: Annotated[int | None, Option("-l", parse=byte_count)] = None
    seek: Annotated[int, Option("-s", parse=_signed)] = 0
    added_offset: Annotated[int, Option("-o", parse=byte_count)] = 0
    upper_case: Annotated[bool, Option("-u")] = False
    decimal_offsets: Annotated[bool, Option("-d")] = False
    skip_zeros: Annotated[bool, Option("-a")] = False
    variable_name: Annotated[str, Option("-n")] = ""


def _unplain(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Blanks are passed over. Any other character that is not a digit undoes half a byte, as the x of 0x48 does.

    Three of those in a row, or two after a whole byte, drop the rest of the line.
    """
    half, misses, begun, skipping = b"", 0, False, False
    for chunk in chunks:
        for run in re.finditer(rb"([0-9a-fA-F][0-9a-fA-F \t\r\n]*+)|(\n)|[^ \t\r]", chunk):
            text = run[1]
            if skipping and (run[2] or (text and b"\n" in text)):
                skipping, begun, text = False, False, text and text.partition(b"\n")[2]
            if skipping or run[2]:
                yield b""
            elif text is None:
                half, misses = b"", misses + 1
                skipping = begun and misses >= 3
                yield b""
            elif digits := half + text.translate(None, b" \t\r\n"):
                half, begun, misses = digits[len(digits) & ~1 :], True, int(not len(digits) & 1)
                yield bytes.fromhex(digits[: len(digits) & ~1].decode())


def _revert(source: Source, output: Stream, options: DumpOptions) -> None:
    if options.style == "plain":
        write_pieces(output, _unplain(source.chunks()))
        return
    position = 0
    for line in source.lines():
        if found := re.match(rb"\s*+([0-9a-fA-F]{1,15}):?\s?((?:[ \t]?[0-9a-fA-F]{2})*+)", line[:4096]):
            data, address = bytes.fromhex(found[2].decode())[: options.columns or 16], int(found[1], 16) + options.seek
            if address != position and output.seekable():
                position = output.seek(address)
            while position < address:
                output.write(gap := bytes(min(address - position, 1 << 16)))
                position += len(gap)
            output.write(data)
            position += len(data)


def _as_c(rows: Iterator[bytes], name: str, upper: bool) -> Iterator[str]:
    name = re.sub(r"^(?=[0-9])", "__", re.sub(r"[^A-Za-z0-9]", "_", name))
    yield (f"unsigned char {name}[] = {{\n" if name else "")
    size = 0
    for row in rows:
        yield (",\n" if size else "") + "  " + ", ".join(f"0X{byte:02X}" if upper else f"0x{byte:02x}" for byte in row)
        size += len(row)
    yield ("\n" if size else "") + (f"}};\nunsigned int {name}_len = {size};\n" if name else "")


def _dump(rows: Iterator[bytes], offset: int, columns: int, options: DumpOptions) -> Iterator[str]:
    bits, little = options.style == "bits", options.style == "little-endian"
    group = min(
        (1 if bits else 4 if little else 2) if options.group_size is None else options.group_size or columns, columns
    )
    width = columns * (8 if bits else 2) + (columns - 1) // group
    zeros: list[str] = []  # the last two rows of a run of zeros that has been held back
    run = 0
    for row in rows:
        if bits or little:
            groups = [row[at : at + group] for at in range(0, len(row), group)]
            cells = " ".join(
                each[::-1].hex().rjust(2 * group) if little else "".join(f"{byte:08b}" for byte in each)
                for each in groups
            )
        else:
            cells = row.hex(" ", -group)
        address = format(offset, "08d" if options.decimal_offsets else "08x")
        line = f"{address}: {cells.upper() if options.upper_case else cells:{width}}  {printable(row)}\n"
        offset, run = offset + len(row), run + 1 if options.skip_zeros and row == bytes(columns) else 0
        if run > 1:
            zeros = [*zeros[-2:], line]
            continue
        yield ("*\n" if len(zeros) > 1 else "".join(zeros)) + line
        zeros = []
    yield "*\n" + zeros[-1] if len(zeros) > 2 else "".join(zeros)


@command(
    "xxd",
    "Make a hex dump, or reverse one.",
    "[OPTION]... [INPUT [OUTPUT]]",
    rewrite=lambda words: [_SPELLINGS.get(word, word) for word in words],
    effect="depends",
    short="h",
)
def xxd(process: Process, files: Operands, options: DumpOptions) -> int:
    check_operands(files, 0, 2)
    try:
        source = open_source(process, files[0] if files else "-", "{2}")
    except Failure as failure:
        raise Failure(str(failure), 2) from None
    output = process.stdout
    if files[1:] not in ([], ["-"]):
        output = process.fs.open(files[1], os.O_WRONLY | os.O_CREAT if options.revert else "w")
    if options.revert:
        _revert(source, output, options)
        return 0
    columns = options.columns or {"plain": 30, "bits": 6, "C": 12}.get(options.style, 16)
    if columns > 256 and options.style not in ("plain", "C"):
        raise Failure("invalid number of columns (max. 256).")
    process.afford(16 * min(columns, 1 << 26))
    start = options.seek if options.seek >= 0 else max(source.stream.stat().size + options.seek, 0)
    source.skip(start)
    chunks = source.chunks(options.length)
    if options.style == "plain":
        unbroken = options.columns == 0
        lines = (
            row.hex() + ("\n" if not unbroken else "") for row in (chunks if unbroken else rows_of(chunks, columns))
        )
        write_pieces(output, (line.upper().encode() if options.upper_case else line.encode() for line in lines))
        output.write(b"\n" * unbroken)
    elif options.style == "C":
        name = options.variable_name or source.name * (source.name != "-")
        write_pieces(output, map(str.encode, _as_c(rows_of(chunks, columns), name, options.upper_case)))
    else:
        write_pieces(
            output, map(str.encode, _dump(rows_of(chunks, columns), start + options.added_offset, columns, options))
        )
    return 0
