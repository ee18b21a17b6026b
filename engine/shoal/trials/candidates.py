"""Running one candidate of a speculation, and doing that on threads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from shoal.calls.execution import Execution
from shoal.calls.request import Request
from shoal.calls.result import Result
from shoal.calls.sandbox import Sandbox
from shoal.state.value import SessionState
from shoal.trials.trial import trial

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop


class Finish(NamedTuple):
    """What comes back from one candidate, wherever it ran."""

    passed: bool = False
    result: Result | None = None
    check: Result | None = None
    error: str | None = None
    outcome: SessionState | None = None


class Runner(Protocol):
    """Where candidates run."""

    def start(self, index: int) -> Future[Finish]: ...

    def cancel(self, index: int) -> None: ...

    def close(self) -> None: ...


class Task(NamedTuple):
    """A candidate that is a function is given its fork behind the `facade`."""

    attempt: str | Sequence[str] | Callable[[Any], Result | bool]
    check: str | None
    facade: Callable[[Sandbox], object]

    def run(
        self, sandbox: Sandbox, base: SessionState, watch: Callable[[Sandbox], object], loop: AbstractEventLoop | None
    ) -> Finish:
        """`watch` is shown each fork before anything runs in it, and may abort it at any time."""

        def script(text: str, fork: Sandbox) -> Result:
            watch(fork)
            return fork.run(Execution(Request(text), loop))

        def attempt(fork: Sandbox) -> Finish:
            try:
                watch(fork)
                if callable(self.attempt):
                    return _reported(self.attempt(self.facade(fork)))
                result = None
                for text in [self.attempt] if isinstance(self.attempt, str) else self.attempt:
                    if not (result := script(text, fork)).ok:
                        break
                return Finish(result is None or result.ok, result)
            except (Exception, SystemExit) as problem:
                return Finish(error=f"{type(problem).__name__}: {problem}")

        _, outcome, report = trial(sandbox, attempt, base)
        if report.passed and self.check is not None:
            # The check gets the base's shell, so that a candidate cannot redefine it.
            checked = trial(sandbox, partial(script, self.check), outcome._replace(context=base.context)).value
            report = report._replace(passed=checked.ok, check=checked)
        return report._replace(outcome=outcome)


def _reported(returned: object) -> Finish:
    if isinstance(returned, Result):
        return Finish(returned.ok, returned)
    if not isinstance(returned, bool):
        raise TypeError(f"a candidate must return a Result, a Cell or a bool, not {type(returned).__name__}")
    return Finish(returned)


class Threads:
    def __init__(
        self,
        sandbox: Sandbox,
        base: SessionState,
        tasks: Sequence[Task],
        executor: Executor | None,
        loop: AbstractEventLoop | None,
    ) -> None:
        self._submit = sandbox.in_background if executor is None else executor.submit
        self._work = [partial(task.run, sandbox, base, partial(self._watch, n), loop) for n, task in enumerate(tasks)]
        self._forks: dict[int, Sandbox] = {}
        self._cancelled: set[int] = set()

    def start(self, index: int) -> Future[Finish]:
        return self._submit(self._work[index])

    def _watch(self, index: int, fork: Sandbox) -> None:
        self._forks[index] = fork
        if index in self._cancelled:
            fork.abort()

    def cancel(self, index: int) -> None:
        self._cancelled.add(index)
        if fork := self._forks.get(index):
            fork.abort()

    def close(self) -> None:
        self._forks.clear()
        self._work.clear()
