"""The tasks of one tool: each is watched until it ends, and forgotten some time after."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from time import monotonic

from shoal.tool.backend import Running
from shoal.tool.runs import Run
from shoal.tool.transcript import Transcript

MOST_RUNNING, _MOST_FINISHED = 256, 1000


class TaskTable:
    def __init__(
        self,
        timeout: float | None,
        expiry: float | None,
        transcript: Callable[[], Transcript],
        discard: Callable[[str], None],
    ) -> None:
        self.runs: dict[str, Run] = {}
        self.timeout = timeout
        self._expiry, self._transcript, self._discard = expiry, transcript, discard
        self._numbers = count(1)
        self._threads: list[threading.Thread] = []
        self._closed = threading.Event()
        self._lock = threading.RLock()
        self._sweeping = False

    @property
    def full(self) -> bool:
        return sum(run.exit is None for run in list(self.runs.values())) >= MOST_RUNNING

    def name(self, run: Run) -> None:
        run.task_id = run.task_id or f"task-{next(self._numbers)}"

    def add(self, run: Run) -> None:
        self.name(run)
        run.call.emit("execution.backgrounded", task_id=run.task_id, command=run.call.command)
        with self._lock:
            self.runs[str(run.task_id)] = run
            self._spawn(lambda: self._watch(run))
            if not self._sweeping:
                self._sweeping = True
                self._spawn(self._sweep)
        if self._closed.is_set():
            run.signal("KILL")

    def add_jobs(self, ended: Run, jobs: Running) -> Run:
        """What a finished command left running becomes a task of its own."""
        run = Run(replace(ended.call), self._transcript())
        run.running, run.started_at = jobs, ended.started_at
        jobs.background(self.timeout)
        self.add(run)
        return run

    def _spawn(self, work: Callable[[], None]) -> None:
        thread = threading.Thread(target=work, name="shoal-task", daemon=True)
        thread.start()
        self._threads = [other for other in self._threads if other.is_alive()] + [thread]

    def _watch(self, run: Run) -> None:
        while (ended := run.watch(0.5)) is None or ended.jobs is not None:
            if ended is not None and ended.jobs is not None:  # a task lasts as long as its jobs
                run.running = ended.jobs
                if run.killed:
                    run.signal("KILL")
        run.finish(ended)

    def _sweep(self) -> None:
        while not self._closed.wait(5 if self._expiry is None else max(min(self._expiry / 2, 5), 0.01)):
            finished = [run for run in list(self.runs.values()) if run.exit is not None]
            for age, run in enumerate(reversed(finished)):
                stale = self._expiry is not None and monotonic() - (run.ended_at or 0) > self._expiry
                if stale or age >= _MOST_FINISHED:
                    self.remove(run)
                    run.call.emit("session.expired", task_id=run.task_id)

    def remove(self, run: Run) -> None:
        if self.runs.pop(str(run.task_id), None) is not None and run.transcript.path is not None:
            self._discard(run.transcript.path)

    def close(self) -> None:
        self._closed.set()
        for run in list(self.runs.values()):
            if run.exit is None:
                run.signal("KILL")
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join(5)
        self.runs.clear()
