"""Matches any shell pattern, extglob's groups included, without backtracking.

A set of positions in the text is the bits of one integer, and each token turns the set of places where it may
start into the set of places where it may end.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from shoal.text.budget import Budget
from shoal.text.caches import compile_regex
from shoal.text.glob_syntax import Glob, Group, OneOf, Token


class ExtendedGlob(Glob):
    """The general matcher; `SegmentedGlob` is the quick one."""

    def __init__(self, tokens: list[Token], ignore_case: bool) -> None:
        super().__init__(tokens)
        self._ignore_case = ignore_case
        self._reversed = _reverse(tokens)

    def prefix(self, text: str, longest: bool, budget: Budget | None = None) -> int:
        return _pick(_Subject(text, self._ignore_case, budget).advance(self.tokens, 1), longest)

    def matches_hidden(self, text: str, budget: Budget | None = None) -> bool:
        """For a file's name whose leading dot only a literal dot may match."""
        subject = _Subject(text, self._ignore_case, budget)
        subject.wild_starts = ~1
        return subject.advance(self.tokens, 1) >> len(text) == 1

    def suffix(self, text: str, longest: bool, budget: Budget | None = None) -> int:
        return _pick(_Subject(text[::-1], self._ignore_case, budget).advance(self._reversed, 1), longest)

    def spans(self, text: str, budget: Budget | None = None) -> Iterator[tuple[int, int]]:
        forwards = _Subject(text, self._ignore_case, budget)
        backwards = _Subject(text[::-1], self._ignore_case, budget)
        starts = format(backwards.advance(self._reversed, backwards.everywhere), f"0{len(text) + 1}b")
        position = 0
        while (start := starts.find("1", position, len(text) or 1)) >= 0:
            end = _pick(forwards.advance(self.tokens, 1 << start), True)
            yield start, end
            position = max(end, start + 1)


def _pick(positions: int, last: bool) -> int:
    return (positions if last else positions & -positions).bit_length() - 1


def _reverse(tokens: list[Token]) -> list[Token]:
    result: list[Token] = []
    for token in reversed(tokens):
        if isinstance(token, Group):
            token = Group(token.kind, [_reverse(alternative) for alternative in token.alternatives])
        result.append(token[::-1] if isinstance(token, str) else token)
    return result


class _Subject:
    """One text, with the places where each character test holds in it."""

    wild_starts = -1  # where a wildcard may begin

    def __init__(self, text: str, ignore_case: bool, budget: Budget | None) -> None:
        if budget is not None:
            budget.afford(4 * len(text))
        self.everywhere = (2 << len(text)) - 1
        self._backwards = text[::-1]
        self._alphabet = set(text)
        self._ignore_case = ignore_case
        self._process = budget
        self._masks: dict[str | OneOf, int] = {}

    def _mask(self, test: str | OneOf) -> int:
        mask = self._masks.get(test)
        if mask is None:
            if self._process is not None:
                self._process.afford(len(self._backwards) * (len(self._masks) + 16) // 8)
            if isinstance(test, OneOf):
                holds = compile_regex(test.regex, re.S | re.I if self._ignore_case else re.S).match
                digits = {ord(char): "01"[bool(holds(char))] for char in self._alphabet}
            elif self._ignore_case:
                digits = {ord(char): "01"[char.lower() == test.lower()] for char in self._alphabet}
            else:
                digits = {ord(char): "01"[char == test] for char in self._alphabet}
            mask = self._masks[test] = int(self._backwards.translate(digits) or "0", 2)
        return mask

    def _tick(self) -> None:
        if self._process is not None:
            self._process.tick()

    def advance(self, tokens: list[Token], positions: int) -> int:
        for token in tokens:
            self._tick()
            if not (isinstance(token, str) or (isinstance(token, Group) and token.kind != "!")):
                positions &= self.wild_starts
            if not positions:
                break
            if token is None:
                positions = self.everywhere & -(positions & -positions)
            elif isinstance(token, Group):
                positions = self._group(token, positions)
            else:
                for test in token if isinstance(token, str) else [token]:
                    self._tick()
                    positions = (positions & self._mask(test)) << 1
        return positions

    def _once(self, group: Group, positions: int) -> int:
        ends = 0
        for alternative in group.alternatives:
            ends |= self.advance(alternative, positions)
        return ends

    def _group(self, group: Group, positions: int) -> int:
        ends = positions if group.kind in "?*" else 0
        if group.kind in "?@":
            return ends | self._once(group, positions)
        while positions:
            self._tick()
            if group.kind == "!":
                start = positions & -positions
                ends |= self.everywhere & -start & ~self._once(group, start)
                positions ^= start
            else:
                positions = self._once(group, positions) & ~ends
                ends |= positions
        return ends
