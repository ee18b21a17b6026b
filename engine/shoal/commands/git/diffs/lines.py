"""The lines that differ between two blobs. The search is shoal's one diff, with changes placed as git does."""

from __future__ import annotations

import io
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from shoal.kernel import Process
from shoal.text.diff import Change, find_changes
from shoal.text.diff_search import shared_length

Key = Callable[[bytes], bytes]
Lines = Sequence[bytes]
WHITESPACE_KEYS: dict[str, Key] = {
    "ignore-all-space": lambda line: line.translate(None, b" \t\r\n\f\v"),
    "ignore-space-change": lambda line: re.sub(rb"\s++", b" ", line.rstrip()),
    "ignore-space-at-eol": bytes.rstrip,
    "ignore-cr-at-eol": lambda line: line.removesuffix(b"\n").removesuffix(b"\r"),
}
_LINE_COST = 250  # with what the search keeps of it
_HORIZON = 200
_FURTHEST_SLIDE = 100


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000]


def lines_of(process: Process, data: bytes) -> list[bytes]:
    process.afford(3 * len(data) + 2 * _LINE_COST * data.count(b"\n"))
    source, lines = io.BytesIO(data), list[bytes]()
    while batch := source.readlines(1 << 18):
        process.tick()
        lines += batch
    return lines


def line_changes(
    process: Process, old: Lines, new: Lines, key: Key | None = None, algorithm: str = "", by_indent: bool = True
) -> list[Change]:
    if key is not None:
        compared = [key(line) for line in old], [key(line) for line in new]
    else:
        compared = list(old), list(new)
    if algorithm in ("patience", "histogram"):
        changes = list(_anchored(process, *compared))
    else:
        changes = find_changes(*compared, process.tick, _HORIZON, algorithm == "minimal")
    return _slid(process, changes, compared, (old, new)) if by_indent else changes


def _anchored(process: Process, old: Lines, new: Lines) -> Iterator[Change]:
    """Patience diff: lines that occur once on each side are matched first."""
    todo = [Change(0, len(old), 0, len(new))]
    while todo:
        process.tick()
        a, a_end, b, b_end = todo.pop()
        counts = Counter(old[a:a_end]), Counter(new[b:b_end])
        places = {line: y for y, line in enumerate(new[b:b_end], b) if counts[0][line] == counts[1][line] == 1}
        ends: list[int] = []
        links: dict[int, tuple[int, int]] = {}
        for x, line in enumerate(old[a:a_end], a):
            if (y := places.get(line)) is not None:
                length = bisect_left(ends, y)
                links[y], ends[length : length + 1] = (x, ends[length - 1] if length else -1), [y]
        if not ends:
            for change in find_changes(old[a:a_end], new[b:b_end], process.tick, _HORIZON):
                yield Change(change.old + a, change.old_end + a, change.new + b, change.new_end + b)
            continue
        y = ends[-1]
        while y >= 0:
            x, previous = links[y]
            todo += [Change(x + 1, a_end, y + 1, b_end)] if (x + 1, y + 1) != (a_end, b_end) else []
            a_end, b_end, y = x, y, previous
        todo.append(Change(a, a_end, b, b_end))


def _slid(
    process: Process, changes: list[Change], compared: tuple[Lines, Lines], shown: tuple[Lines, Lines]
) -> list[Change]:
    """A block that is only added or only removed can often be put in several places. It goes where it reads best."""
    result, floor = [], 0
    for number, change in enumerate(changes):
        process.tick()
        if change.old == change.old_end or change.new == change.new_end:
            side = int(change.old == change.old_end)
            lines, (start, end) = compared[side], change[2 * side : 2 * side + 2]
            ceiling = changes[number + 1].old - 1 if number + 1 < len(changes) else len(compared[0])
            down = shared_length(lines, start, lines, end, max(ceiling - change.old_end, 0))
            up, room = 0, min(change.old - floor, _FURTHEST_SLIDE)
            while up < room and lines[start - up - 1] == lines[end - up - 1]:
                up += 1
            shifts = range(down, max(-up, down - _FURTHEST_SLIDE, down - (end - start) - 1) - 1, -1)
            if len(shifts) > 1:
                best = min(shifts, key=lambda shift: _awkwardness(shown[side], start + shift, end + shift))
                change = Change(*(place + best for place in change))
        result.append(change)
        floor = change.old_end + 1
    return result


def _indent(line: bytes) -> int:
    return len(line[: min(len(line) - len(line.lstrip()), 200)].expandtabs())


def _cut(lines: Lines, at: int) -> tuple[int, int]:
    """How deep in the code a cut above a line is, and how badly it falls there."""
    above = next((n for n in range(min(at, 20)) if lines[at - n - 1].strip()), min(at, 20))
    below = next((n for n, line in enumerate(lines[at : at + 20]) if line.strip()), min(len(lines) - at, 20))
    if at + below >= len(lines):
        return -1, -above - below
    depth = _indent(lines[at + below])
    if above + below:
        return depth, -3 * above - 2 * below
    return depth, 2 if at and depth < _indent(lines[at - 1]) else 0


def _awkwardness(lines: Lines, start: int, end: int) -> tuple[int, int]:
    """A block should begin and end at the outermost level, and by choice after a blank line."""
    first, second = _cut(lines, start), _cut(lines, end)
    return first[0] + second[0], first[1] + second[1]
