"""A hint, and the facts about a failed call from which hints are made."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass

from shoal.kernel import Collector, Kernel, Process, Stopped
from shoal.kernel.filesystem import ROOT
from shoal.kernel.process import host_process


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
    """`kernel` holds a throw-away copy of the files as the call left them."""

    kernel: Kernel
    script: str
    stderr: bytes
    status: int
    limit: str | None
    notes: tuple[tuple[str, str], ...]
    cwd: str
    variables: Callable[[], Iterable[str]]

    def process(self) -> Process:
        """For looking around, under the session's policy, so that a hint shows only what the script could see."""
        folder = self.kernel.filesystem.lookup(self.cwd)
        return host_process(self.kernel, folder.node if folder else ROOT, 2)

    def help_text(self, command: str) -> str:
        process = self.process()
        process.call.trial = True
        output = Collector(process.call)
        try:
            process.run([command, "--help"], fds={1: output})
            return output.collect(process).decode("utf-8", "replace")
        except (OSError, Stopped):
            return ""
