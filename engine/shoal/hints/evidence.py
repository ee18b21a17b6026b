"""A hint, and the facts about a failed call from which hints are made."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import islice
from time import thread_time

from shoal.kernel import Collector, Kernel, Stopped
from shoal.kernel.credentials import Credentials
from shoal.kernel.filesystem import ROOT
from shoal.kernel.process import host_process
from shoal.shell import ShellState
from shoal.shell.variables.table import is_name

# Hints are made after the call, so they have bounds of their own. Time is the processor's, which a busy host keeps.
LONGEST_SCRIPT = 1 << 15
_MOST_NAMES = 5000
_SECONDS, _WALL_SECONDS = 0.2, 2


@dataclass(frozen=True, slots=True)
class Hint:
    """`fix` is the whole script, corrected, where the correction is clear."""

    code: str
    message: str
    fix: str | None = None

    def to_dict(self) -> dict[str, str | None]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Evidence:
    """`kernel` holds a throw-away copy of the files as the call left them, and `shell` is as it left that."""

    kernel: Kernel
    script: str
    stderr: bytes
    status: int
    limit: str | None
    notes: tuple[tuple[str, str], ...]
    cwd: str
    shell: ShellState
    user: Credentials


class OutOfTime(Exception):
    """The hints have taken as long as they may."""


class Scene:
    """The evidence, to look around in under the session's policy, so that it shows what the script could see."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.script = evidence.script[:LONGEST_SCRIPT]
        self.stderr = evidence.stderr.decode("utf-8", "replace")
        folder = evidence.kernel.filesystem.lookup(evidence.cwd)
        self.process = host_process(evidence.kernel, folder.node if folder else ROOT, evidence.user, _WALL_SECONDS)
        self.process.call.trial = True
        self.files = self.process.fs
        self.search_path = evidence.shell.exported.get("PATH", "")[:4096]
        self._give_up = thread_time() + _SECONDS

    def tick(self) -> None:
        if thread_time() > self._give_up:
            raise OutOfTime

    def names_in(self, folder: str) -> list[str]:
        """None of a folder that cannot be listed, or that a script has filled."""
        self.tick()
        with suppress(OSError):
            if len(self.files.stat(folder).entries) <= 4 * _MOST_NAMES:
                return self.files.listdir(folder)[:_MOST_NAMES]
        return []

    def variables(self) -> list[str]:
        return [name for name in islice(self.evidence.shell.table, _MOST_NAMES) if len(name) < 200 and is_name(name)]

    def help_text(self, command: str) -> str:
        self.tick()
        output = Collector(self.process.call)
        try:
            self.process.run([command, "--help"], fds={1: output})
            return output.collect(self.process)[:LONGEST_SCRIPT].decode("utf-8", "replace")
        except (OSError, Stopped):
            return ""
