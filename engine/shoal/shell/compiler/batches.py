"""Decides when a loop is hot, and then runs its turns in batches if it is all arithmetic."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from shoal.shell.compiler.pacing import paced
from shoal.shell.interpreter import Shell

if TYPE_CHECKING:
    from shoal.shell.arithmetic.fusion import Batch, Loop

# Generating a loop's code costs as much as about this many turns.
HOT = 1000
SIZE = 256


class Batches:
    """A loop calls `run` once it has taken `wait` turns itself, and `note` when it ends."""

    __slots__ = ("_batch", "_loop", "wait")

    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._batch: Batch | None = None
        self.wait = HOT

    def note(self, turns: int) -> None:
        """Many short runs make a loop hot too."""
        if self.wait > 2:
            self.wait = max(self.wait - turns, 2)

    def run(self, shell: Shell, turns: int, status: int, values: Sequence[object] = ()) -> tuple[int, int, bool]:
        """Gives the turns taken so far, the body's status, and whether the loop's condition has ended it."""
        batch = self._batch
        if batch is None:
            from shoal.shell.arithmetic.fusion import fuse

            batch = self._batch = paced(shell, lambda: fuse(self._loop, shell))
            self.wait = 2 if batch else -1
        limit = shell.call.ceilings.loop_iterations
        # A signal that has been caught is left for the general path, which runs its trap between commands.
        while batch and not shell.watched and not shell.process.caught and turns + SIZE <= limit:
            some = values[turns : turns + SIZE] if values else range(SIZE)
            outcome = batch(shell, some, status) if some else None
            if outcome is None:
                break
            status, ended = outcome
            turns += len(some)
            shell.process.tick()
            if ended:
                return turns, status, True
        return turns, status, False
