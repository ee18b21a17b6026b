"""The current record and its fields, which are split only when they are asked for."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from shoal.commands.awk.values import Formatted, Text, Value, whole
from shoal.commands.kit import Failure
from shoal.commands.patterns import Pattern
from shoal.kernel import Process
from shoal.text.pacing import SLICE, find_all, paced, split, split_by

if TYPE_CHECKING:
    from shoal.commands.awk.machine import Machine

Splitter = Callable[[str], list[str]]
FIELD_COST = 72
_NONBLANK = re.compile(r"([^ \t\n]++)[ \t\n]*+")  # Matching a long run of blanks is far quicker than searching it.
_CELL = r',(?:"((?:[^"]++|"")*+)"(?=,|\Z)|([^,]*+))'


def _split_on_blanks(process: Process, text: str) -> list[str]:
    # Python's own split knows more blanks than awk does, but none of those is printable.
    return (
        text.split()
        if len(text) <= SLICE and text.isprintable()
        else find_all(process, _NONBLANK, text.lstrip(" \t\n"))
    )


def split_keeping_separators(process: Process, pattern: Pattern, text: str) -> tuple[list[str], list[str]]:
    pieces, separators, end = [], [], 0
    for found in paced(process, pattern.matches(process, text), 2 * FIELD_COST):
        if found[0]:
            pieces.append(text[end : found.start()])
            separators.append(found[0])
            end = found.end()
    return [*pieces, text[end:]], separators


def splitter_for(process: Process, separator: str, pattern_of: Callable[[str], Pattern]) -> Splitter:
    """On a long text, each goes in steps and within the memory budget."""
    if separator == " ":
        return lambda text: _split_on_blanks(process, text)
    if not separator:
        return lambda text: list(text if len(text) <= SLICE else paced(process, text, 2 * FIELD_COST))
    if literal := separator if len(separator) == 1 else pattern_of(separator).literal:
        return lambda text: split(process, text, literal) if len(text) > SLICE else text.split(literal) if text else []
    pattern = pattern_of(separator)
    if pattern.groups or pattern.can_be_empty:
        return lambda text: split_keeping_separators(process, pattern, text)[0] if text else []
    return lambda text: split_by(process, pattern.on(process, text), text) if text else []


def split_csv(process: Process, text: str) -> list[str]:
    if '"' not in text:
        return split(process, text, ",") if text else []
    cells: Iterable[Any] = (
        re.findall(_CELL, "," + text)
        if len(text) <= SLICE
        else paced(process, (found.groups("") for found in re.finditer(_CELL, "," + text)), FIELD_COST)
    )
    return [quoted.replace('""', '"') or plain for quoted, plain in cells]


def width_splitter(process: Process, widths: str) -> Splitter:
    if len(widths) > SLICE:
        raise Failure("fatal: FIELDWIDTHS is too long")
    spans, at = [], 0
    for item in paced(process, widths.split()):
        if not (found := re.fullmatch(r"(?:([0-9]{1,9}):)?([0-9]{1,9}|\*)", item)):
            raise Failure(f"fatal: invalid FIELDWIDTHS value, near `{item}'")
        start = at + int(found[1] or 0)
        at = 1 << 62 if found[2] == "*" else start + int(found[2])
        spans.append((start, at))
    return lambda text: [text[start:end] for start, end in spans if start < len(text)]


class Record:
    """`fields` is None until it is split, and is padded so that each field the program names by number exists.

    `text` is None after a field has been assigned, until it is rebuilt.
    """

    __slots__ = (
        "count",
        "fields",
        "machine",
        "most_splits",
        "number",
        "padding",
        "plain",
        "separator",
        "splitter",
        "text",
    )

    def __init__(self, machine: Machine, highest_field: int, needs_all_fields: bool) -> None:
        self.machine = machine
        self.text: str | None = ""
        self.fields: list[str] | None = None
        self.count = 0
        self.number = 0.0
        self.padding = [""] * max(highest_field, 1)
        self.most_splits = -1 if needs_all_fields else highest_field
        self.splitter: Splitter | None = None  # None for blanks, which `split` does itself
        self.plain = False  # whether `str.split(separator)` is right for the records at hand
        self.separator: str | None = None

    def split(self) -> list[str]:
        text = self.text or ""
        if self.splitter is not None:
            fields = self.splitter(text)
        elif (len(text) <= SLICE or self.most_splits >= 0) and text.isprintable():
            fields = text.split(None, self.most_splits)
        else:
            fields = find_all(self.machine.process, _NONBLANK, text.lstrip(" \t\n"))
        self.count = len(fields)
        fields += self.padding
        self.fields = fields
        return fields

    def rebuild(self) -> str:
        if self.text is None:
            fields, separator = (self.fields or [])[: self.count], self.machine.OFS
            if (size := sum(map(len, fields)) + len(separator) * self.count) > 4096:
                self.machine.memory.grow(size)
            self.text = separator.join(fields)
        return self.text

    def field_count(self) -> float:
        if self.fields is None:
            self.split()
        return self.count + 0.0

    def field(self, number: float) -> str:
        fields = self.fields or self.split()
        if 1 <= number <= self.count:
            return fields[int(number) - 1]
        if number <= -1:
            raise Failure(f"fatal: attempt to access field {whole(number)}")
        return self.rebuild() if number < 1 else ""

    def resize(self, count: int) -> list[str]:
        if count < 0:
            raise Failure("fatal: NF set to negative value")
        fields = self.fields or self.split()
        if count > 1024:
            self.machine.process.afford(count * 32)
        kept = min(count, self.count)
        fields[kept:] = [""] * (count - kept) + self.padding
        self.count, self.text = count, None
        return fields

    def assign(self, value: Value, number: float) -> Value:
        text = self.machine.to_text(value)
        if number <= -1:
            raise Failure(f"fatal: attempt to access field {whole(number)}")
        if number < 1:
            self.text, self.fields = str(text), None
            return value
        if value.__class__ is str:
            text = Text(value)
        elif value.__class__ is float and not value.is_integer():
            text = Formatted(text)
            text.number = value
        if len(text) > 64:
            self.machine.memory.charge(len(text))
        fields = self.fields or self.split()
        if not number <= self.count:
            fields = self.resize(whole(number) or 1)
        fields[whole(number) - 1] = text
        self.text = None
        return value
