"""ed's lines, with their marks and the last change."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from shoal.kernel import Process
from shoal.text.pacing import paced

_LINE_COST = 80


class Mistake(Exception):
    """What ed answers with a question mark. The message is what `h` explains."""


class Line:
    """A mark stays with this object, wherever it moves. It is `pending` while a `g` has yet to reach it."""

    __slots__ = ("pending", "text")

    def __init__(self, text: str) -> None:
        self.text, self.pending = text, False


class _Splice(NamedTuple):
    start: int
    added: int
    removed: list[Line]


class Buffer:
    """Addresses count from 1. Lines are charged when they are made, and released when no undo could restore them."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self.lines: list[Line] = []
        self.current = 0
        self.modified = False
        self.marks: dict[str, Line] = {}
        self._splices: list[_Splice] = []
        self._before: tuple[int, bool] | None = None
        self._held_for_undo = 0
        self._first_pending = 0  # no pending line is above this index

    def __len__(self) -> int:
        return len(self.lines)

    def texts(self, first: int, last: int) -> Iterable[str]:
        return (line.text for line in paced(self._process, self.lines[max(first, 1) - 1 : last]))

    def begin_change(self) -> None:
        """What follows is undone as one."""
        self._process.release(self._held_for_undo)
        self._splices, self._held_for_undo, self._before = [], 0, (self.current, self.modified)

    def forget_change(self) -> None:
        self.begin_change()
        self._before = None

    def replace(self, start: int, stop: int, texts: Iterable[str]) -> int:
        """Put new lines in place of those from index `start` up to `stop`. Returns how many."""
        new = []
        for text in texts:
            self._process.tick()
            self._process.reserve(_LINE_COST + text.__sizeof__())
            new.append(Line(text))
        self._held_for_undo += self._cost(self.lines[start:stop])
        self._splice(start, stop, new)
        return len(new)

    def _cost(self, lines: list[Line]) -> int:
        return sum(_LINE_COST + line.text.__sizeof__() for line in paced(self._process, lines))

    def move(self, first: int, last: int, after: int) -> None:
        moved = self.lines[first - 1 : last]
        for line in paced(self._process, moved):
            line.pending = False
        self._splice(first - 1, last, [])
        at = after - len(moved) if after >= last else after
        self._splice(at, at, moved)
        self.current = at + len(moved)

    def _splice(self, start: int, stop: int, new: list[Line]) -> None:
        if start == stop and not new:
            return
        cost = 200 + 8 * (stop - start)
        self._process.reserve(cost)
        self._held_for_undo += cost
        self._splices.append(_Splice(start, len(new), self.lines[start:stop]))
        self.lines[start:stop] = new
        self.modified = True
        if start < self._first_pending:
            self._first_pending = max(start, self._first_pending + start - stop) + len(new)

    def undo(self) -> None:
        if self._before is None or not self._splices:
            raise Mistake("Nothing to undo")
        splices, (current, modified) = self._splices, self._before
        self._splices, self._held_for_undo, self._before = [], 0, (self.current, self.modified)
        for start, added, removed in reversed(splices):
            self._process.tick()
            self._splice(start, start + added, removed)
        self.current, self.modified = current, modified

    def address_of(self, mark: str) -> int:
        try:
            return self.lines.index(self.marks[mark]) + 1
        except (KeyError, ValueError):
            raise Mistake("Invalid address") from None

    def select(self, chosen: Iterable[bool]) -> None:
        for line, pending in zip(paced(self._process, self.lines), chosen, strict=True):
            line.pending = pending
        self._first_pending = 0

    def next_pending(self) -> int | None:
        while self._first_pending < len(self.lines):
            self._process.tick()
            line = self.lines[self._first_pending]
            self._first_pending += 1
            if line.pending:
                line.pending = False
                return self._first_pending
        return None
