"""Substitution, for sed, awk and rg, with the size of the result charged before it is made."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import repeat
from operator import methodcaller
from typing import TYPE_CHECKING

from shoal.kernel import Process
from shoal.text.pacing import SLICE

if TYPE_CHECKING:
    from shoal.commands.patterns.pattern import Pattern

Expand = Callable[[re.Match[str]], str]
_SMALL_RESULT = 1 << 23


def expander(parts: Sequence[str | int]) -> Expand:
    """`parts` are literal text and the numbers of groups."""
    groups = [part for part in parts if isinstance(part, int)]
    if len(groups) == 1:
        group, at = groups[0], parts.index(groups[0])
        before, after = "".join(map(str, parts[:at])), "".join(map(str, parts[at + 1 :]))
        return lambda found: f"{before}{found[group] or ''}{after}"
    form = "".join(
        f"{{{part}}}" if isinstance(part, int) else part.replace("{", "{{").replace("}", "}}") for part in parts
    )
    return lambda found: form.format(found[0], *found.groups(""))


class Replacer:
    """Replaces match number `first`, and with `every` all those after it. `expand` may stand in for `parts`."""

    def __init__(
        self, pattern: Pattern, parts: Sequence[str | int], first: int, every: bool, expand: Expand | None = None
    ) -> None:
        self.pattern, self.first, self.every = pattern, first, every
        self.expand = expand or expander(parts)
        self.references = sum(isinstance(part, int) for part in parts)
        literal = "".join(part for part in parts if isinstance(part, str))
        self.weight = 1 + len(literal) + self.references  # the most output for each character of input
        self.literal = None if expand or self.references else literal
        # Python would keep a template that has a backslash, in a cache of its own.
        self.template: str | Expand = self.expand if self.literal is None or "\\" in literal else literal
        # Python lets an empty match follow another directly, and POSIX does not.
        self.direct = first == 1 and not (every and pattern.can_be_empty)

    def __call__(self, process: Process, text: str) -> tuple[str, int]:
        """The new text, and how many replacements that took."""
        pattern = self.pattern
        if self.direct and pattern.literal and self.literal is not None:
            count = text.count(pattern.literal) if self.every else int(pattern.literal in text)
            if len(text) * self.weight > 4096:
                process.tick()
                process.afford(2 * (len(text) + count * self.weight))
            return text.replace(pattern.literal, self.literal, count), count
        if self.direct and (len(text) + 1) * self.weight <= _SMALL_RESULT and (len(text) <= SLICE or not self.every):
            quick, limit = pattern.quick
            matcher = quick if len(text) <= limit and text.isascii() else pattern.on(process, text)
            return matcher.subn(self.template, text, not self.every)
        if self.direct and self.every and pattern.is_one_character and (step := _SMALL_RESULT // 32 // self.weight):
            return self._slice_by_slice(process, text, step)
        return self.piece_by_piece(process, text)

    def in_each(self, process: Process, lines: list[str]) -> list[str] | None:
        """The lines after replacing, or None if they need more care than a plain loop in C."""
        pattern, text = self.pattern, "".join(lines)
        process.tick()
        if not self.direct or (len(text) + len(lines)) * self.weight > _SMALL_RESULT:
            return None
        if pattern.literal and self.literal is not None:
            return list(map(methodcaller("replace", pattern.literal, self.literal, -1 if self.every else 1), lines))
        quick, limit = pattern.quick
        if max(map(len, lines)) > limit or not text.isascii():
            return None
        return list(map(quick.sub, repeat(self.template), lines, repeat(int(not self.every))))

    def _slice_by_slice(self, process: Process, text: str, step: int) -> tuple[str, int]:
        pieces, count, size = [], 0, len(text)
        for start in range(0, len(text), step):
            piece, replaced = self(process, text[start : start + step])
            count, size = count + replaced, size + 2 * len(piece)
            process.tick()
            process.afford(size)
            pieces.append(piece)
        return "".join(pieces), count

    def piece_by_piece(self, process: Process, text: str) -> tuple[str, int]:
        pieces: list[str] = []
        end = count = 0
        size = len(text)
        for number, found in enumerate(self.pattern.matches(process, text), 1):
            if number < self.first:
                continue
            size += self.weight + self.references * len(found[0])
            if size > 1 << 16:
                process.afford(3 * size)
            pieces += text[end : found.start()], self.expand(found)
            end, count = found.end(), count + 1
            if not count & 1023:
                pieces[-2048:] = ["".join(pieces[-2048:])]
            if not self.every:
                break
        return "".join([*pieces, text[end:]]), count
