"""`Preview`: what a script did in a fork, which the session may still accept."""

from __future__ import annotations

from functools import partial

from shoal.calls.result import Result
from shoal.calls.sandbox import Sandbox
from shoal.errors import ShoalError
from shoal.trials.trial import Trial


class Preview:
    """What a script did in a fork."""

    __slots__ = ("_sandbox", "_trial", "changes", "result")

    def __init__(self, sandbox: Sandbox, trial: Trial[Result]) -> None:
        self._sandbox: Sandbox | None = sandbox
        self._trial = trial
        self.result = trial.value
        self.changes = trial.outcome.changes_since(trial.base.files)

    def accept(self) -> None:
        """Adopt the files and the shell state, without running anything again."""
        if self._sandbox is None:
            raise ShoalError("this preview has already been accepted")
        self._sandbox.turn.run(self._sandbox, partial(self._sandbox.adopt, self._trial.base, self._trial.outcome))
        self._sandbox = None
