"""A process that belongs to no session, for making what every session will share: warm images and bytecode."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from shoal.kernel import Call, Collector, Kernel, Preloaded, Process, Program, Stopped
from shoal.kernel.credentials import SUPERUSER
from shoal.kernel.filesystem import ROOT, FileSystem, State
from shoal.kernel.limits import Ceilings
from shoal.kernel.machine import GuestRunner
from shoal.kernel.pipes import wake_all
from shoal.kernel.pool import Pool
from shoal.kernel.settings import Limits, Policy
from shoal.kernel.system import Tree, system_folder, with_system
from shoal.text.paths import parent_of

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
        process, output = self._process(argv, env, b"", _LIMITS)
        return process.perform(program), output.collect(process)

    def run_for(
        self,
        asker: Process,
        program: Program,
        argv: Sequence[str],
        stdin: bytes,
        memory: int,
        *,
        env: Mapping[str, str] = {},
        files: Mapping[str, bytes] = {},
    ) -> bytes | None:
        """The output, if it succeeds. A script chose the input, so the time and the memory are the asker's."""
        limits = Limits(timeout=None, memory_bytes=memory, files=0, disk_bytes=0)
        process, output = self._process(argv, env, stdin, limits, files)
        outcome: list[bytes | None] = []
        waiters: set[Process] = set()

        def work() -> None:
            made = None
            try:
                with suppress(Stopped):
                    status = process.perform(program)
                    made = None if status else output.collect(process)
            finally:
                outcome.append(made)
                wake_all(waiters)

        asker.reserve(memory)
        try:
            self._services.pool.submit(work)
            asker.wait_until(lambda: outcome, waiters)
        finally:
            process.call.cancel()
            asker.release(memory)
        return outcome[0]

    def _process(
        self, argv: Sequence[str], env: Mapping[str, str], stdin: bytes, limits: Limits, files: Mapping[str, bytes] = {}
    ) -> tuple[Process, Collector]:
        state = self._with(files) if files else self._files
        call = Call(Kernel(self._services, FileSystem(state, Ceilings(limits)), Policy()))
        output = Collector(call)
        return Process(call, argv, env, ROOT, {0: Preloaded(stdin), 1: output, 2: output}), output

    def _with(self, files: Mapping[str, bytes]) -> State:
        writer = self._process([], {}, b"", _LIMITS)[0]
        writer.user = SUPERUSER
        for path, data in files.items():
            writer.fs.makedirs(parent_of(path))
            writer.fs.write_bytes(path, data)
        return writer.kernel.filesystem.state()

    def close(self) -> None:
        self._services.pool.close()
