"""Trying several candidates in forks, and adopting the one that wins."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from queue import Empty, SimpleQueue
from threading import Event
from time import monotonic
from typing import TYPE_CHECKING, Any

from shoal.calls.result import Result
from shoal.calls.sandbox import Sandbox
from shoal.errors import ShoalError
from shoal.state.changes import Changes
from shoal.state.value import SessionState
from shoal.text.printable import printable
from shoal.trials.candidates import Finish, Runner, Task, Threads
from shoal.trials.cluster import ClusterExecutor
from shoal.trials.trial import starting_state, trial

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

# The last argument of each function is a fork, behind whichever facade the caller gives.
Attempt = str | Sequence[str] | Callable[[Any], Result | bool]
Scorer = Callable[["Candidate", Any], Any]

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
    _span: tuple[SessionState, SessionState] | None = field(default=None, repr=False, compare=False)

    @property
    def changes(self) -> Changes:
        assert self._span is not None
        base, outcome = self._span
        return outcome.changes_since(base.files)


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


def table(outcome: Outcome, labels: Sequence[str]) -> str:
    rows = [f"{'#':>3}  {'outcome':<12}  {'status':>6}  {'check':>5}  {'files':>5}  candidate"]
    for each, label in zip(outcome.candidates, labels, strict=True):
        verdict = "cancelled" if each.cancelled else "check failed" if each.check else "failed"
        verdict = "winner" if each is outcome.winner else "passed" if each.passed else verdict
        status, check = (r.exit_code if r and not each.cancelled else "-" for r in (each.result, each.check))
        files = sum(map(len, each.changes.to_dict().values()))
        shown = printable(label if len(label) <= 60 else label[:57] + "...")
        rows.append(f"{each.index:>3}  {verdict:<12}  {status:>6}  {check:>5}  {files:>5}  {shown}")
    return "\n".join(rows + (["No candidate passed."] if outcome.winner is None else []))


class Speculation:
    def __init__(
        self,
        sandbox: Sandbox,
        facade: Callable[[Sandbox], object],
        candidates: Iterable[Attempt],
        check: str | None,
        score: Scorer | None,
        pick: str,
        executor: Executor | None,
        concurrency: int | None,
    ) -> None:
        if isinstance(candidates, str | bytes):
            raise TypeError("candidates must be a list of scripts, not one string")
        self._attempts = list(candidates)
        for index, attempt in enumerate(self._attempts):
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
        self._sandbox, self._facade, self._executor = sandbox, facade, executor
        self._check, self._score, self._pick = check, score, pick
        cpus = executor.cluster.cpus() if isinstance(executor, ClusterExecutor) else os.cpu_count()
        self._concurrency = concurrency or max(cpus or 1, 4)
        self._finished: SimpleQueue[int | None] = SimpleQueue()
        self._running: dict[int, Future[Finish]] = {}
        self._candidates: dict[int, Candidate] = {}
        self._outcomes: dict[int, SessionState] = {}
        self._beaten: set[int] = set()
        self.abandoned = Event()

    def cancel(self) -> None:
        self.abandoned.set()
        self._finished.put(None)

    def run(self, loop: AbstractEventLoop | None = None) -> Outcome:
        sandbox = self._sandbox
        sandbox.turn.check(sandbox)
        self.base = starting_state(sandbox)
        tasks = [Task(attempt, self._check, self._facade) for attempt in self._attempts]
        if self._executor is None or isinstance(self._executor, ThreadPoolExecutor):
            runner: Runner = Threads(sandbox, self.base, tasks, self._executor, loop)
        else:
            from shoal.trials.remote import Workers  # it loads multiprocessing

            runner = Workers(sandbox, self.base, tasks, self._executor)
        try:
            with sandbox.aborting(self.cancel):
                winner = self._race(runner)
        finally:
            self._call_off(runner)
        if self.abandoned.is_set():
            winner = None
        if winner is not None:
            sandbox.turn.run(sandbox, partial(sandbox.adopt, self.base, self._outcomes[winner.index], winner.result))
        unfinished = Candidate(0, cancelled=True, _span=(self.base, self.base))
        every = range(len(self._attempts))
        return Outcome(winner, [self._candidates.get(index) or replace(unfinished, index=index) for index in every])

    def _race(self, runner: Runner) -> Candidate | None:
        best: Candidate | None = None
        waiting = list(reversed(range(len(self._attempts))))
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
        report = Finish(error=repr(problem)) if problem or future.cancelled() else future.result()
        span = (self.base, self.base if beaten else report.outcome or self.base)
        self._outcomes[index] = span[1]
        error = None if beaten else report.error
        candidate = Candidate(
            index, report.passed and not beaten, beaten, report.result, report.check, None, error, span
        )
        if candidate.passed and self._score is not None:
            candidate = self._scored(candidate, self._score, span[1])
        self._candidates[index] = candidate
        return candidate

    def _scored(self, candidate: Candidate, score: Scorer, outcome: SessionState) -> Candidate:
        """The scorer gets a fork of its own, so what it runs leaves nothing behind."""

        def work(fork: Sandbox) -> Candidate:
            fork.origin = self.base.files
            try:
                value = score(candidate, self._facade(fork))
                if not value >= value:
                    raise ValueError(f"the score {value!r} cannot be ranked")
            except Exception as problem:
                return replace(candidate, passed=False, error=f"score: {type(problem).__name__}: {problem}")
            return replace(candidate, score=value)

        return trial(self._sandbox, work, outcome).value

    def _call_off(self, runner: Runner) -> None:
        self._beat(runner, list(self._running))
        deadline = monotonic() + _GRACE
        with suppress(Empty, ShoalError):
            while self._running:
                if (index := self._finished.get(timeout=max(deadline - monotonic(), 0))) in self._running:
                    self._collect(index or 0)
        runner.close()
