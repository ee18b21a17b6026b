"""Keeps the compilation of a huge command within the deadline and the memory budget.

Compiled code belongs to no process, so the functions that make it take none. The one that is waiting for the code
is noted here instead, for its thread.
"""

from __future__ import annotations

from collections.abc import Callable
from threading import local
from typing import TypeVar

from shoal.kernel import Process
from shoal.shell.interpreter import TOKEN_COST, Shell

T = TypeVar("T")


class _Waiting(local):
    process: Process | None = None
    pieces = 0


_waiting = _Waiting()


def paced(shell: Shell, compile_: Callable[[], T]) -> T:
    """Compile something on behalf of `shell`."""
    before = _waiting.process, _waiting.pieces
    _waiting.process, _waiting.pieces = shell.process, 0
    try:
        return compile_()
    finally:
        _waiting.process, _waiting.pieces = before


def pace(count: int = 1) -> None:
    """Call for each piece that is compiled."""
    _waiting.pieces = pieces = _waiting.pieces + count
    if pieces & 255 < count and _waiting.process is not None:
        _waiting.process.tick()
        _waiting.process.afford(pieces * TOKEN_COST)
