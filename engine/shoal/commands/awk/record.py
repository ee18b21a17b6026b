"""The current record and its fields, which are split only when they are asked for."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from shoal.commands.awk.values import Formatted, Text, Value, whole
from shoal.commands.kit import Failure
from shoal.commands.patterns import Pattern
from shoal.kernel import Process

if TYPE_CHECKING:
    from shoal.commands.awk.machine import Machine

Splitter = Callable[[str], list[str]]
FIELD_COST = 64
_NONBLANK = re.compile(r"[^ \t\n]+")


def split_on_blanks(text: str) -> list[str]:
    # Python's own split knows more blanks than awk does, but none of those is printable.
    return text.split() if text.isprintable() else _NONBLANK.findall(text)


def split_keeping_separators(process: Process, pattern: Pattern, text: str) -> tuple[list[str], list[str]]:
    pieces, separators, end = [], [], 0
    for found in pattern.matches(process, text):
        if found[0]:
            pieces.append(text[end : found.start()])
            separators.append(found[0])
            end = found.end()
    return [*pieces, text[end:]], separators


def splitter_for(process: Process, separator: str, pattern_of: Callable[[str], Pattern]) -> Splitter:
    if separator == " ":
        return split_on_blanks
    if not separator:
        return list
    if literal := separator if len(separator) == 1 else pattern_of(separator).literal:
        return lambda text: text.split(literal) if text else []
    pattern = pattern_of(separator)
    if pattern.groups or pattern.can_be_empty:
        return lambda text: split_keeping_separators(process, pattern, text)[0] if text else []
    return lambda text: pattern.on(process, text).split(text) if text else []


def split_csv(text: str) -> list[str]:
    if '"' not in text:
        return text.split(",") if text else []
    cells = re.findall(r',(?:"((?:[^"]|"")*+)"(?=,|\Z)|([^,]*+))', "," + text)
    return [quoted.replace('""', '"') or plain for quoted, plain in cells]


def width_splitter(widths: str) -> Splitter:
    spans, at = [], 0
    for item in widths.split():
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
        if len(text) > 1 << 16:
            self.machine.afford_split(text, self.splitter)
        if self.splitter is not None:
            fields = self.splitter(text)
        elif text.isprintable():
            fields = text.split(None, self.most_splits)
        else:
            fields = _NONBLANK.findall(text)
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
