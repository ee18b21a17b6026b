"""Finds the changes between two lists of lines.

This is Myers's algorithm in linear space. Many sets of changes are equally short, so the tie-breaks and the two
heuristics follow GNU diff, whose hunks are the ones that people expect.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import compress, count
from operator import ne
from typing import NamedTuple

_MOST_ROUNDS = 1024  # of one search, after which it settles for the best progress so far
_KEEP, _DROP, _DOUBTFUL = range(3)


class Change(NamedTuple):
    """The old lines from `old` to `old_end` become the new ones from `new` to `new_end`."""

    old: int
    old_end: int
    new: int
    new_end: int


def _common(left: Sequence[bytes], right: Sequence[bytes]) -> int:
    return next(compress(count(), map(ne, left, right)), min(len(left), len(right)))


def _settle_run(marks: list[int]) -> list[int]:
    """Lines that match very many others are dropped only if they lie scattered deep among lines that match none."""
    if marks.count(_DOUBTFUL) * 4 > len(marks):
        return [_KEEP if mark == _DOUBTFUL else mark for mark in marks]
    too_many = (1 << max((len(marks).bit_length() - 3) // 2, 0)) + 1
    start = 0
    for at, mark in enumerate([*marks, _DROP]):
        if mark != _DOUBTFUL:
            if at - start >= too_many:
                marks[start:at] = [_KEEP] * (at - start)
            start = at + 1
    for indexes in (range(len(marks)), range(len(marks) - 1, -1, -1)):
        in_a_row = 0
        for depth, at in enumerate(indexes):
            if in_a_row == 3 or (depth >= 8 and marks[at] == _DROP):
                break
            in_a_row = in_a_row + 1 if marks[at] == _DROP else 0
            marks[at] = marks[at] % _DOUBTFUL
    return marks


def _worth_comparing(lines: list[int], others: list[int]) -> list[int]:
    """The indexes of the lines that could anchor a match. Leaving out the rest makes the search far shorter."""
    counts, many = Counter(others), 5 << max((len(lines).bit_length() - 7) // 2, 0)
    marks = [_DROP if not (found := counts[line]) else _DOUBTFUL * (found > many) for line in lines]
    at = 0
    while at < len(marks):
        end = at + 1
        if marks[at] == _DROP:
            while end < len(marks) and marks[end]:
                end += 1
            while marks[end - 1] == _DOUBTFUL:
                end -= 1
            marks[at:end] = _settle_run(marks[at:end])
        else:
            marks[at] = _KEEP
        at = end
    return [at for at, mark in enumerate(marks) if not mark]


def _middle(old: list[int], new: list[int], box: Change, minimal: bool, tick: Callable[[], None]) -> tuple[int, int]:
    """A point on a shortest path through the box, found by searching from both corners."""
    left, right, top, bottom = box
    ahead, behind = {left - top: left}, {right - bottom: right}  # the furthest x on each diagonal x - y
    odd = (left - top - right + bottom) & 1

    def diagonals(centre: int, rounds: int) -> range:
        high, low = min(centre + rounds, right - top), max(centre - rounds, left - bottom)
        return range(high - (high - centre - rounds) % 2, low - 1, -2)

    for rounds in count(1):
        tick()
        for diagonal in diagonals(left - top, rounds):
            below, above = ahead.get(diagonal - 1, -1), ahead.get(diagonal + 1, -1)
            x = above if below < above else below + 1
            y = x - diagonal
            while x < right and y < bottom and old[x] == new[y]:
                x, y = x + 1, y + 1
            ahead[diagonal] = x
            if odd and behind.get(diagonal, x + 1) <= x:
                return x, y
        for diagonal in diagonals(right - bottom, rounds):
            below, above = behind.get(diagonal - 1, 1 << 60), behind.get(diagonal + 1, 1 << 60)
            x = below if below < above else above - 1
            y = x - diagonal
            while x > left and y > top and old[x - 1] == new[y - 1]:
                x, y = x - 1, y - 1
            behind[diagonal] = x
            if not odd and x <= ahead.get(diagonal, x - 1):
                return x, y
        if rounds >= _MOST_ROUNDS and not minimal:
            break
    return max(((x, x - diagonal) for diagonal, x in ahead.items() if x <= right and x - diagonal <= bottom), key=sum)


def _unmatched(old: list[int], new: list[int], minimal: bool, tick: Callable[[], None]) -> tuple[list[int], list[int]]:
    deleted: list[int] = []
    inserted: list[int] = []
    boxes = [Change(0, len(old), 0, len(new))]
    while boxes:
        left, right, top, bottom = boxes.pop()
        while left < right and top < bottom and old[left] == new[top]:
            left, top = left + 1, top + 1
        while left < right and top < bottom and old[right - 1] == new[bottom - 1]:
            right, bottom = right - 1, bottom - 1
        if left == right or top == bottom:
            deleted += range(left, right)
            inserted += range(top, bottom)
        else:
            x, y = _middle(old, new, Change(left, right, top, bottom), minimal, tick)
            boxes += Change(x, right, y, bottom), Change(left, x, top, y)
    return deleted, inserted


def _slide(lines: list[int], changed: list[bool], other: list[bool], tick: Callable[[], None]) -> None:
    """Move each run of changes so that it joins its neighbours, else faces a change opposite, else lies last.

    Both lists of flags end with a false one, which also serves as the flag before the first.
    """
    end = facing = 0  # `facing` is the place in the other file that corresponds to `end`
    while True:
        while end < len(lines) and not changed[end]:
            facing, end = other.index(False, facing) + 1, end + 1
        if end == len(lines):
            return
        start, end, facing = end, changed.index(False, end), other.index(False, facing)
        length = 0
        while length != end - start:
            tick()
            length = end - start
            while start and lines[start - 1] == lines[end - 1]:
                start, end = start - 1, end - 1
                changed[start], changed[end] = True, False
                while changed[start - 1]:
                    start -= 1
                facing = _previous_unchanged(other, facing)
            aligned = end if other[facing - 1] else len(lines)
            while end < len(lines) and lines[start] == lines[end]:
                changed[start], changed[end] = False, True
                start, end = start + 1, changed.index(False, end)
                passed, facing = facing, other.index(False, facing + 1)
                aligned = end if facing > passed + 1 else aligned
        while aligned < end:
            start, end = start - 1, end - 1
            changed[start], changed[end] = True, False
            facing = _previous_unchanged(other, facing)


def _previous_unchanged(changed: list[bool], at: int) -> int:
    at -= 1
    while changed[at]:
        at -= 1
    return at


def find_changes(
    old: list[bytes],
    new: list[bytes],
    tick: Callable[[], None],
    horizon: int = 0,
    minimal: bool = False,
    key: Callable[[bytes], bytes] | None = None,
) -> list[Change]:
    """Lines are equal if their keys are. Changes may slide `horizon` lines into the files' common start and end."""
    start = max(_common(old, new) - horizon, 0)
    tail = max(_common(old[start:][::-1], new[start:][::-1]) - horizon, 0)
    numbers: dict[bytes, int] = {}
    sides, flags, kept = [], [], []
    for lines in (old, new):
        tick()
        middle = lines[start : len(lines) - tail]
        sides.append([numbers.setdefault(line, len(numbers)) for line in (map(key, middle) if key else middle)])
    for side, other in (sides, sides[::-1]):
        tick()
        kept.append(list(range(len(side))) if minimal else _worth_comparing(side, other))
    compared = [[side[at] for at in indexes] for side, indexes in zip(sides, kept, strict=True)]
    for side, indexes, unmatched in zip(sides, kept, _unmatched(compared[0], compared[1], minimal, tick), strict=True):
        flags.append([True] * len(side) + [False])
        for at in set(indexes).difference(map(indexes.__getitem__, unmatched)):
            flags[-1][at] = False
    _slide(sides[0], flags[0], flags[1], tick)
    _slide(sides[1], flags[1], flags[0], tick)
    changes, x, y = [], 0, 0
    while x < len(flags[0]):
        x_end, y_end = flags[0].index(False, x), flags[1].index(False, y)
        if x_end > x or y_end > y:
            changes.append(Change(start + x, start + x_end, start + y, start + y_end))
        x, y = x_end + 1, y_end + 1
    return changes
