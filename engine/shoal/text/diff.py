"""Which lines differ between two texts.

There are often several equally short answers. The choice among them follows what `diff` is seen to print.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress, count, repeat
from math import isqrt, log
from typing import NamedTuple, TypeVar

from shoal.text.diff_search import Spend, find_matches, shared_length
from shoal.text.pacing import batches

T = TypeVar("T")
_BLOCK = 1 << 14  # lines between ticks


class Change(NamedTuple):
    """The lines `old:old_end` give way to `new:new_end`."""

    old: int
    old_end: int
    new: int
    new_end: int


class Effort:
    """Steps of search that may yet be taken. Once they are gone, what is still unsolved is replaced whole."""

    def __init__(self, steps: int) -> None:
        self.steps = steps


def find_changes(
    old: Sequence[bytes],
    new: Sequence[bytes],
    tick: Callable[[], None] = lambda: None,
    horizon: int = 0,
    minimal: bool = False,
    key: Callable[[bytes], bytes] | None = None,
    effort: Effort | None = None,
) -> list[Change]:
    """The changes, in order, with at least one line in common between any two.

    horizon:  how far a change may be moved into the lines with which both texts begin and end.
    minimal:  find the fewest changed lines, however long it takes.
    key:      lines are alike if this gives the same for them.
    """

    def spend(steps: int) -> bool:
        tick()
        if effort is None:
            return True
        effort.steps -= steps
        return effort.steps > 0

    shorter = min(len(old), len(new))
    head = shared_length(old, 0, new, 0, shorter)
    tail = shared_length(old[::-1], 0, new[::-1], 0, shorter - head)
    head, tail = max(head - horizon, 0), max(tail - horizon, 0)
    numbers: dict[bytes, int] = {}
    fresh = count()
    left, right = (_numbered(lines[head : len(lines) - tail], numbers, fresh, key, tick) for lines in (old, new))
    left_kept, right_kept = _candidates(left, right, minimal, tick), _candidates(right, left, minimal, tick)
    matches = find_matches([left[at] for at in left_kept], [right[at] for at in right_kept], spend, minimal)
    deleted = _runs(left_kept, [(match.old, match.length) for match in matches], len(left), tick)
    inserted = _runs(right_kept, [(match.new, match.length) for match in matches], len(right), tick)
    deleted = _placed(left, deleted, inserted, spend)
    inserted = _placed(right, inserted, deleted, spend)
    return list(_paired(deleted, inserted, head))


def _ticking(items: Iterable[T], tick: Callable[[], None]) -> Iterator[T]:
    return chain.from_iterable(batches(tick, items))


def _numbered(
    lines: Sequence[bytes],
    numbers: dict[bytes, int],
    fresh: Iterator[int],
    key: Callable[[bytes], bytes] | None,
    tick: Callable[[], None],
) -> list[int]:
    numbered: list[int] = []
    for start in range(0, len(lines), _BLOCK):
        tick()
        block = lines[start : start + _BLOCK]
        numbered += map(numbers.setdefault, map(key, block) if key else block, fresh)
    return numbered


def _candidates(lines: list[int], others: list[int], minimal: bool, tick: Callable[[], None]) -> list[int]:
    """The places of the lines that are worth a search.

    A line that the other side lacks cannot be common to both. Nor is it any help to a reader when a rewritten passage
    is cut up at each blank line or lone brace that happens to have a twin, so those are left out with it.
    """
    if minimal:
        return list(range(len(lines)))
    tick()
    # The thresholds here and in `_rewritten` were fitted to the output of `diff`.
    commonplace = 5 * 2 ** max(int(log(len(lines) + 1, 4)) - 3, 0)
    counts = Counter(_ticking(others, tick))
    kinds = dict.fromkeys(_ticking(counts, tick), "=")
    if len(others) - len(counts) >= commonplace:
        kinds.update(zip(compress(counts, map(commonplace.__lt__, _ticking(counts.values(), tick))), repeat(".")))
    # One character a line: "x" has no twin, "." has very many, and "=" has few enough to be a landmark.
    sketch = "".join(map(kinds.get, _ticking(lines, tick), repeat("x")))
    tick()
    sketch = re.sub(r"x[x.]{5,}x", lambda passage: _rewritten(passage[0]), sketch)
    return list(compress(range(len(lines)), _ticking(sketch.encode().replace(b"x", b"\0"), tick)))


def _rewritten(passage: str) -> str:
    """If a passage is mostly new, cross out the short islands between its first and last solid stretches."""
    first, last = passage.find("xxx"), passage.rfind("xxx")
    if first == last or passage.count(".") * 4 > len(passage):
        return passage
    longest = isqrt(len(passage)) // 2
    islands = ("x" * len(island) if len(island) <= longest else island for island in passage[first:last].split("x"))
    return passage[:first] + "x".join(islands) + passage[last:]


# The changed lines of one side. Each run is keyed by the number of common lines before it, and the value is its length.
# So runs with the same key on the two sides make one replacement, and moving a run only changes its key.
_Runs = dict[int, int]


def _runs(kept: list[int], matches: list[tuple[int, int]], size: int, tick: Callable[[], None]) -> _Runs:
    """All but the `matches`, which are a start and a length in `kept`."""
    runs: _Runs = {}
    common = expected = 0
    for start, length in matches:
        while length:
            # `kept[at] - at` grows at each line that was left out, so a search finds the end of a stretch with none.
            first = kept[start]
            whole = (
                bisect_right(range(start, start + length), first - start, key=lambda at: kept[at] - at)
                if length > 1
                else 1
            )
            if first > expected:
                runs[common] = first - expected
            common, expected, start, length = common + whole, first + whole, start + whole, length - whole
            tick()
    if size > expected:
        runs[common] = size - expected
    return runs


def _placed(lines: list[int], runs: _Runs, opposite: _Runs, spend: Spend) -> _Runs:
    """Choose a place for each run that has several, as one does when its first line is the same as the line after it.

    Runs that can touch become one. A run then takes the last place at which it faces one of `opposite`, or failing
    that the last of all.
    """
    backwards, common = lines[::-1], len(lines) - sum(runs.values())
    waiting = list(reversed(runs.items()))
    placed: list[tuple[int, int]] = []
    changed_before = 0
    while waiting:
        place, length = waiting.pop()
        start = place + changed_before
        end = start + length
        room_above = place - (placed[-1][0] if placed else 0)
        room_below = (waiting[-1][0] if waiting else common) - place
        up = down = 0
        if spend(1):
            up = shared_length(backwards, len(lines) - start, backwards, len(lines) - end, room_above)
            down = shared_length(lines, start, lines, end, room_below)
            spend((up + down) // 16)
        if placed and up == room_above:
            place, joined = placed.pop()
            changed_before -= joined
            waiting.append((place, length + joined))
        elif waiting and down == room_below:
            place, joined = waiting.pop()
            waiting.append((place, length + joined))
        else:
            choices = range(place + down, place - up - 1, -1)
            placed.append((next(filter(opposite.__contains__, choices), choices[0]), length))
            changed_before += length
    return dict(placed)


def _paired(deleted: _Runs, inserted: _Runs, first_line: int) -> Iterator[Change]:
    old_shift = new_shift = first_line
    for place in sorted(deleted.keys() | inserted.keys()):
        old, new = place + old_shift, place + new_shift
        old_shift += deleted.get(place, 0)
        new_shift += inserted.get(place, 0)
        yield Change(old, place + old_shift, new, place + new_shift)
