"""Lets a library's parser be stopped, though it never ticks."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from shoal.kernel import Process

_SHORT = 1 << 13  # no parser that is used here takes long over so little


@contextmanager
def ticking(process: Process, size: int) -> Iterator[None]:
    """Tick at each call that this thread makes, if its input is long. It is several times slower meanwhile."""
    if size < _SHORT or sys.getprofile() is not None:
        yield
        return
    sys.setprofile(lambda frame, event, argument: process.tick())
    try:
        yield
    finally:
        sys.setprofile(None)
