"""hexdump, whose layouts are all written in its own format language."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

from shoal.commands.kit import Failure, Inputs, Operands, Option, command, encode, write_pieces
from shoal.commands.text.od import as_character, byte_count, printable, rows_of
from shoal.kernel import Process
from shoal.text.directives import amount, scan
from shoal.text.escapes import FORMAT, decode_escapes

_UNIT = r'\s*+([0-9]{0,5})\s*+(?:/\s*+([0-9]{1,5}))?\s*+"((?:[^"\\]|\\.)*+)"\s*+'
_CONVERSION = "_[aA][dox]|_[cp]|[diouxXc]"
_CANONICAL = ('"%08.8_Ax\n"', '"%08.8_ax  " 8/1 "%02x " "  " 8/1 "%02x "', '"  |" 16/1 "%_p" "|\n"')


def _layout(unit: str) -> tuple[str, ...]:
    return '"%07.7_Ax\n"', f'"%07.7_ax " {unit} "\n"'


class _Unit(NamedTuple):
    repeats: int
    size: int
    parts: list[str]  # text, then flags, conversion and text again for each conversion


def _parse(process: Process, text: str) -> list[_Unit]:
    units: list[_Unit] = []
    at = 0
    while at < len(text) or not units:
        if not (found := re.compile(_UNIT, re.DOTALL).match(text, at)):
            raise Failure(f"bad format {{{text}}}")
        (repeats, size, body), at = found.groups(), found.end()
        parts: list[str] = []
        for each in scan(decode_escapes(body, FORMAT, process.tick)[0], _CONVERSION, process.tick):
            if isinstance(each, str):
                parts.append(each)
            elif "'" in each.flags or max(amount(each.width), amount(each.precision)) > 999:
                raise Failure(f"bad conversion character in {{{text}}}")
            else:
                parts += each.text[1 : -len(each.conversion)], each.conversion
        if any("%" in literal.replace("%%", "") for literal in parts[::3]):
            raise Failure(f"bad conversion character in {{{text}}}")
        natural = sum(0 if kind[:2] in ("_a", "_A") else 1 if kind[-1] in "cp" else 4 for kind in parts[2::3])
        units.append(_Unit(int(repeats or 1), int(size or natural) * bool(natural), parts))
    return units


def _convert(flags: str, kind: str, data: bytes, offset: int) -> str:
    if kind[:2] in ("_a", "_A"):
        return f"%{flags}{kind[2]}" % offset
    if kind[-1] in "cp":
        return f"%{flags}s" % (
            printable(data)
            if kind == "_p"
            else as_character(data[0])
            if kind == "_c"
            else data.decode("ascii", "surrogateescape")
        )
    return f"%{flags}{kind}" % int.from_bytes(data, "little", signed=kind in "di")


def _render(units: list[_Unit], row: bytes, offset: int) -> Iterator[str]:
    at = 0
    for repeats, size, parts in units:
        for turn in range(repeats):
            text = parts[0]
            for flags, kind, literal in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
                if row and at >= len(row):  # Past the end, a conversion is as many blanks as it is wide.
                    text += " " * int(flags.lstrip("-+ #0").partition(".")[0] or 0) + literal
                else:
                    text += _convert(flags, kind, row[at : at + size].ljust(size, b"\0"), offset + at) + literal
            at += size
            yield text[:-1] if turn == repeats - 1 > 0 and parts[-1][-1:].isspace() else text


@command("hexdump", "Dump files in hexadecimal and other formats.", effect="reads", short="hV")
def hexdump(
    process: Process,
    files: Operands,
    layouts: Annotated[
        Sequence[tuple[str, ...]],
        Option("-C", "--canonical", const=_CANONICAL, help="hexadecimal beside the text"),
        Option("-b", "--one-byte-octal", const=_layout('16/1 "%03o "')),
        Option("-c", "--one-byte-char", const=_layout('16/1 "%3_c "')),
        Option("-d", "--two-bytes-decimal", const=_layout('8/2 "  %05u "')),
        Option("-o", "--two-bytes-octal", const=_layout('8/2 " %06o "')),
        Option("-x", "--two-bytes-hex", const=_layout('8/2 "   %04x "')),
        Option("-e", "--format", parse=lambda text: (text,), help="a format, such as '16/1 \"%02x\"'"),
    ] = (_layout('8/2 "%04x "'),),
    length: Annotated[int | None, Option("-n", "--length", parse=byte_count)] = None,
    skip: Annotated[int, Option("-s", "--skip", parse=byte_count)] = 0,
    no_squeezing: Annotated[bool, Option("-v", "--no-squeezing")] = False,
) -> int:
    parsed = [_parse(process, text) for layout in layouts for text in layout]
    closing = [units for units in parsed if any(kind[:2] == "_A" for unit in units for kind in unit.parts[2::3])]
    width = max(sum(unit.repeats * unit.size for unit in units) for units in parsed)
    process.afford(width)
    formats = []
    for *units, last in (units for units in parsed if units not in closing):
        spare = width - sum(unit.repeats * unit.size for unit in (*units, last))
        formats.append(
            [*units, last._replace(repeats=1 + spare // last.size) if last.size and last.repeats == 1 else last]
        )
    inputs = Inputs(process, files, "{2}")

    def pieces() -> Iterator[str]:
        offset, previous, starred = skip, b"", False
        for row in rows_of(inputs.chunks(skip, length), width) if width else ():
            if row != previous or no_squeezing:
                for units in formats:
                    yield from _render(units, row, offset)
            elif not starred:
                yield "*\n"
            offset, previous, starred = offset + len(row), row, row == previous
        if closing and (offset := offset - (skip - inputs.skipped if length != 0 else 0)):
            yield from _render(closing[-1], b"", offset)

    write_pieces(process.stdout, map(encode, pieces()))
    return inputs.status
