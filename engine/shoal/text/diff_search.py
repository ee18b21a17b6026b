"""Finds what two lists of numbers have in common.

The search is the linear-space one of Myers, "An O(ND) Difference Algorithm and Its Variations" (1986), section 4b.
Its time grows with the square of the edits, so where they are many it settles for an answer that may not be the best.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

# The steps after which a region's best answer is given up: enough for about 2,000 edits.
_EXACT_STEPS = 1_000_000
# A region that is too hard is cut piece by piece, in about this many steps in all, or in linear time if it is huge.
_ROUGH_STEPS = 2_000_000
_FEWEST_STEPS = 100

# It is told of the steps that were taken, and says whether more may be.
Spend = Callable[[int], bool]


class Match(NamedTuple):
    old: int
    new: int
    length: int


class _Region(NamedTuple):
    old: int
    old_end: int
    new: int
    new_end: int
    rough: bool = False  # it is what remains of one that was too hard


def shared_length(one: Sequence[object], start: int, other: Sequence[object], other_start: int, most: int) -> int:
    """For how many items the two agree from there on. Slices are compared, since that is far quicker than a loop."""
    length, stride = 0, 1
    while stride := min(stride, most - length):
        here, there = start + length, other_start + length
        if one[here : here + stride] == other[there : there + stride]:
            length, stride = length + stride, stride * 2
        else:
            most, stride = length + stride - 1, stride // 2
    return length


class _Front:
    """The furthest that one corner's paths get with so many edits: an `x` for each diagonal `x - y`."""

    def __init__(self, old: list[int], new: list[int], x: int, y: int, width: int, height: int) -> None:
        self.old, self.new, self.x, self.y, self.x_end, self.y_end = old, new, x, y, x + width, y + height
        self.width, self.height = width, height
        self.edits = 0
        self.diagonals = range(x - y, x - y + 1)
        self.reach = [x]

    def advance(self) -> int:
        """Allow one more edit, and return the steps that it took."""
        old, new, x_end, y_end, before = self.old, self.new, self.x_end, self.y_end, self.reach
        self.edits += 1
        lowest, highest = self.diagonals[0] - 1, self.diagonals[-1] + 1
        after_insertion, after_deletion = [*before, -1], [-2, *before]
        if self.edits > self.height:
            lowest += 2
            del after_insertion[0], after_deletion[0]
        if self.edits > self.width:
            highest -= 2
        self.diagonals = range(lowest, highest + 1, 2)
        self.reach = reach = []
        steps = len(self.diagonals) + 4
        for diagonal, x, left in zip(self.diagonals, after_insertion, after_deletion, strict=False):
            if left >= x:
                x = left + 1
            y = x - diagonal
            if x < x_end and y < y_end and old[x] == new[y]:
                x, y = x + 1, y + 1
                if x < x_end and y < y_end and old[x] == new[y]:
                    length = shared_length(old, x, new, y, min(x_end - x, y_end - y))
                    x += length
                    steps += 4 + length // 16
            reach.append(x)
        return steps

    def furthest(self) -> tuple[int, int]:
        points = zip(self.reach, self.diagonals, strict=True)
        return max(((min(x, self.x_end), min(x - diagonal, self.y_end)) for x, diagonal in points), key=sum)


class _Search:
    def __init__(self, old: list[int], new: list[int], spend: Spend, minimal: bool) -> None:
        self.old, self.new, self.spend, self.minimal = old, new, spend, minimal
        self.old_reversed, self.new_reversed = old[::-1], new[::-1]
        self.rough_steps = max(min((_ROUGH_STEPS // (len(old) + len(new) + 1)) ** 2, _EXACT_STEPS // 16), _FEWEST_STEPS)

    def matches(self) -> Iterator[Match]:
        old, new = self.old, self.new
        todo = [_Region(0, len(old), 0, len(new))]
        while todo:
            x, x_end, y, y_end, rough = todo.pop()
            if length := shared_length(old, x, new, y, min(x_end - x, y_end - y)):
                yield Match(x, y, length)
                x, y = x + length, y + length
            most = min(x_end - x, y_end - y)
            if length := shared_length(self.old_reversed, len(old) - x_end, self.new_reversed, len(new) - y_end, most):
                x_end, y_end = x_end - length, y_end - length
                yield Match(x_end, y_end, length)
            if self.spend(10) and x < x_end and y < y_end:
                todo += reversed(self._split(_Region(x, x_end, y, y_end, rough)))

    def _split(self, region: _Region) -> list[_Region]:
        """Smaller regions, for one whose first items differ and whose last do too. Empty if the work must stop."""
        x, x_end, y, y_end, rough = region
        width, height = x_end - x, y_end - y
        forward = _Front(self.old, self.new, x, y, width, height)
        backward = _Front(
            self.old_reversed, self.new_reversed, len(self.old) - x_end, len(self.new) - y_end, width, height
        )
        steps_left = self.rough_steps if rough else _EXACT_STEPS
        while steps_left > 0 or self.minimal:
            front = forward if forward.edits <= backward.edits else backward
            steps = front.advance()
            steps_left -= steps
            if not self.spend(steps):
                return []
            if (forward.edits + backward.edits + width + height) % 2 == 0 and (cut := self._meeting(forward, backward)):
                return _between(region, [cut], rough=False)
        if not rough and (landmarks := self._landmarks(region)):
            return _between(region, landmarks, rough=True)
        return _between(region, [forward.furthest()], rough=True)

    def _meeting(self, forward: _Front, backward: _Front) -> tuple[int, int] | None:
        """A point on a shortest path, if the fronts have passed each other on some diagonal."""
        size, skew = len(self.old), len(self.old) - len(self.new)
        if max(forward.reach) + max(backward.reach) < size:
            return None
        lowest = max(forward.diagonals[0], skew - backward.diagonals[-1])
        highest = min(forward.diagonals[-1], skew - backward.diagonals[0])
        # Any meeting would do. This order, with the point of the front that moved last, gives what `diff` prints.
        for diagonal in range(highest, lowest - 1, -2):
            ahead = forward.reach[forward.diagonals.index(diagonal)]
            behind = size - backward.reach[backward.diagonals.index(skew - diagonal)]
            if ahead >= behind:
                x = ahead if forward.edits > backward.edits else behind
                return x, x - diagonal
        return None

    def _landmarks(self, region: _Region) -> list[tuple[int, int]]:
        """The longest chain, in order on both sides, of items that occur once on each: a patience sort."""
        old, new = self.old[region.old : region.old_end], self.new[region.new : region.new_end]
        self.spend(len(old) + len(new))
        in_old, in_new = Counter(old), Counter(new)
        places = {item: y for y, item in enumerate(new, region.new) if in_new[item] == 1 and in_old[item] == 1}
        ends: list[int] = []  # the lowest `y` at which a chain of each length ends
        links: dict[int, tuple[int, int]] = {}  # from a `y` to its `x`, and the `y` before it in its chain
        for x, item in enumerate(old, region.old):
            if (y := places.get(item)) is not None:
                length = bisect_left(ends, y)
                links[y] = x, ends[length - 1] if length else -1
                ends[length : length + 1] = [y]
                self.spend(1)
        chain, y = [], ends[-1] if ends else -1
        while y >= 0:
            x, previous = links[y]
            chain.append((x, y))
            y = previous
        return chain[::-1]


def _between(region: _Region, cuts: list[tuple[int, int]], rough: bool) -> list[_Region]:
    corners = [(region.old, region.new), *cuts, (region.old_end, region.new_end)]
    return [_Region(x, x_end, y, y_end, rough) for (x, y), (x_end, y_end) in pairwise(corners)]


def find_matches(old: list[int], new: list[int], spend: Spend, minimal: bool) -> list[Match]:
    """A common subsequence, in order. It is a longest one unless the edits are many, or `spend` says to stop."""
    return sorted(_Search(old, new, spend, minimal).matches())
