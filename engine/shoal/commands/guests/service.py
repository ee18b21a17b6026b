"""What one runtime's guests share. Until a guest runs, this loads nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from threading import RLock
from typing import TYPE_CHECKING

from shoal.kernel import OpenFile, Process, Program
from shoal.kernel.machine import CellSource, Interpreter
from shoal.kernel.programs import refuses
from shoal.kernel.system import Tree

if TYPE_CHECKING:
    from pathlib import Path

    from shoal.commands.guests.library import Library
    from shoal.commands.guests.packages import Packages
    from shoal.commands.guests.packs import Pack
    from shoal.commands.guests.runner import Runner

_SCRIPTS = "/usr/lib/python3.14/site-packages/bin"


def cache_folder() -> Path:
    """Where compiled guests are kept."""
    import os
    from pathlib import Path

    import platformdirs

    return Path(os.environ.get("SHOAL_CACHE_DIR") or platformdirs.user_cache_dir("shoal"))


class Guests:
    """`on_progress` is told of each one-time compile, before it starts."""

    on_progress: Callable[[str], None] | None = None
    packages: Packages | None = None

    def __init__(self, python_packages: Iterable[str] = (), packs: tuple[str, ...] | None = None) -> None:
        self._chosen_packs = packs
        self._packs: dict[str, Pack] | None = None
        if packs:
            self.packs()  # A name that is wrong is an error now.
        if isinstance(python_packages, str):
            raise TypeError(f"python_packages must be a list of names, not the string {python_packages!r}")
        if names := list(python_packages):
            from shoal.commands.guests.packages import Packages

            self.packages = Packages(
                names,
                provided=[
                    info.name
                    for pack in self.packs().values()
                    for info in pack.folder.glob("site-packages/*.dist-info")
                ],
            )
        self._lock = RLock()
        self._made_library: Library | None = None
        self._made_runner: Runner | None = None

    def programs(self) -> dict[str, Program]:
        """The console scripts of `python_packages`."""
        names = self.packages.scripts() if self.packages else ()
        return {name: partial(self._run_script, name) for name in names if name not in ("pip", "pip3")}

    def packs(self) -> dict[str, Pack]:
        if self._packs is None:
            from shoal.commands.guests.packs import find_packs

            self._packs = find_packs(self._chosen_packs)
        return self._packs

    def mark_fetched(self, process: Process, extension: bytes) -> bytes:
        """What to leave beside an extension module that came from a configured source."""
        return self._runner_for(process).mark_fetched(process, extension)

    def library(self) -> Tree:
        return self._library().tree()

    def warm(self, progress: Callable[[str], None] | None = None) -> None:
        """Compile every guest now."""
        previous, self.on_progress = self.on_progress, progress or self.on_progress
        try:
            self._runner().warm()
        finally:
            self.on_progress = previous

    def close(self) -> None:
        runner, self._made_runner = self._made_runner, None
        if runner is not None:
            runner.close()

    def run(self, process: Process, name: str) -> int:
        # The kernel has checked the command's own name, but pip and the console scripts are also Python.
        if process.kernel.denies(name) and refuses(process, name):
            return 126
        return self._runner_for(process).run(process, name)

    def run_wasm(self, process: Process, wasm: bytes) -> int:
        return self._runner_for(process).run_wasm(process, wasm)

    def run_cell(self, process: Process, cell: CellSource, last: Interpreter | None) -> tuple[int, Interpreter | None]:
        """Returns no interpreter if that has exited or crashed."""
        return self._runner_for(process).run_cell(process, cell, last)

    def run_tool(self, process: Process, pack: str) -> int:
        return self._runner_for(process).run_tool(process, pack)

    def product(self, process: Process, pack: str, argv: Sequence[str], given: bytes, magic: bytes) -> OpenFile | None:
        return self._runner_for(process).product(process, pack, argv, given, magic)

    def _run_script(self, name: str, process: Process) -> int:
        process.argv = ["/usr/bin/python3", "-P", f"{_SCRIPTS}/{name}", *process.argv[1:]]
        return self.run(process, "python")

    def _library(self) -> Library:
        from shoal.commands.guests.library import Library

        with self._lock:
            self._made_library = self._made_library or Library(
                self.packages.files if self.packages else dict, self.packs
            )
            return self._made_library

    def _runner(self) -> Runner:
        from shoal.commands.guests.runner import Runner

        with self._lock:
            self._made_runner = self._made_runner or Runner(cache_folder(), self._library(), self._report)
            return self._made_runner

    def _runner_for(self, process: Process) -> Runner:
        if self._made_runner is not None:
            return self._made_runner
        with process.call.clock_stopped():
            return self._runner()

    def _report(self, step: str) -> None:
        if self.on_progress is not None:
            self.on_progress(step)
