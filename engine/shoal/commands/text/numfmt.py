"""numfmt: convert numbers to and from forms such as 1.5K."""

import decimal
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated

from shoal.commands.kit import (
    Failure,
    Operands,
    Option,
    Options,
    Source,
    command,
    curly,
    decode,
    encode,
    positive,
    size,
    split_lines,
    warn,
    write_pieces,
)
from shoal.commands.text.cut import parse_ranges
from shoal.kernel import Process
from shoal.text.pacing import find_all, split
from shoal.text.sizes import UNITS

_FIELD = re.compile(r"(?:^|[ \t\n])([ \t\n]*+[^ \t\n]*+)")  # Of the blanks before it, it keeps all but one.
_ROUNDINGS = {
    "up": decimal.ROUND_CEILING,
    "down": decimal.ROUND_FLOOR,
    "from-zero": decimal.ROUND_UP,
    "towards-zero": decimal.ROUND_DOWN,
    "nearest": decimal.ROUND_HALF_UP,
}


def _unit(text: str) -> int:
    """Here K is 1,000, and Ki is 1,024."""
    return size(text + "B" if text[-1:].isalpha() else text)


class NumberOptions(Options):
    source: Annotated[str, Option("--from", choices=("none", "auto", "si", "iec", "iec-i"))] = "none"
    target: Annotated[str, Option("--to", choices=("none", "si", "iec", "iec-i"))] = "none"
    from_unit: Annotated[int, Option("--from-unit", parse=_unit, invalid="invalid unit size")] = 1
    to_unit: Annotated[int, Option("--to-unit", parse=_unit, invalid="invalid unit size")] = 1
    delimiter: Annotated[str | None, Option("-d", "--delimiter")] = None
    fields: Annotated[str, Option("--field")] = "1"
    format: Annotated[str, Option("--format", help="a printf format with one %f")] = "%f"
    header: Annotated[int, Option("--header", implied="1", parse=positive)] = 0
    invalid: Annotated[str, Option("--invalid", choices=("abort", "fail", "warn", "ignore"))] = "abort"
    padding: Annotated[int, Option("--padding", parse=int, invalid="invalid padding value")] = 0
    rounding: Annotated[str, Option("--round", choices=tuple(_ROUNDINGS))] = "from-zero"
    suffix: Annotated[str, Option("--suffix")] = ""
    newline: Annotated[bytes, Option("-z", "--zero-terminated", const=b"\0", help="lines end in NUL")] = b"\n"


class _Converter:
    def __init__(self, process: Process, options: NumberOptions) -> None:
        self.process, self.options, self.status = process, options, 0
        if not (
            form := re.fullmatch(
                r"((?:[^%]|%%)*+)%([-0' ]*+)([0-9]{0,4})(?:\.([0-9]{0,2}))?f((?:[^%]|%%)*+)", options.format
            )
        ):
            raise Failure(f"invalid format {curly(options.format)}, directive must be %[0]['][-][N][.][N]f")
        self.form = form
        self.spans = parse_ranges("1-" if options.fields == "-" else options.fields, True)
        self.context = decimal.Context(prec=200, rounding=_ROUNDINGS[options.rounding])
        process.afford(3 * abs(options.padding))

    def _parse(self, text: str) -> tuple[Decimal, int]:
        source = self.options.source
        if not (
            found := re.fullmatch(
                r"(-?(?:[0-9]{1,27}|(?=\.))(?:\.([0-9]{1,27}))?)(\D.*+)?", text.removesuffix(self.options.suffix)
            )
        ):
            raise Failure(f"invalid number: {curly(text)}", 2)
        if not (unit := found[3] or ""):
            return Decimal(found[1]), len(found[2] or "")
        if (
            not found[1].strip("-")
            or unit[0] not in UNITS
            or unit[1:] not in ("", ("i" if source in ("auto", "iec-i") else ""))
        ):
            raise Failure(f"invalid {'suffix in input' if found[1].strip('-') else 'number'}: {curly(text)}", 2)
        if source == "none":
            raise Failure(f"rejecting suffix in input: {curly(text)} (consider using --from)", 2)
        if source == "iec-i" and not unit[1:]:
            raise Failure(f"missing 'i' suffix in input: {curly(text)} (e.g Ki/Mi/Gi)", 2)
        base = 1024 if unit[1:] or source == "iec" else 1000
        return self.context.multiply(Decimal(found[1]), base ** (UNITS.index(unit[0]) + 1)), 0

    def _rounded(self, number: Decimal, places: int) -> Decimal:
        return self.context.quantize(number, Decimal(1).scaleb(-places))

    def _format(self, number: Decimal, places: int) -> tuple[str, str]:
        target, asked = self.options.target, None if self.form[4] is None else int(self.form[4] or 0)
        if target == "none":
            return f"{self._rounded(number, places if asked is None else asked):f}", ""
        base, power = 1000 if target == "si" else 1024, 0
        while abs(number) >= base and power < len(UNITS):
            number, power = self.context.divide(number, base), power + 1
        number = self._rounded(number, int(abs(number) < 10) if asked is None else min(3 * power, asked))
        if abs(number) >= base and power < len(UNITS):
            number, power = self.context.divide(number, base), power + 1
        places = int(0 < abs(number) < 10 and power > 0) if asked is None else asked
        return f"{number:.{places}f}", (UNITS[power - 1] + ("i" if target == "iec-i" else "") if power else "")

    def _field(self, text: str, natural_width: int) -> str:
        options, (before, flags, width, _, after) = self.options, self.form.groups()
        try:
            number, places = self._parse(text.lstrip(" \t"))
        except Failure as failure:
            if options.invalid == "abort":
                raise
            if options.invalid != "ignore":
                warn(self.process, str(failure))
            self.status = 2 * (options.invalid == "fail")
            return text
        digits, unit = self._format(
            self.context.divide(self.context.multiply(number, options.from_unit), options.to_unit or 1), places
        )
        zeros = "0" in flags and "-" not in flags
        padding = int(width or 0) * (not zeros) * (-1 if "-" in flags else 1) or options.padding or natural_width
        shown = digits.zfill(int(width or 0) * zeros) + unit + options.suffix
        return str(
            before.replace("%%", "%")
            + (shown.rjust(padding) if padding > 0 else shown.ljust(-padding))
            + after.replace("%%", "%")
        )

    def line(self, line: str) -> str:
        delimiter = self.options.delimiter
        process = self.process
        fields = split(process, line, delimiter or "\0") if delimiter is not None else find_all(process, _FIELD, line)
        size = len(line)
        for span in self.spans:
            if span.start >= len(fields):
                break
            for at in range(len(fields))[span]:
                self.process.tick()
                keeps_width = delimiter is None and (at > 0 or fields[at][:1] in " \t")
                fields[at] = self._field(fields[at], len(fields[at]) * keeps_width)
                process.afford(3 * (size := size + len(fields[at])))
        return (delimiter or " ").join(fields)


@command(
    "numfmt",
    "Convert numbers to and from human-readable forms.",
    "[OPTION]... [NUMBER]...",
    inert="--grouping",
    effect="reads",
)
def numfmt(process: Process, numbers: Operands, options: NumberOptions) -> int:
    converter = _Converter(process, options)

    end = options.newline

    def from_input() -> Iterator[bytes]:
        headers = options.header
        for block in Source(process, "-").blocks(end):
            for line in split_lines(block, end):
                headers -= 1
                yield (line if headers >= 0 else encode(converter.line(decode(line)))) + end * block.endswith(end)

    write_pieces(process.stdout, (encode(converter.line(each)) + end for each in numbers) if numbers else from_input())
    return converter.status
