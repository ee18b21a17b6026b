"""Trying several candidates in forks, and adopting the one that wins."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from queue import Empty, SimpleQueue
from threading import Event
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from shoal.api.streaming import in_background
from shoal.calls.execution import Execution
from shoal.calls.result import Result
from shoal.errors import ShoalError
from shoal.state.across import between
from shoal.state.changes import Changes
from shoal.state.snapshot import Snapshot
from shoal.text.printable import printable

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from shoal.api.session import Session

Attempt = str | Sequence[str] | Callable[["Session"], Result | bool]
Scorer = Callable[["Candidate", "Session"], Any]

# How long to wait for cancelled losers to report. One that is stuck in the host's own code is left behind.
_GRACE = 0.5


@dataclass(frozen=True, slots=True)
class Candidate:
    """How one candidate fared. `error` is what its function or its scoring raised, or why its worker failed."""

    index: int
    passed: bool = False
    cancelled: bool = False
    result: Result | None = None
    check: Result | None = None
    score: Any = None
    error: str | None = None
    _span: tuple[Snapshot, Snapshot] | None = field(default=None, repr=False, compare=False)

    @property
    def changes(self) -> Changes:
        assert self._span is not None
        base, outcome = self._span
        return Changes(outcome._filesystem(), between(base._filesystem(), outcome._filesystem()), base._root)


@dataclass(frozen=True, slots=True)
class Outcome:
    winner: Candidate | None
    candidates: list[Candidate]

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON, if the scores are."""
        candidates = [
            {
                **{name: getattr(each, name) for name in ("index", "passed", "cancelled", "score", "error")},
                "result": each.result and each.result.to_dict(),
                "check": each.check and each.check.to_dict(),
                "changes": each.changes.to_dict(),
            }
            for each in self.candidates
        ]
        return {"winner": self.winner and self.winner.index, "candidates": candidates}

    def _table(self, labels: Sequence[str]) -> str:
        rows = [f"{'#':>3}  {'outcome':<12}  {'status':>6}  {'check':>5}  {'files':>5}  candidate"]
        for each, label in zip(self.candidates, labels, strict=True):
            verdict = "cancelled" if each.cancelled else "check failed" if each.check else "failed"
            verdict = "winner" if each is self.winner else "passed" if each.passed else verdict
            status, check = (r.exit_code if r and not each.cancelled else "-" for r in (each.result, each.check))
            files = sum(map(len, each.changes.to_dict().values()))
            shown = printable(label if len(label) <= 60 else label[:57] + "...")
            rows.append(f"{each.index:>3}  {verdict:<12}  {status:>6}  {check:>5}  {files:>5}  {shown}")
        return "\n".join(rows + ["No candidate passed."] * (self.winner is None))


class Report(NamedTuple):
    """What comes back from one trial, wherever it ran."""

    passed: bool = False
    result: Result | None = None
    check: Result | None = None
    error: str | None = None
    outcome: Snapshot | None = None


class Runner(Protocol):
    """Where trials run."""

    def start(self, index: int) -> Future[Report]: ...

    def cancel(self, index: int) -> None: ...

    def close(self) -> None: ...


def trial(fork: Session, attempt: Attempt, check: str | None, loop: AbstractEventLoop | None = None) -> Report:
    """Run one candidate, and then the check, in a fork that is closed afterwards."""

    def run(session: Session, script: str) -> Result:
        execution = Execution(session, script)
        execution.loop = loop
        return session._run(execution)

    result = checked = error = outcome = None
    passed = False
    try:
        base = fork.snapshot()
        if callable(attempt):
            returned = attempt(fork)
            if not isinstance(returned, Result | bool):
                raise TypeError(f"a candidate must return a Result or a bool, not {type(returned).__name__}")
            result = returned if isinstance(returned, Result) else None
            passed = returned.ok if isinstance(returned, Result) else returned
        else:
            passed = True
            for script in [attempt] if isinstance(attempt, str) else attempt:
                if not (passed := (result := run(fork, script)).ok):
                    break
        fork._end_jobs()
        outcome = fork.snapshot()
        if passed and check is not None:
            with fork.fork() as judge, fork._aborting(judge._abort):
                judge._take_shell(base)
                passed = (checked := run(judge, check)).ok
    except (Exception, SystemExit) as problem:
        passed, error = False, f"{type(problem).__name__}: {problem}"
        with suppress(ShoalError):
            outcome = outcome or fork.snapshot()
    fork.close()
    return Report(passed, result, checked, error, outcome)


class _Threads:
    def __init__(self, speculation: Speculation, executor: Executor | None) -> None:
        self._speculation = speculation
        self._executor = executor
        self._forks: dict[int, Session] = {}

    def start(self, index: int) -> Future[Report]:
        plan = self._speculation
        fork = self._forks[index] = plan.session._fork_of(plan.base)

        def work() -> Report:
            return trial(fork, plan.attempts[index], plan.check, plan.loop)

        return in_background(fork, work) if self._executor is None else self._executor.submit(work)

    def cancel(self, index: int) -> None:
        self._forks[index]._abort()

    def close(self) -> None:
        self._forks.clear()


class Speculation:
    loop: AbstractEventLoop | None = None

    def __init__(
        self,
        session: Session,
        candidates: Iterable[Attempt],
        check: str | None,
        score: Scorer | None,
        pick: str,
        executor: Executor | None,
        concurrency: int | None,
    ) -> None:
        if isinstance(candidates, str | bytes):
            raise TypeError("candidates must be a list of scripts, not one string")
        self.attempts = list(candidates)
        for index, attempt in enumerate(self.attempts):
            scripts = isinstance(attempt, list | tuple) and all(isinstance(script, str) for script in attempt)
            if not (scripts or isinstance(attempt, str) or callable(attempt)):
                raise TypeError(f"candidate {index} must be a script, a list of scripts or a function")
        if pick not in ("first", "fastest"):
            raise ValueError(f"pick must be 'first' or 'fastest', not {pick!r}")
        if score is not None and pick == "fastest":
            raise ValueError("score compares all the candidates, so it cannot go with pick='fastest'")
        if not isinstance(check, str | None) or not (score is None or callable(score)):
            raise TypeError("check must be a script, and score a function")
        if not isinstance(executor, Executor | None):
            raise TypeError(f"executor must be a concurrent.futures.Executor, not {type(executor).__name__}")
        if concurrency is not None and (not isinstance(concurrency, int) or concurrency < 1):
            raise ValueError(f"concurrency must be a positive integer, not {concurrency!r}")
        self.session, self.check, self._score, self._pick, self._executor = session, check, score, pick, executor
        self._concurrency = concurrency or max(getattr(executor, "_cpus", None) or os.cpu_count() or 1, 4)
        self._finished: SimpleQueue[int | None] = SimpleQueue()
        self._running: dict[int, Future[Report]] = {}
        self._candidates: dict[int, Candidate] = {}
        self._beaten: set[int] = set()
        self.abandoned = Event()

    def cancel(self) -> None:
        self.abandoned.set()
        self._finished.put(None)

    def run(self) -> Outcome:
        self.session._turn.check(self.session)
        self.base = self.session._base_of_trial()
        if self._executor is None or isinstance(self._executor, ThreadPoolExecutor):
            runner: Runner = _Threads(self, self._executor)
        else:
            from shoal.trials.remote import Workers

            runner = Workers(self, self._executor)
        try:
            with self.session._aborting(self.cancel):
                winner = self._race(runner)
        finally:
            self._call_off(runner)
        if self.abandoned.is_set():
            winner = None
        if winner is not None and winner._span is not None:
            self.session._adopt(*winner._span, winner.result)
        unfinished = Candidate(0, cancelled=True, _span=(self.base, self.base))
        every = range(len(self.attempts))
        return Outcome(winner, [self._candidates.get(index) or replace(unfinished, index=index) for index in every])

    def _race(self, runner: Runner) -> Candidate | None:
        best: Candidate | None = None
        waiting = list(reversed(range(len(self.attempts))))
        while not self.abandoned.is_set():
            while waiting and len(self._running) - len(self._beaten) < self._concurrency:
                self._start(runner, waiting.pop())
            if self._running.keys() <= self._beaten:
                break
            try:
                index = self._finished.get(timeout=0.1)
            except Empty:
                continue
            if index is None:
                break
            candidate = self._collect(index)
            if not candidate.passed or (best is not None and not self._beats(candidate, best)):
                continue
            best = candidate
            if self._score is None:
                waiting.clear()
                self._beat(runner, [other for other in self._running if self._pick == "fastest" or other > index])
        return best

    def _start(self, runner: Runner, index: int) -> None:
        self._running[index] = future = runner.start(index)
        future.add_done_callback(lambda _: self._finished.put(index))

    def _beats(self, candidate: Candidate, best: Candidate) -> bool:
        if self._score is not None and candidate.score != best.score:
            return bool(candidate.score > best.score)
        return candidate.index < best.index

    def _beat(self, runner: Runner, losers: Iterable[int]) -> None:
        for index in losers:
            if index not in self._beaten and not self._running[index].done():
                self._beaten.add(index)
                self._running[index].cancel()
                runner.cancel(index)

    def _collect(self, index: int) -> Candidate:
        future, beaten = self._running.pop(index), index in self._beaten
        self._beaten.discard(index)
        problem = None if future.cancelled() else future.exception()
        report = Report(error=repr(problem)) if problem or future.cancelled() else future.result()
        span = (self.base, report.outcome or self.base)
        error = None if beaten else report.error
        candidate = Candidate(
            index, report.passed and not beaten, beaten, report.result, report.check, None, error, span
        )
        if candidate.passed and self._score is not None:
            candidate = self._scored(candidate, self._score, span[1])
        self._candidates[index] = candidate
        return candidate

    def _scored(self, candidate: Candidate, score: Scorer, outcome: Snapshot) -> Candidate:
        """The scorer gets a fork of its own, so what it runs leaves nothing behind."""
        with self.session._fork_of(outcome) as fork:
            fork._origin = self.base._filesystem().state()
            try:
                value = score(candidate, fork)
                if not value >= value:
                    raise ValueError(f"the score {value!r} cannot be ranked")
            except Exception as problem:
                return replace(candidate, passed=False, error=f"score: {type(problem).__name__}: {problem}")
        return replace(candidate, score=value)

    def _call_off(self, runner: Runner) -> None:
        self._beat(runner, list(self._running))
        deadline = monotonic() + _GRACE
        with suppress(Empty, ShoalError):
            while self._running:
                if (index := self._finished.get(timeout=max(deadline - monotonic(), 0))) in self._running:
                    self._collect(index or 0)
        runner.close()
