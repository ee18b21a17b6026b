"""A process that belongs to no session, for making what every session will share: warm images and bytecode."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from shoal.kernel import Call, Collector, Kernel, Preloaded, Process, Program
from shoal.kernel.filesystem import ROOT, FileSystem, State
from shoal.kernel.limits import Ceilings
from shoal.kernel.machine import GuestRunner
from shoal.kernel.pool import Pool
from shoal.kernel.settings import Limits, Policy
from shoal.kernel.system import Tree, system_folder, with_system

_LIMITS = Limits(timeout=600)


@dataclass(frozen=True, slots=True)
class _Services:
    pool: Pool
    programs: Mapping[str, Program]
    guests: GuestRunner

    def names_of(self, command: str) -> tuple[str, ...]:
        return (command,)


class CleanRoom:
    def __init__(self, library: Callable[[], Tree], guests: GuestRunner) -> None:
        self._services = _Services(Pool(), {}, guests)
        self._files = with_system(State({}), system_folder((), library))

    def run(self, argv: Sequence[str], env: Mapping[str, str], program: Program) -> tuple[int, bytes]:
        """The status, and what was written to stdout and stderr."""
        kernel = Kernel(self._services, FileSystem(self._files, Ceilings(_LIMITS)), Policy())
        call = Call(kernel)
        output = Collector(call)
        process = Process(call, argv, env, ROOT, {0: Preloaded(b""), 1: output, 2: output})
        return process.perform(program), output.collect(process)

    def close(self) -> None:
        self._services.pool.close()
