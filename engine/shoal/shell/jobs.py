"""The table of a shell's jobs."""

from __future__ import annotations

from typing import NamedTuple

from shoal.kernel import Process
from shoal.shell.interpreter import Shell
from shoal_grammar.nodes import Command

_MOST_REMEMBERED = 4096


class Job(NamedTuple):
    number: int
    process: Process
    command: Command
    earlier: bool = False  # an earlier call started it

    def text(self) -> str:
        from shoal_grammar.printer import unparse

        return unparse(self.command)


class Ended(NamedTuple):
    """What is kept of a child from one call to the next, once it has ended. The process would keep its whole call."""

    pid: int
    status: int


class Jobs:
    """`table` holds the jobs not yet waited for or reported, and `children` all whose status `wait` can still give."""

    def __init__(self, owner: Process | None) -> None:
        self.owner = owner
        self.table: dict[int, Job] = {}
        self.children: dict[int, Process | Ended] = {}
        self.last: int | None = None  # `$!`, between calls

    def left(self, last: int | None) -> Jobs:
        """What a call leaves for the next. As at a terminal's prompt, the jobs that have ended leave the table."""
        jobs = Jobs(None)
        jobs.last = last
        jobs.table = {
            number: job._replace(earlier=True) for number, job in self.table.items() if job.process.status is None
        }
        jobs.children = {
            pid: child if child.status is None else Ended(pid, child.status) for pid, child in self.children.items()
        }
        return jobs

    def taken_over(self, owner: Process) -> Jobs:
        jobs = Jobs(owner)
        jobs.table, jobs.children = dict(self.table), dict(self.children)
        return jobs

    def add(self, process: Process, command: Command) -> None:
        while self.table and (top := self.table[next(reversed(self.table))]).earlier and top.process.status is not None:
            del self.table[top.number]
        number = next(reversed(self.table), 0) + 1
        self.table[number] = Job(number, process, command)
        self.remember(process)

    def remember(self, process: Process) -> None:
        self.children[process.pid] = process
        if len(self.children) > _MOST_REMEMBERED:
            ended = [pid for pid, child in self.children.items() if child.status is not None]
            for pid in ended[: _MOST_REMEMBERED // 2]:
                del self.children[pid]
            self.table = {number: job for number, job in self.table.items() if job.process.pid in self.children}

    def forget(self, process: Process | Ended) -> None:
        self.table = {number: job for number, job in self.table.items() if job.process is not process}

    def find(self, spec: str) -> Job | None:
        """By `%1`, `%%`, `%+`, `%-`, `%prefix` or `%?text`."""
        jobs = list(self.table.values())
        spec = spec.removeprefix("%")
        if spec in ("", "%", "+", "-"):
            found = jobs[-2:][:1] if spec == "-" else jobs[-1:]
        elif spec.isdigit():
            found = [job for job in jobs if str(job.number) == spec]
        else:
            found = [job for job in jobs if (spec[1:] in job.text() if spec[0] == "?" else job.text().startswith(spec))]
        return found[0] if len(found) == 1 else None


def jobs_of(shell: Shell) -> Jobs:
    """The shell's own jobs. Until it asks for these, a subshell sees its parent's, so that `$(jobs -p)` works."""
    if shell.jobs is None or shell.jobs.owner is not shell.process:
        shell.jobs = Jobs(shell.process)
    return shell.jobs
