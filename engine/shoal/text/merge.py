"""The three-way merge of lines."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from shoal.text.diff import Change

Lines = Sequence[bytes]
Differ = Callable[[Lines, Lines], list[Change]]
_NEAR = 3  # conflicts with no more lines than this between them read better as one


class Region(NamedTuple):
    """A stretch of the three texts. `taken` is "same", "ours", "theirs" or "both", or "" for a conflict."""

    taken: str
    base: Lines
    ours: Lines
    theirs: Lines

    @property
    def merged(self) -> Lines:
        return self.theirs if self.taken == "theirs" else self.ours


def regions(base: Lines, ours: Lines, theirs: Lines, differ: Differ) -> Iterator[Region]:
    """Changes of the two sides that overlap or touch make one region."""
    sides = ours, theirs
    changes = sorted((change, side) for side in (0, 1) for change in differ(base, sides[side]))
    shifts, at, number = [0, 0], 0, 0  # a side's shift is how much longer than the base it is so far

    def same(end: int) -> Region:
        return Region("same", base[at:end], *(sides[n][at + shifts[n] : end + shifts[n]] for n in (0, 1)))

    while number < len(changes):
        start = end = changes[number][0].old
        if start > at:
            yield same(start)
        starts, touched = [start + shift for shift in shifts], set()
        while number < len(changes) and changes[number][0].old <= end:
            change, side = changes[number]
            end, shifts[side], number = max(end, change.old_end), change.new_end - change.old_end, number + 1
            touched.add(side)
        mine, yours = (sides[n][starts[n] : end + shifts[n]] for n in (0, 1))
        taken = "ours" if touched == {0} else "theirs" if touched == {1} else "both" if mine == yours else ""
        yield Region(taken, base[start:end], mine, yours)
        at = end
    if at < len(base):
        yield same(len(base))


def narrowed(found: Iterator[Region], differ: Differ, is_filler: Callable[[Lines], bool] | None = None) -> list[Region]:
    """With what both sides agree on taken out of the conflicts, and then near ones joined. They lose their base."""
    result: list[Region] = []

    def add(taken: str, ours: Lines, theirs: Lines) -> None:
        if result and taken == result[-1].taken == "same":
            last = result.pop()
            ours, theirs = [*last.ours, *ours], [*last.theirs, *theirs]
        gap = result[-1] if not taken and len(result) > 1 and not result[-2].taken else None
        if gap and gap.taken == "same" and (len(gap.ours) <= _NEAR or (is_filler and is_filler(gap.ours))):
            result.pop()
            for lines, more in zip(result[-1][2:], ([*gap.ours, *ours], [*gap.theirs, *theirs]), strict=True):
                assert isinstance(lines, list)
                lines += more
        elif ours or theirs:
            result.append(Region(taken, (), list(ours), list(theirs)))
        elif taken != "same":
            result.append(Region(taken, (), (), ()))

    for taken, _, ours, theirs in found:
        if taken or not ours or not theirs:
            add("same" if taken == "both" else taken, ours, theirs)
            continue
        at = 0
        for change in differ(ours, theirs):
            add("same", ours[at : change.old], ours[at : change.old])
            add("", ours[change.old : change.old_end], theirs[change.new : change.new_end])
            at = change.old_end
        add("same", ours[at:], ours[at:])
    return result


def trimmed(found: Iterator[Region]) -> Iterator[Region]:
    """With only the lines that both sides begin or end with taken out of each conflict."""
    for region in found:
        taken, base, ours, theirs = region
        if taken:
            yield region
            continue
        most = min(len(ours), len(theirs))
        head = next((n for n in range(most) if ours[n] != theirs[n]), most)
        tail = next((n for n in range(most - head) if ours[-1 - n] != theirs[-1 - n]), most - head)
        yield Region("same", (), ours[:head], ours[:head])
        yield Region("", base, ours[head : len(ours) - tail], theirs[head : len(theirs) - tail])
        yield Region("same", (), ours[len(ours) - tail :], ours[len(ours) - tail :])


def _ended(lines: Lines, newline: bytes) -> Lines:
    return [*lines, newline] if lines and not lines[-1].endswith(b"\n") else lines


def marked(
    region: Region, ours: bytes, base: bytes | None, theirs: bytes, width: int = 7, newline: bytes = b"\n"
) -> Iterator[bytes]:
    """A conflict between its markers, with these labels. The base is shown if it has one."""
    parts = [(b"<", ours, region.ours), (b"|", base, region.base), (b"=", b"", region.theirs), (b">", theirs, ())]
    for sign, label, lines in parts:
        if label is not None:
            yield sign * width + (b" " + label if label else b"") + newline
            yield from _ended(lines, newline)


def united(region: Region, newline: bytes = b"\n") -> Lines:
    """Both sides of a conflict, with no markers."""
    return [*_ended(region.ours, newline), *region.theirs]
