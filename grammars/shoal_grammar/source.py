"""The text being parsed: its line numbers, its aliases, and the caps on what parsing it may cost."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from .errors import ParseError, TooComplex
from .nodes import Command, Part

MAX_NESTING = 100
MAX_PIPELINE_STAGES = 1000
MAX_AND_OR_COMMANDS = 10_000
MAX_COMMAND_TEXT = 1 << 20

BLANKS = re.compile(r"(?:[ \t]+|\\\n)*+(?:#[^\n]*)?")

Progress = Callable[[int], None]


class Effort:
    """What one parse has used so far, shared with the backquotes and here-documents inside it."""

    __slots__ = ("depth", "progress", "tokens")

    def __init__(self, progress: Progress | None) -> None:
        self.depth = 0
        self.tokens = 0
        self.progress = progress

    def spend(self, extra: int = 0) -> None:
        """Count one token or more, and now and then give the caller a chance to stop the parse."""
        self.tokens += 1 + extra
        if self.tokens & 1023 <= extra and self.progress is not None:
            self.progress(self.tokens)


class Source:
    """Text, and the state that every part of the parser needs while reading it.

    `read_commands(source, position, closed)` parses a command list up to its `)`, or to the end if not `closed`.
    It is handed in because words hold commands just as commands hold words.
    """

    __slots__ = (
        "_expanding",
        "_line",
        "_line_position",
        "aliases",
        "effort",
        "extglob",
        "growth",
        "read_commands",
        "substitutions",
        "text",
        "uncounted",
        "warnings",
    )

    def __init__(
        self,
        text: str,
        start: int,
        line: int,
        extglob: bool,
        effort: Effort,
        read_commands: Callable[[Source, int, bool], tuple[Command, int]],
    ) -> None:
        self.text = text
        self.extglob = extglob
        self.effort = effort
        self.read_commands = read_commands
        self.aliases: Mapping[str, str] | None = None
        self.growth = 0  # How much longer aliases have made the text.
        self.uncounted = start  # Text that is outside the cap: here-documents, and what came before the start.
        self.warnings: list[tuple[int, str]] = []
        # A substitution is passed over once for each construct around it, so it is parsed only the first time.
        self.substitutions: dict[int, tuple[Part, int]] = {}
        self._expanding: list[tuple[str, int]] = []
        self._line = line
        self._line_position = start

    def inner(self, text: str, position: int) -> Source:
        """A source for text that was derived from this one's at `position`."""
        return Source(text, 0, self.line_at(position), self.extglob, self.effort, self.read_commands)

    def line_at(self, position: int) -> int:
        """The line of `position`, counted from the last one asked about so that the total cost stays linear."""
        if position >= self._line_position:
            self._line += self.text.count("\n", self._line_position, position)
        else:
            self._line -= self.text.count("\n", position, self._line_position)
        self._line_position = position
        return self._line

    def skip_blanks(self, position: int) -> int:
        """Pass blanks, line continuations and a comment."""
        if self.text[position : position + 1] not in " \t\\#":
            return position
        return BLANKS.match(self.text, position).end()  # type: ignore[union-attr]  # It matches the empty string.

    def descend(self, position: int) -> None:
        """Enter a nested construct; the caller leaves it by lowering `effort.depth`."""
        self.effort.depth += 1
        if self.effort.depth > MAX_NESTING:
            raise self.too_complex(f"nesting is more than {MAX_NESTING} levels deep", position)

    def check_size(self, position: int) -> None:
        if position - self.uncounted > MAX_COMMAND_TEXT:
            raise self.too_complex(
                "command text is longer than 1 MiB (put data in a here-document or a file)", position
            )

    # Aliases

    def expand_alias(self, name: str, start: int, end: int) -> int | None:
        """Put the alias's value in place of the word and give the end of it, unless that alias is being expanded."""
        value = self.aliases.get(name) if self.aliases else None
        if value is None:
            return None
        self._expanding = [(other, stop) for other, stop in self._expanding if stop > start]
        if any(other == name for other, _ in self._expanding):
            return None
        change = len(value) - (end - start)
        self._expanding = [(other, stop + change) for other, stop in self._expanding]
        self._expanding.append((name, start + len(value)))
        self.line_at(start)
        self._line -= value.count("\n")
        self.text = self.text[:start] + value + self.text[end:]
        self.growth += change
        self.substitutions.clear()
        self.check_size(start + len(value))
        if self.effort.progress is not None:
            self.effort.progress(self.effort.tokens)
        return start + len(value)

    def inside_alias(self, position: int) -> bool:
        return any(stop > position for _, stop in self._expanding)

    # Errors

    def too_complex(self, reason: str, position: int) -> TooComplex:
        return TooComplex(f"script is too complex to parse: {reason}", self.line_at(position))

    def error(self, message: str, position: int) -> ParseError:
        """An error that quotes the line of `position`."""
        start = self.text.rfind("\n", 0, position) + 1
        end = self.text.find("\n", position)
        return ParseError(message, self.line_at(position), self.text[start : end if end >= 0 else None])

    def unexpected(self, position: int) -> ParseError:
        """The error for whatever token is at `position`."""
        pattern = r"""&>>?|;;&?|;&|&&|\|[|&]?|<<[<-]?|<[&>]?|>[>&|]?|[;&()]|(?:"[^"]*"|'[^']*'|[^ \t\n;&|()<>])+"""
        token = re.compile(pattern).match(self.text, position)
        return self.error(f"syntax error near unexpected token `{token[0] if token else 'newline'}'", position)

    def unexpected_end(self) -> ParseError:
        return ParseError("syntax error: unexpected end of file", self.last_line() + 1, incomplete=True)

    def unmatched(self, closer: str, position: int) -> ParseError:
        return ParseError(
            f"unexpected EOF while looking for matching `{closer}'", self.line_at(position), incomplete=True
        )

    def last_line(self) -> int:
        return self.line_at(len(self.text)) - self.text.endswith("\n")
