"""The one way to run in a fork and look at the outcome before it counts."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from typing import Generic, NamedTuple, TypeVar

from shoal.calls.execution import Execution
from shoal.calls.result import Result
from shoal.calls.sandbox import Sandbox
from shoal.errors import ShoalError
from shoal.state.value import SessionState

T = TypeVar("T")


class Trial(NamedTuple, Generic[T]):
    base: SessionState
    outcome: SessionState
    value: T


def starting_state(sandbox: Sandbox) -> SessionState:
    sandbox.look_again()
    return sandbox.state()


def trial(
    sandbox: Sandbox, work: Callable[[Sandbox], T], base: SessionState | None = None, *, effects: bool = False
) -> Trial[T]:
    """Do `work` in a fork, and end its jobs. Only with `effects` may it do what a fork cannot undo."""
    base = base or starting_state(sandbox)
    with closing(sandbox.fork(base)) as fork, sandbox.aborting(fork.abort):
        fork.trial |= not effects
        fork.kernel.outer = sandbox.kernel if sandbox.kernel.calls else None
        value = work(fork)
        fork.end_jobs()
        return Trial(base, fork.state(), value)


def tried(sandbox: Sandbox, execution: Execution, *, effects: bool = False) -> Trial[Result]:
    execution.venues += (sandbox,)
    return trial(sandbox, lambda fork: fork.run(execution), effects=effects)


def perform(sandbox: Sandbox, execution: Execution) -> Result:
    """Run a request as it asks."""
    return sandbox.run(execution, _atomically if execution.request.atomic else None)


def _atomically(sandbox: Sandbox, execution: Execution) -> Result:
    base, outcome, result = tried(sandbox, execution, effects=True)
    if result.ok:
        try:
            sandbox.adopt(base, outcome._replace(context=base.context) if execution.detached else outcome, result)
        except ShoalError as problem:
            result.stderr_bytes += f"shoal: nothing that this call did was kept: {problem}\n".encode(errors="replace")
            result.exit_code = 1
    return result
