"""`Preview`: what a script did in a fork, which the session may still accept."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shoal.calls.result import Result
from shoal.errors import ShoalError
from shoal.state.across import between
from shoal.state.changes import Changes
from shoal.state.snapshot import Snapshot

if TYPE_CHECKING:
    from shoal.api.session import Session


class Preview:
    """What a script did in a fork."""

    __slots__ = ("_base", "_outcome", "_session", "changes", "result")

    def __init__(self, session: Session, base: Snapshot, outcome: Snapshot, result: Result) -> None:
        self._session: Session | None = session
        self._base, self._outcome = base, outcome
        self.result = result
        self.changes = Changes(outcome._filesystem(), between(base._filesystem(), outcome._filesystem()), base._root)

    def accept(self) -> None:
        """Adopt the files and the shell state, without running anything again."""
        if self._session is None:
            raise ShoalError("this preview has already been accepted")
        self._session._adopt(self._base, self._outcome)
        self._session = None
