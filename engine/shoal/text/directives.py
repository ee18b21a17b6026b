"""The `%` directives of printf and its kin: flags, a width, a precision, and a conversion that each has its own of."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple


class Directive(NamedTuple):
    """`width` and `precision` are digits or "*", and a precision may have a "-". `text` is all of it, as written."""

    text: str
    flags: str
    width: str
    precision: str | None
    conversion: str

    def padded(self, value: str, fill: str = " ") -> str:
        return value.ljust(amount(self.width)) if "-" in self.flags else value.rjust(amount(self.width), fill)


def amount(digits: str | None) -> int:
    """A width or a precision as it is written. However long that is, the number is small enough to compute with.

    A precision with a minus sign is -1, whatever follows the sign.
    """
    if digits and digits[0] == "-":
        return -1
    return int((digits or "").lstrip("0")[:18] or 0)


def scan(template: str, conversion: str, tick: Callable[[], None], *, stars: bool = False) -> Iterator[str | Directive]:
    """Text and directives in turn, with text, which may be empty, at both ends. `conversion` is a regular expression.

    Nothing backtracks, so a long run of zeros or flags costs its length.
    """
    star = r"\*|" if stars else ""
    pattern = rf"(?s)%([-+ #0']*+)({star}[0-9]*+)(?:\.({star}{'-?' if stars else ''}[0-9]*+))?+({conversion})"
    position = 0
    for found in re.finditer(pattern, template):
        tick()
        yield template[position : found.start()]
        flags, *rest = found.groups()
        yield Directive(found[0], flags if len(flags) < 8 else "".join(filter(flags.__contains__, "-+ #0'")), *rest)
        position = found.end()
    yield template[position:]
