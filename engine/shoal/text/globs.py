"""Shell patterns: `*`, `?`, brackets, and extglob's groups. Slashes and leading dots are the caller's business.

    compile_glob("*.py").matches("setup.py", process)

Nothing here backtracks. A pattern without groups is a row of fixed-width segments with stars between them, and each
segment is simply searched for in turn. Given a budget, long work ticks.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from shoal.text.budget import Budget
from shoal.text.caches import compile_regex, remembered
from shoal.text.glob_syntax import Glob, Group, OneOf, Token, tokenize
from shoal.text.quoting import backslashed

_LONGEST_CACHED = 256
_LONGEST_REGEX = 2000
_STEPS_BETWEEN_TICKS = 1 << 22
MOST_ALTERNATIVES = 256


def escape(text: str) -> str:
    """A pattern that matches just `text`."""
    return text if text.isalnum() else backslashed(text, "*?[]()|!@+-^")


def unescape(pattern: str) -> str:
    if "\\" not in pattern:
        return pattern
    return "\\".join([piece.replace("\\", "") for piece in pattern.split("\\\\")])


def has_glob(pattern: str, extglob: bool = False) -> bool:
    """Whether anything in `pattern` is a wildcard."""
    if "\\" in pattern:
        pattern = pattern.replace("\\\\", "_")
        for char in "*?[]()+@!":
            pattern = pattern.replace("\\" + char, "_")
    if "*" in pattern or "?" in pattern or 0 <= pattern.find("[") < pattern.rfind("]"):
        return True
    return extglob and ("+(" in pattern or "@(" in pattern or "!(" in pattern)


def alternatives(text: str) -> list[str]:
    """`*.{c,h}` as two patterns. It stops expanding at `MOST_ALTERNATIVES`."""
    done, todo = list[str](), [text]
    while todo and len(done) + len(todo) < MOST_ALTERNATIVES:
        if found := re.search(r"(?<!\\)\{([^{}]*+)\}", text := todo.pop()):
            todo += [text[: found.start()] + each + text[found.end() :] for each in found[1].split(",")]
        else:
            done.append(text)
    return done + todo


def compile_glob(
    pattern: str, *, extglob: bool = False, ignore_case: bool = False, budget: Budget | None = None
) -> Glob:
    """Every text is a valid pattern. Give a `budget` if it may be very long."""
    if budget is not None:
        budget.tick()
    if len(pattern) <= _LONGEST_CACHED:
        return _compile_short(pattern, extglob, ignore_case)
    if budget is not None:
        budget.afford(8 * len(pattern) + 200 * sum(map(pattern.count, "\\*?[+@!")))
    return _compile(pattern, extglob, ignore_case, budget.tick if budget else _carry_on)


@remembered(1024)
def _compile_short(pattern: str, extglob: bool, ignore_case: bool) -> Glob:
    return _compile(pattern, extglob, ignore_case, _carry_on)


def _carry_on() -> None:
    """Stands in for a tick where there is no budget."""


def _compile(pattern: str, extglob: bool, ignore_case: bool, tick: Callable[[], None]) -> Glob:
    tokens = tokenize(pattern, extglob, tick)
    kinds = set(map(type, tokens))
    if Group in kinds or (
        len(pattern) > _LONGEST_REGEX and (ignore_case or OneOf in kinds or len(tokens) > _LONGEST_REGEX)
    ):
        from shoal.text.extglobs import ExtendedGlob

        return ExtendedGlob(tokens, ignore_case)
    return SegmentedGlob(tokens, ignore_case)


class _Segment:
    """What lies between two stars."""

    __slots__ = ("_anywhere", "_last", "text", "width")

    def __init__(self, tokens: list[str | OneOf], ignore_case: bool) -> None:
        self.width = sum(len(token) if isinstance(token, str) else 1 for token in tokens)
        self.text: str | None = None
        if not tokens or (len(tokens) == 1 and isinstance(tokens[0], str) and not ignore_case):
            self.text = "".join(map(str, tokens))
        else:
            source = "".join(re.escape(token) if isinstance(token, str) else token.regex for token in tokens)
            flags = "(?si)" if ignore_case else "(?s)"
            self._anywhere = compile_regex(flags + source)
            self._last = f"{flags}.*{source}"

    def is_at(self, text: str, position: int) -> bool:
        if self.text is not None:
            return text.startswith(self.text, position)
        return self._anywhere.match(text, position) is not None

    def find(self, text: str, start: int, end: int, budget: Budget | None) -> int:
        if self.text is not None:
            return text.find(self.text, start, end)
        window = _STEPS_BETWEEN_TICKS // self.width
        while start < end:
            if found := self._anywhere.search(text, start, min(start + window + self.width, end)):
                return found.start()
            start += window
            if budget is not None:
                budget.tick()
        return -1

    def find_last(self, text: str, start: int, end: int, budget: Budget | None) -> int:
        if not self.width:
            return end
        # Unlike `find`, `rfind` can take the product of the two lengths.
        window = _STEPS_BETWEEN_TICKS // self.width + 1
        while start < end:
            low = max(end - window - self.width, start)
            if self.text is not None:
                if (position := text.rfind(self.text, low, end)) >= 0:
                    return position
            elif found := compile_regex(self._last).match(text, low, end):
                return found.end() - self.width
            end -= window
            if budget is not None:
                budget.tick()
        return -1


class SegmentedGlob(Glob):
    """A pattern without groups."""

    def __init__(self, tokens: list[Token], ignore_case: bool) -> None:
        super().__init__(tokens)
        rows: list[list[str | OneOf]] = [[]]
        for token in tokens:
            if token is None:
                rows.append([])
            elif not isinstance(token, Group):
                rows[-1].append(token)
        segments = [_Segment(row, ignore_case) for row in rows]
        self._head, self._middle, self._tail = segments[0], segments[1:-1], segments[-1]
        self._starred = len(segments) > 1
        self._choose_quick()

    def _choose_quick(self) -> None:
        head, tail = self._head.text, self._tail.text
        if head is None or tail is None:
            return
        if not self._starred:
            self.literal = head
            self.quick = head.__eq__
        elif not self._middle and not tail:
            self.quick = lambda text: text.startswith(head)
        elif not self._middle and not head:
            self.quick = lambda text: text.endswith(tail)
        elif len(self._middle) == 1 and not head and not tail and (inner := self._middle[0].text):
            self.quick = lambda text: inner in text

    def matches(self, text: str, budget: Budget | None = None) -> bool:
        if self.quick:
            return self.quick(text)
        if not self._starred:
            return len(text) == self._head.width and self._head.is_at(text, 0)
        last = len(text) - self._tail.width
        return last >= 0 and self._tail.is_at(text, last) and 0 <= self._before_tail(text, 0, budget) <= last

    def _before_tail(self, text: str, start: int, budget: Budget | None) -> int:
        """Where the last star can begin at the earliest, in a match from `start`; or -1."""
        if not self._head.is_at(text, start):
            return -1
        position = start + self._head.width
        for segment in self._middle:
            position = segment.find(text, position, len(text), budget)
            if position < 0:
                return -1
            position += segment.width
        return position

    def _end_of_match(self, text: str, start: int, longest: bool, budget: Budget | None) -> int:
        position = self._before_tail(text, start, budget)
        if position < 0 or not self._starred:
            return position
        tail = self._tail
        position = (tail.find_last if longest else tail.find)(text, position, len(text), budget)
        return position + tail.width if position >= 0 else -1

    def prefix(self, text: str, longest: bool, budget: Budget | None = None) -> int:
        return self._end_of_match(text, 0, longest, budget)

    def suffix(self, text: str, longest: bool, budget: Budget | None = None) -> int:
        position = len(text) - self._tail.width
        if position < 0 or not self._tail.is_at(text, position):
            return -1
        if self._starred:
            for segment in reversed(self._middle):
                position = segment.find_last(text, 0, position, budget)
                if position < 0:
                    return -1
            position = (self._head.find if longest else self._head.find_last)(text, 0, position, budget)
        return len(text) - position if position >= 0 else -1

    def spans(self, text: str, budget: Budget | None = None) -> Iterator[tuple[int, int]]:
        position = 0
        while self.tokens:
            # If no match starts at the first place where the head fits, none starts later.
            start = self._head.find(text, position, len(text), budget)
            position = self._end_of_match(text, start, True, budget) if start >= 0 else -1
            if position < 0:
                return
            yield start, position
            if position >= len(text):
                return
