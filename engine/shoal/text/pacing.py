"""Long work in short steps. One call into C holds every thread of the host until it returns, and sees no deadline."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from types import FrameType
from typing import Any, AnyStr, TypeVar

from shoal.text.budget import Budget

T = TypeVar("T")
SLICE = 1 << 18
"""The length of text on which any one linear operation is brief."""
PIECE_COST = 64
"""About what Python spends on a string in a list, beyond its characters."""
_BATCH = 2048
_SORTED_AT_ONCE = 1 << 17
_INTERRUPTIBLE = ("re", "regex", "functools", "yaml", "shoal", "shoal_grammar")


def batches(tick: Callable[[], None], items: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, _BATCH)):
        tick()
        yield batch


def paced(budget: Budget | None, items: Iterable[T], cost: int = 0) -> Iterator[T]:
    """The same items, with ticks among them, even if C consumes them. `cost` is the memory that is kept for each."""

    def charged(budget: Budget) -> Iterator[list[T]]:
        count = 0
        for batch in batches(budget.tick, items):
            count += len(batch)
            budget.afford(count * cost)
            yield batch

    return iter(items) if budget is None else chain.from_iterable(charged(budget))


def slices(budget: Budget | None, text: AnyStr) -> Iterator[AnyStr]:
    for start in range(0, len(text), SLICE):
        if budget is not None:
            budget.tick()
        yield text[start : start + SLICE]


def mapped(budget: Budget | None, text: AnyStr, change: Callable[[AnyStr], AnyStr]) -> AnyStr:
    """`change(text)`, for a change that takes each character by itself."""
    return change(text) if len(text) <= SLICE else text[:0].join(map(change, slices(budget, text)))


def squeezed(text: bytes) -> bytes:
    """With one space for each run of them, and no list of the words made on the way."""
    while b"  " in text:
        text = text.replace(b"  ", b" ")
    return text


def find_all(budget: Budget, pattern: re.Pattern[AnyStr], text: AnyStr) -> list[AnyStr]:
    """As `pattern.findall(text)`, for a pattern with one group at most."""
    if len(text) <= SLICE:
        return pattern.findall(text)
    return list(paced(budget, (found[pattern.groups] for found in pattern.finditer(text)), PIECE_COST))


def split_by(budget: Budget, pattern: re.Pattern[AnyStr], text: AnyStr, most: int = 0) -> list[AnyStr]:
    """As `pattern.split(text, most)`, for a pattern without groups."""
    if len(text) <= SLICE:
        return pattern.split(text, most)
    pieces, end = [], 0
    for found in paced(budget, islice(pattern.finditer(text), most or None), PIECE_COST):
        pieces.append(text[end : found.start()])
        end = found.end()
    pieces.append(text[end:])
    return pieces


def split(budget: Budget, text: AnyStr, separator: AnyStr) -> list[AnyStr]:
    """As `text.split(separator)`, if that fits in memory."""
    if len(text) <= SLICE:
        return text.split(separator)
    budget.afford(2 * text.__sizeof__() + PIECE_COST * text.count(separator))
    pieces: list[AnyStr] = []
    start, width = 0, SLICE + len(separator)
    while start + width < len(text):
        budget.tick()
        whole = text[start : start + width].split(separator)
        rest = whole.pop()
        pieces += whole
        # What is left over is looked at again, and a piece longer than the slice needs a wider one.
        start, width = (start + width - len(rest), SLICE + len(separator)) if whole else (start, 2 * width)
    pieces += text[start:].split(separator)
    return pieces


def ordered(
    budget: Budget, items: list[T], key: Callable[[T], Any] | None = None, reverse: bool = False, weight: int = 1
) -> list[T]:
    """As `sorted`. `weight` is what a comparison costs, beside one of two strings.

    A long list is sorted in runs, which are then merged a range of values at a time.
    """
    size = _SORTED_AT_ONCE // weight
    budget.tick()
    if len(items) <= size:
        return sorted(items, key=key, reverse=reverse)  # type: ignore[arg-type, type-var]
    from bisect import bisect_left, bisect_right  # which every start would otherwise load

    if reverse:
        return ordered(budget, items[::-1], key, weight=weight)[::-1]
    runs = [ordered(budget, items[at : at + size], key, weight=weight) for at in range(0, len(items), size)]
    samples = ordered(budget, [item for run in runs for item in run[:: size // 32]], key, weight=weight)
    merged: list[T] = []
    taken = [0] * len(runs)

    def take(bisect: Callable[..., int], pivot: Any) -> list[T]:
        part = []
        for number, run in enumerate(runs):
            start, taken[number] = taken[number], bisect(run, pivot, taken[number], key=key)
            part += run[start : taken[number]]
        return part

    for pivot in [*samples[32::32], *ordered(budget, [run[-1] for run in runs], key)[-1:]]:
        pivot = pivot if key is None else key(pivot)
        budget.tick()
        merged += sorted(take(bisect_left, pivot), key=key)  # type: ignore[arg-type, type-var]
        merged += take(bisect_right, pivot)
    return merged


def _may_stop(frame: FrameType | None, start: FrameType) -> bool:
    """Not in an import, which holds a lock, nor in a finalizer of the host's that the collector has called."""
    while frame and frame is not start:
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _INTERRUPTIBLE:
            return False
        frame = frame.f_back
    return True


def interruptibly(budget: Budget | None, work: Callable[[], T]) -> T:
    """Do pure computation that cannot tick for itself, such as compiling a large regular expression, at half speed.

    The ticks come from Python's hook for profilers, unless the host has a use for that.
    """
    if budget is None or sys.getprofile() is not None:
        return work()
    tick, events, start = budget.tick, 0, sys._getframe()  # noqa: SLF001

    def hook(frame: FrameType, event: str, argument: object) -> None:
        nonlocal events
        events += 1
        if not events & 1023 and _may_stop(frame, start):
            tick()

    sys.setprofile(hook)
    try:
        return work()
    finally:
        sys.setprofile(None)
