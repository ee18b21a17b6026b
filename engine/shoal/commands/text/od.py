"""od: dump bytes as octal, hexadecimal, decimal or characters."""

import re
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, NamedTuple

from shoal.commands.kit import Failure, Inputs, Operands, Option, command, curly, regrouped, size, write_pieces
from shoal.kernel import Process
from shoal.text.pacing import paced

_NAMES = "nul soh stx etx eot enq ack bel bs ht nl vt ff cr so si".split()
_NAMES += "dle dc1 dc2 dc3 dc4 nak syn etb can em sub esc fs gs rs us sp".split()
_ESCAPES = dict(zip(b"\0\a\b\f\n\r\t\v", "0abfnrtv", strict=True))
_SIZES = {"C": 1, "S": 2, "I": 4, "L": 8, "F": 4, "D": 8}
_WIDTHS = {"o": (3, 6, 11, 22), "x": (2, 4, 8, 16), "u": (3, 5, 10, 20), "d": (4, 6, 11, 20)}
_PRINTABLE = bytes(byte if 32 <= byte < 127 else 46 for byte in range(256))


class _Format(NamedTuple):
    size: int
    width: int
    show: Callable[[bytes], str]
    with_text: bool


def printable(data: bytes) -> str:
    return data.translate(_PRINTABLE).decode()


def as_character(byte: int) -> str:
    return "\\" + _ESCAPES[byte] if byte in _ESCAPES else chr(byte) if 32 <= byte < 127 else f"{byte:03o}"


def byte_count(text: str) -> int:
    """A size that may also be written in hexadecimal or octal."""
    if text[:2].lower() == "0x" or (text[:1] == "0" and text.isdigit()):
        return min(int(text, 16 if text[1:2].lower() == "x" else 8), 2**62)
    return size(text)


def rows_of(chunks: Iterable[bytes], width: int) -> Iterator[bytes]:
    for block in regrouped(chunks, width):
        for at in range(0, len(block), width):
            yield block[at : at + width]


def _float(data: bytes, code: str) -> str:
    number = struct.unpack(code, data)[0]
    is_normal = abs(number) >= (2.0**-126 if len(data) == 4 else 2.0**-1022)
    if number != number:
        return "-nan" if data[0 if code[0] == ">" else -1] & 128 else "nan"
    for digits in range((6 if len(data) == 4 else 15) if is_normal else 1, 18):
        try:
            if struct.pack(code, float(f"{number:.{digits}g}")) == data:
                break
        except OverflowError:
            continue
    return f"{number:.{digits}g}"


def _format(kind: str, size_text: str, with_text: bool, big: bool) -> _Format:
    if kind == "c":
        return _Format(1, 3, lambda data: as_character(data[0]), with_text)
    if kind == "a":
        names = [*_NAMES, *map(chr, range(33, 127)), "del"]
        return _Format(1, 3, lambda data: names[data[0] & 127], with_text)
    count = _SIZES.get(size_text) or int(size_text or (8 if kind == "f" else 4))
    if count not in ((4, 8) if kind == "f" else (1, 2, 4, 8)):
        raise Failure(f"invalid type string {curly(kind + size_text)}")
    if kind == "f":
        code = "<>"[big] + "fd"[count == 8]
        return _Format(count, 15 if count == 4 else 24, lambda data: _float(data, code), with_text)
    width = _WIDTHS[kind][count.bit_length() - 1]
    form = f"0{width}{kind}" if kind in "ox" else "d"
    return _Format(
        count,
        width,
        lambda data: format(int.from_bytes(data, "big" if big else "little", signed=kind == "d"), form),
        with_text,
    )


def _formats(types: Sequence[str], big: bool) -> list[_Format]:
    item = r"([ac](?![0-9A-Z])|[doux](?![FD])|f(?![CSIL]))([0-9]{1,2}|[CSILFD]|)(z?)"
    if sum(map(len, types)) > 1000:
        raise Failure("too many output types")
    for text in types:
        if not re.fullmatch(f"(?:{item})++", text):
            raise Failure(f"invalid type string {curly(text)}")
    return [_format(kind, count, bool(z), big) for text in types for kind, count, z in re.findall(item, text)]


def _cells(process: Process, row: bytes, form: _Format, width: int, line_width: int) -> str:
    count, cells = width // form.size, range(-(-len(row) // form.size))
    spare = line_width - count * (form.width + 1)  # shared out, so that the rows of all the formats line up
    text = "".join(
        form.show(row[at * form.size : (at + 1) * form.size].ljust(form.size, b"\0")).rjust(
            form.width + 1 + spare * (count - at) // count - spare * (count - at - 1) // count
        )
        for at in (cells if len(cells) < 4096 else paced(process, cells))
    )
    return f"{text:{line_width}}  >{printable(row)}<" if form.with_text else text


@command("od", "Dump files in octal and other formats.", effect="reads")
def od(
    process: Process,
    files: Operands,
    radix: Annotated[str, Option("-A", "--address-radix", choices=("d", "o", "x", "n", "none"))] = "o",
    skip_bytes: Annotated[int, Option("-j", "--skip-bytes", parse=byte_count)] = 0,
    read_bytes: Annotated[int | None, Option("-N", "--read-bytes", parse=byte_count)] = None,
    types: Annotated[
        Sequence[str],
        Option("-t", "--format", help="a, c, or one of d f o u x with a size; z adds the text"),
        Option("-a", const="a"),
        Option("-b", const="o1"),
        Option("-c", const="c"),
        Option("-d", const="u2"),
        Option("-D", const="u4"),
        Option("-f", const="f4"),
        Option("-e", "-F", const="f8"),
        Option("-i", const="d4"),
        Option("-l", "-I", "-L", const="d8"),
        Option("-o", "-B", const="o2"),
        Option("-O", const="o4"),
        Option("-s", const="d2"),
        Option("-x", "-h", const="x2"),
        Option("-X", "-H", const="x4"),
    ] = ("o2",),
    shortest_string: Annotated[
        int | None, Option("-S", parse=byte_count), Option("--strings", implied="3", parse=byte_count)
    ] = None,
    traditional: Annotated[bool, Option("--traditional", help="the operand after the file is an offset")] = False,
    output_duplicates: Annotated[bool, Option("-v", "--output-duplicates")] = False,
    width: Annotated[int, Option("-w", "--width", implied="32")] = 16,
    endian: Annotated[str, Option("--endian", choices=("big", "little"))] = "little",
) -> int:
    if files and (old := re.fullmatch(r"(\+?)(0[xX][0-9a-fA-F]{1,15}|[0-9]{1,18})([bB]?)", files[-1])):
        if len(files) == 2 or (len(files) == 1 and (old[1] or traditional)):
            base = 16 if old[2][1:2] in ("x", "X") else 8
            if base == 16 or not {"8", "9"} & set(old[2]):
                files, skip_bytes = files[:-1], int(old[2], base) * {"": 1, "b": 512, "B": 1024}[old[3]]
    formats, inputs = _formats(types, endian == "big"), Inputs(process, files)
    unit = max(form.size for form in formats)
    width = width if width and not width % unit else unit
    process.afford(100 * width * len(formats))
    line_width = max(width // form.size * (form.width + 1) for form in formats)

    def address(offset: int) -> str:
        return "" if radix[0] == "n" else format(offset, "06x" if radix == "x" else "07" + radix)

    def lines() -> Iterator[str]:
        offset, previous, starred = skip_bytes, b"", False
        for row in rows_of(inputs.chunks(skip_bytes, read_bytes), width):
            if row != previous or output_duplicates:
                for index, form in enumerate(formats):
                    lead = " " * len(address(offset)) if index else address(offset)
                    yield lead + _cells(process, row, form, width, line_width) + "\n"
            elif not starred:
                yield "*\n"
            offset, previous, starred = offset + len(row), row, row == previous
        if radix[0] != "n" and not (inputs.status and not previous):
            yield address(offset) + "\n"

    def strings(shortest: int) -> Iterator[str]:
        offset, run = skip_bytes, b""
        for chunk in inputs.chunks(skip_bytes, read_bytes):
            process.afford(8 * (len(run) + len(chunk)))
            text, offset, run = run + chunk, offset + len(chunk), b""
            for found in paced(process, re.finditer(rb"([ -~]*+)(?:(\0)|[^ -~]|\Z)", text)):
                if found[2] and len(found[1]) >= shortest:
                    yield f"{address(offset - len(text) + found.start())} ".lstrip() + found[1].decode() + "\n"
                run = found[1] if found[1] and found.end(1) == len(text) else run

    write_pieces(process.stdout, map(str.encode, lines() if shortest_string is None else strings(shortest_string)))
    return inputs.status
