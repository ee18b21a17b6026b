"""Reading the parts of an ed command: addresses, patterns and replacements."""

from __future__ import annotations

import re
from itertools import chain

from shoal.commands.ed.buffer import Buffer, Mistake
from shoal.commands.kit import charset_of, natural
from shoal.commands.patterns import Pattern, PatternError, compile_pattern
from shoal.kernel import Process

_BLANKS = re.compile(r"[ \t\r]*")
_DIGITS = re.compile(r"[0-9]*")
_BRACKETS = re.compile(r"\[\^?+\]?+(?:\[[:.=][^\]]{0,40}[:.=]\]|[^\]])*+\]")


class Cursor:
    """A command's line, as far as it has been read."""

    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0

    def peek(self) -> str:
        return self.text[self.at : self.at + 1]

    def take(self) -> str:
        self.at += 1
        return self.text[self.at - 1 : self.at]

    def accept(self, characters: str) -> str:
        return self.take() if self.peek() and self.peek() in characters else ""

    def match(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self.text, self.at)
        self.at += len(found[0]) if found else 0
        return found[0] if found else ""

    def skip_blanks(self) -> None:
        self.match(_BLANKS)

    def number(self) -> int | None:
        digits = self.match(_DIGITS)
        return natural(digits) if digits else None

    def rest(self) -> str:
        rest, self.at = self.text[self.at :], len(self.text)
        return rest


class Syntax:
    """It remembers the last pattern, for which an empty one stands."""

    def __init__(self, process: Process, buffer: Buffer, dialect: str) -> None:
        self._process, self._buffer, self._dialect = process, buffer, dialect
        self.last_pattern: Pattern | None = None

    def addresses(self, cursor: Cursor) -> list[int]:
        """The last two that are given, or fewer."""
        buffer = self._buffer
        found: list[int] = []
        address = self._address(cursor)
        while separator := cursor.accept(",;"):
            self._process.tick()
            first = address if address is not None else 1 if separator == "," else buffer.current
            if separator == ";":
                buffer.current = first
            following = self._address(cursor)
            found, address = [first], following if following is not None else len(buffer) if address is None else first
        return found if address is None else [*found, address]

    def _address(self, cursor: Cursor) -> int | None:
        cursor.skip_blanks()
        if cursor.accept("%"):
            cursor.text, cursor.at = "," + cursor.rest(), 0
            return None
        address = self._base(cursor)
        while True:
            self._process.tick()
            cursor.skip_blanks()
            sign, offset = cursor.accept("+-"), cursor.number()
            if not sign and offset is None:
                break
            address = self._buffer.current if address is None else address
            address += (1 if offset is None else offset) * (-1 if sign == "-" else 1)
        if address is not None and (not 0 <= address <= len(self._buffer) or cursor.accept(".$/?'")):
            raise Mistake("Invalid address")
        return address

    def _base(self, cursor: Cursor) -> int | None:
        buffer = self._buffer
        sign = cursor.accept(".$'/?")
        if sign == "'":
            return buffer.address_of(self.mark(cursor))
        if sign in ("/", "?"):
            return self._search(self.closed_pattern(cursor, sign), forwards=sign == "/")
        return {".": buffer.current, "$": len(buffer)}[sign] if sign else cursor.number()

    def mark(self, cursor: Cursor) -> str:
        if not "a" <= (letter := cursor.take()) <= "z":
            raise Mistake("Invalid mark character")
        return letter

    def _search(self, pattern: Pattern, forwards: bool) -> int:
        lines, current = self._buffer.lines, self._buffer.current
        if forwards:
            order = chain(range(current, len(lines)), range(current))
        else:
            order = chain(range(current - 2, -1, -1), range(len(lines) - 1, max(current - 2, -1), -1))
        for index in order:
            if pattern.search(self._process, lines[index].text):
                return index + 1
        raise Mistake("No match")

    def delimiter(self, cursor: Cursor) -> str:
        if (delimiter := cursor.take()) in ("", " "):
            raise Mistake("Invalid pattern delimiter")
        return delimiter

    def closed_pattern(self, cursor: Cursor, delimiter: str) -> Pattern:
        source = self.source(cursor, delimiter)
        return self.compiled(source, ignore_case=bool(cursor.accept(delimiter) and cursor.accept("I")))

    def source(self, cursor: Cursor, delimiter: str) -> str:
        start = cursor.at
        while cursor.peek() not in ("", delimiter):
            self._process.tick()
            if cursor.peek() == "[":
                if not cursor.match(_BRACKETS):
                    raise Mistake("Unbalanced brackets ([])")
            elif cursor.take() == "\\" and not cursor.take():
                raise Mistake("Trailing backslash (\\)")
        return cursor.text[start : cursor.at]

    def compiled(self, source: str, ignore_case: bool) -> Pattern:
        if source:
            utf8 = charset_of(self._process).utf8
            try:
                self.last_pattern = compile_pattern(
                    source, self._dialect, ignore_case=ignore_case, utf8=utf8, budget=self._process
                )
            except PatternError as problem:
                raise Mistake(str(problem)) from None
        elif ignore_case:
            raise Mistake("Suffix 'I' not allowed on empty regexp")
        if self.last_pattern is None:
            raise Mistake("No previous pattern")
        return self.last_pattern

    def replacement(self, template: str, groups: int) -> list[str | int]:
        """Its literal texts, and the numbers of its groups."""
        parts: list[str | int] = []
        for found in re.finditer(r"(?s)\\(.)|&|[^\\&]+", template):
            self._process.tick()
            if found[1] and "1" <= found[1] <= str(min(groups, 9)):
                parts.append(int(found[1]))
            else:
                parts.append(0 if found[0] == "&" else found[1] or found[0])
        return parts
