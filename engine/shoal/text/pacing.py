"""Long work in short steps. One call into C holds every thread of the host until it returns, and sees no deadline."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from types import FrameType
from typing import AnyStr, TypeVar

from shoal.text.budget import Budget

T = TypeVar("T")
SLICE = 1 << 18
"""The length of text on which any one linear operation is brief."""
PIECE_COST = 64
"""About what Python spends on a string in a list, beyond its characters."""
_BATCH = 2048
_INTERRUPTIBLE = ("re", "regex", "functools", "shoal", "shoal_grammar")


def paced(budget: Budget, items: Iterable[T], cost: int = 0) -> Iterator[T]:
    """The same items, with ticks among them, even if C consumes them. `cost` is the memory that is kept for each."""

    def batches(rest: Iterator[T]) -> Iterator[list[T]]:
        count = 0
        while batch := list(islice(rest, _BATCH)):
            count += len(batch)
            budget.tick()
            budget.afford(count * cost)
            yield batch

    return chain.from_iterable(batches(iter(items)))


def slices(budget: Budget, text: AnyStr, separator: AnyStr | None = None) -> Iterator[AnyStr]:
    """Pieces of about `SLICE`. They are cut just after a `separator` of one character, if that is given."""
    start = 0
    while start < len(text):
        budget.tick()
        end = start + SLICE if separator is None else text.find(separator, start + SLICE) + 1 or len(text)
        yield text[start:end]
        start = end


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
