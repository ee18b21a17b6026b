"""awk's printf. A format is parsed once, into a Python format and a converter for each argument."""

import math
import re
from collections.abc import Callable

from shoal.commands.awk.values import Value, comparable, not_finite, to_number, whole
from shoal.commands.kit import Charset, Failure
from shoal.text.directives import amount, scan

_CONVERSION = "[lLhjzt]*+[diouxXeEfFgGaAcs%]"
Converter = Callable[[Value], str]
_SMALL = 2048


def simple_signature(template: str) -> str:
    """If Python's `%` does just what this format asks: "s", then for each argument "s" or "n" (number). Else ""."""
    if len(template) >= 200:
        return ""
    directives = re.findall(r"%(?:%|[-+ 0]*[0-9]{0,3}(?:d|(?:\.[0-9]{1,2})?[sfeg]))|%", template)
    signature = "s" + "".join("s" if each[-1] == "s" else "n" for each in directives if each != "%%")
    return signature if "%" not in directives and signature.count("s") <= 5 else ""


class Formatter:
    def __init__(self, to_text: Converter, charset: Charset, grow: Callable[[int], None]) -> None:
        self.to_text, self.charset, self.grow = to_text, charset, grow
        self.parsed: dict[str, tuple[str, list[Converter]]] = {}

    def __call__(self, template: str, *arguments: Value) -> str:
        if (parsed := self.parsed.get(template)) is None:
            return self._first_time(template, arguments)
        return self._apply(*parsed, arguments)

    def simple(self, template: str, *arguments: Value) -> str:
        """For a format that has a `simple_signature`, with its arguments converted to suit."""
        try:
            text = template % arguments
        except (OverflowError, ValueError):
            return self(template, *arguments)
        if len(text) > _SMALL:
            self.grow(text.__sizeof__())
        return self(template, *arguments) if "inf" in text or "nan" in text else text

    def _apply(self, form: str, converters: list[Converter], arguments: tuple[Value, ...]) -> str:
        if len(arguments) < len(converters):
            raise Failure("fatal: not enough arguments to satisfy format string")
        pieces = tuple([convert(argument) for convert, argument in zip(converters, arguments, strict=False)])
        if (size := sum(map(len, pieces), len(form))) > _SMALL:
            self.grow(size if all(map(str.isascii, pieces)) else 4 * size)
        return form % pieces

    def _first_time(self, template: str, arguments: tuple[Value, ...]) -> str:
        if len(template) > _SMALL:
            self.grow(len(template) + 200 * template.count("%"))
        form, converters, values = [], [], []
        rest, reusable, padding = iter(arguments), len(template) < _SMALL, 0
        for found in scan(template, _CONVERSION, lambda: self.grow(0), stars=True):
            if isinstance(found, str) or found.conversion[-1] == "%":
                form.append(found.replace("%", "%%") if isinstance(found, str) else "%%")
                continue
            flags, letter = found.flags, found.conversion[-1]
            width, precision = (
                whole(to_number(next(rest, 0.0))) if text == "*" else -1 if text is None else amount(text)
                for text in (found.width, found.precision)
            )
            padding += abs(width) + max(precision, 0) * (letter not in "sc")
            if padding > _SMALL:
                self.grow(padding)
            reusable &= "*" not in found.text and padding <= _SMALL
            converters.append(
                self._converter(flags.replace("'", "") + ("-" if width < 0 else ""), abs(width), precision, letter)
            )
            if (value := next(rest, None)) is None:
                raise Failure("fatal: not enough arguments to satisfy format string")
            values.append(value)
            form.append("%s")
        if reusable and len(self.parsed) < 256:
            self.parsed[template] = "".join(form), converters
        return self._apply("".join(form), converters, tuple(values))

    def _character(self, value: Value) -> str:
        if (number := comparable(value)) is None:
            return self.to_text(value)[:1] or "\0"
        code = whole(number)
        valid = self.charset.utf8 and 0 <= code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF
        return chr(code) if valid else self.charset.byte(code & 255)

    def _converter(self, flags: str, width: int, precision: int, letter: str) -> Converter:
        padded = f"%{'-' * ('-' in flags)}{width or ''}"
        dot = f".{min(precision, 2**31 - 1)}" if precision >= 0 else ""
        if letter in "sc":
            convert = self.to_text if letter == "s" else self._character
            text_form = f"{padded}{dot * (letter == 's')}s"
            return convert if text_form == "%s" else lambda value: text_form % convert(value)
        integral, unsigned = letter in "diouxX", letter in "ouxX"
        if integral:
            dropped = ("0" if precision >= 0 else "") + "+ " * unsigned
            flags = "".join(flag for flag in flags if flag not in dropped)
        form = f"%{flags}{width or ''}{dot}{letter}"
        special = letter in "aA" or (letter == "o" and "#" in flags)

        def convert_number(value: Value) -> str:
            number = to_number(value)
            if not math.isfinite(number):
                return (padded + "s") % not_finite(number)
            if special:
                text = f"0{int(number):o}" if integral else re.sub(r"\.?0{0,13}p", "p", number.hex())
                return (padded + "s") % (text.upper() if letter == "A" else text)
            if not integral:
                return form % number
            return form % (int(number) % 2**64 if unsigned and number < 0 else int(number))

        return convert_number
