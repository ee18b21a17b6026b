"""The formatting that `printf` does."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from time import time

from shoal.kernel import Process
from shoal.text import quoting
from shoal.text.caches import remembered
from shoal.text.codec import decode, encode
from shoal.text.directives import Directive, scan
from shoal.text.escapes import ARGUMENT, FORMAT, decode_escapes

_TIME_FORMAT = r"\((?:[^()]|\((?:[^()]|\([^()]{0,99}+\)){0,99}+\)){0,999}+\)"
_CONVERSION = rf"[hjlLtz]*+(?:{_TIME_FORMAT}(?=T))?.?"
_INTEGER = r"(?a)\s*+([+-]?)(?:0[xX]([0-9a-fA-F]+)|(0[0-7]*)|([0-9]+))"
_LONGEST_CACHED = 500
_FLUSH_SIZE = 1 << 16
_INT_MAX = (1 << 31) - 1


class _Directive:
    """One `%...`. `template` is Python's spelling of it, where that does the same for a plain argument."""

    __slots__ = ("conversion", "flags", "precision", "template", "text", "time_format", "width")

    def __init__(self, directive: Directive) -> None:
        self.text, self.flags, self.width, self.precision, conversion = directive
        conversion = conversion.lstrip("hjlLtz")
        self.conversion, self.time_format = conversion[-1:], conversion[1:-2] if len(conversion) > 1 else None
        self.template = ""
        if self.conversion in ("s", "d") and self.precision is None and len(self.width) < 4 and self.width != "*":
            self.template = "%" + self.flags.replace("'", "") + self.width + self.conversion


def _parse(template: str, tick: Callable[[], None]) -> list[str | _Directive]:
    return [
        decode_escapes(each, FORMAT, tick)[0]
        if isinstance(each, str)
        else "%"
        if each.text == "%%"
        else _Directive(each)
        for each in scan(template, _CONVERSION, tick, stars=True)
        if each
    ]


@remembered(256)
def _parse_short(template: str) -> list[str | _Directive]:
    return _parse(template, lambda: None)


@remembered(256)
def _in_python(template: str) -> tuple[str, int, tuple[int, ...], bool] | None:
    """A template for `%`, how many arguments it takes, which of them are numbers, and whether it pads any."""
    items = _parse_short(template)
    directives = [item for item in items if not isinstance(item, str)]
    if not all(each.template for each in directives):
        return None
    text = "".join(item.replace("%", "%%") if isinstance(item, str) else item.template for item in items)
    numbers = tuple(place for place, each in enumerate(directives) if each.conversion == "d")
    return text, len(directives), numbers, any(each.width for each in directives)


def format_plainly(template: str, arguments: list[str]) -> str | None:
    """What `Printer` would write, where Python's `%` can tell: one short argument for each `%s` and `%d`."""
    known = _in_python(template) if len(template) <= 100 else None
    if known is None or known[1] != len(arguments) or sum(map(len, arguments)) > 1000:
        return None
    text, _, numbers, pads = known
    if pads and not all(map(str.isascii, arguments)):
        return None
    if not numbers:
        return text % tuple(arguments)
    values: list[str | int] = [*arguments]
    for place in numbers:
        digits = arguments[place]
        if not (digits.isdigit() and digits.isascii() and len(digits) < 19 and (digits[0] != "0" or digits == "0")):
            return None
        values[place] = int(digits)
    return text % tuple(values)


class _Halt(Exception):
    """A `\\c` or a bad directive ends all output."""


class Printer:
    """One run of `printf`, which hands its output to `write` in pieces and its complaints to `warn`."""

    __slots__ = ("_arguments", "_next", "_warn", "_write", "count_into", "process", "status", "variable")

    def __init__(self, process: Process, write: Callable[[str], None], warn: Callable[[str], None]) -> None:
        self.process = process
        self.status = 0
        self.variable: Callable[[str], str | None] = process.env.get
        self.count_into: Callable[[str, int], object] | None = None  # For `%n`.
        self._write = write
        self._warn = warn

    def run(self, template: str, arguments: Sequence[str]) -> int:
        if len(template) <= _LONGEST_CACHED:
            items = _parse_short(template)
        else:
            self.process.afford(2 * len(template) + 300 * template.count("%") + 64 * template.count("\\"))
            items = _parse(template, self.process.tick)
        self._arguments, self._next = arguments, 0
        pending: list[str] = []
        size = 0
        try:
            while True:
                for item in items:
                    text = item if isinstance(item, str) else self._convert(item, pending)
                    pending.append(text)
                    size += len(text) + 8
                    if size > _FLUSH_SIZE:
                        self._write("".join(pending))
                        pending, size = [], 0
                if not 0 < self._next < len(arguments):
                    break
        except _Halt:
            pass
        self._write("".join(pending))
        return self.status

    def _take(self) -> str | None:
        position = self._next
        self._next = position + 1
        return self._arguments[position] if position < len(self._arguments) else None

    def _fail(self, message: str) -> None:
        self._warn(message)
        self.status = 1

    def _convert(self, directive: _Directive, pending: list[str]) -> str:
        conversion = directive.conversion
        if directive.template and self._next < len(self._arguments):
            argument = self._arguments[self._next]
            if conversion == "s" and (not directive.width or argument.isascii()):
                self._next += 1
                return directive.template % argument if directive.width else argument
            if (
                conversion == "d"
                and argument.isdigit()
                and argument.isascii()
                and argument[0] != "0"
                and len(argument) < 19
            ):
                self._next += 1
                return directive.template % int(argument)
        self.process.tick()
        if (
            not conversion
            or conversion not in "diouxXeEfFgGaAcsbqQnT"
            or (conversion == "T" and directive.time_format is None)
        ):
            self._fail(
                f"`{conversion}': invalid format character"
                if conversion
                else f"`{directive.text}': missing format character"
            )
            raise _Halt
        flags, width, precision = self._dimensions(directive)
        if conversion in "diouxX":
            return self._integer(conversion, flags, width, precision)
        if conversion in "eEfFgGaA":
            return self._float(conversion, flags, width, precision)
        if conversion == "n":
            if (name := self._take()) and self.count_into is not None:
                self.count_into(name, len(_encode("".join(pending))))
            return ""
        text, cut = self._text(directive, precision)
        data = _encode(text)[:precision] if conversion not in "cQ" else _encode(text)
        text = decode(data.ljust(width) if "-" in flags else data.rjust(width))
        if cut:
            pending.append(text)
            raise _Halt
        return text

    def _dimensions(self, directive: _Directive) -> tuple[str, int, int | None]:
        flags = directive.flags
        width = self._take_integer(True) if directive.width == "*" else int(directive.width[:12] or 0)
        if width < 0:
            flags, width = flags + "-", -width
        precision = None
        if directive.precision is not None:
            given = (
                self._take_integer(True)
                if directive.precision == "*"
                else int(directive.precision[:12].rstrip("-") or 0)
            )
            precision = min(given, _INT_MAX) if given >= 0 else None
        width = min(width, _INT_MAX)
        pads = precision if precision and directive.conversion not in "csbqQT" else 0
        self.process.afford(2 * max(width, pads))
        return flags, width, precision

    def _text(self, directive: _Directive, precision: int | None) -> tuple[str, bool]:
        conversion = directive.conversion
        if conversion == "T":
            from shoal.commands.posix.clock import format_time

            seconds = self._take_integer(True) if self._next < len(self._arguments) else -1
            seconds = int(time()) if seconds in (-1, -2) else seconds
            return format_time(directive.time_format or "%X", seconds, self.variable("TZ") or ""), False
        text = self._take() or ""
        self.process.afford(len(text) * (2 if conversion in "cs" else quoting.GROWTH))
        if conversion == "b":
            return decode_escapes(text, ARGUMENT, self.process.tick)
        if conversion == "c":
            return decode(_encode(text[:1])[:1]) or "\0", False
        if conversion in "qQ":
            return quoting.backslash_quote(text[:precision] if conversion == "Q" else text, self.process), False
        return text, False

    def _character_code(self, text: str) -> int:
        character = decode(_encode(text[1:5]))[:1]
        locale = self.variable("LC_ALL") or self.variable("LC_CTYPE") or self.variable("LANG")
        if locale in ("C", "POSIX") or "\udc80" <= character <= "\udcff":
            return _encode(character or "\0")[0]
        return ord(character or "\0")

    def _take_integer(self, signed: bool) -> int:
        text = self._take()
        if not text:
            return 0
        if text[0] in "'\"":
            return self._character_code(text)
        match = re.match(_INTEGER, text)
        if match is None or match.end() < len(text):
            kind = "octal " if text[0] == "0" and text[1:2].isdigit() else "hex " if text.startswith("0x") else ""
            self._fail(f"{text}: invalid {kind}number")
        if match is None:
            return 0
        sign, hexadecimal, octal, decimal = match.groups()
        digits = (hexadecimal or octal or decimal).lstrip("0")[:30] or "0"
        magnitude = int(digits, 16 if hexadecimal else 8 if octal else 10)
        largest = (1 << 63) - (sign != "-") if signed else (1 << 64) - 1
        if magnitude > largest:
            self._warn(f"warning: {text}: Numerical result out of range")
            return -largest if signed and sign == "-" else largest
        value = -magnitude if sign == "-" else magnitude
        return value if signed else value % (1 << 64)

    def _integer(self, conversion: str, flags: str, width: int, precision: int | None) -> str:
        signed = conversion in "di"
        value = self._take_integer(signed)
        digits = format(abs(value), conversion if conversion in "oxX" else "d")
        if precision is not None:
            digits = (digits if value else "").rjust(precision, "0")
        prefix = _sign(value < 0, flags) if signed else ""
        if "#" in flags and conversion == "o" and not digits.startswith("0"):
            digits = "0" + digits
        elif "#" in flags and conversion in "xX" and value:
            prefix = "0" + conversion
        return _pad(prefix, digits, flags, width, precision is None)

    def _float(self, conversion: str, flags: str, width: int, precision: int | None) -> str:
        from shoal.commands.posix.floats import format_float, parse_float

        text = self._take() or "0"
        if text[0] in "'\"":
            text = str(self._character_code(text))
        number, length = parse_float(text)
        if length < len(text):
            self._fail(f"{text}: invalid number")
        digits = format_float(number, conversion.lower(), precision, "#" in flags)
        prefix = _sign(number.negative, flags)
        if digits.startswith("0x"):
            prefix, digits = prefix + "0x", digits[2:]
        padded = _pad(prefix, digits, flags, width, not number.special)
        return padded.upper() if conversion.isupper() else padded


def _encode(text: str) -> bytes:
    return encode(text)


def _sign(negative: bool, flags: str) -> str:
    return "-" if negative else "+" if "+" in flags else " " if " " in flags else ""


def _pad(prefix: str, digits: str, flags: str, width: int, zeros_allowed: bool) -> str:
    if "-" in flags:
        return (prefix + digits).ljust(width)
    if "0" in flags and zeros_allowed:
        return prefix + digits.rjust(width - len(prefix), "0")
    return (prefix + digits).rjust(width)
