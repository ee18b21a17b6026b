"""Finds where hunks belong in a file that may have moved on, and applies them."""

from collections.abc import Callable, Iterator
from itertools import chain, takewhile, zip_longest

from shoal.commands.compare.patch_file import Hunk
from shoal.text.pacing import squeezed


def _squeezed(line: bytes) -> bytes:
    """Only spaces and tabs are blank here, so that a carriage return still counts."""
    return squeezed(line.removesuffix(b"\n").replace(b"\t", b" ").rstrip(b" "))


def context_of(hunk: Hunk) -> tuple[int, int]:
    """How many unchanged lines it has at its start, and at its end."""
    before, after = (
        len(list(takewhile(lambda line: line[0] == b" ", lines))) for lines in (hunk.lines, hunk.lines[::-1])
    )
    return before, after


class Target:
    """A file's lines, and the result so far. Hunks must come in order."""

    def __init__(self, lines: list[bytes], ignore_whitespace: bool, tick: Callable[[], None]) -> None:
        self.lines, self.loose, self.tick = lines, ignore_whitespace, tick
        self.compared = [] if ignore_whitespace else lines
        while len(self.compared) < len(lines):
            tick()
            self.compared += map(_squeezed, lines[len(self.compared) : len(self.compared) + 4096])
        self.output: list[bytes] = []
        self.copied = 0  # lines before this are settled
        self.offset = 0  # of the last hunk from where it said it was

    def _candidates(self, hunk: Hunk, length: int, skip_first: int, skip_last: int) -> Iterator[int]:
        last = len(self.lines) - length + max(skip_last, 0)
        first = max(self.copied - context_of(hunk)[0], 0)
        # Less context at one end than the other means that the hunk was at that end of the file.
        if skip_first < 0 and hunk.old_start <= 0:
            return iter([0] if first == 0 and (skip_last >= 0 or last == 0) else [])
        if skip_last < 0:
            return iter([last] if last >= first else [])
        guess = max(first, min(hunk.old_start + self.offset, last))
        outward = zip_longest(range(guess + 1, last + 1), range(guess - 1, first - 1, -1))
        return (at for at in chain(([guess] if guess <= last else []), chain.from_iterable(outward)) if at is not None)

    def locate(self, hunk: Hunk, fuzz: int) -> int | None:
        """Where the hunk's first line is, if `fuzz` lines of context at each end may differ."""
        expected = hunk.side(b"+")
        if not expected:
            return max(self.copied, min(hunk.old_start + self.offset, len(self.lines)))
        before, after = context_of(hunk)
        skip_first, skip_last = fuzz + before - max(before, after), fuzz + after - max(before, after)
        start, end = max(skip_first, 0), len(expected) - max(skip_last, 0)
        wanted = list(map(_squeezed, expected[start:end])) if self.loose else expected[start:end]
        for at in self._candidates(hunk, len(expected), skip_first, skip_last):
            self.tick()
            if self.compared[at + start : at + start + 1] == wanted[:1] or not wanted:
                if self.compared[at + start : at + end] == wanted:
                    return at
        return None

    def apply(self, hunk: Hunk, at: int) -> None:
        self.offset = at - hunk.old_start
        for mark, text in hunk.lines:
            if mark != b" ":
                self.output += self.lines[self.copied : at]
                self.output += [text] if mark == b"+" else []
                self.copied = max(self.copied, at + (mark == b"-"))
            at += mark != b"+"

    def result(self) -> bytes:
        lines = self.output + self.lines[self.copied :]
        return b"".join([line if line[-1:] == b"\n" else line + b"\n" for line in lines[:-1]] + lines[-1:])
