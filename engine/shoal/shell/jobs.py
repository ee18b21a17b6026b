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

    def text(self) -> str:
        from shoal_grammar.printer import unparse

        return unparse(self.command)


class Jobs:
    """`table` holds the jobs not yet waited for or reported, and `children` all whose status `wait` can still give."""

    def __init__(self, owner: Process) -> None:
        self.owner = owner
        self.table: dict[int, Job] = {}
        self.children: dict[int, Process] = {}

    def add(self, process: Process, command: Command) -> None:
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

    def forget(self, process: Process) -> None:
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
